"""The fields of an entity."""

from collections.abc import Mapping
from typing import Literal

from pydantic import BaseModel, ConfigDict

FieldType = Literal["text", "id", "number", "money", "date", "phone", "url"]


class Strict(BaseModel):
    """A model that refuses unknown keys."""

    model_config = ConfigDict(extra="forbid", frozen=True)


class Field(Strict):
    type: FieldType = "text"
    core: bool = False
    many: bool = False
    aliases: tuple[str, ...] = ()


Fields = Mapping[str, Field]


def core_fields(fields: Fields) -> list[str]:
    """The fields that every record has: those marked core, or else the first."""
    return [name for name, field in fields.items() if field.core] or list(fields)[:1]
