"""Why a fit failed. Each kind of cause is looked for among what the kinds before it leave unexplained."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from bayestrouble.diagnosis.findings import Cause, Diagnosis, Kind, Remedy
from bayestrouble.diagnosis.signs import boundary, drift, funnel, modes, residual, ridge, stuck, tails
from bayestrouble.diagnosis.signs.sign import Sign
from bayestrouble.diagnosis.survey import Survey
from bayestrouble.diagnosis.verdict import Check, Status

if TYPE_CHECKING:
    from bayestrouble.diagnosis.assessment import Assessment

__all__ = ["Cause", "Diagnosis", "Kind", "Remedy", "diagnose"]

FEWEST_DRAWS = 20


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
    if overflowed := drift.overflow(survey):
        return [overflowed.cause]
    standstill = stuck.standstill(survey)
    frozen = [] if standstill is None else np.flatnonzero(standstill.length >= survey.n_draws / 2)
    if standstill is not None and len(frozen):
        # Frozen chains distort every other measure, so a second cause is looked for in the rest.
        causes = [stuck.sign(survey, standstill).cause]
        if len(frozen) < survey.n_chains and len(rest := survey.without(frozen)):
            causes += [sign.cause for sign in _faults(rest, text) if rest.n_divergent or rest.failing.any()]
        return causes

    signs = _faults(survey, text)
    if standstill is not None:
        # A freeze in a funnel's neck, at a bound or in a tail is a symptom. With no such fault, it is the cause.
        long = standstill.length.max() >= stuck.LONG_SHARE * survey.n_draws
        at = sum(sign.cause.kind is not Kind.BOUNDARY or not long for sign in signs)
        if long or not signs:
            signs.insert(at, stuck.sign(survey, standstill))
    causes = [sign.cause for sign in signs]
    if not signs and survey.failing.any() and (not survey.n_divergent or survey.excess[0] > 5):
        causes.append(residual.autocorrelation(survey, survey.failing))
    if not signs and survey.n_divergent:
        causes.append(residual.unclear(survey, check))
    return causes


def _faults(survey: Survey, text: str) -> list[Sign]:
    """The faults of the model or of warm-up that show, likeliest first."""
    signs: list[Sign] = []
    open_rows, divergences = np.ones(len(survey), bool), survey.n_divergent > 0

    def found(sign: Sign | None) -> None:
        nonlocal open_rows, divergences
        if sign is not None:
            signs.append(sign)
            open_rows, divergences = open_rows & ~sign.explains, divergences and not sign.divergences

    if arriving := drift.unfinished_warmup(survey):
        return [arriving]  # Draws on their way to the posterior say nothing of its shape.
    found(modes.sign(survey, open_rows))
    found(funnel.sign(survey, open_rows, text))
    found(ridge.sign(survey, open_rows))
    found(drift.runaway(survey, open_rows))
    signs.sort(key=lambda sign: -survey.excess[sign.explains].max())
    found(tails.sign(survey, open_rows, divergences))
    found(boundary.sign(survey, open_rows, divergences))
    return signs
