"""The columns of a scope that no field asks for: the same candidates and score, with no name or value to go by."""

import re
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count, islice

from untemplate.engine.learn.choice import Chooser
from untemplate.engine.learn.features.likeness import FilledSlot, filled_slots, prominence
from untemplate.engine.learn.features.setting_features import FIRST_ATTRIBUTE
from untemplate.engine.learn.model.trees import Features, mean
from untemplate.engine.learn.propose.candidates import Candidate, Origin, Output, likely_origins
from untemplate.engine.learn.propose.cuts import LIST_SEPARATORS
from untemplate.engine.learn.propose.scopes import SampledRow
from untemplate.engine.learn.seeds.knowledge import Knowledge, KnownField
from untemplate.engine.learn.seeds.similarity import letters
from untemplate.engine.page.text import tidy
from untemplate.engine.page.tree import overlap
from untemplate.engine.page.view import Item
from untemplate.engine.tables import infer_fields
from untemplate.engine.template.markup import Naming, naming
from untemplate.engine.template.outline import Element
from untemplate.engine.template.slots import Slots, inline_label, is_written_as_label
from untemplate.schemas.fields import Field
from untemplate.schemas.wrapper import Locator, Suggestion

# A column that is predicted to be wanted less often than this is left out. A spare column costs a user little.
LEAST_COLUMN = 0.2
# Bounds on the work: the slots and rows looked at.
SLOTS_TRIED, ROWS_TRIED = 50, 16
# Two columns that agree on this share of rows are one.
REPEATED = 0.7
# A column that reads other columns' values on this share of rows, with at most a label before them, is a mix of them.
STRAYED, LONGEST_LABEL = 0.25, 20
# Values of more words than this are sentences.
PROSE_WORDS = 12

_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])")
# Class names that are about looks, and so name nothing.
_LOOKS = re.compile(
    r"col|row|cell|text|txt|item|value|val|data|info|content|inner|wrap\w*|left|right|cent\w+|bold|small|large|big"
    r"|block|flex|fill|link|box|container|span|div|hidden|main|btn|aside|list|card|[a-z]{1,2}|\d+"
).fullmatch
_TYPE_NAMES = {"money": "price", "id": "code", "integer": "number", "datetime": "date"}


@dataclass(eq=False)
class Column:
    rows: Sequence[SampledRow]
    candidate: Candidate
    slots: Slots
    name: str = ""

    @classmethod
    def of(cls, locator: Locator, rows: Sequence[SampledRow], slots: Slots) -> "Column":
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
            if items and labels.total() < 12:
                before, cell = row.page.outline.before(items[0].node), row.page.view.cell(items[0].node)
                is_control = before is not None and before.element.tag in ("a", "button") and not before.colon
                is_own = before is not None and row.range[0] <= before.element.order and not is_control
                is_written = is_written_as_label(before) or (
                    before is not None and before.element.tag[0] == "h" and before.element.tag != "h1"
                )
                is_header = cell is not None and cell.headers[0][0] != "#"
                label = self.slots.label(row.page.outline, before) if is_own else None
                label = cell.headers[0] if cell and is_header else label
                written.update([label] * (is_written or is_header))
                labels[label if label in written or len((label or "").encode()) > 4 else None] += 1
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
        if name := snake(self.label or "") * (not is_label_shared) or self.markup_name:
            return name
        is_prose = mean(len(found[0].split()) for found in self.values.values()) > PROSE_WORDS
        kind = self.field.type
        return _TYPE_NAMES.get(kind, kind) if kind != "text" else "description" if is_prose else "text"

    def suggestion(self) -> Suggestion:
        examples = dict.fromkeys("|".join(found)[:120] for found in self.values.values())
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
    return "_".join(re.findall(r"[^\W_]+", _WORD_START.sub(" ", words))).lower()[:40]


def _markup_names(element: Element, row: SampledRow) -> Iterator[str]:
    if element.scripts:
        key, outer = (e.attributes.get("k") or "" for e in (element, element.parent or element))
        yield f"{outer} {key}" if key in ("url", "text", "value") else outer if key == "name" and outer != "_" else key
        return
    link = element.attributes.get("href") or ""
    yield from ["phone"] * link.startswith("tel:") + ["email"] * link.startswith("mailto:")
    for above in islice(element.lineage(), 3):
        if above.order > row.range[0] or above is element:
            yield from ((above.attributes.get(name) or "").rpartition(":")[2] for name in ("itemprop", "property"))
            names = (*above.classes, above.attributes.get("id") or "")
            yield from (name.rpartition("__")[2] for name in names if name and naming(name) == Naming.CLASS)
    yield from ["image"] * (element.tag == "img")


