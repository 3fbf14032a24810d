"""Units of measure: the words for them, from the locale data, and their sizes, from Pint."""

import re
from decimal import Decimal
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from untemplate.engine.values import locales
from untemplate.engine.values.folding import HAN, LETTER, fold

if TYPE_CHECKING:
    from pint import UnitRegistry

# By what they measure: each unit's symbol, as Pint reads it, and its name in the locale data if it has one.
_UNITS = {
    "mass": "kg:kilogram g:gram mg:milligram µg:microgram t:tonne lb:pound oz:ounce stone:stone carat:carat "
    "jin liang taiwan_jin catty",
    "length": "m:meter km:kilometer cm:centimeter mm:millimeter µm:micrometer nm:nanometer mi:mile yd:yard ft:foot "
    "in:inch li chi",
    "area": "m²:square-meter km²:square-kilometer cm²:square-centimeter ha:hectare ft²:square-foot yd²:square-yard "
    "mi²:square-mile acre:acre mu ping",
    "volume": "l:liter ml:milliliter cl:centiliter dl:deciliter m³:cubic-meter cm³:cubic-centimeter ft³:cubic-foot "
    "gal:gallon quart:quart pint:pint floz:fluid-ounce cup:cup tbsp:tablespoon tsp:teaspoon "
    "imperial_gallon imperial_pint imperial_floz",
    "duration": "year:year month:month week:week day:day h:hour min:minute s:second ms:millisecond",
    "speed": "km/h:kilometer-per-hour m/s:meter-per-second mph:mile-per-hour knot:knot",
    "digital": "byte:byte kB:kilobyte MB:megabyte GB:gigabyte TB:terabyte KiB MiB GiB TiB",
    "data rate": "kbit/s Mbit/s Gbit/s",
    "power": "W:watt kW:kilowatt MW:megawatt GW:gigawatt mW:milliwatt hp:horsepower metric_horsepower",
    "energy": "J:joule kJ:kilojoule kcal:kilocalorie Wh kWh:kilowatt-hour MWh",
    "frequency": "Hz:hertz kHz:kilohertz MHz:megahertz GHz:gigahertz",
    "pressure": "Pa:pascal hPa:hectopascal kPa:kilopascal MPa:megapascal bar:bar mbar:millibar "
    "psi:pound-force-per-square-inch",
    "temperature": "°C:celsius °F:fahrenheit",
    "charge": "Ah mAh",
    "current": "A mA",
    "voltage": "V kV mV",
    "torque": "Nm",
    "light": "lm",
    "fuel economy": "mpg",
    "concentr": "%:percent ‰:permille",
}
# What people write, and the locale data lacks.
_SPELLINGS = {
    "kg": "kgs kilo kilos 公斤",
    "g": "gr gm gms 公克",
    "lb": "lbs",
    "µg": "mcg ug",
    "t": "tonne tonnes 吨",
    "jin": "斤 市斤",
    "liang": "两",
    "taiwan_jin": "台斤",
    "li": "里",
    "chi": "尺",
    "mu": "亩",
    "ping": "坪 평",
    "m": "metre metres 公尺",
    "km": "kms kilometre kilometres 千米",
    "cm": "centimetre centimetres 公分",
    "mm": "millimetre millimetres",
    "ft": "' ′ 英呎",
    "in": "\" ″ '' ” 寸 吋",
    "l": "ltr litre litres 公升",
    "m²": "sqm qm mq sq.m кв.м 平米 平方 平",
    "ft²": "sqft sf sq.feet 平方呎",
    "cm³": "cc ccm",
    "floz": "fl.oz",
    "km/h": "kmh kph",
    "year": "yr yrs 岁 歳",
    "h": "hr hrs 个小时",
    "min": "mins 分钟",
    "s": "secs",
    "kcal": "cal calories 大卡",
    "hp": "bhp",
    "metric_horsepower": "ps cv 马力",
    "W": "瓦",
    "mAh": "毫安时 毫安",
    "V": "volt volts 伏",
    "kbit/s": "kbps",
    "Mbit/s": "mbps",
    "Gbit/s": "gbps",
}
# Units whose size depends on the country.
_REGIONAL = {
    "GB": {"gal": "imperial_gallon", "pint": "imperial_pint", "floz": "imperial_floz"},
    "TW": {"jin": "taiwan_jin"},
    "HK": {"jin": "catty"},
}
_CHINESE = (
    "jin = 500 g",
    "taiwan_jin = 600 g",
    "catty = 604.78982 g",
    "liang = 50 g",
    "li = 500 m",
    "chi = m / 3",
    "mu = ha / 15",
    "ping = 400 / 121 * m ** 2",
)
# As written, and in no other case: 4G, 5M and 3T are no weights or lengths. Folding would confuse mW with MW.
_EXACT = {"L": "l", "G": None, "M": None, "T": None, "S": None, "a": None}
# What such a capital is in a field whose kind of unit is known.
_CAPITALS = {
    "mass": {"G": "g", "T": "t"},
    "length": {"M": "m"},
    "digital": {"K": "kB", "M": "MB", "G": "GB", "T": "TB"},
}
# Enough for "fluid ounces" and "metros cuadrados".
MOST_WORDS = 3
# A converted value has no more digits than this, so that 3 lb is 1.36077711 kg and not 1.3607771100000003.
SIGNIFICANT_DIGITS = 12

