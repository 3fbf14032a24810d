"""What stands right beside a value on its page: words, icons and tooltips."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from untemplate.engine.learn.seeds.studied import StudiedPage
from untemplate.engine.page.text import TEXT
from untemplate.engine.page.tree import Node
from untemplate.engine.template.elements import Element
from untemplate.engine.template.outline import Outline
from untemplate.engine.template.slots import LONGEST_LABEL, WORDS_IN_LABEL, inline_label, is_written_as_label

# An icon is a few elements: a wrapper, the picture, and what that refers to.
ICON_ELEMENTS = 3
# Bounds on the work: the names that are taken from one attribute of an icon, and from the address of a link.
ICON_NAMES_READ, LINK_STEPS_READ = 4, 3

_FACT_END = re.compile(r"[|｜•;；,，(（]| [-–—/·] ")
_TOOLTIPS = ("title", "aria-label", "data-label", "data-title", "data-th")
_ICON_NAMES = (*_TOOLTIPS, "alt", "class", "href", "xlink:href", "data-icon", "src")
_LINK_STEPS = re.compile(r"^(tel|mailto):|(?<![/:])/([a-zA-Z_-]{3,20})(?=[/?.])|[?&]([a-zA-Z_]{3,20})=")


class WordsAround(NamedTuple):
    before: tuple[str, ...]
    after: str
    written_label: str  # what stands before it, if that is set as a label is


def is_shown(element: Element) -> bool:
    return not element.scripts and element.tag not in ("meta", "link", "title")


def words_around(outline: Outline, element: Element, node: Node, whole: str, value: str) -> WordsAround:
    """`value` is all or a part of the text `whole`. The words within that text are nearer than any outside it."""
    head, _, tail = whole.partition(value) if value in whole else ("", "", "")
    after = _FACT_END.split(tail)[0].strip() if tail else _next_text(outline, element, node)
    if head.strip():
        lead = _FACT_END.split(head)[-1].split()
        is_label = head.rstrip().endswith((":", "："))
        return WordsAround(
            (" ".join(lead[-WORDS_IN_LABEL:]), "".join(lead[-1:])), after, "".join(lead[-1:]) if is_label else ""
        )
    before = outline.before(node)
    start = inline_label(value) or (value.partition(" ")[0] if " " in value else "")
    outer = before.text if before else ""
    return WordsAround((outer, start), after, outer if is_written_as_label(before) else "")


def _next_text(outline: Outline, element: Element, node: Node) -> str:
    """The short text that ends the value's block, as in `<b>4</b> doors`. One with a colon is the next value's."""
    following, text = node.next if isinstance(node, LexborNode) else None, ""
    if following is not None and following.tag == TEXT:
        text = (following.text_content or "").strip()
    if not text and element.parent and element.last < element.parent.last:
        sibling = outline.elements[element.last + 1]
        text = sibling.text if sibling.last == element.parent.last else ""
    return "" if len(text) > LONGEST_LABEL or text.endswith((":", "：")) else _FACT_END.split(text)[0]


def hints(page: StudiedPage, element: Element) -> Iterator[str]:
    """Names that a reader does not see as text: in a tooltip, on an icon, or in the address of a link."""
    for near in islice(element.lineage(), 2):
        yield from filter(None, map(near.attributes.get, _TOOLTIPS))
        for steps in _LINK_STEPS.findall(near.attributes.get("href") or "")[:LINK_STEPS_READ]:
            yield "".join(steps)
    if not element.text:
        return
    elements = page.outline.elements
    earlier = reversed(elements[max(0, element.order - ICON_ELEMENTS) : element.order])
    inner = elements[element.order + 1 : min(element.last, element.order + ICON_ELEMENTS) + 1]
    for side in (earlier, inner):
        for icon in side:
            if icon.text:
                break
            for name in filter(None, map(icon.attributes.get, _ICON_NAMES)):
                yield from name.rpartition("/")[2].partition(".")[0].split()[:ICON_NAMES_READ]
