"""The warehouse's tables about its runs, sites and fields."""

import pyarrow as pa

from untemplate.schemas.arrow.pages import MOMENT

RUNS = pa.schema(
    [
        ("run_id", pa.int64()),
        ("started_at", MOMENT),
        ("finished_at", MOMENT),
        ("entity", pa.string()),
        ("pages", pa.int64()),
        ("pages_parsed", pa.int64()),
        ("records", pa.int64()),
        ("entities", pa.int64()),
        ("changes", pa.int64()),
        ("alerts", pa.int64()),
        ("exit_status", pa.int64()),
        ("taxonomy", pa.list_(pa.string())),
    ]
)

CHANGES = pa.schema(
    [
        ("run_id", pa.int64()),
        ("entity_id", pa.string()),
        ("field", pa.string()),  # null for the entity as a whole
        ("change", pa.string()),  # added, changed or removed
        ("old_value", pa.string()),
        ("new_value", pa.string()),
    ]
)

ALERTS = pa.schema(
    [
        ("run_id", pa.int64()),
        ("raised_at", MOMENT),
        ("key", pa.string()),
        ("name", pa.string()),
        ("kind", pa.string()),
        ("site", pa.string()),
        ("page", pa.string()),
        ("entity_id", pa.string()),
        ("field", pa.string()),
        ("message", pa.string()),
        ("evidence", pa.string()),  # JSON
    ]
)

SITES = pa.schema(
    [
        ("site", pa.string()),
        ("kind", pa.string()),
        ("pages", pa.int64()),
        ("skipped", pa.int64()),
        ("templates", pa.int64()),
        ("seeds_matched", pa.int64()),
        ("fields", pa.list_(pa.string())),
        ("records", pa.int64()),
        ("stale", pa.int64()),
        ("healed", pa.bool_()),
        ("reason", pa.string()),
    ]
)

CHAIN = pa.schema(
    [("site", pa.string()), ("learned_from", pa.string()), ("seeds_matched", pa.int64()), ("round", pa.int64())]
)

FIELDS = pa.schema(
    [
        ("field", pa.string()),
        ("type", pa.string()),
        ("core", pa.bool_()),
        ("many", pa.bool_()),
        ("parent", pa.string()),
        ("aliases", pa.list_(pa.string())),
        ("unit", pa.string()),  # of a number, or the currency of amounts that all have one
    ]
)

SUGGESTED_FIELDS = pa.schema(
    [
        ("site", pa.string()),
        ("field", pa.string()),  # the name to add to [fields]
        ("label", pa.string()),  # the site's own word for it
        ("type", pa.string()),
        ("many", pa.bool_()),
        ("fill", pa.float64()),  # in the learning sample
        ("examples", pa.list_(pa.string())),
        ("rank", pa.int64()),
    ]
)
