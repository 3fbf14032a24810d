"""The numbers, amounts, dates and lengths of time in a question."""

import re
from collections.abc import Iterator
from datetime import date, timedelta
from typing import NamedTuple

from untemplate.engine.questions.catalogue import MOMENTS, NUMBERS, Column, NotUnderstood
from untemplate.engine.values import Date, find_spans, parse_date, parse_number, typed_key, value_of
from untemplate.engine.values.amounts.money import read_money

_ENGLISH = "zero one two three four five six seven eight nine ten eleven twelve"
_SPELT = {word: number for number, word in enumerate(_ENGLISH.split())} | {"twenty": 20, "fifty": 50}
_HAN_DIGITS = {digit: number for number, digit in enumerate("零一二三四五六七八九")} | {"两": 2, "兩": 2}
_HAN_SIZES = {"十": 10, "百": 100, "千": 1000, "万": 10_000, "萬": 10_000}
_HAN_NUMBER = rf"(?<!\d)[十{''.join(_HAN_DIGITS)}][{''.join(_HAN_DIGITS | _HAN_SIZES)}]*"
_SPELT_NUMBER = re.compile(rf"(?<![a-z])(?:{'|'.join(_SPELT)})(?![a-z])|{_HAN_NUMBER}", re.IGNORECASE)
_DECADE = re.compile(r"(?<!\d)[12]\d\d0(?:'?s\b|年代)")
_YEAR = re.compile(r"[12]\d{3}").fullmatch

Test = tuple[str, object]
"""An operator, and what a column is compared with."""


class Quantity(NamedTuple):
    kind: str  # number, money, date, decade or duration
    text: str  # with its numbers in digits

    def suits(self, column: Column) -> bool:
        if column.type in MOMENTS:
            return self.is_time
        if self.kind == "duration" or column.type == "duration":
            return self.kind == column.type
        if self.kind in ("date", "decade"):  # a field of plain years
            return column.type in NUMBERS and not self._date().month
        return column.type in NUMBERS

    @property
    def is_time(self) -> bool:
        return self.kind in ("date", "decade") or bool(_YEAR(self.text))

    def tests(self, operator: str, column: Column | None) -> list[Test]:
        """A month or a year is a period: after 2008 is from 2009. Without a column, the quantity is a count."""
        if column and column.type == "duration":
            return [(operator, value_of(typed_key(self.text, "duration"), "duration"))]
        if column and column.type in MOMENTS:
            return _against_period(operator, *self._period())
        if self.kind == "decade":
            return _against_period(operator, *(day.year for day in self._period()))
        if (number := parse_number(self.text, is_money=self.kind == "money")) is None:
            raise NotUnderstood(f'"{self.text}" is not a number.')
        return [(operator, number)]

    def _date(self) -> Date:
        found = parse_date(self.text[:4] if self.kind == "decade" else self.text)
        if found is None or found.year >= date.max.year:
            raise NotUnderstood(f'"{self.text}" is not a date.')
        return found

    def _period(self) -> tuple[date, date]:
        year, month, day = self._date()
        start = date(year, month or 1, day or 1)
        if day:
            return start, start + timedelta(days=1)
        if month:
            return start, date(year + month // 12, month % 12 + 1, 1)
        return start, date(year + (10 if self.kind == "decade" else 1), 1, 1)


def _against_period(operator: str, start: object, end: object) -> list[Test]:
    bounds: dict[str, Test] = {"<": ("<", start), "<=": ("<", end), ">": (">=", end), ">=": (">=", start)}
    return [bounds[operator]] if operator in bounds else [(">=", start), ("<", end)]


def find_quantities(question: str) -> Iterator[tuple[int, int, Quantity]]:
    """Each with its place. They may overlap: "2 hours" holds a number too."""
    text, places = _in_digits(question)
    spans = [(*found.span(), "decade") for found in _DECADE.finditer(text)]
    spans += [(*span, kind) for kind in ("number", "duration", "date") for span in find_spans(text, kind)]
    for start, end in find_spans(text, "money"):
        if (money := read_money(text[start:end])) and money.symbol:
            spans.append((start, end, "money"))
    for start, end, kind in spans:
        written = text[start:end]
        is_year = bool(re.fullmatch(r"\d{4}(?: ?年|s)", written))
        if not ((kind == "date" and _YEAR(written)) or (kind == "duration" and is_year)):
            yield places[start], places[end], Quantity(kind, written)


def _in_digits(question: str) -> tuple[str, list[int]]:
    """The question with its spelt numbers in digits, and where in the question each character comes from."""
    text, places, done = "", [], 0
    for found in _SPELT_NUMBER.finditer(question):
        digits = str(_SPELT.get(found[0].lower(), "")) or _han_number(found[0])
        text += question[done : found.start()] + digits
        places += [*range(done, found.start()), *[found.start()] * len(digits)]
        done = found.end()
    return text + question[done:], [*places, *range(done, len(question) + 1)]


def _han_number(text: str) -> str:
    if not _HAN_SIZES.keys() & set(text):  # digit by digit, as in a year
        return "".join(str(_HAN_DIGITS[character]) for character in text)
    total = digit = 0
    last_place = 1
    for character in text:
        if size := _HAN_SIZES.get(character):
            total = (total + digit) * size if size > 1000 else total + (digit or 1) * size
            digit, last_place = 0, size // 10  # 一百五 is 150
        else:
            digit = _HAN_DIGITS[character]
            last_place = last_place if digit else 1  # and 一百零五 is 105
    return str(total + digit * last_place)
