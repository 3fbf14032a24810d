"""The columns of a scope that no field asks for: the same candidates and score, with no name or value to go by."""

import re
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count, islice

from untemplate.engine.learn.choice import Choice
from untemplate.engine.learn.features.feature import mean
from untemplate.engine.learn.features.survey import distance_from_heading, is_aside
from untemplate.engine.learn.propose.candidates import Candidate, Output
from untemplate.engine.learn.propose.cuts import LIST_SEPARATORS
from untemplate.engine.learn.propose.origins import ValueOrigin, likely_origins
from untemplate.engine.learn.propose.scopes import SampledRow
from untemplate.engine.learn.propose.slots import FilledSlot, filled_slots
from untemplate.engine.learn.seeds.forms import letters
from untemplate.engine.learn.seeds.profiles import FieldProfile, FieldProfiles
from untemplate.engine.learn.trials import RuleSearch
from untemplate.engine.page.text import tidy
from untemplate.engine.page.tree import overlap
from untemplate.engine.page.view import FoundText
from untemplate.engine.tables import infer_fields
from untemplate.engine.template.elements import Element
from untemplate.engine.template.markup import StepNaming, naming
from untemplate.engine.template.slots import Slots, inline_label, is_written_as_label
from untemplate.engine.values.folding import split_camel_case
from untemplate.schemas.fields import Field
from untemplate.schemas.wrapper import LONGEST_EXAMPLE, Locator, Suggestion

# On subjects outside the fit, about one in three columns with this score is wanted. A spare one costs a user little.
LEAST_COLUMN = 0.15
# Bounds on the work: the slots and rows looked at.
SLOTS_TRIED, ROWS_TRIED = 50, 16
# Two columns that agree on this share of rows are one.
REPEATED = 0.7
# A column that reads other columns' values on this share of rows, with at most a label before them, is a mix of them.
STRAYED, LONGEST_LABEL = 0.25, 20
# Values of more words than this are sentences.
PROSE_WORDS = 12
# A column's label is chosen among this many rows. One of no more bytes than this is a sign, unless written as a label.
LABELS_READ, LONGEST_SIGN = 12, 4
# A longer text in several parts is a block of the page, not a value.
LONG_TEXT = 300
# Among fewer rows than this, a slot that only one fills may still be a column.
FEW_ROWS = 5
# Bounds on the work of comparing two cells.
VALUES_COMPARED, CHARACTERS_COMPARED = 20, 500
# In characters.
LONGEST_NAME = 40

# Class names that are about looks, and so name nothing.
_LOOKS = re.compile(
    r"col|row|cell|text|txt|item|value|val|data|info|content|inner|wrap\w*|left|right|cent\w+|bold|small|large|big"
    r"|block|flex|fill|link|box|container|span|div|hidden|main|btn|aside|list|card|[a-z]{1,2}|\d+"
).fullmatch
_TYPE_NAMES = {"money": "price", "id": "code", "integer": "number", "datetime": "date"}


