"""Where a crawl stopped although a list goes on."""

from collections.abc import Collection

from untemplate.engine.crawl.api.listing import unfinished
from untemplate.engine.crawl.crawler import Crawler
from untemplate.engine.crawl.http.fetcher import FORBIDDEN
from untemplate.engine.crawl.links import ONWARD

OUT_OF_PAGES = "the crawl stopped at max_pages"
# Of each kind. `pages` has the rest.
MOST_NAMED = 3


def rows_left(crawler: Crawler, stored: Collection[str]) -> list[str]:
    """A sentence for each list."""
    crawler.answers.pager.stop(OUT_OF_PAGES)
    rendered = [f"{page} goes on, but {why}." for page, why in crawler.answers.cut_short.items()]
    sentences = []
    for kind in (unfinished(crawler.answers.pager.listings), rendered, _unread_links(crawler, stored)):
        sentences += kind[:MOST_NAMED]
        if len(kind) > MOST_NAMED:
            sentences.append(f"{len(kind) - MOST_NAMED:,} more lists are cut short as well.")
    return sentences


def _unread_links(crawler: Crawler, stored: Collection[str]) -> list[str]:
    """Of pagers. A stored page that fails keeps its rows, and has an alert of its own."""
    sentences: dict[str, str] = {}
    for item in crawler.frontier.known.values():
        page = item.request.page
        is_of_api = item.link.position == ONWARD and item.request.expects != "view"
        if not item.first_page or is_of_api or item.suspect or page in stored:
            continue
        visit = crawler.answers.visits.get(page)
        if item.state == "waiting":
            why = OUT_OF_PAGES
        elif visit and visit.reason and (visit.status in ("failed", "blocked") or visit.reason == FORBIDDEN):
            why = visit.reason
        else:
            continue
        first = item.first_page.request.page
        sentences.setdefault(first, f"{first} goes on at {page}, which was not read: {why}.")
    return list(sentences.values())
