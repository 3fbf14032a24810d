"""How alike a page's text and a seed's value are.

Weak similarity compares one pair, by the overlap of its words with rare ones counting most. Strong similarity
compares a whole column of pairs, and ignores the ways in which the two sides differ again and again.
"""

import math
import re
import statistics
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import repeat

from rapidfuzz.distance import Indel

from untemplate.engine.learn.seeds.forms import (
    LONGEST_TYPED,
    bag,
    clocks_of,
    date_in,
    date_readings,
    day_of,
    halves,
    letters,
    number_of,
    typed_spans,
)
from untemplate.engine.learn.seeds.habits import habits_of, without_habits
from untemplate.engine.values import possible_keys, typed_key
from untemplate.engine.values.amounts.measures import is_same_measure
from untemplate.engine.values.folding import HAN, words
from untemplate.schemas.fields import Field

# The ladder of agreement. Only the same characters score 1.
SAME_LETTERS = 0.985
SAME_VALUE = 0.95
MERELY_CLOSE = 0.8
SAME_YEAR = 0.6
# A price without its cents, or a day without its time. It marks the value's place, and supports no rule.
LOSES_A_PART = 0.3
# At this level and above, two texts count as one value.
EXACT = 0.9
# Two shops' prices for one thing seldom differ by more than this share.
CLOSE_NUMBERS = 0.4
# Keys this alike are one word with a slip in it.
TYPO = 0.86
# Below this, a pair is two different values and teaches nothing about spelling.
RELATED = 0.3
# A value of this many letters is unlikely to turn up by chance. A Chinese character is worth several.
TELLING_LENGTH, HAN_WORTH = 8, 2.5
# In words. Only in a name does a lone letter stand for a word.
LONGEST_NAME = 4

_HAN_CHARACTER = re.compile(f"[{HAN}]")

_HAS_DECIMALS = re.compile(r"\d[.,]\d\d?(?!\d)").search
NUMERIC = ("number", "money", "integer")
# Enough of a field's known numbers to tell how widely they spread.
NUMBERS_SAMPLED = 1000


