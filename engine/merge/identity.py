"""Entity ids that last from run to run. An id is a 64-bit number, published as 16 hex digits.

An id follows the records that hold it, and `record_id` says which record is which. Each record also remembers the
ids that it had before, so that undoing a join, a split or a removal gives the old ids back.
"""

from collections.abc import Iterable, Iterator
from hashlib import blake2b
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from untemplate.engine.arrays import (
    Array,
    best,
    combine,
    distinct,
    find,
    hash_strings,
    hash_texts,
    number,
    occurrences,
    run_starts,
)
from untemplate.engine.merge.prepare.origins import sites_of
from untemplate.engine.merge.prepare.reading import FactsReading, place_hashes
from untemplate.engine.merge.prepare.records import Places, Records
from untemplate.engine.merge.store import Store

IDS_AT_ONCE = 100_000
NO_ID = np.uint64(0)

FORMER_IDS = pa.schema(
    [("record", pa.uint64()), ("entity_id", pa.uint64()), ("since", pa.int64()), ("until", pa.int64())]
)
"""When a record came to an id and when it last left it, in merges that changed an id. 0 is from the start, or never.

A record that has had its first id all along has no row.
"""


class Earlier(NamedTuple):
    """The last run, and what ties this one to it."""

    reading: FactsReading  # of its facts, read as this run's are
    members: Iterable[pa.Table]  # in pieces
    record_ids: Iterable[pa.Table]  # the RECORD_IDS columns of its facts, in pieces
    record_ids_now: Iterable[pa.Table]
    former_ids: pa.Table | None = None


class Run(NamedTuple):
    reading: FactsReading
    places: Places
    records: Records
    entity: Array  # for each place


class Named(NamedTuple):
    ids: Array  # for each entity
    former_ids: pa.Table  # for the next run


def id_texts(ids: Array) -> pa.Array:
    digits = pa.py_buffer(ids.astype(">u8").tobytes().hex().encode())
    return pa.Array.from_buffers(pa.binary(16), len(ids), [None, digits]).cast(pa.binary()).cast(pa.string())


def name_entities(store: Store, now: Run, earlier: Earlier | None) -> Named:
    """An id for each entity: that of the earlier entity which it continues, or else a hash of its values."""
    ids = np.zeros(int(now.entity.max(initial=-1)) + 1, np.uint64)
    if earlier is None:
        return Named(_with_new_ids(ids, now, ids[:0]), FORMER_IDS.empty_table())
    before, old_ids = _earlier_run(store, earlier)
    former = FORMER_IDS.empty_table() if earlier.former_ids is None else earlier.former_ids
    old_records, records = _record_keys(before, earlier.record_ids), _record_keys(now, earlier.record_ids_now)
    held = _looked_up(old_records, old_ids, records)

    _keep_held_ids(ids, now.entity, records, held, former)
    _restore_former_ids(ids, now.entity, records, former)
    _follow_to_other_sites(ids, now, before, old_ids)
    is_inherited = ids != NO_ID
    ids = _with_new_ids(ids, now, np.concatenate([old_ids, former["entity_id"].to_numpy()]))

    has_come = is_inherited[now.entity] & (ids[now.entity] != held)
    has_left = _looked_up(records, ids[now.entity], old_records) != old_ids
    came, left = (records[has_come], ids[now.entity][has_come]), (old_records[has_left], old_ids[has_left])
    return Named(ids, _with_moves(former, came, left))


def _earlier_run(store: Store, earlier: Earlier) -> tuple[Run, Array]:
    """The run, and the entity id of each of its places."""
    places = Places.of(store, earlier.reading)
    hashes, member_ids = [np.zeros(0, np.uint64)], [np.zeros(0, np.uint64)]
    for members in earlier.members:
        hashes.append(place_hashes(members))
        digits = bytes.fromhex("".join(members["entity_id"].to_pylist()))
        member_ids.append(np.frombuffer(digits, ">u8").astype(np.uint64))
    ids = _looked_up(np.concatenate(hashes), np.concatenate(member_ids), combine(places.page, places.record))
    return Run(earlier.reading, places, Records.of(store, earlier.reading), number(ids)), ids


def _record_keys(run: Run, facts: Iterable[pa.Table]) -> Array:
    """For each place, a hash of its site and its record's id."""
    hashes, keys = [np.zeros(0, np.uint64)], [np.zeros(0, np.uint64)]
    for batch in facts:
        places = place_hashes(batch)
        firsts = run_starts(places)
        hashes.append(places[firsts])
        keys.append(combine(hash_strings(batch["site"]), batch["record_id"].to_numpy())[firsts])
    return _looked_up(np.concatenate(hashes), np.concatenate(keys), combine(run.places.page, run.places.record))


def _looked_up(keys: Array, values: Array, wanted: Array) -> Array:
    """The value of each wanted key, or 0."""
    order = np.argsort(keys)
    return np.asarray(np.append(values[order], values.dtype.type(0))[find(keys[order], wanted)])


