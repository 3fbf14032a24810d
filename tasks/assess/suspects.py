"""The queue of suspects: facts and merges that are most likely wrong. It is for mending, not for measuring."""

import hashlib
from collections.abc import Iterator, Sequence
from typing import Any

import duckdb
import pyarrow as pa

from untemplate.schemas.fields import Fields, core_fields, leaf_fields
from untemplate.schemas.records import REVIEWS
from untemplate.schemas.review import SUSPECTS, Item, Record
from untemplate.warehouse.verdicts.records import Place, snapshots

# A few verdicts settle a rule, so a long run of one site and field would only bury the others.
PER_RULE = 5
PER_STRATUM = 10
MOST_MERGES = 100
# Fewer values than this have no norm to depart from.
FEWEST_VALUES = 20
# A median keeps all its values in memory, and about this many settle it.
ENOUGH_VALUES = 50_000
# In robust standard deviations of the logarithm; Iglewicz and Hoaglin's 3.5, raised as real columns have long tails.
FAR = 5.0
# The least spread allowed for: with it, a column of equal values flags only one about three times as large.
LEAST_SPREAD = 0.2
# Ids and phones have one shape when this share of them is written alike.
USUAL_SHAPE = 0.9

Row = dict[str, Any]

_TYPES = pa.schema({"field": pa.string(), "type": pa.string()})
_FACT = "site, page, record, field, value, rule_id"
_OPEN = "CREATE TEMP VIEW open AS FROM entity_values ANTI JOIN judged USING (site, page, record, field, value)"

# Judged facts keep their turn here, so that a rule's questions come to an end.
_BY_MEANING = f"""
    SELECT {_FACT}, 'No known record confirms this rule: it was matched to the field by meaning.' AS reason
    FROM (
        SELECT {_FACT}, row_number() OVER (PARTITION BY rule_id ORDER BY md5(page || value), record) AS turn
        FROM facts WHERE list_contains($rules::VARCHAR[], rule_id) QUALIFY turn <= {PER_RULE}
    ) ANTI JOIN judged USING (site, page, record, field, value)
    ORDER BY turn, list_position($rules::VARCHAR[], rule_id)
"""

# Where a site mostly agrees with the others, a lost vote is a surprise. Where it seldom does, as with prices, less so.
# An amount in another currency is no disagreement.
_DISAGREEMENTS = f"""
    WITH lost AS MATERIALIZED (
        FROM open WHERE NOT chosen AND normalized IS NOT NULL AND rule_id IS DISTINCT FROM '{REVIEWS}'
    ), won AS (
        SELECT entity_id, field, child AS won_child, min((site, value)) AS winner, min(currency) AS won_currency
        FROM entity_values SEMI JOIN lost USING (entity_id, field) WHERE chosen GROUP BY ALL
    )
    SELECT {_FACT}, format('{{}} has “{{}}” instead.', winner[1], winner[2]) AS reason,
        2 * agreed > compared AS exceptional,
        row_number() OVER (PARTITION BY site, field ORDER BY md5(page || value), record) AS turn
    FROM lost JOIN won USING (entity_id, field) LEFT JOIN site_agreement USING (site, field)
    WHERE child IS NOT DISTINCT FROM won_child AND coalesce(currency = won_currency, true)
    QUALIFY turn <= {PER_STRATUM} ORDER BY turn, agreement DESC NULLS LAST, site, field
"""

