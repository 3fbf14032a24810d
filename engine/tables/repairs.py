"""Undoing what spreadsheets do to a table of text."""

import logging
import re
from collections.abc import Callable
from decimal import Decimal
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from untemplate.engine.tables.column_types import unit_in_name
from untemplate.engine.tables.formats import EXACT_END
from untemplate.engine.tables.values import DAY_NUMBER, NUMERIC_TYPES, day_of_number, takes_day_numbers
from untemplate.engine.values.amounts.units import unit_named
from untemplate.engine.values.folding import key
from untemplate.schemas.fields import Field

_FORMULA_GUARD = r"""^(?:'('*[-=+@])|="([^"]*)"$)"""
_ERROR_MARK = r"^#(N/A|DIV/0!|VALUE!|REF!|NAME\?|NUM!|NULL!)$"
_EXPONENT = r"^-?\d([.,]\d+)?[eE][-+]?(0?\d)?\d$"
_ROUNDED_CODE = r"^\d[.,]\d+E\+\d\d\d?$"
_TOTALS = {"total", "totals", "grandtotal", "sum", "合计", "总计"}
_IS_MEASURED = re.compile(r"\W{0,4}\d").match
_NAMES_NOTHING = re.compile(r"[-–—/]+|[(\[（].*[)\]）]|units?:?|单位：?|text|string", re.IGNORECASE).fullmatch
# Enough to see what a column holds.
ROWS_BELOW_UNITS = 50

log = logging.getLogger(__name__)


def without(column: pa.ChunkedArray, unwanted: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.if_else(unwanted, pa.scalar(None, pa.string()), column)


def record_rows(path: Path, header: list[str], columns: list[pa.ChunkedArray]) -> pa.Array:
    """Whether each row is a record, and not a row of units, a repeated header or a total."""
    kept = np.ones(len(columns[0]), bool)
    if len(kept) > 1 and len(columns) > 1:
        kept[0] = not _starts_with_units(path, columns)
        kept[-1] = not _ends_with_total(path, columns)
        same = [pc.equal(column.fill_null(""), name).to_numpy() for name, column in zip(header, columns, strict=True)]
        kept &= ~np.all(same, axis=0)  # as where files were joined end to end
    return pa.array(kept)


def _starts_with_units(path: Path, columns: list[pa.ChunkedArray]) -> bool:
    """A first row with words above columns of numbers, and nothing that could name a record."""
    units = []
    for column in columns:
        first, *below = column[:ROWS_BELOW_UNITS].to_pylist()
        if first and not _NAMES_NOTHING(first):
            values = list(filter(None, below))
            if _IS_MEASURED(first) or not values or sum(bool(_IS_MEASURED(v)) for v in values) * 2 <= len(values):
                return False
        units += [first] if first else []
    if any(map(_IS_MEASURED, units)):
        return False
    log.warning('%s: the row below the header, "%s", is taken for units and is not used.', path, ", ".join(units))
    return True


def _ends_with_total(path: Path, columns: list[pa.ChunkedArray]) -> bool:
    """A last row that is called a total, and lacks what every other row has."""
    last = [column[-1].as_py() for column in columns]
    has_gap = any(cell is None and column.null_count == 1 for cell, column in zip(last, columns, strict=True))
    if not has_gap or key(label := next(filter(None, last))) not in _TOTALS:
        return False
    log.warning('%s: the last row, "%s", is taken for a total and is not used.', path, label)
    return True


def repaired(path: Path, name: str, column: pa.ChunkedArray, field: Field | None) -> pa.ChunkedArray:
    column = pc.replace_substring(column, "\xa0", " ")
    # A fourth decimal changes no number, and shows that the point is a decimal one.
    column = pc.replace_substring(column, EXACT_END, "0" if field and field.type in NUMERIC_TYPES else "")
    if pc.any(pc.match_substring_regex(column, "^['=#]")).as_py():
        column = pc.replace_substring_regex(column, _FORMULA_GUARD, r"\1\2")
        column = without(column, pc.match_substring_regex(column, _ERROR_MARK))
    if field and takes_day_numbers(field):
        return _respelt(column, DAY_NUMBER, day_of_number)
    match field and field.type:
        case "number" | "integer" | "money":
            return _respelt(column, _EXPONENT, lambda text: f"{Decimal(text.replace(',', '.')).normalize():f}")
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


def with_unit_of_header(column: pa.ChunkedArray, header: str, field: Field | None) -> pa.ChunkedArray:
    """Under "Weight (lb)", a bare number is in pounds, whatever the field's unit."""
    unit = unit_in_name(header) if field and field.type in ("number", "integer") else None
    if not field or not unit or unit == unit_named(field.unit or ""):
        return column
    return pc.replace_substring_regex(column, r"^([-+]?[\d.,' ]*\d)$", rf"\1 {unit}")


def _respelt(column: pa.ChunkedArray, pattern: str, respell: Callable[[str], str]) -> pa.ChunkedArray:
    chosen = pc.match_substring_regex(column, pattern).fill_null(False).combine_chunks()
    if not (texts := column.filter(chosen).to_pylist()):
        return column
    return pc.replace_with_mask(column, chosen, pa.array(map(respell, texts), pa.string()))
