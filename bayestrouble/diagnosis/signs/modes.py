"""Chains that each mix well, in different places."""

from itertools import combinations

import numpy as np

from bayestrouble.arrays import Bools, Floats
from bayestrouble.diagnosis.findings import Cause, Kind, Remedy
from bayestrouble.diagnosis.signs.sign import (
    Sign,
    brief,
    chains_named,
    declaration,
    joined,
    marked,
    mixing,
    number,
    shown,
    stan_name,
)
from bayestrouble.diagnosis.signs.tails import HEAVY
from bayestrouble.diagnosis.survey import Survey, variable_of
from bayestrouble.selection import Focus, Selection
from bayestrouble.stats.convergence import ess_bulk
from bayestrouble.stats.traces import Split, best_split, standardised, tail_reach

EXAMINED = 10
SEPARATED = 2.2  # A flat density, cut in two, gives 1.7.
FAINTLY_SEPARATED = 1.95
VALLEY = 0.15  # A flat density gives 0.2, and a normal 0.25.
SETTLED = 40  # Draws times mobility. A random walk gives about 3, whatever its length.
SETTLED_ESS = 25
MOST_CROSSINGS = 0.1  # Of the steps. A sampler that hops more often than this has no trouble with the gap.


def is_bimodal(split: Split, ordered: Floats, faint: bool = False) -> bool:
    n_draws, share = split.upper.shape[1], split.upper.mean()
    larger = np.split(ordered, [np.count_nonzero(~split.upper)])[int(share > 0.5)]
    return bool(
        split.separation > (FAINTLY_SEPARATED if faint else SEPARATED)
        and split.valley < VALLEY
        and split.mobility > min(SETTLED / n_draws, 0.4)
        and split.crossings < MOST_CROSSINGS * (1 + faint) * split.upper.size * 4 * share * (1 - share)
        and 0.005 < share < 0.995
        # A few draws beyond a heavy tail are an excursion into it.
        and not (min(share, 1 - share) < 0.2 and tail_reach(larger)[int(share < 0.5)] > HEAVY)
        # Chains that creep along a ridge are apart too, but each is still on the move.
        and np.median(np.nan_to_num(ess_bulk(split.left[:, None]))) > min(SETTLED_ESS, n_draws / 8)
        and _explored(split.left, split.upper if share < 0.5 else ~split.upper)
    )


def _explored(values: Floats, side: Bools) -> bool:
    """Whether the chain that is longest on one side mixes there. A chain caught in a neck or a tail only crawls."""
    chain = side.sum(axis=1).argmax()
    visit = values[chain, side[chain]]
    return not ess_bulk(visit[None]) < min(SETTLED_ESS / 2, len(visit) / 8)


def settled(values: Floats) -> bool:
    """Whether every chain of `(chain, draw)` values, taken alone, mixes. One that never moves does."""
    alone = np.nan_to_num(ess_bulk(values[:, None]), nan=np.inf)
    return bool(alone.min() > SETTLED_ESS / 3 and np.median(alone) > SETTLED_ESS)


def disagree(values: Floats) -> bool:
    """Whether chains that each mix well have different means, though their draws may overlap."""
    scaled = standardised(values)
    noise = np.sqrt(scaled.var(axis=1).mean())
    return bool(np.ptp(scaled.mean(axis=1)) > noise * max(1, 20 / np.sqrt(values.shape[1]))) and settled(values)


def separate(survey: Survey, open_rows: Bools, lasting: bool = False, faint: bool = False) -> Sign | None:
    """Modes with a valley between them. With `lasting`, only those that chains still occupy as the run ends.

    With `faint`, also those that overlap, and that chains hop between often enough to be merely slowed.
    """
    suspects = np.flatnonzero(open_rows & survey.failing & survey.continuous & (survey.piled == 0))[:EXAMINED]
    splits = {int(row): best_split(survey.values[row], survey.ordered[row]) for row in suspects}
    rows = [
        row
        for row in splits
        if is_bimodal(splits[row], survey.ordered[row], faint)
        and (not lasting or 0 < splits[row].upper[:, -1].mean() < 1)
    ]
    rows.sort(key=lambda row: -np.float32(splits[row].separation))
    return _sign(survey, rows, splits[rows[0]].upper) if rows else None


