"""JavaScript's strings and numbers, as JSON would give them."""

import re

from untemplate.engine.page.replies import JsonDecimal

_ESCAPE = re.compile(
    r"\\(?:u\{([0-9a-fA-F]{1,6})\}|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|([0-3]?[0-7]{1,2})|(\r\n|.))", re.S
)
_ESCAPED = {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}
_ESCAPED |= dict.fromkeys(["\n", "\r", "\r\n", "\u2028", "\u2029"], "")
_PLAIN_NUMBER = re.compile(r"\d+(?:\.\d+)?").fullmatch


def string_value(literal: str) -> str:
    """The text of a string literal, given with its quotes."""
    text = literal[1:-1]
    if "\\" not in text:
        return text
    # Escapes spell a character beyond U+FFFF as two halves.
    return _ESCAPE.sub(_unescaped, text).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _unescaped(escape: re.Match[str]) -> str:
    if code := escape[1] or escape[2] or escape[3]:
        return chr(min(int(code, 16), 0x10FFFF))
    return chr(int(escape[4], 8)) if escape[4] else _ESCAPED.get(escape[5], escape[5])


def number_text(literal: str) -> str | None:
    """As JSON would spell it. Minifiers write .5 and 2e3."""
    literal = literal.replace("_", "").removesuffix("n")
    if _PLAIN_NUMBER(literal):
        return literal
    try:
        return (
            str(int(literal, 0)) if literal[1:2].lower() in ("x", "o", "b") else repr(float(literal)).removesuffix(".0")
        )
    except ValueError:
        return None


def typed_number(number: str | None) -> str | None:
    return JsonDecimal(number) if number and "." in number else number
