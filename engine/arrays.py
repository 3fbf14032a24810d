"""Grouping and hashing on NumPy arrays."""

from collections.abc import Iterable
from hashlib import blake2b
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Array = NDArray[Any]


def compact(strings: pa.Array | pa.ChunkedArray) -> tuple[Array, pa.Array]:
    """Each string's place among the distinct strings, in any order, and those strings. A null counts as one."""
    if isinstance(strings, pa.ChunkedArray):
        if pa.types.is_string(strings.type):
            strings = strings.cast(pa.large_string())  # a string array holds only 2 GB
        strings = strings.combine_chunks()
    if not pa.types.is_dictionary(strings.type):
        strings = strings.dictionary_encode()
    index = np.asarray(strings.indices.fill_null(len(strings.dictionary)))
    used = np.bincount(index, minlength=len(strings.dictionary) + 1) > 0
    places = np.flatnonzero(used)
    kinds = strings.dictionary.take(pa.array(places, mask=places == len(strings.dictionary)))
    return (np.cumsum(used) - 1)[index], kinds.cast(pa.large_string())


def find(keys: Array, wanted: Array) -> Array:
    """The place of each wanted number among sorted keys, or -1."""
    if not len(keys):
        return np.full(len(wanted), -1)
    places = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
    return np.where(keys[places] == wanted, places, -1)


def number(*columns: Array) -> Array:
    """Each row's place among the sorted distinct rows."""
    order = np.lexsort(columns[::-1]) if len(columns) > 1 else np.argsort(columns[0])
    places = np.empty(len(order), np.int64)
    places[order] = np.cumsum(run_starts(*(column[order] for column in columns))) - 1
    return places


def label(hashes: Array) -> Array:
    """A number for each distinct hash, counted in the order of first appearance. Faster than `number`."""
    return np.asarray(pa.array(hashes).dictionary_encode().indices, np.int64)


def run_starts(*columns: Array) -> Array:
    """Whether each row differs from the one before."""
    starts = np.ones(len(columns[0]), bool)
    starts[1:] = np.any([column[1:] != column[:-1] for column in columns], axis=0)
    return starts


def best(groups: Array, *merits: Array) -> Array:
    """The row of each group, in group order, with the highest merits. Earlier merits, then earlier rows, go first."""
    if not merits:
        firsts = np.full(int(groups.max(initial=-1)) + 1, len(groups))
        np.minimum.at(firsts, groups, np.arange(len(groups)))
        return np.asarray(firsts[firsts < len(groups)])
    order = np.lexsort((*(-merit.astype(float) for merit in merits[::-1]), groups))
    return np.asarray(order[run_starts(groups[order])])


def group_sums(groups: Array, weights: Array | None = None) -> Array:
    """For each row, the size or total weight of its group."""
    return np.asarray(np.bincount(groups, weights)[groups])


def occurrences(values: Array) -> Array:
    """For each row, how many earlier rows have its value."""
    counts, ordered = np.zeros(len(values), np.int64), np.sort(values)
    rows = np.flatnonzero(find(ordered[1:][ordered[1:] == ordered[:-1]], values) >= 0)  # most values do not repeat
    order = rows[np.argsort(values[rows], kind="stable")]
    counts[order] = np.arange(len(order)) - np.searchsorted(values[order], values[order])
    return counts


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


def hash_strings(strings: pa.Array | pa.ChunkedArray) -> Array:
    """As `hash_texts`, hashing each distinct string once. A null has the hash of an empty string."""
    index, kinds = compact(strings)
    return np.asarray(hash_texts(kinds.fill_null("").to_pylist())[index])


def combine(*columns: Array) -> Array:
    """A hash of each row of numbers."""
    mixed = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        mixed = scramble(mixed + column.astype(np.uint64) + 0x9E3779B97F4A7C15)
    return mixed


def scramble(numbers: Array) -> Array:
    """The SplitMix64 finaliser: a hash of each unsigned 64-bit number, with zero left as zero."""
    numbers = (numbers ^ (numbers >> 30)) * 0xBF58476D1CE4E5B9
    numbers = (numbers ^ (numbers >> 27)) * 0x94D049BB133111EB
    return np.asarray(numbers ^ (numbers >> 31))
