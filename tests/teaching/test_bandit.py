import numpy as np
import pytest

import bayestrouble as bt
from bayestrouble.teaching import bandit


def test_with_no_inverse_temperature_choices_are_even_and_arms_pay_as_stated():
    data = bandit.simulate(np.zeros(300), 0.3, 0.1, np.random.default_rng(1))
    assert bandit.learning_curve(data["choice"]) == pytest.approx(np.full(20, 1 / 3), abs=0.05)
    paid = [data["reward"][data["choice"] == arm].mean() for arm in (1, 2, 3)]
    assert paid == pytest.approx([0.7, 0.1, 0.2], abs=0.02)


def test_the_second_choice_follows_the_delta_rule_after_decay():
    data = bandit.simulate(np.full(20_000, 5), 0.5, 0.4, np.random.default_rng(2), trials=2)
    stayed = (data["choice"][..., 0] == data["choice"][..., 1])[data["reward"][..., 0] == 1]
    odds = np.exp(5 * 0.5 * (1 - 0.4))
    assert stayed.mean() == pytest.approx(0.995 * odds / (odds + 2) + 0.005 / 3, abs=0.01)


@pytest.mark.parametrize("traits", [(-1, 0.5, 0.5), (1, 1.5, 0.5), ([1, 2], [0.1, 0.2, 0.3], 0.5), (np.nan, 0.5, 0.5)])
def test_impossible_learners_are_refused(traits):
    with pytest.raises(bt.InputError, match="subject"):
        bandit.simulate(*traits, np.random.default_rng(1))
