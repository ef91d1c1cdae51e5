import numpy as np
import pytest
from scipy import signal, stats

from bayestrouble.stats import convergence, efficiency

INDEPENDENT = np.random.default_rng(0).normal(size=(4, 6000))
CORRELATED = signal.lfilter([1], [1, -0.9], INDEPENDENT)


def test_the_ess_of_independent_draws_is_their_number_at_every_length_quantile_and_slice():
    lengths, bulk, tail = efficiency.ess_by_length(INDEPENDENT)
    assert lengths[-1] == 6000
    assert bulk == pytest.approx(4 * lengths, rel=0.15)
    assert tail == pytest.approx(4 * lengths, rel=0.2)
    assert efficiency.ess_by_quantile(INDEPENDENT) == pytest.approx(24_000, rel=0.1)
    assert efficiency.ess_by_slice(INDEPENDENT) == pytest.approx(24_000, rel=0.1)


def test_the_older_ess_of_many_autoregressive_chains_is_the_closed_form():
    chains = signal.lfilter([1], [1, -0.5], np.random.default_rng(1).normal(size=(2000, 200)))
    assert efficiency.ess_between_chains(chains) == pytest.approx(chains.size * (1 - 0.5) / (1 + 0.5), rel=0.1)


def test_the_curves_agree_with_the_tables():
    _, bulk, tail = efficiency.ess_by_length(CORRELATED)
    assert (bulk[-1], tail[-1]) == pytest.approx((convergence.ess_bulk(CORRELATED), convergence.ess_tail(CORRELATED)))
    local = [convergence.ess_local(CORRELATED, at / 20, (at + 1) / 20) for at in range(20)]
    assert efficiency.ess_by_slice(CORRELATED) == pytest.approx(local)


def test_the_mcse_of_normal_quantiles_is_the_asymptotic_one():
    probs = efficiency.PROBS
    expected = np.sqrt(probs * (1 - probs) / INDEPENDENT.size) / stats.norm.pdf(stats.norm.ppf(probs))
    assert efficiency.mcse_by_quantile(INDEPENDENT) == pytest.approx(expected, rel=0.3)


def test_local_ess_dips_where_a_chain_sticks():
    draws = INDEPENDENT.copy()
    draws[0, 1000:1600] = stats.norm.ppf(0.325)
    assert efficiency.ess_by_slice(draws).argmin() == 6


def test_autocorrelation_is_shown_until_well_after_it_fades():
    found = efficiency.fading_autocorrelation(CORRELATED)
    assert found.shape == (4, 101)
    assert found.mean(axis=0) == pytest.approx(0.9 ** np.arange(101), abs=0.06)
    assert efficiency.fading_autocorrelation(INDEPENDENT).shape == (4, 21)


def test_picked_draws_are_placed_by_their_share_of_the_distribution():
    draws = np.array([[3.0, 1, 2, 2, 9]])
    assert efficiency.quantile_levels(draws, draws < 3) == pytest.approx([0.1, 0.4, 0.4])
