"""Joining a value from several places, into one text that its type reads rightly."""

import re
from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import lru_cache
from itertools import filterfalse

from selectolax.lexbor import LexborNode

from untemplate.engine.page.tree import Node, contains
from untemplate.engine.page.view import FoundText, PageView
from untemplate.engine.values import currency_of, parse_date
from untemplate.engine.values.folding import CURRENCY_SIGNS
from untemplate.engine.values.notation import plain
from untemplate.engine.values.times.clocks import CLOCK, read_clock
from untemplate.engine.values.times.dates import find_dates
from untemplate.schemas.wrapper import Locator, number_as_text

# A longer text is a sentence, and no part of a date.
LONGEST_DATE = 100
# A code, or a word such as "euros".
LONGEST_CURRENCY = 5

_is_sign = re.compile(f"[{CURRENCY_SIGNS}]").match
_WHOLE = re.compile(r"(\d(?:[\d.,'’ ]*\d)?)[.,]?[-–]?")
_HAS_DECIMALS = re.compile(r"[.,]\d\d?$").search
_COUNTRY = re.compile(r" *[A-Z]{0,3} *").fullmatch  # beside a sign, as in US$
_CENTS = re.compile(r"\D*(\d{1,3})\D*").fullmatch
_CLOCK = re.compile(rf"(?P<clock>{CLOCK})")
_YEARS = re.compile(r"(?<!\d)[12]\d{3}(?!\d)").findall
_TWO_YEARS = re.compile(r"(?<!\d)[12]\d{3} ?[-–/] ?(?:1[3-9]|[2-9]\d)(?!\d)").search
_HAS_OWN_YEAR = re.compile(r"(?<![\d:])(?:(?:19|20)\d\d(?![\d:])|\d\d?([-/.])\d\d?\1\d\d(?![\d:.]))|年").search
_HAN_MONTH = re.compile(r"(?:\d\d?|[一二三四五六七八九十]{1,2}) ?[月월]").search
_NUMERIC_DAY = re.compile(r"(?<![\d:])\d\d?([-/.])\d\d?(?![\d:]| ?[ap]\.?m\b)\.?", re.IGNORECASE).search
_WORD_END = re.compile(r"(?<=\d)\.?(?=[ ,]|$)|(?<=[^\W\d])\.?(?=[ ,]|$)").finditer
_DAY = re.compile(r"(\D*)(\d\d?)(?!\d|[:/.]\d| ?[月월])(?:st|nd|rd|th|er|[.日号號일])?(?: ?[-–] ?\d\d?(?![\d:]))?(.*)")
_MONTH_NUMBER = re.compile(r"(\d\d?) ?[./月월]?份?").fullmatch


def joined(
    view: PageView, found: Sequence[FoundText], locator: Locator, matches: Callable[[Locator], list[FoundText]]
) -> list[FoundText]:
    """Each of the locator's own matches with its parts. `matches` finds those of a part, in the same record."""

    def part_for(at: int, part: Locator | None) -> str:
        if part is None:
            return ""
        theirs = matches(part)
        if locator.nth == 0 and len(theirs) > 1:  # a list of values has a list of parts
            return theirs[at].text if len(theirs) == len(found) else ""
        index = part.nth - 1 if part.nth > 0 else part.nth
        return theirs[index].text if -len(theirs) <= index < len(theirs) else ""

    items = []
    for at, (text, node) in enumerate(found):
        if locator.cents:
            following = (cents.text for cents in matches(locator.cents) if follows(view, cents.node, node))
            text = with_cents(text, next(following, ""))
        text = with_currency(text, part_for(at, locator.currency))
        if locator.month:
            text = with_month(text, part_for(at, locator.month), part_for(at, locator.year))
        elif locator.year:
            text = with_year(text, part_for(at, locator.year))
        if text and (time := part_for(at, locator.time)):
            text = f"{text} {time}"
        if text:
            appended = (part_for(at, part) for part in locator.append)
            items.append(FoundText(locator.joint.join([text, *filter(None, appended)]), node))
    return items


