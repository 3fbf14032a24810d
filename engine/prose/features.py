"""What describes a span: the words before it, the span itself, and the words after it.

Features are named `kind=text`. No kind belongs to a language or a subject; the known facts give them their weights.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from untemplate.engine.prose.spans import Sentence, Span, spans_of
from untemplate.engine.values.texts.tokens import LOWER, Token, tokens
from untemplate.schemas.fields import FieldType
from untemplate.schemas.prose import ValueLook

# Words this close to a span count more than the rest of its sentence.
NEAR_WORDS = 4
NAME, EDGE = "<name>", "<edge>"
PAUSES = frozenset(",;")

Features = list[str]


class CandidateSpan(NamedTuple):
    sentence: int
    clause: int  # counted over the page
    span: Span
    parts: tuple[int, int, int]  # its features before, inside and after


@dataclass
class DescribedPage:
    """Spans that start or end at the same token share a part, which is described and scored once."""

    sentences: Sequence[Sentence]
    candidates: list[CandidateSpan] = field(default_factory=list)
    parts: list[Features] = field(default_factory=list)

    def add_part(self, features: Features) -> int:
        self.parts.append(list(dict.fromkeys(features)))
        return len(self.parts) - 1


def describe_page(
    sentences: Sequence[Sentence], name: str, type: FieldType, outline: ValueLook | None
) -> DescribedPage:
    page, clause = DescribedPage(sentences), 0
    own_name = tokens(name)
    for number, sentence in enumerate(sentences):
        row = sentence.tokens
        named = _named(row, own_name)
        view = [_seen_from_afar(token, is_name) for token, is_name in zip(row, named, strict=True)]
        backwards, view_backwards = row[::-1], view[::-1]
        clauses = [clause := clause + (at == 0 or token.text in PAUSES) for at, token in enumerate(row)]
        before: dict[int, int] = {}
        after: dict[int, int] = {}
        for span in spans_of(sentence, type, outline):
            first, stop = span.first, span.stop
            if first not in before:
                back = len(row) - first
                features = _side("before", row[first], backwards[back:], view_backwards[back:])
                if row[first].joined:
                    features.append("cuts=before")
                features += [f"sentence={min(number, 2)}", "any"]
                before[first] = page.add_part(features)
            if stop not in after:
                features = _side("after", row[stop - 1], row[stop:], view[stop:])
                if stop < len(row) and row[stop].joined:
                    features.append("cuts=after")
                after[stop] = page.add_part(features)
            inside = _inside(row[first:stop], any(named[first:stop]))
            if outline is None:
                inside.append(f"order={min(len(page.candidates), 2)}")
            parts = (before[first], page.add_part(inside), after[stop])
            page.candidates.append(CandidateSpan(number, clauses[first], span, parts))
    return page


def _named(row: Sequence[Token], name: Sequence[Token]) -> list[bool]:
    """Which tokens mention the record: any capitalised word of its name, or in Chinese the whole name."""
    words = {token.text for token in name if token.shape[0] == "A"}
    named = [token.shape[0] == "A" and token.text in words for token in row]
    whole, texts = [token.text for token in name], [token.text for token in row]
    for at, text in enumerate(texts):
        if whole and text == whole[0] and texts[at : at + len(whole)] == whole:
            named[at : at + len(whole)] = [True] * len(whole)
    return named


def _seen_from_afar(token: Token, is_name: bool) -> str:
    """Numbers and names differ from page to page, so only their kind is kept."""
    return NAME if is_name else token.shape if token.text[0].isdigit() else token.text


def _side(side: str, edge: Token, row: Sequence[Token], view: Sequence[str]) -> Features:
    """The context on one side of a span. `row` and `view` run outwards from the span's `edge`."""
    close = [*(text for text, _ in groupby(view[:6])), EDGE]
    shapes = [*(token.shape for token in row[:2]), EDGE]
    features = [f"{side}{n}={' '.join(close[:n])}" for n in (1, 2, 3) if n <= len(close)]
    features += [
        f"{side}-shape={shapes[0]}",
        f"{side}-shapes={' '.join(shapes[:2])}",
        f"{side}-border={edge.shape[0]} {shapes[0][0]}",
        f"{side}-edge={_seen_from_afar(edge, False)}",
        f"{side}-edge-shape={edge.shape}",
    ]
    # "died on 3 May 1894 in" reads as "died on in" once names, numbers and marks are left out.
    words: list[str] = []
    in_clause = True
    for at, (token, text) in enumerate(zip(row, view, strict=True)):
        in_clause = in_clause and text not in PAUSES
        opens_sentence = side == "before" and at == len(row) - 1
        if text != NAME and (token.shape == LOWER or token.is_chinese or (opens_sentence and text.isalpha())):
            if len(words) < NEAR_WORDS:
                features += [f"{side}-near={text}", f"{side}-near={token.word}"]
            if in_clause:
                features += [f"clause={text}", f"clause={token.word}"]
            features += [f"{side}-far={token.word}", f"far={token.word}"]
            words.append(text)
    words.append(EDGE)
    return features + [f"{side}-words{n}={' '.join(words[:n])}" for n in (1, 2) if n <= len(words)]


def _inside(row: Sequence[Token], is_name: bool) -> Features:
    texts = [_seen_from_afar(token, False) for token in row]
    shapes = [shape for shape, _ in groupby(token.shape for token in row)]
    return [
        f"value={' '.join(texts)}",
        f"length={len(row)}",
        f"shapes={' '.join(shapes)}",
        *(f"holds={text}" for text in texts),
        *(f"holds-shape={shape}" for shape in shapes),
        *(["own-name"] if is_name else []),
    ]
