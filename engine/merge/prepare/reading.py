"""Facts dealt into shards of whole records, with numbers in place of the names of sites, pages, fields and rules."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from untemplate.engine.arrays import Array, combine, compact, find, hash_strings, hash_texts
from untemplate.engine.merge.prepare.origins import Origin, Origins
from untemplate.engine.merge.prepare.values import read_values
from untemplate.engine.merge.store import Hint, Parts, Store
from untemplate.schemas.arrow.shared import FACTS, LINKS
from untemplate.schemas.fields import Fields

# Either takes about 400 MB to work on.
SHARD_FACTS, SHARD_BYTES = 500_000, 100 << 20
# This many rows of a page stay in one shard. A table source is one page of any length.
ROWS_TOGETHER = 1024

Batches = Callable[[Sequence[str]], Iterable[pa.Table]]
"""Reads some columns of a table, piece by piece. Strings may be dictionaries."""


@dataclass(frozen=True)
class Facts:
    batches: Batches  # of FACTS
    count: int
    size: int  # in bytes
    locales: Mapping[str, str | None] = field(default_factory=dict)  # by site
    languages: Callable[[], Iterable[pa.Table]] = tuple  # site, page and language
    units: Mapping[str, str] = field(default_factory=dict)  # by leaf, as in the last run

    @classmethod
    def of(cls, table: pa.Table) -> "Facts":
        return cls(lambda columns: [table.select(columns)], len(table), table.nbytes)

    @property
    def shards(self) -> int:
        """A power of two, so that it seldom changes between runs."""
        return 1 << int(max(self.count / SHARD_FACTS, self.size / SHARD_BYTES, 1) - 1e-9).bit_length()


class FactsReading(NamedTuple):
    """Facts once they are read. A shard's parts are described in `values.read_values`."""

    origins: list[Origin]
    pages: str  # a file of the site, name and hash of each page, sorted
    shards: list[Parts]

    def files(self, part: str) -> list[str]:
        return [shard[part] for shard in self.shards]

    def parts(self, store: Store) -> Parts:
        """In the form that a store remembers."""
        parts = {f"{n} {part}": file for n, shard in enumerate(self.shards) for part, file in shard.items()}
        origins = pa.table({"json": pa.array([origin.model_dump_json() for origin in self.origins], pa.string())})
        return {"origins": store.put(origins), "pages": self.pages} | parts

    @classmethod
    def of(cls, store: Store, parts: Parts) -> "FactsReading":
        shards: dict[str, Parts] = {}
        for name, file in parts.items():
            shard, _, part = name.partition(" ")
            if part:
                shards.setdefault(shard, {})[part] = file
        origins = [Origin.model_validate_json(text) for text in store.get(parts["origins"])["json"].to_pylist()]
        return cls(origins, parts["pages"], list(shards.values()))


def page_hashes(sites: pa.ChunkedArray, pages: pa.ChunkedArray) -> Array:
    return combine(hash_strings(sites), hash_strings(pages))


def place_hashes(table: pa.Table, prefix: str = "") -> Array:
    """A hash of each row's site, page and record."""
    pages = page_hashes(table[f"{prefix}site"], table[f"{prefix}page"])
    return combine(pages, table[f"{prefix}record"].to_numpy())


def read_facts(
    store: Store, facts: Facts, fields: Fields, links: pa.Table | None = None, known: FactsReading | None = None
) -> FactsReading:
    """`links` are a reviewer's. An earlier reading, `known`, spares normalising the values that it had too."""
    origins, pages = Origins(fields), [_NO_PAGES]
    pieces = _numbered(facts, origins, pages, _row_links(facts, links))
    shards = list(store.partition(pieces, facts.shards))
    found = origins.decided(facts.locales, facts.units)
    spellings = known.files("spellings") if known and len(known.shards) == len(shards) else [None] * len(shards)
    calls = [(shard, found, dict(fields), Hint(file)) for shard, file in zip(shards, spellings, strict=True)]
    return FactsReading(found, store.put(_distinct_pages(pages)), store.each(read_values, calls))


_NO_PAGES = pa.schema([("site", pa.large_string()), ("page", pa.large_string()), ("hash", pa.uint64())]).empty_table()


def _distinct_pages(pieces: list[pa.Table]) -> pa.Table:
    pages = pa.concat_tables(pieces)
    pages = pages.take(np.unique(pages["hash"].to_numpy(), return_index=True)[1])
    return pages.sort_by([("site", "ascending"), ("page", "ascending")])


