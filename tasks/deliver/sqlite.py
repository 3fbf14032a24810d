"""SQLite. It keeps the text of CREATE TABLE, so a column's mark is a comment in that text."""

from collections.abc import Iterable, Sequence
from typing import Any

from untemplate.tasks.deliver.database import LOCK_SECONDS, Database, views_naming
from untemplate.tasks.deliver.tables import Table


class SQLite(Database):
    dialect = "sqlite"
    driver = "sqlite3"
    options = {"timeout": LOCK_SECONDS}
    types = {
        "varchar": "TEXT",
        "double": "REAL",
        "integer": "INTEGER",
        "bigint": "INTEGER",
        "boolean": "BOOLEAN",
        "date": "DATE",
        "timestamp": "TIMESTAMP",
        "interval": "REAL",
        "list": "JSON",
    }

    def begin(self, merged: Table) -> None:
        self.sql("PRAGMA cache_spill = OFF")  # writing to the file before the commit would lock readers out
        self.sql("BEGIN IMMEDIATE")

    def definition(self, table: Table, column: str) -> str:
        return f"{self.quoted(column)} /* {self.mark(table, column)} */ {self.column_type(table, column)}"

    def describe(self, table: str) -> Iterable[Sequence[Any]]:
        created = str(self.sql("SELECT sql FROM sqlite_master WHERE name = ? COLLATE NOCASE", table).scalar())
        for column in self.sql("SELECT * FROM pragma_table_xinfo(?)", table).all():
            comment = created.partition(f"{self.quoted(column.name)} /*")[2].partition("*/")[0]
            yield column.name, comment, column.dflt_value is not None or bool(column.hidden)

    def retyping(self, table: Table, column: str) -> list[str]:
        return [f"DROP COLUMN {self.quoted(column)}", f"ADD COLUMN {self.definition(table, column)}"]

    def views_using(self, table: str, column: str | None) -> list[str]:
        return views_naming(self.sql("SELECT name, sql FROM sqlite_master WHERE type = 'view'"), table, column)

    def referring_tables(self, table: str) -> list[str]:
        return []  # foreign keys act only in a connection that turns them on
