"""The crawl itself.

Requests run side by side, but their answers are read in the order they were asked for, and each answer read lets the
next request go. So every choice, and the set of pages, is the same however fast the site answers.
"""

import hashlib
import json
import zlib
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import replace

from untemplate.engine.page.document import BadPage, parse
from untemplate.schemas.project import Site
from untemplate.schemas.records import Page
from untemplate.tasks.fetch.crawl import urls
from untemplate.tasks.fetch.crawl.downloads import Downloads
from untemplate.tasks.fetch.crawl.exchange import Fetched, Request
from untemplate.tasks.fetch.crawl.frontier import Frontier, Lead
from untemplate.tasks.fetch.crawl.journal import Journal
from untemplate.tasks.fetch.crawl.outline import Link, Outline, outline_page
from untemplate.tasks.fetch.crawl.records import RecordFinder
from untemplate.tasks.fetch.crawl.search import Search
from untemplate.tasks.fetch.crawl.sitemaps import is_sitemap, read_sitemap
from untemplate.tasks.fetch.crawl.visits import Visit
from untemplate.tasks.fetch.crawl.walls import SCRIPT_SHELL

# Requests under way, for each host up to a limit. More would mean choosing with older knowledge.
WINDOW_PER_HOST = 8
WIDEST_WINDOW = 64


