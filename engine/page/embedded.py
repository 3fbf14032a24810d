"""Where a page keeps its data. Each place is named by the CSS that selects its elements."""

import re
from collections import Counter

from selectolax.lexbor import LexborHTMLParser

LINKED_DATA = 'script[type="application/ld+json"]'
SCRIPT_STATE = 'script:not([type="application/ld+json"])'
# Learning looks into this many kinds of attribute. JSON shorter than this is a widget's settings.
MOST_ATTRIBUTES, SHORTEST_ATTRIBUTE = 4, 80
# Of one script, this many characters are searched for seeds.
LONGEST_SEARCHED = 5_000_000

# A search of the markup is far quicker than asking each element for its attributes.
_JSON_VALUE = re.compile(rb"""=(?:"\[?\s*\{\s*&(?:quot|#0*34|#x22);[^"]*+|'\[?\s*\{\s*"[^']*+)""")
_NAME_AT_END = re.compile(rb"\s([\w:.@-]+)\Z").search
_LONGEST_NAME = 60
_HOLDS_DATA = re.compile(r""":(?:(?<=["']:)|\s?["'])|JSON\.parse|__next_f""").search
_ESCAPE = re.compile(r"\\\\{0,6}(?:u(?![dD][89a-fA-F])([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|[nrt])")


def data_places(tree: LexborHTMLParser) -> list[str]:
    """The JSON-LD, the other scripts, and the elements with each kind of attribute that holds much JSON."""
    return [LINKED_DATA, SCRIPT_STATE, *_attribute_places(tree.raw_html)]


def _attribute_places(markup: bytes) -> list[str]:
    sizes: Counter[str] = Counter()
    for value in _JSON_VALUE.finditer(markup):
        name = _NAME_AT_END(markup[max(0, value.start() - _LONGEST_NAME) : value.start()])
        if name and len(value[0].replace(b"&quot;", b'"')) >= SHORTEST_ATTRIBUTE:
            sizes[name[1].decode().lower()] += len(value[0])
    names = sorted(name for name, _ in sizes.most_common(MOST_ATTRIBUTES))
    spelt = [re.sub(r"[:.@]", r"\\\g<0>", name) for name in names if not re.match(r"-*(?:\d|$)", name)]
    return [f'[{name}*="{{"]' for name in spelt]


def data_text(tree: LexborHTMLParser) -> str:
    """The source of the page's data, to search for words in. That is many times quicker than decoding it."""
    pieces = [
        text
        for script in tree.tags("script")
        if _HOLDS_DATA(text := script.text()[:LONGEST_SEARCHED]) or "json" in script.attrs.sget("type")
    ]
    for place in _attribute_places(tree.raw_html):
        pieces += [text for node in tree.css(place) for text in node.attributes.values() if text and "{" in text]
    return _ESCAPE.sub(lambda found: chr(int(code, 16)) if (code := found[1] or found[2]) else " ", "\n".join(pieces))
