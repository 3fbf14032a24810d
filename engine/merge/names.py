"""Small differences between names that matter: 15 mg is not 1.5 mg, nor a guide to Ireland one to Iceland."""

import re
from collections.abc import Iterator, Sequence

from rapidfuzz.distance import OSA

from untemplate.engine.values.folding import HAN, has_han

# A number this long is a code by itself. A shorter one is only with the letters that touch it, as in LX3.
LONG_NUMBER, CODE_LETTERS = 3, 2

# From these lengths on, one and two edits are typing slips.
SLIP_LENGTHS = (6, 16)
# In Indic, South-East Asian and East Asian scripts, one other character or vowel mark makes another word, not a slip.
DENSE = f"\u0900-\u109f\u1780-\u17ff\u3040-\u30ff\uac00-\ud7af{HAN}"
is_dense = re.compile(f"[{DENSE}]").search
# Shorter words are mostly articles, prepositions and initials.
LEAST_WORD = 4

# Sites add and drop these freely: "The University of Texas at Austin" is "University of Texas, Austin".
_LINKING = frozenset({"the", "and", "of", "at", "de", "du", "des", "et", "del", "und", "der"})
_SHORTENED = {"saint": "st", "street": "st", "mount": "mt"}

_COUNTING = "one two three four five six seven eight nine ten eleven twelve"
_ORDINAL = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_ONES = ("i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x")
_ROMAN = " ".join(tens + ones for tens in ("", "x", "xx") for ones in _ONES)
_SPELT = {word: str(n) for row in (_COUNTING, _ORDINAL, _ROMAN) for n, word in enumerate(row.split(), 1)}
_HAN_DIGITS, _HAN_POWERS = "〇一二三四五六七八九", {"十": 10, "百": 100}
_NUMBER_CHARACTERS = re.compile(f"[-+#./0-9{_HAN_DIGITS}十百]")
has_year = re.compile(r"\b(?:1[89]|20)\d\d\b").search
_HAN_NUMBERS = re.compile(f"[{_HAN_DIGITS}十][{_HAN_DIGITS}十百]*").findall


def telling_words(words: Sequence[str]) -> list[str]:
    """The words by which a text is compared. The last always counts."""
    kept = [_SHORTENED.get(word, word) for word in words[:-1] if word not in _LINKING]
    return kept + [_SHORTENED.get(word, word) for word in words[-1:]]


def numbers_in(words: Sequence[str], folded: str) -> Iterator[str]:
    """Each number or code among the words of a folded text, with numerals as digits."""
    for place, word in enumerate(words):
        is_last = 0 < place == len(words) - 1
        if word in _SPELT and (len(word) > 1 or is_last):
            yield _SPELT[word]
        elif not word.isascii():
            yield from map(_han_number, _HAN_NUMBERS(word))
        elif word.isalpha():
            if is_last and len(word) == 1 and f" {word}" in folded:  # Vitamin C
                yield word
        else:  # digits, or signs as in C++
            before = words[place - 1] if place else ""
            is_coded = len(word) < LONG_NUMBER and before.isascii() and before.isalpha() and before + word in folded
            yield before[-CODE_LETTERS:] + word if is_coded else word.lstrip("0") or "0"


def without_numbers(name: str) -> list[str]:
    words = name.split()
    kept = [word for word in words[:-1] if word not in _SPELT or len(word) == 1]
    kept += [
        word for word in words[-1:] if len(words) == 1 or (word not in _SPELT and (len(word) > 1 or is_dense(word)))
    ]
    return _NUMBER_CHARACTERS.sub("", " ".join(kept)).split()


def has_own_word(name: str, other: str) -> bool:
    """Whether a name has a word that the other lacks, even with a slip, abbreviated or run together."""
    theirs = other.split()
    joined = "".join(theirs)
    return any(
        word not in joined
        and (is_dense(word) or (len(word) >= LEAST_WORD and word.isalpha()))
        and word not in _SPELT
        and not any(_stands_for(word, one) for one in theirs)
        for word in name.split()
    )


def _stands_for(word: str, other: str) -> bool:
    short, long = sorted((word, other), key=len)
    letters = iter(long)
    is_abbreviation = short[0] == long[0] and all(letter in letters for letter in short)
    if is_dense(word):
        return is_abbreviation and bool(has_han(word))
    return is_abbreviation or (len(long) >= SLIP_LENGTHS[0] - 1 and OSA.distance(word, other) <= 1)


def _han_number(numeral: str) -> str:
    total = digits = 0
    for character in numeral:
        if character in _HAN_POWERS:
            total, digits = total + (digits or 1) * _HAN_POWERS[character], 0
        else:
            digits = digits * 10 + _HAN_DIGITS.index(character)
    return str(total + digits)
