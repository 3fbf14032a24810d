"""Arrow schemas of the merge stage."""

import pyarrow as pa

from untemplate.schemas.fields import Fields
from untemplate.schemas.tables import MEMBERS

HASHED_MEMBERS = pa.schema([*MEMBERS, ("content_hash", pa.int64()), ("key_hash", pa.int64())])
"""MEMBERS with hashes of all of a record's values and of its ids or core fields. By these the next run knows it."""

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

_COLUMN_TYPES = {"number": pa.float64(), "money": pa.float64(), "date": pa.date32()}


def entity_schema(fields: Fields) -> pa.Schema:
    columns = [("entity_id", pa.string())]
    for name, field in fields.items():
        item = _COLUMN_TYPES.get(field.type, pa.string())
        columns.append((name, pa.list_(item) if field.many else item))
    return pa.schema(columns)
