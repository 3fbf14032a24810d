"""What each page of a site is for, by its records and by the links that the last crawl saw."""

from collections.abc import Iterable

from untemplate.engine.crawl.classes import PageClass, classify_pages
from untemplate.warehouse.visits import load_visits
from untemplate.warehouse.workspace import Workspace


def page_classes(workspace: Workspace, site: str, pages: Iterable[tuple[str, str | None, int]]) -> dict[str, PageClass]:
    """`pages` gives each page's name, template and number of records."""
    return classify_pages(pages, lambda: load_visits(workspace, site)[0])
