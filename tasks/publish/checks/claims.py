"""Finding a claim in text by its wording: all its words, close together, and denied only if the claim itself is."""

import re
from bisect import bisect
from collections.abc import Iterator
from itertools import accumulate, pairwise

from untemplate.engine.values.folding import HAN, fold, has_han, key, words
from untemplate.tasks.publish.checks import wording

# Room for "cures even late-stage lung cancer" or 根治多年的顽固性糖尿病. Two Chinese characters count as a word.
MOST_WORDS_BETWEEN = 4
# Characters before a word in which a denial of it is looked for.
DENIAL_REACH = 120

_SENTENCE_END = re.compile(r"(?<=[。！？；!?;\n])|(?<=\w\w\.)\s")
_INVISIBLE = dict.fromkeys(map(ord, "\xad\u200b\u200c\u200d\u2060\ufeff"))
_LOOKALIKES = str.maketrans("аеорсухіο", "aeopcyxio")  # Cyrillic and Greek
_ENDINGS = ("ing", "ely", "ly", "ed", "es", "e", "s")
_SHORTEST_STEM = 3
_SPACER = r"[\W_]{0,3}"
_WORD = re.compile(rf"[^\W_{HAN}]+")

Span = tuple[int, int]


def plain(text: str) -> str:
    return fold(text.translate(_INVISIBLE)).translate(_LOOKALIKES)


def sentences(text: str) -> Iterator[str]:
    return filter(None, map(str.strip, _SENTENCE_END.split(text)))


def _stem(word: str) -> str:
    for ending in _ENDINGS:
        if word.endswith(ending) and len(word) - len(ending) >= _SHORTEST_STEM and not word.endswith("ss"):
            return _stem(word[:-1]) if ending == "ed" and word.endswith("eed") else word.removesuffix(ending)
    return word.removesuffix("e")


def _spaced(word: str) -> str:
    return _SPACER.join(map(re.escape, word))


def _pattern(word: str) -> str:
    if has_han(word):
        return _spaced(word)
    if word.isdigit():
        return rf"(?<!\d){word}(?!\d)"
    stem = _stem(word) if len(word) > _SHORTEST_STEM else word
    endings = "|".join(map(_spaced, (*_ENDINGS, "eed", "ees", "ee", "eeing")))
    return rf"(?<![a-z]){_spaced(stem)}(?:{_SPACER}(?:{endings}))??(?![a-z])"


def _term(word: str) -> re.Pattern[str]:
    alike = {word}.union(*(group for group in wording.SYNONYMS if _stem(word) in map(_stem, group)))
    return re.compile("|".join(map(_pattern, sorted(alike, key=lambda each: (-len(each), each)))))


def _unbound(word: str) -> list[str]:
    """The dictionary holds 无副作用 as one word, where pages also write 没有任何副作用."""
    rest = word[1:]
    return [word[0], rest] if wording.IS_NEGATOR(word[0]) and len(rest) > 1 and words(rest) == [rest] else [word]


class BannedClaim:
    def __init__(self, text: str) -> None:
        self.text = text
        tokens = [part for word in words(re.sub(r"n['’]t\b", " not", plain(text))) for part in _unbound(word)]
        negators = [token for token in tokens if wording.IS_NEGATOR(token)]
        kept = [token for token in tokens if token not in negators and token not in wording.FILLERS]
        self.is_denial = bool(kept) and len(negators) % 2 == 1
        self.terms = [_term(word) for word in dict.fromkeys(kept or tokens)]
        self.verbatim = re.compile(rf"(?<![a-z\d]){_spaced(key(plain(text)))}(?![a-z\d])")

    def may_be_in(self, folded: str) -> bool:
        return all(term.search(folded) for term in self.terms) or bool(self.verbatim.search(folded))

    def is_made_in(self, sentence: str) -> bool:
        """Whether one sentence, already plain, makes the claim."""
        if any(
            _is_word(sentence, m.span()) and not _denials(sentence, [m.span()]) % 2
            for m in self.verbatim.finditer(sentence)
        ):
            return True
        places = [[m.span() for m in term.finditer(sentence) if _is_word(sentence, m.span())] for term in self.terms]
        for anchor in min(places, key=len):
            spans = sorted({_nearest(each, anchor) for each in places})
            between = " ".join(sentence[a[1] : b[0]] for a, b in pairwise(spans))
            if _length(between) <= MOST_WORDS_BETWEEN and _denials(sentence, spans) % 2 == self.is_denial:
                return True
        return False


def _nearest(spans: list[Span], anchor: Span) -> Span:
    at = bisect(spans, anchor)
    return min(spans[max(at - 1, 0) : at + 1], key=lambda span: max(span[0] - anchor[1], anchor[0] - span[1]))


def _length(text: str) -> float:
    others = [word for word in _WORD.findall(text) if word not in wording.FILLERS]
    return len(others) + len(re.findall(f"[{HAN}]", text)) / 2


def _is_word(sentence: str, span: Span) -> bool:
    """False for characters that only meet across two Chinese words, as 根治 does in 牙根治疗."""
    start, end = span
    if not has_han(sentence[start:end]):
        return True
    before, after = key(sentence[max(start - 4, 0) : start]), key(sentence[end : end + 4])
    found = key(sentence[start:end])
    cuts = {0, *accumulate(map(len, words(before + found + after)))}
    return len(before) in cuts or len(before + found) in cuts


def _denials(sentence: str, spans: list[Span]) -> int:
    count, reached = 0, 0
    for start, end in spans:
        begin = max(reached, start - DENIAL_REACH)
        before = sentence[begin:start]
        if has_han(before[-4:] + sentence[start:end]):
            chain = wording.DENIAL_BEFORE_ZH.search(key(re.split("[,:]", before)[-1]))
            before = chain[0] if chain else ""
        else:
            ends = wording.CLAUSE_END_EN.finditer(sentence, begin, end + DENIAL_REACH)
            begin = max((m.end() for m in ends if m.end() <= start), default=begin)
            before = wording.NO_DENIAL_EN.sub("", sentence[begin:start])
        count += len(wording.NEGATOR.findall(before))
        reached = end
    return count + bool(wording.DENIAL_AFTER.match(sentence, reached))
