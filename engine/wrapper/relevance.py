"""How much a page has to do with the records that are wanted, from 0 to 1."""

import math

from selectolax.lexbor import LexborHTMLParser

from untemplate.engine.page.text import raw_text
from untemplate.engine.values.folding import fold
from untemplate.schemas.wrapper import WrapperSpec

# A page with records is at least this relevant, and one without is at most.
WITH_RECORDS = 0.5
# A page that has not come to the point by here is not about it.
TEXT_FOR_TOPIC = 20_000


def relevance_with_records(spec: WrapperSpec, most_fields: int) -> float:
    """By how many fields its fullest record has."""
    fullest = min(1, most_fields / max(1, len(spec.fields)))
    return round(WITH_RECORDS + (1 - WITH_RECORDS) * fullest, 3)


def relevance_without_records(spec: WrapperSpec, tree: LexborHTMLParser) -> float:
    """By how many of the known records' common words it has."""
    if not spec.topic or tree.body is None:
        return 0.0
    text = fold(raw_text(tree.body, visible=False)[:TEXT_FOR_TOPIC])
    mentioned = sum(word in text for word in spec.topic) / len(spec.topic)
    return round(WITH_RECORDS * math.sqrt(mentioned), 3)
