"""Which site lists which entity, and the tables that only count them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy.sparse import csr_array

Row = dict[str, Any]


@dataclass(frozen=True)
class Listings:
    sites: list[str]  # sorted
    entities: pa.Array  # their ids
    listed: csr_array  # 1 where a site, by row, lists an entity, by column

    @classmethod
    def of(cls, members: pa.Table) -> "Listings":
        sites, entities = pc.unique(members["site"]).cast(pa.string()).sort(), pc.unique(members["entity_id"])
        places = (
            np.asarray(pc.index_in(members["site"], sites)),
            np.asarray(pc.index_in(members["entity_id"], entities)),
        )
        records = csr_array((np.ones(len(members), np.int64), places), shape=(len(sites), len(entities)))
        return cls(sites.to_pylist(), entities, records.sign())

    @cached_property
    def times(self) -> NDArray[np.int64]:
        """For each entity, how many sites list it."""
        return np.bincount(self.listed.indices, minlength=self.listed.shape[1])

    @cached_property
    def shared(self) -> NDArray[np.int64]:
        """For each two sites, how many entities both list."""
        return np.asarray((self.listed @ self.listed.T).toarray())

    @property
    def sizes(self) -> NDArray[np.int64]:
        return np.asarray(np.diff(self.listed.indptr), np.int64)

    @property
    def only_here(self) -> NDArray[np.int64]:
        return np.asarray(self.listed @ (self.times == 1))

    def joined(self, originals: dict[str, str]) -> "Listings":
        """With each copy's entities given to its original."""
        names = [originals.get(site, site) for site in self.sites]
        kept = sorted(set(names))
        places = ([kept.index(name) for name in names], range(len(names)))
        belongs = csr_array((np.ones(len(names), np.int64), places), shape=(len(kept), len(names)))
        return Listings(kept, self.entities, (belongs @ self.listed).sign())


def site_rows(listings: Listings, estimated: int | None, originals: dict[str, str]) -> list[Row]:
    return [
        {
            "site": site,
            "entities": size,
            "only_here": only_here,
            "share_of_observed": size / len(listings.times),
            "coverage": size / estimated if estimated else None,
            "copy_of": originals.get(site),
        }
        for site, size, only_here in zip(
            listings.sites, listings.sizes.tolist(), listings.only_here.tolist(), strict=True
        )
    ]


def overlap_rows(listings: Listings) -> list[Row]:
    shared = listings.shared.tolist()
    return [
        {"site": site, "other_site": other, "shared": shared[a][b], "share": shared[a][b] / shared[a][a]}
        for a, site in enumerate(listings.sites)
        for b, other in enumerate(listings.sites)
        if a != b
    ]


def curve_rows(listings: Listings) -> list[Row]:
    missing = np.ones(len(listings.times), np.int64)
    waiting = list(range(len(listings.sites)))
    rows: list[Row] = []
    while waiting:
        adds = listings.listed @ missing
        site = waiting.pop(int(adds[waiting].argmax()))
        missing[listings.listed[[site]].indices] = 0
        found = len(missing) - int(missing.sum())
        rows.append({"sites": len(rows) + 1, "site": listings.sites[site], "added": int(adds[site]), "entities": found})
    return rows
