"""Undoing what spreadsheets do to a table of text."""

import datetime
import logging
from collections.abc import Callable
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from untemplate.engine.values.folding import key
from untemplate.schemas.fields import Field

_FORMULA_GUARD = r"""^(?:'('*[-=+@])|="([^"]*)"$)"""
_ERROR_MARK = r"^#(N/A|DIV/0!|VALUE!|REF!|NAME\?|NUM!|NULL!)$"
_EXPONENT = r"^-?\d([.,]\d+)?[eE][-+]?\d\d?$"
_ROUNDED_CODE = r"^\d[.,]\d+E\+\d\d$"
_DAY_NUMBER = r"^[1-7]\d{4}$"  # 1927 to 2119, counted from _DAY_ZERO
_DAY_ZERO = datetime.date(1899, 12, 30)
_TOTALS = {"total", "totals", "grandtotal", "sum", "合计", "总计"}

log = logging.getLogger(__name__)


def without(column: pa.ChunkedArray, unwanted: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.if_else(unwanted, pa.scalar(None, pa.string()), column)


def without_total(path: Path, columns: list[pa.ChunkedArray]) -> list[pa.ChunkedArray]:
    """A last row that is called a total, and lacks what every other row has, is no record."""
    if len(columns[0]) < 2:
        return columns
    last = [column[-1].as_py() for column in columns]
    has_gap = any(cell is None and column.null_count == 1 for cell, column in zip(last, columns, strict=True))
    if not has_gap or key(label := next(filter(None, last))) not in _TOTALS:
        return columns
    log.warning('%s: the last row, "%s", is taken for a total and is not used.', path, label)
    return [column[:-1] for column in columns]


def repaired(path: Path, name: str, column: pa.ChunkedArray, field: Field | None) -> pa.ChunkedArray:
    column = pc.replace_substring(column, "\xa0", " ")
    if pc.any(pc.match_substring_regex(column, "^['=#]")).as_py():
        column = pc.replace_substring_regex(column, _FORMULA_GUARD, r"\1\2")
        column = without(column, pc.match_substring_regex(column, _ERROR_MARK))
    match field and field.type:
        case "number" | "money":
            return _respelt(column, _EXPONENT, lambda text: f"{Decimal(text.replace(',', '.')).normalize():f}")
        case "date":
            _warn_if_ambiguous(path, name, column)
            return _respelt(column, _DAY_NUMBER, lambda text: str(_DAY_ZERO + datetime.timedelta(int(text))))
        case "id" | "phone":
            rounded = pc.match_substring_regex(column, _ROUNDED_CODE)
            if lost := column.filter(rounded).to_pylist():
                log.warning(
                    '%s: a spreadsheet has rounded %d values of "%s", such as %s, so they are not used. '
                    "Format the column as text and enter them again.",
                    *(path, len(lost), name, lost[0]),
                )
                return without(column, rounded)
    return column


def _warn_if_ambiguous(path: Path, name: str, dates: pa.ChunkedArray) -> None:
    numeric = dates.filter(pc.match_substring_regex(dates, r"^\d\d?[-/.]\d\d?[-/.]\d{2,4}$"))
    if pc.all(pc.match_substring_regex(numeric, r"^((0?\d|1[0-2])\D){2}")).as_py():
        log.warning(
            '%s: no date in "%s" shows whether the day or the month comes first, so %s is read as month first. '
            "If that is wrong, write the dates as YYYY-MM-DD.",
            *(path, name, numeric[0]),
        )


def _respelt(column: pa.ChunkedArray, pattern: str, respell: Callable[[str], str]) -> pa.ChunkedArray:
    chosen = pc.match_substring_regex(column, pattern).fill_null(False).combine_chunks()
    if not (texts := column.filter(chosen).to_pylist()):
        return column
    return pc.replace_with_mask(column, chosen, pa.array(map(respell, texts), pa.string()))
