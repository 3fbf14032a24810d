"""The merged table: searching it, and the sources of one entity."""

import duckdb

from untemplate.engine.tables.values import as_text
from untemplate.engine.values import find_spans, typed_key
from untemplate.engine.values.folding import key
from untemplate.review.desk import Desk
from untemplate.review.published import Json, quoted, rows
from untemplate.schemas.errors import InputError
from untemplate.schemas.fields import Fields, core_fields
from untemplate.schemas.review import Record
from untemplate.warehouse.verdicts import log
from untemplate.warehouse.verdicts.queues import with_digests
from untemplate.warehouse.verdicts.records import Place, snapshots

PAGE_ROWS = 50
# Each word is one more test on every value of the table. A longer query is found by its first words.
MOST_WORDS = 8
LONGEST_CELL = 200
# An entity with more records than this is a merge gone wild, and the page shows only the first.
MOST_SOURCES = 500

_MATCHES = """
    SELECT entity_id, bool_or({equal})::INT + bool_or(contains(normalized, $phrase))::INT AS closeness
    FROM entity_values WHERE {equal} OR {any} GROUP BY entity_id HAVING bool_or({equal}) OR ({all})
    UNION ALL SELECT entity_id, 2 FROM {table} WHERE entity_id = $query
"""


def _matches(query: str, fields: Fields, table: str) -> tuple[str, Json]:
    """SQL for the entities that have every word of the query in some value, or the whole query as a typed value."""
    values: Json = {"query": query, "phrase": key(query)}

    def bound(text: str) -> str:
        values[name := f"text{len(values)}"] = text
        return f"${name}"

    def written(word: str) -> str:
        return f"contains({'value' if word == word.upper() else 'lower(value)'}, {bound(word)})"

    def has(word: str) -> str:
        if not key(word):
            return written(word)
        # `normalized` is folded, so it finds Traditional Chinese by Simplified. A typed value's words are not in it.
        typed = ", ".join(bound(name) for name, field in fields.items() if field.type != "text")
        folded = f"contains(normalized, {bound(key(word))})"
        return f"({folded} OR (field IN ({typed}) AND {written(word)}))" if typed else folded

    tests = [has(word) for word in query.lower().split()[:MOST_WORDS]]
    equal = [
        f"(normalized = {bound(found)} AND field = {bound(name)})"
        for name, field in fields.items()
        if (0, len(query)) in find_spans(query, field.type) and (found := typed_key(query, field.type))
    ]
    parts = {"any": " OR ".join(tests), "all": " AND ".join(f"bool_or({test})" for test in tests)}
    return _MATCHES.format(equal=" OR ".join(equal) or "false", table=table, **parts), values


def _shown(value: object) -> list[str]:
    """A cell's values. A child is known by its first field."""
    values = value if isinstance(value, list) else [value]
    firsts = (next(filter(None, each.values()), None) if isinstance(each, dict) else each for each in values)
    return [text for each in firsts if (text := as_text(each))]


def search(desk: Desk, query: str = "", site: str = "", lacking: str = "", start: int = 0) -> Json:
    """A page of the merged table: the entities that match, are on a site, and have no value for a field."""
    published = desk.published()
    table = published.table
    with desk.newest.connect() as db:
        columns = [name for name in db.sql(f"FROM {table}").columns if name != "entity_id"]
        found, values = f"SELECT entity_id, 0 AS closeness FROM {table}", Json()
        if query := query.strip():
            found, values = _matches(query, published.queues.fields, table)
        if site:
            found = f"FROM ({found}) SEMI JOIN (FROM members WHERE site = $site) USING (entity_id)"
            values["site"] = site
        if lacking:
            if lacking not in columns:
                raise InputError(f'The table has no field "{lacking}".')
            found = f"FROM ({found}) SEMI JOIN (FROM {table} WHERE {quoted(lacking)} IS NULL) USING (entity_id)"
        page = f"""
            WITH found AS MATERIALIZED ({found}) SELECT entity_id, (SELECT count(*) FROM found) AS total FROM found
            ORDER BY closeness DESC NULLS LAST, entity_id LIMIT {PAGE_ROWS} OFFSET $start
        """
        hits = rows(db, page, start=start, **values)
        ids = [hit["entity_id"] for hit in hits]
        wanted = "entity_id IN (SELECT unnest($ids::VARCHAR[]))"
        cells = {row.pop("entity_id"): row for row in rows(db, f"FROM {table} WHERE {wanted}", ids=ids)}
        by_entity = f"SELECT entity_id, list(DISTINCT site ORDER BY site) FROM members WHERE {wanted} GROUP BY ALL"
        sites = dict(db.execute(by_entity, {"ids": ids}).fetchall())
    entities = [
        {"id": id, "sites": sites[id], "cells": [", ".join(_shown(cell))[:LONGEST_CELL] for cell in cells[id].values()]}
        for id in ids
    ]
    return {"columns": columns, "total": hits[0]["total"] if hits else 0, "size": PAGE_ROWS, "entities": entities}


def records_at(desk: Desk, db: duckdb.DuckDBPyConnection, places: list[Place]) -> list[Record]:
    """The published records, with the verdicts of the last run applied."""
    found = snapshots(db, places, core_fields(desk.published().queues.fields))
    if not found.keys() >= set(places):
        raise InputError("That record is no longer in the table. Search for it again.")
    return with_digests(db, [found[place] for place in places])


def members_of(db: duckdb.DuckDBPyConnection, entity_id: str) -> list[Place]:
    query = "SELECT site, page, record FROM members WHERE entity_id = ? ORDER BY ALL"
    if not (places := [Place(*row) for row in db.execute(query, [entity_id]).fetchall()]):
        raise InputError("That entity is no longer in the table. Search for it again.")
    return places


def _is_same_record(then: Record, now: Record) -> bool:
    if then.id is not None and now.id is not None:
        return (then.site, then.id) == (now.site, now.id)
    if (then.site, then.page) != (now.site, now.page):
        return False
    named_alike = any(then.texts(field) and then.texts(field) == now.texts(field) for field in then.core)
    return then.record == now.record if then.digest and then.digest == now.digest else named_alike


def entity(desk: Desk, entity_id: str) -> Json:
    """An entity's merged values, its records, and the verdicts on them."""
    published = desk.published()
    with desk.newest.connect() as db:
        members = members_of(db, entity_id)
        records = records_at(desk, db, members[:MOST_SOURCES])
        (merged,) = rows(db, f"FROM {published.table} WHERE entity_id = $id", id=entity_id)
        votes = "SELECT DISTINCT site, field, value, normalized, chosen FROM entity_values WHERE entity_id = $id"
        values = rows(db, votes, id=entity_id)
    entries = [
        entry
        for entry in log.entries(desk.workspace)
        if any(
            then and any(_is_same_record(then, now) for now in records)
            for verdict in entry.verdicts
            for then in (verdict.item.record, verdict.item.other)
        )
    ]
    return {
        "id": merged.pop("entity_id"),
        "stamp": published.stamp,
        "merged": {name: _shown(value) for name, value in merged.items()},
        "records": [record.model_dump() for record in records],
        "members": len(members),
        "values": values,
        "entries": desk.described(reversed(entries)),
    }
