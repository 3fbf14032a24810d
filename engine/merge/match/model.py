"""The odds that two records are one entity: a Fellegi-Sunter mixture, fitted by EM without labels.

A pair is a match, two strangers, or two siblings: different entities that share much, such as editions of a book.
A tidy source seldom contradicts itself about one entity, so its own pairs show what siblings look like and how many
there are. Across sources, only likeness beyond that counts towards a match.
"""

from typing import NamedTuple

import numpy as np

from untemplate.engine.merge.arrays import Array, logistic
from untemplate.engine.merge.match.comparison import Level
from untemplate.engine.merge.match.pairs import Pairs
from untemplate.engine.merge.match.profiles import Commonness
from untemplate.engine.merge.match.rivalry import Rivalry

# How often each level is expected before any data is seen: in a match, in a match's core field, and in strangers.
_PRIORS = {
    Level.MISSING: (0, 0, 0),
    Level.EQUAL: (0.65, 0.7, 0),  # strangers share a value as often as it occurs
    Level.RESPELLED: (0.08, 0.08, 0.0005),
    Level.EXTENDED: (0.07, 0.07, 0.001),
    Level.PART: (0.03, 0.03, 0.002),
    Level.CLOSE: (0.04, 0.04, 0.002),
    Level.SIMILAR: (0.03, 0.03, 0.005),
    Level.LOOSE: (0.02, 0.02, 0.015),
    Level.FAINT: (0.01, 0.01, 0.05),
    Level.SAME_CODE: (0.01, 0.01, 0.002),
    Level.RENUMBERED: (0.005, 0.005, 0.01),
    Level.VARIANT: (0.001, 0.001, 0.002),
    Level.SWAPPED: (0.005, 0.02, 0.005),
    Level.DIFFERENT: (0.055, 0.005, 0.9125),
}
MATCH_PRIOR, CORE_PRIOR, STRANGER_PRIOR = (np.array([_PRIORS[level][n] for level in Level]) for n in range(3))
PRIOR_PAIRS, SIBLING_PRIOR_PAIRS = 20, 2  # how many pairs of data the priors are worth
LEVELS = np.arange(len(Level))
# In a source of careless duplicates, at least one in three still contradicts itself in no field.
CARELESS_PER_CLEAN = 2
# Among up to about this many records, a source may have a fraction of a clean duplicate although none is seen.
SMALL_PROJECT, UNSEEN_CLEAN = 50, 0.2
# Names differ on purpose within a source. Across sources the same difference is more often mere wording.
RENAMED_ACROSS = 0.3
MOST_LIKENESS_ACROSS = 2  # how much more often strangers' names may be alike across sources than within one
MOST_OVERLAP = 0.9
SIBLING_KINDS = 6
TRAINING_PAIRS = 20_000
ROUNDS = 25
SETTLED = 1e-4  # the share of the matches that a round may still move
PAIRS_AT_ONCE = 50_000


class Sample(NamedTuple):
    candidates: Pairs
    weight: int  # how many candidates each stands for
    passed_over: Pairs  # random pairs that are not candidates


