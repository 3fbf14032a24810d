"""Amounts of money, and which of those in a text is its price."""

import re
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from untemplate.engine.values.amounts import currencies, labels
from untemplate.engine.values.amounts.number_columns import amount_notation
from untemplate.engine.values.amounts.numbers import Number, is_debit, is_range, sign_start, unsigned_numbers
from untemplate.engine.values.folding import fold
from untemplate.engine.values.notation import ALONE, ColumnSetting, Notation, Spans, plain

LONGEST_LABEL = 30

_SIMPLE = re.compile(r"([$€£]?)((?:0|[1-9][0-9]{0,17})(?:\.[0-9]{1,2})?)").fullmatch
_SIMPLE_CURRENCIES = {"$": "USD", "€": "EUR", "£": "GBP", "": None}
_COUNTS_ITEMS = re.compile(r" ?(?:%|(?:for|für|pour|por|[x×@])(?![^\W\d])|[件个個折])", re.IGNORECASE).match
_UP_TO = r" ?(?:[-~]|to) ?[$£]?\d[\d.]{0,9}"  # a range gives its start
_IN_CENTS = re.compile(rf"^[^\d$]*?((\d*\.?\d{{1,9}})(?: ?¢?{_UP_TO})? ?¢)\D*$")
_IN_PENCE = re.compile(rf"^[^\d£]*?((\d*\.?\d{{1,9}})(?:p?{_UP_TO}p\b|p{_UP_TO}|p\b))\D*$")
# Shops raise the cents or put the symbol before them, and small amounts have a unit of their own.
_RESPELLINGS: list[tuple[re.Pattern[str], str | Callable[[re.Match[str]], str]]] = [
    (re.compile(r"(?<![\d.,])(\d+) ?€(\d\d)(?![\d.,])"), r"\1,\2 €"),
    (re.compile(r"(?<![\d:])(\d+):(\d\d)(?= ?kr\b)"), r"\1,\2"),
    (re.compile(r"^([$£] ?[\d,]+) (\d\d)$"), r"\1.\2"),
    (re.compile(r"(?<=\d)\.?([⁰¹²³⁴-⁹]{2})"), lambda found: "." + fold(found[1])),
    (re.compile(r"(?<![\d.,])(\d+)[元块](\d)[角毛]?(?!\w)"), r"\1.\2元"),
    (_IN_CENTS, r"$\2e-2"),
    (_IN_PENCE, r"£\2e-2"),
]
# The currency stands in the place of the decimal mark. In "2 $50" it is the second number's.
_AROUND_CURRENCY = re.compile(
    r"(?:\D*: ?)?(?P<amount>(?P<whole>\d{1,9})(?P<gap> ?)(?P<symbol>[^\d\s]{1,8}?)\.?(?P=gap)(?:and |et )?"
    r"(?P<cents>\d\d))(?: ?(?:cents?|centimes|cts?|gr|коп)\.?)?",
    re.IGNORECASE,
).fullmatch
_DIGIT = re.compile(r"\d")
_HAS_CENTS = re.compile(r"[.,]\d\d$").search
_LOOKS_GROUPED = re.compile(r"[1-9]\d{0,2}([.,])\d{3}").fullmatch
_GAP_BEFORE = re.compile(r"\.? {0,3}(?:- {0,2})?$")
_GAP_AFTER = re.compile(r"(?:[.,]-|(?<=[a-zа-я])\.)? {0,3}(?:\((?=[A-Z]{3}\)))?")
_WORD_BEFORE = re.compile(r"(?<![A-Za-z])\(?([A-Za-z]+)\)? ?$").search
_LAST_WORD = re.compile(r" (US|[A-Za-z]{3,12})\W*$").match
_WORD_AFTER = re.compile(r" ?([A-Za-z]{2,12})\b").match


class Money(NamedTuple):
    amount: Decimal
    currency: str | None = None  # the ISO code
    symbol: str = ""  # as written


class _Likelihood(IntEnum):
    """That a number is the price in its text."""

    COUNT = 0
    BARE = 1
    SAVING = 2
    FORMER = 3
    HAS_CENTS = 4
    HAS_CURRENCY = 5
    PRESENT = 6


class _Amount(NamedTuple):
    start: int
    end: int
    money: Money
    likelihood: _Likelihood


class _Sign(NamedTuple):
    start: int
    end: int
    symbol: str
    code: str | None


