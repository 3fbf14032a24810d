"""A table laid on its grid, so that each cell knows its rows and its column's header across spans."""

from collections.abc import Iterator
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from untemplate.engine.page.text import text_of, tidy
from untemplate.engine.page.tree import lineage

# Browsers allow more, but no table of records is wider, and a crafted span must not fill the memory.
WIDEST_TABLE = 200


class Cell(NamedTuple):
    headers: tuple[str, ...]  # of each column that it spans: the header rows' texts, or else "#" and its number
    rows: tuple[LexborNode, ...]


class Grids:
    """The tables of one page, each laid out when it is first asked for."""

    def __init__(self) -> None:
        self._tables: dict[int, dict[int, Cell]] = {}
        self._cells: dict[int, Cell | None] = {}

    def cell(self, node: LexborNode) -> Cell | None:
        if node.mem_id not in self._cells:
            around = lineage(node)
            cell = next((above for above in around if above.tag in ("td", "th")), None)
            table = next((above for above in around if above.tag == "table"), None)
            if table is not None and table.mem_id not in self._tables:
                self._tables[table.mem_id] = _lay_out(table)
            self._cells[node.mem_id] = self._tables[table.mem_id].get(cell.mem_id) if cell and table else None
        return self._cells[node.mem_id]


def _rows(table: LexborNode) -> Iterator[LexborNode]:
    for part in table.iter():
        if part.tag in ("thead", "tbody", "tfoot"):
            yield from (row for row in part.iter() if row.tag == "tr")


def _span(cell: LexborNode, name: str) -> int:
    given = cell.attrs.sget(name).strip()
    return int(given[:5]) if given.isdecimal() else 1


def _is_header(row: LexborNode, cells: list[LexborNode]) -> bool:
    named = "head" in row.attrs.sget("class").lower() or (row.parent is not None and row.parent.tag == "thead")
    return named or (len(cells) > 1 and all(cell.tag == "th" or not cell.text(strip=True) for cell in cells))


def _lay_out(table: LexborNode) -> dict[int, Cell]:
    """The data cells, by mem_id. A later run of header rows replaces the earlier one."""
    rows = list(_rows(table))
    busy_until: dict[int, int] = {}
    headers: dict[int, list[str]] = {}
    laid: dict[int, Cell] = {}
    after_data = False
    for number, row in enumerate(rows):
        cells = [cell for cell in row.iter() if cell.tag in ("td", "th")]
        is_header = _is_header(row, cells)
        if is_header and after_data:
            headers = {}
        after_data, column = not is_header, 0
        for cell in cells:
            while busy_until.get(column, 0) > number:
                column += 1
            columns = range(column, max(column + 1, min(column + _span(cell, "colspan"), WIDEST_TABLE)))
            end = number + (_span(cell, "rowspan") or len(rows))
            busy_until.update(dict.fromkeys(columns, end))
            column = columns.stop
            if not is_header:
                names = tuple(" / ".join(headers.get(at, ())) or f"#{at + 1}" for at in columns)
                laid[cell.mem_id] = Cell(names, tuple(rows[number:end]))
            elif (len(cells) > 1 or len(columns) == 1) and (text := tidy(text_of(cell))):  # else it is a title
                for at in columns:
                    headers.setdefault(at, []).append(text)
    return laid
