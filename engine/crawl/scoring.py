"""How the caller tells a crawl which pages are worth having."""

from collections.abc import Callable, Sequence

from selectolax.lexbor import LexborHTMLParser

from untemplate.engine.crawl.outline import CrawlOutline, Record
from untemplate.schemas.records import Page


class PageScorer:
    """This one finds nothing on any page. A subclass that reads records steers the crawl towards them."""

    @property
    def has_wrapper(self) -> bool:
        """Whether `read` can tell yet that a page has no record."""
        return False

    def read(self, tree: LexborHTMLParser) -> list[Record]:
        return []

    def score(self, outline: CrawlOutline) -> float:
        """From 0, for a page that was not worth fetching, to 1."""
        return 0.0

    def wants(self, anchor: str) -> bool:
        """Whether a link with this text should be followed before all others."""
        return False

    def learn(self, page: str, outline: CrawlOutline, runs: Sequence[str], read_page: Callable[[str], Page]) -> bool:
        """Sees each new page and its runs of text. Returns True if the pages so far are worth reading again."""
        return False
