"""Signs that a rule reads the wrong place which need no earlier version of a record, so they show in new ones too."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import permutations

import pyarrow.compute as pc

from untemplate.engine.evidence.amounts import currency_of
from untemplate.engine.identity import is_volatile
from untemplate.schemas.fields import Field
from untemplate.schemas.guard import fewest_to_tell, is_most
from untemplate.schemas.records import Values
from untemplate.schemas.runs import Example
from untemplate.tasks.guard.causes import outline
from untemplate.tasks.guard.comparison import EXAMINED, Change, ChangedRecord
from untemplate.tasks.guard.night import Finding, Night
from untemplate.tasks.guard.values import examples_of


def _is_numeric(text: str) -> bool:
    """Coarse, so that edits and new spellings keep it."""
    return is_most(sum(map(str.isdigit, text)), sum(map(str.isalnum, text)))


def shape_findings(night: Night, arrived: Sequence[ChangedRecord], husks: Collection[int]) -> Iterator[Finding]:
    comparison = night.comparison
    novel: dict[str, dict[int, Change]] = defaultdict(dict)
    for change in comparison.changes:
        if change.new and change.record.id not in husks:
            novel[change.field][change.record.id] = change
    values = comparison.new_values([record.id for record in arrived[:EXAMINED]])
    for record in arrived[:EXAMINED]:
        for name, texts in values[record.id].items():
            novel[name][record.id] = Change(record, name, (), texts)
    yield from _slid_to_prices(night, novel)
    # Behind a wall, one or two records may be all that can be seen of a redesign.
    few = min(comparison.few, fewest_to_tell(sum(filter(None, night.record_counts.values())) - len(husks)))
    novel = {name: changes for name, changes in novel.items() if len(changes) >= few}
    usual = {name: comparison.last_texts(name) for name in novel}
    novel = {name: changes for name, changes in novel.items() if usual[name]}

    def finding(name: str, what: str, odd: Sequence[Change], of: int) -> Iterator[Finding]:
        if len(odd) >= few and is_most(len(odd), of):
            unseen = [record.id for record in arrived[EXAMINED:]]
            yield Finding("misshapen", what, examples_of(odd), night.size(name), name, along=unseen)

    for name, changes in novel.items():
        odd = _of_other_shape(list(changes.values()), usual[name], comparison.leaves[name])
        yield from finding(name, "has values of another shape in {}", odd, len(changes))
    outlines = {name: set(map(outline, usual[name])) for name in novel}
    foreign = {
        name: {n: form for n, change in changes.items() if (form := outline(change.new[0])) not in outlines[name]}
        for name, changes in novel.items()
    }
    for first, other in permutations(novel, 2):
        crossed = [
            novel[first][n]
            for n, form in foreign[first].items()
            if form in outlines[other] and foreign[other].get(n) in outlines[first]
        ]
        yield from finding(
            first, f'looks like "{other}" in {{}}', crossed, len(novel[first].keys() & novel[other].keys())
        )


def _slid_to_prices(night: Night, novel: Mapping[str, Mapping[int, Change]]) -> Iterator[Finding]:
    """A number that is now its record's price, as when a rule counts elements and its own is missing."""
    comparison = night.comparison
    prices = [name for name, field in comparison.leaves.items() if field.type == "money"]
    numbers = [name for name in novel if comparison.leaves[name].type in ("number", "integer")]
    signs = {currency_of(text) for name in prices if numbers for text in comparison.last_texts(name)} - {""}

    def has_sign(text: str) -> bool:
        return any(sign in text for sign in signs)

    def is_price(change: Change, record: Values) -> bool:
        """A place gives its value to one field only, so the price itself may now be missing."""
        own = [text for name in prices for text in record.get(name, ())]
        return not own or any(price in text for price in own for text in change.new)

    for name in numbers:
        signed = [change for change in novel[name].values() if any(map(has_sign, change.new))]
        usual = comparison.last_texts(name) if signed else []
        if usual and not any(map(has_sign, usual)):
            values = comparison.new_values([change.record.id for change in signed])
            if slid := [change for change in signed if is_price(change, values[change.record.id])]:
                yield Finding(
                    "misshapen", "holds a price in {}", examples_of(slid), night.size(name), name, is_proven=True
                )


def _of_other_shape(changes: Sequence[Change], usual: Sequence[str], field: Field) -> list[Change]:
    if is_volatile(field):
        return []
    shapes = set(map(_is_numeric, usual))
    return [change for change in changes if _is_numeric(change.new[0]) not in shapes]


def guesses(night: Night, arrived: Sequence[ChangedRecord]) -> Iterator[Finding]:
    """A doubt about the records of a template that was just learned by meaning alone."""
    now, last = night.comparison.now.rules, night.comparison.last.rules
    is_new = ~pc.field("template_id").isin(pc.unique(last["template_id"]))
    templates = set(now.filter(is_new & (pc.field("basis") == "meaning"))["template_id"].to_pylist())
    if records := {record.id: Example(page=record.page) for record in arrived if record.template in templates}:
        what = "{} that are new have a new template, whose fields were matched by meaning"
        yield Finding("guessed", what, records, len(arrived), holds=False)


def absences(night: Night, arrived: Sequence[ChangedRecord]) -> Iterator[Finding]:
    """Doubts, as there are no last good values to keep: several new records, and none has a field that the old had."""
    comparison = night.comparison
    usual = {template: comparison.usual_fields(template) for template in {record.template for record in arrived}}
    for name in comparison.leaves:
        expected = [record for record in arrived if name in usual[record.template]]
        is_absent = len(expected) > 1 and not any(name in record.fields for record in expected)
        if is_absent and not _is_any_sold_out(night, expected):
            examples = examples_of(Change(record, name, (), ()) for record in expected)
            yield Finding("empty", "is missing in {} that are new", examples, len(expected), name, holds=False)


def _is_any_sold_out(night: Night, records: Sequence[ChangedRecord]) -> bool:
    values, names = night.comparison.new_values([record.id for record in records]), defaultdict(list)
    for record in records:
        names[record.page].append(night.comparison.name_of(values[record.id]))
    pages = night.evidence(list(names))
    return any(evidence.around(name).says_sold_out for page, evidence in pages for name in names[page])