class Crawler:
    def __init__(
        self,
        site: Site,
        scope: urls.Scope,
        journal: Journal,
        stored: Mapping[str, Visit],
        finder: RecordFinder,
        search: Search | None,
        frontier: Frontier,
    ) -> None:
        """`stored` has the last visit to each page whose body the page store holds."""
        self._site, self._scope, self._journal, self._stored = site, scope, journal, stored
        self._finder, self._search, self.frontier = finder, search, frontier
        self._stored_names = {urls.identity(page): page for page in stored}
        self.visits: dict[str, Visit] = {}
        self.canonicals: dict[str, str] = {}
        self.fetched = 0
        self.not_followed: dict[str, str] = {}  # URL -> why
        self.other_hosts: Counter[str] = Counter()  # how many pages link to each
        self.found_records = False
        self.saw_search_form = False
        self._query: set[Lead] = set()  # the current search's result pages, and the pages they link to
        self._phrases: set[int] = set()
        self._hosts: set[str] = set()
        self._read_pages: list[tuple[Lead, Visit]] = []

    def add_source(self, url: str, *, follow: bool) -> None:
        request = self._request(url)
        request = replace(request, expects="page or sitemap") if follow else request
        self.frontier.add(Lead(request, Link(url), follow=follow, urgent=follow))

    def run(
        self, downloads: Downloads, leftovers: Sequence[str], budget: int, progress: Callable[[int, int], None]
    ) -> None:
        window: deque[tuple[Lead, Future[Fetched]]] = deque()
        refills = self._refills(leftovers)
        try:
            while True:
                width = min(WINDOW_PER_HOST * max(1, len(self._hosts)), WIDEST_WINDOW)
                # A small budget is not to be spent on the first page's menu before anything is known.
                width = min(width, 1 + self.fetched // 4)
                if self._search and self._search.ready and self._query_is_answered(lead for lead, _ in window):
                    self._ask_next_query()
                while len(window) < width and self.fetched + len(window) < budget and (lead := self.frontier.pop()):
                    self._hosts.add(urls.host_of(lead.request.url))
                    window.append((lead, downloads.start(lead.request)))
                if window:
                    self._visit(window[0][0], window[0][1].result())
                    window.popleft()
                    progress(self.fetched, self.frontier.waiting + len(window))
                elif not next(refills, False) or (self.fetched >= budget and self.frontier.waiting):
                    return
        finally:
            for _, future in window:
                future.cancel()

    def _refills(self, leftovers: Sequence[str]) -> Iterator[bool]:
        """What to do each time the links run out: the next search, and last the stored pages that nothing links to."""
        while self._ask_next_query():
            yield True
        for page in leftovers:
            if page not in self.visits:
                self.frontier.add(lead := Lead(self._request(page), Link(page), follow=False))
                self.frontier.clear_of_suspicion(self.frontier.find(page) or lead)
        yield True

    def _query_is_answered(self, under_way: Iterable[Lead]) -> bool:
        return self._query.isdisjoint(under_way) and not any(lead.state == "waiting" for lead in self._query)

    def _ask_next_query(self) -> bool:
        self._query.clear()
        if self._search and (query := self._search.next_query()):
            self.frontier.add(query)
            self._join_query([query.request.page])
        return bool(self._query)

    def _join_query(self, pages: Iterable[str]) -> None:
        """A search goes before other links, or a small budget would never get to it."""
        for lead in filter(None, map(self.frontier.find, pages)):
            self.frontier.hurry(lead)
            self._query.add(lead)

    def _request(self, url: str) -> Request:
        url = self._stored_names.get(urls.identity(url), url)
        last = self._stored.get(url)
        validators = {"if-none-match": last.etag, "if-modified-since": last.last_modified} if last else {}
        return Request(
            url, url, headers={name: value for name, value in validators.items() if value and value.isascii()}
        )

    def _visit(self, lead: Lead, fetched: Fetched) -> None:
        self.fetched += 1
        self.frontier.reward(lead, 0.0)
        asked = lead.request.page
        page = self._name(lead, fetched)
        if page != asked:
            self.visits.setdefault(asked, Visit(asked, "skipped", f"redirects to {page}", redirect=page))
        if page in self.visits and self.visits[page].answered:
            return
        if fetched.status == "unchanged" and (last := self._stored.get(page)) and last.outline:
            visit = self.visits[page] = replace(last, status="unchanged", asked=asked, keyword=lead.keyword)
            self._use(lead, visit, Outline.unpack(last.outline))
            return
        visit = self.visits[page] = Visit(page, fetched.status, fetched.reason, asked, keyword=lead.keyword)
        if fetched.status == "unchanged":
            visit.status, visit.reason = "failed", "HTTP 304 for a page that we do not have"
        elif fetched.status == "ok":
            visit.digest = hashlib.sha256(fetched.body).hexdigest()
            try:
                if lead.request.expects == "page or sitemap" and is_sitemap(fetched.body):
                    self._read_sitemap(lead, visit, fetched)
                else:
                    self._read_page(lead, visit, fetched)
            except BadPage as error:
                visit.status, visit.reason = "failed", str(error)
        if visit.status in ("failed", "blocked"):  # a login page, say, which new cookies will get past
            self._journal.distrust(asked)

    def _name(self, lead: Lead, fetched: Fetched) -> str:
        """A page is named by the URL that answered. That one need not be fetched again when a link to it turns up."""
        if fetched.page == lead.request.page or lead.request.method == "POST":
            return lead.request.page
        self.frontier.add(Lead(self._request(fetched.page), lead.link, lead.parent, lead.depth))
        target = self.frontier.find(fetched.page) or lead
        self.frontier.take(target)
        return target.request.page

    def _read_sitemap(self, lead: Lead, visit: Visit, fetched: Fetched) -> None:
        entries, nested = read_sitemap(fetched.body)
        visit.status, visit.reason = "skipped", f"a sitemap of {len(entries):,} URLs"
        for url in filter(None, (urls.resolve(fetched.page, entry) for entry in entries)):
            if nested:
                self.frontier.add(
                    Lead(Request(url, url, expects="page or sitemap"), Link(url, "", "index"), urgent=True)
                )
            else:
                self._offer(lead, Link(url, "", "sitemap"), lead.depth, novel=True)

    def _read_page(self, lead: Lead, visit: Visit, fetched: Fetched) -> None:
        tree = parse(fetched.body, fetched.content_type)
        records = self._finder.read(tree)
        outline, runs = outline_page(
            fetched, tree, self._scope, forms=bool(self._search or (lead.follow and not lead.parent))
        )
        outline.records = records
        if outline.wall:
            visit.status, visit.reason = "blocked", outline.wall
            self.visits[lead.request.page] = replace(visit, page=lead.request.page)  # it may have redirected here
            return
        if outline.shell and not records and not self._site.render:
            visit.reason = SCRIPT_SHELL
        visit.outline = outline.pack()
        if not self._site.render:  # a shell stays the same while its data changes
            visit.etag, visit.last_modified = fetched.headers.get("etag"), fetched.headers.get("last-modified")
        self._use(lead, visit, outline)
        self._read_pages.append((lead, visit))
        self._finder.notice(visit.page, runs, (link.anchor for link in outline.links), bool(records))
        if self._finder.learn_if_due(self._saved_page):
            self._read_again()

    def _use(self, lead: Lead, visit: Visit, outline: Outline) -> None:
        phrases = {*outline.phrases, *(zlib.crc32(json.dumps(record).encode()) for record in outline.records)}
        novel = not phrases <= self._phrases
        self._phrases |= phrases
        self.frontier.note_novelty(lead, novel)
        self._reward(lead, outline)
        self.saw_search_form |= any(form.query_field for form in outline.forms)
        if outline.canonical and outline.canonical != visit.page:
            self.canonicals[visit.page] = outline.canonical
        if not lead.follow:
            return
        self.other_hosts.update(outline.other_hosts)
        self._offer_links(lead, outline, novel)
        if self._search:
            for onward in self._search.observe(lead, visit.page, outline, self._finder.has_wrapper):
                onward.suspect = not novel
                self.frontier.add(onward)
                self._join_query([onward.request.page])
            if lead.keyword is not None:
                self._join_query(link.url for link in outline.links)

    def _reward(self, lead: Lead, outline: Outline) -> None:
        self.found_records |= bool(outline.records)
        self.frontier.reward(lead, self._finder.worth(outline))

    def _offer_links(self, lead: Lead, outline: Outline, novel: bool) -> None:
        # When a shorter way to a fetched page turns up, links that were too deep from there may no longer be.
        pending = deque([(lead, outline, novel)])
        while pending:
            lead, outline, novel = pending.popleft()
            canonical = [Link(outline.canonical, "", "canonical")] if outline.canonical else []
            for link in (*outline.links, *canonical):
                nearer = self._offer(lead, link, lead.depth + (not link.paging), novel)
                if nearer and nearer.follow and (visit := self.visits.get(nearer.request.page)):
                    packed = self.visits[visit.redirect or visit.page].outline
                    pending += [(nearer, Outline.unpack(packed), not nearer.suspect)] if packed else []

    def _offer(self, parent: Lead, link: Link, depth: int, novel: bool) -> Lead | None:
        """Returns a known lead that this link brings nearer to the start, where depth matters."""
        limit = self._site.max_depth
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
        lead = Lead(self._request(link.url), link, parent, depth, suspect=not novel)
        lead.urgent = self._finder.wants(link.anchor)
        lead.keyword = parent.keyword if link.paging else None
        self.frontier.add(lead)
        return None

    def _saved_page(self, page: str) -> Page:
        fetched = self._journal.get(self.visits[page].asked or page)
        assert fetched is not None
        return Page(page, fetched.body, fetched.content_type)

    def _read_again(self) -> None:
        """With a new wrapper, the pages so far teach what they could not before."""
        for lead, visit in self._read_pages:
            saved, outline = self._saved_page(visit.page), Outline.unpack(visit.outline or b"")
            outline.records = self._finder.read(parse(saved.body, saved.content_type))
            visit.outline = outline.pack()
            self._reward(lead, outline)
            if self._search:
                self._search.read(lead, visit.page, outline, has_wrapper=True)
        self.frontier.train()
