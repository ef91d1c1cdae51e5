"""Real CmdStan fits, and two small samplers that record no statistics."""

from functools import cache
from pathlib import Path

import numpy as np

import bayestrouble as bt

# Each model's fault, and a variable at the root of it, as its program was written to have them.
BUILT = {
    "clinics_centred": ("funnel", {"tau"}),
    "precision_hierarchy": ("funnel", {"precision", "spread"}),
    "inverted_groups": ("funnel", {"tau"}),
    "uniform_ceiling": ("boundary", {"ceiling"}),
    "vague_gamma_rate": ("boundary", {"background"}),
    "joint_constraint": ("boundary", {"a", "b"}),
    "two_decays": ("multimodal", {"rate_a", "rate_b"}),
    "squared_gain": ("multimodal", {"gain"}),
    "aliased_frequency": ("multimodal", {"frequency", "sigma"}),
    "modes_and_funnel": ("multimodal", {"root"}),
    "two_intercepts": ("nonidentified", {"baseline", "shift"}),
    "abundance_detection": ("nonidentified", {"abundance", "detection"}),
    "far_start": ("drift", {"level", "sigma"}),
    "empty_cell": ("drift", {"effect[2]"}),
    "frozen_start": ("stuck", {"mu", "sigma"}),
    "very_heavy_student": ("heavy_tails", {"shock"}),
    "shallow_correlated": ("autocorrelation", {"a", "b", "sigma"}),
    "ridge_excursion": ("nonidentified", {"total", "detect"}),
    "oversized_step": ("stuck", {"a", "b1", "b2", "s"}),
    "held_at_start": ("stuck", {"s"}),
    "brief_noncentred": ("autocorrelation", {"spread"}),
    "brief_regression": ("autocorrelation", {"a", "b1"}),
    "overlapping_components": ("multimodal", {"loc[1]", "loc[2]"}),
    "free_level": ("nonidentified", {"difficulty[1]"}),
    "many_necks": ("funnel", {f"loc[{at}]" for at in range(1, 11)}),
    "five_precise_groups": ("funnel", {"tau"}),
}


@cache
def draws_of(name):
    return bt.load(sorted((Path(__file__).parent / "cases" / name).glob("chain-*"))).draws


def fit(name):
    return bt.Posterior(draws_of(name))


def first_cause(name):
    return fit(name).diagnose().causes[0]


def noise(shape=(4, 1000), seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def autoregression(phi, shape=(4, 1000), seed=0):
    """Stationary, with variance 1 and an ESS of (1 - phi) / (1 + phi) a draw."""
    values = noise(shape, seed)
    for at in range(1, shape[-1]):
        values[..., at] = phi * values[..., at - 1] + np.sqrt(1 - phi**2) * values[..., at]
    return values


def metropolis(log_density, starts, step, n_draws=2000, seed=0):
    rng = np.random.default_rng(seed)
    point = np.array(starts, float)
    kept = []
    for _ in range(n_draws):
        proposal = point + step * rng.normal(size=point.shape)
        accept = np.log(rng.random(len(point))) < log_density(*proposal.T) - log_density(*point.T)
        point = np.where(accept[:, None], proposal, point)
        kept.append(point)
    return np.array(kept).transpose(2, 1, 0)


def gibbs_hierarchy(n_groups=12, n_draws=1000, seed=0):
    """Centred normal effects with unit errors and a vague Gamma prior on their precision, as BUGS would run it."""
    rng = np.random.default_rng(seed)
    y = 0.9 * rng.normal(size=n_groups)
    mu, precision, kept = np.zeros((4, 1)), np.ones((4, 1)), []
    for _ in range(500 + n_draws):
        theta = rng.normal((y + precision * mu) / (1 + precision), (1 + precision) ** -0.5)
        mu = rng.normal(theta.mean(axis=1, keepdims=True), (n_groups * precision) ** -0.5)
        precision = rng.gamma(0.001 + n_groups / 2, 1 / (0.001 + ((theta - mu) ** 2).sum(axis=1, keepdims=True) / 2))
        kept.append(np.hstack([mu, precision, theta]))
    values = np.array(kept[500:]).transpose(1, 0, 2)
    return {"mu": values[..., 0], "precision": values[..., 1], "theta": values[..., 2:]}
