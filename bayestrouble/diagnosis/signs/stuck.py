"""A chain that is frozen for all or part of the run."""

from dataclasses import dataclass

import numpy as np

from bayestrouble.arrays import Bools, Floats, Ints
from bayestrouble.diagnosis.findings import Cause, Kind, Remedy
from bayestrouble.diagnosis.signs.sign import Sign, between, brushed, chains_named, joined, number, shown
from bayestrouble.diagnosis.survey import Survey, descending
from bayestrouble.draws import STEP_SIZE
from bayestrouble.selection import ITERATION, Focus, Interval
from bayestrouble.stats.traces import longest_runs, standardised

SHORTEST = 20  # Draws. Any sampler that rejects repeats itself a few times.
LONG_SHARE = 0.1  # Of a chain. A shorter standstill counts only if rejections at the usual rate cannot explain it.
BEYOND_CHANCE = 3
CREEPING = 0.02  # A chain whose moves are this much smaller than the others' is as good as frozen.


@dataclass(frozen=True, eq=False)
class Standstill:
    """Each chain's longest freeze, with length 0 where there is none, and the rows that were frozen."""

    start: Ints
    length: Ints
    rows: Bools
    creeping: bool = False


def frozen_runs(values: Floats, rejects: bool = True) -> tuple[Ints, Ints]:
    """For `(row, chain, draw)` values, the start and length of each chain's longest freeze, if it is a real one.

    `rejects` says whether the sampler may turn down most proposals when all is well, as Metropolis does.
    """
    n_chains, n_draws = values.shape[1:]
    repeats = values[..., 1:] == values[..., :-1]
    start, length = longest_runs(repeats)
    length = length + 1
    for row in np.flatnonzero(length.max(axis=1) >= min(SHORTEST, n_draws)):
        usual = (repeats[row].sum() - length[row].max() + 2) / (repeats[row].size - length[row].max() + 3)
        by_chance = rejects * np.log(repeats[row].size) / -np.log(usual)
        length[row] *= length[row] >= min(BEYOND_CHANCE * by_chance, LONG_SHARE * n_draws)
        # A value that chains keep coming back to is a bound reached by rounding, not a freeze.
        chain = length[row].argmax()
        arrivals = (values[row, :, 1:] == values[row, chain, start[row, chain]]) & ~repeats[row]
        length[row] *= arrivals.sum() <= n_chains
    return start, np.where(length >= min(SHORTEST, n_draws), length, 0)


def standstill(survey: Survey) -> Standstill | None:
    rows = np.flatnonzero(survey.continuous)
    if not rows.size:
        return None
    start, length = frozen_runs(survey.values[rows], rejects=survey.draws.divergent is None)
    chains, longest = np.arange(survey.n_chains), length.argmax(axis=0)
    if length.max() < survey.n_draws / 2 and (creeping := _creeping(survey, rows)).any():
        return Standstill(0 * chains, creeping * survey.n_draws, survey.continuous, creeping=True)
    if not length.any():
        return None
    frozen = np.zeros(len(survey), bool)
    frozen[rows] = length.max(axis=1) >= length.max() / 2
    return Standstill(start[longest, chains], length[longest, chains], frozen)


def _creeping(survey: Survey, rows: Ints) -> Bools:
    """Chains that move far less than the others, both in value and in rank, and get nowhere."""
    moves = survey.moves[rows]
    chain = survey.steps // survey.n_draws
    if len(np.unique(chain)) < max(survey.n_chains, 2):
        return np.zeros(survey.n_chains, bool)
    in_rank = np.add.reduceat(np.abs(moves), np.searchsorted(chain, np.arange(survey.n_chains)), axis=1)
    slowest = np.median(in_rank / in_rank.max(axis=1, keepdims=True), axis=0) < 5 * CREEPING
    if not slowest.any():
        return slowest
    in_value = np.abs(np.diff(standardised(survey.values[rows]))).mean(axis=2)
    return slowest & (np.median(in_value / in_value.max(axis=1, keepdims=True), axis=0) < CREEPING)


