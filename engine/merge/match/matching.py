"""Which records are one entity."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from untemplate.engine.arrays import (
    Array,
    best,
    combine,
    distinct,
    find,
    logistic,
    number,
    occurrences,
    pack,
    unpack,
)
from untemplate.engine.merge.match.blocking import LIKENESS_STEPS, MOST_RECORDS, Candidates
from untemplate.engine.merge.match.clustering import cluster, pairs_to_check
from untemplate.engine.merge.match.commonness import commonness_of
from untemplate.engine.merge.match.comparison import Level
from untemplate.engine.merge.match.ids import IdColumns
from untemplate.engine.merge.match.keys import entities_of, first_with_key, key_cells
from untemplate.engine.merge.match.links import Links
from untemplate.engine.merge.match.model import MatchModel, PairSample
from untemplate.engine.merge.match.pairs import Pairs, components
from untemplate.engine.merge.match.priors import fitted_priors
from untemplate.engine.merge.match.profiles import Profiles
from untemplate.engine.merge.match.rivalry import merit
from untemplate.engine.merge.prepare.reading import FactsReading
from untemplate.engine.merge.prepare.records import Records
from untemplate.engine.merge.store import Store
from untemplate.schemas.errors import InputError
from untemplate.schemas.fields import Fields
from untemplate.schemas.merge_rule import MergeRule

# A pair below these log odds is neither a link, a rival nor a doubt.
HOPELESS = -4
# The model is fitted on up to this many candidates, and on this many other pairs.
SAMPLED_CANDIDATES, RANDOM_PAIRS = 200_000, 20_000
# The other candidates are compared from the likeness at which the sample has nearly all its hopeful pairs. It goes in
# steps, so that it seldom changes, and stops at a half, because a sample can miss all of a few matches.
HOPEFUL_LOST, LIKENESS_STEP, SURE_LIKENESS = 0.0005, 16, LIKENESS_STEPS // 2
# How many more of a source's recurring names must repeat than its other repeats explain, for them to be series.
LEAST_SERIES = 5


class Matching(NamedTuple):
    entity: Array  # for each record, counted from 0
    original: Array  # for each record: the first that it repeats exactly in its source or shares a key with, or itself
    pairs: Pairs  # of originals
    probability: Array  # for each pair


def match(
    store: Store, reading: FactsReading, fields: Fields, records: Records, links: Links, rule: MergeRule
) -> Matching:
    if rule != "auto":
        cells = [key_cells(store, reading, fields, name) for name in (() if rule == "never" else rule)]
        first = first_with_key(cells, len(records), links)
        return Matching(entities_of(first, links), first, Pairs.none(), np.zeros(0))
    if len(records) > MOST_RECORDS:
        raise InputError(
            f"The sites have {len(records):,} records, and one project can merge {MOST_RECORDS:,}. "
            "Split them into projects whose entities cannot overlap, such as by country."
        )
    profiles = profiles_of(store, reading, fields, records, links)
    profile, rows, ids = profiles.of_record, profiles.rows, IdColumns(profiles)
    pairs, log_odds = Pairs.none(), np.zeros(0)
    if profiles.columns:
        model, pairs = score(profiles, ids)
        log_odds = model.log_odds(pairs)
    # Records with too little in common to tell, and nothing against them, have no say.
    heard = np.flatnonzero((log_odds > 0) | (pairs.levels > Level.RESPELLED).any(0))
    heard = heard[np.argsort(-merit(pairs, log_odds)[heard], kind="stable")]
    reviewed = Links(profile[links.same], profile[links.different])
    entity = number(cluster(ids, pairs[heard], logistic(log_odds[heard]), reviewed))[profile]

    settled = np.append(np.flatnonzero(records.ids), links.same)
    in_series = _in_series(profiles.source, records.name[rows], entity[rows], np.bincount(profile) > 1)
    if in_series.any():
        split = np.isin(entity, np.setdiff1d(entity[rows[in_series]], entity[settled]))
        entity = number(entity, occurrences(profile) * split)
    of_records = replace(pairs, left=rows[pairs.left], right=rows[pairs.right])
    return Matching(entity, rows[profile], of_records, logistic(log_odds))


def profiles_of(store: Store, reading: FactsReading, fields: Fields, records: Records, links: Links) -> Profiles:
    singled_out = records.name == 0
    singled_out[links.different.ravel()] = True
    return Profiles(store, reading, fields, records, singled_out)


def score(profiles: Profiles, ids: IdColumns) -> tuple[MatchModel, Pairs]:
    """The fitted model, and the pairs that matter. `ids` are judged on the way."""
    model, pairs = _hopeful_pairs(profiles, ids)
    linked = merit(pairs, model.log_odds(pairs)) > 0
    component = components(len(profiles), pairs.left[linked], pairs.right[linked])
    unchecked = np.setdiff1d(pairs_to_check(component), pairs.packed, assume_unique=True)
    return model, Pairs.joined([pairs, *map(ids.applied, profiles.compare(*unpack(unchecked)))])


def sample_of(profiles: Profiles, candidates: Candidates) -> PairSample:
    """Profiles are in the order of a hash, so every nth candidate is as good as a random one."""
    stride = len(candidates.left) // SAMPLED_CANDIDATES + 1
    left, right = candidates.left[::stride], candidates.right[::stride]
    other_left, other_right = _passed_over(candidates, len(profiles))
    compared = Pairs.joined(profiles.compare(np.append(left, other_left), np.append(right, other_right)))
    return PairSample(compared[: len(left)], stride, compared[len(left) :])


def _hopeful_pairs(profiles: Profiles, ids: IdColumns) -> tuple[MatchModel, Pairs]:
    candidates, priors, by_id = profiles.candidates(), fitted_priors(), ids.equal_pairs()
    sample = sample_of(profiles, candidates)
    model = MatchModel(commonness_of(profiles, priors), profiles.source, priors, sample)
    found = []
    if ids.columns:
        with_equal_ids = Pairs.joined(profiles.compare(*unpack(by_id)))
        ids.judge(with_equal_ids, model.evidence(with_equal_ids))
        found.append(ids.applied(with_equal_ids))
    sample = PairSample(ids.applied(sample.candidates), sample.weight, ids.applied(sample.passed_over))
    model.fit(sample)

    is_hopeful = model.at_best(sample.candidates) > HOPELESS
    likeness = np.append(candidates.likeness[:: sample.weight][is_hopeful], SURE_LIKENESS)
    least = np.quantile(likeness, HOPEFUL_LOST) // LIKENESS_STEP * LIKENESS_STEP
    wanted = candidates.likeness >= min(least, SURE_LIKENESS)
    wanted[:: sample.weight] = False
    left, right = candidates.left[wanted], candidates.right[wanted]
    del candidates
    is_new = find(by_id, pack(left, right)) < 0
    found.append(sample.candidates[is_hopeful & (find(by_id, sample.candidates.packed) < 0)])
    if is_new.any():
        for pairs in map(ids.applied, profiles.compare(left[is_new], right[is_new])):
            found.append(pairs[model.at_best(pairs) > HOPELESS])
    return model, Pairs.joined(found)


def _passed_over(candidates: Candidates, size: int) -> tuple[Array, Array]:
    """Random pairs that are not candidates."""
    drawn = distinct(pack(*np.random.default_rng(0).integers(size, size=(2, RANDOM_PAIRS))))
    left, right = unpack(drawn)
    near = np.isin(candidates.left, left, kind="table")
    kept = (left != right) & (find(pack(candidates.left[near], candidates.right[near]), drawn) < 0)
    return left[kept], right[kept]


def _in_series(source: Array, name: Array, entity: Array, repeated: Array) -> Array:
    """Whether each profile's repeats are different entities, like a column that a journal prints four times a year.

    That shows in a source which seldom repeats a record, except under names that it also gives to other entities.
    """
    title = number(combine(source, name))
    recurs = np.bincount(title[best(number(combine(title, entity)))])[title] > 1
    usual = np.bincount(source, repeated & ~recurs) / np.maximum(np.bincount(source, ~recurs), 1)
    has_series = np.bincount(source, repeated & recurs) >= 2 * usual * np.bincount(source, recurs) + LEAST_SERIES
    return np.asarray(recurs & repeated & has_series[source])
