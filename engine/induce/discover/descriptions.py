"""Columns and fields, as matching by meaning sees them."""

from collections.abc import Sequence

from untemplate.engine.induce.discover.columns import Column
from untemplate.engine.induce.meaning.matching import Described
from untemplate.engine.induce.meaning.profiles import Profile
from untemplate.schemas.fields import Fields, core_fields
from untemplate.schemas.records import Seed

# The column at this rank is half as prominent as the first.
HALF_PROMINENT = 10


def described_columns(columns: Sequence[Column]) -> list[Described]:
    return [
        Described(
            names=[column.label or column.name] if column.is_named else [],
            field=column.field,
            profile=Profile([value for found in column.values.values() for value in found]),
            is_name=column.heading,
            prominence=column.fill / (1 + rank / HALF_PROMINENT),
        )
        for rank, column in enumerate(columns)
    ]


def described_fields(fields: Fields, seeds: Sequence[Seed]) -> dict[str, Described]:
    return {
        name: Described(
            names=(name, *field.aliases),
            field=field,
            profile=Profile(sorted(value for seed in seeds for value in seed.values.get(name, ()))),
            is_name=name in core_fields(fields) and field.type == "text",
        )
        for name, field in fields.items()
    }
