"""Values that are compared but not converted: ids, phone numbers and links."""

import re

from untemplate.engine.values.folding import fold, key
from untemplate.engine.values.notation import Spans, plain

# The last digits of a phone number survive every spelling of its country and trunk prefix.
PHONE_DIGITS = 9

_ID = re.compile(r"[A-Za-z0-9]+(?:[-./_][A-Za-z0-9]+)*")
_PHONE = re.compile(r"[+(]{0,2}\d[\d\s().\-/]{5,24}\d")
_URL = re.compile(r"(?:https?://|www\.)[^\s<>\"]*[^\s<>\".,;:!?)，。]", re.IGNORECASE)
_URL_START = re.compile(r"^(?:https?:)?(?://)?(?:www\.)?", re.IGNORECASE)


def id_key(text: str) -> str:
    """Dashes and slashes only make a code easier to read."""
    return key(text).replace("-", "").replace("/", "")


def phone_key(text: str) -> str:
    return "".join(filter(str.isdecimal, fold(text)))[-PHONE_DIGITS:]


def url_key(text: str) -> str:
    return key(_URL_START.sub("", text.strip()))


def id_spans(text: str) -> Spans:
    return (found.span() for found in _ID.finditer(plain(text)) if any(map(str.isdigit, found[0])))


def phone_spans(text: str) -> Spans:
    return (found.span() for found in _PHONE.finditer(plain(text)))


def url_spans(text: str) -> Spans:
    return (found.span() for found in _URL.finditer(text))