def sign(survey: Survey, found: Standstill) -> Sign:
    chains = descending(found.length.astype(float), found.length > 0)
    first, start, length = chains[0], found.start[chains[0]], found.length[chains[0]]
    at = np.arange(survey.n_draws)
    frozen = (at >= found.start[:, None]) & (at < (found.start + found.length)[:, None])
    place = survey.scores[:, first, start]
    rows = descending(np.abs(place), found.rows)
    if not frozen.all():  # Ranks cannot tell how far out a frozen chain is, so the other draws set the scale.
        scaled = standardised(survey.values[rows])
        away = np.abs(scaled[:, first, start] - scaled[:, ~frozen].mean(axis=1)) / scaled[:, ~frozen].std(axis=1)
        rows = rows[np.argsort(-np.nan_to_num(away).astype(np.float32), kind="stable")]
    names = survey.named(rows)

    def span(chain: int) -> str:
        if found.length[chain] == survey.n_draws:
            return f"for all {survey.n_draws:,} iterations"
        begins = survey.draws.first_draw + found.start[chain] + 1
        return f"from iteration {begins:,} to {begins + found.length[chain] - 1:,}"

    partly = found.rows.sum() < survey.continuous.sum() / 2
    what = f"repeats one value of {joined(names)}" if partly else "repeats one draw"
    what = "barely moves, by under 2% of the other chains' steps," if found.creeping else what
    evidence = f"{chains_named(survey, [first]).capitalize()} {what} {span(first)}, "
    spot = [f"{name} = {number(survey.draws[name][first, start])}" for name in names[:3]]
    evidence += f"at {joined(spot)}."
    if len(chains) > 1:
        others = [f"{chains_named(survey, [chain])} {span(chain)}" for chain in chains[1:]]
        evidence += f" The same goes for {joined(others)}."
    if diverged := int(survey.divergent[first, start : start + length].sum()):
        evidence += f" {diverged / length:.0%} of those iterations diverged: the step size is too large for that spot."
    if STEP_SIZE in survey.draws.sampler:
        sizes = survey.draws.sampler[STEP_SIZE][:, -1]
        if sizes[first] < sizes.max() / 10:
            evidence += f" Its step size is {sizes[first]:.2g}, against up to {sizes.max():.2g} in the others."

    whole = bool(length == survey.n_draws)
    title = f"{chains_named(survey, sorted(chains)).capitalize()} {'is' if len(chains) == 1 else 'are'} stuck"
    title += " for stretches" * (len(chains) > 1 and not whole)
    title += "" if whole or len(chains) > 1 else f" {span(first)}"
    held, begins = survey.values[rows[0], first, start : start + length], survey.draws.first_draw + int(start)
    margin = (survey.ordered[rows[0], -1] / 2 - survey.ordered[rows[0], 0] / 2) * 1e-6  # Brushes are single precision.
    spell = Interval(ITERATION, begins + 1, begins + int(length))
    selection = brushed(spell, between(names[0], held.min() - margin, held.max() + margin))
    focus = Focus(shown(survey, names[:3]), {}, selection, by_chain=True)
    cause = Cause(Kind.STUCK, title, names, evidence, _remedies(survey, from_start=start == 0), focus)
    return Sign(cause, np.ones(len(survey), bool), divergences=survey.share_divergent(frozen) > 0.5)


def _remedies(survey: Survey, from_start: bool) -> tuple[Remedy, ...]:
    tuned = "step size" if STEP_SIZE in survey.draws.sampler else "proposals"
    adapt = Remedy(f"Run a full warm-up with adaptation on, so that the {tuned} can shrink to suit every region.")
    start = Remedy("Start every chain at plausible values, or narrow the range of random ones (init=0.5 in Stan).")
    model = Remedy(
        "If chains still freeze there, the density is too steep at that spot. Put the data and parameters on a unit "
        "scale, and use priors that rule out values that make no sense. Until then, count the fit as failed: the "
        "frozen chain may have found a region that the others missed."
    )
    return (adapt, start, model) if from_start else (adapt, model)