def _keep_held_ids(ids: Array, entity: Array, records: Array, held: Array, former: pa.Table) -> None:
    """When an entity splits, its id goes to the records that had it first, and among those to the larger part."""
    entity, records, held = (column[held != NO_ID] for column in (entity, records, held))
    past_records, past_ids = former["record"].to_numpy(), former["entity_id"].to_numpy()
    since = _looked_up(combine(past_records, past_ids), former["since"].to_numpy(), combine(records, held))
    holder = number(held)
    had_it_first = since == since[best(holder, -since)][holder]
    # Of joined entities' ids, the one that more records have ever had stays, so an undone split ends as it began.
    past_entity = _looked_up(records, entity + 1, past_records) - 1
    is_past = _looked_up(records, held, past_records) != past_ids
    claims = combine(entity, held)
    holders = _counts(np.concatenate([claims, combine(past_entity, past_ids)[is_past]]), claims)
    _grant(ids, entity, held, had_it_first, holders)


def _restore_former_ids(ids: Array, entity: Array, records: Array, former: pa.Table) -> None:
    """An entity without an id takes back the one that its records had last, if no other has it."""
    claimant = _looked_up(records, entity + 1, former["record"].to_numpy()) - 1
    past_ids, until = former["entity_id"].to_numpy()[claimant >= 0], former["until"].to_numpy()[claimant >= 0]
    claims = combine(claimant[claimant >= 0], past_ids)
    _grant(ids, claimant[claimant >= 0], past_ids, until, _counts(claims, claims))


def _follow_to_other_sites(ids: Array, now: Run, before: Run, old_ids: Array) -> None:
    """A record's id holds within its site. An entity may also leave one site for another, or its site be renamed."""
    old_sites, sites = (hash_texts(sites_of(run.reading.origins)[0])[run.places.site] for run in (before, now))
    for old_clues, clues in [(before.records.content, now.records.content), (before.records.key, now.records.key)]:
        old, new = np.flatnonzero(~np.isin(old_ids, ids)), np.flatnonzero(ids[now.entity] == NO_ID)
        was, became = _pair_equal(old_clues[before.places.owner[old]], clues[now.places.owner[new]])
        has_moved = old_sites[old[was]] != sites[new[became]]
        entity, wanted = now.entity[new[became[has_moved]]], old_ids[old[was[has_moved]]]
        _grant(ids, entity, wanted, _counts(combine(entity, wanted), combine(entity, wanted)))


def _counts(values: Array, wanted: Array) -> Array:
    ordered = np.sort(values)
    return np.asarray(np.searchsorted(ordered, wanted, "right") - np.searchsorted(ordered, wanted))


def _grant(ids: Array, entity: Array, wanted: Array, *merits: Array) -> None:
    """Gives entities the ids that they claim, one each, and each id once. Claims with higher merits go first."""
    order = np.lexsort((entity, wanted, *(-merit.astype(np.int64) for merit in reversed(merits))))
    entity, wanted = entity[order], wanted[order]
    while (is_open := (ids[entity] == NO_ID) & (wanted != NO_ID) & ~np.isin(wanted, ids)).any():
        entity, wanted = entity[is_open], wanted[is_open]
        firsts = np.intersect1d(best(entity), best(number(wanted)), assume_unique=True)
        ids[entity[firsts]] = wanted[firsts]


def _with_moves(former: pa.Table, came: tuple[Array, Array], left: tuple[Array, Array]) -> pa.Table:
    """`came` and `left` are records, each with an id."""
    step = 1 + max(int(former[name].to_numpy().max(initial=0)) for name in ("since", "until"))
    since_left = _looked_up(
        combine(former["record"].to_numpy(), former["entity_id"].to_numpy()), former["since"].to_numpy(), combine(*left)
    )
    moves = [
        pa.table([*came, np.full(len(came[0]), step), np.zeros(len(came[0]), np.int64)], schema=FORMER_IDS),
        pa.table([*left, since_left, np.full(len(left[0]), step)], schema=FORMER_IDS),
    ]
    rows = pa.concat_tables([former, *moves]).group_by(["record", "entity_id"], use_threads=False)
    merged = rows.aggregate([("since", "min"), ("until", "max")])
    return merged.select(["record", "entity_id", "since_min", "until_max"]).rename_columns(FORMER_IDS.names)


def _with_new_ids(ids: Array, now: Run, used: Array) -> Array:
    """No id that is or was in use is given again."""
    smallest = np.full(len(ids), np.iinfo(np.int64).max)
    np.minimum.at(smallest, now.entity, now.records.content.view(np.int64)[now.places.owner])
    attempt, used = np.zeros(len(ids), np.int64), distinct(used)
    while len(new := np.flatnonzero(ids == NO_ID)):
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


def _pair_equal(left: Array, right: Array) -> tuple[Array, Array]:
    """Places of equal values but 0, pairing the nth occurrence on the left with the nth on the right."""
    ours, theirs = (side + occurrences(side).astype(np.uint64) for side in (left, right))
    order = np.argsort(ours)
    rows = np.argsort(theirs)
    found = find(ours[order], theirs[rows])
    kept = (found >= 0) & (right[rows] != 0)
    return order[found[kept]], rows[kept]
