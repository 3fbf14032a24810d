"""From a page's bytes to a tree, or to the reason why there is none."""

import codecs
import re
from itertools import islice

import numpy as np
from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode
from w3lib.encoding import html_encoding, html_to_unicode, http_content_type_encoding

from untemplate.engine.page import mhtml
from untemplate.engine.page.assembly import assemble, was_assembled
from untemplate.engine.page.endings import MAX_DEPTH, SNIFFED, breaks_off, nests_too_deep
from untemplate.engine.page.errors import BadPage
from untemplate.engine.page.replies import as_script, json_in, starts_like_json

__all__ = ["MAX_DEPTH", "MAX_PAGE_BYTES", "NOT_A_PAGE", "BadPage", "as_written", "decode", "parse"]

# A tree takes about 25 times its page's size in memory.
MAX_PAGE_BYTES = 20_000_000
# Up to this many tags parse in a fraction of a second however they nest; more are measured before parsing.
QUICK_TAGS = 10_000
# Hardly any page is deeper, and looking for this depth first is far cheaper than looking for the limit.
USUAL_DEPTH = 64
# Text has next to no control characters; compressed data and images have one in ten.
BINARY_SHARE = 0.02
NOT_A_PAGE = "binary: not HTML"

_CONTROLS = bytes([*range(0x09), *range(0x0E, 0x1B), *range(0x1C, 0x20)])
_STARTS_WITH_TAG = re.compile(rb"(?:\xef\xbb\xbf)?\s*+<").match
# Siblings are equally deep, so only the first of them is asked.
_TOO_DEEP = "*>" * MAX_DEPTH + ":first-child"
_NO_EVENTS = int(LexborDocumentOptions.WO_EVENTS)


def decode(body: bytes | str, content_type: str | None = None) -> str:
    """The page's HTML or JSON as text. An MHTML file that cannot be unpacked has none."""
    try:
        return _decoded(body, content_type)
    except BadPage:
        return ""


def _decoded(body: bytes | str, content_type: str | None) -> str:
    if isinstance(body, str):
        if not mhtml.is_mhtml(body[: mhtml.LONGEST_HEADERS].encode(errors="replace")):
            return body.removeprefix("\ufeff")
        body = body.encode(errors="replace")
    if mhtml.is_mhtml(body):
        return mhtml.unpack(body)
    is_json = starts_like_json(body[:SNIFFED].decode("latin-1")) and not body[-SNIFFED:].rstrip().endswith(b">")
    if is_json and not http_content_type_encoding(content_type):
        content_type = "application/json; charset=utf-8"  # a <meta> within one of its strings says nothing of it
    return html_to_unicode(content_type, body)[1]


def parse(body: bytes | str, content_type: str | None = None) -> LexborHTMLParser:
    """The tree of an HTML page, an MHTML file or a JSON reply. Its content decides which, not its name or type."""
    if len(body) > MAX_PAGE_BYTES:
        raise BadPage(f"oversized: more than {MAX_PAGE_BYTES // 1_000_000} MB")
    if isinstance(body, bytes) and _is_whole_utf8_markup(body, content_type):
        markup = body.removeprefix(codecs.BOM_UTF8)
        _refuse_binary(markup[: 4 * SNIFFED].decode(errors="replace"))
        return _within_depth(markup)
    text = _decoded(body, content_type)
    if not text or text.isspace():
        raise BadPage("empty")
    _refuse_binary(text)
    if (source := json_in(text)) is not None:
        return _tree(f"<!doctype html>{as_script(source)}")
    if not text[-SNIFFED:].rstrip().endswith(">") and breaks_off(text):
        raise BadPage("truncated: it breaks off before the end of the document")
    return _within_depth(text.encode(errors="ignore"))


def _is_whole_utf8_markup(body: bytes, content_type: str | None) -> bool:
    """Most pages are, and Lexbor reads those as they stand. To decode one would cost a fifth as much as to parse it."""
    is_markup = _STARTS_WITH_TAG(body) and body[-SNIFFED:].rstrip().endswith(b">")
    return bool(is_markup) and html_encoding(content_type, body) == "utf-8"


def _refuse_binary(text: str) -> None:
    start = text[:SNIFFED]
    encoded = start.encode(errors="replace")
    controls = len(encoded) - len(encoded.translate(None, _CONTROLS))
    if start.startswith("%PDF-") or controls > BINARY_SHARE * len(start):
        raise BadPage(NOT_A_PAGE)


def _within_depth(markup: bytes) -> LexborHTMLParser:
    tags = np.count_nonzero(np.frombuffer(markup, np.uint8) == ord("<"))  # twice as fast as `count`
    if tags <= QUICK_TAGS or not nests_too_deep(markup.decode(errors="replace")):
        tree = _tree(markup)
        assemble(tree)
        if tags <= MAX_DEPTH or not _is_too_deep(tree):
            return tree
    raise BadPage(f"too deep: elements nest more than {MAX_DEPTH:,} levels")


def _is_too_deep(tree: LexborHTMLParser) -> bool:
    """Such a page has a long run of elements that are all deeper than usual, so a few samples cannot miss it."""
    step = MAX_DEPTH - USUAL_DEPTH
    samples = islice(tree.root.traverse(), step, None, step) if tree.root else ()
    return any(map(_is_deeper_than_usual, samples)) and tree.css_first(_TOO_DEEP) is not None


def _is_deeper_than_usual(node: LexborNode) -> bool:
    for _ in range(USUAL_DEPTH):
        if (parent := node.parent) is None:
            return False
        node = parent
    return True


def as_written(tree: LexborHTMLParser) -> LexborHTMLParser:
    """The tree before it was assembled."""
    return _tree(tree.raw_html) if was_assembled(tree) else tree


def _tree(markup: str | bytes) -> LexborHTMLParser:
    return LexborHTMLParser(markup, options=_NO_EVENTS)