def _sign_before(text: str, earliest: int, at: int, known: currencies.Spellings) -> _Sign | None:
    gap = _GAP_BEFORE.search(text, max(at - len(".   -  "), earliest), at)
    end = gap.start() if gap else at
    if not (symbol := known.ending(text, earliest, end)):
        return None
    start = end - len(symbol)
    if symbol in currencies.SHARED_SIGNS and (word := _WORD_BEFORE(text, max(start - LONGEST_LABEL, earliest), start)):
        code = currencies.named_beside(word[1], symbol) or (known.codes.get(word[1] + symbol) if word[1][1:] else None)
        # Whichever dollar Z$ is, it is not the usual one.
        if code or (word[0].isupper() and word[0].isalpha() and len(word[0]) <= 2):
            return _Sign(word.start(), end, text[word.start() : end], code)
    name = known.ending(text, earliest, start) if symbol in currencies.SHARED_SIGNS else ""
    if name and (code := known.codes[name]) and currencies.is_written_with(code, symbol):  # as in 港币$
        return _Sign(start - len(name), end, name + symbol, code)
    return _Sign(start, end, symbol, known.codes[symbol])


def _sign_after(text: str, at: int, known: currencies.Spellings) -> _Sign | None:
    start = gap.end() if (gap := _GAP_AFTER.match(text, at)) else at
    if not (symbol := known.starting(text, start)):
        return None
    sign = _Sign(start, start + len(symbol) + (text[start - 1] == "("), symbol, known.codes[symbol])
    if symbol in currencies.SHARED_SIGNS and (word := _WORD_AFTER(text, sign.end)):
        code = currencies.named_beside(word[1], symbol)  # as in 21,50 $ CAD
        if code:
            return _Sign(start, word.end(), symbol + word[0], code)
    return sign


def _signs(text: str, earliest: int, number: Number, known: currencies.Spellings) -> tuple[_Sign | None, _Sign | None]:
    """The signs before and after a number that are its own."""
    before, after = _sign_before(text, earliest, number.start, known), _sign_after(text, number.end, known)
    if before and before.symbol == "$" and not after and (word := _LAST_WORD(text, number.end)):
        code = currencies.named_beside(word[1], before.symbol)  # as in $5 Canadian
        if code:
            return before, _Sign(word.start(1), word.end(), word[1], code)
    if after and text[number.end] == " " and re.match(r"(?: ?[$¥£])?\d", text[after.end : after.end + 3]):
        after = None  # in "2 $5" the sign is the next number's
    if before and after and (after.symbol in currencies.SHARED_SIGNS or before.symbol not in currencies.SHARED_SIGNS):
        after = after if after.symbol == "元" or currencies.is_code(after.symbol) else None
    return before, after


def _in_currency(text: str, number: Number, value: Decimal, code: str | None, notation: Notation) -> Decimal:
    """The value of a number such as 12.990, which the currency may settle."""
    if not code or number.power or not (found := _LOOKS_GROUPED(text, number.start, number.end)):
        return value
    if currencies.decimals(code) and found[1] == (notation.decimal_mark or currencies.usual_mark(code)):
        return Decimal(found[0].replace(",", "."))
    return Decimal(found[0].replace(found[1], ""))


def _likelihood(text: str, earliest: int, start: int, end: int, has_sign: bool) -> _Likelihood:
    if not has_sign and _COUNTS_ITEMS(text, end):
        return _Likelihood.COUNT
    if not has_sign and not _HAS_CENTS(text, start, end):
        return _Likelihood.BARE
    label_start = max(earliest, start - LONGEST_LABEL)
    if labels.says_save(text, label_start, start) or labels.is_saving(text, end):
        return _Likelihood.SAVING
    if labels.is_former(text, label_start, start):
        return _Likelihood.FORMER
    if not has_sign:
        return _Likelihood.HAS_CENTS
    return _Likelihood.PRESENT if labels.is_present(text, label_start, start) else _Likelihood.HAS_CURRENCY


def _around_currency(text: str, notation: Notation) -> _Amount | None:
    """As in "12 EUR 50" and "12 dollars and 50 cents"."""
    if not (found := _AROUND_CURRENCY(text)):
        return None
    known = currencies.spellings(notation.locale)
    if known.starting(text, found.start("symbol")) != (symbol := found["symbol"]):
        return None
    if (code := known.codes[symbol]) and currencies.decimals(code) != 2:
        return None
    money = Money(Decimal(f"{found['whole']}.{found['cents']}"), code, symbol)
    return _Amount(*found.span("amount"), money, _Likelihood.HAS_CURRENCY)


