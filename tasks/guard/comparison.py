"""A site's new records beside its last good ones, paired by their ids. Only what differs is looked into."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from untemplate.engine.evidence.notices import says_nothing
from untemplate.engine.identity import is_volatile
from untemplate.engine.values import typed_key
from untemplate.engine.values.folding import key
from untemplate.schemas.fields import Field, Fields, leaf_fields, naming_fields
from untemplate.schemas.guard import FEW, fewest_to_tell, is_nearly_all
from untemplate.schemas.records import Values
from untemplate.warehouse.database import query, scratch

# Only a bound on the work: so many pages or values are read for each question, and shares judge the rest.
EXAMINED = 2000
_COMPARED = ["page", "record", "field", "value", "rule_id", "position", "child", "link", "record_id"]


class SiteTables(NamedTuple):
    """A site as one run read it."""

    pages: pa.Table
    facts: pa.Table
    rules: pa.Table


class ChangedRecord(NamedTuple):
    """A record that is not as it was. One that has arrived has no old page, and one that is lost no page."""

    id: int
    page: str
    template: str
    fields: list[str]
    old_page: str
    old_template: str
    old_link: str | None


@dataclass(slots=True)
class Change:
    """A field whose values differ, in a record that stays or arrives."""

    record: ChangedRecord
    field: str
    old: tuple[str, ...]
    new: tuple[str, ...]
    gone: tuple[str, ...] = ()  # the old values that are no longer there, in any spelling
    is_emptied: bool = False  # no value of the field's type is left
    is_telling: bool = False  # few other records had such a value, so it does not stand on a page by chance
    has_moved: bool = False  # its rule reads another place
    has_new_rule: bool = False  # and the last run did not have that rule

    @property
    def amount(self) -> float:
        """In records: one that keeps half of a list counts as a half."""
        return len(self.gone) / len(self.old)


class Comparison:
    def __init__(self, last: SiteTables, now: SiteTables, fields: Fields) -> None:
        self.last, self.now, self.fields, self.leaves = last, now, fields, leaf_fields(fields)
        self.names = naming_fields(fields)
        with scratch(old=with_templates(last), new=with_templates(now)) as db:
            records = [ChangedRecord(*row) for row in rows_of(query(db, "differing_records"))]
            self.lost = [record for record in records if record.page is None]
            self.arrived = [record for record in records if record.old_page is None]
            self.staying = {record.id: record for record in records if None not in (record.page, record.old_page)}
            db.register("staying", pa.table({"record_id": pa.array(self.staying, pa.int64())}))
            self.changes = self._changes(query(db, "differing_cells")) if self.staying else []
            sizes = rows_of(query(db, "template_sizes"))
        # The last good records by template and field, where None stands for all.
        self.sizes: Mapping[tuple[str | None, str | None], int] = {(t, name): count for t, name, count in sizes}
        self.size = self.sizes[None, None]
        self.few = fewest_to_tell(self.size)
        self.usual_fields = cache(self._usual_fields)

    def _changes(self, cells: pa.Table) -> list[Change]:
        old_places, new_places = (column_by(side.rules, "rule_id", "description") for side in (self.last, self.now))
        changes = []
        for record_id, name, old, new, old_rule, new_rule, holders in rows_of(cells):
            field = self.leaves[name]
            keys = {_key(text, field) for text in new}
            change = Change(self.staying[record_id], name, tuple(old), tuple(new), is_telling=holders < FEW)
            change.gone = tuple(text for text in old if _key(text, field) not in keys - {""})
            change.is_emptied = not any(keys)
            change.has_moved = bool(new) and old_places.get(old_rule) != new_places.get(new_rule)
            change.has_new_rule = change.has_moved and new_rule not in old_places
            if not any(_key(text, field) for text in old):
                change.old = change.gone = ()  # such as "Sold out", which was no value
            changes.append(change)
        return changes

    def _usual_fields(self, template: str | None) -> set[str]:
        """Those that nearly all of the template's last good records had, besides their names."""
        template = template if (template, None) in self.sizes else None
        size = self.sizes[template, None]
        usual = {name for name in self.leaves if is_nearly_all(self.sizes.get((template, name), 0), size)}
        return usual.difference(self.names)

    def old_values(self, ids: Collection[int]) -> dict[int, Values]:
        return _values(self.last.facts, ids)

    def new_values(self, ids: Collection[int]) -> dict[int, Values]:
        return _values(self.now.facts, ids)

    def last_texts(self, name: str) -> list[str]:
        """Some of the different texts that the field had."""
        texts: list[str] = pc.unique(self.last.facts.filter(pc.field("field") == name)["value"])[:EXAMINED].to_pylist()
        return texts

    def filled_fields(self, values: Values) -> list[str]:
        """Those that have a value of their type, and not just "N/A" or the like."""
        return [
            name
            for name, texts in values.items()
            if any(_key(text, self.leaves[name]) and not says_nothing(text) for text in texts)
        ]

    def name_of(self, values: Values) -> str:
        return next((values[name][0] for name in (*self.names, *values) if name in values), "")

    @cached_property
    def renamed(self) -> set[int]:
        return {change.record.id for change in self.changes if change.field in self.names and change.gone}


def _key(text: str, field: Field) -> str:
    """Empty if the text holds no value of the field's type."""
    return typed_key(text, field.type) if is_volatile(field) else typed_key(text, field.type) or key(text) or text


def with_templates(side: SiteTables) -> pa.Table:
    """Each table source counts as a template."""
    templates = side.rules["template_id"].take(pc.index_in(side.facts["rule_id"], side.rules["rule_id"]))
    return side.facts.select(_COMPARED).append_column("template", pc.coalesce(templates, side.facts["page"]))


def _values(facts: pa.Table, ids: Collection[int]) -> dict[int, Values]:
    found: dict[int, dict[str, tuple[str, ...]]] = defaultdict(dict)
    wanted = pc.is_in(facts["record_id"], pa.array(list(ids), pa.int64()))
    for record_id, name, text in rows_of(facts.select(["record_id", "field", "value"]).filter(wanted)):
        found[record_id][name] = (*found[record_id].get(name, ()), text)
    return dict(found)


def rows_of(table: pa.Table) -> Iterator[Any]:
    return zip(*(column.to_pylist() for column in table.columns), strict=True)


def column_by(table: pa.Table, key: str, column: str) -> dict[Any, Any]:
    return dict(rows_of(table.select([key, column])))
