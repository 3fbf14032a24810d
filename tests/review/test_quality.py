import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest

from untemplate.engine.estimate.quality import Stratum, estimate

TRIALS = 2000
# For each stratum: its facts, its true error rate, and its verdicts.
SCENARIOS = {
    "one stratum": [(5000, 0.1, 30)],
    "rare errors": [(2000, 0.01, 30)] * 6,
    "one broken rule": [(1000, 0.0, 10)] * 9 + [(1000, 0.9, 10)],
    "errors in the largest site": [(100_000, 0.05, 30)] + [(3000, 0.0, 30)] * 12,
    "errors in the smallest sites": [(100_000, 0.002, 30)] + [(500, 0.4, 30)] * 5,
    "three verdicts a stratum": [(300 * n, 0.03 * (n % 4), 3) for n in range(1, 21)],
    "nearly all reviewed": [(35, 0.06, 30), (40, 0.2, 30), (12, 0.25, 12)],
}


@pytest.mark.parametrize("name", SCENARIOS)
def test_the_interval_holds_the_truth_and_the_rate_is_unbiased(name):
    random = np.random.default_rng(0)
    strata = [(facts, round(facts * share), verdicts) for facts, share, verdicts in SCENARIOS[name]]
    truth = sum(bad for _, bad, _ in strata) / sum(facts for facts, _, _ in strata)
    found = np.array([random.hypergeometric(bad, facts - bad, verdicts, TRIALS) for facts, bad, verdicts in strata])
    trials = [
        estimate([Stratum(facts, n, n, wrong) for (facts, _, n), wrong in zip(strata, trial, strict=True)])
        for trial in found.T.tolist()
    ]
    rates, lower, upper, _ = np.array(trials).T
    held = np.mean((lower <= truth) & (truth <= upper))
    print(f"{name}: truth {truth:.1%}, held {held:.1%}, width {np.mean(upper - lower):.1%}")
    assert held >= 0.94
    assert abs(rates.mean() - truth) < 4 * rates.std() / TRIALS**0.5


@pytest.mark.parametrize("wrong", [0, 3, 30])
def test_equal_weights_give_clopper_and_pearsons_interval(wrong):
    _, lower, upper, _ = estimate([Stratum(10**9, 15, 15, wrong // 2), Stratum(10**9, 15, 15, wrong - wrong // 2)])
    assert (lower, upper) == pytest.approx(tuple(binomtest(wrong, 30).proportion_ci()), abs=1e-6)


def test_strata_weigh_by_size_and_a_census_is_exact():
    assert estimate([Stratum(9000, 30, 30, 0), Stratum(1000, 30, 30, 15)]).error_rate == pytest.approx(0.05)
    assert estimate([Stratum(10, 10, 10, 2)]) == pytest.approx((0.2, 0.2, 0.2, 1))


def test_an_unreviewed_stratum_may_be_all_wrong():
    assert estimate([Stratum(30, 30, 30, 0), Stratum(90, 30)]) == pytest.approx((0, 0, 0.75, 0.25))


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 10**7), st.integers(1, 30), st.integers(0, 30)), min_size=1, max_size=6))
def test_the_rate_lies_within_its_interval(counts):
    rate, lower, upper, _ = estimate([Stratum(more + n, n, n, min(wrong, n)) for more, n, wrong in counts])
    assert 0 <= lower <= rate <= upper <= 1
