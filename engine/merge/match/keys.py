"""Entities by the user's own rule: equal values in some fields, or no merging at all."""

from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc

from untemplate.engine.arrays import Array, best, number
from untemplate.engine.merge.match.ids import FILLER
from untemplate.engine.merge.match.links import Links
from untemplate.engine.merge.match.pairs import components
from untemplate.engine.merge.prepare.reading import FactsReading
from untemplate.engine.merge.store import Store
from untemplate.schemas.fields import Fields


def key_cells(store: Store, reading: FactsReading, fields: Fields, name: str) -> Array:
    """A hash of each record's value in a field, or 0. An id such as "n/a" is no value."""
    pieces = []
    for cells in map(store.get, reading.files(f"cells {name}")):
        cell = cells["cell"].to_numpy()
        if fields[name].type == "id":
            cell = cell * ~np.asarray(pc.match_substring_regex(cells["words"], FILLER))
        pieces.append(cell)
    return np.concatenate(pieces)


def first_with_key(cells: Sequence[Array], size: int, links: Links) -> Array:
    """For each record, the first that has its values in all the cells. One that lacks a value has only itself."""
    is_alone = np.any([cell == 0 for cell in cells], axis=0) if cells else np.ones(size, bool)
    key = number(*cells, np.where(is_alone, np.arange(size), -1))
    left, right = links.different.T
    is_alone[right[key[left] == key[right]]] = True
    key = number(key, np.where(is_alone, np.arange(size), -1))
    return np.asarray(best(key)[key])


def entities_of(first: Array, links: Links) -> Array:
    """Records with one key, and those that a reviewer joined."""
    left, right = links.same.T
    return components(len(first), np.append(np.arange(len(first)), left), np.append(first, right))
