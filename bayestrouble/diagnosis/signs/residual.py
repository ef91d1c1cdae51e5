"""What is left when no fault shows: slow mixing, or a failure that the evidence does not explain."""

import numpy as np

from bayestrouble.arrays import Bools
from bayestrouble.diagnosis import thresholds
from bayestrouble.diagnosis.checks import rhat_text
from bayestrouble.diagnosis.findings import Cause, Kind, Remedy
from bayestrouble.diagnosis.signs.sign import brief, divergent_draws, joined, mixing, number, shown
from bayestrouble.diagnosis.survey import Survey, descending
from bayestrouble.diagnosis.verdict import Check, Status
from bayestrouble.draws import ACCEPTANCE, STEP_SIZE, Draws
from bayestrouble.selection import Focus, Selection

MARGIN = 2.5  # An ESS is itself an estimate, and R-hat still fails often when the ESS is right at its limit.


def autocorrelation(survey: Survey, rows: Bools) -> Cause:
    slow = np.flatnonzero(rows)
    names, row, draws = survey.named(slow), slow[0], survey.draws
    shortfall = thresholds.ESS_PER_CHAIN * survey.n_chains / survey.ess[slow].min()
    # R-hat's excess over 1 falls in proportion to the run's length, but far above 1 it is too noisy to go by.
    for_rhat = min((np.nan_to_num(survey.rhat[slow], nan=1).max() - 1) / (thresholds.RHAT - 1), 3 * max(shortfall, 1))
    needed = _rounded_up(survey.n_draws * max(MARGIN * shortfall, 1.5 * for_rhat, 1.5))
    rough = survey.ess[row] < 10 * survey.n_chains
    total = survey.n_chains * survey.n_draws
    evidence = (
        f"The {total:,} draws of {names[0]} are worth about {int(survey.ess[row]):,} independent ones, with a lag-1 "
        f"autocorrelation of {1 - survey.mobility[row]:.2f}, and nothing in the posterior's shape accounts for it. "
        f"{'At least' if rough else 'About'} {needed:,} draws a chain would do, "
        f"{number(round(needed / survey.n_draws, 1))} times the present length."
    )
    if survey.excess[row] > shortfall and np.isfinite(survey.rhat[row]) and not rough:
        evidence = f"R-hat is {rhat_text(survey.rhat[row])} for {names[0]}. {evidence}"
    remedies = [Remedy(f"Run {needed:,} draws a chain, and keep them all.")]
    hits, acceptance = draws.treedepth_hit, draws.sampler.get(ACCEPTANCE)
    if hits is not None and hits.mean() > 0.05:
        evidence += f" {hits.mean():.0%} of paths were cut short by the tree depth limit."
        remedies[:0] = for_tree_depth(draws)
    elif acceptance is not None and STEP_SIZE in draws.sampler and acceptance.mean() > 0.98 and rough:
        evidence += f" The mean acceptance is {acceptance.mean():.3f}, so the steps are smaller than they need be."
        remedies.insert(0, Remedy("Let warm-up adapt the step size, and let NUTS choose the length of each path."))
    if shortfall > 2:
        advice = (
            f"To get more from each draw, centre and scale the predictors, and put {joined(names)} on a unit scale."
        )
        remedies.append(Remedy(advice))
    title = f"Slow mixing in {brief(names)}" if survey.mobility[row] < 0.5 else "Too few draws"
    focus = Focus(shown(survey, names[:3]), {}, Selection(), by_chain=True)
    return Cause(Kind.AUTOCORRELATION, title, names, evidence, tuple(remedies), focus)


def for_tree_depth(draws: Draws) -> tuple[Remedy, Remedy]:
    limit = draws.run.max_treedepth
    higher = f" from {limit} to {max(limit + 2, 10)}" if limit else ""
    return (
        Remedy("Run a longer warm-up, with adaptation on, so that the step size and metric suit the posterior."),
        Remedy(f"If paths still hit the limit, raise max_treedepth{higher}."),
    )


