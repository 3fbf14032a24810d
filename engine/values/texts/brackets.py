"""Cutting a text without leaving half of a pair of brackets."""

import re

from untemplate.engine.values.notation import Span

_OPENER_OF = dict(zip(")]）】》", "([（【《", strict=True))
_BRACKET = re.compile(r"[()\[\]（）【】《》]")


def whole_brackets(text: str, start: int, end: int) -> Span:
    """The span, moved so that it holds both brackets of a pair or neither.

    A bracket just outside is taken in, as in "(415) 555-1000". Otherwise the bracketed part is left out.
    """
    if not _BRACKET.search(text, start, end):
        return start, end
    for opener, closer in bracket_pairs(text):
        if opener < start <= closer < end:
            if text[opener + 1 : start].strip():
                has_more = any(map(str.isalnum, text[start:closer]))
                start, end = (start, closer) if has_more else (closer + 1, end)
            else:
                start, end = (opener, end) if text[closer + 1 : end].strip() else (start, closer)
        elif start <= opener < end <= closer:
            if not text[start:opener].strip():
                start = opener + 1
            else:
                end = opener if text[end:closer].strip() else closer + 1
    return start, end


def bracket_pairs(text: str) -> list[Span]:
    """The places of each pair, inner pairs first."""
    pairs: list[Span] = []
    waiting: list[int] = []
    for found in _BRACKET.finditer(text):
        if found[0] not in _OPENER_OF:
            waiting.append(found.start())
        elif waiting and text[waiting[-1]] == _OPENER_OF[found[0]]:
            pairs.append((waiting.pop(), found.start()))
    return pairs
