"""Learning which links lead to records.

A fetched link is worth 1 if its page has a full record, or else a share of the best guess among that page's links.
A ridge regression on the links' features guesses the worth of those that wait. Two bonuses make the crawl explore:
one for kinds of link seldom tried, and one for the first links of a group, where groups of that kind have proved to be
good or bad as a whole.
"""

from array import array
from collections import Counter
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

# The share of its worth that a link passes back to the link before it.
DISCOUNT = 0.8
# A kind's bonus is the upper confidence bound of a bandit, and a group's is in standard deviations between groups.
KIND_BONUS = 0.4
GROUP_BONUS = 2.0
# The weight of the belief that guesses are right, before any has been checked.
TRUST = 0.2
# The regression only has to rank links, so it need not converge.
ITERATIONS = 15
# A squared residual below this is rounding.
CONVERGED = 1e-12

Numbers = NDArray[np.float64]


class LinkRanker:
    """The caller numbers its pages from 0. Several links may lead to one page, which is as good as the best."""

    def __init__(self) -> None:
        self._feature_ids: dict[Hashable, int] = {}
        self._kind_ids: dict[Hashable, int] = {}
        self._group_ids: dict[Hashable, int] = {}
        self._group_sizes: Counter[int] = Counter()
        self._features, self._starts = array("i"), array("i", [0])
        self._sources, self._targets = array("i"), array("i")
        self._kinds, self._groups, self._ranks = array("i"), array("i"), array("i")
        self._rewards = array("d")  # of each page; NaN until it is fetched
        self._worth = array("d")
        self._guesses = array("d")  # the regression's last word on each link before it was fetched
        self._weights: list[float] = []

    def add(
        self, features: Iterable[Hashable], kind: Hashable, group: Hashable, source: int | None, target: int
    ) -> float:
        """Returns a first guess at the link's worth. A group is the links of one kind on one list or page."""
        ids = [self._feature_ids.setdefault(feature, len(self._feature_ids)) for feature in (kind, *features)]
        self._features.extend(ids)
        self._starts.append(len(self._features))
        self._sources.append(-1 if source is None else source)
        self._targets.append(target)
        self._kinds.append(self._kind_ids.setdefault(kind, len(self._kind_ids)))
        self._groups.append(number := self._group_ids.setdefault((kind, group), len(self._group_ids)))
        self._ranks.append(self._group_sizes[number])
        self._group_sizes[number] += 1
        self._rewards.extend([np.nan] * (target + 1 - len(self._rewards)))
        self._worth.append(min(1.0, sum(self._weights[feature] for feature in ids if feature < len(self._weights))))
        self._guesses.append(self._worth[-1])
        return self._worth[-1]

    def reward(self, page: int, worth: float) -> None:
        self._rewards[page] = worth

    def train(self) -> Numbers:
        """The priority of every page, by all that is known now. Each call passes worth one link further back."""
        from scipy.sparse import csr_array  # slow to import

        targets, rewards = np.array(self._targets), np.array(self._rewards)
        waiting = np.isnan(rewards[targets])
        fetched = np.flatnonzero(~waiting)
        best = np.zeros(len(rewards) + 1)  # the last slot takes the links from nowhere, whose source is -1
        np.maximum.at(best, np.array(self._sources), np.array(self._worth))
        known = np.maximum(rewards, DISCOUNT * best[:-1])[targets[fetched]]
        links = csr_array((np.ones(len(self._features)), np.array(self._features), np.array(self._starts)))
        weights = _ridge(links[fetched], known)
        guesses = np.clip(links @ weights, 0, 1)
        self._guesses = array("d", np.where(waiting, guesses, np.array(self._guesses)).tobytes())
        worth = self._calibrated(guesses, fetched, known)
        self._weights, self._worth = weights.tolist(), array("d", worth.tobytes())
        priorities = np.zeros(len(rewards))
        np.maximum.at(priorities, targets, worth + self._bonuses(fetched, known))
        return priorities

    def _calibrated(self, guesses: Numbers, fetched: NDArray[np.intp], known: Numbers) -> Numbers:
        """Guesses count as far as they have come true for their kind: among thousands, some look good by chance."""
        kinds, size = np.array(self._kinds), len(self._kind_ids)
        kind, earlier = kinds[fetched], np.array(self._guesses)[fetched]
        tries = np.bincount(kind, minlength=size) + 1
        usual_guess, usual = np.bincount(kind, earlier, size) / tries, np.bincount(kind, known, size) / tries
        daring, surprise = earlier - usual_guess[kind], known - usual[kind]
        slope = (np.bincount(kind, daring * surprise, size) + TRUST) / (np.bincount(kind, daring**2, size) + TRUST)
        worth: Numbers = np.clip(usual[kinds] + np.clip(slope, 0, 1)[kinds] * (guesses - usual_guess[kinds]), 0, 1)
        return worth

    def _bonuses(self, fetched: NDArray[np.intp], known: Numbers) -> Numbers:
        kinds, groups = np.array(self._kinds), np.array(self._groups)
        kind, group, size = kinds[fetched], groups[fetched], len(self._kind_ids)
        tries, group_tries = np.bincount(kind, minlength=size), np.bincount(group)[group]
        off_kind = known - np.bincount(kind, known)[kind] / tries[kind]
        off_group = known - np.bincount(group, known)[group] / group_tries
        variance = np.bincount(kind, off_kind**2, size) / (tries + 1)
        within = np.bincount(kind, off_group**2, size) / (np.bincount(kind, 1 - 1 / group_tries, size) + 1)
        between = np.sqrt(np.maximum(variance - within, 0))
        # A fetch that reveals many links teaches more.
        revealed = np.bincount(np.array(self._sources) + 1, minlength=len(kinds) + 1)[1:][
            np.array(self._targets)[fetched]
        ]
        reach = 1 + np.bincount(kind, revealed, size) / (tries + 1)
        seldom = np.sqrt(reach * np.log(len(fetched) + 2) / (tries + 1))
        bonuses: Numbers = KIND_BONUS * seldom[kinds] + GROUP_BONUS * between[kinds] / (1 + np.array(self._ranks)) ** 2
        return bonuses


def _ridge(examples: Any, known: Numbers) -> Numbers:
    """Conjugate gradients. SciPy's solvers wake BLAS threads, whose idle spinning halves the speed of a crawl."""
    transposed = examples.T
    weights = np.zeros(examples.shape[1])
    direction = residual = transposed @ known
    for _ in range(ITERATIONS):
        if (size := (residual**2).sum()) < CONVERGED:
            break
        bent = transposed @ (examples @ direction) + direction
        step = size / (direction * bent).sum()
        weights, residual = weights + step * direction, residual - step * bent
        direction = residual + direction * (residual**2).sum() / size
    return weights
