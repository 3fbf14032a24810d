"""Within one template, tell constant text from data, and gather each data slot's values over its records."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from untemplate.engine.induce.seeded.cuts import Span
from untemplate.engine.induce.seeded.sheet import Hit, Sheet, Slot
from untemplate.engine.induce.seeded.vocabulary import has_colon, looks_like_label
from untemplate.engine.page.text import INLINE, TEXT, UNSEEN, has_word, raw_text, text_before, text_of, tidy
from untemplate.engine.page.tree import element_of, lineage, siblings
from untemplate.engine.wrapper.reader import Records, continues
from untemplate.schemas.wrapper import Rows

# A text written as a label is one if this share of records has it; any other text must be on nearly all of them.
MARKED_SHARE, UNMARKED_SHARE = 0.1, 0.8
LONGEST_LABEL = 30
# A place that repeats more often than this within a record is a list of other things.
MOST_ORDINALS = 4
ROWS_A_PAGE = 30

_INLINE_LABEL = re.compile(rf"([^\W\d][^:：]{{0,{LONGEST_LABEL}}}?)\s*(?:：|:(?!//))\s*(?=\S)")
_EMPHASIS = frozenset({"b", "em", "font", "i", "mark", "strong"})


@dataclass(eq=False)
class Unit:
    """One record of the sample."""

    sheet: Sheet
    records: Records
    row: int
    slots: list[Slot] = field(default_factory=list)

    @cached_property
    def places(self) -> Counter[str]:
        return Counter(self.sheet.paths(slot.element)[1] for slot in self.slots if _is_leaf(slot))


class Key(NamedTuple):
    """What makes values of different records one column: their label if they have one, or else their place."""

    label: str | None
    position: str = ""
    ordinal: int = 0


Cells = dict[Unit, list[Hit]]


def units(sheets: Sequence[Sheet], rows: Rows | None) -> list[Unit]:
    found = []
    for sheet in sheets:
        records = Records(sheet.reader, rows)
        own = [Unit(sheet, records, row) for row in range(min(records.count, ROWS_A_PAGE))]
        for slot in sheet.slots:
            if (row := records.row_of(slot.item.node)) is not None and row < len(own):
                own[row].slots.append(slot)
        found += [unit for unit in own if unit.slots]
    return found


class Template:
    """The constant texts, labels and prose of a set of records."""

    def __init__(self, sample: Sequence[Unit]) -> None:
        self.sample = sample
        self._counts = Counter(text for unit in sample for text in {s.item.text for s in unit.slots if _is_seen(s)})
        self._inline: Counter[str] = Counter()
        for unit in sample:
            starts = (_INLINE_LABEL.match(slot.item.text) for slot in unit.slots if _is_leaf(slot))
            self._inline.update({start[1] for start in starts if start})
        self._rare = max(min(2, len(sample)), MARKED_SHARE * len(sample))
        self._labels = {label for unit in sample for s in unit.slots if _is_leaf(s) and (label := self._label(unit, s))}
        self._prose = self._find_prose()

    def _label(self, unit: Unit, slot: Slot) -> str | None:
        if heading := table_heading(slot):
            return heading
        label = unit.sheet.reader.label(slot.item.node)
        if len(label) > LONGEST_LABEL or self._counts[label] < self._rare or not any(map(str.isalpha, label)):
            return None
        before = text_before(slot.item.node)
        if before is None or unit.records.row_of(before) != unit.row:
            return None
        # A label stands close by, and first in the box that it shares with its value.
        near = {node.mem_id for node in islice(lineage(slot.item.node), 5)}
        box = next((node for node in islice(lineage(before), 4) if node.mem_id in near), None)
        if box is None:
            return None
        if has_colon(before):
            return label
        if not _opens_a_line(before) or self._is_value(unit, before, label):
            return None
        opens = " ".join(box.text().split()).startswith(label) and len(box.text(strip=True)) < 400
        paired = box.tag in ("tr", "li", "p", "div") and sum(1 for _ in box.iter()) == 2
        return label if looks_like_label(slot.item.node) or (opens and (paired or self._is_constant(label))) else None

    def _is_value(self, unit: Unit, node: LexborNode, text: str) -> bool:
        """A text that many records share may still be a value. Then it stands alone in its place, as labels do not."""
        if self._is_constant(text) or element_of(node).tag in ("th", "dt"):
            return False
        return unit.places[unit.sheet.paths(node)[1]] == 1

    def _find_prose(self) -> set[str]:
        """The positions whose text runs on through emphasis and breaks, and so is one value."""
        shapes: dict[str, list[tuple[str, ...]]] = defaultdict(list)
        for unit in self.sample:
            for slot in unit.slots:
                if slot.read == "text":
                    shapes[unit.sheet.position(slot)].append(tuple(filter(None, self._pieces(slot.element))))
        return {position for position, seen in shapes.items() if _runs_on(seen)}

    def _pieces(self, element: LexborNode) -> Iterator[str]:
        """What each child of an element is."""
        for child in element.iter(include_text=True, skip_empty=True):
            if child.tag not in INLINE:
                yield "block" if child.tag not in UNSEEN and child.text(strip=True) else ""
                continue
            text = tidy(raw_text(child))
            if (text in self._labels and (child.tag == TEXT or _opens_a_line(child))) or self._inline_label(text):
                yield "label"
            elif child.tag == TEXT:
                yield "text" if self._is_data(text) else ""
            else:
                yield "sign" if text in ("$", "€", "£", "¥") else "emphasis" if _is_emphasis(child) else "inline"

    def _is_data(self, text: str) -> bool:
        return bool(has_word(text)) and text not in ("and", "with") and not self._is_constant(text)

    def _is_constant(self, text: str) -> bool:
        return self._counts[text] >= max(2, UNMARKED_SHARE * len(self.sample))

    def _inline_label(self, text: str) -> re.Match[str] | None:
        found = _INLINE_LABEL.match(text)
        return found if found and self._inline[found[1]] >= self._rare else None

    def _is_label(self, unit: Unit, slot: Slot) -> bool:
        return (
            slot.item.text in self._labels
            and (slot.read == "own" or _opens_a_line(slot.element))
            and not self._is_value(unit, slot.element, slot.item.text)
        )

    def _values(self, unit: Unit) -> Iterator[Slot]:
        whole: set[int] = set()
        for slot in unit.slots:
            if not has_word(slot.item.text):
                continue
            if not _is_seen(slot):
                if _is_declared(slot):
                    yield slot
            elif whole.isdisjoint(node.mem_id for node in lineage(slot.element)) and not self._is_label(unit, slot):
                if slot.read == "text" and unit.sheet.position(slot) in self._prose:
                    whole.add(slot.element.mem_id)
                    yield slot
                elif _is_leaf(slot):
                    yield slot

    def cells(self) -> dict[Key, Cells]:
        runs: dict[Key, dict[Unit, list[list[Hit]]]] = defaultdict(lambda: defaultdict(list))
        for unit in self.sample:
            latest: dict[str, list[Hit]] = {}
            for slot in self._values(unit):
                text, position = slot.item.text, unit.sheet.position(slot)
                inline = self._inline_label(text) if _is_seen(slot) else None
                hit = Hit(slot, 1.0, Span(1.0, inline.end(), len(text)) if inline else None)
                label = inline[1] if inline else self._label(unit, slot) if _is_seen(slot) else None
                position += text[:4] if slot.read == "@href" else ""  # a phone link is no web link
                run = latest.get(position)
                if (
                    label is None
                    and run
                    and (not _is_seen(slot) or (slot.element.tag != "td" and continues(run[-1].slot.item, slot.item)))
                ):
                    run.append(hit)
                else:
                    latest[position] = [hit]
                    runs[Key(label) if label else Key(None, position)][unit].append(latest[position])
        return dict(column for key, found in runs.items() for column in _columns(key, found))


def _is_emphasis(node: LexborNode) -> bool:
    return node.tag in _EMPHASIS and ("class" not in node.attrs or "highlight" in node.attrs.sget("class"))


def _opens_a_line(node: LexborNode) -> bool:
    while node.prev is None and node.parent is not None and node.parent.tag in INLINE:
        node = node.parent
    earlier = node.prev
    while earlier is not None and earlier.tag in INLINE:
        if has_word(raw_text(earlier)):
            return False
        earlier = earlier.prev
    return True


def _runs_on(shapes: Sequence[tuple[str, ...]]) -> bool:
    """Fields come in the same pieces on every record; running text comes in any."""
    worded = [shape for shape in shapes if "text" in shape and len(shape) > 1]
    running = [shape for shape in worded if "block" not in shape and "label" not in shape]
    if 2 * len(running) <= len(worded):
        return False
    varied = Counter(shapes).most_common(1)[0][1] < UNMARKED_SHARE * len(shapes) or len(running) < len(shapes) / 2
    return any("sign" in s or (varied and ("emphasis" in s or s.count("text") > 1)) for s in running)


def _columns(key: Key, runs: dict[Unit, list[list[Hit]]]) -> Iterator[tuple[Key, Cells]]:
    if key.label is not None:
        yield key, {unit: found[0] for unit, found in runs.items()}
        return
    # Neighbours that always come in the same number are separate slots; a varying number are one field's values.
    lengths = Counter(tuple(map(len, found)) for found in runs.values())
    usual, count = lengths.most_common(1)[0]
    if (
        count >= UNMARKED_SHARE * len(runs)
        and sum(usual) <= 3 * MOST_ORDINALS
        and not key.position.endswith("@content")
    ):
        if sum(usual) > len(usual):
            runs = {unit: [[hit] for run in found for hit in run] for unit, found in runs.items()}
            usual = (1,) * sum(usual)
    elif len(usual) > MOST_ORDINALS or max(map(len, lengths)) > 2 * MOST_ORDINALS:
        return
    for ordinal in range(len(usual)):
        yield (
            key._replace(ordinal=ordinal),
            {unit: found[ordinal] for unit, found in runs.items() if ordinal < len(found)},
        )


def table_heading(slot: Slot) -> str | None:
    """The heading over a slot's cell, in a table that has a row of them."""
    cell = next((node for node in islice(lineage(slot.element), 3) if node.tag == "td"), None)
    row = cell.parent if cell is not None else None
    table = next((node for node in lineage(row) if node.tag == "table"), None) if row is not None else None
    top = table.css_first("tr") if table is not None else None
    if cell is None or row is None or top is None or top.mem_id == row.mem_id:
        return None
    headings, cells = [node for node in top.iter() if node.is_element_node], [node.mem_id for node in siblings(cell)]
    named = "head" in top.attrs.sget("class").lower() or (top.parent is not None and top.parent.tag == "thead")
    if len(headings) != len(cells) or not (named or all(heading.tag == "th" for heading in headings)):
        return None
    return tidy(text_of(headings[cells.index(cell.mem_id)])) or None


def _is_seen(slot: Slot) -> bool:
    return slot.read in ("text", "own", "line") and slot.element.tag != "title"


def _is_leaf(slot: Slot) -> bool:
    if slot.read != "text":
        return slot.read == "own"
    return not any(
        child.text(strip=True) or child.tag == "br"
        for child in slot.element.iter()
        if child.is_element_node and child.tag not in ("script", "style")
    )


def _is_declared(slot: Slot) -> bool:
    """Markup that says what it holds: JSON-LD, microdata, Open Graph, and links that lead off the site."""
    attributes = slot.element.attrs
    if slot.read == "@href":
        return (
            slot.element.tag == "a"
            and slot.item.text.startswith(("tel:", "mailto:", "http"))
            and slot.item.text.count("/") <= 3
            and "?" not in slot.item.text
        )
    return slot.read.startswith("json:") or (
        slot.read in ("@content", "@datetime") and ("itemprop" in attributes or "property" in attributes)
    )
