from itertools import combinations, product

import numpy as np
import pytest
from scipy import signal, stats

from bayestrouble.stats.uniformity import chain_test, sample_test


def autocorrelated(seed, phi, shape=(4, 500)):
    noise = np.random.default_rng(seed).normal(size=shape)
    noise[:, 1:] *= np.sqrt(1 - phi**2)
    return signal.lfilter([1], [1, -phi], noise)


@pytest.mark.parametrize("prob", [0.5, 0.8, 0.95])
def test_the_band_is_the_narrowest_binomial_one_that_covers_enough_of_all_possible_samples(prob):
    samples = np.array(list(product(range(5), repeat=7)))
    counts = (samples[:, :, None] <= np.arange(5)).sum(axis=1)
    law = stats.binom(7, np.arange(1, 6) / 5)
    smallest_tail = np.minimum(law.cdf(counts), law.sf(counts - 1)).min(axis=1)
    coverages = [(smallest_tail >= tail).mean() for tail in np.unique(smallest_tail) * (1 - 1e-9)]
    best = min(coverage for coverage in coverages if coverage >= prob)

    covered = 1 - sample_test(samples, 4, prob).outside.mean()
    assert covered >= prob
    assert covered == pytest.approx(best)


def test_the_band_for_two_chains_covers_enough_of_all_ways_to_share_the_ranks():
    alarms = []
    for first in combinations(range(12), 6):
        chains = np.array([first, sorted(set(range(12)) - set(first))], float)
        alarms.append(chain_test(chains, 0.8).outside.any())
    assert 0.05 < np.mean(alarms) <= 0.2


@pytest.mark.parametrize(("n", "max_rank"), [(30, 99), (200, 1023), (1000, 19), (150, None)])
def test_uniform_ranks_alarm_at_the_stated_rate(n, max_rank):
    rng = np.random.default_rng(n)
    ranks = rng.random((4000, n)) if max_rank is None else rng.integers(0, max_rank + 1, (4000, n))
    assert 0.035 < sample_test(ranks, max_rank).outside.mean() < 0.06
    assert 0.01 < sample_test(ranks, max_rank, bins=10).outside.mean() < 0.06


def test_a_histogram_band_is_the_binomial_interval_shared_among_bins():
    test = sample_test(np.arange(1000) % 100, 99, bins=20)
    low, high = stats.binom(1000, 1 / 20).ppf([0.05 / 40, 1 - 0.05 / 40])
    assert test.lower * 1000 == pytest.approx(low - 0.5)
    assert test.upper * 1000 == pytest.approx(high + 0.5)
    assert test.observed == pytest.approx(0.05)


def test_skewed_ranks_leave_the_band():
    test = sample_test(np.random.default_rng(0).beta(1, 1.6, 200), None)
    assert test.outside
    assert test.departure > 1


def test_a_row_departs_by_more_than_one_only_if_it_is_outside():
    test = sample_test(np.random.default_rng(0).random((2000, 30)), None, 0.99)
    assert ((test.departure >= 1) == test.outside).all()


@pytest.mark.parametrize("bins", [None, 20])
@pytest.mark.parametrize("phi", [0, 0.6])
def test_healthy_autocorrelated_chains_alarm_no_more_than_stated(phi, bins):
    assert np.mean([chain_test(autocorrelated(seed, phi), bins=bins).outside.any() for seed in range(150)]) <= 0.05


def test_ties_raise_no_false_alarm():
    assert np.mean([chain_test(1.0 * (autocorrelated(seed, 0) > 1)).outside.any() for seed in range(200)]) <= 0.05


@pytest.mark.parametrize("fault", [lambda x: x + 1, lambda x: x / 3, lambda x: 0 * x, lambda x: x + 1000])
def test_a_chain_that_is_shifted_narrow_frozen_or_far_away_is_found(fault):
    chains = autocorrelated(1, 0.5, (4, 1000))
    chains[2] = fault(chains[2])
    test = chain_test(chains)
    assert test.outside[2]
    assert test.departure.argmax() == 2


def test_the_band_is_for_the_effective_number_of_draws():
    # An indicator of the median has autocorrelation (2 / pi) asin(phi^lag), by Sheppard's formula.
    time = 1 + 4 / np.pi * np.arcsin(0.8 ** np.arange(1, 200)).sum()
    assert chain_test(autocorrelated(0, 0.8, (4, 20_000))).count == pytest.approx(20_000 / time, rel=0.15)
