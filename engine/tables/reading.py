"""A user's table as text, with its columns named as the fields."""

import json
import logging
import re
from collections.abc import Mapping, Sequence
from functools import reduce
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from untemplate.engine.tables.formats import ITEM_END, JSON_SUFFIXES, SHEET_SUFFIXES, TEXT_SUFFIXES
from untemplate.engine.tables.header import Layout, find_layout
from untemplate.engine.tables.repairs import record_rows, repaired, with_unit_of_header, without
from untemplate.engine.tables.values import SEPARATOR, as_children, match_columns
from untemplate.schemas.arrow.shared import FACTS, conformed
from untemplate.schemas.errors import InputError
from untemplate.schemas.fields import Field, Fields
from untemplate.schemas.messages import did_you_mean
from untemplate.schemas.project import is_url
from untemplate.schemas.wrapper import Locator

BATCH_ROWS = 20_000
# Bytes that show whether a JSON file is one object or one to a line.
REPLY_SNIFFED = 1 << 20
BLANKS = " \t\r\n\xa0\u3000\u200b\ufeff\0"

log = logging.getLogger(__name__)


def is_table(path: str | Path) -> bool:
    """Whether a source is a table of ready records, and not pages."""
    suffixes = TEXT_SUFFIXES + SHEET_SUFFIXES + JSON_SUFFIXES
    suffix = Path(path).suffix.lower()
    if is_url(str(path)) or suffix not in suffixes or Path(path).is_dir():
        return False
    return suffix != ".json" or not _is_reply(Path(path))


def _is_reply(path: Path) -> bool:
    """A file of one JSON object that wraps its records, as an API sends it, is a page."""
    try:
        with path.open("rb") as file:
            start = file.read(REPLY_SNIFFED)
    except OSError:
        return False
    text = start.decode(json.detect_encoding(start), "replace").strip()
    first, _, rest = text.partition("\n")
    if not first.startswith("{"):
        return False
    if rest:  # JSON Lines close each object on its line
        return not rest.lstrip().startswith("{") or first.rstrip().endswith("[")
    return re.search(r'":\s*[\[\s]*\{', first) is not None


def read_table(path: str | Path, fields: Fields | None = None) -> pa.Table:
    """The rows as text; an empty cell is null. With fields, only the columns that name one, under its name."""
    table = read_cells(Path(path), fields or {})
    joined = [pc.replace_substring(pc.utf8_rtrim(column, ITEM_END), ITEM_END, SEPARATOR) for column in table.columns]
    return pa.table(joined, names=table.column_names)


def read_cells(path: Path, fields: Fields, with_units: bool = False) -> pa.Table:
    """As read_table, but cells that were lists in the file keep their ITEM_END marks.

    `with_units` writes a unit that stands in the header after each number.
    """
    layout = find_layout(path, fields)
    chosen = _field_columns(path, layout.header, fields) if fields else _named_columns(path, layout.header)
    numbers, columns = _read_columns(path, layout)
    kept = record_rows(path, layout.header, columns)
    columns = [column.filter(kept) for column in columns]
    for name, at in chosen.items():
        if name in fields and fields[name].type == "records":
            _check_children(path, name, fields[name].fields, numbers.filter(kept), columns[at])
    for at, name in enumerate(layout.header):
        if at not in chosen.values() and name != "entity_id" and columns[at].null_count < len(columns[at]):
            if not name:
                log.warning("%s: column %d has no name and is not used.", path, at + 1)
            elif hint := did_you_mean(name, fields.keys() - chosen.keys()):
                log.warning('%s: the column "%s" names no field and is not used.%s', path, name, hint)
    cells = {name: repaired(path, name, columns[at], fields.get(name)) for name, at in chosen.items()}
    if with_units:
        cells = {
            name: with_unit_of_header(cells[name], layout.header[chosen[name]], fields.get(name)) for name in cells
        }
    return pa.table(cells)


def _check_children(path: Path, name: str, fields: Fields, numbers: pa.Array, cells: pa.ChunkedArray) -> None:
    for number, cell in zip(numbers.to_pylist(), cells.to_pylist(), strict=True):
        try:
            as_children(cell.split(ITEM_END)[:-1] if cell and cell.endswith(ITEM_END) else cell, name, fields)
        except ValueError as error:
            raise InputError(f"{path}, row {number}: {error}") from None


def _field_columns(path: Path, header: list[str], fields: Fields) -> dict[str, int]:
    matched = match_columns(header, fields)
    if not matched:
        raise InputError(
            f"{path}: no column is one of {', '.join(fields)}. Its header is: {', '.join(header)[:300]}. "
            "Rename the columns, or list their names in the fields' aliases."
        )
    for name, columns in matched.items():
        if len(columns) > 1:
            places = " and ".join(f'{at + 1} ("{header[at]}")' for at in columns)
            raise InputError(f'{path}: columns {places} both stand for "{name}". Rename or remove one.')
    return {name: columns[0] for name, columns in matched.items()}


