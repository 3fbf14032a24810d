"""One site's sources, compared with what the store already holds."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow.compute as pc

from untemplate.engine.tables import is_table
from untemplate.schemas.errors import InputError
from untemplate.schemas.progress import Progress
from untemplate.schemas.project import Site, is_url
from untemplate.schemas.records import FetchedSite, RawPage
from untemplate.tasks.fetch import sources
from untemplate.tasks.fetch.credentials import resolve_credentials
from untemplate.tasks.fetch.sources import SourceFile
from untemplate.tasks.job import Job
from untemplate.warehouse.locking import locked
from untemplate.warehouse.pages import Entry, PageStore, Pruned, ShardWriter, entries_of, sample_rank
from untemplate.warehouse.state import load_state, load_wrapper
from untemplate.warehouse.workspace import Workspace, digest

if TYPE_CHECKING:
    from untemplate.tasks.fetch.crawl import ResumableCrawl

PAGES_PER_REPORT = 200


def _is_crawled(source: str) -> bool:
    return is_url(source) or sources.is_url_list(source)


def check_site(site: Site) -> None:
    for source in site.source:
        if not is_table(source):
            sources.check_source(source)
    check_crawl(site)


def check_crawl(site: Site) -> None:
    """Raises InputError unless this machine has the secrets, the browser and the proxy that the site's crawl needs."""
    if not (crawled := list(filter(_is_crawled, site.source))):
        return
    from untemplate.engine.crawl import urls
    from untemplate.engine.crawl.http import proxies
    from untemplate.engine.crawl.render import browser

    resolve_credentials(site)
    if site.render:
        browser.find_chromium()
    starts = (url for source in crawled for url in ([source] if is_url(source) else sources.read_url_list(source)))
    for origin in {urls.origin(url) for url in map(urls.normalise, starts) if url}:
        proxies.proxy_for(origin)


class IndexBuilder:
    """The new index of a site, as it is gathered. Only new or changed pages reach the writer."""

    def __init__(self, old: Iterable[Entry], writer: ShardWriter, report: Callable[[int], None]) -> None:
        self.writer, self.report = writer, report
        self.entries: dict[str, Entry] = {}
        self.source_of: dict[str, str] = {}
        self.containers: set[str] = set()
        self.old_by_stamp: dict[str | None, list[Entry]] = defaultdict(list)
        self.old_copies: dict[tuple[str, str | None], Entry] = {}
        for entry in old:
            self.old_by_stamp[entry.stamp].append(entry)
            if entry.shard:
                self.old_copies[entry.name, entry.digest] = entry

    def add_page(self, source: str, page: RawPage, stamp: str | None) -> None:
        entry = Entry(page.name, page.name, stamp, page.status, page.reason)
        if page.status is None:
            entry.digest, entry.size = digest(page.body, page.content_type), len(page.body)
            if copy := self.old_copies.get((page.name, entry.digest)):
                entry.shard, entry.row, entry.fetched_at = copy.shard, copy.row, copy.fetched_at
            else:
                self.writer.add(entry, page)
        self.add(source, entry)

    def add(self, source: str, entry: Entry) -> None:
        """Two sources may use one name for different pages. Within a source, a name is one page, and the last wins."""
        name = entry.name
        if self.source_of.get(name, source) != source:
            name = f"{source}/{name}"
        if earlier := self.entries.get(name):
            unused = next(other for number in count(1) if (other := f"{name} ({number})") not in self.entries)
            # A page without a body, such as a revisit record, replaces nothing.
            loser, entry = (entry, earlier) if entry.status and not earlier.status else (earlier, entry)
            reason = loser.reason or "a later page in the source has the same name"
            self.entries[unused] = Entry(unused, loser.name, loser.stamp, loser.status or "skipped", reason)
        entry.page, self.entries[name], self.source_of[name] = name, entry, source
        if len(self.entries) % PAGES_PER_REPORT == 0:
            self.report(len(self.entries))

    def add_file(self, source: str, file: SourceFile) -> None:
        stamp = file.stamp
        if (known := self.old_by_stamp.get(stamp)) and not any(entry.status == "failed" for entry in known):
            for entry in sorted(known, key=lambda entry: entry.status is None):
                self.add(source, replace(entry))
        else:
            for page in sources.pages_in(file):
                self.add_page(source, page, stamp)
            if file.holds_many:
                self.containers.add(file.name)

    def keep_what_failed(self) -> None:
        """A page that cannot be read now, or may lie in the unread rest of a damaged file, keeps its stored copy."""
        damaged = next((e for e in self.entries.values() if e.status == "failed" and e.name in self.containers), None)
        for old in self.old_copies.values():
            now = self.entries.get(old.page)
            if now and now.status == "failed":
                self.entries[old.page] = replace(old, stamp=now.stamp, status="failed", reason=now.reason)
            elif now is None and damaged:
                self.entries[old.page] = replace(old, status="failed", reason=f"{damaged.page} {damaged.reason}")


