"""Finding the records and children of verdicts that formats 1 and 2 stored. Those have no ids, so values must do.

It is done once: the run that finds a record remembers its id.
"""

from collections import Counter
from collections.abc import Sequence

import duckdb
import pyarrow as pa

from untemplate.schemas.arrow.shared import FACTS
from untemplate.schemas.review import Item, Record, parent_of
from untemplate.warehouse.verdicts.snapshots import Place, live_rules, snapshots, value_pairs

# A value in more of a page's rows than this says nothing about which row is meant.
TELLING_ROWS = 20
# A core field names the record, so its change counts for more than another field's.
CORE_WEIGHT = 2.0

_KNOWN = pa.schema(map(FACTS.field, ("site", "page", "field", "value")))


def find_child(item: Item, now: Record) -> int | None:
    """The number that an item's child has in the record as it is now; None if it has gone."""
    assert item.child is not None and item.field is not None
    parent = parent_of(item.field)
    old, children = item.record.children_of(parent).get(item.child, {}), now.children_of(parent)
    # A field whose rule was replaced says nothing about which child is meant.
    lasting = {name for name in old if item.record.rules.get(name) == now.rules.get(name)}
    counts = Counter(pair for values in children.values() for pair in value_pairs(values))
    weights = {pair: 1 / max(counts[pair], 1) for pair in value_pairs(old) if counts[pair] or pair[0] in lasting}

    def share(child: int) -> float:
        if not weights:
            return float(child == item.child)
        return sum(weights.get(pair, 0) for pair in value_pairs(children[child])) / sum(weights.values())

    best = max(children, key=lambda child: (share(child), -abs(child - (item.child or 0))), default=None)
    return best if best is not None and share(best) >= 0.5 else None


def find_again(db: duckdb.DuckDBPyConnection, records: Sequence[Record]) -> list[Record | None]:
    """Each record as it is now in `facts`, wherever it has moved; None if it has gone."""
    if not records:
        return []
    known = [
        {"site": record.site, "page": record.page, "field": field, "value": value}
        for record in records
        for field, value in value_pairs(record.values)
    ]
    query = """
        SELECT site, page, field, value, count(*), min(record, $most)
        FROM facts SEMI JOIN known USING (site, page, field, value) GROUP BY ALL
    """
    db.register("known", pa.Table.from_pylist(known, _KNOWN))
    found = db.execute(query, {"most": TELLING_ROWS}).fetchall()
    counts = Counter({row[:4]: row[4] for row in found})
    rows = {row[:4]: row[5] for row in found if row[4] <= TELLING_ROWS}

    def places(old: Record) -> set[Place]:
        numbers = {number for pair in value_pairs(old.values) for number in rows.get((old.site, old.page, *pair), ())}
        return {Place(old.site, old.page, number) for number in numbers | {old.record}}

    now = snapshots(db, (place for old in records for place in places(old)))
    live = live_rules(db)
    matches = [_best_match(old, [now[at] for at in places(old) if at in now], counts, live) for old in records]
    moved = iter(_on_other_pages(db, [old for old, new in zip(records, matches, strict=True) if not new], live))
    return [new or next(moved) for new in matches]


def _name_of(record: Record) -> tuple[str, str, str] | None:
    """The site, field and value by which a record is sought off its page."""
    return next(((record.site, f, record.values[f][0]) for f in record.core if record.values.get(f)), None)


def _on_other_pages(db: duckdb.DuckDBPyConnection, records: Sequence[Record], live: set[str]) -> list[Record | None]:
    """A row moves on when its list grows. Off its page, it may differ in one value and must have no twin."""
    names = list(map(_name_of, records))
    if not any(names):
        return [None] * len(records)
    query = """
        SELECT site, field, value, list((page, record)) FROM facts SEMI JOIN sought USING (site, field, value)
        GROUP BY ALL HAVING count(*) <= $most
    """
    db.register("sought", pa.table(list(zip(*filter(None, names), strict=True)), names=["site", "field", "value"]))
    rows = db.execute(query, {"most": TELLING_ROWS}).fetchall()
    places = {(site, field, value): [Place(site, *at) for at in found] for site, field, value, found in rows}
    now = snapshots(db, (place for some in places.values() for place in some))

    def is_same(old: Record, new: Record) -> bool:
        if any(old.rules.get(field) in live - {new.rules.get(field)} for field in old.core):
            return False  # another template reads it, as with a row's detail page
        changed = {field for field, texts in old.values.items() if new.values.get(field) != texts}
        others = old.values.keys() - set(old.core)
        return changed <= others and len(changed) <= 1 and 2 * len(changed) < len(others)

    found = (
        [now[at] for at in places.get(name, ()) if is_same(old, now[at])] if name else []
        for old, name in zip(records, names, strict=True)
    )
    return [same[0] if len(same) == 1 else None for same in found]


def _best_match(
    old: Record, candidates: list[Record], counts: Counter[tuple[str, ...]], live: set[str]
) -> Record | None:
    weights = {}
    for field, value in value_pairs(old.values):
        count = counts[old.site, old.page, field, value]
        # A value that went with its rule is no sign that the record went.
        if count or field not in old.rules or old.rules[field] in live:
            weights[field, value] = (CORE_WEIGHT if field in old.core else 1) / max(count, 1) / len(old.values[field])

    def share(new: Record) -> float:
        if not weights:
            return float(new.record == old.record)
        return sum(weights.get(pair, 0) for pair in value_pairs(new.values)) / sum(weights.values())

    def named_alike(new: Record) -> bool:
        names = [field for field in old.core if field in old.values]
        return bool(names) and all(new.values.get(field) == old.values[field] for field in names)

    matches = [new for new in candidates if named_alike(new) or share(new) > 0.5]
    return max(matches, key=lambda new: (share(new), -abs(new.record - old.record), -new.record), default=None)
