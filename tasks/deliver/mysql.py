"""MySQL and MariaDB.

They commit at each change of columns, so a change has three steps. Columns are first added or widened to text, which
can be undone. Then the rows are written in one transaction. Last, columns are dropped or get their final types.
The tables are never replaced, so all that users attached to them stays.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from sqlalchemy.exc import DBAPIError, SQLAlchemyError

from untemplate.tasks.deliver.database import (
    CONNECT_SECONDS,
    LOCK_SECONDS,
    Database,
    ForeignKey,
    Plan,
    TableChange,
    escaped,
    grouped_keys,
    naming,
)
from untemplate.tasks.deliver.errors import DeliveryError
from untemplate.tasks.deliver.marks import Owner, owner_in, with_column_mark, with_owner_mark
from untemplate.tasks.deliver.tables import ENTITY_ID, PublishedTable

# For a whole statement, such as updating all rows, or another delivery's turn.
STATEMENT_SECONDS = 3600
TEXT = "LONGTEXT"
# Holds any number or date, and unlike TEXT it fits in an index.
SHORT_TEXT = "VARCHAR(64)"
_DEFINITIONS = (
    """SELECT concat('view ', table_name), '', view_definition FROM information_schema.views
    WHERE table_schema NOT IN ('mysql', 'sys') AND locate(database(), view_definition) ORDER BY 1""",
    """SELECT concat('trigger ', trigger_name), event_object_table, action_statement FROM information_schema.triggers
    WHERE trigger_schema = database() ORDER BY 1""",
    """SELECT concat('index ', index_name), table_name, column_name FROM information_schema.statistics
    WHERE table_schema = database() AND index_name <> 'PRIMARY' ORDER BY 1""",
    """SELECT concat('formula of ', column_name), table_name, generation_expression FROM information_schema.columns
    WHERE table_schema = database() AND generation_expression <> '' ORDER BY 1""",
)
_FOREIGN_KEYS = """
    SELECT constraint_name, table_schema, table_name, column_name, referenced_column_name
    FROM information_schema.key_column_usage
    WHERE referenced_table_schema = database() AND referenced_table_name = %s ORDER BY 3, 1"""
_TABLE = """
    SELECT table_comment, table_collation AS collation_name FROM information_schema.tables
    WHERE table_schema = database() AND table_name = %s"""


class MySQL(Database):
    dialect = "mysql+pymysql"
    extra = "mysql"
    options = {"connect_timeout": CONNECT_SECONDS, "read_timeout": CONNECT_SECONDS, "charset": "utf8mb4"}
    types = {
        "varchar": TEXT,
        "double": "DOUBLE",
        "integer": "INT",
        "bigint": "BIGINT",
        "boolean": "BOOLEAN",
        "date": "DATE",
        "timestamp": "DATETIME(6)",
        "interval": "DOUBLE",  # TIME ends at 35 days
        "list": "JSON",
    }

    def begin(self, merged: PublishedTable) -> None:
        # PyMySQL has one limit for the greeting, which should be short, and for every answer after it.
        vars(self.connection.connection.driver_connection)["_read_timeout"] = STATEMENT_SECONDS
        # A lax server would cut or replace what does not fit, with only a warning.
        modes = ["STRICT_ALL_TABLES", "NO_ENGINE_SUBSTITUTION"]
        if self.quoted("name") == '"name"':  # SQLAlchemy follows the mode that the server starts a session in
            modes.append("ANSI_QUOTES")
        self.sql("SET sql_mode = %s, lock_wait_timeout = %s", ",".join(modes), LOCK_SECONDS)
        turn = self.sql("SELECT get_lock(concat(%s, crc32(database())), %s)", merged.id, STATEMENT_SECONDS)
        if not turn.scalar():
            raise DeliveryError("another delivery of this table has not finished")

    def end(self) -> None:
        with suppress(SQLAlchemyError):  # the next delivery drops what is left
            self.connection.rollback()  # a DROP would commit
            for spare in self.spares:
                self.sql(f"DROP TABLE IF EXISTS {spare}")

    def column_type(self, table: PublishedTable, column: str) -> str:
        return SHORT_TEXT if column == ENTITY_ID else super().column_type(table, column)

    def definition(self, table: PublishedTable, column: str) -> str:
        return self._definition(table, column, self.column_type(table, column))

    def _definition(self, table: PublishedTable, column: str, column_type: str, comment: str = "") -> str:
        marked = with_column_mark(comment, table.id, column_type)
        return f"{self.quoted(column)} {column_type} COMMENT {escaped(marked)}"

    def differ(self, left: str, right: str) -> str:
        return f"NOT (CAST({left} AS BINARY) <=> CAST({right} AS BINARY))"

    def describe(self, table: str) -> Iterable[Sequence[Any]]:
        columns = self.sql(f"SHOW FULL COLUMNS FROM {self.table(table)}")
        return [(row.Field, row.Comment, row.Extra.startswith(("VIRTUAL", "STORED"))) for row in columns]

    def owner(self, table: str) -> Owner | None:
        """It is in the table's comment, which can be changed without restating a column."""
        return owner_in(self.sql(_TABLE, table).scalar() or "")

    def dependents(self, table: str, column: str | None) -> list[str]:
        return [label for query in _DEFINITIONS for label in naming(self.sql(query), table, column)]

    def foreign_keys_to(self, table: str) -> list[ForeignKey]:
        rows: Iterable[Sequence[str]] = self.sql(_FOREIGN_KEYS, table)
        return grouped_keys(
            (constraint, name, f"{self.quoted(schema)}.{self.quoted(name)}", its, ours)
            for constraint, schema, name, its, ours in rows
        )

    @contextmanager
    def changing(self, plan: Plan) -> Iterator[None]:
        for change in plan.changes:
            self._rehearse(change)
        merged = plan.changes[0]
        with ExitStack() as undoing:
            for change in plan.changes:
                table = self.table(change.table.name)
                if change.is_new:
                    self.create(change.table)
                    undoing.callback(self._undo, f"DROP TABLE {table}")
                elif clauses := self._widening(change):
                    self._alter(table, clauses)
                    undoing.callback(self._undo, f"ALTER TABLE {table} {', '.join(self._unwidening(change))}")
            if merged.is_new:  # at once, so that it has an owner even if this process is killed
                self.set_owner(merged.table.name, plan.owner)
            yield
            self.connection.commit()
            undoing.pop_all()
        try:
            self._finish(plan)
        except DBAPIError as error:
            self.notes.append(f"The rows are there, but the tables' definitions follow in the next run: {error.orig}")

    def _rehearse(self, change: TableChange) -> None:
        """The last step cannot be undone, so an empty copy must take it first."""
        self._refuse_to_lose_settings(change)
        if change.retyped or change.dropped:
            copy = self._spare("trial", change.table)
            self.sql(f"CREATE TABLE {copy} LIKE {self.table(change.table.name)}")
            self._alter(copy, self._widening(change))
            self._alter(copy, self._narrowing(change))

    def _refuse_to_lose_settings(self, change: TableChange) -> None:
        """MODIFY COLUMN drops what it does not repeat, and a default of the old type may not suit the new one."""
        retyped = {name.lower() for name in change.retyped}
        for column in self.sql(f"SHOW COLUMNS FROM {self.table(change.table.name)}").all() if retyped else ():
            if column.Field.lower() in retyped and (column.Default is not None or column.Null == "NO"):
                raise DeliveryError(
                    f'the column "{column.Field}" of "{change.table.name}" changes its type, and would lose your '
                    "DEFAULT or NOT NULL. Remove that, run, and add it again"
                )

    def _finish(self, plan: Plan) -> None:
        merged = plan.changes[0].table.name
        if self.owner(merged) != plan.owner:
            self.set_owner(merged, plan.owner)
        for change in plan.changes:
            self._alter(self.table(change.table.name), self._narrowing(change))
        for name in plan.dropped_tables:
            self.sql(f"DROP TABLE {self.table(name)}")

    def _widening(self, change: TableChange) -> list[str]:
        clauses = [f"ADD COLUMN {self.definition(change.table, column)}" for column in change.added]
        for column in change.retyped:
            types = {change.found[column].type, self.column_type(change.table, column)}
            clauses.append(self._modify(change, column, TEXT if types & {TEXT, "JSON"} else SHORT_TEXT))
        return clauses

    def _unwidening(self, change: TableChange) -> list[str]:
        clauses = [f"DROP COLUMN {self.quoted(column)}" for column in change.added]
        return clauses + [self._modify(change, column, change.found[column].type or TEXT) for column in change.retyped]

    def _narrowing(self, change: TableChange) -> list[str]:
        clauses = [f"DROP COLUMN {self.quoted(column)}" for column in change.dropped]
        return clauses + [self._modify(change, name, self.column_type(change.table, name)) for name in change.retyped]

    def _modify(self, change: TableChange, column: str, column_type: str) -> str:
        return f"MODIFY COLUMN {self._definition(change.table, column, column_type, change.found[column].comment)}"

    def _alter(self, table: str, clauses: Sequence[str]) -> None:
        if clauses:
            self.sql(f"ALTER TABLE {table} {', '.join(clauses)}")

    def _undo(self, statement: str) -> None:
        with suppress(SQLAlchemyError):  # if the line is dead, the old values are still whole, and the marks are true
            self.connection.rollback()
            self.sql(statement)

    def set_owner(self, table: str, owner: Owner) -> None:
        comment = with_owner_mark(self.sql(_TABLE, table).scalar() or "", owner)
        self._alter(self.table(table), [f"COMMENT {escaped(comment)}"])

    def create(self, table: PublishedTable) -> None:
        # Naming the character set would also replace the database's collation, which the user's joins need.
        inherits = self.sql("SELECT @@character_set_database").scalar() == "utf8mb4"
        options = "ENGINE InnoDB" if inherits else "ENGINE InnoDB CHARACTER SET utf8mb4"
        self.sql(f"CREATE TABLE {self.table(table.name)} {self.layout(table)} {options}")

    def stage(self, table: PublishedTable) -> str:
        """Not into a temporary table, which takes a privilege of its own."""
        spare = self._spare("new", table)
        collation = self.sql(_TABLE, table.name).one().collation_name  # keys of two collations cannot be compared
        options = f"COLLATE {collation}" if collation.startswith("utf8mb4") else "CHARACTER SET utf8mb4"
        self.sql(f"CREATE TABLE {spare} {self.layout(table)} ENGINE InnoDB {options}")
        self.load(spare, table)
        return spare

    def _spare(self, use: str, table: PublishedTable) -> str:
        spare = f"untemplate_{use}_{table.id}"
        self.sql(f"DROP TABLE IF EXISTS {spare}")  # a delivery that was killed leaves it
        self.spares.append(spare)
        return spare

    def update(self, table: str, source: str, values: dict[str, str], condition: str) -> None:
        settings = ", ".join(f"{table}.{self.quoted(column)} = {value}" for column, value in values.items())
        self.sql(f"UPDATE {table}, {source} SET {settings} WHERE {condition}")
