"""How sure each merge is, and which merges and near-merges a reviewer should look at."""

import numpy as np
import pyarrow as pa

from untemplate.engine.arrays import Array, best, group_sums, number, pack
from untemplate.engine.merge.match.comparison import Level
from untemplate.engine.merge.match.links import Links
from untemplate.engine.merge.match.matching import Matching
from untemplate.engine.merge.match.pairs import components

SURE = 0.9
LEAST_NEAR = 0.02


def member_probabilities(matching: Matching, links: Links) -> Array:
    """The probability of each record's best link into its entity."""
    entity, original, pairs, probability = matching
    merged = entity[pairs.left] == entity[pairs.right]
    surest = np.zeros(len(entity))
    for records in (pairs.left, pairs.right):
        np.maximum.at(surest, records[merged], probability[merged])
    surest = surest[original]
    surest[group_sums(number(entity << 32 | original)) > 1] = 1
    surest[links.same.ravel()] = 1
    return np.asarray(surest.round(4))


def near_pairs(matching: Matching) -> tuple[Array, Array, Array]:
    """Two entities that may be one, and the probability, for each pair of records that was not merged."""
    entity, _, pairs, probability = matching
    left, right = entity[pairs.left], entity[pairs.right]
    near = (left != right) & ~pairs.barred & (probability > LEAST_NEAR)
    return left[near], right[near], probability[near]


def doubtful_pairs(matching: Matching, links: Links, surest: Array) -> pa.Table:
    """Pairs of records: at most one for each entity and for each two entities, the most doubtful first."""
    entity, original, pairs, probability = matching
    split = np.flatnonzero(entity != entity[original])
    left, right = np.append(pairs.left, original[split]), np.append(pairs.right, split)
    in_series = np.arange(len(left)) >= len(pairs)
    probability = np.append(probability, np.full(len(split), 0.5))
    barred, is_variant, differ = (
        np.append(flags, np.zeros(len(split), bool))
        for flags in (pairs.barred, (pairs.levels == Level.VARIANT).any(0), (pairs.levels > Level.RESPELLED).any(0))
    )
    merged = entity[left] == entity[right]
    reasons = {
        "equal records under a recurring name": in_series,
        "merged on weak evidence": merged & (probability > 0.5) & (np.minimum(surest[left], surest[right]) < SURE),
        "merged through other records": merged & differ & (probability < 1 - SURE),
        "alike, but their names have different numbers": ~merged & barred & is_variant & (probability > 0.5),
        "alike, but their ids differ": ~merged & barred & (probability > 0.5),
        "alike, but other records disagree": ~merged & (probability > 0.5),
        "nearly merged": ~merged & ~barred & (probability > 1 - SURE),
    }
    reason = np.select(list(reasons.values()), np.arange(len(reasons)), -1)

    confirmed = components(len(entity), *original[links.same].T)
    entities = pack(entity[left], entity[right])
    judged = np.where(merged, confirmed[left] == confirmed[right], np.isin(entities, pack(*entity[links.different].T)))
    rows = np.flatnonzero((reason >= 0) & ~judged)
    rows = rows[best(number(entities[rows]), np.where(merged, -probability, probability)[rows])]
    rows = rows[np.argsort(np.abs(probability[rows] - 0.5), kind="stable")]
    columns = {"left": left[rows], "right": right[rows], "probability": probability[rows].round(4)}
    return pa.table(columns | {"merged": merged[rows], "reason": pa.array(list(reasons)).take(reason[rows])})
