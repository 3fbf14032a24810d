"""How a site writes values: its dates, numbers, units and currency."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple

from babel.dates import format_date
from babel.numbers import format_compact_decimal, format_currency, format_decimal
from babel.units import format_unit

from training.generated.site import GeneratedSite
from training.generated.subjects import Attribute
from training.generated.values import SUBHEADING, Facts, digits

_CODES = ["#####", "#######", "#########", "#" * 12, "@@###", "###.###.##", "@#-@@##", "0###", "####/###", "@@@#@@@#@#"]
# Roughly what a dollar is worth, so that amounts have the size that they have on real sites.
_RATES = {"CNY": 7, "JPY": 140, "KRW": 1300, "RUB": 90, "PLN": 4, "CZK": 23, "TRY": 30, "BRL": 5, "INR": 80, "MXN": 18}
_CURRENCY_WORDS = {"CNY": "元", "JPY": "円", "KRW": "원", "RUB": " руб.", "TRY": " TL", "PLN": " zł", "CZK": " Kč"}
_IMPERIAL = {"km": ("mi", 0.62), "kg": ("lb", 2.2), "m²": ("sq ft", 10.8), "cm": ("in", 0.39), "m": ("ft", 3.28)}
_LOCAL_UNITS = {
    "zh": {"km": "公里", "kg": "千克", "m²": "平米", "cm": "厘米", "m": "米", "g": "克", "ml": "毫升", "l": "升"},
    "ru": {"km": "км", "kg": "кг", "m²": "м²", "cm": "см", "m": "м", "g": "г", "ml": "мл", "l": "л", "W": "Вт"},
}


class GeneratedValue(NamedTuple):
    text: str  # as the page shows it
    plain: str  # as markup for machines has it: an ISO date, a bare number, a body with its subheadings


Cells = dict[str, list[GeneratedValue]]


@dataclass
class GeneratedRecord:
    """An entity as one page has it. An attribute that the page lacks has no values."""

    cells: Cells
    children: list["GeneratedRecord"] = field(default_factory=list)

    def __getitem__(self, attribute: Attribute) -> list[GeneratedValue]:
        return self.cells.get(attribute.name, [])


def spell_all(site: GeneratedSite, attributes: Sequence[Attribute], facts: Facts) -> GeneratedRecord:
    return GeneratedRecord({a.name: [spell(site, a, raw) for raw in facts[a.name]] for a in attributes})


def spell(site: GeneratedSite, attribute: Attribute, raw: str) -> GeneratedValue:
    value = _for_readers(site, attribute, raw)
    return (
        GeneratedValue(value.plain, value.plain) if site.habit("plain values", 0) and not attribute.is_long else value
    )


def _for_readers(site: GeneratedSite, attribute: Attribute, raw: str) -> GeneratedValue:
    match attribute.kind:
        case "date" if site.habit("year only", 0.06):
            return GeneratedValue(raw[:4], raw[:4])
        case "date":
            return GeneratedValue(spell_date(site, raw), raw)
        case "datetime":
            return GeneratedValue(f"{spell_date(site, raw[:10])} {raw[11:]}", raw + ":00")
        case "money":
            amount = float(raw) * _RATES.get(site.currency, 1)
            return spell_money(site, float(f"{amount:.3g}") if amount > 3000 else amount)
        case "number" | "integer":
            return _number(site, attribute, raw)
        case "duration":
            return GeneratedValue(_duration(site, int(raw)), f"PT{raw}M")
        case "boolean":
            return GeneratedValue(site.say("yes" if raw == "true" else "no"), raw)
        case "body":
            lines = [line for line in raw.split("\n") if not line.startswith(SUBHEADING)]
            return GeneratedValue("\n".join(lines), raw)
        case "link":
            raw = f"{site.host}/item/{raw}"
        case "id" if attribute.name == "sku" and site.habit("own codes", 0.3):
            raw = digits(site.pick("code", _CODES), site.rng)
    return GeneratedValue(raw, raw)


def spell_date(site: GeneratedSite, iso: str) -> str:
    style = site.pick("dates", ["iso", "long", "long", "medium", "medium", "short"])
    if style == "iso" or (site.language.code == "zh" and site.habit("iso dates", 0.4)):
        return iso
    return format_date(date.fromisoformat(iso), style, site.locale)


def spell_money(site: GeneratedSite, amount: float) -> GeneratedValue:
    """The amount is in the site's currency."""
    has_cents = amount < 1000 and site.currency not in ("JPY", "KRW") and site.habit("cents", 0.8)
    amount = round(amount, 2) if has_cents else round(amount)
    pattern = "#,##0.00" if has_cents else "#,##0"
    number = format_decimal(amount, pattern, site.locale)
    style = site.pick("money", ["sign", "sign", "sign", "word", "word", "code"])
    if site.currency == "CNY" and amount >= 100_000 and style != "sign":
        text = f"{amount / 10_000:g}万元"
    elif style == "word" and site.currency in _CURRENCY_WORDS:
        text = number + _CURRENCY_WORDS[site.currency]
    elif style == "code":
        text = f"{site.currency} {number}" if site.habit("code first") else f"{number} {site.currency}"
    else:
        is_sign_first = site.language.code in ("en", "zh", "ja", "ko", "nl", "tr") or site.currency in ("BRL", "MXN")
        layout = f"¤{pattern}" if is_sign_first else f"{pattern}\u00a0¤"
        text = format_currency(amount, site.currency, layout, site.locale, currency_digits=False)
    return GeneratedValue(text, f"{amount:.2f}" if has_cents else str(amount))


