"""Which way of reading a file gives the table, and which row is its header."""

import logging
from contextlib import suppress
from dataclasses import dataclass
from itertools import dropwhile, islice
from pathlib import Path

from untemplate.engine.tables.formats import Grid, grids
from untemplate.engine.tables.inference import infer_type
from untemplate.engine.tables.values import SEPARATOR, match_columns
from untemplate.schemas.errors import InputError
from untemplate.schemas.fields import Fields

# Enough to see past any title block, and to tell the separator from punctuation.
HEAD_ROWS = 60

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Layout:
    grid: Grid
    start: int  # the header's place among the grid's rows
    header: list[str]
    named: int  # fields that the header names
    regular: int  # rows from the header on that have its number of cells, if that is more than one


def find_layout(path: Path, fields: Fields) -> Layout:
    layouts = [layout for grid in grids(path) if (layout := _layout(grid, fields))]
    if not layouts:
        for grid in grids(path)[:1]:
            list(grid.rows())  # raises if the cause is a broken first row
        raise InputError(f"{path} is empty. It needs a header row, and a row for each record.")
    best = max(layouts, key=lambda layout: (layout.named, layout.regular * len(layout.header) ** 0.5))
    if rivals := [
        layout.grid.sheet for layout in layouts if layout.grid.sheet != best.grid.sheet and layout.named == best.named
    ]:
        log.warning('%s: read the sheet "%s" and not %s.', path, best.grid.sheet, ", ".join(map(str, rivals)))
    if not best.named and not best.grid.keyed and (value := next(filter(_is_value, best.header), None)):
        raise InputError(f'{path} has no header: its first row holds the value "{value}". Add a row of column names.')
    return best


def _layout(grid: Grid, fields: Fields) -> Layout | None:
    head: list[list[str]] = []
    with suppress(InputError):  # quotes look broken under the wrong separator
        for _, cells in islice(grid.rows(), 1 if grid.keyed else HEAD_ROWS):
            head.append([cell.strip() for cell in cells])
    if not any(map(any, head)):
        return None
    named = [len(match_columns(cells, fields)) for cells in head]
    # A title may be a field's name too ("Books"), so of equally good rows the fullest is the header.
    start = max(range(len(head)), key=lambda at: (named[at], sum(map(bool, head[at]))))
    if not named[start]:
        start = _below_title(head)
    widths = [len(cells) for cells in head[start:] if any(cells)]
    regular = widths.count(widths[0]) if widths[0] > 1 else 0
    divided = sum(width > 1 for width in widths)
    is_punctuation = divided * 2 <= len(widths) or (divided == 1 and any(map(any, head[:start])))
    is_punctuation |= grid.separator == SEPARATOR and _is_column_of_lists(head)
    if is_punctuation and not named[start] and grid.sheet is None:
        # Most rows lack this separator, so under it the table has one column.
        start, regular = next(at for at, cells in enumerate(head) if any(cells)), 0
    return Layout(grid, start, head[start], named[start], regular)


def _is_column_of_lists(head: list[list[str]]) -> bool:
    """Whether a name stands right above cells such as A|B|C, of which the first is no header of typed columns."""
    name, *rows = dropwhile(lambda cells: not any(cells), head)
    if len(name) > 1 or not rows or not any(rows[0]):
        return False
    columns = zip(*(cells for cells in rows if len(cells) == len(rows[0])), strict=True)
    return not any(infer_type("", [top]) == "text" != infer_type("", rest) for top, *rest in columns)


def _below_title(head: list[list[str]]) -> int:
    """The first row that spans most of the table and is not a note about it."""
    filled = [sum(map(bool, cells)) for cells in head]
    fullest = filled.index(max(filled))
    for at, cells in enumerate(head[:fullest]):
        is_note = not filled[at + 1] or any(cell.endswith((":", "：")) or _is_value(cell) for cell in cells)
        if filled[at] * 2 > filled[fullest] and not is_note:
            return at
    return fullest


def _is_value(cell: str) -> bool:
    """A price, date, link or long number. A short number may well name a column."""
    return len(cell) > len("2024") and infer_type("", [cell]) != "text"
