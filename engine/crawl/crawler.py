"""The crawl itself.

Requests run side by side, but their answers are read in the order they were asked for, and each answer read lets the
next request go. So every choice, and the set of pages, is the same however fast the site answers.
"""

import hashlib
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import replace

from selectolax.lexbor import LexborHTMLParser

from untemplate.engine.crawl import urls
from untemplate.engine.crawl.api.details import ROW
from untemplate.engine.crawl.downloader import Downloader, wait_for
from untemplate.engine.crawl.frontier.novelty import record_phrase
from untemplate.engine.crawl.frontier.queue import CrawlUrl, Frontier
from untemplate.engine.crawl.frontier.sitemaps import read_sitemap
from untemplate.engine.crawl.http.exchange import CUT_SHORT, NEXT_VIEW, Fetched, Journal, Request
from untemplate.engine.crawl.http.sniffing import is_sitemap
from untemplate.engine.crawl.http.walls import SCRIPT_SHELL
from untemplate.engine.crawl.links import ONWARD, Link
from untemplate.engine.crawl.outline import Outline, outline_page, outline_reply
from untemplate.engine.crawl.pager import PAST_THE_END, ApiPager
from untemplate.engine.crawl.scoring import PageScorer
from untemplate.engine.crawl.search import Search
from untemplate.engine.crawl.sources import source_request
from untemplate.engine.crawl.visits import Visit
from untemplate.engine.page.document import BadPage, parse
from untemplate.engine.page.replies import own_json
from untemplate.schemas.crawl import CrawlOptions
from untemplate.schemas.records import Page

# Requests under way, for each host up to a limit. More would mean choosing with older knowledge.
WINDOW_PER_HOST = 8
WIDEST_WINDOW = 64
# Where the fields are yet to be discovered, a row with fewer values than this is taken to be only a pointer.
FEWEST_FIELDS = 3


