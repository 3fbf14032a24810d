"""How two records compare on one field, as a level."""

from enum import IntEnum

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz.distance import OSA
from rapidfuzz.process import cpdist

from untemplate.engine.arrays import Array, best, compact, label, pack, unpack
from untemplate.engine.merge.match.tokens import TokenVocabulary, tokenise
from untemplate.engine.merge.names import (
    DENSE,
    SLIP_LENGTHS,
    differ_in_subtitle,
    follow_one_pattern,
    has_own_word,
    has_year,
    is_abbreviated,
    is_slip,
    without_lone_remark,
    without_numbers,
)
from untemplate.engine.merge.prepare.records import read_cells
from untemplate.engine.merge.prepare.values import LONGEST_TEXT
from untemplate.engine.merge.store import Parts, Store
from untemplate.engine.values.texts.phones import EXTENSION_MARK
from untemplate.schemas.fields import Field

# A cosine of 1, but for rounding.
SAME_TOKENS = 0.999


class Level(IntEnum):
    MISSING = 0
    EQUAL = 1
    RESPELLED = 2  # a typing slip or another word order; a month and a day in it; a phone with another prefix
    EXTENDED = 3  # one holds the other and little else; a year and a date in it
    SUBTITLED = 4  # names that are equal up to a colon, a dash or a bracket
    PART = 5  # one holds the other and much else
    CLOSE = 6
    SIMILAR = 7  # also dates within a year, and phones that differ in the area code alone
    LOOSE = 8  # also phones of one exchange, as two desks of a firm have
    FAINT = 9
    SAME_CODE = 10  # worded differently, with the same rare number
    RENUMBERED = 11  # alike, but each has a number that the other lacks; a name with a number added
    VARIANT = 12  # names that are equal but for their numbers
    REPLACED = 13  # names that are equal but for a word or two, such as a colour
    SWAPPED = 14  # names that are alike, but each has a word that the other lacks, as in a series
    DIFFERENT = 15


# The least cosine of each level, from CLOSE to FAINT.
COSINES = (0.8, 0.6, 0.4, 0.2)
HOLDS = 0.9  # the share of the shorter value's weight that the longer one must have
MOST_LOST_TOKENS = 1  # the end of a word that was cut short; any more could be a colour or a size
# Two sites often date one event a few weeks apart, and price one thing within a tenth or a quarter.
CLOSE_DAYS, SIMILAR_DAYS = 35, 365
CLOSE_RATIO, SIMILAR_RATIO = 0.9, 0.75
LINE_DIGITS = 4  # the end of a phone number, after its area and exchange
PAIRS_AT_ONCE = 100_000
_AMOUNTS = ("number", "integer", "money", "duration")


def compare_cells(store: Store, field: Field, files: list[str], counted: Parts, pairs: str) -> dict[str, pa.Table]:
    """The level and the similarity, from 0 to 1, of each pair of records."""
    records, sides = np.unique(np.stack(store.arrays([pairs], "left", "right")), return_inverse=True)
    cells = read_cells(store, files, records)
    value = label(cells["cell"].to_numpy()) if field.type == "text" else compact(cells["words"])[0]
    forms = cells.take(best(value))
    (ours, theirs), (a, b) = cells["cell"].to_numpy()[sides], value[sides]
    level = np.where((ours == 0) | (theirs == 0), Level.MISSING, Level.EQUAL).astype(np.int8)
    similarity = level.astype(np.float32)
    # Equal amounts may still be in different currencies.
    unequal = np.flatnonzero((level == Level.EQUAL) & (a != b if field.type == "money" else ours != theirs))
    distinct, pair = np.unique(pack(a[unequal], b[unequal]), return_inverse=True)
    vocabulary, results = TokenVocabulary(store, counted), []
    for start in range(0, len(distinct), PAIRS_AT_ONCE):
        used, sides = np.unique(np.stack(unpack(distinct[start : start + PAIRS_AT_ONCE])), return_inverse=True)
        results.append(_levels(field, forms.take(used), vocabulary, *sides))
    if results:
        level[unequal], similarity[unequal] = (np.concatenate(column)[pair] for column in zip(*results, strict=True))
    return {"levels": pa.table({"level": level, "similarity": similarity})}


def _levels(field: Field, cells: pa.Table, vocabulary: TokenVocabulary, a: Array, b: Array) -> tuple[Array, Array]:
    if not field.many and field.type in (*_AMOUNTS, "date", "datetime"):
        level = (_amount_levels if field.type in _AMOUNTS else _date_levels)(cells["words"].combine_chunks(), a, b)
        return level, (level != Level.MISSING) * (1 - level / Level.DIFFERENT)
    return _Texts(field, cells, vocabulary).compare(a, b)


