"""Taking a record's snapshot, and finding the record again in a later run."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import pyarrow as pa

from untemplate.schemas.review import Record
from untemplate.warehouse.database import scratch

# A value in more of a page's rows than this says nothing about which row is meant.
TELLING_ROWS = 20
# A core field names the record, so its change counts for more than another field's.
CORE_WEIGHT = 2.0


class Place(NamedTuple):
    site: str
    page: str
    record: int


def place_of(record: Record) -> Place:
    return Place(record.site, record.page, record.record)


def live_rules(facts: pa.Table) -> set[str]:
    return set(facts["rule_id"].unique().drop_null().to_pylist())


def snapshots(facts: pa.Table, places: Iterable[Place], core: Sequence[str] = ()) -> dict[Place, Record]:
    """The records at those places that hold one."""
    wanted = pa.Table.from_pylist([place._asdict() for place in set(places)], facts.select(Place._fields).schema)
    query = """
        SELECT site, page, record, field, list(value ORDER BY position, value), min(rule_id)
        FROM facts SEMI JOIN wanted USING (site, page, record) GROUP BY ALL ORDER BY ALL
    """
    values: dict[Place, dict[str, tuple[str, ...]]] = defaultdict(dict)
    rules: dict[Place, dict[str, str]] = defaultdict(dict)
    with scratch(facts=facts, wanted=wanted) as db:
        for site, page, record, field, texts, rule in db.execute(query).fetchall():
            values[Place(site, page, record)][field] = tuple(texts)
            if rule:
                rules[Place(site, page, record)][field] = rule
    return {place: Record(**place._asdict(), values=values[place], rules=rules[place], core=core) for place in values}


def find_again(facts: pa.Table, records: Sequence[Record]) -> list[Record | None]:
    """Each record as it is now, wherever on its page it has moved; None if it has gone."""
    if not records:
        return []
    known = [
        {"site": record.site, "page": record.page, "field": field, "value": value}
        for record in records
        for field, value in _pairs(record)
    ]
    query = """
        SELECT site, page, field, value, count(*), min(record, $most)
        FROM facts SEMI JOIN known USING (site, page, field, value) GROUP BY ALL
    """
    schema = facts.select(["site", "page", "field", "value"]).schema
    with scratch(facts=facts, known=pa.Table.from_pylist(known, schema)) as db:
        found = db.execute(query, {"most": TELLING_ROWS}).fetchall()
    counts = Counter({row[:4]: row[4] for row in found})
    rows = {row[:4]: row[5] for row in found if row[4] <= TELLING_ROWS}

    def places(old: Record) -> set[Place]:
        numbers = {number for pair in _pairs(old) for number in rows.get((old.site, old.page, *pair), ())}
        return {Place(old.site, old.page, number) for number in numbers | {old.record}}

    now = snapshots(facts, (place for old in records for place in places(old)))
    live = live_rules(facts)
    return [_best_match(old, [now[place] for place in places(old) if place in now], counts, live) for old in records]


def _pairs(record: Record) -> list[tuple[str, str]]:
    return [(field, value) for field, values in record.values.items() for value in values]


def _best_match(
    old: Record, candidates: list[Record], counts: Counter[tuple[str, ...]], live: set[str]
) -> Record | None:
    weights = {}
    for field, value in _pairs(old):
        count = counts[old.site, old.page, field, value]
        # A value that went with its rule is no sign that the record went.
        if count or field not in old.rules or old.rules[field] in live:
            weights[field, value] = (CORE_WEIGHT if field in old.core else 1) / max(count, 1) / len(old.values[field])

    def share(new: Record) -> float:
        if not weights:
            return float(new.record == old.record)
        return sum(weights.get(pair, 0) for pair in _pairs(new)) / sum(weights.values())

    def named_alike(new: Record) -> bool:
        names = [field for field in old.core if field in old.values]
        return bool(names) and all(new.values.get(field) == old.values[field] for field in names)

    matches = [new for new in candidates if named_alike(new) or share(new) > 0.5]
    return max(matches, key=lambda new: (share(new), -abs(new.record - old.record), -new.record), default=None)
