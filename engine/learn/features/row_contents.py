"""What a list's rows hold, and which of them are records rather than headers, pagers or adverts."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from untemplate.engine.learn.propose.scopes import SampledRow
from untemplate.engine.learn.seeds.shapes import shape
from untemplate.engine.learn.seeds.studied import StudiedPage
from untemplate.engine.template.elements import Element
from untemplate.engine.template.roles import Role
from untemplate.engine.template.slots import Slots

# A bound on the work: a row is known by its first pieces.
PIECES_A_ROW = 40
# Rows that share this much of their inner structure are of one kind.
ALIKE = 0.5


class Contents(NamedTuple):
    kinds: frozenset[tuple[object, ...]]  # of the pieces within a row
    texts: tuple[str, ...]


class SortedRows(NamedTuple):
    records: set[SampledRow]
    headers: set[SampledRow]  # and pagers
    only_named: set[SampledRow]  # they have a name, and none of the known records' other fields


class RowReader:
    def __init__(self, slots: Slots) -> None:
        self.slots = slots
        self._contents: dict[tuple[StudiedPage, tuple[int, int]], Contents] = {}

    def contents(self, row: SampledRow) -> Contents:
        if (row.page, row.range) not in self._contents:
            leaves = [piece for piece in row.pieces[:PIECES_A_ROW] if piece.is_leaf]
            holders = map(_unlinked, (piece.element for piece in leaves))
            kinds = frozenset(
                (holder.tag, holder.name, piece.column, shape(piece.text).digits > 1 / 2)
                for holder, piece in zip(holders, leaves, strict=True)
            )
            self._contents[row.page, row.range] = Contents(kinds, tuple(piece.text for piece in leaves))
        return self._contents[row.page, row.range]

    def sort(self, rows: Sequence[SampledRow], counts: Sequence[Sequence[int]]) -> SortedRows:
        """`counts` are how often each row has the known records' name, and each of their other fields."""
        named, described = set(), set()
        for row, names, *others in zip(rows, *counts, strict=True):
            if names:
                named.add(row)
            if any(others) or not others:
                described.add(row)
        kinds = {_kind(row) for row in named & described}
        usual = self.contents(rows[len(rows) // 2]).kinds
        headers = {row for row in rows if not row.pair and self._is_header_or_pager(row, usual)}
        adverts = {row for row in rows if not row.pair and row.start and row.start.own_roles & Role.OTHERS}
        records = {row for row in named | described if _kind(row) in kinds} - headers - adverts
        return SortedRows(records, headers, named - described)

    def _is_header_or_pager(self, row: SampledRow, usual: frozenset[object]) -> bool:
        """It has only the template's words, or is a table's first or last row, with no link and unlike the others."""
        own = self.contents(row)
        is_edge = row.number in (0, row.page_rows.count - 1) and row.start is not None and "tr" in row.start.steps[:2]
        is_constant = bool(own.texts) and all(map(self.slots.is_constant, own.texts))
        return is_constant or (is_edge and overlap(own.kinds, usual) < ALIKE and not (row.start and row.start.linked))


def _unlinked(element: Element) -> Element:
    """A cell is of one kind whether or not it is a link."""
    parent = element.parent
    return parent if parent and element.tag == "a" and parent.text == element.text and parent.tag == "td" else element


def _kind(row: SampledRow) -> tuple[object, ...]:
    """Rows of one kind have the same names, in the same box of their page."""
    box = row.start and next((above for above in islice(row.start.lineage(), 1, None) if len(above.children) > 1), None)
    return box, row.start and row.start.classes


def overlap(one: frozenset[object], other: frozenset[object]) -> float:
    return len(one & other) / len(one | other) if one or other else 1.0
