"""Bringing the rows of one table up to date by their key. Only what differs is written, and only in our columns."""

from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy.exc import IntegrityError

from untemplate.tasks.deliver.children import Place, former_column, new_positions
from untemplate.tasks.deliver.database import Database, TableChange
from untemplate.tasks.deliver.errors import DeliveryError
from untemplate.tasks.deliver.tables import ENTITY_ID, POSITION


class Refresh:
    """Making one loads the new rows beside the table, and changes nothing yet."""

    def __init__(self, database: Database, change: TableChange, delivered: Collection[str]) -> None:
        """`delivered` names all the tables of this delivery."""
        self.database, self.change, self.table = database, change, change.table
        self.target, self.incoming = database.table(self.table.name), database.stage(self.table)
        self.fields = [name for name in self.table.columns if name not in self.table.key]
        self.users_columns = [
            name for name, column in change.found.items() if not column.table_id and not column.is_computed
        ]
        self.same_key = " AND ".join(f"{self._old(name)} = {self._new(name)}" for name in self.table.key)
        self.is_leaving = f"NOT EXISTS (SELECT 1 FROM {self.incoming} WHERE {self.same_key})"
        self.had, staying = self._count_rows()
        self.leaving, self.arriving = self.had - staying, self.table.count_rows() - staying
        self.keys = [key for key in database.foreign_keys_to(self.table.name) if key.table not in delivered]
        has_followers = bool(self.users_columns or self.keys) and POSITION in self.table.key
        self.moves = self._find_moves() if has_followers else {}

    def _count_rows(self) -> tuple[int, int]:
        """Those in the target, and those of them that stay. One join here can spare two later."""
        joined = f"{self.target} LEFT JOIN {self.incoming} ON {self.same_key}"
        counted = self.database.sql(f"SELECT count(*), count({self._new(ENTITY_ID)}) FROM {joined}")
        had, staying = list(counted.one())
        return had, staying

    def counts(self, table: str, columns: Sequence[str] = (), condition: str = "1 = 1") -> list[int]:
        """How many rows there are, and then how many values each column has."""
        counts = ", ".join(f"count({counted})" for counted in ("*", *map(self.database.quoted, columns)))
        return list(self.database.sql(f"SELECT {counts} FROM {table} WHERE {condition}").one())

    def remove_rows(self) -> bool:
        """Returns whether any left or moved."""
        if not self.moves and not self.leaving:
            return False
        if self.moves:
            self._move_children()
        self._refuse_to_cascade()
        if self.users_columns:
            self._note_lost_values()
        self.database.sql(f"DELETE FROM {self.target} WHERE {self.is_leaving}")
        return True

    def write_rows(self, after_removals: bool) -> None:
        """A removal from any table may have cascaded to rows of this one, which then arrive anew."""
        database = self.database
        for name in map(database.quoted, self.change.emptied):
            database.sql(f"UPDATE {self.target} SET {name} = NULL WHERE {name} IS NOT NULL")
        if self.fields:
            self._update_rows()
        if not self.arriving and not after_removals:
            return
        columns = database.names(self.table.columns)
        database.sql(f"""
            INSERT INTO {self.target} ({columns}) SELECT {columns} FROM {self.incoming}
            WHERE NOT EXISTS (SELECT 1 FROM {self.target} WHERE {self.same_key})""")

    def _update_rows(self) -> None:
        new_values = {name: self._new(name) for name in self.fields}
        self.database.sql("SAVEPOINT updating")
        try:
            self._update(new_values)
        except IntegrityError:
            # A unique index is checked row by row, so a value that passes to another row must leave its old one first.
            self.database.sql("ROLLBACK TO SAVEPOINT updating")
            for name in self.fields:
                self._update({name: "NULL"})
            self._update(new_values)

    def _update(self, values: dict[str, str]) -> None:
        differs = " OR ".join(self.database.differ(self._old(name), self._new(name)) for name in values)
        self.database.update(self.target, self.incoming, values, f"{self.same_key} AND ({differs})")

    def _read(self, table: str, columns: Sequence[str]) -> dict[str, Sequence[Any]]:
        names = [*self.table.key, *columns]
        rows = self.database.sql(f"SELECT {self.database.names(names)} FROM {table} ORDER BY 1, 2").all()
        return {name: [row[at] for row in rows] for at, name in enumerate(names)}

    def _find_moves(self) -> dict[Place, int | None]:
        """The new position of each child that has another one, or None if it is gone."""
        change = self.change
        gone, fresh = [*change.retyped, *change.dropped, *change.emptied], {*change.retyped, *change.added}
        kept = [name for name in self.fields if name not in fresh]
        old, new = self._read(self.target, [*kept, *gone]), self._read(self.incoming, self.fields)
        former = {name: old[name] for name in gone}
        pairs = {}
        for name in (*self.table.key, *self.fields):
            old_name = former_column(new[name], former) if name in fresh else name
            if old_name:
                pairs[name] = old_name
        if len(pairs) == len(self.table.key):
            return {}
        old_rows = list(zip(*(old[name] for name in pairs.values()), strict=True))
        new_rows = list(zip(*(new[name] for name in pairs), strict=True))
        return {place: to for place, to in new_positions(old_rows, new_rows).items() if to != place[1]}

    def _move_children(self) -> None:
        """Move each row to its child's new position, or the user's values and references would pass to a neighbour."""
        # Rows first step aside, to below zero, since no two may share a position. Those that stay there are leaving.
        aside = [(-1 - position, entity, position) for entity, position in self.moves]
        back = [(to, entity, -1 - position) for (entity, position), to in self.moves.items() if to is not None]
        self.database.move_children(self.table.name, aside + back)

    def _refuse_to_cascade(self) -> None:
        quoted = self.database.quoted
        for key in self.keys:
            refers = " AND ".join(f"referring.{quoted(its)} = {self._old(ours)}" for its, ours in key.columns)
            joined = f"{key.in_sql} AS referring JOIN {self.target} ON {refers}"
            found = f"SELECT {self._old(ENTITY_ID)} FROM {joined} WHERE {self.is_leaving} LIMIT 1"
            if entity := self.database.sql(found).scalar():
                raise DeliveryError(
                    f'a foreign key of "{key.table}" refers to a row that leaves "{self.table.name}" ({entity}). '
                    "Delete the rows that refer to it, or drop the foreign key; entity_id joins without it"
                )

    def _note_lost_values(self) -> None:
        _, *values = self.counts(self.target, self.users_columns, self.is_leaving)
        for name, count in zip(self.users_columns, values, strict=True):
            if count:
                self.database.notes.append(
                    f'Rows that left "{self.table.name}" took {count:,} of the values in your column "{name}" along.'
                )

    def _old(self, column: str) -> str:
        return f"{self.target}.{self.database.quoted(column)}"

    def _new(self, column: str) -> str:
        return f"{self.incoming}.{self.database.quoted(column)}"
