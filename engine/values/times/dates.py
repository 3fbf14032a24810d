"""Dates, as precise as their text: a day, a month or a year."""

import calendar
import datetime
import re
from functools import cache, lru_cache
from typing import NamedTuple

from untemplate.engine.values.amounts.numbers import HAN_NUMERAL, han_number
from untemplate.engine.values.folding import LETTER
from untemplate.engine.values.notation import ALONE, DateOrder, Notation, Spans, plain
from untemplate.engine.values.times import calendars
from untemplate.engine.values.times.date_formats import formatted_date
from untemplate.engine.values.times.months import LONGEST_ABBREVIATION, month_named

_WORD = rf"{LETTER}{{1,20}}+"
# The month with the small words around it, as in "de marzo de" and "มิ.ย. พ.ศ.".
_NAME = rf"(?P<name>{_WORD}(?:[ .,'()\u0f0b-]{{1,3}}{_WORD}){{0,5}})[.\u0f0b]?"
_ONE_NAME = rf"(?<!{LETTER})(?P<name>{_WORD})\.?"
_ORDINAL = r"(?:st|nd|rd|th|er|º|\.)?"
_DAY = rf"(?P<day>\d\d?){_ORDINAL}(?: ?- ?\d\d?{_ORDINAL}(?= |,))?"  # a range gives its start
_UNTIL, _LAST_NAME = r" ?(?:-|—|to|bis) ?", rf"(?P<last_name>{_WORD})\.?"
_YEAR = r"(?P<year>[12]\d{3})"
_CLOCK = r"\d\d?:\d\d(?::\d\d)? (?:[A-Z]{3,4} |[-+]\d{4} )?"
_MONTH_AND_DAY = r" ?[-/.年년] ?(?P<month>\d\d?) ?[-/.月월] ?(?P<day>\d\d?)(?: ?[日号號일](?!\d))?"
_ERA_YEAR = rf"(?P<era>{'|'.join(calendars.ERAS)}) ?(?P<year>\d{{1,3}}|元)"
_NUMERIC = (
    r"(?P<first>\d\d?)(?P<mark> ?/|-|\. ?)(?P<second>\d\d?)(?P=mark)"
    r"(?P<third>\d{4}|(?:\d\d|(?<= )\d(?=\.))(?![-/.]\d))"
)
# The more precise come first, and a later one cannot overlap an earlier one's text.
_SHAPES = (
    rf"(?P<year>\d{{4}}){_MONTH_AND_DAY}",
    _ERA_YEAR + _MONTH_AND_DAY,
    rf"^(?P<era>(?-i:[{''.join(calendars.ERA_INITIALS)}]))(?P<year>\d\d?){_MONTH_AND_DAY}$",
    rf"(?<![-/.])(?P<year>1[01]\d){_MONTH_AND_DAY}(?![.-]\d)",  # in Taiwan's era
    _NUMERIC,
    r"(?P<year>\d\d)年(?P<month>\d\d?)月(?P<day>\d\d?)[日号號]",
    rf"(?:(?P<day>\d\d?),? )?(?:tháng|thg) (?P<month>\d\d?)(?:,| năm|) {_YEAR}",
    rf"{_DAY} {_ONE_NAME}{_UNTIL}\d\d?{_ORDINAL} {_LAST_NAME},? {_YEAR}",
    rf"{_ONE_NAME} {_DAY}{_UNTIL}{_LAST_NAME} \d\d?{_ORDINAL},? {_YEAR}",
    rf"{_DAY}[ ,/-]{{0,2}}{_NAME}[ ,،'/-]{{0,3}}{_YEAR}",
    rf"{_ONE_NAME}[ /-]{{0,2}}{_DAY}[ ,،/-]{{1,3}}(?:{_CLOCK})?{_YEAR}",
    rf"{_YEAR}[ .,(/-]{{0,2}}{_NAME},?[ /-](?P<day>\d\d?)(?!:\d)",
    rf"{_YEAR}[ .,-]{{1,2}}(?:{_WORD}[., ]{{1,3}})?(?P<day>\d\d?)[ .-]{{1,2}}{_ONE_NAME}",
    rf"(?P<day>\d\d?)[ /-]?(?P<name>{_WORD}(?:\.{_WORD})?)\.?[ /-]?'?(?P<year>\d\d)(?![:,]| \d{{4}})",
    rf"{_ONE_NAME} (?P<day>\d\d?), '?(?P<year>\d\d)(?!:)",
    r"(?<![\w.-])(?P<year>(?:19|20)\d\d)(?P<month>[01]\d)(?P<day>[0-3]\d)",
    rf"{_ONE_NAME}[ ,/-]{{1,3}}(?:del? |พ\.ศ\. )?{_YEAR}",
    r"(?P<year>\d{4}) ?[-/.年년] ?(?P<month>\d\d?)(?: ?[月월])?",
    rf"{_ERA_YEAR} ?年(?: ?(?P<month>\d\d?) ?月)?",
    rf"^{_YEAR}\.? {_ONE_NAME}$",
    rf"(?<![-/.])(?P<month>\d\d?)[-/.]{_YEAR}",
)
NUMERIC = re.compile(rf"(?<!\d){_NUMERIC}(?!\d)")
_MAY_HOLD_DATE = re.compile(r"\d\d|年|\d\.\d\.\d").search
_BARE_YEAR = re.compile(r"(?<!\d)([12]\d{3})(?!\d)(?: ?[年년])?")
_YEAR_ALONE = re.compile(rf"\W*(?:(?:ca?|circa|พ\.ศ)\.? ?)?{_BARE_YEAR.pattern}(?:\W*| ?\([^()]*\))").fullmatch
# Dates of the lunar and Nepali calendars, and those before the common era, look like any other.
_OTHER_RECKONING = re.compile(r"^[^\d]*(?:[农農阴陰旧舊][历曆暦]|[公西紀]元前)|\d ?B\.?[CS]\b|वि\.? ?सं").search
_NUMBER_BEFORE = re.compile(r"(?<![\d:])\d\d?\D{1,10}$").search
_HAN_DATE = re.compile(
    r"[一二][〇零一二三四五六七八九]{2,3}(?=年)"
    rf"|(?<=[年月日和成國国午上晚晨 ]){HAN_NUMERAL}(?=[年月日号点點时時])|(?<=[点點时時])零?{HAN_NUMERAL}(?=分)"
)
# As in 2023年(令和5年)4月1日.
_SECOND_YEAR = re.compile(rf"(?<=[\d年])\((?:{'|'.join(calendars.ERAS)})?(?:\d{{1,4}}|元)年?\)(?=年|\d\d?月)")
ISO_DAY = re.compile(r"([0-9]{4})-([0-9]{2})-([0-9]{2})").fullmatch


