"""Fit the merger's priors across subjects. benchmarks/merge_accuracy.py measures them.

    python -m training.merge_priors FOLDERS...

Labelled matches show how the fields of one thing compare. Every subject's distinct records show how those of different
things do, and how often they share a value. Each subject counts once, however large it is.
"""

import argparse
import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from importlib.resources import files
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import numpy as np

from training.merge_subjects import MergeSubject, Sites, facts_of, read_subjects
from untemplate.engine.arrays import Array, group_sums, number
from untemplate.engine.merge import Facts, Store, read_facts
from untemplate.engine.merge.match.commonness import commonness_of
from untemplate.engine.merge.match.comparison import Level
from untemplate.engine.merge.match.matching import sample_of
from untemplate.engine.merge.match.model import SMALL_PROJECT, MatchModel, PairSample
from untemplate.engine.merge.match.pairs import Pairs
from untemplate.engine.merge.match.priors import (
    KINDS,
    LENGTH_CLASSES,
    PRIORS_FILE,
    Kind,
    Priors,
    kind_of,
    length_class,
)
from untemplate.engine.merge.match.profiles import Profiles
from untemplate.engine.merge.prepare.records import Places, Records

# Of each subject, about as many records as a project has for which priors matter.
RECORDS, LEAST_RECORDS = 100, 10
# No level is impossible, though no subject showed it.
LEAST_IN_MATCHES, LEAST_IN_OTHERS = 0.002, 0.0005
SIBLING_ROUNDS = 2

Shares = dict[Kind, list[Array]]
"""For each kind, an array from each field of that kind."""


class Seen(NamedTuple):
    """What one subject shows."""

    name: str
    match: Shares
    stranger: Shares
    sharing: Shares
    profiles: Profiles  # of distinct records
    sample: PairSample


class Siblings(NamedTuple):
    levels: Shares
    count: float
    share: float  # of the pairs, scaled to a small project


def observe(subject: MergeSubject) -> Seen:
    distinct = subject.distinct_records()
    profiles = _profiles(subject, {"all": random.Random(0).sample(distinct, min(len(distinct), RECORDS))})[0]
    sample = sample_of(profiles, profiles.candidates())
    strangers = _level_shares(profiles, Pairs.joined([sample.candidates, sample.passed_over]))
    largest = max(subject.sites.values(), key=len)
    # Distinct records never share a name, so sharing is counted on a site's own.
    listed = random.Random(0).sample(largest, min(len(largest), RECORDS)) if len(largest) >= LEAST_RECORDS else distinct
    sharing = _sharing(_profiles(subject, {"all": listed})[0])
    return Seen(subject.name, _matches(subject) if subject.entities else {}, strangers, sharing, profiles, sample)


def fit(subjects: Sequence[Seen]) -> Priors:
    match = _levels([seen.match for seen in subjects], LEAST_IN_MATCHES)
    stranger = _levels([seen.stranger for seen in subjects], LEAST_IN_OTHERS)
    for shares in stranger.values():
        shares[Level.EQUAL] = 0  # strangers share a value as often as it occurs
    sibling = {kind: (match[kind] + stranger[kind]) / 2 for kind in KINDS}
    sibling["name"] = np.where(np.arange(len(Level)) > Level.RESPELLED, 1 / len(Level), LEAST_IN_OTHERS)
    priors = Priors(match, stranger, sibling, _chances([seen.sharing for seen in subjects]), 0.01)
    for _ in range(SIBLING_ROUNDS):
        found = [_siblings(seen, priors) for seen in subjects if any(c.field.core for c in seen.profiles.columns)]
        sibling = _levels([siblings.levels for siblings in found if siblings.count >= 1], LEAST_IN_OTHERS)
        priors = priors._replace(sibling=sibling, sibling_share=float(np.mean([siblings.share for siblings in found])))
    return priors


def _profiles(subject: MergeSubject, sites: Sites) -> tuple[Profiles, dict[tuple[str, int], int]]:
    """One profile for each record, and the profile at each place."""
    store = Store(dict[str, bytes]())
    reading = read_facts(store, Facts.of(facts_of(sites)), subject.fields)
    records, places, names = Records.of(store, reading), Places.of(store, reading), sorted(sites)
    profiles = Profiles(store, reading, subject.fields, records, np.ones(len(records), bool))
    found = zip(places.site.tolist(), places.record.tolist(), profiles.of_record[places.owner].tolist(), strict=True)
    return profiles, {(names[site], row): profile for site, row, profile in found}


