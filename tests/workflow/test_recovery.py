import numpy as np
import pytest
from scipy import stats

import bayestrouble as bt
from tests.workflow.normal_mean import sampler, simulator


def fit_around(centres, sd, rng):
    return {"theta": centres + rng.normal(0, sd, (2, 200, len(centres)))}


def exact(true, noise, rng):
    """The posterior mean and sd of standard normal values, each observed once."""
    return (true + rng.normal(0, noise, len(true))) / (1 + noise**2), noise / np.hypot(1, noise)


CASES = {
    "good": lambda true, rng: exact(true, 0.3, rng),
    "shrinkage": lambda true, rng: exact(true, 1.1, rng),
    "extreme uncertainty": lambda true, rng: exact(true, 6, rng),
    "bias": lambda true, rng: exact(true + 0.8, 0.3, rng),
    "total failure": lambda true, rng: (rng.normal(0, 0.05, len(true)), 0.1),
    "overconfidence": lambda true, rng: (exact(true, 0.4, rng)[0], 0.1),
}


@pytest.mark.parametrize("pattern", CASES)
@pytest.mark.parametrize("seed", range(3))
def test_each_pattern_is_named(pattern, seed):
    rng = np.random.default_rng(seed)
    true = rng.normal(size=120)
    result = bt.recovery(fit_around(*CASES[pattern](true, rng), rng), {"theta": true})
    assert result.patterns == {"theta": pattern}
    assert f"{pattern} for theta" in repr(result)


def test_the_figures_are_the_textbook_ones():
    rng = np.random.default_rng(1)
    true = rng.normal(size=50)
    fit = fit_around(*exact(true, 0.5, rng), rng)
    row = bt.recovery(fit, {"theta": true}, prob=0.8).summary().loc["theta"]
    means, (lower, upper) = fit["theta"].mean(axis=(0, 1)), np.quantile(fit["theta"], [0.1, 0.9], axis=(0, 1))
    line, hits = stats.linregress(true, means), int(np.sum((lower <= true) & (true <= upper)))
    assert (row.correlation, row.slope) == pytest.approx((line.rvalue, line.slope))
    assert (row.bias, row.bias_se) == pytest.approx((np.mean(means - true), stats.sem(means - true)))
    assert row.coverage == hits / 50
    assert (row.coverage_low, row.coverage_high) == pytest.approx(stats.binomtest(hits, 50).proportion_ci(), abs=0.003)


def test_a_study_recovers_the_correlation_that_theory_gives():
    result = bt.recovery_study(simulator((5,)), sampler(draws=100), n=150, seed=1, workers=1)
    row = result.summary().loc["mu"]
    assert row.correlation == pytest.approx(0.8**0.5, abs=0.03)
    assert row.coverage_low < 0.95 < row.coverage_high
    assert result.summary("label").shape[0] == 5
    assert len(result.estimates()) == 750


def test_elements_with_different_priors_do_not_look_recovered_for_that_alone():
    rng = np.random.default_rng(1)
    centres = np.array([0.0, 50, 100])
    truths = [{"theta": rng.normal(centres)} for _ in range(40)]
    result = bt.recovery([fit_around(centres, 1, rng) for _ in truths], truths)
    assert result.patterns == {"theta": "extreme uncertainty"}


def test_errors_shared_within_a_fit_widen_the_interval_for_coverage():
    rng = np.random.default_rng(1)
    truths = [{"theta": rng.normal(size=50)} for _ in range(10)]
    fits = [fit_around(truth["theta"] + 5 * (at < 2), 0.2, rng) for at, truth in enumerate(truths)]
    row = bt.recovery(fits, truths).summary().loc["theta"]
    assert row.coverage == 0.8
    assert row.coverage_low < 0.5


@pytest.mark.parametrize(("shift", "pattern"), [(0, "good"), (2, "bias")])
def test_a_fixed_truth_is_judged_by_bias_and_coverage(shift, pattern):
    def simulate(rng):
        return {"mu": 0.1}, rng.normal(0.1, 1, 4)

    result = bt.recovery_study(simulate, sampler(shift=shift, draws=50), n=40, seed=1, workers=1)
    assert result.patterns == {"mu": pattern}
    assert np.isnan(result.summary().correlation["mu"])


def test_a_scalar_of_one_fit_gets_no_pattern_and_nan_is_never_good():
    draws = np.random.default_rng(1).normal(size=(4, 100))
    result = bt.recovery({"mu": draws, "b": np.full((4, 100, 9), np.nan)}, {"mu": 5, "b": np.arange(9)})
    assert result.patterns == {"b": "not available", "mu": "too few values"}
    assert "outside" in repr(result)


def test_lists_of_fits_and_truths_must_match():
    with pytest.raises(bt.InputError, match="as many fits"):
        bt.recovery({"mu": np.zeros((2, 5))}, [{"mu": 0}, {"mu": 1}])
