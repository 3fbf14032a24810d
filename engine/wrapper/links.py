"""Which page a list's row leads to, among the pages that a site has stored."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from urllib.parse import unquote, urlsplit

from untemplate.engine.page.addresses import is_absolute, resolve
from untemplate.engine.page.data.nodes import DataNode
from untemplate.engine.page.tree import Node, lineage, overlap
from untemplate.engine.wrapper.page_rows import PageRows

# A row's other links lead to people, categories and actions. Its own is among the first few.
MOST_LINKS = 6

_JSON_LINKS = ("url", "link", "href")
_FILE_END = re.compile(r"(?:/index)?(?:\.[sx]?html?)?/*$", re.IGNORECASE)


def row_links(page_rows: PageRows, row: int, name: Node) -> list[str]:
    """The link on the row's name or, if its name is no link, the row's other links."""
    start = page_rows.starts[row]
    if isinstance(start, DataNode):
        links = [node.text() for node in start.traverse() if node.key.lower() in _JSON_LINKS]
    else:
        anchors = [anchor for part in page_rows.elements(row) for anchor in part.css("a[href]")]
        anchors += [above for above in lineage(start) if above.tag == "a"][:1]
        on_name = [anchor for anchor in anchors if overlap(anchor, name)]
        links = [anchor.attrs.sget("href") for anchor in on_name or anchors]
    base = page_rows.view.base()
    return [resolve(base, link.strip()) for link in dict.fromkeys(links) if link.strip()[:1] not in ("", "#")][
        :MOST_LINKS
    ]


def _parts(address: str) -> tuple[str, str, str]:
    """The host, the path without what saving a page adds to it, and the query."""
    try:
        url = urlsplit(address)
    except ValueError:
        return "", "", ""
    path = _FILE_END.sub("", posixpath.normpath("/" + unquote(url.path).lstrip("/")))
    return (url.hostname or "").removeprefix("www."), path, _FILE_END.sub("", unquote(url.query))


class LinkTargets:
    """The pages that give one record each, by every address that a link to them might use."""

    def __init__(self, pages: Iterable[tuple[str, Sequence[str]]]) -> None:
        """Each page's name, with the URLs that it is known by."""
        self._by_url: dict[tuple[str, str, str], set[str]] = defaultdict(set)
        self._by_end: dict[tuple[str, str], set[str]] = defaultdict(set)
        self._hosts: set[str] = set()
        for name, addresses in pages:
            for host, path, query in map(_parts, [*addresses, name] if is_absolute(name) else addresses):
                self._by_url[host, path, query].add(name)
                self._by_end[path, query].add(name)
                self._hosts.add(host)
            if not is_absolute(name):
                _, path, query = _parts("/" + name.replace("%", "%25").replace("#", "%23"))
                self._by_url["", path, query].add(name)
                for end in _ends(path):
                    self._by_end[end, query].add(name)

    def find(self, page: str, links: Sequence[str]) -> str | None:
        return next(filter(None, (self._target(page, link) for link in links)), None)

    def _target(self, page: str, link: str) -> str | None:
        is_within = not is_absolute(link) and not link.startswith("/")
        folder = page if link.startswith("?") else posixpath.dirname(page) + "/"
        host, path, query = _parts(f"/{folder}{link}" if is_within and ":" not in link.partition("/")[0] else link)
        if host and self._hosts and host not in self._hosts:
            return None
        # A query may only say where the link was. Files are often saved under the end of their address alone.
        for asked in dict.fromkeys([query, ""]):
            found = [self._by_url.get((host, path, asked)), self._by_end.get((path, asked))]
            found += [
                self._by_url.get(("", end, asked)) or self._by_end.get((end, asked))
                for end in _ends(path)[1:]
                if not self._hosts
            ]
            if names := next(filter(None, found), None):
                return next(iter(names)) if len(names) == 1 else None
        return None


def _ends(path: str) -> list[str]:
    steps = path.split("/")[1:]
    return ["/" + "/".join(steps[at:]) for at in range(len(steps))]