class _Texts:
    """Unequal cells, compared by their tokens."""

    def __init__(self, field: Field, cells: pa.Table, vocabulary: TokenVocabulary) -> None:
        words, numbers, self.titles = (cells[name].combine_chunks() for name in ("words", "numbers", "title"))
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
        level[cosine > SAME_TOKENS] = Level.RESPELLED
        if self.field.type == "text":
            alike = np.flatnonzero(cosine >= COSINES[-1] / 2)
            level[alike] = self._refine_text(a[alike], b[alike], level[alike])
        elif self.field.type == "id":
            level = np.where(shared > 0, Level.EQUAL, Level.DIFFERENT)
        elif self.field.type == "phone":
            level = self._refine_phones(a, b, level, shared > 0)
        return level, cosine

    def _refine_phones(self, a: Array, b: Array, level: Array, share_local_number: Array) -> Array:
        for row in np.flatnonzero(share_local_number).tolist():
            if not _share_a_line(self.texts[a[row]].as_py(), self.texts[b[row]].as_py()):
                level[row] = max(level[row], Level.SIMILAR)
        exchange = compact(pc.utf8_slice_codeunits(self.texts, 0, -LINE_DIGITS))[0]
        return np.where(~share_local_number & (exchange[a] == exchange[b]), Level.LOOSE, level)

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
            Level.EQUAL: (edits == 0) & (self.lengths[a] < LONGEST_TEXT) & ~only_ours & ~only_theirs,  # but for "the"
            Level.SAME_CODE: same_code & (level >= Level.SIMILAR),
            Level.RENUMBERED: only_ours & only_theirs & (level < Level.DIFFERENT),
            Level.RESPELLED: (edits <= slips) & ~only_ours & ~only_theirs,
        }
        level = np.select(list(cases.values()), list(cases), level)
        if self.field.core:
            numbered = only_ours.astype(int) + only_theirs
            has_numbers = (ours[:, 0] > 0) | (theirs[:, 0] > 0)
            is_reworded = (level <= Level.SAME_CODE) & (edits > np.minimum(slips, 1))
            # Names with little in common matter only if one may be the other cut short.
            initials = compact(pc.utf8_slice_codeunits(self.texts, 0, 1))[0]
            is_reworded &= (level != Level.FAINT) | (initials[a] == initials[b])
            has_title = np.asarray(pc.not_equal(self.titles, ""))
            rows = np.flatnonzero(is_reworded | (numbered > 0) | has_title[a] | has_title[b])
            titles = zip(*(self.titles.take(side[rows]).to_pylist() for side in (a, b)), strict=True)
            for row, both_titles in zip(rows.tolist(), titles, strict=True):
                names = left[row], right[row]
                if has_numbers[row] and (by_numbers := _level_by_numbers(*names, numbered[row])):
                    level[row] = by_numbers
                elif level[row] > Level.RESPELLED and differ_in_subtitle(*names, *both_titles):
                    level[row] = Level.SUBTITLED
                elif is_reworded[row]:
                    level[row] = _level_by_words(*without_lone_remark(*names, *both_titles), level[row])
        return level


def _level_by_numbers(ours: str, theirs: str, numbered: int) -> Level | None:
    """For names that are equal but for numbers. `numbered` is how many of the two have one that the other lacks."""
    if ours == theirs or without_numbers(ours) != without_numbers(theirs):
        return None
    if numbered == 0:
        return Level.RESPELLED  # X and 10
    if numbered == 2:
        return Level.VARIANT
    # Rocky II is not Rocky, but Rocky (1976) is.
    return Level.RENUMBERED if bool(has_year(ours)) == bool(has_year(theirs)) else None


def _level_by_words(ours: str, theirs: str, level: int) -> int:
    if is_abbreviated(ours, theirs) or is_slip(ours, theirs):
        return min(level, Level.EXTENDED)
    is_pattern = follow_one_pattern(ours, theirs)
    if (level >= Level.FAINT and not is_pattern) or not (has_own_word(ours, theirs) and has_own_word(theirs, ours)):
        return level
    return Level.REPLACED if is_pattern else Level.SWAPPED


def _share_a_line(ours: str, theirs: str) -> bool:
    """Whether two cells have one number, perhaps with its area code or its extension left out."""
    numbers, others = ([key.partition(EXTENSION_MARK)[0] for key in cell.splitlines()] for cell in (ours, theirs))
    return any(number.endswith(other) or other.endswith(number) for number in numbers for other in others)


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
        Level.SIMILAR: np.abs(day[a] - day[b]).astype(int) <= SIMILAR_DAYS,
    }
    return np.select(list(cases.values()), list(cases), Level.DIFFERENT)
