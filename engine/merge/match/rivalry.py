"""A source lists an entity once, so a record's partners in another source compete, unless they are duplicates."""

import numpy as np

from untemplate.engine.arrays import Array, number
from untemplate.engine.merge.match.pairs import Pairs, components

# Small enough that similarity only orders pairs whose levels are the same.
TIE_BREAK = 0.01


def merit(pairs: Pairs, log_odds: Array) -> Array:
    return np.asarray(np.where(pairs.barred, -np.inf, log_odds + TIE_BREAK * pairs.similarity))


class Rivalry:
    def __init__(self, pairs: Pairs, source: Array) -> None:
        self.pairs, self.size = pairs, len(source)
        self.within = source[pairs.left] == source[pairs.right]
        sides = ((pairs.left, pairs.right), (pairs.right, pairs.left))
        self.contests = [(number(record * self.size + source[partner]), partner) for record, partner in sides]

    def best_rival(self, log_odds: Array) -> Array:
        """For each pair, the merit of the best pair that beats or ties it; minus infinity for a first choice."""
        score = merit(self.pairs, log_odds)
        duplicates = self.within & (score > 0)
        group = components(self.size, self.pairs.left[duplicates], self.pairs.right[duplicates])
        rival = np.full(len(score), -np.inf)
        for contest, partner in self.contests:
            top, lowest, highest = np.full(len(score), -np.inf), np.full(len(score), self.size), np.zeros_like(contest)
            np.maximum.at(top, contest, score)
            leads = score == top[contest]
            np.minimum.at(lowest, contest[leads], group[partner[leads]])
            np.maximum.at(highest, contest[leads], group[partner[leads]])
            beaten = ~self.within & ((lowest[contest] != group[partner]) | (highest[contest] != group[partner]))
            rival[beaten] = np.maximum(rival, top[contest])[beaten]
        return rival
