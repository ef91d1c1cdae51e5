"""Why a fit failed. Each kind of cause is looked for among what the kinds before it leave unexplained."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from bayestrouble.arrays import Bools
from bayestrouble.diagnosis.findings import Cause, Diagnosis, Kind, Remedy
from bayestrouble.diagnosis.signs import boundary, drift, funnel, modes, residual, ridge, shared_shift, stuck, tails
from bayestrouble.diagnosis.signs.sign import Sign, chains_named
from bayestrouble.diagnosis.survey import FEWEST_DRAWS, Survey
from bayestrouble.diagnosis.verdict import Check, Status

if TYPE_CHECKING:
    from bayestrouble.diagnosis.assessment import Assessment

__all__ = ["Cause", "Diagnosis", "Kind", "Remedy", "diagnose"]

JUMP = 5  # The draws that a chain takes to reach the posterior once it comes free.


def diagnose(assessment: Assessment) -> Diagnosis:
    draws, check = assessment.draws, assessment.check
    notes = draws.run.notes + ("The sampler is still running, so this may change.",) * draws.run.running
    if draws.n_draws < FEWEST_DRAWS:
        return Diagnosis(() if check.passed else (residual.too_short(draws, draws.labels[:2]),), notes)
    with np.errstate(all="ignore"):  # A measure that is undefined is NaN, and passes no limit.
        survey = Survey.of(draws, assessment.columns())
        if check.passed:
            return Diagnosis((), (*_remarks(survey, check), *notes))
        causes = []
        failed = {item.key for item in check.items if item.status is Status.FAILED}
        if len(survey) and failed != {"values"}:
            causes += _causes(survey, check, f"{draws.run.program or ''}\n{assessment.priors or ''}")
        if "values" in failed:
            undefined = check["values"].parameters
            causes.append(residual.undefined(draws, undefined) if undefined else residual.never_moved(draws))
        return Diagnosis(tuple(causes or [residual.unclear(survey, check)]), notes)


def _remarks(survey: Survey, check: Check) -> list[str]:
    """What is worth knowing about a fit that passed."""
    remarks = list(filter(None, [ridge.note(survey)]))
    if check.treedepth_hits:
        steps = " ".join(remedy.advice for remedy in residual.for_tree_depth(survey.draws))
        remarks.append(f"Some paths hit the tree depth limit, which wastes time but biases nothing. {steps}")
    return remarks


def _causes(survey: Survey, check: Check, text: str) -> list[Cause]:
    standstill = stuck.standstill(survey)
    if overflowed := drift.overflow(survey, frozen=standstill is not None):
        return [overflowed]
    signs = _faults(survey, text) if standstill is None else _with_freeze(survey, standstill, text)
    causes = [sign.cause for sign in signs]
    if not signs and survey.failing.any() and (not survey.n_divergent or survey.excess[0] > 5):
        causes.append(residual.autocorrelation(survey, survey.failing))
    if not signs and survey.n_divergent:
        causes.append(residual.unclear(survey, check))
    return causes


def _with_freeze(survey: Survey, standstill: stuck.Standstill, text: str) -> list[Sign]:
    """A freeze is a symptom if a fault that traps chains shows without it, and otherwise the cause."""
    freeze, shares = stuck.sign(survey, standstill), standstill.length / survey.n_draws
    long = np.flatnonzero(shares >= stuck.LONG_SHARE)
    if not long.size:
        signs = _faults(survey, text)
        return [freeze] if _only_frozen(survey, standstill, [sign.cause.kind for sign in signs]) else signs
    # Frozen draws distort every measure, so other faults are looked for in the other chains.
    if len(long) < survey.n_chains:
        rest = survey.within([chain for chain in range(survey.n_chains) if chain not in long])
        caveat = f"These figures leave out {chains_named(survey, long)}, which froze."
        signs = [sign.adding(caveat) for sign in _faults_in(rest, text)]
    else:
        signs = _faults(survey, text) if shares.max() < 0.5 else []
    traps = (Kind.FUNNEL, Kind.HEAVY_TAILS, Kind.NONIDENTIFIED, Kind.MULTIMODAL)
    trapping = bool(signs) and (signs[0].cause.kind in traps or survey.piled.any())
    # A funnel's neck can hold a chain for good. Its density is high, where that of a bad starting point is low.
    longest = int(shares.argmax())
    dense = survey.lp is not None and survey.lp[longest, standstill.start[longest]] >= np.median(survey.lp)
    in_neck = trapping and signs[0].cause.kind is Kind.FUNNEL and len(signs[0].cause.parameters) > 2 and dense
    if in_neck or (trapping and shares.max() < 0.5):
        return [*signs, freeze.adding("This is likely a symptom of what is named before it, so fix that first.")]
    return [freeze, *signs]


def _only_frozen(survey: Survey, standstill: stuck.Standstill, kinds: list[Kind]) -> bool:
    """Whether the faults that show beside short freezes are only their effects."""
    if kinds == [Kind.BOUNDARY]:
        # A step size that is too large everywhere diverges too, and unlike a cliff it also spoils the other paths.
        repeated = (survey.values[..., 1:] == survey.values[..., :-1]).all(axis=0)
        spoilt = repeated[~survey.divergent[:, 1:]].sum() > 0.6 * (~survey.divergent).sum()
        return not survey.piled.any() and bool(spoilt or survey.divergent.mean() < 0.2)
    held = int(standstill.length[standstill.start == 0].max(initial=0))
    if kinds == [Kind.DRIFT] and held:
        # A chain that is held at its start and then jumps straight in made no journey.
        rest = survey.within(range(survey.n_chains), held + JUMP)
        return not rest.failing.any() and drift.unfinished_warmup(rest) is None
    return not kinds


def _faults_in(part: Survey, text: str, arrived: bool = False) -> list[Sign]:
    return _faults(part, text, arrived) if len(part) and (part.n_divergent or part.failing.any()) else []


def _after_arrival(survey: Survey, arriving: Sign, text: str) -> list[Sign]:
    """Draws on their way to the posterior say little of its shape, but divergences that go on afterwards do."""
    half = survey.n_draws // 2
    late = survey.divergent[:, half:].mean()
    if late < 0.01 or half < FEWEST_DRAWS:
        return [arriving]
    signs = _faults_in(survey.within(range(survey.n_chains), half), text, arrived=True)
    caveat = "These figures are from the second half of each chain."
    signs = [sign.adding(caveat) for sign in signs if sign.cause.kind in (Kind.FUNNEL, Kind.BOUNDARY)]
    return [*signs, arriving] if late > 0.3 else [arriving, *signs]


def _faults(survey: Survey, text: str, arrived: bool = False) -> list[Sign]:
    """The faults of the model or of warm-up that show, likeliest first."""
    signs: list[Sign] = []

    def found(sign: Sign | None) -> None:
        signs.extend([sign] if sign else [])

    def unexplained() -> Bools:
        return ~np.logical_or.reduce([np.zeros(len(survey), bool), *(sign.explains for sign in signs)])

    def worse() -> Bools:
        """Any fault slows everything a little, so a vaguer sign counts only in rows that are worse off."""
        return survey.excess > survey.excess[~unexplained()].max(initial=0)

    def divergences() -> bool:
        return survey.n_divergent > 0 and not any(sign.divergences for sign in signs)

    arriving = None if arrived else drift.unfinished_warmup(survey)
    funnels = [] if arriving else funnel.search(survey)
    if not (funnels and funnels[0].unmistakable):  # A long stay in a neck looks like a mode.
        found(modes.separate(survey, unexplained(), lasting=arriving is not None))
    if arriving:
        return [*signs, arriving] if signs else _after_arrival(survey, arriving, text)
    funnels = [candidate for candidate in funnels if unexplained()[candidate.scale]]
    if funnels and funnels[0].sure:
        found(funnel.sign(survey, funnels, text))
        found(None if signs[:-1] else modes.separate(survey, unexplained()))
    found(ridge.sign(survey, unexplained()))
    if signs or not funnels:
        found(modes.disagreeing(survey, worse()))
    found(drift.runaway(survey, unexplained()))
    if funnels and not signs:
        found(funnel.sign(survey, funnels, text))
    signs.sort(key=lambda sign: -survey.excess[sign.explains].max())
    found(tails.sign(survey, worse(), divergences()))
    found(boundary.sign(survey, unexplained() if divergences() else worse(), divergences()))
    if not signs:
        found(drift.still_moving(survey))
    if not signs and not survey.n_divergent:
        found(modes.separate(survey, unexplained(), faint=True) or shared_shift.sign(survey))
    return signs