class Model:
    """`match` and `stranger` give the share of each level, by field and by whether a pair is within a source."""

    def __init__(self, columns: list[Commonness], source: Array, sample: Sample) -> None:
        self.columns, self.source = columns, source
        self.sizes = np.bincount(source).astype(float)
        self.possible = np.outer(self.sizes, self.sizes)  # pairs, for each two sources
        np.fill_diagonal(self.possible, np.maximum(self.sizes * (self.sizes - 1) / 2, 1))
        self.is_core = np.array([column.is_core for column in columns])[:, None, None]
        self.match = self._match_levels(np.zeros((len(columns), 2, len(Level))))
        # To begin with, half of the smaller source is in the other, and a tenth of a source is repeated in it.
        self.matches = np.minimum.outer(self.sizes, self.sizes) * np.where(np.eye(len(self.sizes)), 0.1, 0.5)
        self.overlap = np.zeros_like(self.possible)
        # Siblings of kind k differ in field k.
        kinds = min(len(columns), SIBLING_KINDS)
        self.sibling = _sibling_levels(np.zeros((kinds, len(columns), len(Level))))
        self.sibling_rate = np.tile(0.01 / self.sizes, (kinds, 1))
        self._fit(sample)

    def log_odds(self, pairs: Pairs) -> Array:
        """Of a match, for pairs that include each other's rivals. Differing ids count as any other difference."""
        alone = self._alone(pairs)
        return self._among_rivals(pairs, alone, Rivalry(pairs, self.source).best_rival(alone))

    def at_best(self, pairs: Pairs) -> Array:
        """The log odds of each pair if it has no rival."""
        return self._among_rivals(pairs, self._alone(pairs), np.full(len(pairs), -np.inf))

    def _alone(self, pairs: Pairs) -> Array:
        chunks = [pairs[start : start + PAIRS_AT_ONCE] for start in range(0, len(pairs) or 1, PAIRS_AT_ONCE)]
        return np.concatenate([self._weigh(chunk)[0] for chunk in chunks])

    def _fit(self, sample: Sample) -> None:
        candidates, background = sample.candidates, self._passed_over(sample)
        counted = self._count(candidates, np.full(len(candidates), sample.weight))
        self.stranger = self._stranger_levels(background + counted)
        pairs, weight = self._training_sample(candidates, np.random.default_rng(0))
        weight *= sample.weight
        rivalry = Rivalry(pairs, self.source)
        own, source = rivalry.within, self.source[pairs.left]
        careless = own & (pairs.levels > np.array([[column.tolerated] for column in self.columns])).any(0)
        benefit = UNSEEN_CLEAN * SMALL_PROJECT / (SMALL_PROJECT + self.sizes.sum())
        tidiness, before = None, np.full(len(pairs), np.inf)
        for _ in range(ROUNDS):
            alone, sibling_shares = self._weigh(pairs)
            rival = rivalry.best_rival(alone)
            matched = weight * logistic(self._among_rivals(pairs, alone, rival)) * ~pairs.barred
            # Likelihood cannot tell siblings from careless duplicates. Only clean ones show that a source has any.
            clean = np.bincount(source, matched * (own & ~careless), len(self.sizes))
            suspected = np.bincount(source, matched * careless, len(self.sizes)) + 1e-9
            if tidiness is None:
                tidiness = np.maximum(1 - CARELESS_PER_CLEAN * clean / suspected, 0.01)
            matched[careless] *= np.minimum((clean + benefit) / suspected, 1)[source[careless]]
            siblings = sibling_shares * (weight - matched)

            self.match = self._match_levels(self._count(pairs, matched))
            self.matches = _expected_matches(self._by_sources(pairs, matched))
            first_choices = self._by_sources(pairs, matched * np.isinf(rival))
            self.overlap = np.minimum(first_choices / (self.sizes[:, None] + 2), MOST_OVERLAP)
            self.stranger = self._stranger_levels(background + self._count(pairs, weight - matched - siblings.sum(0)))
            self._learn_siblings(pairs[own], siblings[:, own], tidiness)
            if np.abs(matched - before).sum() < SETTLED * (matched.sum() + 1):
                break
            before = matched

    def _passed_over(self, sample: Sample) -> Array:
        """The levels of all pairs that blocking passed over, counted on random ones."""
        pairs = sample.passed_over
        totals = np.array([np.triu(self.possible, 1).sum(), np.trace(self.possible)])
        unseen = totals - sample.weight * np.bincount(self._within(sample.candidates), minlength=2)
        within = self._within(pairs)
        return self._count(pairs, unseen[within] / np.bincount(within)[within])

    def _training_sample(self, candidates: Pairs, random: np.random.Generator) -> tuple[Pairs, Array]:
        """Pairs with their weights. Those that agree on something rare teach the most, so they are favoured."""
        offset, promise = self._within(candidates) * len(Level), self._prior(candidates)
        for field, level in enumerate(candidates.levels):
            ratio = self.match[field].ravel()[offset + level] / self._by_chance(candidates, field, offset)
            promise += np.log(np.maximum(ratio, 1))
        promise = np.exp(np.clip(promise, -4, 0))
        share = np.minimum(promise * TRAINING_PAIRS / max(promise.sum(), 1), 1)
        taken = random.random(len(share)) < share
        return candidates[taken], 1 / share[taken]

    def _match_levels(self, counts: Array) -> Array:
        levels = _smooth(counts, np.where(self.is_core, CORE_PRIOR, MATCH_PRIOR))
        # Left free, the matches drift to whatever large class shares a brand or a street but not a name.
        return np.where(self.is_core & (LEVELS >= Level.RENUMBERED), np.minimum(levels, CORE_PRIOR), levels)

    def _stranger_levels(self, counts: Array) -> Array:
        levels = _smooth(counts, STRANGER_PRIOR)
        # Without this bound, where no name is ever equal and there is no other field, the matches pass for chance.
        most = MOST_LIKENESS_ACROSS * (levels[:, 1:] + 1 / (counts[:, 1:].sum(-1, keepdims=True) + 1))
        return np.where(self.is_core & (LEVELS <= Level.SIMILAR), np.minimum(levels, most), levels)

    def _learn_siblings(self, pairs: Pairs, siblings: Array, tidiness: Array) -> None:
        self.sibling = _sibling_levels(np.array([self._count(pairs, kind)[:, 1] for kind in siblings]))
        found = np.array([np.bincount(self.source[pairs.left], kind, len(self.sizes)) for kind in siblings])
        found, possible, total = found * tidiness, np.diag(self.possible), self.sizes.sum()
        # A small source shows too few of its siblings, so it is taken to have as many as the others.
        usual = (found.sum(1, keepdims=True) + 0.01) / (possible.sum() + total)
        self.sibling_rate = (found + usual * total) / (possible + total)

    def _weigh(self, pairs: Pairs) -> tuple[Array, Array]:
        """The log odds of a match, rivals aside, and given no match the probability of each kind of sibling."""
        offset, match = self._within(pairs) * len(Level), self._prior(pairs)
        rates = self.sibling_rate[:, self.source[pairs.left]] + self.sibling_rate[:, self.source[pairs.right]]
        rates *= np.where(self.is_core[: len(rates), 0] & (offset == 0), RENAMED_ACROSS, 1)
        siblings = np.log(rates / 2, dtype=np.float32)
        # What siblings share within a source is respelled across sources, as it is for matches.
        across = self.sibling[..., [Level.EQUAL]] * self.match[:, 0] + self.sibling * (LEVELS != Level.EQUAL)
        sibling_levels = np.concatenate([across, self.sibling], axis=-1, dtype=np.float32)
        for field, level in enumerate(pairs.levels):
            chance = self._by_chance(pairs, field, offset)
            match += np.log(self.match[field].ravel()[offset + level] / chance + (level == Level.MISSING))
            # Siblings can share a value by chance too.
            siblings += np.log(sibling_levels[:, field].take(offset + level, axis=1) / chance + (level <= Level.EQUAL))
        scale = np.maximum(siblings.max(0), 0)
        siblings = np.exp(siblings - scale)
        others = siblings.sum(0) + np.exp(-scale)
        return match - scale - np.log(others), siblings / others

    def _among_rivals(self, pairs: Pairs, alone: Array, rival: Array) -> Array:
        # Where most records of two sources are matched, two that are still free are likelier to be a pair.
        gain = -np.log((1 - self.overlap) * (1 - self.overlap.T))
        np.fill_diagonal(gain, 0)
        gain = gain[self.source[pairs.left], self.source[pairs.right]]
        return np.asarray(alone + gain - np.logaddexp(0, rival + gain))

    def _prior(self, pairs: Pairs) -> Array:
        odds = self.matches / np.maximum(self.possible - self.matches, 1)
        return np.asarray(np.log(odds)[self.source[pairs.left], self.source[pairs.right]])

    def _by_chance(self, pairs: Pairs, field: int, offset: Array) -> Array:
        """How likely strangers are to compare as these pairs do. Sharing a common value is no surprise."""
        column, level = self.columns[field], pairs.levels[field]
        equal = level == Level.EQUAL
        own_repeat = equal & (offset > 0)  # the pair itself is one of the value's repeats
        common = (np.minimum(column.namesakes[pairs.left], column.namesakes[pairs.right]) - own_repeat) / column.filled
        usual = np.where(equal, 0, self.stranger[field].ravel()[offset + level])
        if column.is_core:
            # Counted on pairs, the matches would pass for chance where a name is all there is.
            coded = np.flatnonzero((level == Level.SAME_CODE) & (offset == 0))
            holders = np.maximum(*(column.code_namesakes[side[coded]] for side in (pairs.left, pairs.right)))
            usual[coded] = holders / column.filled
        return np.where(level == Level.MISSING, 1, np.maximum(usual, common)).astype(np.float32)

    def _within(self, pairs: Pairs) -> Array:
        return np.asarray(self.source[pairs.left] == self.source[pairs.right], np.int8)

    def _count(self, pairs: Pairs, weight: Array) -> Array:
        offset = self._within(pairs) * len(Level)
        counts = [np.bincount(offset + level, weight, 2 * len(Level)) for level in pairs.levels]
        return np.array(counts, float).reshape(-1, 2, len(Level))

    def _by_sources(self, pairs: Pairs, weight: Array) -> Array:
        upper = np.zeros_like(self.possible)
        np.add.at(upper, (self.source[pairs.left], self.source[pairs.right]), weight)
        return np.asarray(upper + np.triu(upper, 1).T)


def _expected_matches(found: Array) -> Array:
    """For each two sources, the matches that a pair of their records may count on, besides itself.

    That can be next to none: where few sources share a record, one alike pair is more likely a coincidence.
    """
    kinds = (np.diag(found), found[np.triu_indices(len(found), 1)])
    within, across = ((np.minimum(kind, 1).sum() + 0.5) / max(len(kind), 1) for kind in kinds)
    return np.asarray(np.maximum(found - 1, 0) + np.where(np.eye(len(found)), within, across))


def _sibling_levels(counts: Array) -> Array:
    levels = _smooth(counts, (MATCH_PRIOR + STRANGER_PRIOR) / 2, SIBLING_PRIOR_PAIRS)
    kind = np.arange(len(levels))
    levels[kind, kind] = _smooth(counts[kind, kind] * (LEVELS > Level.EXTENDED), STRANGER_PRIOR, SIBLING_PRIOR_PAIRS)
    return levels


def _smooth(counts: Array, prior: Array, strength: float = PRIOR_PAIRS) -> Array:
    """The share of each level among pairs that have the field."""
    counts = np.maximum(counts, 0) * (LEVELS != Level.MISSING) + strength * prior
    return np.asarray(counts / counts.sum(-1, keepdims=True))
