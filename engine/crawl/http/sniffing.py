"""Telling sitemaps and JSON from HTML by their content, since servers label them in all sorts of ways."""

import re

from untemplate.engine.crawl.http.compression import GZIP_START
from untemplate.engine.page.replies import starts_like_json

# The limit of the sitemap protocol.
MAX_SITEMAP_BYTES = 50 * 1024 * 1024
# Room for the comments and the style sheet before the root element.
PROLOG_BYTES = 16 * 1024

_ROOTS = ("urlset", "sitemapindex", "rss", "feed", "rdf")
_COMMENT_OR_ROOT = re.compile(
    rf"<!--.*?(?:-->|\Z)|<(?:!doctype\s+)?(?:[\w.-]+:)?({'|'.join(_ROOTS)}|html|head|body)[\s/>\[]",
    re.IGNORECASE | re.DOTALL,
)
URL_LINE = re.compile(r"\s*https?://", re.IGNORECASE)


def is_json(body: bytes) -> bool:
    return starts_like_json(_start(body)) and not body[-PROLOG_BYTES:].rstrip().endswith(b">")


def is_sitemap(body: bytes) -> bool:
    if body.startswith(GZIP_START):
        return True
    start = _start(body)
    return not is_json(body) and (bool(URL_LINE.match(start)) or xml_start(start) is not None)


def _start(body: bytes) -> str:
    return body[:PROLOG_BYTES].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xfe\xff").decode("latin-1")  # also UTF-16


def xml_start(text: str) -> int | None:
    """Where the sitemap proper starts. Blank lines and a server's warnings often come first."""
    first = next((found for found in _COMMENT_OR_ROOT.finditer(text, 0, PROLOG_BYTES) if found[1]), None)
    return first.start() if first and first[1].lower() in _ROOTS else None
