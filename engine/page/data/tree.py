"""The decoded values of some scripts, and the paths that select among them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from untemplate.engine.page.data import caches
from untemplate.engine.page.data.nodes import DataNode, RootNode, leaf_text, step_class
from untemplate.engine.page.data.references import containers
from untemplate.engine.page.data.sources import Root, starts_object
from untemplate.engine.page.replies import DECODER, DEEPEST_JSON, MOST_VALUES
from untemplate.engine.page.text import LONGEST_LABEL, has_word

# The key of the items of a list that is itself an item of a list.
CELL = "_"
# Templates of wrapper formats 1 and 2 saw no deeper.
DEEPEST_PLAIN = 24

_STEP = re.compile(r"(.*?)(?:\[(\d+|\*)\])?", re.DOTALL).fullmatch
_KEYWORDS = frozenset({"@id", "@value", "@list", "@set"})
_LABEL_KEYS, _LABELLED_KEYS = ("label", "name", "key", "title"), ("value", "values")


class PathStep(NamedTuple):
    name: str | None  # None for any
    nth: int  # 0 for all
    skips: bool  # any levels may lie between it and the step before


@lru_cache(maxsize=1 << 12)
def path_steps(path: str) -> list[PathStep]:
    """A path is like Book.author.name, ..offers[0].price or *.name. Two dots skip any levels."""
    steps, skips = [], False
    for step in path.split("."):
        if parts := step and _STEP(step):
            name, index = parts.groups()
            nth = int(index) + 1 if index and index != "*" else 0
            steps.append(PathStep(None if name == "*" else step_class(name), nth, skips))
        skips = not step
    return steps


def last_steps(paths: Iterable[str]) -> frozenset[str] | None:
    """The names that these paths end at. None if one counts values or takes any key, and so needs them all."""
    steps = [path_steps(path) for path in paths]
    if any(step.nth or step.name is None for path in steps for step in path):
        return None
    return frozenset(path[-1].name or "" for path in steps if path)


class DataTree:
    def __init__(self, roots: Sequence[Root], is_plain: bool = False, only: frozenset[str] | None = None) -> None:
        """`is_plain` takes the values as they stand, as templates of wrapper formats 1 and 2 did.

        Given some `last_steps`, other values get no node. Most of a page's data is then only glanced at.
        """
        self.top = DataNode("", None, None)
        self.nodes: list[DataNode] = []  # in the order of their source
        self._by_name: dict[str, list[DataNode]] = defaultdict(list)
        self._is_plain, self._only = is_plain, only
        self._roots = [root._replace(value=value) for root in roots for value in _records(root.value)]
        children: list[DataNode] = []
        for root in self._roots:
            known = len(children)
            value = {CELL: root.value} if isinstance(root.value, list) and not is_plain else root.value
            self._add(self.top, children, root.name, value, DEEPEST_PLAIN if is_plain else DEEPEST_JSON, False)
            for node in children[known:]:
                if isinstance(node, RootNode):
                    node.element = root.source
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
        """The fullest object of each @id, which JSON-LD refers to from elsewhere."""
        defined: dict[str, dict[str, Any]] = {}
        for root in self._roots:
            for value in containers(root.value):
                name = value.get("@id") if isinstance(value, dict) else None
                if isinstance(name, str) and len(value) > len(defined.get(name, ())):
                    defined[name] = value
        return defined

    def _add(self, parent: DataNode, siblings: list[DataNode], key: str, value: Any, room: int, hopped: bool) -> None:
        if isinstance(value, dict) and not _KEYWORDS.isdisjoint(value):
            name = value.get("@id") if len(value) <= 2 and not hopped else None
            if isinstance(name, str) and name in self._defined:
                value, hopped = self._defined[name] | value, True  # one hop is enough, and cannot loop
            value = value.get("@value", value.get("@list", value.get("@set", value)))
        elif isinstance(value, str) and value.startswith(("{", "[")) and not self._is_plain:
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
        node = RootNode(key, value, parent) if parent is self.top else DataNode(key, value, parent)
        siblings.append(node)
        self.nodes.append(node)
        self._by_name[step_class(key)].append(node)
        return node

    def _add_items(
        self, parent: DataNode, siblings: list[DataNode], key: str, items: list[Any], room: int, hopped: bool
    ) -> None:
        is_row = key == CELL and not self._is_plain
        for item in items:
            count = len(siblings)
            self._add(parent, siblings, key, {CELL: item} if isinstance(item, list) else item, room, hopped)
            if is_row and len(siblings) == count and room and len(self.nodes) < MOST_VALUES:
                self._node(parent, siblings, key, None)  # an empty cell keeps the later ones in their columns

    def _add_members(self, node: DataNode, value: dict[str, Any], room: int, hopped: bool) -> None:
        if isinstance(kind := value.get("@type"), str):
            self._name(node, kind.rpartition("/")[2])
        elif isinstance(kind, list):
            for name in dict.fromkeys(name for name in kind if isinstance(name, str)):
                self._name(node, name.rpartition("/")[2])
        if not self._is_plain and caches.is_cache(value):
            value = caches.resolved(value)
        children: list[DataNode] = []
        node.children = children
        only = self._only
        for key, member in value.items():
            if member is None or key[:1] == "@":
                continue
            is_text = type(member) is bool or (isinstance(member, str) and member[:1] not in "{[")
            if is_text and only is not None and step_class(key) not in only and key not in _LABELLED_KEYS:
                continue
            count = len(children)
            self._add(node, children, key, member, room, hopped)
            if key in _LABELLED_KEYS and not self._is_plain and (label := _label(value)):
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


def _label(pair: dict[str, Any]) -> str:
    """In {"name": "Weight", "value": "2 kg"}, the value goes by the name too, as it would by its key."""
    label = next((pair[key] for key in _LABEL_KEYS if isinstance(pair.get(key), str)), "")
    return label.strip(" :：") if len(label) <= LONGEST_LABEL and any(map(str.isalpha, label)) else ""


def _is_within(node: DataNode, outer: set[DataNode]) -> bool:
    above = node.parent
    while above is not None and above not in outer:
        above = above.parent
    return above is not None
