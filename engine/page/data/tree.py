"""The decoded values of some scripts, as a tree in which paths select."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from untemplate.engine.page.data import caches
from untemplate.engine.page.data.keywords import (
    JSON_STARTS,
    LABELLED_KEYS,
    WRAPPING_KEYS,
    definitions,
    label_in,
    reference_in,
    types_of,
)
from untemplate.engine.page.data.nodes import CELL, DataNode, leaf_text, step_class
from untemplate.engine.page.data.paths import path_steps
from untemplate.engine.page.data.pruning import PathEnds, idle_containers
from untemplate.engine.page.data.sources import Root, starts_object
from untemplate.engine.page.replies import DECODER, DEEPEST_JSON, MOST_VALUES
from untemplate.engine.page.text import has_word

# Templates of wrapper formats 1 and 2 saw no deeper.
DEEPEST_PLAIN = 24

_KEYWORDS = frozenset({"@id", *WRAPPING_KEYS})


class DataTree:
    def __init__(self, roots: Sequence[Root], is_plain: bool = False, ends: PathEnds | None = None) -> None:
        """`is_plain` takes the values as they stand, as templates of wrapper formats 1 and 2 did.

        Given the `ends` of some paths, values off those paths get no node.
        """
        self.top = DataNode("", None, None)
        self.nodes: list[DataNode] = []  # in the order of their source
        self._by_name: dict[str, list[DataNode]] = defaultdict(list)
        self._is_plain, self._ends = is_plain, ends
        self._documents = [root.value for root in roots]
        records = [
            (root.name, {CELL: record} if isinstance(record, list) and not is_plain else record)
            for root in roots
            for record in _records(root.value)
        ]
        self._idle: set[int] = set()
        if ends is not None:
            self._idle = idle_containers(records, ends, lambda name: self._defined.get(name))
        children: list[DataNode] = []
        for name, record in records:
            if not self._is_idle(name, record):
                self._add(self.top, children, name, record, DEEPEST_PLAIN if is_plain else DEEPEST_JSON, False)
        self.top.children = children

    def select(self, path: str) -> list[DataNode]:
        found: list[DataNode] = []
        for number, step in enumerate(path_steps(path)):
            named = self.nodes if step.name is None else self._by_name.get(step.name, [])
            if number:
                outer = set(found)
                found = [node for node in named if node.parent in outer or (step.skips and _is_within(node, outer))]
            else:
                found = [node for node in named if step.skips or self._starts_a_path(node)]
            if step.nth:
                found = [node for node in found if node.nth == step.nth]
        return found

    def _starts_a_path(self, node: DataNode) -> bool:
        """A path starts with the type or name of a script's object, or else with a key of one that has no type."""
        parent = node.parent or self.top
        return parent is self.top or (parent.parent is self.top and not parent.types)

    @cached_property
    def _lines_before(self) -> dict[DataNode, DataNode]:
        before: dict[DataNode, DataNode] = {}
        last = None
        for node in self.nodes:
            for place in (node, *node.lines()):
                if last is not None:
                    before[place] = last
                if place is not node and has_word(place.text()):
                    last = place
        return before

    def line_before(self, node: DataNode) -> DataNode | None:
        """The nearest earlier line of a value that holds a word."""
        return self._lines_before.get(node)

    @cached_property
    def _defined(self) -> dict[str, dict[str, Any]]:
        return definitions(self._documents)

    def _is_idle(self, key: str, value: object) -> bool:
        """Whether no path ends at this value or within it."""
        if self._ends is None or key in LABELLED_KEYS or (key not in self._ends.other_keys and self._ends.is_end(key)):
            return False
        return value[:1] not in JSON_STARTS if isinstance(value, str) else id(value) in self._idle

    def _add(self, parent: DataNode, siblings: list[DataNode], key: str, value: Any, room: int, hopped: bool) -> None:
        if isinstance(value, dict) and not _KEYWORDS.isdisjoint(value):
            if not hopped and (name := reference_in(value)) is not None and name in self._defined:
                value, hopped = self._defined[name] | value, True  # one hop is enough, and cannot loop
            value = value.get("@value", value.get("@list", value.get("@set", value)))
        elif isinstance(value, str) and value.startswith(JSON_STARTS) and not self._is_plain:
            value = _decoded(value)
        if not room or value is None or len(self.nodes) >= MOST_VALUES:
            return
        if isinstance(value, list):
            self._add_items(parent, siblings, key, value, room - 1, hopped)
        elif isinstance(value, dict):
            self._add_members(self._node(parent, siblings, key, value), value, room - 1, hopped)
        elif not _is_blank(value):
            self._node(parent, siblings, key, value)

    def _node(self, parent: DataNode, siblings: list[DataNode], key: str, value: object) -> DataNode:
        node = DataNode(key, value, parent)
        siblings.append(node)
        self.nodes.append(node)
        self._by_name[step_class(key)].append(node)
        return node

    def _add_items(
        self, parent: DataNode, siblings: list[DataNode], key: str, items: list[Any], room: int, hopped: bool
    ) -> None:
        is_row = key == CELL and not self._is_plain
        for item in items:
            if self._is_idle(key, item):
                continue
            count = len(siblings)
            self._add(parent, siblings, key, {CELL: item} if isinstance(item, list) else item, room, hopped)
            if is_row and len(siblings) == count and room and len(self.nodes) < MOST_VALUES:
                self._node(parent, siblings, key, None)  # an empty cell keeps the later ones in their columns

    def _add_members(self, node: DataNode, value: dict[str, Any], room: int, hopped: bool) -> None:
        for name in types_of(value):
            self._name(node, name)
        if not self._is_plain and caches.is_cache(value):
            value = caches.resolved(value)
        children: list[DataNode] = []
        node.children = children
        for key, member in value.items():
            if member is None or key[:1] == "@" or self._is_idle(key, member):
                continue
            count = len(children)
            self._add(node, children, key, member, room, hopped)
            if key in LABELLED_KEYS and not self._is_plain and (label := label_in(value)):
                for child in children[count:]:
                    if child.is_leaf and step_class(label) != step_class(key):
                        self._name(child, label)

    def _name(self, node: DataNode, name: str) -> None:
        node.types += (name,)
        named = self._by_name[step_class(name)]
        if not named or named[-1] is not node:
            named.append(node)


def _records(value: object) -> Iterator[object]:
    for item in value if isinstance(value, list) else [value]:
        yield item
        if isinstance(item, dict) and (graph := item.get("@graph")):
            yield from graph if isinstance(graph, list) else [graph]


def _decoded(text: str) -> object:
    """JSON is often kept as a string within other JSON."""
    try:
        return DECODER.decode(text) if starts_object(text) else text
    except (ValueError, RecursionError):
        return text


def _is_blank(value: object) -> bool:
    if not isinstance(value, str):
        return False
    start = value.lstrip()[:1]
    return not start or (start in "<&" and not leaf_text(value))


def _is_within(node: DataNode, outer: set[DataNode]) -> bool:
    above = node.parent
    while above is not None and above not in outer:
        above = above.parent
    return above is not None
