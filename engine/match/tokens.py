"""Values as sparse rows of tokens, each token weighted by its rarity."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array, vstack

from untemplate.engine.match.arrays import Array, encode, occurrences, scramble
from untemplate.engine.values.folding import HAN

# Grams are hashed to this many tokens; a language has far fewer in use.
GRAM_TOKENS = 1 << 18
VALUES_AT_ONCE = 10_000
NUMBERS_KEPT = 6
# A number in fewer texts than this is a model or house number rather than a size or a year.
RARE_SHARE = 0.02
_SPACE, _END = ord(" "), ord("\n")
_FIRST_HAN = ord(HAN[0])


def gram_rows(texts: pa.Array) -> csr_array:
    """The 3-grams within each word of folded texts. Chinese gives its characters and their pairs."""
    spaced = pc.replace_substring_regex(texts, f"[{HAN}]", r" \0 ")
    words = pc.replace_substring_regex(spaced, r"[^\pL\pN\pM]+", " ")
    parts = [
        _grams(words[start : start + VALUES_AT_ONCE].to_pylist()) for start in range(0, len(words), VALUES_AT_ONCE)
    ]
    return vstack(parts, format="csr")


def _grams(texts: list[str]) -> csr_array:
    characters = np.frombuffer("".join([f" {text} \n" for text in texts]).encode("utf-32-le"), "<u4").astype(np.uint64)
    first, middle, last = characters[:-2], characters[1:-1], characters[2:]
    within_text = (first != _END) & (middle != _END) & (last != _END)
    kept = within_text & ((middle != _SPACE) | ((first >= _FIRST_HAN) & (last >= _FIRST_HAN)))
    gram = scramble((first << 42 | middle << 21 | last)[kept]) % GRAM_TOKENS
    return token_rows(np.cumsum(first == _END)[kept], gram, (len(texts), GRAM_TOKENS))


def token_rows(row: Array, token: Array, shape: tuple[int, int]) -> csr_array:
    cells = np.sort(row.astype(np.int64) << 32 | token.astype(np.int64))
    cells = cells[np.diff(cells, prepend=-1) != 0]
    starts = np.searchsorted(cells, np.arange(shape[0] + 1) << 32).astype(np.int32)
    return csr_array((np.ones(len(cells), np.float32), cells.astype(np.int32), starts), shape=shape)


def rarity_of_tokens(rows: csr_array) -> Array:
    """Inverse document frequency, kept above zero so that a handful of values can still be compared."""
    holders = np.zeros(rows.shape[1])
    np.add.at(holders, rows.indices, 1.0)
    return np.asarray(np.log1p((rows.shape[0] + 10) / (holders + 1)), np.float32)


def rarest_numbers(texts: pa.Array) -> tuple[Array, Array]:
    """For each text, codes of its rarest numbers, rarest first and padded with 0, and whether the first is rare."""
    # A last letter or Roman numeral numbers a thing too: "Vitamin C", "Part II".
    marked = pc.replace_substring_regex(
        texts, r"(?s)\D*?(?:([a-z]{0,2}[0-9]+|[一二三四五六七八九十]+)|\s([a-z]|[ivx]+)\W*$|$)", r"\1\2|"
    )
    parts = pc.split_pattern(marked, "|")
    # A short number is a code only with its letters, as in "LX3". A long one is, however its letters are attached.
    found = pc.replace_substring_regex(parts.flatten(), r"^[a-z]+([0-9]{3,})$", r"\1")
    code, _ = encode(pa.concat_arrays([pa.array([""]), pc.utf8_ltrim(found, "0")]))
    text, code = np.asarray(pc.list_parent_indices(parts))[code[1:] > 0], code[code > 0]
    holders = np.bincount(code, minlength=1)
    order = np.lexsort((code, holders[code], text))
    place = occurrences(text[order])
    kept = place < NUMBERS_KEPT
    numbers = np.zeros((len(texts), NUMBERS_KEPT), np.int32)
    numbers[text[order][kept], place[kept]] = code[order][kept]
    return numbers, (numbers[:, 0] > 0) & (holders[numbers[:, 0]] <= max(RARE_SHARE * len(texts), 2))
