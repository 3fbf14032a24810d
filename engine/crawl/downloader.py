"""The network, run in a thread of its own, with the journal in front of it."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from typing import TypeVar

from anyio.from_thread import BlockingPortal, start_blocking_portal

from untemplate.engine.crawl.http.credentials import Credentials
from untemplate.engine.crawl.http.exchange import Fetched, Journal, PageRequest
from untemplate.engine.crawl.http.fetcher import Fetcher
from untemplate.engine.crawl.http.sniffing import is_json, is_sitemap
from untemplate.schemas.crawl import CrawlOptions

# A kill loses the answers of at most this many seconds.
FLUSH_INTERVAL = 0.2
# How long a crawl takes to notice that it should stop.
REPORT_INTERVAL = 0.25

T = TypeVar("T")


def wait_for(future: Future[T], report: Callable[[], None]) -> T:
    """Reports all the while, since a report that raises is how a crawl is stopped."""
    while not wait([future], REPORT_INTERVAL).done:
        report()
    return future.result()


class Downloader:
    def __init__(
        self, portal: BlockingPortal, options: CrawlOptions, fetcher: Fetcher, journal: Journal, most_pages: int
    ) -> None:
        self._portal, self._fetcher, self._journal = portal, fetcher, journal
        self._browser = None
        self.refused_hosts: set[str] = set()  # that rendered pages wanted scripts or data from
        if options.render:
            from untemplate.engine.crawl.render.browser import Browser
            from untemplate.engine.crawl.render.tab import Network

            self._browser = Browser(options, Network(fetcher, self.refused_hosts), most_pages)
        self._flushing: asyncio.Task[None] | None = None

    def start(self, request: PageRequest) -> Future[Fetched]:
        kept = self._journal.get(request.page)
        if request.expects == "view":
            kept = kept or Fetched(request.page, "failed", "lost from the journal")
        elif kept is None or kept.status == "failed" or (kept.status == "unchanged" and not request.headers):
            return self._portal.start_task_soon(self._download, request)
        done: Future[Fetched] = Future()
        done.set_result(kept)
        return done

    def sitemaps(self, url: str) -> Future[list[str]]:
        return self._portal.start_task_soon(self._fetcher.sitemaps, url)

    async def _download(self, request: PageRequest) -> Fetched:
        if self._flushing and self._flushing.done():
            self._flushing.result()  # a full disk ends the crawl now, not after it has fetched everything
        fetched = await self._fetcher.fetch(request)
        if self._browser and fetched.status == "ok" and not (is_sitemap(fetched.body) or is_json(fetched.body)):
            fetched = await self._browser.render(request, fetched, keep=self._journal.add)
        else:
            fetched = self._fetcher.storable(fetched)
        if fetched.code and fetched.status not in ("failed", "blocked"):  # a resumed crawl tries failures again
            self._journal.add(request.page, fetched)
        return fetched

    async def _flush_often(self) -> None:
        while True:
            await asyncio.sleep(FLUSH_INTERVAL)
            await asyncio.to_thread(self._journal.flush)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            stack.push_async_callback(self._fetcher.close)
            if self._browser:
                await stack.enter_async_context(self._browser.running())
            self._flushing = asyncio.create_task(self._flush_often())
            stack.callback(self._flushing.cancel)
            yield


@contextmanager
def open_downloader(
    options: CrawlOptions, sources: Sequence[str], credentials: Credentials, journal: Journal, most_pages: int
) -> Iterator[Downloader]:
    try:
        with start_blocking_portal() as portal:
            downloader = Downloader(portal, options, Fetcher(options, sources, credentials), journal, most_pages)
            with portal.wrap_async_context_manager(downloader.running()):
                yield downloader
    finally:
        journal.flush()
