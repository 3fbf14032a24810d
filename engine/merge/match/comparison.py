"""How two records compare on one field, as a level."""

from enum import IntEnum

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz.distance import OSA
from rapidfuzz.process import cpdist

from untemplate.engine.merge.arrays import Array, best, compact, pack, unpack
from untemplate.engine.merge.match.tokens import Vocabulary, tokenise
from untemplate.engine.merge.names import DENSE, SLIP_LENGTHS, has_own_word, has_year, without_numbers
from untemplate.engine.merge.prepare.records import read_cells
from untemplate.engine.merge.store import Parts, Store
from untemplate.schemas.fields import Field


class Level(IntEnum):
    MISSING = 0
    EQUAL = 1
    RESPELLED = 2  # a typing slip or another word order; a month and a day in it; a phone with another prefix
    EXTENDED = 3  # one holds the other and little else; a year and a date in it
    PART = 4  # one holds the other and much else
    CLOSE = 5
    SIMILAR = 6
    LOOSE = 7
    FAINT = 8
    SAME_CODE = 9  # worded differently, with the same rare number
    RENUMBERED = 10  # alike, but each has a number that the other lacks; a name with a number added
    VARIANT = 11  # names that are equal but for their numbers
    SWAPPED = 12  # names that are alike, but each has a word that the other lacks, as in a series
    DIFFERENT = 13


# The least cosine of each level, from CLOSE to FAINT.
COSINES = (0.8, 0.6, 0.4, 0.2)
HOLDS = 0.9  # the share of the shorter value's weight that the longer one must have
MOST_LOST_TOKENS = 1  # the end of a word that was cut short; any more could be a colour or a size
# Two sites often date one event a few weeks apart, and price one thing within a tenth or a quarter.
CLOSE_DAYS = 35
CLOSE_RATIO, SIMILAR_RATIO = 0.9, 0.75
PAIRS_AT_ONCE = 100_000
_AMOUNTS = ("number", "integer", "money", "duration")


def compare_cells(store: Store, field: Field, files: list[str], counted: Parts, pairs: str) -> dict[str, pa.Table]:
    """The level and the similarity, from 0 to 1, of each pair of records."""
    records, sides = np.unique(np.stack(store.arrays([pairs], "left", "right")), return_inverse=True)
    cells = read_cells(store, files, records)
    value, words = compact(cells["words"])
    numbers = cells["numbers"].take(best(value)).combine_chunks()
    (ours, theirs), (a, b) = cells["cell"].to_numpy()[sides], value[sides]
    level = np.where((ours == 0) | (theirs == 0), Level.MISSING, Level.EQUAL).astype(np.int8)
    similarity = level.astype(np.float32)
    # Equal amounts may still be in different currencies.
    unequal = np.flatnonzero((level == Level.EQUAL) & (a != b if field.type == "money" else ours != theirs))
    distinct, pair = np.unique(pack(a[unequal], b[unequal]), return_inverse=True)
    vocabulary, results = Vocabulary(store, counted), []
    for start in range(0, len(distinct), PAIRS_AT_ONCE):
        used, sides = np.unique(np.stack(unpack(distinct[start : start + PAIRS_AT_ONCE])), return_inverse=True)
        results.append(_levels(field, words.take(used), numbers.take(used), vocabulary, *sides))
    if results:
        level[unequal], similarity[unequal] = (np.concatenate(column)[pair] for column in zip(*results, strict=True))
    return {"levels": pa.table({"level": level, "similarity": similarity})}


def _levels(
    field: Field, words: pa.Array, numbers: pa.Array, vocabulary: Vocabulary, a: Array, b: Array
) -> tuple[Array, Array]:
    if not field.many and field.type in (*_AMOUNTS, "date", "datetime"):
        level = (_amount_levels if field.type in _AMOUNTS else _date_levels)(words, a, b)
        return level, (level != Level.MISSING) * (1 - level / Level.DIFFERENT)
    return _Texts(field, words, numbers, vocabulary).compare(a, b)


