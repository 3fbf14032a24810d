"""Sitemaps and sitemap indexes: XML or plain text, gzipped or not."""

import re
import zlib
from xml.sax.saxutils import unescape

from untemplate.engine.page.document import BadPage

# The limit of the sitemap protocol.
MAX_SITEMAP_BYTES = 50 * 1024 * 1024

_GZIP = b"\x1f\x8b"
_ROOT = re.compile(rb"<(\w+:)?(urlset|sitemapindex)[\s>]")
_TEXT = re.compile(rb"(\xef\xbb\xbf)?\s*https?://")


def is_sitemap(body: bytes) -> bool:
    return body.startswith(_GZIP) or bool(_ROOT.search(body, 0, 2048) or _TEXT.match(body))


def read_sitemap(body: bytes) -> tuple[list[str], bool]:
    """The URLs listed, and whether they are further sitemaps."""
    if body.startswith(_GZIP):
        inflater = zlib.decompressobj(zlib.MAX_WBITS | 16)
        try:
            body = inflater.decompress(body, MAX_SITEMAP_BYTES)
        except zlib.error as error:
            raise BadPage(f"damaged sitemap ({error})") from None
        if not inflater.eof:
            raise BadPage(f"sitemap cut short, or more than {MAX_SITEMAP_BYTES:,} bytes after decompression")
    text = body.decode("utf-8-sig", "replace")
    if not (root := _ROOT.search(body, 0, 2048)):
        return [line for line in text.split() if line.startswith(("http://", "https://"))], False
    # Not an XML parser: real sitemaps often hold a bare "&", and one would lose the whole file.
    found = re.findall(rf"<{(root[1] or b'').decode()}loc>\s*+(?:<!\[CDATA\[)?([^<]*)", text)
    quotes = {"&apos;": "'", "&quot;": '"', "&#38;": "&"}
    return [unescape(url.strip().removesuffix("]]>"), quotes) for url in found], root[2] == b"sitemapindex"
