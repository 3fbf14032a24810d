"""Fit the features' weights so that, in each case, a right span wins its page's contest."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import optimize, sparse

from untemplate.engine.prose.reading import GREATEST_SCORE, Contest, Floats, Mask

# How far a weight is expected to stray from its start. The words that lead up to a value may stray furthest, so that
# a few known facts teach "died" rather than the accidents of their sentences.
SPREAD, CUE_SPREAD = 1.3, 2.0
CUE_KINDS = ("clause", "before-near", "after-near")
# Weights start at 0 but for these, which hold for any relation: a value is seldom the record's own name, part of a
# word, or part of a run of capitalised words.
STARTING_WEIGHTS = {
    "own-name": -2.0,
    "cuts=before": -1.5,
    "cuts=after": -1.5,
    "before-border=A A": -2.0,
    "after-border=A A": -2.0,
}


@dataclass(frozen=True)
class EncodedPage:
    contest: Contest
    features: sparse.csr_array  # a row for each part, and a column for each feature


class Case(NamedTuple):
    """What should come of a page when only some of its spans are shown."""

    page: EncodedPage
    shown: Mask
    right: Mask  # with none, silence is right
    weight: float = 1.0


class Fitter:
    def __init__(self, names: Sequence[str]) -> None:
        self._start = np.array([STARTING_WEIGHTS.get(name, 0.0) for name in names])
        self._spread = np.array([CUE_SPREAD if name.partition("=")[0] in CUE_KINDS else SPREAD for name in names])

    def fit(self, cases: Sequence[Case], near: Floats | None = None, allowed: Mask | None = None) -> Floats:
        """Maximum likelihood with a Gaussian prior. Where a value stands twice, either place may win.

        The search begins at the weights `near`, and only the `allowed` features get one.
        """
        pages = {id(case.page): case.page for case in cases}
        features = sparse.vstack([page.features for page in pages.values()], format="csr")
        offsets = dict(zip(pages, np.cumsum([0, *(page.features.shape[0] for page in pages.values())]), strict=False))
        before, inside, after = np.vstack([c.page.contest.parts[c.shown] + offsets[id(c.page)] for c in cases]).T.copy()
        case_of = np.repeat(np.arange(len(cases)), [case.shown.sum() for case in cases])
        right = np.concatenate([case.right[case.shown] for case in cases])
        silence = np.array([not case.right.any() for case in cases])
        weights = np.array([case.weight for case in cases])

        used = (np.bincount(features.indices, minlength=len(self._start)) > 0) | (self._start != 0)
        if allowed is not None:
            used &= allowed
        start, spread = self._start[used], self._spread[used]
        features = features[:, np.flatnonzero(used)]
        transposed = features.T.tocsr()

        def loss(steps: Floats) -> tuple[float, Floats]:
            scores = features @ (start + spread * steps)
            odds = np.exp(np.clip(scores[before] + scores[inside] + scores[after], -GREATEST_SCORE, GREATEST_SCORE))
            of_all = np.bincount(case_of, odds, len(cases)) + 1
            of_right = np.bincount(case_of, odds * right, len(cases)) + silence
            pull = odds * ((weights / of_all)[case_of] - right * (weights / of_right)[case_of])
            by_part = sum(np.bincount(part, pull, len(scores)) for part in (before, inside, after))
            return weights @ np.log(of_all / of_right) + steps @ steps / 2, spread * (transposed @ by_part) + steps

        options = {"maxiter": 60, "ftol": 1e-4, "maxcor": 5}
        first = np.zeros(len(start)) if near is None else (near[used] - start) / spread
        steps = optimize.minimize(loss, first, jac=True, method="L-BFGS-B", options=options).x
        fitted = np.zeros(len(self._start))
        fitted[used] = start + spread * steps
        return fitted


def fit_calibration(log_odds: Floats, right: Mask, weights: Floats) -> tuple[float, float]:
    """Platt scaling. With few trials it stays near the slope 1 and the offset 0, which change nothing."""
    start, spread = np.array([1.0, 0.0]), np.array([0.3, 1.0])
    # Ten right values out of ten do not prove certainty, so each counts as 11/12 right.
    targets = right * (weights @ right + 1) / (weights @ right + 2)

    def loss(line: Floats) -> float:
        scores = line[0] * log_odds + line[1]
        misfit = weights @ (np.logaddexp(0, scores) - targets * scores)
        return float(misfit + (((line - start) / spread) ** 2).sum() / 2)

    slope, offset = optimize.minimize(loss, start, bounds=[(0, None), (None, None)]).x
    return round(float(slope), 3), round(float(offset), 3)
