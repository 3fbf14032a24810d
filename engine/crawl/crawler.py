"""The crawl itself.

Requests run side by side, but their answers are read in the order they were asked for, and each answer read lets the
next request go. So every choice, and the set of pages, is the same however fast the site answers.
"""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import replace

from untemplate.engine.crawl import urls
from untemplate.engine.crawl.answers import AnswerReader
from untemplate.engine.crawl.downloader import Downloader, wait_for
from untemplate.engine.crawl.following import LinkFollower
from untemplate.engine.crawl.frontier.queue import CrawlUrl
from untemplate.engine.crawl.http.exchange import Fetched, Journal
from untemplate.engine.crawl.links import Link
from untemplate.engine.crawl.queries import QueryPacer
from untemplate.engine.crawl.scoring import PageScorer
from untemplate.engine.crawl.search import Search
from untemplate.engine.crawl.sources import source_request

# Requests under way, for each host up to a limit. More would mean choosing with older knowledge.
WINDOW_PER_HOST = 8
WIDEST_WINDOW = 64


class Crawler:
    def __init__(self, links: LinkFollower, journal: Journal, scorer: PageScorer, search: Search | None) -> None:
        self.links, self.frontier = links, links.frontier
        self._queries = QueryPacer(search, self.frontier)
        self.answers = AnswerReader(links, self._queries, journal, scorer)
        self.fetched = 0
        self._starts: set[str] = set()
        self._hosts: set[str] = set()

    @property
    def reads_only_apis(self) -> bool:
        """Then the lists say what the site has, and a stored page that they do not lead to is no part of it."""
        return 0 < len(self._starts) == sum(listing.is_source for listing in self.answers.pager.listings)

    def add_source(self, url: str, *, follow: bool) -> None:
        if follow:
            self._starts.add(urls.identity(url))
        request = source_request(self.links.request(url), self.links.options)
        request = replace(request, expects="page or sitemap") if follow else request
        self.frontier.add(CrawlUrl(request, Link(url), follow=follow, urgent=follow))

    def run(
        self, downloader: Downloader, leftovers: Sequence[str], budget: int, progress: Callable[[int, int], None]
    ) -> None:
        window: deque[tuple[CrawlUrl, Future[Fetched]]] = deque()
        refills = self._refills(leftovers)

        def report() -> None:
            progress(self.fetched, self.frontier.waiting + len(window))

        try:
            while True:
                width = min(WINDOW_PER_HOST * max(1, len(self._hosts)), WIDEST_WINDOW)
                # A small budget is not to be spent on the first page's menu before anything is known.
                width = min(width, 1 + self.fetched // 4)
                self._queries.ask_if_answered(item for item, _ in window)
                while len(window) < width and self.fetched + len(window) < budget and (item := self.frontier.pop()):
                    self._hosts.add(urls.host_of(item.request.url))
                    window.append((item, downloader.start(item.request)))
                if window:
                    self.answers.read(window[0][0], wait_for(window[0][1], report))
                    self.fetched += 1
                    window.popleft()
                    report()
                elif not next(refills, False) or (self.fetched >= budget and self.frontier.waiting):
                    return
        finally:
            for _, future in window:
                future.cancel()

    def _refills(self, leftovers: Sequence[str]) -> Iterator[bool]:
        """What to do each time the links run out: the next search, and last the stored pages that nothing links to."""
        while self._queries.ask_next():
            yield True
        if not self.reads_only_apis:
            for page in leftovers:
                if page not in self.answers.visits and not self.links.stored[page].first_page:
                    self.frontier.add(item := CrawlUrl(self.links.request(page), Link(page), follow=False))
                    self.frontier.clear_of_suspicion(self.frontier.find(page) or item)
        yield True
