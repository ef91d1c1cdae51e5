import numpy as np
import pytest
from scipy import stats

import bayestrouble as bt

RNG = np.random.default_rng(1)
A, B = RNG.uniform(3, 6, (2, 2, 20))


def fit(priors=None, **more):
    return bt.load({"a": A, "b": B, "x": RNG.uniform(0.1, 0.9, (2, 20, 3)), **more}, priors=priors)


@pytest.mark.parametrize(
    ("priors", "reference"),
    [
        ("x ~ gamma(a, b);", stats.gamma(A, scale=1 / B)),
        ("x ~ beta(1 + a, 1 + b);", stats.beta(1 + A, 1 + B)),
        ("x ~ lognormal(a / 10, 1 / b);", stats.lognorm(1 / B, scale=np.exp(A / 10))),
        ("x ~ normal(a, b) T[0, ];", stats.truncnorm(-A / B, np.inf, A, B)),
        ("vector<lower=0>[3] x; x ~ normal(a, b);", stats.truncnorm(-A / B, np.inf, A, B)),
    ],
)
def test_the_new_quantities_match_scipy(priors, reference):
    post = fit(priors)
    assert bt.group_moments(post).labels == ["x_mean", "x_median", "x_sd"]
    assert post["x_mean"] == pytest.approx(reference.mean(), rel=1e-4)
    assert post["x_median"] == pytest.approx(reference.median(), rel=1e-4)
    assert post["x_sd"] == pytest.approx(reference.std(), rel=1e-4)


def test_a_statement_needs_no_such_variable_and_may_have_vector_arguments():
    post = fit()
    bt.group_moments(post, "rate ~ gamma(x, b)")
    assert post["rate_mean"] == pytest.approx(post["x"] / B[..., None])


def test_the_quantities_follow_a_new_fit_and_the_call_can_be_repeated():
    post = fit("x ~ gamma(a, b);")
    bt.group_moments(post, "x")
    post.replace(fit(a=2 * A).draws, post.priors)
    assert len(bt.group_moments(post, "x").summary()) == 3
    assert post["x_mean"] == pytest.approx(2 * A / B)


def test_a_moment_that_does_not_exist_is_left_out_and_named():
    result = bt.group_moments(fit("x ~ cauchy(a, b);"))
    assert result.labels == ["x_median"]
    assert "x_mean is infinite or undefined" in repr(result)


def test_a_parameter_of_the_same_name_is_never_taken_for_the_moment():
    post = fit("x ~ gamma(a, b);", x_sd=A)
    with pytest.raises(bt.InputError, match="already has a x_sd"):
        bt.group_moments(post)
    assert "x_mean" not in post
    assert bt.group_moments(post, name="group").labels[2] == "group_sd"
