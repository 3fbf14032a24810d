"""What Unicode's locale data, through Babel, says of each locale."""

import re
import statistics
from collections.abc import Iterator, Mapping
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

from untemplate.engine.values.folding import fold
from untemplate.engine.values.notation import DateOrder, plain

if TYPE_CHECKING:
    from babel import Locale

# Their words for units, zones and relative dates are understood on any page; other languages' where they are declared.
COMMON_LANGUAGES = ("en", "zh", "de", "fr", "es", "it", "pt", "nl", "ru", "ja", "ko")
TIME_UNITS = ("year", "month", "week", "day", "hour", "minute", "second")


@lru_cache(maxsize=1024)
def known_locale(tag: str | None) -> str | None:
    """A tag such as de-DE as Babel spells it, or None. An unknown region falls back on its language."""
    from babel import Locale, UnknownLocaleError

    parts = re.findall(r"[A-Za-z0-9]+", re.split(r"[.,;@]", tag or "")[0])[:3]
    for length in range(len(parts), 0, -1):
        try:
            return str(Locale.parse("_".join(parts[:length])))
        except (ValueError, UnknownLocaleError):
            continue
    return None


@cache
def locale_data(locale: str) -> "Locale":
    from babel import Locale  # slow to import, and plain values do without it

    return Locale.parse(locale)


def world_table(name: str) -> Mapping[str, Any]:
    """One of Babel's tables that belong to no locale."""
    from babel.core import get_global

    return get_global(name)  # type: ignore[arg-type]


def language_of(locale: str | None) -> str:
    return (locale or "").partition("_")[0]


@cache
def territory_of(locale: str | None) -> str | None:
    """The locale's country or, if it names none, the one where its language is most spoken."""
    from babel.core import parse_locale

    if not locale:
        return None
    likely = world_table("likely_subtags")
    return (
        locale_data(locale).territory or parse_locale(likely.get(locale) or likely.get(language_of(locale), locale))[1]
    )


def decimal_mark(locale: str | None) -> str | None:
    return str(locale_data(locale).number_symbols["latn"]["decimal"]) if locale else None


def date_order(locale: str | None) -> DateOrder | None:
    """None for English without a region, which is written both ways."""
    if locale is None or locale == "en":
        return None
    return order_of(re.findall("[yMd]", locale_data(locale).date_formats["short"].pattern)[0])


def order_of(first_part: str) -> DateOrder:
    """The order of a date whose first part is y, m or d."""
    orders: dict[str, DateOrder] = {"y": "YMD", "m": "MDY"}
    return orders.get(first_part.lower(), "DMY")


def languages(locale: str | None) -> list["Locale"]:
    """The common ones and the locale's. The weakest come first, so that a later one's word replaces an earlier's."""
    return [locale_data(name) for name in (*reversed(COMMON_LANGUAGES), *filter(None, [locale]))]


def unit_names(data: "Locale", unit: str) -> Iterator[str]:
    """The words of one language for a unit such as mass-gram."""
    widths = data._data["unit_patterns"].get(unit, {})  # Babel has no accessor for these
    for width in ("long", "short"):
        for plural, pattern in widths.get(width, {}).items():
            if plural != "per" and (pattern.startswith("{0}") or pattern.endswith("{0}")):
                yield plain(pattern.replace("{0}", "")).strip(" .")


@cache
def time_units(locale: str | None) -> dict[str, str]:
    """Which of TIME_UNITS each folded word names. A single Latin letter counts only in its own language."""
    return {
        fold(word): unit
        for data in languages(locale)
        if not writes_number_last(str(data))
        for unit in TIME_UNITS
        for word in unit_names(data, f"duration-{unit}")
        if len(word) > 1 or not word.isascii() or str(data) == locale
    }


@cache
def counted_times(locale: str) -> dict[str, str]:
    """Words that hold their own count, as Arabic has one for "2 hours", each with what it means in English."""
    patterns = locale_data(locale)._data["unit_patterns"]
    return {
        pattern: f"{count} {unit}"
        for unit in TIME_UNITS
        for width in ("long", "short")
        for plural, pattern in patterns.get(f"duration-{unit}", {}).get(width, {}).items()
        if (count := {"one": 1, "two": 2}.get(plural)) and "{0}" not in pattern and not re.search(r"\d", pattern)
    }


def is_letter(word: str) -> bool:
    return len(word) == 1 and word.isascii()


@cache
def size_words(locale: str) -> dict[str, int]:
    """The power of ten that each folded word stands for, such as 6 for "mio". A single Latin letter keeps its case."""
    powers: dict[str, list[int]] = {}
    for magnitude, pattern in _compact_patterns(locale):
        zeros, word = pattern.count("0"), pattern.strip("0 ").replace("'", "").rstrip(".")
        if word and " " not in word:
            powers.setdefault(word if is_letter(word) else fold(word), []).append(len(magnitude) - zeros)
    return {word: statistics.mode(found) for word, found in powers.items()}


def _compact_patterns(locale: str) -> Iterator[tuple[str, str]]:
    for by_plural in locale_data(locale).compact_decimal_formats.values():
        for patterns in by_plural.values():
            for magnitude, pattern in patterns.items():
                if "0" in (positive := plain(pattern.pattern).partition(";")[0].strip()):
                    yield magnitude, positive


@cache
def writes_number_last(locale: str) -> bool:
    """As Swahili does after a size or a unit."""
    return any(pattern[0].isalpha() for _, pattern in _compact_patterns(locale))


def number_first(text: str, locale: str | None) -> str:
    """A text of one word and a number, in the order that most languages have."""
    return re.sub(r"^([^\W\d]+)\s?(-?\d[\d.,]*)$", r"\2 \1", text) if locale and writes_number_last(locale) else text
