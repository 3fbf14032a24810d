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

from untemplate.engine.tables.values import SEPARATOR, as_text
from untemplate.schemas.errors import InputError

XLSX_ROWS = 1_048_575
XLSX_CELL = 32_767
XLSX_FIRST_YEAR = 1900
XLSX_LARGEST_EXACT = 10**15
_FORMULA = re.compile(r"\s*'*[-=+@]")


def write_rows(path: str | Path, table: pa.Table) -> None:
    """Write in the format of the file's suffix. The file appears whole or not at all."""
    path = Path(path)
    if (write := _WRITERS.get(path.suffix.lower())) is None:
        raise InputError(f"{path}: cannot tell the format. End the name in {', '.join(_WRITERS)}.")
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.touch()
        try:
            write(draft, table)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror or error}.") from None


def rows_of(table: pa.Table) -> Iterator[tuple[object, ...]]:
    for batch in table.to_batches(max_chunksize=10_000):
        try:
            columns = [column.to_pylist() for column in batch.columns]
        except OverflowError:
            raise InputError("A date lies outside the years 1 to 9999. Cast its column to VARCHAR.") from None
        yield from zip(*columns, strict=True)


def cell_text(value: object) -> str:
    if isinstance(value, Decimal):
        digits = f"{value:f}"
        return digits.rstrip("0").rstrip(".") if "." in digits else digits
    return SEPARATOR.join(map(cell_text, value)) if isinstance(value, list) else as_text(value)


def write_separated(file: TextIO, table: pa.Table, separator: str = ",") -> None:
    def guarded(value: object) -> str:
        text = cell_text(value)
        return f"'{text}" if _FORMULA.match(text) and not isinstance(value, int | float | Decimal) else text

    writer = csv.writer(file, delimiter=separator, lineterminator="\n")
    writer.writerow(map(guarded, table.column_names))
    writer.writerows(map(guarded, row) for row in rows_of(table))


def write_json_lines(file: TextIO, table: pa.Table) -> None:
    def plain(value: object) -> object:
        if isinstance(value, list):
            return [plain(item) for item in value]
        if not isinstance(value, float | Decimal):
            return value
        return None if not math.isfinite(value) else int(value) if value == int(value) else float(value)

    for row in rows_of(table):
        record = dict(zip(table.column_names, map(plain, row), strict=True))
        file.write(json.dumps(record, ensure_ascii=False, default=str) + "\n")


def _text_file(write: Callable[[TextIO, pa.Table], None], encoding: str) -> Callable[[Path, pa.Table], None]:
    def write_file(path: Path, table: pa.Table) -> None:
        with path.open("w", encoding=encoding, newline="") as file:
            write(file, table)

    return write_file


def _write_xlsx(path: Path, table: pa.Table) -> None:
    from xlsxwriter import Workbook

    if table.num_rows > XLSX_ROWS:
        raise InputError(f"A sheet holds {XLSX_ROWS:,} rows, and there are {table.num_rows:,}. Write CSV or Parquet.")
    with path.open("wb") as file, Workbook(file, {"constant_memory": True}) as book:
        sheet, bold, day = (
            book.add_worksheet(),
            book.add_format({"bold": 1}),
            book.add_format({"num_format": "yyyy-mm-dd"}),
        )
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
                elif type(value) is datetime.date and value.year > XLSX_FIRST_YEAR:
                    sheet.write_datetime(row, column, value, day)
                elif len(text := cell_text(value)) > XLSX_CELL:
                    raise InputError(
                        f'Row {row} has {len(text):,} characters in "{table.column_names[column]}", '
                        f"and a cell of a sheet holds {XLSX_CELL:,}. Write CSV or Parquet."
                    )
                elif text:
                    sheet.write_string(row, column, text)


_WRITERS: dict[str, Callable[[Path, pa.Table], None]] = {
    # Without the byte-order mark, Excel garbles everything but ASCII.
    ".csv": _text_file(write_separated, "utf-8-sig"),
    ".tsv": _text_file(lambda file, table: write_separated(file, table, "\t"), "utf-8-sig"),
    ".parquet": lambda path, table: pq.write_table(table, path, compression="zstd"),
    ".jsonl": _text_file(write_json_lines, "utf-8"),
    ".xlsx": _write_xlsx,
}
