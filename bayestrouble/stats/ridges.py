"""Near-linear relations among a few of many quantities, found by forward selection."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from bayestrouble.arrays import Floats

MOST_MEMBERS = 8
ROUNDING_MARGIN = 2
LEAST_GAIN = 0.01  # The share of the remaining variance that a new member must explain.


@dataclass(frozen=True, eq=False)
class Relation:
    """`weights @ series[members]` is nearly constant: its sd is `width` times that of the first member."""

    members: tuple[int, ...]
    weights: Floats
    width: float


def resolution(ordered: Floats) -> Floats:
    """A bound on the rounding of each row of sorted draws: the smallest gap, in the quarter where that is largest."""
    gaps = np.diff(ordered)
    gaps[gaps == 0] = np.inf
    smallest = np.array([part.min(axis=1, initial=np.inf) for part in np.array_split(gaps, 4, axis=1)])
    return np.where(np.isfinite(smallest), smallest, 0).max(axis=0)


def relations(correlation: Floats, target: int, rounding: Floats) -> Iterator[Relation]:
    """Ever tighter relations of `target` with others, each with one more member.

    One that holds to within the members' `rounding`, given in sds, is a definition, and is passed over.
    """
    left = correlation.copy()  # The covariance of what the members so far leave unexplained.
    recipes = np.eye(len(left))  # Each of those remainders, as weights on the series.
    members = [target]
    for _ in range(MOST_MEMBERS - 1):
        variances = np.maximum(np.diag(left), 1e-30)
        slopes = left[target] / variances
        widths = np.sqrt(np.maximum(left[target, target] - slopes * left[target], 0))
        weights = recipes[target] - slopes[:, None] * recipes
        allowed = widths > ROUNDING_MARGIN * (np.abs(weights) @ rounding)
        allowed &= np.sqrt(variances) > ROUNDING_MARGIN * (np.abs(recipes) @ rounding)
        allowed[members] = False
        if not allowed.any():
            return
        # Copies of one quantity tie but for rounding, and then the first is taken.
        best = int(np.argmax(allowed & (widths <= widths[allowed].min() * (1 + 1e-4))))
        if widths[best] ** 2 > (1 - LEAST_GAIN) * left[target, target]:
            return
        members.append(best)
        yield Relation(tuple(members), weights[best, members], float(widths[best]))
        on_best = left[best] / left[best, best]
        recipes -= np.outer(on_best, recipes[best])
        left -= np.outer(on_best, left[best])