def disagreeing(survey: Survey, open_rows: Bools) -> Sign | None:
    """Modes that overlap or are skewed, or an indicator that each chain holds at its own value."""
    suspects = np.flatnonzero(
        open_rows & (survey.piled == 0) & (survey.rhat > 1.05) & ~(survey.mobility < 0.02 * survey.continuous)
    )[:2]
    rows = [int(row) for row in suspects if disagree(survey.values[row])]
    if not rows:
        return next(filter(None, (_unequal_spreads(survey, int(row)) for row in suspects)), None)
    means = survey.scores[rows[0]].mean(axis=1, keepdims=True)
    return _sign(survey, rows, np.broadcast_to(means > (means.min() + means.max()) / 2, survey.draws.shape))


def _unequal_spreads(survey: Survey, row: int) -> Sign | None:
    """Chains that agree on the centre, but each keep to a spread of their own."""
    distances = np.abs(survey.values[row] - survey.quantile(0.5)[row])
    spreads, names = np.median(distances, axis=1), survey.named([row])
    if survey.n_divergent or not (
        survey.continuous[row] and spreads.max() > 3 * spreads.min() > 0 and settled(distances)
    ):
        return None
    evidence = (
        f"{names[0]} is {number(spreads.max() / spreads.min())} times as widely spread in "
        f"{chains_named(survey, [int(spreads.argmax())])} as in {chains_named(survey, [int(spreads.argmin())])}, from "
        f"start to finish, though each mixes well ({mixing(survey, row)}). They are exploring different regions."
    )
    focus = Focus(shown(survey, names), {}, Selection(), by_chain=True)
    title = f"Chains disagree on the spread of {names[0]}"
    return Sign(Cause(Kind.MULTIMODAL, title, names, evidence, _for_modes(names[0]), focus), marked(survey, [row]))


def _sign(survey: Survey, rows: list[int], in_upper: Bools) -> Sign:
    row, crossings = rows[0], int(np.count_nonzero(np.diff(in_upper)))
    sides = (survey.values[:, ~in_upper], survey.values[:, in_upper])
    if not crossings:  # With more than two modes, one chain a side keeps them from being averaged.
        sides = (survey.values[:, in_upper[:, 0].argmin()], survey.values[:, in_upper[:, 0].argmax()])
    (low, lower, low_top), (high, upper, high_top) = (np.quantile(side, [0.16, 0.5, 0.84], axis=1) for side in sides)
    blur = (low_top - low + high_top - high) / 4
    moved = np.abs(upper - lower) > 2 * blur
    names = survey.named([*rows, *np.flatnonzero(moved & survey.failing), *np.flatnonzero(survey.rhat > 1.05)])
    swapped = _swapped(lower, upper, blur, [*rows, *np.flatnonzero(moved)])
    mirrored = moved & (np.abs(upper + lower) < np.minimum(blur, np.abs(upper - lower) / 8))
    flipped = mirrored[row] and mirrored.sum() >= 0.8 * moved.sum()
    flipped = flipped and not (swapped and marked(survey, np.ravel(swapped))[moved].all())

    gap = upper[row] - lower[row]
    evidence = f"{names[0]} is near {number(lower[row], gap)} or near {number(upper[row], gap)}. "
    weights = "unknown" if crossings < 100 else "slow to settle"
    if crossings:
        evidence += f"The chains cross only {crossings:,} time{'s' * (crossings > 1)} in all, "
    else:
        below, above = (chains_named(survey, np.flatnonzero(in_upper[:, 0] == side)) for side in (False, True))
        evidence += f"The lower mode holds {below} and the upper {above}. No chain crosses, "
    evidence += f"so the modes' weights are {weights} ({mixing(survey, row)}), though each is explored well. "
    if flipped:
        flips = survey.named([row, *np.flatnonzero(mirrored)])
        title = f"A sign flip in {brief(flips)}"
        evidence += f"The modes are mirror images in {joined(flips)}: the model cannot tell the sign."
        remedies = _for_sign(survey, names[0])
    elif swapped:
        first, second = (survey.labels[at] for at in sorted(swapped[0], key=lambda at: survey.places[at]))
        title = f"Label switching between {first} and {second}"
        evidence += f"{first} and {second} trade values between the modes, which are one solution under two labellings."
        remedies = _for_labels(survey, first, second)
    else:
        title = f"Separate modes in {brief(names)}"
        evidence += _heights(survey, in_upper)
        remedies = _for_modes(brief(names))
    pair = [survey.labels[at] for at in swapped[0]] if swapped and not flipped else []
    focus = Focus(shown(survey, [*pair, *names][:3]), {}, Selection(), by_chain=True)
    explains = moved | marked(survey, rows) | (np.abs(survey.correlation(in_upper.astype(float))) > 0.2)
    explains |= survey.rhat > 1.1
    divergent_side = max(survey.share_divergent(in_upper), survey.share_divergent(~in_upper))
    return Sign(Cause(Kind.MULTIMODAL, title, names, evidence.strip(), remedies, focus), explains, divergent_side > 0.9)