class Date(NamedTuple):
    year: int
    month: int | None = None
    day: int | None = None

    def agrees(self, other: "Date") -> bool:
        return all(a is None or b is None or a == b for a, b in zip(self, other, strict=True))

    def __str__(self) -> str:
        return "-".join([f"{self.year:04}", *(f"{part:02}" for part in self[1:] if part)])


class FoundDate(NamedTuple):
    start: int
    end: int
    date: Date | None  # None for a day that does not exist, such as 31 February, or that cannot be told
    has_short_year: bool = False
    name: str = ""  # of the month, as written


@cache
def _compiled_shapes() -> list[tuple[re.Pattern[str], bool]]:
    """Each with whether it needs a year of four digits. They take longer to compile than all else to import."""
    return [(re.compile(rf"(?<!\d){shape}(?!\d)", re.IGNORECASE), _YEAR in shape) for shape in _SHAPES]


def _real(year: int, month: int, day: int | None) -> Date | None:
    exists = year > 0 and 1 <= month <= 12 and (day is None or 1 <= day <= calendar.monthrange(year, month)[1])
    return Date(year, month, day) if exists else None


def _full_year(digits: str, text: str, notation: Notation) -> int:
    year = int(digits)
    if len(digits) > 2:
        return year - calendars.BUDDHIST_AHEAD if year in calendars.BUDDHIST_YEARS else year
    if year in calendars.SHORT_BUDDHIST_YEARS and calendars.is_thai(text, notation.locale):
        return 2500 + year - calendars.BUDDHIST_AHEAD
    last = notation.last_year or datetime.date.today().year
    return last - (last - year) % 100


def _is_in_taiwan(found: re.Match[str], notation: Notation) -> bool:
    return "年" in found[0] or (notation.locale or "").startswith("zh_Hant")


def _dated(found: re.Match[str], year: str, month: int, day: int | None, notation: Notation) -> Date | None:
    """The Gregorian date for some numbers of a match, in whichever calendar they are."""
    if era := found.groupdict().get("era"):
        return _real((calendars.ERAS | calendars.ERA_INITIALS)[era] + int(year.replace("元", "1")), month, day)
    if len(year) == 3 or (len(year) == 2 and notation.is_minguo):
        return _real(calendars.ERAS["民國"] + int(year), month, day) if _is_in_taiwan(found, notation) else None
    if int(year) in calendars.UNKNOWN_YEARS:
        return None
    if int(year) in calendars.HIJRI_YEARS and "name" not in found.re.groupindex:
        reckoning = calendars.numbered_calendar(found.string, found.end(), notation.locale)
        if reckoning:
            return _converted(reckoning, int(year), month, day)
    return _real(_full_year(year, found.string, notation), month, day)


def _converted(reckoning: calendars.Calendar, year: int, month: int, day: int | None) -> Date | None:
    """A month of another calendar lies in two of ours, so only a day converts."""
    date = calendars.gregorian(reckoning, year, month, day) if day else None
    return Date(date.year, date.month, date.day) if date else None


def numeric_readings(found: re.Match[str], notation: Notation) -> dict[DateOrder, Date]:
    """The real dates that a match of NUMERIC can be."""
    first, second, third = found["first"], found["second"], found["third"]
    dates: dict[DateOrder, Date | None] = {}
    if len(third) > 1:
        dates["MDY"] = _dated(found, third, int(first), int(second), notation)
        dates["DMY"] = _dated(found, third, int(second), int(first), notation)
    if len(first) == 2 >= len(third):
        dates["YMD"] = _dated(found, first, int(second), int(third), notation)
    return {order: date for order, date in dates.items() if date}