def _amounts(text: str, notation: Notation) -> Iterator[_Amount]:
    numbers = unsigned_numbers(text, notation._replace(letter_sizes=True, w_is_wan=True))
    if len(numbers) == 2 and (amount := _around_currency(text, notation)):
        yield amount
        return
    taken = 0
    for at, number in enumerate(numbers):
        if number.value is None:
            continue
        known = currencies.spellings(notation.locale)
        before, after = _signs(text, taken, number, known)
        start, end = before.start if before else number.start, after.end if after else number.end
        sign = before if before and after and after.symbol == "元" and before.symbol != "¥" else after or before
        if not sign and at + 1 < len(numbers) and is_range(text, number, numbers[at + 1]):
            sign = _sign_after(text, numbers[at + 1].end, known)
        value = _in_currency(text, number, number.value, sign and sign.code, notation)
        signed = sign_start(text, start)
        if signed < start or "-" in text[start : number.start][-3:] or is_debit(text, start, end, notation):
            value = -value
        money = Money(value, sign.code, sign.symbol) if sign else Money(value)
        likelihood = _likelihood(text, taken, start, end, bool(sign)) if len(numbers) > 1 else _Likelihood.BARE
        taken = end
        yield _Amount(signed, end, money, likelihood)


def _price(text: str, notation: Notation) -> _Amount | None:
    amounts = sorted(_amounts(text, notation), key=lambda amount: -amount.likelihood)
    if len(amounts) < 2 or amounts[0].likelihood == _Likelihood.PRESENT:
        return next(iter(amounts), None)
    first, second, *_ = amounts
    is_lower = first.money.currency == second.money.currency and 0 < second.money.amount < first.money.amount
    # What is dearer than the former price is the price of something else.
    if is_lower and second.likelihood == _Likelihood.FORMER < first.likelihood:
        return second
    # Of two prices side by side with no word after them, the higher was struck out.
    is_pair = second.likelihood == _Likelihood.HAS_CURRENCY and first.end <= second.start
    if (
        is_lower
        and is_pair
        and labels.side_by_side(text, first.end, second.start)
        and not labels.word_follows(text, second.end)
    ):
        return second
    return first


@lru_cache(maxsize=65536)
def read_money(text: str, notation: Notation = ALONE) -> Money | None:
    """The present price: the first amount with a currency or else with cents, unless it is marked as a former one."""
    if (simple := _SIMPLE(text)) and not (notation.locale and simple[1]):
        return Money(Decimal(simple[2]), _SIMPLE_CURRENCIES[simple[1]], simple[1])
    text = plain(text)
    for pattern, spelling in _RESPELLINGS:
        text = pattern.sub(spelling, text)
    return price.money if (price := _price(text, notation)) else None


def money_spans(text: str) -> Spans:
    return ((amount.start, amount.end) for amount in _amounts(plain(text), ALONE))


def price_spans(text: str) -> Spans:
    """That of the amount which `read_money` takes."""
    text = plain(text)
    if small := _IN_CENTS.match(text) or _IN_PENCE.match(text):
        yield small.span(1)
    elif price := _price(text, ALONE):
        yield price.start, price.end


def currency_of(text: str, notation: Notation = ALONE) -> str | None:
    """The ISO code of the amount's currency, if its text names one."""
    if (money := read_money(text, notation)) is None:
        return None
    return money.currency or ("CNY" if notation.is_yuan and money.symbol == "¥" else None)


def money_notation(texts: Sequence[str], setting: ColumnSetting) -> tuple[Notation, list[str]]:
    # A column has few shapes, such as $0.00 and $00.00, and one value of each shows its currencies.
    shapes = {text: _DIGIT.sub("0", text) for text in texts}
    samples = {shape: text for text, shape in shapes.items()}
    found = {shape: money for shape, text in samples.items() if (money := read_money(text, Notation(setting.locale)))}
    amounts = list(found.values())
    whole = {shape for shape, money in found.items() if money.currency and not currencies.decimals(money.currency)}
    codes = {money.currency for shape, money in found.items() if money.currency and shape not in whole}
    marks = set(map(currencies.usual_mark, codes))
    # The euro is written both ways, so it settles no doubt.
    if not codes and any(money.symbol == "kr" for money in amounts):
        marks = {","}  # in all of the countries that write it
    has_cents = set(map(currencies.decimals, codes)) == {2}
    usual = marks.pop() if len(marks) == 1 and "EUR" not in codes else None
    notation, doubts = amount_notation([text for text in texts if shapes[text] not in whole], setting, usual, has_cents)
    # The yen has no decimals, so ¥39.50 is in yuan.
    is_yuan = any(money.symbol == "¥" and money.amount.as_tuple().exponent in (-1, -2) for money in amounts)
    unnamed = {money.symbol for money in amounts if money.symbol and not money.currency} - ({"¥"} if is_yuan else set())
    mend = "so the currency is left empty. Set the site's locale, such as zh-CN, ja-JP or sv-SE."
    doubts += [f"several currencies are written {symbol}, {mend}" for symbol in sorted(unnamed)]
    return notation._replace(is_yuan=is_yuan), doubts
