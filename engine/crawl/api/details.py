"""The links from the rows of a JSON list to their own pages."""

from collections.abc import Sequence
from typing import Any

from untemplate.engine.crawl import urls
from untemplate.engine.crawl.api.rows import leaves, plain
from untemplate.engine.crawl.links import Link

# The position of links from rows.
ROW = "json row"
_LINK_NAMES = ("url", "link", "href")


def detail_links(rows: Sequence[Any], page: str) -> list[Link]:
    """Of each row, the outermost link. Those further in lead to its author, its picture and the like."""
    links = []
    for row in rows:
        found = [(len(path), value) for path, value in leaves(row) if _is_link(path[-1], value)]
        if found and (url := urls.resolve(page, min(found, key=lambda link: link[0])[1])):
            links.append(Link(urls.keep_references(url, page), "", ROW))
    return links


def row_width(rows: Sequence[Any]) -> int:
    """The most values that a row has, apart from its id and links."""
    widths = (
        sum(plain(path[-1]) != "id" and not _is_link(path[-1], value) for path, value in leaves(row)) for row in rows
    )
    return max(widths, default=0)


def _is_link(name: str | int, value: Any) -> bool:
    return plain(name) in _LINK_NAMES and isinstance(value, str) and value.startswith(("/", "http://", "https://"))