class Crawler:
    def __init__(
        self,
        options: CrawlOptions,
        scope: urls.Scope,
        journal: Journal,
        stored: Mapping[str, Visit],
        scorer: PageScorer,
        search: Search | None,
        frontier: Frontier,
        fields: int,
    ) -> None:
        """`stored` has the last visit to each page whose body the page store holds. `fields` are counted."""
        self._options, self._scope, self._journal, self._stored = options, scope, journal, stored
        self._scorer, self._search, self.frontier = scorer, search, frontier
        self._stored_names = {urls.identity(page): page for page in stored}
        self._fields = fields or FEWEST_FIELDS
        self.pager = ApiPager(frontier, scope, stored, self._request)
        self.visits: dict[str, Visit] = {}
        self.canonicals: dict[str, str] = {}
        self.fetched = 0
        self.not_followed: dict[str, str] = {}  # URL -> why
        self.other_hosts: Counter[str] = Counter()  # how many pages link to each
        self.cut_short: dict[str, str] = {}  # a rendered page that has more rows than were read -> why
        self.found_records = False
        self.saw_search_form = False
        self._query: set[CrawlUrl] = set()  # the current search's result pages, and the pages they link to
        self._phrases: set[int] = set()
        self._starts: set[str] = set()
        self._hosts: set[str] = set()
        self._read_pages: list[tuple[CrawlUrl, Visit]] = []

    @property
    def broken_lists(self) -> set[str]:
        """The first pages of the lists whose later pages could not all be asked for."""
        return {listing.name for listing in self.pager.listings if listing.stopped_by} | self.cut_short.keys()

    @property
    def reads_only_apis(self) -> bool:
        """Then the lists say what the site has, and a stored page that they do not lead to is no part of it."""
        return 0 < len(self._starts) == sum(listing.is_source for listing in self.pager.listings)

    def add_source(self, url: str, *, follow: bool) -> None:
        if follow:
            self._starts.add(urls.identity(url))
        request = source_request(self._request(url), self._options)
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
                if self._search and self._search.ready and self._query_is_answered(item for item, _ in window):
                    self._ask_next_query()
                while len(window) < width and self.fetched + len(window) < budget and (item := self.frontier.pop()):
                    self._hosts.add(urls.host_of(item.request.url))
                    window.append((item, downloader.start(item.request)))
                if window:
                    self._visit(window[0][0], wait_for(window[0][1], report))
                    window.popleft()
                    report()
                elif not next(refills, False) or (self.fetched >= budget and self.frontier.waiting):
                    return
        finally:
            for _, future in window:
                future.cancel()

    def _refills(self, leftovers: Sequence[str]) -> Iterator[bool]:
        """What to do each time the links run out: the next search, and last the stored pages that nothing links to."""
        while self._ask_next_query():
            yield True
        for page in [] if self.reads_only_apis else leftovers:
            if page not in self.visits and not self._stored[page].first_page:
                self.frontier.add(item := CrawlUrl(self._request(page), Link(page), follow=False))
                self.frontier.clear_of_suspicion(self.frontier.find(page) or item)
        yield True

    def _query_is_answered(self, under_way: Iterable[CrawlUrl]) -> bool:
        return self._query.isdisjoint(under_way) and not any(item.state == "waiting" for item in self._query)

    def _ask_next_query(self) -> bool:
        self._query.clear()
        if self._search and (query := self._search.next_query()):
            self.frontier.add(query)
            self._join_query([query.request.page])
        return bool(self._query)

    def _join_query(self, pages: Iterable[str]) -> None:
        """A search goes before other links, or a small budget would never get to it."""
        for item in filter(None, map(self.frontier.find, pages)):
            self.frontier.hurry(item)
            self._query.add(item)

    def _request(self, url: str) -> Request:
        url = self._stored_names.get(urls.identity(url), url)
        last = self._stored.get(url)
        validators = {"if-none-match": last.etag, "if-modified-since": last.last_modified} if last else {}
        return Request(
            url, url, headers={name: value for name, value in validators.items() if value and value.isascii()}
        )

    def _visit(self, item: CrawlUrl, fetched: Fetched) -> None:
        self.fetched += 1
        self.frontier.reward(item, 0.0)
        visit = self._answer(item, fetched)
        self.pager.missed(item, visit, fetched.code)
        if item.request.expects == "view" and not visit.answered:
            self.cut_short[item.request.url] = visit.reason or "a later page failed"
        is_own = self.visits[visit.page] is visit
        if is_own and visit.reason == PAST_THE_END and visit.page not in self._stored:
            del self.visits[visit.page]
            self.visits.pop(item.request.page, None)

    def _answer(self, item: CrawlUrl, fetched: Fetched) -> Visit:
        asked = item.request.page
        page = self._name(item, fetched)
        if page != asked:
            self.visits.setdefault(asked, Visit(asked, "skipped", f"redirects to {page}", redirect=page))
        if page in self.visits and self.visits[page].answered:
            return replace(self.visits[page])
        if fetched.status == "unchanged" and (last := self._stored.get(page)) and last.outline:
            visit = self.visits[page] = replace(last, status="unchanged", asked=asked, keyword=item.keyword)
            self._use(item, visit, Outline.unpack(last.outline))
            return visit
        visit = self.visits[page] = Visit(page, fetched.status, fetched.reason, asked, keyword=item.keyword)
        if fetched.status == "unchanged":
            visit.status, visit.reason = "failed", "HTTP 304 for a page that we do not have"
        elif fetched.status == "ok":
            visit.digest = hashlib.sha256(fetched.body).hexdigest()
            try:
                if item.request.expects == "page or sitemap" and is_sitemap(fetched.body):
                    self._read_sitemap(item, visit, fetched)
                else:
                    self._read_page(item, visit, fetched)
            except BadPage as error:
                visit.status, visit.reason = "failed", str(error)
        if visit.status in ("failed", "blocked"):  # a login page, say, which new cookies will get past
            self._journal.distrust(asked)
        return visit

    def _name(self, item: CrawlUrl, fetched: Fetched) -> str:
        """A page is named by the URL that answered. That one need not be fetched again when a link to it turns up."""
        request = item.request
        if fetched.page == request.page or request.method == "POST" or request.page != request.url:
            return request.page
        self.frontier.add(CrawlUrl(self._request(fetched.page), item.link, item.parent, item.depth))
        target = self.frontier.find(fetched.page) or item
        self.frontier.take(target)
        return target.request.page

    def _read_sitemap(self, item: CrawlUrl, visit: Visit, fetched: Fetched) -> None:
        sitemap = read_sitemap(fetched.body, fetched.content_type)
        visit.status = "failed" if sitemap.fault else "skipped"
        visit.reason = sitemap.fault or f"a sitemap of {len(sitemap.pages) + len(sitemap.sitemaps):,} URLs"
        for url in filter(None, (urls.resolve(fetched.page, entry) for entry in sitemap.sitemaps)):
            request = Request(url, url, expects="page or sitemap")
            self.frontier.add(CrawlUrl(request, Link(url, "", "index"), urgent=True))
        for url in filter(None, (urls.resolve(fetched.page, entry) for entry in sitemap.pages)):
            self._offer(item, Link(url, "", "sitemap"), item.depth, novel=True)

    def _read_page(self, item: CrawlUrl, visit: Visit, fetched: Fetched) -> None:
        tree = parse(fetched.body, fetched.content_type)
        records = self._scorer.read(tree)
        outline, runs = self._outline(item, fetched, tree)
        outline.records = records
        if outline.wall:
            visit.status, visit.reason = "blocked", outline.wall
            self.visits[item.request.page] = replace(visit, page=item.request.page)  # it may have redirected here
            return
        if outline.shell and not records and not self._options.render:
            visit.reason = SCRIPT_SHELL
        self._follow_views(item, visit, outline, fetched)
        visit.outline = outline.pack()
        # A shell stays the same while its data changes, and a page without a URL is asked for differently each time.
        if (outline.envelope or not self._options.render) and item.request.page == item.request.url:
            visit.etag, visit.last_modified = fetched.headers.get("etag"), fetched.headers.get("last-modified")
        self._use(item, visit, outline)
        if not visit.answered:
            return
        self._read_pages.append((item, visit))
        if self._scorer.learn(visit.page, outline, runs, self._saved_page):
            self._read_again()

    def _outline(self, item: CrawlUrl, fetched: Fetched, tree: LexborHTMLParser) -> tuple[Outline, list[str]]:
        """Raises BadPage for an answer that stands in for the one asked for."""
        listing = self.pager.listing_of(item)
        if (source := own_json(tree)) is None:
            if listing:
                raise BadPage("not JSON, as the pages before it are")
            return outline_page(
                fetched, tree, self._scope, forms=bool(self._search or (item.follow and not item.parent))
            )
        outline, runs = outline_reply(fetched, source, listing.rows_path if listing else None)
        assert outline.envelope is not None
        if outline.envelope.error:
            raise BadPage(f"the API reports an error: {outline.envelope.error}")
        if listing and listing.rows and listing.expects_more and outline.envelope.rows_path is None:
            raise BadPage("a reply without the list that the pages before it have")
        return outline, runs

    def _follow_views(self, item: CrawlUrl, visit: Visit, outline: Outline, fetched: Fetched) -> None:
        """The browser has already pressed a rendered page's pager. The URL of each view is the first page's name."""
        first = visit.page
        if item.request.expects == "view":
            # Where the pager turns only the reviews of a product, all views have the same record.
            first = outline.first_page = outline.canonical = item.request.url
        if why := fetched.headers.get(CUT_SHORT):
            self.cut_short[first] = why
        if name := fetched.headers.get(NEXT_VIEW):
            outline.links.append(link := Link(name, "", ONWARD, paging=True))
            request = Request(name, first, expects="view")
            self.frontier.add(CrawlUrl(request, link, item, item.depth, item.follow, urgent=True, keyword=item.keyword))

    def _use(self, item: CrawlUrl, visit: Visit, outline: Outline) -> None:
        phrases = {*outline.phrases, *map(record_phrase, outline.records)}
        novel = not phrases <= self._phrases
        self._phrases |= phrases
        self.frontier.note_novelty(item, novel)
        self._reward(item, outline)
        self.saw_search_form |= any(form.is_search for form in outline.forms)
        if outline.canonical and outline.canonical != visit.page:
            self.canonicals[visit.page] = outline.canonical
        if not item.follow:
            return
        if outline.envelope:
            self.pager.read(item, visit, outline)
        self.other_hosts.update(outline.other_hosts)
        self._offer_links(item, outline, novel)
        if self._search:
            for onward in self._search.observe(item, visit.page, outline, self._scorer.has_wrapper):
                onward.suspect = not novel
                self.frontier.add(onward)
                self._join_query([onward.request.page])
            if item.keyword is not None:
                self._join_query(link.url for link in outline.links)

    def _reward(self, item: CrawlUrl, outline: Outline) -> None:
        self.found_records |= bool(outline.records)
        self.frontier.reward(item, self._scorer.score(outline))

    def _offer_links(self, item: CrawlUrl, outline: Outline, novel: bool) -> None:
        # When a shorter way to a fetched page turns up, links that were too deep from there may no longer be.
        pending = deque([(item, outline, novel)])
        while pending:
            item, outline, novel = pending.popleft()
            canonical = [Link(outline.canonical, "", "canonical")] if outline.canonical else []
            for link in (*outline.links, *canonical):
                if link.position == ONWARD or (link.position == ROW and not self._wants_details(link, outline)):
                    continue
                nearer = self._offer(item, link, item.depth + (not link.paging), novel)
                if nearer and nearer.follow and (visit := self.visits.get(nearer.request.page)):
                    packed = self.visits[visit.redirect or visit.page].outline
                    pending += [(nearer, Outline.unpack(packed), not nearer.suspect)] if packed else []

    def _wants_details(self, link: Link, outline: Outline) -> bool:
        """An API's list often has all that is wanted, and a request for each row would take a hundred times as long."""
        if outline.row_width < self._fields or self._options.include:
            return True
        if not self.frontier.find(link.url):
            self.not_followed[link.url] = "from rows of JSON (`include` can name them)"
        return False

    def _offer(self, parent: CrawlUrl, link: Link, depth: int, novel: bool) -> CrawlUrl | None:
        """Returns a known URL that this link brings nearer to the start, where depth matters."""
        limit = self._options.max_depth
        if known := self.frontier.find(link.url):
            self.frontier.add_link(known, link, parent)
            if novel:
                self.frontier.clear_of_suspicion(known)
            if limit is None or depth >= known.depth:
                return None
            known.depth = depth
            return known
        too_deep = "deeper than max_depth" if limit is not None and depth > limit else None
        if refusal := self._scope.refusal(link.url) or too_deep:
            self.not_followed[link.url] = refusal
            return None
        self.not_followed.pop(link.url, None)
        item = CrawlUrl(self._request(link.url), link, parent, depth, suspect=not novel)
        if link.position == ROW:
            item.request, item.follow = replace(item.request, wants_json=True), False
        item.urgent = self._scorer.wants(link.anchor)
        item.keyword = parent.keyword if link.paging else None
        self.frontier.add(item)
        return None

    def _saved_page(self, page: str) -> Page:
        fetched = self._journal.get(self.visits[page].asked or page)
        assert fetched is not None
        return Page(page, fetched.body, fetched.content_type)

    def _read_again(self) -> None:
        """With a new wrapper, the pages so far teach what they could not before."""
        for item, visit in self._read_pages:
            saved, outline = self._saved_page(visit.page), Outline.unpack(visit.outline or b"")
            outline.records = self._scorer.read(parse(saved.body, saved.content_type))
            visit.outline = outline.pack()
            self._reward(item, outline)
            if self._search:
                self._search.read(item, visit.page, outline, has_wrapper=True)
        self.frontier.train()
