"""The random sample, stratified by site and field.

A fact's random number is a hash of the fact, and each stratum gives its lowest numbers. So the sample is a simple
random one within a stratum, yet stays the same from run to run wherever the facts do.
"""

import json
from collections.abc import Mapping, Sequence

import duckdb
import pyarrow as pa

from untemplate.schemas.arrow.shared import FACTS
from untemplate.schemas.review import REVIEW_FORMAT, REVIEW_SAMPLE, Item, Record, Verdict
from untemplate.warehouse.verdicts.log import read_stored
from untemplate.warehouse.verdicts.records import Place, live_rules, snapshots
from untemplate.warehouse.workspace import Workspace

# Thirty right values in a row bound a stratum's error rate at about 10%; reviewers may stop sooner.
PER_STRATUM = 30
# Numbering millions of facts takes minutes, so a huge stratum is first thinned to a random share of its records.
HUGE_STRATUM, THINNED_STRATUM = 250_000, 10_000
DRAW_FILE = "reviews/draw.json"

_SALTS = pa.schema([("site", pa.string()), ("field", pa.string()), ("salt", pa.string())])
_RENAMED = pa.schema([("field", pa.string()), ("drawn_as", pa.string())])

# A fact is known by its value and page, not its row, which shifts. The record's name parts equal values on a page.
_QUERY = """
    WITH unspent AS NOT MATERIALIZED (FROM facts ANTI JOIN spent USING (site, page, record, field)), strata AS (
        SELECT site, field, count(*) AS population,
            CASE WHEN population > $huge THEN 2 ** floor(log2(population / $thinned)) ELSE 1 END::UBIGINT AS one_in
        FROM unspent GROUP BY site, field
    ), candidates AS MATERIALIZED (
        SELECT site, page, record, field, child, position, value, rule_id, population
        FROM unspent JOIN strata USING (site, field) WHERE hash($draw, site, page, record) % one_in = 0
    ), names AS (
        SELECT site, page, record, bit_xor(md5_number_lower(value)) AS name
        FROM facts SEMI JOIN candidates USING (site, page, record)
        WHERE list_contains($core::VARCHAR[], field) GROUP BY ALL
    ), frame AS (
        SELECT candidates.*, CASE WHEN count(*) OVER (PARTITION BY site, page, field, value) > 1 THEN name END AS twin
        FROM candidates LEFT JOIN names USING (site, page, record)
    ), numbered AS (
        SELECT site, page, record, field, child, value, rule_id, population, md5_number_lower(concat_ws(
            chr(31), $draw::VARCHAR, salt, site, page, coalesce(drawn_as, field), value, twin,
            row_number() OVER (PARTITION BY site, page, field, value, twin ORDER BY record, child, position)
        )) AS lot
        FROM frame LEFT JOIN salts USING (site, field) LEFT JOIN renamed USING (field)
    ), drawn AS (
        SELECT *, row_number() OVER (PARTITION BY site, field ORDER BY lot) AS turn
        FROM numbered QUALIFY turn <= $size
    )
    SELECT printf('s%016x', lot) AS item_id, site, page, record, field, child, value, rule_id, population FROM drawn
    ORDER BY turn, list_contains($first::VARCHAR[], rule_id) DESC NULLS LAST, population DESC, site, field
"""


def draw_number(workspace: Workspace, redraw: bool) -> int:
    number = int(read_stored(workspace, DRAW_FILE)["draw"]) if workspace.exists(DRAW_FILE) else 0
    if redraw:
        number += 1
        workspace.write_bytes(DRAW_FILE, json.dumps({"format": REVIEW_FORMAT, "draw": number}).encode())
    return number


def _after_mending(live: set[str], judged: Sequence[tuple[Verdict, Record | None]]) -> tuple[pa.Table, pa.Table]:
    """New random numbers for each stratum that feedback has mended, and the facts that did the mending.

    Those facts are right by construction, so they would flatter the new rule.
    """

    def retired(item: Item) -> bool:
        return item.rule_id is not None and item.rule_id not in live

    def mended(item: Item, now: Record | None) -> bool:
        if now is None:
            return retired(item)
        field = item.field or ""
        page_changed = item.rule_id is not None and now.rules.get(field) == item.rule_id
        return not page_changed and not any(name == field and item.value in texts for name, _, texts in now.cells())

    faults = {v.item.id: v.item for v, now in judged if v.answer == "wrong" and mended(v.item, now)}
    # The salt names the faulty rules, not the verdicts, so that it holds when a judged page later goes.
    causes: dict[tuple[str, str | None], set[str]] = {}
    for item in faults.values():
        causes.setdefault((item.record.site, item.field), set()).add(item.rule_id or item.id)
    salts = [{"site": site, "field": field, "salt": " ".join(sorted(ids))} for (site, field), ids in causes.items()]
    spent = [
        {"site": now.site, "page": now.page, "record": now.record, "field": item.field}
        for item, now in ((verdict.item, now) for verdict, now in judged)
        if now and (item.id in faults or (retired(item) and item.rule_id in causes.get((now.site, item.field), ())))
    ]
    return pa.Table.from_pylist(salts, _SALTS), pa.Table.from_pylist(spent, FACTS)


def draw_sample(
    db: duckdb.DuckDBPyConnection,
    core: Sequence[str],
    draw: int,
    judged: Sequence[tuple[Verdict, Record | None]] = (),
    first: Sequence[str] = (),
    drawn_as: Mapping[str, str] = {},
) -> pa.Table:
    """REVIEW_SAMPLE of `facts`, taking the strata in turn. In each turn, facts of the rules in `first` lead.

    A field in `drawn_as` draws under that earlier name, so that renaming it keeps its sample and the verdicts on it.
    """
    renamed = pa.table([list(drawn_as), list(drawn_as.values())], schema=_RENAMED)
    salts, spent = _after_mending(live_rules(db) if judged else set(), judged)
    for name, table in {"salts": salts, "spent": spent, "renamed": renamed}.items():
        db.register(name, table)
    settings = {"core": list(core), "draw": draw, "size": PER_STRATUM, "first": list(first)}
    settings |= {"huge": HUGE_STRATUM, "thinned": THINNED_STRATUM}
    rows = db.sql(_QUERY, params=settings).to_arrow_table().to_pylist()
    places = [Place(row["site"], row["page"], row["record"]) for row in rows]
    records = snapshots(db, places, core)
    for position, (row, place) in enumerate(zip(rows, places, strict=True)):
        fact = {name: row[name] for name in ("field", "child", "value", "rule_id")}
        item = Item(id=row["item_id"], queue="sample", record=records[place], **fact)
        row.update(position=position, item=item.model_dump_json(exclude_defaults=True))
    return pa.Table.from_pylist(rows, REVIEW_SAMPLE)
