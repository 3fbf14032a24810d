"""From names such as `getZIPCode` or `TAXEDPRICE`, and from sentences, to terms."""

import math
from collections import Counter
from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import chain
from statistics import fmean

import snowballstemmer

from untemplate.engine.services.operations import Operation
from untemplate.engine.values.folding import has_han, split_camel_case, words
from untemplate.engine.values.taxonomy import Sense, Taxonomy

# Words of grammar, and words that any service has.
_STOP_WORDS = """
    a an and any are as at be by can do does for from has have if in into is it its of on or that the them this to was
    which will with get post set return returns request response result results service services soap http api web array
    的 了 和 与 或 在 是 根据 通过 返回 获取 接口 服务"""
STOP_WORDS = frozenset(_STOP_WORDS.split())
# Shorter pieces are found in most words by chance, and a longer run of letters is no name.
SHORTEST_PIECE, LONGEST_RUN = 3, 60


def words_of(text: str) -> list[str]:
    found: list[str] = []
    for word in filter(str.isalpha, words(split_camel_case(text).replace("-", " "))):
        if found and has_han(word) and sense_of(found[-1] + word):  # a general dictionary has no 书号
            found[-1] += word
        elif len(word) > 1 or has_han(word):
            found.append(word)
    return found


def sense_of(word: str) -> Sense | None:
    """What the taxonomy takes the word to mean, if that is one thing."""
    senses = _taxonomy().senses(word)
    return senses[0] if len(senses) == 1 and not senses[0][0].startswith("?") else None


_taxonomy = cache(Taxonomy)


@lru_cache(maxsize=65536)
def _stem(word: str) -> str:
    return str(snowballstemmer.stemmer("english").stemWord(word))


class IndexVocabulary:
    """The words of an index. They divide names that are written without breaks."""

    def __init__(self, operations: Iterable[Operation]) -> None:
        self._words = cache(words_of)
        self._counts: Counter[str] = Counter()
        for each in operations:
            texts = [each.name, each.service, each.description]
            texts += (text for p in (*each.inputs, *each.outputs) for text in (p.name, p.label, p.description))
            self._counts.update(set().union(*map(self._words, set(texts))))
        self._pieces: dict[str, tuple[str, ...]] = {}
        commonest_last = sorted(self._counts, key=lambda word: (self._counts[word], word))
        self._spellings = {_stem(word): word for word in commonest_last}

    def terms(self, text: str) -> list[str]:
        pieces = [piece for word in self._words(text) for piece in self._divided(word) if piece not in STOP_WORDS]
        for piece in pieces:
            self._spellings.setdefault(_stem(piece), piece)
        return list(map(_stem, pieces))

    def spelling(self, term: str) -> str:
        """The commonest word with this stem."""
        return self._spellings[term]

    def _divided(self, word: str) -> tuple[str, ...]:
        """The likeliest known words that make up the word, each at least as common as it is; else the word itself."""
        if word not in self._pieces:
            least = max(self._counts[word], 1)
            best: dict[int, tuple[str, ...]] = {0: ()}
            for end in range(1, len(word) + 1 if len(word) <= LONGEST_RUN else 0):
                ways = [
                    (*pieces, piece)
                    for start, pieces in best.items()
                    if (piece := word[start:end]) != word
                    and self._counts[piece] >= least
                    and (len(piece) >= SHORTEST_PIECE or (piece in STOP_WORDS and 0 < start < end < len(word)))
                ]
                if ways:
                    best[end] = max(ways, key=self._likelihood)
            division = best.get(len(word))
            self._pieces[word] = tuple(chain(*map(self._divided, division))) if division else (word,)
        return self._pieces[word]

    def _likelihood(self, pieces: tuple[str, ...]) -> float:
        return fmean(math.log(self._counts[piece]) for piece in pieces)
