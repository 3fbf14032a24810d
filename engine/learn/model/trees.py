"""One fitted score: weights and boosted trees, stored as numbers and evaluated with NumPy. training/ fits them."""

from array import array
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from untemplate.engine.learn.features.feature import Features

Table = NDArray[np.float32]

# What a feature that cannot be known counts as: below any real value, so that trees can tell it apart.
MISSING = -99.0
LARGEST_TERM = 4.0


def as_table(described: Sequence[Features], names: Sequence[str]) -> Table:
    cells = chain.from_iterable(map(features.get, names, repeat(MISSING)) for features in described)
    return _bounded(np.frombuffer(array("f", list(cells)), dtype=np.float32).reshape(-1, len(names)))


def columns_as_table(columns: Mapping[str, Any], names: Sequence[str], size: int) -> Table:
    """Each column has a number for each row, or one for all."""
    table = np.empty((size, len(names)), dtype=np.float32)
    for at, name in enumerate(names):
        table[:, at] = columns.get(name, MISSING)
    return _bounded(table)


def _bounded(table: Table) -> Table:
    return np.fmax(table, np.float32(MISSING)).clip(max=-MISSING)  # fmax takes the bound in place of an unknown


def as_terms(table: Table) -> Table:
    """The features as weights take them: an unknown one counts for nothing, and no one for very much."""
    return np.where(table == MISSING, np.float32(0), table.clip(-LARGEST_TERM, LARGEST_TERM))


class Forest:
    """A weight for each feature, and trees that correct their sum.

    Each tree lists its nodes' features (-1 in a leaf), thresholds, left children and values. Right follows left.
    """

    def __init__(self, stored: Mapping[str, Any]) -> None:
        self.names: list[str] = stored["features"]
        self._weights, self._bias, trees = np.array(stored["weights"]), stored["bias"], stored["trees"]
        self._usual = np.array(stored["usual"])
        sizes = [len(tree[0]) for tree in trees]
        self._roots = np.cumsum([0, *sizes[:-1]])
        self._feature, self._threshold, left, self._value = (
            np.concatenate([tree[part] for tree in trees]) for part in range(4)
        )
        self._left = left + np.repeat(self._roots, sizes)
        # A leaf leads to itself, so that all trees can take the same number of steps.
        leaves = np.flatnonzero(self._feature < 0)
        self._threshold = self._threshold.astype(float)
        self._left[leaves], self._threshold[leaves] = leaves, np.inf
        self._depth, nodes = 0, self._roots
        while len(nodes := nodes[self._feature[nodes] >= 0]):
            self._depth, nodes = self._depth + 1, np.concatenate([self._left[nodes], self._left[nodes] + 1])

    def predict(self, table: Table) -> NDArray[np.float64]:
        """A score from 0 to 1 for each row."""
        trees, cells = len(self._roots), table.ravel()
        nodes = np.tile(self._roots, len(table))
        row_starts = np.repeat(np.arange(len(table)) * table.shape[1], trees)
        for _ in range(self._depth):
            nodes = self._left[nodes] + (cells[row_starts + self._feature[nodes]] > self._threshold[nodes])
        log_odds = self._bias + as_terms(table) @ self._weights + self._value[nodes].reshape(-1, trees).sum(axis=1)
        scores: NDArray[np.float64] = 1 / (1 + np.exp(-log_odds))
        return scores

    def contributions(self, features: Features) -> dict[str, float]:
        """How far each kind of evidence moved the log-odds of one prediction."""
        row, nodes = as_table([features], self.names)[0], self._roots
        changes = (as_terms(row) - self._usual) * self._weights
        while len(nodes := nodes[self._feature[nodes] >= 0]):
            feature = self._feature[nodes]
            after = self._left[nodes] + (row[feature] > self._threshold[nodes])
            changes += np.bincount(feature, self._value[after] - self._value[nodes], len(self.names))
            nodes = after
        moved: dict[str, float] = defaultdict(float)
        for name, change in zip(self.names, changes * (row != MISSING), strict=True):
            moved[name.partition(":")[0]] += change
        return moved
