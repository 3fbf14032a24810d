"""A page walked once, for learning: its elements, and each piece of text that a rule could read."""

from collections.abc import Iterable
from functools import cached_property

from selectolax.lexbor import LexborHTMLParser

from untemplate.engine.page.embedded import data_text
from untemplate.engine.page.text import as_label
from untemplate.engine.page.tree import Node
from untemplate.engine.page.view import PageView
from untemplate.engine.template.data_walk import MOST_JSON_ELEMENTS, DataWalk
from untemplate.engine.template.elements import HEADINGS, Element, Words
from untemplate.engine.template.markup_walk import MarkupWalk
from untemplate.engine.template.roles import Role

# An outline takes 1.5 KB for each value, so pages with much data are studied a few at a time.
JSON_ELEMENTS_AT_A_TIME = 600_000
# In characters. A page's title may shorten its heading, so only the start of that is compared.
START_COMPARED = 20


def affordable_pages(trees: Iterable[LexborHTMLParser]) -> int:
    """How many pages like these may be outlined at a time. The commas in their data stand for its values."""
    values = max((data_text(tree).count(",") for tree in trees), default=0)
    return JSON_ELEMENTS_AT_A_TIME // max(1, min(values, MOST_JSON_ELEMENTS))


class Outline:
    def __init__(self, view: PageView, cluster: str = "") -> None:
        self.view, self.cluster = view, cluster
        markup = MarkupWalk(view)
        data = DataWalk(view, len(markup.elements))
        self.elements, self.pieces = markup.elements + data.elements, markup.pieces + data.pieces
        self.markup = len(markup.elements)  # how many of the elements are not JSON
        self.length = self.elements[0].length
        self._elements, self._before = markup.by_node | data.by_node, markup.before

    def element_at(self, node: Node) -> Element:
        """The node's element or, beyond the walk's limit, the nearest one around it."""
        current: Node | None = node
        while current is not None:
            if (element := self._elements.get(current.mem_id)) is not None:
                return element
            current = current.parent
        return self.elements[0]

    def inside(self, element: Element) -> list[Element]:
        return self.elements[element.order + 1 : element.last + 1]

    def before(self, node: Node) -> Words | None:
        return self._before[node.mem_id] if node.mem_id in self._before else self.element_at(node).before

    def label(self, node: Node) -> str:
        before = self.before(node)
        return as_label(before.text) if before else ""

    @cached_property
    def title(self) -> str:
        return next((element.text for element in self.elements[: self.markup] if element.tag == "title"), "")

    @cached_property
    def main_heading(self) -> Element | None:
        """The heading that the page's title repeats, or else its highest one."""
        headings = [e for e in self.elements[: self.markup] if e.tag in HEADINGS and e.text and not e.hidden]
        title = self.title.lower()

        def rank(heading: Element) -> tuple[bool, bool, str, int]:
            is_titled = len(heading.text) > 1 and title.startswith(heading.text.lower()[:START_COMPARED])
            return not is_titled, bool(heading.roles & Role.FRAME), heading.tag, heading.linked == heading.length

        return min(headings, key=rank, default=None)
