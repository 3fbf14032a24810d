"""Cells as sparse rows of tokens, and how rare each token and each number is in a field."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array, vstack

from untemplate.engine.arrays import (
    Array,
    best,
    compact,
    distinct,
    find,
    hash_strings,
    hash_texts,
    label,
    occurrences,
    scramble,
)
from untemplate.engine.merge.prepare.records import read_cells
from untemplate.engine.merge.store import Parts, Store
from untemplate.engine.values.folding import HAN
from untemplate.engine.values.texts.phones import EXTENSION_MARK
from untemplate.schemas.fields import Field

# Grams are hashed to this many tokens; a language has far fewer in use.
GRAM_TOKENS = 1 << 18
VALUES_AT_ONCE = 10_000
# Rarity is counted on this many of a field's cells. A token that none of them has is rare enough.
VOCABULARY_SAMPLE = 50_000
NUMBERS_KEPT = 6
# A number in fewer texts than this is a model or house number rather than a size or a year.
RARE_SHARE = 0.02
LOCAL_PHONE_DIGITS = 7
_SPACE, _END = ord(" "), ord("\n")
_FIRST_HAN = ord(HAN[0])


class Tokens(NamedTuple):
    rows: csr_array
    codes: Array  # a hash for each column


def tokenise(field: Field, words: pa.Array) -> Tokens:
    """Text gives its grams. Any other type gives its values."""
    if field.type == "text":
        spaced = pc.replace_substring_regex(pc.replace_substring_regex(words, f"[{HAN}]", r" \0 "), "  +", " ")
        starts = range(0, len(words) or 1, VALUES_AT_ONCE)
        rows = vstack([_grams(spaced[start : start + VALUES_AT_ONCE].to_pylist()) for start in starts], format="csr")
        used, column = distinct(rows.indices), np.empty(GRAM_TOKENS, np.int32)
        column[used] = np.arange(len(used))
        rows = csr_array((rows.data, column[rows.indices], rows.indptr), shape=(len(words), len(used)))
        return Tokens(rows, used.astype(np.uint64))
    values = pc.split_pattern(words, "\n")
    token, kinds = compact(coarsen(values.flatten(), field.type))
    rows = _token_rows(np.asarray(pc.list_parent_indices(values)), token, (len(words), len(kinds)))
    return Tokens(rows, hash_texts(kinds.to_pylist()))


def coarsen(keys: pa.Array, type: str) -> pa.Array:
    """The part of a value that every site gives."""
    if type == "phone":
        return pc.utf8_slice_codeunits(pc.replace_substring_regex(keys, f"{EXTENSION_MARK}.*", ""), -LOCAL_PHONE_DIGITS)
    if type == "money":
        return pc.replace_substring_regex(keys, " .*", "")
    return pc.utf8_slice_codeunits(keys, 0, 4) if type == "date" else keys


def _grams(texts: list[str]) -> csr_array:
    """The 3-grams within each word. Chinese gives its characters and their pairs."""
    characters = np.frombuffer("".join([f" {text} \n" for text in texts]).encode("utf-32-le"), "<u4").astype(np.uint64)
    first, middle, last = characters[:-2], characters[1:-1], characters[2:]
    within_text = (first != _END) & (middle != _END) & (last != _END)
    kept = within_text & ((middle != _SPACE) | ((first >= _FIRST_HAN) & (last >= _FIRST_HAN)))
    gram = scramble((first << 42 | middle << 21 | last)[kept]) & (GRAM_TOKENS - 1)
    return _token_rows(np.cumsum(first == _END)[kept], gram, (len(texts), GRAM_TOKENS))


def _token_rows(row: Array, token: Array, shape: tuple[int, int]) -> csr_array:
    cells = distinct(row.astype(np.int64) << 32 | token.astype(np.int64))
    starts = np.searchsorted(cells, np.arange(shape[0] + 1) << 32).astype(np.int32)
    return csr_array((np.ones(len(cells), np.float32), cells.astype(np.int32), starts), shape=shape)


def _numbers(numbers: pa.Array) -> tuple[Array, Array]:
    """The row and the hash of each distinct number in each text."""
    lists = pc.split_pattern(numbers, " ")
    is_number = np.asarray(pc.not_equal(lists.flatten(), ""))
    codes = hash_strings(lists.flatten().filter(is_number)) >> 33 | 1
    found = distinct(np.asarray(pc.list_parent_indices(lists), np.uint64)[is_number] << 32 | codes).astype(np.int64)
    return found >> 32, found & 0xFFFFFFFF


def count_vocabulary(store: Store, field: Field, files: list[str]) -> dict[str, pa.Table]:
    """How many of a field's distinct cells have each token and each number. The sample goes by their hashes."""
    [cell] = store.arrays(files, "cell")
    cells = distinct(cell)
    rows = np.flatnonzero((cell != 0) & (cell <= cells[: VOCABULARY_SAMPLE + 1].max(initial=0)))
    sample = read_cells(store, files, rows[best(label(cell[rows]))])
    tokens = tokenise(field, sample["words"].combine_chunks())
    used, counts = np.unique(tokens.codes[tokens.rows.indices] & (GRAM_TOKENS - 1), return_counts=True)
    numbers, holders = np.unique(_numbers(sample["numbers"].combine_chunks())[1], return_counts=True)
    return {
        "size": pa.table({"cells": [len(sample)]}),
        "tokens": pa.table({"token": used, "holders": counts}),
        "numbers": pa.table({"number": numbers, "holders": holders}),
    }


class TokenVocabulary:
    def __init__(self, store: Store, parts: Parts) -> None:
        self.size = int(store.arrays([parts["size"]], "cells")[0][0])
        self.numbers, self.number_holders = store.arrays([parts["numbers"]], "number", "holders")
        self.tokens, self.token_holders = store.arrays([parts["tokens"]], "token", "holders")

    def rarity_of(self, tokens: Tokens) -> Array:
        """Inverse document frequency, kept above zero so that a handful of values can still be compared."""
        holders = np.append(self.token_holders, 1)[find(self.tokens, tokens.codes & (GRAM_TOKENS - 1))]
        return np.asarray(np.log1p((self.size + 10) / (holders + 1)), np.float32)

    def rarest_numbers(self, numbers: pa.Array) -> tuple[Array, Array]:
        """For each text, hashes of its numbers, rarest first and padded with 0, and whether the first is rare."""
        text, code = _numbers(numbers)
        holders = np.append(self.number_holders, 1)[find(self.numbers, code)]
        order = np.lexsort((holders, text))
        text, code, holders, place = text[order], code[order], holders[order], occurrences(text[order])
        kept = place < NUMBERS_KEPT
        rarest, is_rare = np.zeros((len(numbers), NUMBERS_KEPT), np.int32), np.zeros(len(numbers), bool)
        rarest[text[kept], place[kept]] = code[kept]
        is_rare[text[place == 0]] = holders[place == 0] <= max(RARE_SHARE * self.size, 2)
        return rarest, is_rare
