"""The ways in which the next page of a list might be asked for, the surest first."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Literal, NamedTuple

from untemplate.engine.crawl import urls
from untemplate.engine.crawl.api.envelope import DATE, OFFSET_NAME, PAGE_NAME, Envelope
from untemplate.engine.crawl.api.parameters import ApiParameter, new_parameter, parameters_of, with_value
from untemplate.engine.crawl.api.rows import plain
from untemplate.engine.crawl.http.exchange import PageRequest

_CURSOR_NAME = re.compile(
    r"(next|page|start|end|after)?cursor(mark)?|(page|starting)?after(id)?|(next|page|nextpage|pagination)token"
    r"|continuation(token)?|scrollid|bookmark|marker|(max|last)id"
)
_SIZE_NAME = re.compile(r"limit|(page)?size|perpage|pagelimit|count|rows|first|take|top|maxresults|hitsperpage")
# These may also be a date or a product's number, so they count only while they are as small as a position would be.
_AMBIGUOUS = ("p", "start", "from", "current")
# A 0 or 1 here is a switch, a version or what the list is of.
_NO_PLACE = re.compile(
    r"(is|has|with|only|show|include)\w*|instock|active|available|published|status|json|v|(api)?version"
    r"|(shop|store|site|user|cat|category|type)(id)?"
)
_EARLIEST_NAME = re.compile(r"\w*(since|after|from|start|min|newerthan|gte?)(date|time|timestamp|at)?")
_LATEST_NAME = re.compile(r"\w*(before|until|to|end|max|olderthan|lte?)(date|time|timestamp|at)?")


class Onward(NamedTuple):
    request: PageRequest
    # The reply's link, a parameter that the request has, a new one, or a narrower span of dates.
    basis: Literal["link", "parameter", "guess", "date"]


def ways_onward(request: PageRequest, envelope: Envelope, rows_read: int, may_guess: bool) -> list[Onward]:
    parameters = parameters_of(request)
    ways = []
    if envelope.next_url and (url := _linked_url(request.url, envelope.next_url)):
        ways.append(Onward(replace(request, url=url), "link"))
    if envelope.cursor:
        name, value = envelope.cursor
        own_names = (plain(name), plain(_without_next(name)))
        for parameter in parameters:
            if parameter.name in own_names or _CURSOR_NAME.fullmatch(parameter.name):
                ways.append(Onward(with_value(request, parameter, _typed(parameter, value)), "parameter"))
    if envelope.rows:
        ways += [Onward(onward, "parameter") for onward in _counted_on(request, parameters, envelope, rows_read)]
    if may_guess:
        for name, guess in _guesses(envelope, parameters):
            parameter = new_parameter(request, name)
            if not any(known.path == parameter.path for known in parameters):
                ways.append(Onward(with_value(request, parameter, _typed(parameter, guess)), "guess"))
    ways += [Onward(onward, "date") for onward in _narrowed(request, parameters, envelope)]
    distinct: dict[tuple[str, bytes | None], Onward] = {}
    for way in ways:
        distinct.setdefault((way.request.url, way.request.body), way)
    return list(distinct.values())


def looks_full(request: PageRequest, envelope: Envelope) -> bool:
    """Whether the reply has as many rows as was asked for, or as a page usually has."""
    size = len(envelope.rows)
    return size > 0 and (size % 10 == 0 or size in (12, 15, 24, 25) or _has_size_asked(request, size))


def _has_size_asked(request: PageRequest, size: int) -> bool:
    sizes = [parameter.value for parameter in parameters_of(request) if _SIZE_NAME.fullmatch(parameter.name)]
    return str(size) in map(str, sizes)


def looks_cut(request: PageRequest, envelope: Envelope) -> bool:
    """Whether the reply is full, and the request names a size or something that could be a place in a longer list."""
    values = [str(parameter.value) for parameter in parameters_of(request) if not _NO_PLACE.fullmatch(parameter.name)]
    has_place = any(value in ("0", "1") or DATE.fullmatch(value) for value in values)
    return looks_full(request, envelope) and (has_place or _has_size_asked(request, len(envelope.rows)))


def has_lasting_address(request: PageRequest, first: PageRequest) -> bool:
    """Whether a page will have the same URL in the next crawl. With a cursor, it will not."""
    if request.body is not None:
        return False
    constant = {(parameter.path, str(parameter.value)) for parameter in parameters_of(first)}
    return all(
        _position(parameter) is not None or _SIZE_NAME.fullmatch(parameter.name)
        for parameter in parameters_of(request)
        if (parameter.path, str(parameter.value)) not in constant
    ) and _path(request.url, digits=False) == _path(first.url, digits=False)


def _path(url: str, *, digits: bool = True) -> str:
    path = url.partition("?")[0].removeprefix(urls.origin(url))
    return path if digits else re.sub(r"([/_-]page[/_-]?)?\b\d{1,4}\b|/$", "", path)


def _linked_url(here: str, link: str) -> str | None:
    if not (url := urls.resolve(here, link)):
        return None
    if _path(url) == _path(here):  # behind a proxy, an API often knows itself by an inner name or as http
        url = urls.origin(here) + url.removeprefix(urls.origin(url))
    return urls.keep_references(url, here)


def _position(parameter: ApiParameter) -> int | None:
    """The page number or offset that a parameter holds."""
    if not (PAGE_NAME.fullmatch(parameter.name) or OFFSET_NAME.fullmatch(parameter.name)):
        return None
    return int(parameter.value) if re.fullmatch(r"[0-9]{1,15}", str(parameter.value)) else None


def _counted_on(
    request: PageRequest, parameters: list[ApiParameter], envelope: Envelope, rows_read: int
) -> Iterator[PageRequest]:
    for parameter in parameters:
        is_page = PAGE_NAME.fullmatch(parameter.name)
        position = _position(parameter)
        if parameter.value in (None, "") and parameter.name not in _AMBIGUOUS:
            position = 1 if is_page else 0 if OFFSET_NAME.fullmatch(parameter.name) else None
        if position is not None and (parameter.name not in _AMBIGUOUS or position <= rows_read):
            yield with_value(request, parameter, position + (1 if is_page else len(envelope.rows)))
        elif parameter.name == "startingafter" and envelope.last_id:
            yield with_value(request, parameter, envelope.last_id)


def _narrowed(request: PageRequest, parameters: list[ApiParameter], envelope: Envelope) -> Iterator[PageRequest]:
    """With a bound such as `since` moved inwards, so that no row can come which the first request ruled out.

    It moves to the last date but one, since more rows may have the last, and a bound may exclude its own date.
    """
    if not envelope.dates:
        return
    date, last = envelope.dates
    is_rising = date < last
    for parameter in parameters:
        bound = str(parameter.value)
        if (_EARLIEST_NAME if is_rising else _LATEST_NAME).fullmatch(parameter.name) and DATE.fullmatch(bound):
            is_narrower = bound < date if is_rising else date < bound
            if is_narrower and bound.isdecimal() == date.isdecimal():
                yield with_value(request, parameter, date)


def _guesses(envelope: Envelope, parameters: list[ApiParameter]) -> Iterator[tuple[str, str]]:
    """Names and values for a request that has no parameter for paging yet."""
    size = str(len(envelope.rows))
    if envelope.cursor:
        name, value = envelope.cursor
        others = ("page", "offset") if value.isdecimal() else ("start_cursor", "page_token", "pagination_token")
        yield from ((guess, value) for guess in (_without_next(name), name, "cursor", "after", *others))
    if envelope.offset_name:
        yield envelope.offset_name, size
    # An API that takes $limit or _limit marks its other parameters in the same way.
    sizes = [str(parameter.path[-1]) for parameter in parameters if _SIZE_NAME.fullmatch(parameter.name)]
    mark = next((name[0] for name in sizes if name.startswith(("$", "_"))), "")
    if envelope.page:
        name, number = envelope.page
        yield from ((guess, str(int(number) + 1)) for guess in (name, "page"))
    elif not envelope.cursor:
        yield from ((f"{mark}page", number) for number in "12")  # the second page is 1 where they count from 0
    yield f"{mark}offset", size
    if envelope.has_more and envelope.last_id:
        yield "starting_after", envelope.last_id
    if envelope.has_more or envelope.total or mark:
        yield from ((mark + name, size) for name in ("start", "skip", "resultOffset"))


def _without_next(name: str) -> str:
    """An API that answers with nextPageToken takes pageToken."""
    rest = re.sub(r"^(next|end)[_-]?", "", name, flags=re.IGNORECASE)
    return rest[0].lower() + rest[1:] if rest else "cursor"


def _typed(parameter: ApiParameter, value: str) -> str | int:
    position = _position(replace(parameter, value=value))
    return value if position is None else position
