"""What a template prints on page after page, and what follows from it: labels, and the importance of blocks."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from selectolax.lexbor import LexborNode

from untemplate.engine.induce.seeded.sheet import Sheet, Slot
from untemplate.engine.page.text import INLINE, TEXT, UNSEEN, text_before, tidy
from untemplate.engine.page.tree import lineage

# Optional rows make a label rarer than its template, but a value is rarer still.
LABEL_SHARE = 0.3
# A block is the smallest box with this much text, so that one linked value does not make a menu.
BLOCK_TEXT = 80
# What is left of a block's importance if it is all links, all boilerplate, at the far end of the page, or marked up
# as the site's frame.
ALL_LINKS, ALL_REPEATED, FURTHEST, FRAME = 0.4, 0.3, 0.4, 0.2

_LABEL_TAGS = frozenset({"b", "dt", "label", "strong", "th"})
_FRAME_TAGS = frozenset({"aside", "footer", "nav"})
_FRAME_NAMES = re.compile(
    r"(?<![a-z])(?:nav(?:bar|igation)?|menu|footer|breadcrumbs?|crumbs?|pag(?:ination|er)|ads?|advert\w*|sponsor\w*"
    r"|promo\w*|banner|related|similar|recommend\w*|carousel|cookies?|newsletter|share|social)(?![a-z])"
).search


def has_colon(text: LexborNode) -> bool:
    following = text.parent.next if text.parent is not None else None
    after = "" if following is None else following.text_content or ""
    return (text.text_content or "").rstrip().endswith((":", "：")) or after.lstrip().startswith((":", "："))


def looks_like_label(node: LexborNode) -> bool:
    """Whether the text before a node is written as a label: with a colon, or as a row's heading."""
    before = text_before(node)
    return before is not None and (
        has_colon(before) or any(n.tag in _LABEL_TAGS for n in islice(lineage(before), 1, 3))
    )


@dataclass
class _Box:
    start: int  # characters of the page before it
    length: int = 0
    linked: int = 0
    repeated: int = 0


class _Blocks:
    def __init__(self, sheet: Sheet, vocabulary: "Vocabulary") -> None:
        self.texts: list[tuple[LexborNode, int]] = []
        self._boxes: dict[int, _Box] = {}
        self._frames: dict[int, bool] = {}
        self._length = 0
        heading: int | None = None
        body = sheet.reader.tree.body
        for node in body.traverse(include_text=True, skip_empty=True) if body else ():
            if node.tag != TEXT or node.parent is None or node.parent.tag in UNSEEN:
                continue
            text = tidy(node.text_content or "")
            around = list(lineage(node.parent))
            repeated, linked = vocabulary.is_constant(text), any(above.tag == "a" for above in around[:3])
            for above in around:
                box = self._boxes.setdefault(above.mem_id, _Box(self._length))
                box.length += len(text)
                box.linked += len(text) * linked
                box.repeated += len(text) * repeated
            if heading is None and not repeated and any(above.tag in ("h1", "h2") for above in around[:3]):
                heading = self._length
            self.texts += [(node, len(text))] * (not repeated)
            self._length += len(text)
        self._heading = heading or 0

    def _is_frame(self, node: LexborNode) -> bool:
        if (known := self._frames.get(node.mem_id)) is None:
            box = self._boxes.get(node.mem_id)
            names = " ".join(node.attrs.sget(name) for name in ("class", "id", "role")).lower()
            # A wrapper of most of the page is no frame, whatever it is called.
            small = box is not None and 2 * box.length < self._length
            known = self._frames[node.mem_id] = node.tag in _FRAME_TAGS or (small and bool(_FRAME_NAMES(names)))
        return known

    def importance(self, node: LexborNode) -> float:
        around = [above for above in lineage(node) if above.mem_id in self._boxes]
        if not around or not self._length:
            return FRAME
        boxes = [self._boxes[above.mem_id] for above in around if above.tag not in INLINE]
        box = next((box for box in boxes if box.length >= BLOCK_TEXT), boxes[-1])
        distance = abs(self._boxes[around[0].mem_id].start - self._heading) / self._length
        parts = (box.linked / box.length if box.length else 0, ALL_LINKS), (distance, FURTHEST)
        score = FRAME if any(map(self._is_frame, around)) else 1.0
        for share, least in (*parts, (box.repeated / box.length if box.length else 0, ALL_REPEATED)):
            score *= 1 - share * (1 - least)
        return score


class Vocabulary:
    def __init__(self, sheets: Sequence[Sheet]) -> None:
        self._pages = len(sheets)
        self._counts = Counter(text for sheet in sheets for text in sheet.texts)
        self._blocks: dict[Sheet, _Blocks] = {}

    def is_constant(self, text: str) -> bool:
        return self._counts[text] >= max(2, LABEL_SHARE * self._pages)

    def label(self, sheet: Sheet, slot: Slot) -> str | None:
        """The template's own text just before a slot, if there is any."""
        text = sheet.reader.label(slot.item.node)
        if not text or slot.read.startswith("json:") or slot.element.tag in ("meta", "title", "link"):
            return None
        alone = self._pages == 1 and (looks_like_label(slot.item.node) or sheet.texts[text] > 2)
        return text if alone or self.is_constant(text) else None

    def _blocks_of(self, sheet: Sheet) -> _Blocks:
        if sheet not in self._blocks:
            self._blocks[sheet] = _Blocks(sheet, self)
        return self._blocks[sheet]

    def importance(self, sheet: Sheet, node: LexborNode) -> float:
        """From 0 to 1, for the node's block: by position, link density, repetition across pages, and markup."""
        return self._blocks_of(sheet).importance(node)

    def weighted_texts(self, sheet: Sheet) -> list[tuple[LexborNode, float]]:
        """The page's own text nodes, each with its length times its importance."""
        blocks = self._blocks_of(sheet)
        return [(node, length * blocks.importance(node)) for node, length in blocks.texts]
