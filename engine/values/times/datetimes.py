"""A day with its time. One that names its zone is converted to UTC; any other stays as written."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import lru_cache

from untemplate.engine.values.notation import ALONE, Notation, Spans, plain
from untemplate.engine.values.times.clocks import CLOCK, NAMED_HOUR, read_clock
from untemplate.engine.values.times.dates import find_dates, respelt
from untemplate.engine.values.times.zones import Zone, zone_at

# Between a day and its time stand at most a weekday, a zone's name and a word such as "at".
LONGEST_GAP = 40

_CLOCK = re.compile(rf"(?P<clock>{CLOCK})")
_CLOCK_AFTER = re.compile(rf"\D{{0,{LONGEST_GAP}}}?(?P<clock>{CLOCK})").match
_ENDS_NEAR = re.compile(rf"\D{{0,{LONGEST_GAP}}}").fullmatch
# A word for "o'clock" may come first, such as the Bulgarian "ч.".
_BEFORE_ZONE = re.compile(r"(?: [^\x00-\x7f]\.| h(?:ora)?s\b\.?)?,? ?[(\[]?")
_ZONE_FIRST = re.compile(r"(?<![\w+-])(?:GMT|UTC|[^\x00-\u2fff])|(?<=日)\S|(?<=日 )[-+]")
_OFFSET_FIRST = re.compile(r"[^\d:]*(?:GMT|UTC| )[-+][\d:]+(?= \D{0,3}\d\d?:)").match
_HAS_CLOCK = re.compile(rf"\d:\d\d|{NAMED_HOUR}|\b(?:at|from|à|um|ab|las|alle|às|om|в|saat) \d\d?\b").search
_ENDS_WITH_HOUR = re.compile(r"[^\dA-Z(]{1,12}(?:[01]?\d|2[0-4])(?:\D?[0-5]\d)?").fullmatch
_ALL_DIGITS = re.compile(r"^((?:19|20)\d{6})[ _-]?(\d{4}|\d{6})$")
# As embedded JSON has it, from 2001 to 2033.
_UNIX_TIME = re.compile(r"(?:/Date\()?(1\d{9})(\d{3})?(?:(?:[-+]\d{4})?\)/)?").fullmatch

Moment = tuple[int, int, datetime | None]


def _zone_after(text: str, at: int, locale: str | None) -> Zone | None:
    gap = _BEFORE_ZONE.match(text, at)
    if not gap or not (zone := zone_at(text, gap.end(), locale)):
        return None
    if not zone.zone and (offset := _zone_after(text, zone.end, locale)):  # as in CST (UTC+8)
        return offset
    is_closed = gap[0].endswith(("(", "[")) and text[zone.end : zone.end + 1] in (")", "]")
    return zone._replace(end=zone.end + is_closed)


def _zone_before(text: str, start: int, end: int, locale: str | None) -> tuple[int, Zone] | None:
    """Chinese names the zone first, as in 北京时间3月5日 and 3月5日 GMT+8 14:30."""
    for word in _ZONE_FIRST.finditer(text, start, end):
        if zone := zone_at(text, word.start(), locale):
            return word.start(), zone
    return None


def _clock_of(text: str, taken: int, start: int, end: int, locale: str | None) -> re.Match[str] | None:
    """The time within a date, after it, or else before it."""
    if (within := _CLOCK.search(text, start, end)) and ":" in within[0]:
        return within
    if offset := _OFFSET_FIRST(text, end):
        end = offset.end()
    if after := _CLOCK_AFTER(text, end):
        return after
    for before in _CLOCK.finditer(text, max(taken, start - 2 * LONGEST_GAP), start):
        clock_end = read_clock(before, locale)[1]
        zone = _zone_after(text, clock_end, locale)
        if _ENDS_NEAR(text, min(zone.end if zone else clock_end, start), start):
            return before
    return None


def _moment(text: str, taken: int, start: int, end: int, day: datetime, locale: str | None) -> Moment:
    if not (clock := _clock_of(text, taken, start, end, locale)):
        return start, end, day
    clock_start, clock_end, elapsed = read_clock(clock, locale)
    zone = _zone_after(text, clock_end, locale)
    if not zone and clock_end < start:
        zone = _zone_after(text, end, locale)
    start, end = min(start, clock_start), max(end, clock_end)
    if not zone and (before := _zone_before(text, taken, clock_start, locale)):
        start, zone = min(start, before[0]), before[1]
    end = max(end, zone.end) if zone else end
    if elapsed is None or (zone and not zone.zone) or not 1 < day.year < 9999:
        return start, end, None
    offset = (day + elapsed).replace(tzinfo=zone.zone).utcoffset() if zone else None
    return start, end, day + elapsed - (offset or timedelta())


def _moments(text: str, notation: Notation) -> Iterator[Moment]:
    taken = 0
    for found in find_dates(text, notation):
        if found.date and found.date.month and found.date.day:
            day = datetime(found.date.year, found.date.month, found.date.day)
            start, taken, moment = _moment(text, taken, found.start, found.end, day, notation.locale)
            # Midnight would be wrong for a day whose time stands too far from it to be sure of.
            is_time_lost = (start, taken) == found[:2] and moment == day and _has_other_clock(text, start, taken)
            yield start, taken, None if is_time_lost else moment


def _has_other_clock(text: str, start: int, end: int) -> bool:
    is_beside = _HAS_CLOCK(text[:start] + " " + text[end:]) or _ENDS_WITH_HOUR(text, end)
    return bool(is_beside) and not _HAS_CLOCK(text, start, end)


@lru_cache(maxsize=65536)
def read_datetime(text: str, notation: Notation = ALONE) -> datetime | None:
    """The first day in the text, at its time or else at midnight."""
    if not notation.date_format and (found := _UNIX_TIME(text)):
        return datetime(1970, 1, 1) + timedelta(seconds=int(found[1]), milliseconds=int(found[2] or 0))
    text = _ALL_DIGITS.sub(r"\1T\2", respelt(text, notation))
    return next((moment for _, _, moment in _moments(text, notation)), None)


def datetime_spans(text: str) -> Spans:
    """A time that its column may yet settle has a span too."""
    if _UNIX_TIME(text) or (_ALL_DIGITS.match(text) and read_datetime(text)):
        return iter([(0, len(text))])
    return ((start, end) for start, end, _ in _moments(plain(text), ALONE))
