"""The marks that would cut a value out of a longer text."""

import re
from collections.abc import Iterator, Sequence
from itertools import product
from os.path import commonprefix
from typing import NamedTuple

from untemplate.engine.learn.seeds.forms import letters
from untemplate.engine.learn.seeds.profiles import FieldProfile
from untemplate.engine.learn.seeds.spans import FOUND_BY_LOOK, MatchedSpan
from untemplate.engine.page.text import has_word
from untemplate.engine.template.slots import inline_label
from untemplate.engine.values.folding import HAN, has_han
from untemplate.engine.wrapper.cutting import between, cut
from untemplate.schemas.fields import Field, FieldType
from untemplate.schemas.wrapper import Locator, Mark

# Marks are labels and punctuation. Counting further than this along a text is guesswork.
LONGEST_MARK, FURTHEST_COUNT = 30, 5

# The plain separators seldom stand within a value, so a rule may split at one that its examples did not show.
PLAIN_SEPARATORS = (",", "，", "、", ";", "；", "|", "/")
LIST_SEPARATORS = (*PLAIN_SEPARATORS, "·", " and ", " & ")
# A bound on the work: the separators of a text that are each tried alone.
SEPARATORS_TRIED = 2

_WITHIN_LISTS = frozenset({",", "，", "、", ";", "；", "and", "&"})
_OPENING = re.compile(r"[^\W\d]+(?: |[:：])|[^\w\s]")
_BEFORE_CODE = re.compile(r"(?:[^\W\d]+[.:#№ ]+){1,3}(?=\S*\d)").match
_BEFORE_NAME = re.compile(r"(?:\w+ )?(?:by|von|par|por|de|di|door|av) ", re.IGNORECASE).match
_SHARED_START = re.compile(r"^\D*[^\W\d]\D*[ :：]")
_SHARED_END = re.compile(rf"(?: |(?=[{HAN}]))\D+$")
_WITHIN_NAME = re.compile(r"(?<=\S)·(?=\S)")  # as in 蒂姆·波顿
_TITLE_PARTS = (" | ", " - ", " – ", " — ", " : ", "_")
_ONE_LETTER = re.compile(r"\W*\w")
_EDGES = (
    re.compile(r"\s*[^\w\s]\s?|\s"),
    _ONE_LETTER,
    re.compile(r"\W*[^\W\d]+"),
    re.compile(r"\W*(?:[^\W\d]+ ?){1,4}"),
    re.compile(r".*"),
)


class Cut(NamedTuple):
    after: Mark | None = None
    before: Mark | None = None
    split: tuple[str, ...] = ()
    find: FieldType | None = None
    regex: str | None = None

    def parts(self, text: str) -> list[str]:
        """The values that this cuts out of a text."""
        if self.find or self.regex:
            text = cut(text, Locator(css="", **self._asdict()))
        else:
            text = between(text, self.after, self.before)
        parts = [text]
        for separator in self.split:
            parts = [piece.strip() for part in parts for piece in part.split(separator)]
        return [part for part in parts if part]


def cuts(text: str, span: MatchedSpan, many: bool) -> Iterator[Cut]:
    """The cuts that yield this span of this text."""
    wanted = letters(inside := text[span.start : span.end])
    head, tail = text[: span.start], text[span.end :]
    afters: list[Mark | None] = [*_after_marks(text, head), *_opening(inside, head)] if head.strip() else []
    if not has_word(head):
        afters.append(None)
    edges = _edges(tail, last=False)
    if not has_word(tail):
        edges.append("")
    split = tuple(separator for separator in LIST_SEPARATORS if many and separator in inside)
    for after, edge in product(afters, edges):
        if many and (edge.isspace() or edge.strip() in _WITHIN_LISTS or edge.strip() in map(str.strip, split)):
            continue
        counts = (inside.count(edge) + 1, -tail.count(edge)) if edge else (0,)
        for nth in counts:
            before = Mark(text=edge, nth=nth) if edge else None
            if abs(nth) <= FURTHEST_COUNT and letters(between(text, after, before)) == wanted:
                yield Cut(after, before, split)
    # Seeds may list fewer values than the page does, so a list's other entries must not be cut away.
    if many:
        for separator in LIST_SEPARATORS:
            if separator in text:
                yield from (Cut(after, None, tuple(dict.fromkeys((*split, separator)))) for after in (None, *afters))


