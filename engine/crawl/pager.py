"""Takes the lists of JSON APIs through the frontier, one page after another."""

from collections.abc import Callable, Collection
from dataclasses import replace

from untemplate.engine.crawl import urls
from untemplate.engine.crawl.api.listing import Listing
from untemplate.engine.crawl.frontier.queue import CrawlUrl, Frontier
from untemplate.engine.crawl.http.exchange import PageRequest
from untemplate.engine.crawl.links import ONWARD, Link
from untemplate.engine.crawl.outline import CrawlOutline
from untemplate.engine.crawl.visits import Visit

PAST_THE_END = "past the end of its list"


class ApiPager:
    def __init__(
        self,
        frontier: Frontier,
        scope: urls.SiteScope,
        stored: Collection[str],
        plain_request: Callable[[str], PageRequest],
    ) -> None:
        """`plain_request` gives the GET for a URL, which asks whether the stored copy has changed."""
        self._frontier, self._scope, self._stored, self._plain_request = frontier, scope, stored, plain_request
        self.listings: list[Listing] = []
        self._awaited: dict[CrawlUrl, Listing] = {}

    def listing_of(self, item: CrawlUrl) -> Listing | None:
        """The list that this is a later page of."""
        return self._awaited.get(item)

    def read(self, item: CrawlUrl, visit: Visit, outline: CrawlOutline) -> None:
        """Asks for the page after a JSON reply. A reply that is past the end of its list is marked as skipped."""
        assert outline.envelope is not None
        request = item.request
        if request.page == request.url and request.body is None:
            request = replace(request, page=visit.page, url=visit.page)  # it may have been redirected
        if (listing := self._awaited.pop(item, None)) is None:
            self.listings.append(listing := Listing(request, is_source=item.parent is None))
        if not listing.add(request, outline.envelope):
            visit.status, visit.reason = "skipped", PAST_THE_END
        onward = self._ask_onward(item, listing)
        outline.links = [link for link in outline.links if link.position != ONWARD] + onward
        outline.first_page = listing.name if listing.is_source or visit.page != listing.name else None
        visit.outline = outline.pack()
        if not onward:  # a last page stays the same when a new one follows it, and only its headers would tell
            visit.etag = visit.last_modified = None

    def missed(self, item: CrawlUrl, visit: Visit, code: int) -> None:
        """For any page once it has been visited. If it was awaited and `read` has not seen it, it had no reply."""
        if (listing := self._awaited.pop(item, None)) is None:
            return
        if listing.excuses(code, was_stored=visit.page in self._stored):
            visit.status, visit.reason = "skipped", PAST_THE_END
            self._ask_onward(item, listing)
        else:
            listing.stopped_by = visit.reason or "it repeats another page"

    def stop(self, reason: str) -> None:
        """For the end of the crawl."""
        for listing in self._awaited.values():
            listing.stopped_by = reason

    def _ask_onward(self, parent: CrawlUrl, listing: Listing) -> list[Link]:
        if (request := listing.next_request()) is None:
            return []
        link = Link(request.page, "", ONWARD, paging=True)
        if self._scope.excludes(request.url) or self._frontier.find(request.page):
            listing.hand_over()
            return [link]
        if request.page == request.url:
            request = replace(self._plain_request(request.url), wants_json=True)
        item = CrawlUrl(request, link, parent, parent.depth, urgent=True, keyword=parent.keyword)
        self._frontier.add(item)
        self._awaited[item] = listing
        return [link]
