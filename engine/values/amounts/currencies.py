"""Currencies: the signs, codes and names that stand for them, and how their countries write numbers."""

from functools import cache
from typing import NamedTuple

from untemplate.engine.values import locales
from untemplate.engine.values.folding import HAN
from untemplate.engine.values.notation import plain

# Spellings that the locale data lacks, or has only for the currency's own country.
_SPELLINGS = {
    "USD": "US$ U$S $US usd 美金",
    "EUR": "eur 歐元",
    "GBP": "gbp 英鎊",
    "CNY": "RMB RMB¥ rmb cny yuan 人民幣 元 块",
    "JPY": "JP¥ yen 円 日圓",
    "HKD": "港币 港幣",
    "TWD": "NTD 新台幣 新臺幣 台币 台幣",
    "KRW": "원",
    "CAD": "C$ $CA $CAN Can$ CAN$ CDN$ 加元 加币",
    "AUD": "$A $AU 澳元 澳币",
    "NZD": "$NZ 纽币",
    "COP": "COL$ Col$",
    "DOP": "RD$",
    "JMD": "J$",
    "NAD": "N$",
    "UYU": "$U",
    "EGP": "E£",
    "CHF": "SFr",
    "SGD": "S$ 新元",
    "MXN": "Mex$ MEX$",
    "INR": "Rs",
    "RUB": "₽ руб рубль рубля рублей",
    "PLN": "zł",
    "CZK": "Kč",
    "HUF": "Ft",
    "TRY": "₺ TL",
    "UAH": "₴ грн",
    "THB": "฿ บาท",
    "KZT": "₸",
    "BDT": "৳",
    "CRC": "₡",
    "PYG": "₲ Gs",
    "PEN": "S/",
    "RON": "lei",
    "BGN": "лв",
    "KES": "KSh Ksh",
    "AED": "د.إ",
    "SAR": "ر.س",
    "NGN": "₦",
    "IDR": "Rp",
    "MYR": "RM",
    "VND": "đ VNĐ đồng",
}
# Several currencies share each of these. A code or a country before one says which is meant.
SHARED_SIGNS = ("$", "¥", "kr", "£")
LONGEST_SPELLING = 32
# Not every code and country will do in small letters: "cup $3" and "Singapore $499" are in US dollars.
_WORDS_FOR_DOLLARS = {code.lower(): code for code in ("USD", "CAD", "AUD", "NZD", "HKD", "SGD", "MXN")}
_WORDS_FOR_DOLLARS |= {"canadian": "CAD", "cdn": "CAD", "australian": "AUD", "aus": "AUD"}


class Spellings(NamedTuple):
    codes: dict[str, str | None]  # None for a sign that only a locale could settle
    first: frozenset[str]  # characters, so that most text is passed over quickly
    last: frozenset[str]

    def starting(self, text: str, at: int) -> str:
        """The longest spelling that starts at a place, and is not the start of a longer word."""
        if text[at : at + 1] in self.first:
            for end in range(min(at + LONGEST_SPELLING, len(text)), at, -1):
                if text[at:end] in self.codes and not _is_within_word(text, end):
                    return text[at:end]
        return ""

    def ending(self, text: str, earliest: int, at: int) -> str:
        if text[at - 1 : at] in self.last:
            for start in range(max(at - LONGEST_SPELLING, earliest), at):
                if text[start:at] in self.codes and not _is_within_word(text, start):
                    return text[start:at]
        return ""


def _is_within_word(text: str, at: int) -> bool:
    pair = text[at - 1 : at + 1]
    return len(pair) == 2 and pair.isalpha() and max(pair) < HAN[0]


@cache
def _countries() -> dict[str, list[str]]:
    """For the ISO code of each currency in use, the countries that use it."""
    countries: dict[str, list[str]] = {}
    for territory, uses in locales.world_table("territory_currencies").items():
        for code, _, end, is_tender in uses:
            if is_tender and end is None:
                countries.setdefault(code, []).append(territory)
    return countries


def is_code(text: str) -> bool:
    return text in _countries()


@cache
def _currency_in(territory: str | None) -> str | None:
    """Of several, the country's own."""
    used = [code for code, countries in _countries().items() if territory in countries]
    return min(used, key=lambda code: (code[:2] != territory, code), default=None)


@cache
def _home_locale(code: str) -> str | None:
    territory = code[:2] if code[:2] in _countries()[code] else _countries()[code][0]
    language = locales.world_table("likely_subtags").get(f"und_{territory}", "en")
    return locales.known_locale(f"{locales.language_of(language)}_{territory}")


def _sign_in(locale: str, code: str) -> str:
    return plain(locales.locale_data(locale).currency_symbols.get(code, code)).strip(" .")


@cache
def is_written_with(code: str, sign: str) -> bool:
    """Whether the currency's own country writes it with this sign, as Mexico does with $."""
    if not is_code(code) or not (home := _home_locale(code)):
        return False
    spelt = (_sign_in(home, code), _sign_in("en", code), *_SPELLINGS.get(code, "").split())
    return any(spelling.endswith(sign) for spelling in spelt)


def named_beside(word: str, sign: str) -> str | None:
    """The currency that a word names beside a sign, as in CAD $, AU $ and Canadian $, but not in "UP TO $"."""
    code = _currency_in(word) if len(word) == 2 else _WORDS_FOR_DOLLARS.get(word.lower(), word)
    return code if code and code != "TOP" and is_written_with(code, sign) else None


@cache
def usual_mark(code: str) -> str | None:
    """The decimal mark of the currency's country. The euro is written both ways, but mostly with a comma."""
    return "," if code == "EUR" else locales.decimal_mark(_home_locale(code)) if is_code(code) else None


def decimals(code: str) -> int:
    return int(locales.world_table("currency_fractions").get(code, (2,))[0])


@cache
def spellings(locale: str | None) -> Spellings:
    codes: dict[str, str | None] = {code: code for code in _countries()}
    for name in filter(None, ("zh", "en", locale)):
        data = locales.locale_data(name)
        for code in _countries():
            names = {data.currencies.get(code, code), *data._data["currency_names_plural"].get(code, {}).values()}
            codes |= {
                spelling: code
                for each in names
                for spelling in (plain(each), plain(each).lower())
                if len(each) > 3 or not each.isascii()
            }
            codes[_sign_in(name, code)] = code
    codes |= {"¥": None, "kr": None, "Euros": "EUR"}
    codes |= {spelling: code for code, written in _SPELLINGS.items() for spelling in written.split()}
    if locale and (own := _currency_in(locales.territory_of(locale))):
        codes[_sign_in(locale, own)] = own
        if locale.startswith("zh_Hant"):
            codes["元"] = codes["$"] = own
    codes["dollar"] = codes["dollars"] = codes["$"]
    return Spellings(codes, frozenset(spelling[0] for spelling in codes), frozenset(spelling[-1] for spelling in codes))
