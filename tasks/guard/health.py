"""Whether a site still is what its wrapper was learned on, judged against its last good records.

Only pages that changed are examined. The rest read as they did.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from untemplate.engine.values.folding import key
from untemplate.engine.values.typed import typed_key
from untemplate.schemas.fields import Field, Fields, core_fields
from untemplate.schemas.records import WAREHOUSE, Values
from untemplate.schemas.runs import Symptom
from untemplate.schemas.tables import FACTS
from untemplate.tasks.learn.seeds import as_seeds
from untemplate.warehouse.database import query, scratch

# Enough records to see a symptom on 1 page in 100.
EXAMINED_RECORDS = 2000
# Fewer records than this may be edits to the data, unless the site has no more.
FEW = 3
# What is judged by records that have no earlier version needs more of them.
SEVERAL = 10
# Records come and go, and so do optional values; a redesign takes more than this share of a site's.
LOST_SHARE = 0.1
# Past this share of changed values it is worth looking for the old ones elsewhere on the page.
CHANGED_SHARE = 0.2
# A shape that fewer of a field's values had than this is foreign to it.
RARE_SHAPE = 0.01
# Two values look swapped if their outlines are this many times likelier the other way round.
SWAP_ODDS = 10
# These may all change overnight with nothing wrong.
VOLATILE_TYPES = ("number", "money", "date")
# These are only doubts. The other kinds mean that values are wrong or missing.
DOUBTS = ("changed", "shifted", "unread")

Pairs = Sequence[tuple[Values, Values | None]]
"""Records as they are now, each with what it was, if it is not new."""


class Snapshot(NamedTuple):
    """A site as one run read it."""

    pages: pa.Table
    facts: pa.Table


def touched_pages(pages: pa.Table, last_pages: pa.Table) -> pa.Array:
    """The pages that are new or changed since they were last read well."""
    with scratch(pages=pages.select(["page", "digest"]), last_pages=last_pages) as db:
        return query(db, "touched_pages")["page"].combine_chunks()


def is_volatile(symptom: Symptom, fields: Fields) -> bool:
    field = fields.get(symptom.field or "")
    return symptom.kind == "changed" and field is not None and field.type in VOLATILE_TYPES


def broken_fields(symptoms: Sequence[Symptom], fields: Fields) -> set[str]:
    """Once something is surely wrong, doubts count too. A fault in a core field leaves no record to trust."""
    if all(symptom.kind in DOUBTS for symptom in symptoms):
        return set()
    named = {symptom.field for symptom in symptoms if symptom.kind != "unread"}
    return set(fields) if named & {None, *core_fields(fields)} else set(fields) & named


class Checkup:
    def __init__(self, last: Snapshot, now: Snapshot, fields: Fields) -> None:
        self.fields, self.now = fields, now
        self.last = last._replace(facts=last.facts.filter(pc.field("field").isin(pa.array(list(fields), pa.string()))))
        self.touched = touched_pages(now.pages, last.pages)
        self.had_records = set(pc.unique(self.last.facts["page"]).to_pylist())
        self.lost = self.had_records.difference(pc.unique(now.facts["page"]).to_pylist())
        self.news = now.facts.filter(pc.is_in(now.facts["page"], self.touched))
        with scratch(old=self.last.facts if len(self.news) else FACTS.empty_table(), new=self.news) as db:
            self.pairs = query(db, "pair_records")

    def symptoms(self, comparable: Collection[str]) -> list[Symptom]:
        """`comparable` are the fields that should read as before; the user has changed what the others mean."""
        if not self.had_records:
            return []
        found = list(self._page_symptoms())
        if len(self.news):
            with scratch(old=self.last.facts, new=self.news, pairs=self.pairs) as db:
                records = _records(query(db, "examined_records", {"most": EXAMINED_RECORDS}))
            usual = as_seeds(self.last.facts, WAREHOUSE, self.fields, EXAMINED_RECORDS)
            pairs = [(sides["new"], sides.get("old")) for sides in records]
            scale = len(self.pairs) / len(pairs)
            size = pc.sum(self.last.pages["records"]).as_py() / scale
            before = {name: [record.values.get(name, ()) for record in usual] for name in comparable}
            swapped = _swapped_outlines(pairs, before)
            for name in comparable:
                own = list(_field_symptoms(name, self.fields, pairs, before[name], size))
                found += [swapped[name]] if name in swapped and all(s.kind in DOUBTS for s in own) else own
        return found

    def _page_symptoms(self) -> Iterator[Symptom]:
        pages, had = self.now.pages, len(self.had_records)
        barren = pages.filter(pc.field("page").isin(self.touched) & (pc.field("records") == 0))
        # Pages that only left the source are no symptom, unless barren ones came in their place, or none is left.
        lost = min(len(self.lost), len(barren)) if pc.count(pages["digest"]).as_py() else had
        if lost >= max(min(FEW, had), LOST_SHARE * had):
            message = f"{lost:,} of {had:,} pages no longer give a record"
            yield Symptom(kind="lost", count=lost, of=had, message=message)
            return
        known = pc.unique(self.last.pages["template_id"])
        unread = len(barren.filter(pc.field("template_id").is_valid() & ~pc.field("template_id").isin(known)))
        if unread >= max(SEVERAL, LOST_SHARE * had):
            message = f"{unread:,} new or changed pages have an unknown template and give no record"
            yield Symptom(kind="unread", count=unread, of=len(self.touched), message=message)

    def hold(self, symptoms: Sequence[Symptom]) -> pa.Table:
        """The facts, with the last good values, marked stale, in place of those that cannot be trusted."""
        broken = broken_fields([symptom for symptom in symptoms if symptom.field], self.fields)
        if any(symptom.kind == "lost" for symptom in symptoms):  # then any doubt about the other pages counts
            broken |= {symptom.field for symptom in symptoms if symptom.field}
        whole = set(self.lost) if any(symptom.kind == "lost" for symptom in symptoms) else set()
        if broken.intersection(core_fields(self.fields)):
            whole |= {*self.lost, *self.touched.to_pylist()}
        tables = {"old": self.last.facts, "new": self.now.facts, "pairs": self.pairs}
        with scratch(**tables, held=pa.table({"page": pa.array(sorted(whole), pa.string())})) as db:
            return query(db, "hold_values", {"broken": sorted(broken)}).cast(FACTS)


def _records(rows: pa.Table) -> list[dict[str, Values]]:
    """From rows of (number, side, field, values), each record's sides."""
    records: dict[int, dict[str, dict[str, tuple[str, ...]]]] = defaultdict(lambda: defaultdict(dict))
    for number, side, field, values in zip(*(column.to_pylist() for column in rows.columns), strict=True):
        records[number][side][field] = tuple(values)
    return [dict(sides) for sides in records.values()]


