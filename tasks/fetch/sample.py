"""A few pages of a source, for commands that have no project or workspace."""

from collections.abc import Iterator
from heapq import nsmallest
from itertools import islice
from pathlib import Path
from urllib.parse import urlsplit

from untemplate.schemas.errors import InputError
from untemplate.schemas.project import Site, is_url, locate_source
from untemplate.schemas.records import Page, RawPage
from untemplate.tasks.fetch.sources import is_url_list, list_files, pages_in, read_url_list
from untemplate.warehouse.pages import sample_rank

# An archive has to be read in its own order. This many pages take a few seconds.
PAGES_SCANNED = 5000
# Pages on the web come at one a second, and someone is waiting.
MOST_URLS = 20


def sample_pages(source: str, most: int, exclude: str = "out") -> list[Page]:
    """The page at a URL, or up to `most` pages of a file, folder, archive or list of URLs: the same ones each time,
    in the order in which a run learns from them. Raises InputError if there is none. `exclude` is a folder to skip.
    """
    located = locate_source(source, Path.cwd(), "source")
    if is_url(located):
        found = _fetch([located])
    elif is_url_list(located):
        found = _fetch(nsmallest(min(most, MOST_URLS), set(read_url_list(located)), key=sample_rank))
    else:
        found = _read(located, most, exclude)
    reasons: list[str] = []

    def readable() -> Iterator[Page]:
        for raw in found:
            if raw.status:
                reasons.append(f"{raw.reason}" if is_url(located) else f"{raw.name}: {raw.reason}")
            else:
                yield Page(raw.name, raw.body, raw.content_type)

    if pages := nsmallest(most, readable(), key=lambda page: sample_rank(page.name)):
        return pages
    raise InputError(f"{source} gives no page ({reasons[0] if reasons else 'it is empty'}). Check it, or name another.")


def _read(source: str, most: int, exclude: str) -> Iterator[RawPage]:
    """Files are taken in the sample's order, so they need only be read until there are enough."""
    count = 0
    for file in sorted(list_files(source, exclude), key=lambda file: sample_rank(file.name)):
        for page in islice(pages_in(file), PAGES_SCANNED):
            count += not page.status
            yield page
        if count >= most:
            return


def _fetch(urls: list[str]) -> Iterator[RawPage]:
    from untemplate.engine.crawl.http.exchange import Journal
    from untemplate.engine.crawl.site import CrawlPlan, crawl_site  # slow to import
    from untemplate.tasks.fetch.credentials import resolve_credentials

    site = Site(name=urlsplit(urls[0]).netloc or "source", source=tuple(urls))
    crawled = crawl_site(
        CrawlPlan(site, listed=urls, credentials=resolve_credentials(site)),
        Journal(),
        None,
        lambda fetched, waiting: None,
    )
    redirects = {visit.page for visit in crawled.visits if visit.redirect}
    for got in crawled.pages():
        if got.page not in redirects:
            status = None if got.status == "ok" else got.status
            yield RawPage(got.page, got.body, got.content_type, status=status, reason=got.reason)