def fetch_site(
    job: Job,
    name: str,
    secret: Callable[[str], str] | None = None,
    report: Callable[[Progress], None] = lambda _: None,
) -> FetchedSite:
    site, store = job.sites[name], PageStore(job.workspace, name)
    crawled = _update(job, site, store, secret, report) if job.fetch or name not in job.previous.sites else None
    index = store.index()
    tables = [SourceFile(source, source, is_source=True).stamp for source in site.source if is_table(source)]
    version = digest(tables, *(index[column].to_pylist() for column in ("page", "digest", "status", "reason")))
    stored = FetchedSite(name, version, pc.count(index["shard"]).as_py(), pc.sum(index["size"], min_count=0).as_py())
    if not crawled:
        return stored
    return stored._replace(notes=tuple(crawled.notes), waiting=crawled.waiting, rows_left=tuple(crawled.rows_left))


def _update(
    job: Job, site: Site, store: PageStore, secret: Callable[[str], str] | None, report: Callable[[Progress], None]
) -> "ResumableCrawl | None":
    saved = [source for source in site.source if not is_table(source) and not _is_crawled(source)]
    labels = [Path(source).name for source in saved]
    uses, crawled = Counter(labels), None
    with ShardWriter(store) as writer:
        builder = IndexBuilder(
            entries_of(store.index()), writer, lambda done: report(Progress("fetch", done, 0, site.name))
        )
        for number, (source, label) in enumerate(zip(saved, labels, strict=True), 1):
            label = label if uses[label] == 1 else f"{label} ({number})"
            _add_saved(job, builder, source, label)
        if urls := list(filter(_is_crawled, site.source)):
            crawled = _add_crawled(job, builder, site, urls, secret, report)
    builder.keep_what_failed()
    store.write_index(builder.entries.values())
    if crawled and not job.sample:
        crawled.commit()
    return crawled


def _add_saved(job: Job, builder: IndexBuilder, source: str, label: str) -> None:
    files = sources.list_files(source, exclude=job.out)
    if job.sample:
        ranked = sorted(files, key=lambda file: sample_rank(file.name))
        pages = (page for file in ranked[: job.sample] for page in sources.pages_in(file))
        for page in heapq.nsmallest(job.sample, pages, key=lambda page: (bool(page.status), sample_rank(page.name))):
            builder.add_page(label, page, "sample")
    else:
        for file in files:
            builder.add_file(label, file)


def _add_crawled(
    job: Job,
    builder: IndexBuilder,
    site: Site,
    urls: list[str],
    secret: Callable[[str], str] | None,
    report: Callable[[Progress], None],
) -> "ResumableCrawl":
    from untemplate.tasks.fetch.crawl import crawl

    held = {entry.name: entry for entry in builder.old_by_stamp[None] if entry.shard and not job.sample}
    main = job.main_workspace  # a sample's journal is there for the full crawl to carry on from
    crawled = crawl(
        site,
        main,
        starts=list(filter(is_url, urls)),
        listed=[url for source in urls if not is_url(source) for url in sources.read_url_list(source)],
        stored=set(held),
        seeds=job.seeds(site.name),
        fields=job.fields,
        wrapper=load_wrapper(main, site.name),
        sample=job.sample,
        secret=secret,
        progress=lambda fetched, waiting: report(Progress("crawl", fetched, fetched + waiting, site.name)),
    )
    for got in crawled.pages():
        if got.status == "unchanged":
            builder.add("web", replace(held[got.page], status=None, reason=got.reason))
        else:
            status = {"ok": None, "blocked": "failed"}.get(got.status, got.status)
            page = RawPage(got.page, got.body, got.content_type, got.headers, got.fetched_at, status, got.reason)
            builder.add_page("web", page, None)
    return crawled


def prune(workspace: Workspace) -> Pruned:
    """Drop old versions of pages, but for sites with stale values: there, old versions are the evidence."""
    if not load_state(workspace).run_id:
        raise InputError(f"{workspace.location} holds no finished run, so there is nothing to prune.")
    with locked(workspace):
        sites = load_state(workspace).sites
        pruned = [PageStore(workspace, name).prune() for name, site in sites.items() if not site.stale_since]
    return Pruned(sum(site.versions for site in pruned), sum(site.bytes for site in pruned))
