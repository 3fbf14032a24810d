"""One walk through a page's data, which gives elements and pieces like those of its markup."""

from untemplate.engine.page.data.nodes import DataNode
from untemplate.engine.page.embedded import data_places
from untemplate.engine.page.text import tidy
from untemplate.engine.page.view import PageView
from untemplate.engine.template.elements import INHERITED_ROLES, LONGEST_VALUE, Element, Piece
from untemplate.engine.template.keys import CELL_TAG, as_markup, entries

# A bound on the work for one page. A rule still reads whatever lies beyond it.
MOST_JSON_ELEMENTS = 200_000


class DataWalk:
    def __init__(self, view: PageView, first: int) -> None:
        """`first` is the order of its first element, which follows those of the markup."""
        self.view, self._first = view, first
        self.elements: list[Element] = []
        self.pieces: list[Piece] = []
        self.by_node: dict[int, Element] = {}
        for scripts in data_places(view.tree):
            if view.select(scripts):
                self._walk(scripts)

    def _walk(self, scripts: str) -> None:
        data, elements, known = self.view.data(scripts), self.elements, self.by_node
        earlier = len(elements)
        known[data.top.mem_id] = Element(data.top, "body", {}, None, self._first + earlier, scripts)
        elements.append(known[data.top.mem_id])
        by_id: set[DataNode] = set()
        for node in data.nodes[: max(0, MOST_JSON_ELEMENTS - earlier)]:
            parent = known[(node.parent or data.top).mem_id]
            tag, attributes = as_markup(node, is_entry=node in by_id)
            element = known[node.mem_id] = Element(node, tag, attributes, parent, self._first + len(elements), scripts)
            elements.append(element)
            parent.children.append(element)
            element.nth = node.nth
            element.roles |= parent.roles & INHERITED_ROLES
            if node.children:
                by_id.update(entries(node))
            elif node.is_leaf:
                self._add_pieces(element, node, parent)
        for element in reversed(elements[earlier:]):
            if element.parent is not None and element.parent.last < element.last:
                element.parent.last = element.last

    def _add_pieces(self, element: Element, node: DataNode, parent: Element) -> None:
        raw = node.text()
        text = tidy(raw) if len(raw) <= 2 * LONGEST_VALUE else ""
        element.length = len(text) or len(raw) // 2
        place = element.steps, element.name, parent.name, element.nth if element.tag == CELL_TAG else 0, None
        if len(text) <= LONGEST_VALUE and self.view.texts.is_value(text):
            element.text = text
            self.pieces.append(Piece(text, element, node, "text", None, (*place, "text"), element.order))
        if "\n" in raw:
            lines = {line: start for line, start in reversed(self.view.items(node, "line", False)) if line != text}
            for line, start in reversed(lines.items()):
                self.pieces.append(Piece(line, element, start, "line", None, (*place, "line"), element.order))