def too_short(draws: Draws, labels: tuple[str, ...]) -> Cause:
    evidence = f"With {draws.n_draws:,} draw{'s' * (draws.n_draws != 1)} a chain, no fault can be told from chance."
    remedy = Remedy("Run 1,000 draws in each of four chains, and diagnose those.")
    return Cause(Kind.UNCLEAR, "Too few draws to find a cause", (), evidence, (remedy,), Focus(labels, by_chain=True))


def never_moved(draws: Draws) -> Cause:
    evidence = f"Every parameter has one value in every chain, for all {draws.n_draws:,} iterations."
    remedies = (
        Remedy("Check that the sampler is not fixed_param, and that warm-up ran with adaptation on."),
        Remedy("Check that the density and its gradient are finite at the initial values, and try others."),
    )
    return Cause(Kind.STUCK, "The sampler never moved", (), evidence, remedies, Focus(draws.labels[:2], by_chain=True))


def undefined(draws: Draws, labels: tuple[str, ...]) -> Cause:
    missing = np.isnan(draws[labels[0]])
    evidence = f"{labels[0]} is NaN in {missing.sum():,} of {missing.size:,} draws, so it cannot be checked."
    remedy = Remedy(
        f"Find where {labels[0]} is computed. Look for an element that is never set, 0 / 0, or the log or square "
        "root of a negative number."
    )
    focus = Focus(tuple(dict.fromkeys([*labels[:2], *draws.labels[:3]]))[:3])
    return Cause(Kind.UNCLEAR, f"Undefined values in {brief(labels)}", labels[:8], evidence, (remedy,), focus)


def unclear(survey: Survey, check: Check) -> Cause:
    failed = [f"{item.title} ({item.figure})" for item in check.items if item.status is Status.FAILED]
    evidence = f"The fit fails on {joined(failed, 7)}, but its draws fit none of the known patterns."
    remedies = []
    rows = np.arange(0)
    if survey.n_divergent and len(survey):
        blame = np.abs(survey.divergent_shift)
        rows = descending(blame, blame >= blame.max() / 2)
        side = "high" if survey.divergent_shift[rows[0]] > 0 else "low"
        evidence += f" The divergent draws stand out most at {side} values of {survey.labels[rows[0]]}."
        if survey.divergent.mean() < 0.01:
            remedies.append(
                Remedy(
                    "Refit with adapt_delta=0.95: a few divergences with no funnel behind them often yield to smaller "
                    "steps. If they persist, the model is at fault."
                )
            )
    elif len(survey) and survey.with_energy is not None and not survey.failing.any():
        blame = np.abs(survey.with_energy)
        rows = descending(blame, blame >= blame.max() / 2)
        evidence += (
            f" {survey.labels[rows[0]]} follows the energy most (rank correlation {survey.with_energy[rows[0]]:.2f})."
        )
    elif len(survey):
        rows = np.arange(min(len(survey), 3))
        evidence += f" The worst mixed is {survey.labels[0]} ({mixing(survey, 0)})."
    names = survey.named(rows[:4]) or check["values"].parameters[:4]
    remedies += [
        Remedy(f"Look closer: plot {joined(names)} in pairs, and see whether the priors allow absurd values."),
        Remedy("Simplify the model until it passes, then put its parts back one at a time."),
    ]
    focus = Focus(shown(survey, names[:3]), {}, divergent_draws(survey))
    title = "Divergences with no clear cause" if survey.n_divergent else "No clear cause"
    return Cause(Kind.UNCLEAR, title, names, evidence, tuple(remedies), focus)


def _rounded_up(count: float) -> int:
    """To two significant digits, of which the second is 0 or 5."""
    step = max(5 * 10 ** (int(np.log10(count)) - 1), 100)
    return int(np.ceil(count / step)) * step
