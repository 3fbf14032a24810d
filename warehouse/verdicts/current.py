"""The verdicts that stand, under the names that their fields have now."""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import TypeVar

import pyarrow as pa

from untemplate.engine.tables.values import name_key
from untemplate.schemas.arrow.shared import FACTS
from untemplate.schemas.fields import Fields
from untemplate.schemas.review import Peer, Record, Verdict
from untemplate.warehouse.verdicts.log import entries, standing
from untemplate.warehouse.verdicts.memory import Memory, last_memory
from untemplate.warehouse.verdicts.records import with_ids
from untemplate.warehouse.workspace import Workspace

T = TypeVar("T")


class Renamer:
    """A renamed field is found through its aliases. Without any fields, every name stays."""

    def __init__(self, fields: Fields) -> None:
        self._fields = fields
        self.name = cache(self._name)

    def _name(self, old: str) -> str | None:
        """None for a field that the project no longer has."""
        if not self._fields:
            return old
        if name := _spelled(old, self._fields):
            return name
        outer, _, inner = old.partition(".")
        parent = _spelled(outer, self._fields)
        child = parent and _spelled(inner, self._fields[parent].fields)
        return f"{parent}.{child}" if child else None

    def keys(self, by_field: Mapping[str, T]) -> dict[str, T]:
        return {name: value for old, value in by_field.items() if (name := self.name(old))}

    def record(self, record: Record) -> Record:
        renamed = {part: self.keys(getattr(record, part)) for part in ("values", "children", "rules", "child_ids")}
        return record.model_copy(update=renamed | {"core": tuple(filter(None, map(self.name, record.core)))})

    def verdicts(self, verdicts: Iterable[Verdict]) -> list[Verdict]:
        """Without those on a field that has gone."""
        kept = []
        for verdict in verdicts:
            item = verdict.item
            field = item.field and self.name(item.field)
            if field or not item.field:
                records = {"record": self.record(item.record), "other": item.other and self.record(item.other)}
                item = item.model_copy(update=records | {"field": field})
                peers = tuple(Peer(record=self.record(peer.record), child=peer.child) for peer in verdict.peers)
                kept.append(verdict.model_copy(update={"item": item, "peers": peers}))
        return kept


def _spelled(old: str, fields: Fields) -> str | None:
    if old in fields:
        return old
    spellings = {name_key(alias): name for name, field in fields.items() for alias in field.aliases}
    return (spellings | {name_key(name): name for name in fields}).get(name_key(old))


def current_verdicts(workspace: Workspace, fields: Fields) -> list[Verdict]:
    """The last verdict on each item, oldest first."""
    verdicts = Renamer(fields).verdicts(standing(entries(workspace)).values())
    return remembered(verdicts, last_memory(workspace)) if verdicts else []


def remembered(verdicts: Iterable[Verdict], memory: Memory) -> list[Verdict]:
    """Those that were stored without ids have the ones that a run found for them."""
    outcomes = memory.outcomes
    return [
        with_ids(verdict, outcomes[verdict.key].ids) if verdict.key in outcomes else verdict for verdict in verdicts
    ]


def judged_facts(workspace: Workspace, site: str, fields: Fields) -> pa.Table:
    """A site's judged records as their first verdicts saw them, so that one that left is known when it returns."""
    records = [record for record in _judged_records(workspace, fields) if record.site == site and record.id is not None]
    firsts = {record.id: record for record in reversed(records)}
    rows = [
        {"site": site, "page": record.page, "record": number, "field": field, "value": text, "record_id": record.id}
        for number, record in enumerate(firsts.values())
        for field, _, texts in record.cells()
        for text in texts
    ]
    return pa.Table.from_pylist(rows, FACTS)


def _judged_records(workspace: Workspace, fields: Fields) -> list[Record]:
    items = (verdict.item for verdict in current_verdicts(workspace, fields))
    return [record for item in items for record in (item.record, item.other) if record]
