"""Cluster the terms of parameters into concepts: terms that come together, such as city, state and zip."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from itertools import permutations

# One term is tied to another when the other is in at least this share of the inputs and outputs that have it.
LEAST_CONFIDENCE = 0.5
# Terms that met in fewer inputs and outputs may have met by chance.
LEAST_SUPPORT = 2


def cluster_terms(sides: Iterable[Collection[str]]) -> list[tuple[str, ...]]:
    """Each side is the terms of one operation's inputs, or of its outputs.

    As in Woogle, the strongest ties join their clusters first, and only if each term is then tied to at least half
    of the others. That keeps a common term such as "price" from drawing everything into one concept.
    """
    distinct = {frozenset(side) for side in sides}
    alone = Counter(term for side in distinct for term in side)
    together = Counter(
        pair for side in distinct for pair in permutations([term for term in side if alone[term] >= LEAST_SUPPORT], 2)
    )
    ties = sorted(
        (-support / alone[first], -support, first, other)
        for (first, other), support in together.items()
        if support >= LEAST_SUPPORT and support >= LEAST_CONFIDENCE * alone[first]
    )
    tied_to = defaultdict(set)
    for *_, first, other in ties:
        tied_to[first].add(other)
    clusters = {term: frozenset([term]) for term in alone}
    for *_, first, other in ties:
        if other not in clusters[first]:
            merged = clusters[first] | clusters[other]
            if all(2 * len(tied_to[term] & merged) >= len(merged) - 1 for term in merged):
                clusters |= dict.fromkeys(merged, merged)
    return sorted(tuple(sorted(cluster)) for cluster in set(clusters.values()) if len(cluster) > 1)
