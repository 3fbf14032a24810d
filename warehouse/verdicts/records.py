"""Finding a judged record, or child, again in a later run. Its id says which it is, wherever it has moved."""

from collections.abc import Iterable, Sequence

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from untemplate.schemas.review import Item, Record, parent_of
from untemplate.schemas.tables import FACTS
from untemplate.warehouse.verdicts import by_values
from untemplate.warehouse.verdicts.snapshots import Place, live_rules, place_of, places_table, snapshots, value_pairs

__all__ = [
    "NAMING_COLUMNS",
    "Place",
    "find_again",
    "find_child",
    "live_rules",
    "pages_of",
    "place_of",
    "places_table",
    "snapshots",
    "value_pairs",
]

NAMING_COLUMNS = ("site", "page", "field", "value", "record_id")
_IDS = pa.schema(map(FACTS.field, ("site", "record_id")))


def find_again(db: duckdb.DuckDBPyConnection, records: Sequence[Record]) -> list[Record | None]:
    """Each record as it is now in `facts`; None if it has gone."""
    if not records:
        return []
    db.register("sought_ids", pa.table([[r.site for r in records], [r.id for r in records]], schema=_IDS))
    places = db.sql("SELECT DISTINCT site, page, record FROM facts SEMI JOIN sought_ids USING (site, record_id)")
    by_id = {(now.site, now.id): now for now in snapshots(db, [Place(*row) for row in places.fetchall()]).values()}
    without_id = iter(by_values.find_again(db, [record for record in records if record.id is None]))
    return [next(without_id) if record.id is None else by_id.get((record.site, record.id)) for record in records]


def find_child(item: Item, now: Record) -> int | None:
    """The number that an item's child has in the record as it is now; None if it has gone."""
    assert item.child is not None and item.field is not None
    parent = parent_of(item.field)
    wanted = item.record.child_ids.get(parent, {}).get(item.child)
    if wanted is None:
        return by_values.find_child(item, now)
    return next((child for child, child_id in now.child_ids.get(parent, {}).items() if child_id == wanted), None)


def pages_of(records: Sequence[Record], facts: Iterable[pa.Table]) -> set[tuple[str, str]]:
    """The sites and pages that `find_again` needs for these records. `facts` come in pieces, with NAMING_COLUMNS."""
    if not records:
        return set()
    ids = pa.array([record.id for record in records if record.id is not None], pa.int64())
    without_id = [record for record in records if record.id is None]
    pages = {(record.site, record.page) for record in without_id}

    def noting_pages(piece: pa.Table) -> pa.Table:
        found = piece.filter(pc.is_in(piece["record_id"], ids))
        pages.update(zip(found["site"].to_pylist(), found["page"].to_pylist(), strict=True))
        return piece

    # The pieces can be read only once, so both searches share that reading.
    moved_to = by_values.pages_naming(without_id, map(noting_pages, facts))
    return pages | moved_to
