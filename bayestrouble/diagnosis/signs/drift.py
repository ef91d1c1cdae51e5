"""Chains that are not stationary: still arriving after warm-up, or running away on an improper posterior."""

import numpy as np

from bayestrouble.arrays import Bools, Floats
from bayestrouble.diagnosis.findings import Cause, Kind, Remedy
from bayestrouble.diagnosis.signs.sign import (
    Sign,
    brief,
    brushed,
    chains_named,
    joined,
    marked,
    mixing,
    number,
    sampled,
    shown,
)
from bayestrouble.diagnosis.survey import Survey, descending
from bayestrouble.draws import LP, STEP_SIZE
from bayestrouble.scales import Scale
from bayestrouble.selection import ITERATION, Focus, Interval, Selection
from bayestrouble.stats.convergence import ess_bulk, rhat
from bayestrouble.stats.products import covariance
from bayestrouble.stats.traces import directedness, head_start, standardised, trend

EXAMINED = 12
DIRECTED = 5.5
HEAD_START = 0.6
BLOCKS = 10
CLIMB = 8  # Units of log density. A stationary chain of a small model ranges over about this much.
WANDERING_RHAT = 1.05
FLAT = 0.03  # The variance of the log density that a parameter accounts for. A normal one accounts for 0.5.
OVERFLOWING = 1e290
IMPRECISE = 1e10  # Large enough to break a gradient, which shows as a step size that has collapsed.
COLLAPSED_STEP = 1e-6


def travelling(values: Floats) -> Bools:
    """Which chains of `(..., chain, draw)` values began far from where they ended, or head steadily one way."""
    scaled = standardised(values)
    return (directedness(scaled) > DIRECTED) | (head_start(scaled) > HEAD_START)


def trending(values: Floats) -> Bools:
    """Which chains mix well about a level that itself moves."""
    rise, about_line = trend(standardised(values))
    # The rise's standard error, for noise that is a first-order autoregression.
    error = np.sqrt(12 * (2 - about_line) / about_line / values.shape[-1])
    return (about_line > 0.3) & (np.abs(rise) > np.maximum(6 * error, 0.7))


