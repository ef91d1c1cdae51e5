"""Are ranks uniform? Their ECDF or histogram, with a band that holds all of it at once when they are.

The bands are those of Säilynoja, Bürkner and Vehtari (2022): pointwise intervals, at the level that gives the wanted
simultaneous coverage. That coverage is computed exactly for one sample, and shared among chains by Bonferroni's rule.
"""

from __future__ import annotations

import math
import zlib
from bisect import bisect_left
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from bayestrouble.arrays import Bools, Floats, Ints
from bayestrouble.stats.autocorrelation import effective_size
from bayestrouble.stats.convergence import FEWEST_FOR_ESS

ECDF_POINTS = 100
BINS = 20
FRACTIONS = 10**9
REACH = 9  # Standard deviations. Counts beyond this are too unlikely to matter to any band.


@dataclass(frozen=True, eq=False)
class RankTest:
    """The share of ranks in each bin between `edges`, or for an ECDF, up to each of `edges[1:]`.

    `edges` run from 0 to 1. `observed` has a row per chain or sample. The band is for `count` independent ranks.
    """

    edges: Floats
    observed: Floats
    expected: Floats
    lower: Floats
    upper: Floats
    count: int

    @property
    def outside(self) -> Bools:
        """Whether each row leaves the band."""
        return np.asarray(((self.observed < self.lower) | (self.observed > self.upper)).any(axis=-1))

    @property
    def departure(self) -> Floats:
        """How far each row strays at most, where 1 is the band's edge. An edge at 0 or 1 cannot be crossed."""
        gap = self.observed - self.expected
        room = np.where(gap > 0, self.upper, self.lower) - self.expected
        crossable = np.where(gap > 0, self.upper < 1, self.lower > 0) & (room != 0)
        return np.divide(gap, room, out=np.zeros(gap.shape), where=crossable).max(axis=-1)


def sample_test(ranks: np.ndarray, max_rank: int | None, prob: float = 0.95, *, bins: int | None = None) -> RankTest:
    """Test each row of independent `(..., n)` ranks from 0 to `max_rank`: as an ECDF, or a histogram of `bins`.

    With no `max_rank`, the ranks are fractions between 0 and 1.
    """
    if max_rank is None:
        ranks, max_rank = np.minimum(ranks * FRACTIONS, FRACTIONS - 1).astype(np.intp), FRACTIONS - 1
    count = ranks.shape[-1]
    cuts = _cuts(max_rank + 1, bins or min(count, ECDF_POINTS))
    limits = _limits(count, tuple(cuts), 1 - prob, cumulative=bins is None, pooled=False)
    return _tested(ranks, cuts, limits, count, cumulative=bins is None)


