"""One site's saved pages, for teaching."""

from contextlib import suppress

import pyarrow.compute as pc

from untemplate.engine.page.document import BadPage
from untemplate.review.desk import Desk
from untemplate.review.learner import ShownPage
from untemplate.review.teach import clicks
from untemplate.schemas.errors import InputError
from untemplate.schemas.records import Page
from untemplate.warehouse.pages import PageStore, read_page, sample_rank

LISTED_PAGES = 30
# Only a bound on the work of ranking names.
MOST_RANKED = 25_000
# Enough to tell a label from the start of a title.
PAGES_COMPARED = 3


class SitePages:
    def __init__(self, desk: Desk, site: str) -> None:
        if desk.published().site(site).get("kind") != "pages":
            raise InputError(f'"{site}" is not a site with saved pages.')
        self._workspace, self._site = desk.workspace, site

    def names(self, part: str = "") -> list[str]:
        """Some of them, in the order of the learning sample."""
        index = PageStore(self._workspace, self._site).index()
        found = pc.and_(pc.is_valid(index["shard"]), pc.match_substring(index["page"], part, ignore_case=True))
        return sorted(index.filter(found)["page"][:MOST_RANKED].to_pylist(), key=sample_rank)[:LISTED_PAGES]

    def page(self, name: str) -> Page:
        if (page := read_page(self._workspace, self._site, name)) is None:
            raise InputError(f'"{self._site}" has no saved page "{name}".')
        return page

    def shown(self, name: str) -> ShownPage:
        try:
            return ShownPage(self.page(name))
        except BadPage as error:
            raise InputError(f"{name} cannot be read ({error}). Take another page.") from None

    def choices(self, name: str, element: int, text: str) -> list[str]:
        page, others = self.shown(name), []
        if page.is_json:
            return clicks.json_choices(page.tree, element)
        for other in [other for other in self.names() if other != name][:PAGES_COMPARED]:
            with suppress(InputError):
                others.append(self.shown(other).tree)
        return clicks.choices(page.tree, element, text, others)