_WORD = rf"(?:{LETTER}|[°״॰%‰℃℉㎎-㏟])+(?:\^?[23](?![\d.,]\d|\d))?"
_PHRASE = re.compile(
    rf"\+?[ -]?(?:(?P<han>[{HAN}]+(?:/[{HAN}]+)?)"
    rf"|(?P<words>{_WORD}(?:(?:\.? ?|/){_WORD}){{0,{MOST_WORDS - 1}}})|(?P<mark>''|['′\"″”]))"
).match
_BEFORE_NUMBER = re.compile(
    r"(?:(?P<word>[a-z]{1,2}[²2]?|[KM][gq])\.? |.*(?<![a-z])\((?P<bracketed>[^()]{1,12})\) ?:? ?)"
).fullmatch
# These are English words too, as in "5 in stock".
_WORD_FOLLOWS = re.compile(r" (?!x\b|[WHDL]\b|wide|high|tall|long|deep)[^\W\d]").match


class Written(NamedTuple):
    """What follows a number."""

    end: int
    unit: str | None  # its symbol, or None for a word that is no unit


@cache
def _kinds() -> dict[str, str]:
    return {entry.partition(":")[0]: kind for kind, entries in _UNITS.items() for entry in entries.split()}


def _spelling(name: str) -> str:
    return re.sub(r"[ .^]", "", fold(name))


@cache
def _symbols(locale: str | None) -> dict[str, str]:
    """For each spelling."""
    symbols = {}
    for data in locales.languages(locale):
        for kind, entries in reversed(_UNITS.items()):  # the Russian "г" is a gram before it is a year
            for symbol, _, name in (entry.partition(":") for entry in entries.split()):
                for word in locales.unit_names(data, f"{kind}-{name}"):
                    # Two letters of another language, such as the French "Go" and "an", are too often something else.
                    if len(word) > 2 or not word.isascii() or str(data) == locale:
                        symbols[_spelling(word)] = symbol
    symbols |= {_spelling(symbol): symbol for symbol in _kinds()}
    return symbols | {_spelling(word): symbol for symbol, words in _SPELLINGS.items() for word in words.split()}


@lru_cache(maxsize=4096)
def unit_named(name: str, locale: str | None = None) -> str | None:
    """The symbol of a unit, such as kg for "kilos" or 公斤."""
    if name in _kinds():
        return name
    if name in _EXACT:
        return _EXACT[name]
    if symbol := _symbols(locale).get(_spelling(name)):
        return symbol
    above, slash, below = name.partition("/")
    parts = [unit_named(part, locale) for part in (above, below)] if slash and "/" not in below else [None]
    return "/".join(filter(None, parts)) if all(parts) else None


def kind_of(unit: str) -> str:
    """What the unit measures. Units of one kind convert into each other."""
    if unit in _kinds():
        return _kinds()[unit]
    kind = "/".join(_kinds()[part] for part in unit.split("/"))
    return "speed" if kind == "length/duration" else kind


def spelt_out(text: str, field_unit: str) -> str:
    """The text with a capital at its end as a unit of the field's kind: 128G is 128 GB, and 1.75M is 1.75 m."""
    unit = _CAPITALS.get(kind_of(field_unit), {}).get(text[-1:])
    return f"{text[:-1].rstrip()} {unit}" if unit and text[:-1].rstrip()[-1:].isdigit() else text


def unit_before(text: str, at: int, locale: str | None = None) -> str | None:
    """The unit of a number that has none after it, as in "kg 1,5" and "Weight (g): 500"."""
    if not (found := _BEFORE_NUMBER(text, 0, at)):
        return None
    unit = unit_named(found["bracketed"] or found["word"], locale)
    if unit and found["word"]:  # "min 5" and "in 5" have no unit
        return unit if unit != "in" and kind_of(unit) in ("mass", "length", "area", "volume") else None
    return unit


def unit_after(text: str, at: int, locale: str | None = None) -> Written | None:
    """The unit at a place in a plain text. None if no word stands there."""
    if not (found := _PHRASE(text, at)):
        return None
    start, phrase = found.start(found.lastgroup or 0), found[found.lastgroup or 0]
    # Chinese has no spaces, so the unit may be only the start of the run.
    ends = (
        range(len(phrase), 0, -1)
        if found["han"]
        else [len(phrase), *(gap.start() for gap in re.finditer(r"\.? |\.|/", phrase))]
    )
    for end in sorted(ends, reverse=True):
        if unit := unit_named(phrase[:end], locale):
            if phrase[:end] == "in" and _WORD_FOLLOWS(text, start + end):
                break
            return Written(start + end, _REGIONAL.get(locales.territory_of(locale) or "", {}).get(unit, unit))
    return Written(found.end(), None)


@cache
def _registry() -> "UnitRegistry[Any]":
    import pint  # slow to import, and a column in one unit does without it

    registry: UnitRegistry[Any] = pint.UnitRegistry(on_redefinition="ignore")
    for definition in _CHINESE:
        registry.define(definition)
    return registry


@cache
def _line(unit: str, into: str) -> tuple[Decimal, Decimal]:
    """The factor and the offset of a conversion. Only temperatures have an offset."""
    zero, one = (Decimal(_registry().Quantity(value, unit).to(into).magnitude) for value in (0.0, 1.0))
    return one - zero, zero


def converted(value: Decimal, unit: str, into: str) -> Decimal | None:
    """None if the two units measure different things."""
    if unit == into:
        return value
    if kind_of(unit) != kind_of(into):
        return None
    factor, offset = _line(unit, into)
    # Significant digits alone would keep the noise by which 32 °F misses 0 °C.
    exact = Decimal(f"{value * factor + offset:.9f}") if offset else value * factor
    return Decimal(f"{exact:.{SIGNIFICANT_DIGITS}g}") + 0
