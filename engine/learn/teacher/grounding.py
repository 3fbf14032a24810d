"""An answer counts only where the page shows it: as the same text, or as the same date, amount or address."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import NamedTuple

from untemplate.engine.learn.teacher.digest import GAP
from untemplate.engine.learn.teacher.lines import Line
from untemplate.engine.learn.teacher.request import RawRecord
from untemplate.engine.values import find_spans, possible_keys
from untemplate.engine.values.folding import HAN, fold
from untemplate.schemas.fields import Field, Fields, FieldType
from untemplate.schemas.records import TEACHER, Seed, Values

# A shorter value must stand as whole words: "PG" is not shown by "upgrade".
SHORTEST_WITHIN_WORDS = 8
# A number or a date is not longer than this, and the lines in which one is sought by its value are not either.
LONGEST_TYPED, LONGEST_TYPED_LINE = 60, 200
# Bounds on the work for an answer that goes on and on.
MOST_ITEMS, MOST_SIGHTINGS = 200, 20
# How far two texts agree when they are one value in two spellings, and when one is a good part of the other.
SAME_VALUE, OVERLAPPING, LEAST_PART = 0.95, 0.5, 0.3

_WORDS = re.compile(rf"[{HAN}]|\d+|[^\W\d_{HAN}]+").findall
_GAP = re.compile(rf"\s*(?:{GAP}|\.\.\.)\s*")
_NO_VALUE = frozenset({"", "null", "none", "n/a", "unknown"})
_WITH_DIGITS = ("number", "integer", "money", "date", "datetime", "duration", "phone")


@lru_cache(maxsize=1 << 15)
def letters(text: str) -> str:
    return "".join(_WORDS(fold(text)))


@lru_cache(maxsize=1 << 14)
def _keys(text: str, type: FieldType) -> frozenset[str]:
    is_typed = type == "url" or (type != "text" and len(text) <= LONGEST_TYPED)
    return frozenset(possible_keys(text, type)) if is_typed else frozenset()


def likeness(one: str, other: str, type: FieldType) -> float:
    """How far two texts are the same value, from 0 to 1."""
    shorter, longer = sorted((letters(one), letters(other)), key=len)
    keys, other_keys = _keys(one, type), _keys(other, type)
    if keys and other_keys and keys.isdisjoint(other_keys) and type in _WITH_DIGITS:
        return 0.0
    if shorter == longer:
        return 1.0
    if keys & other_keys:
        return SAME_VALUE
    return OVERLAPPING if shorter in longer and len(shorter) >= LEAST_PART * len(longer) else 0.0


def share_found(values: Sequence[str], among: Sequence[str], type: FieldType) -> float:
    best = [max((likeness(value, other, type) for other in among), default=0.0) for value in values[:MOST_ITEMS]]
    return sum(best) / len(best) if best else 0.0


class LineSighting(NamedTuple):
    line: Line
    label: str  # the text just before the value


@dataclass(eq=False)
class FieldClaim:
    """What the teacher says of one field on one page, over all of the page's records."""

    name: str  # a child's is like cast.name
    field: Field
    given: int = 0  # values, shown or not
    values: tuple[str, ...] = ()  # those that the page shows
    sightings: tuple[LineSighting, ...] = ()  # of the first
    chance: float = 0.0  # that it is right, once it is weighed


class GroundedAnswer(NamedTuple):
    records: list[Seed]
    claims: dict[str, FieldClaim]


