"""How much each slot is like each field, by its names and by its values. This needs no seed on the site."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from untemplate.engine.learn.features.names import NameReader
from untemplate.engine.learn.model.trees import mean
from untemplate.engine.learn.propose.cuts import FOUND_BY_LOOK
from untemplate.engine.learn.propose.scopes import SampledRow
from untemplate.engine.learn.seeds.knowledge import Knowledge, KnownField, Numbers, shape, terms
from untemplate.engine.learn.seeds.similarity import typed_spans
from untemplate.engine.template.outline import Outline, Piece
from untemplate.engine.template.roles import Role
from untemplate.engine.template.slots import Slot, Slots
from untemplate.engine.wrapper.reader import has_digit

# The slots that go on to be scored, by each kind of likeness. This only bounds the work: the model judges them.
BY_NAME, SHOWN_BY_NAME, BY_WORDS, BY_PROMINENCE = 7, 3, 3, 2
MOST_ORDINALS = 6
# A page repeats its title in a dozen places, which would otherwise fill the shortlist.
SAME_TEXT = 2
# Pages are full of shorter numbers, which count things.
SHORTEST_CODE = 3
_ASIDE = Role.FRAME | Role.OTHERS | Role.REMARKS | Role.CONTROL


class FilledSlot(NamedTuple):
    """A slot, with its pieces in each of a few rows."""

    slot: Slot
    cells: list[tuple[SampledRow, list[Piece]]]

    @property
    def first(self) -> Piece:
        return self.cells[0][1][0]

    @property
    def texts(self) -> list[str]:
        return [pieces[0].text for _, pieces in self.cells]

    def ordinals(self) -> list["FilledSlot"]:
        """Neighbours that come in a small number may be separate values: the second of each row, the third..."""
        most = max(len(pieces) for _, pieces in self.cells)
        places = range(1, most) if most <= MOST_ORDINALS and self.first.is_seen and self.slot[1] is None else ()
        return [
            self._replace(cells=[(row, [pieces[at]]) for row, pieces in self.cells if len(pieces) > at])
            for at in places
        ]


def filled_slots(rows: Sequence[SampledRow], slots: Slots) -> list[FilledSlot]:
    cells: dict[Slot, dict[SampledRow, list[Piece]]] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        for piece in row.pieces:
            cells[slots.slot(row.page.outline, piece)][row].append(piece)
    return [FilledSlot(slot, list(found.items())) for slot, found in cells.items()]


def prominence(piece: Piece, outline: Outline) -> float:
    """From 0 to 1: how near it stands to the page's heading, and whether in the page's own content."""
    heading, element = outline.main_heading, piece.element
    distance = abs(element.order - heading.order) if heading and not element.scripts else element.depth * 20
    return (0.3 if element.roles & _ASIDE or element.hidden else 1.0) / (1 + distance / 100)


def fits_type(text: str, known: KnownField) -> bool:
    kind = known.field.type
    if kind == "url":
        return " " not in text.partition(",")[0].rstrip("0123456789wx ") and ("/" in text or "." in text)
    if kind == "id" and known.has_digits:
        return bool(has_digit(text)) and len(text) >= min([SHORTEST_CODE, *map(len, known.values[:50])])
    if kind == "text" and known.is_core and not known.values:  # a rank or a year is no record's name
        return any(map(str.isalpha, text))
    return bool(has_digit(text) and typed_spans(text, kind)) if kind in FOUND_BY_LOOK else True


class Likeness:
    """The slots of some rows against the fields."""

    def __init__(self, rows: Sequence[SampledRow], slots: Slots, knowledge: Knowledge, names: NameReader) -> None:
        self.knowledge, self.names = knowledge, names
        self.slots = [part for one in filled_slots(rows, slots) for part in (one, *one.ordinals())]
        self._ranked: dict[str, list[FilledSlot]] = {}
        self._signals: dict[str, tuple[Numbers, Numbers, Numbers]] = {}

    def _named(self, one: FilledSlot) -> Numbers:
        named = self.names.of_piece(one.first)
        cell = one.cells[0][0].page.view.cell(one.first.node) if "td" in one.first.element.steps else None
        header = self.knowledge.match(cell.headers[0]) if cell else None
        return named if header is None else np.maximum(named, header[0])

    @cached_property
    def _described(self) -> tuple[Numbers, Numbers, Numbers, Numbers, list[frozenset[str]]]:
        named = np.array([self._named(one) for one in self.slots])
        shapes = np.array([shape(one.first.text) for one in self.slots])
        counts = np.log([len(one.cells[0][1]) for one in self.slots])
        prominent = np.array([prominence(one.first, one.cells[0][0].page.outline) for one in self.slots])
        for at, one in enumerate(self.slots):
            if one.first.element.scripts:  # JSON has no layout, but the record's object has keys for its fields
                prominent[at] *= 0.3 + np.nan_to_num(
                    self.names.company(one.first.element, one.cells[0][0].page.outline, 1)
                )
        words = [frozenset().union(*(terms(piece.text) for piece in one.cells[0][1][:3])) for one in self.slots]
        return named, shapes, counts, prominent, words

    def shared_words(self) -> float:
        """Of the words that known records have in common, the share on the pages. In another language it is near 0."""
        common = {word for known in self.knowledge.fields.values() for word in known.common_words}
        shown = frozenset().union(*self._described[-1]) if self.slots else frozenset()
        return mean(word in shown for word in common)

    def signals(self, known: KnownField) -> tuple[Numbers, Numbers, Numbers]:
        """For each slot, its likeness to the field by name, by words, and by being prominent and of its shape."""
        if not self.slots:
            return np.zeros(0), np.zeros(0), np.zeros(0)
        if known.name not in self._signals:
            named, shapes, counts, prominent, words = self._described
            apart = np.nan_to_num(np.abs(shapes - known.shape))
            distance = apart[:, 0] / (1 + np.nan_to_num(known.length_spread)) / 2 + apart[:, 1:].sum(axis=1) / 3
            wanted = 0.0 if not known.field.many else np.log(known.count) if known.values else np.minimum(counts, 3)
            fitting = np.array([fits_type(one.first.text, known) for one in self.slots])
            alike = np.exp(-distance - np.abs(counts - wanted) / 4) * (0.1 + fitting)
            worded = np.array([known.familiar(some) * min(1, len(some) / 2) for some in words])
            setting = np.sqrt(0.1 + prominent)
            by_name = named[:, self.knowledge.place_of[known.name]] * np.sqrt(alike) * np.sqrt(setting)
            self._signals[known.name] = by_name, worded * alike * np.sqrt(setting), alike * setting
        return self._signals[known.name]

    def _top(self, signal: Numbers, most: int) -> list[int]:
        seen: Counter[str] = Counter()
        top: list[int] = []
        for at in map(int, np.argsort(-signal, kind="stable")[: 4 * most]):
            seen[self.slots[at].first.text] += 1
            top += [at] * bool(signal[at] > 0 and seen[self.slots[at].first.text] <= SAME_TEXT)
        return top[:most]

    def _in_the_record(self, by_name: Numbers, known: KnownField) -> Numbers:
        """Meta tags and JSON would crowd out what the page shows among the record's other fields."""
        found = np.zeros(len(by_name))
        for at in np.flatnonzero(by_name):
            piece, outline = self.slots[at].first, self.slots[at].cells[0][0].page.outline
            if not piece.element.scripts and "head" not in piece.element.steps:
                family = self.names.family(piece.element, outline, self.knowledge.place_of[known.name])
                found[at] = by_name[at] * (0.1 + family) / np.sqrt(np.sqrt(0.1 + prominence(piece, outline)))
        return found

    def shortlist(self, known: KnownField) -> list[FilledSlot]:
        if known.name not in self._ranked:
            by_name, by_words, by_prominence = self.signals(known)
            tops = [self._top(by_name, BY_NAME), self._top(by_words, BY_WORDS)]
            tops.append(self._top(by_prominence, BY_PROMINENCE + BY_NAME + BY_WORDS - sum(map(len, tops))))
            tops.append(self._top(self._in_the_record(by_name, known), SHOWN_BY_NAME))
            self._ranked[known.name] = [self.slots[at] for at in dict.fromkeys(at for top in tops for at in top)]
        return self._ranked[known.name]
