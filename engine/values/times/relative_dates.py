"""Dates such as "yesterday" and "3天前", which mean something only with the time at which their page was fetched."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import cache, lru_cache
from typing import NamedTuple

from untemplate.engine.values import locales
from untemplate.engine.values.amounts.numbers import ENGLISH_NUMERALS, HAN_NUMERAL, han_number
from untemplate.engine.values.folding import HAN, fold, has_han
from untemplate.engine.values.times.clocks import CLOCK
from untemplate.engine.values.times.dates import read_date
from untemplate.engine.values.times.zones import home_zone

# A longer text is a sentence, and its "today" is not its date.
LONGEST_TEXT = 60
# Beside a word such as "today" may stand a label and a word for "at", and no more.
MOST_OTHER_WORDS = 3
COUNT = "#"

_DIGITS = re.compile(r"\d{1,4}")
_SPELT_COUNT = re.compile(rf"\b(?:an?|eine[mr]|un[ae]?|uma?|een|{'|'.join(ENGLISH_NUMERALS)})\b|{HAN_NUMERAL}")
# Such a word moves the date away from the phrase's own: "a week from today", "twenty two days ago", 上周五.
_MOVES_DATE = re.compile(
    r"\b(?:not|(?:day|week|month|year)s? (?:before|after|from))\b"
    r"|ty[ -](?:one|two|three|four|five|six|seven|eight|nine)"
    r"|[上下本这]个?(?:周|星期)[一二三四五六日天末]|月[初底中末]|年[一二三四五六七八九十]+月"
    r"|day,? (?:last|this|next) week|个半|[一二两三四五六七八九]{2}"
).search
_CLOCK = re.compile(rf"(?=\d\d?(?:[:点時时]|h\d| ?[ap]\.?m\b)){CLOCK}(?: ?[ap]\.?m\b)?")
_WORDS = re.compile(rf"[{HAN}{COUNT}+]|[^\s\d!-@[-`{HAN}：，·]+").findall


Words = tuple[str, ...]


class Shift(NamedTuple):
    unit: str  # one of TIME_UNITS
    steps: int  # negative for the past


_ENGLISH_SHORT = {"yrs": "year", "mos": "month", "wks": "week", "hrs": "hour", "mins": "minute", "secs": "second"}
# What sites write, and the locale data lacks.
_INFORMAL = {
    **dict.fromkeys(["just now", "just posted", "moments ago", "刚刚", "gerade eben", "たった今"], Shift("second", 0)),
    "few seconds ago": Shift("second", 0),
    "day before yesterday": Shift("day", -2),
    "day after tomorrow": Shift("day", 2),
    "大前天": Shift("day", -3),
    "大后天": Shift("day", 3),
    "上上周": Shift("week", -2),
    "下下周": Shift("week", 2),
    "昨晚": Shift("day", -1),
    "今晚": Shift("day", 0),
    "明晚": Shift("day", 1),
    "半个月前": Shift("day", -15),
    **dict.fromkeys(["this morning", "this afternoon", "this evening"], Shift("day", 0)),
    "last night": Shift("day", -1),
    "半小时前": Shift("minute", -30),
    "half # hour ago": Shift("minute", -30),
    "半年前": Shift("month", -6),
    "今日": Shift("day", 0),
    "昨日": Shift("day", -1),
    "tonight": Shift("day", 0),
    "#星期前": Shift("week", -1),
    **{f"# {word} ago": Shift(unit, -1) for word, unit in _ENGLISH_SHORT.items()},
    "#月前": Shift("month", -1),
    "#个小时前": Shift("hour", -1),
    "#分前": Shift("minute", -1),
}


@cache
def _phrases(locale: str | None) -> dict[Words, Shift]:
    """By their words. In a phrase with COUNT, the shift is that of a count of one."""
    phrases = dict(_INFORMAL)
    for data in locales.languages(locale):
        fields = data._data["date_fields"]  # Babel has no accessor for these
        # On a page of another language, the French "hier" and the Italian "ora" would be mistaken.
        has_words = locale is None or str(data) in (locale, "en", "zh")
        for unit in locales.TIME_UNITS:
            for field in (fields.get(unit + width, {}) for width in ("", "-short", "-narrow")):
                for tense, sign in (("past", -1), ("future", 1)):
                    patterns = (pattern for pattern in field.get(tense, {}).values() if pattern[0] not in "-+−")
                    phrases |= {
                        pattern.replace("{0}", COUNT): Shift(unit, sign) for pattern in patterns if "{0}" in pattern
                    }
                if has_words and unit in ("year", "month", "week", "day"):
                    phrases |= {word: Shift(unit, count) for count, word in field.get("relative", {}).items()}
    return {tuple(_WORDS(fold(phrase).replace(COUNT, f" {COUNT} "))): shift for phrase, shift in phrases.items()}


@cache
def _telling_words(locale: str | None) -> frozenset[str]:
    """One word of each phrase, by which most texts are passed over quickly."""
    return frozenset(max(reversed(words), key=lambda word: len(word.encode())) for words in _phrases(locale) if words)


@lru_cache(maxsize=1 << 14)
def read_shift(text: str, locale: str | None = None) -> Shift | None:
    """How far from its page's time the text's date lies, if it is a relative one."""
    if len(text) > LONGEST_TEXT or _telling_words(locale).isdisjoint(_WORDS(folded := fold(text))):
        return None
    if _MOVES_DATE(re.sub("day (?:before yesterday|after tomorrow)", "", folded).rpartition(": ")[2]):
        return None
    folded, clocks = _CLOCK.subn(" ", folded)
    numbers = list(_DIGITS.finditer(folded))
    if len(numbers) > 1:
        return None
    # Beside digits, "a" is a word of the phrase, as in "il y a 3 jours".
    for count in numbers or list(_SPELT_COUNT.finditer(folded))[-1:]:
        words = (*_WORDS(folded[: count.start()]), COUNT, *_WORDS(folded[count.end() :]))
        for shift, before, after in _phrases_among(words, locale):
            if COUNT not in before + after and _word_count(before + after) <= MOST_OTHER_WORDS:
                return shift._replace(steps=shift.steps * _value(count[0]))
    if numbers or (text.istitle() and " " in text and ":" not in text):  # a name, such as "Europe Today"
        return None
    for shift, before, after in _phrases_among(tuple(_WORDS(folded)), locale):
        is_label = not after or clocks or (has_han(text) and _word_count(after) <= 1)
        if is_label and _word_count(before + after) <= MOST_OTHER_WORDS:
            return shift
    return None


def _phrases_among(words: Words, locale: str | None) -> Iterator[tuple[Shift, Words, Words]]:
    """The longest first, each with the words before and after it."""
    for length in range(len(words), 0, -1):
        for start in range(len(words) - length + 1):
            if shift := _phrases(locale).get(words[start : start + length]):
                yield shift, words[:start], words[start + length :]


def _word_count(words: Words) -> float:
    """Two Chinese characters make a word."""
    return sum(0.5 if word >= HAN[0] and len(word) == 1 else 1 for word in words)


def _value(count: str) -> int:
    return int(count) if count.isdigit() else ENGLISH_NUMERALS.get(count, 1) if count.isascii() else han_number(count)


def with_date(text: str, fetched_at: datetime, locale: str | None) -> str:
    """A relative date with the date that it means, as in "2024-03-02 (3 days ago)". Other texts are unchanged.

    `fetched_at` is in UTC. The date is as precise as the text. It is in the time of the locale's country, as the
    page's other times are.
    """
    if read_date(text) or not (shift := read_shift(text, locale)):
        return text
    now = fetched_at.replace(tzinfo=UTC)
    local = now.astimezone(home_zone(locale) or UTC)
    if shift.unit in ("year", "month"):
        year, month = divmod(local.year * 12 + local.month - 1 + shift.steps * (12 if shift.unit == "year" else 1), 12)
        date = str(year) if shift.unit == "year" else f"{year}-{month + 1:02}"
    elif shift.unit in ("week", "day"):
        date = f"{local + timedelta(**{f'{shift.unit}s': shift.steps}):%Y-%m-%d}"
    else:
        moment = (now + timedelta(**{f"{shift.unit}s": shift.steps})).astimezone(local.tzinfo)
        date = f"{moment:%Y-%m-%dT%H:%M}"
    return f"{date} ({text})" if re.match(r"[12]\d{3}", date) else text