def _named_columns(path: Path, header: list[str]) -> dict[str, int]:
    first: dict[str, int] = {}
    for at, name in enumerate(header):
        if name and first.setdefault(name.casefold(), at) != at:
            raise InputError(
                f'{path}: columns {first[name.casefold()] + 1} and {at + 1} are both "{name}". Rename one.'
            )
    return {" ".join(header[at].split()): at for at in first.values()}


def _read_columns(path: Path, layout: Layout) -> tuple[pa.Array, list[pa.ChunkedArray]]:
    """The rows that are not empty: their numbers in the file, and their cells by column."""
    numbers: list[int] = []
    width = len(layout.header)
    rows = islice(layout.grid.rows(), layout.start + 1, None)
    chunks: list[list[pa.Array]] = [[] for _ in range(width)]
    while True:
        cells: list[str] = []  # flat, since a million small lists keep the garbage collector busy
        for number, row in islice(rows, BATCH_ROWS):
            if len(row) != width:
                if any(cell.strip() for cell in row[width:]):
                    raise InputError(
                        f"{path}, row {number}: {len(row)} cells, but the header has {width}. "
                        "Put quotes around a cell that holds the separator, or name the extra column."
                    )
                row = (row + [""] * width)[:width]
            cells += row
            numbers.append(number)
        if not cells:
            break
        for at, chunk in enumerate(chunks):
            chunk.append(pc.utf8_trim(pa.array(cells[at::width], pa.string()), BLANKS))
    columns = [without(column, pc.equal(column, "")) for column in (pa.chunked_array(c, pa.string()) for c in chunks)]
    filled = pa.array(np.any([column.is_valid().to_numpy() for column in columns], axis=0), pa.bool_())
    return pa.array(numbers, pa.int64()).filter(filled), [column.filter(filled) for column in columns]


def split_cells(column: pa.ChunkedArray, many: bool) -> pa.ListArray:
    """The values in each cell. They may be empty, or have spaces around them."""
    if many:
        was_list = pc.ends_with(column, ITEM_END)
        column = pc.if_else(was_list, column, pc.replace_substring(column, SEPARATOR, ITEM_END))
    return pc.split_pattern(column, ITEM_END).combine_chunks()


def table_facts(site: str, path: str | Path, fields: Fields, pins: Mapping[str, Sequence[Locator]] = {}) -> pa.Table:
    """A table source as FACTS. A record is a row, counted from 0 without the header and empty rows."""
    table = _with_constants(read_cells(Path(path), fields, with_units=True), fields, pins)
    parts = [FACTS.empty_table()]
    for name in table.column_names:
        field = fields.get(name, Field())
        values = _child_values(table[name], name, field) if field.fields else _own_values(table[name], name, field)
        count = len(values["value"])
        place = {"site": pa.repeat(site, count), "page": pa.repeat(Path(path).name, count)}
        parts.append(conformed(pa.table(place | values | {"stale": pa.repeat(False, count)}), FACTS))
    return pa.concat_tables(parts)


def _with_constants(table: pa.Table, fields: Fields, pins: Mapping[str, Sequence[Locator]]) -> pa.Table:
    """As on pages, a constant after another pin is only for the rows without a value."""
    columns = dict(zip(table.column_names, table.columns, strict=True))
    is_record = reduce(pc.or_, (column.is_valid() for column in table.columns))
    for name in sorted(pins.keys() & fields.keys()):
        if pin := next((pin for pin in pins[name] if pin.value is not None), None):
            text = pin.value or ""
            for separator in pin.split:
                text = text.replace(separator, SEPARATOR)
            constant = pc.if_else(is_record, text, pa.scalar(None, pa.string()))
            is_fallback = name in columns and pin is not pins[name][0]
            columns[name] = pc.coalesce(columns[name], constant) if is_fallback else constant
    return pa.table(columns)


def _own_values(column: pa.ChunkedArray, name: str, field: Field) -> dict[str, pa.Array]:
    cells = split_cells(column, field.many)
    values = pc.utf8_trim(cells.flatten(), BLANKS)
    filled = pc.not_equal(values, "")
    records = pc.list_parent_indices(cells).filter(filled).to_numpy()
    return {
        "record": records,
        "field": pa.repeat(name, len(records)),
        "value": values.filter(filled),
        "position": np.arange(len(records)) - np.searchsorted(records, records),
    }


def _child_values(column: pa.ChunkedArray, name: str, field: Field) -> dict[str, pa.Array]:
    rows = [
        (record, child, f"{name}.{inner}", position, text.encode(errors="replace").decode())
        for record, cell in enumerate(column.to_pylist())
        for child, values in enumerate(as_children(cell, name, field.fields))
        for inner, texts in values.items()
        for position, text in enumerate(texts)
    ]
    names = ("record", "child", "field", "position", "value")
    return {name: pa.array([row[at] for row in rows], FACTS.field(name).type) for at, name in enumerate(names)}
