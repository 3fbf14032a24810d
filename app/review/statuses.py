"""Whether the published table has each entry of the log, and if not, why."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

import duckdb
import pyarrow as pa

from untemplate.engine.values import typed_key
from untemplate.review.published import Published
from untemplate.schemas.fields import Field, Fields, leaf_fields
from untemplate.schemas.review import Entry, Point, Verdict
from untemplate.schemas.runs import State
from untemplate.warehouse.verdicts import log
from untemplate.warehouse.verdicts.current import Renamer
from untemplate.warehouse.verdicts.pointing import pointed_pages


class Status(NamedTuple):
    state: Literal["pending", "held", "idle", "replaced", "applied"]
    why: str = ""


APPLIED, REPLACED, PENDING = Status("applied"), Status("replaced"), Status("pending")
_HELD = Status("held", "The guard holds what the new rule reads. Preview, then accept the change or undo this.")
_NO_FIELD = Status("idle", "The project no longer has the field. If you renamed it, list the old name in its aliases.")
_NO_RULE = Status("idle", "No rule gives this value. Point at the field on another page or row.")
_BY_EFFECT = {
    "replaced": REPLACED,
    "ended": Status("idle", "The page has given another value since."),
    "overtaken": Status("idle", "Another record of the entity has given a new value since."),
    "outvoted": Status("idle", "The table has something else: another verdict wins, or it is not of the field's type."),
    "missing": Status("idle", "Its record is no longer on the site."),
}


class Statuses:
    def __init__(
        self, db: duckdb.DuckDBPyConnection, published: Published, state: State, whole: Sequence[Entry]
    ) -> None:
        self._fields: Fields = state.fields or published.queues.fields  # a state of format 1 has none
        self._renamer = Renamer(self._fields)
        self._held = {
            name: {s.field for s in site.summary.held} for name, site in state.sites.items() if site.summary.held
        }
        seen = log.in_force([entry for entry in whole if entry.at <= published.started_at])
        self._standing = log.standing(seen)
        reviews = db.sql("FROM reviews").to_arrow_table().to_pylist()
        self._effects = {row["item_id"]: row.get("effect") for row in reviews}
        self._pointed = _pointed_statuses(db, seen, self._fields)

        self.by_entry = {entry.id: self._of_entry(entry) for entry in seen}
        """Of the entries that the run saw."""
        reviewed = {point.site for entry in whole for point in entry.points}
        reviewed |= {verdict.item.record.site for entry in whole for verdict in entry.verdicts}
        self.held_sites = sorted(reviewed & self._held.keys())

    def _is_held(self, site: str, field: str | None) -> bool:
        return not self._held.get(site, set()).isdisjoint({None, field and self._renamer.name(field)})

    def _of_verdict(self, verdict: Verdict) -> Status:
        item = verdict.item
        if self._standing[item.id].entry != verdict.entry:
            return REPLACED
        if item.field and not self._renamer.name(item.field):
            return _NO_FIELD
        teaches = not (verdict.is_confirmation or verdict.is_unshown or item.other)
        own = _HELD if teaches and self._is_held(item.record.site, item.field) else APPLIED
        return _BY_EFFECT.get(self._effects.get(item.id) or "", own)

    def _of_points(self, entry: Entry) -> Iterator[Status]:
        for point in entry.points:
            if point.does != "remove" and entry.id not in self._pointed:
                yield REPLACED
            else:
                yield _HELD if self._is_held(point.site, point.field) else self._pointed.get(entry.id, APPLIED)

    def _of_entry(self, entry: Entry) -> Status:
        parts = [*map(self._of_verdict, entry.verdicts), *self._of_points(entry)]
        if _HELD in parts:
            return _HELD
        if idle := [part for part in parts if part.state == "idle"]:
            share = f"{len(idle):,} of its {len(parts):,} verdicts: " if len(idle) < len(parts) else ""
            return Status("idle", share + idle[0].why)
        return REPLACED if parts and APPLIED not in parts else APPLIED


def _pointed_statuses(db: duckdb.DuckDBPyConnection, entries: Sequence[Entry], fields: Fields) -> dict[str, Status]:
    """Of each entry whose pointed value still stands."""
    points: Mapping[str, Point] = {entry.id: entry.points[0] for entry in entries if entry.points}
    if not points:
        return {}
    pages = pa.Table.from_pylist([{"site": point.site, "page": point.page} for point in points.values()])
    db.register("pointed_pages", pages)
    leaves, on_pages = leaf_fields(fields), "SEMI JOIN pointed_pages USING (site, page)"
    facts = db.sql(f"SELECT site, page, field, value FROM facts {on_pages}").fetchall()
    given = {(site, page, name, typed_key(text, leaves.get(name, Field()).type)) for site, page, name, text in facts}
    digests = {
        (site, page): own for site, page, own in db.sql(f"SELECT site, page, digest FROM pages {on_pages}").fetchall()
    }
    ruled = set(db.sql("SELECT site, field FROM rules").fetchall())
    statuses = {}
    for site in {point.site for point in points.values()}:
        for row in (row for rows in pointed_pages(entries, fields, site).values() for row in rows):
            for (name, _), texts in row.cells.items():
                for text, entry in texts.items():
                    # On a page that has changed since, a rule may well give another value.
                    has_changed = points[entry].digest != digests.get((site, row.page))
                    is_given = (site, row.page, name, typed_key(text, leaves[name].type)) in given
                    statuses[entry] = APPLIED if is_given or (has_changed and (site, name) in ruled) else _NO_RULE
    return statuses
