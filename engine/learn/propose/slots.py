"""The slots of a template that some rows fill: every place where a field's value might be."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from untemplate.engine.learn.propose.cuts import Cut
from untemplate.engine.learn.propose.facts import fact_cuts
from untemplate.engine.learn.propose.scopes import SampledRow
from untemplate.engine.template.elements import Piece
from untemplate.engine.template.outline import Outline
from untemplate.engine.template.slots import Slot, Slots, inline_label, is_written_as_label

# More neighbours than this are a list, not a strip of separate values.
MOST_ORDINALS = 6


class FilledSlot(NamedTuple):
    """A slot, with its pieces in each of a few rows."""

    slot: Slot
    cells: list[tuple[SampledRow, list[Piece]]]
    fact: Cut | None = None  # if the value is one of several facts in the slot's text

    @property
    def row(self) -> SampledRow:
        return self.cells[0][0]

    @property
    def outline(self) -> Outline:
        return self.row.page.outline

    @property
    def first(self) -> Piece:
        return self.cells[0][1][0]

    @property
    def value(self) -> str:
        return self.fact.parts(self.first.text)[0] if self.fact else self.first.text

    @property
    def texts(self) -> list[str]:
        return [pieces[0].text for _, pieces in self.cells]

    def ordinals(self) -> list["FilledSlot"]:
        """Neighbours that come in a small number may be separate values: the second of each row, the third..."""
        most = max(len(pieces) for _, pieces in self.cells)
        is_labelled = self.slot[1] and (is_written_as_label(self.first.before) or inline_label(self.first.text))
        if most > MOST_ORDINALS or not self.first.is_seen or is_labelled:
            return []
        return [
            self._replace(cells=[(row, [pieces[at]]) for row, pieces in self.cells if len(pieces) > at])
            for at in range(1, most)
        ]

    def facts(self) -> list["FilledSlot"]:
        piece = self.first
        is_text = piece.is_seen or piece.element.tag == "title"
        if not is_text or not piece.is_one_text or len(self.cells[0][1]) > MOST_ORDINALS:
            return []
        return [self._replace(fact=way) for way in fact_cuts(piece.text)]


def filled_slots(rows: Sequence[SampledRow], slots: Slots) -> list[FilledSlot]:
    cells: dict[Slot, dict[SampledRow, list[Piece]]] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        for piece in row.pieces:
            cells[slots.slot(row.page.outline, piece)][row].append(piece)
    return [FilledSlot(slot, list(found.items())) for slot, found in cells.items()]


def possible_values(rows: Sequence[SampledRow], slots: Slots) -> Iterator[FilledSlot]:
    """Each slot, each of its few neighbours, and each fact within their texts."""
    for filled in filled_slots(rows, slots):
        for whole in (filled, *filled.ordinals()):
            yield whole
            yield from whole.facts()
