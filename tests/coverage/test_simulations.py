"""The simulations of benchmarks/coverage_simulation.py, with fewer trials."""

import runpy
from pathlib import Path

import pytest

simulate = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/coverage_simulation.py"))["simulate"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("popularity", "size", "sites"), [("equal", 300, 2), ("equal", 150, 3), ("normal, spread 1", 1000, 5)]
)
def test_the_interval_holds_the_truth_where_the_model_fits(popularity, size, sites):
    assert simulate(popularity, size, sites, trials=15).held >= 0.85


@pytest.mark.parametrize(("popularity", "sites"), [("Zipf", 3), ("two classes", 10)])
def test_the_interval_holds_the_truth_where_popularity_is_no_bell(popularity, sites):
    assert simulate(popularity, 2000, sites, trials=7).held >= 0.85


@pytest.mark.parametrize("popularity", ["normal, spread 2", "log-normal", "Zipf", "exponential"])
def test_under_strong_skew_the_error_is_half_that_of_equal_probabilities(popularity):
    outcome = simulate(popularity, 2000, sites=7, trials=4)
    assert outcome.error <= outcome.plain_error / 2
