"""From a click on a saved page to a value, and from a value back to its element."""

import re
from collections.abc import Sequence

from selectolax.lexbor import LexborHTMLParser, LexborNode

from untemplate.engine.page.text import text_of, tidy
from untemplate.engine.page.tree import lineage

# What a click may mean, beside the text.
_VALUE_ATTRIBUTES = ("href", "src", "data-src", "content", "datetime", "value", "title", "alt")
# A click on the gap between two blocks hits a whole column, which is no value.
LONGEST_CHOICE = 5_000
_LABEL_TAGS = {"b", "dt", "em", "font", "i", "label", "small", "span", "strong"}
_LABELLED = re.compile(r"([^\d:：]{1,30}(?:：|:(?!//)))\s*(.+)").fullmatch


def element_numbers(tree: LexborHTMLParser) -> dict[int, int]:
    """By each element's mem_id, the number that it has in the page for pointing."""
    return {node.mem_id: number for number, node in enumerate(tree.css("*"))}


def choices(tree: LexborHTMLParser, element: int, clicked: str, others: Sequence[LexborHTMLParser]) -> list[str]:
    """What a click on an element's run of text may mean. `others` are more pages of the site.

    The element's whole text comes first, unless part of it is a label.
    """
    if (node := dict(enumerate(tree.css("*"))).get(element)) is None:
        return []
    around = list(lineage(node))[:2]
    whole, *wider = map(text_of, around)
    has_label = any(_is_label(text_of(child), child, others) for child in node.iter() if text_of(child))
    texts = [clicked, whole] if has_label and tidy(clicked) else [whole, clicked]
    if found := _LABELLED(tidy(texts[0])):
        texts.insert(0 if _starts_others(found[1], node, others) else len(texts), found[2])
    attributes = [element.attributes.get(name) or "" for element in around for name in _VALUE_ATTRIBUTES]
    ordered = [*attributes, *wider] if node.tag == "img" else [*texts, *wider, *attributes]
    return [text for text in dict.fromkeys(map(tidy, ordered)) if 0 < len(text) <= LONGEST_CHOICE]


def json_choices(tree: LexborHTMLParser, element: int) -> list[str]:
    """A click on a value, or on its key."""
    node = dict(enumerate(tree.css("*"))).get(element)
    values = node.css(".value") if node is not None else []
    return [text] if len(values) == 1 and (text := tidy(values[0].text())) else []


def _is_label(text: str, node: LexborNode, others: Sequence[LexborHTMLParser]) -> bool:
    return text.endswith((":", "：")) or (node.tag in _LABEL_TAGS and _starts_others(text, node, others))


def _starts_others(text: str, node: LexborNode, others: Sequence[LexborHTMLParser]) -> bool:
    """Whether most other pages have an element of the same make that starts with this text."""

    def make(element: LexborNode) -> tuple[str | None, ...]:
        return element.tag, element.attributes.get("class"), element.parent.tag if element.parent else None

    def has_it(other: LexborHTMLParser) -> bool:
        return any(make(element) == make(node) and text_of(element).startswith(text) for element in other.css("*"))

    return 2 * sum(map(has_it, others)) > len(others)


def smallest_holder(tree: LexborHTMLParser, value: str) -> LexborNode | None:
    """The innermost element around the first place where the page shows a value."""
    holder, inner = None, tree.body
    while inner is not None:
        holder, inner = inner, next((child for child in inner.iter() if value in text_of(child)), None)
    return None if holder is None or holder.tag == "body" else holder


def all_text(tree: LexborHTMLParser) -> str:
    """Wherever a rule could find a value: the text as it is seen and as it is written, and the attributes."""
    attributes = (value or "" for node in tree.css("*") for value in node.attributes.values())
    return " ".join([text_of(tree.root), tree.root.text(), *attributes]) if tree.root else ""