class _Texts:
    """Unequal cells, compared by their tokens."""

    def __init__(self, field: Field, words: pa.Array, numbers: pa.Array, vocabulary: Vocabulary) -> None:
        tokens = tokenise(field, words)
        self.field, self.texts, self.tokens, self.rarity = field, words, tokens.rows, vocabulary.rarity_of(tokens)
        self.sizes, self.mass = np.diff(self.tokens.indptr), self.tokens @ self.rarity**2
        self.numbers, self.has_code = vocabulary.rarest_numbers(numbers)
        self.lengths = np.asarray(pc.utf8_length(pc.replace_substring_regex(words, f"[{DENSE}]+", "")))

    def compare(self, a: Array, b: Array) -> tuple[Array, Array]:
        common = self.tokens[a].multiply(self.tokens[b])
        shared = common @ self.rarity**2
        cosine = shared / np.sqrt(self.mass[a] * self.mass[b]).clip(1e-9)
        level = Level.CLOSE + np.sum(cosine[:, None] < COSINES, axis=1)
        level[cosine < COSINES[-1]] = Level.DIFFERENT
        holds = shared > HOLDS * np.minimum(self.mass[a], self.mass[b])
        holds &= np.minimum(self.sizes[a], self.sizes[b]) - np.diff(common.indptr) <= MOST_LOST_TOKENS
        level[holds] = np.where(cosine[holds] >= COSINES[1], Level.EXTENDED, Level.PART)
        level[cosine > 0.999] = Level.RESPELLED
        if self.field.type == "text":
            alike = np.flatnonzero(cosine >= COSINES[-1] / 2)
            level[alike] = self._refine_text(a[alike], b[alike], level[alike])
        return level, cosine

    def _refine_text(self, a: Array, b: Array, level: Array) -> Array:
        """Numbers and typing slips matter more than their share of the characters."""
        ours, theirs = self.numbers[a], self.numbers[b]
        meets = ours[:, :, None] == theirs[:, None, :]
        only_ours, only_theirs = ~meets.any(2) & (ours > 0), ~meets.any(1) & (theirs > 0)
        same_code = (self.has_code[a] & ~only_ours[:, 0]) | (self.has_code[b] & ~only_theirs[:, 0])
        only_ours, only_theirs = only_ours.any(1), only_theirs.any(1)
        left, right = self.texts.take(a).to_pylist(), self.texts.take(b).to_pylist()
        edits = cpdist(left, right, scorer=OSA.distance, score_cutoff=len(SLIP_LENGTHS))
        slips = np.searchsorted(SLIP_LENGTHS, np.minimum(self.lengths[a], self.lengths[b]), "right")
        cases = {
            Level.SAME_CODE: same_code & (level >= Level.SIMILAR),
            Level.RENUMBERED: only_ours & only_theirs & (level < Level.DIFFERENT),
            Level.RESPELLED: (edits <= slips) & ~only_ours & ~only_theirs,
        }
        level = np.select(list(cases.values()), list(cases), level)
        if self.field.core:
            numbered = only_ours.astype(int) + only_theirs
            is_series = np.isin(level, (Level.CLOSE, Level.SIMILAR, Level.LOOSE))
            for row in np.flatnonzero(is_series | (numbered > 0)).tolist():
                level[row] = _name_level(left[row], right[row], level[row], numbered[row])
        return level


def _name_level(ours: str, theirs: str, level: int, numbered: int) -> int:
    """`numbered` is how many of the two names have a number that the other lacks."""
    if numbered and ours != theirs and without_numbers(ours) == without_numbers(theirs):
        if numbered == 2:
            return Level.VARIANT
        if bool(has_year(ours)) == bool(has_year(theirs)):  # Rocky II is not Rocky, but Rocky (1976) is
            return Level.RENUMBERED
    if Level.CLOSE <= level <= Level.LOOSE and has_own_word(ours, theirs) and has_own_word(theirs, ours):
        return Level.SWAPPED
    return level


def _amount_levels(words: pa.Array, a: Array, b: Array) -> Array:
    parts = pc.extract_regex(words, "(?P<amount>[^ ]*) ?(?P<currency>.*)")
    amount, currency = np.asarray(parts.field("amount").cast(pa.float64())), compact(parts.field("currency"))[0]
    is_named = np.asarray(pc.not_equal(parts.field("currency"), ""))
    ratio = 1 - np.abs(amount[a] - amount[b]) / np.maximum(np.abs(amount[a]), np.abs(amount[b])).clip(1e-300)
    cases = {
        Level.MISSING: is_named[a] & is_named[b] & (currency[a] != currency[b]),
        Level.EQUAL: amount[a] == amount[b],
        Level.CLOSE: ratio >= CLOSE_RATIO,
        Level.SIMILAR: ratio >= SIMILAR_RATIO,
    }
    return np.select(list(cases.values()), list(cases), Level.DIFFERENT)


def _date_levels(words: pa.Array, a: Array, b: Array) -> Array:
    day = np.asarray(pc.utf8_slice_codeunits(words, 0, len("2010-01-27"))).astype("datetime64[D]")
    year, month, length = day.astype("datetime64[Y]"), day.astype("datetime64[M]"), np.asarray(pc.utf8_length(words))
    shortest = np.minimum(length[a], length[b])
    cases = {
        Level.RESPELLED: (month[a] == month[b]) & (shortest == len("2010-01")),
        Level.EXTENDED: (year[a] == year[b]) & (shortest == len("2010")),
        Level.CLOSE: np.abs(day[a] - day[b]).astype(int) <= CLOSE_DAYS,
    }
    return np.select(list(cases.values()), list(cases), Level.DIFFERENT)
