"""Rank operations by how like a query they are: in what they take, in what they return, and in all their words."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from untemplate.engine.services.concepts import cluster_terms
from untemplate.engine.services.operations import Operation, Parameter
from untemplate.engine.services.terms import IndexVocabulary, sense_of

TAKES, RETURNS, MENTIONS = FACETS = ("takes", "returns", "mentions")
# A parameter's parts say less than its name, and a description less than a name.
DEPTH_WEIGHTS, DESCRIPTION_WEIGHT = (1.0, 0.5, 0.15), 0.5
# Below 1, because a common term such as "price" is still what the query asks for.
RARITY_POWER = 0.7
# What a term is worth by itself, beside its concept and its meaning: the very word beats a related one.
OWN_WEIGHT = 0.6
# How much an operation loses for having more than was asked for. Against an example this is the cosine. A few words
# ask only that they be there, so the rest just breaks ties.
EXAMPLE_STRICTNESS, WORDS_STRICTNESS = 1.0, 0.2
# A reason names a few matches, and none that is much weaker than the best.
SHOWN_MATCHES, SHOWN_SHARE = 4, 0.3

Key = TypeVar("Key")
Bag = dict[str, float]  # terms with their weights
Feature = str | tuple[str, ...]  # a term, or a concept or sense that it shares with others


class ServiceQuery(NamedTuple):
    bags: Mapping[str, Bag]  # by facet
    strictness: float


class ServiceHit(NamedTuple):
    source: str
    operation: str
    score: float  # from 0 to 1
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    why: str


class Ranker:
    def __init__(self, operations: Sequence[Operation], use_concepts: bool = True) -> None:
        self._operations = operations
        self._vocabulary = IndexVocabulary(operations)
        self._terms = cache(self._vocabulary.terms)
        self._shares = cache(self._shares_of)
        self._bags = [self.query_like(operation).bags for operation in operations]
        sides = (
            {term for each in side if not each.depth for term in self._terms(f"{each.name} {each.label}")}
            for operation in operations
            for side in (operation.inputs, operation.outputs)
        )
        self.concepts = cluster_terms(sides) if use_concepts else []
        self._concept_of = {term: concept for concept in self.concepts for term in concept}
        self._facets = {facet: _Vectors([self._features(bags[facet]) for bags in self._bags]) for facet in FACETS}

    def query_like(self, operation: Operation) -> ServiceQuery:
        inputs, outputs = self._of_parameters(operation.inputs), self._of_parameters(operation.outputs)
        texts = [(operation.name, 1.0), (operation.service, 1.0), (operation.description, DESCRIPTION_WEIGHT)]
        everything = _strongest([*self._bag(texts).items(), *inputs.items(), *outputs.items()])
        return ServiceQuery({TAKES: inputs, RETURNS: outputs, MENTIONS: everything}, EXAMPLE_STRICTNESS)

    def query_of(self, words: str, takes: str, returns: str) -> ServiceQuery:
        texts = {TAKES: takes, RETURNS: returns, MENTIONS: words}
        return ServiceQuery({facet: self._bag([(text, 1.0)]) for facet, text in texts.items()}, WORDS_STRICTNESS)

    def rank(self, queries: Sequence[ServiceQuery], limit: int, leave_out: str | None = None) -> list[ServiceHit]:
        """Each operation is scored by the query that it fits best. `leave_out` names a source."""
        scores = np.array([self._scores(query) for query in queries])
        best, fitting = scores.max(axis=0).round(6), scores.argmax(axis=0).tolist()
        order = (at for at in np.argsort(-best, kind="stable") if best[at] and self._operations[at].source != leave_out)
        return [
            hit_of(self._operations[at], float(best[at]), self._why(queries[fitting[at]], self._bags[at]))
            for _, at in zip(range(limit), order, strict=False)
        ]

    def _scores(self, query: ServiceQuery) -> NDArray[np.float64]:
        """Averaging square roots favours a fair match on every facet over a perfect match on one."""
        roots = [
            np.sqrt(self._facets[facet].similarities(self._features(bag), query.strictness))
            for facet, bag in query.bags.items()
            if bag
        ]
        return np.square(np.mean(roots, axis=0)) if roots else np.zeros(len(self._operations))

    def _bag(self, texts: Iterable[tuple[str, float]]) -> Bag:
        return _strongest((term, weight) for text, weight in texts for term in self._terms(text))

    def _of_parameters(self, parameters: Iterable[Parameter]) -> Bag:
        return self._bag(
            (text, DEPTH_WEIGHTS[each.depth] * weight)
            for each in parameters
            for text, weight in ((each.name, 1.0), (each.label, 1.0), (each.description, DESCRIPTION_WEIGHT))
        )

    def _shares_of(self, term: str) -> dict[Feature, float]:
        """A term's weight, spread over itself, its concept and its sense in the taxonomy."""
        sense = sense_of(self._vocabulary.spelling(term))
        shares: dict[Feature, float] = {group: 1.0 for group in (self._concept_of.get(term), sense) if group}
        shares[term] = OWN_WEIGHT
        length = sum(share**2 for share in shares.values()) ** 0.5
        return {feature: share / length for feature, share in shares.items()}

    def _features(self, bag: Bag) -> dict[Feature, float]:
        return _strongest(
            (feature, weight * share) for term, weight in bag.items() for feature, share in self._shares(term).items()
        )

    def _why(self, query: ServiceQuery, found: Mapping[str, Bag]) -> str:
        """Such as "takes isbn; returns cost (for price); mentions book"."""
        takes, returns, mentions = (self._matches(query.bags[facet], found[facet]) for facet in FACETS)
        mentions = {term: words for term, words in mentions.items() if term not in takes and term not in returns}
        return "; ".join(
            f"{facet} {', '.join([*matches.values()][:SHOWN_MATCHES])}"
            for facet, matches in zip(FACETS, (takes, returns, mentions), strict=True)
            if matches
        )

    def _matches(self, asked: Bag, found: Bag) -> dict[str, str]:
        """The found terms that count most, strongest first, each in words."""
        spelling, matches = self._vocabulary.spelling, {}
        holders = {feature: term for term in sorted(found, key=found.__getitem__) for feature in self._shares(term)}
        for term, weight in asked.items():
            related = next((holders[feature] for feature in self._shares(term) if feature in holders), None)
            if term in found:
                matches[term] = (weight * found[term], spelling(term))
            elif related and related not in matches:
                matches[related] = (weight * found[related] * OWN_WEIGHT, f"{spelling(related)} (for {spelling(term)})")
        ordered = sorted(matches.items(), key=lambda match: -match[1][0])
        return {term: words for term, (weight, words) in ordered if weight >= SHOWN_SHARE * ordered[0][1][0]}


