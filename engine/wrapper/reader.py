"""What a locator reads among some nodes. Learning tries its candidates with this same code."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice

from selectolax.lexbor import LexborNode

from untemplate.engine.page.addresses import is_absolute, resolve
from untemplate.engine.page.text import LONGEST_LABEL, has_word, raw_text, tidy
from untemplate.engine.page.tree import Node, contains
from untemplate.engine.page.view import FoundText, PageView
from untemplate.engine.values.folding import VULGAR_FRACTIONS
from untemplate.engine.values.times.relative_dates import read_shift
from untemplate.engine.wrapper.cutting import cut, has_cut, split
from untemplate.engine.wrapper.translating import counted, mapped, scaled
from untemplate.schemas.wrapper import Locator

has_digit = re.compile(rf"[\d{VULGAR_FRACTIONS}]").search
_has_plain_digit = re.compile(r"\d").search
# What may stand between the values of one list: "and", or a role in brackets.
_JOINS_VALUES = re.compile(
    r"(?:\W|[(（][^()（）]*[)）]|\b(?:and|with|und|et|y)\b|[和与與及])*+", re.IGNORECASE
).fullmatch
# What templates print in an empty cell.
BLANKS = frozenset({"-", "--", "–", "—", "/", "(", ")", "...", "…"})


@lru_cache(maxsize=1 << 14)
def stem(label: str) -> str:
    """A label turns plural on the pages that have several values."""
    return label.lower().removesuffix("(s)").removesuffix("s")


def _has_digit_or_day(text: str) -> bool:
    """Among dates, "yesterday" is a value too."""
    return bool(has_digit(text) or read_shift(text))


def _is_label(item: FoundText) -> bool:
    if len(item.text) > LONGEST_LABEL:
        return False
    text = (raw_text(item.node) if isinstance(item.node, LexborNode) else item.node.text()).rstrip()
    return text.endswith((":", "：")) and tidy(text) == item.text


def continues(view: PageView, previous: FoundText, item: FoundText) -> bool:
    """Whether an item goes on with a labelled list, rather than starting on the next label's."""
    between = view.text_before(item.node)
    while between is not None and not contains(previous.node, between):
        if not _JOINS_VALUES(between.text()):
            return False
        between = view.text_before(between)
    return between is not None


def matches(view: PageView, nodes: Iterable[Node], locator: Locator) -> Iterator[FoundText]:
    """Every value that the locator finds among these nodes, before it picks one."""
    read, visible, is_cut = locator.reading[1], locator.visible, has_cut(locator)
    label = None if locator.label is None else stem(locator.label)
    is_numeric = _has_plain_digit if view.is_plain else _has_digit_or_day
    previous: FoundText | None = None
    for node in nodes:
        for item in counted(view, node, locator) if locator.count else view.items(node, read, visible):
            if label is not None:
                if stem(view.label(item.node)) != label and not (previous and continues(view, previous, item)):
                    previous = None
                    continue
                if locator.after is None and _is_label(item):  # the cell between them was empty
                    continue
                if locator.nth == 0:
                    previous = item
            if is_cut:
                item = FoundText(cut(item.text, locator, view.is_plain), item.node)
            if locator.map:
                item = FoundText(mapped(item.text, locator.map), item.node)
            if locator.scale:
                item = FoundText(scaled(item.text, locator.scale), item.node)
            if item.text and (is_numeric(item.text) if locator.digits else item.text not in BLANKS):
                if locator.base is not None and not is_absolute(item.text):
                    item = FoundText(resolve(view.base(locator.base), item.text), item.node)
                yield item


def values(view: PageView, nodes: Iterable[Node], locator: Locator) -> list[FoundText]:
    return pick(view, matches(view, nodes, locator), locator)


def pick(view: PageView, found: Iterable[FoundText], locator: Locator) -> list[FoundText]:
    """The matches that the locator takes, split at its separators."""
    nth = locator.nth
    picked = list(islice(found, nth - 1, nth)) if nth > 0 else list(found)[nth : nth + 1 or None] if nth else found
    if locator.split:
        picked = [
            FoundText(part, item.node) for item in picked for part in split(item.text, locator.split, view.is_plain)
        ]
    elif nth:
        return list(picked)
    distinct: dict[str, FoundText] = {}
    for item in picked:
        if has_word(item.text):
            distinct.setdefault(item.text, item)
    return list(distinct.values())
