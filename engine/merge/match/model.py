"""The odds that two records are one entity: a Fellegi-Sunter mixture, fitted by EM without labels.

A pair is a match, two strangers, or two siblings: different entities that share much, such as editions of a book.
A tidy source seldom contradicts itself about one entity, so its own pairs show what siblings look like and how many
there are. Across sources, only likeness beyond that counts towards a match. Every estimate starts from the priors,
and moves as far as there are pairs to move it.
"""

from typing import NamedTuple

import numpy as np

from untemplate.engine.arrays import Array, logistic
from untemplate.engine.merge.match.commonness import Commonness
from untemplate.engine.merge.match.comparison import Level
from untemplate.engine.merge.match.pairs import Pairs
from untemplate.engine.merge.match.priors import Priors
from untemplate.engine.merge.match.rivalry import Rivalry

LEVELS = np.arange(len(Level))
# The levels at which two names speak against a match.
UNLIKE = (LEVELS >= Level.LOOSE) & (LEVELS != Level.SAME_CODE)
# How many pairs of data the priors are worth.
PRIOR_PAIRS, SIBLING_PRIOR_PAIRS = 20, 2
# The expected number of siblings is worth this many that were seen. Subjects differ widely, so it is little.
SIBLINGS_SEEN_BEFORE = 0.5
# Siblings under one name, such as editions, that a project is taken to have before any is seen.
UNSEEN_EDITIONS = 0.01
# In a source of careless duplicates, at least one in three still contradicts itself in no field.
CARELESS_PER_CLEAN = 2
# Among up to about this many records, a source may have a fraction of a clean duplicate although none is seen.
SMALL_PROJECT, UNSEEN_CLEAN = 50, 0.2
# Names differ on purpose within a source. Across sources the same difference is more often mere wording, but only if
# they share things at all. This many matches under equal names make that as likely as not.
RENAMED_ACROSS, SIGNS_OF_SHARING = 0.3, 3
MOST_UNLIKE = 2  # how much more often than in the priors the names of a match may be unlike
MOST_LIKENESS_ACROSS = 2  # how much more often strangers' names may be alike across sources than within one
# A value is common if strangers agree on it this often, or if this many other things have it.
COMMON_CHANCE, COMMON_NAMESAKES = 0.01, 20
CERTAIN = 30  # the log odds of a pair that shares an id
MOST_OVERLAP = 0.9
SIBLING_KINDS = 6
TRAINING_PAIRS = 20_000
ROUNDS = 25
SETTLED = 1e-4  # the share of the matches that a round may still move
PAIRS_AT_ONCE = 50_000


class PairSample(NamedTuple):
    candidates: Pairs
    weight: int  # how many candidates each stands for
    passed_over: Pairs  # random pairs that are not candidates