def _unit(site: GeneratedSite, attribute: Attribute) -> tuple[str, float]:
    """The site's unit, and how many of it make one of the attribute's own."""
    if site.locale == "en_US" and attribute.unit in _IMPERIAL and site.habit("imperial", 0.7):
        return _IMPERIAL[attribute.unit]
    local = _LOCAL_UNITS.get(site.language.code, {}) if site.habit("local units", 0.7) else {}
    return local.get(attribute.unit, attribute.unit), 1


def _is_unit_in_label(site: GeneratedSite, attribute: Attribute) -> bool:
    return bool(attribute.unit) and site.habit("units in labels", 0.08)


def label_with_unit(site: GeneratedSite, attribute: Attribute) -> str:
    label = site.label(attribute)
    return f"{label} ({_unit(site, attribute)[0]})" if _is_unit_in_label(site, attribute) else label


def _number(site: GeneratedSite, attribute: Attribute, raw: str) -> GeneratedValue:
    unit, factor = _unit(site, attribute)
    decimals = len(raw.partition(".")[2])
    plain = f"{float(raw) * factor:.{decimals}f}"
    pattern = ("#,##0" if site.habit("thousands", 0.7) else "0") + ("." + "0" * decimals if decimals else "")
    text = format_decimal(plain, pattern, site.locale)
    if not unit and float(raw) > 10_000 and site.habit("short counts", 0.2):
        text = format_compact_decimal(raw, locale=site.locale, fraction_digits=1)
    if unit and not _is_unit_in_label(site, attribute):
        is_spaced = site.language.is_spaced and unit != "%" and site.habit("space before unit", 0.8)
        text += f" {unit}" if is_spaced else unit
    return GeneratedValue(text, plain)


def _duration(site: GeneratedSite, minutes: int) -> str:
    length = site.pick("durations", ["short", "short", "long", "narrow"])
    parts = [(minutes, "duration-minute")]
    if minutes > 60 and site.habit("hours"):
        parts = [(minutes // 60, "duration-hour"), (minutes % 60, "duration-minute")]
    return site.language.join([format_unit(count, unit, length, locale=site.locale) for count, unit in parts if count])


def noun_after(site: GeneratedSite, attribute: Attribute) -> str:
    """What tells a number's meaning where it has no label, as " doors" does. It may be empty."""
    if _is_unit_in_label(site, attribute):
        return " " + _unit(site, attribute)[0]
    wordings = site.language.wordings(attribute.noun) if ";" in attribute.noun else attribute.noun.split("|")
    noun = site.pick("noun " + attribute.name, wordings or [""])
    if not noun and attribute.kind == "integer" and not attribute.unit:
        noun = site.label(attribute) if site.language.code == "de" else site.label(attribute).lower()
    return f" {noun}" if noun[:1].isalpha() and site.language.is_spaced else noun
