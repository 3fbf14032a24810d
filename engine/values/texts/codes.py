"""Values that are compared but not converted: ids and links."""

import re
from urllib.parse import unquote

from untemplate.engine.values.folding import key
from untemplate.engine.values.notation import Spans, plain

_ID = re.compile(r"[A-Za-z0-9]+(?:[-./_][A-Za-z0-9]+)*")
# What may stand before a code without being part of it: its resolver's address, or the name of its standard.
_RESOLVER = re.compile(r"(?:https?://)?(?:(?:dx|www)\.)?(?:doi\.org|orcid\.org|arxiv\.org/abs)/", re.IGNORECASE)
_STANDARD = re.compile(
    r"(?:urn:|info:)?(?:(?:isbn|ean|gtin)(?:-?(?:8|1[0234])\b(?=[: ]))?|upc(?:-a)?|issn|doi|arxiv)"
    r"[:/ ]*(?=\d[\d .-]{6})",
    re.IGNORECASE,
)
_TEN_CHARACTERS = re.compile(r"[0-9]{9}[0-9x]").fullmatch
_PADDED_BARCODE = re.compile(r"(?=[0-9]{12,14}$)(?:0+(?=[0-9]{8}$)|0{1,2}(?=[0-9]{12}))").match
_URL = re.compile(r"(?:https?://|www\.)[^\s<>\"]*[^\s<>\".,;:!?)，。]", re.IGNORECASE)
_URL_START = re.compile(r"^(?:https?:)?(?://)?(?:www\.)?", re.IGNORECASE)


def id_key(text: str) -> str:
    """Equal for all forms of a code. Dashes and slashes only make it easier to read."""
    text = plain(text).strip()
    if address := _RESOLVER.match(text):
        text = unquote(text[address.end() :])
    elif standard := _STANDARD.match(text):
        text = text[standard.end() :]
    return _standard_form(key(text).replace("-", "").replace("/", ""))


def _standard_form(code: str) -> str:
    """An ISBN-10 as its ISBN-13, and a barcode without the zeros that make a UPC an EAN or a GTIN-14."""
    if _TEN_CHARACTERS(code):
        from stdnum import isbn  # slow to import

        return str(isbn.to_isbn13(code.upper())) if isbn.is_valid(code) else code
    if zeros := _PADDED_BARCODE(code):
        from stdnum import ean

        return code[zeros.end() :] if ean.is_valid(code) else code
    return code


def url_key(text: str) -> str:
    return key(_URL_START.sub("", text.strip()))


def id_spans(text: str) -> Spans:
    return (found.span() for found in _ID.finditer(plain(text)) if any(map(str.isdigit, found[0])))


def url_spans(text: str) -> Spans:
    return (found.span() for found in _URL.finditer(text))
