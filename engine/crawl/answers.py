"""What each answer is: a page, a sitemap, a redirect or a failure. It becomes a visit, and its links are offered."""

import hashlib
from dataclasses import replace

from selectolax.lexbor import LexborHTMLParser

from untemplate.engine.crawl import urls
from untemplate.engine.crawl.following import LinkFollower
from untemplate.engine.crawl.frontier.novelty import record_phrase
from untemplate.engine.crawl.frontier.queue import CrawlUrl
from untemplate.engine.crawl.frontier.sitemaps import read_sitemap
from untemplate.engine.crawl.http.exchange import CUT_SHORT, NEXT_VIEW, Fetched, Journal, PageRequest
from untemplate.engine.crawl.http.sniffing import is_sitemap
from untemplate.engine.crawl.http.walls import SCRIPT_SHELL
from untemplate.engine.crawl.links import ONWARD, Link
from untemplate.engine.crawl.outline import CrawlOutline, outline_page, outline_reply
from untemplate.engine.crawl.pager import PAST_THE_END, ApiPager
from untemplate.engine.crawl.queries import QueryPacer
from untemplate.engine.crawl.scoring import PageScorer
from untemplate.engine.crawl.visits import Visit
from untemplate.engine.page.document import BadPage, parse
from untemplate.engine.page.replies import own_json
from untemplate.schemas.records import Page


class AnswerReader:
    def __init__(self, links: LinkFollower, queries: QueryPacer, journal: Journal, scorer: PageScorer) -> None:
        self._links, self._queries, self._journal, self._scorer = links, queries, journal, scorer
        self._options, self._frontier, self._stored = links.options, links.frontier, links.stored
        self.pager = ApiPager(links.frontier, links.scope, links.stored, links.request)
        self.visits: dict[str, Visit] = {}
        self.canonicals: dict[str, str] = {}
        self.cut_short: dict[str, str] = {}  # a rendered page that has more rows than were read -> why
        self.found_records = False
        self.saw_search_form = False
        self._phrases: set[int] = set()
        self._read_pages: list[tuple[CrawlUrl, Visit]] = []

    @property
    def broken_lists(self) -> set[str]:
        """The first pages of the lists whose later pages could not all be asked for."""
        return {listing.name for listing in self.pager.listings if listing.stopped_by} | self.cut_short.keys()

    def read(self, item: CrawlUrl, fetched: Fetched) -> None:
        self._frontier.reward(item, 0.0)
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
            self._use(item, visit, CrawlOutline.unpack(last.outline))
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
        self._frontier.add(CrawlUrl(self._links.request(fetched.page), item.link, item.parent, item.depth))
        target = self._frontier.find(fetched.page) or item
        self._frontier.take(target)
        return target.request.page

    def _read_sitemap(self, item: CrawlUrl, visit: Visit, fetched: Fetched) -> None:
        sitemap = read_sitemap(fetched.body, fetched.content_type)
        visit.status = "failed" if sitemap.fault else "skipped"
        visit.reason = sitemap.fault or f"a sitemap of {len(sitemap.pages) + len(sitemap.sitemaps):,} URLs"
        for url in filter(None, (urls.resolve(fetched.page, entry) for entry in sitemap.sitemaps)):
            request = PageRequest(url, url, expects="page or sitemap")
            self._frontier.add(CrawlUrl(request, Link(url, "", "index"), urgent=True))
        for url in filter(None, (urls.resolve(fetched.page, entry) for entry in sitemap.pages)):
            self._links.offer(item, Link(url, "", "sitemap"), item.depth, novel=True)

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

    def _outline(self, item: CrawlUrl, fetched: Fetched, tree: LexborHTMLParser) -> tuple[CrawlOutline, list[str]]:
        """Raises BadPage for an answer that stands in for the one asked for."""
        listing = self.pager.listing_of(item)
        if (source := own_json(tree)) is None:
            if listing:
                raise BadPage("not JSON, as the pages before it are")
            return outline_page(
                fetched, tree, self._links.scope, forms=bool(self._queries.search or (item.follow and not item.parent))
            )
        outline, runs = outline_reply(fetched, source, listing.rows_path if listing else None)
        assert outline.envelope is not None
        if outline.envelope.error:
            raise BadPage(f"the API reports an error: {outline.envelope.error}")
        if listing and listing.rows and listing.expects_more and outline.envelope.rows_path is None:
            raise BadPage("a reply without the list that the pages before it have")
        return outline, runs

    def _follow_views(self, item: CrawlUrl, visit: Visit, outline: CrawlOutline, fetched: Fetched) -> None:
        """The browser has already pressed a rendered page's pager. The URL of each view is the first page's name."""
        first = visit.page
        if item.request.expects == "view":
            # Where the pager turns only the reviews of a product, all views have the same record.
            first = outline.first_page = outline.canonical = item.request.url
        if why := fetched.headers.get(CUT_SHORT):
            self.cut_short[first] = why
        if name := fetched.headers.get(NEXT_VIEW):
            outline.links.append(link := Link(name, "", ONWARD, paging=True))
            request = PageRequest(name, first, expects="view")
            self._frontier.add(
                CrawlUrl(request, link, item, item.depth, item.follow, urgent=True, keyword=item.keyword)
            )

    def _use(self, item: CrawlUrl, visit: Visit, outline: CrawlOutline) -> None:
        phrases = {*outline.phrases, *map(record_phrase, outline.records)}
        novel = not phrases <= self._phrases
        self._phrases |= phrases
        self._frontier.note_novelty(item, novel)
        self._reward(item, outline)
        self.saw_search_form |= any(form.is_search for form in outline.forms)
        if outline.canonical and outline.canonical != visit.page:
            self.canonicals[visit.page] = outline.canonical
        if not item.follow:
            return
        if outline.envelope:
            self.pager.read(item, visit, outline)
        self._links.offer_links(item, outline, novel, self.visits)
        self._queries.observe(item, visit.page, outline, novel, self._scorer.has_wrapper)

    def _reward(self, item: CrawlUrl, outline: CrawlOutline) -> None:
        self.found_records |= bool(outline.records)
        self._frontier.reward(item, self._scorer.score(outline))

    def _saved_page(self, page: str) -> Page:
        fetched = self._journal.get(self.visits[page].asked or page)
        assert fetched is not None
        return Page(page, fetched.body, fetched.content_type)

    def _read_again(self) -> None:
        """With a new wrapper, the pages so far teach what they could not before."""
        for item, visit in self._read_pages:
            saved, outline = self._saved_page(visit.page), CrawlOutline.unpack(visit.outline or b"")
            outline.records = self._scorer.read(parse(saved.body, saved.content_type))
            visit.outline = outline.pack()
            self._reward(item, outline)
            if self._queries.search:
                self._queries.search.read(item, visit.page, outline, has_wrapper=True)
        self._frontier.train()
