"""The pieces of text that a reader sees in a part of a page."""

from collections.abc import Iterator
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from untemplate.engine.page.text import TEXT, UNSEEN
from untemplate.engine.page.view import PageView

# These speak of the site or of other records, and not of the page's own.
_FRAME_TAGS = ("nav", "footer", "aside", "select")


class TextRun(NamedTuple):
    text: str
    node: LexborNode
    is_link: bool


def text_runs(view: PageView, element: LexborNode) -> Iterator[TextRun]:
    """Each text node that is shown, in order, struck out or not. Menus and footers are left out."""
    pending = [(element, False)]
    while pending:
        node, is_link = pending.pop()
        if node.tag == TEXT:
            if text := node.text_content:
                yield TextRun(text, node, is_link)
        elif node.tag not in UNSEEN and node.tag not in _FRAME_TAGS and not view.is_hidden(node):
            children = list(node.iter(include_text=True))
            pending += [(child, is_link or node.tag == "a") for child in reversed(children)]
