"""The counts that an estimate rests on, and how doubtful matches would change them."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy.sparse import csr_array, eye_array

from untemplate.engine.estimate.coverage.listings import Listings

Floats = NDArray[np.float64]


class Captures(NamedTuple):
    """The counts may be fractions, where they are expected values."""

    only_here: Floats  # for each site, the entities that no other lists
    shared: Floats  # for each two sites, the entities that both list; the diagonal has their sizes
    times_listed: Floats  # at k, the entities that exactly k sites list

    @classmethod
    def of(cls, listings: Listings) -> "Captures":
        times_listed = np.bincount(listings.times, minlength=len(listings.sites) + 1)
        return cls(*(counts.astype(float) for counts in (listings.only_here, listings.shared, times_listed)))

    @property
    def observed(self) -> float:
        return float(self.times_listed.sum())

    @property
    def chao(self) -> float:
        """Chao's lower bound for the unseen entities, which holds however popularity varies."""
        return float((self.only_here.sum() ** 2 - self.only_here @ self.only_here) / (2 * self.times_listed[2] + 2))


class MatchDoubts:
    """Entities that may be one, and records that may not belong to their entity."""

    def __init__(self, listings: Listings, members: pa.Table, near: pa.Table | None) -> None:
        self._listings = listings
        self._by_entity = listings.listed.T.tocsr()
        self._left, self._right, self._same = self._possible_duplicates(near)
        self._entity, self._site, self._belongs = self._possible_strangers(members)

    def _places(self, ids: pa.ChunkedArray) -> NDArray[np.int64]:
        return np.asarray(pc.index_in(ids, self._listings.entities), np.int64)

    def _possible_duplicates(self, near: pa.Table | None) -> tuple[NDArray[np.int64], NDArray[np.int64], Floats]:
        if near is None or not len(near):
            return np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0)
        near = near.sort_by([("probability", "descending")])
        ends = np.sort([self._places(near["left_entity_id"]), self._places(near["right_entity_id"])], axis=0)
        (left, right), likeliest = np.unique(ends, axis=1, return_index=True)
        # A site that lists both has told them apart.
        apart = self._by_entity[left].multiply(self._by_entity[right]).sum(axis=1) > 0
        return left[~apart], right[~apart], near["probability"].to_numpy()[likeliest][~apart]

    def _possible_strangers(self, members: pa.Table) -> tuple[NDArray[np.int64], NDArray[np.int64], Floats]:
        """For each entity on several sites, the site whose record is least surely its own."""
        if "probability" not in members.column_names:
            return np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0)
        sites = pc.index_in(members["site"], pa.array(self._listings.sites))  # null for a copy
        unsure = pc.and_(pc.less(members["probability"], 1), sites.is_valid())
        members, site = members.filter(unsure), np.asarray(sites.filter(unsure), np.int64)
        entity, belongs = self._places(members["entity_id"]), members["probability"].to_numpy()
        order = np.lexsort((site, belongs, entity))
        weakest = order[np.unique(entity[order], return_index=True)[1]]
        weakest = weakest[self._listings.times[entity[weakest]] > 1]
        return entity[weakest], site[weakest], belongs[weakest]

    def expected(self, odds_factor: float) -> Captures:
        """The expected counts, if the odds of every match are this many times what the matcher says."""
        only_here, shared, times_listed = Captures.of(self._listings)
        times = self._listings.times

        def count(entities: NDArray[np.int64], weights: Floats) -> None:
            np.add.at(times_listed, times[entities], weights)
            only_here[:] += (weights * (times[entities] == 1)) @ self._by_entity[entities]

        def overlap(left: csr_array, right: csr_array, weights: Floats) -> None:
            added = (left.T @ right.multiply(weights[:, None])).toarray()
            shared[:] += added + added.T

        joined = _shifted(self._same, odds_factor)
        split = 1 - _shifted(self._belongs, odds_factor)
        # An entity changes in one way at most, so its chances may add up to no more than 1.
        changed = np.concatenate([self._left, self._right, self._entity])
        total = np.maximum(np.bincount(changed, np.concatenate([joined, joined, split]), len(times)), 1)
        joined, split = joined / np.maximum(total[self._left], total[self._right]), split / total[self._entity]

        count(changed, -np.concatenate([joined, joined, split]))
        np.add.at(times_listed, times[self._left] + times[self._right], joined)
        overlap(self._by_entity[self._left], self._by_entity[self._right], joined)

        leaving = eye_array(len(only_here), format="csr")[self._site]
        staying = self._by_entity[self._entity] - leaving
        np.add.at(times_listed, times[self._entity] - 1, split)
        times_listed[1] += split.sum()
        only_here += split @ leaving + (split * (times[self._entity] == 2)) @ staying
        overlap(leaving, staying, -split)
        return Captures(only_here.clip(0), shared.clip(0), times_listed.clip(0))


def _shifted(probability: Floats, odds_factor: float) -> Floats:
    return probability * odds_factor / (1 + probability * (odds_factor - 1))
