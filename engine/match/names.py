"""The numbers in a name. They are few of its characters, but 15 mg is not 1.5 mg and part II is not part III."""

import re
from collections.abc import Iterator, Sequence

# A number this long is a code by itself. A shorter one is only with the letters that touch it, as in LX3.
LONG_NUMBER, CODE_LETTERS = 3, 2

_COUNTING = "one two three four five six seven eight nine ten eleven twelve"
_ORDINAL = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_ONES = ("i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x")
_ROMAN = " ".join(tens + ones for tens in ("", "x", "xx") for ones in _ONES)
_SPELT = {word: str(n) for row in (_COUNTING, _ORDINAL, _ROMAN) for n, word in enumerate(row.split(), 1)}
_HAN_DIGITS, _HAN_POWERS = "〇一二三四五六七八九", {"十": 10, "百": 100}
_HAN_NUMBERS = re.compile(f"[{_HAN_DIGITS}十][{_HAN_DIGITS}十百]*").findall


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


def _han_number(numeral: str) -> str:
    total = digits = 0
    for character in numeral:
        if character in _HAN_POWERS:
            total, digits = total + (digits or 1) * _HAN_POWERS[character], 0
        else:
            digits = digits * 10 + _HAN_DIGITS.index(character)
    return str(total + digits)
