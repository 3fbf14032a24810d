"""JSON replies. One is a page that holds nothing but a script of data, or is kept with the page that asked for it."""

import html
import json
import re
from collections.abc import Iterable
from typing import Any

from selectolax.lexbor import LexborHTMLParser

from untemplate.engine.page.errors import BadPage

# The attribute of a script that holds a reply. Its value is the reply's address, or empty if the page is the reply.
REPLY = "data-untemplate-reply"
# Each value takes about 200 bytes while its page is read.
MOST_VALUES = 1_000_000
# A framework's tree of components is this deep. Records sit a few levels down.
DEEPEST_JSON = 100


class JsonDecimal(str):
    """A number with a decimal point, with its digits as they are written."""

    __slots__ = ()


# Numbers stay as they are written: 12.50 keeps its zero, and a long id its digits.
DECODER = json.JSONDecoder(strict=False, parse_float=JsonDecimal, parse_int=str)

# Some servers put a guard before their JSON, or a callback around it.
_START = re.compile(r"\s*+(?:\)\]\}',?|while ?\(1\);|for ?\(;;\);|(?:/\*\*/ ?)?([\w$.]{1,100}\())?\s*+(?=[\[{])").match
_SURELY_JSON = re.compile(r'[\[\s]*+\{\s*+"').match
_SPACE = re.compile(r"\s*").match
_MARKUP_END = re.compile(r">\s*\Z").search


def starts_like_json(text: str) -> bool:
    return _START(text) is not None


def json_in(text: str) -> str | None:
    """The JSON that a reply consists of, or None if it is something else. JSON Lines become one list."""
    if (start := _START(text)) is None:
        return None
    source = text[start.end() :].rstrip()
    if start[1]:
        source = source.removesuffix(";").removesuffix(")")
    values, parts, at = [], [], 0
    try:
        while at < len(source):
            value, end = DECODER.raw_decode(source, at)
            values.append(value)
            parts.append(source[at:end])
            at = space.end() if (space := _SPACE(source, end)) else end
    except RecursionError:
        raise _too_deep() from None
    except json.JSONDecodeError as error:
        if _SURELY_JSON(source) and not _MARKUP_END(source[-100:]):
            raise BadPage(f"broken JSON: {error}") from None
        return None
    _check_size(values)
    return parts[0] if len(parts) == 1 else f"[{','.join(parts)}]"


def _too_deep() -> BadPage:
    return BadPage(f"too deep: its JSON nests more than {DEEPEST_JSON} levels")


def _check_size(level: list[Any]) -> None:
    count = 0
    for _ in range(DEEPEST_JSON):
        count += len(level)
        if count > MOST_VALUES:
            raise BadPage(f"oversized: its JSON has more than {MOST_VALUES:,} values")
        containers = [
            value.values() if type(value) is dict else value for value in level if type(value) in (dict, list)
        ]
        level = [value for container in containers for value in container]
        if not level:
            return
    raise _too_deep()


def as_script(source: str, address: str = "") -> str:
    # In JSON a "<" can only stand within a string, where its escape means the same and cannot end the script.
    escaped = source.replace("<", "\\u003c")
    return f'<script type="application/json" {REPLY}="{html.escape(address)}">{escaped}</script>'


def with_replies(markup: str, replies: Iterable[tuple[str, str]]) -> str:
    """A rendered page together with the JSON that it asked for, given as pairs of an address and a text.

    A reply that is not JSON, or is past a limit, is left out.
    """
    scripts = []
    for address, text in replies:
        try:
            source = json_in(text)
        except BadPage:
            continue
        if source is not None:
            scripts.append(as_script(source, address))
    end = markup.rfind("</body>")
    if end < 0:
        end = len(markup)
    return markup[:end] + "".join(scripts) + markup[end:]


def replies_in(tree: LexborHTMLParser) -> list[tuple[str, str]]:
    """The address and the JSON of each reply that the page holds."""
    return [(script.attrs.sget(REPLY), script.text()) for script in tree.css(f"script[{REPLY}]")]


def own_json(tree: LexborHTMLParser) -> str | None:
    """The page's JSON, if the page is a reply and not HTML."""
    script = tree.head.first_child if tree.head is not None else None
    if script is None or script.tag != "script" or script.attributes.get(REPLY, "absent"):
        return None
    return script.text()
