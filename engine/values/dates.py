"""Dates, as precise as their text: a day, a month or a year."""

import calendar
import datetime
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from untemplate.engine.values import locales
from untemplate.engine.values.folding import LETTER, fold
from untemplate.engine.values.notation import ALONE, DateOrder, Notation, Setting, Spans, plain, proven
from untemplate.engine.values.numbers import han_number

# Expiry dates and schedules reach about this far ahead. A two-digit year beyond it is of the last century.
YEARS_AHEAD = 15
# Abbreviations in other languages are also English words: "out 2020", "set 2020".
LONGEST_ABBREVIATION = 4

_ENGLISH = "january february march april may june july august september october november december"
_ENGLISH_MONTHS = {name[:end]: n for n, name in enumerate(_ENGLISH.split(), 1) for end in (3, None)} | {"sept": 9}
_NAME = rf"(?P<name>{LETTER}{{2,14}})\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|º|\.)?(?: ?- ?\d\d?(?:st|nd|rd|th|\.)?(?= |,))?"  # a range gives its start
_UNTIL, _LAST_NAME = r" ?(?:-|—|to|bis) ?", _NAME.replace("<name>", "<last_name>")
_YEAR = r"(?P<year>[12]\d{3})"
_CLOCK = r"\d\d?:\d\d(?::\d\d)? (?:[A-Z]{3,4} |[-+]\d{4} )?"
# The more precise come first, and a later one cannot overlap an earlier one's text.
_SHAPES = [
    re.compile(rf"(?<!\d){shape}(?!\d)", re.IGNORECASE)
    for shape in (
        r"(?P<year>\d{4}) ?[-/.年년] ?(?P<month>\d\d?) ?[-/.月월] ?(?P<day>\d\d?)(?: ?[日号號일](?!\d))?",
        r"(?P<first>\d\d?)(?P<mark>[-/]|\. ?)(?P<second>\d\d?)(?P=mark)"
        r"(?P<third>\d{4}|(?:\d\d|(?<= )\d(?=\.))(?![-/.]\d))",
        r"(?P<year>\d\d)年(?P<month>\d\d?)月(?P<day>\d\d?)[日号號]",
        rf"{_DAY} {_NAME}{_UNTIL}\d\d?(?:st|nd|rd|th|\.)? {_LAST_NAME},? {_YEAR}",
        rf"(?<!{LETTER}){_NAME} {_DAY}{_UNTIL}{_LAST_NAME} \d\d?(?:st|nd|rd|th)?,? {_YEAR}",
        rf"{_DAY}[ /-]{{0,2}}(?:de |of |d')?{_NAME}[ ,/-]{{0,3}}(?:del? )?{_YEAR}",
        rf"(?<!{LETTER}){_NAME}[ /-]{{0,2}}{_DAY}[ ,/-]{{1,3}}(?:{_CLOCK})?{_YEAR}",
        rf"{_YEAR}\.?[ /-]{_NAME}[ /-](?P<day>\d\d?)",
        rf"(?P<day>\d\d?)[ /-]?{_NAME}[ /-]?'?(?P<year>\d\d)(?![:,]| \d{{4}})",
        rf"(?<!{LETTER}){_NAME} (?P<day>\d\d?), '?(?P<year>\d\d)(?!:)",
        r"(?<![\w.-])(?P<year>(?:19|20)\d\d)(?P<month>[01]\d)(?P<day>[0-3]\d)",
        rf"(?<!{LETTER}){_NAME}[ ,/-]{{1,3}}(?:del? )?{_YEAR}",
        r"(?P<year>\d{4}) ?[-/.年년] ?(?P<month>\d\d?)(?: ?[月월])?",
        rf"^{_YEAR} {_NAME}$",
        rf"(?<![-/.])(?P<month>\d\d?)[-/.]{_YEAR}",
    )
]
_NUMERIC = _SHAPES[1]
_HAS_YEAR = re.compile(r"\d\d").search
_BARE_YEAR = re.compile(r"(?<!\d)([12]\d{3})(?!\d)(?: ?[年년])?")
_YEAR_ALONE = re.compile(rf"\W*(?:(?:ca?|circa)\.? ?)?{_BARE_YEAR.pattern}(?:\W*| ?\([^()]*\))").fullmatch
_HAN_DATE = re.compile(
    r"[一二][〇零一二三四五六七八九]{3}(?=年)|(?<=[年月])(?:[二三]?十[一二三四五六七八九]?|[一二三四五六七八九])(?=[月日号])"
)
_ISO = re.compile(r"([0-9]{4})-([0-9]{2})-([0-9]{2})").fullmatch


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
    date: Date | None  # None for a day that does not exist, such as 31 February
    has_short_year: bool = False


def _real(year: int, month: int, day: int | None) -> Date | None:
    exists = year > 0 and 1 <= month <= 12 and (day is None or 1 <= day <= calendar.monthrange(year, month)[1])
    return Date(year, month, day) if exists else None


def _full_year(digits: str, notation: Notation) -> int:
    if len(digits) > 2:
        return int(digits)
    last = notation.last_year or datetime.date.today().year
    return last - (last - int(digits)) % 100


def _orders(found: re.Match[str], notation: Notation) -> dict[DateOrder, Date]:
    """The real dates that three numbers can be."""
    first, second, third = found["first"], found["second"], found["third"]
    dates: dict[DateOrder, Date | None] = {}
    if len(third) > 1:
        dates["MDY"] = _real(_full_year(third, notation), int(first), int(second))
        dates["DMY"] = _real(_full_year(third, notation), int(second), int(first))
    if len(first) == 2 >= len(third):
        dates["YMD"] = _real(_full_year(first, notation), int(second), int(third))
    return {order: date for order, date in dates.items() if date}


