"""The fields of an entity."""

from collections.abc import Mapping
from typing import Literal

from pydantic import BaseModel, ConfigDict

FieldType = Literal["text", "id", "number", "money", "date", "phone", "url", "records"]


class Strict(BaseModel):
    """A model that refuses unknown keys."""

    model_config = ConfigDict(extra="forbid", frozen=True)


class Field(Strict):
    type: FieldType = "text"
    core: bool = False
    many: bool = False
    aliases: tuple[str, ...] = ()
    prose: bool = False  # the value stands in running text
    fields: dict[str, "Field"] = {}  # of each child, in a records field
    prefer: tuple[str, ...] = ()  # sites whose value wins, best first


Fields = Mapping[str, Field]


def core_fields(fields: Fields) -> list[str]:
    """The fields that every record has: those marked core, or else the first."""
    return [name for name, field in fields.items() if field.core] or list(fields)[:1]


def leaf_fields(fields: Fields) -> dict[str, Field]:
    """The fields that hold values, named as in `facts`: a child's is like cast.name."""
    leaves: dict[str, Field] = {}
    for name, field in fields.items():
        leaves |= {f"{name}.{inner}": leaf for inner, leaf in field.fields.items()} or {name: field}
    return leaves
