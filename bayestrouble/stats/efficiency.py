"""How well one quantity's `(chain, draw)` draws are sampled: as the run grows, and across its distribution.

These are the curves of Vehtari et al. (2021), sections 4.3 to 4.5.
"""

import numpy as np

from bayestrouble.arrays import Bools, Floats, Ints
from bayestrouble.stats.autocorrelation import autocorrelation
from bayestrouble.stats.convergence import FEWEST_FOR_ESS, TAILS, Block, split

PROBS = np.array([0.025, *np.arange(1, 20) / 20, 0.975])
SLICES = 20
LENGTHS = 12
LAGS = (20, 50, 100, 200, 500)
FADED = 0.05


@np.errstate(all="ignore")
def ess_by_length(values: Floats) -> tuple[Ints, Floats, Floats]:
    """Draws per chain, with the bulk and the tail ESS had the run stopped there."""
    lengths = np.unique(np.arange(1, LENGTHS + 1) * values.shape[-1] // LENGTHS)
    lengths = lengths[lengths >= FEWEST_FOR_ESS]
    found = np.empty((len(lengths), 1 + len(TAILS)))
    for at, length in enumerate(lengths):
        block = Block(np.ascontiguousarray(values[None, :, :length]))
        found[at] = block.ess(block.scores, *(split(block.below(prob)) for prob in TAILS))[:, 0]
    return lengths, found[:, 0], np.fmin.reduce(found[:, 1:], axis=1)


@np.errstate(all="ignore")
def ess_by_quantile(values: Floats) -> Floats:
    """The ESS of each quantile in PROBS."""
    block = Block(values[None])
    return np.concatenate([block.ess_quantile(prob) for prob in PROBS])


@np.errstate(all="ignore")
def mcse_by_quantile(values: Floats) -> Floats:
    """The Monte Carlo standard error of each quantile in PROBS."""
    block = Block(values[None])
    return np.concatenate([block.mcse_quantile(prob) for prob in PROBS])


@np.errstate(all="ignore")
def ess_by_slice(values: Floats) -> Floats:
    """The ESS of the probability of each of SLICES equally likely intervals. NaN where ties leave one empty."""
    block = Block(values[None])
    below = [block.below(at / SLICES) for at in range(1, SLICES)]
    slices = zip([np.zeros_like(below[0]), *below], [*below, np.ones_like(below[0])], strict=True)
    return np.concatenate([block.ess(split(upper & ~lower))[0] for lower, upper in slices])


@np.errstate(all="ignore")
def ess_between_chains(values: Floats) -> float:
    """The older estimate from the spread of chain means (Gelman et al. 2003), for comparison with published values."""
    length = values.shape[-1]
    between = length * values.mean(axis=-1).var(ddof=1)
    variance = (length - 1) / length * values.var(axis=-1, ddof=1).mean() + between / length
    return float(values.size * np.minimum(variance / between, 1))


def quantile_levels(values: Floats, picked: Bools) -> Floats:
    """Where the picked draws lie in the distribution, from 0 to 1."""
    ordered, own = np.sort(values, axis=None), values[picked]
    return (np.searchsorted(ordered, own, "left") + np.searchsorted(ordered, own, "right")) / (2 * ordered.size)


def fading_autocorrelation(values: Floats) -> Floats:
    """Each chain's autocorrelation from lag 0, for a round number of lags that goes well past where it fades."""
    found = autocorrelation(values, min(LAGS[-1], values.shape[-1] // 2) + 1)
    moving = found[~np.isnan(found[:, 0])]
    faded = np.flatnonzero(moving.mean(axis=0) < FADED) if len(moving) else [0]
    wanted = 2 * faded[0] if len(faded) else LAGS[-1]
    return found[:, : next((lags for lags in LAGS if lags >= wanted), LAGS[-1]) + 1]
