"""A page divided into records, and the nodes that a locator selects in each."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from selectolax.lexbor import LexborNode

from untemplate.engine.page.data.nodes import DataNode
from untemplate.engine.page.text import TEXT
from untemplate.engine.page.tree import Node
from untemplate.engine.page.view import FoundText, PageView
from untemplate.engine.wrapper import reader
from untemplate.engine.wrapper.joining import joined
from untemplate.schemas.wrapper import Heading, Locator, Rows

_NOT_LETTERS = re.compile(r"[\W\d_]+")


@lru_cache(maxsize=1 << 8)
def _letters(heading: str) -> str:
    """A heading is the same one when it counts its items, or turns plural."""
    return reader.stem(_NOT_LETTERS.sub("", heading))


def _under(view: PageView, css: str, path: str | None, heading: Heading | None) -> Sequence[Node]:
    """The selected nodes that stand under the heading."""
    nodes = view.select(css, path)
    if heading is None or not nodes:
        return nodes
    wanted = _letters(heading.text)
    return [
        node
        for node, last in zip(nodes, view.preceding(heading.css, nodes, css), strict=True)
        if last is not None and any(wanted in _letters(item.text) for item in view.items(last, "text", visible=False))
    ]


def _own_texts(node: Node) -> Sequence[Node]:
    if isinstance(node, DataNode):
        return node.lines()
    return [child for child in node.iter(include_text=True) if child.tag == TEXT]


def _siblings_after(node: Node) -> Iterator[Node]:
    if isinstance(node, DataNode):
        siblings = node.parent.children if node.parent else [node]
        yield from siblings[siblings.index(node) + 1 :]
        return
    following = node.next
    while following is not None:
        yield following
        following = following.next


class PageRows:
    """A page's rows, or else the whole page as its one row."""

    def __init__(self, view: PageView, rows: Rows | None) -> None:
        self.view, self.rows = view, rows
        self.starts = _under(view, rows.css, rows.path, rows.under) if rows else []
        if rows and rows.visible:
            self.starts = [start for start in self.starts if not view.is_hidden(start)]
        self.count = len(self.starts) if rows else 1
        self.ends = list(self.starts)  # each row's last node
        self._grouped: dict[tuple[object, ...], Sequence[Sequence[Node]]] = {}
        self._row_of: dict[int, int | None] = {node.mem_id: row for row, node in enumerate(self.starts)}
        if rows and rows.siblings:
            others = [*view.select(rows.css, rows.path), *(view.select(rows.until) if rows.until else ())]
            self._take_in_siblings({node.mem_id for node in others})

    def _take_in_siblings(self, stops: set[int]) -> None:
        for row, start in enumerate(self.starts):
            for node in _siblings_after(start):
                if node.mem_id in stops:
                    break
                self._row_of[node.mem_id] = row
                if isinstance(node, DataNode) or node.is_element_node:
                    self.ends[row] = node

    def elements(self, row: int) -> Iterator[LexborNode]:
        """The row's start, and the siblings that it runs on through. A row of data has no elements."""
        start = self.starts[row]
        node = start if isinstance(start, LexborNode) else None
        while node is not None:
            if node.is_element_node:
                yield node
            node = None if node.mem_id == self.ends[row].mem_id else node.next

    def row_of(self, node: Node) -> int | None:
        if self.rows is None:
            return 0
        climbed = []
        current: Node | None = node
        while current is not None and current.mem_id not in self._row_of:
            climbed.append(current.mem_id)
            current = current.parent
        row = None if current is None else self._row_of[current.mem_id]
        self._row_of.update(dict.fromkeys(climbed, row))
        return row

    def nodes(self, locator: Locator, row: int) -> Sequence[Node]:
        path, read = locator.reading
        if (self.rows is None or locator.shared) and locator.under is None and locator.column is None:
            return self.view.select(locator.css, path)
        asked = locator.css, path, read == "own", locator.under, locator.column, locator.shared, locator.above
        if (grouped := self._grouped.get(asked)) is None:
            grouped = self._grouped[asked] = self._group(locator, path, read)
        return grouped[row]

    def _group(self, locator: Locator, path: str | None, read: str) -> Sequence[Sequence[Node]]:
        view = self.view
        if locator.above:
            among = self.rows.css if self.rows else "*"
            return [[last] if last else [] for last in view.preceding(locator.css, self.starts, among)]
        nodes = _under(view, locator.css, path, locator.under)
        if locator.column is not None:
            nodes = [node for node in nodes if (cell := view.cell(node)) and cell.headers[0] == locator.column]
        if self.rows is None or locator.shared:
            return [nodes] * self.count
        if read == "own":  # bare text between siblings is in a row that its element is not in
            nodes = [text for node in nodes for text in _own_texts(node)]
        grouped: list[list[Node]] = [[] for _ in self.starts]
        for node in nodes:
            places = [node]
            if locator.column is not None and (cell := view.cell(node)):
                places += cell.rows[1:]  # a cell that spans rows is in each of them
            for row in set(map(self.row_of, places)):
                if row is not None:
                    grouped[row].append(node)
        return grouped

    def values(self, locator: Locator, row: int) -> list[FoundText]:
        if locator.value is None and not locator.parts:
            if self.rows is None and self._is_worth_a_glance(locator):
                if (first := self.view.tree.css_first(locator.css)) is None:
                    return []
                if items := reader.values(self.view, [first], locator):
                    return items
            nodes = self.nodes(locator, row)
            return reader.values(self.view, nodes, locator) if nodes else []
        return reader.pick(self.view, self._matches(locator, row), locator)

    def _is_worth_a_glance(self, locator: Locator) -> bool:
        """Whether the first element that fits is likely to give the value, which spares the rest of the search."""
        if locator.nth != 1 or locator.above or (locator.css, None) in self.view.selected:
            return False
        return locator.label is None and locator.under is None and locator.column is None and locator.reading[0] is None

    def _matches(self, locator: Locator, row: int) -> list[FoundText]:
        if locator.value is not None:
            holder = self.starts[row] if self.rows else self.view.tree.body or self.view.tree.root
            return [FoundText(locator.value.strip(), holder)] if holder else []
        found = list(reader.matches(self.view, self.nodes(locator, row), locator))
        if not found or not locator.parts:
            return found
        return joined(self.view, found, locator, lambda part: self._matches(part, row))
