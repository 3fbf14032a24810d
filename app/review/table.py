"""The merged table: searching it, and reading its rows and records."""

import duckdb

from untemplate.engine.tables.sql import identifier
from untemplate.engine.tables.values import as_text
from untemplate.review.desk import Desk
from untemplate.review.matching import EntitySearch
from untemplate.review.published import Json, rows
from untemplate.schemas.errors import InputError
from untemplate.schemas.fields import core_fields, identifying_fields
from untemplate.schemas.review import Record
from untemplate.warehouse.verdicts.queues import with_digests
from untemplate.warehouse.verdicts.records import Place, snapshots

PAGE_ROWS = 50
LONGEST_CELL = 200


def _shown(value: object) -> list[str]:
    """A cell's values. A child is known by its first field."""
    values = value if isinstance(value, list) else [value]
    firsts = (next(filter(None, value.values()), None) if isinstance(value, dict) else value for value in values)
    return [text for first in firsts if (text := as_text(first))]


def search(desk: Desk, query: str = "", site: str = "", lacking: str = "", start: int = 0) -> Json:
    """A page of the merged table: the entities that match, are on a site, and have no value for a field."""
    published = desk.published()
    table = published.table
    with desk.newest.connect() as db:
        columns = [name for name in db.sql(f"FROM {table}").columns if name != "entity_id"]
        found, values = f"SELECT entity_id, 0 AS closeness FROM {table}", Json()
        if query := query.strip():
            matching = EntitySearch(query, published.queues.fields)
            found, values = matching.sql(table), matching.values
        if site:
            found = f"FROM ({found}) SEMI JOIN (FROM members WHERE site = $site) USING (entity_id)"
            values["site"] = site
        if lacking:
            if lacking not in columns:
                raise InputError(f'The table has no field "{lacking}".')
            found = f"FROM ({found}) SEMI JOIN (FROM {table} WHERE {identifier(lacking)} IS NULL) USING (entity_id)"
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


def merged_row(desk: Desk, db: duckdb.DuckDBPyConnection, entity_id: str) -> dict[str, list[str]]:
    (row,) = rows(db, f"SELECT * EXCLUDE (entity_id) FROM {desk.published().table} WHERE entity_id = $id", id=entity_id)
    return {name: _shown(value) for name, value in row.items()}


def name_of(desk: Desk, row: dict[str, list[str]]) -> str:
    """What a merged row is called. Empty if it has no value."""
    names = [*identifying_fields(desk.published().queues.fields), *row]
    return next((row[name][0] for name in names if row.get(name)), "")
