"""The few pairs worth comparing for each record, found by MinHash LSH and equal keys."""

import numpy as np

from untemplate.engine.match.arrays import Array, distinct, pack, scramble
from untemplate.engine.match.comparison import Comparer
from untemplate.engine.match.tokens import VALUES_AT_ONCE

HASHES, CORE_HASHES = 6, 16
# A record meets this many on either side of it in each sort, so a huge bucket costs no more than a small one.
WINDOW = 4
# A record keeps this many partners in its own source and in others, so that neither kind crowds the other out.
PARTNERS = 5


def candidate_pairs(comparers: list[Comparer], source: Array) -> Array:
    """Pairs of records, packed by `pack`."""
    random = np.random.default_rng(0)
    signatures = [_signatures(comparer, random) for comparer in comparers]
    everything = np.concatenate(signatures, axis=1)
    worth = np.array([_surprise(column) for column in everything.T], np.float32)
    partners = np.zeros((len(source), 2 * PARTNERS), np.int64)
    for comparer, signature in zip(comparers, signatures, strict=True):
        filled = np.flatnonzero(comparer.value >= 0)
        # A bucket is a value or a MinHash. Further hashes order it, which puts the most alike side by side.
        bands = [(comparer.value, *everything[:, random.choice(len(worth), 2)].T)]
        if comparer.field.type in ("text", "phone") or comparer.field.many:
            for place in range(0, signature.shape[1], 2):
                others = everything[:, random.choice(len(worth), 2, p=worth / worth.sum())]
                bands.append((signature[:, place].astype(np.int64) << 15 | signature[:, place + 1] >> 1, *others.T))
        for first, second, third in bands:
            order = filled[np.argsort((first << 32 | second.astype(np.int64) << 16 | third)[filled], kind="stable")]
            _meet(partners, order, everything[order], worth, source[order])
    record, slot = np.nonzero(partners)
    return distinct(pack(record, partners[record, slot] & 0xFFFFFFFF))


def _signatures(comparer: Comparer, random: np.random.Generator) -> Array:
    """Each record's MinHashes, in which a rare token wins more often; 0 where the record has no token."""
    tokens = comparer.tokens
    count = CORE_HASHES if comparer.is_core else HASHES
    signatures = np.zeros((tokens.shape[0] + 1, count), np.uint16)  # the last row is for a missing value
    filled = np.flatnonzero(np.diff(tokens.indptr))
    draws = np.zeros(tokens.shape[1], np.float32)
    draws[tokens.indices] = 1
    used = np.flatnonzero(draws)
    for place in range(count):
        draws[used] = random.standard_exponential(len(used), np.float32) / comparer.rarity[used]
        for rows in np.split(filled, range(VALUES_AT_ONCE, len(filled), VALUES_AT_ONCE)) if len(filled) else ():
            starts = tokens.indptr[rows]
            least = np.minimum.reduceat(
                draws[tokens.indices[starts[0] : tokens.indptr[rows[-1] + 1]]], starts - starts[0]
            )
            signatures[rows, place] = scramble(least.view(np.uint32).astype(np.uint64)) % 0xFFFF + 1
    if comparer.field.type == "text" and comparer.has_code.any():
        # A model number is a small part of a name, yet two shops may share little else.
        signatures[:-1, -2:] = np.where(
            comparer.has_code[:, None], comparer.numbers[:, :1] % 0xFFFF + 1, signatures[:-1, -2:]
        )
    return np.asarray(signatures[comparer.value])


def _surprise(hashes: Array) -> float:
    """How much it says that two records share this hash."""
    counts = np.bincount(hashes, minlength=2)[1:].astype(float)
    return float(np.log((counts.sum() ** 2 + 2) / (counts @ counts + 1)))


def _meet(partners: Array, order: Array, signatures: Array, worth: Array, source: Array) -> None:
    """Offer neighbours in `order` to each other. A slot holds the best score offered to it, and whose it was."""
    slots = partners.reshape(-1)
    filled = signatures != 0
    for step in range(1, min(WINDOW + 1, len(order))):
        score = ((signatures[:-step] == signatures[step:]) & filled[step:]) @ worth
        met = np.flatnonzero(score)
        left, right, score = order[met], order[met + step], np.ceil(score[met] * 16).astype(np.int64) << 32
        own = source[met] == source[met + step]
        for record, partner in ((left, right), (right, left)):
            spread = (partner * 0x9E3779B1 + record * 0x85EBCA6B >> 16) & 0xFFFF
            slot = record * partners.shape[1] + own * PARTNERS + spread % PARTNERS
            slots[slot] = np.maximum(slots[slot], score | partner)