class ShownText:
    """Finds values in all the lines of a page, also in those that its digest left out."""

    def __init__(self, lines: Sequence[Line]) -> None:
        self.lines = lines
        self._texts = [(at, line.text) for at, line in enumerate(lines) if line.text]
        self._texts += [(at, text) for at, line in enumerate(lines) for text in (*line.extras, *line.addresses)]
        self._typed: dict[FieldType, dict[str, list[int]]] = {}

    @cached_property
    def _run_together(self) -> tuple[str, list[int]]:
        """All letters of the page, so that a value may span lines, and where each text ends among them."""
        spelt = [letters(text) for _, text in self._texts]
        return "".join(spelt), list(accumulate(map(len, spelt)))

    def _containing(self, value: str, first: int = 0) -> list[int]:
        """The numbers of the texts, from `first` on, in which the value starts."""
        (page, ends), sought = self._run_together, letters(value)
        whole_words = f" {' '.join(_WORDS(fold(value)))} "
        found: list[int] = []
        at = page.find(sought, ends[first - 1] if first else 0) if sought else -1
        while at >= 0 and len(found) < MOST_SIGHTINGS:
            number = bisect_right(ends, at)
            is_long = len(sought) >= SHORTEST_WITHIN_WORDS
            if is_long or whole_words in f" {' '.join(_WORDS(fold(self._texts[number][1])))} ":
                found.append(number)
            at = page.find(sought, ends[number])
        return found

    def _with_value(self, value: str, type: FieldType) -> list[int]:
        if type not in self._typed:
            self._typed[type] = {}
            for number, (_, text) in enumerate(self._texts):
                if len(text) <= LONGEST_TYPED_LINE:
                    for start, end in find_spans(text, type):
                        for key in _keys(text[start:end], type):
                            self._typed[type].setdefault(key, []).append(number)
        return sorted(number for key in _keys(value, type) for number in self._typed[type].get(key, ()))

    def sightings(self, value: str, type: FieldType) -> list[LineSighting]:
        numbers = self._containing(value)
        if not numbers and _keys(value, type):
            numbers = self._with_value(value, type)[:MOST_SIGHTINGS]
        return [self._sighting(number, value) for number in numbers]

    def _sighting(self, number: int, value: str) -> LineSighting:
        at, text = self._texts[number]
        line = self.lines[at]
        if line.source != "text":
            return LineSighting(line, line.place)
        before = text[: max(text.find(value), 0)].strip() or (self.lines[at - 1].text if at else "")
        return LineSighting(line, " ".join(before.split()[-2:]))

    def filled_in(self, value: str) -> str:
        """The page's whole text for a value that is given as its start, a gap and its end."""
        parts = _GAP.split(value)
        if len(parts) == 1 or (parts[-1] and self._containing(value)):
            return value
        start, end = parts[0], parts[-1]
        passages = []
        for first in self._containing(start):
            # Only the page's body has passages of several lines.
            for last in self._containing(end, first)[:1] if letters(end) else [first]:
                sources = {self.lines[self._texts[number][0]].source for number in (first, last)}
                if first == last or (sources == {"text"} and last - first <= MOST_ITEMS):
                    text = " ".join(text for _, text in self._texts[first : last + 1])
                    text = text[max(text.find(start), 0) :]
                    passages.append(text[: text.rfind(end) + len(end)] if end and end in text else text)
        # With an end, the nearest start is the one meant. Without, a shorter passage is itself an excerpt.
        return (min if letters(end) else max)(passages, key=len, default=value)


def ground(records: Sequence[RawRecord], page: ShownText, fields: Fields) -> GroundedAnswer:
    """The records without the values that the page does not show, or that cannot be of their field's type."""
    claims: dict[str, FieldClaim] = {}

    def shown(record: RawRecord, own: Fields, prefix: str) -> Values:
        values = {}
        for name, field in own.items():
            if not field.fields and (given := texts_of(_lookup(record, name))):
                claim = claims.setdefault(prefix + name, FieldClaim(prefix + name, field))
                if found := _add_shown(claim, given if field.many else given[:1], page):
                    values[name] = found
        return values

    seeds: list[Seed] = []
    for record in records[:MOST_ITEMS]:
        children = {}
        for name, field in fields.items():
            if field.fields and isinstance(listed := _lookup(record, name), list):
                given = [child for child in listed[:MOST_ITEMS] if isinstance(child, dict)]
                children[name] = tuple(filter(None, (shown(child, field.fields, f"{name}.") for child in given)))
        seed = Seed(shown(record, fields, ""), TEACHER, children=children)
        # Small models give a page's one record several times.
        is_repeat = any(seed.values.items() <= other.values.items() for other in seeds)
        if not is_repeat and (seed.values or any(children.values())):
            seeds.append(seed)
    return GroundedAnswer(seeds, claims)


def _add_shown(claim: FieldClaim, given: Iterable[str], page: ShownText) -> tuple[str, ...]:
    found = []
    for value in map(page.filled_in, given):
        claim.given += 1
        if _suits(value, claim.field.type) and (sightings := page.sightings(value, claim.field.type)):
            found.append(value)
            claim.sightings = claim.sightings or tuple(sightings)
    claim.values += tuple(found)
    return tuple(dict.fromkeys(found))


def _suits(value: str, type: FieldType) -> bool:
    """A date in a language that is not known has digits all the same."""
    if type == "url":
        return " " not in value and ("/" in value or "." in value)
    if type in _WITH_DIGITS:
        return len(value) <= LONGEST_TYPED and (bool(_keys(value, type)) or any(map(str.isdigit, value)))
    return True


def _lookup(record: RawRecord, name: str) -> object:
    """Models respell names, as Release Date for release_date."""
    if name in record:
        return record[name]
    return next((value for key, value in record.items() if letters(key) == letters(name)), None)


def texts_of(value: object) -> list[str]:
    items = value[:MOST_ITEMS] if isinstance(value, list) else [value]
    texts = [" ".join(str(item).split()) for item in items if isinstance(item, str | int | float)]
    return [text.encode(errors="replace").decode() for text in texts if text.lower() not in _NO_VALUE]