def chain_test(values: Floats, prob: float = 0.95, *, bins: int | None = None) -> RankTest:
    """Test whether two or more chains, `(chain, draw)` without NaN, share the pooled ranks evenly.

    Every draw counts, but the band is for as many independent draws as a chain is worth: its length over the longest
    autocorrelation time of any bin. That time is measured within chains, or disagreement would widen its own band.
    """
    n_chains, length = values.shape
    # Ties are broken at random, which keeps a discrete quantity's ranks uniform. Seeding by the draws keeps the
    # plot still; one fixed seed would make every quantity with many ties share its luck.
    shuffle = np.random.default_rng(zlib.crc32(values.tobytes())).permutation(values.size)
    ranks: Ints = np.empty(values.size, np.intp)
    ranks[shuffle[np.argsort(values.ravel()[shuffle], kind="stable")]] = np.arange(values.size)
    ranks = ranks.reshape(values.shape)

    count = max(int(length / _autocorrelation_time(ranks, bins or BINS, cumulative=bins is None)), 1)
    if bins and count > bins:
        count -= count % (bins // math.gcd(bins, n_chains))  # So that the bins are equally wide.
    pool = _cuts(n_chains * count, bins or ECDF_POINTS)
    alarms = (1 - prob) / (n_chains if n_chains > 2 else 1)  # Each of two chains mirrors the other.
    limits = _limits(count, tuple(pool), alarms, cumulative=bins is None, pooled=True)
    return _tested(ranks, np.rint(pool * length / count).astype(np.intp), limits, count, cumulative=bins is None)


def _cuts(n_ranks: int, most: int) -> Ints:
    """The first rank of each of at most `most` bins, and the end of the last."""
    bins = max(min(most, n_ranks), 1)
    return np.arange(bins + 1) * n_ranks // bins


def _tested(ranks: Ints, cuts: Ints, limits: Ints, count: int, cumulative: bool) -> RankTest:
    rows, bins = ranks.reshape(-1, ranks.shape[-1]), len(cuts) - 1
    cells = np.searchsorted(cuts, rows, "right") - 1 + bins * np.arange(len(rows))[:, None]
    counts = np.bincount(cells.ravel(), minlength=bins * len(rows)).reshape(*ranks.shape[:-1], bins)
    edges = cuts / cuts[-1]
    observed = (counts.cumsum(axis=-1) if cumulative else counts) / ranks.shape[-1]
    # Half a count of slack puts the band's edge between the counts that pass and those that fail.
    lower, upper = np.clip((limits + np.array([[-0.5], [0.5]])) / count, 0, 1)
    if cumulative:
        lower[-1] = 1
    return RankTest(edges, observed, edges[1:] if cumulative else np.diff(edges), lower, upper, count)


def _autocorrelation_time(ranks: Ints, bins: int, cumulative: bool) -> float:
    if ranks.shape[-1] < FEWEST_FOR_ESS:
        return 1.0
    cell = (ranks * bins // ranks.size).astype(np.int16)
    times = [1.0]
    for at in range(bins - cumulative):
        inside = cell <= at if cumulative else cell == at
        with np.errstate(all="ignore"):
            times.append(ranks.size / effective_size((inside - inside.mean(axis=-1, keepdims=True))[None]).item())
    return float(np.nanmax(times))


@lru_cache(maxsize=256)
def _limits(count: int, cuts: tuple[int, ...], alarms: float, cumulative: bool, pooled: bool) -> Ints:
    """The least and the greatest count in the band, `(2, bin)`, such that `alarms` of uniform samples leave it."""
    law = _Counts(count, cuts[-1], pooled)
    widths = np.diff(cuts)
    counts, chances = law.given_total(np.array(cuts[1:]) if cumulative else widths)
    at_most, at_least = chances.cumsum(axis=1), chances[:, ::-1].cumsum(axis=1)[:, ::-1]
    tails = np.minimum(at_most, at_least)

    def band(tail: float) -> Ints:
        tail *= 1 - 1e-9  # Mirrored tails differ by rounding, and must fall on the same side.
        return counts[:, 0] + np.array([(at_most < tail).sum(axis=1), (at_least >= tail).sum(axis=1) - 1])

    bonferroni = alarms / 2 / len(widths)
    if not cumulative:
        return band(bonferroni)
    steps = {width: law.free(int(width)) for width in set(widths)}

    def too_narrow(tail: float) -> bool:
        """Follow the chance of each count from bin to bin, dropping the paths that leave the band."""
        first, alive = 0, np.ones(1)
        for width, low, high in zip(widths, *band(tail), strict=True):
            least, step = steps[width]
            first += least
            alive = np.convolve(alive, step)[max(low - first, 0) : max(high - first + 1, 0)]
            first = max(low, first)
            if not alive.size:
                return True
        return bool(alive.sum() < (1 - alarms) * np.exp(law.log_free(np.array(count), np.array(cuts[-1]))))

    candidates = np.unique(np.append(tails[(tails > bonferroni) & (tails < 0.5)], bonferroni))
    return band(candidates[max(bisect_left(candidates, True, key=too_narrow) - 1, 0)])


@dataclass(frozen=True)
class _Counts:
    """How many of `count` ranks fall among some of the `n_ranks` possible ones.

    Disjoint bins are taken as independent (Poisson, or binomial where chains share a pool of distinct ranks) and then
    conditioned on their total. That gives the binomial and the hypergeometric law, and makes a step a convolution.
    """

    count: int
    n_ranks: int
    pooled: bool

    def log_free(self, found: Ints, width: Ints) -> Floats:
        from scipy.special import gammaln, xlogy

        rate = self.count / self.n_ranks
        with np.errstate(invalid="ignore"):
            if self.pooled:
                rest = width - found
                log = gammaln(width + 1) - gammaln(rest + 1) + xlogy(found, rate) + xlogy(rest, 1 - rate)
            else:
                rest, log = found, xlogy(found, rate * width) - rate * width
            return np.where((found >= 0) & (rest >= 0), log - gammaln(found + 1), -np.inf)

    def free(self, width: int) -> tuple[int, Floats]:
        """The least likely count of one bin, and the chances from there on, before conditioning."""
        counts = self._likely(np.array([width]))[0]
        return counts[0], np.exp(self.log_free(counts, np.array(width)))

    def given_total(self, widths: Ints) -> tuple[Ints, Floats]:
        counts, width = self._likely(widths), widths[:, None]
        log = self.log_free(counts, width) + self.log_free(self.count - counts, self.n_ranks - width)
        chances = np.exp(log - log.max(axis=1, keepdims=True))
        return counts, chances / chances.sum(axis=1, keepdims=True)

    def _likely(self, widths: Ints) -> Ints:
        means = self.count * widths / self.n_ranks
        reach = int(REACH * (np.sqrt(means.max()) + 1))
        return np.maximum(means.astype(np.intp) - reach, 0)[:, None] + np.arange(2 * reach + 1)
