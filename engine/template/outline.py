"""A page walked once, for learning: its elements, and each piece of text that a rule could read."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from operator import attrgetter
from typing import TypeVar

from selectolax.lexbor import LexborHTMLParser, LexborNode

from untemplate.engine.page.data.nodes import DataNode
from untemplate.engine.page.embedded import data_places, data_text
from untemplate.engine.page.seen.appearance import Look
from untemplate.engine.page.seen.clipping import is_clipped
from untemplate.engine.page.seen.placeholders import stands_in
from untemplate.engine.page.text import INLINE, TEXT, UNSEEN, as_label, has_word, tidy
from untemplate.engine.page.tree import Node
from untemplate.engine.page.view import PageView
from untemplate.engine.template.keys import ANY_KEY, CELL_TAG, as_markup, entries
from untemplate.engine.template.markup import class_names
from untemplate.engine.template.roles import Role, roles

# Bounds on the work for one page. A rule still reads whatever lies beyond them.
LONGEST_VALUE, MOST_ELEMENTS, MOST_JSON_ELEMENTS = 20_000, 30_000, 200_000
# An outline takes 1.5 KB for each value, so pages with much data are studied a few at a time.
JSON_ELEMENTS_AT_A_TIME = 600_000
HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
# A place is named by this many of its ancestors, so that one more wrapper further out changes nothing.
PLACE_DEPTH = 4
# A heading's own bar may hold this much other text, such as buttons.
HEADER_LENGTH = 60

_VALUE_ATTRIBUTES = re.compile(r"alt|content|datetime|href|src|srcset|title|value|aria-label|data-[a-z0-9-]+")
_holds_value = lru_cache(maxsize=1 << 12)(_VALUE_ATTRIBUTES.fullmatch)
_LONGEST_ATTRIBUTE = 2_000
_INHERITED = Role.FRAME | Role.OTHERS | Role.REMARKS | Role.MAIN | Role.CONTROL
_order = attrgetter("order")

_Names = tuple[tuple[str, ...], str, int]  # an element's classes, its most lasting name, and its own roles


@lru_cache(maxsize=1 << 15)
def _markup_names(tag: str, classes: str | None, identity: str | None, role: str | None) -> _Names:
    return *class_names(classes or ""), roles(" ".join(filter(None, (classes, identity, role))), tag)


@lru_cache(maxsize=1 << 15)
def _data_names(tag: str, classes: str | None, key: str | None, types: str | None) -> _Names:
    """A value in the page's data is named by its type, or else by its key."""
    own = class_names(classes or "")[0]
    name = own[min(1, len(own) - 1)] if own and tag != ANY_KEY else ""
    return own, name, roles(" ".join(filter(None, (key, types))), tag)


class Element:
    __slots__ = (
        *("node", "tag", "attributes", "classes", "name", "scripts", "parent", "children", "depth", "order", "last"),
        *("nth", "steps", "hidden", "unseen", "text", "length", "linked", "own_roles", "roles", "heading", "before"),
        *("struck", "aid"),
    )

    def __init__(
        self,
        node: Node,
        tag: str,
        attributes: Mapping[str, str | None],
        parent: "Element | None",
        order: int,
        scripts: str | None,
    ) -> None:
        self.node, self.tag, self.attributes, self.parent = node, tag, attributes, parent
        self.scripts = scripts  # for a value in the page's data, the CSS for the elements that hold it
        if scripts:
            names = _data_names(tag, attributes.get("class"), attributes.get("k"), attributes.get("t"))
        else:
            names = _markup_names(tag, attributes.get("class"), attributes.get("id"), attributes.get("role"))
        self.classes, self.name, self.own_roles = names
        self.roles = self.own_roles
        self.children: list[Element] = []
        self.depth: int = parent.depth + 1 if parent else 0
        self.order = self.last = order  # `last` is the order of its last descendant
        self.nth = 1  # among its siblings of the same tag
        self.steps: tuple[str, ...] = (tag, *parent.steps[: PLACE_DEPTH - 1]) if parent else (tag,)
        self.hidden: bool = parent is not None and parent.hidden
        self.struck: bool = parent is not None and parent.struck  # by itself or an element around it
        self.aid = False  # it is a footnote mark, a tooltip or the like
        self.unseen: bool = tag in UNSEEN or tag == "svg" or (parent is not None and parent.unseen)
        self.text = ""
        self.length = self.linked = 0  # characters of visible text, and of those within links
        self.heading: Element | None = None  # the last one before it
        self.before: Words | None = None  # the last text before it

    def holds(self, other: "Element") -> bool:
        return self.order <= other.order <= self.last

    def lineage(self) -> Iterator["Element"]:
        element: Element | None = self
        while element is not None:
            yield element
            element = element.parent

    @property
    def is_under_its_heading(self) -> bool:
        """A heading says nothing of what follows the block that it heads."""
        if (heading := self.heading) is None:
            return False
        section = next((above for above in heading.lineage() if above.length > heading.length + HEADER_LENGTH), None)
        return section is None or section.holds(self)

    def meet(self, other: "Element") -> "Element | None":
        """The nearest common ancestor. Markup and JSON have none."""
        return next((above for above in self.lineage() if above.order <= other.order <= above.last), None)


