"""Which records are one entity."""

from typing import NamedTuple

import numpy as np

from untemplate.engine.match.arrays import Array, best, group_sums, logistic, number, occurrences
from untemplate.engine.match.blocking import candidate_pairs
from untemplate.engine.match.clustering import cluster, pairs_to_check
from untemplate.engine.match.comparison import Comparer, Level
from untemplate.engine.match.links import Links
from untemplate.engine.match.model import Model
from untemplate.engine.match.pairs import Pairs, compare, components
from untemplate.engine.match.records import Column, Records
from untemplate.engine.match.rivalry import merit

# More fields add time, and mostly repeat what the most telling ones say.
MOST_FIELDS = 10
# A pair below these log odds is neither a link, a rival nor a doubt.
HOPELESS = -4
# How many more of a source's recurring names must repeat than its other repeats explain, for them to be series.
LEAST_SERIES = 5


class Matching(NamedTuple):
    entity: Array  # for each record, counted from 0
    original: Array  # for each record: the first that it repeats exactly in its source, or itself
    pairs: Pairs  # of originals
    probability: Array  # for each pair


def match(records: Records, links: Links) -> Matching:
    # A site's list pages and its detail pages each name an entity once, and each in their own words.
    source = number(records.site, group_sums(number(records.page)) > 1)
    name = records.name_hashes()
    singled_out = name == 0
    singled_out[links.different.ravel()] = True
    # Exact repeats are compared once, as a profile.
    profile = number(source, records.hash_of(records.columns), np.where(singled_out, np.arange(len(records)), -1))
    rows = best(profile)

    comparers = [Comparer(records, column, rows, source[rows]) for column in _telling_columns(records)]
    pairs, log_odds = _score(comparers, source[rows])
    # Records with too little in common to tell, and nothing against them, have no say.
    heard = np.flatnonzero((log_odds > 0) | (pairs.levels > Level.RESPELLED).any(0))
    heard = heard[np.argsort(-merit(pairs, log_odds)[heard], kind="stable")]
    ids = [comparer for comparer in comparers if comparer.field.type == "id"]
    reviewed = Links(profile[links.same], profile[links.different])
    entity = number(cluster(len(rows), pairs[heard], logistic(log_odds[heard]), ids, reviewed))[profile]

    settled = np.append(np.flatnonzero(records.id_hashes()), links.same)
    in_series = _in_series(source[rows], name[rows], entity[rows], np.bincount(profile) > 1)
    split = np.isin(entity, np.setdiff1d(entity[rows[in_series]], entity[settled]))
    entity = number(entity, occurrences(profile) * split)
    of_records = Pairs(rows[pairs.left], rows[pairs.right], pairs.levels, pairs.similarity, pairs.ids_differ)
    return Matching(entity, rows[profile], of_records, logistic(log_odds))


def _telling_columns(records: Records) -> list[Column]:
    """All ids and core fields, then the fields with the most distinct values."""
    needed: list[Column] = []
    others: list[Column] = []
    for column in records.columns:
        if column.cell.any():
            (needed if column.field.type == "id" or column.name in records.core else others).append(column)
    others.sort(key=lambda column: -len(column.keys))
    return needed + others[: max(MOST_FIELDS - len(needed), 0)]


def _score(comparers: list[Comparer], source: Array) -> tuple[Pairs, Array]:
    """The pairs that matter, and their log odds."""
    if not comparers:
        return compare(comparers, np.zeros(0, np.int64)), np.zeros(0)
    pairs = compare(comparers, candidate_pairs(comparers, source))
    model = Model(comparers, source, pairs)
    log_odds = model.log_odds(pairs)
    linked = merit(pairs, log_odds) > 0
    component = components(len(source), pairs.left[linked], pairs.right[linked])
    pairs = pairs[(log_odds > HOPELESS) | (component[pairs.left] == component[pairs.right])]
    pairs += compare(comparers, np.setdiff1d(pairs_to_check(component), pairs.packed, assume_unique=True))
    return pairs, model.log_odds(pairs)


def _in_series(source: Array, name: Array, entity: Array, repeated: Array) -> Array:
    """Whether each profile's repeats are different entities, like a column that a journal prints four times a year.

    That shows in a source which seldom repeats a record, except under names that it also gives to other entities.
    """
    title = number(source, name)
    recurs = np.bincount(title[best(number(title, entity))])[title] > 1
    usual = np.bincount(source, repeated & ~recurs) / np.maximum(np.bincount(source, ~recurs), 1)
    has_series = np.bincount(source, repeated & recurs) >= 2 * usual * np.bincount(source, recurs) + LEAST_SERIES
    return np.asarray(recurs & repeated & has_series[source])
