"""Sitemaps and their indexes: XML, RSS, Atom or plain text, gzipped or not."""

import re
from collections.abc import Iterator
from io import BytesIO
from typing import Any, NamedTuple
from urllib.parse import urljoin

from lxml import etree

from untemplate.engine.crawl.http.compression import GZIP_START, Undecodable, decompress
from untemplate.engine.crawl.http.sniffing import MAX_SITEMAP_BYTES, PROLOG_BYTES, URL_LINE, xml_start
from untemplate.engine.page.document import BadPage, decode

_CDATA_OR_BARE_AMPERSAND = re.compile(
    r"(<!\[CDATA\[.*?(?:]]>|\Z))|&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[\da-fA-F]+);)", re.DOTALL
)


class Sitemap(NamedTuple):
    pages: list[str]
    sitemaps: list[str]
    fault: str | None = None  # why some may be missing


def read_sitemap(body: bytes, content_type: str | None) -> Sitemap:
    try:
        body = decompress(body, "gzip" if body.startswith(GZIP_START) else "", MAX_SITEMAP_BYTES)
    except Undecodable as error:
        raise BadPage(f"a sitemap, but {error}") from None
    if len(body) > MAX_SITEMAP_BYTES:
        raise BadPage(f"oversized: a sitemap of more than {MAX_SITEMAP_BYTES:,} bytes after decompression")
    text = decode(body, content_type)
    if (start := xml_start(text)) is None:
        return Sitemap([line for line in text.splitlines() if URL_LINE.match(line)], [])
    if "<!ENTITY" not in text[:PROLOG_BYTES]:  # many sitemaps hold a bare "&", which the parser would drop
        text = _CDATA_OR_BARE_AMPERSAND.sub(lambda found: found[1] or "&amp;", text)
    return _read_xml(text[start:].encode(errors="replace"))


def _read_xml(xml: bytes) -> Sitemap:
    found, entries = Sitemap([], []), ("{*}url", "{*}sitemap", "{*}item", "{*}entry")
    parser = etree.iterparse(BytesIO(xml), tag=entries, recover=True, resolve_entities="internal", remove_comments=True)
    try:
        for _, entry in parser:
            is_index = entry.getroottree().getroot().tag.endswith("sitemapindex")
            (found.sitemaps if is_index else found.pages).extend(_addresses(entry))
            entry.clear()
    except (etree.XMLSyntaxError, ValueError) as error:
        return found._replace(fault=f"a damaged sitemap ({error})")
    # What follows the root element, such as a cache's signature, loses nothing.
    faults = [fault for fault in parser.error_log.filter_from_fatals() if fault.type_name != "ERR_DOCUMENT_END"]
    return found._replace(fault=f"a damaged sitemap ({faults[0].message.strip()})") if faults else found


def _addresses(entry: Any) -> Iterator[str]:
    """Of one entry. Those of its images and translations are in other namespaces."""
    namespace = entry.tag[: entry.tag.rfind("}") + 1]
    links = entry.findall(f"{namespace}loc") or entry.findall(f"{namespace}link")
    for link in links or [guid for guid in entry.findall("guid") if guid.get("isPermaLink") != "false"]:
        if link.get("rel", "alternate") == "alternate" and (address := (link.get("href") or link.text or "").strip()):
            yield urljoin(link.base, address) if link.base and link.base != "<string>" else address