@dataclass(eq=False)
class FoundColumn:
    rows: Sequence[SampledRow]
    candidate: Candidate
    slots: Slots
    name: str = ""

    @classmethod
    def of(cls, locator: Locator, rows: Sequence[SampledRow], slots: Slots) -> "FoundColumn":
        output = Output([row.read(locator) for row in rows], locator.read, [])
        return cls(rows, Candidate(locator, (), output), slots)

    @cached_property
    def values(self) -> dict[SampledRow, tuple[str, ...]]:
        pairs = zip(self.rows, self.candidate.output.items, strict=True)
        return {row: tuple(item.text for item in items) for row, items in pairs if items}

    @cached_property
    def label(self) -> str | None:
        """The page's own word for it: never one of its values, nor a text that only some records have there."""
        labels: Counter[str | None] = Counter()
        written: set[str | None] = set()
        for row, items in zip(self.rows, self.candidate.output.items, strict=True):
            if items and labels.total() < LABELS_READ:
                before, cell = row.page.outline.before(items[0].node), row.page.view.cell(items[0].node)
                is_control = before is not None and before.element.tag in ("a", "button") and not before.colon
                is_own = before is not None and row.range[0] <= before.element.order and not is_control
                is_written = is_written_as_label(before) or (
                    before is not None and before.element.tag[0] == "h" and before.element.tag != "h1"
                )
                is_header = cell is not None and cell.headers[0][0] != "#"
                label = self.slots.label(row.page.outline, before) if is_own else None
                label = cell.headers[0] if cell and is_header else label
                if is_written or is_header:
                    written.add(label)
                labels[label if label in written or len((label or "").encode()) > LONGEST_SIGN else None] += 1
        label, times = labels.most_common(1)[0]
        is_steady = times == labels.total() or (label in written and 2 * times > labels.total())
        own = {text for found in self.values.values() for text in found}
        return label_of(self.candidate.locator, written=True) or (
            label if is_steady and label not in own and any(map(str.isalpha, label or "")) else None
        )

    @cached_property
    def field(self) -> Field:
        several = sum(len(found) > 1 for found in self.values.values())
        name = self.label or self.markup_name or "value"
        kind = infer_fields([{name: value} for found in self.values.values() for value in found])[name].type
        return Field(type=kind, many=several > 0)

    @cached_property
    def markup_name(self) -> str:
        """The name that the markup gives the column on every record."""
        firsts = ((row, items) for row, items in zip(self.rows, self.candidate.output.items, strict=True) if items)
        offers = [
            list(map(snake, _markup_names(row.page.outline.element_at(items[0].node), row)))
            for row, items in islice(firsts, 8)
        ]
        constant = (name for name in offers[0] if all(name in offer for offer in offers))
        return next(
            filter(None, ("_".join(word for word in name.split("_") if not _LOOKS(word)) for name in constant)), ""
        )

    def natural_name(self, is_label_shared: bool) -> str:
        """A header such as "Rank & Title" names neither of the columns under it."""
        if name := ("" if is_label_shared else snake(self.label or "")) or self.markup_name:
            return name
        is_prose = mean(len(found[0].split()) for found in self.values.values()) > PROSE_WORDS
        kind = self.field.type
        return _TYPE_NAMES.get(kind, kind) if kind != "text" else "description" if is_prose else "text"

    def suggestion(self) -> Suggestion:
        examples = dict.fromkeys("|".join(found)[:LONGEST_EXAMPLE] for found in self.values.values())
        return Suggestion(
            name=self.name,
            label=self.label,
            type=self.field.type,
            many=self.field.many,
            fill=round(len(self.values) / len(self.rows), 3),
            examples=tuple(examples)[:3],
        )


def label_of(locator: Locator, written: bool = False) -> str | None:
    """What the site calls a rule's value. `written` keeps to the words in the text itself or over its column."""
    inline = locator.after.text if locator.after and locator.after.text.endswith((":", "：")) else ""
    column = locator.column if locator.column and locator.column[0] != "#" else ""
    others = (
        ()
        if written
        else (locator.label, locator.under and locator.under.text, (locator.path or "").rpartition(".")[2])
    )
    return next((tidy(label) for label in (inline, column, *others) if label and any(map(str.isalpha, label))), None)