def _read_shape(found: re.Match[str], notation: Notation) -> FoundDate | None:
    """None if the text only has the shape of a date."""
    parts = found.groupdict()
    if "third" in parts:
        dates = numeric_readings(found, notation)
        date = dates.get(notation.date_order) or next(iter(dates.values()), None)
        return FoundDate(*found.span(), date, len(parts["third"]) <= 2)
    if len(parts["year"]) == 3 and not re.search("[/年]", found[0]) and not _is_in_taiwan(found, notation):
        return None  # a version, or a code
    day = int(parts["day"]) if parts.get("day") else None
    if "name" in parts:
        return _read_named(found, day, notation)
    date = _dated(found, parts["year"], int(parts["month"] or 1), day, notation)
    if date and not parts["month"]:
        date = Date(date.year)
    return FoundDate(*found.span(), date, len(parts["year"]) == 2 and "era" not in parts) if date or day else None


def _read_named(found: re.Match[str], day: int | None, notation: Notation) -> FoundDate | None:
    name, year, text = found["name"], found["year"], found.string
    if int(year) in calendars.HIJRI_YEARS and (hijri := calendars.hijri_month(name)):
        return FoundDate(*found.span(), _converted(hijri[0], int(year), hijri[1], day))
    is_whole = len(text.strip(" .")) <= len(found[0])
    # With so many languages, most short words are a month in one. So they need a day and a full year beside them.
    is_evident = day is not None and len(year) == 4 and (is_whole or f"{name}." in found[0] or "," in text)
    is_telling = len(name) > LONGEST_ABBREVIATION and (len(year) == 4) and (is_whole or day is not None)
    month = month_named(name, notation, day is not None or is_whole, is_evident or is_telling or not name.isascii())
    if month is None:
        return None
    date = _dated(found, year, month, day, notation)
    if date and "last_name" in found.re.groupindex:  # 28 December - 3 January 2021 starts in 2020
        last_month = month_named(found["last_name"], notation, True, True) or month
        date = _real(date.year - 1, month, day) if month > last_month else date
    if day is None and not name.isascii() and _NUMBER_BEFORE(text, 0, found.start()):
        date = None  # its day is written in a way that no shape knows
    return FoundDate(*found.span(), date, len(year) == 2, name)


def find_dates(text: str, notation: Notation = ALONE) -> list[FoundDate]:
    """The days and months in a plain text, in its order."""
    if not _MAY_HOLD_DATE(text):
        return []
    dates = []
    taken = bytearray(len(text))
    has_year = _BARE_YEAR.search(text)
    for shape, needs_year in _compiled_shapes():
        if needs_year and not has_year:
            continue
        for found in shape.finditer(text):
            if not any(taken[found.start() : found.end()]) and (date := _read_shape(found, notation)):
                if len(found[0]) == len(text):
                    return [date]
                dates.append(date)
                taken[date.start : date.end] = b"\1" * len(found[0])
    return sorted(dates, key=lambda date: date.start)


def respelt(text: str, notation: Notation) -> str:
    """The text in plain digits, or in ISO 8601 if it fits the field's format. It is empty if it is not of our era."""
    if notation.is_nepali:
        return ""
    if notation.date_format and (iso := formatted_date(text, notation.date_format, notation)):
        return iso
    if _OTHER_RECKONING(text):
        return ""
    return _HAN_DATE.sub(lambda numeral: str(han_number(numeral[0])), _SECOND_YEAR.sub("", plain(text)))


@lru_cache(maxsize=65536)
def read_date(text: str, notation: Notation = ALONE) -> Date | None:
    """The first date in the text. A year counts only if it stands alone."""
    if not (notation.date_format or notation.is_nepali) and (found := ISO_DAY(text)) and "1600" <= found[1] < "2400":
        year, month, day = map(int, found.groups())  # databases write an unknown part as 00
        return Date(year) if not month and not day else _real(year, month, day or None)
    text = respelt(text, notation)
    if found := _YEAR_ALONE(text):
        if int(found[1]) in calendars.HIJRI_YEARS and calendars.numbered_calendar(text, found.end(1), notation.locale):
            return None
        return Date(_full_year(found[1], text, notation) if calendars.is_thai(text, notation.locale) else int(found[1]))
    return next((found.date for found in find_dates(text, notation)), None)


def date_spans(text: str) -> Spans:
    text = plain(text)
    dates = find_dates(text)
    rest = list(text)
    for date in dates:
        rest[date.start : date.end] = " " * (date.end - date.start)
    years = [found.span() for found in _BARE_YEAR.finditer("".join(rest))]
    # A date that its column may yet settle has a span too.
    spans = [(date.start, date.end) for date in dates if date.date or not _is_impossible(date)]
    return iter(sorted(spans + years))


def _is_impossible(found: FoundDate) -> bool:
    return not found.name or month_named(found.name, ALONE, True, True) != 0