def unfinished_warmup(survey: Survey) -> Sign | None:
    """Chains that begin far from where they end."""
    rows = np.flatnonzero(survey.continuous)[:EXAMINED]
    lp, tenth = survey.lp, survey.n_draws // 10
    if not rows.size:
        return None
    if lp is None:
        chains = travelling(survey.values[rows]).any(axis=0)
    else:
        late = lp[:, survey.n_draws // 2 :]
        chains = late.mean(axis=1) - lp[:, 0] > CLIMB
        if chains.any():
            far_below = lp[:, 0] < np.quantile(late.min(axis=1) - 3 * late.std(axis=1), 0.25)
            chains &= far_below | (directedness(standardised(survey.values[rows])) > DIRECTED).any(axis=0)
        # A smaller climb counts when every chain makes it, and the more chains the smaller.
        climbs = lp[:, -tenth:].mean(axis=1) - lp[:, :tenth].mean(axis=1)
        chains |= (climbs > np.maximum(2, late.std(axis=1) * max(7 / survey.n_chains, 1))).all()
    return _warmup(survey, np.asarray(chains), lp) if chains.any() else None


def still_moving(survey: Survey) -> Sign | None:
    """Weaker signs of the same, for when nothing else explains a failure: a chain left behind, a slope or a trend."""
    rows = np.flatnonzero(survey.continuous & survey.failing)
    if not rows.size:
        return None
    if survey.lp is not None:
        behind = survey.lp.max(axis=1) < np.median(survey.lp.min(axis=1)) - CLIMB / 2
        if behind.any():
            return _warmup(survey, behind, survey.lp)
        for row in rows[survey.ess[rows] < 5 * survey.n_chains][:3]:
            if _on_a_slope(survey, int(row)):
                return _warmup(survey, np.ones(survey.n_chains, bool), survey.lp, known=int(row))
    values = survey.values[rows[0]]
    chains = trending(values)
    # One excursion in one chain can look like a trend. The others then have slow spells of their own.
    if chains.mean() > 0.5 or (chains.any() and rhat(values[~chains]) < 1.02):
        return _warmup(survey, chains, None, known=int(rows[0]))
    return None


def _on_a_slope(survey: Survey, row: int) -> bool:
    """Whether the log density rises with a slow parameter to the end of its draws, so that its peak lies beyond."""
    assert survey.lp is not None
    usable = survey.n_draws - survey.n_draws % BLOCKS
    place, height = (
        series[:, :usable].reshape(survey.n_chains * BLOCKS, -1).mean(axis=1)
        for series in (standardised(survey.values[row]), survey.lp)
    )
    # Where everything creeps, other parameters move the log density too, and may follow this one by chance.
    needed = 0.6 if survey.mobility.max() > 10 * survey.mobility[row] else 0.85
    if not (np.corrcoef(place, height)[0, 1] ** 2 > needed and height.std() > 0.4) or survey.n_chains < 2:
        return False
    _, slope, curvature = np.polynomial.polynomial.polyfit(place, height, 2)
    return bool(abs(slope) > -2 * curvature)


def _warmup(survey: Survey, chains: Bools, lp: Floats | None, known: int | None = None) -> Sign:
    """`known` is the row on a slope of `lp`, or with no `lp` the row with a trend. Either is still under way."""
    half = survey.n_draws // 2
    scaled = standardised(survey.values)
    later = scaled[..., half:]
    goal = np.median(later.mean(axis=2), axis=1, keepdims=True)
    journeys = np.abs(scaled[..., 0] - goal) / np.median(later.std(axis=2), axis=1, keepdims=True)
    journeys = np.nan_to_num(journeys * chains)
    distance = journeys.max(axis=1)
    distance = np.where(survey.failing | (distance > 5), distance, distance / 10)  # Any first draw is a few sds out.
    blamed = descending(distance, survey.continuous & (distance >= min(3, distance[survey.continuous].max())))
    blamed = blamed if known is None else np.array([known])
    row, chain = blamed[0], int(journeys[blamed[0]].argmax())
    guide = scaled[row] if lp is None else lp
    end = guide[:, -max(survey.n_draws // 10, 2) :]
    near = np.abs(guide - np.median(end.mean(axis=1))) <= 2 * np.median(end.std(axis=1))
    arrival = int(np.where(near.any(axis=1), near.argmax(axis=1), survey.n_draws)[chains].max())
    arrival = arrival if known is None else survey.n_draws
    arrived = arrival < 0.6 * survey.n_draws

    names, trace = survey.named(blamed), survey.values[row, chain]
    step = abs(trace[-1] - trace[0])
    evidence = (
        f"In {chains_named(survey, [chain])}, {survey.labels[row]} starts at {number(trace[0], step)} and travels to "
        f"{number(trace[-1], step)}"
    )
    if lp is not None:
        below = np.median(lp[:, half:]) - lp[chain, 0]
        evidence += f". Its first log density is {number(below)} below the later draws'" * bool(below > 0)
    evidence += f". The early draws of {chains_named(survey, np.flatnonzero(chains))} still show the starting values"
    evidence += (
        f", until about iteration {survey.draws.first_draw + max(arrival, 1):,}. The chains then settle, so warm-up "
        "was too short; the posterior is not running away."
        if arrived
        else ", and the journey is not over when the run ends."
    )
    if known is not None and lp is not None:
        low, high = survey.ordered[row, [0, -1]]
        evidence = (
            f"{names[0]} creeps between {number(low, step)} and {number(high, step)} "
            f"({mixing(survey, row)}), and the log density keeps rising to the end of its range. Its peak lies beyond "
            "anywhere that the chains have been, so they have not reached the posterior yet."
        )
    needed = max(1000, int(np.ceil(((survey.draws.run.n_warmup or 0) + arrival) * (2 if arrived else 4) / 500)) * 500)
    remedies = (
        Remedy(f"Run at least {needed:,} warm-up iterations, with adaptation on."),
        Remedy(f"Start {joined(names)} nearer the posterior, or centre and scale the data so that they are near 0."),
        Remedy(f"If the chains never settle, check that {names[0]} has a proper prior."),
    )
    first = survey.draws.first_draw
    early = brushed(Interval(ITERATION, first + 1, first + max(arrival, 1)))
    focus = Focus(shown(survey, names[:2], 3), {}, early, by_chain=True)
    title = f"Warm-up ended before {brief(names)} had settled"
    return Sign(Cause(Kind.DRIFT, title, names, evidence, remedies, focus), np.ones(len(survey), bool), True)


def overflow(survey: Survey, frozen: bool) -> Cause | None:
    """A runaway that got to where floating point fails, so that chains freeze or paths diverge at the limit.

    Size alone is only a choice of units, so it counts only with such a breakdown.
    """
    sizes, medians = survey.draws.sampler.get(STEP_SIZE), np.abs(survey.columns["median"])
    collapsed = frozen and sizes is not None and np.median(sizes) < COLLAPSED_STEP
    if sizes is not None and medians.max() > 1e3 * IMPRECISE:  # Short of freezing, adaptation can leave all at a crawl.
        collapsed = collapsed or (sizes.min() < sizes.max() < 0.05 and survey.mobility.max() < 0.05)
    if not collapsed and survey.divergent.mean() < 0.05:
        return None
    rows = list(descending(-medians, medians > (IMPRECISE if collapsed else OVERFLOWING)))
    return _improper(survey, rows, "Nothing stops it but the limits of floating point.") if rows else None


def runaway(survey: Survey, open_rows: Bools) -> Sign | None:
    """A parameter that wanders with nothing to pull it back."""
    wandering = (survey.rhat > WANDERING_RHAT) | (survey.columns["ess_bulk"] < 10 * survey.n_chains)
    rows = np.flatnonzero(open_rows & survey.continuous & wandering & (survey.mobility < 0.2))[:EXAMINED]
    if not rows.size:
        return None
    paces = np.abs(np.diff(standardised(survey.values[rows]))).mean(axis=2)
    unevenness = paces.max(axis=1) / paces.min(axis=1)
    alone = survey.mobility.max() > max(0.3, 10 * survey.mobility[rows[0]])  # The sampler copes with the others.
    if not (alone or (unevenness > 2).any()):
        return None
    lp = survey.lp
    if lp is None:
        flat = np.full(len(rows), LP in survey.draws.sampler)  # Recorded, and the same in every draw.
        found = (
            (unevenness > 30) | ((unevenness > 2) & flat) | ((unevenness > 4) & alone & (survey.mobility[rows] < 0.04))
        )
    else:
        flat, of_lp = np.zeros(len(rows), bool), float(ess_bulk(lp))
        if of_lp > 25 * survey.n_chains or lp.var() < 10 * FLAT:
            allowed = FLAT + min(10 / of_lp, 0.02) * lp.var()
            flat = np.array([_variance_explained(lp, survey.scores[row]) < allowed for row in rows])
        telling = (unevenness > 2) | (alone & ((unevenness > 1.3) | (of_lp > 100 * survey.n_chains)))
        found = (flat & telling) | ((unevenness > 1e4) & (survey.piled[rows] <= 0))
    if not found.any():
        return None
    at = int(found.argmax())
    clue = "The log density does not fall however far it goes, so nothing pulls it back. " * bool(flat[at])
    if unevenness[at] > 2:
        clue += f"Its steps are {number(unevenness[at])} times larger in one chain than in another."
    explains = marked(survey, rows[found]) | (np.abs(survey.correlation(survey.scores[rows[at]])) > 0.7)
    return Sign(_improper(survey, list(rows[found]), clue.strip()), explains, True)


def _variance_explained(lp: Floats, scores: Floats) -> float:
    """By a parabola in the scores."""
    matrix = covariance(np.array([lp.ravel(), scores.ravel(), scores.ravel() ** 2]))
    return float(matrix[0, 1:] @ np.linalg.pinv(matrix[1:, 1:]) @ matrix[0, 1:])


def _improper(survey: Survey, rows: list[int], clue: str) -> Cause:
    names, row = survey.named(rows), rows[0]
    low, high = survey.ordered[row, [0, -1]]
    evidence = f"{names[0]} wanders between {number(low)} and {number(high)} ({mixing(survey, row)}). {clue} "
    evidence += "The posterior is improper, or so wide that it might as well be, and a longer warm-up will not help."
    remedies = (
        Remedy(
            f"Give {names[0]} a proper prior, on the scale of the values that you would believe.",
            f"{sampled(survey, names[0])} ~ normal(0, 2.5);  // Choose the scale for your units.",
        ),
        Remedy(
            "Find out why the data do not bound it. The usual reasons are a predictor that separates the outcomes, a "
            "group with no events or no data, and a parameter that the likelihood never uses."
        ),
    )
    scales = {names[0]: Scale.LOG} if low > 0 and high > 1e3 * low else {}
    focus = Focus(shown(survey, names[:3]), scales, Selection(), by_chain=True)
    return Cause(Kind.DRIFT, f"An improper posterior lets {brief(names)} run away", names, evidence, remedies, focus)
