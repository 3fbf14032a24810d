"""A template's pages side by side: which text is its own, which is a label, and which slot each value fills."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache

from untemplate.engine.page.text import as_label
from untemplate.engine.template.elements import Piece, Words
from untemplate.engine.template.outline import Outline

# Optional rows make a label rarer than its template, but a value is rarer still.
LABEL_SHARE = 0.3
LONGEST_LABEL = 30
# A longer phrase before a colon is a label only if the site also has it as a text by itself.
WORDS_IN_LABEL = 3
# A label stands in the block of its value, at most this many levels above it.
LEVELS_TO_LABEL = 2

Slot = tuple[object, ...]
"""A place, and the label there if it has one."""

_LABEL_TAGS = frozenset({"b", "dt", "label", "strong", "th"})
_INLINE_LABEL = re.compile(rf"([^\W\d][^:：]{{0,{LONGEST_LABEL}}}?\s*(?:：|:(?!//)))\s*(?=\S)").match
label_text = lru_cache(maxsize=1 << 14)(as_label)


def inline_label(text: str) -> str:
    """The start of a text such as "Price: 12", with its colon."""
    found = _INLINE_LABEL(text) if ":" in text[:LONGEST_LABEL] or "：" in text[:LONGEST_LABEL] else None
    return found[1] if found else ""


def is_written_as_label(words: Words | None) -> bool:
    if words is None or len(words.text) > LONGEST_LABEL + 2:
        return False
    parent = words.element.parent
    return words.colon or words.element.tag in _LABEL_TAGS or (parent is not None and parent.tag in ("dt", "th"))


class Slots:
    def __init__(self, outlines: Sequence[Outline]) -> None:
        self.outlines = outlines
        self._pages: Counter[str] = Counter()  # that have each text
        self._times: dict[Outline, Counter[str]] = {}
        self._filled: dict[Outline, dict[Slot, list[Piece]]] = {}
        self._slots: dict[Piece, Slot] = {}
        for outline in outlines:
            self._times[outline] = Counter(p.text for p in outline.pieces if p.read in ("text", "own") and p.is_seen)
            self._pages.update({piece.text for piece in outline.pieces})
        self._often = max(2, LABEL_SHARE * len(outlines))

    def constancy(self, text: str) -> float:
        """The share of the other pages that have this text too. One page cannot say."""
        others = len(self.outlines) - 1
        return max(0, self._pages[text] - 1) / others if others else float("nan")

    def is_constant(self, text: str) -> bool:
        return self._pages[text] >= self._often

    def times(self, outline: Outline, text: str) -> int:
        return self._times[outline][text]

    def label(self, outline: Outline, before: Words | None) -> str | None:
        """The text before a value, if it is the template's rather than another value."""
        if before is None or before.element.scripts or before.element.tag == "title":
            return None
        text = label_text(before.text)
        if is_written_as_label(before) and (before.colon or len(self.outlines) == 1 or self._pages[text] > 1):
            return text if before.colon or before.element.tag == "th" or self._recurs(outline, text) else None
        return text if self.is_constant(text) and len(text) <= LONGEST_LABEL and not text[0].isdigit() else None

    def _recurs(self, outline: Outline, text: str) -> bool:
        return self._pages[text] > 1 or self._times[outline][text] > 1

    def of(self, outline: Outline) -> dict[Slot, list[Piece]]:
        if outline not in self._filled:
            filled = self._filled[outline] = defaultdict(list)
            previous: dict[tuple[object, ...], Piece] = {}
            for piece in outline.pieces:
                slot = self._slots[piece] = self._slot(outline, piece, previous.get(piece.place))
                filled[slot].append(piece)
                previous[piece.place] = piece
        return self._filled[outline]

    def _slot(self, outline: Outline, piece: Piece, previous: Piece | None) -> Slot:
        if not piece.is_seen:
            return piece.place, None
        inline, before = inline_label(piece.text), piece.before
        if inline and (self._pages[inline.rstrip(" :：")] or len(inline.split()) <= WORDS_IN_LABEL):
            return piece.place, inline
        # A value that follows one of its own kind goes on with that one's list.
        follows = previous and before and piece.read == "text" and previous.element.holds(before.element)
        if previous and follows and not (is_written_as_label(before) or self._is_paired(previous, piece)):
            return self._slots[previous]
        shared = piece.element.meet(before.element) if before else None
        is_near = shared is not None and piece.element.depth - shared.depth <= LEVELS_TO_LABEL
        return piece.place, self.label(outline, before) if is_near else None

    def _is_paired(self, first: Piece, second: Piece) -> bool:
        """Whether two alike elements are a label and its value."""
        parent = first.element.parent
        return (
            parent is second.element.parent
            and parent is not None
            and len(parent.children) == 2
            and self.is_constant(first.text)
        )

    def slot(self, outline: Outline, piece: Piece) -> Slot:
        self.of(outline)
        return self._slots[piece]

    def twins(self, outline: Outline, piece: Piece) -> list[Piece]:
        """All that fills the piece's slot on its page."""
        return self.of(outline)[self._slots[piece]]

    def in_place(self, outline: Outline, piece: Piece) -> list[Piece]:
        """All that stands in the piece's place on its page, under any label."""
        found = (other for slot, pieces in self.of(outline).items() if slot[0] == piece.place for other in pieces)
        return sorted(found, key=lambda other: other.order)
