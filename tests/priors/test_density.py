"""Priors against a fit: checking them, their log density, replacing them, and arithmetic on the draws."""

import numpy as np
import pytest
from scipy import stats

import bayestrouble as bt
from bayestrouble import InputError
from bayestrouble.draws import Draws
from bayestrouble.priors import density, evaluate, fitted_priors, log_prior, merged, parse
from tests.priors.distributions import reference

J = 12


@pytest.fixture(scope="module")
def draws():
    rng = np.random.default_rng(1)
    columns = {
        "mu": rng.normal(size=(2, 25)),
        "tau": rng.gamma(3, size=(2, 25)),
        "sd (site)": rng.gamma(3, size=(2, 25)),
    }
    columns |= {f"theta[{j}]": rng.normal(size=(2, 25)) for j in range(1, J + 1)}
    columns |= {f"p[{j}]": rng.beta(2, 2, size=(2, 25)) for j in range(1, J + 1)}
    columns |= {f"m[{i},{j}]": rng.normal(size=(2, 25)) for j in (1, 2, 3) for i in (1, 2)}
    columns |= {f"r[{key},Intercept]": rng.normal(size=(2, 25)) for key in ("A", "New York")}
    shares = rng.dirichlet([2, 2, 2], (2, 25))
    columns |= {f"w[{j + 1}]": shares[..., j] for j in range(3)}
    return Draws(tuple(columns), np.array(list(columns.values())), {"lp__": rng.normal(size=(2, 25))})


normal = stats.norm.logpdf


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("real<lower=0> tau; tau ~ normal(0, 5);", lambda d: normal(d["tau"], 0, 5)),
        ("tau ~ normal(0, 5) T[0, ];", lambda d: normal(d["tau"], 0, 5) + np.log(2)),
        ("tau ~ normal(mu, 1) T[0, ];", lambda d: normal(d["tau"], d["mu"]) - stats.norm.logcdf(d["mu"])),
        ("mu ~ normal(0, 1); mu ~ normal(1, 2);", lambda d: normal(d["mu"]) + normal(d["mu"], 1, 2)),
        ("`sd (site)` ~ exponential(2);", lambda d: np.log(2) - 2 * d["sd (site)"]),
        (
            "theta[2:3] ~ normal([1, 2]', tau);",
            lambda d: normal(d["theta"][..., 1:3], [1, 2], d["tau"][..., None]).sum(-1),
        ),
        ("theta[2:] ~ normal(theta[:11], p[2:]);", lambda d: normal(np.diff(d["theta"]), 0, d["p"][..., 1:]).sum(-1)),
        ("m[:, 2] ~ std_normal();", lambda d: normal(d["m[1,2]"]) + normal(d["m[2,2]"])),
        ("m[2] ~ std_normal();", lambda d: normal(d["m"][:, :, 1]).sum(-1)),
        ("m[2][3] ~ std_normal();", lambda d: normal(d["m[2,3]"])),
        ("theta[{1, 5}] ~ std_normal();", lambda d: normal(d["theta"][..., [0, 4]]).sum(-1)),
        ("r[A, Intercept] ~ std_normal();", lambda d: normal(d["r[A,Intercept]"])),
        ('r["New York"] ~ std_normal();', lambda d: normal(d["r[New York,Intercept]"])),
        ("w ~ dirichlet([1, 2, 3]);", lambda d: [stats.dirichlet.logpdf(chain.T, [1, 2, 3]) for chain in d["w"]]),
        ("mu ~ exponential(1);", lambda d: stats.expon.logpdf(d["mu"])),
        ("tau ~ normal(0, mu);", lambda d: np.where(d["mu"] > 0, normal(d["tau"], 0, abs(d["mu"])), -np.inf)),
        ("real mu;", lambda d: np.zeros((2, 25))),
    ],
)
def test_the_log_prior_is_scipys(draws, text, expected):
    np.testing.assert_allclose(log_prior(parse(text), draws), expected(draws), rtol=1e-10)


def test_indices_follow_the_labels_so_a_dicts_count_from_zero():
    x = np.random.default_rng(0).normal(size=(2, 10, 3))
    ours = log_prior(parse("b[0] ~ std_normal(); b[1:2] ~ normal(0, 2);"), bt.load({"b": x}).draws)
    np.testing.assert_allclose(ours, normal(x, 0, [1, 2, 2]).sum(-1))


