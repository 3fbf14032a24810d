"""Arrow schemas of the merge stage."""

from collections.abc import Container

import pyarrow as pa

from untemplate.schemas.arrow.shared import MEMBERS
from untemplate.schemas.fields import Field, Fields

HASHED_MEMBERS = pa.schema([*MEMBERS, ("content_hash", pa.int64()), ("key_hash", pa.int64())])
"""MEMBERS with hashes of all of a record's values and of its ids or core fields."""

VALUES = pa.schema(
    [
        ("entity_id", pa.string()),
        ("field", pa.string()),
        ("value", pa.string()),  # as the page has it
        ("normalized", pa.string()),  # equal for equal values; null when the text holds no value of the field's type
        ("chosen", pa.bool_()),  # it is, or agrees with, the entity's value
        ("site", pa.string()),
        ("page", pa.string()),
        ("record", pa.int64()),
        ("rule_id", pa.string()),
        ("child", pa.int32()),  # the position of the merged child that it is of
        ("currency", pa.string()),  # of an amount, as an ISO code
    ]
)

SITE_AGREEMENT = pa.schema(
    [
        ("site", pa.string()),
        ("field", pa.string()),
        ("compared", pa.int64()),  # entities for which another site has the field too
        ("agreed", pa.int64()),  # those where another site has the same value
        ("agreement", pa.float64()),  # with the consensus, smoothed; null when nothing was compared
        ("weight", pa.float64()),  # of the site's vote
        ("unparsed", pa.int64()),  # values that are not of the field's type
    ]
)

DOUBTFUL = pa.schema(
    [
        ("left_entity_id", pa.string()),
        ("left_site", pa.string()),
        ("left_page", pa.string()),
        ("left_record", pa.int64()),
        ("right_entity_id", pa.string()),
        ("right_site", pa.string()),
        ("right_page", pa.string()),
        ("right_record", pa.int64()),
        ("probability", pa.float64()),
        ("merged", pa.bool_()),
        ("reason", pa.string()),
    ]
)

NOTES = pa.schema([("site", pa.string()), ("field", pa.string()), ("note", pa.string())])
"""Sentences for the user, on values whose notation was in doubt or that could not be read."""

_VALUE_TYPES = {
    "number": pa.float64(),
    "money": pa.float64(),
    "integer": pa.int64(),
    "boolean": pa.bool_(),
    "date": pa.date32(),
    "datetime": pa.timestamp("us"),
    "duration": pa.duration("us"),
}


def value_type(field: Field) -> pa.DataType:
    return _VALUE_TYPES.get(field.type, pa.string())


def currency_column(name: str) -> str:
    return f"{name}_currency"


def entity_schema(fields: Fields, mixed: Container[str] = ()) -> pa.Schema:
    """The merged table. The leaves in `mixed` have amounts in several currencies, and get a column for those."""
    return pa.schema([("entity_id", pa.string()), *_columns(fields, mixed)])


def _columns(fields: Fields, mixed: Container[str], prefix: str = "") -> list[tuple[str, pa.DataType]]:
    columns = []
    for name, field in fields.items():
        item = pa.struct(_columns(field.fields, mixed, f"{name}.")) if field.fields else value_type(field)
        columns.append((name, pa.list_(item) if field.many or field.fields else item))
    return columns + [(currency_column(name), pa.string()) for name in fields if prefix + name in mixed]