class _RowLinks(NamedTuple):
    rows: Array  # hashes of places, sorted
    targets: Array  # for each, the hash of the page that it links to

    def of(self, places: Array) -> Array:
        return np.asarray(np.append(self.targets, np.uint64(0))[find(self.rows, places)])


def _row_links(facts: Facts, reviewed: pa.Table | None) -> _RowLinks:
    """One link for each row, even where only some of its facts have it."""
    found = [np.zeros((3, 0), np.uint64)]
    if any(batch["link"].null_count < len(batch) for batch in facts.batches(["link"])):
        for batch in facts.batches(["site", "page", "record", "link"]):
            batch = batch.filter(pc.is_valid(batch["link"]))
            page, target = (page_hashes(batch["site"], batch[name]) for name in ("page", "link"))
            found.append(_first_of_each(np.stack([combine(page, batch["record"].to_numpy()), target, page])))
    rows, targets, pages = _first_of_each(np.concatenate(found, axis=1))
    links = _RowLinks(rows, np.where(np.isin(targets, pages), np.uint64(0), targets))  # a list is no row's own page
    if reviewed is not None and len(rows):
        apart = reviewed.select(LINKS.names).filter(pc.invert(reviewed["same"]))
        places = np.stack([place_hashes(apart, side) for side in ("left_", "right_")])
        own = np.stack([page_hashes(apart[f"{side}_site"], apart[f"{side}_page"]) for side in ("left", "right")])
        linked = links.of(places.ravel()).reshape(places.shape)
        left, right = np.where(linked != 0, linked, own)
        links.targets[np.isin(rows, places[:, left == right])] = 0
    return links


def _first_of_each(rows: Array) -> Array:
    """For each number in the first row, in order, the column whose second is lowest."""
    rows = rows[:, np.lexsort(rows[1::-1])]
    return np.asarray(rows[:, np.unique(rows[0], return_index=True)[1]])


def _page_languages(facts: Facts) -> Callable[[Array], pa.Array]:
    hashes, codes, names = [np.zeros(0, np.uint64)], [np.zeros(0, np.int32)], {"": 0}
    for batch in facts.languages():
        batch = batch.filter(pc.is_valid(batch["language"]))
        index, kinds = compact(batch["language"])
        hashes.append(page_hashes(batch["site"], batch["page"]))
        codes.append(np.array([names.setdefault(kind, len(names)) for kind in kinds.to_pylist()], np.int32)[index])
    pages, firsts = np.unique(np.concatenate(hashes), return_index=True)
    code = np.append(np.concatenate(codes)[firsts], np.int32(0))
    return lambda wanted: pa.DictionaryArray.from_arrays(code[find(pages, wanted)], list(names))


def _numbered(
    facts: Facts, origins: Origins, pages: list[pa.Table], links: _RowLinks
) -> Iterator[tuple[pa.Table, Array]]:
    """Facts with the shard of each. A list's row goes to the shard of the page that it links to."""
    language_of = _page_languages(facts)
    columns = [name for name in FACTS.names if name not in ("link", "sentence")]
    for batch in _at_least_one(facts.batches(columns), FACTS.empty_table()):
        (site, sites), (name, names) = compact(batch["site"]), compact(batch["page"])
        named, page = np.unique(site << 32 | name, return_inverse=True)
        site, name = named >> 32, named & 0xFFFFFFFF
        hashes = combine(hash_texts(sites.to_pylist())[site], hash_texts(names.to_pylist())[name])
        pages.append(pa.table([sites.take(site), names.take(name), hashes], schema=_NO_PAGES.schema))
        origin = origins.add(batch, language_of(hashes).take(page))
        page, record = hashes[page], batch["record"].to_numpy()
        link = links.of(combine(page, record))
        numbered = {
            "origin": origin,
            "page": page,
            "record": record,
            "child": batch["child"].fill_null(-1),
            "position": batch["position"].fill_null(0),
            "stale": batch["stale"].fill_null(False),
            "confidence": batch["confidence"].cast(pa.float32()).fill_null(1),
            "link": link,
            "value": batch["value"].cast(pa.large_string()).fill_null(""),
        }
        home = np.where(link != 0, link, page + (record // ROWS_TOGETHER).astype(np.uint64))
        yield pa.table(numbered).filter(origin >= 0), (home % facts.shards)[origin >= 0]


def _at_least_one(batches: Iterable[pa.Table], empty: pa.Table) -> Iterator[pa.Table]:
    remaining = iter(batches)
    yield next(remaining, empty)
    yield from remaining
