"""What an outline is made of: elements, and the pieces of text that a rule could read in them."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from operator import attrgetter
from typing import TypeVar

from untemplate.engine.page.text import INLINE, UNSEEN
from untemplate.engine.page.tree import Node
from untemplate.engine.template.keys import ANY_KEY
from untemplate.engine.template.markup import class_names
from untemplate.engine.template.roles import Role, roles

# A longer text is no one value.
LONGEST_VALUE = 20_000
HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
# A place is named by this many of its ancestors, so that one more wrapper further out changes nothing.
PLACE_DEPTH = 4
# A heading's own bar may hold this much other text, such as buttons.
HEADER_LENGTH = 60
INHERITED_ROLES = Role.FRAME | Role.OTHERS | Role.REMARKS | Role.MAIN | Role.CONTROL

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
    def is_block(self) -> bool:
        """Whether it is less than all of the page's markup or data."""
        return self.depth > (0 if self.scripts else 1)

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
    def column(self) -> object:
        """The number of the table cell that it is in, or 0."""
        _steps, _name, _outer_name, column, *_ = self.place
        return column

    @property
    def is_leaf(self) -> bool:
        """Whether it is a text that has no smaller one within it."""
        return self.read == "own" or (self.read == "text" and not any(child.text for child in self.element.children))

    @property
    def is_one_text(self) -> bool:
        """A block of several texts has smaller pieces, from which a value is better cut."""
        return self.read != "text" or not any(child.text and child.tag not in INLINE for child in self.element.children)


Ordered = TypeVar("Ordered", Element, Piece)


def within(ordered: Sequence[Ordered], first: int, last: int) -> Sequence[Ordered]:
    return ordered[bisect_left(ordered, first, key=_order) : bisect_right(ordered, last, key=_order)]


def first_within(pieces: list[Piece], element: Element, most: int) -> list[Piece]:
    """Unlike `within`, this takes no longer for an element that holds the whole page."""
    start = bisect_left(pieces, element.order, key=_order)
    return [piece for piece in pieces[start : start + most] if piece.order <= element.last]
