import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bayestrouble as bt
from bayestrouble.teaching import islands


def test_the_matrix_is_the_one_worked_by_hand():
    expected = np.array([[1 / 2, 1 / 2, 0], [1 / 8, 5 / 8, 1 / 4], [0, 1 / 2, 1 / 2]])
    assert islands.transition_matrix([1, 4, 2]) == pytest.approx(expected)


@given(st.lists(st.floats(1e-12, 1e12), min_size=2, max_size=20))
def test_the_stationary_distribution_is_each_islands_share(populations):
    found = islands.stationary(islands.transition_matrix(populations))
    assert found == pytest.approx(np.array(populations) / sum(populations), rel=1e-9, abs=0)


def test_a_chain_that_is_not_reversible_has_its_eigenvector():
    matrix = np.array([[0.1, 0.9, 0], [0, 0.5, 0.5], [0.7, 0, 0.3]])
    assert islands.stationary(matrix) == pytest.approx(np.linalg.matrix_power(matrix, 200)[0])


def test_hoppers_move_as_the_matrix_says():
    hoppers = islands.start_hoppers([1, 4, 2], seed=1)
    hoppers.advance(20_000)
    visits = hoppers.points[0, 0].astype(int) - 1
    counts = np.zeros((3, 3))
    np.add.at(counts, (visits[:-1], visits[1:]), 1)
    assert counts / counts.sum(axis=1, keepdims=True) == pytest.approx(islands.transition_matrix([1, 4, 2]), abs=0.03)
    assert counts.sum(axis=1) / counts.sum() == pytest.approx([1 / 7, 4 / 7, 2 / 7], abs=0.02)


@pytest.mark.parametrize("populations", [[], [1], [1, 0], [1, -2], [1, np.nan], [[1, 2]], ["a", "b"], [1] * 21])
def test_impossible_populations_are_refused(populations):
    with pytest.raises(bt.InputError, match="positive numbers"):
        islands.transition_matrix(populations)


@pytest.mark.parametrize("matrix", [[[0.5, 0.6], [0.5, 0.5]], [[1, 0], [0, 1]], [1, 0]])
def test_a_matrix_with_no_single_stationary_distribution_is_refused(matrix):
    with pytest.raises(bt.InputError):
        islands.stationary(matrix)