def evident_cuts(texts: Sequence[str], profile: FieldProfile) -> Iterator[Cut]:
    """The cuts that a slot's texts suggest with no seed to go by: around what they share, and by type or list."""
    field, first, distinct = profile.field, texts[0], list(dict.fromkeys(texts))
    if field.type == "url":  # all that an address may need is to lose the sizes of a srcset
        yield Cut(before=Mark(text=" ") if " " in first else None)
        return
    if all(text.startswith("(") and text.endswith(")") for text in distinct):
        yield Cut(Mark(text="("), Mark(text=")", nth=-1))
        return
    starts = [inline_label(first)]
    if lead_in := (_BEFORE_CODE if field.type == "id" else _BEFORE_NAME)(first):
        starts.append(lead_in[0])
    ends = [Mark(text=part, nth=-1) for part in _TITLE_PARTS if all(part in text for text in distinct)][:1]
    if len(distinct) > 1:
        head, tail = commonprefix(distinct), commonprefix([text[::-1] for text in distinct])[::-1]
        starts += _SHARED_START.findall(head)
        ends += [Mark(text=end, nth=-1) for end in _SHARED_END.findall(tail) if has_word(end)]
    afters = [None, *(Mark(text=start) for start in dict.fromkeys(starts) if 0 < len(start) <= LONGEST_MARK)]
    yield Cut()
    for after in afters:
        yield from cuts_by_look(Cut(after), first, profile)
    for before, split, after in product([None, *ends], [(), *list_splits(distinct, field)], afters):
        yield Cut(after, before, split)


def cuts_by_look(way: Cut, text: str, profile: FieldProfile) -> Iterator[Cut]:
    """A cut, narrowed to what looks like the field's values: by its type, or by the format that its name implies."""
    if profile.format and re.search(profile.format.pattern, text):
        yield way._replace(regex=profile.format.pattern)
    if profile.field.type in FOUND_BY_LOOK:
        yield way._replace(find=profile.field.type)


def list_splits(texts: Sequence[str], field: Field) -> list[tuple[str, ...]]:
    """The separators at which a many-valued field's texts might be split."""
    if not field.many:
        return []
    parted = [_WITHIN_NAME.sub("", text) for text in texts]
    found = [separator for separator in LIST_SEPARATORS if any(separator in text for text in parted)]
    splits: list[tuple[str, ...]] = [(separator,) for separator in found[:SEPARATORS_TRIED]]
    return [tuple(found), *splits] if len(found) > 1 and found[-1].strip() != found[-1] else splits


def _after_marks(text: str, head: str) -> Iterator[Mark]:
    for edge in _edges(head, last=True):
        for nth in (head.count(edge), -1 - text[len(head) :].count(edge)):
            if 0 < abs(nth) <= FURTHEST_COUNT and (nth > 0 or not has_word(edge)):
                yield Mark(text=edge, nth=nth)


def _opening(inside: str, head: str) -> Iterator[Mark]:
    """Seeds may have been copied with the template's word or sign, as in "by Ann Lee"."""
    if found := _OPENING.match(inside):
        text = f" {found[0]}" if head.endswith(" ") else found[0]
        yield Mark(text=text, nth=head.count(text) + 1, kept=True)


def _edges(side: str, last: bool) -> list[str]:
    """The texts at the edge of a span that could be the template's: punctuation, a word, a phrase, or all of it."""
    outward = side[::-1] if last else side
    edges = []
    for shape in _EDGES:
        if not (found := shape.match(outward)):
            continue
        edge = found[0][::-1] if last else found[0]
        # One Chinese character may be a whole word, but before a colon it is only the end of a label.
        if shape is _ONE_LETTER and (not has_han(edge) or edge.rstrip().endswith("：")):
            continue
        # A hyphen or slash parts values only between spaces, and a word only as a whole.
        keeps_spaces = edge.strip() in ("", "-", "–", "/") or (edge.strip().isalpha() and edge.isascii())
        if not keeps_spaces:
            edge = edge.strip()
        edges.append(edge.lstrip() if last and has_word(edge) else edge)
    return [edge for edge in dict.fromkeys(edges) if edge and len(edge) <= LONGEST_MARK]