def snake(words: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", split_camel_case(words))).lower()[:LONGEST_NAME]


def _markup_names(element: Element, row: SampledRow) -> Iterator[str]:
    if element.scripts:
        key, outer = (e.attributes.get("k") or "" for e in (element, element.parent or element))
        yield f"{outer} {key}" if key in ("url", "text", "value") else outer if key == "name" and outer != "_" else key
        return
    link = element.attributes.get("href") or ""
    if link.startswith(("tel:", "mailto:")):
        yield "phone" if link.startswith("tel:") else "email"
    for above in islice(element.lineage(), 3):
        if above.order > row.range[0] or above is element:
            yield from ((above.attributes.get(name) or "").rpartition(":")[2] for name in ("itemprop", "property"))
            names = (*above.classes, above.attributes.get("id") or "")
            yield from (name.rpartition("__")[2] for name in names if name and naming(name) == StepNaming.CLASS)
    if element.tag == "img":
        yield "image"


def find_columns(taken: Choice) -> list[FoundColumn]:
    """The columns beside those that were chosen for the fields, best first and named."""
    chosen, slots = taken.search, taken.search.slots
    kept = range(0, len(chosen.rows), len(chosen.rows) // ROWS_TRIED + 1)
    rows = [replace(chosen.rows[at], pair=None) for at in kept]
    varying = [slot for slot in filled_slots(rows, slots) if _holds_data(slot, len(rows))]
    varying = sorted(varying, key=_promise, reverse=True)[:SLOTS_TRIED]
    wanted: list[Candidate] = []
    lists: list[Candidate] = []
    for many in (False, True):
        profiles = FieldProfiles({"": Field(many=many)}, [])
        profile = profiles.fields[""]
        profile.is_core, profile.is_child = False, chosen.profiles.parent is not None
        if origins := [origin for slot in varying for origin in _origins(slot, profile)]:
            trial = RuleSearch(chosen.scope, profiles, slots, chosen.scorer).trial_from(origins, profile, rows)
            lists = [c for c in trial.candidates if many and trial.features[c]["template: kinds of element"] == 1]
            wanted += [candidate for candidate in trial.candidates if candidate.score >= LEAST_COLUMN]
    outputs = [Output([output.items[at] for at in kept], output.read, []) for output in taken.taken]
    columns: list[FoundColumn] = []
    names = {"entity_id", *(name.rpartition(".")[2] for name in chosen.profiles.fields)}
    for best in sorted(wanted, key=lambda candidate: -round(candidate.score, 6)):
        if not _repeats(best.output, outputs):
            candidate = next((whole for whole in lists if _is_all_of(whole, best, rows)), best)
            outputs.append(candidate.output)
            columns.append(FoundColumn(rows, candidate, slots))
    labels = Counter(column.label for column in columns)
    for column in columns:
        column.name = free_name(column.natural_name(labels[column.label] > 1), names)
        names.add(column.name)
    return columns


def _promise(slot: FilledSlot) -> float:
    """Which slots to try first: those that are shown, labelled, often filled, and near the page's heading."""
    prominence = (0.3 if is_aside(slot) else 1.0) / (1 + distance_from_heading(slot) / 100)
    return prominence * len(slot.cells) * (2 if slot.slot[1] else 1) * (1 if slot.first.is_seen else 0.4)


def _is_all_of(whole: Candidate, first: Candidate, rows: Sequence[SampledRow]) -> bool:
    """Whether a column has only the first value of a list, or all of its elements as one text.

    A fixed number of values may be several fields instead.
    """
    pairs = list(zip(whole.output.items, first.output.items, strict=True))
    counts = {len(items) for items, _ in pairs if items}
    is_list = len(counts) > 1 or (whole.locator.label is not None and counts != {1})
    is_first = all([item.text for item in items[:1]] == [item.text for item in own] for items, own in pairs)
    is_joined = not whole.locator.split and all(_run_together(items) == _run_together(own) for items, own in pairs)
    if not is_list or not (is_first or (is_joined and 1 in counts)):
        return False
    later = ((row, item) for row, (items, _) in zip(rows, pairs, strict=True) for item in items[1:])
    return not any(inline_label(i.text) or is_written_as_label(row.page.outline.before(i.node)) for row, i in later)


def _run_together(items: Sequence[FoundText]) -> str:
    return letters("".join(item.text for item in items))


def free_name(stem: str, taken: Container[str]) -> str:
    return next(name for n in count(1) if (name := stem if n == 1 else f"{stem}_{n}") not in taken)


def _holds_data(slot: FilledSlot, rows: int) -> bool:
    first, element = slot.first, slot.first.element
    if element.hidden or first.read in ("@alt", "@title", "@srcset", "@aria-label") or element.tag in ("title", "link"):
        return False
    is_block = first.read == "text" and sum(bool(c.text) for c in element.children) > 2 and len(first.text) > LONG_TEXT
    contents = {tuple(piece.text for piece in pieces) for _, pieces in slot.cells}
    return not is_block and (len(contents) > 1 or rows == 1 or (len(slot.cells) == 1 and rows < FEW_ROWS))


def _origins(slot: FilledSlot, profile: FieldProfile) -> list[ValueOrigin]:
    if not profile.field.many:
        return likely_origins([slot, *slot.ordinals()], profile)
    fullest = slot._replace(cells=sorted(slot.cells, key=lambda cell: -len(cell[1])))
    is_list = len(fullest.cells[0][1]) > 1 or any(mark in text for text in slot.texts for mark in LIST_SEPARATORS)
    return likely_origins([fullest], profile) if is_list else []


def _repeats(one: Output, others: Sequence[Output]) -> bool:
    """Whether a column only says what another does, or strays into others' places where a row is absent."""
    rows = [at for at, items in enumerate(one.items) if items]
    said = (sum(_says(one.items[at], other.items[at]) for at in rows) for other in others)
    strayed = sum(
        any(_is_same(one.items[at][0], item) for other in others for item in other.items[at][:VALUES_COMPARED])
        for at in rows
    )
    return strayed >= STRAYED * len(rows) or max(said, default=0) >= REPEATED * len(rows)


def _is_same(one: FoundText, other: FoundText) -> bool:
    return other.text in one.text and len(one.text) < len(other.text) + LONGEST_LABEL and overlap(one.node, other.node)


def _says(ours: Sequence[FoundText], theirs: Sequence[FoundText]) -> bool:
    """Whether two columns' values are the same, or one holds the other. A short one may be held by chance."""
    if not theirs:
        return False
    own, its = (
        letters("".join(item.text for item in items[:VALUES_COMPARED])[:CHARACTERS_COMPARED])
        for items in (ours, theirs)
    )
    is_there = ours[0].node.mem_id in {item.node.mem_id for item in theirs}
    return own == its or ((own in its or its in own) and (is_there or min(len(own), len(its)) > 3))
