"""What a reader sees of a page: which elements are hidden or struck out, and the text of each."""

import re
from collections.abc import Iterator
from itertools import islice

from selectolax.lexbor import LexborHTMLParser, LexborNode

from untemplate.engine.page import aids, clipping, placeholders
from untemplate.engine.page.sheets import HIDING_ONLY_TEXT, STRUCK
from untemplate.engine.page.styles import Styles
from untemplate.engine.page.text import (
    INLINE,
    TEXT,
    UNSEEN,
    as_label,
    is_hidden_by,
    label_of,
    lines_of,
    raw_text,
    text_before,
)
from untemplate.engine.page.tree import element_of, lineage

# Some sites hide their whole body until a script has run.
_NEVER_HIDDEN = ("html", "head", "body")
# React sends a late part of the page hidden, with a script that puts it in its place.
_STREAMED = re.compile(r"S:[0-9a-f]+").fullmatch
_STRIKING_TAGS = ("del", "s", "strike")


class Look:
    """What holds for an element itself. Plain bits, as they are tested far too often for an enum."""

    HIDDEN = 1
    STRUCK = 2
    AID = 4


class PlainAppearance:
    """The page as its markup alone has it. Rules from before wrapper format 3 were learned on this."""

    def __init__(self) -> None:
        self._hidden: dict[int, bool] = {}

    def hides(self, element: LexborNode) -> bool:
        """Whether this very element is hidden, whatever those around it are."""
        return is_hidden_by(element.attributes)

    def is_hidden(self, node: LexborNode) -> bool:
        """Whether the node or an element around it is hidden."""
        climbed = []
        current: LexborNode | None = element_of(node)
        while current is not None and (hidden := self._hidden.get(current.mem_id)) is None:
            climbed.append(current.mem_id)
            if (is_top := current.tag in _NEVER_HIDDEN) or self.hides(current):
                hidden = not is_top
                break
            current = current.parent
        self._hidden.update(dict.fromkeys(climbed, bool(hidden)))
        return bool(hidden)

    def text(self, node: LexborNode, visible: bool = True) -> str:
        """`visible` leaves out the node's hidden parts."""
        return raw_text(node, visible)

    def lines(self, node: LexborNode, visible: bool) -> Iterator[tuple[str, LexborNode]]:
        """Each run of inline children between breaks and blocks, with its first node."""
        return lines_of(node, visible)

    def attribute(self, node: LexborNode, name: str) -> str:
        return node.attributes.get(name) or ""

    def label(self, node: LexborNode) -> str:
        return label_of(node)

    def is_value(self, text: str) -> bool:
        return bool(text)


