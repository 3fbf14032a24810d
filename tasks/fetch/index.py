"""Gathering a site's new index, and storing the pages that the old one lacks."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import count

from untemplate.schemas.records import RawPage
from untemplate.tasks.fetch.sources import SourceFile
from untemplate.warehouse.pages import IndexEntry, ShardWriter
from untemplate.warehouse.workspace import digest

PAGES_PER_REPORT = 200


class OldIndex:
    def __init__(self, entries: Iterable[IndexEntry]) -> None:
        self.by_stamp: dict[str | None, list[IndexEntry]] = defaultdict(list)
        self.copies: dict[tuple[str, str | None], IndexEntry] = {}
        for entry in entries:
            self.by_stamp[entry.stamp].append(entry)
            if entry.shard:
                self.copies[entry.name, entry.digest] = entry

    def has_file(self, stamp: str) -> bool:
        """Whether the file was read as it is now, and without a failure."""
        return stamp in self.by_stamp and not any(entry.status == "failed" for entry in self.by_stamp[stamp])

    def entries_of_file(self, stamp: str) -> list[IndexEntry]:
        """Of two with one name, the one that counts comes last."""
        return [replace(entry) for entry in sorted(self.by_stamp[stamp], key=lambda entry: entry.status is None)]

    def store(self, page: RawPage, stamp: str | None, writer: ShardWriter) -> IndexEntry:
        """Only a new or changed page reaches the writer."""
        entry = IndexEntry(page.name, page.name, stamp, page.status, page.reason)
        if page.status is None:
            entry.digest, entry.size = digest(page.body, page.content_type), len(page.body)
            if copy := self.copies.get((page.name, entry.digest)):
                entry.shard, entry.row, entry.fetched_at = copy.shard, copy.row, copy.fetched_at
            else:
                writer.add(entry, page)
        return entry


class IndexBuilder:
    def __init__(self, old: OldIndex, writer: ShardWriter, report: Callable[[int], None]) -> None:
        self.old, self.writer, self.report = old, writer, report
        self.entries: dict[str, IndexEntry] = {}
        self.source_of: dict[str, str] = {}
        self.damaged_containers: set[str] = set()

    def add_page(self, source: str, page: RawPage, stamp: str | None) -> None:
        self.add(source, self.old.store(page, stamp, self.writer))

    def add(self, source: str, entry: IndexEntry) -> None:
        """Two sources may use one name for different pages. Within a source, a name is one page, and the last wins."""
        name = entry.name
        if self.source_of.get(name, source) != source:
            name = f"{source}/{name}"
        if earlier := self.entries.get(name):
            unused = next(other for number in count(1) if (other := f"{name} ({number})") not in self.entries)
            # A page without a body, such as a revisit record, replaces nothing.
            loser, entry = (entry, earlier) if entry.status and not earlier.status else (earlier, entry)
            reason = loser.reason or "a later page in the source has the same name"
            self.entries[unused] = IndexEntry(unused, loser.name, loser.stamp, loser.status or "skipped", reason)
        entry.page, self.entries[name], self.source_of[name] = name, entry, source
        if len(self.entries) % PAGES_PER_REPORT == 0:
            self.report(len(self.entries))

    def add_file(self, source: str, file: SourceFile, entries: Iterable[IndexEntry]) -> None:
        for entry in entries:
            self.add(source, entry)
            if entry.status == "failed" and entry.name == file.name and file.holds_many:
                self.damaged_containers.add(file.name)
                return

    def keep_what_failed(self) -> None:
        """A page that cannot be read now, or may lie in the unread rest of a damaged file, keeps its stored copy."""
        failed = (entry for entry in self.entries.values() if entry.status == "failed")
        damaged = next((entry for entry in failed if entry.name in self.damaged_containers), None)
        for old in self.old.copies.values():
            now = self.entries.get(old.page)
            if now and now.status == "failed":
                self.entries[old.page] = replace(old, stamp=now.stamp, status="failed", reason=now.reason)
            elif now is None and damaged:
                self.entries[old.page] = replace(old, status="failed", reason=f"{damaged.page} {damaged.reason}")
