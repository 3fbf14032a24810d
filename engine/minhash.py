"""MinHash: a few numbers for a set, of which two sets share about as large a part as they do of their members."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Wrappers store signatures, so a change to these or to `_permuted` needs a new wrapper format.
PERMUTATIONS, SEED = 64, 1
MEMBERS_AT_ONCE = 200_000


def minhashes(
    codes: NDArray[Any], members: NDArray[Any], starts: NDArray[Any], count: int, weights: NDArray[Any] | None = None
) -> NDArray[np.uint32]:
    """`count` hashes for each set, one row a hash.

    `codes` are the hashes of all tokens. `members` lists the sets' tokens by their places, set after set, and `starts`
    where each set begins. No set is empty. With `weights`, a token wins as often as it weighs, and a hash is unevenly
    spread: mix it before cutting it short.
    """
    draws = _permuted(codes, count)
    if weights is not None:
        # Exponential waiting times, of which the shortest wins. Positive floats sort as their bits do.
        draws = (-np.log1p(-(draws + 0.5) / 2**32) / weights).astype(np.float32).view(np.uint32)
    hashes, ends = np.zeros((count, len(starts)), np.uint32), np.append(starts[1:], len(members))
    firsts = np.unique(starts // MEMBERS_AT_ONCE, return_index=True)[1]  # chunks that fit the processor's cache
    for first, last in zip(firsts, np.append(firsts[1:], len(starts)), strict=False):
        held = members[starts[first] : ends[last - 1]].astype(np.intp)
        for row, draw in zip(hashes, draws, strict=True):
            row[first:last] = np.minimum.reduceat(draw.take(held), starts[first:last] - starts[first])
    return hashes


def _permuted(codes: NDArray[Any], count: int) -> NDArray[np.uint32]:
    """Each code under each of `count` shuffles of the 32-bit numbers: MurmurHash3's finaliser, then an affine map."""
    mixed = codes.astype(np.uint32)
    mixed = (mixed ^ mixed >> 16) * np.uint32(0x85EBCA6B)
    mixed = (mixed ^ mixed >> 13) * np.uint32(0xC2B2AE35)
    factors, offsets = _affine_maps()
    return np.asarray(factors[:count] * (mixed ^ mixed >> 16) + offsets[:count], np.uint32)


@cache
def _affine_maps() -> tuple[NDArray[np.uint32], NDArray[np.uint32]]:
    random = np.random.RandomState(SEED)  # NumPy promises never to change this generator's stream
    odd = random.randint(0, 1 << 31, (PERMUTATIONS, 1), np.uint32) * 2 + 1
    return odd, random.randint(0, 1 << 32, (PERMUTATIONS, 1), np.uint32)
