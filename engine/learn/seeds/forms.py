"""The forms in which a text is compared: its letters, its words, its number or its date. Each is cached."""

import re
from functools import lru_cache
from typing import Any

from untemplate.engine.values import find_spans, parse_date, parse_number, typed_key
from untemplate.engine.values.folding import HAN, fold, words
from untemplate.schemas.fields import FieldType

# A number or date amid more text than this is part of a sentence.
LONGEST_TYPED = 100
_BILINGUAL = re.compile(rf"([{HAN}]\S+)\s+([^{HAN}]{{4,}})|([^{HAN}]{{4,}})\s([{HAN}]\S+)")

_ZONE = re.compile(r"\b(?![AP]M)[A-Z]{2,5}\b|(?<=\d)Z$|(?<=:\d\d) ?[-+]\d\d:?\d\d$")
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
_ASCII_SIGNS = bytes(code for code in range(128) if not chr(code).isalnum())


@lru_cache(maxsize=1 << 17)
def letters(text: str) -> str:
    """The folded letters and digits alone, by which a value is found however a page punctuates it."""
    folded = fold(text)
    if folded.isascii():  # this way is several times as quick
        return folded.encode().translate(None, _ASCII_SIGNS).decode()
    return _NOT_ALPHANUMERIC.sub("", folded)


@lru_cache(maxsize=1 << 16)
def typed_spans(text: str, type: FieldType) -> tuple[tuple[int, int], ...]:
    return tuple(find_spans(text, type)) if len(text) <= LONGEST_TYPED else ()


@lru_cache(maxsize=1 << 16)
def bag(text: str) -> frozenset[str]:
    return frozenset(words(text))


@lru_cache(maxsize=1 << 14)
def halves(text: str) -> tuple[str, ...]:
    """The keys of a bilingual name's two parts, such as 变脸 Face/Off; none for any other text."""
    found = None if text.isascii() else _BILINGUAL.fullmatch(text)
    return tuple(letters(half) for half in found.groups() if half) if found else ()


@lru_cache(maxsize=1 << 16)
def number_of(text: str) -> float | None:
    amount = parse_number(text)
    return None if amount is None else float(amount)


@lru_cache(maxsize=1 << 16)
def day_of(text: str) -> str:
    """The first date in a short text, in one spelling. It is empty if there is none."""
    return next(map(str, date_readings(date_in(text))), "")


@lru_cache(maxsize=1 << 14)
def clocks_of(text: str) -> frozenset[str]:
    """The time of day in a short text with a date, as written and in UTC. Midnight stands for no time."""
    spellings = {text, _ZONE.sub("", text)} if len(text) <= LONGEST_TYPED else ()
    return frozenset(typed_key(spelling, "datetime")[11:16] for spelling in spellings) - {"", "00:00"}


def date_in(text: str) -> str:
    return next((text[start:end] for start, end in typed_spans(text, "date")), "")


def date_readings(date: str) -> list[Any]:
    orders = (False,) if any(map(str.isalpha, date)) else (False, True)
    return [found for day_first in orders if date and (found := parse_date(date, day_first))]
