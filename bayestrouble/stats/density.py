"""A smooth density of draws, for plots."""

import numpy as np

from bayestrouble.arrays import Floats


def density(
    values: Floats, weights: Floats | None = None, limits: tuple[float, float] | None = None, points: int = 128
) -> tuple[Floats, Floats]:
    """A grid, and a binned Gaussian kernel estimate on it. Draws that are not finite are left out.

    The bandwidth is Silverman's (1986), for the effective number of draws. The kernel is reflected at the most
    extreme draws, so that mass against a bound stays there. Mass outside `limits` is not moved inside them.
    """
    values = np.ravel(values)
    finite = np.isfinite(values)
    values, mass = values[finite], (np.ones(finite.shape) if weights is None else np.ravel(weights))[finite]
    low, high = limits or ((values.min(), values.max()) if values.size else (0.0, 1.0))
    if not high > low:
        low, high = low - (abs(low) or 1) / 2, low + (abs(low) or 1) / 2
    grid = np.linspace(low, high, points)
    step = (high - low) / (points - 1)
    inside = (values >= low) & (values <= high)
    total = mass.sum()
    if not mass[inside].sum() > 0:
        return grid, np.zeros(points)

    place, mass = (values[inside] - low) / step, mass[inside] / total
    left = np.minimum(place.astype(np.intp), points - 2)
    share = np.clip(place - left, 0, 1)
    bins = np.bincount(left, mass * (1 - share), points) + np.bincount(left + 1, mass * share, points)
    first = 0 if values.min() < low else int(left.min())
    last = points - 1 if values.max() > high else int(left.max()) + 1
    held = bins[first : last + 1]

    width = _bandwidth(held / held.sum(), mass.sum() ** 2 / (mass**2).sum())
    reach = int(4 * width) + 1
    kernel = np.exp(-0.5 * (np.arange(-reach, reach + 1) / width) ** 2)
    held[[0, -1]] *= 2  # An end point stands for half a cell.
    bins[first : last + 1] = np.convolve(np.pad(held, reach, "reflect"), kernel / kernel.sum(), "valid")
    return grid, bins / step


def _bandwidth(shares: Floats, effective_draws: float) -> float:
    """In grid steps, and never much finer than the grid."""
    at = np.arange(len(shares))
    sd = np.sqrt(shares @ (at - shares @ at) ** 2)
    lower, upper = np.interp([0.25, 0.75], np.cumsum(shares), at)
    return max(0.9 * min(float(sd), float(upper - lower) / 1.34) * effective_draws**-0.2, 0.5)
