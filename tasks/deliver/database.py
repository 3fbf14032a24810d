"""What a delivery needs of a database. Subclasses supply the SQL in which databases differ."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any, ClassVar, NamedTuple, Self

from duckdb.sqltypes import DuckDBPyType
from sqlalchemy import URL, Connection, CursorResult, NullPool, create_engine, inspect

from untemplate.tasks.deliver.marks import Owner, TargetColumn, owner_in, with_column_mark
from untemplate.tasks.deliver.tables import ENTITY_ID, POSITION, PublishedTable

CONNECT_SECONDS = 10
# A change of columns waits for open transactions, and new readers wait behind it, so it must give up soon.
LOCK_SECONDS = 30


class TableChange(NamedTuple):
    """What happens to the columns of one table."""

    table: PublishedTable
    found: dict[str, TargetColumn]  # empty if the table is new
    added: Sequence[str] = ()
    retyped: Sequence[str] = ()
    dropped: Sequence[str] = ()
    emptied: Sequence[str] = ()  # no longer fields, but something of the user's needs them

    @property
    def is_new(self) -> bool:
        return not self.found


class Plan(NamedTuple):
    changes: Sequence[TableChange]  # the merged table's comes first
    dropped_tables: Sequence[str]
    emptied_tables: Sequence[str]
    owner: Owner


class ForeignKey(NamedTuple):
    table: str  # the one that refers
    in_sql: str
    columns: list[tuple[str, str]]  # each with the column that it refers to


Move = tuple[int, str, int]
"""A child's new position, its entity_id and its present position."""


class Database(ABC):
    dialect: ClassVar[str]  # as SQLAlchemy names it
    extra: ClassVar[str | None] = None  # that installs its driver
    types: ClassVar[dict[str, str]]  # by DuckDB's type
    options: ClassVar[dict[str, Any]]  # for the driver, unless the URL has them
    ignores_case: ClassVar[bool] = True  # in the names of columns

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.quoted = connection.dialect.identifier_preparer.quote_identifier
        self.notes: list[str] = []
        self.spares: list[str] = []  # tables, in SQL, that are needed only while the delivery lasts

    @classmethod
    @contextmanager
    def open(cls, url: URL) -> Iterator[Self]:
        options = {key: value for key, value in cls.options.items() if key not in url.query}
        engine = create_engine(url.set(drivername=cls.dialect), connect_args=options, poolclass=NullPool)
        with engine.connect() as connection:
            database = cls(connection)
            try:
                yield database
            finally:
                database.end()

    @abstractmethod
    def begin(self, merged: PublishedTable) -> None:
        """Set the session up, and wait for any other delivery of this table."""

    def end(self) -> None:  # noqa: B027 (a rollback is enough for most databases)
        """Clear up, whether or not the delivery went through."""

    # Writing SQL.

    def sql(self, statement: str, *values: object) -> CursorResult[Any]:
        return self.connection.exec_driver_sql(statement, values)

    @property
    def schema(self) -> str | None:
        return None

    @property
    def placeholder(self) -> str:
        return "?" if self.connection.dialect.paramstyle == "qmark" else "%s"

    def table(self, name: str) -> str:
        return ".".join(self.quoted(part) for part in (self.schema, name) if part)

    def names(self, columns: Iterable[str]) -> str:
        return ", ".join(map(self.quoted, columns))

    def column_type(self, table: PublishedTable, column: str) -> str:
        return self.type_of(table.columns[column])

    def type_of(self, kind: DuckDBPyType) -> str:
        return self.types[kind.id]

    def mark(self, table: PublishedTable, column: str, comment: str = "") -> str:
        return with_column_mark(comment, table.id, self.column_type(table, column))

    @abstractmethod
    def definition(self, table: PublishedTable, column: str) -> str: ...

    @abstractmethod
    def differ(self, left: str, right: str) -> str:
        """A condition under which NULL is a value, and letter case counts."""

    # Reading what is there.

    def table_names(self) -> list[str]:
        return inspect(self.connection).get_table_names(self.schema)

    def columns(self, table: str) -> dict[str, TargetColumn]:
        """Empty if there is no such table or view."""
        if not inspect(self.connection).has_table(table, self.schema):
            return {}
        return {
            name: TargetColumn(comment or "", bool(is_computed)) for name, comment, is_computed in self.describe(table)
        }

    def owner(self, table: str) -> Owner | None:
        key = self.columns(table).get(ENTITY_ID)
        return owner_in(key.comment) if key else None

    def check_name(self, name: str) -> None:  # noqa: B027 (most databases refuse a bad name themselves)
        """Refuse a name that the database would change."""

    @abstractmethod
    def describe(self, table: str) -> Iterable[Sequence[Any]]:
        """Each column's name, its comment, and whether a formula computes it."""

    @abstractmethod
    def dependents(self, table: str, column: str | None) -> list[str]:
        """The user's views, indexes, triggers and formulas that need a table or a column, as in "view titles"."""

    @abstractmethod
    def foreign_keys_to(self, table: str) -> list[ForeignKey]:
        """Those that refer to the table."""

    # Changing it.

    @abstractmethod
    def changing(self, plan: Plan) -> AbstractContextManager[None]:
        """Carry the plan out. The block writes the rows, and if it fails, nothing has changed."""

    def layout(self, table: PublishedTable) -> str:
        """The part of CREATE TABLE that follows the name."""
        columns = ", ".join(self.definition(table, column) for column in table.columns)
        return f"({columns}, PRIMARY KEY ({self.names(table.key)}))"

    def create(self, table: PublishedTable) -> None:
        self.sql(f"CREATE TABLE {self.table(table.name)} {self.layout(table)}")

    @abstractmethod
    def set_owner(self, table: str, owner: Owner) -> None: ...

    @abstractmethod
    def stage(self, table: PublishedTable) -> str:
        """Load the new rows into a spare table, and return its name in SQL."""

    def load(self, into: str, table: PublishedTable) -> None:
        """`into` is a table's name in SQL."""
        places = ", ".join([self.placeholder] * len(table.columns))
        for rows in table.rows():
            insert = f"INSERT INTO {into} ({self.names(table.columns)}) VALUES ({places})"
            self.connection.exec_driver_sql(insert, rows)

    def update(self, table: str, source: str, values: dict[str, str], condition: str) -> None:
        """Set columns to expressions, in the rows that the condition joins to the source. Tables are named in SQL."""
        settings = ", ".join(f"{self.quoted(column)} = {value}" for column, value in values.items())
        self.sql(f"UPDATE {table} SET {settings} FROM {source} WHERE {condition}")

    def move_children(self, table: str, moves: list[Move]) -> None:
        """A foreign key follows them if it cascades, and otherwise refuses."""
        self._move(self.table(table), ENTITY_ID, POSITION, moves)

    def _move(self, table: str, entity_column: str, position_column: str, moves: list[Move]) -> None:
        value, entity, position = self.placeholder, self.quoted(entity_column), self.quoted(position_column)
        move = f"UPDATE {table} SET {position} = {value} WHERE {entity} = {value} AND {position} = {value}"
        self.connection.exec_driver_sql(move, moves)


