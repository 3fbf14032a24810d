"""The rows in a file, for each way of reading it: each separator of a text file, each sheet of a workbook."""

import csv
import io
import json
import logging
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from untemplate.engine.tables.values import as_json, holds_children, marked_exact, parse_json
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
# Ends a cell such as 1.275 that was a number in its file, so that no locale can make thousands of it.
EXACT_END = "\x1e"

_FENCE = re.compile(r"^ {0,3}(?:```|~~~)[`~]*[\w-]* *$", re.MULTILINE)
_MARKDOWN_RULE = re.compile(r"^(?=.*\|) *\|? *:?-+:? *(?:\| *:?-+:? *)*\|? *$", re.MULTILINE)
# Markdown's rule and fence lie within this many characters of the start.
HEAD_LENGTH = 5000

Rows = Iterator[tuple[int, list[str]]]
"""Each row's number in the file, and its cells."""

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Grid:
    rows: Callable[[], Rows]
    sheet: str | None = None
    keyed: bool = False  # the format names its columns, and they come as the first row
    separator: str | None = None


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
    text = _unfenced(path, io.StringIO(text, newline=None).read())
    if rule := _MARKDOWN_RULE.search(text, 0, HEAD_LENGTH):
        above = text[: rule.start()].splitlines()
        if above and "|" in above[-1] and '"' not in "".join(above[:-1]):  # and not within a quoted cell
            return [Grid(partial(_markdown, path, text, len(above)), keyed=True)]
    return [Grid(partial(_separated, path, text, separator), separator=separator) for separator in SEPARATORS]


def _unfenced(path: Path, text: str) -> str:
    """A table pasted with its Markdown code fence, without it. Rows keep their numbers."""
    opening = _FENCE.search(text, 0, HEAD_LENGTH)
    if not opening or '"' in text[: opening.start()] or not (closing := list(_FENCE.finditer(text, opening.end()))):
        return text
    if text[closing[-1].end() :].strip():
        log.warning("%s: the text after the closing %s is not used.", path, closing[-1][0].strip())
    return "\n" * text.count("\n", 0, opening.start()) + text[opening.end() : closing[-1].start()]


def _markdown(path: Path, text: str, header_row: int) -> Rows:
    for number, line in enumerate(text.split("\n"), 1):
        if number < header_row or number == header_row + 1 or not line.strip():
            continue
        if "|" not in line:
            log.warning("%s: row %d is not part of the Markdown table, and is not used.", path, number)
            continue
        cells = re.split(r"(?<!\\)\|", re.sub(r"^\||(?<!\\)\|$", "", line.strip()))
        yield number, [cell.replace("\\|", "|") for cell in cells]


def _cell(value: object) -> str:
    """A typed value of a workbook, JSON or Parquet as text."""
    if holds_children(value):
        text = as_json(value)
    elif isinstance(value, list):
        items = dict.fromkeys(marked_exact(item, EXACT_END) for item in value)
        text = "".join(item + ITEM_END for item in items if item)
    else:
        text = marked_exact(value, EXACT_END)
    return text if text.isascii() else text.encode(errors="replace").decode()  # JSON allows half a surrogate pair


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
    lines = (line.rstrip(" \n") + "\n" for line in io.StringIO(text))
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
        if not sheet.height:
            return
        for number, cells in enumerate(sheet.iter_rows(), 1):
            yield number, [_cell(cell) for cell in cells]

    try:
        with CalamineWorkbook.from_path(path) as book:
            shown = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
            return [Grid(partial(rows, book.get_sheet_by_name(name)), sheet=name) for name in shown]
    except CalamineError as error:
        raise InputError(f"{path} is not a readable workbook ({error}). Save it again as xlsx or CSV.") from None


def _json_records(path: Path, text: str) -> list[tuple[int, object]]:
    """JSON Lines, or one JSON array. Numbers stay as they are written."""
    is_array = re.match(r"\s*\[", text)
    records: list[tuple[int, object]] = []
    for number, line in enumerate([text] if is_array else io.StringIO(text, newline=None), 1):
        try:
            if is_array:
                records += enumerate(parse_json(line), 1)
            elif line.strip():
                records.append((number, parse_json(line.strip())))
        except json.JSONDecodeError as error:
            place = f"{path}, row {number + error.lineno - 1}"
            raise InputError(f"{place}: not valid JSON ({error.msg}). Write one JSON object a line.") from None
        except RecursionError:
            raise InputError(f"{path}, row {number}: nested too deeply. Write one JSON object a line.") from None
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

    def rows() -> Rows:
        yield 0, header
        for number, record in objects:
            yield number, [_cell(record.get(name)) for name in header]

    return Grid(rows, keyed=True)
