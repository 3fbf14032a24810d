"""The rows in a file, for each way of reading it: each separator of a text file, each sheet of a workbook."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from untemplate.engine.tables.values import as_text, as_texts, is_list
from untemplate.schemas.errors import InputError

TEXT_SUFFIXES = (".csv", ".tsv", ".tab")
SHEET_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
OTHER_ENCODINGS = ["utf_16", "gb18030", "cp1252"]
# The detector's default of 0.2 refuses rows of Chinese names among Latin letters and bars.
MOST_CHAOS = 1.0
SEPARATORS = ",\t;|"
MAX_CELL = 10_000_000
# Ends each item of a cell that was a list in its file, where a | is just text.
ITEM_END = "\x1f"

Rows = Iterator[tuple[int, list[str]]]
"""Each row's number in the file, and its cells."""


@dataclass(frozen=True)
class Grid:
    rows: Callable[[], Rows]
    sheet: str | None = None
    keyed: bool = False  # the format names its columns, and they come as the first row


def grids(path: Path) -> list[Grid]:
    suffix = path.suffix.lower()
    try:
        if suffix in SHEET_SUFFIXES:
            return _sheets(path)
        if suffix == ".parquet":
            return [_keyed(_parquet_records(path))]
        text = _decode(path)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror or error}. Name a table file.") from None
    if suffix in JSON_SUFFIXES:
        return [_keyed(_json_records(path, text))]
    return [Grid(partial(_separated, path, text, separator)) for separator in SEPARATORS]


def _decode(path: Path) -> str:
    from charset_normalizer import from_bytes

    content = path.read_bytes()
    with suppress(UnicodeDecodeError):  # the detector takes some valid UTF-8, such as "éé", for GBK
        return content.decode("utf-8-sig")
    match = from_bytes(content, cp_isolation=OTHER_ENCODINGS, threshold=MOST_CHAOS, preemptive_behaviour=False).best()
    if match is None:
        raise InputError(f"{path} is not text in UTF-8, UTF-16, GBK or Windows-1252. Save it as CSV UTF-8 or as xlsx.")
    return str(match)


def _separated(path: Path, text: str, separator: str) -> Rows:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL))
    lines = (line.rstrip(" \n") + "\n" for line in io.StringIO(text, newline=None))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{path}, row {line}: a quoted cell is not closed properly ({error}). "
            'Put the whole cell in quotes, and write a quote inside it twice: "a ""b"" c".'
        ) from None


def _sheets(path: Path) -> list[Grid]:
    from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

    def rows(sheet: CalamineSheet) -> Rows:
        for number, cells in enumerate(sheet.iter_rows() if sheet.height else [], 1):
            yield number, [as_text(cell) for cell in cells]

    try:
        with CalamineWorkbook.from_path(path) as book:
            shown = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
            return [Grid(partial(rows, book.get_sheet_by_name(name)), sheet=name) for name in shown]
    except CalamineError as error:
        raise InputError(f"{path} is not a readable workbook ({error}). Save it again as xlsx or CSV.") from None


def _json_records(path: Path, text: str) -> list[tuple[int, object]]:
    """JSON Lines, or one JSON array. Numbers stay as they are written."""
    parse = json.JSONDecoder(parse_int=str, parse_float=lambda digits: digits.removesuffix(".0")).decode
    is_array = re.match(r"\s*\[", text)
    records: list[tuple[int, object]] = []
    for number, line in enumerate([text] if is_array else io.StringIO(text, newline=None), 1):
        try:
            if is_array:
                records += enumerate(parse(line), 1)
            elif line.strip():
                records.append((number, parse(line.strip())))
        except json.JSONDecodeError as error:
            place = f"{path}, row {number + error.lineno - 1}"
            raise InputError(f"{place}: not valid JSON ({error.msg}). Write one JSON object a line.") from None
        except RecursionError:
            raise InputError(f"{path}, row {number}: nested too deeply. Write one flat JSON object a line.") from None
    for number, record in records:
        if not isinstance(record, dict):
            raise InputError(f'{path}, row {number}: not a JSON object. Write each record as {{"field": "value"}}.')
    return records


def _parquet_records(path: Path) -> list[tuple[int, object]]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        return list(enumerate(pq.ParquetFile(path).read().to_pylist(), 1))
    except pa.ArrowInvalid as error:
        raise InputError(f"{path} is not a readable Parquet file ({error}). Write it again.") from None


def _keyed(records: list[tuple[int, object]]) -> Grid:
    objects = [(number, record) for number, record in records if isinstance(record, dict)]
    header = list(dict.fromkeys(name for _, record in objects for name in record))

    def cell(value: object) -> str:
        text = "".join(item + ITEM_END for item in as_texts(value)) if is_list(value) else as_text(value)
        return text if text.isascii() else text.encode(errors="replace").decode()  # JSON allows half a surrogate pair

    def rows() -> Rows:
        yield 0, header
        for number, record in objects:
            yield number, [cell(record.get(name)) for name in header]

    return Grid(rows, keyed=True)