def _read_shape(found: re.Match[str], notation: Notation) -> FoundDate | None:
    """None if the text only has the shape of a date."""
    parts = found.groupdict()
    if "third" in parts:
        dates = _orders(found, notation)
        date = dates.get(notation.date_order) or next(iter(dates.values()), None)
        return FoundDate(*found.span(), date, len(parts["third"]) <= 2)
    if "name" in parts:
        name = fold(parts["name"])
        month = None if notation.locale else _ENGLISH_MONTHS.get(name)
        is_sure = "day" in parts or len(name) > LONGEST_ABBREVIATION or found[0] == found.string.strip(" .")
        if not month and (is_sure or notation.locale or name in _ENGLISH_MONTHS):
            month = locales.months(notation.locale).get(name.removeprefix("ב"))  # Hebrew joins "in" to the month
        if not month:
            return None
    else:
        month = int(parts["month"])
    year = _full_year(parts["year"], notation)
    if "last_name" in parts:  # 28 December - 3 January 2021 starts in 2020
        year -= month > locales.months(notation.locale).get(fold(parts["last_name"]), month)
    date = _real(year, month, int(parts["day"]) if "day" in parts else None)
    return FoundDate(*found.span(), date, len(parts["year"]) == 2) if date or "day" in parts else None


def find_dates(text: str, notation: Notation = ALONE) -> list[FoundDate]:
    """The days and months in a plain text, in its order."""
    if not _HAS_YEAR(text):
        return []
    dates = []
    taken = bytearray(len(text))
    for shape in _SHAPES:
        for found in shape.finditer(text):
            if not any(taken[found.start() : found.end()]) and (date := _read_shape(found, notation)):
                if len(found[0]) == len(text):
                    return [date]
                dates.append(date)
                taken[date.start : date.end] = b"\1" * len(found[0])
    return sorted(dates, key=lambda date: date.start)


@lru_cache(maxsize=65536)
def read_date(text: str, notation: Notation = ALONE) -> Date | None:
    """The first date in the text. A year counts only if it stands alone."""
    if found := _ISO(text):
        year, month, day = map(int, found.groups())  # databases write an unknown part as 00
        return Date(year) if year and not month and not day else _real(year, month, day or None)
    text = _HAN_DATE.sub(lambda numeral: str(han_number(numeral[0])), plain(text))
    if found := _YEAR_ALONE(text):
        return Date(int(found[1]))
    return next((found.date for found in find_dates(text, notation)), None)


def date_spans(text: str) -> Spans:
    text = plain(text)
    dates = find_dates(text)
    rest = list(text)
    for date in dates:
        rest[date.start : date.end] = " " * (date.end - date.start)
    years = [found.span() for found in _BARE_YEAR.finditer("".join(rest))]
    return iter(sorted([(date.start, date.end) for date in dates if date.date] + years))


def date_notation(texts: Sequence[str], setting: Setting) -> tuple[Notation, list[str]]:
    """How a column writes its dates, and what stays in doubt."""
    texts = [plain(text) for text in texts if not _ISO(text)]
    order, doubts = _date_order([found for text in texts if (found := _NUMERIC.search(text))], setting)
    this_year = datetime.date.today().year
    notation = Notation(setting.locale, date_order=order, last_year=this_year + YEARS_AHEAD)
    years = dict(_short_years(texts, notation))
    if not (ahead := [year for year in years if year > this_year]):
        return notation, doubts
    # Among recent years, 29 is next year's neighbour. Among 51 and 84, it is a year of birth.
    if min(years) < this_year - YEARS_AHEAD:
        notation = notation._replace(last_year=this_year)
    example = years[max(ahead)]
    return notation, [*doubts, f"{example} does not give its century, and is read as {read_date(example, notation)}."]


def _short_years(texts: Sequence[str], notation: Notation) -> Iterator[tuple[int, str]]:
    for text in texts:
        if not _BARE_YEAR.search(text):
            for found in find_dates(text, notation)[:1]:
                if found.date and found.has_short_year:
                    yield found.date.year, text[found.start : found.end]


def _date_order(numeric: Sequence[re.Match[str]], setting: Setting) -> tuple[DateOrder, list[str]]:
    readings = [(found, dates) for found in numeric if (dates := _orders(found, ALONE))]
    usual = locales.date_order(setting.locale)
    if all("YMD" in dates for _, dates in readings) and (usual == "YMD" or any(len(d) == 1 for _, d in readings)):
        return "YMD", []
    for _, dates in readings:
        dates.pop("YMD", None)
    evidence = Counter(next(iter(dates)) for _, dates in readings if len(dates) == 1)
    if order := proven(evidence, None if usual == "YMD" else usual, setting):
        return order, []
    # Hardly anyone puts the month first and writes points.
    has_points = any("." in found["mark"] for found, _ in readings)
    order = "DMY" if (evidence["DMY"], has_points) > (evidence["MDY"], False) else "MDY"
    for found, dates in readings:
        if len(set(dates.values())) > 1:
            first = "day" if order == "DMY" else "month"
            return order, [
                f"{found[0]} is read with the {first} first, as {dates[order]}, but the dates do not show which comes "
                "first. Set the site's locale, such as en-US or en-GB."
            ]
    return order, []
