"""What all readers of saved pages share."""

from typing import Any

from untemplate.engine.page.document import MAX_PAGE_BYTES
from untemplate.schemas.records import RawPage

# Pages are saved under any suffix, so only what is surely something else is passed over unread.
ASSET_TYPES = ("image/", "audio/", "video/", "font/", "text/css", "text/javascript", "application/pdf")


class DamagedFile(Exception):
    """A file that is not what its name says."""


def sized_page(name: str, body: bytes, **more: Any) -> RawPage:
    if len(body) > MAX_PAGE_BYTES:
        return RawPage(name, status="skipped", reason=f"oversized: more than {MAX_PAGE_BYTES:,} bytes")
    return RawPage(name, body, **more)


def read_bounded(stream: Any) -> bytes:
    """Up to just past the limit. Asking for that much at once would allocate it for every page."""
    chunks, size = [], 0
    while size <= MAX_PAGE_BYTES and (chunk := stream.read(1 << 17)):
        chunks.append(chunk)
        size += len(chunk)
    return b"".join(chunks)