def _swapped(lower: Floats, upper: Floats, blur: Floats, rows: list[int]) -> list[tuple[int, int]]:
    """Pairs in which one takes, in one mode, the value that the other had; if every mover's old value is taken."""
    movers = list(dict.fromkeys(rows))

    def takes(one: int, other: int) -> bool:
        return abs(upper[one] - lower[other]) < min(blur[one] + blur[other], abs(upper[one] - lower[one]) / 4)

    if not any(takes(movers[0], other) for other in movers[1:]) or not any(takes(one, movers[0]) for one in movers[1:]):
        return []
    return [(one, other) for one, other in combinations(movers, 2) if takes(one, other) or takes(other, one)]


def _heights(survey: Survey, in_upper: Bools) -> str:
    if survey.lp is None:
        return ""
    gap = survey.lp[in_upper].mean() - survey.lp[~in_upper].mean()
    if abs(gap) < 2:
        return "The log density is about the same in both."
    return f"The log density is {number(abs(gap))} higher in the {'upper' if gap > 0 else 'lower'} one."


def _for_sign(survey: Survey, label: str) -> tuple[Remedy, ...]:
    name = stan_name(label)
    sketch = f"{declaration(survey, label, 'lower=0')};"
    if variable_of(label) != label:
        sketch = f"// In generated quantities, for {name} and all that flips with it. Report and check these.\n"
        sketch += f"{declaration(survey, label, suffix='_signed')} = ({label} < 0 ? -1 : 1) * {name};"
    return (
        Remedy(f"Choose the sign that makes {label} positive: it is far from 0 in both modes.", sketch),
        Remedy("Or report only what the sign does not change, such as products and predictions, and check those."),
    )


def _for_labels(survey: Survey, first: str, second: str) -> tuple[Remedy, ...]:
    variable = survey.variables.get(variable_of(first))
    if variable is not None and variable.rows.ndim == 1 and variable_of(first) == variable_of(second):
        positive = survey.draws[first].min() > 0
        sketch = f"ordered[{variable.rows.size}] {stan_name(first)};"
        sketch += "  // positive_ordered if it must be positive." * bool(positive)
    elif first == variable_of(first) and second == variable_of(second):
        sketch = f"real<lower={stan_name(first)}> {stan_name(second)};  // Declared after {stan_name(first)}."
    else:
        sketch = ""
    return (
        Remedy(f"Order the components: keep {first} below {second}.", sketch),
        Remedy("If the components mean different things, give each a prior of its own that says so."),
        Remedy("Or report only what the labels do not change, such as predictions, and check those."),
    )


def _for_modes(label: str) -> tuple[Remedy, ...]:
    return (
        Remedy(
            "Look at what each mode predicts. If one makes no sense, rule it out with a bound or a more informative "
            f"prior on {label}, and start the chains inside that range."
        ),
        Remedy("Look for a conflict between prior and data, or for a periodic term: both make modes."),
        Remedy(
            "If several modes are real, the share of chains in each is not its probability. Fit each one apart and "
            "compare them, or use a tempering sampler. Keep every chain: the disagreement is the finding."
        ),
    )
