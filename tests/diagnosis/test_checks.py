import json

import numpy as np
import pytest
from scipy import signal

import bayestrouble as bt
from bayestrouble.diagnosis.suspects import overview, set_apart, telling_scale
from bayestrouble.draws import Draws, Run

SHAPE = (4, 1000)


def noise(seed=0, phi=0.0, shape=SHAPE):
    return signal.lfilter([1], [1, -phi], np.random.default_rng(seed).normal(size=shape))


def fit(sampler=None, limit=None, **values):
    values = values or {"x": noise()}
    return bt.Posterior(
        Draws(tuple(values), np.stack(list(values.values())), sampler or {}, run=Run(max_treedepth=limit))
    )


def test_what_a_sampler_does_not_record_is_not_available():
    check = fit().check()
    assert check.passed
    assert (check.divergences, check.treedepth_hits, check.bfmi) == (None, None, None)
    assert [check[key].status for key in ("divergences", "bfmi", "treedepth")] == ["not available"] * 3


def test_divergences_fail_and_are_counted_in_episodes():
    flags = np.zeros(SHAPE)
    flags[0, 5:9] = flags[0, -1] = flags[1, 0] = 1
    check = fit({"divergent__": flags}).check()
    assert (check.passed, check.divergences, check.episodes) == (False, 6, 3)
    assert "chains 1, 2" in str(check)


def test_tree_depth_only_warns_and_at_the_runs_own_limit():
    check = fit({"treedepth__": np.tile([5, 6.0], (4, 500))}, limit=6).check()
    assert (check.passed, check.treedepth_hits, check["treedepth"].status) == (True, 2000, "warned")


@pytest.mark.parametrize(("phi", "status"), [(0.5, "passed"), (0.875, "warned"), (0.96, "failed"), (np.nan, "failed")])
def test_bfmi_has_two_limits(phi, status):
    assert fit({"energy__": noise(3, phi, (1, 50_000))}, x=noise(shape=(1, 50_000))).check()["bfmi"].status == status


def test_rhat_of_the_log_density_only_warns():
    check = fit({"lp__": noise() + np.arange(4)[:, None]}).check()
    assert check.passed
    assert check["rhat"].status == "warned"


def test_a_failure_names_its_parameters_worst_first_and_says_what_it_means():
    check = fit(fine=noise(), bad=noise(1) + np.arange(4)[:, None] / 2, worse=noise(2) + np.arange(4)[:, None]).check()
    assert check["rhat"].parameters == ("worse", "bad")
    assert "disagree" in " ".join(str(check).split())


def test_a_constant_is_reported_and_does_not_fail():
    check = fit(x=noise(), zero=np.zeros(SHAPE)).check()
    assert (check.passed, check.constants) == (True, ("zero",))


@pytest.mark.parametrize(
    "values",
    [
        {"x": np.ones(SHAPE)},
        {"x": noise(), "y": np.where(noise(1) > 3, np.nan, noise(2))},
        {"x": noise(shape=(4, 10))},
        {"x": noise(shape=(1, 1))},
        {"x": np.empty((4, 0))},
    ],
)
def test_what_cannot_be_computed_never_passes(values):
    check = fit(**values).check()
    assert not check.passed
    assert json.loads(json.dumps(check.to_dict(), allow_nan=False))["passed"] is False


def test_replicated_data_are_reported_apart_from_parameters():
    check = fit(x=noise(), y_rep=noise(1, 0.95)).check()
    assert check.passed
    assert "Apart from the parameters, 1 of 1" in check["ess_bulk"].detail


def test_high_rhats_are_put_down_to_chance_only_when_they_match_it():
    values = noise(5, 0.6, (1000, *SHAPE))
    sound = bt.load({"x": values.transpose(1, 2, 0)}).check()
    assert not sound.passed
    assert "matches chance" in sound["rhat"].detail
    values[:80, 0] += 0.3
    assert "matches chance" not in bt.load({"x": values.transpose(1, 2, 0)}).check()["rhat"].detail


def test_names_stay_text_in_html():
    assert "<img" not in fit(**{"<img src=x>": noise(0, 0.99)}).check()._repr_html_()


def test_an_overview_has_scalars_first_then_two_members_of_each_array():
    post = bt.load(
        {"v": noise(shape=(*SHAPE, 50)), "s": noise(1), "k": np.ones(SHAPE), "y_rep": noise(shape=(*SHAPE, 3))}
    )
    assert [label.split("[")[0] for label in overview(post.draws, post.assessment.worst_first)] == ["s", "v", "v"]


def test_draws_crowded_against_a_bound_get_a_scale_that_spreads_them():
    rng = np.random.default_rng(0)
    cases = [noise(), 10 + noise(), rng.poisson(1, SHAPE) + 0.0, np.exp(noise()), rng.beta(0.2, 0.2, SHAPE)]
    assert [telling_scale(values) for values in cases] == ["linear", "linear", "linear", "log", "logit"]


def test_a_selection_is_set_apart_by_a_shift_and_by_pulling_together():
    scale = noise()
    draws = fit(other=noise(1), member=np.exp(scale) * noise(2), scale=scale).draws
    found = set_apart(draws, scale < -1.5, np.arange(3))
    assert [(it.label, it.direction) for it in found[:2]] == [("scale", "low"), ("member", "central")]
    assert found[0].distance > 0.95
    assert found[2].distance < 0.15
