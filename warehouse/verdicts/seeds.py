"""What verdicts teach the learner: a seed for each record that was judged or pointed at."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from untemplate.schemas.fields import Fields, leaf_fields
from untemplate.schemas.records import REVIEWS, Seed, Values
from untemplate.schemas.review import Record, Texts, Verdict, parent_of
from untemplate.warehouse.verdicts.cells import CellReading, last_words, mend_cell
from untemplate.warehouse.verdicts.lessons import doubted_fields, site_verdicts
from untemplate.warehouse.verdicts.records import find_child, value_pairs
from untemplate.warehouse.workspace import Workspace


def verdict_seeds(workspace: Workspace, site: str, fields: Fields) -> list[Seed]:
    """A seed for each judged record of a site: its confirmed, corrected and pointed values, and those rejected."""
    verdicts = site_verdicts(workspace, site, fields)
    by_row: dict[tuple[str, int], list[list[Verdict]]] = defaultdict(list)
    by_id: dict[int | None, list[Verdict]] = {}
    for verdict in verdicts:
        record = verdict.item.record
        groups = by_row[record.page, record.record]
        group = by_id.get(record.id) or next((group for group in groups if _is_about(verdict, group)), None)
        if group is None:
            groups.append(group := [])
        group.append(verdict)
        if record.id is not None:
            by_id[record.id] = group
    many = {name for name, field in leaf_fields(fields).items() if field.many}
    doubted = doubted_fields(verdicts)
    return [_seed(group, doubted, many) for _, groups in sorted(by_row.items()) for group in groups]


def _names(verdicts: Iterable[Verdict]) -> set[str]:
    """What a record is called, as far as its verdicts leave that standing."""
    names: set[str] = set()
    for verdict in verdicts:
        item = verdict.item
        names.update(text for field in item.record.core for text in item.record.texts(field))
        if item.field in item.record.core:
            names.update(verdict.correction)
    return names


def _is_about(verdict: Verdict, group: Sequence[Verdict]) -> bool:
    """Two rows of a list page can have had the same number at different times. Ids, or else names, tell them apart."""
    if verdict.item.record.id is not None and group[-1].item.record.id is not None:
        return verdict.item.record.id == group[-1].item.record.id
    ours, theirs = _names([verdict]), _names(group)
    if ours & theirs or not ours or not theirs:
        return True
    new, old = verdict.item.record, group[-1].item.record
    shares_a_value = not set(value_pairs(new.values)).isdisjoint(value_pairs(old.values))
    return new.digest is not None and new.digest == old.digest and shares_a_value  # its name's rule was replaced


def _seed(verdicts: Sequence[Verdict], doubted: set[str], many: set[str]) -> Seed:
    record = verdicts[-1].item.record
    if any(verdict.item.field is None for verdict in verdicts):
        return Seed({}, REVIEWS, record.page, dict(record.values), exceptional=True)
    own = [verdict for verdict in verdicts if verdict.item.child is None]
    # A correction in the record's snapshot is not what the page says. If it teaches, its own verdict is here.
    on_page = {field: texts for field, texts in record.values.items() if record.rules.get(field) != REVIEWS}
    values, rejected = _settled(on_page, own, doubted, many)
    children: dict[str, tuple[Values, ...]] = {}
    for parent, read, on_child in _judged_children([v for v in verdicts if v.item.child is not None]):
        is_junk = any(verdict.answer == "junk" for verdict in on_child)
        right, wrong = ({}, read) if is_junk else _settled(read, on_child, doubted, many)
        rejected |= {field: (*rejected.get(field, ()), *texts) for field, texts in wrong.items()}
        if right:
            child = {field.removeprefix(f"{parent}."): texts for field, texts in right.items()}
            children[parent] = (*children.get(parent, ()), child)
    oddities = [verdict.item.exceptional for verdict in verdicts if verdict.answer in ("wrong", "junk")]
    return Seed(values, REVIEWS, record.page, rejected, bool(rejected) and all(oddities), children)


def _judged_children(verdicts: Sequence[Verdict]) -> list[tuple[str, dict[str, Texts], list[Verdict]]]:
    """Each judged child once, in the page's order: its records field, its values as read, and its verdicts."""
    groups: dict[tuple[str, int, int], list[Verdict]] = defaultdict(list)
    newest: dict[str, Record] = {parent_of(v.item.field or ""): v.item.record for v in verdicts}
    for verdict in verdicts:
        parent, then = parent_of(verdict.item.field or ""), verdict.item.child or 0
        now = find_child(verdict.item, newest[parent])
        groups[(parent, 1, then) if now is None else (parent, 0, now)].append(verdict)
    return [
        (parent, group[-1].item.record.children_of(parent).get(group[-1].item.child or 0, {}), group)
        for (parent, *_), group in sorted(groups.items())
    ]


def _settled(
    read: Values, verdicts: Sequence[Verdict], doubted: set[str], many: set[str]
) -> tuple[dict[str, Texts], dict[str, Texts]]:
    """The right and the wrong values of a record or a child."""
    # Unjudged values say which row of the page is meant, but must not lend support to a rule in doubt.
    right = {field: texts for field, texts in read.items() if field not in doubted}
    wrong = {}
    for field in sorted({verdict.item.field or "" for verdict in verdicts}):
        on_cell = last_words(verdict for verdict in verdicts if verdict.item.field == field)
        judged = tuple(verdict.item.value for verdict in on_cell if verdict.item.value is not None)
        texts = mend_cell(CellReading(right.pop(field, judged), None, field in many), on_cell, lambda _: True, {}).texts
        if texts:
            right[field] = texts if field in many else texts[-1:]
        if rejected := [v.item.value or "" for v in on_cell if v.answer == "wrong" and v.item.value not in texts]:
            wrong[field] = tuple(rejected)
    return right, wrong
