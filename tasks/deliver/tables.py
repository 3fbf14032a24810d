"""The warehouse's side of a delivery: which tables go, and their values in forms that other databases read."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import cast

import pyarrow as pa
from duckdb import DuckDBPyConnection
from duckdb.sqltypes import DuckDBPyType

from untemplate.engine.tables.sql import identifier
from untemplate.schemas.fields import Fields
from untemplate.warehouse.workspace import digest

ENTITY_ID = "entity_id"
POSITION = "position"
# Large enough to hide the cost of a round trip, and small enough that the server works while the next is prepared.
BATCH_ROWS = 20_000


def table_id(entity: str, field: str = "") -> str:
    """Tells the children `cast` of the entity `film` from an entity `film_cast`, and both from a user's copy."""
    return digest(entity.casefold(), field.casefold())[:12]


@dataclass(frozen=True)
class PublishedTable:
    warehouse: DuckDBPyConnection
    name: str
    id: str
    key: tuple[str, ...]
    columns: dict[str, DuckDBPyType]

    @property
    def in_warehouse(self) -> str:
        return identifier(self.name)

    def count_rows(self) -> int:
        return len(self.warehouse.sql(f"FROM {self.in_warehouse}"))

    def batches(self, encode: Callable[[str, DuckDBPyType], str]) -> Iterator[pa.RecordBatch]:
        """In the order of the key, which an index takes fastest. `encode` gives the SQL that converts a column."""
        values = ", ".join(encode(identifier(name), kind) for name, kind in self.columns.items())
        select = f"SELECT {values} FROM {self.in_warehouse} ORDER BY {', '.join(self.key)}"
        yield from self.warehouse.sql(select).to_arrow_reader(BATCH_ROWS)

    def rows(self) -> Iterator[list[tuple[object, ...]]]:
        """In batches, as numbers and text alone."""
        for batch in self.batches(as_number_or_text):
            yield list(zip(*(column.to_pylist() for column in batch.columns), strict=True))


def published_tables(warehouse: DuckDBPyConnection, entity: str, fields: Fields) -> list[PublishedTable]:
    """The merged table, then its child tables."""

    def described(name: str, field: str, key: tuple[str, ...]) -> PublishedTable:
        rows = warehouse.sql(f"FROM {identifier(name)}")
        return PublishedTable(
            warehouse, name, table_id(entity, field), key, dict(zip(rows.columns, rows.types, strict=True))
        )

    nested = [name for name, field in fields.items() if field.type == "records"]
    children = [described(f"{entity}_{name}", name, (ENTITY_ID, POSITION)) for name in nested]
    return [described(entity, "", (ENTITY_ID,)), *children]


def item_type(kind: DuckDBPyType) -> DuckDBPyType:
    return cast(DuckDBPyType, kind.children[0][1])


def as_number_or_text(value: str, kind: DuckDBPyType) -> str:
    if kind.id == "list":
        return f"to_json({_portable(value, kind)})::VARCHAR"
    return f"{value}::VARCHAR" if kind.id in ("date", "timestamp") else _portable(value, kind)


def _portable(value: str, kind: DuckDBPyType) -> str:
    """A duration becomes seconds, which every database and JSON can compare and add."""
    match kind.id:
        case "varchar":
            return without_nul(value)
        case "interval":
            return f"epoch({value})"
        case "list":
            return f"list_transform({value}, lambda item: {_portable('item', item_type(kind))})"
        case "struct":
            members = [(identifier(name), cast(DuckDBPyType, inner)) for name, inner in kind.children]
            packed = (f"{name} := {_portable(f'({value}).{name}', inner)}" for name, inner in members)
            return f"struct_pack({', '.join(packed)})"
        case _:
            return value


def without_nul(text: str) -> str:
    """PostgreSQL refuses the character, and SQLite's functions stop at it. HTML reads it as U+FFFD too."""
    return f"replace({text}, chr(0), chr(65533))"
