"""How many entities no site lists: capture-recapture under the Rasch model, with a profile-likelihood interval.

The log odds that a site lists an entity are the site's reach plus the entity's popularity. Popularity is a normal
variable with a fitted spread and tail: a plain normal one nearly doubles the estimate where a few entities are famous.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq, minimize
from scipy.special import digamma, expit, exprel, gammaln, rel_entr

Floats = NDArray[np.float64]

# Two sites cannot tell popularity from population size.
SITES_FOR_POPULARITY = 3
# Weak priors, as mean and deviation. Without them three sites have no tail, and a small sample no upper bound.
SPREAD_PRIOR = (0, 3)  # in log odds
TAIL_PRIOR = (0.15, 0.2)  # 0 is normal, and Zipf's law is about 0.6
BEYOND_CHAO_PRIOR = (0.3, 1.2)  # the log of the unseen entities over Chao's lower bound for them
# The likelihood is level at a spread of zero, so no search may start there.
STARTING_SPREAD = 0.5
REACHES, SPREADS, TAILS, SIZES = (-40, 40), (0, 6), (-0.5, 1), (0, 40)
NORMAL_95 = 1.96
_NORMAL = np.linspace(-6, 6, 96)
_LOG_DENSITY = -(_NORMAL**2) / 2 - np.log(np.exp(-(_NORMAL**2) / 2).sum())
_STEP = 1e-5


class Unseen(NamedTuple):
    estimated: float
    lower: float
    upper: float
    next_site_finds: float  # on average over sites like the present ones


def estimate_unseen(site_sizes: Floats, only_here: Floats, times_listed: Floats) -> Unseen:
    """`times_listed[k]` counts the entities that exactly k sites list, for k from 0 to the number of sites."""
    model = _Model(site_sizes, only_here, times_listed)
    # Data that the model fits badly counts for less, which widens the interval and draws it to Chao's bound.
    model.dispersion = model.misfit(model.maximise(model.start, SIZES)[1])
    peak, fitted = model.maximise(model.start, SIZES)
    size = float(fitted[-1])

    def excess(other_size: float) -> float:
        """Negative inside the interval. As a root, the deviance is nearly straight, and quick to solve."""
        height = peak if other_size == size else model.maximise(fitted, (other_size, other_size))[0]
        return float(np.sqrt(2 * max(peak - height, 0)) - NORMAL_95)

    def bound(limit: float) -> float:
        inner, step = size, 0.5
        while inner != limit:
            outer = float(np.clip(limit, inner - step, inner + step))
            if excess(outer) > 0:
                return float(brentq(excess, inner, outer, xtol=1e-3))
            inner, step = outer, 2 * step
        return limit

    estimated, lower, upper = np.expm1([size, *map(bound, SIZES)]).tolist()
    return Unseen(estimated, lower, upper, estimated * model.chance_of_unseen(fitted))


class _Model:
    """The parameters are each site's reach, the spread and tail of popularity, and the size: log(1 + unseen)."""

    def __init__(self, site_sizes: Floats, only_here: Floats, times_listed: Floats) -> None:
        self.site_sizes, self.counts, self.observed = site_sizes, times_listed[1:], float(times_listed.sum())
        self.dispersion = 1.0
        self.spreads = SPREADS if len(site_sizes) >= SITES_FOR_POPULARITY else (0, 0)
        chao = np.log1p((only_here.sum() ** 2 - only_here @ only_here) / (2 * times_listed[2] + 2))
        self.prior_mean, self.prior_deviation = np.array([SPREAD_PRIOR, TAIL_PRIOR, BEYOND_CHAO_PRIOR]).T
        self.prior_mean[-1] += chao
        self.start = np.append(np.log(site_sizes / (self.observed + np.exp(chao) - site_sizes)), self.prior_mean)

    def maximise(self, start: Floats, sizes: tuple[float, float]) -> tuple[float, Floats]:
        bounds = np.array([*[REACHES] * len(self.site_sizes), self.spreads, TAILS, sizes], float)
        start = np.append(start[:-3], [max(start[-3], STARTING_SPREAD), *start[-2:]]).clip(*bounds.T)
        # The flat ridge between spread and size would stop a search with the usual tolerances.
        options = {"ftol": 1e-14, "gtol": 1e-2 / self.observed, "maxcor": 20}
        found = minimize(self._loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
        return -float(found.fun) * self.observed, found.x

    def misfit(self, parameters: Floats) -> float:
        """The deviance of the counts by times listed, for each degree of freedom, and at least 1."""
        chances = self._integrate(parameters)[0]
        shares = np.zeros((len(_NORMAL), len(self.counts) + 1))
        shares[:, 0] = np.exp(_LOG_DENSITY)
        for chance in chances.T[..., None]:
            shares = shares * (1 - chance) + np.roll(shares, 1, axis=1) * chance
        expected = shares[:, 1:].sum(0) / shares[:, 1:].sum() * self.observed
        freedom = max(np.sum(expected >= 1) - 2, 1)
        return max(float(2 * rel_entr(self.counts, expected).sum() / freedom), 1)

    def chance_of_unseen(self, parameters: Floats) -> float:
        """That an average site lists an entity which none has listed so far."""
        chance, _, popularity = self._integrate(parameters)
        return float(popularity[0] @ chance.mean(1))

    def _integrate(self, parameters: Floats) -> tuple[Floats, Floats, Floats]:
        """Each site's chance by popularity; and by times listed, the log likelihood and the likely popularity."""
        popularity = parameters[-3] * _bent(parameters[-2])
        log_odds = popularity[:, None] + parameters[:-3]
        joint = np.outer(np.arange(len(self.counts) + 1), popularity) - np.logaddexp(0, log_odds).sum(1) + _LOG_DENSITY
        top = joint.max(1)
        weights = np.exp(joint - top[:, None])
        total = weights.sum(1)
        return expit(log_odds), top + np.log(total), weights / total[:, None]

    def _loss(self, parameters: Floats) -> tuple[float, Floats]:
        """Minus the log posterior for each observed entity, and its gradient."""
        reach, (spread, tail, size) = parameters[:-3], parameters[-3:]
        chance, by_times, popularity = self._integrate(parameters)
        counts = np.append(np.expm1(size), self.counts)
        entities, listings = counts @ popularity, counts * np.arange(len(counts)) @ popularity
        everyone, unseen = counts.sum() + 1, counts[0] + 1
        likelihood = gammaln(everyone) - gammaln(unseen) + reach @ self.site_sizes + counts @ by_times

        slopes = np.array([_bent(tail), spread * (_bent(tail + _STEP) - _bent(tail - _STEP)) / (2 * _STEP)])
        by_shape = slopes @ (listings - entities * chance.sum(1))
        by_size = (digamma(everyone) - digamma(unseen) + by_times[0]) * unseen
        gradient = np.append(self.site_sizes - entities @ chance, [*by_shape, by_size]) / self.dispersion
        surprise = (parameters[-3:] - self.prior_mean) / self.prior_deviation
        gradient[-3:] -= surprise / self.prior_deviation
        return (surprise @ surprise / 2 - likelihood / self.dispersion) / self.observed, -gradient / self.observed


def _bent(tail: float) -> Floats:
    """The normal variable with its upper end stretched and its lower end pressed together, or the reverse."""
    return np.asarray(_NORMAL * exprel(tail * _NORMAL))
