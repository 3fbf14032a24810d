"""From a click on a saved page to a value, and from a value back to its element."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from untemplate.engine.page.text import text_of, tidy
from untemplate.engine.page.tree import lineage

# What a click may mean, beside the text.
_VALUE_ATTRIBUTES = ("href", "src", "data-src", "content", "datetime", "value", "title", "alt")
# A click on the gap between two blocks hits a whole column, which is no value.
LONGEST_CHOICE = 5_000
_EMPHASIS = {"b", "em", "font", "i", "mark", "small", "strong", "sub", "sup", "u", "wbr"}
_LABELLED = re.compile(r"([^\d:：]{1,30}(?:：|:(?!//)))\s*(.+)").fullmatch


def element_numbers(tree: LexborHTMLParser) -> dict[int, int]:
    """By each element's mem_id, the number that it has in the page for pointing."""
    return {node.mem_id: number for number, node in enumerate(tree.css("*"))}


def choices(tree: LexborHTMLParser, element: int, clicked: str, elsewhere: str) -> list[str]:
    """What a click on an element's run of text may mean, the likeliest first. `elsewhere` is another page's text."""
    if (node := dict(enumerate(tree.css("*"))).get(element)) is None:
        return []
    around = list(lineage(node))[:2]
    whole, *wider = map(text_of, around)
    # Bare text among labels or breaks is a value of its own. Among emphasis, it is part of one.
    stands_alone = any(child.tag not in _EMPHASIS or text_of(child).endswith((":", "：")) for child in node.iter())
    texts = [clicked, whole] if stands_alone and tidy(clicked) else [whole, clicked]
    if found := _LABELLED(tidy(texts[0])):  # the words before a colon are a label if other pages have them too
        texts.insert(0 if found[1] in elsewhere else 1, found[2])
    attributes = [each.attributes.get(name) or "" for each in around for name in _VALUE_ATTRIBUTES]
    ordered = [*attributes, *wider] if node.tag == "img" else [*texts, *wider, *attributes]
    return [text for text in dict.fromkeys(map(tidy, ordered)) if 0 < len(text) <= LONGEST_CHOICE]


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