def find_columns(taken: Chooser) -> list[Column]:
    """The columns beside those that a chooser has given to its fields, best first and named."""
    scope, slots = taken.scope, taken.slots
    kept = list(range(len(taken.rows)))[:: len(taken.rows) // ROWS_TRIED + 1]
    rows = [SampledRow(taken.rows[at].page, taken.rows[at].division, taken.rows[at].number) for at in kept]
    chooser = Chooser(scope, Knowledge({"": Field()}, []), slots, taken.judge)
    chooser.rows, chooser.origins, chooser.topic = rows, {}, {}
    varying = [one for one in filled_slots(rows, slots) if _holds_data(one, slots, len(rows))]
    varying.sort(
        key=lambda one: (
            -prominence(one.first, one.cells[0][0].page.outline)
            * len(one.cells)
            * (2 if one.slot[1] else 1)
            * (1 if one.first.is_seen else 0.4)
        )
    )
    wanted: list[Candidate] = []
    lists: list[Candidate] = []
    for many in (False, True):
        known = KnownField("", Field(many=many), [], is_core=False, is_child=taken.knowledge.parent is not None)
        origins = [origin for one in varying[:SLOTS_TRIED] for origin in _origins(one, known)]
        if origins:
            trial = chooser.trial(known, rows, origins)
            lists = [c for c in trial.candidates if many and trial.features[c]["template: kinds of element"] == 1]
            wanted += [c for c in trial.candidates if c.score >= LEAST_COLUMN or _is_labelled(trial.features[c])]
    outputs = [
        Output([one.items[at] for at in kept], one.read, [])
        for one in taken.outputs
        if len(one.items) == len(taken.rows)
    ]
    columns: list[Column] = []
    names = {"entity_id", *(name.rpartition(".")[2] for name in taken.knowledge.fields)}
    for best in sorted(wanted, key=lambda candidate: -round(candidate.score, 6)):
        if not _repeats(best.output, outputs):
            candidate = next((one for one in lists if _is_all_of(one, best, rows)), best)
            outputs.append(candidate.output)
            columns.append(Column(rows, candidate, slots))
    labels = Counter(column.label for column in columns)
    for column in columns:
        column.name = free_name(column.natural_name(labels[column.label] > 1), names)
        names.add(column.name)
    return columns


def _is_labelled(features: Features) -> bool:
    """What the page itself sets a label before is a column whatever its score, if it varies and is the record's own."""
    is_written = features["setting: after a written label"] == 1 or features["cut: after a label's words"]
    is_other = features["setting: among other records"] or features["template: starts with a label"] > 1 / 2
    is_text = features["setting: read"] < FIRST_ATTRIBUTE and not features["template: nested values"]
    is_plain = features["path: all that a label stands for"] and features["template: variety"] > 0
    return bool(is_written and is_text and is_plain and not is_other)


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


def _run_together(items: Sequence[Item]) -> str:
    return letters("".join(item.text for item in items))


def free_name(stem: str, taken: Container[str]) -> str:
    return next(name for n in count(1) if (name := stem if n == 1 else f"{stem}_{n}") not in taken)


def _holds_data(one: FilledSlot, slots: Slots, rows: int) -> bool:
    first = one.first
    if (
        first.element.hidden
        or first.read in ("@alt", "@title", "@srcset", "@aria-label")
        or first.element.tag in ("title", "link")
    ):
        return False
    is_block = (
        first.read == "text" and sum(bool(child.text) for child in first.element.children) > 2 and len(first.text) > 300
    )
    contents = {tuple(piece.text for piece in pieces) for _, pieces in one.cells}
    return not is_block and (len(contents) > 1 or rows == 1 or (len(one.cells) == 1 and rows < 5))


def _origins(one: FilledSlot, known: KnownField) -> list[Origin]:
    most = max(len(pieces) for _, pieces in one.cells)
    if known.field.many:
        fullest = one._replace(cells=sorted(one.cells, key=lambda cell: -len(cell[1])))
        is_list = most > 1 or any(separator in text for text in one.texts for separator in LIST_SEPARATORS)
        return likely_origins([fullest] * is_list, known)
    return likely_origins([one, *one.ordinals()], known)


def _repeats(one: Output, others: Sequence[Output]) -> bool:
    """Whether a column only says what another does, or strays into others' places where a row is absent."""
    rows = [at for at, items in enumerate(one.items) if items]
    said = (sum(_says(one.items[at], other.items[at]) for at in rows) for other in others)
    strayed = sum(
        any(_is_same(one.items[at][0], item) for other in others for item in other.items[at][:20]) for at in rows
    )
    return strayed >= STRAYED * len(rows) or max(said, default=0) >= REPEATED * len(rows)


def _is_same(one: Item, other: Item) -> bool:
    return other.text in one.text and len(one.text) < len(other.text) + LONGEST_LABEL and overlap(one.node, other.node)


def _says(ours: Sequence[Item], theirs: Sequence[Item]) -> bool:
    """Whether two columns' values are the same, or one holds the other. A short one may be held by chance."""
    if not theirs:
        return False
    own, its = (letters("".join(item.text for item in items[:20])[:500]) for items in (ours, theirs))
    is_there = ours[0].node.mem_id in {item.node.mem_id for item in theirs}
    return own == its or ((own in its or its in own) and (is_there or min(len(own), len(its)) > 3))
