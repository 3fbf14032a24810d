"""The facts within one text, such as "4 doors | 1.6 l" or "Height: 2.01 m Weight: 98 kg"."""

import re
from functools import lru_cache

from untemplate.engine.learn.propose.cuts import FURTHEST_COUNT, Cut
from untemplate.engine.values.folding import HAN
from untemplate.schemas.wrapper import Mark

# A longer text is prose.
LONGEST_STRIP = 240

# A labelled value ends at one of these. The other separators may stand within it.
_BARS = ("|", "｜", " · ", "•", " - ")
# The first of these that a text has parts its facts.
_SEPARATORS = (*_BARS, " – ", " — ", " / ", "; ", "；", ", ", "，")
_LABEL = re.compile(rf"(?:[{HAN}]{{1,5}}|\b[^\W\d_{HAN}]{{2,20}}\.?) ?(?:：|:(?!//))")
_BRACKETS = (("(", ")"), ("（", "）"), ("[", "]"), ("【", "】"))


@lru_cache(maxsize=1 << 14)
def fact_cuts(text: str) -> tuple[Cut, ...]:
    """A cut for each of the text's facts. A text that holds one fact has none."""
    if len(text) > LONGEST_STRIP:
        return ()
    cuts = [*_labelled(text), *_separated(text), *_bracketed(text)]
    by_value = {parts[0]: way for way in reversed(cuts) if (parts := way.parts(text)) and parts[0] != text}
    return tuple(reversed(by_value.values()))


def _labelled(text: str) -> list[Cut]:
    """Each label's value runs up to a separator, or else to the next label."""
    labels = list(_LABEL.finditer(text))
    if not labels or (len(labels) == 1 and labels[0].start() == 0):
        return []
    cuts = [Cut(before=Mark(text=labels[0][0]))] if labels[0].start() else []
    for label, following in zip(labels, [*labels[1:], None], strict=True):
        value = text[label.end() : following.start() if following else None]
        end = next((mark for mark in _BARS if mark in value), following[0] if following else "")
        cuts.append(Cut(Mark(text=label[0]), Mark(text=end) if end else None))
    return cuts


def _separated(text: str) -> list[Cut]:
    separator = next((mark for mark in _SEPARATORS if mark in text), None)
    if separator is None or (count := text.count(separator)) > FURTHEST_COUNT:
        return []
    end = Mark(text=separator)
    middle = [Cut(Mark(text=separator, nth=nth), end) for nth in range(1, count)]
    return [Cut(before=end), *middle, Cut(Mark(text=separator, nth=-1))]


def _bracketed(text: str) -> list[Cut]:
    for opening, closing in _BRACKETS:
        if 0 < text.find(opening) < text.find(closing):
            return [Cut(before=Mark(text=opening)), Cut(Mark(text=opening), Mark(text=closing))]
    return []
