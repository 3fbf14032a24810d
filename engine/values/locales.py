"""What Unicode's locale data, through Babel, says of numbers, dates, units and currencies."""

import re
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from untemplate.engine.values.folding import fold
from untemplate.engine.values.notation import DateOrder, plain

if TYPE_CHECKING:
    from babel import Locale

# Their month names and units of time are understood on any page; other languages' only where they are declared.
COMMON_LANGUAGES = ("en", "zh", "de", "fr", "es", "it", "pt", "nl", "ru", "ja")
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
def _data(locale: str) -> "Locale":
    from babel import Locale  # slow to import, and plain values do without it

    return Locale.parse(locale)


def decimal_mark(locale: str | None) -> str | None:
    return str(_data(locale).number_symbols["latn"]["decimal"]) if locale else None


def date_order(locale: str | None) -> DateOrder | None:
    """None for English without a region, which is written both ways."""
    if locale in (None, "en"):
        return None
    first = re.findall("[yMd]", _data(locale).date_formats["short"].pattern)[0]
    return "YMD" if first == "y" else "MDY" if first == "M" else "DMY"


def _languages(locale: str | None) -> list["Locale"]:
    """The weakest first, so that a later one's word replaces an earlier one's."""
    return [_data(name) for name in (*reversed(COMMON_LANGUAGES), *filter(None, [locale]))]


@cache
def months(locale: str | None) -> dict[str, int]:
    """The number of each folded month name."""
    return {"sept": 9} | {
        fold(name).removeprefix("de ").removeprefix("d’").rstrip("."): number
        for data in _languages(locale)
        for context in ("format", "stand-alone")
        for width in ("abbreviated", "wide")
        for number, name in data.months[context][width].items()
    }


@cache
def time_units(locale: str | None) -> dict[str, str]:
    """Which of TIME_UNITS each folded word names. A single Latin letter counts only in its own language."""
    units = {}
    for data in _languages(locale):
        for unit in TIME_UNITS:
            widths = data._data["unit_patterns"].get(f"duration-{unit}", {})  # Babel has no accessor for these
            for pattern in (pattern for width in ("long", "short") for pattern in widths.get(width, {}).values()):
                word = fold(pattern.replace("{0}", "")).strip(" .")
                if "{0}" in pattern and (len(word) > 1 or not word.isascii() or str(data) == locale):
                    units[word] = unit
    return units


@cache
def size_words(locale: str) -> dict[str, int]:
    """The power of ten that each folded word stands for, such as 6 for "mio"."""
    sizes = {}
    for by_plural in _data(locale).compact_decimal_formats.values():
        for patterns in by_plural.values():
            for magnitude, pattern in patterns.items():
                if found := re.fullmatch(r"(0+)\s*([^\s0]+)", plain(pattern.pattern).strip()):
                    word = fold(found[2]).replace("'", "").rstrip(".")
                    if len(word) > 1 or not word.isascii():
                        sizes[word] = len(magnitude) - len(found[1])
    return sizes


@cache
def currency_codes() -> frozenset[str]:
    """The ISO codes of currencies that some territory still uses."""
    from babel.core import get_global

    uses = get_global("territory_currencies").values()
    return frozenset(code for used in uses for code, _, end, is_tender in used if is_tender and end is None)


@cache
def currency_symbols(locale: str | None) -> dict[str, str]:
    """The ISO code for each symbol: those known everywhere, such as € and HK$, and the locale's own, such as kr."""
    from babel.core import get_global, parse_locale
    from babel.numbers import get_territory_currencies

    symbols = {symbol: code for code, symbol in _data("en").currency_symbols.items() if code in currency_codes()}
    del symbols["¥"]  # yuan as often as yen
    if locale:
        data = _data(locale)
        likely = get_global("likely_subtags")
        home = likely.get(locale) or likely.get(data.language, locale)
        for code in get_territory_currencies(data.territory or parse_locale(home)[1] or ""):
            own = data.currency_symbols.get(code, code).replace("￥", "¥").rstrip(".\u200f")
            symbols[own] = code
    return symbols
