"""What the crawler needs to know of a page. It outlives the body, so a page that answers 304 need not be read again."""

import json
import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field

from selectolax.lexbor import LexborHTMLParser

from untemplate.engine.crawl import urls
from untemplate.engine.crawl.api.details import detail_links, row_width
from untemplate.engine.crawl.api.envelope import Envelope, read_envelope
from untemplate.engine.crawl.api.rows import rows_at, texts
from untemplate.engine.crawl.forms.reading import Form, read_forms
from untemplate.engine.crawl.frontier.novelty import text_phrases
from untemplate.engine.crawl.http import charsets
from untemplate.engine.crawl.http.exchange import Fetched
from untemplate.engine.crawl.http.walls import BARE_CHARACTERS, page_wall
from untemplate.engine.crawl.links import Link, read_links
from untemplate.engine.page.replies import DECODER

Record = dict[str, list[str]]

_LANGUAGE = re.compile(r"[a-z]{2,3}\b")


@dataclass
class CrawlOutline:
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
    envelope: Envelope | None = None  # of a JSON reply
    row_width: int = 0  # of a JSON reply: the most values in one of its rows
    first_page: str | None = None  # of the list that it is a part of, if it can only be reached by paging from there

    def pack(self) -> bytes:
        return zlib.compress(json.dumps(vars(self), default=vars).encode(), 1)

    @classmethod
    def unpack(cls, packed: bytes) -> "CrawlOutline":
        outline = cls(**json.loads(zlib.decompress(packed)))
        outline.links = [Link(*link) for link in outline.links]
        outline.forms = [Form(*form) for form in outline.forms]
        if isinstance(outline.envelope, dict):
            outline.envelope = Envelope(**outline.envelope)
        return outline


def outline_page(
    fetched: Fetched, tree: LexborHTMLParser, scope: urls.SiteScope, *, forms: bool
) -> tuple[CrawlOutline, list[str]]:
    """The outline, without records, and the visible runs of text. Strips the tree of its scripts."""
    encoding = charsets.of_urls(fetched)
    base = fetched.page
    if declared := tree.css_first("base[href]"):
        base = urls.resolve(base, declared.attrs.get("href") or "", encoding) or base
    outline = CrawlOutline(*read_links(fetched, tree, base, encoding, scope))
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


def outline_reply(
    fetched: Fetched, source: str, rows_path: Sequence[str | int] | None
) -> tuple[CrawlOutline, list[str]]:
    """As `outline_page`, for the JSON text of a reply. `rows_path` is where the page before it had its rows."""
    document = DECODER.decode(source)
    envelope = read_envelope(document, fetched.headers, rows_path)
    rows = [] if envelope.rows_path is None else rows_at(document, envelope.rows_path) or []
    runs = texts(document)
    outline = CrawlOutline(detail_links(rows, fetched.page), envelope=envelope, row_width=row_width(rows))
    outline.text_checksum = zlib.crc32(source.encode(errors="replace"))
    outline.phrases = envelope.rows or [outline.text_checksum]
    return outline, runs


def _language(tree: LexborHTMLParser) -> str:
    declared = _LANGUAGE.match((tree.root.attrs.get("lang") or "").lower()) if tree.root else None
    return declared[0] if declared else ""
