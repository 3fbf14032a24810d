"""What a locator reads on a page. Learning tries its candidates with this same code."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from untemplate.engine.page.embedded import json_values
from untemplate.engine.page.text import LONGEST_LABEL, TEXT, has_word, label_of, lines_of, raw_text, text_before, tidy
from untemplate.engine.page.tree import contains
from untemplate.schemas.wrapper import Locator, Mark, Rows

has_digit = re.compile(r"\d").search
# What may stand between the values of one list: "and", or a role in brackets.
_JOINS_VALUES = re.compile(
    r"(?:\W|[(（][^()（）]*[)）]|\b(?:and|with|und|et|y)\b|[和与與及])*+", re.IGNORECASE
).fullmatch
# What templates print in an empty cell.
_BLANKS = frozenset({"-", "--", "–", "—", "/", "(", ")", "...", "…"})


class Item(NamedTuple):
    text: str
    node: LexborNode  # where the text starts: an element or a text node


def cut(text: str, after: Mark | None, before: Mark | None) -> str:
    """The part between two marks. Without the first there is no value; without the second it runs to the end."""
    if after is not None:
        if (start := _find(text, after)) < 0:
            return ""
        text = text[start + (0 if after.kept else len(after.text)) :].lstrip(" :：")
    if before is not None and (end := _find(text, before)) >= 0:
        text = text[:end]
    return tidy(text)


def _find(text: str, mark: Mark) -> int:
    at = -1 if mark.nth > 0 else len(text)
    for _ in range(abs(mark.nth)):
        at = text.find(mark.text, at + 1) if mark.nth > 0 else text.rfind(mark.text, 0, at)
        if at < 0:
            break
    return at


def _stem(label: str) -> str:
    """A label turns plural on the pages that have several values."""
    return label.lower().removesuffix("(s)").removesuffix("s")


def _is_label(item: Item) -> bool:
    text = raw_text(item.node).rstrip()
    return len(item.text) <= LONGEST_LABEL and text.endswith((":", "：")) and tidy(text) == item.text


def _texts(node: LexborNode, read: str) -> Iterable[tuple[str, LexborNode]]:
    if read == "text":
        return [(raw_text(node), node)]
    if read == "own":
        children = [node] if node.tag == TEXT else node.iter(include_text=True)
        return [(child.text_content or "", child) for child in children if child.tag == TEXT]
    if read == "line":
        return lines_of(node)
    if read.startswith("@"):
        return [(node.attributes.get(read[1:]) or "", node)]
    return [(value, node) for path, value in json_values(node.text()) if read == f"json:{path}"]


class Reader:
    """One page, remembering what has been looked up in it."""

    def __init__(self, tree: LexborHTMLParser) -> None:
        self.tree = tree
        self._selected: dict[str, list[LexborNode]] = {}
        self._items: dict[tuple[int, str], list[Item]] = {}
        self._labels: dict[int, str] = {}

    def select(self, css: str) -> list[LexborNode]:
        if (nodes := self._selected.get(css)) is None:
            nodes = self._selected[css] = self.tree.css(css)
        return nodes

    def items(self, node: LexborNode, read: str) -> list[Item]:
        if (items := self._items.get((node.mem_id, read))) is None:
            items = [Item(tidied, start) for text, start in _texts(node, read) if (tidied := tidy(text))]
            self._items[node.mem_id, read] = items
        return items

    def label(self, node: LexborNode) -> str:
        if (label := self._labels.get(node.mem_id)) is None:
            label = self._labels[node.mem_id] = label_of(node)
        return label

    def matches(self, nodes: Iterable[LexborNode], locator: Locator) -> Iterator[Item]:
        """Every value that the locator finds among these nodes, before it picks one."""
        read, after, before = locator.read, locator.after, locator.before
        label = None if locator.label is None else _stem(locator.label)
        previous: Item | None = None
        for node in nodes:
            for item in self.items(node, read):
                if label is not None and _stem(self.label(item.node)) != label and not continues(previous, item):
                    previous = None
                    continue
                if label is not None and after is None and _is_label(item):  # the cell between them was empty
                    continue
                if locator.nth == 0:
                    previous = item
                if after is not None or before is not None:
                    item = Item(cut(item.text, after, before), item.node)
                if item.text and (has_digit(item.text) if locator.digits else item.text not in _BLANKS):
                    yield item

    def values(self, nodes: Iterable[LexborNode], locator: Locator) -> list[Item]:
        found = self.matches(nodes, locator)
        nth = locator.nth
        picked = list(islice(found, nth - 1, nth)) if nth > 0 else list(found)[nth : nth + 1 or None] if nth else found
        if locator.split:
            separator = "|".join(map(re.escape, locator.split))
            picked = [Item(tidy(part), item.node) for item in picked for part in re.split(separator, item.text)]
        elif nth:
            return list(picked)
        distinct: dict[str, Item] = {}
        for item in picked:
            if has_word(item.text):
                distinct.setdefault(item.text, item)
        return list(distinct.values())


def continues(previous: Item | None, item: Item) -> bool:
    """Whether an item goes on with a labelled list, rather than starting on the next label's."""
    if previous is None:
        return False
    between = text_before(item.node)
    while between is not None and not contains(previous.node, between):
        if not _JOINS_VALUES(between.text_content or ""):
            return False
        between = text_before(between)
    return between is not None


class Records:
    """A page divided into records: its rows, or else the whole page as one."""

    def __init__(self, reader: Reader, rows: Rows | None) -> None:
        self.reader = reader
        self.rows = rows
        self.starts = reader.select(rows.css) if rows else []
        self.count = len(self.starts) if rows else 1
        self._is_list = rows is not None
        self._grouped: dict[tuple[str, bool], Sequence[list[LexborNode]]] = {}
        self._row_of: dict[int, int | None] = {node.mem_id: row for row, node in enumerate(self.starts)}
        for row, start in enumerate(self.starts if rows and rows.siblings else ()):
            node = start.next
            while node is not None and node.mem_id not in self._row_of:
                self._row_of[node.mem_id] = row
                node = node.next

    def row_of(self, node: LexborNode) -> int | None:
        if not self._is_list:
            return 0
        climbed = []
        current: LexborNode | None = node
        while current is not None and current.mem_id not in self._row_of:
            climbed.append(current.mem_id)
            current = current.parent
        row = None if current is None else self._row_of[current.mem_id]
        self._row_of.update(dict.fromkeys(climbed, row))
        return row

    def nodes(self, locator: Locator, row: int) -> list[LexborNode]:
        if locator.shared or not self._is_list:
            return self.reader.select(locator.css)
        if (grouped := self._grouped.get((locator.css, locator.read == "own"))) is None:
            grouped = self._grouped[locator.css, locator.read == "own"] = [[] for _ in self.starts]
            nodes = self.reader.select(locator.css)
            if locator.read == "own":  # bare text between siblings is in a row that its element is not in
                nodes = [child for node in nodes for child in node.iter(include_text=True) if child.tag == TEXT]
            for node in nodes:
                if (found := self.row_of(node)) is not None:
                    grouped[found].append(node)
        return grouped[row]

    def values(self, locator: Locator, row: int) -> list[Item]:
        return self.reader.values(self.nodes(locator, row), locator)
