"""Taking a record's snapshot."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import duckdb
import pyarrow as pa

from untemplate.schemas.arrow.shared import FACTS
from untemplate.schemas.records import Values
from untemplate.schemas.review import Record, parent_of


class Place(NamedTuple):
    site: str
    page: str
    record: int


_PLACES = pa.schema(map(FACTS.field, Place._fields))


def place_of(record: Record) -> Place:
    return Place(record.site, record.page, record.record)


def places_table(places: Iterable[Place]) -> pa.Table:
    return pa.Table.from_pylist([place._asdict() for place in set(places)], _PLACES)


def live_rules(db: duckdb.DuckDBPyConnection) -> set[str]:
    return {rule for (rule,) in db.sql("SELECT DISTINCT rule_id FROM facts WHERE rule_id IS NOT NULL").fetchall()}


def snapshots(db: duckdb.DuckDBPyConnection, places: Iterable[Place], core: Sequence[str] = ()) -> dict[Place, Record]:
    """The records of `facts` at those places that hold one."""
    query = """
        SELECT site, page, record, field, child, min(rule_id), min(record_id), min(child_id),
            list(value ORDER BY position, value), list(sentence ORDER BY position, value)
        FROM facts SEMI JOIN wanted USING (site, page, record) GROUP BY ALL ORDER BY ALL
    """
    db.register("wanted", places_table(places))
    parts: dict[Place, dict[str, Any]] = defaultdict(lambda: defaultdict(dict))
    for site, page, record, field, child, rule, record_id, child_id, texts, sentences in db.execute(query).fetchall():
        part = parts[Place(site, page, record)]
        if child is None:
            part["values"][field] = texts
        else:
            part["children"].setdefault(field, {})[child] = texts
        part["id"] = record_id
        if child_id is not None:
            part["child_ids"].setdefault(parent_of(field), {})[child] = child_id
        if rule:
            part["rules"][field] = rule
        part["sentences"] |= {text: sentence for text, sentence in zip(texts, sentences, strict=True) if sentence}
    return {place: Record(**place._asdict(), **part, core=core) for place, part in parts.items()}


def value_pairs(values: Values) -> list[tuple[str, str]]:
    return [(field, value) for field, texts in values.items() for value in texts]
