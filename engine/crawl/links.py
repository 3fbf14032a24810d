"""The links of a page: where each leads, what it says and where it stands."""

import re
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from untemplate.engine.crawl import urls
from untemplate.engine.crawl.http.exchange import Fetched
from untemplate.engine.crawl.http.replies import next_links, refresh_target

# Enough to tell a menu from a list of results, and few enough to be the same from page to page.
POSITION_DEPTH = 4
ANCHOR_CHARACTERS = 120
# The position of a link that the page does not have, but that the crawler made to its next page.
ONWARD = "onward"

NEXT_WORDS = re.compile(
    r"\W*(next( page| \d+| results)?|(show |load )?more( results)?|older|weiter|suivante?|siguiente"
    r"|下一?[页頁]|后页|次へ)\W*|[>›»→]+",
    re.IGNORECASE,
)
_LINKS = "a[href], area[href], link[rel~=next i][href], frame[src], iframe[src], option[value*='/'], option[value^='?']"
_ABSOLUTE = re.compile(r"(https?:)?//[^/?#\\\s]+(?![^/?#\\])")
_OPTION_URL = re.compile(r"https?://|[/?]")
_PAGE_NUMBER = re.compile(r"\W*(page\s*|第)?\d{1,5}\s*页?\W*", re.IGNORECASE)
_DIGITS = re.compile(r"\d+")


class Link(NamedTuple):
    url: str
    anchor: str = ""
    position: str = ""
    paging: bool = False  # to another page of the same list


def read_links(
    fetched: Fetched, tree: LexborHTMLParser, base: str, encoding: str, scope: urls.SiteScope
) -> tuple[list[Link], list[str]]:
    """The links that a crawl might follow, and the other hosts that the page links to."""
    onward = (urls.resolve(fetched.page, href) for href in next_links(fetched.headers.get("link", "")))
    found = [Link(url, "", "header", True) for url in onward if url]
    refreshes = [node.attrs.get("content") or "" for node in tree.css("meta[http-equiv=refresh i]")]
    moves = map(refresh_target, [fetched.headers.get("refresh", ""), *refreshes])
    found += [Link(href, "", "refresh") for href in moves if href]
    steps: dict[int, tuple[str, ...]] = {}
    other_hosts: set[str] = set()
    for node in tree.css(_LINKS):
        attributes = node.attributes
        href = attributes.get("href") or attributes.get("src") or attributes.get("value") or ""
        if node.tag == "option" and not _OPTION_URL.match(href):
            continue
        # Resolving a link is the costly step, and its host alone is quick to see.
        start = _ABSOLUTE.match(href)
        if start and (home := urls.resolve(base, start[0])) and not scope.allows_host(home):
            other_hosts.add(urls.host_of(home))
            continue
        anchor = node.text(separator=" ", strip=True)[:ANCHOR_CHARACTERS].strip() or attributes.get("title") or ""
        paging = (
            "next" in (attributes.get("rel") or "").lower()
            or NEXT_WORDS.fullmatch(anchor)
            or _PAGE_NUMBER.fullmatch(anchor)
        )
        found.append(Link(href, anchor, ">".join(_steps(node, steps, POSITION_DEPTH)), bool(paging)))
    links: dict[str, Link] = {}
    for link in found:
        url = urls.resolve(base, link.url, encoding)
        # A picture and a title often link to the same page, and the title says more.
        if url and url != fetched.page and not (url in links and links[url].anchor):
            links[url] = Link(url, *link[1:])
    return list(links.values()), sorted(other_hosts)


def _steps(node: LexborNode | None, known: dict[int, tuple[str, ...]], depth: int) -> tuple[str, ...]:
    """The tag and first class of a node and its nearest ancestors."""
    if node is None or depth == 0 or not node.is_element_node:
        return ()
    if len(known.get(node.mem_id, ())) < depth:
        name = (node.attrs.get("class") or "").strip().partition(" ")[0]
        known[node.mem_id] = (*_steps(node.parent, known, depth - 1), f"{node.tag}.{_DIGITS.sub('', name)}")
    return known[node.mem_id][-depth:]
