"""The array statistics behind the causes, against closed forms and plain loops."""

from itertools import groupby

import numpy as np
import pytest
from scipy import stats

from bayestrouble.stats.products import products
from bayestrouble.stats.ridges import relations
from bayestrouble.stats.traces import best_split, longest_runs, mobility, tail_reach
from tests.diagnosis.causes.fits import autoregression, noise


def test_longest_runs_match_a_loop():
    flags = noise((30, 40)) > np.linspace(-3, 3, 30)[:, None]
    for row, start, length in zip(flags, *longest_runs(flags), strict=True):
        assert length == max((len(list(run)) for flag, run in groupby(row) if flag), default=0)
        assert row[start : start + length].all()


def test_mobility_is_one_minus_the_lag_one_autocorrelation():
    assert mobility(autoregression(0.7, (4, 5000))) == pytest.approx(0.3, abs=0.02)


@pytest.mark.parametrize("distribution", [stats.norm, stats.cauchy, stats.laplace])
def test_tail_reach_is_the_ratio_of_quantiles(distribution):
    ordered = distribution.ppf(np.linspace(0, 1, 100_001)[1:-1])
    assert tail_reach(ordered) == pytest.approx(distribution.ppf(0.995) / distribution.ppf(0.75), rel=0.01)


def test_a_normal_cut_in_two_has_the_separation_of_two_half_normals():
    values = noise((4, 5000))
    expected = stats.halfnorm.mean() / stats.halfnorm.std()
    assert best_split(values, np.sort(values, axis=None)).separation == pytest.approx(expected, rel=0.03)


def test_a_relation_is_found_and_a_definition_is_passed_over():
    a, error, other = noise((3, 5000))
    b = -a + 0.01 * error
    found = list(relations(np.corrcoef([a, b, a + b, other]), 0, np.full(4, 1e-7)))
    assert found[0].members == (0, 1)
    assert found[0].width == pytest.approx(0.01, rel=0.05)
    assert all(2 not in relation.members for relation in found)


@pytest.mark.parametrize("length", [0, 7, 5001])
def test_products_in_pieces_equal_one_product(length):
    left, right = noise((48, length)), noise((30, length), 1)
    np.testing.assert_allclose(products(left, right), left @ right.T, atol=1e-9)
