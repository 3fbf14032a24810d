"""What a JSON reply says about its list: how long it is, and whether and where it goes on."""

import json
import re
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from untemplate.engine.crawl.api.rows import Path, find_rows, plain, rows_at, texts
from untemplate.engine.crawl.http.replies import next_links

ERROR_CHARACTERS = 200

# Names are matched in their plain spelling.
PAGE_NAME = re.compile(
    r"(pagination|results?|cur|current|goto|which)?page(no|nr|num|number|index|idx|d)?|current|pn|pg|p"
    r"|pagina|seite|strona|sayfa|halaman"
)
OFFSET_NAME = re.compile(r"(page|pagination|result)?offset|skip(count)?|(pagination)?start(index|at|row)?|from")
# In ISO 8601 or Unix time, so that the order of the texts is that of the times.
DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[T ][\d:.+Z-]+)?|1\d{9}(?:\d{3})?", re.ASCII)
# Objects beside the rows that speak of them. The total of any other, such as a cart, is not theirs.
_ABOUT_THE_LIST = re.compile(
    r"\w*meta(data)?|pag(e|er|ing|ination|eable)(info|data)?|(result|search)?info|links|cursors?|(hydra)?view|query|continue"
)
_NEXT = re.compile(r"(odata|hydra)?next(page|records)?(url|uri|link|href|path)?")
_CURSOR = re.compile(
    r"next(page)?(cursor(mark)?|token|key|marker|offset|start|maxid|id|after|num|number|no)|endcursor|after"
    r"|continuation(token)?|\w+continue|scrollid"
)
# These may as well repeat the cursor that was sent, so the names above go first.
_MAYBE_CURSOR = re.compile(r"cursor|pagetoken|bookmark|marker|lastid|offset")
_HAS_MORE = re.compile(r"(has)?more(results|items|pages|data)?|hasnext(page)?|exceededtransferlimit")
_IS_LAST = re.compile(r"(is)?(last(page)?|end)|done")
_TOTAL = re.compile(
    r"total(count|results?|items|elements|records?|hits|rows|entries|size|num)?|hydratotalitems|recordsfiltered"
    r"|numfound|nbhits|numbermatched"
)
# Some APIs count the whole list under these names, and some the page.
_COUNT = re.compile(r"(odata|results?|records?|items?)?count")
_PAGE_COUNT = re.compile(r"(total|nb|num)?pages|totalpage(count)?|pagecount|lastpage")
_ADDRESS = re.compile(r"https?://|\.{0,2}/[^+=]*(\?|$)|[\w./-]*\?[^=]+=")
_WORDS = re.compile(r"[^\W\d_]{2}")
_NUMBER = re.compile(r"\d{1,15}", re.ASCII)


@dataclass
class Envelope:
    rows_path: Sequence[str | int] | None = None  # None if the reply has no list
    rows: list[int] = field(default_factory=list)  # a checksum of each
    total: int | None = None
    page_count: int | None = None
    has_more: bool | None = None  # None if it does not say
    next_url: str | None = None  # as it is written
    cursor: Sequence[str] | None = None  # its name and value
    page: Sequence[str] | None = None  # the name and value of the reply's own page number
    offset_name: str | None = None
    last_id: str | None = None
    error: str | None = None
    dates: Sequence[str] | None = None  # if the rows are in the order of a date: its last two values

    @property
    def shows_way_on(self) -> bool:
        return bool(self.next_url or self.cursor)


def read_envelope(document: Any, headers: Mapping[str, str], rows_path: Sequence[str | int] | None = None) -> Envelope:
    """`rows_path` is where an earlier page of the list had its rows."""
    path = find_rows(document) if rows_path is None else tuple(rows_path)
    rows = None if path is None else rows_at(document, path)
    entries = [*_entries(document, path or ()), *_header_entries(headers)]
    envelope = Envelope(None if rows is None else path, _checksums(rows or []))
    count = _number(entries, _COUNT)
    envelope.total = _number(entries, _TOTAL)
    if envelope.total is None and count is not None and count > len(envelope.rows):
        envelope.total = count
    envelope.page_count = _number(entries, _PAGE_COUNT)
    _read_way_on(envelope, entries, headers.get("link", ""))
    pages = [entry for entry in _named(entries, PAGE_NAME) if _is_number(entry[1])]
    pages += [("page", value) for name, value in entries if name == "number" and _is_number(value)]
    envelope.page = next(iter(pages), None)
    envelope.offset_name = next((name for name, value in _named(entries, OFFSET_NAME) if _is_number(value)), None)
    if not rows:
        envelope.error = _error(document)
    elif isinstance(last := rows[-1], dict):
        envelope.dates = _last_dates(rows)
        envelope.last_id = last["id"] if isinstance(last.get("id"), str) else None
        if not envelope.cursor and isinstance(last.get("cursor"), str):  # an edge of a GraphQL connection
            envelope.cursor = "cursor", last["cursor"]
    return envelope


Entries = list[tuple[str, Any]]


