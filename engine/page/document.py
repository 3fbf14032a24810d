"""From a page's bytes to a tree, or to the reason why there is none."""

import re
from collections import Counter

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser
from w3lib.encoding import html_to_unicode

# A tree takes about 25 times its page's size in memory.
MAX_PAGE_BYTES = 20_000_000
# Parsing time grows with the square of the depth.
MAX_DEPTH = 1_000
# Up to this many tags parse in a fraction of a second however they nest; more are measured before parsing.
QUICK_TAGS = 10_000
# Hardly any page is deeper, and asking for this depth first is far cheaper than asking for the limit.
USUAL_DEPTH = 48
# Text has next to no control characters; compressed data and images have one in ten.
BINARY_SHARE = 0.02
SNIFFED = 1_024

_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_DOCUMENT_START = re.compile(r"<(?:!doctype|html|head|body)\b", re.IGNORECASE)
_DOCUMENT_END = re.compile(r"</(?:html|body)", re.IGNORECASE)
_TAG = re.compile(
    r"<!--.*?(?:-->|\Z)|<(script|style|textarea)\b.*?(?:</\1|\Z)|<(/?)([a-z][^\s/<>]*)(?:[^<>]*(/)>)?",
    re.IGNORECASE | re.DOTALL,
)
_VOID = {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "param", "source", "track", "wbr"}
_CLOSED_BY_TWIN = {"a", "dd", "dt", "li", "option", "p", "td", "th", "tr"}
_SHIELDS = {"dl", "ol", "table", "ul"}
# Siblings are equally deep, so only the first of them is asked.
_DEEPER_THAN_USUAL, _TOO_DEEP = ("*>" * depth + ":first-child" for depth in (USUAL_DEPTH, MAX_DEPTH))

# glibc hands each freed tree back to the system and asks for it again, which costs half as much as extraction.
# Once a block this large has been freed, it keeps twice that for reuse.
bytes(30 << 20)


class BadPage(Exception):
    """A page that cannot be read. Its text is the reason."""


def decode(body: bytes | str, content_type: str | None = None) -> str:
    return body.removeprefix("\ufeff") if isinstance(body, str) else html_to_unicode(content_type, body)[1]


def parse(body: bytes | str, content_type: str | None = None) -> LexborHTMLParser:
    if len(body) > MAX_PAGE_BYTES:
        raise BadPage(f"oversized: more than {MAX_PAGE_BYTES // 1_000_000} MB")
    html = decode(body, content_type)
    if not html or html.isspace():
        raise BadPage("empty")
    start = html[:SNIFFED]
    if start.startswith("%PDF-") or len(_CONTROL.findall(start)) > BINARY_SHARE * len(start):
        raise BadPage("binary: not HTML")
    if not html[-SNIFFED:].rstrip().endswith(">") and _DOCUMENT_START.search(start) and not _DOCUMENT_END.search(html):
        raise BadPage("truncated: it breaks off before the end of the document")
    tags = html.count("<")
    if tags <= QUICK_TAGS or not _nests_too_deep(html):
        tree = LexborHTMLParser(html, options=LexborDocumentOptions.WO_EVENTS)
        few = tags <= MAX_DEPTH or (tags <= 2 * MAX_DEPTH and tags - html.count("</") <= MAX_DEPTH)
        if few or not (tree.css_first(_DEEPER_THAN_USUAL) and tree.css_first(_TOO_DEEP)):
            return tree
    raise BadPage(f"too deep: elements nest more than {MAX_DEPTH:,} levels")


def _nests_too_deep(html: str) -> bool:
    """Follow the open elements roughly as the parser would, in linear time."""
    stack: list[str] = []
    open_now: Counter[str] = Counter()
    for tag in _TAG.finditer(html):
        _, closing, name, slash = tag.groups()
        if not name or (name := name.lower()) in _VOID or (slash and open_now["svg"]):
            continue
        if open_now[name] and (closing or (name in _CLOSED_BY_TWIN and _unshielded(stack, name))):
            while (last := stack.pop()) != name:
                open_now[last] -= 1
            open_now[name] -= 1
        if not closing:
            stack.append(name)
            open_now[name] += 1
            if len(stack) > MAX_DEPTH:
                return True
    return False


def _unshielded(stack: list[str], name: str) -> bool:
    return next(tag for tag in reversed(stack) if tag == name or tag in _SHIELDS) == name
