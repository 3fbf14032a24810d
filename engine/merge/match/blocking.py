"""The few pairs worth comparing for each record, found by MinHash LSH and equal keys."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from untemplate.engine.arrays import Array, best, compact, run_starts, scramble
from untemplate.engine.merge.match.tokens import TokenVocabulary, tokenise
from untemplate.engine.merge.store import Parts, Store
from untemplate.engine.minhash import minhashes
from untemplate.schemas.fields import Field

# Hashes come in groups of eight, because eight comparisons are counted by one instruction.
GROUP = 8
CORE_GROUPS = 2
# Other fields than the core are searched by this many pairs of hashes, and their hashes count for this much.
OTHER_BANDS, OTHER_WORTH = 3, 0.75
# A record meets this many on either side of it in each sort, so a huge bucket costs no more than a small one.
WINDOW = 4
# A record keeps this many partners in its own source and in others, so that neither kind crowds the other out.
PARTNERS = 5
RECORDS_AT_ONCE = 8192
SURPRISE_SAMPLE = 100_000
MOST_TASKS = 4
LIKENESS_STEPS = 255
_RECORD_BITS = 27
_RECORD = MOST_RECORDS = (1 << _RECORD_BITS) - 1  # two records and their likeness share 64 bits


class Signed(NamedTuple):
    """A field whose cells have signatures."""

    field: Field
    files: list[str]


class Candidates(NamedTuple):
    left: Array  # always the lower number
    right: Array
    likeness: Array  # of their signatures, up to LIKENESS_STEPS


def sign_cells(store: Store, field: Field, file: str, counted: Parts) -> dict[str, pa.Table]:
    """Each cell's MinHashes, in which a rare token wins more often, its rarest number and its length; or else 0."""
    cells, vocabulary = store.get(file), TokenVocabulary(store, counted)
    value, words = compact(cells["words"])
    tokens = tokenise(field, words)
    rows, rarity = tokens.rows, vocabulary.rarity_of(tokens)
    signatures = np.zeros((GROUP * (CORE_GROUPS if field.core else 1), len(words)), np.uint16)
    filled = np.flatnonzero(np.diff(rows.indptr))
    least = minhashes(tokens.codes, rows.indices, rows.indptr[filled], len(signatures), rarity)
    for signature, row in zip(signatures, least, strict=True):
        signature[filled] = scramble(row.astype(np.uint64)) % 0xFFFF + 1
    numbers, has_code = vocabulary.rarest_numbers(cells["numbers"].take(best(value)).combine_chunks())
    # A model number is a small part of a name, yet two shops may share little else.
    signatures[-2:, has_code] = numbers[has_code, 0] % 0xFFFF + 1
    cell = cells["cell"].to_numpy()
    hashes = {str(place): row[value] * (cell != 0) for place, row in enumerate(signatures)}
    length = np.asarray(pc.binary_length(words)).clip(1, 0xFF).astype(np.uint8)[value] * (cell != 0)
    return {"signatures": pa.table({"cell": cell, "code": numbers[value, 0], "length": length} | hashes)}


def candidate_pairs(store: Store, fields: list[Signed], profiles: str) -> Candidates:
    """The bands are shared among tasks. However they are shared, each slot ends with the best offer made to it."""
    if (parts := store.recall("candidates", fields, profiles)) is None:
        tasks = min(len(fields[0].files), MOST_TASKS)
        results = store.each(find_partners, [(fields, profiles, task, tasks) for task in range(tasks)], keep=False)
        pairs = pa.table({"pair": _pairs(store, [result["partners"] for result in results])})
        parts = store.remember({"pairs": store.put(pairs)}, "candidates", fields, profiles)
    [found] = store.arrays([parts["pairs"]], "pair")
    left, right = ((found >> shift).astype(np.int32) & _RECORD for shift in (_RECORD_BITS + 8, 8))
    return Candidates(left, right, found.astype(np.uint8))


def _pairs(store: Store, files: list[str]) -> Array:
    """Each pair once, packed with its likeness."""
    offers = store.get(files[0])["offer"].to_numpy().copy()
    for file in files[1:]:
        np.maximum(offers, store.get(file)["offer"].to_numpy(), out=offers)
    step = RECORDS_AT_ONCE * 2 * PARTNERS
    for start in range(0, len(offers), step):
        chunk = offers[start : start + step]
        record, partner = np.arange(start, start + len(chunk)) // (2 * PARTNERS), chunk & _RECORD
        pair = np.minimum(record, partner) << _RECORD_BITS | np.maximum(record, partner)
        chunk[:] = (pair << 8 | chunk >> _RECORD_BITS & 0xFF) * (chunk != 0)
    offers.sort()
    offers = offers[np.searchsorted(offers, 1) :]
    return np.asarray(offers[run_starts(offers)])


