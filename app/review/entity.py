"""One entity: each of its values and children, with the records that give it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import duckdb

from untemplate.review.desk import Desk
from untemplate.review.published import Json, rows
from untemplate.review.table import members_of, merged_row, name_of, records_at
from untemplate.schemas.review import Record, parent_of
from untemplate.warehouse.verdicts import log
from untemplate.warehouse.verdicts.merged_children import merged_positions
from untemplate.warehouse.verdicts.records import Place, place_of

# An entity with more records than this is a merge gone wild, and the page shows only the first.
MOST_SOURCES = 500

Holder = tuple[Record, int | None]  # a record, or one of its children


class _Votes:
    def __init__(self, db: duckdb.DuckDBPyConnection, entity_id: str) -> None:
        self._votes = {
            (Place(row["site"], row["page"], row["record"]), row["field"], row.get("child"), row["value"]): row
            for row in rows(db, "FROM entity_values WHERE entity_id = $id", id=entity_id)
        }

    def cell(self, field: str, holders: Sequence[Holder], position: int | None = None) -> Json:
        """A field's values, the table's first, each with the places that give it in any spelling.

        A value is added to the `fullest` places: those that have all of the table's.
        """
        variants: dict[str, Json] = {}
        chosen = [0] * len(holders)
        for at, (record, child) in enumerate(holders):
            for number, value in enumerate(record.texts(field, child)):
                vote = self._votes.get((place_of(record), field, position, value), {})
                variant = variants.setdefault(
                    vote.get("normalized") or value, {"value": value, "chosen": False, "targets": []}
                )
                variant["chosen"] |= bool(vote.get("chosen"))
                variant["targets"].append(_target(record, field, child) | {"position": number})
                chosen[at] += bool(vote.get("chosen"))
        fullest = [holder for holder, count in zip(holders, chosen, strict=True) if count == max(chosen)]
        return {
            "field": field,
            "variants": sorted(variants.values(), key=lambda variant: not variant["chosen"]),
            "fullest": [_target(record, field, child) for record, child in fullest],
        }


def _target(record: Record, field: str, child: int | None) -> Json:
    return place_of(record)._asdict() | {"field": field, "child": child}


def _children(
    db: duckdb.DuckDBPyConnection, entity_id: str, votes: _Votes, records: Sequence[Record], leaves: Sequence[str]
) -> list[Json]:
    """The merged children in their order, and then those that a record gives and the table does not take."""
    parent = parent_of(leaves[0])
    positions = merged_positions(db, entity_id, records, parent)
    merged: dict[int, list[Holder]] = defaultdict(list)
    others: list[tuple[int | None, list[Holder]]] = []
    for record in records:
        for child in record.children_of(parent):
            if (position := positions[place_of(record)].get(child)) is None:
                others.append((None, [(record, child)]))
            else:
                merged[position].append((record, child))
    return [
        {
            "chosen": position is not None,
            "targets": [_target(record, parent, child) for record, child in holders],
            "cells": [votes.cell(leaf, holders, position) for leaf in leaves],
        }
        for position, holders in [*sorted(merged.items(), key=lambda pair: pair[0]), *others]
    ]


def _is_same_record(then: Record, now: Record) -> bool:
    if then.id is not None and now.id is not None:
        return (then.site, then.id) == (now.site, now.id)
    if (then.site, then.page) != (now.site, now.page):
        return False
    named_alike = any(then.texts(field) and then.texts(field) == now.texts(field) for field in then.core)
    return then.record == now.record if then.digest and then.digest == now.digest else named_alike


def _verdicts_on(desk: Desk, records: Iterable[Record]) -> list[Json]:
    entries = [
        entry
        for entry in log.entries(desk.workspace)
        if any(
            then and any(_is_same_record(then, now) for now in records)
            for verdict in entry.verdicts
            for then in (verdict.item.record, verdict.item.other)
        )
    ]
    return desk.described(reversed(entries))


def entity(desk: Desk, entity_id: str) -> Json:
    """Its fullest record is the one to open on. Of equally full ones, that is one with a page."""
    published = desk.published()
    groups = defaultdict(list)
    for name in published.queues.fields:
        groups[published.parents.get(name) or name].append(name)
    with desk.newest.connect() as db:
        members = members_of(db, entity_id)
        records, votes = records_at(desk, db, members[:MOST_SOURCES]), _Votes(db, entity_id)
        merged = merged_row(desk, db, entity_id)
        fields = [
            votes.cell(name, [(record, None) for record in records])
            if leaves == [name]
            else {"field": name, "children": _children(db, entity_id, votes, records, leaves)}
            for name, leaves in groups.items()
        ]
    fullest = max(records, key=lambda record: (len(record.values) + len(record.children), bool(record.rules)))
    return {
        "id": entity_id,
        "name": name_of(desk, merged) or entity_id,
        "stamp": published.stamp,
        "merged": merged,
        "fields": fields,
        "records": [place_of(record)._asdict() for record in records],
        "fullest": place_of(fullest)._asdict(),
        "members": len(members),
        "entries": _verdicts_on(desk, records),
    }
