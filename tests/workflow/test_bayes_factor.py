import numpy as np
import pytest
from scipy import special, stats

import bayestrouble as bt


def binomial(k, n, a=1, b=1, seed=1, draws=1000):
    values = np.random.default_rng(seed).beta(a + k, b + n - k, (4, draws))
    return bt.load({"theta": values}, priors=f"theta ~ beta({a}, {b});")


def closed_form(k, n, at, a=1, b=1):
    return at**k * (1 - at) ** (n - k) * special.beta(a, b) / special.beta(a + k, b + n - k)


@pytest.mark.parametrize(
    ("k", "n", "at", "prior"),
    [
        (7, 24, 0.5, (1, 1)),
        (10, 20, 0.5, (3, 5)),
        (0, 10, 0.0, (1, 1)),
        (5, 5, 1.0, (1, 1)),
        (0, 10, 0.0, (0.5, 0.5)),  # The prior's density is infinite at the point,
        (0, 10, 0.0, (2, 2)),  # and here zero.
    ],
)
def test_the_beta_binomial_closed_form_is_met_within_the_stated_error(k, n, at, prior):
    found = [bt.savage_dickey(binomial(k, n, *prior, seed=seed), "theta", at) for seed in range(20)]
    estimates, errors = np.array([(each.bf01, each.mcse) for each in found]).T
    exact = closed_form(k, n, at, *prior)
    assert estimates.mean() == pytest.approx(exact, rel=0.05)
    assert 0.55 < np.sqrt(np.mean(((estimates - exact) / errors) ** 2)) < 1.5


def test_repeated_draws_do_not_shrink_the_error():
    post = binomial(10, 20, draws=250)
    repeated = bt.load({"theta": post["theta"].repeat(8, axis=1)}, priors="theta ~ beta(1, 1);")
    assert bt.savage_dickey(repeated, "theta", 0.5).mcse == pytest.approx(
        bt.savage_dickey(post, "theta", 0.5).mcse, rel=0.4
    )


@pytest.mark.parametrize(("k", "n", "at"), [(7, 66, 0.5), (5, 10, 0.0), (2, 200, 0.99)])
def test_a_point_outside_the_draws_gets_a_bound_and_no_estimate(k, n, at):
    found = bt.savage_dickey(binomial(k, n), "theta", at)
    assert not found.reliable
    assert np.isnan(found.bf01) and np.isnan(found.bf10)
    assert closed_form(k, n, at) < found.bf01_at_most < 0.1
    assert "outside the draws" in repr(found)


def half_normal_draws():
    return {"tau": np.abs(np.random.default_rng(1).normal(size=(4, 2000)))}


@pytest.mark.parametrize("prior", ["real<lower=0> tau; tau ~ normal(0, 3);", "tau ~ normal(0, 3) T[0, ];"])
def test_a_bound_renormalises_the_prior(prior):
    assert bt.savage_dickey(half_normal_draws(), "tau", prior=prior).bf01 == pytest.approx(3, rel=0.1)


def test_a_bound_that_is_not_declared_gives_no_figure():
    found = bt.savage_dickey(half_normal_draws(), "tau", prior="tau ~ normal(0, 3);")
    assert np.isnan([found.bf01, found.bf01_at_most]).all()
    assert "declare it" in repr(found)


def test_an_element_takes_its_own_prior_and_statements_add():
    draws = {"b": np.random.default_rng(1).normal(0.5, 0.5, (4, 2000, 2))}
    post = bt.load(draws, priors="b ~ normal(0, [1, 4]'); b[1] ~ normal(0, 3);")
    assert bt.savage_dickey(post, "b[1]").bf01 == pytest.approx(
        stats.norm.pdf(0, 0.5, 0.5) / stats.norm.pdf(0, 0, 2.4), rel=0.08
    )


@pytest.mark.parametrize(
    ("label", "at", "prior", "message"),
    [
        ("a", 0.5, None, "needs the proper prior"),
        ("a", 2, "a ~ beta(1, 1);", "between 0 and 1"),
        ("a", np.nan, "a ~ beta(1, 1);", "finite number"),
        ("a", 0.5, "a ~ normal(b[0], 1);", "marginal prior"),
        ("b", 0.5, "b ~ beta(1, 1);", "one scalar"),
        ("z", 0, "z ~ normal(0, 1);", "discrete"),
    ],
)
def test_a_test_that_has_no_meaning_is_refused(label, at, prior, message):
    values = np.random.default_rng(1).random((4, 100, 2))
    with pytest.raises(bt.InputError, match=message):
        bt.savage_dickey({"a": values[..., 0], "b": values, "z": np.rint(values[..., 0])}, label, at, prior)