class TransactionalDatabase(Database):
    """One that can change tables and columns within a transaction."""

    @contextmanager
    def changing(self, plan: Plan) -> Iterator[None]:
        for change in plan.changes:
            if change.is_new:
                self.create(change.table)
            else:
                self.alter(change)
        merged = plan.changes[0].table.name
        if self.owner(merged) != plan.owner:
            self.set_owner(merged, plan.owner)
        yield
        for table in (*map(self.table, plan.dropped_tables), *self.spares):
            self.sql(f"DROP TABLE {table}")
        self.connection.commit()

    def alter(self, change: TableChange) -> None:
        table = self.table(change.table.name)
        for column in change.dropped:
            self.sql(f"ALTER TABLE {table} DROP COLUMN {self.quoted(column)}")
        for column in change.added:
            self.sql(f"ALTER TABLE {table} ADD COLUMN {self.definition(change.table, column)}")
        if change.retyped:
            self.retype(change)

    @abstractmethod
    def retype(self, change: TableChange) -> None:
        """Give columns their new types. Their values are about to be replaced."""


def naming(definitions: Iterable[Sequence[str]], table: str, column: str | None) -> list[str]:
    """For what a database records no dependencies of: those whose SQL has the names. It errs towards too many.

    A definition is a label, the table that it is attached to if any, and its SQL.
    """
    wanted = _words(f"{table} {column or ''}")
    return [label for label, attached, sql in definitions if wanted <= _words(f"{attached} {sql}")]


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))


def grouped_keys(rows: Iterable[Sequence[str]]) -> list[ForeignKey]:
    """From rows of a constraint's name, its table, that table in SQL, a column, and the column that it refers to."""
    keys: dict[tuple[str, str], ForeignKey] = {}
    for constraint, table, in_sql, column, referred in rows:
        keys.setdefault((constraint, in_sql), ForeignKey(table, in_sql, [])).columns.append((column, referred))
    return list(keys.values())


def escaped(text: str) -> str:
    """A string for a server that reads backslashes, in a statement that takes no parameters."""
    return "'" + text.replace("\\", "\\\\").replace("'", "''").replace("%", "%%") + "'"
