"""What verdicts change in a run's facts, and the links that they give to merging."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from untemplate.engine.identity import is_volatile
from untemplate.schemas.arrow.shared import FACTS, LINKS, conformed
from untemplate.schemas.fields import Field, Fields, leaf_fields
from untemplate.schemas.records import REVIEWS
from untemplate.schemas.review import Effect, Record, Verdict, parent_of
from untemplate.warehouse.database import scratch
from untemplate.warehouse.pages import PageStore
from untemplate.warehouse.verdicts.cells import CellReading, MendedCell, mend_cell
from untemplate.warehouse.verdicts.current import current_verdicts
from untemplate.warehouse.verdicts.memory import Outcome, last_memory
from untemplate.warehouse.verdicts.overtaking import outranked
from untemplate.warehouse.verdicts.records import Place, child_id, find_again, find_child, place_of, places_table
from untemplate.warehouse.workspace import Workspace

Row = dict[str, Any]
Cell = tuple[str, int | None]  # a field, and the number of its child


class Mended(NamedTuple):
    facts: pa.Table
    outcomes: dict[str, Outcome]  # of the verdicts whose records were found


def apply_verdicts(workspace: Workspace, facts: pa.Table, fields: Fields) -> pa.Table:
    """The facts without junk and rejected values, and with corrections and missed values."""
    verdicts = [verdict for verdict in current_verdicts(workspace, fields) if not verdict.item.other]
    if all(verdict.is_confirmation for verdict in verdicts):
        return facts
    return mend(workspace, facts, fields, verdicts, last_memory(workspace).outcomes).facts


def mend(
    workspace: Workspace, facts: pa.Table, fields: Fields, verdicts: Sequence[Verdict], earlier: Mapping[str, Outcome]
) -> Mended:
    """`verdicts` are on single records, oldest first, and `earlier` is what became of them in the last run."""
    facts, leaves = conformed(facts, FACTS), leaf_fields(fields)
    records: dict[Place, JudgedRecord] = {}
    with scratch(facts=facts, numbered=facts.append_column("n", pa.array(np.arange(len(facts))))) as db:
        for verdict, now in zip(verdicts, find_again(db, [v.item.record for v in verdicts]), strict=True):
            if now:
                records.setdefault(place_of(now), JudgedRecord(now)).add(verdict)
        peers = list(filter(None, find_again(db, [peer.record for verdict in verdicts for peer in verdict.peers])))
        db.register("judged", places_table(records))
        query = "SELECT n FROM numbered SEMI JOIN judged USING (site, page, record) ORDER BY n"
        numbers = db.sql(query).fetchnumpy()["n"]

    is_unchanged = _unchanged_pages(workspace, [*peers, *(record.now for record in records.values())])
    outcomes: dict[str, Outcome] = {}
    for record in records.values():
        outcomes |= record.mend(leaves, is_unchanged, earlier)
    losers = outranked(verdicts, outcomes, peers, leaves, is_unchanged)
    for key, effect in losers.items():
        lapse = effect if effect == "overtaken" else None
        outcomes[key] = outcomes[key].model_copy(update={"effect": effect, "lapse": lapse})

    rows: dict[Place, list[Row]] = defaultdict(list)
    for row in facts.take(numbers).to_pylist():
        rows[Place(row["site"], row["page"], row["record"])].append(row)
    mended = [row for place in sorted(rows) for row in records[place].rows(rows[place], losers)]
    untouched = np.ones(len(facts), bool)
    untouched[numbers] = False
    return Mended(pa.concat_tables([facts.filter(pa.array(untouched)), pa.Table.from_pylist(mended, FACTS)]), outcomes)


def _unchanged_pages(workspace: Workspace, records: Sequence[Record]) -> Callable[[Record], bool]:
    @cache
    def digests(site: str) -> dict[str, str]:
        pages = pa.array([record.page for record in records if record.site == site], pa.string())
        index = PageStore(workspace, site).index().filter(pc.field("page").isin(pages))
        return dict(zip(index["page"].to_pylist(), index["digest"].to_pylist(), strict=True))

    return lambda record: record.digest is not None and digests(record.site).get(record.page) == record.digest


class JudgedRecord:
    """A record as this run read it, with its verdicts."""

    def __init__(self, now: Record) -> None:
        self.now = now
        self._junk: dict[Cell | None, list[Verdict]] = defaultdict(list)  # None is the whole record
        self._by_cell: dict[Cell, list[Verdict]] = defaultdict(list)
        self._mended: dict[Cell, MendedCell] = {}

    def add(self, verdict: Verdict) -> None:
        item = verdict.item
        if item.field is None:
            self._junk[None].append(verdict)
            return
        child = None if item.child is None else find_child(item, self.now)
        if child is not None or item.child is None:
            (self._junk if verdict.answer == "junk" else self._by_cell)[item.field, child].append(verdict)

    def _is_junk(self, field: str, child: int | None) -> bool:
        return None in self._junk or (parent_of(field), child) in self._junk

    def mend(
        self, leaves: Fields, is_unchanged: Callable[[Record], bool], earlier: Mapping[str, Outcome]
    ) -> dict[str, Outcome]:
        outcomes = {verdict.key: Outcome(effect="applied") for some in self._junk.values() for verdict in some}
        junk = self._junk.get(None)
        if junk and all(_shares_only_its_name(verdict.item.record, self.now, leaves) for verdict in junk):
            outcomes |= {verdict.key: Outcome(effect="ended") for verdict in self._junk.pop(None)}
        for (field, child), verdicts in self._by_cell.items():
            read = CellReading(self.now.texts(field, child), self.now.rules.get(field), leaves.get(field, Field()).many)
            self._mended[field, child] = cell = mend_cell(read, verdicts, is_unchanged, earlier)
            for key, effect in cell.effects.items():
                lapse = earlier[key].lapse if key in earlier else None
                outcomes[key] = Outcome(
                    effect="replaced" if self._is_junk(field, child) else effect,
                    read=read.texts,
                    rule=read.rule,
                    lapse=_lapse(effect, lapse),
                )
        return outcomes

    def rows(self, rows: list[Row], losers: Collection[str]) -> list[Row]:
        """Its facts after the verdicts. The corrections in `losers` have no confidence, so that they win no vote."""
        kept = [row for row in rows if (row["field"], row["child"]) not in self._mended]
        read = {(row["field"], row["child"], row["value"]): row for row in rows}
        for (field, child), cell in self._mended.items():
            new = place_of(self.now)._asdict() | {"field": field, "child": child, "link": rows[0]["link"]}
            new |= {"rule_id": REVIEWS, "stale": False, "record_id": self.now.id}
            new["child_id"] = child_id(self.now, field, child)
            for position, text in enumerate(cell.texts):
                if verdict := cell.corrected.get(text):
                    row = new | {"confidence": 0.0 if verdict.key in losers else None}
                else:
                    row = read.get((field, child, text), new)
                kept.append(row | {"value": text, "position": position})
        return _renumbered([row for row in kept if not self._is_junk(row["field"], row["child"])])


def _shares_only_its_name(then: Record, now: Record, leaves: Fields) -> bool:
    """Whether the same rules now read other values, texts among them. Junk is a verdict on what a row said."""
    others = [name for name in then.values.keys() & now.values.keys() if name not in then.core]
    replaced = [name for name in others if then.values[name] != now.values[name]]
    has_new_text = any(
        not is_volatile(leaves.get(name, Field())) and then.rules.get(name) == now.rules.get(name) for name in replaced
    )
    return has_new_text and len(replaced) == len(others) > 1


def _lapse(effect: Effect, earlier: Effect | None) -> Effect | None:
    if effect in ("ended", "settled"):
        return effect
    return earlier if effect == "replaced" or earlier == "overtaken" else None


def _renumbered(rows: list[Row]) -> list[Row]:
    """Children count from 0 without a gap where one was removed."""
    numbers: dict[str, dict[int, int]] = defaultdict(dict)
    for parent, child in sorted({(parent_of(row["field"]), row["child"]) for row in rows if row["child"] is not None}):
        numbers[parent][child] = len(numbers[parent])
    return [row | {"child": numbers[parent_of(row["field"])].get(row["child"])} for row in rows]


def merge_links(facts: pa.Table, verdicts: Sequence[Verdict]) -> tuple[pa.Table, dict[str, Outcome]]:
    """The pairs called the same or different, at the rows where they stand in `facts`, and the verdicts' outcomes."""
    judged = [(verdict, verdict.item.other) for verdict in verdicts if verdict.item.other]
    with scratch(facts=conformed(facts, FACTS)) as db:
        now = find_again(db, [record for verdict, other in judged for record in (verdict.item.record, other)])
    last: dict[tuple[Place, ...], Verdict] = {}
    outcomes = {}
    for (verdict, _), left, right in zip(judged, now[::2], now[1::2], strict=True):
        if left and right and left != right:
            last[tuple(sorted([place_of(left), place_of(right)]))] = verdict
            outcomes[verdict.key] = Outcome(effect="replaced")
    outcomes |= {verdict.key: Outcome(effect="applied") for verdict in last.values()}
    rows = [(*left, *right, verdict.answer == "same") for (left, right), verdict in last.items()]
    return pa.Table.from_pylist([dict(zip(LINKS.names, row, strict=True)) for row in rows], LINKS), outcomes
