"""Which of a page's links join the frontier."""

from collections import Counter, deque
from collections.abc import Mapping
from dataclasses import replace

from untemplate.engine.crawl import urls
from untemplate.engine.crawl.api.details import ROW
from untemplate.engine.crawl.frontier.queue import CrawlUrl, Frontier
from untemplate.engine.crawl.http.exchange import PageRequest
from untemplate.engine.crawl.links import ONWARD, Link
from untemplate.engine.crawl.outline import CrawlOutline
from untemplate.engine.crawl.scoring import PageScorer
from untemplate.engine.crawl.visits import Visit
from untemplate.schemas.crawl import CrawlOptions

# Where the fields are yet to be discovered, a row with fewer values than this is taken to be only a pointer.
FEWEST_FIELDS = 3


class LinkFollower:
    def __init__(
        self,
        options: CrawlOptions,
        scope: urls.SiteScope,
        frontier: Frontier,
        scorer: PageScorer,
        stored: Mapping[str, Visit],
        fields: int,
    ) -> None:
        """`stored` has the last visit to each page whose body the page store holds. `fields` are counted."""
        self.options, self.scope, self.frontier, self.stored = options, scope, frontier, stored
        self._scorer, self._fields = scorer, fields or FEWEST_FIELDS
        self._stored_names = {urls.identity(page): page for page in stored}
        self.not_followed: dict[str, str] = {}  # URL -> why
        self.other_hosts: Counter[str] = Counter()  # how many pages link to each

    def request(self, url: str) -> PageRequest:
        """A GET that asks whether the stored copy has changed."""
        url = self._stored_names.get(urls.identity(url), url)
        last = self.stored.get(url)
        validators = {"if-none-match": last.etag, "if-modified-since": last.last_modified} if last else {}
        return PageRequest(
            url, url, headers={name: value for name, value in validators.items() if value and value.isascii()}
        )

    def offer_links(self, item: CrawlUrl, outline: CrawlOutline, novel: bool, visits: Mapping[str, Visit]) -> None:
        self.other_hosts.update(outline.other_hosts)
        # When a shorter way to a fetched page turns up, links that were too deep from there may no longer be.
        pending = deque([(item, outline, novel)])
        while pending:
            item, outline, novel = pending.popleft()
            canonical = [Link(outline.canonical, "", "canonical")] if outline.canonical else []
            for link in (*outline.links, *canonical):
                if link.position == ONWARD or (link.position == ROW and not self._wants_details(link, outline)):
                    continue
                nearer = self.offer(item, link, item.depth + (not link.paging), novel)
                if nearer and nearer.follow and (visit := visits.get(nearer.request.page)):
                    packed = visits[visit.redirect or visit.page].outline
                    pending += [(nearer, CrawlOutline.unpack(packed), not nearer.suspect)] if packed else []

    def _wants_details(self, link: Link, outline: CrawlOutline) -> bool:
        """An API's list often has all that is wanted, and a request for each row would take a hundred times as long."""
        if outline.row_width < self._fields or self.options.include:
            return True
        if not self.frontier.find(link.url):
            self.not_followed[link.url] = "from rows of JSON (`include` can name them)"
        return False

    def offer(self, parent: CrawlUrl, link: Link, depth: int, novel: bool) -> CrawlUrl | None:
        """Returns a known URL that this link brings nearer to the start, where depth matters."""
        limit = self.options.max_depth
        if known := self.frontier.find(link.url):
            self.frontier.add_link(known, link, parent)
            if novel:
                self.frontier.clear_of_suspicion(known)
            if limit is None or depth >= known.depth:
                return None
            known.depth = depth
            return known
        too_deep = "deeper than max_depth" if limit is not None and depth > limit else None
        if refusal := self.scope.refusal(link.url) or too_deep:
            self.not_followed[link.url] = refusal
            return None
        self.not_followed.pop(link.url, None)
        item = CrawlUrl(self.request(link.url), link, parent, depth, suspect=not novel)
        if link.position == ROW:
            item.request, item.follow = replace(item.request, wants_json=True), False
        item.urgent = self._scorer.wants(link.anchor)
        item.keyword = parent.keyword if link.paging else None
        self.frontier.add(item)
        return None
