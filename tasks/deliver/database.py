"""Replacing tables in place, in one transaction, so that views, grants and indexes stay and readers never wait.

Each column that untemplate creates carries a mark as its comment. The mark goes wherever the table goes, and is
gone when the table is dropped, so it proves which tables and columns are ours to change.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, ClassVar, NamedTuple, Self

from duckdb.sqltypes import DuckDBPyType
from sqlalchemy import URL, Connection, CursorResult, NullPool, create_engine, inspect

from untemplate.tasks.deliver.tables import ENTITY_ID, Table, table_id

CONNECT_SECONDS = 10
# A change of columns waits for open transactions, and new readers wait behind it, so it must give up soon.
LOCK_SECONDS = 30
_MARK = re.compile(r"Filled by untemplate \[(?P<table>\w+) (?P<type>[^/]+?)\]\.")


class DeliveryError(Exception):
    """A target was left as it was. The message holds no secret."""


class Column(NamedTuple):
    """As it is in the target."""

    table_id: str | None  # from its mark; None if someone else added it
    type: str | None
    fills_itself: bool  # by a default or a formula


class Change(NamedTuple):
    table: Table
    is_new: bool
    dropped: Sequence[str] = ()
    retyped: Sequence[str] = ()
    added: Sequence[str] = ()
    emptied: Sequence[str] = ()  # no longer fields, but kept for a view

    @property
    def alters(self) -> bool:
        return bool(self.is_new or self.dropped or self.retyped or self.added)


class Database(ABC):
    dialect: ClassVar[str]  # as SQLAlchemy names it
    driver: ClassVar[str]  # a module
    install: ClassVar[str] = ""  # how to get the driver
    types: ClassVar[dict[str, str]]  # by DuckDB's type
    options: ClassVar[dict[str, Any]]  # for the driver, unless the URL has them

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.quoted = connection.dialect.identifier_preparer.quote_identifier
        self.notes: list[str] = []

    @classmethod
    @contextmanager
    def open(cls, url: URL) -> Iterator[Self]:
        options = {key: value for key, value in cls.options.items() if key not in url.query}
        engine = create_engine(url.set(drivername=cls.dialect), connect_args=options, poolclass=NullPool)
        with engine.connect() as connection:
            yield cls(connection)

    def replace(self, tables: Sequence[Table]) -> list[str]:
        """All of the tables or none. Returns what the user should know."""
        self.begin(tables[0])
        changes = [self._plan(table) for table in tables]
        retired = list(self._retired(tables))
        self.write(changes)
        for name in retired:
            self._retire(name)
        self.connection.commit()
        return self.notes

    def write(self, changes: Sequence[Change]) -> None:
        for change in changes:
            table = change.table
            if change.is_new:
                self.create(table.name, table)
                self.load(self.table(table.name), table)
            else:
                self.refill(change)

    def refill(self, change: Change) -> None:
        name = change.table.name
        self.sql(f"DELETE FROM {self.table(name)}")  # TRUNCATE would show some readers an empty table
        self.alter(name, change)
        self.load(self.table(name), change.table)

    def _plan(self, table: Table) -> Change:
        for name in (table.name, *table.columns):
            self.check_name(name)
        if (found := self._columns(table.name)) is None:
            return Change(table, is_new=True)
        if not _was_made_as(found, table.id):
            raise DeliveryError(
                f'"{table.name}" exists there, and untemplate did not create it. Rename it, or the project\'s entity'
            )
        self._guard(table, found)
        kept = {name: found[name].type for name in table.columns if name in found}
        removed = [name for name, column in found.items() if column.table_id and name not in kept]
        emptied = [name for name in removed if self._is_in_use(table.name, name)]
        return Change(
            table,
            is_new=False,
            emptied=emptied,
            dropped=[name for name in removed if name not in emptied],
            retyped=[name for name, was in kept.items() if was and was != self.column_type(table, name)],
            added=[name for name in table.columns if name not in found],
        )

    def _guard(self, table: Table, found: dict[str, Column]) -> None:
        """Refuse where replacing the rows would lose what someone else stored."""
        for name, column in found.items():
            if not (column.table_id or column.fills_itself or name in table.columns):
                filled = f"SELECT 1 FROM {self.table(table.name)} WHERE {self.quoted(name)} IS NOT NULL LIMIT 1"
                if self.sql(filled).first():
                    raise DeliveryError(
                        f'the column "{name}" was added to "{table.name}" there, and its values would be lost. '
                        "Move them to a table of your own, with entity_id"
                    )
        if others := self.referring_tables(table.name):
            raise DeliveryError(
                f'a foreign key of "{others[0]}" refers to "{table.name}", whose rows each run replaces. '
                "Drop the foreign key; entity_id joins without it"
            )

    def _retired(self, tables: Sequence[Table]) -> Iterator[str]:
        """The child tables of fields that the project no longer has."""
        entity, current = tables[0].name, {table.id for table in tables}
        for name in inspect(self.connection).get_table_names(self.schema):
            if name.casefold().startswith(f"{entity}_".casefold()):
                child = table_id(entity, name[len(entity) + 1 :])
                if child not in current and _was_made_as(self._columns(name) or {}, child):
                    yield name

    def _retire(self, name: str) -> None:
        self.sql(f"DELETE FROM {self.table(name)}" if self._is_in_use(name) else f"DROP TABLE {self.table(name)}")

    def _is_in_use(self, table: str, column: str | None = None) -> bool:
        if views := self.views_using(table, column):
            what = f'The column "{column}" of "{table}"' if column else f'The table "{table}"'
            self.notes.append(f'{what} is no longer a field. It stays there, empty, for the view "{views[0]}".')
        return bool(views)

    def _columns(self, table: str) -> dict[str, Column] | None:
        if not inspect(self.connection).has_table(table, self.schema):
            return None
        columns = {}
        for name, comment, fills_itself in self.describe(table):
            mark = _MARK.search(comment or "")
            columns[name] = Column(mark["table"] if mark else None, mark["type"] if mark else None, fills_itself)
        return columns

    def sql(self, statement: str, *values: object) -> CursorResult[Any]:
        return self.connection.exec_driver_sql(statement, values)

    @property
    def schema(self) -> str | None:
        return None

    def table(self, name: str) -> str:
        return ".".join(self.quoted(part) for part in (self.schema, name) if part)

    def names(self, columns: Iterable[str]) -> str:
        return ", ".join(map(self.quoted, columns))

    def column_type(self, table: Table, column: str) -> str:
        return self.type_of(table.columns[column])

    def type_of(self, kind: DuckDBPyType) -> str:
        return self.types[kind.id]

    def mark(self, table: Table, column: str) -> str:
        return f"Filled by untemplate [{table.id} {self.column_type(table, column)}]."

    def create(self, name: str, table: Table, options: str = "") -> None:
        columns = ", ".join(self.definition(table, column) for column in table.columns)
        self.sql(f"CREATE TABLE {self.table(name)} ({columns}, PRIMARY KEY ({self.names(table.key)})) {options}")

    def alter(self, name: str, change: Change) -> None:
        clauses = [f"DROP COLUMN {self.quoted(column)}" for column in change.dropped]
        clauses += [clause for column in change.retyped for clause in self.retyping(change.table, column)]
        clauses += [f"ADD COLUMN {self.definition(change.table, column)}" for column in change.added]
        for clause in clauses:
            self.sql(f"ALTER TABLE {self.table(name)} {clause}")

    def load(self, into: str, table: Table) -> None:
        """`into` is a table's name in SQL."""
        place = "?" if self.connection.dialect.paramstyle == "qmark" else "%s"
        places = ", ".join([place] * len(table.columns))
        for rows in table.rows():
            insert = f"INSERT INTO {into} ({self.names(table.columns)}) VALUES ({places})"
            self.connection.exec_driver_sql(insert, rows)

    def check_name(self, name: str) -> None:  # noqa: B027 (most databases refuse a bad name themselves)
        """Refuse a name that the database would change."""

    @abstractmethod
    def begin(self, merged: Table) -> None:
        """Set the session up, and wait for any other delivery of this table."""

    @abstractmethod
    def describe(self, table: str) -> Iterable[Sequence[Any]]:
        """Each column's name, its comment, and whether it fills itself."""

    @abstractmethod
    def definition(self, table: Table, column: str) -> str: ...

    @abstractmethod
    def retyping(self, table: Table, column: str) -> list[str]:
        """The clauses of ALTER TABLE that give an empty column its new type."""

    @abstractmethod
    def views_using(self, table: str, column: str | None) -> list[str]: ...

    @abstractmethod
    def referring_tables(self, table: str) -> list[str]:
        """Those whose foreign keys act when the table's rows are deleted."""


def _was_made_as(columns: dict[str, Column], expected_id: str) -> bool:
    return ENTITY_ID in columns and columns[ENTITY_ID].table_id == expected_id


def views_naming(views: Iterable[Sequence[str]], table: str, column: str | None) -> list[str]:
    """Of pairs of a view and its SQL, for databases that record no dependencies. It errs towards too many."""
    words = [word for name in (table, column or "") for word in re.findall(r"\w+", name.casefold())]
    return [view for view, sql in views if set(re.findall(r"\w+", sql.casefold())).issuperset(words)]
