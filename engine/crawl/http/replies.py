"""What a reply says of itself, be it live or from an archive."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

_SECONDS = re.compile(r"\s*(\d+(?:\.\d+)?)\s*(,|$)", re.ASCII)  # a repeated header arrives joined by commas
_RANGE = re.compile(r"bytes[ =](\d{1,18})-(\d{1,18})/(\d{1,18})", re.IGNORECASE)
_LINK = re.compile(r'<([^<>]*)>((?:[^,"<]|"[^"]*")*)')
_RELATION = re.compile(r';\s*rel\s*=\s*(?:"([^"]*)"|([^\s;]*))', re.IGNORECASE)
_REFRESH = re.compile(r"""\s*[\d.]+\s*[;,\s]\s*(?:url\s*=\s*)?(?:'([^']*)|"([^"]*)|(.+))""", re.IGNORECASE | re.DOTALL)


def retry_after(headers: Mapping[str, str]) -> float | None:
    """In seconds. A date is measured against the server's own clock, which may differ from ours."""
    value = headers.get("retry-after", "")
    if seconds := _SECONDS.match(value):
        return float(seconds[1])
    if until := _date(value):
        return max(0.0, (until - (_date(headers.get("date", "")) or datetime.now(UTC))).total_seconds())
    return None


def _date(text: str) -> datetime | None:
    try:
        moment = parsedate_to_datetime(text)
    except (ValueError, OverflowError):
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def is_partial(code: int, content_range: str | None, length: int) -> bool:
    """Whether a reply with a body of this length, as it was sent, is only a part of what was asked for."""
    if span := _RANGE.match(content_range or ""):
        return (int(span[1]), int(span[2]) + 1, int(span[3])) != (0, length, length)
    return code == 206


def next_links(link_header: str) -> list[str]:
    relations = ((url, _RELATION.search(parameters)) for url, parameters in _LINK.findall(link_header))
    return [url for url, rel in relations if rel and "next" in (rel[1] or rel[2] or "").lower().split()]


def refresh_target(value: str) -> str | None:
    """Where a Refresh header, or the <meta> that stands for one, leads."""
    found = _REFRESH.match(value)
    return (found[1] or found[2] or found[3]) if found else None
