"""What its verdicts do to one cell: a field of a record, or of a child."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from untemplate.schemas.review import Effect, Record, Texts, Verdict
from untemplate.warehouse.verdicts.memory import Outcome


class CellReading(NamedTuple):
    """A cell as a run read it."""

    texts: Texts
    rule: str | None
    many: bool


class MendedCell(NamedTuple):
    texts: Texts
    corrected: dict[str, Verdict]  # by text, the verdict that put it there
    effects: dict[str, Effect]  # by the verdict's key


def last_words(verdicts: Iterable[Verdict]) -> list[Verdict]:
    """Of the verdicts on one cell, the last on each value. A value can be asked about in several queues."""
    last: dict[object, Verdict] = {}
    for verdict in verdicts:
        about = verdict.correction if verdict.item.value is None else verdict.item.value
        last.pop(about, None)
        last[about] = verdict
    return list(last.values())


def mend_cell(
    read: CellReading,
    verdicts: Sequence[Verdict],
    is_unchanged: Callable[[Record], bool],
    earlier: Mapping[str, Outcome],
) -> MendedCell:
    """`verdicts` come oldest first. `is_unchanged` says whether a record's page is as it was when it was judged."""
    texts, corrected = list(read.texts), dict[str, Verdict]()
    effects: dict[str, Effect] = {verdict.key: "replaced" for verdict in verdicts}
    for verdict in last_words(verdicts):
        value, right = verdict.item.value, verdict.correction
        effects[verdict.key] = "applied"
        if verdict.is_confirmation:
            if value is not None and value in read.texts and value not in texts:
                texts = [*texts, value] if read.many else [value]
        elif right and _has_ended(verdict, read, texts, is_unchanged, earlier.get(verdict.key)):
            effects[verdict.key] = "settled" if set(right) <= set(read.texts) else "ended"
        elif value is not None and value in texts:
            at = texts.index(value)
            texts[at : at + 1] = right
        elif right:
            texts = [*texts, *right] if read.many else list(right)
        if effects[verdict.key] == "applied":
            corrected |= {text: verdict for text in right if text != value}
        texts = list(dict.fromkeys(texts))
    for verdict in verdicts:
        if effects[verdict.key] == "applied" and verdict.correction and set(verdict.correction).isdisjoint(texts):
            effects[verdict.key] = "replaced"
    return MendedCell(tuple(texts), corrected, effects)


def _has_ended(
    verdict: Verdict,
    read: CellReading,
    texts: list[str],
    is_unchanged: Callable[[Record], bool],
    earlier: Outcome | None,
) -> bool:
    """A correction holds, whatever a rule reads, until the page itself changes and gives some other value.

    So a price corrected today hides neither tomorrow's, nor the old one if the site goes back to it.
    """
    item = verdict.item
    if earlier and earlier.lapse in ("ended", "settled"):
        was_only_the_rule = read.rule is not None and read.rule == item.rule_id != earlier.rule
        if not was_only_the_rule:
            return True
    if read.many and (item.value is None or verdict.answer == "right"):
        return False  # a value that was added to a list hides none
    return not (
        not texts
        or item.value in (*texts, *read.texts)
        or read.texts == item.record.texts(item.field or "", item.child)
        or (earlier is not None and read.texts == earlier.read)
        or is_unchanged(item.record)
    )
