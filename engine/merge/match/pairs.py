"""Pairs of records, with how they compare on each field."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from untemplate.engine.arrays import Array, pack


@dataclass(frozen=True)
class Pairs:
    left: Array  # always the lower number
    right: Array
    levels: Array  # by field, then pair
    similarity: Array  # summed over fields
    barred: Array  # their ids differ or, with no id to say otherwise, their names do in just a number
    same_id: Array  # they share an id that can be trusted, which settles it

    def __len__(self) -> int:
        return len(self.left)

    def __getitem__(self, rows: Array | slice) -> "Pairs":
        return Pairs(*(array[..., rows] for array in vars(self).values()))

    @classmethod
    def none(cls) -> "Pairs":
        records, flags = np.zeros(0, np.int64), np.zeros(0, bool)
        return cls(records, records, np.zeros((0, 0), np.int8), np.zeros(0, np.float32), flags, flags)

    @classmethod
    def joined(cls, pieces: Iterable["Pairs"]) -> "Pairs":
        columns = zip(*(vars(piece).values() for piece in pieces), strict=True)
        return cls(*(np.concatenate(arrays, axis=-1) for arrays in columns))

    @property
    def packed(self) -> Array:
        return pack(self.left, self.right)


def components(size: int, left: Array, right: Array) -> Array:
    """For each of `size` records, a label shared by all that these pairs connect."""
    graph = coo_array((np.ones(len(left), bool), (left, right)), shape=(size, size))
    return np.asarray(connected_components(graph, directed=False)[1], np.int64)
