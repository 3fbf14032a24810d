"""Entity ids that last from run to run. An id is a 64-bit number, published as 16 hex digits."""

from collections.abc import Iterable, Iterator
from hashlib import blake2b
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from rapidfuzz import fuzz
from rapidfuzz.process import cpdist

from untemplate.engine.merge.arrays import (
    Array,
    best,
    distinct,
    find,
    group_sums,
    hash_texts,
    label,
    number,
    occurrences,
)
from untemplate.engine.merge.prepare.origins import sites_of
from untemplate.engine.merge.prepare.reading import Reading, place_hashes
from untemplate.engine.merge.prepare.records import Places, Records, read_cells
from untemplate.engine.merge.store import Store
from untemplate.schemas.fields import Fields, core_fields

# From this share of common words and letters on, in percent, a text was edited rather than replaced.
EDITED = 70
IDS_AT_ONCE = 100_000


class Earlier(NamedTuple):
    """The last run: its facts, read as this run's are, and its `members` in pieces."""

    reading: Reading
    members: Iterable[pa.Table]


class Run(NamedTuple):
    reading: Reading
    places: Places
    records: Records
    entity: Array  # for each place


def id_texts(ids: Array) -> pa.Array:
    digits = pa.py_buffer(ids.astype(">u8").tobytes().hex().encode())
    return pa.Array.from_buffers(pa.binary(16), len(ids), [None, digits]).cast(pa.binary()).cast(pa.string())


def name_entities(store: Store, fields: Fields, now: Run, earlier: Earlier | None) -> Array:
    """An id for each entity: that of the earlier entity which it continues, or else a hash of its values."""
    smallest = np.full(int(now.entity.max(initial=-1)) + 1, np.iinfo(np.int64).max)
    np.minimum.at(smallest, now.entity, now.records.content.view(np.int64)[now.places.owner])
    ids, used = np.zeros(len(smallest), np.uint64), np.zeros(0, np.uint64)
    if earlier:
        before, used = _earlier_run(store, earlier)
        heir = _heirs(store, fields, before, now, len(used))
        ids[heir[heir >= 0]] = used[heir >= 0]
    attempt = np.zeros(len(ids), np.int64)
    while len(new := np.flatnonzero(ids == 0)):
        digest = smallest[new].view(np.uint64)
        attempt[new] += occurrences(digest) + 1  # equal records can be different entities
        made = np.concatenate([_made_ids(digest[rows], attempt[new[rows]]) for rows in _slices(len(new))])
        is_free = (find(used, made) < 0) & (occurrences(made) == 0)
        ids[new[is_free]], used = made[is_free], np.sort(np.append(used, made[is_free]))
    return ids


def _slices(count: int) -> Iterator[slice]:
    return (slice(start, start + IDS_AT_ONCE) for start in range(0, count, IDS_AT_ONCE))


def _made_ids(digests: Array, attempts: Array) -> Array:
    pairs = zip(digests.tolist(), attempts.tolist(), strict=True)
    return np.frombuffer(b"".join([blake2b(b"%d %d" % pair, digest_size=8).digest() for pair in pairs]), ">u8").astype(
        np.uint64
    )


def _earlier_run(store: Store, earlier: Earlier) -> tuple[Run, Array]:
    """The run, and the id of each of its entities, sorted."""
    places, hashes, ids = Places.of(store, earlier.reading), [np.zeros(0, np.uint64)], [np.zeros(0, np.uint64)]
    for members in earlier.members:
        hashes.append(place_hashes(members))
        ids.append(np.frombuffer(bytes.fromhex("".join(members["entity_id"].to_pylist())), ">u8").astype(np.uint64))
    place, member_ids = places.find(np.concatenate(hashes)), np.concatenate(ids)
    entity = np.full(len(places), -1)
    entity[place[place >= 0]] = number(member_ids)[place >= 0]
    return Run(earlier.reading, places, Records.of(store, earlier.reading), entity), distinct(member_ids)


