"""SQLite. It keeps the text of CREATE TABLE, so a column's mark is a comment in that text."""

import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from typing import Any

from sqlalchemy.exc import OperationalError

from untemplate.tasks.deliver.database import (
    LOCK_SECONDS,
    ForeignKey,
    Move,
    TableChange,
    TransactionalDatabase,
    grouped_keys,
    naming,
)
from untemplate.tasks.deliver.errors import DeliveryError
from untemplate.tasks.deliver.marks import Owner, with_owner_mark
from untemplate.tasks.deliver.tables import ENTITY_ID, POSITION, PublishedTable

_DEFINITIONS = """
    SELECT type || ' ' || name, tbl_name, sql FROM sqlite_master WHERE type <> 'table' AND sql IS NOT NULL"""
_ATTACHED = """
    SELECT sql FROM sqlite_master
    WHERE type IN ('index', 'trigger') AND tbl_name = ? COLLATE NOCASE AND sql IS NOT NULL ORDER BY rowid"""
# A key that names no column refers to the primary key.
_FOREIGN_KEYS = """
    SELECT link.id, referring.name, link."from", ours.name
    FROM sqlite_master AS referring, pragma_foreign_key_list(referring.name) AS link, pragma_table_info(?1) AS ours
    WHERE referring.type = 'table' AND link."table" = ?1 COLLATE NOCASE
        AND coalesce(ours.name = link."to" COLLATE NOCASE, ours.pk = link.seq + 1)
    ORDER BY 2, 1"""
_CASCADES = """
    SELECT min(on_update = 'CASCADE') FROM pragma_foreign_key_list(?) WHERE "table" = ? COLLATE NOCASE"""