def _entries(value: Any, rows_path: Path) -> Iterator[tuple[str, Any]]:
    """The names and values around the rows, the nearest first."""
    if isinstance(value, list) and rows_path and isinstance(rows_path[0], int):
        for index, member in enumerate(value):
            yield from _entries(member, rows_path[1:] if index == rows_path[0] else ())
    if not isinstance(value, dict):
        return
    if len(rows_path) > 1:
        yield from _entries(value.get(rows_path[0]), rows_path[1:])
    for name, inner in value.items():
        if not isinstance(inner, dict | list):
            yield name, inner
        elif rows_path and name == rows_path[0]:
            continue
        elif isinstance(inner, list):
            if plain(name) in ("links", "link"):
                yield from _relations(inner)
        elif _NEXT.fullmatch(plain(name)):  # {"next": {"href": ...}} or {"next": {"after": ...}}
            yield name, next((inner[key] for key in ("href", "url", "uri", "link") if key in inner), True)
            yield from _entries(inner, ())
        elif _TOTAL.fullmatch(plain(name)):
            yield name, inner.get("value")
        elif _ABOUT_THE_LIST.fullmatch(plain(name)):
            yield from _entries(inner, ())


def _relations(links: list[Any]) -> Iterator[tuple[str, Any]]:
    for link in links:
        if isinstance(link, dict) and link.get("rel", link.get("relation")) == "next":
            yield "next", link.get("href", link.get("url"))


def _header_entries(headers: Mapping[str, str]) -> Entries:
    return [(re.sub(r"^x-(wp-|pagination-)?", "", name), value) for name, value in headers.items()]


def _named(entries: Entries, pattern: re.Pattern[str]) -> Entries:
    return [(name, value) for name, value in entries if pattern.fullmatch(plain(name))]


def _is_number(value: Any) -> bool:
    return isinstance(value, str) and _NUMBER.fullmatch(value) is not None


def _number(entries: Entries, pattern: re.Pattern[str]) -> int | None:
    return next((int(value) for _, value in _named(entries, pattern) if _is_number(value)), None)


def _read_way_on(envelope: Envelope, entries: Entries, link_header: str) -> None:
    pointers = [*_named(entries, _NEXT), *_named(entries, _CURSOR)]
    given = [(name, value) for name, value in pointers if isinstance(value, str) and value not in ("", "0", "-1")]
    addresses = [value for name, value in given if _NEXT.fullmatch(plain(name)) and _ADDRESS.match(value)]
    envelope.next_url = next(iter([*next_links(link_header), *addresses]), None)
    cursors = [(name, value) for name, value in given if value not in addresses]
    for name, value in _named(entries, _MAYBE_CURSOR):
        if value and isinstance(value, str) and not (plain(name) == "offset" and _is_number(value)):
            cursors.append((name, value))
    envelope.cursor = next(iter(cursors), None)

    flags = [value in (True, "1", "true") for _, value in _named(entries, _HAS_MORE) if value is not None]
    flags += [not value for _, value in _named(entries, _IS_LAST) if isinstance(value, bool)]
    flags += [True for _, value in pointers if value is True and not given]
    if flags:
        envelope.has_more = flags[0]
    elif not given and not envelope.next_url and (pointers or re.search(r'rel="?(prev|first|last)', link_header)):
        envelope.has_more = False  # it has a place for the way on, and that is empty


def _last_dates(rows: list[Any]) -> list[str] | None:
    for name in rows[-1]:
        values = [row.get(name) if isinstance(row, dict) else None for row in rows]
        dates = [value for value in values if isinstance(value, str) and DATE.fullmatch(value)]
        if len(dates) == len(rows) and len(set(dates)) > 1 and sorted(dates) in (dates, dates[::-1]):
            return list(dict.fromkeys(dates))[-2:]
    return None


def _checksums(rows: list[Any]) -> list[int]:
    """Equal rows of one reply get different ones, since each counts towards the total."""
    copies: Counter[bytes] = Counter()
    checksums = []
    for row in rows:
        text = json.dumps(_lasting_part(row), sort_keys=True).encode()
        copies[text] += 1
        checksums.append(zlib.crc32(text, copies[text]) << 32 | zlib.adler32(text))
    return checksums


def _lasting_part(row: Any) -> Any:
    """A row with an id is the same row when its prices, scores and times have changed between two requests."""
    inner = row.get("node", row) if isinstance(row, dict) else None
    if not isinstance(inner, dict) or not (ids := [inner[name] for name in ("id", "_id", "uuid") if inner.get(name)]):
        return row
    words = [text for text in texts(row) if _WORDS.match(text)]
    return [ids, words] if words else row  # an id alone may be the row's number on its page


def _error(document: Any) -> str | None:
    """Many APIs, and all that speak GraphQL, report a failure under the status 200."""
    if not isinstance(document, dict):
        return None
    error = document.get("errors") or document.get("error")
    if document.get("success") is False or document.get("ok") is False or error is True:
        error = error if isinstance(error, str) else document.get("message") or document.get("msg") or "no success"
    if isinstance(error, list) and error:
        error = error[0]
    if isinstance(error, dict):
        error = error.get("message") or error.get("detail") or json.dumps(error, ensure_ascii=False)
    if not isinstance(error, str) or error in ("", "0"):
        return None
    return " ".join(error.encode(errors="replace").decode().split())[:ERROR_CHARACTERS]
