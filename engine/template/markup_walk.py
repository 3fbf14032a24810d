"""One walk through a page's markup, which gives its elements and their pieces."""

import re
from collections import defaultdict
from functools import lru_cache

from selectolax.lexbor import LexborNode

from untemplate.engine.page.seen.appearance import Look
from untemplate.engine.page.seen.clipping import is_clipped
from untemplate.engine.page.seen.placeholders import stands_in
from untemplate.engine.page.text import INLINE, TEXT, has_word, tidy
from untemplate.engine.page.tree import Node
from untemplate.engine.page.view import PageView
from untemplate.engine.template.elements import HEADINGS, INHERITED_ROLES, LONGEST_VALUE, Element, Piece, Words
from untemplate.engine.template.roles import Role

# A bound on the work for one page. A rule still reads whatever lies beyond it.
MOST_ELEMENTS = 30_000

_VALUE_ATTRIBUTES = re.compile(r"alt|content|datetime|href|src|srcset|title|value|aria-label|data-[a-z0-9-]+")
_holds_value = lru_cache(maxsize=1 << 12)(_VALUE_ATTRIBUTES.fullmatch)
_LONGEST_ATTRIBUTE = 2_000


class MarkupWalk:
    def __init__(self, view: PageView) -> None:
        self.view = view
        self.elements: list[Element] = []
        self.pieces: list[Piece] = []
        self.by_node: dict[int, Element] = {}
        self.before: dict[int, Words | None] = {}  # each text node
        self._texts: dict[int, list[LexborNode]] = defaultdict(list)  # by the order of their element
        if view.tree.root is not None:
            self._walk(view.tree.root)
        self._measure()
        for element in self.elements:
            self._add_roles(element)
            self._add_texts(element)
            self._add_attributes(element)

    def _walk(self, root: LexborNode) -> None:
        elements, known = self.elements, self.by_node
        heading: Element | None = None
        before: Words | None = None
        counts: dict[tuple[int, str], int] = defaultdict(int)
        for node in root.traverse(include_text=True, skip_empty=True):
            tag, above = node.tag or "", node.parent
            parent = known.get(above.mem_id) if above is not None else None
            if tag == TEXT:
                if parent is not None and not parent.unseen and (text := (node.text_content or "").strip()):
                    self._texts[parent.order].append(node)
                    self.before[node.mem_id] = before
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

    def _measure(self) -> None:
        """Inner elements come first, so that each one's text is made from its children's."""
        texts = self.view.texts
        last_words = text = ""  # a wrapper has the words of the element within it
        for element in reversed(self.elements):
            node, parent = element.node, element.parent
            if parent is not None and parent.last < element.last:
                parent.last = element.last
            if element.unseen or not isinstance(node, LexborNode) or node.first_child is None:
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
        if 2 * element.length > self.elements[0].length and element.tag not in ("aside", "nav", "footer"):
            element.roles &= Role.MAIN
        if element.parent is not None:
            element.roles |= element.parent.roles & INHERITED_ROLES

    def _add_texts(self, element: Element) -> None:
        """Its whole text, unless it only wraps one child, and the parts of that which a rule can read alone."""
        own = self._texts.get(element.order, ())
        if not own and not element.text:
            return
        worded = [child for child in element.children if child.text]
        if element.text and element.depth > 1 and (own or len(worded) != 1):
            self._add(element, element.text, element.node, "text", element.before)
        # A seed may give a clipped text as the page shows it, and then the rule reads that and not the whole.
        if own and (worded or len(own) > 1 or _was_unfolded(element, own[0])):
            self._add_parts(element, {element.text, *(child.text for child in worded)})

    def _add_parts(self, element: Element, known: set[str]) -> None:
        """Its own text nodes, and those of its lines that are no `known` text."""
        for text, start in self.view.items(element.node, "own", not element.hidden):
            known.add(text)
            self._add(element, text, start, "own", self._words_before(start, element))
        if any(child.tag not in INLINE for child in element.children):
            for text, start in self.view.items(element.node, "line", not element.hidden):
                if text not in known:
                    known.add(text)
                    self._add(element, text, start, "line", self._words_before(start, element))

    def _add(self, element: Element, text: str, start: Node, read: str, before: Words | None) -> None:
        self.pieces.append(Piece(text, element, start, read, before, (*_place(element), read), element.order))

    def _add_attributes(self, element: Element) -> None:
        node, attributes, texts = element.node, element.attributes, self.view.texts
        for name in filter(_holds_value, attributes):
            if not isinstance(node, LexborNode) or _is_code_or_drawing(element):
                return
            if stands_in(name, value := attributes[name]):
                value = texts.attribute(node, name)
            if value and len(value) <= _LONGEST_ATTRIBUTE and texts.is_value(text := tidy(value)):
                kind = next(filter(None, map(attributes.get, ("itemprop", "property", "name", "rel"))), "")
                place = (*_place(element), kind, name)
                self.pieces.append(Piece(text, element, node, f"@{name}", element.before, place, element.order))

    def _words_before(self, child: Node, parent: Element) -> Words | None:
        if child.mem_id in self.before:
            return self.before[child.mem_id]
        return self.by_node.get(child.mem_id, parent).before


def _place(element: Element) -> tuple[object, ...]:
    """What stays the same for an element from page to page, and from row to row."""
    parent = element.parent
    column = element.nth if element.tag == "td" else parent.nth if parent and parent.tag == "td" else 0
    return element.steps, element.name, parent.name if parent else "", column, element.attributes.get("itemprop")


def _is_code_or_drawing(element: Element) -> bool:
    return element.tag in ("script", "style", "svg") or (element.parent is not None and element.parent.tag == "svg")


def _was_unfolded(element: Element, text: LexborNode) -> bool:
    shown = text.text_content or ""
    return is_clipped(shown) and element.text != tidy(shown)
