"""Choose the pages and sentences that a prose rule is learned from, so that learning takes seconds on any site."""

import zlib
from collections.abc import Collection, Sequence
from itertools import accumulate
from typing import NamedTuple

from untemplate.engine.prose.cases import ProseExample
from untemplate.engine.prose.features import DescribedPage, describe_page
from untemplate.engine.prose.spans import (
    OUTLINED_TYPES,
    Sentence,
    occurrences,
    outline_of,
    spans_of,
    tokenised,
    value_key,
)
from untemplate.schemas.fields import Field, FieldType
from untemplate.schemas.prose import Outline

# Of each kind, with known values and without. More add time and little else.
MOST_PAGES = 300
# Chinese, or a value in small letters, has spans at every token. Past this many, further pages are left out.
MOST_SPANS = 50_000
# However long pages are, this many are read.
FEWEST_PAGES = 30
# Past this many tokens of a page, only the sentences that state a known value are learned from.
PAGE_TOKENS = 1_500


class Sample(NamedTuple):
    told: list[ProseExample]  # those with values or rejections
    outline: Outline | None
    pages: list[DescribedPage]  # of `told`, and then of unlabelled pages


def sampled(examples: Sequence[ProseExample], field: Field, unlabelled: Sequence[Sequence[str]]) -> Sample:
    seen = {tuple(each.passages) for each in examples}
    everything = [*examples, *(ProseExample(passages) for passages in unlabelled if tuple(passages) not in seen)]
    # Reviewed pages come first, and the order given does not matter.
    everything.sort(key=lambda each: (not each.rejected, zlib.crc32(ascii([*map(list, each)]).encode())))
    told = [each for each in everything if each.values or each.rejected][:MOST_PAGES]
    untold = [each for each in everything if not (each.values or each.rejected)][:MOST_PAGES]

    texts = [tokenised(each.passages) for each in told]
    keys = [{value_key(value, field.type) for value in (*each.values, *each.rejected)} for each in told]
    outline = None
    if field.type in OUTLINED_TYPES:
        outline = outline_of(
            (sentence.tokens, first, stop)
            for each, text in zip(told, texts, strict=True)
            for known in [{value_key(value, field.type) for value in each.values}]
            for sentence in text
            for first, stop in occurrences(sentence, known)
        )
    pages: list[DescribedPage] = []
    spans = 0
    for at, example in enumerate([*told, *untold]):
        if spans > MOST_SPANS and at >= FEWEST_PAGES:
            break
        text, known = (texts[at], keys[at]) if at < len(told) else (tokenised(example.passages), set())
        pages.append(describe_page(_trimmed(text, known, field.type, outline), example.name, field.type, outline))
        spans += len(pages[-1].candidates)
    return Sample(told[: len(pages)], outline, pages)


def _trimmed(text: list[Sentence], known: Collection[str], type: FieldType, outline: Outline | None) -> list[Sentence]:
    return [
        sentence
        for sentence, so_far in zip(text, accumulate(len(sentence.tokens) for sentence in text), strict=True)
        if so_far <= PAGE_TOKENS or (known and any(span.key in known for span in spans_of(sentence, type, outline)))
    ]
