"""Arrow schemas of the page store and of what is read from it."""

import pyarrow as pa

MOMENT = pa.timestamp("ms")  # in UTC; a zoned column would need pytz in every DuckDB client

PAGE_SHARD = pa.schema(
    [
        ("page", pa.string()),
        ("body", pa.large_binary()),  # the original bytes
        ("content_type", pa.string()),
        ("headers", pa.map_(pa.string(), pa.string())),
        ("fetched_at", MOMENT),
    ]
)

PAGE_INDEX = pa.schema(
    [
        ("page", pa.string()),  # unique within the site
        ("name", pa.string()),  # as its source calls it
        ("stamp", pa.string()),  # of the file that it came from; null for a crawled page
        ("status", pa.string()),  # null for a page that arrived whole, else skipped, failed or gone
        ("reason", pa.string()),
        ("digest", pa.string()),
        ("shard", pa.string()),  # null when there is no stored copy
        ("row", pa.int32()),
        ("size", pa.int64()),
        ("fetched_at", MOMENT),
    ]
)
"""The current version of each page of one site."""

PAGE_FACT = pa.struct(
    [
        ("record", pa.int64()),
        ("field", pa.string()),
        ("value", pa.string()),
        ("rule_id", pa.string()),
        ("position", pa.int32()),
        ("child", pa.int32()),
        ("confidence", pa.float64()),
        ("sentence", pa.string()),
        ("current", pa.string()),  # the current price, if the value is some other amount; empty if the page has none
    ]
)

READINGS = pa.schema(
    [
        ("template_id", pa.string()),
        ("signature", pa.string()),  # of a page that fits no template
        ("relevance", pa.float64()),
        ("language", pa.string()),
        ("fault", pa.string()),  # why the page could not be read
        ("records", pa.int64()),
        ("facts", pa.list_(PAGE_FACT)),
        ("links", pa.list_(pa.list_(pa.string()))),  # of each row of a list
        ("addresses", pa.list_(pa.string())),  # that a detail page goes by
    ]
)
"""What a wrapper read from one shard, row for row."""

PAGES = pa.schema(
    [
        ("site", pa.string()),
        ("page", pa.string()),
        ("template_id", pa.string()),
        ("status", pa.string()),
        ("reason", pa.string()),
        ("records", pa.int64()),
        ("relevance", pa.float64()),
        ("class", pa.string()),
        ("digest", pa.string()),
        ("fetched_at", MOMENT),
        ("language", pa.string()),  # as the page declares it, such as de-CH
    ]
)

DOCUMENT_READINGS = pa.schema([("title", pa.string()), ("text", pa.string()), ("reason", pa.string())])
"""`reason` says why a page has no title and text."""

DOCUMENTS = pa.schema([("site", pa.string()), ("page", pa.string()), *DOCUMENT_READINGS])
