"""The words that a reader sees in an element, and the label before it."""

from collections.abc import Iterator

from selectolax.lexbor import LexborNode

from untemplate.engine.page.seen import aids, clipping, placeholders
from untemplate.engine.page.seen.appearance import Appearance, Look
from untemplate.engine.page.text import INLINE, TEXT, UNSEEN, as_label, label_of, lines_of, raw_text, text_before

_NO_PART = UNSEEN | {"del"}
_LONGEST_WITH_SPACES = 5 * aids.LONGEST_CONTROL


class PlainTexts:
    """Texts as the markup alone has them. Rules from before wrapper format 3 were learned on these."""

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


class SeenTexts(PlainTexts):
    """Texts as a browser shows them, without the aids to reading, and unfolded where they are clipped."""

    def __init__(self, appearance: Appearance) -> None:
        self._appearance = appearance
        self._texts: dict[bool, dict[int, str]] = {True: {}, False: {}}

    def text(self, node: LexborNode, visible: bool = True) -> str:
        texts = self._texts[visible]
        if (text := texts.get(node.mem_id)) is not None:
            return text
        if (tag := node.tag or "") == TEXT or tag in UNSEEN:
            return node.text_content or ""
        # Elements may nest deeper than Python's calls can, so the unfinished ones wait in a list.
        outer: list[tuple[LexborNode, str, list[str]]] = []
        pieces: list[str] = []
        child = node.first_child
        while True:
            if child is None:
                text = texts[node.mem_id] = self._finished(node, tag, "".join(pieces), visible)
                if not outer:
                    return text
                child, child_tag = node, tag
                node, tag, pieces = outer.pop()
                self._add(pieces, child, child_tag, text)
            elif (child_tag := child.tag or "") == TEXT:
                pieces.append(child.text_content or "")
            elif self._is_part(child, child_tag, visible):
                if (text := texts.get(child.mem_id)) is None:
                    outer.append((node, tag, pieces))
                    node, tag, pieces, child = child, child_tag, [], child.first_child
                    continue
                self._add(pieces, child, child_tag, text)
            child = child.next

    def _is_part(self, child: LexborNode, tag: str, visible: bool) -> bool:
        """Whether an element's text is a part of the text around it."""
        if tag in _NO_PART or (visible and tag == "svg"):
            return False
        look = self._appearance.look(child)
        return not look or not (look & Look.AID or (visible and self._appearance.hides(child)))

    def _add(self, pieces: list[str], child: LexborNode, tag: str, text: str) -> None:
        if tag == "sup":
            pieces.append(aids.joint_before(child))
        elif text and pieces and self._appearance.look(child) & Look.HIDDEN:  # it is the rest of a clipped text
            pieces[-2:] = [clipping.without_ellipsis("".join(pieces[-2:]))]
        pieces.append(text if tag in INLINE else f" {text} ")

    def _finished(self, element: LexborNode, tag: str, text: str, visible: bool) -> str:
        if tag in aids.CONTROL_TAGS and len(text) < _LONGEST_WITH_SPACES and aids.is_read_more(element, text):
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
        return following is not None and following.is_element_node and self._appearance.looks_hidden(following)

    def _whole(self, element: LexborNode, clipped: str) -> str:
        if not self._appearance.is_hidden(element):
            for place in clipping.places_for_whole(element, self._appearance.hides):
                whole = place if isinstance(place, str) else self.text(place)
                if clipping.goes_on_from(whole, clipped):
                    return whole
        return clipped

    def lines(self, node: LexborNode, visible: bool) -> Iterator[tuple[str, LexborNode]]:
        first: LexborNode | None = None
        pieces: list[str] = []
        for child in node.iter(include_text=True):
            if (tag := child.tag or "") == TEXT:
                first = first or child
                pieces.append(child.text_content or "")
            elif tag in INLINE or tag in UNSEEN or tag == "img":
                if self._is_part(child, tag, visible):
                    first = first or child
                    self._add(pieces, child, tag, self.text(child, visible))
            elif first is not None:
                yield "".join(pieces), first
                first, pieces = None, []
        if first is not None:
            yield "".join(pieces), first

    def attribute(self, node: LexborNode, name: str) -> str:
        return placeholders.attribute(node, name)

    def label(self, node: LexborNode) -> str:
        before = text_before(node)
        while before is not None and self._appearance.is_in_aid(before):
            before = text_before(before)
        return "" if before is None else as_label(before.text_content or "")

    def is_value(self, text: str) -> bool:
        return bool(text) and not (text[0] in placeholders.STARTS and placeholders.is_placeholder(text))
