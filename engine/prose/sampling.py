"""Choose the pages and sentences that a prose rule is learned from, so that learning takes seconds on any site."""

import zlib
from collections import Counter
from collections.abc import Collection, Sequence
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
from untemplate.schemas.prose import ValueLook

# Of each kind, with known values and without. More add time and little else.
MOST_PAGES = 300
# Chinese, or a value in small letters, has spans at every token. Past this many, further pages are left out.
MOST_SPANS = 50_000
# However long pages are, this many are read.
FEWEST_PAGES = 30
# Past this many tokens of a page, only the sentences that state a known value are learned from.
PAGE_TOKENS = 1_500
# A sentence of the template has taught what it can after this many pages.
MOST_REPEATS = 10


class ProseSample(NamedTuple):
    told: list[ProseExample]  # those with values or rejections
    outline: ValueLook | None
    pages: list[DescribedPage]  # of `told`, and then of unlabelled pages


def sampled(examples: Sequence[ProseExample], field: Field, unlabelled: Sequence[Sequence[str]]) -> ProseSample:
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
    repeats: Counter[str] = Counter()
    for at, example in enumerate([*told, *untold]):
        if spans > MOST_SPANS and at >= FEWEST_PAGES:
            break
        text, known = (texts[at], keys[at]) if at < len(told) else (tokenised(example.passages), set())
        if outline:  # typed values have few spans
            repeats.update({sentence.text for sentence in text})
        text = _trimmed(text, repeats, known, field.type, outline)
        pages.append(describe_page(text, example.name, field.type, outline))
        spans += len(pages[-1].candidates)
    return ProseSample(told[: len(pages)], outline, pages)


def _trimmed(
    text: list[Sentence], repeats: Counter[str], known: Collection[str], type: FieldType, outline: ValueLook | None
) -> list[Sentence]:
    """A sentence that is left out loses its tokens and keeps its place, since places are features."""
    kept, room = [], PAGE_TOKENS
    for sentence in text:
        wanted = room > 0 and repeats[sentence.text] <= MOST_REPEATS
        if wanted or (known and any(span.key in known for span in spans_of(sentence, type, outline))):
            kept.append(sentence)
            room -= len(sentence.tokens)
        else:
            kept.append(sentence._replace(tokens=[]))
    return kept