def _matches(subject: MergeSubject) -> Shares:
    profiles, profile_at = _profiles(subject, subject.sites)
    members = defaultdict(list)
    for place, entity in subject.entities.items():
        members[entity].append(profile_at[place])
    left, right = np.array([pair for found in members.values() for pair in combinations(sorted(found), 2)]).T
    return _level_shares(profiles, Pairs.joined(profiles.compare(left, right)))


def _level_shares(profiles: Profiles, pairs: Pairs) -> Shares:
    found: Shares = defaultdict(list)
    for column, levels in zip(profiles.columns, pairs.levels, strict=True):
        if len(present := levels[levels != Level.MISSING]):
            found[kind_of(column.field)].append(np.bincount(present, minlength=len(Level)) / len(present))
    return found


def _sharing(profiles: Profiles) -> Shares:
    """For each class of length, the chance that another record has a value of that length; NaN if there is none."""
    found: Shares = defaultdict(list)
    for column in profiles.columns:
        cell, length = profiles.store.arrays(column.signatures, "cell", "length")
        cell, size = cell[cell != 0], length_class(length[cell != 0])
        if len(cell) >= LEAST_RECORDS:
            chance = (group_sums(number(cell)) - 1) / (len(cell) - 1)
            counts = np.bincount(size, minlength=len(LENGTH_CLASSES) + 1)
            found[kind_of(column.field)].append(
                np.bincount(size, chance, len(counts)) / np.where(counts, counts, np.nan)
            )
    return found


def _siblings(seen: Seen, priors: Priors) -> Siblings:
    """What the model makes of a subject's likenesses when it knows that no pair is a match."""
    candidates = seen.sample.candidates
    sample = seen.sample._replace(candidates=replace(candidates, barred=np.ones(len(candidates), bool)))
    columns = commonness_of(seen.profiles, priors)
    model = MatchModel(columns, seen.profiles.source, priors, sample)
    model.fit(sample)
    found: Shares = defaultdict(list)
    for column, shares in zip(columns, model.sibling[0], strict=True):
        found[column.kind].append(shares)
    share = float(model.sibling_rate[0, 0])
    return Siblings(found, share * model.possible[0, 0], share * (SMALL_PROJECT + len(seen.profiles)) / SMALL_PROJECT)


def _levels(subjects: Sequence[Shares], least: float) -> dict[Kind, Array]:
    """The mean of the subjects. All fields but names, pooled, count as one subject more, for kinds that few have."""
    by_kind = {kind: [np.mean(shares[kind], axis=0) for shares in subjects if shares.get(kind)] for kind in KINDS}
    pooled = np.mean([levels for kind in KINDS if kind != "name" for levels in by_kind[kind]], axis=0)
    found = {}
    for kind, seen in by_kind.items():
        shares = np.maximum(np.mean(seen if kind == "name" else [*seen, pooled], axis=0), least)
        shares[Level.MISSING] = 0
        found[kind] = shares / shares.sum()
    return found


def _chances(subjects: Sequence[Shares]) -> dict[Kind, Array]:
    """As `_levels`. A longer value is never taken to be shared more often than a shorter one."""
    by_kind = {kind: [levels for shares in subjects for levels in shares.get(kind, ())] for kind in KINDS}
    pooled = np.nanmean([levels for seen in by_kind.values() for levels in seen], axis=0)
    means = {kind: np.nanmean([*seen, pooled], axis=0) for kind, seen in by_kind.items()}
    return {kind: np.maximum.accumulate(chances[::-1])[::-1] for kind, chances in means.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="+")
    subjects = read_subjects(parser.parse_args().folders)
    seen = [observe(subject) for subject in subjects if len(subject.distinct_records()) >= LEAST_RECORDS]
    file = Path(str(files("untemplate.engine.merge.match") / PRIORS_FILE))
    file.write_text(fit(seen).to_json(), encoding="utf-8")
    print(f"{len(seen)} subjects, {sum(bool(subject.match) for subject in seen)} with labelled matches: {file}")


if __name__ == "__main__":
    main()
