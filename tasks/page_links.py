"""What a site's links and page names say of a page: whether it is still linked, and whether it should have a record."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property

import pyarrow as pa
import pyarrow.compute as pc

from untemplate.schemas.guard import is_most, is_nearly_all
from untemplate.warehouse.visits import load_visits
from untemplate.warehouse.workspace import Workspace


class PageLinks:
    """Only a crawl knows links. Saved pages, and those from a list of URLs, have their names."""

    def __init__(self, workspace: Workspace, site: str, last_pages: pa.Table) -> None:
        self._workspace, self._site, self._last_pages = workspace, site, last_pages

    @cached_property
    def redirects(self) -> dict[str, str | None]:
        """For each crawled page, where it leads, or None."""
        return {page: visit.redirect for page, visit in load_visits(self._workspace, self._site)[0].items()}

    @cached_property
    def _positions(self) -> dict[str, set[str]]:
        """For each page that others link to, the places in their markup where those links stand."""
        visits = load_visits(self._workspace, self._site)[0]
        if not visits:
            return {}
        from untemplate.engine.crawl import urls  # slow to import
        from untemplate.engine.crawl.outline import CrawlOutline

        names, positions = {urls.identity(page): page for page in visits}, defaultdict(set)
        for visit in visits.values():
            if not visit.outline:
                continue
            for link in CrawlOutline.unpack(visit.outline).links:
                if page := names.get(urls.identity(link.url)):
                    positions[page].add(link.position)
                    positions[visits[page].redirect or page].add(link.position)
        return dict(positions)

    def unlinked(self, pages: Iterable[str], with_records: Iterable[str]) -> set[str]:
        """Links say something only where they lead to the pages `with_records`. A sitemap or a wall may hide them."""
        crawled = [page for page in with_records if page in self.redirects]
        if not is_nearly_all(sum(page in self._positions for page in crawled), len(crawled)):
            return set()
        return {page for page in pages if page in self.redirects and page not in self._positions}

    def expected_records(self, barren: pa.Table) -> list[str]:
        """Of these pages without records, the new ones that are linked or named as pages with records are."""
        settled = self._settled
        known = pc.unique(settled.filter(pc.field("status") == "no records")["template_id"]).drop_null()
        new = barren.filter(~pc.field("page").isin(pc.unique(settled["page"])) & ~pc.field("template_id").isin(known))
        return [page for page in new["page"].to_pylist() if self._is_like(page, lambda records: records > 0)]

    def is_like_details(self, page: str) -> bool:
        """Whether it is linked or named as the pages of one record are."""
        return self._is_like(page, lambda records: records == 1)

    def _is_like(self, page: str, counts_in: Callable[[int], bool]) -> bool:
        return any(
            is_most(sum(count for records, count in pages.items() if counts_in(records)), pages.total())
            for kind in self._kinds(page)
            if (pages := self._pages_by_kind.get(kind))
        )

    @cached_property
    def _settled(self) -> pa.Table:
        """Those of which it is known whether they have records."""
        is_open = pc.field("status").isin(["unread", "withheld", "skipped"]) & (pc.field("records") == 0)
        return self._last_pages.filter(~is_open)

    @cached_property
    def _pages_by_kind(self) -> dict[str, Counter[int]]:
        """How many pages of each kind had each number of records."""
        kinds: dict[str, Counter[int]] = defaultdict(Counter)
        for page, records in zip(self._settled["page"].to_pylist(), self._settled["records"].to_pylist(), strict=True):
            for kind in self._kinds(page):
                kinds[kind][records or 0] += 1
        return kinds

    def _kinds(self, page: str) -> set[str]:
        return self._positions.get(page) or {_name_shape(page)}


def _name_shape(page: str) -> str:
    """Alike for item/12.html and item/red-cap-7.html, but not for about.html or item/index.html."""
    folder, _, name = page.rstrip("/").rpartition("/")
    return f"{re.sub(r'[0-9]+', '9', folder)}/{'9' if re.search('[0-9]', name) else 'a'}"
