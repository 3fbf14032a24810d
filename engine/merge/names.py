"""Small differences between names that matter: 15 mg is not 1.5 mg, nor a guide to Ireland one to Iceland."""

import re
from collections.abc import Iterator, Sequence
from os.path import commonprefix

from rapidfuzz.distance import OSA

from untemplate.engine.values.amounts.numbers import han_number
from untemplate.engine.values.folding import HAN, has_han, tokens

# A number this long is a code by itself. A shorter one is only with the letters that touch it, as in LX3.
LONG_NUMBER, CODE_LETTERS = 3, 2

# From these lengths on, one and two edits are typing slips.
SLIP_LENGTHS = (6, 16)
# In Indic, South-East Asian and East Asian scripts, one other character or vowel mark makes another word, not a slip.
DENSE = f"\u0900-\u109f\u1780-\u17ff\u3040-\u30ff\uac00-\ud7af{HAN}"
is_dense = re.compile(f"[{DENSE}]").search
# Shorter words are mostly articles, prepositions and initials.
LEAST_WORD = 3
# Names that start and end alike, in this share of their words, follow one pattern. The rest tells them apart.
PATTERN_SHARE = 0.66
# Where a subtitle, or a remark such as "(Paperback)", starts.
_SUBTITLE = re.compile(r"(?<=.{2})(?:: |[(\[【]| [-–—|] )|(?<=[^\x00-\x7f]):").search
_REMARK = "!"
_SHORT_REMARK = re.compile(r"[(\[【]\S+(?: \S+)?[)\]】]").match

# Sites add and drop these freely: "The University of Texas at Austin" is "University of Texas, Austin".
_LINKING = frozenset({"the", "and", "of", "at", "de", "du", "des", "et", "del", "und", "der"})
_SHORTENED = {"saint": "st", "street": "st", "mount": "mt"}

_COUNTING = "one two three four five six seven eight nine ten eleven twelve"
_ORDINAL = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_ONES = ("i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x")
_ROMAN = " ".join(tens + ones for tens in ("", "x", "xx") for ones in _ONES)
_SPELT = {word: str(n) for row in (_COUNTING, _ORDINAL, _ROMAN) for n, word in enumerate(row.split(), 1)}
_HAN_DIGITS = "〇一二三四五六七八九"
_NUMBER_CHARACTERS = re.compile(f"[-+#./0-9{_HAN_DIGITS}十百]")
_DIGITS = re.compile(r"\d+").findall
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
            yield from (str(han_number(numeral)) for numeral in _HAN_NUMBERS(word))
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


def main_title(folded: str) -> str:
    """A character for the sort of a name's subtitle, and then the words before it. Empty if there is no subtitle."""
    if not (mark := _SUBTITLE(folded)):
        return ""
    sort = _REMARK if _SHORT_REMARK(folded, mark.start()) else mark[0].strip()
    return sort + " ".join(telling_words(tokens(folded[: mark.start()])))


def differ_in_subtitle(ours: str, theirs: str, our_title: str, their_title: str) -> bool:
    """Whether two names, each with its `main_title`, have one title and add different sorts of thing, or nothing.

    Two subtitles of one sort, such as "(Red)" and "(Blue)", rather tell things apart.
    """
    return our_title[:1] != their_title[:1] and (our_title[1:] or ours) == (their_title[1:] or theirs)


def without_lone_remark(ours: str, theirs: str, our_title: str, their_title: str) -> tuple[str, str]:
    """Two names without a short remark that only one of them has. It cannot be what tells them apart."""
    if our_title.startswith(_REMARK) == their_title.startswith(_REMARK):
        return ours, theirs
    return (our_title[1:], theirs) if our_title.startswith(_REMARK) else (ours, their_title[1:])


def is_slip(ours: str, theirs: str) -> bool:
    """Whether two names differ in one letter. Another digit is no slip."""
    if len(ours) < SLIP_LENGTHS[0] or is_dense(ours) or _DIGITS(ours) != _DIGITS(theirs):
        return False
    return bool(OSA.distance(ours, theirs, score_cutoff=1) <= 1)


def is_abbreviated(ours: str, theirs: str) -> bool:
    """Whether two names are equal but for words that one cuts short, as in Art's Deli and Art's Delicatessen."""
    words, others = ours.split(), theirs.split()
    if len(words) != len(others) or is_dense(ours):
        return False
    differing = [sorted(pair, key=len) for pair in zip(words, others, strict=True) if pair[0] != pair[1]]
    return len(differing) < len(words) and all(long.isalpha() and long.startswith(short) for short, long in differing)


def follow_one_pattern(ours: str, theirs: str) -> bool:
    words, others = ours.split(), theirs.split()
    if words[:1] != others[:1] and words[-1:] != others[-1:]:
        return False
    start, end = len(commonprefix([words, others])), len(commonprefix([words[::-1], others[::-1]]))
    return start + end >= PATTERN_SHARE * max(len(words), len(others))


def has_own_word(name: str, other: str) -> bool:
    """Whether a name has a word that the other lacks, even with a slip, abbreviated or run together."""
    ours, theirs = name.split(), other.split()
    joined, unmatched = "".join(theirs), [word for word in theirs if word not in ours]
    for place, word in enumerate(ours):
        if word in theirs or word in _SPELT:
            continue
        if is_dense(word):
            is_there = word in joined or any(_stands_for(word, other) for other in theirs)
        elif len(word) >= LEAST_WORD and word.isalpha():
            is_there = _is_run_together(ours, place, theirs) or any(_stands_for(word, other) for other in unmatched)
        else:
            continue
        if not is_there:
            return True
    return False


def _is_run_together(ours: list[str], place: int, theirs: list[str]) -> bool:
    """Whether a word is several of the other name's, or makes one of those with a neighbour."""
    word, joined = ours[place], "".join(theirs)
    if word not in joined:
        return False
    before, after = "".join(ours[max(place - 1, 0) : place]), "".join(ours[place + 1 : place + 2])
    return not any(word in other for other in theirs) or any(
        other.startswith(word + after) or (before and before + word in other) for other in theirs
    )


def _stands_for(word: str, other: str) -> bool:
    short, long = sorted((word, other), key=len)
    letters = iter(long)
    is_abbreviation = short[0] == long[0] and all(letter in letters for letter in short)
    if is_dense(word):
        return is_abbreviation and bool(has_han(word))
    return is_abbreviation or (len(long) >= SLIP_LENGTHS[0] - 1 and OSA.distance(word, other) <= 1)
