"""Values that are only a part of a text: where they stand, and the marks that would cut them out."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate, product
from typing import NamedTuple

from untemplate.engine.induce.seeded.similarity import MERELY_CLOSE, Comparer, halves, key_of
from untemplate.engine.page.text import has_word, tidy
from untemplate.engine.values.folding import HAN, has_han
from untemplate.engine.values.typed import PATTERNS
from untemplate.engine.wrapper.reader import cut
from untemplate.schemas.wrapper import Mark

# On the scale of similarity: a whole text is preferred unless cutting it is clearly better.
CUT, EACH_MARK, EACH_COUNT = 0.03, 0.005, 0.002
# Marks are labels and punctuation. Counting further than this along a text is guesswork.
LONGEST_MARK, FURTHEST_COUNT = 30, 5

# A part between punctuation marks may be the value in other words: "Rd." for "Road".
LOOSE_SEGMENT = 0.55

LIST_SEPARATORS = (",", "，", "、", ";", "；", "|", "/", "·", " and ", " & ")

_WITHIN_LISTS = frozenset({",", "，", "、", "and", "&"})
_ATOM = re.compile(rf"[{HAN}]|\d+|[^\W\d_{HAN}]+")
_OPENING = re.compile(r"[^\W\d]+(?: |[:：])|[^\w\s]")
_SEGMENT = re.compile(r"(?:(?! [-–—/] )[^,，;；|·•:：])+")
_UNIT_BEFORE = re.compile(r"(?:[A-Z]{0,2}[$€£¥￥₹] ?)?$")
_UNIT_AFTER = re.compile(r"(?:[kKmM]\b| ?[百千万亿]+| (?:m|b)illion)?(?: ?[€元%])?")


class Span(NamedTuple):
    score: float
    start: int
    end: int


class Cut(NamedTuple):
    after: Mark | None = None
    before: Mark | None = None
    split: tuple[str, ...] = ()

    @property
    def is_labelled(self) -> bool:
        return self.after is not None and self.after.text.endswith((":", "：")) and bool(has_word(self.after.text))

    @property
    def is_worded(self) -> bool:
        return any(mark and has_word(mark.text) for mark in (self.after, self.before))

    @property
    def cost(self) -> float:
        marks = [mark for mark in (self.after, self.before) if mark]
        # Counting spaces breaks on the first value of another length; punctuation is the template's.
        counted = sum(abs(mark.nth) - (mark.nth > 0) / 2 + 10 * mark.text.isspace() for mark in marks)
        # Words before the value are its label, unless a separator parts them: then they are the last field's value.
        label = self.after.text if self.after and has_word(self.after.text) else ""
        worded = -2 if label.rstrip().endswith(LIST_SEPARATORS) else bool(label)
        return CUT * bool(marks) + EACH_MARK * (len(marks) + len(self.split) - worded) + EACH_COUNT * counted


@lru_cache(maxsize=1 << 14)
def _atoms(text: str) -> tuple[str, dict[int, int], dict[int, int]]:
    """The text's key, and where in the text each word of the key starts and ends."""
    found = list(_ATOM.finditer(text))
    keys = [key_of(atom[0]) for atom in found]
    ends = list(accumulate(map(len, keys)))
    starts = {end - len(part): atom.start() for end, part, atom in zip(ends, keys, found, strict=True)}
    return "".join(keys), starts, {end: atom.end() for end, atom in zip(ends, found, strict=True)}


