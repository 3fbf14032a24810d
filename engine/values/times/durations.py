"""Lengths of time, in seconds: 1 hr 20 mins, PT80M, 1:20:00, 1小时20分钟."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import cache, lru_cache
from typing import NamedTuple

from untemplate.engine.values import locales
from untemplate.engine.values.amounts.number_columns import amount_notation
from untemplate.engine.values.amounts.numbers import (
    ENGLISH_NUMERALS,
    HAN_NUMERAL,
    Number,
    han_number,
    is_range,
    unsigned_numbers,
)
from untemplate.engine.values.folding import HAN, LETTER, fold
from untemplate.engine.values.notation import ALONE, ColumnSetting, Notation, Spans, plain
from untemplate.schemas.fields import HOURS_AND_MINUTES

MINUTE, HOUR, DAY = 60, 3600, 86400
SECONDS = dict(zip(locales.TIME_UNITS, (365 * DAY, 30 * DAY, 7 * DAY, DAY, HOUR, MINUTE, 1), strict=True))
# "1994年" is a date, and a column of intervals has its limits too.
LONGEST = 1000 * SECONDS["year"]
# So many running times are all round by chance less than once in a hundred.
FEWEST_TELLING_CLOCKS = 3

_SPELLINGS = {
    "year": "y yrs",
    "month": "mo mos",
    "week": "w wks 星期 个星期",
    "day": "d",
    "hour": "h hrs 个小时 钟头 个钟头 时",
    "minute": "m mins mn 分 ' ′",
    "second": 's secs 秒 " ″',
}
_ISO_PARTS = ["".join(rf"(?:(\d{{1,12}}(?:[.,]\d{{1,9}})?){unit})?" for unit in units) for units in ("YMWD", "HMS")]
_ISO = re.compile(rf"\bP(?=T?\d){_ISO_PARTS[0]}(?:T{_ISO_PARTS[1]})?(?!\w)")
_CLOCK = re.compile(r"(?<![\d:])(?:(\d{1,7}):(?=\d\d:))?(\d{1,3}):([0-5]\d(?:\.\d{1,7})?)(?![\d:]| ?[apAP]\.?[mM]\b)")
# As in "2 days, 3:04:05", and in the 2.03:04:05 and 2:03:04:05 that programs write.
_DAYS_AND_CLOCK = re.compile(
    rf"(?<![\d:.])(\d{{1,6}})(?: ?({LETTER}+|[天日])\.?[ ,]{{0,2}}|[.:-](?=\d\d:\d\d:))"
    r"([012]?\d):([0-5]\d)(?::([0-5]\d(?:\.\d{1,7})?))?(?![\d:])"
)
_UNIT_AFTER = re.compile(
    rf"\+?(?: of an?\b| and a half| de\b| na\b)?[ -]?(个半|[{HAN}]{{1,3}}|{LETTER}+|['′\"″])"
).match
_JOINS = re.compile(r"\.?[ ,]{0,3}(?:(?:and|und|et|y|e|en|и|&|\+|零|又) ?)?").fullmatch
# "1 godz. 30 min" is not half an hour, even where Polish is not known.
_UNKNOWN_PART = re.compile(r"\d\d? ?(?![x×])[^\W\d]{1,4}\.? ").fullmatch
# Among plain numbers these are scores, such as 4/5.
_OTHER_FRACTION = re.compile(r"(?<![\d/.])(?:(\d{1,3}) )?(\d)/(5|6|10|12)(?= ?[^\W\d])")
_AND_A_HALF = re.compile(r"半| and a half| et demie?| y media| e mezz[oa]| e meia| ?(?:½|1/2)$").match
_AND_A_QUARTER = re.compile(r" and a quarter| et quart| y cuarto| e un quarto").match
_SPELT: dict[str, float] = dict(ENGLISH_NUMERALS)
_SPELT |= {f"{word} and a half": number + 0.5 for word, number in _SPELT.items()}
_SPELT |= {"fifteen": 15, "twenty": 20, "thirty": 30, "forty": 40, "fifty": 50, "sixty": 60, "ninety": 90}
_SPELT |= {f"{tens}{joint}five": _SPELT[tens] + 5 for tens in ("twenty", "thirty", "forty", "fifty") for joint in " -"}
_SPELT |= {"a": 1, "an": 1, "half": 0.5, "half a": 0.5, "half an": 0.5, "a half": 0.5, "半": 0.5}
_SPELT |= {"quarter of an": 0.25, "quarter": 0.25, "three quarters of an": 0.75, "three-quarters of an": 0.75}
_IN_WORDS = re.compile(
    rf"(?i:(?<![\w-])(?<!ty )(?:{'|'.join(sorted(_SPELT, key=len, reverse=True))})"
    r"(?=[ -](?:hour|minute|day|week|month|year)s?\b))"
    r"|(?<![\d个個一二三四五六七八九十百])(?:半(?=[个個]?[小钟鐘天年月])"
    rf"|(?P<han>{HAN_NUMERAL})(?=[个個小天年周]|[分刻][钟鐘]))"
)


class _Length(NamedTuple):
    start: int
    end: int
    seconds: Decimal


@cache
def _units(locale: str | None) -> dict[str, int]:
    units = {spelling: unit for unit, spellings in _SPELLINGS.items() for spelling in spellings.split()}
    seconds = {word: SECONDS[unit] for word, unit in (locales.time_units(locale) | units).items()}
    return seconds | {"刻钟": 15 * MINUTE}


def _unit(text: str, at: int, locale: str | None) -> tuple[int, int, float]:
    """The seconds in the unit at a place (0 if there is none), where it ends, and the fraction that it adds."""
    if found := _UNIT_AFTER(text, at):
        word = fold(found[1])
        if word == "个半":
            seconds, end, _ = _unit("个" + text[found.end() : found.end() + 2], 0, locale)
            return seconds, found.end() + end - 1, 0.5
        # Chinese has no spaces, so the unit may be only the start of the run.
        for length in range(len(word), 0, -1) if word[0] >= HAN[0] else [len(word)]:
            if seconds := _units(locale).get(word[:length], 0):
                end = found.end() - (len(word) - length)
                if quarter := _AND_A_QUARTER(text, end):
                    return seconds, quarter.end(), 0.25
                half = _AND_A_HALF(text, end)
                return seconds, half.end() if half else end, 0.5 if half or "and a half" in found[0] else 0
    return 0, at, 0


def _spelt_numbers(text: str) -> Iterator[Number]:
    for found in _IN_WORDS.finditer(text):
        value = Decimal(han_number(found["han"]) if found["han"] else _SPELT.get(found[0].lower(), 0))
        yield Number(*found.span(), value)


def _in_seconds(count: Decimal, unit: int) -> Decimal:
    if unit == SECONDS["month"]:  # so that 12 months are a year
        return count // 12 * SECONDS["year"] + count % 12 * unit
    # A third is 0.333333 here, and a third of an hour is 20 minutes all the same.
    return round(count * unit, 0) if unit >= MINUTE and count % Decimal("0.00001") else count * unit


def _with_units(text: str, notation: Notation) -> Iterator[_Length]:
    counts = unsigned_numbers(text, notation._replace(letter_sizes=False, w_is_wan=False)) + list(_spelt_numbers(text))
    counts = sorted(
        (count for count in counts if count.value is not None and count.value < LONGEST), key=lambda c: c.start
    )
    length, last_unit, at = None, 0, 0
    while at < len(counts):
        count = counts[at]
        if length and count.start < length.end:  # the "a half" of "2 and a half hours"
            at += 1
            continue
        unit, end, added = _unit(text, count.end, notation.locale)
        at += 1
        if not unit and at < len(counts) and is_range(text, count, counts[at]):  # 20-25 minutes gives its start
            unit, end, added = _unit(text, counts[at].end, notation.locale)
            at += bool(unit)
        if length and not unit and last_unit in (HOUR, MINUTE) and re.fullmatch(r" ?[0-5]\d", text[length.end : end]):
            unit = last_unit // 60 if count.start == length.end or end == len(text) else 0  # 1h20
        if not unit or count.value is None:
            continue
        seconds = _in_seconds(count.value + Decimal(added), unit)
        if length and unit < last_unit and _JOINS(text, length.end, count.start):
            length = _Length(length.start, end, length.seconds + seconds)
        else:
            yield from filter(None, [length])
            length = _Length(count.start, end, seconds)
        last_unit = unit
    yield from filter(None, [length])


def _lengths(text: str, notation: Notation) -> list[_Length]:
    lengths = []
    for found in _ISO.finditer(text):
        counts = (Decimal((count or "0").replace(",", ".")) for count in found.groups())
        lengths.append(_Length(*found.span(), sum(map(_in_seconds, counts, SECONDS.values()), Decimal(0))))
    for found in _DAYS_AND_CLOCK.finditer(text):
        if not found[2] or _units(notation.locale).get(fold(found[2])) == DAY:
            seconds = int(found[1]) * DAY + int(found[3]) * HOUR + int(found[4]) * MINUTE + Decimal(found[5] or 0)
            lengths.append(_Length(*found.span(), seconds))
            text = text[: found.start()] + "|" * len(found[0]) + text[found.end() :]
    for found in _CLOCK.finditer(text):
        seconds = int(found[1] or 0) * HOUR + int(found[2]) * MINUTE + Decimal(found[3])
        unit, end, _ = _unit(text, found.end(), notation.locale)
        scale = 1 if found[1] else MINUTE if unit == HOUR else 1 if unit else notation.short_clock
        if scale is None:
            return []
        lengths.append(_Length(found.start(), end, seconds * scale))
    rest = list(text)
    for start, end, _ in lengths:
        rest[start:end] = "|" * (end - start)
    return sorted(length for length in (*lengths, *_with_units("".join(rest), notation)) if length.seconds < LONGEST)


@lru_cache(maxsize=65536)
def read_duration(text: str, notation: Notation = ALONE) -> Decimal | None:
    """The seconds in the text's first length of time. A number without a unit is none."""
    if notation.locale:
        for word, meaning in locales.counted_times(notation.locale).items():
            text = re.sub(rf"(?<!\d )(?<!\w){re.escape(word)}(?!\w)", meaning, text)
    text = _OTHER_FRACTION.sub(lambda part: f"{int(part[1] or 0) + int(part[2]) / int(part[3]):.6f}", text)
    text = plain(text)
    first = next(iter(_lengths(text, notation)), None)
    return round(first.seconds, 6) if first and not _UNKNOWN_PART(text, 0, first.start) else None


def duration_spans(text: str) -> Spans:
    return ((length.start, length.end) for length in _lengths(plain(text), ALONE))


def duration_notation(texts: Sequence[str], setting: ColumnSetting) -> tuple[Notation, list[str]]:
    notation, doubts = amount_notation(texts, setting)
    if setting.date_format:
        return notation._replace(short_clock=MINUTE if setting.date_format == HOURS_AND_MINUTES else 1), doubts
    clocks = [found for text in texts if (found := _CLOCK.fullmatch(plain(text).strip()))]
    # Hours and minutes are mostly round, as in 1:30 and 0:45. Minutes and seconds are not.
    if clocks and all(not found[1] and found[3][1:] in ("0", "5") for found in clocks):
        outcome = "is read as minutes and seconds, but could be hours and minutes"
        if not setting.may_guess and len(clocks) >= FEWEST_TELLING_CLOCKS:
            notation = notation._replace(short_clock=None)
            outcome = "could be hours and minutes, or minutes and seconds, so such values are left out"
        doubts.append(f'{clocks[0][0]} {outcome}. Set format = "%H:%M" or "%M:%S" on the field.')
    return notation, doubts