class Appearance(PlainAppearance):
    """The page as a browser shows it, without the aids to reading and with its clipped texts unfolded."""

    def __init__(self, tree: LexborHTMLParser) -> None:
        super().__init__()
        self._styles = Styles(tree)
        self._looks: dict[int, int] = {}
        self._folded: dict[int, set[int]] = {}
        self._texts: dict[bool, dict[int, str]] = {True: {}, False: {}}

    def look(self, element: LexborNode, attributes: dict[str, str | None] | None = None) -> int:
        """Give the element's `attributes` if they are at hand, as reading them is much of the cost."""
        if (look := self._looks.get(element.mem_id)) is None:
            look = self._look(element, element.attributes if attributes is None else attributes)
            self._looks[element.mem_id] = look
        return look

    def _look(self, element: LexborNode, attributes: dict[str, str | None]) -> int:
        tag = element.tag or ""
        if tag in _NEVER_HIDDEN or ("hidden" in attributes and _STREAMED(attributes.get("id") or "")):
            return 0
        look = Look.AID if aids.is_aid(element, tag, attributes) else 0
        effects = self._styles.effects(element, attributes)
        if tag in _STRIKING_TAGS or STRUCK in effects or "line-through" in (attributes.get("class") or ""):
            look |= Look.STRUCK
        if is_hidden_by(attributes) or (effects and _is_hidden_by_style(element, effects)):
            look |= Look.HIDDEN
        return look

    def _looks_hidden(self, element: LexborNode) -> bool:
        return bool(self.look(element) & Look.HIDDEN)

    def hides(self, element: LexborNode) -> bool:
        if not self.look(element) & Look.HIDDEN:
            return False
        parent = element.parent or element
        if parent.mem_id not in self._folded:
            self._folded[parent.mem_id] = clipping.folded_children(parent, self._looks_hidden)
        return element.mem_id not in self._folded[parent.mem_id]

    def is_struck(self, node: LexborNode) -> bool:
        """Whether the node's text is struck out: by the node, an element around it, or one that holds all its text."""
        innermost = element_of(node)
        while node.is_element_node:
            worded = [child for child in innermost.iter(include_text=True) if child.text(strip=True)]
            if len(worded) != 1 or worded[0].tag == TEXT:
                break
            innermost = worded[0]
        return any(self.look(above) & Look.STRUCK for above in lineage(innermost))

    def is_in_aid(self, text: LexborNode) -> bool:
        return any(self.look(above) & Look.AID for above in islice(lineage(text), 1, 3))

    def text(self, node: LexborNode, visible: bool = True) -> str:
        if node.tag == TEXT or node.tag in UNSEEN:
            return node.text_content or ""
        texts = self._texts[visible]
        if (text := texts.get(node.mem_id)) is not None:
            return text
        first = node.first_child
        if first is not None and first.next is None and first.tag == TEXT:
            text = texts[node.mem_id] = self._finished(node, first.text_content or "", visible)
            return text
        # Elements may nest deeper than Python's calls can.
        unfinished: list[tuple[LexborNode, Iterator[LexborNode], list[str]]] = [
            (node, node.iter(include_text=True), [])
        ]
        while True:
            element, children, pieces = unfinished[-1]
            for child in children:
                if child.tag == TEXT:
                    pieces.append(child.text_content or "")
                elif self._is_part(child, visible):
                    if (text := texts.get(child.mem_id)) is None:
                        unfinished.append((child, child.iter(include_text=True), []))
                        break
                    self._add(pieces, child, text)
            else:
                text = texts[element.mem_id] = self._finished(element, "".join(pieces), visible)
                unfinished.pop()
                if not unfinished:
                    return text
                self._add(unfinished[-1][2], element, text)

    def _is_part(self, child: LexborNode, visible: bool) -> bool:
        """Whether an element's text is a part of the text around it."""
        tag = child.tag
        if tag in UNSEEN or tag == "del" or (visible and tag == "svg"):
            return False
        look = self.look(child)
        return not look or not (look & Look.AID or (visible and self.hides(child)))

    def _add(self, pieces: list[str], child: LexborNode, text: str) -> None:
        tag = child.tag
        if tag == "sup":
            pieces.append(aids.joint_before(child))
        elif text and self._looks[child.mem_id] & Look.HIDDEN:  # it is the rest of a clipped text
            pieces[-2:] = [clipping.without_ellipsis("".join(pieces[-2:]))]
        pieces.append(text if tag in INLINE else f" {text} ")

    def _finished(self, element: LexborNode, text: str, visible: bool) -> str:
        if (
            element.tag in aids.CONTROL_TAGS
            and len(text) < 5 * aids.LONGEST_CONTROL
            and aids.is_read_more(element, text)
        ):
            return ""
        if "protected]" in text and placeholders.is_placeholder(text.strip()):
            return placeholders.scrambled_address(element)
        if "…" in text or "..." in text:
            text = aids.without_read_more(text)
            if visible and clipping.is_clipped(text):
                return self._whole(element, text)
        if visible and len(text) >= clipping.SHORTEST_FOLDED and self._hides_what_follows(element):
            return self._whole(element, text) if clipping.has_control(element) else text
        return text

    def _hides_what_follows(self, element: LexborNode) -> bool:
        following = element.next
        if following is not None and following.is_empty_text_node:
            following = following.next
        return following is not None and following.is_element_node and self._looks_hidden(following)

    def _whole(self, element: LexborNode, clipped: str) -> str:
        if not self.is_hidden(element):
            for place in clipping.places_for_whole(element, self.hides):
                whole = place if isinstance(place, str) else self.text(place)
                if clipping.goes_on_from(whole, clipped):
                    return whole
        return clipped

    def lines(self, node: LexborNode, visible: bool) -> Iterator[tuple[str, LexborNode]]:
        first: LexborNode | None = None
        pieces: list[str] = []
        for child in node.iter(include_text=True):
            if child.tag == TEXT:
                first = first or child
                pieces.append(child.text_content or "")
            elif child.tag in INLINE or child.tag in UNSEEN or child.tag == "img":
                if self._is_part(child, visible):
                    first = first or child
                    self._add(pieces, child, self.text(child, visible))
            elif first is not None:
                yield "".join(pieces), first
                first, pieces = None, []
        if first is not None:
            yield "".join(pieces), first

    def attribute(self, node: LexborNode, name: str) -> str:
        return placeholders.attribute(node, name)

    def label(self, node: LexborNode) -> str:
        before = text_before(node)
        while before is not None and self.is_in_aid(before):
            before = text_before(before)
        return "" if before is None else as_label(before.text_content or "")

    def is_value(self, text: str) -> bool:
        return bool(text) and not placeholders.is_placeholder(text)


def _is_hidden_by_style(element: LexborNode, effects: frozenset[str]) -> bool:
    if effects - HIDING_ONLY_TEXT - {STRUCK}:
        # A block that holds the page's subject is only waiting for a script.
        return not any(child.is_element_node and child.css_first("h1, main") for child in element.iter())
    return not effects.isdisjoint(HIDING_ONLY_TEXT) and element.tag != "img" and not any(element.iter())