def _shape(text: str, field: Field) -> bool:
    """Coarse, so that edits and new spellings keep it: whether a value is of its type, or else mostly digits."""
    if field.type in ("text", "id", "url"):
        return 2 * sum(map(str.isdigit, text)) > sum(map(str.isalnum, text))
    return bool(typed_key(text, field.type))


def _agree(old: Iterable[str], new: Iterable[str], field: Field) -> bool:
    if old == new:
        return True
    olds, news = ({typed_key(text, field.type) or key(text) for text in side} for side in (old, new))
    return bool(olds & news) or (field.type == "text" and any(a in b or b in a for a in olds for b in news if a and b))


def _holders(values: Iterable[str], name: str, record: Values) -> set[str]:
    """The other fields in which the record has one of these values."""
    keys = set(map(key, values))
    return {other for other, texts in record.items() if other != name and keys.intersection(map(key, texts))}


def _outline(text: str) -> str:
    """Finer than a shape: "Page 12.50" is "a 99.99"."""
    return re.sub(r"\d", "9", re.sub(r"[^\W\d]+", "a", text))


def _symptom(kind: str, name: str, count: int, of: int, what: str) -> Symptom:
    message = f'"{name}" {what} in {count:,} of {of:,} records examined'
    return Symptom.model_validate({"kind": kind, "field": name, "count": count, "of": of, "message": message})


