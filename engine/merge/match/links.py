"""A reviewer's verdicts on pairs, as record numbers."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from untemplate.engine.arrays import Array
from untemplate.engine.merge.prepare.reading import place_hashes
from untemplate.engine.merge.prepare.records import Places


class Links(NamedTuple):
    """Rows of two records each."""

    same: Array
    different: Array


def read_links(places: Places, links: pa.Table | None) -> Links:
    """A link to a record that is no longer there has no effect."""
    if links is None or not links.num_rows:
        return Links(np.zeros((0, 2), np.int64), np.zeros((0, 2), np.int64))
    ends = places.find(np.concatenate([place_hashes(links, side) for side in ("left_", "right_")]))
    pairs = np.sort(np.append(places.owner, -1)[ends].reshape(2, -1).T, axis=1)
    usable = (pairs[:, 0] >= 0) & (pairs[:, 0] != pairs[:, 1])
    same = np.asarray(links["same"])
    return Links(np.unique(pairs[usable & same], axis=0), np.unique(pairs[usable & ~same], axis=0))
