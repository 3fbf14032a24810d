"""How two records compare on one field, as a level, and how often a value is shared by chance."""

from enum import IntEnum

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz.distance import OSA
from rapidfuzz.process import cpdist

from untemplate.engine.match.arrays import Array, best, encode, number, pack, ranges, unpack
from untemplate.engine.match.records import Column, Records
from untemplate.engine.match.tokens import gram_rows, rarest_numbers, rarity_of_tokens, token_rows
from untemplate.engine.values.folding import HAN, fold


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
    RENUMBERED = 10  # alike, but each has a number that the other lacks
    DIFFERENT = 11


# The least cosine of each level, from CLOSE to FAINT.
COSINES = (0.8, 0.6, 0.4, 0.2)
HOLDS = 0.9  # the share of the shorter value's weight that the longer one must have
MOST_LOST_TOKENS = 1  # the end of a word that was cut short; any more could be a colour or a size
SLIP_LENGTHS = (6, 16)  # from these lengths on, one and two edits are typing slips; a Chinese character is no slip
# Two sites often date one event a few weeks apart, and price one thing within a tenth or a quarter.
CLOSE_DAYS = 35
CLOSE_RATIO, SIMILAR_RATIO = 0.9, 0.75
LOCAL_PHONE_DIGITS = 7
# The start of a long text identifies it as well as the whole.
LONGEST_TEXT = 200
PAIRS_AT_ONCE = 20_000
# How readily different entities are taken to share a value, by type, until the data says more. Other types have 1.
SHARING = {"id": 0.001, "url": 0.1, "phone": 0.1}
CORE_SHARING = 0.1
LEAST_NAMESAKES = 0.02


class Comparer:
    """One field of the records in `rows`, which are numbered from 0 here."""

    def __init__(self, records: Records, column: Column, rows: Array, source: Array) -> None:
        self.field, self.is_core = column.field, column.name in records.core
        # Up to this level two values are one value, sloppily written. Beyond it they contradict each other.
        self.tolerated = Level.EXTENDED if self.field.type != "text" else Level.CLOSE if self.is_core else Level.SIMILAR
        cell = column.cell[rows]
        filled = np.flatnonzero(cell)
        self.value = np.full(len(rows), -1)  # each record's place among the distinct cells
        self.value[filled] = number(cell[filled])
        self.filled = len(filled) + 1
        self.namesakes = np.ones(len(rows))
        sharing = SHARING.get(self.field.type, CORE_SHARING if self.is_core else 1)
        self.namesakes[filled] = _namesakes(source[filled], self.value[filled], sharing)
        self.code_namesakes = np.zeros(len(rows), np.float32)

        facts = np.flatnonzero(column.in_cell)
        examples = rows[filled[best(self.value[filled])]]
        starts, ends = (np.searchsorted(column.record[facts], examples, side) for side in ("left", "right"))
        facts, sizes = facts[ranges(starts, ends - starts)], ends - starts
        if self.field.type == "text":
            spellings = pa.array(
                [fold(text[:LONGEST_TEXT]) for text in records.facts["value"].take(column.row[facts]).to_pylist()]
            )
            lists = pa.ListArray.from_arrays(np.cumsum([0, *sizes], dtype=np.int32), spellings)
            self.texts = pc.utf8_slice_codeunits(pc.binary_join(lists, " "), 0, LONGEST_TEXT)
            self.lengths = np.asarray(pc.utf8_length(pc.replace_substring_regex(self.texts, f"[{HAN}]+", "")))
            self.tokens = gram_rows(self.texts)
            self.numbers, self.has_code = rarest_numbers(self.texts)
            self.code_namesakes[filled] = _namesakes(source[filled], self.numbers[self.value[filled], 0], 1)
        else:
            keys = pa.array(column.keys).take(column.key[facts])
            self.texts = keys.take(np.cumsum(sizes) - sizes)
            token, distinct = encode(_coarsen(keys, self.field.type))
            self.tokens = token_rows(np.repeat(np.arange(len(sizes)), sizes), token, (len(sizes), len(distinct)))
        self.sizes = np.diff(self.tokens.indptr)
        self.rarity = rarity_of_tokens(self.tokens)
        self.mass = self.tokens @ self.rarity**2

    def compare(self, left: Array, right: Array) -> tuple[Array, Array]:
        """The level and the similarity, from 0 to 1, of each pair of records."""
        a, b = self.value[left], self.value[right]
        level = np.where((a < 0) | (b < 0), Level.MISSING, Level.EQUAL).astype(np.int8)
        similarity = level.astype(np.float32)
        unequal = np.flatnonzero((level == Level.EQUAL) & (a != b))
        pairs, pair = np.unique(pack(a[unequal], b[unequal]), return_inverse=True)
        if len(pairs):
            chunks = np.split(pairs, range(PAIRS_AT_ONCE, len(pairs), PAIRS_AT_ONCE))
            levels, similarities = zip(*(self._unequal(*unpack(chunk)) for chunk in chunks), strict=True)
            level[unequal], similarity[unequal] = np.concatenate(levels)[pair], np.concatenate(similarities)[pair]
        return level, similarity

    def _unequal(self, a: Array, b: Array) -> tuple[Array, Array]:
        if not self.field.many and self.field.type in ("date", "number", "money"):
            level = (_date_levels if self.field.type == "date" else _amount_levels)(
                self.texts.take(a), self.texts.take(b)
            )
            return level, 1 - level / Level.DIFFERENT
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
        return np.select(list(cases.values()), list(cases), level)


def _namesakes(source: Array, value: Array, sharing: float) -> Array:
    """For each record, how many other entities have its value. Only repeats within a source are evidence."""
    listing = number(value, source)
    counts = np.bincount(listing)
    repeats = np.bincount(value[best(listing)], counts - 1)
    # Good-Turing: values seen twice show how often one that was seen once will come again.
    unseen = (2 * np.sum(counts == 2) + sharing) / (np.sum(counts == 1) + 1)
    return np.asarray(repeats[value] + np.clip(unseen, LEAST_NAMESAKES * sharing, 1))


def _coarsen(keys: pa.Array, type: str) -> pa.Array:
    """The part of a value that every site gives."""
    if type == "phone":
        return pc.utf8_slice_codeunits(keys, -LOCAL_PHONE_DIGITS)
    return pc.utf8_slice_codeunits(keys, 0, 4) if type == "date" else keys


def _amount_levels(left: pa.Array, right: pa.Array) -> Array:
    a, b = (np.asarray(side.cast(pa.float64())) for side in (left, right))
    ratio = 1 - np.abs(a - b) / np.maximum(np.abs(a), np.abs(b))
    return np.select([ratio >= CLOSE_RATIO, ratio >= SIMILAR_RATIO], [Level.CLOSE, Level.SIMILAR], Level.DIFFERENT)


def _date_levels(left: pa.Array, right: pa.Array) -> Array:
    a, b = (np.asarray(side).astype("datetime64[D]") for side in (left, right))
    shortest = np.minimum(np.asarray(pc.utf8_length(left)), np.asarray(pc.utf8_length(right)))
    same_year, same_month = (a.astype(unit) == b.astype(unit) for unit in ("datetime64[Y]", "datetime64[M]"))
    cases = {
        Level.RESPELLED: same_month & (shortest == len("2010-01")),
        Level.EXTENDED: same_year & (shortest == len("2010")),
        Level.CLOSE: np.abs(a - b).astype(int) <= CLOSE_DAYS,
    }
    return np.select(list(cases.values()), list(cases), Level.DIFFERENT)
