"""Rows out to a file. No cell runs as a formula when a spreadsheet opens it."""

import csv
import datetime
import json
import math
import re
import uuid
from collections.abc import Callable, Iterator
from decimal import Decimal
from pathlib import Path
from typing import TextIO

import pyarrow as pa
import pyarrow.parquet as pq

from untemplate.engine.tables.values import SEPARATOR, as_text, holds_children
from untemplate.engine.values.amounts.numbers import decimal_key
from untemplate.engine.values.times.durations import SECONDS
from untemplate.schemas.errors import InputError

XLSX_ROWS = 1_048_575
XLSX_CELL = 32_767
XLSX_FIRST_YEAR = 1900
XLSX_LARGEST_EXACT = 10**15
_XLSX_TIMES = {datetime.date: "yyyy-mm-dd", datetime.datetime: "yyyy-mm-dd hh:mm:ss", datetime.timedelta: "[h]:mm:ss"}
_FORMULA = re.compile(r"\s*'*[-=+@]")


def write_rows(path: str | Path, table: pa.Table, raw: bool = False) -> None:
    """Write in the format of the file's suffix. The file appears whole or not at all.

    `raw` leaves out what CSV and TSV have for spreadsheets: the formula guard and the byte-order mark.
    """
    path = Path(path)
    if (write := _WRITERS.get(path.suffix.lower())) is None:
        raise InputError(f"{path}: cannot tell the format. End the name in {', '.join(_WRITERS)}.")
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.touch()
        try:
            write(draft, table, raw)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror or error}.") from None


def _with_durations(table: pa.Table) -> pa.Table:
    """DuckDB's intervals count months, days and nanoseconds apart, which neither Python nor Parquet can hold."""

    def converted_type(type: pa.DataType) -> pa.DataType:
        if pa.types.is_list(type):
            return pa.list_(type.value_field.with_type(converted_type(type.value_type)))
        if pa.types.is_struct(type):
            return pa.struct(field.with_type(converted_type(field.type)) for field in type)
        return pa.duration("us") if pa.types.is_interval(type) else type

    def converted(value: object) -> object:
        if isinstance(value, pa.MonthDayNano):
            years, months = divmod(abs(value.months), 12)
            seconds = math.copysign(years * SECONDS["year"] + months * SECONDS["month"], value.months)
            return datetime.timedelta(value.days, seconds, value.nanoseconds // 1000)
        if isinstance(value, dict):
            return {name: converted(item) for name, item in value.items()}
        return [converted(item) for item in value] if isinstance(value, list) else value

    for at, field in enumerate(table.schema):
        if (type := converted_type(field.type)) != field.type:
            table = table.set_column(at, field.name, pa.array(converted(table.column(at).to_pylist()), type))
    return table


def rows_of(table: pa.Table) -> Iterator[tuple[object, ...]]:
    for batch in _with_durations(table).to_batches(max_chunksize=10_000):
        try:
            columns = [column.to_pylist() for column in batch.columns]
        except OverflowError:
            raise InputError("A date lies outside the years 1 to 9999. Cast its column to VARCHAR.") from None
        yield from zip(*columns, strict=True)


def _as_json(value: object) -> str:
    def plain(value: object) -> object:
        if isinstance(value, list):
            return [plain(item) for item in value]
        if isinstance(value, dict):
            return {name: plain(item) for name, item in value.items()}
        if isinstance(value, datetime.timedelta):
            return as_text(value)
        if not isinstance(value, float | Decimal):
            return value
        return None if not math.isfinite(value) else int(value) if value == int(value) else float(value)

    return json.dumps(plain(value), ensure_ascii=False, default=str)


def cell_text(value: object) -> str:
    """A list is joined by SEPARATOR, and children are a JSON list, as in a table of seeds."""
    if isinstance(value, Decimal):
        return decimal_key(value)
    if isinstance(value, dict) or holds_children(value):
        return _as_json(value)
    return SEPARATOR.join(map(cell_text, value)) if isinstance(value, list) else as_text(value)


def write_separated(file: TextIO, table: pa.Table, separator: str = ",", raw: bool = False) -> None:
    def guarded(value: object) -> str:
        text = cell_text(value)
        return f"'{text}" if not raw and _FORMULA.match(text) and not isinstance(value, int | float | Decimal) else text

    writer = csv.writer(file, delimiter=separator, lineterminator="\n")
    writer.writerow(map(guarded, table.column_names))
    writer.writerows(map(guarded, row) for row in rows_of(table))


def write_json_lines(file: TextIO, table: pa.Table) -> None:
    for row in rows_of(table):
        file.write(_as_json(dict(zip(table.column_names, row, strict=True))) + "\n")


def _write_separated_file(path: Path, table: pa.Table, raw: bool, separator: str) -> None:
    # Without the byte-order mark, Excel garbles everything but ASCII.
    with path.open("w", encoding="utf-8" if raw else "utf-8-sig", newline="") as file:
        write_separated(file, table, separator, raw)


def _write_json_file(path: Path, table: pa.Table) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        write_json_lines(file, table)


def _is_sheet_time(value: object) -> bool:
    """A sheet has no time zones, no early years and no negative durations."""
    if isinstance(value, datetime.timedelta):
        return value.days >= 0
    return isinstance(value, datetime.date) and value.year > XLSX_FIRST_YEAR and not getattr(value, "tzinfo", None)


def _write_xlsx(path: Path, table: pa.Table) -> None:
    from xlsxwriter import Workbook

    if table.num_rows > XLSX_ROWS:
        raise InputError(f"A sheet holds {XLSX_ROWS:,} rows, and there are {table.num_rows:,}. Write CSV or Parquet.")
    with path.open("wb") as file, Workbook(file, {"constant_memory": True}) as book:
        sheet, bold = book.add_worksheet(), book.add_format({"bold": 1})
        shown_as = {kind: book.add_format({"num_format": pattern}) for kind, pattern in _XLSX_TIMES.items()}
        sheet.freeze_panes(1, 0)
        sheet.set_column(0, table.num_columns - 1, 20)
        for column, name in enumerate(table.column_names):
            sheet.write_string(0, column, name, bold)
        for row, values in enumerate(rows_of(table), 1):
            for column, value in enumerate(values):
                if isinstance(value, bool):
                    sheet.write_boolean(row, column, value)
                elif isinstance(value, int | float | Decimal) and abs(float(value)) < XLSX_LARGEST_EXACT:
                    sheet.write_number(row, column, value)
                elif _is_sheet_time(value):
                    sheet.write_datetime(row, column, value, shown_as[type(value)])
                elif len(text := cell_text(value)) > XLSX_CELL:
                    raise InputError(
                        f'Row {row} has {len(text):,} characters in "{table.column_names[column]}", '
                        f"and a cell of a sheet holds {XLSX_CELL:,}. Write CSV or Parquet."
                    )
                elif text:
                    sheet.write_string(row, column, text)


_WRITERS: dict[str, Callable[[Path, pa.Table, bool], None]] = {
    ".csv": lambda path, table, raw: _write_separated_file(path, table, raw, ","),
    ".tsv": lambda path, table, raw: _write_separated_file(path, table, raw, "\t"),
    ".parquet": lambda path, table, _: pq.write_table(_with_durations(table), path, compression="zstd"),
    ".jsonl": lambda path, table, _: _write_json_file(path, table),
    ".xlsx": lambda path, table, _: _write_xlsx(path, table),
}
