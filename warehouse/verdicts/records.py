"""Finding a judged record, or child, again in a later run. Its id says which it is, wherever it has moved."""

from collections.abc import Iterable, Sequence

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from untemplate.schemas.arrow.shared import FACTS
from untemplate.schemas.review import Item, Record, Verdict, parent_of
from untemplate.warehouse.verdicts.memory import Ids
from untemplate.warehouse.verdicts.old_formats import by_values
from untemplate.warehouse.verdicts.snapshots import Place, live_rules, place_of, places_table, snapshots, value_pairs

__all__ = [
    "NAMING_COLUMNS",
    "Place",
    "child_id",
    "find_again",
    "find_child",
    "find_ids",
    "ids_of",
    "judged_pages",
    "lacks_ids",
    "live_rules",
    "place_of",
    "places_table",
    "snapshots",
    "value_pairs",
    "with_ids",
]

NAMING_COLUMNS = ("site", "page", "record_id")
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


def child_id(record: Record, field: str | None, child: int | None) -> int | None:
    return None if field is None or child is None else record.child_ids.get(parent_of(field), {}).get(child)


def find_child(item: Item, now: Record) -> int | None:
    """The number that an item's child has in the record as it is now; None if it has gone."""
    assert item.child is not None and item.field is not None
    if (wanted := child_id(item.record, item.field, item.child)) is None:
        return by_values.find_child(item, now)
    return next((child for child, own in now.child_ids.get(parent_of(item.field), {}).items() if own == wanted), None)


def judged_pages(verdicts: Iterable[Verdict], facts: Iterable[pa.Table]) -> set[tuple[str, str]]:
    """The site and page of each record that the verdicts name by its id. `facts` are pieces with NAMING_COLUMNS."""
    ids = set()
    for verdict in verdicts:
        records = (verdict.item.record, verdict.item.other, *(peer.record for peer in verdict.peers))
        ids |= {record.id for record in records if record and record.id is not None}
    pages: set[tuple[str, str]] = set()
    if not ids:
        return pages
    for piece in facts:
        found = piece.filter(pc.is_in(piece["record_id"], pa.array(ids, pa.int64())))
        pages.update(zip(found["site"].to_pylist(), found["page"].to_pylist(), strict=True))
    return pages


def ids_of(item: Item) -> Ids:
    return Ids(item.record.id, child_id(item.record, item.field, item.child), item.other.id if item.other else None)


def lacks_ids(item: Item) -> bool:
    ids = ids_of(item)
    lacks_child, lacks_other = item.child is not None and ids.child is None, item.other and ids.other is None
    return bool(ids.record is None or lacks_child or lacks_other)


def with_ids(verdict: Verdict, ids: Ids) -> Verdict:
    """The verdict with those of the ids that it lacks."""
    item = verdict.item
    if not lacks_ids(item):
        return verdict
    record, other = item.record, item.other
    if record.id is None:
        record = record.model_copy(update={"id": ids.record})
    if item.field and ids.child is not None:
        record = record.model_copy(update={"child_ids": {parent_of(item.field): {item.child: ids.child}}})
    if other and other.id is None:
        other = other.model_copy(update={"id": ids.other})
    return verdict.model_copy(update={"item": item.model_copy(update={"record": record, "other": other})})


def find_ids(db: duckdb.DuckDBPyConnection, verdicts: Sequence[Verdict]) -> list[Verdict]:
    """Verdicts that were stored without ids, with those that their records have in `facts`."""
    records = find_again(db, [verdict.item.record for verdict in verdicts])
    others = iter(find_again(db, [verdict.item.other for verdict in verdicts if verdict.item.other]))
    found = []
    for verdict, now in zip(verdicts, records, strict=True):
        item = verdict.item
        other = next(others) if item.other else None
        child = child_id(now, item.field, find_child(item, now)) if now and item.child is not None else None
        found.append(with_ids(verdict, Ids(now.id if now else None, child, other.id if other else None)))
    return found
