"""Pairs of records, with how they compare on each field."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from untemplate.engine.match.arrays import Array, pack, unpack
from untemplate.engine.match.comparison import Comparer, Level


@dataclass(frozen=True)
class Pairs:
    left: Array  # always the lower number
    right: Array
    levels: Array  # by field, then pair
    similarity: Array  # summed over fields
    ids_differ: Array

    def __len__(self) -> int:
        return len(self.left)

    def __getitem__(self, rows: Array | slice) -> "Pairs":
        return Pairs(*(array[..., rows] for array in vars(self).values()))

    def __add__(self, other: "Pairs") -> "Pairs":
        both = zip(vars(self).values(), vars(other).values(), strict=True)
        return Pairs(*(np.concatenate(arrays, axis=-1) for arrays in both))

    @property
    def packed(self) -> Array:
        return pack(self.left, self.right)


def compare(comparers: list[Comparer], packed: Array) -> Pairs:
    left, right = unpack(packed)
    levels = np.zeros((len(comparers), len(packed)), np.int8)
    similarity, ids_differ = np.zeros(len(packed), np.float32), np.zeros(len(packed), bool)
    for field, comparer in enumerate(comparers):
        levels[field], alike = comparer.compare(left, right)
        similarity += alike
        if comparer.field.type == "id":
            ids_differ |= (levels[field] != Level.MISSING) & (alike == 0)
    return Pairs(left, right, levels, similarity, ids_differ)


def components(size: int, left: Array, right: Array) -> Array:
    """For each of `size` records, a label shared by all that these pairs connect."""
    graph = coo_array((np.ones(len(left), bool), (left, right)), shape=(size, size))
    return np.asarray(connected_components(graph, directed=False)[1], np.int64)