def follows(view: PageView, cents: Node, whole: Node) -> bool:
    """A round price may have no cents, and must not take those of the next price on the page."""
    if not isinstance(cents, LexborNode) or not isinstance(whole, LexborNode):
        return True
    before = view.text_before(cents)
    if before is not None and not any(map(str.isdigit, before.text())):
        before = view.text_before(before)
    return before is not None and contains(whole, before)


def currency_in(text: str) -> str:
    """The sign, code or word of a currency that is all that a text has beside its number."""
    rest = re.sub(r"[\d.,'’\-–]+", "", text).strip()
    if any(map(_is_sign, rest)):
        return rest if _COUNTRY("".join(filterfalse(_is_sign, rest))) else ""
    return rest if 0 < len(rest) <= LONGEST_CURRENCY and currency_of(f"1 {rest}") else ""


def with_currency(amount: str, currency: str) -> str:
    if not amount or not currency or any(map(_is_sign, amount)) or currency_in(amount):
        return amount
    return currency + amount if _is_sign(currency[-1]) else f"{amount} {currency}"


def with_cents(whole: str, cents: str) -> str:
    number, fraction = _WHOLE.search(whole), _CENTS(cents)
    if not number or not fraction or _HAS_DECIMALS(number[1]):
        return whole
    amount = number_as_text(Decimal("".join(filter(str.isdecimal, number[1])) + "." + fraction[1]))
    return with_currency(whole[: number.start()] + amount + whole[number.end() :], currency_in(cents))


def _year_in(text: str) -> str:
    """A heading such as "Season 2031-32" does not say which year is a row's."""
    years = set(_YEARS(text))
    if not years and "年" in text and (date := parse_date(text)):
        return str(date.year)
    return years.pop() if len(years) == 1 and not _TWO_YEARS(text) else ""


@lru_cache(maxsize=1 << 12)
def with_year(text: str, heading: str) -> str:
    """A day and month with the year of another text. A date that has a year keeps its own."""
    if _HAS_OWN_YEAR(text):
        return text
    if len(text) > LONGEST_DATE or not (year := _year_in(heading)):
        return ""
    if month := _HAN_MONTH(text):
        return f"{text[: month.start()]}{year}{'년 ' if '월' in month[0] else '年'}{text[month.start() :]}"
    if end := _end_of_day(text, year):
        return f"{text[:end]} {year}{text[end:]}"
    if day := _NUMERIC_DAY(text):
        return f"{text[: day.start()]}{day[0].rstrip('.')}{day[1]}{year}{text[day.end() :]}"
    return ""


def _end_of_day(text: str, year: str) -> int | None:
    """The end of the last word after which the year makes a date, in whatever language. A clock is no part of it."""
    for clock in _CLOCK.finditer(text):
        start, end, _ = read_clock(clock, None)
        text = text[:start] + "|" * (end - start) + text[end:]
    has_day = any(map(str.isdigit, text))
    for end in reversed([word.end() for word in _WORD_END(text)]):
        dated = f"{text[:end]} {year}"
        for found in find_dates(plain(dated)):
            if found.end == len(dated) and found.date and bool(found.date.day) == has_day:
                return end
    return None


@lru_cache(maxsize=1 << 12)
def with_month(text: str, month: str, year: str) -> str:
    """A day with the month of another text, which may have the year too. A date that has a month keeps its own."""
    if dated := with_year(text, year or month):
        return dated
    year, day = _year_in(year or month), _DAY.fullmatch(text)
    if not year or not day or not (number := _month_in(month, year)):
        return ""
    return f"{year}-{number:02}-{int(day[2]):02} {day[3].lstrip(' ,')}".strip()


def _month_in(text: str, year: str) -> int | None:
    if number := _MONTH_NUMBER(text):
        return int(number[1])
    # A short name of a month is only read with a day beside it.
    spellings = (text, f"1 {text}") if _YEARS(text) or "年" in text else (f"1 {text} {year}", f"{year}年{text}")
    return next((date.month for date in map(parse_date, spellings) if date and date.month), None)
