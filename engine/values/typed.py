"""Typed values: numbers, money, dates, phones, ids and links, however a site spells them."""

import calendar
import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from functools import cache, lru_cache
from typing import Any, NamedTuple

from price_parser import Price

from untemplate.engine.values.folding import fold, key
from untemplate.schemas.fields import FieldType

# The last digits of a phone number survive every spelling of its country and trunk prefix.
PHONE_DIGITS = 9
DATE_LANGUAGES = ("en", "zh", "de", "fr", "es", "it", "pt")
# No spelling of a date is longer, and the parser is slow to give up on prose.
LONGEST_DATE = 48

NUMBER_PATTERN = re.compile(r"(?:(?<![\w.])[-−])?(?:\d+(?:[.,'\s]\d{3}(?!\d))*(?:[.,]\d+)?|\.\d+)")
_MONTH = (
    r"(?:jan|ene|gen|f[eé][bv]|m[aä][riyg]|a[pbv]r|ju[nli]|giu|lug|aug|ago|aoû|se[pt]|o[ckut]t|nov|d[eéi][cz])"
    r"[^\W\d]{0,7}\.?"
)
DATE_PATTERN = re.compile(
    r"(?<!\d)(?:\d{4}\s*[-/.年]\s*\d{1,2}(?:\s*[-/.月]\s*\d{1,2}日?|月)?|\d{1,2}[-/.]\d{1,2}[-/.](?:\d{4}|\d{2})"
    rf"|(?:\d{{1,2}}(?:st|nd|rd|th|\.)?[\s-]+(?:de )?)?\b{_MONTH}[\s,-]+(?:\d{{1,2}}(?:st|nd|rd|th)?,?\s+|de )?\d{{4}}"
    r"|[12]\d{3}年?)(?!\d)",
    re.IGNORECASE,
)
PATTERNS = {
    "number": NUMBER_PATTERN,
    "money": NUMBER_PATTERN,
    "date": DATE_PATTERN,
    "phone": re.compile(r"[+(]*\d[\d\s().\-/]{5,}\d"),
}
# The commonest spellings are read here: the libraries that read the rest cost a hundred times as much.
_PLAIN_NUMBER = re.compile(r"[$€£¥]?([0-9]+(?:\.[0-9]{1,2})?)")
_PLAIN_DATE = re.compile(r"(?:(\d\d?) )?([A-Za-z]+)\.?,? (?:(\d\d?),? )?(\d{4})|(\d\d?)[-/.](\d\d?)[-/.](\d{4})")
_MONTHS = {name.lower(): n for names in (calendar.month_name, calendar.month_abbr) for n, name in enumerate(names)}
_POWERS = {"千": 3, "万": 4, "百万": 6, "千万": 7, "亿": 8, "万亿": 12, "thousand": 3, "million": 6, "billion": 9}
# Outside money these letters are units: kelvins, metres and bytes.
_MONEY_POWERS = _POWERS | {"k": 3, "m": 6, "mn": 6, "b": 9, "bn": 9}
# What follows a number, or the range that it starts. Before a unit, 千 is "kilo".
_SIZE = re.compile(r"(?:\s*[-–~至到]\s*[$€£¥]?([\d.]+))?\s*([百千]?万亿?|亿|千(?![克米瓦卡焦赫伏帕])|[a-z]+)").match
CURRENCY = re.compile(r"[$€£¥￥₹元]")
# C, C++ and C# are three languages, and A and A+ two grades.
_LETTER_SIGNS = re.compile(r"\b[A-Za-z]([+#]+)(?![A-Za-z])")
_YEAR_FIRST = re.compile(r"(?<!\d)(\d{4})(?:\s*[-/.年]\s*(\d{1,2})(?:\s*[-/.月]\s*(\d{1,2}))?)(?!\d)")
_YEAR_ALONE = re.compile(r"\W*([12]\d{3})\s*年?\W*")
_DAY_AND_MONTH = re.compile(r"(?<!\d)(\d{1,2})[-/.](\d{1,2})[-/.]\d{2,4}(?!\d)")
_URL_START = re.compile(r"^(?:https?:)?(?://)?(?:www\.)?", re.IGNORECASE)


