"""Why two records are one entity or two, in words. The matching is done again, so any pair can be asked about."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from untemplate.engine.arrays import logistic
from untemplate.engine.merge.match.comparison import Level
from untemplate.engine.merge.match.ids import IdColumns
from untemplate.engine.merge.match.keys import key_cells
from untemplate.engine.merge.match.links import read_links
from untemplate.engine.merge.match.matching import profiles_of, score
from untemplate.engine.merge.match.model import MatchModel
from untemplate.engine.merge.match.pairs import Pairs
from untemplate.engine.merge.prepare.reading import FactsReading, place_hashes
from untemplate.engine.merge.prepare.records import Places, Records
from untemplate.engine.merge.store import Store
from untemplate.schemas.fields import Fields
from untemplate.schemas.merge_rule import MergeRule

_LEVELS = {
    Level.MISSING: "not compared",
    Level.EQUAL: "equal",
    Level.RESPELLED: "respelled",
    Level.EXTENDED: "one adds a little",
    Level.SUBTITLED: "equal but for a subtitle",
    Level.PART: "one adds much",
    Level.CLOSE: "close",
    Level.SIMILAR: "similar",
    Level.LOOSE: "somewhat alike",
    Level.FAINT: "faintly alike",
    Level.SAME_CODE: "same model number",
    Level.RENUMBERED: "alike, with other numbers",
    Level.VARIANT: "equal but for a number",
    Level.REPLACED: "equal but for a word",
    Level.SWAPPED: "alike, with other words",
    Level.DIFFERENT: "different",
}


class FieldComparison(NamedTuple):
    """Of one field."""

    outcome: str
    factor: float | None = None  # how much likelier that is for one thing than for two unrelated ones


class Explanation(NamedTuple):
    reason: str
    fields: dict[str, FieldComparison]
    probability: float | None = None  # if the model decided


class Explainer:
    """Takes what `merge_reading` took."""

    def __init__(
        self, store: Store, reading: FactsReading, fields: Fields, links: pa.Table | None, by: MergeRule
    ) -> None:
        self.store, self.reading, self.fields, self.by = store, reading, fields, by
        self.places = Places.of(store, reading)
        self.links = read_links(self.places, links)

    def explain(self, members: pa.Table) -> Explanation:
        """`members` has two rows of MEMBERS."""
        left, right = sorted(self.places.owner[self.places.find(place_hashes(members))].tolist())
        is_merged = len(set(members["entity_id"].to_pylist())) == 1
        if left == right:
            return Explanation("A list's row and the page that it links to are one record.", {})
        found = self._by_model(left, right, is_merged) if self.by == "auto" else self._by_key(left, right, is_merged)
        for verdict, pairs in zip(("the same", "different"), self.links, strict=True):
            if [left, right] in pairs.tolist():
                return Explanation(f"A reviewer called them {verdict}.", found.fields)
        return found

    def _by_key(self, left: int, right: int, is_merged: bool) -> Explanation:
        compared = {}
        for name in () if self.by == "never" else self.by:
            ours, theirs = key_cells(self.store, self.reading, self.fields, name)[[left, right]]
            compared[name] = FieldComparison(
                "missing" if not (ours and theirs) else "equal" if ours == theirs else "different"
            )
        unequal = [f"{name} is {outcome}" for name, (outcome, _) in compared.items() if outcome != "equal"]
        if is_merged != (self.by != "never" and not unequal):
            return Explanation("A reviewer's verdict on other records decides it.", compared)
        if self.by == "never":
            return Explanation('The project says merge = "never".', {})
        outcome = " and ".join(unequal) or "they agree on that"
        return Explanation(f"The project merges by {' and '.join(self.by)}, and {outcome}.", compared)

    @cached_property
    def _scored(self) -> tuple[IdColumns, MatchModel, Pairs]:
        records = Records.of(self.store, self.reading)
        ids = IdColumns(profiles_of(self.store, self.reading, self.fields, records, self.links))
        return ids, *score(ids.profiles, ids)

    def _by_model(self, left: int, right: int, is_merged: bool) -> Explanation:
        ids, model, scored = self._scored
        profiles = ids.profiles
        ends = np.sort(profiles.of_record[[left, right]])
        as_read = next(profiles.compare(ends[:1], ends[1:]))
        pair = ids.applied(as_read)
        compared, is_set_aside = {}, as_read.levels[:, 0] != pair.levels[:, 0]
        evidence = zip(model.evidence(pair)[:, 0], model.counted_evidence(pair)[:, 0], strict=True)
        for place, (column, (full, counted)) in enumerate(zip(profiles.columns, evidence, strict=True)):
            level = Level(as_read.levels[place, 0])
            if is_set_aside[place]:
                compared[column.name] = FieldComparison(f"{_LEVELS[level]}, but a placeholder or a site's own number")
            elif counted != full:
                compared[column.name] = FieldComparison(f"{_LEVELS[level]}, but too common to make up for the names")
            else:
                compared[column.name] = FieldComparison(_LEVELS[level], math.exp(counted) if level else None)

        if ends[0] == ends[1]:
            series = "" if is_merged else ", under a name that it gives to many things, as to the issues of a series"
            outcomes = {name: FieldComparison(comparison.outcome) for name, comparison in compared.items()}
            return Explanation(f"One site gives the same values twice{series}.", outcomes)
        if pair.same_id[0]:
            return Explanation("They share an id" + ("." if is_merged else ", but a reviewer parted them."), compared)
        if pair.barred[0] and not is_merged:
            has_other_id = any(pair.levels[column.place, 0] == Level.DIFFERENT for column in ids.columns)
            return Explanation("Their ids differ." if has_other_id else "Their names differ in a number.", compared)
        is_other = scored.packed != pair.packed[0]
        log_odds = model.log_odds(Pairs.joined([scored[is_other], pair]))[-1:]
        reason = _weighed_reason(model, pair, log_odds[0] > 0 and not pair.barred[0], is_merged, not is_other.all())
        return Explanation(reason, compared, float(logistic(log_odds)[0]))


def _weighed_reason(model: MatchModel, pair: Pairs, is_likely: bool, is_merged: bool, was_compared: bool) -> str:
    if is_merged:
        return "They agree more than different things do." if is_likely else "Other records join them."
    if is_likely and was_compared:
        return "They are alike, but other records of their entities disagree."
    if is_likely:
        return "They are alike, but the search for similar records did not bring them together."
    if model.at_best(pair)[0] > 0:
        return "They are alike, but one of them has a partner on the other's site that is at least as good."
    if model.prior(pair)[0] + model.counted_evidence(pair).sum() > 0:
        return "They are alike, but so are different things on these sites, such as editions or parts of a series."
    odds = math.exp(-model.prior(pair)[0])
    return f"They agree too little. Any two records of these sites start at odds of 1 to {odds:,.0f}."
