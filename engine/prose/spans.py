"""The spans of a sentence that could be a field's value."""

import logging
from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from untemplate.engine.prose.text import sentences
from untemplate.engine.values import find_spans, typed_key
from untemplate.engine.values.texts.tokens import Token, tokens
from untemplate.schemas.fields import FieldType
from untemplate.schemas.prose import ValueLook

# Values of these types have no spelling of their own to be found by, so the known values give their outline.
OUTLINED_TYPES = ("text", "id")
# The known values are a sample, and others are a little longer.
SPARE_TOKENS = 2
# A longer value is a passage of its own, not a fact within a sentence.
MOST_TOKENS = 24
# Characters of a page's running text. In Chinese this many take a few seconds and 100 MB.
LONGEST_TEXT = 50_000

log = logging.getLogger(__name__)


class Sentence(NamedTuple):
    text: str
    tokens: list[Token]


class Span(NamedTuple):
    first: int  # token
    stop: int  # the token after the last
    start: int  # character
    end: int
    key: str  # equal for two spellings of one value


def tokenised(passages: Iterable[str]) -> list[Sentence]:
    found, room = [], LONGEST_TEXT
    for text in (text for passage in passages for text in sentences(passage)):
        if (room := room - len(text)) < 0:
            log.warning("Facts in prose are read only from the first %d characters of a page's text.", LONGEST_TEXT)
            break
        found.append(Sentence(text, tokens(text)))
    return found


def value_key(value: str, type: FieldType) -> str:
    return "".join(map(_letters, tokens(value))) if type in OUTLINED_TYPES else typed_key(value, type)


def occurrences(sentence: Sentence, keys: Collection[str]) -> Iterator[tuple[int, int]]:
    """The first token and the stop of each place where a text value stands, whatever its punctuation."""
    letters = list(map(_letters, sentence.tokens))
    whole = "".join(letters)
    for key in keys:
        if key and key in whole:
            for first in (at for at, piece in enumerate(letters) if piece and key.startswith(piece)):
                spelled = ""
                for last in range(first, min(first + MOST_TOKENS, len(letters))):
                    if (spelled := spelled + letters[last]) == key:
                        yield first, last + 1
                    if len(spelled) >= len(key):
                        break


def outline_of(known: Iterable[tuple[Sequence[Token], int, int]]) -> ValueLook:
    """From the known values' occurrences, each a sentence's tokens with the first and the stop."""
    longest, openings, closings, marks = 0, set(), set(), set()
    for row, first, stop in known:
        longest = max(longest, stop - first)
        openings.add(_opening(row, first))
        closings.add(_closing(row, stop))
        marks |= {token.text for token in row[first:stop] if _is_mark(token)}
    return ValueLook(
        longest=longest + SPARE_TOKENS,
        openings=tuple(sorted(openings)),
        closings=tuple(sorted(closings)),
        marks=tuple(sorted(marks)),
    )


def spans_of(sentence: Sentence, type: FieldType, outline: ValueLook | None) -> Iterator[Span]:
    row = sentence.tokens
    if outline is None:
        starts, ends = [token.start for token in row], [token.end for token in row]
        for start, end in find_spans(sentence.text, type):
            if key := typed_key(sentence.text[start:end], type):
                yield Span(bisect_left(ends, start + 1), bisect_left(starts, end), start, end, key)
        return
    letters = list(map(_letters, row))
    closes = [_closing(row, stop) in outline.closings for stop in range(1, len(row) + 1)]
    for first in (at for at in range(len(row)) if _opening(row, at) in outline.openings):
        key, length = "", 0
        for last in range(first, min(first + MOST_TOKENS, len(row))):
            token = row[last]
            length += not token.joined or token.is_chinese  # "Pointe-a-Pitre" is no longer than "Paris"
            if length > outline.longest or (_is_mark(token) and token.text not in outline.marks):
                break
            key += letters[last]
            if closes[last]:
                yield Span(first, last + 1, row[first].start, token.end, key)


def _letters(token: Token) -> str:
    return token.text if token.text.isalnum() else "".join(filter(str.isalnum, token.text))


def _is_mark(token: Token) -> bool:
    return not token.joined and not token.text[0].isalnum()


def _kind(token: Token) -> str:
    """The shape's first character: a capital, a small letter, a digit, a Chinese character or a mark."""
    return token.shape[0]


def _opening(row: Sequence[Token], first: int) -> str:
    kind = _kind(row[first])
    return f"…{kind}" if row[first].joined else kind


def _closing(row: Sequence[Token], stop: int) -> str:
    kind = _kind(row[stop - 1])
    return f"{kind}…" if stop < len(row) and row[stop].joined else kind
