"""One page, remembering what has been looked up in it."""

from bisect import bisect_left
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from ada_url import join_url
from selectolax.lexbor import LexborHTMLParser, LexborNode

from untemplate.engine.page.appearance import Appearance, PlainAppearance
from untemplate.engine.page.document import as_written
from untemplate.engine.page.embedded import data_tree, path_selector
from untemplate.engine.page.grid import Cell, lay_out
from untemplate.engine.page.text import TEXT, tidy
from untemplate.engine.page.tree import element_of, lineage

_OWN_ADDRESS = {'link[rel="canonical"]': "href", 'meta[property="og:url"]': "content"}


class Item(NamedTuple):
    text: str
    node: LexborNode  # where the text starts: an element or a text node


def is_absolute(link: str) -> bool:
    return link[:8].lower().startswith(("http://", "https://"))


def resolve(base: str, link: str) -> str:
    """The link as a browser would follow it, or as it stands if it is whole already or cannot be followed."""
    try:
        return link if not base or is_absolute(link) else join_url(base, link)
    except ValueError:
        return link


class PageView:
    def __init__(self, tree: LexborHTMLParser, name: str = "", json_leaves: frozenset[str] | None = None) -> None:
        """`json_leaves` spare a reader who knows its paths the rest of the JSON."""
        self.tree, self._json_leaves = tree, json_leaves
        self.name = name  # its URL, or its path within its source
        self.selected: dict[tuple[str, str | None], list[LexborNode]] = {}
        self.labels: dict[int, str] = {}
        self.appearance = Appearance(tree)
        self._reader: PlainAppearance = self.appearance
        self._data: dict[str, LexborHTMLParser] = {}
        self._items: dict[tuple[int, str, bool], list[Item]] = {}
        self._grids: dict[int, dict[int, Cell]] = {}
        self._cells: dict[int, Cell | None] = {}
        self._positions: dict[str, list[int]] = {}

    @cached_property
    def plain(self) -> "PageView":
        """The page as wrappers before format 3 saw it, for the templates that they stored."""
        view = PageView(as_written(self.tree), self.name, self._json_leaves)
        view._reader = PlainAppearance()
        return view

    def data(self, scripts: str) -> LexborHTMLParser:
        """The JSON of the scripts that this CSS selects."""
        if scripts not in self._data:
            self._data[scripts] = data_tree(self.tree.css(scripts), self._json_leaves)
        return self._data[scripts]

    def select(self, css: str, path: str | None = None) -> list[LexborNode]:
        """Elements or, given a path, values in the JSON of those elements."""
        if (nodes := self.selected.get((css, path))) is None:
            nodes = self.tree.css(css) if path is None else self.data(css).css(path_selector(path))
            if "," in css and path is None:  # an element is found once for each alternative that it fits
                nodes = list({node.mem_id: node for node in nodes}.values())
            self.selected[css, path] = nodes
        return nodes

    def items(self, node: LexborNode, read: str, visible: bool) -> list[Item]:
        if (items := self._items.get((node.mem_id, read, visible))) is None:
            found = () if visible and self.is_hidden(node) else self._read(node, read, visible)
            items = [Item(tidied, start) for text, start in found if self._reader.is_value(tidied := tidy(text))]
            self._items[node.mem_id, read, visible] = items
        return items

    def _read(self, node: LexborNode, read: str, visible: bool) -> Iterable[tuple[str, LexborNode]]:
        if read == "text":
            return [(self._reader.text(node, visible), node)]
        if read == "own":
            children = [node] if node.tag == TEXT else node.iter(include_text=True)
            return [(child.text_content or "", child) for child in children if child.tag == TEXT]
        if read == "line":
            return self._reader.lines(node, visible)
        return [(self._reader.attribute(node, read[1:]), node)]

    def is_hidden(self, node: LexborNode) -> bool:
        """Whether the node or an element around it is hidden."""
        return self._reader.is_hidden(node)

    def is_struck(self, node: LexborNode) -> bool:
        """Whether the node's text is struck out: by a tag, an inline style or the page's own style sheets."""
        return self.appearance.is_struck(node)

    def label(self, node: LexborNode) -> str:
        if (label := self.labels.get(node.mem_id)) is None:
            label = self.labels[node.mem_id] = self._reader.label(node)
        return label

    def cell(self, node: LexborNode) -> Cell | None:
        """The data cell that the node is or stands in."""
        if node.mem_id not in self._cells:
            around = lineage(node)
            cell = next((above for above in around if above.tag in ("td", "th")), None)
            table = next((above for above in around if above.tag == "table"), None)
            if table is not None and table.mem_id not in self._grids:
                self._grids[table.mem_id] = lay_out(table)
            self._cells[node.mem_id] = self._grids[table.mem_id].get(cell.mem_id) if cell and table else None
        return self._cells[node.mem_id]

    @cached_property
    def order(self) -> dict[int, int]:
        return {node.mem_id: number for number, node in enumerate(self.tree.css("*"))}

    def preceding(self, css: str, node: LexborNode) -> LexborNode | None:
        """The last of the selected elements that starts before the node."""
        if css not in self._positions:
            self._positions[css] = [self.order.get(found.mem_id, 0) for found in self.select(css)]
        at = bisect_left(self._positions[css], self.order.get(element_of(node).mem_id, 0))
        return self.select(css)[at - 1] if at else None

    @cached_property
    def addresses(self) -> list[str]:
        """The URLs that the page goes by: where it was fetched, and what it says of itself."""
        own = self.name if is_absolute(self.name) else ""
        stated = (node.attrs.sget(name).strip() for css, name in _OWN_ADDRESS.items() for node in self.select(css)[:1])
        return [
            url for url in dict.fromkeys([own, *(resolve(own, link) for link in stated if link)]) if is_absolute(url)
        ]

    def base(self, otherwise: str = "") -> str:
        """What its relative links are relative to."""
        address = next(iter(self.addresses), otherwise)
        stated = [resolve(address, node.attrs.sget("href")) for node in self.select("base[href]")[:1]]
        return next(filter(is_absolute, stated), address)
