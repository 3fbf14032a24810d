"""A reviewer's verdicts on pairs, as record numbers."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from untemplate.engine.match.arrays import Array, encode, number
from untemplate.engine.match.records import Records
from untemplate.schemas.tables import LINKS


class Links(NamedTuple):
    """Rows of two records each."""

    same: Array
    different: Array


def read_links(records: Records, links: pa.Table | None) -> Links:
    """A link to a record that is no longer there has no effect."""
    if links is None or not links.num_rows:
        return Links(np.zeros((0, 2), np.int64), np.zeros((0, 2), np.int64))
    links, names = links.select(LINKS.names).cast(LINKS), records.places.column_names
    ends = [links.select([f"{side}_{name}" for name in names]).rename_columns(names) for side in ("left", "right")]
    places = pa.concat_tables([records.places, *ends])
    place = number(encode(places["site"])[0], encode(places["page"])[0], places["record"].to_numpy())
    record_at = np.full(len(place), -1)
    record_at[place[: len(records)]] = np.arange(len(records))
    pairs = np.sort(record_at[place[len(records) :]].reshape(2, -1).T, axis=1)
    usable = (pairs[:, 0] >= 0) & (pairs[:, 0] != pairs[:, 1])
    same = np.asarray(links["same"])
    return Links(np.unique(pairs[usable & same], axis=0), np.unique(pairs[usable & ~same], axis=0))
