"""Numbers: signs, either decimal mark, fractions, and sizes such as K, million and 万."""

import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal
from functools import cache
from math import gcd
from typing import NamedTuple

from untemplate.engine.values import locales
from untemplate.engine.values.folding import CURRENCY_SIGNS, HAN, VULGAR_FRACTIONS, fold, has_han
from untemplate.engine.values.notation import ALONE, Notation, Spans, plain

LARGEST_INTEGER = 2**63 - 1
# Longer runs of digits are codes, and a column of doubles could not hold them.
MOST_DIGITS = 40
LONGEST_DEBIT_MARKS = len("( % )")
# Measures are divided so. Any other n/m is a score, such as 4/5.
DENOMINATORS = (2, 3, 4, 8, 16, 32, 64)

_FRACTION = rf"[{VULGAR_FRACTIONS}]|\d\d?[/⁄](?:{'|'.join(map(str, DENOMINATORS))})(?![/.,]?\d)"
_DIGITS = r"\d{1,3}(?:[ ']\d{3}(?!\d))+(?:[.,]\d+)?|\d+(?:[.,]\d+)*|(?<![\w.])\.\d+"
NUMERAL = re.compile(
    rf"(?=[\d.{VULGAR_FRACTIONS}])(?:(?:(?P<whole>\d+)(?:[ -]|(?!\d)))?(?P<fraction>{_FRACTION})"
    rf"|(?P<digits>{_DIGITS})(?P<exponent>[eE][-+]?\d\d?(?!\w))?)"
)
_SIMPLE = re.compile(r"(?:0|[1-9][0-9]{0,17})(?:\.[0-9]{1,2})?").fullmatch
LOOKS_GROUPED = re.compile(r"-?[1-9]\d{0,2}\.\d{3}").fullmatch
_WELL_FORMED = {
    mark: re.compile(
        rf"(?:\d*|[1-9]\d{{0,2}}(?:[{group} ']\d{{3}})+|[1-9]\d?(?:{group}\d\d)+{group}\d{{3}})(?:{point}\d+)?"
    ).fullmatch
    for mark, point, group in ((".", r"\.", ","), (",", ",", r"\."))
}
# A dash after a word or a number joins or ranges; it is no sign.
_SIGN = re.compile(r"(?:(?<![A-Za-z\d.%-])(?<![\d%] )-|负|負|零下)$").search
_RANGE = re.compile(r" ?(?:[-~—至到]|to) ?[^\w\s]?").fullmatch
WORD_AFTER = re.compile(
    r" ?(?:de |na )?([十百千]?[万萬][亿億]?|[十百千]?[亿億]|千(?![克米瓦卡焦赫伏帕])|[십백천]?[만억]|천"
    rf"|[{HAN}]+|[^\s\d!-@[-`·•、。{CURRENCY_SIGNS}{HAN}]+)"
).match
_SIZES = {"千": 3, "万": 4, "十万": 5, "百万": 6, "千万": 7, "亿": 8, "十亿": 9, "百亿": 10, "千亿": 11, "万亿": 12}
_SIZES |= {"thousand": 3, "lakh": 5, "lakhs": 5, "million": 6, "millions": 6, "crore": 7, "crores": 7, "billion": 9}
_SIZES |= {"trillion": 12, "mio": 6, "mln": 6, "mrd": 9, "cr": 7, "bn": 9, "tsd": 3, "mld": 9, "rb": 3, "jt": 6}
_SIZES |= {"십만": 5, "백만": 6, "천만": 7, "십억": 9, "백억": 10, "천억": 11}
# Their prices are mostly written with a size, so a page that declares no language needs these too.
_LANGUAGES_OF_SIZES = (*locales.COMMON_LANGUAGES, "id", "vi")
# A shorter word for a size is something else in another language, as "mil" and "Bio" are.
SHORTEST_FOREIGN_SIZE = 4
LETTER_SIZES = {"k": 3, "m": 6, "mn": 6, "b": 9}
_WAN = re.compile(r"[wW]\+(?!\d)|(?<=\.\d)w|(?<=\.\d\d)w|w[人次条个元]").match
HAN_NUMERAL = "(?:[二三四五六七八九]?十[一二三四五六七八九]?|[一二两兩三四五六七八九])"  # below a hundred
ENGLISH_NUMERALS = {
    word: number
    for number, word in enumerate(
        re.findall(r"\w+", "one two three four five six seven eight nine ten eleven twelve"), 1
    )
}
_HAN_DIGITS = str.maketrans("〇零一二三四五六七八九两兩", "0012345678922")
_HAN_POWERS = {"十": 10, "百": 100}


