"""Storing a large site's saved pages in several tasks. A part writes its shards, and says what went where."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import pyarrow.compute as pc

from untemplate.schemas.progress import Progress
from untemplate.tasks.fetch.index import PAGES_PER_REPORT, OldIndex
from untemplate.tasks.fetch.sources import Section, SourceFile, pages_in, sections_of
from untemplate.warehouse.cache import made_once, step_file
from untemplate.warehouse.pages import (
    SHARD_BYTES,
    SHARD_PAGES,
    IndexEntry,
    PageStore,
    ShardWriter,
    entries_of,
    index_of,
)
from untemplate.warehouse.workspace import Workspace

# Each part reads the site's old index and its archive's list of members, so past this number the parts grow instead.
MOST_PARTS = 64
# Pages shrink up to this many times, so a smaller archive is not worth opening to divide it.
MOST_COMPRESSION = 20


class SavedFile(NamedTuple):
    source: str  # its label
    file: SourceFile
    stamp: str
    size: int


class FileSpan(NamedTuple):
    """Some consecutive sections of a file."""

    file: SourceFile
    stamp: str
    start: int
    stop: int | None  # None for a file that is read whole


class Part(NamedTuple):
    location: str
    site: str
    number: int
    spans: str  # a file
    size: int

    @property
    def output(self) -> str:
        return step_file("parquet", "entries", self.spans)


def divide(workspace: Workspace, site: str, files: Sequence[SavedFile], run_stamp: str) -> list[Part]:
    """Parts of about a shard each. There are none if the files would not fill two."""
    sections = [section for file in files for section in _sections(file)]
    pages, size = sum(section.pages for _, section in sections), sum(section.size for _, section in sections)
    if len(sections) < 2 or (pages < 2 * SHARD_PAGES and size < 2 * SHARD_BYTES):
        return []
    most = Section(max(SHARD_PAGES, pages // MOST_PARTS), max(SHARD_BYTES, size // MOST_PARTS))
    parts = []
    for number, (spans, size) in enumerate(_gathered(sections, most), 1):
        # Of this run alone, since `prune` may delete the shards of one that was killed.
        file = made_once(workspace, step_file("json", "spans", run_stamp, site, number), json.dumps(spans).encode)
        parts.append(Part(workspace.location, site, number, file, size))
    return parts


def _sections(saved: SavedFile) -> list[tuple[FileSpan, Section]]:
    if saved.size * MOST_COMPRESSION >= SHARD_BYTES and (found := sections_of(saved.file)):
        return [(FileSpan(saved.file, saved.stamp, at, at + 1), section) for at, section in enumerate(found)]
    return [(FileSpan(saved.file, saved.stamp, 0, None), Section(1, saved.size))]


def _gathered(sections: Iterable[tuple[FileSpan, Section]], most: Section) -> Iterator[tuple[list[FileSpan], int]]:
    spans: list[FileSpan] = []
    pages = size = 0
    for span, section in sections:
        if spans and (spans[-1].stamp, spans[-1].stop) == (span.stamp, span.start):
            span = span._replace(start=spans.pop().start)
        spans.append(span)
        pages, size = pages + section.pages, size + section.size
        if pages >= most.pages or size >= most.size:
            yield spans, size
            spans, pages, size = [], 0, 0
    if spans:
        yield spans, size


def store_part(part: Part, report: Callable[[Progress], None] | None = None) -> None:
    workspace = Workspace(part.location)
    spans = [FileSpan(SourceFile(*file), *rest) for file, *rest in json.loads(workspace.read_bytes(part.spans))]
    store, entries = PageStore(workspace, part.site), []
    index = store.index()
    if len(index) and not any(span.file.holds_many for span in spans):
        index = index.filter(pc.field("name").isin([span.file.name for span in spans]))
    old = OldIndex(entries_of(index))
    with ShardWriter(store) as writer:
        for span in spans:
            for page in pages_in(span.file, slice(span.start, span.stop)):
                entries.append(old.store(page, span.stamp, writer))
                if report and len(entries) % PAGES_PER_REPORT == 0:
                    report(Progress("store", len(entries), 0, part.site))
    workspace.write_table(part.output, index_of(entries))


def stored_entries(workspace: Workspace, parts: Iterable[Part]) -> dict[str | None, list[IndexEntry]]:
    """What the parts have stored of each file, by its stamp, and in the file's order."""
    by_stamp = defaultdict(list)
    for part in parts:
        for entry in entries_of(workspace.read_table(part.output)):
            by_stamp[entry.stamp].append(entry)
    return by_stamp
