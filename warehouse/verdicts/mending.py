"""What verdicts change in a run's facts, and the links that they give to merging."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from untemplate.schemas.fields import Fields, leaf_fields
from untemplate.schemas.records import REVIEWS
from untemplate.schemas.review import Record, Texts, Verdict, parent_of
from untemplate.schemas.tables import FACTS, LINKS, conformed
from untemplate.warehouse.database import scratch
from untemplate.warehouse.pages import PageStore
from untemplate.warehouse.verdicts.current import current_verdicts, last_words
from untemplate.warehouse.verdicts.records import Place, find_again, find_child, place_of, places_table
from untemplate.warehouse.workspace import Workspace

Row = dict[str, Any]
Cell = tuple[str, int | None]  # a field, and the number of its child


def mended_texts(read: Texts, verdicts: Iterable[Verdict], many: bool, unchanged: Callable[[Record], bool]) -> Texts:
    """One cell's values after its verdicts, oldest first. `unchanged` says whether a record's page is as it was.

    A correction holds, whatever a rule reads, until the page itself changes and gives some other value: a price
    corrected today must not hide tomorrow's.
    """
    texts = list(read)
    for verdict in last_words(verdicts):
        item, right = verdict.item, verdict.correction
        if verdict.answer == "right":
            if item.value in read and item.value not in texts:
                texts = [*texts, item.value] if many else [item.value]
        elif item.value in texts:
            at = texts.index(item.value)
            texts = list(dict.fromkeys([*texts[:at], *right, *texts[at + 1 :]]))
        elif right and (
            not texts
            or item.value in read
            or read == item.record.texts(item.field or "", item.child)
            or unchanged(item.record)
        ):
            texts = [*texts, *right] if many else list(right)
    return tuple(dict.fromkeys(texts))


def apply_verdicts(workspace: Workspace, facts: pa.Table, fields: Fields) -> pa.Table:
    """The facts without junk and rejected values, and with corrections and missed values."""
    verdicts = [verdict for verdict in current_verdicts(workspace, fields) if not verdict.item.other]
    if all(verdict.answer == "right" for verdict in verdicts):
        return facts
    facts = conformed(facts, FACTS)
    records: dict[Place, Record] = {}
    by_place: dict[Place, list[Verdict]] = defaultdict(list)
    with scratch(facts=facts, numbered=facts.append_column("n", pa.array(np.arange(len(facts))))) as db:
        for verdict, now in zip(verdicts, find_again(db, [v.item.record for v in verdicts]), strict=True):
            if now:
                records[place_of(now)] = now
                by_place[place_of(now)].append(verdict)
        db.register("judged", places_table(by_place))
        query = "SELECT n FROM numbered SEMI JOIN judged USING (site, page, record) ORDER BY n"
        numbers = db.sql(query).fetchnumpy()["n"]
    rows: dict[Place, list[Row]] = defaultdict(list)
    for row in facts.take(numbers).to_pylist():
        rows[Place(row["site"], row["page"], row["record"])].append(row)

    many = {name for name, field in leaf_fields(fields).items() if field.many}
    unchanged = _unchanged_pages(workspace, list(records.values()))
    mended = [row for at in sorted(rows) for row in _mended(rows[at], records[at], by_place[at], many, unchanged)]
    untouched = np.ones(len(facts), bool)
    untouched[numbers] = False
    return pa.concat_tables([facts.filter(pa.array(untouched)), pa.Table.from_pylist(mended, FACTS)])


def _unchanged_pages(workspace: Workspace, records: Sequence[Record]) -> Callable[[Record], bool]:
    @cache
    def digests(site: str) -> dict[str, str]:
        pages = [record.page for record in records if record.site == site]
        index = PageStore(workspace, site).index().filter(pc.field("page").isin(pages))
        return dict(zip(index["page"].to_pylist(), index["digest"].to_pylist(), strict=True))

    return lambda record: record.digest is not None and digests(record.site).get(record.page) == record.digest


def _mended(
    rows: list[Row], now: Record, verdicts: Sequence[Verdict], many: set[str], unchanged: Callable[[Record], bool]
) -> list[Row]:
    """One record's facts after its verdicts."""
    by_cell: dict[Cell, list[Verdict]] = defaultdict(list)
    junk: set[Cell] = set()
    for verdict in verdicts:
        item = verdict.item
        if item.field is None:
            return []
        child = None if item.child is None else find_child(item, now)
        if child is None and item.child is not None:
            continue
        if verdict.answer == "junk":
            junk.add((item.field, child))
        else:
            by_cell[item.field, child].append(verdict)

    kept = [row for row in rows if (row["field"], row["child"]) not in by_cell]
    read = {(row["field"], row["child"], row["value"]): row for row in rows}
    for (field, child), on_cell in by_cell.items():
        new = place_of(now)._asdict() | {"field": field, "child": child, "link": rows[0]["link"]}
        new |= {"rule_id": REVIEWS, "stale": False, "record_id": now.id}
        if child is not None:
            new["child_id"] = now.child_ids.get(parent_of(field), {}).get(child)
        for position, text in enumerate(mended_texts(now.texts(field, child), on_cell, field in many, unchanged)):
            kept.append(read.get((field, child, text), new) | {"value": text, "position": position})
    return _renumbered([row for row in kept if (parent_of(row["field"]), row["child"]) not in junk])


def _renumbered(rows: list[Row]) -> list[Row]:
    """Children count from 0 without a gap where one was removed."""
    numbers: dict[str, dict[int, int]] = defaultdict(dict)
    for parent, child in sorted({(parent_of(row["field"]), row["child"]) for row in rows if row["child"] is not None}):
        numbers[parent][child] = len(numbers[parent])
    return [row | {"child": numbers[parent_of(row["field"])].get(row["child"])} for row in rows]


def merge_links(workspace: Workspace, facts: pa.Table, fields: Fields) -> pa.Table:
    """The pairs called the same or different, at the rows where they stand in `facts`."""
    judged = [(verdict, verdict.item.other) for verdict in current_verdicts(workspace, fields) if verdict.item.other]
    if not judged:
        return LINKS.empty_table()
    with scratch(facts=conformed(facts, FACTS)) as db:
        now = find_again(db, [record for verdict, other in judged for record in (verdict.item.record, other)])
    links = {
        tuple(sorted([place_of(left), place_of(right)])): verdict.answer == "same"
        for (verdict, _), left, right in zip(judged, now[::2], now[1::2], strict=True)
        if left and right and left != right
    }
    rows = [dict(zip(LINKS.names, (*left, *right, same), strict=True)) for (left, right), same in links.items()]
    return pa.Table.from_pylist(rows, LINKS)
