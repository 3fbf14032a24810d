"""The text that a reader sees in a node, and the label before it."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborNode

TEXT = "-text"
UNSEEN = frozenset({"script", "style", "template", "noscript", "-comment", "-doctype"})
# Text runs on through these; any other element starts a new word.
INLINE = frozenset(
    {"a", "abbr", "b", "bdi", "big", "cite", "code", "data", "del", "em", "font", "i", "ins", "kbd", "label", "mark"}
    | {"nobr", "q", "s", "small", "span", "strike", "strong", "sub", "sup", "time", "tt", "u", "var", "wbr", TEXT}
)
# These belong to the text of a page, not to its template. Stored signatures depend on the set.
EMPHASIS = frozenset({"b", "br", "em", "font", "i", "strong", "sub", "sup", "u", "wbr"})
# A label is a few words; of a longer text only the end is next to the value.
LONGEST_LABEL = 40

has_word = re.compile(r"[^\W_]").search
_SEPARATORS = " :：|,，;；、·•\u200b\u200e\u200f\ufeff"
_ASIDES = ("del", "sup")
_DASHES = ("- ", "– ", "— ", "/ ")


def tidy(text: str) -> str:
    """Single spaces, and none of the punctuation that a template puts between values."""
    text = " ".join(text.split()).strip(_SEPARATORS)
    if text.startswith(_DASHES):
        text = text[2:]
    return text[:-2] if text[:-3:-1] in _DASHES else text


def _is_aside(node: LexborNode) -> bool:
    """Deleted text and footnote marks are no part of the value around them."""
    return node.tag == "del" or node.text(strip=True).startswith("[")


def raw_text(node: LexborNode) -> str:
    pieces: list[str] = []
    pending: list[LexborNode | None] = [node]  # None stands for the gap after a block
    while pending:
        current = pending.pop()
        if current is None:
            pieces.append(" ")
        elif (tag := current.tag) == TEXT:
            pieces.append(current.text_content or "")
        elif tag not in UNSEEN and not (tag in _ASIDES and current is not node and _is_aside(current)):
            if tag not in INLINE:
                pieces.append(" ")
                pending.append(None)
            child = current.last_child
            while child is not None:
                pending.append(child)
                child = child.prev
    return "".join(pieces)


def text_of(node: LexborNode) -> str:
    return " ".join(raw_text(node).split())


def lines_of(node: LexborNode) -> Iterator[tuple[str, LexborNode]]:
    """Each run of inline children between breaks and blocks, with its first node."""
    run: list[LexborNode] = []
    for child in (*node.iter(include_text=True), None):
        if child is not None and (child.tag in INLINE or child.tag in UNSEEN or child.tag == "img"):
            run.append(child)
        elif run:
            yield "".join(map(raw_text, run)), run[0]
            run = []


def text_before(node: LexborNode) -> LexborNode | None:
    """The nearest earlier text node that holds a word."""
    current: LexborNode | None = node
    while current is not None:
        earlier = current.prev
        if earlier is None:
            current = current.parent
            continue
        while earlier.tag not in UNSEEN and (last := earlier.last_child) is not None:
            earlier = last
        if earlier.tag == TEXT and has_word(earlier.text_content or ""):
            return earlier
        current = earlier
    return None


def label_of(node: LexborNode) -> str:
    before = text_before(node)
    return "" if before is None else tidy(before.text_content or "")[-LONGEST_LABEL:].lstrip()
