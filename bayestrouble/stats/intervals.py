"""Credible intervals of `(..., chain, draw)` draws, as `(..., 2)`."""

import numpy as np

from bayestrouble.arrays import Floats
from bayestrouble.stats.blocks import in_blocks
from bayestrouble.stats.ranks import pooled, quantile


def central(values: Floats, prob: float) -> Floats:
    def ends(rows: Floats) -> Floats:
        ordered = np.sort(pooled(rows))
        return np.stack([quantile(ordered, (1 - prob) / 2), quantile(ordered, (1 + prob) / 2)], axis=-1)

    return in_blocks(ends, values)


def highest_density(values: Floats, prob: float) -> Floats:
    """The shortest interval that holds `prob` of the draws (Chen and Shao 1999). It is one interval for any shape."""

    def ends(rows: Floats) -> Floats:
        ordered = np.sort(pooled(rows))
        count = ordered.shape[1]
        span = min(int(prob * count), count - 1)
        widths = ordered[:, span:] - ordered[:, : count - span]
        start = np.where(np.isnan(widths), np.inf, widths).argmin(axis=1)[:, None]
        found = np.take_along_axis(ordered, np.hstack([start, start + span]), axis=1)
        return np.where(np.isnan(ordered[:, -1:]), np.nan, found)

    return in_blocks(ends, values)
