"""Which records are one entity."""

from typing import NamedTuple

import numpy as np

from untemplate.engine.merge.arrays import (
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
from untemplate.engine.merge.match.comparison import Level
from untemplate.engine.merge.match.links import Links
from untemplate.engine.merge.match.model import Model, Sample
from untemplate.engine.merge.match.pairs import Pairs, components
from untemplate.engine.merge.match.profiles import Profiles
from untemplate.engine.merge.match.rivalry import merit
from untemplate.engine.merge.prepare.reading import Reading
from untemplate.engine.merge.prepare.records import Records
from untemplate.engine.merge.store import Store
from untemplate.schemas.errors import InputError
from untemplate.schemas.fields import Fields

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
    original: Array  # for each record: the first that it repeats exactly in its source, or itself
    pairs: Pairs  # of originals
    probability: Array  # for each pair


def match(store: Store, reading: Reading, fields: Fields, records: Records, links: Links) -> Matching:
    if len(records) > MOST_RECORDS:
        raise InputError(
            f"The sites have {len(records):,} records, and one project can merge {MOST_RECORDS:,}. "
            "Split them into projects whose entities cannot overlap, such as by country."
        )
    singled_out = records.name == 0
    singled_out[links.different.ravel()] = True
    profiles = Profiles(store, reading, fields, records, singled_out)
    profile, rows = profiles.of_record, profiles.rows
    pairs, log_odds = _score(profiles)
    # Records with too little in common to tell, and nothing against them, have no say.
    heard = np.flatnonzero((log_odds > 0) | (pairs.levels > Level.RESPELLED).any(0))
    heard = heard[np.argsort(-merit(pairs, log_odds)[heard], kind="stable")]
    reviewed = Links(profile[links.same], profile[links.different])
    entity = number(cluster(profiles, pairs[heard], logistic(log_odds[heard]), reviewed))[profile]

    settled = np.append(np.flatnonzero(records.ids), links.same)
    in_series = _in_series(profiles.source, records.name[rows], entity[rows], np.bincount(profile) > 1)
    if in_series.any():
        split = np.isin(entity, np.setdiff1d(entity[rows[in_series]], entity[settled]))
        entity = number(entity, occurrences(profile) * split)
    of_records = Pairs(rows[pairs.left], rows[pairs.right], pairs.levels, pairs.similarity, pairs.barred)
    return Matching(entity, rows[profile], of_records, logistic(log_odds))


def _score(profiles: Profiles) -> tuple[Pairs, Array]:
    """The pairs that matter, and their log odds."""
    if not profiles.columns:
        return next(profiles.compare(*np.zeros((2, 0), np.int64))), np.zeros(0)
    model, pairs = _hopeful_pairs(profiles)
    linked = merit(pairs, model.log_odds(pairs)) > 0
    component = components(len(profiles), pairs.left[linked], pairs.right[linked])
    unchecked = np.setdiff1d(pairs_to_check(component), pairs.packed, assume_unique=True)
    pairs = Pairs.joined([pairs, *profiles.compare(*unpack(unchecked))])
    return pairs, model.log_odds(pairs)


def _hopeful_pairs(profiles: Profiles) -> tuple[Model, Pairs]:
    candidates = profiles.candidates()
    stride = len(candidates.left) // SAMPLED_CANDIDATES + 1
    is_sampled = np.zeros(len(candidates.left), bool)
    is_sampled[::stride] = True  # profiles are in the order of a hash, so this is as good as random
    left, right, likeness = (column[is_sampled] for column in candidates)
    other_left, other_right = _passed_over(candidates, len(profiles))
    compared = Pairs.joined(profiles.compare(np.append(left, other_left), np.append(right, other_right)))
    sample = Sample(compared[: len(left)], stride, compared[len(left) :])
    model = Model(profiles.commonness(), profiles.source, sample)

    is_hopeful = model.at_best(sample.candidates) > HOPELESS
    least = np.quantile(np.append(likeness[is_hopeful], SURE_LIKENESS), HOPEFUL_LOST) // LIKENESS_STEP * LIKENESS_STEP
    wanted = ~is_sampled & (candidates.likeness >= min(least, SURE_LIKENESS))
    left, right = candidates.left[wanted], candidates.right[wanted]
    del candidates
    others = (pairs[model.at_best(pairs) > HOPELESS] for pairs in profiles.compare(left, right)) if len(left) else ()
    return model, Pairs.joined([sample.candidates[is_hopeful], *others])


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