SUMMED = {
    "std_normal": "",
    "normal": "mu, tau",
    "lognormal": "mu, tau",
    "exponential": "tau",
    "gamma": "tau, 2",
    "inv_gamma": "3, tau",
    "beta": "tau, mu",
    "beta_proportion": "p[1], tau",
    "uniform": "mu / 10, 1 + tau",
}


@pytest.mark.parametrize("truncation", ["", "T[0.05, ]", "T[, tau / 3]"])
@pytest.mark.parametrize("family", density._SUMMED)
def test_sufficient_statistics_give_the_sum_over_elements(draws, family, truncation, monkeypatch):
    monkeypatch.setattr(density, "BLOCK", 250)
    statement = f"~ {family}({SUMMED[family]}) {truncation};"
    one_by_one = log_prior(parse("".join(f"p[{j}] {statement}" for j in range(1, J + 1))), draws)
    assert np.isfinite(one_by_one).any()
    np.testing.assert_allclose(log_prior(parse(f"p {statement}"), draws), one_by_one, rtol=1e-9)


def test_sufficient_statistics_keep_their_digits_far_from_zero():
    x = 1e9 + 1e-3 * np.random.default_rng(0).normal(size=(1, 20, 50))
    ours = log_prior(parse("x ~ normal(1e9, 0.001)"), bt.load({"x": x}).draws)
    np.testing.assert_allclose(ours, normal(x, 1e9, 1e-3).sum(-1), atol=0.02)


@pytest.mark.parametrize("size", [1, 12])
@pytest.mark.parametrize(("family", "arguments"), [("beta", (0.5, 0.5)), ("beta", (2, 2)), ("uniform", (0, 0.999999))])
def test_draws_that_a_file_rounded_onto_a_bound_keep_a_finite_density(family, arguments, size):
    draws = bt.load({"p": np.tile([[[0.0], [0.3], [1.0], [0.6]]], size)}).draws
    found = log_prior(fitted_priors(f"p ~ {family}{arguments}", draws), draws)
    assert np.isfinite(found).all()
    assert found[0, 1] == pytest.approx(size * reference(family, arguments).logpdf(0.3))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("tua ~ normal(0, 1)", "Did you mean 'tau'"),
        ("mu ~ normal(0, sigma)", "no parameter 'sigma'"),
        ("theta[0] ~ normal(0, 1)", r"run from theta\[1\] to theta\[12\]"),
        ("theta[1, 1] ~ normal(0, 1)", r"no theta\[1,1\]"),
        ("theta[5:2] ~ normal(0, 1)", "empty"),
        ("theta[mu] ~ normal(0, 1)", r"no theta\[mu\]"),
        ("mu[1] ~ normal(0, 1)", "no elements"),
        ("theta ~ normal([1, 2], 1)", "has 2 elements, but theta has 12"),
        ("mu ~ normal(theta, 1)", "has 12 elements, but mu has 1"),
        ("mu ~ gamma(1, 1)", "rules out mu = -"),
        ("real<lower=0> mu;", "rules out mu = -"),
        ("vector<upper=tau>[12] theta;", "rules out theta"),
        ("tau ~ normal(0, mu)", "sigma must be positive"),
        ("mu ~ dirichlet(1)", "must be a vector"),
        ("m ~ lkj_corr(1)", "square matrix"),
        ("p ~ dirichlet(1)", "not a simplex"),
        ("m[:, 1:2] ~ lkj_corr(1)", "not a correlation matrix"),
        ("m[:, 1:2] ~ lkj_corr_cholesky(1)", "not the Cholesky factor"),
    ],
)
def test_priors_that_cannot_be_the_fits_are_refused(draws, text, message):
    with pytest.raises(InputError, match=message):
        fitted_priors(text, draws)


def test_priors_can_be_stated_before_the_first_draw(draws):
    empty = Draws(draws.labels, draws.values[:, :, :0])
    priors = fitted_priors("theta ~ normal(p - mean(p), tau); w ~ dirichlet(1); p ~ beta(1, tau)", empty)
    assert log_prior(priors, empty).shape == (2, 0)
    assert evaluate("sum(to_vector(m))", empty).shape == (2, 0)


FITTED = "real<lower=0> tau; mu ~ normal(0, 5); mu ~ cauchy(0, 1); tau ~ normal(0, 5); theta ~ normal(mu, tau);"


