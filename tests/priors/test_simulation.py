import numpy as np
import pytest
from scipy import stats

import bayestrouble as bt

U_SHAPED = "a ~ gamma(1, 1); b ~ gamma(1, 1); theta ~ beta(a, b);"


def follows(draws, law):
    return stats.kstest(draws, law.cdf).pvalue > 0.001


def test_draws_follow_their_priors_in_any_order_of_statements():
    drawn = bt.simulate_priors("y ~ normal(2 * x, 1); x ~ normal(1, 3); g ~ gamma(2, 4) T[0.5, ];", 5000)
    assert follows(drawn["y"], stats.norm(2, np.sqrt(37)))
    tail = stats.gamma(2, scale=1 / 4)
    assert follows(tail.sf(drawn["g"]) / tail.sf(0.5), stats.uniform)


def test_a_scale_is_never_negative_even_if_undeclared():
    drawn = bt.simulate_priors("tau ~ normal(0, 5); theta ~ normal(0, tau);", 5000)
    assert follows(drawn["tau"], stats.halfnorm(0, 5))


def test_a_declared_bound_tilts_the_parent_and_truncation_does_not():
    declared = bt.simulate_priors("mu ~ normal(0, 1); real<lower=0> x; x ~ normal(mu, 1);", 3000)
    truncated = bt.simulate_priors("mu ~ normal(0, 1); x ~ normal(mu, 1) T[0, ];", 3000)
    assert follows(declared["mu"], stats.skewnorm(1))  # Its density is 2 φ(mu) Φ(mu).
    assert follows(truncated["mu"], stats.norm)


def test_repeated_statements_add():
    assert follows(bt.simulate_priors("x ~ normal(0, 1); x ~ normal(2, 1);", 3000)["x"], stats.norm(1, 0.5**0.5))


def test_shapes_come_from_sizes_declarations_indices_and_arguments():
    text = "matrix[2, 3] m; m ~ std_normal(); s ~ std_normal(); e[1:4] ~ std_normal(); v ~ normal([1, 2]', 1);"
    drawn = bt.simulate_priors(text, 7, sizes={"s": 5})
    assert {name: it.shape[1:] for name, it in drawn.items()} == {"m": (2, 3), "s": (5,), "e": (4,), "v": (2,)}


def test_one_seed_reuses_its_random_numbers():
    narrow, wide = (bt.simulate_priors(f"x ~ normal(0, {sd});")["x"] for sd in (1, 2))
    np.testing.assert_allclose(wide, 2 * narrow)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x ~ normal(mu, 1);", "mu has no prior"),
        ("x ~ normal(y, 1); y ~ normal(x, 1);", "depends on itself"),
        ("ordered[2] x; x ~ normal(0, 1);", "ties its elements"),
        ("real<upper=-1> x; x ~ gamma(1, 1);", "allows no values"),
        ("vector[1e9] x; x ~ normal(0, 1);", "limit"),
    ],
)
def test_what_cannot_be_simulated_says_why(text, cause):
    with pytest.raises(bt.InputError, match=cause):
        bt.simulate_priors(text)


def test_the_shares_of_u_shaped_and_piled_priors_are_the_closed_forms():
    below_one = 1 - np.exp(-1)
    theta = bt.Priors(U_SHAPED).implied["theta"]
    assert [theta.u_shaped, theta.piled] == pytest.approx([below_one**2, 2 * below_one * (1 - below_one)], abs=0.004)
    assert theta.mean == pytest.approx([0.05, 0.5, 0.95], abs=0.01)  # a / (a + b) is uniform.
    shifted = bt.Priors(U_SHAPED.replace("a, b", "1 + a, 1 + b")).implied["theta"]
    assert (shifted.u_shaped, shifted.piled) == (0, 0)


def test_the_average_of_implied_priors_is_the_marginal_prior():
    found = bt.Priors("mu ~ normal(1, 2); x ~ normal(mu, 1) ;").implied["x"]
    assert found.average == pytest.approx(stats.norm(1, np.sqrt(5)).pdf(found.grid), abs=0.002)
    assert bt.Priors("mu ~ normal(0, 1); x ~ normal(mu, 1) T[0, ];").implied["x"].piled == pytest.approx(0.5, abs=0.02)
