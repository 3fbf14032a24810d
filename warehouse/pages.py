"""The page store: for each site, shards that never change, and an index of the current version of each page."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from untemplate.schemas.arrow.pages import PAGE_INDEX, PAGE_SHARD
from untemplate.schemas.records import Page, RawPage
from untemplate.schemas.runs import WORKSPACE_FORMAT
from untemplate.warehouse.workspace import Workspace, digest, site_folder

# About a second of extraction: long enough to be worth a Prefect task, short enough to spread over cores.
SHARD_BYTES = 48 << 20
SHARD_PAGES = 4000
# Reading one page decompresses its whole row group.
ROW_GROUP_PAGES = 32
FIRST_BATCH_PAGES = 256
FORMAT_METADATA = {"untemplate.format": str(WORKSPACE_FORMAT)}


@dataclass(slots=True)
class IndexEntry:
    """A row of PAGE_INDEX."""

    page: str
    name: str
    stamp: str | None = None
    status: str | None = None
    reason: str | None = None
    digest: str | None = None
    shard: str | None = None
    row: int | None = None
    size: int = 0
    fetched_at: datetime | None = None


class Pruned(NamedTuple):
    versions: int
    bytes: int


def sample_rank(name: str) -> str:
    """Orders pages at random, whatever the order of their source."""
    return digest(name.encode())


class PageStore:
    def __init__(self, workspace: Workspace, site: str) -> None:
        self.workspace = workspace
        self.folder = f"store/{site_folder(site)}"
        self.index_file = f"{self.folder}/index.parquet"

    def index(self) -> pa.Table:
        found = self.workspace.exists(self.index_file)
        return self.workspace.read_table(self.index_file) if found else PAGE_INDEX.empty_table()

    def write_index(self, entries: Iterable[IndexEntry]) -> None:
        self.workspace.write_table(self.index_file, index_of(sorted(entries, key=lambda entry: entry.page)))

    def read_shard(self, shard: str) -> Iterator[Page]:
        with self._open(shard) as file:
            stored = pq.ParquetFile(file)
            for group in range(stored.num_row_groups):
                yield from _pages_of(stored, group)

    def read(self, entries: Iterable[IndexEntry]) -> list[Page]:
        """The pages of entries that have a stored copy, in the order given."""
        entries = list(entries)
        wanted: dict[str, dict[int, list[tuple[int, int]]]] = defaultdict(lambda: defaultdict(list))
        for place, entry in enumerate(entries):
            if entry.shard is not None and entry.row is not None:
                group, row = divmod(entry.row, ROW_GROUP_PAGES)
                wanted[entry.shard][group].append((place, row))
        found: dict[int, Page] = {}
        for shard, groups in wanted.items():
            with self._open(shard) as file:
                stored = pq.ParquetFile(file)
                for group, rows in groups.items():
                    pages = _pages_of(stored, group)
                    found |= {place: pages[row]._replace(name=entries[place].page) for place, row in rows}
        return [found[place] for place in sorted(found)]

    def sample(self, index: pa.Table, first: Iterable[str] = ()) -> Iterator[Page]:
        """Stored pages in a random but repeatable order, read only as far as the caller goes."""
        stored, named = entries_of(index.filter(pc.is_valid(index["shard"]))), set(first)
        batch: list[IndexEntry] = []
        size, most = 0, FIRST_BATCH_PAGES
        # Not Arrow's `take`, which joins a column's chunks and so fails past 2 GB of names.
        for entry in sorted(stored, key=lambda entry: (entry.page not in named, sample_rank(entry.page))):
            batch.append(entry)
            size += entry.size
            if len(batch) == most or size >= SHARD_BYTES:
                yield from self.read(batch)
                batch, size, most = [], 0, most * 2
        yield from self.read(batch)

    def prune(self) -> Pruned:
        """Drop every version that the index does not name. A kill at any point loses no current page."""
        entries, before = entries_of(self.index()), self._sizes()
        by_shard = defaultdict(list)
        for entry in entries:
            by_shard[entry.shard].append(entry)
        dropped = 0
        with ShardWriter(self) as writer:
            for shard in before:
                with self._open(shard) as file:
                    stored = pq.ParquetFile(file)
                    old_versions = stored.metadata.num_rows - len({entry.row for entry in by_shard[shard]})
                    rows = stored.read().to_pylist() if old_versions and by_shard[shard] else []
                dropped += old_versions
                if not rows:
                    continue
                for entry in by_shard[shard]:
                    assert entry.row is not None
                    row = rows[entry.row]
                    writer.add(entry, RawPage(row["page"], row["body"], row["content_type"], dict(row["headers"])))
        if dropped:
            self.write_index(entries)
            self.workspace.sweep(self.folder, (f"{self.folder}/{entry.shard}" for entry in entries))
        return Pruned(dropped, sum(before.values()) - sum(self._sizes().values()))

    def _sizes(self) -> dict[str, int]:
        shards = [name for name in self.workspace.names(self.folder) if name != self.index_file]
        return {name.rpartition("/")[2]: self.workspace.fs.size(self.workspace.path(name)) for name in shards}

    def _open(self, shard: str) -> pa.NativeFile:
        return self.workspace.open(f"{self.folder}/{shard}")


def index_of(entries: Sequence[IndexEntry]) -> pa.Table:
    columns = {name: [getattr(entry, name) for entry in entries] for name in PAGE_INDEX.names}
    return pa.table(columns, schema=PAGE_INDEX.with_metadata(FORMAT_METADATA))


def entries_of(index: pa.Table) -> list[IndexEntry]:
    return list(map(IndexEntry, *(index[name].to_pylist() for name in PAGE_INDEX.names)))


def _pages_of(stored: pq.ParquetFile, group: int) -> list[Page]:
    rows = stored.read_row_group(group, ["page", "body", "content_type"], use_threads=False)
    return list(map(Page, *(column.to_pylist() for column in rows.columns)))


class ShardWriter:
    """Gathers pages into shards, and tells each entry where its page went."""

    def __init__(self, store: PageStore) -> None:
        self.store = store
        self.waiting: list[tuple[IndexEntry, RawPage]] = []
        self.size = 0
        self.compressor = ThreadPoolExecutor(1)  # Arrow releases the GIL, so reading goes on meanwhile
        self.writing: Future[None] | None = None

    def __enter__(self) -> "ShardWriter":
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        with self.compressor:
            if error is None:
                self._flush()
                self._finish_writing()

    def add(self, entry: IndexEntry, page: RawPage) -> None:
        entry.fetched_at = entry.fetched_at or page.fetched_at or datetime.now(UTC)
        self.waiting.append((entry, page))
        self.size += len(page.body)
        if self.size >= SHARD_BYTES or len(self.waiting) >= SHARD_PAGES:
            self._flush()

    def _flush(self) -> None:
        if not self.waiting:
            return
        # In the order of the learning sample, which then needs only the first row groups of each shard.
        waiting = sorted(self.waiting, key=lambda pair: sample_rank(pair[1].name))
        self.waiting, self.size = [], 0
        shard = digest([(page.name, entry.digest) for entry, page in waiting]) + ".parquet"
        for row, (entry, _) in enumerate(waiting):
            entry.shard, entry.row = shard, row
        self._finish_writing()
        self.writing = self.compressor.submit(self._write, f"{self.store.folder}/{shard}", waiting)

    def _finish_writing(self) -> None:
        if self.writing:
            self.writing.result()

    def _write(self, name: str, waiting: list[tuple[IndexEntry, RawPage]]) -> None:
        if self.store.workspace.exists(name):  # from a run that was cut short
            return
        schema = PAGE_SHARD.with_metadata(FORMAT_METADATA)
        options = {"compression": "zstd", "use_dictionary": False, "write_statistics": False}
        sink = pa.BufferOutputStream()
        # A row group at a time. One table of them all would cost twice as much to fill as to compress.
        with pq.ParquetWriter(sink, schema, **options) as writer:
            for start in range(0, len(waiting), ROW_GROUP_PAGES):
                rows = [_shard_row(entry, page) for entry, page in waiting[start : start + ROW_GROUP_PAGES]]
                writer.write_table(pa.table(list(zip(*rows, strict=True)), schema=schema))
        self.store.workspace.write_bytes(name, bytes(sink.getvalue()))


def _shard_row(entry: IndexEntry, page: RawPage) -> tuple[object, ...]:
    return page.name, page.body, page.content_type, list(page.headers.items()), entry.fetched_at


def read_page(workspace: Workspace, site: str, page: str) -> Page | None:
    """The current stored copy of a page."""
    store = PageStore(workspace, site)
    return next(iter(store.read(entries_of(store.index().filter(pc.field("page") == page)))), None)
