"""How much each slot is like each field, by its names and by its values. This needs no seed on the site."""

import math
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from untemplate.engine.induce.cuts import FOUND_BY_LOOK
from untemplate.engine.induce.knowledge import Knowledge, KnownField, Numbers, shape, terms
from untemplate.engine.induce.model import mean
from untemplate.engine.induce.scopes import SampledRow
from untemplate.engine.induce.similarity import typed_spans
from untemplate.engine.template.outline import HEADINGS, Element, Outline, Piece, Words
from untemplate.engine.template.roles import Role
from untemplate.engine.template.slots import Slot, Slots, inline_label
from untemplate.engine.wrapper.reader import has_digit

# The slots that go on to be scored, by each kind of likeness. This only bounds the work: the model judges them.
BY_NAME, BY_WORDS, BY_PROMINENCE = 7, 3, 2
LONGEST_NAME, MOST_ORDINALS = 50, 6
# A page repeats its title in a dozen places, which would otherwise fill the shortlist.
SAME_TEXT = 2
# From this share of a field's name on, markup names it. So many fields show which block is the record's.
NAMED, MOST_COMPANY = 0.8, 12
_TITLES = ("h1", "h2", "h3")
_DECLARING = ("itemprop", "property", "name", "k", "rel")
# How much each part of `Names` says of the value itself.
_NEARNESS = np.array([[[weight], [1]] for weight in (1, 1, 0.8, 0.5, 0.9, 0.7)])
_ASIDE = Role.FRAME | Role.OTHERS | Role.REMARKS | Role.CONTROL


class Names(NamedTuple):
    """How well the words around a value name each field: a row for how much of the name, one for how purely."""

    declared: Numbers  # itemprop, a meta tag's name, or a key in JSON
    own: Numbers
    near: Numbers
    far: Numbers
    label: Numbers
    heading: Numbers

    def best(self) -> Numbers:
        stacked = np.array(self) * _NEARNESS
        best: Numbers = (stacked[:, 0] * (1 + stacked[:, 1]) / 2).max(axis=0)
        return best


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


class NameReader:
    def __init__(self, knowledge: Knowledge) -> None:
        self._knowledge = knowledge
        self._nothing = np.zeros((2, len(knowledge.fields)))
        self._named: dict[Outline, list[list[int]]] = {}
        self._company: dict[Element, float] = {}
        self._own: dict[Element, Numbers] = {}
        self._around: dict[Element, Numbers] = {}
        self._names: dict[tuple[object, ...], Names] = {}
        self._best: dict[tuple[int, ...], Numbers] = {}

    def _any(self, labels: Iterable[str | None]) -> Numbers:
        found = [
            one
            for label in labels
            if label and len(label) <= LONGEST_NAME and (one := self._knowledge.match(label)) is not None
        ]
        return self._max(*found)

    def _max(self, *parts: Numbers) -> Numbers:
        some = [part for part in parts if part is not self._nothing]
        return self._nothing if not some else some[0] if len(some) == 1 else np.maximum.reduce(some)

    def _markup(self, element: Element) -> Numbers:
        if element not in self._own:
            given = map(element.attributes.get, (*_DECLARING, "id", "t", "data-testid", "data-test", "data-qa"))
            names = (
                () if element.scripts else ("title" if element.tag in _TITLES else element.tag, *element.classes[:6])
            )
            self._own[element] = self._any([*given, *names]) if element.tag not in ("html", "body") else self._nothing
        return self._own[element]

    def _enclosing(self, element: Element) -> Numbers:
        if element not in self._around:
            self._around[element] = self._max(*map(self._markup, islice(element.lineage(), 7)))
        return self._around[element]

    def of(self, element: Element, read: str, before: Words | None, text: str) -> Names:
        """`text` is all of the piece, whose start may be a label too."""
        start = (inline_label(text) or text.partition(" ")[0]) if " " in text or "：" in text else ""
        if (names := self._names.get((element, read, before, start))) is None:
            around = list(islice(element.lineage(), 1, 3))
            is_shown = not element.scripts and element.tag not in ("meta", "link", "title")
            heading = element.heading if is_shown and element.heading and element.heading.tag != "h1" else None
            names = self._names[element, read, before, start] = Names(
                declared=self._any(
                    [*map(element.attributes.get, _DECLARING), read[6:] if read[:6] == "@data-" else ""]
                ),
                own=self._markup(element),
                near=self._max(*map(self._markup, around)),
                far=self._enclosing(around[-1]) if around else self._nothing,
                label=self._any([before.text if before and is_shown else "", start if is_shown else ""]),
                heading=self._any(
                    [
                        heading.text,
                        (heading.heading and heading.heading.tag < heading.tag and heading.heading.text) or "",
                    ]
                )
                if heading
                else self._nothing,
            )
        return names

    def best(self, names: Names) -> Numbers:
        parts = tuple(map(id, names))
        if parts not in self._best:
            self._best[parts] = names.best()
        return self._best[parts]

    def says(self, label: str, field: int) -> float:
        found = self._any([label])
        return float(found[0, field] * (1 + found[1, field]) / 2)

    def named_elements(self, outline: Outline) -> list[list[int]]:
        """For each field, the elements whose markup or heading names it, by their order."""
        if outline not in self._named:
            found: list[list[int]] = [[] for _ in self._knowledge.fields]
            for element in outline.elements:
                own = (
                    self._max(self._markup(element), self._any([element.text]))
                    if element.tag in HEADINGS
                    else self._markup(element)
                )
                for at in np.flatnonzero(own[0] > NAMED) if own is not self._nothing else ():
                    found[at].append(element.order)
            self._named[outline] = found
        return self._named[outline]

    def company(self, element: Element, outline: Outline, height: int) -> float:
        """The share of the fields that are named within an ancestor: a record's block names most of them."""
        above = list(islice(element.lineage(), height + 1))[-1]
        if above.depth <= (0 if above.scripts else 1):
            return math.nan
        if above not in self._company:
            fields = self.named_elements(outline)[:MOST_COMPANY]
            self._company[above] = mean(
                bisect_left(some, above.order) < bisect_left(some, above.last + 1) for some in fields
            )
        return self._company[above]

    def of_piece(self, piece: Piece) -> Numbers:
        return self.best(self.of(piece.element, piece.read, piece.before, piece.text))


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

    def shortlist(self, known: KnownField) -> list[FilledSlot]:
        if known.name not in self._ranked:
            by_name, by_words, by_prominence = self.signals(known)
            tops = [self._top(by_name, BY_NAME), self._top(by_words, BY_WORDS)]
            tops.append(self._top(by_prominence, BY_PROMINENCE + BY_NAME + BY_WORDS - sum(map(len, tops))))
            self._ranked[known.name] = [self.slots[at] for at in dict.fromkeys(at for top in tops for at in top)]
        return self._ranked[known.name]
