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

from untemplate.engine.values.folding import HAN, fold, has_han
from untemplate.schemas.errors import InputError
from untemplate.schemas.fields import Strict

Sense = tuple[str, ...]

# In exp(-a * path length) * tanh(b * mean depth): a sense and its parent score about 0.6, two siblings about 0.35.
A_PATH, B_DEPTH = 0.5, 1.0
# A word outside the taxonomy matches only itself, and weighs like a middling sense.
UNKNOWN_DEPTH = 2
# A shorter word ends other words by chance.
SHORTEST_PART, LONGEST_WORD = 4, 20
REMEMBERED_LABELS = 100_000

_BUILT_IN = Path(__file__).with_name("taxonomy.toml")
_WORDS = re.compile(rf"[{HAN}]+|\d+|[^\W\d_{HAN}]+")
_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])")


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
        self._labels: dict[str, list[Sense]] = {}
        for file in map(_read, (_BUILT_IN, *extensions)):
            if file.replace:
                self._senses.clear()
            for sense, words in file.senses.items():
                for word in words:
                    self._senses[fold(word)].append(tuple(sense.split(".")))
        known = sorted((word for word in self._senses if has_han(word)), key=len, reverse=True)
        self._chinese = re.compile(f"({'|'.join(map(re.escape, known)) or ' '})")

    def terms(self, label: str) -> Iterator[str]:
        """A label's words. Chinese is divided at the longest words that the taxonomy knows."""
        for word in _WORDS.findall(fold(_WORD_START.sub(" ", label))):
            if not has_han(word):
                yield from self._known_parts(word)
            else:
                yield from filter(None, self._chinese.split(word))

    def _known_parts(self, word: str) -> list[str]:
        """Markup runs words together, as in itemprice, and so does German."""
        singular = word.removesuffix("s")
        if word in self._senses or singular in self._senses:
            return [word if word in self._senses else singular]
        for size in range(min(len(singular) - 2, LONGEST_WORD), SHORTEST_PART - 1, -1):
            if singular[-size:] in self._senses and len(singular) - size >= SHORTEST_PART - 1:
                return [singular[:-size], singular[-size:]]
            if singular[:size] in self._senses and singular[size:] in self._senses:
                return [singular[:size], singular[size:]]
        return [singular if len(word) > SHORTEST_PART else word]

    def senses(self, label: str) -> list[Sense]:
        if (found := self._labels.get(label)) is None:
            terms = list(self.terms(label))
            for at in reversed(range(1, len(terms))):
                if (phrase := " ".join(terms[at - 1 : at + 1])) in self._senses:
                    terms[at - 1 : at + 1] = [phrase]
            found = [s for term in terms for s in self._senses.get(term) or [(f"?{term}",) * UNKNOWN_DEPTH]]
            if len(self._labels) < REMEMBERED_LABELS:
                self._labels[label] = found
        return found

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
