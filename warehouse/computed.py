"""Columns of the merged table that the project computes from the others, each with a DuckDB expression."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import cast

import duckdb
import pyarrow as pa
from duckdb.sqltypes import DuckDBPyType

from untemplate.engine.tables.sql import identifier
from untemplate.schemas.arrow.merge import NOTES, currency_column, entity_schema
from untemplate.schemas.errors import InputError
from untemplate.schemas.fields import Fields, leaf_fields

# A value that depends on the clock would change in each run, and be out of date in a run that has nothing to do.
_READS_CLOCK = re.compile(
    r"\b(?:(?:now|today|get_current_time\w*|transaction_timestamp)\s*\(|current_(?:date|time\w*)\b|localtime\w*\b)",
    re.IGNORECASE,
)
_QUOTED = re.compile(r"'[^']*'|\"[^\"]*\"")
_WHOLE = ("tinyint", "smallint", "integer", "bigint", "hugeint", "utinyint", "usmallint", "uinteger", "ubigint")


class ComputedColumns:
    """Adds the columns to the pieces of a merged table, and notes what could not be computed."""

    def __init__(self, expressions: Mapping[str, str], schema: pa.Schema, currencies: Mapping[str, str | None]) -> None:
        """`currencies` has that of each money field without a column of them, so that an expression can name one."""
        self._expressions = expressions
        self._constants = {
            currency_column(name): code
            for name, code in currencies.items()
            if currency_column(name) not in schema.names
        }
        self.mistakes: dict[str, str] = {}  # by column
        self._failed: Counter[str] = Counter()
        self.schema = next(self.added_to([schema.empty_table()])).schema

    def added_to(self, tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
        if not self._expressions:
            yield from tables
            return
        with _sealed() as db:
            for table in tables:
                for name, expression in self._expressions.items():
                    if name.casefold() in map(str.casefold, table.column_names):
                        self.mistakes[name] = "the merged table has a column of that name. Give it another"
                    else:
                        table = table.append_column(name, self._column(db, table, name, expression))
                yield table

    def _column(self, db: duckdb.DuckDBPyConnection, table: pa.Table, name: str, expression: str) -> pa.ChunkedArray:
        for column, code in self._constants.items():
            table = table.append_column(column, pa.repeat(pa.scalar(code, pa.string()), len(table)))
        db.register("merged", table)
        try:
            values, failed = _evaluate(db, expression)
        except (duckdb.Error, InputError) as error:
            self.mistakes[name] = " ".join(str(error).partition("\n\nLINE")[0].split()).rstrip(".")
            return pa.chunked_array([pa.nulls(len(table), pa.string())])
        self._failed[name] += failed
        return values

    def notes(self) -> pa.Table:
        """Once all pieces have passed."""
        said = {name: f"it is left empty: {mistake}." for name, mistake in self.mistakes.items()}
        for name, count in (+self._failed).items():
            said[name] = f"it is empty in {count:,} of the rows, where a conversion failed or a divisor was zero."
        rows = [{"field": name, "note": f'[computed] "{name}": {note}'} for name, note in said.items()]
        return pa.Table.from_pylist(rows, NOTES)


def check_computed(expressions: Mapping[str, str], fields: Fields, project_file: str) -> None:
    """Raises InputError. Where fields are yet to be discovered, the run reports a mistake instead."""
    if not fields or not expressions:
        return
    amounts = [name for name, field in leaf_fields(fields).items() if field.type == "money"]
    taken = set(map(str.casefold, fields))
    schema = entity_schema(fields, [name for name in amounts if currency_column(name).casefold() not in taken])
    for name, mistake in ComputedColumns(expressions, schema, {}).mistakes.items():
        raise InputError(f"{project_file}: [computed] {name}: {mistake}.")


def merged_schema(expressions: Mapping[str, str], fields: Fields) -> pa.Schema:
    """The columns that the merged table is sure to have."""
    amounts = [name for name, field in fields.items() if field.type == "money"]
    return ComputedColumns(expressions, entity_schema(fields), dict.fromkeys(amounts)).schema


@contextmanager
def _sealed() -> Iterator[duckdb.DuckDBPyConnection]:
    """An expression sees its row, and no file."""
    with duckdb.connect(config={"autoinstall_known_extensions": False, "enable_external_access": False}) as db:
        db.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
        yield db


def _evaluate(db: duckdb.DuckDBPyConnection, expression: str) -> tuple[pa.ChunkedArray, int]:
    """The value for each row of `merged`, and the number of rows on which the expression failed."""
    if _READS_CLOCK.search(_QUOTED.sub("", expression)):
        raise InputError("it depends on the time of the run. Compute it in a query instead")
    parsed = duckdb.SQLExpression(expression)  # which refuses anything but one expression
    try:
        db.sql(f"FROM merged WHERE ({parsed}) IS NULL")
    except duckdb.BinderException as error:
        if "WHERE clause" not in str(error) and "UNNEST" not in str(error):
            raise
        raise InputError("it must give one value from one row. Use a query for sums and ranks over the table") from None
    [kind] = db.sql(f"SELECT {parsed} FROM merged").types
    stored, arrow_type = _stored(f"({parsed})", kind)
    is_lost = f"TRY(({parsed}) IS NOT NULL AND {stored} IS NULL) IS NOT FALSE"
    result = db.sql(f"SELECT TRY({stored}), {is_lost} FROM merged").to_arrow_table()
    return result.column(0).cast(arrow_type), sum(result.column(1).to_numpy())


def _stored(value: str, kind: DuckDBPyType, depth: int = 0) -> tuple[str, pa.DataType]:
    """SQL for a value in the nearest type that a field can have, so that exports and targets take it."""
    match kind.id:
        case "boolean":
            return value, pa.bool_()
        case whole if whole in _WHOLE:
            return f"{value}::BIGINT", pa.int64()
        case "float" | "double" | "decimal":
            return f"(CASE WHEN isfinite({value}::DOUBLE) THEN {value}::DOUBLE END)", pa.float64()
        case "date":
            return value, pa.date32()
        case moment if moment.startswith("timestamp"):
            return f"{value}::TIMESTAMP", pa.timestamp("us")
        case "interval":
            return f"epoch_us({value})", pa.duration("us")
        case "list" if not depth:
            item, item_type = _stored(identifier("an item"), cast(DuckDBPyType, kind.children[0][1]), depth + 1)
            return f"list_transform({value}, lambda {identifier('an item')}: {item})", pa.list_(item_type)
        case _:
            return f"{value}::VARCHAR", pa.string()
