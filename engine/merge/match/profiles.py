"""The records that are compared. Exact repeats within a source are compared once, as one profile."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from untemplate.engine.arrays import Array, best, distinct, number
from untemplate.engine.merge.match.blocking import Candidates, Signed, candidate_pairs, sign_cells
from untemplate.engine.merge.match.comparison import Level, compare_cells
from untemplate.engine.merge.match.pairs import Pairs
from untemplate.engine.merge.match.tokens import count_vocabulary
from untemplate.engine.merge.prepare.reading import FactsReading
from untemplate.engine.merge.prepare.records import Records
from untemplate.engine.merge.prepare.values import compared_field
from untemplate.engine.merge.store import Parts, Store
from untemplate.schemas.fields import Field, Fields, naming_fields

# More fields add time, and mostly repeat what the most telling ones say.
MOST_FIELDS = 10
SHARD_PAIRS = 1_000_000


class ProfileColumn(NamedTuple):
    """A field on which profiles are compared, and its files."""

    name: str
    field: Field  # it is core if it names the record
    cells: list[str]
    vocabulary: Parts
    signatures: list[str]


class Profiles:
    def __init__(
        self, store: Store, reading: FactsReading, fields: Fields, records: Records, singled_out: Array
    ) -> None:
        # A site's list pages and its detail pages each name an entity once, and each in their own words.
        source = number(records.site * 2 + records.is_listed)
        # The order goes by content, so it ignores the input's. It hardly goes by prices, which change every night.
        order = source.astype(np.uint64) << 48 | records.steady >> 16
        self.of_record = number(order, records.content, np.where(singled_out, np.arange(len(records)), -1))
        self.store, self.rows = store, best(self.of_record)
        self.source = source[self.rows].astype(np.int32)
        self.file = store.put(pa.table({"record": self.rows, "source": self.source}))
        self.columns = _telling_columns(store, reading, fields)
        texts = [place for place, column in enumerate(self.columns) if column.field.type == "text"]
        # The place of the column that best tells things apart at a glance.
        self.name = max(texts, key=lambda place: self.columns[place].field.core, default=None)

    def __len__(self) -> int:
        return len(self.rows)

    def candidates(self) -> Candidates:
        # A price finds no partner that the other fields miss, and without it a night's new prices change no pair.
        searched = [column for column in self.columns if column.field.core or column.field.type != "money"]
        signed = [Signed(column.field, column.signatures) for column in searched or self.columns]
        return candidate_pairs(self.store, signed, self.file)

    def compare(self, left: Array, right: Array) -> Iterator[Pairs]:
        """These pairs of profiles, compared: shard by shard, and one shard even of none."""
        shards = [slice(start, start + SHARD_PAIRS) for start in range(0, len(left) or 1, SHARD_PAIRS)]
        files = [self.store.put(pa.table({"left": self.rows[left[s]], "right": self.rows[right[s]]})) for s in shards]
        calls = [(column.field, column.cells, column.vocabulary, file) for file in files for column in self.columns]
        results = iter(self.store.each(compare_cells, calls))
        for shard in shards:
            size = len(left[shard])
            levels = np.zeros((len(self.columns), size), np.int8)
            similarity = np.zeros(size, np.float32)
            for place in range(len(self.columns)):
                levels[place], alike = self.store.arrays([next(results)["levels"]], "level", "similarity")
                similarity += alike
            barred, same_id = (levels == Level.VARIANT).any(0), np.zeros(size, bool)
            yield Pairs(
                left[shard].astype(np.int64), right[shard].astype(np.int64), levels, similarity, barred, same_id
            )


def _telling_columns(store: Store, reading: FactsReading, fields: Fields) -> list[ProfileColumn]:
    """All names and ids, then the fields with the most distinct values."""
    core, cells = naming_fields(fields), {name: reading.files(f"cells {name}") for name in fields}
    variety = {name: np.count_nonzero(distinct(store.arrays(cells[name], "cell")[0])) for name in fields}
    needed = [name for name in fields if variety[name] and (fields[name].type == "id" or name in core)]
    needed.sort(key=lambda name: name not in core)
    others = sorted((name for name in fields if variety[name] and name not in needed), key=lambda name: -variety[name])
    compared = {
        name: compared_field(name, fields[name])[1].model_copy(update={"core": name in core})
        for name in needed + others[: max(MOST_FIELDS - len(needed), 0)]
    }
    counted = dict(
        zip(compared, store.each(count_vocabulary, [(compared[n], cells[n]) for n in compared]), strict=True)
    )
    calls = [(field, file, counted[name]) for name, field in compared.items() for file in cells[name]]
    signed = iter(store.each(sign_cells, calls))
    return [
        ProfileColumn(name, field, cells[name], counted[name], [next(signed)["signatures"] for _ in cells[name]])
        for name, field in compared.items()
    ]
