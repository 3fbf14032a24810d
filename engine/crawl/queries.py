"""Takes the queries of a search through the frontier, one after another."""

from collections.abc import Iterable

from untemplate.engine.crawl.frontier.queue import CrawlUrl, Frontier
from untemplate.engine.crawl.outline import CrawlOutline
from untemplate.engine.crawl.search import Search


class QueryPacer:
    """Without a search, it does nothing."""

    def __init__(self, search: Search | None, frontier: Frontier) -> None:
        self.search, self._frontier = search, frontier
        self._query: set[CrawlUrl] = set()  # the current query's result pages, and the pages they link to

    def ask_if_answered(self, under_way: Iterable[CrawlUrl]) -> None:
        if not (self.search and self.search.ready):
            return
        if self._query.isdisjoint(under_way) and not any(item.state == "waiting" for item in self._query):
            self.ask_next()

    def ask_next(self) -> bool:
        self._query.clear()
        if self.search and (query := self.search.next_query()):
            self._frontier.add(query)
            self._join([query.request.page])
        return bool(self._query)

    def observe(self, item: CrawlUrl, page: str, outline: CrawlOutline, novel: bool, has_wrapper: bool) -> None:
        if not self.search:
            return
        for onward in self.search.observe(item, page, outline, has_wrapper):
            onward.suspect = not novel
            self._frontier.add(onward)
            self._join([onward.request.page])
        if item.keyword is not None:
            self._join(link.url for link in outline.links)

    def _join(self, pages: Iterable[str]) -> None:
        """A search goes before other links, or a small budget would never get to it."""
        for item in filter(None, map(self._frontier.find, pages)):
            self._frontier.hurry(item)
            self._query.add(item)
