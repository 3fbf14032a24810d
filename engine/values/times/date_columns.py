"""How a column writes its dates, judged by all of its values."""

import datetime
import re
from collections import Counter
from collections.abc import Sequence

from untemplate.engine.values import locales
from untemplate.engine.values.notation import ALONE, ColumnSetting, DateOrder, Notation, plain, proven, two_readings
from untemplate.engine.values.times.calendars import is_nepali
from untemplate.engine.values.times.date_formats import formatted_date
from untemplate.engine.values.times.dates import ISO_DAY, NUMERIC, find_dates, numeric_readings, read_date
from untemplate.engine.values.times.months import language_of_months
from untemplate.engine.values.times.zones import doubtful_zones

# Expiry dates and schedules reach about this far ahead. A two-digit year beyond it is of the last century.
YEARS_AHEAD = 15

_HAS_PERSIAN_YEAR = re.compile("۱[۳۴][۰-۹]{2}").search
_HAS_MINGUO_YEAR = re.compile(r"1[01]\d[-/.年]").match
_DIGITS = re.compile(r"\d+")


def date_notation(texts: Sequence[str], setting: ColumnSetting) -> tuple[Notation, list[str]]:
    """How a column writes its dates, and what stays in doubt."""
    if is_nepali(texts, setting):
        mend = "" if setting.is_declared else " If they are Gregorian, set the site's locale, such as en-US."
        return Notation(is_nepali=True), [f"dates such as {texts[-1]} look Nepali, so they are left out.{mend}"]
    is_persian = any(map(_HAS_PERSIAN_YEAR, texts))
    notation = Notation(setting.locale or ("fa" if is_persian else None), date_format=setting.date_format)
    texts = [plain(text) for text in texts if not ISO_DAY(text)]
    if format := setting.date_format:
        texts = [text for text in texts if not formatted_date(text, format, notation)]
    order, is_open, doubts = _date_order([found for text in texts if (found := NUMERIC.search(text))], setting)
    names = (found.name for text in _one_of_each_shape(texts) for found in find_dates(text, notation) if found.name)
    notation = notation._replace(date_order=order, is_open=is_open, month_language=language_of_months(names, notation))
    if any(_HAS_MINGUO_YEAR(text) and read_date(text, notation) for text in texts):
        return notation._replace(is_minguo=True, date_order="YMD", is_open=False), []
    notation, century_doubts = _with_century(texts, notation)
    return notation, doubts + century_doubts


def datetime_notation(texts: Sequence[str], setting: ColumnSetting) -> tuple[Notation, list[str]]:
    notation, doubts = date_notation(texts, setting)
    mend = "so those times are left out. Set the site's locale, such as en-US, en-IN or zh-CN."
    zones = doubtful_zones(_one_of_each_shape(texts), setting.locale)
    return notation, doubts + [f"several zones are called {zone}, {mend}" for zone in zones]


def _one_of_each_shape(texts: Sequence[str]) -> list[str]:
    return list({_DIGITS.sub("0", text): text for text in texts}.values())


def _with_century(texts: Sequence[str], notation: Notation) -> tuple[Notation, list[str]]:
    this_year = datetime.date.today().year
    notation = notation._replace(last_year=this_year + YEARS_AHEAD)
    examples = {
        found.date.year: text[found.start : found.end]
        for text in texts
        if not re.search(r"\d{4}", text)
        for found in find_dates(text, notation)[:1]
        if found.date and found.has_short_year
    }
    if not (ahead := [year for year in examples if year > this_year]):
        return notation, []
    # Among recent years, 29 is next year's neighbour. Among 51 and 84, it is a year of birth.
    if min(examples) < this_year - YEARS_AHEAD:
        notation = notation._replace(last_year=this_year)
    example = examples[max(ahead)]
    return notation, [f"{example} does not give its century, and is read as {read_date(example, notation)}."]


def _date_order(numeric: Sequence[re.Match[str]], setting: ColumnSetting) -> tuple[DateOrder, bool, list[str]]:
    """The order, whether it stays open, and the doubt."""
    readings = [(found, dates) for found in numeric if (dates := numeric_readings(found, ALONE))]
    usual = locales.date_order(setting.locale)
    if setting.date_format and (first_part := re.search("%([dmYy])", setting.date_format)):
        return locales.order_of(first_part[1]), False, []
    if all("YMD" in dates for _, dates in readings) and (usual == "YMD" or any(len(d) == 1 for _, d in readings)):
        return "YMD", False, []
    for _, dates in readings:
        dates.pop("YMD", None)
    evidence = Counter(next(iter(dates)) for _, dates in readings if len(dates) == 1)
    if order := proven(evidence, None if usual == "YMD" else usual, setting):
        return order, False, []
    # Hardly anyone puts the month first and writes points.
    has_points = any("." in found["mark"] for found, _ in readings)
    order = "DMY" if (evidence["DMY"], has_points) > (evidence["MDY"], False) else "MDY"
    is_open = not setting.may_guess and bool(evidence or not has_points)
    for found, dates in readings:
        if len(set(dates.values())) > 1:
            other = dates["MDY" if order == "DMY" else "DMY"]
            return order, is_open, two_readings(found[0], dates[order], other, is_open, "en-US or en-GB")
    return order, False, []
