"""A day with its time. One that names its zone is converted to UTC; any other stays as written."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import lru_cache

from untemplate.engine.values.dates import find_dates
from untemplate.engine.values.notation import ALONE, Notation, Spans, plain

# Hours from UTC. CST, IST and BST each name several zones, so they are not converted.
_ZONES = {"Z": 0, "UTC": 0, "GMT": 0, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "HKT": 8, "JST": 9, "KST": 9}
_ZONES |= {"AEST": 10, "AEDT": 11, "EDT": -4, "EST": -5, "CDT": -5, "MDT": -6, "MST": -7, "PDT": -7, "PST": -8}
_MORNING, _AFTERNOON = ("a", "上午", "凌晨", "早上", "午前", "오전"), ("p", "下午", "晚上", "中午", "午後", "오후")
_HALF_DAY = r"(?i:(?P<half>[ap])\.? ?m\b\.?)"
_TIME = (
    rf"(?:(?P<period>{'|'.join(_MORNING[1:] + _AFTERNOON[1:])}) ?)?(?P<iso>T)?(?<![\d:])(?P<hour>\d\d?)"
    r"(?:[:h.时時点點](?P<minute>\d\d)(?:[:分](?P<second>\d\d)(?P<part>\.\d{1,9})?秒?|分)?(?!\d)"
    r"|[时時点點](?P<thirty>半)?|(?= ?(?i:[ap]\.?m\b|uhr)))"
    rf"(?: ?{_HALF_DAY}| Uhr)?(?: ?(?P<zone>{'|'.join(_ZONES)})(?![A-Za-z]))?"
    # In 10:00-12:00 the dash gives a range, so a negative offset needs seconds, a zone, a T, or no colon.
    r"(?: ?(?P<sign>\+|(?(second)-|(?(zone)-|(?(iso)-|-(?=\d{4})))))"
    r"(?P<hours>[01]?\d):?(?P<minutes>[0-5]\d)?(?![\d:]))?"
)
# Between a day and its time stand at most a weekday and a word such as "at".
_TIME_AFTER = re.compile(rf"\D{{0,16}}?{_TIME}").match
_TIME_BEFORE = re.compile(rf"{_TIME}(?: ?- ?\d\d?:\d\d)?\D{{0,20}}$").search
_TIME_WITHIN = re.compile(rf" {_TIME} ").search
_UNIX_TIME = re.compile(r"(1\d{9})(\d{3})?").fullmatch  # as embedded JSON has it, from 2001 to 2033
LONGEST_TIME = 48


def _since_midnight(time: re.Match[str]) -> timedelta | None:
    hour, minute, second = (int(time[part] or 0) for part in ("hour", "minute", "second"))
    if hour > 24 or minute > 59 or second > 59:
        return None
    if (half := (time["half"] or time["period"] or "").lower()) and hour <= 12:
        if half == "中午":  # from 11 to 1 o'clock
            hour += 12 * (hour < 11)
        else:
            hour = 24 if (half, hour) == ("晚上", 12) else hour % 12 + 12 * (half in _AFTERNOON)
    offset = timedelta(hours=int(time["hours"] or 0), minutes=int(time["minutes"] or 0))
    offset = (
        (-offset if time["sign"] == "-" else offset) if time["sign"] else timedelta(hours=_ZONES.get(time["zone"], 0))
    )
    minute += 30 * bool(time["thirty"])
    return timedelta(hours=hour, minutes=minute, seconds=second + float(time["part"] or 0)) - offset


def _moments(text: str, notation: Notation) -> Iterator[tuple[int, int, datetime | None]]:
    taken = 0
    for start, end, date, _ in find_dates(text, notation):
        if not date or not date.month or not date.day:
            continue
        moment: datetime | None = datetime(date.year, date.month, date.day)
        time = (
            _TIME_WITHIN(text, start, end)
            or _TIME_AFTER(text, end)
            or _TIME_BEFORE(text, max(start - LONGEST_TIME, taken), start)
        )
        if time and moment:
            start, end, elapsed = min(start, time.start()), max(end, time.end()), _since_midnight(time)
            moment = moment + elapsed if elapsed is not None and 1 < date.year < 9999 else None
        taken = end
        yield start, end, moment


@lru_cache(maxsize=65536)
def read_datetime(text: str, notation: Notation = ALONE) -> datetime | None:
    """The first day in the text, at its time or else at midnight."""
    if found := _UNIX_TIME(text):
        return datetime(1970, 1, 1) + timedelta(seconds=int(found[1]), milliseconds=int(found[2] or 0))
    return next((moment for _, _, moment in _moments(plain(text), notation)), None)


def datetime_spans(text: str) -> Spans:
    if _UNIX_TIME(text):
        return iter([(0, len(text))])
    return ((start, end) for start, end, moment in _moments(plain(text), ALONE) if moment)
