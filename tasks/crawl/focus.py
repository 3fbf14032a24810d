"""Learning which links lead to records.

A fetched link is worth 1 if its page has records, and otherwise a share of the best link first found on that page.
A waiting link is worth the average of the fetched links that share its features. Features whose links agree with each
other count most, and a feature not yet tried counts as promising, which is what makes the crawl explore.
"""

from array import array
from collections.abc import Hashable, Iterable

import numpy as np
from numpy.typing import NDArray

# The share of its worth that a link passes back to the link before it.
DISCOUNT = 0.7
# What an untried feature is taken to be worth, and how many fetches that guess counts for.
HOPE = 0.5
HOPE_FETCHES = 1.0
# Added to each feature's variance, so that no feature silences the others.
NOISE = 0.03
# Each sweep passes worth one link further back; the values carry over from one training to the next.
SWEEPS = 2


class Focus:
    """Links are numbered from 0 in the order they are added."""

    def __init__(self) -> None:
        self._ids: dict[Hashable, int] = {}
        self._features, self._owners, self._parents = array("i"), array("i"), array("i")
        self._rewards = array("d")  # NaN until fetched
        self._worth = array("d")
        self._means: list[float] = []
        self._weights: list[float] = []

    def add(self, features: Iterable[Hashable], parent: int | None) -> float:
        ids = [self._ids.setdefault(feature, len(self._ids)) for feature in features]
        known = [each for each in ids if each < len(self._means)]
        untried = (len(ids) - len(known)) / (HOPE * (1 - HOPE) + NOISE)
        total = sum(self._means[each] * self._weights[each] for each in known) + HOPE * untried
        worth = total / (sum(self._weights[each] for each in known) + untried)
        self._features.extend(ids)
        self._owners.extend([len(self._parents)] * len(ids))
        self._parents.append(-1 if parent is None else parent)
        self._rewards.append(np.nan)
        self._worth.append(worth)
        return worth

    def reward(self, link: int, has_records: bool) -> None:
        self._rewards[link] = has_records

    def train(self) -> NDArray[np.float64]:
        """The worth of every link, by all that is known now."""
        features, owners, parents = np.array(self._features), np.array(self._owners), np.array(self._parents)
        rewards, worth = np.array(self._rewards), np.array(self._worth)
        fetched = ~np.isnan(rewards)
        tried = fetched[owners]
        seen, examples = features[tried], owners[tried]
        counts = np.bincount(seen, minlength=len(self._ids)) + HOPE_FETCHES
        for _ in range(SWEEPS):
            best = np.zeros(len(worth) + 1)  # the last slot takes the start pages, whose parent is -1
            np.maximum.at(best, parents, worth)
            worth = np.where(fetched, np.fmax(rewards, DISCOUNT * best[:-1]), worth)
            means = (np.bincount(seen, worth[examples], len(counts)) + HOPE * HOPE_FETCHES) / counts
            squares = (np.bincount(seen, worth[examples] ** 2, len(counts)) + HOPE * HOPE_FETCHES) / counts
            weights = 1 / (squares - means**2 + NOISE)
            guesses = np.bincount(owners, (means * weights)[features]) / np.bincount(owners, weights[features])
            worth = np.where(fetched, worth, guesses)
        self._means, self._weights = means.tolist(), weights.tolist()
        self._worth = array("d", worth.tobytes())
        return worth
