"""Entity ids that last from run to run."""

from collections.abc import Iterator
from hashlib import blake2b

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from untemplate.engine.match.arrays import Array, best, encode, group_sums, hash_texts, number, occurrences
from untemplate.engine.match.records import Records


def hashed_places(records: Records) -> pa.Table:
    """Each record's place, a hash of all its values, and a hash of its ids or, without any, of its core fields."""
    ids = records.id_hashes()
    content, key = records.hash_of(records.columns), np.where(ids != 0, ids, records.name_hashes())
    places = records.places.append_column("content_hash", pa.array(content.view(np.int64)))
    return places.append_column("key_hash", pa.array(key.view(np.int64)))


def name_entities(members: pa.Table, entity: Array, previous: pa.Table | None) -> pa.Array:
    """An id for each entity: that of the earlier entity which it continues, or else a hash of its values."""
    content = members["content_hash"].to_numpy()
    order = np.lexsort((content, entity))
    smallest = content[order[best(entity[order])]].view(np.uint64).tolist()
    inherited = _inherit(members, entity, previous) if previous is not None and previous.num_rows else {}
    used = set() if previous is None else set(previous["entity_id"].to_pylist())
    repeats: dict[int, int] = {}
    ids = []
    for place, digest in enumerate(smallest):
        if (name := inherited.get(place)) is None:
            while name is None or name in used:  # equal records can be different entities
                repeats[digest] = repeats.get(digest, 0) + 1
                name = blake2b(b"%d %d" % (digest, repeats[digest]), digest_size=8).hexdigest()
            used.add(name)
        ids.append(name)
    return pa.array(ids, pa.string())


def _inherit(members: pa.Table, entity: Array, previous: pa.Table) -> dict[int, str]:
    """Pair new entities with old ones, one to one: by the surest clue first, then by most records in common."""
    old, old_ids = encode(previous["entity_id"])
    heir = np.full(len(old_ids), -1)
    for old_clue, new_clue in zip(_clues(previous), _clues(members), strict=True):
        old_rows = np.flatnonzero((heir[old] < 0) & (old_clue != 0))
        new_rows = np.flatnonzero(~np.isin(entity, heir) & (new_clue != 0))
        old_places, new_places = _pair_equal(old_clue[old_rows], new_clue[new_rows])
        was, now = old[old_rows[old_places]], entity[new_rows[new_places]]
        pair = number(was, now)
        firsts = best(pair)
        firsts = firsts[np.argsort(-np.bincount(pair), kind="stable")]
        named: set[int] = set()
        for old_entity, new_entity in zip(was[firsts].tolist(), now[firsts].tolist(), strict=True):
            if heir[old_entity] < 0 and new_entity not in named:
                heir[old_entity] = new_entity
                named.add(new_entity)
    return {new: name for new, name in zip(heir.tolist(), old_ids.to_pylist(), strict=True) if new >= 0}


def _clues(members: pa.Table) -> Iterator[Array]:
    """Signs that two records of different runs are one, surest first; 0 where a record lacks the sign."""
    page, pages = encode(pc.binary_join_element_wise(members["site"], members["page"], "\0"))
    page_hash = hash_texts(pages.to_pylist()).view(np.int64)[page]
    site, sites = encode(members["site"])
    site_hash = hash_texts(sites.to_pylist()).view(np.int64)[site]
    content, key = members["content_hash"].to_numpy(), members["key_hash"].to_numpy()
    yield content + page_hash
    yield np.where(key != 0, key + page_hash, 0)
    yield np.where(content != 0, content + site_hash, 0)
    yield np.where(key != 0, key + site_hash, 0)
    yield content
    yield key
    # A row's position says nothing about it, but a page with one record is about that record.
    yield np.where(group_sums(page) == 1, page_hash, 0)


def _pair_equal(left: Array, right: Array) -> tuple[Array, Array]:
    """Places of equal values, pairing the nth occurrence on the left with the nth on the right."""
    _, left_places, right_places = np.intersect1d(
        left + occurrences(left), right + occurrences(right), assume_unique=True, return_indices=True
    )
    return left_places, right_places