def _heirs(store: Store, fields: Fields, before: Run, now: Run, count: int) -> Array:
    """The entity that continues each old one, or -1: by the surest clue first, then by most records in common."""
    heir, is_heir = np.full(count, -1), np.zeros(int(now.entity.max(initial=-1)) + 1, bool)
    old, new = np.flatnonzero(before.entity >= 0), np.arange(len(now.places))
    for clue in (*_CLUES, None):
        old, new = old[heir[before.entity[old]] < 0], new[~is_heir[now.entity[new]]]
        was, became = _pair_equal(_hashes(before, old, clue), _hashes(now, new, clue))
        was, became = old[was], new[became]
        if clue is None and len(was):
            alike = _resemble(store, fields, before, was, now, became)
            was, became = was[alike], became[alike]
        was, became = _one_to_one(before.entity[was], now.entity[became])
        heir[was], is_heir[became] = became, True
    return heir


# Signs that two records of different runs are one, surest first: what is equal, and within what.
_CLUES = [(what, within) for within in ("page", "site", "anywhere") for what in ("content", "key")]


def _hashes(run: Run, rows: Array, clue: tuple[str, str] | None) -> Array:
    """0 where a place lacks the sign. The last sign is the page itself: with one record, it is about that record."""
    page = run.places.page
    if clue is None:
        return np.asarray(page[rows] * (group_sums(number(page))[rows] == 1))
    what = (run.records.content if clue[0] == "content" else run.records.key)[run.places.owner[rows]]
    sites = hash_texts(sites_of(run.reading.origins)[0])
    within = {"page": page[rows], "site": sites[run.places.site[rows]], "anywhere": 0}[clue[1]]
    return np.asarray((what + within) * (what != 0))


def _pair_equal(left: Array, right: Array) -> tuple[Array, Array]:
    """Places of equal values but 0, pairing the nth occurrence on the left with the nth on the right."""
    ours, theirs = (side + occurrences(side).astype(np.uint64) for side in (left, right))
    order = np.argsort(ours)
    rows = np.argsort(theirs)
    found = find(ours[order], theirs[rows])
    kept = (found >= 0) & (right[rows] != 0)
    return order[found[kept]], rows[kept]


def _one_to_one(was: Array, became: Array) -> tuple[Array, Array]:
    """Of pairs of entities, those that a greedy choice takes, the most frequent first."""
    pairs, counts = np.unique(was << 32 | became, return_counts=True)
    pairs, taken = pairs[np.argsort(-counts, kind="stable")], [pairs[:0]]
    while len(pairs):
        was, became = pairs >> 32, pairs & 0xFFFFFFFF
        firsts = np.intersect1d(best(was), best(became), assume_unique=True)
        taken.append(pairs[firsts])
        pairs = pairs[~np.isin(was, was[firsts]) & ~np.isin(became, became[firsts])]
    pairs = np.concatenate(taken)
    return pairs >> 32, pairs & 0xFFFFFFFF


def _resemble(store: Store, fields: Fields, before: Run, was: Array, now: Run, became: Array) -> Array:
    """Whether each page still shows the same thing: at least half of what set it apart is as it was, or nearly.

    A changed price says nothing. A changed id together with a changed name settles it.
    """
    was, became = before.places.owner[was], now.places.owner[became]
    kept, lost = np.zeros((2, len(was)))
    is_renamed, is_recoded = np.zeros((2, len(was)), bool)
    for name, field in fields.items():
        old_files, new_files = (run.reading.files(f"cells {name}") for run in (before, now))
        old, new = read_cells(store, old_files, was), read_cells(store, new_files, became)
        ours, theirs = old["cell"].to_numpy(), new["cell"].to_numpy()
        both = (ours != 0) & (theirs != 0)
        is_alike = ours == theirs
        is_renamed |= both & ~is_alike & (name in core_fields(fields))
        is_recoded |= both & ~is_alike & (field.type == "id")
        if field.type in ("text", "records"):
            texts = old["words"].to_pylist(), new["words"].to_pylist()
            is_alike |= (
                np.maximum(cpdist(*texts, scorer=fuzz.token_set_ratio), cpdist(*texts, scorer=fuzz.ratio)) >= EDITED
            )
        holders = group_sums(label(store.arrays(old_files, "cell")[0]))[was]
        worth = both * (1 - np.log(holders) / np.log(len(before.records) + 1))
        kept += worth * is_alike
        lost += worth * ~is_alike * (field.type != "money")
    return np.asarray((kept >= lost) & ~(is_renamed & is_recoded))
