"""One page, remembering what has been looked up in it."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple, overload

from selectolax.lexbor import LexborHTMLParser, LexborNode

from untemplate.engine.page.addresses import is_absolute, own_addresses, resolve
from untemplate.engine.page.data.nodes import DataNode
from untemplate.engine.page.data.plain import plain_roots
from untemplate.engine.page.data.pruning import PathEnds
from untemplate.engine.page.data.sources import roots
from untemplate.engine.page.data.tree import DataTree
from untemplate.engine.page.document import as_written
from untemplate.engine.page.grid import Cell, Grids
from untemplate.engine.page.seen.appearance import Appearance, PlainAppearance
from untemplate.engine.page.seen.texts import PlainTexts, SeenTexts
from untemplate.engine.page.text import TEXT, as_label, text_before, tidy
from untemplate.engine.page.tree import Node, element_of


class FoundText(NamedTuple):
    text: str
    node: Node  # where the text starts


class PageView:
    def __init__(
        self, tree: LexborHTMLParser, name: str = "", path_ends: PathEnds | None = None, is_plain: bool = False
    ) -> None:
        """`path_ends` spare a reader who knows its paths the rest of the data."""
        self.tree, self._path_ends, self.is_plain = tree, path_ends, is_plain
        self.name = name  # its URL, or its path within its source
        self.selected: dict[tuple[str, str | None], Sequence[Node]] = {}
        self.labels: dict[int, str] = {}
        self.appearance = Appearance(tree)
        self._hiding = PlainAppearance() if is_plain else self.appearance
        self.texts = PlainTexts() if is_plain else SeenTexts(self.appearance)
        self._data: dict[str, DataTree] = {}
        self._items: dict[tuple[int, str, bool], list[FoundText]] = {}
        self._grids = Grids()
        self.order: dict[int, int] = {}  # of every element, if someone who has walked the page has set it
        self._orders: dict[tuple[str, str], tuple[dict[int, int], list[int]]] = {}

    @cached_property
    def plain(self) -> "PageView":
        """The page as wrappers before format 3 saw it, for the templates that they stored."""
        return PageView(as_written(self.tree), self.name, self._path_ends, is_plain=True)

    def data(self, css: str) -> DataTree:
        """The data in the scripts, or other elements, that this CSS selects."""
        if css not in self._data:
            elements = self.select(css)
            found = plain_roots(elements) if self.is_plain else roots(elements)
            self._data[css] = DataTree(found, self.is_plain, self._path_ends)
        return self._data[css]

    @overload
    def select(self, css: str) -> Sequence[LexborNode]: ...
    @overload
    def select(self, css: str, path: str | None) -> Sequence[Node]: ...
    def select(self, css: str, path: str | None = None) -> Sequence[Node]:
        """Elements or, given a path, values in the data of those elements."""
        if (nodes := self.selected.get((css, path))) is None:
            nodes = self.tree.css(css) if path is None else self.data(css).select(path)
            if "," in css and path is None:  # an element is found once for each alternative that it fits
                nodes = list({node.mem_id: node for node in nodes}.values())
            self.selected[css, path] = nodes
        return nodes

    def items(self, node: Node, read: str, visible: bool) -> list[FoundText]:
        if (items := self._items.get(asked := (node.mem_id, read, visible))) is None:
            items = []
            if not (visible and self.is_hidden(node)):
                for text, start in self._read(node, read, visible):
                    if self.texts.is_value(text := tidy(text)):
                        items.append(FoundText(text, start))
            self._items[asked] = items
        return items

    def _read(self, node: Node, read: str, visible: bool) -> Iterable[tuple[str, Node]]:
        if isinstance(node, DataNode):
            if read == "text" or node.is_text_node:
                return [(node.text(), node)]
            return [(line.text(), line) for line in node.lines()] if read in ("line", "own") else []
        if read == "text":
            return [(self.texts.text(node, visible), node)]
        if read == "own":
            children = [node] if node.tag == TEXT else node.iter(include_text=True)
            return [(child.text_content or "", child) for child in children if child.tag == TEXT]
        if read == "line":
            return self.texts.lines(node, visible)
        return [(self.texts.attribute(node, read[1:]), node)]

    def is_hidden(self, node: Node) -> bool:
        """Whether the node or an element around it is hidden."""
        return isinstance(node, LexborNode) and self._hiding.is_hidden(node)

    def is_struck(self, node: Node) -> bool:
        """Whether the node's text is struck out: by a tag, an inline style or the page's own style sheets."""
        return isinstance(node, LexborNode) and self.appearance.is_struck(node)

    def text_before(self, node: Node) -> Node | None:
        """The nearest earlier text that holds a word."""
        if isinstance(node, LexborNode):
            return text_before(node)
        return next(filter(None, (data.line_before(node) for data in self._data.values())), None)

    def label(self, node: Node) -> str:
        if (label := self.labels.get(node.mem_id)) is None:
            if isinstance(node, LexborNode):
                label = self.texts.label(node)
            else:
                label = as_label(before.text()) if (before := self.text_before(node)) else ""
            self.labels[node.mem_id] = label
        return label

    def cell(self, node: Node) -> Cell | None:
        """The data cell that the node is or stands in."""
        return self._grids.cell(node) if isinstance(node, LexborNode) else None

    def preceding(self, css: str, nodes: Sequence[Node], among: str = "*") -> list[LexborNode | None]:
        """For each node, the last selected element that starts before it. `among` is CSS that selects the nodes."""
        asked = css, "*" if self.order else among
        if asked not in self._orders:
            order = self.order or {found.mem_id: at for at, found in enumerate(self.tree.css(f"{css}, {among}"))}
            self._orders[asked] = order, [order.get(found.mem_id, 0) for found in self.select(css)]
        order, positions = self._orders[asked]
        selected = [None, *self.select(css)]
        return [selected[bisect_left(positions, order.get(element_of(node).mem_id, 0))] for node in nodes]

    @cached_property
    def addresses(self) -> list[str]:
        """The URLs that the page goes by: where it was fetched, and what it says of itself."""
        return own_addresses(self.tree, self.name)

    def base(self, otherwise: str = "") -> str:
        """What its relative links are relative to."""
        address = next(iter(self.addresses), otherwise)
        stated = [resolve(address, node.attrs.sget("href")) for node in self.select("base[href]")[:1]]
        return next(filter(is_absolute, stated), address)
