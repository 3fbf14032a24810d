"""The fitted score: weights and boosted trees, stored as numbers and evaluated with NumPy. See benchmarks/fit.py."""

import json
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Features = dict[str, float]

MODEL_FILE = Path(__file__).with_name("model.json")
# What a feature that cannot be known counts as: below any real value, so that trees can tell it apart.
UNKNOWN = -99.0
LARGEST_TERM = 4.0


def mean(values: Iterable[float]) -> float:
    """Not a number if there are none, as for any feature that cannot be known."""
    values = list(values)
    return sum(values) / len(values) if values else math.nan


def as_matrix(described: Sequence[Features], names: Sequence[str]) -> NDArray[np.float32]:
    table = np.array([[one.get(name, UNKNOWN) for name in names] for one in described], dtype=np.float32)
    return np.nan_to_num(table.reshape(-1, len(names)), nan=UNKNOWN).clip(UNKNOWN, -UNKNOWN)


def as_terms(table: NDArray[np.float32]) -> NDArray[np.float32]:
    """The features as weights take them: an unknown one counts for nothing, and no one for very much."""
    return np.where(table == UNKNOWN, np.float32(0), table.clip(-LARGEST_TERM, LARGEST_TERM))


class Forest:
    """A weight for each feature, and trees that correct their sum.

    Each tree lists its nodes' features (-1 in a leaf), thresholds, left children and values. Right follows left.
    """

    def __init__(self, stored: Mapping[str, Any]) -> None:
        self.names: list[str] = stored["features"]
        self._weights, self._bias, trees = np.array(stored["weights"]), stored["bias"], stored["trees"]
        self._usual = np.array(stored["usual"])
        self._roots = np.cumsum([0, *(len(tree[0]) for tree in trees[:-1])])
        self._feature, self._threshold, left, self._value = (
            np.concatenate([tree[at] for tree in trees]) for at in range(4)
        )
        self._left = left + np.repeat(self._roots, [len(tree[0]) for tree in trees])

    def predict(self, described: Sequence[Features]) -> list[float]:
        table = as_matrix(described, self.names)
        nodes = np.tile(self._roots, (len(table), 1))
        rows = np.arange(len(table))[:, None]
        while (inner := (feature := self._feature[nodes]) >= 0).any():
            nodes = np.where(inner, self._left[nodes] + (table[rows, feature] > self._threshold[nodes]), nodes)
        log_odds = self._bias + as_terms(table) @ self._weights + self._value[nodes].sum(axis=1)
        return [float(score) for score in 1 / (1 + np.exp(-log_odds))]

    def contributions(self, features: Features) -> dict[str, float]:
        """How far each kind of evidence moved the log-odds of one prediction."""
        row, nodes = as_matrix([features], self.names)[0], self._roots
        moved: dict[str, float] = defaultdict(float)
        for name, change in zip(
            self.names, (as_terms(row) - self._usual) * self._weights * (row != UNKNOWN), strict=True
        ):
            moved[name.partition(":")[0]] += change
        while len(nodes := nodes[self._feature[nodes] >= 0]):
            feature = self._feature[nodes]
            after = self._left[nodes] + (row[feature] > self._threshold[nodes])
            for at, change in enumerate(np.bincount(feature, self._value[after] - self._value[nodes])):
                moved[self.names[at].partition(":")[0]] += change if row[at] != UNKNOWN else 0.0
            nodes = after
        return moved


class Model:
    def __init__(self, stored: Mapping[str, Any]) -> None:
        self.scopes, self.rules, self.columns = (Forest(stored[part]) for part in ("scopes", "rules", "columns"))
        self._calibration: dict[str, list[list[float]]] = stored["calibration"]

    def confidence(self, score: float, is_confirmed: bool) -> float:
        """The share of right values that rules of this score had on sites outside the fit."""
        scores, shares = self._calibration["confirmed" if is_confirmed else "unconfirmed"]
        return round(float(np.interp(score, scores, shares)), 3)


@cache
def load_model(path: Path = MODEL_FILE) -> Model:
    return Model(json.loads(path.read_bytes()))
