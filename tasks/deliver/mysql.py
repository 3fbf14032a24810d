"""MySQL and MariaDB. They commit at each change of columns, so changed tables are built aside and swapped in."""

from collections.abc import Iterable, Sequence
from typing import Any

from untemplate.tasks.deliver.database import (
    CONNECT_SECONDS,
    LOCK_SECONDS,
    Change,
    Database,
    DeliveryError,
    views_naming,
)
from untemplate.tasks.deliver.tables import ENTITY_ID, Table

# For a whole statement, such as deleting all rows, or another delivery's turn.
STATEMENT_SECONDS = 3600
_VIEWS = """
    SELECT table_name, view_definition FROM information_schema.views
    WHERE table_schema NOT IN ('mysql', 'sys') AND locate(database(), view_definition) ORDER BY 1"""
_REFERRING_TABLES = """
    SELECT table_name FROM information_schema.key_column_usage
    WHERE referenced_table_schema = database() AND referenced_table_name = %s ORDER BY 1"""


class MySQL(Database):
    dialect = "mysql+pymysql"
    driver = "pymysql"
    install = '`pip install "pymysql[rsa]"`, or install untemplate with its `mysql` extra'
    options = {"connect_timeout": CONNECT_SECONDS, "read_timeout": CONNECT_SECONDS, "charset": "utf8mb4"}
    types = {
        "varchar": "LONGTEXT",
        "double": "DOUBLE",
        "integer": "INT",
        "bigint": "BIGINT",
        "boolean": "BOOLEAN",
        "date": "DATE",
        "timestamp": "DATETIME(6)",
        "interval": "DOUBLE",  # TIME ends at 35 days
        "list": "JSON",
    }

    def begin(self, merged: Table) -> None:
        # PyMySQL has one limit for the greeting, which should be short, and for every answer after it.
        vars(self.connection.connection.driver_connection)["_read_timeout"] = STATEMENT_SECONDS
        # A lax server would cut or replace what does not fit, with only a warning.
        self.sql("SET sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION', lock_wait_timeout = %s", LOCK_SECONDS)
        turn = self.sql("SELECT get_lock(concat(%s, crc32(database())), %s)", merged.id, STATEMENT_SECONDS)
        if not turn.scalar():
            raise DeliveryError("another delivery of this table has not finished")

    def write(self, changes: Sequence[Change]) -> None:
        if any(change.alters for change in changes):
            self._swap_in(changes)
        else:
            super().write(changes)

    def _swap_in(self, changes: Sequence[Change]) -> None:
        spares = [_spare(change.table, use) for change in changes for use in ("new", "old")]
        drop_spares = f"DROP TABLE IF EXISTS {self.names(spares)}"
        self.sql(drop_spares)  # a delivery that was killed leaves them
        try:
            renames = [pair for change in changes for pair in self._build_aside(change)]
            self.sql("RENAME TABLE " + ", ".join(f"{self.table(old)} TO {self.table(new)}" for old, new in renames))
        finally:
            if not self.connection.invalidated:
                self.sql(drop_spares)

    def _build_aside(self, change: Change) -> list[tuple[str, str]]:
        """Returns the renames that swap it in."""
        table, draft = change.table, _spare(change.table, "new")
        if change.is_new:
            # Naming the character set would also replace the database's collation, which the user's joins need.
            inherits = self.sql("SELECT @@character_set_database").scalar() == "utf8mb4"
            self.create(draft, table, "ENGINE InnoDB" if inherits else "ENGINE InnoDB CHARACTER SET utf8mb4")
        else:
            self.sql(f"CREATE TABLE {self.table(draft)} LIKE {self.table(table.name)}")
            self.alter(draft, change)
        self.load(self.table(draft), table)
        return [*([] if change.is_new else [(table.name, _spare(table, "old"))]), (draft, table.name)]

    def column_type(self, table: Table, column: str) -> str:
        return "VARCHAR(64)" if column == ENTITY_ID else super().column_type(table, column)  # a key needs a length

    def describe(self, table: str) -> Iterable[Sequence[Any]]:
        columns = self.sql(f"SHOW FULL COLUMNS FROM {self.table(table)}")
        return [(row.Field, row.Comment, row.Default is not None or bool(row.Extra)) for row in columns]

    def definition(self, table: Table, column: str) -> str:
        return f"{self.quoted(column)} {self.column_type(table, column)} COMMENT '{self.mark(table, column)}'"

    def retyping(self, table: Table, column: str) -> list[str]:
        return [f"MODIFY COLUMN {self.definition(table, column)}"]

    def views_using(self, table: str, column: str | None) -> list[str]:
        return views_naming(self.sql(_VIEWS), table, column)

    def referring_tables(self, table: str) -> list[str]:
        return list(self.sql(_REFERRING_TABLES, table).scalars())


def _spare(table: Table, use: str) -> str:
    return f"untemplate_{use}_{table.id}"
