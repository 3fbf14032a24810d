"""Reaching the pages behind a site's search form, one query at a time."""

import json
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from untemplate.engine.crawl import urls
from untemplate.engine.crawl.forms.keywords import KeywordPool
from untemplate.engine.crawl.forms.menus import MENU_QUERY, MenuQueries
from untemplate.engine.crawl.forms.reading import Form
from untemplate.engine.crawl.frontier.queue import CrawlUrl
from untemplate.engine.crawl.links import Link
from untemplate.engine.crawl.outline import CrawlOutline
from untemplate.schemas.fields import Fields, core_fields
from untemplate.schemas.records import Seed

# A form that returns no record for this many keywords searches something else, such as the help pages.
TRIAL_QUERIES = 20


class _Capture(NamedTuple):
    name: str
    core: str  # its core values, which a line of results shares with the page that it links to
    has_own_page: bool


class Search:
    def __init__(self, fields: Fields, seeds: Sequence[Seed], earlier: Sequence[str], scope: urls.SiteScope) -> None:
        """`earlier` are the last crawl's keywords and queries through menus."""
        self._earlier_options = [query for query in earlier if query.startswith(MENU_QUERY)]
        keywords = [query for query in earlier if not query.startswith(MENU_QUERY)]
        self._new_pool = partial(KeywordPool, fields, seeds, keywords)
        self._menu_forms: dict[tuple[str, ...], tuple[Form, MenuQueries]] = {}  # by the names of their menus
        self._menu_queries: MenuQueries | None = None  # that gave the current query
        self._pool = self._new_pool()
        self._scope, self._core = scope, core_fields(fields)
        self._forms: dict[tuple[str, str | None], Form] = {}
        self._tried = 0  # forms given up
        self._keyword: str | None = None
        self._returned: dict[str, None] = {}  # this query's result pages, and the pages they link to
        self._phrases: set[str] = set()  # of those result pages, which stand in for records until some are read
        self._records: dict[str, list[_Capture]] = {}
        self._known: set[str] = set()
        self._exhausted = False

    @property
    def ready(self) -> bool:
        has_options_left = any(not queries.is_over for _, queries in self._menu_forms.values())
        return has_options_left or (bool(self._forms) and not self._exhausted)

    def observe(self, item: CrawlUrl, page: str, outline: CrawlOutline, has_wrapper: bool) -> list[CrawlUrl]:
        """Takes note of a page, and returns the requests for its further pages of results."""
        forms = [form for form in outline.forms if self._scope.owns(form.action)]
        # The latest copy of a form replaces the one before, since hidden tokens expire.
        self._forms |= {(form.action, form.query_field): form for form in forms if form.query_field}
        for form in forms:
            self._note_menus(form)
        self.read(item, page, outline, has_wrapper)
        if item.keyword is None:
            return []
        self._returned |= dict.fromkeys([page, *(link.url for link in outline.links if not link.paging)])
        self._phrases.update(map(str, outline.phrases))
        number = item.page_number + 1
        here = item.request.url.partition("?")[0]
        onward = [form for form in forms if not form.is_search and form.action.partition("?")[0] == here]
        return [_query(form, item.keyword, number, item) for form in onward[:1]]

    def _note_menus(self, form: Form) -> None:
        """Many lists have the same filter, each with its own action. The first is queried."""
        if not form.menus:
            return
        known, queries = self._menu_forms.get(tuple(form.menus)) or (
            form,
            MenuQueries(form.menus, self._earlier_options),
        )
        self._menu_forms[tuple(form.menus)] = form if form.action == known.action else known, queries

    def read(self, item: CrawlUrl, page: str, outline: CrawlOutline, has_wrapper: bool) -> None:
        """Until there is a wrapper, the heading of a page that a result links to stands in for its record."""
        records = outline.records
        if not has_wrapper and item.keyword is None and item.parent and item.parent.keyword and outline.headline:
            records = [{"": [outline.headline]}]
        # A page with one record keeps its identity when a later wrapper reads more fields from it.
        alone = len(records) == 1 and item.keyword is None
        captures: list[_Capture] = []
        self._records[urls.identity(page)] = self._records[urls.identity(item.request.page)] = captures
        for record in records:
            content, core = json.dumps(record, sort_keys=True), json.dumps([record.get(name) for name in self._core])
            captures.append(_Capture(page if alone else content, core, alone))
            if content not in self._known:
                self._known.add(content)
                self._pool.grow(record)

    def next_query(self) -> CrawlUrl | None:
        """To be called when all that the last query led to has been fetched."""
        self._settle()
        for form, queries in self._menu_forms.values():
            if (query := queries.choose()) is not None:
                self._keyword, self._menu_queries = query, queries
                return _query(form, query, 1, None)
        self._menu_queries = None
        if not self._forms:
            return None
        barren = not self._pool.captures and self._tried + 1 < len(self._forms)
        self._keyword = None if barren and self._pool.queries >= TRIAL_QUERIES else self._pool.choose()
        self._exhausted = self._keyword is None
        if self._keyword is not None:
            return _query(list(self._forms.values())[self._tried], self._keyword, 1, None)
        if barren:
            self._tried, self._pool = self._tried + 1, self._new_pool()
            return self.next_query()
        return None

    def _settle(self) -> None:
        found = [record for page in self._returned for record in self._records.get(urls.identity(page), ())]
        opened = {record.core for record in found if record.has_own_page}
        records = {record.name for record in found if record.has_own_page or record.core not in opened}
        if self._menu_queries:
            self._menu_queries.settle(records if self._known else self._phrases)
        elif self._keyword is not None:
            self._pool.settle(self._keyword, records)
        self._returned, self._phrases, self._keyword = {}, set(), None

    def note(self) -> str:
        notes = [
            f"The menus of {form.action} were queried in {queries.asked:,} of {queries.combinations:,} combinations."
            for form, queries in self._menu_forms.values()
        ]
        return " ".join([*notes, self._keyword_note()] if self._forms or not notes else notes)

    def _keyword_note(self) -> str:
        if not self._forms:
            return "search = true, but no search form was found. Make the page that has it a source."
        if not self._pool.queries:
            return "The search form was not used: it needs seeds for its first keywords, and pages left in the budget."
        found = len(self._pool.captures)
        if not found:
            return f"The search form gave no record (queries: {self._pool.queries:,}). Add seeds that are on this site."
        end = "is exhausted" if self._exhausted else "was cut short"
        return (
            f"The search {end}: {self._pool.queries:,} queries found {found:,} records, "
            f"of an estimated {self._pool.estimate():,.0f} or more."
        )


def _query(form: Form, keyword: str, number: int, parent: CrawlUrl | None) -> CrawlUrl:
    request = form.request(keyword, number)
    link = Link(request.url, "", "form", paging=parent is not None)
    return CrawlUrl(request, link, parent, keyword=keyword, page_number=number)
