"""How many entities no site lists: capture-recapture under the Rasch model, with a profile-likelihood interval.

The log odds that a site lists an entity are the site's reach plus the entity's popularity. A few sites cannot show how
popularity is distributed, and shapes that fit equally well give different totals. So three shapes are fitted. The
lower end is the least total that any allows. The upper end has to rest on a shape, since a class of entities that
is hardly ever listed could be of any size. It is the likeliest shape's, or the bell's if that is higher.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq, minimize
from scipy.special import digamma, expit, exprel, gammaln, log_ndtr, rel_entr

from untemplate.engine.estimate.coverage.captures import Captures, Floats

# Two sites cannot tell popularity from population size.
SITES_FOR_POPULARITY = 3
# Weak priors, as mean and deviation. Without them a small sample has no upper bound.
BEYOND_CHAO_PRIOR = (0.4, 0.9)  # the log of the unseen entities over Chao's lower bound for them
# The likelihood is level at a spread of zero, so no search may start there.
STARTING_SPREAD = 0.5
REACHES, SPREADS, SIZES = (-40, 40), (0, 6), (0, 40)
NORMAL_95 = 1.96
RULED_OUT = 0.05  # a shape with odds below this against the likeliest
_NORMAL = np.linspace(-5, 5, 64)
_LOG_DENSITY = -(_NORMAL**2) / 2 - np.log(np.exp(-(_NORMAL**2) / 2).sum())
_EXPONENTIAL = -log_ndtr(-_NORMAL)
_STEP = 1e-5


class PopularityShape(NamedTuple):
    """Popularity as a function of a normal variable, with one parameter."""

    popularity: Callable[[float], Floats]
    spread_prior: tuple[float, float]  # in log odds
    prior: tuple[float, float]
    limits: tuple[float, float]
    share: float  # of populations, before any data is seen


# A bell with a longer or shorter upper tail; at 0 it is normal.
BELL = PopularityShape(lambda tail: np.asarray(_NORMAL * exprel(tail * _NORMAL)), (0, 3), (0.1, 0.22), (-0.5, 1), 0.7)
# Most entities are near the least popularity, and a few are famous; at 1 this is Zipf's law.
POWER_LAW = PopularityShape(lambda power: np.asarray(_EXPONENTIAL**power), (0, 2), (1.1, 0.15), (0.7, 1.6), 0.1)
# The well known and the rest, divided at some point of the normal variable.
TWO_CLASSES = PopularityShape(lambda cut: np.asarray(2 * expit(8 * (_NORMAL - cut))), (0, 1), (1, 0.5), (0.3, 3), 0.2)
SHAPES = (BELL, POWER_LAW, TWO_CLASSES)


class Unseen(NamedTuple):
    estimated: float
    lower: float
    upper: float
    next_site_finds: float  # on average over sites like the present ones
    dependence: float  # 0 if the sites overlap as independent ones would


def estimate_unseen(captures: Captures) -> Unseen:
    has_popularity = len(captures.only_here) >= SITES_FOR_POPULARITY
    models = [_Model(captures, shape, has_popularity) for shape in SHAPES[: None if has_popularity else 1]]
    # Data that no shape fits counts for less, which widens the interval and draws it to Chao's bound.
    dispersion = min(model.misfit(model.maximise(model.start, SIZES)[1]) for model in models)
    for model in models:
        model.dispersion = dispersion
    fits = [(model, *model.maximise(model.start, SIZES)) for model in models]
    heights = np.array([height for _, height, _ in fits])
    weights = np.exp(heights - heights.max()) * [model.shape.share for model in models]
    size = np.average([fitted[-1] for _, _, fitted in fits], weights=weights)
    chance = np.average([model.chance_of_unseen(fitted) for model, _, fitted in fits], weights=weights)
    lower = min(
        model.bound(fitted, height, heights.max(), SIZES[0])
        for model, height, fitted in fits
        if _root_deviance(heights.max(), height) < NORMAL_95
    )
    likeliest = int(weights.argmax())
    upper = max(
        model.bound(fitted, height, height, SIZES[1])
        for at, (model, height, fitted) in enumerate(fits)
        if at == likeliest or (model.shape is BELL and weights[at] > RULED_OUT * weights[likeliest])
    )
    model, _, fitted = fits[likeliest]
    estimated, lower, upper = np.expm1([np.clip(size, lower, upper), lower, upper]).tolist()
    return Unseen(estimated, lower, upper, estimated * float(chance), model.dependence(fitted))


def _root_deviance(peak: float, height: float) -> float:
    """As a root, the deviance is nearly straight, and quick to solve."""
    return float(np.sqrt(2 * max(peak - height, 0)))


class _Model:
    """The parameters are each site's reach, the spread and shape of popularity, and the size: log(1 + unseen)."""

    def __init__(self, captures: Captures, shape: PopularityShape, has_popularity: bool) -> None:
        self.site_sizes, self.shared = captures.shared.diagonal(), captures.shared
        self.counts, self.observed = captures.times_listed[1:], captures.observed
        self.shape, self.spreads = shape, SPREADS if has_popularity else (0, 0)
        self.dispersion = 1.0
        self.prior_mean, self.prior_deviation = np.array([shape.spread_prior, shape.prior, BEYOND_CHAO_PRIOR]).T
        self.prior_mean[-1] += np.log1p(captures.chao)
        reach = np.log(self.site_sizes / (self.observed + captures.chao + 1 - self.site_sizes))
        self.start = np.append(reach, self.prior_mean)

    def maximise(self, start: Floats, sizes: tuple[float, float]) -> tuple[float, Floats]:
        bounds = np.array([*[REACHES] * len(self.site_sizes), self.spreads, self.shape.limits, sizes], float)
        start = np.append(start[:-3], [max(start[-3], STARTING_SPREAD), *start[-2:]]).clip(*bounds.T)
        # The flat ridge between spread and size would stop a search with the usual tolerances.
        options = {"ftol": 1e-14, "gtol": 5e-2 / self.observed, "maxcor": 20}
        found = minimize(self._loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
        return -float(found.fun) * self.observed, found.x

    def bound(self, fitted: Floats, height: float, peak: float, limit: float) -> float:
        """The size, on the way from the fitted one to a limit, at which the interval ends."""
        inner, step = float(fitted[-1]), 0.25
        heights = {inner: height}

        def excess(size: float) -> float:
            if size not in heights:
                heights[size] = self.maximise(fitted, (size, size))[0]
            return _root_deviance(peak, heights[size]) - NORMAL_95

        while inner != limit:
            outer = float(np.clip(limit, inner - step, inner + step))
            if excess(outer) > 0:
                return float(brentq(excess, inner, outer, xtol=1e-2))
            inner, step = outer, 2 * step
        return limit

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

    def dependence(self, parameters: Floats) -> float:
        """How far two sites' overlap typically is from the expected one, as a share of it and beyond chance."""
        chances = self._integrate(parameters)[0]
        pairs = np.triu_indices(len(self.counts), 1)
        shared, expected = self.shared[pairs], (chances.T * np.exp(_LOG_DENSITY) @ chances)[pairs]
        expected *= shared.sum() / expected.sum()
        beyond_chance = 2 * rel_entr(shared, expected).sum() - (len(shared) - 1)
        return float(np.sqrt(max(beyond_chance, 0) / max(shared.sum() - shared.mean(), 1)))

    def chance_of_unseen(self, parameters: Floats) -> float:
        """That an average site lists an entity which none has listed so far."""
        chance, _, popularity = self._integrate(parameters)
        return float(popularity[0] @ chance.mean(1))

    def _integrate(self, parameters: Floats) -> tuple[Floats, Floats, Floats]:
        """Each site's chance by popularity; and by times listed, the log likelihood and the likely popularity."""
        popularity = parameters[-3] * self.shape.popularity(parameters[-2])
        log_odds = popularity[:, None] + parameters[:-3]
        joint = np.outer(np.arange(len(self.counts) + 1), popularity) - np.logaddexp(0, log_odds).sum(1) + _LOG_DENSITY
        top = joint.max(1)
        weights = np.exp(joint - top[:, None])
        total = weights.sum(1)
        return expit(log_odds), top + np.log(total), weights / total[:, None]

    def _loss(self, parameters: Floats) -> tuple[float, Floats]:
        """Minus the log posterior for each observed entity, and its gradient."""
        reach, (spread, form, size) = parameters[:-3], parameters[-3:]
        chance, by_times, popularity = self._integrate(parameters)
        counts = np.append(np.expm1(size), self.counts)
        entities, listings = counts @ popularity, counts * np.arange(len(counts)) @ popularity
        everyone, unseen = counts.sum() + 1, counts[0] + 1
        likelihood = gammaln(everyone) - gammaln(unseen) + reach @ self.site_sizes + counts @ by_times

        shaped = self.shape.popularity
        slopes = np.array([shaped(form), spread * (shaped(form + _STEP) - shaped(form - _STEP)) / (2 * _STEP)])
        by_shape = slopes @ (listings - entities * chance.sum(1))
        by_size = (digamma(everyone) - digamma(unseen) + by_times[0]) * unseen
        gradient = np.append(self.site_sizes - entities @ chance, [*by_shape, by_size]) / self.dispersion
        surprise = (parameters[-3:] - self.prior_mean) / self.prior_deviation
        gradient[-3:] -= surprise / self.prior_deviation
        return (surprise @ surprise / 2 - likelihood / self.dispersion) / self.observed, -gradient / self.observed
