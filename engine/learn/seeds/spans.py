"""Where a known value stands within a longer text."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from untemplate.engine.learn.seeds.forms import halves, letters, typed_spans
from untemplate.engine.learn.seeds.similarity import MERELY_CLOSE, Similarity
from untemplate.engine.page.text import tidy
from untemplate.engine.values.folding import HAN

# A part between punctuation marks may be the value in other words: "Rd." for "Road".
LOOSE_SEGMENT = 0.55

# These types have a look of their own, by which they can be found in a text.
FOUND_BY_LOOK = ("number", "money", "integer", "date", "datetime", "duration", "phone")

_ATOM = re.compile(rf"[{HAN}]|\d+|[^\W\d_{HAN}]+")
_SEGMENT = re.compile(r"(?:[^ ,，;；|·•:：]++| (?![-–—/] ))++")


class MatchedSpan(NamedTuple):
    score: float
    start: int
    end: int


@lru_cache(maxsize=1 << 14)
def _atoms(text: str) -> tuple[str, dict[int, int], dict[int, int]]:
    """The text's key, and where in the text each word of the key starts and ends."""
    found = list(_ATOM.finditer(text))
    keys = [letters(atom[0]) for atom in found]
    ends = list(accumulate(map(len, keys)))
    starts = {end - len(part): atom.start() for end, part, atom in zip(ends, keys, found, strict=True)}
    return "".join(keys), starts, {end: atom.end() for end, atom in zip(ends, found, strict=True)}


@lru_cache(maxsize=1 << 14)
def _segments(text: str) -> list[tuple[str, int, int]]:
    """The parts between its punctuation marks, if there are several, with their starts and ends."""
    return [(tidy(found[0]), *found.span()) for found in _SEGMENT.finditer(text) if found[0] != text]


def spans(text: str, value: str, similarity: Similarity) -> Iterator[MatchedSpan]:
    """The parts of a text that spell the value."""
    if similarity.field.type in FOUND_BY_LOOK:
        for start, end in typed_spans(text, similarity.field.type):
            if (score := similarity.weak(text[start:end], value)) >= MERELY_CLOSE / 2:
                yield MatchedSpan(score, start, end)
        # Seeds that give only the year are no reason to cut it out of a date.
        if similarity.numeric or (similarity.field.type == "date" and value.isdigit()):
            return
    if wanted := next((key for key in (letters(value), *halves(value)) if key and key in letters(text)), None):
        whole, starts, ends = _atoms(text)
        score = 1.0 if wanted == letters(value) else MERELY_CLOSE
        for found in re.finditer(re.escape(wanted), whole):
            if found.start() in starts and found.end() in ends:
                start, end = starts[found.start()], ends[found.end()]
                # Take the value's own outer punctuation along, such as a closing bracket.
                at = text.find(value, max(0, start - 3), end + 3)
                yield MatchedSpan(score, at, at + len(value)) if at >= 0 else MatchedSpan(score, start, end)
    elif similarity.field.type == "text":
        for segment, start, end in _segments(text):
            if (score := similarity.weak(segment, value)) >= LOOSE_SEGMENT:
                yield MatchedSpan(score, start, end)
