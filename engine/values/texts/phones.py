"""Phone numbers. Sites give one number with and without its country, so the key is the national number."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from untemplate.engine.values.notation import ALONE, ColumnSetting, Notation, Spans, plain

EXTENSION_MARK = "x"
# Hardly any national number is longer, so more digits start with a country code even if the plus is missing.
LONGEST_NATIONAL = 11

_PHONE = re.compile(r"[+(]{0,2}\d(?:[\d\s).\-/]|\((?=[\d\s]+\))){5,24}\d")
_EXTENSION = re.compile(r"[\s,;(]*(?:ext(?:ension|n)?|x|#|转|轉|分机|分機|доб|poste)[\s.:=]*(\d{1,6})", re.IGNORECASE)
_VANITY = re.compile(r"(?:\+?1[-. ]?)?\(?\d{3}\)?[-. ]+(?=[\d-]{0,4}[A-Z]{3})[A-Z\d-]{7,}")
# The 7 or 8 that Russia dials before its ten digits.
_DIALLING_PREFIX = re.compile(r"[78](?=\D)(?=(?:\D*\d){10}$)").match


class Phone(NamedTuple):
    country: str  # its calling code, or "" if neither the text nor the locale gives one
    key: str


def read_phone(text: str, notation: Notation = ALONE) -> Phone:
    import phonenumbers  # slow to import

    text = plain(text)
    if vanity := _VANITY.search(text):
        text = phonenumbers.convert_alpha_characters_in_number(vanity[0])
    found = _PHONE.search(text)
    extension = _EXTENSION.match(text, found.end()) if found else None
    country, national = _divide(found[0] if found else text, _region(notation.locale))
    national = national.lstrip("0")
    # Bare, a North American number with its 1 looks like a Chinese mobile, so both lose it.
    if len(national) == LONGEST_NATIONAL:
        national = national.removeprefix("1")
    return Phone(country, national + EXTENSION_MARK + extension[1] if extension else national)


def _divide(number: str, region: str | None) -> tuple[str, str]:
    """The country's calling code, if it is known, and the rest of the digits."""
    import phonenumbers

    digits = re.sub(r"\D", "", number)
    is_international = "+" in number or digits.startswith("00")
    readings = [] if is_international or not region else [number]
    if is_international or (len(digits) > LONGEST_NATIONAL and not digits.startswith("0")):
        readings.append("+" + digits.removeprefix("00"))
    for reading in readings:
        try:
            parsed = phonenumbers.parse(reading, region)
        except phonenumbers.NumberParseException:
            continue
        if is_international or phonenumbers.is_valid_number(parsed):
            return str(parsed.country_code), str(parsed.national_number)
    return "", digits[1:] if _DIALLING_PREFIX(number) else digits


def _region(locale: str | None) -> str | None:
    """The country that a locale names or, as hu does, shares its code with."""
    import phonenumbers

    region = (locale or "").rpartition("_")[2].upper()
    return region if region in phonenumbers.SUPPORTED_REGIONS else None


def phone_key(text: str, notation: Notation = ALONE) -> str:
    return read_phone(text, notation).key


def phone_notation(_: Sequence[str], setting: ColumnSetting) -> tuple[Notation, list[str]]:
    return Notation(locale=setting.locale), []


def phone_spans(text: str) -> Spans:
    return (found.span() for found in _PHONE.finditer(plain(text)))
