"""From a page's bytes to a tree, or to the reason why there is none."""

import codecs
import re

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser
from w3lib.encoding import html_to_unicode, http_content_type_encoding

from untemplate.engine.page import mhtml
from untemplate.engine.page.assembly import assemble, was_assembled
from untemplate.engine.page.endings import MAX_DEPTH, SNIFFED, breaks_off, nests_too_deep
from untemplate.engine.page.errors import BadPage
from untemplate.engine.page.replies import as_script, json_in, starts_like_json

__all__ = ["MAX_DEPTH", "MAX_PAGE_BYTES", "BadPage", "as_written", "decode", "parse"]

# A tree takes about 25 times its page's size in memory.
MAX_PAGE_BYTES = 20_000_000
# Up to this many tags parse in a fraction of a second however they nest; more are measured before parsing.
QUICK_TAGS = 10_000
# Hardly any page is deeper, and asking for this depth first is far cheaper than asking for the limit.
USUAL_DEPTH = 48
# Text has next to no control characters; compressed data and images have one in ten.
BINARY_SHARE = 0.02

_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
# Siblings are equally deep, so only the first of them is asked.
_DEEPER_THAN_USUAL, _TOO_DEEP = ("*>" * depth + ":first-child" for depth in (USUAL_DEPTH, MAX_DEPTH))

# glibc hands each freed tree back to the system and asks for it again, which costs half as much as extraction.
# Once a block this large has been freed, it keeps twice that for reuse.
bytes(30 << 20)


def decode(body: bytes | str, content_type: str | None = None) -> str:
    """The page's HTML or JSON as text. An MHTML file that cannot be unpacked has none."""
    try:
        return _decoded(body, content_type)[1]
    except BadPage:
        return ""


def _decoded(body: bytes | str, content_type: str | None) -> tuple[str | None, str]:
    """The text, and the encoding if the body is nothing but that text."""
    if isinstance(body, str):
        if not mhtml.is_mhtml(body[: mhtml.LONGEST_HEADERS].encode(errors="replace")):
            return None, body.removeprefix("\ufeff")
        body = body.encode(errors="replace")
    if mhtml.is_mhtml(body):
        return None, mhtml.unpack(body)
    is_json = starts_like_json(body[:SNIFFED].decode("latin-1")) and not body[-SNIFFED:].rstrip().endswith(b">")
    if is_json and not http_content_type_encoding(content_type):
        content_type = "application/json; charset=utf-8"  # a <meta> within one of its strings says nothing of it
    return html_to_unicode(content_type, body)


def parse(body: bytes | str, content_type: str | None = None) -> LexborHTMLParser:
    """The tree of an HTML page, an MHTML file or a JSON reply. Its content decides which, not its name or type."""
    if len(body) > MAX_PAGE_BYTES:
        raise BadPage(f"oversized: more than {MAX_PAGE_BYTES // 1_000_000} MB")
    encoding, text = _decoded(body, content_type)
    if not text or text.isspace():
        raise BadPage("empty")
    start = text[:SNIFFED]
    if start.startswith("%PDF-") or len(_CONTROL.findall(start)) > BINARY_SHARE * len(start):
        raise BadPage("binary: not HTML")
    if (source := json_in(text)) is not None:
        return _tree(f"<!doctype html>{as_script(source)}")
    if not text[-SNIFFED:].rstrip().endswith(">") and breaks_off(text):
        raise BadPage("truncated: it breaks off before the end of the document")
    tags = text.count("<")
    if tags <= QUICK_TAGS or not nests_too_deep(text):
        # Most pages are sound UTF-8 already, and to encode one again costs a fifth as much as to parse it.
        is_ready = encoding == "utf-8" and "\ufffd" not in text and body[:3] != codecs.BOM_UTF8
        tree = _tree(body if is_ready else text)
        assemble(tree)
        if tags <= MAX_DEPTH or not (tree.css_first(_DEEPER_THAN_USUAL) and tree.css_first(_TOO_DEEP)):
            return tree
    raise BadPage(f"too deep: elements nest more than {MAX_DEPTH:,} levels")


def as_written(tree: LexborHTMLParser) -> LexborHTMLParser:
    """The tree before it was assembled."""
    return _tree(tree.raw_html) if was_assembled(tree) else tree


def _tree(markup: str | bytes) -> LexborHTMLParser:
    return LexborHTMLParser(markup, options=LexborDocumentOptions.WO_EVENTS)
