"""A sentence as tokens that keep their place, their shape and the punctuation between them."""

from functools import lru_cache
from typing import NamedTuple

import regex

from untemplate.engine.values.folding import HAN, fold

CAPITALISED, UPPER, LOWER, NUMBER, YEAR = "Aa", "AA", "a", "9", "9999"

_LETTER = rf"[[\p{{L}}\p{{M}}]--[{HAN}]]"
# An initial keeps its full stop, so that "St." and "Litt.D." end where they should.
_TOKEN = regex.compile(rf"([{HAN}]+)|[A-Z][a-z]?\.|[A-Z][a-z]+\.(?=[A-Z]\.)|\d+(?:[.,]\d+)*|{_LETTER}+|\S", regex.V1)
_JOINERS = frozenset("-'’")


class Token(NamedTuple):
    """A word, number or mark. In Chinese it is one character, since a value may end inside a dictionary word."""

    start: int
    end: int
    text: str  # folded
    word: str  # folded; in Chinese, the word that the character is part of
    shape: str  # one of the shapes above, the mark itself, or a Chinese word's part of speech after 字
    joined: bool  # it goes on with the word before it, as "-" and "Paul" do in "Jean-Paul"

    @property
    def is_chinese(self) -> bool:
        return self.shape[0] == "字"


def tokens(sentence: str) -> list[Token]:
    found: list[Token] = []
    for match in _TOKEN.finditer(sentence):
        if match[1]:
            found += _characters(match[1], match.start())
            continue
        text, shape = _folded_and_shape(match[0])
        joined = False
        if found and (last := found[-1]).end == match.start() and not last.is_chinese:
            if text in _JOINERS:
                joined = last.text[0].isalnum() and sentence[match.end() : match.end() + 1].isalnum()
            else:
                joined = text[0].isalnum() and (last.joined or last.text[0].isalnum())
        found.append(Token(match.start(), match.end(), text, text, shape, joined))
    return found


@lru_cache(maxsize=65536)
def _folded_and_shape(text: str) -> tuple[str, str]:
    folded = fold(text) or text
    if text[0].isdigit():
        return folded, YEAR if len(text) == len(YEAR) and text.isdigit() else NUMBER
    if not text[0].isalpha():
        return folded, folded
    return folded, UPPER if text.isupper() else CAPITALISED if text[0].isupper() else LOWER


def _characters(run: str, start: int) -> list[Token]:
    import rjieba  # its dictionary takes a moment to load, and most projects never need it

    folded = fold(run)
    found: list[Token] = []
    for word, tag in rjieba.tag(folded if len(folded) == len(run) else run):
        for place, character in enumerate(word):
            at = start + len(found)
            found.append(Token(at, at + 1, character, word, f"字{tag}", place > 0))
    return found
