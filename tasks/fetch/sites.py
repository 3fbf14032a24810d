"""One site's sources, compared with what the store already holds."""

import heapq
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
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
from untemplate.tasks.fetch.index import IndexBuilder, OldIndex
from untemplate.tasks.fetch.parts import Part, SavedFile, divide, stored_entries
from untemplate.tasks.fetch.sources import SourceFile
from untemplate.tasks.job import Job
from untemplate.warehouse.locking import locked
from untemplate.warehouse.pages import IndexEntry, PageStore, Pruned, ShardWriter, entries_of, sample_rank
from untemplate.warehouse.state import load_state, load_wrapper
from untemplate.warehouse.workspace import Workspace, digest

if TYPE_CHECKING:
    from untemplate.tasks.fetch.crawl import ResumableCrawl


def check_site(site: Site) -> None:
    for source in site.source:
        if not is_table(source):
            sources.check_source(source)
    check_crawl(site)


def check_crawl(site: Site) -> None:
    """Raises InputError unless this machine has the secrets, the browser and the proxy that the site's crawl needs."""
    if not (crawled := list(filter(sources.is_crawled, site.source))):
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


def fetch_site(
    job: Job,
    name: str,
    secret: Callable[[str], str] | None = None,
    report: Callable[[Progress], None] = lambda _: None,
    stored_parts: Sequence[Part] = (),
) -> FetchedSite | list[Part]:
    """If there are many saved pages to store, it only divides them. Call it again once the parts are stored."""
    site, store = job.sites[name], PageStore(job.workspace, name)
    crawled = None
    if job.fetch or name not in job.previous.sites:
        old, files = OldIndex(entries_of(store.index())), _saved_files(job, site)
        if not job.sample and not stored_parts:
            unread = {file.stamp: file for file in files if not old.has_file(file.stamp)}
            if parts := divide(job.workspace, name, list(unread.values()), job.stamp):
                return parts
        with ShardWriter(store) as writer:
            builder = IndexBuilder(old, writer, lambda done: report(Progress("fetch", done, 0, name)))
            if job.sample:
                _add_sample(builder, files, job.sample)
            else:
                _add_saved(builder, files, stored_entries(job.workspace, stored_parts))
            if urls := list(filter(sources.is_crawled, site.source)):
                crawled = _add_crawled(job, builder, site, urls, secret, report)
        builder.keep_what_failed()
        store.write_index(builder.entries.values())
        if crawled and not job.sample:
            crawled.commit()
    return _described(site, store, crawled)


def _described(site: Site, store: PageStore, crawled: "ResumableCrawl | None") -> FetchedSite:
    index = store.index()
    tables = [SourceFile(source, source, is_source=True).look()[0] for source in site.source if is_table(source)]
    version = digest(tables, *(index[column].to_pylist() for column in ("page", "digest", "status", "reason")))
    pages, size = pc.count(index["shard"]).as_py(), pc.sum(index["size"], min_count=0).as_py()
    if not crawled:
        return FetchedSite(site.name, version, pages, size)
    return FetchedSite(site.name, version, pages, size, tuple(crawled.notes), crawled.waiting, tuple(crawled.rows_left))


def _saved_files(job: Job, site: Site) -> list[SavedFile]:
    saved = [source for source in site.source if not is_table(source) and not sources.is_crawled(source)]
    uses = Counter(Path(source).name for source in saved)
    files: list[SavedFile] = []
    for number, source in enumerate(saved, 1):
        name = Path(source).name
        label = name if uses[name] == 1 else f"{name} ({number})"
        files += (SavedFile(label, file, *file.look()) for file in sources.list_files(source, exclude=job.out))
    return files


def _add_saved(
    builder: IndexBuilder, files: Sequence[SavedFile], stored: Mapping[str | None, list[IndexEntry]]
) -> None:
    for source, file, stamp, _ in files:
        entries: Iterable[IndexEntry]
        if stamp in stored:
            entries = map(replace, stored[stamp])  # two sources may name one file
        elif builder.old.has_file(stamp):
            entries = builder.old.entries_of_file(stamp)
        else:
            entries = (builder.old.store(page, stamp, builder.writer) for page in sources.pages_in(file))
        builder.add_file(source, file, entries)


def _add_sample(builder: IndexBuilder, files: Sequence[SavedFile], size: int) -> None:
    for source, own in groupby(files, key=lambda saved: saved.source):
        chosen = heapq.nsmallest(size, own, key=lambda saved: sample_rank(saved.file.name))
        pages = (page for saved in chosen for page in sources.pages_in(saved.file))
        for page in heapq.nsmallest(size, pages, key=lambda page: (bool(page.status), sample_rank(page.name))):
            builder.add_page(source, page, "sample")


def _add_crawled(
    job: Job,
    builder: IndexBuilder,
    site: Site,
    urls: list[str],
    secret: Callable[[str], str] | None,
    report: Callable[[Progress], None],
) -> "ResumableCrawl":
    from untemplate.tasks.fetch.crawl import crawl

    held = {entry.name: entry for entry in builder.old.by_stamp[None] if entry.shard and not job.sample}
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
