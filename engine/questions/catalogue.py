"""What a warehouse holds, as a question sees it."""

import re
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

from duckdb import DuckDBPyConnection

from untemplate.engine.tables.sql import entity_name, identifier
from untemplate.engine.values.folding import key
from untemplate.schemas.errors import InputError
from untemplate.schemas.fields import FieldType

NUMBERS = ("number", "integer", "money")
MOMENTS = ("date", "datetime")
# Enough of a field's values to see the unit that its pages write.
UNIT_SAMPLE = 200
_UNIT = re.compile(r"\d ?([^\d\s.,/]\S*)$")


class NotUnderstood(Exception):
    """The question is declined. The message is a sentence that says why."""


@dataclass(frozen=True)
class Column:
    field: str  # as in `facts`: cast.name
    name: str  # within its table
    parent: str | None  # the records field whose child table has it
    type: FieldType
    many: bool
    labels: tuple[str, ...]  # its name and aliases

    @property
    def is_ordered(self) -> bool:
        return self.type in (*NUMBERS, *MOMENTS, "duration")

    @property
    def is_text(self) -> bool:
        return self.type in ("text", "id", "phone", "url")

    @property
    def children(self) -> str | None:
        """The records field that it is, or is a part of."""
        return self.name if self.type == "records" else self.parent


class Catalogue:
    def __init__(self, db: DuckDBPyConnection) -> None:
        self.db, self.entity = db, entity_name(db)
        self.currencies = cache(self._currencies)
        fields = self.rows("FROM fields")
        nested = [row["field"] for row in fields if row["type"] == "records"]
        self.columns = tuple(_column(row, nested) for row in fields)
        own = [(row, column) for row, column in zip(fields, self.columns, strict=True) if not column.children]
        if not own:
            raise InputError("The warehouse has no fields to ask about. See `untemplate explain`.")
        # What an entity is called by: its first core text, if it has one.
        self.title = max(own, key=lambda pair: (pair[1].type == "text", pair[0]["core"]))[1]

    def rows(self, sql: str, *values: object) -> list[dict[str, Any]]:
        return list(self.db.sql(sql, params=values).to_arrow_table().to_pylist())

    def table(self, parent: str | None) -> str:
        """In SQL: the merged table, or a records field's child table."""
        return identifier(f"{self.entity}_{parent}" if parent else self.entity)

    def columns_of(self, parent: str | None) -> list[Column]:
        return [column for column in self.columns if column.parent == parent and column.type != "records"]

    def _currencies(self, column: Column) -> set[str]:
        if column.type != "money" or "currency" not in self.db.table("entity_values").columns:
            return set()
        found = self.rows("SELECT DISTINCT currency FROM entity_values WHERE field = ? AND chosen", column.field)
        return {row["currency"] for row in found if row["currency"]}

    @cached_property
    def units(self) -> dict[str, Column]:
        """The word after a field's numbers, such as kg, if its pages use only one."""
        units = {}
        for column in self.columns:
            if column.type in ("number", "integer"):
                texts = self.rows("SELECT value FROM entity_values WHERE field = ? LIMIT ?", column.field, UNIT_SAMPLE)
                written = {key(found[1]) for row in texts if (found := _UNIT.search(row["value"]))} - {""}
                if len(written) == 1:
                    units[written.pop()] = column
        return units


def _column(row: dict[str, Any], nested: list[str]) -> Column:
    parent = next((name for name in nested if row["field"].startswith(f"{name}.")), None)
    name = row["field"].removeprefix(f"{parent}.") if parent else row["field"]
    return Column(row["field"], name, parent, row["type"], row["many"], (name, *(row.get("aliases") or ())))