class Number(NamedTuple):
    start: int
    end: int
    value: Decimal | None  # None for digits that are no number, such as 1.2.3
    power: int = 0  # of ten, which its size has put into the value


def han_number(text: str) -> int:
    """Chinese numerals, digit by digit as in 二〇二〇, or below a thousand as in 一百二十五."""
    total = digits = 0
    for character in text.translate(_HAN_DIGITS):
        if character in _HAN_POWERS:
            total, digits = total + (digits or 1) * _HAN_POWERS[character], 0
        else:
            digits = digits * 10 + int(character)
    return total + digits


def possible_marks(digits: str) -> list[str]:
    """The decimal marks under which the digits are a number."""
    return [mark for mark, fits in _WELL_FORMED.items() if fits(digits)]


def _magnitude(found: re.Match[str], notation: Notation) -> tuple[Decimal | None, int]:
    """A numeral's value, and where it ends."""
    if found.end() - found.start() > MOST_DIGITS:
        return None, found.end()
    if fraction := found["fraction"]:
        above, below = map(int, re.split("[/⁄]", unicodedata.normalize("NFKC", fraction)))
        if len(fraction) > 1 and not (notation.fractions and is_proper(above, below)):
            score = found["whole"] or fraction.replace("⁄", "/").partition("/")[0]
            return Decimal(score), found.start() + len(score)
        return int(found["whole"] or 0) + round(Decimal(above) / below, 6), found.end()
    digits = found["digits"]
    if not digits.isdigit():
        if not (marks := possible_marks(digits)):
            return None, found.end()
        mark = notation.decimal_mark if notation.decimal_mark in marks else marks[0]
        digits = re.sub(rf"[^\d{mark}]", "", digits).replace(",", ".")
    return Decimal(digits + (found["exponent"] or "")), found.end()


def is_proper(above: int, below: int) -> bool:
    return above < below and gcd(above, below) == 1


@cache
def size_words(locale: str | None) -> dict[str, int]:
    foreign = {
        word: power
        for language in reversed(_LANGUAGES_OF_SIZES)
        for word, power in locales.size_words(language).items()
        if len(word) >= SHORTEST_FOREIGN_SIZE or not (word.isascii() or has_han(word))
    }
    own = locales.size_words(locale) if locale else {}
    return foreign | _SIZES | {word: power for word, power in own.items() if not locales.is_letter(word)}


def own_letter(word: str, locale: str | None) -> int:
    """The power of ten that a letter stands for in a language other than English, as B does for 3 in Turkish."""
    is_own = locale and locales.is_letter(word) and locales.language_of(locale) != "en"
    return locales.size_words(locale).get(word, 0) if locale and is_own else 0


def looks_like_wan(text: str, at: int) -> bool:
    """Whether the w at a place is 万, as in 10W+, 1.5w and 3w人, and not watts."""
    return bool(_WAN(text, at))


def _is_indian(text: str, notation: Notation) -> bool:
    return (notation.locale or "").endswith("_IN") or any(sign in text for sign in ("₹", "Rs", "INR"))


def _size(text: str, end: int, value: Decimal, notation: Notation) -> tuple[int, int]:
    """The power of ten that follows a numeral, and where it ends."""
    if not (found := WORD_AFTER(text, end)):
        return 0, end
    word = found[1]
    if power := size_words(notation.locale).get(fold(word)):
        end = found.start(1) + len(word)
        second = WORD_AFTER(text, end)  # as in "mil millones"
        if second and (more := size_words(notation.locale).get(fold(second[1]), 0)) > power:
            return power + more, second.end()
        return power, end
    if word in ("w", "W") and (found.start(1) == end or notation.w_is_wan):
        is_wan = looks_like_wan(text, end) if notation.w_is_wan is None else notation.w_is_wan
        return (_SIZES["万"], found.end()) if is_wan else (0, end)
    if word == "L" and found.start(1) == end and notation.letter_sizes and _is_indian(text, notation):
        return _SIZES["lakh"], end + 1
    is_size = notation.letter_sizes
    if (power := own_letter(word, notation.locale)) and (is_size or (is_size is None and word in "KM")):
        return power, found.start(1) + 1
    if is_size is None:  # 644K and 3.1M, but not 3000K, 100m or 512B
        is_size = (
            found.start(1) == end and value < 1000 and (word in ("k", "K", "M") or (word == "B" and value % 1 > 0))
        )
    if is_size and (power := LETTER_SIZES.get(word.lower())):
        return power, found.start(1) + len(word)
    return 0, end


