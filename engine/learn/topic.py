"""The words that say what a project is about, for the relevance of pages without records."""

from collections import Counter
from collections.abc import Sequence

from untemplate.engine.learn.seeds.forms import bag
from untemplate.engine.values.folding import has_han, words
from untemplate.schemas.fields import Fields
from untemplate.schemas.records import Seed

TOPIC_WORDS, TOPIC_SEEDS = 60, 2_000


def topic_words(seeds: Sequence[Seed], fields: Fields) -> tuple[str, ...]:
    some = seeds[:: len(seeds) // TOPIC_SEEDS + 1]
    counts = Counter(
        w for seed in some for w in frozenset().union(*(bag(v) for vs in seed.values.values() for v in vs))
    )
    counts.update(
        {word: len(some) for name, field in fields.items() for word in words(" ".join((name, *field.aliases)))}
    )
    # Short words are in every text.
    telling = [word for word in counts if word.isalpha() and len(word) > (1 if has_han(word) else 4)]
    return tuple(sorted(telling, key=lambda word: (-counts[word], word))[:TOPIC_WORDS])
