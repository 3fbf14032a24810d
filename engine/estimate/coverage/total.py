"""The size of the population, with an interval that allows for chance, doubtful matches and unlike sites."""

import math
from typing import NamedTuple

import numpy as np

from untemplate.engine.estimate.coverage.captures import MatchDoubts
from untemplate.engine.estimate.coverage.population import NORMAL_95, estimate_unseen

# The matcher's odds may all be off by this factor: of the pairs that it gives 50%, from 25% to 75% may be the same.
ODDS_ERROR = 3
# With less than this share unseen, the total rests more and more on what was seen, and less on the overlaps.
MUCH_UNSEEN = 0.3


class Total(NamedTuple):
    estimated: float
    lower: float
    upper: float
    next_site_finds: float


def estimate_total(doubts: MatchDoubts) -> Total:
    captures = doubts.expected(1)
    unseen = estimate_unseen(captures)
    estimated = captures.observed + unseen.estimated
    by_chance = captures.observed + np.array([unseen.lower, unseen.upper])

    # Other sites of the same kind would overlap more or less on average, and the total goes inversely with overlap.
    overlap_error = NORMAL_95 * unseen.dependence / math.sqrt(len(captures.only_here))
    overlap_error *= min(unseen.estimated / estimated / MUCH_UNSEEN, 1)
    by_sites = estimated * np.exp([-overlap_error, overlap_error])

    # Chao's bound moves with the matches as the model would, and needs no further fits.
    beyond_chao = (unseen.estimated + 1) / (captures.chao + 1)
    shifted = (doubts.expected(factor) for factor in (ODDS_ERROR, 1 / ODDS_ERROR))
    by_matches = np.array([each.observed + (each.chao + 1) * beyond_chao - 1 for each in shifted])

    # The three errors are independent, so their squares add.
    below, above = np.linalg.norm(np.log(np.array([by_chance, by_sites, by_matches]) / estimated), axis=0)
    return Total(estimated, estimated * math.exp(-below), estimated * math.exp(above), unseen.next_site_finds)