def spans(text: str, value: str, comparer: Comparer) -> Iterator[Span]:
    """The parts of a text that spell the value."""
    if typed := PATTERNS.get(comparer.field.type):
        for found in typed.finditer(text):
            start, end = found.span()
            if comparer.field.type == "money":
                start -= len((_UNIT_BEFORE.search(text[:start]) or [""])[0])
                end += len((_UNIT_AFTER.match(text, end) or [""])[0])
            if (score := comparer.weak(text[start:end], value)) >= MERELY_CLOSE / 2:
                yield Span(score, start, end)
        # Seeds that give only the year are no reason to cut it out of a date.
        if comparer.numeric or (comparer.field.type == "date" and value.isdigit()):
            return
    if wanted := next((key for key in (key_of(value), *halves(value)) if key and key in key_of(text)), None):
        whole, starts, ends = _atoms(text)
        score = 1.0 if wanted == key_of(value) else MERELY_CLOSE
        for found in re.finditer(re.escape(wanted), whole):
            if found.start() in starts and found.end() in ends:
                start, end = starts[found.start()], ends[found.end()]
                # Take the value's own outer punctuation along, such as a closing bracket.
                at = text.find(value, max(0, start - 3), end + 3)
                yield Span(score, at, at + len(value)) if at >= 0 else Span(score, start, end)
    elif comparer.field.type == "text":
        for found in _SEGMENT.finditer(text):
            if found[0] != text and (score := comparer.weak(tidy(found[0]), value)) >= LOOSE_SEGMENT:
                yield Span(score, found.start(), found.end())


def cuts(text: str, span: Span, many: bool) -> Iterator[Cut]:
    """The cuts that yield this span of this text."""
    wanted = key_of(inside := text[span.start : span.end])
    head, tail = text[: span.start], text[span.end :]
    afters: list[Mark | None] = [*_after_marks(text, head), *_opening(inside, head)] if has_word(head) else [None]
    split = tuple(separator for separator in LIST_SEPARATORS if many and separator in inside)
    for after, edge in product(afters, _edges(tail, last=False) if has_word(tail) else [""]):
        if many and (edge.strip() in _WITHIN_LISTS or edge.strip() in map(str.strip, split)):
            continue
        counts = (inside.count(edge) + 1, -tail.count(edge)) if edge else (0,)
        for nth in counts:
            before = Mark(text=edge, nth=nth) if edge else None
            if abs(nth) <= FURTHEST_COUNT and key_of(cut(text, after, before)) == wanted:
                yield Cut(after, before, split)
    # Seeds may list fewer values than the page does, so a list's other entries must not be cut away.
    for separator in LIST_SEPARATORS if many else ():
        if separator in text:
            yield from (Cut(after, None, tuple(dict.fromkeys((*split, separator)))) for after in (None, *afters))


def _after_marks(text: str, head: str) -> Iterator[Mark]:
    for edge in _edges(head, last=True):
        for nth in (head.count(edge), -1 - text[len(head) :].count(edge)):
            if 0 < abs(nth) <= FURTHEST_COUNT and (nth > 0 or not has_word(edge)):
                yield Mark(text=edge, nth=nth)


def _opening(inside: str, head: str) -> Iterator[Mark]:
    """Seeds may have been copied with the template's word or sign, as in "by Ann Lee"."""
    if found := _OPENING.match(inside):
        text = " " * head.endswith(" ") + found[0]
        yield Mark(text=text, nth=head.count(text) + 1, kept=True)


def _edges(side: str, last: bool) -> list[str]:
    """The texts at the edge of a span that could be the template's: punctuation, a word, a phrase, or all of it."""
    outward = side[::-1] if last else side
    shapes = r"\s*[^\w\s]\s?|\s", r"\W*\w", r"\W*[^\W\d]+", r"\W*(?:[^\W\d]+ ?){1,4}", r".*"
    edges = []
    for shape in shapes:
        if found := re.match(shape, outward):
            edge = found[0][::-1] if last else found[0]
            # A hyphen or slash parts values only between spaces, and a word only as a whole.
            spaced = edge.strip() in ("", "-", "–", "/") or (edge.strip().isalpha() and edge.isascii())
            # One Chinese character may be a whole word, but before a colon it is only the end of a label.
            if shape != shapes[1] or (has_han(edge) and not edge.rstrip().endswith("：")):
                edges.append((edge.lstrip() if last and has_word(edge) else edge) if spaced else edge.strip())
    return [edge for edge in dict.fromkeys(edges) if edge and len(edge) <= LONGEST_MARK]
