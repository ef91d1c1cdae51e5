"""Estimates from weighted draws. With equal weights they are the summary's own."""

import numpy as np

from bayestrouble.arrays import Floats, Ints
from bayestrouble.stats.blocks import in_blocks
from bayestrouble.stats.convergence import MAD_TO_SD, TAILS
from bayestrouble.stats.ranks import pooled

ESTIMATES = ("mean", "sd", "median", "mad", "q5", "q95")


def estimates(values: Floats, weights: Floats, rows: Ints | None = None) -> Floats:
    """`(..., chain, draw)` to `(..., estimate)`, given `(chain, draw)` weights that sum to 1."""
    kept = np.flatnonzero(weights > 0)
    mass = weights.ravel()[kept]

    def of_block(block: Floats) -> Floats:
        draws = pooled(block)[:, kept]
        median, *tails = _quantiles(draws, mass, (0.5, *TAILS))
        shifted = draws - median[:, None]
        [mad] = _quantiles(np.abs(shifted), mass, (0.5,))
        unit = np.maximum(np.abs(shifted).max(axis=1), np.finfo(float).tiny)
        shifted /= unit[:, None]
        shift = np.einsum("ij,j->i", shifted, mass)
        variance = np.einsum("ij,j->i", np.square(shifted - shift[:, None]), mass) / (1 - np.square(mass).sum())
        found = np.stack([median + unit * shift, unit * np.sqrt(variance), median, MAD_TO_SD * mad, *tails], axis=1)
        return np.where(np.isnan(draws).any(axis=1, keepdims=True), np.nan, found)

    return in_blocks(of_block, values, rows)


def weighted_quantiles(values: Floats, weights: Floats, probs: tuple[float, ...]) -> Floats:
    """Of one list of values. Those with no weight are left out, and NaN counts as the largest."""
    kept = weights > 0
    with np.errstate(all="ignore"):
        return np.concatenate(_quantiles(values[None, kept], weights[kept], probs))


def _quantiles(draws: Floats, mass: Floats, probs: tuple[float, ...]) -> list[Floats]:
    """Each draw stands at the middle of its weight, and the extremes at 0 and 1: R's type 7, for weights."""
    order = np.argsort(draws)
    ordered = mass[order]
    places = ordered.cumsum(axis=1) - ordered / 2 - ordered[:, :1] / 2
    rows = np.arange(len(draws))
    found = []
    for prob in probs:
        wanted = prob * places[:, -1]
        above = (places < wanted[:, None]).sum(axis=1)
        below = np.maximum(above - 1, 0)
        share = (wanted - places[rows, below]) / (places[rows, above] - places[rows, below])
        low, high = draws[rows, order[rows, below]], draws[rows, order[rows, above]]
        found.append(np.where(low == high, low, (1 - share) * low + share * high))
    return found