_OUTLIERS = f"""
    WITH totals AS MATERIALIZED (
        SELECT site, field, count(*) AS total FROM entity_values GROUP BY ALL
    ), measured AS NOT MATERIALIZED (
        SELECT {_FACT}, total, type, normalized, type IN ('number', 'integer', 'money') AS numeric,
            ln(1 + CASE WHEN numeric THEN abs(try_cast(normalized AS DOUBLE)) ELSE length(value) END) AS size,
            CASE WHEN type IN ('id', 'phone') THEN
                regexp_replace(regexp_replace(value, '\\pL+', 'a', 'g'), '\\d+', '9', 'g') END AS shape
        FROM open JOIN types USING (field) JOIN totals USING (site, field) WHERE rule_id IS DISTINCT FROM '{REVIEWS}'
    ), norms AS (
        SELECT site, field, median(size) AS middle, greatest(1.4826 * mad(size), {LEAST_SPREAD}) AS spread
        FROM measured WHERE isfinite(size) AND hash(page, record) % (1 + total // {ENOUGH_VALUES})::UBIGINT = 0
        GROUP BY ALL HAVING count(*) >= {FEWEST_VALUES}
    ), shapes AS (
        SELECT site, field, shape AS usual, min(value) AS example FROM measured WHERE type IN ('id', 'phone')
        GROUP BY site, field, shape
        QUALIFY count(*) >= greatest({FEWEST_VALUES}, {USUAL_SHAPE} * sum(count(*)) OVER (PARTITION BY site, field))
    ), flagged AS (
        SELECT {_FACT}, abs(size - middle) / spread AS distance, CASE
            WHEN normalized IS NULL THEN format('This is not a value of the type {{}}.', type)
            WHEN distance > {FAR} AND numeric THEN
                format('Far from the usual value on this site, about {{:,.0f}}.', exp(middle) - 1)
            WHEN distance > {FAR} THEN
                format('Far from the usual length on this site, about {{:.0f}} characters.', exp(middle) - 1)
            WHEN shape <> usual THEN format('Most values on this site look like “{{}}”.', example)
        END AS reason, 2 * count(*) OVER (PARTITION BY site, field) < total AS exceptional
        FROM measured LEFT JOIN norms USING (site, field) LEFT JOIN shapes USING (site, field)
        WHERE reason IS NOT NULL QUALIFY row_number() OVER (PARTITION BY site, field, value ORDER BY page, record) = 1
    )
    SELECT {_FACT}, reason, exceptional, row_number() OVER (
        PARTITION BY site, field ORDER BY distance DESC NULLS FIRST, page, record, value
    ) AS turn
    FROM flagged QUALIFY turn <= {PER_STRATUM} ORDER BY turn, site, field
"""


def _rows(db: duckdb.DuckDBPyConnection, kind: str, query: str, **settings: object) -> list[Row]:
    return [row | {"kind": kind} for row in db.sql(query, params=settings).to_arrow_table().to_pylist()]


def _merges(db: duckdb.DuckDBPyConnection, judged: pa.Table) -> Iterator[Row]:
    settled = {frozenset(_places(row)) for row in judged.to_pylist() if row["other_site"] is not None}
    for pair in db.table("doubtful").limit(MOST_MERGES + len(settled)).to_arrow_table().to_pylist():
        reason = f"{'Merged' if pair['merged'] else 'Kept apart'} for now: {pair['reason']}"
        row = {"kind": "merge", "reason": reason, "field": None, "value": None, "rule_id": None}
        for part in Place._fields:
            row |= {part: pair[f"left_{part}"], f"other_{part}": pair[f"right_{part}"]}
        if frozenset(_places(row)) not in settled:
            yield row


def _places(row: Row) -> list[Place]:
    sides = ("", "other_") if row.get("other_site") is not None else ("",)
    return [Place(*(row[side + part] for part in Place._fields)) for side in sides]


def _item(row: Row, records: Sequence[Record]) -> Item:
    identity = repr([row["field"], row["value"], [(r.site, r.page, sorted(r.values.items())) for r in records]])
    children = records[0].children.get(row["field"], {})
    return Item(
        id="x" + hashlib.sha256(identity.encode()).hexdigest()[:16],
        queue="suspects",
        record=records[0],
        other=records[1] if records[1:] else None,
        child=next((child for child, texts in children.items() if row["value"] in texts), None),
        exceptional=bool(row.get("exceptional")),
        **{name: row[name] for name in ("field", "value", "rule_id", "reason")},
    )


def find_suspects(
    db: duckdb.DuckDBPyConnection, by_meaning: Sequence[str], fields: Fields, judged: pa.Table
) -> pa.Table:
    """SUSPECTS among `facts` and the merge stage's tables, without those in `judged`, the REVIEWS table."""
    leaves = leaf_fields(fields)
    db.register("types", pa.table([list(leaves), [field.type for field in leaves.values()]], schema=_TYPES))
    db.register("judged", judged)
    db.execute(_OPEN)
    rows = [
        *(_rows(db, "meaning", _BY_MEANING, rules=list(by_meaning)) if by_meaning else ()),
        *_merges(db, judged),
        *_rows(db, "outlier", _OUTLIERS),
        *_rows(db, "disagreement", _DISAGREEMENTS),
    ]
    records = snapshots(db, (place for row in rows for place in _places(row)), core_fields(fields))
    suspects: dict[str, Row] = {}
    for row in rows:
        item = _item(row, [records[place] for place in _places(row)])
        stored = {"item_id": item.id, "position": len(suspects), "item": item.model_dump_json(exclude_defaults=True)}
        suspects.setdefault(item.id, row | stored)
    return pa.Table.from_pylist(list(suspects.values()), SUSPECTS)
