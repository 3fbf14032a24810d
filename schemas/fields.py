"""The fields of an entity."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, field_validator, model_validator

from untemplate.schemas.field_names import names_among

FieldType = Literal[
    "text", "id", "number", "integer", "money", "boolean", "date", "datetime", "duration", "phone", "url", "records"
]

# The columns that a child table has besides its fields.
CHILD_TABLE_COLUMNS = ("entity_id", "position")

HOURS_AND_MINUTES = "%H:%M"
DURATION_FORMATS = (HOURS_AND_MINUTES, "%M:%S")


def _checked_format(format: str) -> str:
    example = 'such as "%d/%m/%Y" for 31/12/2024'
    if not re.search("%[YyG]", format):
        raise ValueError(f"has no year. Write it with %Y or %y, {example}")
    try:
        datetime.strptime(datetime(2024, 12, 31, tzinfo=UTC).strftime(format), format)
    except (ValueError, re.error) as error:
        raise ValueError(f"is not a date format ({error}). Write one {example}") from None
    return format


def _checked_field_format(format: str) -> str:
    return format if format in DURATION_FORMATS else _checked_format(format)


DateFormat = Annotated[str, AfterValidator(_checked_format)]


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
    unit: str | None = None  # of a number's column; values in other units are converted
    format: Annotated[str, AfterValidator(_checked_field_format)] | None = (
        None  # of values that cannot be read without it
    )

    @field_validator("aliases", "prefer", mode="before")
    @classmethod
    def _one_or_more(cls, names: object) -> object:
        return (names,) if isinstance(names, str) else names

    @model_validator(mode="after")
    def _keys_suit_the_type(self) -> "Field":
        if self.unit is not None and self.type not in ("number", "integer"):
            raise ValueError('has a unit, so it needs type = "number"')
        if self.format is not None and (self.type == "duration") != (self.format in DURATION_FORMATS):
            raise ValueError('has a format that does not suit its type. A duration takes "%H:%M" or "%M:%S"')
        if self.format is not None and self.type not in ("date", "datetime", "duration"):
            raise ValueError('has a format, so it needs type = "date" or type = "datetime"')
        if self.type != "records":
            if self.fields:
                raise ValueError('has fields of its own, so it needs type = "records"')
            return self
        if not self.fields:
            raise ValueError("does not say what a child holds. Add, for example, fields = { name = {}, role = {} }")
        if self.core:
            raise ValueError("cannot be core, since a record may have no children. Make one of its own values core")
        if self.prose:
            raise ValueError("cannot be prose, since it holds records. Remove prose = true")
        seen = set()
        for name, child in self.fields.items():
            if child.type == "records":
                raise ValueError(
                    f'has the records field "{name}" inside it, but records nest only one level deep. '
                    "Make that a field with many = true, or a records field of the entity"
                )
            if not name.strip() or name.casefold() in CHILD_TABLE_COLUMNS:
                raise ValueError(f'cannot have a field named "{name}": its table needs that name. Give it another')
            if name.casefold() in seen:
                raise ValueError(f'uses the name "{name}" twice. Give each field its own name')
            seen.add(name.casefold())
        return self


Fields = Mapping[str, Field]


def core_fields(fields: Fields) -> list[str]:
    """The fields by which a record is called: those marked core, or else the first that holds values.

    Unless they are marked, a record may lack them. See `identifying_fields`.
    """
    return required_fields(fields) or [name for name, field in fields.items() if field.type != "records"][:1]


def required_fields(fields: Fields) -> list[str]:
    """The fields without which there is no record: those marked core."""
    return [name for name, field in fields.items() if field.core]


def naming_fields(fields: Fields) -> list[str]:
    """The core fields and, unless those are marked, the record's other names, such as its title in English."""
    core = core_fields(fields)
    if required_fields(fields) or not core:
        return core
    texts = [name for name, field in fields.items() if field.type == "text" and not field.many and not field.prose]
    return list(dict.fromkeys(core + names_among(texts, core[0])))


def identifying_fields(fields: Fields) -> list[str]:
    """The fields that say which thing a record is, best first. A record needs one, and all `required_fields`.

    They are the fields marked core, or else the first field, the record's other names and its ids.
    """
    ids = [name for name, field in fields.items() if field.type == "id"]
    return required_fields(fields) or list(dict.fromkeys(naming_fields(fields) + ids))


def leaf_fields(fields: Fields) -> dict[str, Field]:
    """The fields that hold values, named as in `facts`: a child's is like cast.name."""
    leaves: dict[str, Field] = {}
    for name, field in fields.items():
        leaves |= {f"{name}.{inner}": leaf for inner, leaf in field.fields.items()} or {name: field}
    return leaves
