"""A node's text and the label before it, from the markup alone. `seen` adds what a browser would."""

import re
from collections.abc import Iterator
from functools import lru_cache

from selectolax.lexbor import LexborNode

from untemplate.engine.values.folding import has_currency_sign

TEXT = "-text"
UNSEEN = frozenset({"script", "style", "template", "noscript", "-comment", "-doctype"})
# Text runs on through these; any other element starts a new word.
_RUNNING = frozenset(
    {"a", "abbr", "b", "bdi", "big", "cite", "code", "data", "del", "em", "font", "i", "ins", "kbd", "label", "mark"}
    | {"nobr", "q", "s", "small", "span", "strike", "strong", "sub", "sup", "time", "tt", "u", "var", "wbr", TEXT}
)
# Stored rules that read plain markup depend on the set above.
INLINE = _RUNNING | {"ruby", "rb", "rt", "rp", "slot"}
# These belong to the text of a page, not to its template. Stored signatures depend on the set.
EMPHASIS = frozenset({"b", "br", "em", "font", "i", "strong", "sub", "sup", "u", "wbr"})
# A label is a few words; of a longer text only the end is next to the value.
LONGEST_LABEL = 40

has_word = re.compile(r"[^\W_]").search
_SEPARATORS = " :：|,，;；、·•\u200b\u200e\u200f\ufeff"
_ASIDES = ("del", "sup")
_PLAIN = _RUNNING | {"dd", "div", "h1", "h2", "h3", "li", "p", "td", "th"}
_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE).search
# "hidden" beside other names is often undone for wider screens.
_HIDING_CLASS = re.compile(r"^(?:hidden|hide|d-none)$|\b(?:sr-only|screen-reader-text|visually-?hidden)\b").search
_TWO_DIGITS = re.compile(r"\d\d").fullmatch
_DASHES = ("- ", "– ", "— ", "/ ")


def tidy(text: str) -> str:
    """Single spaces, and none of the punctuation that a template puts between values."""
    text = text.strip()
    if "  " in text or not text.isprintable():  # of all white space, only the space is printable
        text = " ".join(text.split())
    text = text.strip(_SEPARATORS)
    if text[:2] in _DASHES:
        text = text[2:]
    return text[:-2] if text[:-3:-1] in _DASHES else text


def runs_on(node: LexborNode) -> bool:
    return node.tag in _RUNNING


def is_hidden(node: LexborNode) -> bool:
    """Whether the element's own markup hides it. Style sheets are not read."""
    return is_hidden_by(node.attributes)


def is_hidden_by(attributes: dict[str, str | None]) -> bool:
    if not attributes:
        return False
    style, names = attributes.get("style"), attributes.get("class")
    return "hidden" in attributes or bool(style and _HIDING_STYLE(style)) or bool(names and _hides(names))


@lru_cache(maxsize=1 << 14)
def _hides(names: str) -> bool:
    return bool(_HIDING_CLASS(names))


def _is_aside(node: LexborNode) -> bool:
    """Deleted text and footnote marks are no part of the value around them."""
    return node.tag == "del" or node.text(strip=True).startswith("[")


def is_cents(node: LexborNode, before: str) -> bool:
    price = node.parent.parent or node.parent if node.parent is not None else node
    return before[-1:].isdigit() and bool(_TWO_DIGITS(node.text(strip=True)) and has_currency_sign(price.text()))


def raw_text(node: LexborNode, visible: bool = True) -> str:
    """A node's text. `visible` leaves out its hidden parts."""
    first = node.first_child
    if first is not None and first.next is None and first.tag == TEXT and node.tag in _PLAIN:
        return first.text_content or ""
    pieces: list[str] = [""]
    pending: list[LexborNode | None] = [node]  # None stands for the gap after a block
    while pending:
        current = pending.pop()
        if current is None:
            pieces.append(" ")
            continue
        if (tag := current.tag) == TEXT:
            pieces.append(current.text_content or "")
            continue
        if tag in UNSEEN:
            continue
        if current is not node:
            if (tag in _ASIDES and _is_aside(current)) or (visible and (tag == "svg" or is_hidden(current))):
                continue
            if visible and tag == "sup" and is_cents(current, pieces[-1]):
                pieces.append(".")
        if tag not in _RUNNING:
            pieces.append(" ")
            pending.append(None)
        child = current.last_child
        while child is not None:
            pending.append(child)
            child = child.prev
    return "".join(pieces)


def text_of(node: LexborNode) -> str:
    return " ".join(raw_text(node).split())


def lines_of(node: LexborNode, visible: bool = True) -> Iterator[tuple[str, LexborNode]]:
    """Each run of inline children between breaks and blocks, with its first node."""
    run: list[LexborNode] = []
    for child in (*node.iter(include_text=True), None):
        if child is not None and (child.tag in _RUNNING or child.tag in UNSEEN or child.tag == "img"):
            if not (visible and child.is_element_node and is_hidden(child)):
                run.append(child)
        elif run:
            yield "".join(raw_text(part, visible) for part in run), run[0]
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


def as_label(text: str) -> str:
    return tidy(text)[-LONGEST_LABEL:].lstrip()


def label_of(node: LexborNode) -> str:
    before = text_before(node)
    return "" if before is None else as_label(before.text_content or "")
