"""Pareto smoothed importance sampling (Vehtari, Simpson, Gelman, Yao and Gabry 2024), as R's loo computes it.

Pareto k is infinite where the weights cannot be judged or used, and NaN where the top weights tie. Tied weights
have no tail to fit, so they stay as they are, and `reliable` judges them by their effective number of draws.
"""

from math import log10

import numpy as np
from numpy.typing import ArrayLike

from bayestrouble.arrays import Bools, Floats, Ints

K_LIMIT = 0.7
EFFECTIVE_DRAWS = 100  # What tied weights need.
SHORTEST_TAIL = 5
TIE = 1e-10  # Log ratios this close differ only by rounding.


def k_limit(n_draws: int) -> float:
    """The Pareto k above which an estimate from this many draws is unreliable."""
    return min(1 - 1 / log10(n_draws), K_LIMIT) if n_draws > 1 else -np.inf


def reliable(k: ArrayLike, effective_draws: ArrayLike, n_draws: int) -> Bools:
    """Whether weights can be trusted: by Pareto k or, where the top weights tie, by their effective draws."""
    enough = np.asarray(effective_draws) >= min(EFFECTIVE_DRAWS, n_draws / 2)
    return np.where(np.isnan(k), enough, np.asarray(k) <= k_limit(n_draws))


def smooth(log_ratios: ArrayLike, r_eff: ArrayLike = 1.0) -> tuple[Floats, Floats]:
    """Normalised log weights `(..., S)` and Pareto k `(...)`. `r_eff` is the draws' effective size over their number.

    A ratio of -inf keeps a weight of zero. With a NaN or +inf ratio, or no finite one, all weights are NaN.
    """
    ratios = np.asarray(log_ratios, np.float64)
    n_draws = ratios.shape[-1]
    with np.errstate(all="ignore"):
        weights = (ratios - ratios.max(axis=-1, keepdims=True)).reshape(-1, n_draws)
        lengths = tail_lengths(n_draws, np.broadcast_to(r_eff, ratios.shape[:-1]).ravel())
        first = max(n_draws - int(lengths.max(initial=0)) - 1, 0)
        rows = np.arange(len(weights))[:, None]
        top = np.argpartition(weights, first, axis=-1)[:, first:]
        top = top[rows, np.argsort(weights[rows, top], axis=-1)]
        weights[rows, top], k = smooth_top(weights[rows, top], lengths)
        weights -= np.log(np.exp(weights).sum(axis=-1, keepdims=True))
    return weights.reshape(ratios.shape), k.reshape(ratios.shape[:-1])


def tail_lengths(n_draws: int, r_eff: Floats) -> Ints:
    """How many of the largest weights the Pareto distribution is fitted to."""
    r_eff = np.where(r_eff > 0, r_eff, 1.0)
    return np.ceil(np.minimum(0.2 * n_draws, 3 * np.sqrt(n_draws / r_eff))).astype(np.intp)


def smooth_top(top: Floats, lengths: Ints) -> tuple[Floats, Floats]:
    """Smooth the last `lengths` of each row of ascending log weights, whose largest is 0. Also returns Pareto k."""
    smoothed, k = top.copy(), np.full(len(top), np.inf)
    rows = np.flatnonzero((lengths >= SHORTEST_TAIL) & (top[:, -1] == 0))
    n = lengths[rows]
    cutoff, quartile = top[rows, -n - 1], top[rows, _quartile(n)]
    tied = (top[rows, -n // 2] > -TIE) | (quartile <= cutoff + TIE)
    k[rows[tied]] = np.nan
    rows = rows[~tied]
    # Tails of about the same length share a grid size, so they are fitted together.
    grid_sizes = 30 + np.sqrt(lengths[rows]).astype(np.intp)
    for grid_size in np.unique(grid_sizes):
        group = rows[grid_sizes == grid_size]
        width = lengths[group].max() + 1
        smoothed[group, -width:], k[group] = _smooth_alike(top[group, -width:], lengths[group], grid_size)
    return smoothed, k


def _quartile(n: Ints) -> Ints:
    """Where a tail of length `n` has its lower quartile, counted from the row's end."""
    return (n + 2) // 4 - 1 - n


@np.errstate(all="ignore")
def _smooth_alike(top: Floats, n: Ints, grid_size: int) -> tuple[Floats, Floats]:
    place = np.arange(-top.shape[1], 0) + n[:, None]  # From 0 within the tail, and negative before it.
    cutoff = np.exp(top[np.arange(len(top)), -n - 1])[:, None]
    k, sigma = _fit_pareto(np.where(place >= 0, np.exp(top) - cutoff, 0.0), n, grid_size)
    k = np.where(np.isnan(k), np.inf, k)
    shape = k[:, None]
    expected = cutoff + sigma[:, None] * np.expm1(-shape * np.log1p(-(place + 0.5) / n[:, None])) / shape
    replaced = (place >= 0) & np.isfinite(shape) & np.isfinite(top)
    return np.where(replaced, np.minimum(np.log(expected), 0.0), top), k


def _fit_pareto(excess: Floats, n: Ints, grid_size: int) -> tuple[Floats, Floats]:
    """Shape and scale by Zhang and Stephens (2009). Rows ascend, and leading zeros pad the shorter ones."""
    quartile = excess[np.arange(len(excess)), _quartile(n)][:, None]
    grid = 1 / excess[:, -1:] + (1 - np.sqrt(grid_size / (np.arange(grid_size) + 0.5))) / (3 * quartile)
    terms = -grid[:, :, None] * excess[:, None, :]
    shapes = np.log1p(terms, out=terms).sum(axis=-1) / n[:, None]
    profile = n[:, None] * (np.log(-grid / shapes) - shapes - 1)
    weights = np.exp(profile - profile.max(axis=-1, keepdims=True))
    theta = (grid * weights).sum(axis=-1) / weights.sum(axis=-1)
    k = np.log1p(-theta[:, None] * excess).sum(axis=-1) / n
    # A weak prior, worth ten draws, pulls k towards 0.5.
    return (k * n + 5) / (n + 10), -k / theta
