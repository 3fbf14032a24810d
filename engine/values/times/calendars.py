"""Years and days of other calendars, as Gregorian ones."""

import datetime
import re
from collections.abc import Sequence
from functools import cache
from typing import Literal

from untemplate.engine.values.locales import language_of, territory_of
from untemplate.engine.values.notation import ColumnSetting
from untemplate.engine.values.times.months import words_of

Calendar = Literal["solar hijri", "hijri"]

# The year before each era's first. Japanese forms also write an era by its initial.
ERAS = {"令和": 2018, "平成": 1988, "昭和": 1925, "大正": 1911, "明治": 1867, "民國": 1911, "民国": 1911}
ERA_INITIALS = {"R": 2018, "H": 1988, "S": 1925}
BUDDHIST_AHEAD = 543
# No page means these as Gregorian years.
BUDDHIST_YEARS = range(2400, 2700)
# Thai writes 2562 as 62. Lower and higher numbers would lie far from today in that era, so they are Gregorian.
SHORT_BUDDHIST_YEARS = range(40, 75)
# The two Hijri calendars have been in these years since the 19th century.
HIJRI_YEARS = range(1250, 1501)
# Of calendars that are not converted, such as the Hebrew one. Databases write 2999 and 9999 for "never".
UNKNOWN_YEARS = range(3001, 9000)
# Nepal's calendar is 57 years ahead, and its months follow no rule. No other page has all its dates in these years.
NEPALI_YEARS = range(2060, 2099)  # databases write 2099 for "never"

_HAS_THAI = re.compile("[\u0e01-\u0e5b]").search
_HAS_DEVANAGARI = re.compile("[\u0900-\u097f]").search
_YEAR = re.compile(r"(?<![\d+])\d{4}(?!\d)")
_HIJRI_MARK = re.compile(r" ?(?:ه|A\.?H\b)").match
_CALENDAR_OF: dict[str, Calendar] = {"fa": "solar hijri", "ps": "solar hijri", "ar": "hijri"}


def is_thai(text: str, locale: str | None) -> bool:
    return language_of(locale) == "th" or bool(_HAS_THAI(text))


def is_nepali(texts: Sequence[str], setting: ColumnSetting) -> bool:
    """Whether a column's years are of Nepal's calendar. On a page from there, one such year shows it."""
    years = [int(year) in NEPALI_YEARS for text in texts for year in _YEAR.findall(text)]
    if not any(years):
        return False
    is_from_nepal = territory_of(setting.locale) == "NP" or any(map(_HAS_DEVANAGARI, texts))
    return is_from_nepal or (all(years) and not setting.is_declared)


def numbered_calendar(text: str, end: int, locale: str | None) -> Calendar | None:
    """The calendar of a date in digits that has one of HIJRI_YEARS, and ends at this place."""
    if _HIJRI_MARK(text, end):
        return "solar hijri" if "ش" in text[end:] else "hijri"
    return _CALENDAR_OF.get(language_of(locale))


def hijri_month(text: str) -> tuple[Calendar, int] | None:
    return _hijri_months().get(_spelling(text))


def _spelling(name: str) -> str:
    """Arabic and Persian keyboards give different characters for the same two letters."""
    return "".join(words_of(name)).replace("ي", "ی").replace("ك", "ک")


@cache
def _hijri_months() -> dict[str, tuple[Calendar, int]]:
    import jdatetime
    from hijridate import Hijri

    names: list[tuple[str, Calendar, int]] = []
    for month in range(1, 13):
        names += [(Hijri(1440, month, 1).month_name(language), "hijri", month) for language in ("en", "ar")]
        names += [
            (of[month - 1], "solar hijri", month) for of in (jdatetime.date.j_months_fa, jdatetime.date.j_months_en)
        ]
    return {_spelling(name): (calendar, month) for name, calendar, month in names}


def gregorian(calendar: Calendar, year: int, month: int, day: int) -> datetime.date | None:
    """None for a day that the calendar lacks. Hijri days are those of Saudi Arabia's Umm al-Qura calendar."""
    import jdatetime
    from hijridate import Hijri

    try:
        if calendar == "hijri":
            return Hijri(year, month, day).to_gregorian()
        solar: datetime.date = jdatetime.date(year, month, day).togregorian()
    except (ValueError, OverflowError):
        return None
    return solar