@dataclass(slots=True, eq=False)
class Words:
    """A text node that holds a word."""

    text: str
    element: Element
    colon: bool  # it ends in one, or the next text starts with one


@dataclass(slots=True, eq=False)
class Piece:
    text: str
    element: Element
    node: Node  # where the text starts
    read: str
    before: Words | None
    place: tuple[object, ...]  # the same for this piece on the template's other pages and rows
    order: int

    @property
    def is_seen(self) -> bool:
        return self.read[0] != "@" and self.element.scripts is None and self.element.tag != "title"

    @property
    def is_one_text(self) -> bool:
        """A block of several texts has smaller pieces, from which a value is better cut."""
        return self.read != "text" or not any(child.text and child.tag not in INLINE for child in self.element.children)


Ordered = TypeVar("Ordered", Element, Piece)


def within(ordered: Sequence[Ordered], first: int, last: int) -> Sequence[Ordered]:
    return ordered[bisect_left(ordered, first, key=_order) : bisect_right(ordered, last, key=_order)]


def _was_unfolded(element: Element, text: LexborNode) -> bool:
    shown = text.text_content or ""
    return is_clipped(shown) and element.text != tidy(shown)


def affordable_pages(trees: Iterable[LexborHTMLParser]) -> int:
    """How many pages like these may be outlined at a time. The commas in their data stand for its values."""
    values = max((data_text(tree).count(",") for tree in trees), default=0)
    return JSON_ELEMENTS_AT_A_TIME // max(1, min(values, MOST_JSON_ELEMENTS))


