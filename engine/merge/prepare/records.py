"""What matching needs to know of all records at once: a few numbers for each. Their texts stay in the shards."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from untemplate.engine.arrays import Array, combine, find
from untemplate.engine.merge.prepare.reading import FactsReading
from untemplate.engine.merge.store import Store


@dataclass(frozen=True)
class Records:
    site: Array
    is_listed: Array  # its page has other records too
    content: Array  # a hash of all its values
    name: Array  # of its core fields or else its first other name, or 0
    ids: Array  # of its ids, or 0
    steady: Array  # of all but its prices

    @classmethod
    def of(cls, store: Store, reading: FactsReading) -> "Records":
        site, page, *hashes = store.arrays(reading.files("records"), "site", "page", "content", "name", "ids", "steady")
        _, page, sizes = np.unique(page, return_inverse=True, return_counts=True)
        return cls(site, sizes[page] > 1, *hashes)

    def __len__(self) -> int:
        return len(self.site)

    @property
    def key(self) -> Array:
        return np.where(self.ids != 0, self.ids, self.name)


@dataclass(frozen=True)
class Places:
    """The rows of `members`, shard after shard."""

    site: Array
    page: Array  # a hash
    record: Array  # within the page
    owner: Array  # its place among the Records
    is_own: Array  # false for a row that is joined to the page that it links to

    @classmethod
    def of(cls, store: Store, reading: FactsReading) -> "Places":
        pieces, count = [], 0
        for file in reading.files("places"):
            site, page, record, owner, is_own = store.arrays([file], "site", "page", "record", "owner", "is_own")
            pieces.append((site, page, record, owner + count, is_own))
            count += int(owner.max(initial=-1)) + 1
        return cls(*map(np.concatenate, zip(*pieces, strict=True)))

    def __len__(self) -> int:
        return len(self.site)

    def find(self, hashes: Array) -> Array:
        """The place with each hash from `place_hashes`, or -1."""
        own = combine(self.page, self.record)
        order = np.argsort(own)
        return np.asarray(np.append(order, -1)[find(own[order], hashes)])


def read_cells(store: Store, files: list[str], records: Array) -> pa.Table:
    """These records' rows of the shards' files of one field. No other row stays in memory."""
    wanted, row = np.unique(records, return_inverse=True)
    pieces, count = [], 0
    for table in map(store.get, files):
        start, end = np.searchsorted(wanted, [count, count + len(table)])
        pieces.append(table.take(wanted[start:end] - count))
        count += len(table)
    return pa.concat_tables(pieces).take(row)
