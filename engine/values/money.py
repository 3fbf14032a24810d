"""Amounts of money and their currencies."""

import re
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from functools import cache, lru_cache
from typing import NamedTuple

from untemplate.engine.values import locales
from untemplate.engine.values.folding import HAN, fold
from untemplate.engine.values.notation import ALONE, Notation, Setting, Spans, plain
from untemplate.engine.values.number_columns import amount_notation
from untemplate.engine.values.numbers import is_debit, is_range, sign_start, unsigned_numbers

# Spellings that the locale data lacks, or has only for the currency's own country.
_SPELLINGS = {
    "USD": "US$ U$S $US usd dollar dollars 美元 美金",
    "EUR": "eur euro euros Euro Euros 欧元 歐元",
    "GBP": "gbp 英镑 英鎊",
    "CNY": "RMB rmb cny yuan 人民币 人民幣 元 块",
    "JPY": "JP¥ yen 円 日元 日圓",
    "HKD": "港元 港币 港幣",
    "TWD": "NTD 新台币 新台幣 新臺幣",
    "KRW": "원 韩元",
    "CAD": "C$ $CA",
    "AUD": "AU$ $AU",
    "SGD": "S$",
    "INR": "Rs",
    "RUB": "₽ руб",
    "PLN": "zł",
    "CZK": "Kč",
    "HUF": "Ft",
    "TRY": "₺ TL",
    "UAH": "₴ грн",
    "THB": "฿",
    "NGN": "₦",
    "IDR": "Rp",
    "MYR": "RM",
}
# Several currencies share each of these, so only a locale can name it.
_SHARED_SYMBOLS = ("¥", "kr")
# A page without a language writes these currencies with a decimal comma, and others with a point.
_COMMA_CURRENCIES = frozenset({"EUR", "BRL", "RUB", "PLN", "CZK", "HUF", "TRY", "UAH", "IDR", "VND", "DKK", "ARS"})
LONGEST_SYMBOL = 12

_SIMPLE = re.compile(r"([$€£]?)((?:0|[1-9][0-9]{0,17})(?:\.[0-9]{1,2})?)").fullmatch
_SIMPLE_CURRENCIES = {"$": "USD", "€": "EUR", "£": "GBP", "": None}
_COUNTS_ITEMS = re.compile(r" ?(?:%|(?:for|für|pour|por|[x×@])(?![^\W\d])|[件个個折])", re.IGNORECASE).match
# Shops raise the cents or put the symbol before them, and small amounts have a unit of their own.
_RESPELLINGS: list[tuple[re.Pattern[str], str | Callable[[re.Match[str]], str]]] = [
    (re.compile(r"(?<![\d.,])(\d+) ?€(\d\d)(?![\d.,])"), r"\1,\2 €"),
    (re.compile(r"^([$£] ?[\d,]+) (\d\d)$"), r"\1.\2"),
    (re.compile(r"(?<=\d)\.?([⁰¹²³⁴-⁹]{2})"), lambda found: "." + fold(found[1])),
    (re.compile(r"(?<![\d.,])(\d+)[元块](\d)[角毛]?(?!\w)"), r"\1.\2元"),
    (re.compile(r"^[^\d$]*?(\d*\.?\d{1,9}) ?¢\D*$"), r"$\1e-2"),
    (re.compile(r"^[^\d£]*?(\d*\.?\d{1,9})p\b\D*$"), r"£\1e-2"),
]
_DIGIT = re.compile(r"\d")
_HAS_CENTS = re.compile(r"[.,]\d\d$").search


class Money(NamedTuple):
    amount: Decimal
    currency: str | None = None  # the ISO code
    symbol: str = ""  # as written


class _Amount(NamedTuple):
    start: int
    end: int
    money: Money
    likelihood: int  # that this number of its text is the price: higher is likelier


class _Symbols(NamedTuple):
    codes: dict[str, str | None]
    before: Callable[[str, int, int], re.Match[str] | None]
    after: Callable[[str, int], re.Match[str] | None]


@cache
def _symbols(locale: str | None) -> _Symbols:
    codes: dict[str, str | None] = dict.fromkeys(_SHARED_SYMBOLS)
    codes |= {code: code for code in locales.currency_codes()}
    codes |= {spelling: code for code, spellings in _SPELLINGS.items() for spelling in spellings.split()}
    codes |= locales.currency_symbols(locale)
    if locale and locale.startswith("zh_Hant"):
        codes["元"] = "HKD" if locale.endswith("HK") else "MOP" if locale.endswith("MO") else "TWD"
    codes["dollar"] = codes["dollars"] = codes["$"]
    symbol = "|".join(map(re.escape, sorted(codes, key=lambda spelling: (-len(spelling), spelling))))
    letter = rf"[^\W\d{HAN}]"
    before = re.compile(rf"(?:(?<!{letter})|(?!\w))({symbol})\.? {{0,3}}(-? ?)$")
    after = re.compile(rf"(?:[.,]-|(?<=[a-zа-я])\.)? {{0,3}}({symbol})(?:(?<!{letter})|(?!{letter}))")
    return _Symbols(codes, before.search, after.match)