@pytest.mark.parametrize(
    ("fitted", "new", "expected"),
    [
        (FITTED, "", FITTED),
        (FITTED, "tau ~ exponential(1);", FITTED.replace("tau ~ normal(0, 5)", "tau ~ exponential(1)")),
        (FITTED, "mu ~ normal(1, 1);", FITTED.replace("normal(0, 5); mu ~ cauchy(0, 1)", "normal(1, 1)")),
        (FITTED, "real<lower=1> tau;", FITTED.replace("lower=0", "lower=1")),
        (FITTED, "p ~ beta(1, 1);", f"{FITTED} p ~ beta(1, 1);"),
        (
            "theta ~ normal(mu, tau);",
            "theta[3] ~ cauchy(0, 1);",
            "theta[1:2] ~ normal(mu, tau); theta[3] ~ cauchy(0, 1); theta[4:12] ~ normal(mu, tau);",
        ),
        (
            "theta[1:3] ~ normal([7, 8, 9], 2 * p[4:6]);",
            "theta[2] ~ cauchy(0, 1);",
            "theta[1] ~ normal(7, 2 * p[4]); theta[2] ~ cauchy(0, 1); theta[3] ~ normal(9, 2 * p[6]);",
        ),
        ("theta[1] ~ normal(0, 1); theta[2] ~ normal(0, 2);", "theta ~ cauchy(0, 1);", "theta ~ cauchy(0, 1);"),
        ("`theta[1]` ~ normal(0, 1);", "theta[1] ~ cauchy(0, 1);", "theta[1] ~ cauchy(0, 1);"),
        (
            "r ~ normal(0, 1);",
            "r[A] ~ cauchy(0, 1);",
            "`r[New York,Intercept]` ~ normal(0, 1); r[A] ~ cauchy(0, 1);",
        ),
        (None, "mu ~ normal(0, 1);", "mu ~ normal(0, 1);"),
    ],
)
def test_new_statements_replace_a_variables_old_ones(draws, fitted, new, expected):
    assert merged(fitted and parse(fitted), new, draws) == parse(expected)


@pytest.mark.parametrize(
    ("fitted", "new", "message"),
    [
        ("w ~ dirichlet(1);", "w[1] ~ beta(1, 1);", "the whole of w"),
        ("theta ~ normal(rep_vector(mu, 12), 1);", "theta[1] ~ cauchy(0, 1);", "cannot be split"),
        ("mu ~ normal(0, 1);", "nu ~ normal(0, 1);", "no parameter 'nu'"),
        ("m ~ normal(0, 1);", "m ~ normal(w, 1);", "has 3 elements"),
    ],
)
def test_a_replacement_that_does_not_fit_is_refused(draws, fitted, new, message):
    with pytest.raises(InputError, match=message):
        merged(parse(fitted), new, draws)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("log(tau)", lambda d: np.log(d["tau"])),
        ("(theta - mu) / tau", lambda d: (d["theta"] - d["mu"][..., None]) / d["tau"][..., None]),
        ("sd(theta) + lp__", lambda d: d["theta"].std(-1, ddof=1) + d["lp__"]),
        ("theta[1] > theta[2]", lambda d: d["theta[1]"] > d["theta[2]"]),
        ("m'", lambda d: d["m"].swapaxes(-1, -2)),
        ("to_vector(m)", lambda d: d["m"].swapaxes(-1, -2).reshape(2, 25, 6)),
        ("[mu, 1]", lambda d: np.stack([d["mu"], np.ones((2, 25))], -1)),
        ("w .* [1, 2, 3]'", lambda d: d["w"] * [1, 2, 3]),
        ("sqrt(mu)", lambda d: np.where(d["mu"] > 0, abs(d["mu"]) ** 0.5, np.nan)),
    ],
)
def test_arithmetic_on_the_draws(draws, text, expected):
    np.testing.assert_allclose(evaluate(text, draws), expected(draws), rtol=1e-12)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 + 1", "names no parameter"),
        ("theta + w", "do not match: 12 and 3"),
        ("w' * w", "matrix algebra"),
        ("m[1] * m[:, 1:3][1]", "one pair of brackets"),
        ("np.log(tau)", "no function 'np.log'"),
        ("tau ** 2", r"\^"),
        ("mu tau", "expected an operator"),
        ("(theta + 1)[2]", "Only a variable"),
        ("[w, mu]", "do not match"),
        ("", "the text ends"),
    ],
)
def test_bad_arithmetic_is_named(draws, text, message):
    with pytest.raises(InputError, match=message):
        evaluate(text, draws)