class Date(NamedTuple):
    """A date as precise as its text."""

    year: int
    month: int | None = None
    day: int | None = None

    def agrees(self, other: "Date") -> bool:
        return all(a is None or b is None or a == b for a, b in zip(self, other, strict=True))


def parse_number(text: str, is_money: bool = False) -> Decimal | None:
    """The first number in the text, with either decimal mark, times a size such as 万 or million."""
    if plain := _PLAIN_NUMBER.fullmatch(text):
        return Decimal(plain[1])
    text = unicodedata.normalize("NFKC", text)
    if not (found := NUMBER_PATTERN.search(text)):
        return None
    digits = found[0].lstrip("-−")
    # Nobody groups thousands after a lone zero.
    mark = digits[1] if digits[:2] in ("0.", "0,") else None
    amount = Price.fromstring(digits.replace("'", ""), decimal_separator=mark).amount
    if amount is None:
        return None
    size = _SIZE(fold(text[found.end() :]))
    if size and not (size[1] and (parse_number(size[1]) or 0) < amount):  # in 8000-1万 the size is not the start's
        amount *= 10 ** (_MONEY_POWERS if is_money or CURRENCY.search(text) else _POWERS).get(size[2], 0)
    return amount if digits == found[0] else -amount


@cache
def _date_parser(day_first: bool) -> Any:
    from dateparser.date import DateDataParser  # slow to import

    settings = {"PARSERS": ["absolute-time"], "REQUIRE_PARTS": ["year"], "DATE_ORDER": "DMY" if day_first else "MDY"}
    return DateDataParser(languages=list(DATE_LANGUAGES), settings=settings)


def _plain_date(found: re.Match[str], day_first: bool) -> Date | None:
    if found[4]:
        year, month, day = int(found[4]), _MONTHS.get(found[2].lower(), 0), int(found[1] or found[3] or 0)
    else:
        year, month, day = int(found[7]), int(found[5]), int(found[6])
        if month > 12 or (day_first and day <= 12):
            month, day = day, month
    real = year and 1 <= month <= 12 and day <= calendar.monthrange(year, month)[1]
    return Date(year, month, day or None) if real else None


@lru_cache(maxsize=65536)
def parse_date(text: str, day_first: bool = False) -> Date | None:
    text = unicodedata.normalize("NFKC", text)
    if found := _YEAR_ALONE.fullmatch(text):
        return Date(int(found[1]))
    if (found := _YEAR_FIRST.search(text)) and 1 <= int(found[2]) <= 12 and int(found[3] or 1) <= 31:
        return Date(int(found[1]), int(found[2]), int(found[3] or 0) or None)
    if len(text) > LONGEST_DATE or not any(c.isdigit() for c in text):
        return None
    if (found := _PLAIN_DATE.fullmatch(text)) and (plain := _plain_date(found, day_first)):
        return plain
    parsed = _date_parser(day_first).get_date_data(text)
    if (moment := parsed.date_obj) is None:
        return None
    precision = {"year": 1, "month": 2}.get(parsed.period, 3)
    return Date(*(moment.year, moment.month, moment.day)[:precision])


def writes_day_first(dates: Iterable[str]) -> bool:
    """Whether a column writes 27/01/2010 rather than 01/27/2010, judged by its unambiguous dates."""
    pairs = [(int(found[1]), int(found[2])) for text in dates if (found := _DAY_AND_MONTH.search(text))]
    return sum(first > 12 for first, _ in pairs) > sum(second > 12 for _, second in pairs)


def typed_key(text: str, type: FieldType) -> str:
    """Equal for two spellings of one value; empty when the text holds no value of the type."""
    match type:
        case "number" | "money":
            amount = parse_number(text, type == "money")
            return "" if amount is None else f"{amount.normalize():f}"
        case "date":
            return "-".join(f"{part:02}" for part in parse_date(text) or () if part)
        case "phone":
            return "".join(filter(str.isdigit, key(text)))[-PHONE_DIGITS:]
        case "url":
            return key(_URL_START.sub("", text.strip()))
        case _:
            return key(text) + "".join(_LETTER_SIGNS.findall(text))
