import json
from pathlib import Path

import numpy as np
import pytest
from scipy.special import logsumexp

from bayestrouble.stats.loo import loo_terms, total, waic_terms
from bayestrouble.stats.psis import k_limit, reliable, smooth

# Written by loo_reference.R beside it, from R's loo 2.9.0.
REFERENCE = json.loads((Path(__file__).parents[1] / "workflow/cases/loo_reference.json").read_text())
LOG_LIK = np.array(REFERENCE["log_lik"])


def test_weights_and_k_match_r():
    weights, k = smooth(-LOG_LIK.reshape(len(LOG_LIK), -1), REFERENCE["r_eff"])
    assert k == pytest.approx(REFERENCE["pareto_k"], abs=1e-8)
    assert np.sort(weights)[:, -40:] == pytest.approx(np.array(REFERENCE["top_log_weights"]), abs=1e-8)


def test_pointwise_loo_matches_r():
    elpd, p, k, effective = loo_terms(LOG_LIK)
    assert elpd == pytest.approx(REFERENCE["elpd_loo"], abs=1e-8)
    assert p == pytest.approx(REFERENCE["p_loo"], abs=1e-8)
    assert k == pytest.approx(REFERENCE["pareto_k"], abs=1e-8)
    assert effective == pytest.approx(REFERENCE["n_eff"], rel=1e-8)
    assert total(elpd)[1] == pytest.approx(REFERENCE["se_elpd_loo"])


def test_pointwise_waic_matches_r():
    elpd, p = waic_terms(LOG_LIK)
    assert elpd == pytest.approx(REFERENCE["elpd_waic"], abs=1e-8)
    assert p == pytest.approx(REFERENCE["p_waic"], abs=1e-8)


def test_likelihoods_too_small_for_a_float_only_shift_loo():
    assert loo_terms(LOG_LIK - 5000)[0] + 5000 == pytest.approx(REFERENCE["elpd_loo"], abs=1e-6)


def test_one_vector_gives_what_it_gives_in_a_batch():
    ratios = np.random.default_rng(1).normal(size=(2, 3, 800))
    r_eff = np.array([[1, 0.3, 0.9], [0.5, 1.2, 1]])
    weights, k = smooth(ratios, r_eff)
    alone, k_alone = smooth(ratios[1, 1], 1.2)
    assert alone == pytest.approx(weights[1, 1])
    assert k_alone == pytest.approx(k[1, 1])
    assert logsumexp(weights, axis=-1) == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize("shape", [0.2, 0.5, 0.9])
def test_k_estimates_the_shape_of_pareto_weights(shape):
    _, k = smooth(shape * np.random.default_rng(2).exponential(size=(40, 20_000)))
    assert k.mean() == pytest.approx(shape, abs=0.04)


@pytest.mark.parametrize(("kept", "trusted"), [(4000, True), (1000, True), (170, True), (50, False), (1, False)])
def test_tied_weights_are_left_alone_and_judged_by_effective_draws(kept, trusted):
    rounding = np.random.default_rng(3).normal(0, 1e-15, 4000)
    weights, k = smooth(np.where(np.arange(4000) < kept, rounding, -np.inf))
    assert np.exp(weights) == pytest.approx((np.arange(4000) < kept) / kept)
    assert np.isnan(k)
    assert reliable(k, 1 / np.exp(2 * weights).sum(), 4000) == trusted


def test_smoothing_gives_no_weight_to_impossible_draws():
    ratios = np.where(np.arange(4000) < 170, np.random.default_rng(4).normal(size=4000), -np.inf)
    weights, k = smooth(ratios)
    assert np.isfinite(k)
    assert np.all(weights[170:] == -np.inf)


@pytest.mark.parametrize("ratios", [np.full(99, -np.inf), np.r_[np.nan, 0:99], np.r_[np.inf, 0:99], np.arange(20.0)])
def test_weights_that_cannot_be_judged_are_never_reliable(ratios):
    assert not reliable(smooth(ratios)[1], len(ratios), len(ratios))


def test_the_limit_on_k_is_stricter_for_few_draws():
    assert [k_limit(100), k_limit(4000)] == [0.5, 0.7]
