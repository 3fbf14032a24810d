"""PostgreSQL, loaded through COPY."""

from collections.abc import Iterable, Sequence
from typing import Any

import pyarrow as pa
from duckdb.sqltypes import DuckDBPyType
from pyarrow import csv

from untemplate.tasks.deliver.database import CONNECT_SECONDS, LOCK_SECONDS, Change, Database, DeliveryError
from untemplate.tasks.deliver.tables import Table, as_number_or_text, item_type, without_nul

LONGEST_NAME_BYTES = 63
_TABLE = "format('%%I.%%I', current_schema(), %s::text)::regclass"
_COLUMNS = f"""
    SELECT attname, col_description(attrelid, attnum), atthasdef OR attidentity <> ''
    FROM pg_attribute WHERE attrelid = {_TABLE} AND attnum > 0 AND NOT attisdropped ORDER BY attnum"""
_VIEWS = f"""
    SELECT DISTINCT ev_class::regclass::text
    FROM pg_depend
    JOIN pg_rewrite ON classid = 'pg_rewrite'::regclass AND objid = pg_rewrite.oid
    LEFT JOIN pg_attribute ON attrelid = refobjid AND attnum = refobjsubid
    WHERE refobjid = {_TABLE} AND (attname = %s OR %s) ORDER BY 1"""
_REFERRING_TABLES = f"SELECT conrelid::regclass::text FROM pg_constraint WHERE confrelid = {_TABLE} ORDER BY 1"


class PostgreSQL(Database):
    dialect = "postgresql+psycopg"
    driver = "psycopg"
    install = '`pip install "psycopg[binary]"`, or install untemplate with its `postgresql` extra'
    options = {"connect_timeout": CONNECT_SECONDS, "client_encoding": "utf8", "application_name": "untemplate"}
    types = {
        "varchar": "text",
        "double": "double precision",
        "integer": "integer",
        "bigint": "bigint",
        "boolean": "boolean",
        "date": "date",
        "timestamp": "timestamp",
        "interval": "interval",
    }

    @property
    def schema(self) -> str | None:
        """A bare name would also find a table in a later schema of the search path."""
        return self.connection.dialect.default_schema_name

    def begin(self, merged: Table) -> None:
        if self.schema is None:
            raise DeliveryError("no schema of the search_path exists there. Create the schema first")
        self.sql("SET TRANSACTION ISOLATION LEVEL READ COMMITTED")
        self.sql("SELECT pg_advisory_xact_lock(%s)", int(merged.id, 16))
        self.sql(f"SET LOCAL lock_timeout = '{LOCK_SECONDS}s'")
        self.sql("SET LOCAL work_mem = '64MB'")  # with the default 4 MB, comparing old and new rows spills to disk

    def check_name(self, name: str) -> None:
        if len(name.encode()) > LONGEST_NAME_BYTES:
            raise DeliveryError(f'the name "{name}" is over PostgreSQL\'s {LONGEST_NAME_BYTES} bytes. Shorten it')

    def type_of(self, kind: DuckDBPyType) -> str:
        if kind.id != "list":
            return self.types[kind.id]
        return "jsonb" if item_type(kind).id == "struct" else f"{self.type_of(item_type(kind))}[]"

    def describe(self, table: str) -> Iterable[Sequence[Any]]:
        return self.sql(_COLUMNS, table)

    def definition(self, table: Table, column: str) -> str:
        return f"{self.quoted(column)} {self.column_type(table, column)}"

    def retyping(self, table: Table, column: str) -> list[str]:
        return [f"ALTER COLUMN {self.quoted(column)} TYPE {self.column_type(table, column)} USING NULL"]

    def create(self, name: str, table: Table, options: str = "") -> None:
        super().create(name, table, options)
        self._add_marks(table, table.columns)

    def alter(self, name: str, change: Change) -> None:
        super().alter(name, change)
        self._add_marks(change.table, [*change.retyped, *change.added])

    def _add_marks(self, table: Table, columns: Iterable[str]) -> None:
        for column in columns:
            place = f"{self.table(table.name)}.{self.quoted(column)}"
            self.sql(f"COMMENT ON COLUMN {place} IS '{self.mark(table, column)}'")

    def refill(self, change: Change) -> None:
        """Writes only the rows that differ. Rewriting all costs twice as much, and doubles the table until a vacuum."""
        may_stage = self.sql("SELECT has_database_privilege(current_database(), 'TEMP')").scalar()
        if change.alters or change.emptied or not may_stage:
            super().refill(change)
            return
        table = change.table
        target, key, columns = self.table(table.name), self.names(table.key), self.names(table.columns)
        old, new = (", ".join(f"{side}.{self.quoted(name)}" for name in table.columns) for side in ("was", "incoming"))
        self.sql(f"CREATE TEMP TABLE incoming AS SELECT {columns} FROM {target} WITH NO DATA")
        self.load("incoming", table)
        self.sql(f"""
            CREATE TEMP TABLE differing AS SELECT {key} FROM {target} AS was FULL JOIN incoming USING ({key})
            WHERE ROW({old}) IS DISTINCT FROM ROW({new})""")
        self.sql("ANALYZE differing")
        self.sql(f"DELETE FROM {target} WHERE ({key}) IN (TABLE differing)")
        self.sql(f"INSERT INTO {target} ({columns}) SELECT * FROM incoming WHERE ({key}) IN (TABLE differing)")
        self.sql("DROP TABLE incoming, differing")

    def load(self, into: str, table: Table) -> None:
        statement = f"COPY {into} ({self.names(table.columns)}) FROM STDIN (FORMAT csv)"
        with self.connection.connection.cursor().copy(statement % ()) as copy:  # quoting doubled each %
            for batch in table.batches(_for_copy):
                text = pa.BufferOutputStream()
                csv.write_csv(batch, text, csv.WriteOptions(include_header=False))
                copy.write(memoryview(text.getvalue()))

    def views_using(self, table: str, column: str | None) -> list[str]:
        return list(self.sql(_VIEWS, table, column, column is None).scalars())

    def referring_tables(self, table: str) -> list[str]:
        return list(self.sql(_REFERRING_TABLES, table).scalars())


def _for_copy(value: str, kind: DuckDBPyType) -> str:
    if kind.id == "interval":
        return f"{value}::VARCHAR"
    if kind.id == "list" and item_type(kind).id != "struct":
        item = r"""'"' || replace(replace(item::VARCHAR, '\', '\\'), '"', '\"') || '"'"""
        items = f"array_to_string(list_transform({value}, lambda item: {item}), ',')"
        return without_nul(f"'{{' || {items} || '}}'")
    return value if kind.id in ("date", "timestamp") else as_number_or_text(value, kind)
