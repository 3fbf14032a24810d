"""Pages out of WARC files."""

import codecs
import gzip
import os
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from io import BytesIO
from pathlib import Path
from typing import Any

from warcio.archiveiterator import ArchiveIterator
from warcio.bufferedreaders import ChunkedDataReader
from warcio.exceptions import ArchiveLoadFailed

from untemplate.engine.crawl.http.compression import Undecodable, decompress
from untemplate.engine.crawl.http.replies import is_partial
from untemplate.engine.page.document import MAX_PAGE_BYTES
from untemplate.schemas.records import RawPage
from untemplate.tasks.fetch.bodies import ASSET_TYPES, DamagedFile, read_bounded, sized_page

# Room for the headers that may follow the last chunk.
CHUNK_TRAILER_BYTES = 4096

_DOCUMENT_END = re.compile(rb"</(body|html)|[}\]]\s*\Z", re.IGNORECASE)
_FIRST_CHUNK = re.compile(rb"[0-9a-fA-F]+ *(;.*)?\r\n")
_LAST_CHUNK = re.compile(rb"\n0+ *(;.*)?\r\n")


def read_warc(path: str) -> Iterator[RawPage]:
    with Path(path).open("rb") as raw:
        # warcio refuses a file that was compressed as a whole rather than record by record; gzip reads both.
        stream = gzip.GzipFile(fileobj=raw) if path.lower().endswith(".gz") else raw
        try:
            for record in ArchiveIterator(stream):
                if record.rec_type in ("response", "resource", "revisit"):
                    yield _warc_page(record)
        except ArchiveLoadFailed as error:
            raise DamagedFile("it is not in the WARC format") from error
        if stream is raw and raw.tell() >= 4:  # gzip notices a cut by itself; warcio does not
            raw.seek(-4, os.SEEK_END)
            if not raw.read().endswith((b"\r\n\r\n", b"\n\n")):
                raise DamagedFile("it ends within a record")


def _warc_page(record: Any) -> RawPage:
    url = record.rec_headers.get_header("WARC-Target-URI") or record.rec_headers.get_header("WARC-Record-ID")
    http = record.http_headers
    content_type = (http or record.rec_headers).get_header("Content-Type")
    if record.rec_type == "revisit":
        return RawPage(url, status="skipped", reason="a revisit record, which has no body")
    if http and not http.get_statuscode().startswith("2"):
        return RawPage(url, status="skipped", reason=f"HTTP {http.statusline}")
    if (content_type or "").lower().startswith(ASSET_TYPES):
        return RawPage(url, status="skipped", reason=f"not a page: {content_type}")
    try:
        body = _warc_payload(record)
    except DamagedFile as error:
        return RawPage(url, status="failed", reason=f"truncated or damaged: {error}")
    try:
        moment = datetime.fromisoformat(record.rec_headers.get_header("WARC-Date", "")).astimezone(UTC)
    except ValueError:
        moment = None
    return sized_page(
        url, body, content_type=content_type, headers=dict(http.headers) if http else {}, fetched_at=moment
    )


def _warc_payload(record: Any) -> bytes:
    """A record holds the reply as it was sent. Some archivers decode it, yet keep the headers that say otherwise."""
    body = read_bounded(record.raw_stream)
    if len(body) > MAX_PAGE_BYTES:
        return body
    if record.raw_stream.limit:
        raise DamagedFile("the WARC file ends within this record")
    if record.rec_headers.get_header("WARC-Truncated") or record.rec_headers.get_header("WARC-Segment-Number"):
        raise DamagedFile("the record holds only the start of the reply")
    if not (http := record.http_headers):
        return body
    if "chunked" in http.get_header("Transfer-Encoding", "").lower() and _FIRST_CHUNK.match(body):
        if not _LAST_CHUNK.search(b"\n" + body[-CHUNK_TRAILER_BYTES:]):
            raise DamagedFile("the reply lacks its last chunk")
        body = ChunkedDataReader(BytesIO(body)).read()
    if is_partial(206 if http.get_statuscode() == "206" else 200, http.get_header("Content-Range"), len(body)):
        raise DamagedFile("the reply is only a part of the page")
    codings = ",".join(value for name, value in http.headers if name.lower() == "content-encoding")
    promised, sent = http.get_header("Content-Length", "").strip(), len(body)
    try:
        body = decompress(body, codings, MAX_PAGE_BYTES)
    except Undecodable as error:
        if not body.removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"<"):
            raise DamagedFile(str(error)) from None
    is_short = promised.isdecimal() and float(promised) > sent and len(body) <= MAX_PAGE_BYTES
    if is_short and not _DOCUMENT_END.search(body):
        raise DamagedFile("the reply is shorter than its Content-Length")
    return body
