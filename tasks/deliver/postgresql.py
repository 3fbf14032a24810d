"""PostgreSQL, loaded through COPY."""

from collections.abc import Iterable, Sequence
from typing import Any

import pyarrow as pa
from duckdb.sqltypes import DuckDBPyType
from pyarrow import csv

from untemplate.tasks.deliver.database import (
    CONNECT_SECONDS,
    LOCK_SECONDS,
    ForeignKey,
    TableChange,
    TransactionalDatabase,
    escaped,
    grouped_keys,
    naming,
)
from untemplate.tasks.deliver.errors import DeliveryError
from untemplate.tasks.deliver.marks import Owner, with_owner_mark
from untemplate.tasks.deliver.tables import ENTITY_ID, PublishedTable, as_number_or_text, item_type, without_nul

LONGEST_NAME_BYTES = 63
_TABLE = "format('%%I.%%I', current_schema(), %s::text)::regclass"
_COLUMNS = f"""
    SELECT attname, col_description(attrelid, attnum), attgenerated <> ''
    FROM pg_attribute WHERE attrelid = {_TABLE} AND attnum > 0 AND NOT attisdropped ORDER BY attnum"""
# All that depends on a table or column, but for its own parts: the primary key, NOT NULL and a default.
_DEPENDENTS = f"""
    SELECT DISTINCT coalesce('view ' || ev_class::regclass, pg_describe_object(classid, objid, objsubid))
    FROM pg_depend
    LEFT JOIN pg_attribute ON attrelid = refobjid AND attnum = refobjsubid
    LEFT JOIN pg_rewrite ON classid = 'pg_rewrite'::regclass AND objid = pg_rewrite.oid
    LEFT JOIN pg_constraint ON classid = 'pg_constraint'::regclass AND objid = pg_constraint.oid
    LEFT JOIN pg_attrdef ON classid = 'pg_attrdef'::regclass AND objid = pg_attrdef.oid AND adnum = attnum
    WHERE refclassid = 'pg_class'::regclass AND refobjid = {_TABLE} AND (attname = %s OR %s)
        AND deptype IN ('n', 'a') AND coalesce(contype NOT IN ('p', 'n'), true) AND adnum IS NULL
    ORDER BY 1"""
# What a trigger's function reads is not recorded.
_TRIGGERS = """
    SELECT 'trigger ' || tgname, relname, prosrc || ' ' || pg_get_triggerdef(pg_trigger.oid)
    FROM pg_trigger JOIN pg_proc ON pg_proc.oid = tgfoid JOIN pg_class ON pg_class.oid = tgrelid
    WHERE NOT tgisinternal ORDER BY 1"""
_FOREIGN_KEYS = f"""
    SELECT conname, relname, replace(conrelid::regclass::text, '%%', '%%%%'), its.attname, ours.attname
    FROM pg_constraint
    JOIN pg_class ON pg_class.oid = conrelid
    CROSS JOIN unnest(conkey, confkey) AS pair(its_number, our_number)
    JOIN pg_attribute AS its ON its.attrelid = conrelid AND its.attnum = its_number
    JOIN pg_attribute AS ours ON ours.attrelid = confrelid AND ours.attnum = our_number
    WHERE confrelid = {_TABLE} ORDER BY 2, 1"""


class PostgreSQL(TransactionalDatabase):
    dialect = "postgresql+psycopg"
    extra = "postgresql"
    options = {"connect_timeout": CONNECT_SECONDS, "client_encoding": "utf8", "application_name": "untemplate"}
    ignores_case = False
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

    def begin(self, merged: PublishedTable) -> None:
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

    def definition(self, table: PublishedTable, column: str) -> str:
        return f"{self.quoted(column)} {self.column_type(table, column)}"

    def differ(self, left: str, right: str) -> str:
        return f"{left} IS DISTINCT FROM {right}"

    def dependents(self, table: str, column: str | None) -> list[str]:
        recorded = self.sql(_DEPENDENTS, table, column, column is None).scalars()
        return [*recorded, *naming(self.sql(_TRIGGERS), table, column)]

    def foreign_keys_to(self, table: str) -> list[ForeignKey]:
        return grouped_keys(self.sql(_FOREIGN_KEYS, table))

    def create(self, table: PublishedTable) -> None:
        super().create(table)
        for column in table.columns:
            self._comment(table.name, column, self.mark(table, column))

    def alter(self, change: TableChange) -> None:
        super().alter(change)
        for column in change.added:
            self._comment(change.table.name, column, self.mark(change.table, column))

    def retype(self, change: TableChange) -> None:
        table = change.table
        for column in change.retyped:
            if views := [label for label in self.dependents(table.name, column) if label.startswith("view ")]:
                raise DeliveryError(
                    f'the type of "{column}" has changed, which PostgreSQL refuses while the {views[0]} uses it. '
                    "Drop the view, run again, and create it anew"
                )
            new_type = f"TYPE {self.column_type(table, column)} USING NULL"
            self.sql(f"ALTER TABLE {self.table(table.name)} ALTER COLUMN {self.quoted(column)} {new_type}")
            self._comment(table.name, column, self.mark(table, column, change.found[column].comment))

    def set_owner(self, table: str, owner: Owner) -> None:
        self._comment(table, ENTITY_ID, with_owner_mark(self.columns(table)[ENTITY_ID].comment, owner))

    def _comment(self, table: str, column: str, comment: str) -> None:
        self.sql(f"COMMENT ON COLUMN {self.table(table)}.{self.quoted(column)} IS E{escaped(comment)}")

    def stage(self, table: PublishedTable) -> str:
        is_temporary = self.sql("SELECT has_database_privilege(current_database(), 'TEMP')").scalar()
        spare = f"untemplate_new_{table.id}"
        columns = ", ".join(self.definition(table, column) for column in table.columns)
        self.sql(f"CREATE {'TEMP' if is_temporary else 'UNLOGGED'} TABLE {spare} ({columns})")
        self.spares.append(spare)
        self.load(spare, table)
        self.sql(f"ANALYZE {spare} ({self.names(table.key)})")
        return spare

    def load(self, into: str, table: PublishedTable) -> None:
        statement = f"COPY {into} ({self.names(table.columns)}) FROM STDIN (FORMAT csv)"
        with self.connection.connection.cursor().copy(statement % ()) as copy:  # quoting doubled each %
            for batch in table.batches(_for_copy):
                text = pa.BufferOutputStream()
                csv.write_csv(batch, text, csv.WriteOptions(include_header=False))
                copy.write(memoryview(text.getvalue()))


def _for_copy(value: str, kind: DuckDBPyType) -> str:
    if kind.id == "interval":
        return f"{value}::VARCHAR"
    if kind.id == "list" and item_type(kind).id != "struct":
        item = r"""'"' || replace(replace(item::VARCHAR, '\', '\\'), '"', '\"') || '"'"""
        items = f"array_to_string(list_transform({value}, lambda item: {item}), ',')"
        return without_nul(f"'{{' || {items} || '}}'")
    return value if kind.id in ("date", "timestamp") else as_number_or_text(value, kind)