class SQLite(TransactionalDatabase):
    dialect = "sqlite"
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

    def begin(self, merged: PublishedTable) -> None:
        self.sql("PRAGMA cache_spill = OFF")  # writing to the file before the commit would lock readers out
        # With these two, views, triggers and foreign keys do not follow a table that is renamed to be rebuilt.
        self.sql("PRAGMA legacy_alter_table = ON")
        self.sql("PRAGMA foreign_keys = OFF")
        self.sql("BEGIN IMMEDIATE")

    def definition(self, table: PublishedTable, column: str, comment: str = "") -> str:
        return f"{self.quoted(column)} /* {self.mark(table, column, comment)} */ {self.column_type(table, column)}"

    def differ(self, left: str, right: str) -> str:
        return f"{left} IS NOT {right}"

    def describe(self, table: str) -> Iterable[Sequence[Any]]:
        created = self._create_statement(table)
        for column in self.sql("SELECT * FROM pragma_table_xinfo(?)", table).all():
            ours = self._find_definition(created, column.name)
            yield column.name, ours and ours["comment"].strip(), column.hidden

    def dependents(self, table: str, column: str | None) -> list[str]:
        definitions: list[Sequence[str]] = list(self.sql(_DEFINITIONS))
        columns = self.columns(table)
        if column and any(found.is_computed for found in columns.values()):
            users_part = self._create_statement(table)
            for name in columns:
                if ours := self._find_definition(users_part, name):
                    users_part = users_part.replace(ours[0], "")
            definitions.append(("formula of another column", table, users_part))
        # A view of SELECT * passes the column on without naming it.
        sources = [table]
        for source in sources:
            views = [label for label in naming(definitions, source, None) if label.startswith("view ")]
            sources += [name for view in views if (name := view.removeprefix("view ")) not in sources]
        return [label for source in sources for label in naming(definitions, source, column)]

    def foreign_keys_to(self, table: str) -> list[ForeignKey]:
        rows: Iterable[Sequence[str]] = self.sql(_FOREIGN_KEYS, table)
        return grouped_keys((number, name, self.table(name), its, ours) for number, name, its, ours in rows)

    def move_children(self, table: str, moves: list[Move]) -> None:
        """Foreign keys are off, so this does their work."""
        super().move_children(table, moves)
        for key in self.foreign_keys_to(table):
            referring = {ours: its for its, ours in key.columns}
            if not {ENTITY_ID, POSITION} <= referring.keys():
                continue
            columns = referring[ENTITY_ID], referring[POSITION]
            if self.sql(_CASCADES, key.table, table).scalar():
                self._move(key.in_sql, *columns, moves)
                continue
            referred = set(map(tuple, self.sql(f"SELECT {self.names(columns)} FROM {key.in_sql}")))
            if moved := [entity for _, entity, position in moves if (entity, position) in referred]:
                raise DeliveryError(
                    f'a foreign key of "{key.table}" refers to a row that moves or leaves in "{table}" ({moved[0]}). '
                    "Make the key ON UPDATE CASCADE, or delete the rows that refer to it"
                )

    def alter(self, change: TableChange) -> None:
        """SQLite does not check that its views still work, and one of SELECT * may need a set number of columns."""
        if not (change.added or change.dropped or change.retyped):
            return
        working = self._working_views()
        super().alter(change)
        if broken := sorted(working - self._working_views()):
            raise DeliveryError(
                f'the new fields of "{change.table.name}" would break the view {broken[0]}. '
                "Make it name the columns that it reads"
            )

    def _working_views(self) -> set[str]:
        working = set()
        for view in self.sql("SELECT name FROM sqlite_master WHERE type = 'view'").scalars().all():
            with suppress(OperationalError):
                self.sql(f"SELECT * FROM {self.table(view)} LIMIT 0").all()
                working.add(view)
        return working

    def retype(self, change: TableChange) -> None:
        table, statement = change.table, self._create_statement(change.table.name)
        for name in change.retyped:
            if old := self._find_definition(statement, name):
                statement = statement.replace(old[0], self.definition(table, name, old["comment"].strip()))
        self._rebuild(table.name, statement, emptied=change.retyped)

    def set_owner(self, table: str, owner: Owner) -> None:
        statement = self._create_statement(table)
        if key := self._find_definition(statement, ENTITY_ID):
            comment = with_owner_mark(key["comment"].strip(), owner)
            self._rebuild(table, statement.replace(key[0], key[0].replace(key["comment"], f" {comment} ")))

    def stage(self, table: PublishedTable) -> str:
        spare = f"untemplate_new_{table.id}"
        self.sql(f"CREATE TEMP TABLE {spare} {self.layout(table)}")
        self.load(spare, table)
        return spare

    def _rebuild(self, table: str, statement: str, emptied: Collection[str] = ()) -> None:
        """SQLite cannot change a column, so the table is made again, with its rows, indexes and triggers."""
        attached = list(self.sql(_ATTACHED, table).scalars())
        not_copied = {name.lower() for name in emptied}
        stored = [name for name, column in self.columns(table).items() if not column.is_computed]
        # A full-text index knows rows by their rowid.
        copied = "_rowid_, " + self.names(name for name in stored if name.lower() not in not_copied)
        self.sql(f"ALTER TABLE {self.table(table)} RENAME TO untemplate_old")
        self.sql(statement)
        self.sql(f"INSERT INTO {self.table(table)} ({copied}) SELECT {copied} FROM untemplate_old")
        self.sql("DROP TABLE untemplate_old")
        for definition in attached:
            self.sql(definition)

    def _create_statement(self, table: str) -> str:
        named = "SELECT sql FROM sqlite_master WHERE name = ? COLLATE NOCASE AND type IN ('table', 'view')"
        return str(self.sql(named, table).scalar())

    def _find_definition(self, statement: str, column: str) -> re.Match[str] | None:
        """A column's name, comment and type, as `definition` writes them."""
        pattern = rf"{re.escape(self.quoted(column))} /\*(?P<comment>.*?)\*/ \w+"
        return re.search(pattern, statement, re.ASCII | re.IGNORECASE | re.DOTALL)
