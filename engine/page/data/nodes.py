"""A decoded value in its place: under its key, within its object."""

import html
import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache

from untemplate.engine.page.document import BadPage, parse
from untemplate.engine.page.text import TEXT, UNSEEN, runs_on

# The key of the items of a list that is itself an item of a list.
CELL = "_"

# Scripts hold no character references, but many sites write them there. Without its semicolon, &reg is just text.
_REFERENCE = re.compile(r"&#?\w+;")
_MARKUP = re.compile(r"</?(?:p|br|li|ul|ol|div|span|a|b|i|em|strong|h\d|sup)\b[^<>]*>", re.IGNORECASE).search
_LEAVES = (str, bool, float)


@lru_cache(maxsize=1 << 16)
def step_name(key: str) -> str:
    """A key as a path spells it. Long numbers in a key are ids, which change from page to page."""
    return re.sub(r"\W|\d{3,}", "_", key[:80].encode(errors="replace").decode()) or "_"


@lru_cache(maxsize=1 << 16)
def step_class(name: str) -> str:
    """What a step and a key must share to match."""
    return "k" + step_name(name).lower()


class DataNode:
    """An object, or a value that is none. A list is that many siblings, so a rule reads one value and many alike."""

    __slots__ = ("_lines", "_nth", "children", "key", "parent", "types", "value")
    is_document_node = False

    def __init__(self, key: str, value: object, parent: "DataNode | None") -> None:
        self.key, self.value, self.parent = key, value, parent
        self.types: tuple[str, ...] = ()  # its other names: an object's @type, or the label that a value comes with
        self.children: Sequence[DataNode] = ()
        self._lines: list[DataNode] | None = None
        self._nth = 0

    @property
    def mem_id(self) -> int:
        """Tells it from all other nodes, as an element's does."""
        return id(self)

    @property
    def is_leaf(self) -> bool:
        return isinstance(self.value, _LEAVES)

    @property
    def is_text_node(self) -> bool:
        """Whether it is one line of a value."""
        return self.parent is not None and self.parent.is_leaf

    @property
    def nth(self) -> int:
        """Its place among the siblings that have its key, from 1."""
        if not self._nth:
            counts: Counter[str] = Counter()
            for sibling in self.parent.children if self.parent is not None else [self]:
                counts[name := step_class(sibling.key)] += 1
                sibling._nth = counts[name]
        return self._nth

    def text(self) -> str:
        """An object has none."""
        if not isinstance(self.value, _LEAVES):
            return ""
        is_line = self.parent is not None and isinstance(self.parent.value, _LEAVES)
        return str(self.value) if is_line else leaf_text(self.value)

    def lines(self) -> list["DataNode"]:
        if self._lines is None:
            self._lines = [DataNode("", line, self) for line in self.text().split("\n") if line]
        return self._lines

    def traverse(self) -> Iterator["DataNode"]:
        """The node and all within it, in the order of their source."""
        pending = [self]
        while pending:
            yield (node := pending.pop())
            pending += reversed(node.children)


def leaf_text(value: object) -> str:
    """A value as text. If it is itself HTML, each block starts a line."""
    text = value if isinstance(value, str) else json.dumps(value)
    if not text.isascii():
        text = text.encode(errors="replace").decode()  # JSON can spell half a surrogate pair, which no file stores
    if "&" in text:
        text = _REFERENCE.sub(lambda found: html.unescape(found[0]), text)
    if "<" in text and _MARKUP(text):
        text = "".join(_unmarked(text))
    return text.strip().replace("\0", "")


def _unmarked(markup: str) -> Iterator[str]:
    try:
        body = parse(markup).body
    except BadPage:
        return
    if body is None:
        return
    for node in body.traverse(include_text=True):
        if node.tag == TEXT:
            yield "" if node.parent is not None and node.parent.tag in UNSEEN else node.text_content or ""
        elif not runs_on(node):
            yield "\n"