def sign_start(text: str, start: int) -> int:
    """Where the minus sign before a place starts, or the place itself if it has none."""
    found = _SIGN(text, max(start - 2, 0), start) if start else None
    return found.start() if found else start


def is_range(text: str, first: Number, second: Number) -> bool:
    return bool(_RANGE(text, first.end, second.start))


def _goes_on(text: str, before: Number, number: Number) -> bool:
    """Whether a number is the rest of the one before it, as in 3亿5000万, 1만 2000원 and 2 crore 50 lakh."""
    size, gap = text[before.start : before.end].lstrip("0123456789, "), text[before.end : number.start]
    if gap == " " and size.isalpha() and not locales.is_letter(size):
        return bool(number.power) or text.startswith("원", number.end)
    return not gap and (size[-1] in "wW" or not size[-1].isascii())


def unsigned_numbers(text: str, notation: Notation) -> list[Number]:
    """The numbers in a plain text, with their sizes."""
    numbers: list[Number] = []
    for found in NUMERAL.finditer(text):
        value, end = _magnitude(found, notation)
        power = 0
        if value is not None:
            power, end = _size(text, end, value, notation)
        number = Number(found.start(), end, value and value.scaleb(power), power)
        if numbers and value is not None and (before := numbers[-1]).value is not None:
            if before.power > power and _goes_on(text, before, number):
                # 3亿5000万 is one number, and 1万5 is short for 1万5千.
                rest = value.scaleb(before.power - 1 if not power and end - number.start == 1 else power)
                number = Number(numbers.pop().start, end, before.value + rest, power)
            elif power and not before.power and before.value <= value and is_range(text, before, number):
                # In 15-25K the size is the start's too; in 8000-1万 it is not.
                numbers[-1] = before._replace(value=before.value.scaleb(power))
        numbers.append(number)
    return numbers


def is_debit(text: str, start: int, end: int, notation: Notation) -> bool:
    """Whether a value is negative as accounts write it: 45.00-, or (45.00) and - 45.00 beside unmarked values."""
    if len(text) > end - start + LONGEST_DEBIT_MARKS:
        return False
    before, after = text[:start].strip(), text[end:].strip()
    if after == "-" and not before and not text[start:end].isdigit():
        return True
    return notation.accounting and (before + after in ("()", "(%)") or before == "-")


def find_numbers(text: str, notation: Notation = ALONE) -> Iterator[Number]:
    text = plain(text)
    for number in unsigned_numbers(text, notation):
        start = sign_start(text, number.start)
        if number.value and (start < number.start or is_debit(text, start, number.end, notation)):
            number = number._replace(start=start, value=-number.value)
        yield number


def read_number(text: str, notation: Notation = ALONE) -> Decimal | None:
    """The first number in the text."""
    if _SIMPLE(text):
        return Decimal(text)
    return next((number.value for number in find_numbers(text, notation)), None)


def exact_number(text: str) -> str:
    """A number that its file typed, such as 1.275, with a fourth decimal so that no locale makes thousands of it."""
    return text + "0" if LOOKS_GROUPED(text) else text


def decimal_key(value: Decimal | None) -> str:
    if value is None:
        return ""
    digits = f"{value:f}"
    return digits.rstrip("0").rstrip(".") if "." in digits else digits


def is_integer(value: Decimal | None) -> bool:
    return value is not None and abs(value) <= LARGEST_INTEGER and value == int(value)


def as_whole(text: str, notation: Notation) -> Notation:
    """The notation for a whole number. That has no decimals, so 1.275 and 1,275 are both 1275."""
    number = next(find_numbers(text, notation), None) if "." in text or "," in text else None
    if not number or number.power:
        return notation
    return notation._replace(decimal_mark="," if "." in text[number.start : number.end] else ".")


def number_spans(text: str) -> Spans:
    return ((number.start, number.end) for number in find_numbers(text) if number.value is not None)


def integer_spans(text: str) -> Spans:
    for start, end in number_spans(text):
        if is_integer(read_number(text[start:end], as_whole(text[start:end], ALONE))):
            yield start, end
