"""The coverage estimate on generated populations of known size, against the equal-probability estimator."""

import argparse
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy.optimize import brentq
from scipy.special import expit

from untemplate.engine.estimate.coverage import estimate_coverage
from untemplate.schemas.arrow.merge import VALUES

Floats = NDArray[np.float64]
Chances = Callable[[np.random.Generator, int, Floats], Floats]


def normal(spread: float) -> Chances:
    return lambda random, size, reach: expit(random.normal(0, spread, (size, 1)) + np.log(0.35 * reach))


def in_proportion(popularity: Floats, reach: Floats) -> Floats:
    return np.asarray(1 - np.exp(-0.4 * np.outer(popularity / popularity.mean(), reach)))


POPULARITY: dict[str, Chances] = {
    "equal": normal(0),
    "normal, spread 1": normal(1),
    "normal, spread 2": normal(2),
    "log-normal": lambda random, size, reach: in_proportion(random.lognormal(0, 1.2, size), reach),
    "Zipf": lambda _, size, reach: in_proportion(np.arange(1, size + 1) ** -0.8, reach),
    "exponential": lambda random, size, reach: in_proportion(random.exponential(1, size), reach),
    "two classes": lambda random, size, reach: np.outer(np.where(random.random(size) < 0.2, 0.6, 0.1), reach),
    "three classes": lambda random, size, reach: in_proportion(
        random.choice([1, 4, 16], size, p=[0.6, 0.3, 0.1]), reach
    ),
    "uniform": lambda random, size, reach: np.outer(random.uniform(0.02, 0.55, size), reach),
}


class Outcome(NamedTuple):
    held: float  # the share of intervals that hold the truth
    error: float  # mean absolute, as a share of the truth
    plain_error: float
    width: float  # the median of upper over lower


def equal_probability_estimate(listed: NDArray[np.bool_]) -> float:
    """Darroch's estimator, for sites of any size and entities that are all alike."""
    observed, sizes = listed.any(1).sum(), listed.sum(0)
    return float(brentq(lambda size: size * (1 - np.prod(1 - sizes / size)) - observed, observed, 1e9))


def simulate(popularity: str, size: int, sites: int, trials: int) -> Outcome:
    random = np.random.default_rng(1)
    outcomes = []
    for _ in range(trials):
        listed = random.random((size, sites)) < POPULARITY[popularity](random, size, np.linspace(0.6, 1.5, sites))
        entity, site = (pa.array(numbers).cast(pa.string()) for numbers in np.nonzero(listed))
        members = pa.table({"entity_id": entity, "site": site})
        [row] = estimate_coverage(members, VALUES.empty_table())["coverage"].to_pylist()
        lower, upper = row["lower"], row["upper"] or np.inf
        errors = np.abs(np.array([row["estimated"] or lower, equal_probability_estimate(listed)]) / size - 1)
        outcomes.append([lower <= size <= upper, *errors, upper / lower])
    *means, widths = np.transpose(outcomes)
    return Outcome(*np.mean(means, axis=1).tolist(), width=float(np.median(widths)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--size", type=int, default=2000)
    parser.add_argument("--sites", type=int, nargs="+", default=[3, 5, 10])
    args = parser.parse_args()
    print("Interval holds the truth; upper over lower end; error, against that of the equal-probability estimator")
    print("| Popularity |", " | ".join(f"{sites} sites" for sites in args.sites), "|")
    for popularity in POPULARITY:
        outcomes = (simulate(popularity, args.size, sites, args.trials) for sites in args.sites)
        cells = (f"{held:.0%}; {width:.2f}; {error:.0%} against {plain:.0%}" for held, error, plain, width in outcomes)
        print(f"| {popularity} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
