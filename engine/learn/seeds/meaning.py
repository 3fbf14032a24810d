"""What the fields' names mean, and how well a label says each of them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from operator import mul
from os.path import commonprefix
from typing import NamedTuple

from untemplate.engine.learn.seeds.forms import letters
from untemplate.engine.learn.seeds.shapes import FORMATS, Format
from untemplate.engine.values.taxonomy import Sense, Taxonomy, Word, sense_similarity
from untemplate.schemas.fields import Field, Fields

# A narrower word nearly says a wider one: an illustrator is a contributor, though not the other way round.
NARROWER = 0.8
# From this share of a field's name on, a label names it.
NAMED = 0.79
# Deep senses are specific, so they count most; past this depth, all count alike.
DEEPEST = 3
# Words that start with this many letters in common are one word in two forms or languages.
COMMON_STEM = 5

# The broad kinds of field, by the start of their senses. The model learns what the values of each are like.
KINDS: dict[str, list[Sense]] = {
    "name": [("identity", "name")],
    "code": [("identity",), ("contact",)],
    "organisation": [("agent", "organisation")],
    "person": [("agent",)],
    "place": [("place",)],
    "time": [("time",)],
    "quantity": [("quantity",)],
    "category": [("kind",)],
    "account": [("account",), ("medicine",)],
}
_TYPE_WORDS = {"phone": "telephone", "money": "price", "date": "date", "datetime": "date", "duration": "duration"}


class Meaning(NamedTuple):
    kind: str  # one of KINDS, or empty
    format: Format | None


class Saying(NamedTuple):
    """How well a label says one field's name."""

    field: int
    said: float  # the share of the name that it says
    purely: float  # the share of the label that this is
    spelt: float  # the share of the name that it spells out letter for letter

    @property
    def strength(self) -> float:
        return self.said * (1 + self.purely)


NameMatch = tuple[Saying, ...]
"""For each field that some labels say anything of, their strongest saying."""


def strongest(sayings: Iterable[Saying]) -> NameMatch:
    best: dict[int, Saying] = {}
    for saying in sayings:
        if saying.field not in best or saying.strength > best[saying.field].strength:
            best[saying.field] = saying
    return tuple(best.values())


class _LabelWord(NamedTuple):
    """One word of a label, beside the fields' names. Those go by their numbers."""

    weight: int
    closeness: dict[int, list[float]]  # to each word of the names that it is at all close to
    related: list[int]  # the names of which it says more than a filler


@lru_cache(maxsize=1 << 16)
def _closeness(ours: Word, theirs: Word) -> float:
    """How well a label's word says a field's. A word with several senses counts in the one that fits best."""
    return max(_sense_closeness(own, other) for own in ours for other in theirs)


def _sense_closeness(own: Sense, other: Sense) -> float:
    if own == other:
        return 1.0
    if other[: len(own)] == own and len(own) > 1:
        return NARROWER
    if _is_unknown(own) and _is_unknown(other):
        return NARROWER if len(commonprefix([own[0], other[0]])) > COMMON_STEM else 0.0
    return sense_similarity(own, other)


def _is_unknown(sense: Sense) -> bool:
    return sense[0].startswith("?")


def _stem(sense: Sense) -> str:
    """Senses that differ in this are not close at all."""
    return sense[0][: COMMON_STEM + 1]


@lru_cache(maxsize=1 << 14)
def _weight(word: Word) -> int:
    """A word that can be mere filler, such as "item", says little."""
    return min(DEEPEST, *map(len, word)) ** 2


class FieldNames:
    """The names of some fields: the user's own, their aliases, and what other sites call them."""

    def __init__(
        self, fields: Fields, core: Collection[str], labels: Mapping[str, Sequence[str]], taxonomy: Taxonomy
    ) -> None:
        self._taxonomy = taxonomy
        self._own = [[name, *field.aliases, *labels.get(name, ())] for name, field in fields.items()]
        self._spellings = [[letters(term) for term in taxonomy.terms(name) if not term.isdigit()] for name in fields]
        self._names = [
            (at, words)
            for at, (name, field) in enumerate(fields.items())
            for label in (*self._own[at], *self._implied(name, field, name in core))
            if (words := self._words(label))
        ]
        self._by_stem: dict[str, set[int]] = defaultdict(set)
        for number, (_, words) in enumerate(self._names):
            for word in words:
                for sense in word:
                    self._by_stem[_stem(sense)].add(number)
        self._weights = [list(map(_weight, words)) for _, words in self._names]
        self._label_words: dict[Word, _LabelWord] = {}
        self._matches: dict[str, NameMatch] = {}
        self._is_known: dict[str, bool] = {}

    def _words(self, label: str) -> list[Word]:
        """Numbers, as in `isbn_13` and `col-6`, are no part of a name."""
        return [word for word in self._taxonomy.words(label) if not word[0][0][1:].isdigit()]

    def _implied(self, name: str, field: Field, is_core: bool) -> list[str]:
        """Pages call a record's core text its name or title, and a value by its type."""
        words = self._words(name)
        is_unknown = all(_is_unknown(word[0]) for word in words)
        may_be_name = all(any(_is_unknown(sense) or sense[0] in ("identity", "thing") for sense in w) for w in words)
        if is_core and field.type == "text" and may_be_name:
            return ["name"]
        if field.type in _TYPE_WORDS and (is_unknown or field.type == "phone"):
            return [_TYPE_WORDS[field.type]]
        return []

    def meaning(self, at: int) -> Meaning:
        senses = [sense for field, words in self._names if field == at for word in words[::-1] for sense in word]
        kinds = (
            kind
            for sense in senses
            for kind, starts in KINDS.items()
            if any(sense[: len(start)] == start for start in starts)
        )
        formats = (
            standard
            for standard in FORMATS
            if any(saying.field == at and saying.said > NARROWER for saying in self.match(standard.word))
        )
        return Meaning(next(kinds, ""), next(formats, None))

    def is_known(self, label: str) -> bool:
        """Whether a label names some field, be it one of these or not."""
        if label not in self._is_known:
            words = self._words(label)
            self._is_known[label] = 0 < len(words) <= DEEPEST and all(not _is_unknown(word[0]) for word in words)
        return self._is_known[label]

    def match(self, label: str) -> NameMatch:
        if (found := self._matches.get(label)) is None:
            words = list(map(self._label_word, self._words(label)))
            related = sorted({number for word in words for number in word.related})
            found = self._matches[label] = strongest(self._saying(number, label, words) for number in related)
        return found

    def _saying(self, number: int, label: str, words: Sequence[_LabelWord]) -> Saying:
        field, weights = self._names[number][0], self._weights[number]
        close = [word for word in words if number in word.closeness]
        best_for_each = map(max, zip(*[word.closeness[number] for word in close], strict=True))
        said = sum(map(mul, best_for_each, weights)) / sum(weights)
        purely = sum(max(word.closeness[number]) * word.weight for word in close) / sum(word.weight for word in words)
        terms, spelling = self._spellings[field], letters(label)
        return Saying(field, said, purely, sum(term[:COMMON_STEM] in spelling for term in terms) / max(1, len(terms)))

    def _label_word(self, word: Word) -> _LabelWord:
        if (found := self._label_words.get(word)) is None:
            found = self._label_words[word] = _LabelWord(_weight(word), {}, [])
            for number in {number for sense in word for number in self._by_stem.get(_stem(sense), ())}:
                ours = self._names[number][1]
                found.closeness[number] = [_closeness(own, word) for own in ours]
                if any(_closeness(own, word) and (_weight(own) > 1 or len(ours) == 1) for own in ours):
                    found.related.append(number)
        return found
