"""Which elements of a page are hidden, struck out, or only an aid to reading."""

import re
from functools import lru_cache

from selectolax.lexbor import LexborHTMLParser, LexborNode

from untemplate.engine.page.seen import aids, clipping
from untemplate.engine.page.seen.sheets import HIDING_ONLY_TEXT, STRUCK, declarations
from untemplate.engine.page.seen.styles import Styles
from untemplate.engine.page.text import TEXT, is_hidden_by
from untemplate.engine.page.tree import element_of, lineage

# Some sites hide their whole body until a script has run.
_NEVER_HIDDEN = ("html", "head", "body")
# React sends a late part of the page hidden, with a script that puts it in its place.
_STREAMED = re.compile(r"S:[0-9a-f]+").fullmatch
_STRIKING_TAGS = ("del", "s", "strike")
# Apart from its class and style, only these attributes bear on how an element's own markup makes it look.
_TELLING_ATTRIBUTES = frozenset({"hidden", *aids.TELLING_ATTRIBUTES})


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
        known, climbed, hidden = self._hidden, [], False
        current: LexborNode | None = element_of(node)
        while current is not None:
            if (identity := current.mem_id) in known:
                hidden = known[identity]
                break
            climbed.append(identity)
            if current.tag in _NEVER_HIDDEN or (hidden := self.hides(current)):
                break
            current = current.parent
        for identity in climbed:
            known[identity] = hidden
        return hidden


class Appearance(PlainAppearance):
    """The page as a browser shows it."""

    def __init__(self, tree: LexborHTMLParser) -> None:
        super().__init__()
        self._styles = Styles(tree)
        self._looks: dict[int, int] = {}
        self._folded: dict[int, set[int]] = {}

    def look(self, element: LexborNode, attributes: dict[str, str | None] | None = None) -> int:
        """Give the element's `attributes` if they are at hand, as reading them is much of the cost."""
        if (look := self._looks.get(identity := element.mem_id)) is not None:
            return look
        tag = element.tag or ""
        if attributes is None:
            attributes = element.attributes
        classes = attributes.get("class")
        is_ordinary = _TELLING_ATTRIBUTES.isdisjoint(attributes) and _is_ordinary(tag, classes, attributes.get("style"))
        if is_ordinary and not self._styles.may_select(tag, classes, attributes.get("id")):
            look = 0
        else:
            look = self._look(element, tag, attributes)
        self._looks[identity] = look
        return look

    def _look(self, element: LexborNode, tag: str, attributes: dict[str, str | None]) -> int:
        if tag in _NEVER_HIDDEN or ("hidden" in attributes and _STREAMED(attributes.get("id") or "")):
            return 0
        look = Look.AID if aids.is_aid(element, tag, attributes) else 0
        effects = self._styles.effects(element, tag, attributes)
        if STRUCK in effects or _is_struck_by(tag, attributes.get("class")):
            look |= Look.STRUCK
        if is_hidden_by(attributes) or (effects and _is_hidden_by_style(element, effects)):
            look |= Look.HIDDEN
        return look

    def looks_hidden(self, element: LexborNode) -> bool:
        """Unlike `hides`, this also holds for the rest of a text that "Read more" unfolds."""
        return bool(self.look(element) & Look.HIDDEN)

    def hides(self, element: LexborNode) -> bool:
        if not self.look(element) & Look.HIDDEN:
            return False
        parent = element.parent or element
        if parent.mem_id not in self._folded:
            self._folded[parent.mem_id] = clipping.folded_children(parent, self.looks_hidden)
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
        """Whether one of the two elements around a text is an aid."""
        if (parent := text.parent) is None:
            return False
        if self.look(parent) & Look.AID:
            return True
        return (outer := parent.parent) is not None and bool(self.look(outer) & Look.AID)


@lru_cache(maxsize=1 << 14)
def _is_ordinary(tag: str, classes: str | None, style: str | None) -> bool:
    """Whether an element's tag, classes and style say nothing of its look. That holds for nearly all elements."""
    if aids.may_be_aid(tag, classes or "") or _is_struck_by(tag, classes):
        return False
    has_effect = any(declared.takes_effect for declared in declarations(style or ""))
    return not has_effect and not is_hidden_by({"class": classes, "style": style})


def _is_struck_by(tag: str, classes: str | None) -> bool:
    return tag in _STRIKING_TAGS or "line-through" in (classes or "")


def _is_hidden_by_style(element: LexborNode, effects: frozenset[str]) -> bool:
    if effects - HIDING_ONLY_TEXT - {STRUCK}:
        # A block that holds the page's subject is only waiting for a script.
        return not any(child.is_element_node and child.css_first("h1, main") for child in element.iter())
    return not effects.isdisjoint(HIDING_ONLY_TEXT) and element.tag != "img" and not any(element.iter())
