import numpy as np
import pytest
from scipy import stats

import bayestrouble as bt
from bayestrouble.stats.density import density

EXPONENTIAL = stats.expon.ppf((np.arange(40_000) + 0.5) / 40_000)


def test_intervals_of_an_exponential_are_the_closed_forms():
    post = bt.load({"x": EXPONENTIAL.reshape(4, -1)})
    assert post.interval(0.9).loc["x"].tolist() == pytest.approx([-np.log(0.95), -np.log(0.05)], abs=1e-3)
    assert post.interval(0.9, kind="hdi").loc["x"].tolist() == pytest.approx([0, np.log(10)], abs=1e-3)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda post: post.interval(90), "between 0 and 1"),
        (lambda post: post.interval(kind="hpd"), "hdi"),
        (lambda post: post.ess("maen"), "Did you mean 'mean'"),
        (lambda post: post.mcse(1.5), "between 0 and 1"),
    ],
)
def test_a_bad_request_names_its_cause(call, cause):
    with pytest.raises(bt.InputError, match=cause):
        call(bt.example("healthy"))


def test_a_density_keeps_its_mass_against_a_bound():
    grid, height = density(EXPONENTIAL, points=512)
    assert np.trapezoid(height, grid) == pytest.approx(1, abs=0.01)
    assert height == pytest.approx(np.exp(-grid), abs=0.08)


def test_weights_tilt_a_density():
    grid, height = density(EXPONENTIAL, np.exp(-EXPONENTIAL), points=512)
    assert height[grid > 0.3] == pytest.approx(2 * np.exp(-2 * grid[grid > 0.3]), abs=0.03)
