"""Whether a site, a template or a field loses or changes more than its share of the last good values."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from untemplate.engine.values import typed_key
from untemplate.engine.values.folding import key
from untemplate.schemas.fields import Field
from untemplate.schemas.guard import Guard, fewest_to_tell
from untemplate.schemas.runs import Example, Symptom
from untemplate.tasks.guard.comparison import Comparison, Pair, is_volatile

# A small template, such as a box of the day's offers, may turn over altogether. This many must leave one.
SEVERAL = 10
EXAMPLES = 3
LONGEST_EXAMPLE = 200

Amounts = Mapping[str | None, float]
"""Records by template."""


class Change(NamedTuple):
    pair: Pair
    amount: float  # in records: one that keeps half of a list counts as a half


def changes_of(name: str, field: Field, pairs: Iterable[Pair]) -> list[Change]:
    """Where the field still has values, but not all the old ones. Another spelling of the same value is no change."""
    changes = []
    for pair in pairs:
        if name in pair.old and name in pair.new and pair.old[name] != pair.new[name]:
            old, new = (
                {typed_key(text, field.type) or key(text) or text for text in side[name]}
                for side in (pair.old, pair.new)
            )
            if gone := old - new:
                changes.append(Change(pair, pair.weight * len(gone) / len(old)))
    return changes


def examples_of(name: str, pairs: Sequence[Pair]) -> tuple[Example, ...]:
    def text(values: tuple[str, ...] | None) -> str | None:
        return None if values is None else "|".join(values)[:LONGEST_EXAMPLE]

    return tuple(Example(page=p.page, old=text(p.old.get(name)), new=text(p.new.get(name))) for p in pairs[:EXAMPLES])


def _amounts(changes: Iterable[Change]) -> Amounts:
    amounts: dict[str | None, float] = {}
    for pair, amount in changes:
        amounts[pair.template] = amounts.get(pair.template, 0) + amount
    return amounts


def _counts(records: pa.Table) -> Amounts:
    return Counter(records["template"].to_pylist())


class Excess(NamedTuple):
    template: str | None
    records: int
    of: int

    def words(self) -> str:
        return f"{self.records:,} of {self.of:,} records" + (f" of {self.template}" if self.template else "")

    def symptom(self, kind: str, message: str, field: str | None = None, **more: object) -> Symptom:
        place = {"field": field, "template": self.template, "count": self.records, "of": self.of}
        return Symptom.model_validate({"kind": kind, "message": message} | place | more)


class Shares:
    def __init__(self, comparison: Comparison, site: str, guard: Guard, held: Sequence[Symptom]) -> None:
        self.comparison, self.site, self.guard = comparison, site, guard
        self.few = fewest_to_tell(comparison.sizes.get((None, None), 0))
        # Records that arrive during a hold must not dilute it until it lapses unnoticed.
        self.sizes_when_held = {(symptom.template, symptom.field): symptom.of for symptom in held if symptom.holds}

    def excess(
        self, amounts: Amounts, field: str | None = None, *, blank: bool = False, in_template: Amounts | None = None
    ) -> Excess | None:
        """The site, or else a template, in which these are more than the allowed share."""
        allowed = self.guard.allowed(self.site, field, blank=blank)
        scopes = [(None, sum(amounts.values())), *sorted((amounts if in_template is None else in_template).items())]
        for template, amount in scopes:
            size = self.comparison.sizes.get((template, field), 0)
            count, of = min(round(amount), size), min(size, self.sizes_when_held.get((template, field), size))
            fewest = SEVERAL if template and not (field or blank) else self.few
            if count >= fewest and allowed < 1 and count > allowed * of:
                return Excess(template, count, max(of, count))
        return None

    def lost_records(self) -> Symptom | None:
        lost, pages = self.comparison.lost, self.comparison.now.pages
        barren = pages.filter((pc.field("records") == 0) & (pc.field("status") != "gone"))["page"]
        blanked = lost.filter(pc.is_in(lost["old_page"], barren))
        # A list's row is not missed while the page that it linked to still gives the record.
        missed = lost.filter(pc.invert(pc.is_in(lost["old_link"], pages.filter(pc.field("records") > 0)["page"])))
        if excess := self.excess(_counts(lost), in_template=_counts(missed)):
            message = f"{excess.words()} are gone"
        elif excess := self.excess(_counts(blanked), blank=True):
            message = f"{excess.words()} are gone from pages that are still there"
        else:
            return None
        names = pc.unique((blanked if len(blanked) else lost)["old_page"])[:EXAMPLES].to_pylist()
        return excess.symptom("lost", message, examples=tuple(Example(page=name) for name in names))

    def field_symptoms(self, name: str, changes: Sequence[Change], lost: float, healing: bool) -> Iterator[Symptom]:
        """The gravest first. `lost` counts the field's values in records that are leaving."""
        field, comparison = self.comparison.leaves[name], self.comparison
        emptied = [
            Change(pair, pair.weight) for pair in comparison.examined if name in pair.old and name not in pair.new
        ]

        def counts(pair: Pair) -> bool:
            """A price may change on its page, but not because it is now read elsewhere, nor to nothing at all."""
            is_zeroed = field.type == "money" and not any(digit in "123456789" for digit in "".join(pair.new[name]))
            is_moved = pair.old_places[name] != pair.new_places[name] and not healing
            return not is_volatile(field) or is_zeroed or is_moved or pair.page in comparison.unchanged_pages

        counted = [change for change in changes if counts(change.pair)]
        both = _amounts([*counted, *emptied])
        with_lost = {**both, "": lost} if sum(both.values()) >= self.few else both
        for kind, what, found, excess in [
            ("empty", "is now empty in", emptied, self.excess(_amounts(emptied), name, blank=True)),
            ("changed", "has changed in", counted, self.excess(_amounts(counted), name)),
            ("changed", "is lost or changed in", counted + emptied, self.excess(with_lost, name, in_template=both)),
            ("varied", "has changed in", changes, self.excess(_amounts(changes), name)),
        ]:
            if excess:
                examples = examples_of(name, [change.pair for change in found])
                message = f'"{name}" {what} {excess.words()}'
                yield excess.symptom(kind, message, name, examples=examples, holds=kind != "varied")