def _swapped_outlines(pairs: Pairs, usual: Mapping[str, list[tuple[str, ...]]]) -> dict[str, Symptom]:
    """Fields whose new values each look like the other's. This needs no earlier version of a record."""
    seen = {name: Counter(_outline(values[0]) for values in usual[name] if values) for name in usual}
    totals = {name: counts.total() for name, counts in seen.items() if counts}
    novel = [
        {name: _outline(new[name][0]) for name in totals if name in new and new[name] != (old or {}).get(name)}
        for new, old in pairs
    ]

    def odds(outline: str, own: str, other: str) -> float:
        unseen = 1 / min(totals[own], totals[other])
        return (seen[other][outline] / totals[other] + unseen) / (seen[own][outline] / totals[own] + unseen)

    found = {}
    for one, other in combinations(totals, 2):
        both = [(odds(r[one], one, other), odds(r[other], other, one)) for r in novel if one in r and other in r]
        count = sum(min(a, b) >= 1 and a * b >= SWAP_ODDS for a, b in both)
        if count >= max(SEVERAL, len(both) / 2):
            for name, like in ((one, other), (other, one)):
                found[name] = _symptom("misshapen", name, count, len(both), f'looks like "{like}"')
    return found


def _field_symptoms(
    name: str, fields: Fields, pairs: Pairs, usual: list[tuple[str, ...]], size: float
) -> Iterator[Symptom]:
    """At most one symptom. `usual` samples the field's last values; `size` is the site, in examined records."""
    field, filled = fields[name], [values for values in usual if values]
    if not filled:
        return
    size *= len(filled) / len(usual)
    few = min(FEW, len(filled))
    known = [(new, old) for new, old in pairs if old and name in old]
    emptied = sum(name not in new for new, _ in known)
    changed = [(new, old) for new, old in known if name in new and not _agree(old[name], new[name], field)]
    # When a sale starts, the old price shifts to another field. Only a swap also moves one back.
    origins = [(_holders(new[name], name, old), _holders(old[name], name, new)) for new, old in changed]
    shifted = sum(bool(came_from) for came_from, _ in origins)
    moved = sum(bool(came_from and went_to) for came_from, went_to in origins)
    if field.type not in VOLATILE_TYPES:
        moved = shifted
    arrivals = [new for new, old in pairs if not old]
    novel = [new[name][0] for new, _ in changed] + [new[name][0] for new in arrivals if name in new]
    shapes = Counter(_shape(values[0], field) for values in filled) if novel else Counter()
    misshapen = sum(shapes[_shape(text, field)] < RARE_SHAPE * len(filled) for text in novel)

    if moved >= max(few, len(changed) / 2):
        yield _symptom("moved", name, moved, len(known), "holds what another field held")
    elif misshapen >= max(few, len(novel) / 2):
        yield _symptom("misshapen", name, misshapen, len(novel), "has values of another shape")
    elif emptied >= max(few, LOST_SHARE * size):
        yield _symptom("empty", name, emptied, len(known), "is now empty")
    elif len(arrivals) >= SEVERAL and len(filled) == len(usual) and not any(name in new for new in arrivals):
        yield _symptom("empty", name, len(arrivals), len(arrivals), "was never empty before, but is")
    elif shifted >= max(few, CHANGED_SHARE * size, len(changed) / 2):
        yield _symptom("shifted", name, shifted, len(known), "holds what another field held")
    elif len(changed) >= max(few, CHANGED_SHARE * size):
        yield _symptom("changed", name, len(changed), len(known), "has changed")
