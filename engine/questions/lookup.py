"""Finding the values that some words of a question stand for."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from enum import IntEnum
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import OSA

from untemplate.engine.questions.catalogue import Catalogue, Column
from untemplate.engine.questions.vocabulary import singulars
from untemplate.engine.tables.sql import identifier
from untemplate.engine.values import typed_key
from untemplate.engine.values.folding import HAN, has_han, key, words

# One wrong letter in a shorter word makes another word.
LETTERS_FOR_ONE_TYPO, LETTERS_FOR_TWO_TYPOS = 6, 12
# "千与千寻 Spirited Away" and "Dune: Messiah" each have two parts, and people say only one.
_PARTS = re.compile(rf"[:：]|(?<=[{HAN}])\s|(?<=[{HAN}]\d)\s|\s(?=[{HAN}])").split
# What follows a dash or a bracket describes, as in "(Black)", and is no name.
_ADDITION = re.compile(r"(?: [-–—] |[(（\[]).*").sub
# Words that begin a few titles and stand within many more, such as a brand, mean them all.
MOST_OTHERS_FOR_A_PART = 3
# The segmenter keeps long Chinese names whole, and so many characters do not match within a word by chance.
CHARACTERS_OF_A_NAME = 3
_PHONE = re.compile(r"\d[\d\s().-]{5,}").fullmatch


class Fit(IntEnum):
    WHOLE = 0
    PART = 1  # such as a title without its subtitle
    WORDS = 2  # some words within the value
    TYPO = 3


class ValueMatch(NamedTuple):
    column: Column
    fit: Fit
    values: tuple[str, ...]
    rows: int
    others: tuple[str, ...] = ()  # values that hold the words too, but fit less well


class ValueIndex:
    """The distinct values of one column, by every spelling that a site gave them."""

    def __init__(self, catalogue: Catalogue, column: Column) -> None:
        self.column = column
        name, table = identifier(column.name), catalogue.table(column.parent)
        listed = f"SELECT {f'unnest({name})' if column.many else name} AS value FROM {table}"
        self.rows = Counter(dict(catalogue.db.sql(f"SELECT value, count(*) FROM ({listed}) GROUP BY 1").fetchall()))
        del self.rows[None]
        spellings = [(value, value) for value in self.rows]
        if column == catalogue.title and not column.many:  # an entity is also known by the names that lost the vote
            spellings += catalogue.db.execute(
                f"SELECT DISTINCT v.value, e.{name} FROM entity_values v JOIN {table} e USING (entity_id) "
                f"WHERE v.field = ? AND v.value <> e.{name}",
                [column.field],
            ).fetchall()
        self.by_key: dict[str, list[tuple[str, str]]] = defaultdict(list)
        for spelling, value in spellings:
            self.by_key[typed_key(spelling, column.type)].append((spelling, value))
        self._holding: dict[str, list[str]] = {"": list(self.by_key)}

    def find(self, text: str) -> ValueMatch | None:
        """The values that fit best, typos aside."""
        if self.column.type == "phone" and not _PHONE(text):
            return None
        if not (wanted := typed_key(text, self.column.type)):
            return None
        whole = next(filter(None, map(self.by_key.get, singulars(wanted))), [])
        fits = {value: Fit.WHOLE for _, value in whole}
        if self.column.type == "text":
            for spelling, value in self._spellings(self._keys_holding(wanted)):
                fit = _fit_within(wanted, spelling)
                if fit == Fit.PART or (fit == Fit.WORDS and spelling == value):  # the user must see why it matched
                    fits[value] = min(fit, fits.get(value, fit))
        if not fits:
            return None
        best = min(fits.values())
        others = tuple(sorted(value for value, fit in fits.items() if fit != best))
        if best == Fit.PART and len(others) > MOST_OTHERS_FOR_A_PART * (len(fits) - len(others)):
            return self._match(Fit.WORDS, fits)
        return self._match(best, fits.keys() - others)._replace(others=others)

    def find_typo(self, text: str) -> ValueMatch | None:
        wanted = key(text)
        typos = (len(wanted) >= LETTERS_FOR_ONE_TYPO) + (len(wanted) >= LETTERS_FOR_TWO_TYPOS)
        if not typos or self.column.type != "text":
            return None
        near = process.extract(wanted, self._holding[""], scorer=OSA.distance, score_cutoff=typos, limit=None)
        near = [found for found in near if re.findall(r"\d", found[0]) == re.findall(r"\d", wanted)]
        nearest = [found for found, distance, _ in near if distance == near[0][1]]
        return self._match(Fit.TYPO, (value for _, value in self._spellings(nearest))) if nearest else None

    def containing(self, text: str) -> ValueMatch:
        return self._match(Fit.WORDS, (value for _, value in self._spellings(self._keys_holding(key(text)))))

    def _keys_holding(self, wanted: str) -> list[str]:
        """Phrases are tried from short to long, so the keys that hold a phrase's start are known already."""
        start = next(wanted[:end] for end in range(len(wanted), -1, -1) if wanted[:end] in self._holding)
        found = self._holding[wanted] = [known for known in self._holding[start] if wanted in known]
        return found

    def _spellings(self, keys: Iterable[str]) -> list[tuple[str, str]]:
        return [pair for known in keys for pair in self.by_key[known]]

    def _match(self, fit: Fit, values: Iterable[str]) -> ValueMatch:
        distinct = tuple(sorted(set(values)))
        return ValueMatch(self.column, fit, distinct, sum(self.rows[value] for value in distinct))


def _fit_within(wanted: str, spelling: str) -> Fit | None:
    whole, bounds = _word_bounds(spelling)
    ends = range(len(whole) + 1) if len(wanted) >= CHARACTERS_OF_A_NAME and has_han(wanted[-1]) else bounds
    if not any(whole.startswith(wanted, start) and start + len(wanted) in ends for start in bounds):
        return None
    name = _ADDITION("", spelling)
    return Fit.PART if wanted in map(key, (name, *_PARTS(name))) else Fit.WORDS


@lru_cache(maxsize=4096)
def _word_bounds(text: str) -> tuple[str, frozenset[int]]:
    found = words(text)
    return "".join(found), frozenset(accumulate(map(len, found), initial=0))
