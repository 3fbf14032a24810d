"""Values that are only a part of a text: where they stand, and the marks that would cut them out."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, product
from os.path import commonprefix
from typing import NamedTuple

from untemplate.engine.learn.seeds.similarity import MERELY_CLOSE, Similarity, halves, letters, typed_spans
from untemplate.engine.page.text import has_word, tidy
from untemplate.engine.template.slots import inline_label
from untemplate.engine.values.folding import HAN, has_han
from untemplate.engine.wrapper.cutting import between
from untemplate.schemas.fields import Field, FieldType
from untemplate.schemas.wrapper import Mark

# Marks are labels and punctuation. Counting further than this along a text is guesswork.
LONGEST_MARK, FURTHEST_COUNT = 30, 5

# A part between punctuation marks may be the value in other words: "Rd." for "Road".
LOOSE_SEGMENT = 0.55

LIST_SEPARATORS = (",", "，", "、", ";", "；", "|", "/", "·", " and ", " & ")

_WITHIN_LISTS = frozenset({",", "，", "、", ";", "；", "and", "&"})
_ATOM = re.compile(rf"[{HAN}]|\d+|[^\W\d_{HAN}]+")
_OPENING = re.compile(r"[^\W\d]+(?: |[:：])|[^\w\s]")
_SEGMENT = re.compile(r"(?:(?! [-–—/] )[^,，;；|·•:：])+")
_BEFORE_CODE = re.compile(r"(?:[^\W\d]+[.:#№ ]+){1,3}(?=\S*\d)").match
_BEFORE_NAME = re.compile(r"(?:\w+ )?(?:by|von|par|por|de|di|door|av) ", re.IGNORECASE).match
_SHARED_START = re.compile(r"^\D*[^\W\d]\D*[ :：]")
_SHARED_END = re.compile(rf"(?: |(?=[{HAN}]))\D+$")
_WITHIN_NAME = re.compile(r"(?<=\S)·(?=\S)")  # as in 蒂姆·波顿
_TITLE_PARTS = (" | ", " - ", " – ", " — ", " : ", "_")
# These types have a look of their own, by which they can be found in a text.
FOUND_BY_LOOK = ("number", "money", "integer", "date", "datetime", "duration", "phone")


class Span(NamedTuple):
    score: float
    start: int
    end: int


class Cut(NamedTuple):
    after: Mark | None = None
    before: Mark | None = None
    split: tuple[str, ...] = ()
    find: FieldType | None = None


@lru_cache(maxsize=1 << 14)
def _atoms(text: str) -> tuple[str, dict[int, int], dict[int, int]]:
    """The text's key, and where in the text each word of the key starts and ends."""
    found = list(_ATOM.finditer(text))
    keys = [letters(atom[0]) for atom in found]
    ends = list(accumulate(map(len, keys)))
    starts = {end - len(part): atom.start() for end, part, atom in zip(ends, keys, found, strict=True)}
    return "".join(keys), starts, {end: atom.end() for end, atom in zip(ends, found, strict=True)}


def spans(text: str, value: str, similarity: Similarity) -> Iterator[Span]:
    """The parts of a text that spell the value."""
    if similarity.field.type in FOUND_BY_LOOK:
        for start, end in typed_spans(text, similarity.field.type):
            if (score := similarity.weak(text[start:end], value)) >= MERELY_CLOSE / 2:
                yield Span(score, start, end)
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
                yield Span(score, at, at + len(value)) if at >= 0 else Span(score, start, end)
    elif similarity.field.type == "text":
        for found in _SEGMENT.finditer(text):
            if found[0] != text and (score := similarity.weak(tidy(found[0]), value)) >= LOOSE_SEGMENT:
                yield Span(score, found.start(), found.end())


def cuts(text: str, span: Span, many: bool) -> Iterator[Cut]:
    """The cuts that yield this span of this text."""
    wanted = letters(inside := text[span.start : span.end])
    head, tail = text[: span.start], text[span.end :]
    afters: list[Mark | None] = [*_after_marks(text, head), *_opening(inside, head)] if head.strip() else []
    afters += [None] * (not has_word(head))
    split = tuple(separator for separator in LIST_SEPARATORS if many and separator in inside)
    for after, edge in product(afters, [*_edges(tail, last=False), *[""] * (not has_word(tail))]):
        if many and (edge.isspace() or edge.strip() in _WITHIN_LISTS or edge.strip() in map(str.strip, split)):
            continue
        counts = (inside.count(edge) + 1, -tail.count(edge)) if edge else (0,)
        for nth in counts:
            before = Mark(text=edge, nth=nth) if edge else None
            if abs(nth) <= FURTHEST_COUNT and letters(between(text, after, before)) == wanted:
                yield Cut(after, before, split)
    # Seeds may list fewer values than the page does, so a list's other entries must not be cut away.
    for separator in LIST_SEPARATORS if many else ():
        if separator in text:
            yield from (Cut(after, None, tuple(dict.fromkeys((*split, separator)))) for after in (None, *afters))


def evident_cuts(texts: Sequence[str], field: Field) -> Iterator[Cut]:
    """The cuts that a slot's texts suggest with no seed to go by: around what they share, and by type or list."""
    first, distinct = texts[0], list(dict.fromkeys(texts))
    if field.type == "url":  # all that an address may need is to lose the sizes of a srcset
        yield Cut(before=Mark(text=" ") if " " in first else None)
        return
    starts = [inline_label(first)]
    starts += [found[0] for found in [(_BEFORE_CODE if field.type == "id" else _BEFORE_NAME)(first)] if found]
    ends = [Mark(text=part, nth=-1) for part in _TITLE_PARTS if all(part in text for text in distinct)][:1]
    if len(distinct) > 1:
        head, tail = commonprefix(distinct), commonprefix([text[::-1] for text in distinct])[::-1]
        starts += _SHARED_START.findall(head)
        ends += [Mark(text=end, nth=-1) for end in _SHARED_END.findall(tail) if has_word(end)]
    afters = [None, *(Mark(text=start) for start in dict.fromkeys(starts) if 0 < len(start) <= LONGEST_MARK)]
    parted = [_WITHIN_NAME.sub("", text) for text in distinct] if field.many else []
    splits = [(one,) for one in LIST_SEPARATORS if any(one in text for text in parted)]
    if all(text.startswith("(") and text.endswith(")") for text in distinct):
        yield Cut(Mark(text="("), Mark(text=")", nth=-1))
        return
    yield Cut()
    if field.type in FOUND_BY_LOOK:
        yield from (Cut(after, find=field.type) for after in afters)
    yield from (Cut(after, before, split) for before, split, after in product([None, *ends], [(), *splits[:2]], afters))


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
