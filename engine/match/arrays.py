"""Grouping and hashing on NumPy arrays."""

from collections.abc import Iterable
from hashlib import blake2b
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Array = NDArray[Any]


def encode(strings: pa.Array | pa.ChunkedArray) -> tuple[Array, pa.Array]:
    """Each string's place among the sorted distinct strings, and those strings."""
    kinds = pc.unique(strings).sort()
    return np.asarray(pc.index_in(strings, kinds), dtype=np.int64), kinds


def number(*columns: Array) -> Array:
    """Each row's place among the sorted distinct rows."""
    order = np.lexsort(columns[::-1]) if len(columns) > 1 else np.argsort(columns[0])
    places = np.empty(len(order), np.int64)
    places[order] = np.cumsum(run_starts(*(column[order] for column in columns))) - 1
    return places


def run_starts(*columns: Array) -> Array:
    """Whether each row differs from the one before."""
    starts = np.ones(len(columns[0]), bool)
    starts[1:] = np.any([column[1:] != column[:-1] for column in columns], axis=0)
    return starts


def best(groups: Array, *merits: Array) -> Array:
    """The row of each group, in group order, with the highest merits. Earlier merits, then earlier rows, go first."""
    order = np.lexsort((*(-merit.astype(float) for merit in merits[::-1]), groups))
    return np.asarray(order[run_starts(groups[order])])


def group_sums(groups: Array, weights: Array | None = None) -> Array:
    """For each row, the size or total weight of its group."""
    return np.asarray(np.bincount(groups, weights)[groups])


def occurrences(values: Array) -> Array:
    """For each row, how many earlier rows have its value."""
    order = np.argsort(values, kind="stable")
    counts = np.empty(len(values), np.int64)
    counts[order] = np.arange(len(values)) - np.searchsorted(values[order], values[order])
    return counts


def ranges(starts: Array, lengths: Array) -> Array:
    """The ranges with these starts and lengths, end to end."""
    return np.asarray(np.repeat(starts - np.cumsum(lengths) + lengths, lengths) + np.arange(lengths.sum()))


def distinct(numbers: Array) -> Array:
    """As np.unique, which hashes and is several times slower on millions of numbers."""
    numbers = np.sort(numbers)
    return np.asarray(numbers[run_starts(numbers)])


def pack(left: Array, right: Array) -> Array:
    """One number for each unordered pair of 32-bit numbers."""
    return np.asarray(np.minimum(left, right).astype(np.int64) << 32 | np.maximum(left, right))


def unpack(pairs: Array) -> tuple[Array, Array]:
    return pairs >> 32, pairs & 0xFFFFFFFF


def logistic(log_odds: Array) -> Array:
    return np.asarray(np.exp(-np.logaddexp(0, -log_odds)))


def hash_texts(texts: Iterable[str]) -> Array:
    return np.frombuffer(b"".join([blake2b(text.encode(), digest_size=8).digest() for text in texts]), "<u8")


def scramble(numbers: Array) -> Array:
    """The SplitMix64 finaliser: a hash of each unsigned 64-bit number, with zero left as zero."""
    numbers = (numbers ^ (numbers >> 30)) * 0xBF58476D1CE4E5B9
    numbers = (numbers ^ (numbers >> 27)) * 0x94D049BB133111EB
    return np.asarray(numbers ^ (numbers >> 31))