def find_partners(store: Store, fields: list[Signed], profiles: str, task: int, tasks: int) -> dict[str, pa.Table]:
    """The best offers to each profile's slots, from this task's share of the bands."""
    rows, source = store.arrays([profiles], "record", "source")
    signatures, starts = _signatures(store, fields, rows)
    worth = np.array([_surprise(column) for column in signatures.T])
    worth *= np.repeat([1 if signed.field.core else OTHER_WORTH for signed in fields], np.diff(starts))
    group_worth = worth.reshape(-1, GROUP).mean(1).astype(np.float32)
    random, offers, band = np.random.default_rng(0), np.zeros((len(rows), 2 * PARTNERS), np.int64), -1
    for (field, files), start, end in zip(fields, starts[:-1], starts[1:], strict=True):
        is_searched = field.type in ("text", "phone") or field.many
        places = range(start, end if field.core else start + 2 * OTHER_BANDS, 2) if is_searched else ()
        for place in (None, *places):
            # A bucket is a value or a MinHash. Further hashes order it, which puts the most alike side by side.
            # They are drawn by the groups' sizes, not their worth, so that a small change does not draw others.
            second, third = random.integers(len(worth), size=2)
            if (band := band + 1) % tasks != task:
                continue
            if place is None:
                bucket = (store.arrays(files, "cell")[0][rows] + 0x1FFFFFFFF >> 33).astype(np.int64)
            else:
                bucket = signatures[:, place].astype(np.int64) << 15 | signatures[:, place + 1] >> 1
            filled = np.flatnonzero(bucket)
            bucket = bucket << 32 | signatures[:, second].astype(np.int64) << 16 | signatures[:, third]
            order = filled[np.argsort(bucket[filled], kind="stable")]
            for first in range(0, len(order), RECORDS_AT_ONCE):
                met = order[first : first + RECORDS_AT_ONCE + WINDOW]
                offers[met] = _meet(
                    offers.take(met, axis=0), met, signatures.take(met, axis=0), group_worth, source[met]
                )
    return {"partners": pa.table({"offer": offers.ravel()})}


def _signatures(store: Store, fields: list[Signed], rows: Array) -> tuple[Array, Array]:
    """The signatures of all fields side by side, and where each field's start."""
    starts = np.cumsum([0, *(GROUP * (CORE_GROUPS if signed.field.core else 1) for signed in fields)])
    signatures = np.zeros((len(rows), starts[-1]), np.uint16)
    for signed, start, end in zip(fields, starts[:-1], starts[1:], strict=True):
        hashes = np.stack(store.arrays(signed.files, *map(str, range(end - start))), axis=1)
        signatures[:, start:end] = hashes.take(rows, axis=0)
    return signatures, starts


def _surprise(hashes: Array) -> float:
    """How much it says that two records share this hash. Profiles come in the order of a hash, so a stride samples."""
    sample = hashes[:: len(hashes) // SURPRISE_SAMPLE + 1]
    counts = np.unique(sample[sample != 0], return_counts=True)[1].astype(float)
    return float(np.log((counts.sum() ** 2 + 2) / (counts @ counts + 1)))


def _meet(offers: Array, records: Array, signatures: Array, worth: Array, source: Array) -> Array:
    """Offer neighbours to each other. A slot holds the best score offered to it, the likeness, and whose it was."""
    slots = offers.reshape(-1)
    stakes = (signatures[:, ::GROUP] != 0) * worth
    most = stakes.sum(1) * GROUP
    for step in range(1, min(WINDOW + 1, len(records))):
        agreed = np.bitwise_count((signatures[:-step] == signatures[step:]).view(np.uint64))
        score = np.einsum("ij,ij->i", agreed.astype(np.float32), stakes[step:])
        met = np.flatnonzero(score)
        score, other = score[met], met + step
        likeness = np.minimum(score / np.minimum(most[met], most[other]), 1) * LIKENESS_STEPS
        offer = (np.ceil(score * 16).astype(np.int64) << 8 | likeness.astype(np.int64)) << _RECORD_BITS
        own, left, right = (source[met] == source[other]) * PARTNERS, records[met], records[other]
        for row, record, partner in ((met, left, right), (other, right, left)):
            spread = ((partner * 0x9E3779B1 + record * 0x85EBCA6B >> 16) & 0xFFFF) * PARTNERS >> 16
            slot = row * (2 * PARTNERS) + own + spread
            slots[slot] = np.maximum(slots[slot], offer | partner)
    return offers
