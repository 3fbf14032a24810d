"""How alike two labels are, through the basic senses of their words."""

import math
import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from os.path import commonprefix
from pathlib import Path

from pydantic import ValidationError

from untemplate.engine.values.folding import HAN, LETTER, fold, split_camel_case
from untemplate.schemas.errors import InputError
from untemplate.schemas.fields import Strict

Sense = tuple[str, ...]
Word = tuple[Sense, ...]

# In exp(-a * path length) * tanh(b * mean depth): a sense and its parent score about 0.6, two siblings about 0.35.
A_PATH, B_DEPTH = 0.5, 1.0
# A word outside the taxonomy matches only itself, and weighs like a middling sense.
UNKNOWN_DEPTH = 2
# A shorter word ends other words by chance.
SHORTEST_PART, LONGEST_WORD = 4, 20
# A word that is this much longer than a known one is taken as an inflection of it.
LONGEST_ENDING = 2
REMEMBERED_LABELS = 100_000

_BUILT_IN = Path(__file__).with_name("taxonomy.toml")
_UNSPACED = f"{HAN}\u3041-\u30fa\u30fc\u0e01-\u0e4e"  # Chinese, Japanese and Thai
_WORDS = re.compile(rf"([{_UNSPACED}]+)|(\d+|(?:(?![{_UNSPACED}]){LETTER})+)")


class _File(Strict):
    senses: dict[str, list[str]]
    replace: bool = False  # of the taxonomies before it


def _read(path: Path) -> _File:
    try:
        return _File.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except (OSError, UnicodeDecodeError, tomllib.TOMLDecodeError, ValidationError) as error:
        example = '[senses] with lines such as "contact.channel.telephone" = ["tel", "电话"]'
        raise InputError(f"{path} is not a taxonomy. It should be UTF-8 TOML: {example}. {error}") from error


@lru_cache(maxsize=1 << 16)
def sense_similarity(one: Sense, other: Sense) -> float:
    if not (shared := len(commonprefix([one, other]))):
        return 0.0
    return math.exp(-A_PATH * (len(one) + len(other) - 2 * shared)) * math.tanh(B_DEPTH * (len(one) + len(other)) / 2)


class Taxonomy:
    def __init__(self, extensions: Sequence[Path] = ()) -> None:
        self._senses: dict[str, list[Sense]] = defaultdict(list)
        self._labels: dict[str, list[Word]] = {}
        for file in map(_read, (_BUILT_IN, *extensions)):
            if file.replace:
                self._senses.clear()
            for sense, words in file.senses.items():
                for word in {fold(word).replace("-", " ") for word in words}:
                    self._senses[word].append(tuple(sense.split(".")))
        # Markup writes a phrase as one word, as in releasedate.
        self._phrases = {phrase.replace(" ", ""): phrase for phrase in sorted(self._senses) if " " in phrase}

    def terms(self, label: str) -> Iterator[str]:
        """A label's words. Chinese is divided at the longest words that the taxonomy knows."""
        for unspaced, word in _WORDS.findall(fold(split_camel_case(label))):
            yield from self._divided(unspaced) if unspaced else self._known_parts(word)

    def _divided(self, text: str) -> Iterator[str]:
        unknown = ""
        while text:
            starts = (text[:size] for size in range(min(len(text), LONGEST_WORD), 0, -1))
            if word := next((start for start in starts if start in self._senses), ""):
                yield from filter(None, (unknown, word))
                unknown, text = "", text[len(word) :]
            else:
                unknown, text = unknown + text[0], text[1:]
        if unknown:
            yield unknown

    def _known_parts(self, word: str) -> list[str]:
        """Markup runs words together, as in itemprice, and so does German."""
        singular = word.removesuffix("s")
        for form in (word, singular):
            if form in self._senses:
                return [form]
            if form in self._phrases:
                return self._phrases[form].split()
        for size in range(min(len(singular) - 2, LONGEST_WORD), SHORTEST_PART - 1, -1):
            if singular[-size:] in self._senses and len(singular) - size >= SHORTEST_PART - 1:
                return [singular[:-size], singular[-size:]]
            if singular[:size] in self._senses and singular[size:] in self._senses:
                return [singular[:size], singular[size:]]
        for ending in range(1, LONGEST_ENDING + 1):
            if len(stem := word[:-ending]) > SHORTEST_PART and stem in self._senses:
                return [stem]
        return [singular if len(word) > SHORTEST_PART else word]

    def words(self, label: str) -> list[Word]:
        """The senses of each of a label's words and phrases."""
        if (found := self._labels.get(label)) is None:
            terms = self._phrases.get(fold(label).replace(" ", ""), "").split() or list(self.terms(label))
            for at in reversed(range(1, len(terms))):
                if (phrase := " ".join(terms[at - 1 : at + 1])) in self._senses:
                    terms[at - 1 : at + 1] = [phrase]
            found = [tuple(self._senses.get(term) or [(f"?{term}",) * UNKNOWN_DEPTH]) for term in terms]
            if len(self._labels) < REMEMBERED_LABELS:
                self._labels[label] = found
        return found

    def senses(self, label: str) -> list[Sense]:
        return [sense for word in self.words(label) for sense in word]

    def similarity(self, one: str, other: str) -> float:
        """Each sense's best partner in the other label. Deep senses are specific, so they count most."""
        ours, theirs = self.senses(one), self.senses(other)
        if not ours or not theirs:
            return 0.0
        best = [
            (max(sense_similarity(s, t) for t in b), len(s) ** 2)
            for a, b in ((ours, theirs), (theirs, ours))
            for s in a
        ]
        return sum(score * weight for score, weight in best) / sum(weight for _, weight in best)