class Outline:
    def __init__(self, view: PageView, cluster: str = "") -> None:
        self.view, self.cluster = view, cluster
        self.elements: list[Element] = []
        self.pieces: list[Piece] = []
        self._elements: dict[int, Element] = {}
        self._before: dict[int, Words | None] = {}
        self._texts: dict[int, list[LexborNode]] = defaultdict(list)
        self._walk(view.tree.root)
        self.markup = len(self.elements)  # how many of the elements are not JSON
        self._measure()
        self.length = self.elements[0].length
        for element in self.elements:
            self._add_roles(element)
            self._add_pieces(element)
        for scripts in data_places(view.tree):
            if view.select(scripts):
                self._walk_data(scripts)

    def _walk(self, root: LexborNode | None) -> None:
        elements, known = self.elements, self._elements
        heading: Element | None = None
        before: Words | None = None
        counts: dict[tuple[int, str], int] = defaultdict(int)
        for node in root.traverse(include_text=True, skip_empty=True) if root else ():
            tag, above = node.tag or "", node.parent
            parent = known.get(above.mem_id) if above is not None else None
            if tag == TEXT:
                if parent is not None and not parent.unseen and (text := (node.text_content or "").strip()):
                    self._texts[parent.order].append(node)
                    self._before[node.mem_id] = before
                    if before is not None and text[0] in ":：":
                        before.colon = True
                    if has_word(text) and not (parent.aid or (parent.parent and parent.parent.aid)):
                        before = Words(text, parent, text[-1] in ":：")
            elif tag[:1] != "-":
                attributes = node.attributes
                element = known[node.mem_id] = Element(node, tag, attributes, parent, len(elements), None)
                elements.append(element)
                element.heading, element.before = heading, before
                if not element.unseen and (look := self.view.appearance.look(node, attributes)):
                    element.hidden |= self.view.appearance.hides(node)
                    element.struck |= bool(look & Look.STRUCK)
                    element.aid = bool(look & Look.AID)
                if parent is not None:
                    parent.children.append(element)
                    element.nth = counts[parent.order, tag] = counts[parent.order, tag] + 1
                if tag in HEADINGS:
                    heading = element
                if len(elements) >= MOST_ELEMENTS:
                    return

    def _walk_data(self, scripts: str) -> None:
        data, elements, known = self.view.data(scripts), self.elements, self._elements
        first = len(elements)
        known[data.top.mem_id] = Element(data.top, "body", {}, None, first, scripts)
        elements.append(known[data.top.mem_id])
        by_id: set[DataNode] = set()
        for node in data.nodes[: max(0, MOST_JSON_ELEMENTS - (first - self.markup))]:
            parent = known[(node.parent or data.top).mem_id]
            tag, attributes = as_markup(node, is_entry=node in by_id)
            element = known[node.mem_id] = Element(node, tag, attributes, parent, len(elements), scripts)
            elements.append(element)
            parent.children.append(element)
            element.nth = node.nth
            element.roles |= parent.roles & _INHERITED
            if node.children:
                by_id.update(entries(node))
            elif node.is_leaf:
                self._add_data_pieces(element, node, parent)
        for element in reversed(elements[first:]):
            if element.parent is not None and element.parent.last < element.last:
                element.parent.last = element.last

    def _add_data_pieces(self, element: Element, node: DataNode, parent: Element) -> None:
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

    def _measure(self) -> None:
        """Inner elements come first, so that each one's text is made from its children's."""
        texts = self.view.texts
        last_words = text = ""  # a wrapper has the words of the element within it
        for element in reversed(self.elements):
            node, parent = element.node, element.parent
            if parent is not None and parent.last < element.last:
                parent.last = element.last
            if element.unseen or isinstance(node, DataNode) or node.first_child is None:
                continue
            raw = texts.text(node)
            if (words := raw.strip() if len(raw) <= 2 * LONGEST_VALUE else "") != last_words:
                last_words, text = words, tidy(words)
            element.text = text if len(text) <= LONGEST_VALUE and texts.is_value(text) else ""
            element.length = len(text) or (len(raw) // 2 if len(raw) > LONGEST_VALUE else 0)
            element.linked = element.length if element.tag == "a" else min(element.linked, element.length)
            if parent is not None and not element.hidden:
                parent.linked += element.linked

    def _add_roles(self, element: Element) -> None:
        # A wrapper of most of the page is no sidebar, whatever it is called.
        if 2 * element.length > self.length and element.tag not in ("aside", "nav", "footer"):
            element.roles &= Role.MAIN
        if element.parent is not None:
            element.roles |= element.parent.roles & _INHERITED

    def _add_pieces(self, element: Element) -> None:
        node, parent, add = element.node, element.parent, self.pieces.append
        column = element.nth if element.tag == "td" else parent.nth if parent and parent.tag == "td" else 0
        place = element.steps, element.name, parent.name if parent else "", column, element.attributes.get("itemprop")
        own = self._texts.get(element.order, ())
        worded = [child for child in element.children if child.text] if element.children else ()
        if element.text and element.depth > 1 and (own or len(worded) != 1):
            add(Piece(element.text, element, node, "text", element.before, (*place, "text"), element.order))
        # A seed may give a clipped text as the page shows it, and then the rule reads that and not the whole.
        if own and (worded or len(own) > 1 or _was_unfolded(element, own[0])):
            broken = any(child.tag not in INLINE for child in element.children)
            singles = {element.text, *(child.text for child in worded)}
            for read in ("own", "line")[: 1 + broken]:
                for text, start in self.view.items(node, read, not element.hidden):
                    if read == "own" or text not in singles:
                        singles.add(text)
                        add(Piece(text, element, start, read, self.before(start), (*place, read), element.order))
        if isinstance(node, DataNode) or element.tag in ("script", "style", "svg") or (parent and parent.tag == "svg"):
            return
        for name in filter(_holds_value, element.attributes):
            if stands_in(name, value := element.attributes[name]):
                value = self.view.texts.attribute(node, name)
            if value and len(value) <= _LONGEST_ATTRIBUTE and self.view.texts.is_value(text := tidy(value)):
                kind = next(filter(None, map(element.attributes.get, ("itemprop", "property", "name", "rel"))), "")
                add(Piece(text, element, node, f"@{name}", element.before, (*place, kind, name), element.order))

    def element_at(self, node: Node) -> Element:
        """The node's element or, beyond the walk's limit, the nearest one around it."""
        current: Node | None = node
        while current is not None:
            if (element := self._elements.get(current.mem_id)) is not None:
                return element
            current = current.parent
        return self.elements[0]

    def pieces_within(self, element: Element, most: int) -> list[Piece]:
        start = bisect_left(self.pieces, element.order, key=_order)
        return [piece for piece in self.pieces[start : start + most] if piece.order <= element.last]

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
            is_titled = len(heading.text) > 1 and title[:20].startswith(heading.text.lower()[:20])
            return not is_titled, bool(heading.roles & Role.FRAME), heading.tag, heading.linked == heading.length

        return min(headings, key=rank, default=None)