def hit_of(operation: Operation, score: float = 0.0, why: str = "") -> ServiceHit:
    sides = (operation.inputs, operation.outputs)
    inputs, outputs = (tuple(each.name for each in side if not each.depth) for side in sides)
    return ServiceHit(operation.source, operation.name, score, inputs, outputs, why)


class _Vectors:
    """TF-IDF vectors of one facet, a row for each operation."""

    def __init__(self, rows: Sequence[Mapping[Feature, float]]) -> None:
        self._columns: dict[Feature, int] = {}
        cells = [self._columns.setdefault(feature, len(self._columns)) for row in rows for feature in row]
        weights = np.array([weight for row in rows for weight in row.values()], dtype=float)
        ends = np.cumsum([0, *map(len, rows)])
        # The last column stands for any feature that no operation has.
        matrix = sparse.csr_array((weights, cells, ends), shape=(len(rows), len(self._columns) + 1))
        self._rarity = np.log(2 + len(rows) / (1 + matrix.sum(axis=0))) ** RARITY_POWER
        self._matrix = sparse.csc_array(matrix * self._rarity)
        self._lengths = np.sqrt(self._matrix.power(2).sum(axis=1)).clip(min=1e-9)

    def similarities(self, features: Mapping[Feature, float], strictness: float) -> NDArray[np.float64]:
        """The share of the query that each row holds, lowered as far as the row is longer."""
        columns = [self._columns.get(feature, len(self._columns)) for feature in features]
        weights = np.array([*features.values()]) * self._rarity[columns]
        length = np.linalg.norm(weights)
        return np.asarray(self._matrix[:, columns] @ weights / length**2 * (length / self._lengths) ** strictness)


def _strongest(weighted: Iterable[tuple[Key, float]]) -> dict[Key, float]:
    found: dict[Key, float] = {}
    for key, weight in weighted:
        if weight > found.get(key, 0):
            found[key] = weight
    return found