def _amounts(text: str, notation: Notation) -> Iterator[_Amount]:
    symbols = _symbols(notation.locale)
    numbers = unsigned_numbers(text, notation._replace(letter_sizes=True))
    taken = 0
    for at, number in enumerate(numbers):
        if number.value is None:
            continue
        start, end = number.start, number.end
        before = symbols.before(text, max(start - LONGEST_SYMBOL, taken), start)
        after = symbols.after(text, end)
        if after and text[after.end() : after.end() + 1].isdigit() and text[end] == " ":
            after = None  # in "2 $5" the symbol is the next number's
        if before and after and after[1] not in locales.currency_codes() and after[1] != "元":
            after = None  # only a code says more, as in "$5 CAD"
        start, end = before.start() if before else start, after.end() if after else end
        signed = sign_start(text, start)
        is_negative = signed < start or (before and "-" in before[2]) or is_debit(text, start, end, notation)
        written = before if before and after and before[1] != "¥" and after[1] == "元" else after or before
        if not written and at + 1 < len(numbers) and is_range(text, number, numbers[at + 1]):
            written = symbols.after(text, numbers[at + 1].end)
        symbol = written[1] if written else ""
        money = Money(-number.value if is_negative else number.value, symbols.codes.get(symbol), symbol)
        likelihood = 3 if symbol else 0 if _COUNTS_ITEMS(text, end) else 2 if _HAS_CENTS(text, start, end) else 1
        taken = end
        yield _Amount(signed, end, money, likelihood)


@lru_cache(maxsize=65536)
def read_money(text: str, notation: Notation = ALONE) -> Money | None:
    """The first amount with a currency or else with cents, so that "2 for 42.25" is 42.25."""
    if (simple := _SIMPLE(text)) and not (notation.locale and simple[1]):
        return Money(Decimal(simple[2]), _SIMPLE_CURRENCIES[simple[1]], simple[1])
    text = plain(text)
    for pattern, spelling in _RESPELLINGS:
        text = pattern.sub(spelling, text)
    best = max(_amounts(text, notation), key=lambda amount: amount.likelihood, default=None)
    if best and notation.decimal_mark is None and best.money.currency in _COMMA_CURRENCIES:
        return read_money(text, notation._replace(decimal_mark=","))
    return best.money if best else None


def money_spans(text: str) -> Spans:
    return ((amount.start, amount.end) for amount in _amounts(plain(text), ALONE))


def price_spans(text: str) -> Spans:
    """The amounts, with the one that `read_money` takes first."""
    return ((one.start, one.end) for one in sorted(_amounts(plain(text), ALONE), key=lambda one: -one.likelihood))


def currency_of(text: str, notation: Notation = ALONE) -> str | None:
    """The ISO code of the amount's currency, if its text names one."""
    if (money := read_money(text, notation)) is None:
        return None
    return money.currency or ("CNY" if notation.is_yuan and money.symbol == "¥" else None)


def money_notation(texts: Sequence[str], setting: Setting) -> tuple[Notation, list[str]]:
    # A column has few shapes, such as $0.00 and $00.00, and one value of each shows its currencies.
    samples = {_DIGIT.sub("0", text): text for text in texts}.values()
    amounts = list(filter(None, (read_money(text, Notation(setting.locale)) for text in samples)))
    currencies = {money.currency for money in amounts if money.currency}
    # The euro is written both ways, so it settles no doubt.
    usual = currencies.pop() if len(currencies) == 1 and "EUR" not in currencies else None
    notation, doubts = amount_notation(texts, setting, usual and ("," if usual in _COMMA_CURRENCIES else "."))
    # The yen has no decimals, so ¥39.50 is in yuan.
    is_yuan = any(money.symbol == "¥" and money.amount.as_tuple().exponent in (-1, -2) for money in amounts)
    unnamed = {money.symbol for money in amounts if money.symbol and not money.currency} - ({"¥"} if is_yuan else set())
    mend = "so the currency is left empty. Set the site's locale, such as zh-CN, ja-JP or sv-SE."
    doubts += [f"several currencies are written {symbol}, {mend}" for symbol in sorted(unnamed)]
    return notation._replace(is_yuan=is_yuan), doubts
