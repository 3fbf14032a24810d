"""The records that are compared. Exact repeats within a source are compared once, as one profile."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from untemplate.engine.merge.arrays import Array, best, combine, distinct, number
from untemplate.engine.merge.match.blocking import Candidates, Signed, candidate_pairs, sign_cells
from untemplate.engine.merge.match.comparison import Level, compare_cells
from untemplate.engine.merge.match.pairs import Pairs
from untemplate.engine.merge.match.tokens import count_vocabulary
from untemplate.engine.merge.prepare.reading import Reading
from untemplate.engine.merge.prepare.records import Records, read_cells
from untemplate.engine.merge.prepare.values import compared_field
from untemplate.engine.merge.store import Parts, Store
from untemplate.schemas.fields import Field, Fields, core_fields

# More fields add time, and mostly repeat what the most telling ones say.
MOST_FIELDS = 10
SHARD_PAIRS = 1_000_000
# How readily different entities are taken to share a value, by type, until the data says more. Other types have 1.
SHARING = {"id": 0.001, "url": 0.1, "phone": 0.1}
CORE_SHARING = 0.1
LEAST_NAMESAKES = 0.02


class Column(NamedTuple):
    """A field on which profiles are compared, and its files."""

    field: Field
    is_core: bool
    cells: list[str]
    vocabulary: Parts
    signatures: list[str]


class Commonness(NamedTuple):
    """What the model needs to know of a field."""

    is_core: bool
    tolerated: Level  # up to this level two values are one, sloppily written; beyond it they contradict each other
    filled: int  # profiles that have it, and one
    namesakes: Array  # for each profile: how many other entities have its value
    code_namesakes: Array  # and its rarest number


class Profiles:
    def __init__(self, store: Store, reading: Reading, fields: Fields, records: Records, singled_out: Array) -> None:
        # A site's list pages and its detail pages each name an entity once, and each in their own words.
        source = number(records.site * 2 + records.is_listed)
        # The order goes by content, so it ignores the input's. It hardly goes by prices, which change every night.
        order = source.astype(np.uint64) << 48 | records.steady >> 16
        self.of_record = number(order, records.content, np.where(singled_out, np.arange(len(records)), -1))
        self.store, self.rows = store, best(self.of_record)
        self.source = source[self.rows].astype(np.int32)
        self.file = store.put(pa.table({"record": self.rows, "source": self.source}))
        self.columns = _telling_columns(store, reading, fields)

    def __len__(self) -> int:
        return len(self.rows)

    def candidates(self) -> Candidates:
        # A price finds no partner that the other fields miss, and without it a night's new prices change no pair.
        searched = [column for column in self.columns if column.is_core or column.field.type != "money"]
        signed = [Signed(column.field, column.is_core, column.signatures) for column in searched or self.columns]
        return candidate_pairs(self.store, signed, self.file)

    def commonness(self) -> list[Commonness]:
        calls = [(column.signatures, self.file, _sharing(column)) for column in self.columns]
        found = []
        for column, parts in zip(self.columns, self.store.each(count_namesakes, calls), strict=True):
            [namesakes] = self.store.arrays([parts["namesakes"]], "value")
            [coded] = self.store.arrays([parts["namesakes"]], "code") if column.is_core else [namesakes]
            is_text = column.field.type == "text"
            tolerated = Level.EXTENDED if not is_text else Level.CLOSE if column.is_core else Level.SIMILAR
            found.append(Commonness(column.is_core, tolerated, int(np.count_nonzero(namesakes)) + 1, namesakes, coded))
        return found

    def compare(self, left: Array, right: Array) -> Iterator[Pairs]:
        """These pairs of profiles, compared: shard by shard, and one shard even of none."""
        shards = [slice(start, start + SHARD_PAIRS) for start in range(0, len(left) or 1, SHARD_PAIRS)]
        files = [self.store.put(pa.table({"left": self.rows[left[s]], "right": self.rows[right[s]]})) for s in shards]
        calls = [(column.field, column.cells, column.vocabulary, file) for file in files for column in self.columns]
        results = iter(self.store.each(compare_cells, calls))
        for shard in shards:
            size = len(left[shard])
            levels = np.zeros((len(self.columns), size), np.int8)
            similarity, (ids_differ, ids_agree) = np.zeros(size, np.float32), np.zeros((2, size), bool)
            for place, column in enumerate(self.columns):
                levels[place], alike = self.store.arrays([next(results)["levels"]], "level", "similarity")
                similarity += alike
                if column.field.type == "id":
                    ids_differ |= (levels[place] != Level.MISSING) & (alike == 0)
                    ids_agree |= alike > 0
            name = [place for place, column in enumerate(self.columns) if column.is_core][:1]
            barred = ids_differ | ((levels[name] == Level.VARIANT).any(0) & ~ids_agree)
            yield Pairs(left[shard].astype(np.int64), right[shard].astype(np.int64), levels, similarity, barred)

    def id_cells(self) -> Iterator[Array]:
        """For each id field, the hash of each profile's cell."""
        return (self.store.arrays(column.cells, "cell")[0][self.rows] for column in self._id_columns())

    def ids(self, profiles: Array) -> Iterator[list[set[str]]]:
        """For each id field, the values of these profiles."""
        for column in self._id_columns():
            texts = read_cells(self.store, column.cells, self.rows[profiles])["words"].to_pylist()
            yield [set(text.splitlines()) for text in texts]

    def _id_columns(self) -> list[Column]:
        return [column for column in self.columns if column.field.type == "id"]