class MatchModel:
    """`match` and `stranger` give the share of each level, by field and by whether a pair is within a source.

    Until `fit`, it knows only the priors and how the sample's pairs compare on the whole.
    """

    def __init__(self, columns: list[Commonness], source: Array, priors: Priors, sample: PairSample) -> None:
        self.columns, self.source = columns, source
        self.sizes = np.bincount(source).astype(float)
        self.possible = np.outer(self.sizes, self.sizes)  # pairs, for each two sources
        np.fill_diagonal(self.possible, np.maximum(self.sizes * (self.sizes - 1) / 2, 1))
        self.is_name = np.array([column.kind == "name" for column in columns])
        self.match_prior, self.stranger_prior, sibling_prior = (
            np.array([by_kind[column.kind] for column in columns])[:, None]
            for by_kind in (priors.match, priors.stranger, priors.sibling)
        )
        self.match = self._match_levels(np.zeros((len(columns), 2, len(Level))))
        counted = self._count(sample.candidates, np.full(len(sample.candidates), sample.weight))
        counted[..., Level.RESPELLED] = 0  # on a few records these would be the matches, and pass for chance
        self.stranger = self._stranger_levels(self._passed_over(sample) + counted)
        # To begin with, half of the smaller source is in the other, and a tenth of a source is repeated in it.
        self.matches = np.minimum.outer(self.sizes, self.sizes) * np.where(np.eye(len(self.sizes)), 0.1, 0.5)
        self.overlap = np.zeros_like(self.possible)
        self.renaming = np.ones_like(self.possible)  # how often siblings are renamed, against within a source

        # Siblings of kind k differ in field k. If that is a name, they are renamed; otherwise they are like editions.
        self.is_renamed = self.is_name[:SIBLING_KINDS]
        editions = (self.match_prior + self.stranger_prior) / 2
        self.sibling_prior = np.where(self.is_renamed[:, None, None], sibling_prior[:, 0], editions[:, 0])
        for kind in np.flatnonzero(~self.is_renamed):
            self.sibling_prior[kind, kind] = self.stranger_prior[kind, 0]
        self.sibling = self.sibling_prior
        self.sibling_share = priors.sibling_share * SMALL_PROJECT / (SMALL_PROJECT + self.sizes.sum())
        self.sibling_rate = np.tile(0.01 / self.sizes, (len(self.is_renamed), 1))
        self.sibling_rate[self.is_renamed] = self.sibling_share

    def log_odds(self, pairs: Pairs) -> Array:
        """Of a match, for pairs that include each other's rivals. Differing ids count as any other difference."""
        alone = self._alone(pairs)
        return self._among_rivals(pairs, alone, Rivalry(pairs, self.source).best_rival(alone))

    def at_best(self, pairs: Pairs) -> Array:
        """The log odds of each pair if it has no rival."""
        return self._among_rivals(pairs, self._alone(pairs), np.full(len(pairs), -np.inf))

    def evidence(self, pairs: Pairs) -> Array:
        """By field, then pair: the log of how much likelier its level is in a match than between strangers."""
        return self._evidence(pairs, self._chances(pairs))

    def counted_evidence(self, pairs: Pairs) -> Array:
        """As `evidence`, without what the model sets aside."""
        chances = self._chances(pairs)
        return self._without_common_values(pairs, chances, self._evidence(pairs, chances))

    def prior(self, pairs: Pairs) -> Array:
        """The log odds of a match, for any two records of these pairs' sources."""
        odds = self.matches / np.maximum(self.possible - self.matches, 1)
        return np.asarray(np.log(odds)[self.source[pairs.left], self.source[pairs.right]])

    def fit(self, sample: PairSample) -> None:
        background = self._passed_over(sample)
        pairs, weight = self._training_sample(sample.candidates, np.random.default_rng(0))
        weight *= sample.weight
        rivalry = Rivalry(pairs, self.source)
        own, source = rivalry.within, self.source[pairs.left]
        contradicts = (pairs.levels > np.array([[column.tolerated] for column in self.columns])).any(0)
        careless = own & contradicts & ~pairs.same_id
        is_named_alike = (pairs.levels[self.is_name] == Level.EQUAL).any(0) | pairs.same_id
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
            plain = self._by_sources(pairs, matched * (is_named_alike & ~own))
            self.renaming = (RENAMED_ACROSS * plain + SIGNS_OF_SHARING) / (plain + SIGNS_OF_SHARING)
            self.stranger = self._stranger_levels(background + self._count(pairs, weight - matched - siblings.sum(0)))
            self._learn_siblings(pairs[own], siblings[:, own], tidiness)
            if np.abs(matched - before).sum() < SETTLED * (matched.sum() + 1):
                break
            before = matched

    def _alone(self, pairs: Pairs) -> Array:
        chunks = [pairs[start : start + PAIRS_AT_ONCE] for start in range(0, len(pairs) or 1, PAIRS_AT_ONCE)]
        return np.concatenate([self._weigh(chunk)[0] for chunk in chunks])

    def _passed_over(self, sample: PairSample) -> Array:
        """The levels of all pairs that blocking passed over, counted on random ones."""
        pairs = sample.passed_over
        totals = np.array([np.triu(self.possible, 1).sum(), np.trace(self.possible)])
        unseen = totals - sample.weight * np.bincount(self._within(sample.candidates), minlength=2)
        within = self._within(pairs)
        return self._count(pairs, unseen[within] / np.bincount(within)[within])

    def _training_sample(self, candidates: Pairs, random: np.random.Generator) -> tuple[Pairs, Array]:
        """Pairs with their weights. Those that agree on something rare teach the most, so they are favoured."""
        promise = self.prior(candidates) + np.maximum(self.evidence(candidates), 0).sum(0)
        promise = np.exp(np.clip(promise, -4, 0))
        share = np.minimum(promise * TRAINING_PAIRS / max(promise.sum(), 1), 1)
        taken = random.random(len(share)) < share
        return candidates[taken], 1 / share[taken]

    def _match_levels(self, counts: Array) -> Array:
        levels = _smooth(counts, self.match_prior)
        # Left free, the matches drift to whatever large class shares a brand or a street but not a name.
        is_bounded = self.is_name[:, None, None] & UNLIKE
        return np.where(is_bounded, np.minimum(levels, MOST_UNLIKE * self.match_prior), levels)

    def _stranger_levels(self, counts: Array) -> Array:
        # A respelled pair must not be its own proof that strangers are respelled.
        levels = _smooth(counts - (LEVELS == Level.RESPELLED), self.stranger_prior)
        # Without this bound, where no name is ever equal and there is no other field, the matches pass for chance.
        most = MOST_LIKENESS_ACROSS * (levels[:, 1:] + 1 / (counts[:, 1:].sum(-1, keepdims=True) + 1))
        return np.where(self.is_name[:, None, None] & (LEVELS <= Level.SIMILAR), np.minimum(levels, most), levels)

    def _learn_siblings(self, pairs: Pairs, siblings: Array, tidiness: Array) -> None:
        counts = np.array([self._count(pairs, kind)[:, 1] for kind in siblings])
        kinds = np.arange(len(counts))
        still_equal = np.where(self.is_renamed, Level.RESPELLED, Level.EXTENDED)[:, None]
        counts[kinds, kinds] *= still_equal < LEVELS
        self.sibling = _smooth(counts, self.sibling_prior, SIBLING_PRIOR_PAIRS)

        found = np.array([np.bincount(self.source[pairs.left], kind, len(self.sizes)) for kind in siblings])
        found, possible, total = found * tidiness, self.sizes * (self.sizes - 1) / 2, self.sizes.sum()
        seen_before = np.where(self.is_renamed, SIBLINGS_SEEN_BEFORE, UNSEEN_EDITIONS)
        pairs_before = np.where(self.is_renamed, SIBLINGS_SEEN_BEFORE / self.sibling_share, total)
        usual = (found.sum(1) + seen_before) / (possible.sum() + pairs_before)
        # A small source shows too few of its siblings, so it is taken to have as many as the others.
        self.sibling_rate = (found + usual[:, None] * total) / (possible + total)

    def _weigh(self, pairs: Pairs) -> tuple[Array, Array]:
        """The log odds of a match, rivals aside, and given no match the probability of each kind of sibling."""
        offset, chances = self._within(pairs) * len(Level), self._chances(pairs)
        match = self.prior(pairs) + self._without_common_values(pairs, chances, self._evidence(pairs, chances)).sum(0)
        rates = self.sibling_rate[:, self.source[pairs.left]] + self.sibling_rate[:, self.source[pairs.right]]
        rates[self.is_renamed] *= self.renaming[self.source[pairs.left], self.source[pairs.right]]
        siblings = np.log(rates / 2, dtype=np.float32)
        # What siblings share within a source is respelled across sources, as it is for matches.
        across = self.sibling[..., [Level.EQUAL]] * self.match[:, 0] + self.sibling * (LEVELS != Level.EQUAL)
        sibling_levels = np.concatenate([across, self.sibling], axis=-1, dtype=np.float32)
        for field, (level, chance) in enumerate(zip(pairs.levels, chances, strict=True)):
            # Siblings can share a value by chance too.
            siblings += np.log(sibling_levels[:, field].take(offset + level, axis=1) / chance + (level <= Level.EQUAL))
        scale = np.maximum(siblings.max(0), 0)
        siblings = np.exp(siblings - scale)
        others = siblings.sum(0) + np.exp(-scale)
        return np.where(pairs.same_id, CERTAIN, match - scale - np.log(others)), siblings / others

    def _evidence(self, pairs: Pairs, chances: Array) -> Array:
        places = self._within(pairs) * len(Level) + pairs.levels
        in_match = np.take_along_axis(self.match.reshape(len(self.columns), -1).astype(np.float32), places, axis=1)
        return np.asarray(np.log(in_match / chances + (pairs.levels == Level.MISSING)))

    def _without_common_values(self, pairs: Pairs, chances: Array, evidence: Array) -> Array:
        """Where no name speaks for a match, only rare values do.

        Common ones go together, as a flat's bedrooms and bathrooms do, so their weights must not add up.
        """
        names = pairs.levels[self.is_name]
        is_unlike = (names == Level.MISSING) | UNLIKE[names]
        rows = np.flatnonzero(is_unlike.all(0) & self.is_name.any())
        for field, column in enumerate(self.columns):
            is_common = chances[field, rows] > COMMON_CHANCE
            is_common |= column.namesakes[pairs.left[rows]] >= COMMON_NAMESAKES
            evidence[field, rows[is_common]] = np.minimum(evidence[field, rows[is_common]], 0)
        return evidence

    def _among_rivals(self, pairs: Pairs, alone: Array, rival: Array) -> Array:
        # Where most records of two sources are matched, two that are still free are likelier to be a pair.
        gain = -np.log((1 - self.overlap) * (1 - self.overlap.T))
        np.fill_diagonal(gain, 0)
        gain = gain[self.source[pairs.left], self.source[pairs.right]]
        return np.where(pairs.same_id, CERTAIN, alone + gain - np.logaddexp(0, rival + gain))

    def _chances(self, pairs: Pairs) -> Array:
        """By field, then pair: how likely strangers are to compare so. Sharing a common value is no surprise."""
        within, chances = self._within(pairs), np.empty(pairs.levels.shape, np.float32)
        for field, (column, level) in enumerate(zip(self.columns, pairs.levels, strict=True)):
            equal = level == Level.EQUAL
            namesakes = np.minimum(column.namesakes[pairs.left], column.namesakes[pairs.right])
            # The pair itself is one of the value's repeats.
            common = (namesakes - (equal & (within > 0) & (namesakes > 1))) / column.filled
            usual = np.where(equal, 0, self.stranger[field].ravel()[within * len(Level) + level])
            if column.kind == "name":
                # Counted on pairs, the matches would pass for chance where a name is all there is.
                coded = np.flatnonzero((level == Level.SAME_CODE) & (within == 0))
                holders = np.maximum(*(column.code_namesakes[side[coded]] for side in (pairs.left, pairs.right)))
                usual[coded] = holders / column.filled
            chances[field] = np.where(level == Level.MISSING, 1, np.maximum(usual, common))
        return chances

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
    is_own, shares = np.eye(len(found), dtype=bool), np.minimum(found, 1)
    within = (np.trace(shares) - shares + 0.5) / len(found)
    across = (np.triu(shares, 1).sum() - shares + 0.5) / max(len(found) * (len(found) - 1) / 2, 1)
    return np.asarray(np.maximum(found - 1, 0) + np.where(is_own, within, across))


def _smooth(counts: Array, prior: Array, strength: float = PRIOR_PAIRS) -> Array:
    """The share of each level among pairs that have the field."""
    counts = np.maximum(counts, 0) * (LEVELS != Level.MISSING) + strength * prior
    return np.asarray(counts / counts.sum(-1, keepdims=True))
