"""What the crawler needs to know of a page. It outlives the body, so a page that answers 304 need not be read again."""

import json
import re
import zlib
from dataclasses import dataclass, field
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from untemplate.engine.crawl import urls
from untemplate.engine.crawl.forms.reading import NEXT_WORDS, Form, read_forms
from untemplate.engine.crawl.frontier.novelty import text_phrases
from untemplate.engine.crawl.http import charsets
from untemplate.engine.crawl.http.exchange import Fetched
from untemplate.engine.crawl.http.replies import next_links, refresh_target
from untemplate.engine.crawl.http.walls import BARE_CHARACTERS, page_wall

# Enough to tell a menu from a list of results, and few enough to be the same from page to page.
POSITION_DEPTH = 4
ANCHOR_CHARACTERS = 120

Record = dict[str, list[str]]

_LINKS = "a[href], area[href], link[rel~=next i][href], frame[src], iframe[src], option[value*='/'], option[value^='?']"
_ABSOLUTE = re.compile(r"(https?:)?//[^/?#\\\s]+(?![^/?#\\])")
_OPTION_URL = re.compile(r"https?://|[/?]")
_PAGE_NUMBER = re.compile(r"\W*(page\s*|第)?\d{1,5}\s*页?\W*", re.IGNORECASE)
_DIGITS = re.compile(r"\d+")
_LANGUAGE = re.compile(r"[a-z]{2,3}\b")


class Link(NamedTuple):
    url: str
    anchor: str = ""
    position: str = ""
    paging: bool = False  # to another page of the same list


@dataclass
class Outline:
    links: list[Link] = field(default_factory=list)
    other_hosts: list[str] = field(default_factory=list)  # that it links to, and the crawl may not visit
    forms: list[Form] = field(default_factory=list)
    records: list[Record] = field(default_factory=list)
    phrases: list[int] = field(default_factory=list)  # checksums of its runs of text, apart from its URL and pager
    text_checksum: int = 0
    headline: str = ""
    canonical: str | None = None
    wall: str | None = None
    shell: bool = False

    def pack(self) -> bytes:
        return zlib.compress(json.dumps(vars(self)).encode(), 1)

    @classmethod
    def unpack(cls, packed: bytes) -> "Outline":
        outline = cls(**json.loads(zlib.decompress(packed)))
        outline.links = [Link(*link) for link in outline.links]
        outline.forms = [Form(*form) for form in outline.forms]
        return outline


def outline_page(
    fetched: Fetched, tree: LexborHTMLParser, scope: urls.Scope, *, forms: bool
) -> tuple[Outline, list[str]]:
    """The outline, without records, and the visible runs of text. Strips the tree of its scripts."""
    encoding = charsets.of_urls(fetched)
    base = fetched.page
    if declared := tree.css_first("base[href]"):
        base = urls.resolve(base, declared.attrs.get("href") or "", encoding) or base
    outline = Outline(*_links(fetched, tree, base, encoding, scope))
    if canonical := tree.css_first("link[rel~=canonical i][href]"):
        outline.canonical = urls.resolve(base, canonical.attrs.get("href") or "", encoding)
    if forms:
        outline.forms = read_forms(tree, fetched.page, base, encoding)
    title = node.text(strip=True) if (node := tree.css_first("title")) else ""
    outline.headline = node.text(separator=" ", strip=True) if (node := tree.css_first("h1")) else title

    scripted = tree.css_first("script:not([type*=json])") is not None
    tree.strip_tags(["script", "style", "noscript", "template"])
    runs = [run for run in tree.body.text(separator="\0", strip=True).split("\0") if run] if tree.body else []
    text = "\0".join(runs)
    outline.text_checksum = zlib.crc32(text.encode())
    pager = (link.anchor for link in outline.links if link.paging)
    place = " ".join([fetched.page.removeprefix(urls.origin(fetched.page)), *pager])
    outline.phrases = text_phrases(runs, place, _language(tree))
    outline.wall = page_wall(tree, fetched.page, title, " ".join(runs))
    outline.shell = scripted and len(text) < BARE_CHARACTERS and len(runs) <= 2 and not outline.links
    return outline, runs


def _language(tree: LexborHTMLParser) -> str:
    declared = _LANGUAGE.match((tree.root.attrs.get("lang") or "").lower()) if tree.root else None
    return declared[0] if declared else ""


def _links(
    fetched: Fetched, tree: LexborHTMLParser, base: str, encoding: str, scope: urls.Scope
) -> tuple[list[Link], list[str]]:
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
