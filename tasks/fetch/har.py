"""Pages and JSON replies out of HAR files, which a browser's developer tools save."""

import base64
import json
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from untemplate.engine.crawl.http.credentials import without_tokens
from untemplate.engine.crawl.http.sniffing import is_json
from untemplate.schemas.records import RawPage
from untemplate.tasks.fetch.bodies import DamagedFile, sized_page
from untemplate.warehouse.workspace import digest

# The file is read whole, which takes several times its size in memory.
MAX_HAR_BYTES = 500_000_000

_PAGE_TYPE = re.compile(r"html|json", re.IGNORECASE)
_TEXT_TYPE = re.compile(r"^text/plain|javascript|^$", re.IGNORECASE)


def read_har(path: str) -> Iterator[RawPage]:
    """No header is kept, since a HAR file holds the cookies and tokens of whoever saved it."""
    if Path(path).stat().st_size > MAX_HAR_BYTES:
        raise DamagedFile(f"it is over {MAX_HAR_BYTES // 10**6} MB; save the requests in several files")
    try:
        entries = list(json.loads(Path(path).read_bytes(), strict=False)["log"]["entries"])
    except (ValueError, RecursionError, LookupError, TypeError):
        raise DamagedFile("it is not in the HAR format, or is cut short") from None
    for number, entry in enumerate(entries, 1):
        try:
            yield _har_page(entry)
        except (ValueError, LookupError, TypeError, AttributeError):
            yield RawPage(f"{Path(path).name}#{number}", status="failed", reason="a damaged entry")


def _har_page(entry: Any) -> RawPage:
    name, status, content = _name(entry["request"]), entry["response"]["status"], entry["response"]["content"]
    kind, text = content.get("mimeType") or "", content.get("text") or ""
    if not (200 <= status < 300 or (status == 304 and text)) or status in (204, 206):
        return RawPage(name, status="skipped", reason=f"HTTP {status}")
    if entry["request"].get("method") in ("OPTIONS", "HEAD") or not (
        _PAGE_TYPE.search(kind) or _TEXT_TYPE.search(kind)
    ):
        return RawPage(name, status="skipped", reason=f"not a page: {kind}")
    if content.get("encoding") == "base64":
        body = base64.b64decode(text)
    else:  # already decoded, whatever it says of itself
        body, kind = text.encode(errors="replace"), f"{kind.partition(';')[0]}; charset=utf-8"
    if is_json(body):
        body = without_tokens(body.decode("latin-1")).encode("latin-1")
    elif not _PAGE_TYPE.search(kind):
        return RawPage(name, status="skipped", reason=f"not a page: {kind.partition(';')[0]}")
    elif not body:
        return RawPage(name, status="failed", reason="the HAR file was saved without this reply's content")
    return sized_page(name, body, content_type=kind, fetched_at=_moment(entry))


def _name(request: Any) -> str:
    """Requests to one URL differ by their bodies, which may hold a password."""
    url = without_tokens(request["url"]).encode(errors="replace").decode()
    sent = request.get("postData") or {}
    body = sent.get("text") or sent.get("params")
    return f"{url}#body={digest(json.dumps(body))[:8]}" if body else url


def _moment(entry: Any) -> datetime | None:
    try:
        return datetime.fromisoformat(entry.get("startedDateTime") or "").astimezone(UTC)
    except (ValueError, OverflowError):
        return None