def _telling_columns(store: Store, reading: Reading, fields: Fields) -> list[Column]:
    """All ids and core fields, then the fields with the most distinct values."""
    core, cells = core_fields(fields), {name: reading.files(f"cells {name}") for name in fields}
    variety = {name: np.count_nonzero(distinct(store.arrays(cells[name], "cell")[0])) for name in fields}
    needed = [name for name in fields if variety[name] and (fields[name].type == "id" or name in core)]
    others = sorted((name for name in fields if variety[name] and name not in needed), key=lambda name: -variety[name])
    compared = {
        name: compared_field(name, fields[name])[1].model_copy(update={"core": name in core})
        for name in needed + others[: max(MOST_FIELDS - len(needed), 0)]
    }
    counted = dict(
        zip(compared, store.each(count_vocabulary, [(compared[n], cells[n]) for n in compared]), strict=True)
    )
    calls = [(field, name in core, file, counted[name]) for name, field in compared.items() for file in cells[name]]
    signed = iter(store.each(sign_cells, calls))
    return [
        Column(field, name in core, cells[name], counted[name], [next(signed)["signatures"] for _ in cells[name]])
        for name, field in compared.items()
    ]


def _sharing(column: Column) -> float:
    return SHARING.get(column.field.type, CORE_SHARING if column.is_core else 1)


def count_namesakes(store: Store, signatures: list[str], profiles: str, sharing: float) -> dict[str, pa.Table]:
    """For each profile, how many other entities have its value, and its rarest number; 0 if it has no value."""
    rows, source = store.arrays([profiles], "record", "source")
    cell, code = (column[rows] for column in store.arrays(signatures, "cell", "code"))
    counts = np.zeros((2, len(rows)), np.float32)
    for count, values, readiness in zip(counts, (cell, code), (sharing, 1), strict=True):
        count[values != 0] = _namesakes(source[values != 0], values[values != 0], readiness)
    return {"namesakes": pa.table({"value": counts[0], "code": counts[1]})}


def _namesakes(source: Array, values: Array, sharing: float) -> Array:
    """Only repeats within a source are evidence."""
    value, listing = number(values), number(combine(values, source))
    counts = np.bincount(listing)
    repeats = np.bincount(value[best(listing)], counts - 1)
    # Good-Turing: values seen twice show how often one that was seen once will come again.
    unseen = (2 * np.sum(counts == 2) + sharing) / (np.sum(counts == 1) + 1)
    return np.asarray(repeats[value] + np.clip(unseen, LEAST_NAMESAKES * sharing, 1))
