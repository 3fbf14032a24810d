"""A page that a browser saved as a single file: MIME, as RFC 2557 describes it."""

import email
import html
import re
from email.message import Message

from w3lib.encoding import html_to_unicode

from untemplate.engine.page.errors import BadPage

# A part is a picture, a style sheet or a frame. Each costs time, and each multipart within another costs more.
MOST_PARTS, MOST_MULTIPARTS = 5_000, 20
LONGEST_HEADERS = 16_384

_HEADER = re.compile(rb"(?:\xef\xbb\xbf)?\s*[A-Za-z-]+:").match
_MULTIPART = re.compile(rb"^content-type:\s*multipart/", re.IGNORECASE | re.MULTILINE)
_MIME = re.compile(rb"^(?:mime-version:|content-type:\s*multipart/related)", re.IGNORECASE | re.MULTILINE).search
_BLANK_LINE = re.compile(rb"\n\r?\n")
_LINK = re.compile(r"<link\b[^<>]*>", re.IGNORECASE)
_ATTRIBUTE = re.compile(r"""\b(href|media|rel)\s*=\s*["']?([^"'>]*)""", re.IGNORECASE)
_HEAD_END = re.compile(r"</head\s*>|<body\b", re.IGNORECASE).search


def is_mhtml(start: bytes) -> bool:
    return bool(_HEADER(start) and _MIME(_BLANK_LINE.split(start[:LONGEST_HEADERS].lstrip(), 1)[0]))


def unpack(body: bytes) -> str:
    """The page's HTML, with its address and the style sheets that were saved with it."""
    if body.count(b"\n--") > MOST_PARTS or len(_MULTIPART.findall(body)) > MOST_MULTIPARTS:
        raise BadPage(f"oversized: an MHTML file of more than {MOST_PARTS:,} parts or {MOST_MULTIPARTS} levels")
    try:
        message = email.message_from_bytes(body.removeprefix(b"\xef\xbb\xbf").lstrip())
        parts = list(message.walk())
    except RecursionError:
        raise BadPage("too deep: an MHTML file of messages within messages") from None
    pages = [part for part in parts if part.get_content_type() in ("text/html", "application/xhtml+xml")]
    if not pages:
        raise BadPage("an MHTML file without a page")
    page = next((part for part in pages if part["Content-ID"] == message.get_param("start", "none")), pages[0])
    sheets = {name: part for part in parts if part.get_content_type() == "text/css" for name in _names(part)}
    markup = _LINK.sub(lambda link: _inlined(link[0], sheets), _text(page))
    if (address := _location(page)) and (end := _HEAD_END(markup)):
        markup = f'{markup[: end.start()]}<link rel="canonical" href="{html.escape(address)}">{markup[end.start() :]}'
    return markup


def _location(part: Message) -> str:
    return "".join(str(part.get("Content-Location", "")).split())


def _names(part: Message) -> list[str]:
    return [_location(part), "cid:" + str(part.get("Content-ID", "")).strip("<> ")]


def _text(part: Message) -> str:
    content = part.get_payload(decode=True)
    return html_to_unicode(str(part["Content-Type"]), content if isinstance(content, bytes) else b"")[1]


def _inlined(link: str, sheets: dict[str, Message]) -> str:
    """Browsers save even the page's own <style> as a part, with a link in its place. Each part is used once."""
    attributes = {name.lower(): value for name, value in _ATTRIBUTE.findall(link)}
    address = html.unescape(attributes.get("href", ""))
    if not address or address not in sheets or attributes.get("rel", "").lower() != "stylesheet":
        return link
    css = _text(sheets.pop(address)).replace("<", "\\3c ")
    return f'<style media="{attributes.get("media", "")}">{css}</style>'
