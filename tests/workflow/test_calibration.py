import numpy as np
import pytest
from scipy import stats

import bayestrouble as bt
from bayestrouble.workflow.ranks import fractional_ranks
from tests.workflow.normal_mean import sampler, simulator


def calibrate(fit, simulate=None, n=100, seed=1, **options):
    return bt.calibrate(simulate or simulator(), fit, n=n, seed=seed, workers=1, **options)


def test_a_right_sampler_passes():
    result = calibrate(sampler(draws=1000), simulator((3,)))
    assert result.passed
    assert result.ranks.shape == (100, 3)
    assert repr(result).startswith("Calibration passed on 100 fits")
    assert result.recovery.patterns == {"mu": "good"}


@pytest.mark.parametrize(
    ("fault", "shape"),
    [
        ({"width": 0.5}, "too narrow"),
        ({"width": 0.5, "rho": 0.9}, "too narrow"),
        ({"width": 2.5}, "too wide"),
        ({"shift": 0.7}, "biased high"),
        ({"shift": -0.7}, "biased low"),
        ({"shift": 30}, "biased high"),
        ({"width": 0}, "too narrow"),
    ],
)
def test_a_wrong_posterior_fails_and_its_shape_is_read(fault, shape):
    result = calibrate(sampler(**fault))
    assert not result.passed
    assert result.shapes == {"mu": shape}
    assert f"failed on 100 fits: {shape} for mu" in repr(result)


def test_one_wrong_parameter_among_many_is_named_first():
    widths = np.where(np.arange(20) == 7, 0.4, 1)
    summary = calibrate(sampler(width=widths), simulator((20,))).summary()
    assert summary.index[0] == "mu[7]"
    assert list(summary["shape"]) == ["too narrow"] + 19 * ["uniform"]


def test_ranks_from_slow_chains_are_uniform_only_because_they_are_thinned():
    draws = sampler(rho=0.97, draws=100, chains=2)(np.zeros((4, 20_000)), 1)["mu"].transpose(2, 0, 1) * 5**0.5
    rng = np.random.default_rng(2)
    truth = rng.normal(size=20_000)
    thinned, unthinned = (fractional_ranks(draws, truth, np.full(20_000, ess), rng) for ess in (3.0, 200.0))
    assert stats.kstest(thinned, "uniform").pvalue > 0.01
    assert stats.kstest(unthinned, "uniform").pvalue < 1e-6


def test_fits_that_fail_their_checks_stay_in_and_are_counted():
    result = calibrate(sampler(rho=0.95), simulator((3,)))
    assert result.passed
    assert len(result.ranks) == len(result.failed_checks) == 100
    assert "100 of 100 fits failed the sampler checks" in repr(result)


def test_chains_too_short_to_thin_are_not_taken_for_a_wrong_model():
    result = calibrate(sampler(width=0.2, rho=0.98, chains=1, draws=100))
    assert not result.passed
    assert "has no verdict on 100 fits: chains too short for mu" in repr(result)


def test_ties_in_a_discrete_parameter_are_broken_at_random():
    def simulate(rng):
        z = int(rng.random() < 0.5)
        return {"z": z, "zero": 0}, z if rng.random() < 0.8 else 1 - z

    def fit(y, seed):
        return {"z": np.random.default_rng(seed).random((4, 100)) < (0.8 if y else 0.2), "zero": np.zeros((4, 100))}

    assert calibrate(fit, simulate, n=300).passed


def test_ranks_that_cannot_be_computed_are_no_pass():
    result = calibrate(lambda y, seed: {"mu": np.full((4, 50), np.nan)}, n=20)
    assert not result.passed
    assert result.shapes == {"mu": "not available"}
    assert not calibrate(sampler(), n=3).passed


def test_a_fit_that_raises_is_reported_and_withholds_the_pass():
    def fit(y, seed):
        if y[0] > 2.5:
            raise RuntimeError("no <b>initial</b> values")
        return sampler()(y, seed)

    result = calibrate(fit)
    assert 0 < len(result.errors) == 100 - len(result.ranks)
    assert not result.passed
    assert "has no verdict" in repr(result)
    assert "RuntimeError: no &lt;b&gt;initial" in result._repr_html_()


def test_fits_may_differ_in_their_number_of_parameters():
    result = calibrate(sampler(), lambda rng: simulator((int(rng.integers(1, 3)),))(rng))
    assert result.passed
    assert result.ranks["mu[0]"].count() == 100 > result.ranks["mu[1]"].count()


@pytest.mark.parametrize(
    ("truth", "message"),
    [
        ({"Mu": 0.0}, "Did you mean 'mu'"),
        ({"mu": [0.0, 1.0]}, r"has shape \(2,\), but in the fit it has \(\)"),
        ({"mu": np.nan}, "not finite"),
        ({"mu": "high"}, "not a number"),
        (0.3, "must be a dict"),
    ],
)
def test_a_truth_that_does_not_match_stops_the_study_at_its_first_fit(truth, message):
    calls = []
    with pytest.raises(bt.InputError, match=message):
        calibrate(lambda y, seed: calls.append(seed) or sampler()(y, seed), lambda rng: (truth, rng.normal(size=4)))
    assert len(calls) == 1


def test_names_choose_what_is_ranked():
    def simulate(rng):
        truth, y = simulator((3,))(rng)
        return {**truth, "note": "not in the fit"}, y

    assert list(calibrate(sampler(), simulate, n=10, names="mu[1]").shapes) == ["mu[1]"]
