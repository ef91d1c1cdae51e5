"""The shape of chains over time: standstills, journeys from the start, and separate modes."""

from dataclasses import dataclass

import numpy as np

from bayestrouble.arrays import Bools, Floats, Ints
from bayestrouble.stats.ranks import quantile

MOST_LEVELS = 100


def is_discrete(values: Floats, ordered: Floats) -> Bools:
    """Which of `(row, chain, draw)` come back again and again to the same few values. `ordered` is each row sorted."""
    levels = 1 + np.count_nonzero(ordered[:, 1:] != ordered[:, :-1], axis=1)
    discrete = levels <= MOST_LEVELS
    few = values[discrete]
    visits = few.shape[1] + np.count_nonzero(few[..., 1:] != few[..., :-1], axis=(1, 2))
    discrete[discrete] = (levels[discrete] <= np.ceil(visits / 2)) | (few == np.round(few)).all(axis=(1, 2))
    return discrete


def longest_runs(flags: Bools) -> tuple[Ints, Ints]:
    """The start and length of the longest run of true flags along the last axis."""
    width = flags.shape[-1] + 1
    padded = np.zeros((*flags.shape[:-1], width), bool)
    padded[..., :-1] = flags
    edges = np.flatnonzero(np.diff(padded.ravel(), prepend=False))
    series, start = np.divmod(edges[::2], width)
    best = np.zeros(padded.size // width, np.intp)
    np.maximum.at(best, series, (edges[1::2] - edges[::2]) * width + start)
    length, start = np.divmod(best.reshape(flags.shape[:-1]), width)
    return start, length


def standardised(values: Floats) -> Floats:
    """Each `(chain, draw)` array moved and scaled into [-1, 1], so that squares neither overflow nor vanish."""
    low, high = values.min(axis=(-2, -1), keepdims=True), values.max(axis=(-2, -1), keepdims=True)
    return (values - (low / 2 + high / 2)) / np.where(high > low, high / 2 - low / 2, 1)


def mobility(values: Floats) -> Floats:
    """One minus the lag-1 autocorrelation about the pooled mean: 1 for independent draws, near 0 for a crawl."""
    return (np.diff(values) ** 2).mean(axis=(-2, -1)) / (2 * values.var(axis=(-2, -1)))


def directedness(values: Floats) -> Floats:
    """For each chain, the most that it got from its start, in standard deviations of a random walk of its steps.

    A stationary chain stays near 1, a random walk seldom passes 4, and a chain that is going somewhere does.
    """
    walked = np.sqrt(np.cumsum(np.diff(values) ** 2, axis=-1))
    return (np.abs(values[..., 1:] - values[..., :1]) / np.maximum(walked, np.finfo(float).tiny)).max(axis=-1)


def trend(values: Floats) -> tuple[Floats, Floats]:
    """Each chain's rise along a fitted line, in sds about that line, and its mobility about the line."""
    time = np.linspace(-0.5, 0.5, values.shape[-1])
    centred = values - values.mean(axis=-1, keepdims=True)
    rise = np.einsum("...i,i", centred, time) / (time**2).sum()
    left = centred - rise[..., None] * time
    return rise / left.std(axis=-1), mobility(left[..., None, :])


def head_start(values: Floats) -> Floats:
    """How far each chain began outside the range of all the chains' second halves, in widths of that range."""
    late = values[..., values.shape[-1] // 2 :]
    low, high = late.min(axis=(-2, -1))[..., None], late.max(axis=(-2, -1))[..., None]
    return np.maximum(low - values[..., 0], values[..., 0] - high) / (high - low)


def tail_reach(ordered: Floats) -> Floats:
    """`(end, ...)`: the distance from the median to the outer 0.5% of sorted draws, over that to the quartile.

    A normal gives 3.8, an exponential 6.6 and a Cauchy 64.
    """
    outer, quartile, median, other_quartile, other = (quantile(ordered, p) for p in (0.005, 0.25, 0.5, 0.75, 0.995))
    reach = np.array([(median - outer) / (median - quartile), (other - median) / (other_quartile - median)])
    return np.nan_to_num(reach, posinf=0)


@dataclass(frozen=True, eq=False)
class Split:
    """One quantity's draws, cut in two where that leaves the least variance."""

    upper: Bools
    left: Floats  # What is left of each draw after the mean of its chain and side.
    separation: float  # The gap between the two means, over the sum of the two sds. A normal gives 1.3.
    crossings: int
    mobility: float  # Within a chain, on the side where that is lower.
    valley: float  # The draws in the middle fifth of that gap, over those on the smaller side.


def best_split(values: Floats, ordered: Floats) -> Split:
    """Otsu's (1979) threshold for `(chain, draw)` values, of which `ordered` is the sorted copy."""
    count = len(ordered)
    unit = ordered[-1] / 2 - ordered[0] / 2
    middle = ordered[count // 2]
    trim = count // 200  # A few far draws are a tail, not a mode.
    clipped = (np.clip(ordered, ordered[trim], ordered[-1 - trim]) - middle) / unit
    below = np.arange(1, count)
    between = np.cumsum(clipped - clipped.mean())[:-1] ** 2 / (below * (count - below))
    upper = values > min(ordered[between.argmax()], np.nextafter(ordered[-1], -np.inf))

    scaled = (values - middle) / unit
    group = (2 * np.arange(len(values))[:, None] + upper).ravel()
    means = np.bincount(group, scaled.ravel()) / np.maximum(np.bincount(group), 1)
    left = scaled - means[group].reshape(values.shape)
    squares = left**2
    spread = np.sqrt(squares[upper].mean()) + np.sqrt(squares[~upper].mean())
    crossed = upper[:, 1:] != upper[:, :-1]
    moves = np.where(crossed, 0, np.diff(scaled) ** 2)
    within = min(moves[side[:, 1:]].sum() / (2 * squares[side].sum()) for side in (upper, ~upper))
    low, high = scaled[~upper].mean(), scaled[upper].mean()
    between = np.count_nonzero(np.abs(scaled - (low + high) / 2) < (high - low) / 10)
    valley = between / min(upper.sum(), (~upper).sum())
    return Split(upper, left, float((high - low) / spread), int(crossed.sum()), float(within), float(valley))
