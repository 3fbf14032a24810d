"""A text that is shown clipped, and the whole of it or its rest, which the page keeps hidden nearby."""

import re
from collections.abc import Callable, Iterator
from itertools import islice

from selectolax.lexbor import LexborNode

from untemplate.engine.page.seen.aids import CONTROL_TAGS, is_read_more
from untemplate.engine.page.text import TEXT, UNSEEN, raw_text
from untemplate.engine.page.tree import lineage

# The whole text stands beside the clipped one or one of its nearest wrappers, or at the end of it.
LEVELS_UP, SIBLINGS_TRIED = 3, 3
# Fewer characters than this are not worth folding. A hidden price beside a shown one is no rest of it.
SHORTEST_FOLDED = 20
SHORTEST_CLIPPED = 4

_ELLIPSIS_AT_END = re.compile(r"[\[(]?(?:…+|\.{3,6})[\])]?(?=\s*\Z)")
_LONGEST_ELLIPSIS = 8

IsHidden = Callable[[LexborNode], bool]


def is_clipped(text: str) -> bool:
    return text.rstrip().endswith(("…", "...", "…]", "...]", "…)", "...)"))


def without_ellipsis(text: str) -> str:
    start = max(0, len(text.rstrip()) - _LONGEST_ELLIPSIS)
    return text[:start] + _ELLIPSIS_AT_END.sub("", text[start:])


def _squeezed(text: str) -> str:
    return "".join(text.split())


def goes_on_from(whole: str, clipped: str) -> bool:
    start, whole = _squeezed(without_ellipsis(clipped)).rstrip(".,;:"), _squeezed(without_ellipsis(whole))
    return SHORTEST_CLIPPED <= len(start) < len(whole) and whole.startswith(start)


def neighbours(node: LexborNode, direction: str = "next") -> Iterator[LexborNode]:
    """The siblings on one side that are elements or hold text, nearest first."""
    while (node := getattr(node, direction)) is not None:
        if node.tag not in UNSEEN and node.tag != "br" and not node.is_empty_text_node:
            yield node


def places_for_whole(node: LexborNode, is_hidden: IsHidden) -> Iterator[str | LexborNode]:
    """The attributes' values and the hidden elements that may hold the whole of an element's clipped text."""
    yield from (child for child in node.iter() if child.is_element_node and is_hidden(child))
    for above in islice(lineage(node), LEVELS_UP):
        for name, value in above.attributes.items():
            if value and (name in ("title", "aria-label") or name.startswith("data-")):
                yield value
        for direction in ("next", "prev"):
            for sibling in islice(neighbours(above, direction), SIBLINGS_TRIED):
                if sibling.is_element_node and is_hidden(sibling):
                    yield sibling


def is_control(node: LexborNode | None) -> bool:
    return node is not None and node.tag in CONTROL_TAGS and is_read_more(node, _short_text(node))


def _short_text(node: LexborNode) -> str:
    return raw_text(node) if len(node.text(strip=True)) <= 10 * SHORTEST_FOLDED else ""


def has_control(node: LexborNode) -> bool:
    """Whether "Read more" stands within the element or just after it."""
    return any(map(is_control, (*node.iter(), *islice(neighbours(node), SIBLINGS_TRIED))))


def folded_children(parent: LexborNode, is_hidden: IsHidden) -> set[int]:
    """The hidden children that go on with the text before them, and that "Read more" unfolds."""
    shown: list[LexborNode] = []
    run: list[LexborNode] = []
    for child in parent.iter(include_text=True, skip_empty=True):
        if child.tag in UNSEEN or child.tag == "br":
            continue
        if child.tag != TEXT and is_hidden(child):
            run.append(child)
        elif run and is_control(child):
            break
        else:
            shown.append(child)
            run = []
    else:
        if not run or not is_control(next(neighbours(parent), None)):
            return set()
    before = _squeezed("".join(map(raw_text, shown)))
    if len(before.encode()) < SHORTEST_FOLDED:
        return set()
    # One that starts with words that are shown is the whole text, not its rest.
    starts = {child.mem_id: _squeezed(raw_text(child)) for child in run}
    last = raw_text(shown[-1])
    restates = any(
        goes_on_from(start, last) or (len(start) >= SHORTEST_FOLDED and start[:SHORTEST_FOLDED] in before)
        for start in islice(starts.values(), 1)
    )
    return set() if restates or goes_on_from(raw_text(run[0]), before) else set(starts)
