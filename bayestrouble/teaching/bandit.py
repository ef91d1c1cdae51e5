"""The three-armed bandit task and its delta-rule learner (Baribault and Collins 2023)."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bayestrouble.arrays import Floats
from bayestrouble.errors import InputError

REWARD_PROBABILITIES = (0.7, 0.1, 0.2)
LAPSE = 0.005


def simulate(
    beta: ArrayLike,
    alpha: ArrayLike,
    phi: ArrayLike,
    rng: np.random.Generator,
    *,
    blocks: int = 4,
    trials: int = 20,
) -> dict[str, Any]:
    """Play the task once for each subject, and return the data as the example programs take them.

    `beta` is the inverse temperature, `alpha` the learning rate and `phi` the decay, each one number a subject.
    `choice` (the arm, from 1) and `reward` have the shape `(subject, block, trial)`.

    >>> simulate([8, 8], [0.3, 0.5], [0.1, 0.1], np.random.default_rng(1))["choice"].shape
    (2, 4, 20)
    """
    try:
        traits = np.array(np.broadcast_arrays(*map(np.atleast_1d, (beta, alpha, phi))), float)
    except (TypeError, ValueError) as error:
        raise InputError(f"beta, alpha and phi must each hold one number a subject: {error}") from error
    if traits.ndim != 2 or not np.isfinite(traits).all() or (traits < 0).any() or (traits[1:] > 1).any():
        raise InputError("Give each subject a beta of 0 or more, and an alpha and a phi between 0 and 1.")
    sharpness, rate, decay = traits[:, :, None, None]
    arms = np.arange(len(REWARD_PROBABILITIES))
    shape = (traits.shape[1], blocks)
    value = np.zeros((*shape, len(arms)))
    choice, reward = np.empty((2, *shape, trials), int)
    for trial in range(trials):
        weight = np.exp(sharpness * (value - value.max(-1, keepdims=True)))
        chance = (1 - LAPSE) * weight / weight.sum(-1, keepdims=True) + LAPSE / len(arms)
        arm = (rng.random((*shape, 1)) > chance.cumsum(-1)[..., :-1]).sum(-1)
        won = rng.random(shape) < np.take(REWARD_PROBABILITIES, arm)
        value += rate * (arm[..., None] == arms) * (won[..., None] - value)
        value *= 1 - decay
        choice[..., trial], reward[..., trial] = arm + 1, won
    return {"S": shape[0], "B": blocks, "N": trials, "choice": choice, "reward": reward, "eps": LAPSE}


def learning_curve(choice: ArrayLike) -> Floats:
    """The share of choices that went to the best arm on each trial, over all subjects and blocks."""
    best = np.asarray(choice) == np.argmax(REWARD_PROBABILITIES) + 1
    return best.reshape(-1, best.shape[-1]).mean(axis=0)
