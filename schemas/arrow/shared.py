"""Arrow schemas of the tables that several stages share."""

import pyarrow as pa

FACTS = pa.schema(
    [
        ("site", pa.string()),
        ("page", pa.string()),  # for a table source, the file's name
        ("record", pa.int64()),
        ("field", pa.string()),
        ("value", pa.string()),
        ("rule_id", pa.string()),  # null in a table source
        ("position", pa.int32()),  # order within a many-valued field
        ("stale", pa.bool_()),  # kept from an earlier run while the site cannot be read
        ("child", pa.int32()),  # which child of a records field, from 0; null for the record's own values
        ("link", pa.string()),  # for a list's row, the page of the same site that gives its record in full
        ("confidence", pa.float64()),  # of a fact in prose; any other has that of its rule
        ("sentence", pa.string()),  # that a fact in prose stands in
        ("record_id", pa.int64()),  # the record's identity on its site, the same from run to run
        ("child_id", pa.int64()),  # likewise, of a child within its record
    ]
)

RECORD_IDS = ("site", "page", "record", "record_id")
"""The columns of FACTS that say which record stands at each place."""


def conformed(table: pa.Table, schema: pa.Schema) -> pa.Table:
    """The table in the schema's order and types, with nulls in the columns that it lacks."""
    columns = [table[name] if name in table.column_names else pa.nulls(len(table)) for name in schema.names]
    return pa.table(columns, names=schema.names).cast(schema)


MEMBERS = pa.schema(
    [
        ("entity_id", pa.string()),
        ("site", pa.string()),
        ("page", pa.string()),
        ("record", pa.int64()),
        ("probability", pa.float64()),  # of the record's best link into the entity; null when alone
    ]
)

RULES = pa.schema(
    [
        ("rule_id", pa.string()),
        ("site", pa.string()),
        ("template_id", pa.string()),
        ("field", pa.string()),
        ("support", pa.int64()),
        ("confidence", pa.float64()),
        ("basis", pa.string()),
        ("description", pa.string()),
    ]
)

LINKS = pa.schema(
    [
        ("left_site", pa.string()),
        ("left_page", pa.string()),
        ("left_record", pa.int64()),
        ("right_site", pa.string()),
        ("right_page", pa.string()),
        ("right_record", pa.int64()),
        ("same", pa.bool_()),
    ]
)
"""Pairs of records that a reviewer called the same entity, or different ones."""
