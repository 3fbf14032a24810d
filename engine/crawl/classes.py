"""What each page is for."""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Mapping
from typing import Literal

from untemplate.engine.crawl import urls
from untemplate.engine.crawl.links import Link
from untemplate.engine.crawl.outline import CrawlOutline
from untemplate.engine.crawl.visits import Visit

PageClass = Literal["navigation", "list", "detail", "off-topic"]

# A link on more than this share of the pages is in the site's menu, and says nothing about the page it is on.
MENU_SHARE = 0.5
SMALLEST_MENU = 5
# A page is a list when this share of its other links go to records; an article may link to one or two.
LIST_SHARE = 0.5


def classify_pages(
    pages: Iterable[tuple[str, str | None, int]], load_visits: Callable[[], Mapping[str, Visit]]
) -> dict[str, PageClass]:
    """`pages` gives each page's name, template and number of records. Links are known for crawled sites only."""
    rows = list(pages)
    list_templates = {template for _, template, records in rows if records > 1}
    classes: dict[str, PageClass] = {
        page: "off-topic" if not records else "list" if template in list_templates else "detail"
        for page, template, records in rows
    }
    if "off-topic" not in classes.values():
        return classes
    links = _links(load_visits())
    linked = Counter(link.url for found in links.values() for link in found)
    menu = {url for url, count in linked.items() if count > max(SMALLEST_MENU, MENU_SHARE * len(links))}
    for page, found in links.items():
        own = [link.url for link in found if link.url not in menu and not link.paging]
        details = sum(classes.get(url) == "detail" for url in own)
        if classes.get(page) == "off-topic" and details and details >= LIST_SHARE * len(own):
            classes[page] = "list"
    # Navigation is the way in: the pages by which the shortest paths from the start reach the lists, and the
    # records that no list has.
    parents = _shortest_paths(links)
    listed = {link.url for page, found in links.items() if classes.get(page) == "list" for link in found}
    for page in [page for page, kind in classes.items() if kind == "list" or (kind == "detail" and page not in listed)]:
        step = parents.get(page)
        while step and classes.get(step) == "off-topic":
            classes[step] = "navigation"
            step = parents.get(step)
    return classes


def _links(visits: Mapping[str, Visit]) -> dict[str, list[Link]]:
    """The links between the crawled pages, through redirects, in the order of the crawl."""
    names = {urls.identity(page): visit.redirect or page for page, visit in visits.items()}
    return {
        page: [
            link._replace(url=name)
            for link in CrawlOutline.unpack(visit.outline).links
            if (name := names.get(urls.identity(link.url)))
        ]
        for page, visit in visits.items()
        if visit.outline
    }


def _shortest_paths(links: dict[str, list[Link]]) -> dict[str, str | None]:
    parents: dict[str, str | None] = {}
    for start in links:
        queue = deque([] if start in parents else [start])
        parents.setdefault(start, None)
        while queue:
            page = queue.popleft()
            for link in links.get(page, ()):
                if link.url not in parents:
                    parents[link.url] = page
                    queue.append(link.url)
    return parents
