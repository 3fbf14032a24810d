"""One spelling for text that people would call the same, and its words."""

import re
import unicodedata
from functools import cache

import opencc

HAN = "\u3400-\u9fff\uf900-\ufaff"
has_han = re.compile(f"[{HAN}]").search
_ACCENTS = re.compile("[\u0300-\u036f]")
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
# Digits part from letters, so that "SD1300IS" and "SD1300 IS" have the same words.
_RUNS = re.compile(rf"[{HAN}]+|\d+|[^\W\d_{HAN}]+")


@cache
def _simplifier() -> opencc.OpenCC:
    return opencc.OpenCC("t2s")


def fold(text: str) -> str:
    """Lower case, without accents or full-width forms, in Simplified script."""
    if text.isascii():
        return text.lower()
    text = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text))).casefold()
    return str(_simplifier().convert(text)) if has_han(text) else text


def key(text: str) -> str:
    """The folded letters and digits alone: equal keys are equal values."""
    return _NOT_ALPHANUMERIC.sub("", fold(text))


def words(text: str) -> list[str]:
    """The folded words and numbers, with Chinese segmented."""
    folded = fold(text)
    runs: list[str] = _RUNS.findall(folded)
    if folded.isascii() or not has_han(folded):
        return runs
    import rjieba  # its dictionary takes a moment to load, and most projects never need it

    return [word for run in runs for word in (rjieba.cut(run) if has_han(run) else [run])]
