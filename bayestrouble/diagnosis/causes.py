"""Why a fit failed. Each kind of cause is looked for among what the kinds before it leave unexplained."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from bayestrouble.diagnosis.findings import Cause, Diagnosis, Kind, Remedy
from bayestrouble.diagnosis.signs import boundary, drift, funnel, modes, residual, ridge, stuck, tails
from bayestrouble.diagnosis.signs.sign import Sign
from bayestrouble.diagnosis.survey import FEWEST_DRAWS, Survey
from bayestrouble.diagnosis.verdict import Check, Status

if TYPE_CHECKING:
    from bayestrouble.diagnosis.assessment import Assessment

__all__ = ["Cause", "Diagnosis", "Kind", "Remedy", "diagnose"]


def diagnose(assessment: Assessment) -> Diagnosis:
    draws, check = assessment.draws, assessment.check
    notes = draws.run.notes + ("The sampler is still running, so this may change.",) * draws.run.running
    if draws.n_draws < FEWEST_DRAWS:
        return Diagnosis(() if check.passed else (residual.too_short(draws, draws.labels[:2]),), notes)
    with np.errstate(all="ignore"):  # A measure that is undefined is NaN, and passes no limit.
        survey = Survey.of(draws, assessment.columns())
        if check.passed:
            return Diagnosis((), (*filter(None, [ridge.note(survey)]), *notes))
        causes = _causes(survey, check, f"{draws.run.program or ''}\n{assessment.priors or ''}") if len(survey) else []
        values = check["values"]
        if values.status is Status.FAILED:
            causes.append(
                residual.undefined(draws, values.parameters) if values.parameters else residual.never_moved(draws)
            )
        return Diagnosis(tuple(causes or [residual.unclear(survey, check)]), notes)


def _causes(survey: Survey, check: Check, text: str) -> list[Cause]:
    standstill = stuck.standstill(survey)
    if overflowed := drift.overflow(survey, frozen=standstill is not None):
        running = drift.runaway(survey, np.ones(len(survey), bool))  # The huge one may be its exponential.
        return [running.cause if running else overflowed]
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
        weak = all(sign.cause.kind is Kind.BOUNDARY for sign in signs) and survey.divergent.mean() < 0.15
        return [freeze, *signs] if weak and not (signs and survey.piled.any()) else signs
    # Frozen draws distort every measure, so other faults are looked for in the other chains.
    rest = survey.without(long) if len(long) < survey.n_chains else None
    if rest is not None and len(rest):
        signs = _faults(rest, text) if rest.n_divergent or rest.failing.any() else []
    else:
        signs = _faults(survey, text) if shares.max() < 0.5 else []
    traps = (Kind.FUNNEL, Kind.HEAVY_TAILS, Kind.NONIDENTIFIED, Kind.MULTIMODAL)
    trapping = bool(signs) and (signs[0].cause.kind in traps or survey.piled.any())
    return [*signs, freeze] if trapping and shares.max() < 0.5 else [freeze, *signs]


def _faults(survey: Survey, text: str) -> list[Sign]:
    """The faults of the model or of warm-up that show, likeliest first."""
    signs: list[Sign] = []
    open_rows, divergences = np.ones(len(survey), bool), survey.n_divergent > 0

    def found(sign: Sign | None) -> None:
        nonlocal open_rows, divergences
        if sign is not None:
            signs.append(sign)
            open_rows, divergences = open_rows & ~sign.explains, divergences and not sign.divergences

    arriving = drift.unfinished_warmup(survey)
    found(modes.separate(survey, open_rows, lasting=arriving is not None))
    if arriving:
        return [*signs, arriving]  # Draws on their way to the posterior say little of its shape.
    found(funnel.sign(survey, open_rows, text))
    found(ridge.sign(survey, open_rows))
    found(modes.disagreeing(survey, open_rows))
    found(drift.runaway(survey, open_rows))
    signs.sort(key=lambda sign: -survey.excess[sign.explains].max())
    found(tails.sign(survey, open_rows, divergences))
    found(boundary.sign(survey, open_rows, divergences))
    if not signs:
        found(drift.still_moving(survey))
    return signs
