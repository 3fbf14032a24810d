"""A site's new records beside its last good ones. Only pages whose values differ are looked into."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from untemplate.schemas.fields import Field, Fields, core_fields, leaf_fields
from untemplate.schemas.records import Values
from untemplate.tasks.facts import leaves_of
from untemplate.warehouse.database import query, scratch

# Of each template. Enough to see a symptom on 1 record in 100.
EXAMINED_RECORDS = 2000


class SiteTables(NamedTuple):
    """A site as one run read it."""

    pages: pa.Table
    facts: pa.Table
    rules: pa.Table


@dataclass
class Pair:
    """A record that is not as it was. One that has just arrived has no old values and no template."""

    page: str
    template: str | None
    weight: float  # the records that it stands for in the sample
    old: dict[str, tuple[str, ...]] = field(default_factory=dict)
    new: dict[str, tuple[str, ...]] = field(default_factory=dict)
    old_places: dict[str, str | None] = field(default_factory=dict)  # for each field, where its rule reads
    new_places: dict[str, str | None] = field(default_factory=dict)


def is_volatile(field: Field) -> bool:
    """Prices, counts, dates and the like may all change overnight with nothing wrong."""
    return field.type not in ("text", "id", "phone", "url")


class Comparison:
    def __init__(self, last: SiteTables, now: SiteTables, fields: Fields) -> None:
        self.last, self.now, self.leaves = last, now, leaf_fields(fields)
        templates = last.rules["template_id"].take(pc.index_in(last.facts["rule_id"], last.rules["rule_id"]))
        # Each table source counts as a template.
        self._old = last.facts.append_column("template", pc.coalesce(templates, last.facts["page"]))
        core = leaves_of(core_fields(fields), fields)
        steady = [*core, *(name for name, leaf in self.leaves.items() if not is_volatile(leaf))]
        with scratch(old=last.facts, new=now.facts) as db:
            differing = query(db, "differing_pages")["page"]
            old, new = (facts.filter(pc.is_in(facts["page"], differing)) for facts in (self._old, now.facts))
            db.register("old", old)
            db.register("new", new)
            self.pairs = query(db, "pair_records", {"core": core, "steady": steady})
            db.register("pairs", self.pairs)
            self.examined = self._examined(query(db, "examined_records", {"most": EXAMINED_RECORDS}))
        self.lost = self.pairs.filter(pc.field("page").is_null())

    def _examined(self, cells: pa.Table) -> list[Pair]:
        old_places, new_places = (_column_by(side.rules, "rule_id", "description") for side in (self.last, self.now))
        pairs: dict[tuple[str, int], Pair] = {}
        for page, record, template, weight, is_new, name, values, rule in _rows(cells):
            if (pair := pairs.get((page, record))) is None:
                pair = pairs[page, record] = Pair(page, template, weight)
            if is_new:
                pair.new[name], pair.new_places[name] = tuple(values), new_places.get(rule)
            else:
                pair.old[name], pair.old_places[name] = tuple(values), old_places.get(rule)
        return list(pairs.values())

    @cached_property
    def sizes(self) -> Mapping[tuple[str | None, str | None], int]:
        """The last good records by template and field, where None stands for all."""
        with scratch(old=self._old) as db:
            return {(template, name): records for template, name, records in _rows(query(db, "template_sizes"))}

    @cached_property
    def usual(self) -> list[Values]:
        """A sample of the last good records."""
        with scratch(facts=self.last.facts) as db:
            rows = query(db, "sample_records", {"most": EXAMINED_RECORDS, "fields": list(self.leaves)})
        records: dict[int, dict[str, tuple[str, ...]]] = defaultdict(dict)
        for number, name, _, values in _rows(rows):
            records[number][name] = (*records[number].get(name, ()), *values)
        return list(records.values())

    @cached_property
    def unchanged_pages(self) -> set[str]:
        """Of those examined. If their values differ, it is the reading that changed."""
        examined = pa.array({pair.page for pair in self.examined}, pa.string())
        before, after = (
            _column_by(side.pages.filter(pc.is_in(side.pages["page"], examined)), "page", "digest")
            for side in (self.last, self.now)
        )
        return {page for page, digest in after.items() if digest and digest == before.get(page)}


def _rows(table: pa.Table) -> Iterator[Any]:
    return zip(*(column.to_pylist() for column in table.columns), strict=True)


def _column_by(table: pa.Table, key: str, column: str) -> dict[str, str | None]:
    return dict(_rows(table.select([key, column])))