class Similarity:
    """Similarity for one field, weighted by how often each word occurs in its known values."""

    def __init__(self, field: Field, known: Sequence[str]) -> None:
        self.field = field
        self.known = known
        self.numeric = field.type in NUMERIC
        self._counts = Counter(known)
        frequency = Counter(word for value in known for word in words(value)) if field.type == "text" else Counter()
        self._rarest = math.log(len(known) + 2)
        self._weights = {word: math.log((len(known) + 1) / n + 1) for word, n in frequency.items()}
        self._totals: dict[frozenset[str], float] = {}
        self._scores: dict[tuple[str, str], float] = {}
        self._rows: dict[tuple[str, tuple[str, ...]], list[float]] = {}

    def weight(self, some: frozenset[str]) -> float:
        if (total := self._totals.get(some)) is None:
            total = self._totals[some] = math.fsum(map(self._weights.get, some, repeat(self._rarest)))
        return total

    def rarity(self, value: str) -> float:
        """How much finding this value says about which record it is, from 0 to 1."""
        length = sum(map(str.isalnum, value)) + (HAN_WORTH - 1) * len(_HAN_CHARACTER.findall(value))
        scarce = math.log((len(self.known) + 1) / max(self._counts[value], 1) + 1) / self._rarest
        return scarce * min(1.0, length / TELLING_LENGTH)

    def weak(self, text: str, value: str) -> float:
        if (score := self._scores.get((text, value))) is None:
            score = self._scores[text, value] = 1.0 if text == value else self._compare(text, value)
        return score

    def is_same(self, text: str, value: str) -> bool:
        """Whether the field's type reads the text as the very value."""
        if self.numeric:
            return self.number_in(text, value) == number_of(value) is not None
        if self.field.type not in ("date", "datetime"):
            return self.weak(text, value) >= SAME_VALUE
        if len(text) > LONGEST_TYPED or possible_keys(text, "date").isdisjoint(possible_keys(value, "date")):
            return False
        return self.field.type == "date" or not clocks_of(value) or bool(clocks_of(text) & clocks_of(value))

    def number_in(self, text: str, value: str) -> float | None:
        """The text's number, or the value's if the text is the same measure in another unit."""
        is_converted = self.field.type != "money" and is_same_measure(text, value, self.field.unit)
        return number_of(value if is_converted else text)

    def loses_a_part(self, text: str, value: str) -> bool:
        """Whether the text is the value without its cents or its time."""
        if self.field.type == "datetime":
            return bool(clocks_of(value)) and not clocks_of(text) and day_of(text) == day_of(value)
        if not self.numeric or len(text) > LONGEST_TYPED or (wanted := number_of(value)) is None:
            return False
        return number_of(text) == int(wanted) != wanted and not _HAS_DECIMALS(text)

    def _compare(self, text: str, value: str) -> float:
        # Another site may round a measure, so of numbers only money is held to its decimals.
        if self.field.type in ("money", "datetime") and self.loses_a_part(text, value):
            return LOSES_A_PART
        spelt, wanted = letters(text), letters(value)
        same_letters = spelt == wanted != ""
        if self.numeric and number_of(value) is not None:
            return SAME_LETTERS if same_letters and number_of(text) == number_of(value) else self._numbers(text, value)
        if same_letters:
            return SAME_LETTERS
        match self.field.type:
            case "date" | "datetime":
                return self._dates(text, value)
            case "url":
                return self._links(text, value)
            case "boolean" if len(bag(text)) <= 1:  # true, yes and ✓ are one answer
                return SAME_VALUE * (typed_key(text, "boolean") == typed_key(value, "boolean") != "")
            case "id" | "phone" | "duration" | "boolean":
                is_same = len(text) <= LONGEST_TYPED and typed_key(text, self.field.type) == typed_key(
                    value, self.field.type
                )
                return SAME_VALUE * _bareness(text, value) if is_same and typed_key(value, self.field.type) else 0.0
        if spelt in halves(value) or wanted in halves(text):
            return MERELY_CLOSE
        ours, theirs = bag(text), bag(value)
        overlap = self._cosine(ours, theirs)
        if len(ours) > LONGEST_NAME < len(theirs):
            return SAME_VALUE * overlap
        if overlap and len(ours) <= LONGEST_NAME >= len(theirs):
            overlap = max(overlap, EXACT * self._cosine(_abbreviated(ours, theirs), _abbreviated(theirs, ours)))
        spelling = Indel.normalized_similarity(spelt, wanted, score_cutoff=TYPO)
        return max(SAME_VALUE * overlap, MERELY_CLOSE * spelling if wanted else 0.0)

    def _cosine(self, one: frozenset[str], other: frozenset[str]) -> float:
        shared = one & other
        return self.weight(shared) / math.sqrt(self.weight(one) * self.weight(other)) if shared else 0.0

    @cached_property
    def _spread(self) -> float:
        numbers = [n for value in self.known[:NUMBERS_SAMPLED] if (n := number_of(value)) is not None]
        return statistics.pstdev(numbers) if numbers else 0.0

    def reach(self, value: str) -> tuple[float, float] | None:
        """The range of numbers that could be this one, as another site has it."""
        if (wanted := number_of(value)) is None:
            return None
        room = min(CLOSE_NUMBERS * abs(wanted), self._spread) / 2
        return wanted - room, math.nextafter(wanted + room, math.inf)

    def _numbers(self, text: str, value: str) -> float:
        found, wanted = self.number_in(text, value) if len(text) <= LONGEST_TYPED else None, number_of(value)
        if found is None or wanted is None:
            return 0.0
        reach = min(CLOSE_NUMBERS * abs(wanted), self._spread)
        closeness = MERELY_CLOSE * max(0.0, 1 - abs(found - wanted) / reach) if reach else 0.0
        extra_numbers = len(typed_spans(text, "number")) > len(typed_spans(value, "number"))
        return (SAME_VALUE if found == wanted else closeness) * _bareness(text, value) / (1 + extra_numbers)

    def _links(self, text: str, value: str) -> float:
        ours, theirs = typed_key(text, "url"), typed_key(value, "url")
        if not ours or " " in text:
            return 0.0
        if ours == theirs:
            return SAME_VALUE
        is_relative = "//" not in text[:8] and len(letters(text)) > 3 and letters(value).endswith(letters(text))
        return MERELY_CLOSE if is_relative else SAME_YEAR * self._cosine(bag(text), bag(value)) ** 2

    def _dates(self, text: str, value: str) -> float:
        wanted = date_in(value)
        if not (years := date_readings(wanted)) or str(years[0].year)[2:] not in text or not (found := date_in(text)):
            return 0.0
        fits = [(a, b) for a in date_readings(found) for b in years if a.agrees(b)]
        if not fits:
            return 0.0
        level = SAME_VALUE if any(a == b for a, b in fits) else EXACT if fits[0][0].month else SAME_YEAR
        if self.field.type == "datetime" and clocks_of(value) and clocks_of(text):
            found = next((text[start:end] for start, end in typed_spans(text, "datetime")), found)
            level = level if clocks_of(text) & clocks_of(value) else min(level, MERELY_CLOSE)
        return level * (1 + len(letters(found)) / len(letters(text))) / 2

    def both_ways(self, found: Sequence[str], wanted: tuple[str, ...]) -> float:
        """Weak similarity of two lists of values: each value's best partner, from both sides."""
        return _harmonic(self.grid(found, wanted), self.field.many)

    def grid(self, found: Sequence[str], wanted: tuple[str, ...]) -> list[list[float]]:
        for text in found:
            if (text, wanted) not in self._rows:
                self._rows[text, wanted] = [self.weak(text, value) for value in wanted]
        return [self._rows[text, wanted] for text in found]

    def strong(self, pairs: Sequence[tuple[Sequence[str], tuple[str, ...]]]) -> list[float]:
        """For each pair of found and wanted values, their similarity once the column's habits are set aside."""
        if self.field.type != "text" or len(pairs) < 2:
            return [self.both_ways(found, wanted) for found, wanted in pairs]
        related = [
            (text, value)
            for found, wanted in pairs
            for value in wanted
            if found and self.weak(text := max(found, key=lambda t: self.weak(t, value)), value) >= RELATED
        ]
        page_habits, seed_habits = habits_of(related), habits_of([(value, text) for text, value in related])

        def compare(text: str, value: str) -> float:
            weak = self.weak(text, value)
            if not RELATED <= weak < SAME_VALUE:
                return weak
            shared = bag(text) & bag(value)
            plain = self._cosine(
                without_habits(text, page_habits) | shared, without_habits(value, seed_habits) | shared
            )
            return max(weak, SAME_VALUE * plain)

        return [_harmonic([[compare(t, v) for v in wanted] for t in found], self.field.many) for found, wanted in pairs]


def _harmonic(grid: list[list[float]], many: bool) -> float:
    if not grid or not grid[0]:
        return 0.0
    if not many:
        return max(grid[0])
    precision = math.fsum(map(max, grid)) / len(grid)
    recall = math.fsum(map(max, zip(*grid, strict=True))) / len(grid[0])
    # Recall counts for more: a seed often lists only some of the values.
    return 5 * precision * recall / (4 * precision + recall) if precision else 0.0


def _abbreviated(name: frozenset[str], other: frozenset[str]) -> frozenset[str]:
    """The name, with an initial for each word that the other gives as one."""
    return frozenset(word[0] if word not in other and word[0] in other and word.isalpha() else word for word in name)


def _bareness(text: str, value: str) -> float:
    """1 for a number alone, and less with each word around it that the seed lacks."""
    extra = sum(not word.isdigit() for word in bag(text) - bag(value))
    return max(0.5, 1 - 0.07 * extra)
