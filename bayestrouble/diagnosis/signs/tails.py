"""Tails so heavy that chains reach them seldom, and then stay long."""

import numpy as np

from bayestrouble.arrays import Bools
from bayestrouble.diagnosis.findings import Cause, Kind, Remedy
from bayestrouble.diagnosis.signs.sign import (
    Sign,
    between,
    brief,
    brushed,
    declaration,
    marked,
    number,
    sampled,
    shown,
    stan_name,
)
from bayestrouble.diagnosis.survey import Survey, descending, variable_of
from bayestrouble.scales import Scale
from bayestrouble.selection import Focus
from bayestrouble.stats.traces import tail_reach

HEAVY = 15  # As `tail_reach` measures it.
HEAVY_BOTH_SIDES = 7
FAR_SCORE = 1.96
LINGERING = 0.3  # The chance that a draw in the outer 5% is followed by another.


def sign(survey: Survey, open_rows: Bools, divergences: bool) -> Sign | None:
    """`divergences` says whether there are any that no other cause accounts for."""
    q = survey.quantile
    reach = tail_reach(survey.ordered)
    # One long tail is common in a positive parameter, and harmless. It counts only if nothing else hampers the paths.
    both = reach.min(axis=0) > HEAVY_BOTH_SIDES
    hits = survey.draws.treedepth_hit
    free = (survey.mobility > 0.03) & (hits is None or hits.mean() < 0.9)
    heavy = both | ((reach.max(axis=0) > HEAVY) & free)
    heavy &= open_rows & survey.continuous & (survey.piled == 0) & (survey.divergent.mean() < 0.5)
    if not heavy.any():
        return None
    far, next_far = np.abs(survey.stepped) > FAR_SCORE
    lingering = (far & next_far).sum(axis=1) / far.sum(axis=1)
    far_divergent = np.zeros(len(survey))
    if divergences:
        far_divergent = (np.abs(survey.scores[:, survey.divergent]) > 1.28).mean(axis=1)
    heavy &= (lingering > np.where(both, LINGERING, 1.5 * LINGERING)) & (survey.failing | (survey.excess[0] < 3)) | (
        far_divergent > 0.5
    )
    if not heavy.any():
        return None

    rows = descending(np.log(reach.max(axis=0)) + survey.failing * 2, heavy)
    names, row = survey.named(rows), rows[0]
    label, values = names[0], survey.values[row]
    middle, width = q(0.5)[row], q(0.75)[row] - q(0.25)[row]
    farthest = values.flat[np.abs(values - middle).argmax()]
    evidence = (
        f"Half the draws of {label} lie between {number(q(0.25)[row], width)} and {number(q(0.75)[row], width)}, yet "
        f"they reach {number(farthest, width)}. Its outer 0.5% begins {reach[:, row].max():,.0f} times as far out as "
        "its quartile, where a normal's begins at 3.8. Chains get there seldom and then linger: the tail ESS is "
        f"{int(np.nan_to_num(survey.columns['ess_tail'][row])):,}. Its mean and sd may not exist."
    )
    name = stan_name(label)
    remedies = (
        Remedy(
            f"Give {variable_of(label)} a prior with lighter tails. Where data say little, the prior's tails remain.",
            f"{sampled(survey, label)} ~ normal(location, scale);  // Or student_t(7, location, scale).",
        ),
        Remedy("Find out why the data do not bound it: an empty group, a constant predictor, or separation."),
        Remedy(
            "If you need a Cauchy prior, sample it through its inverse distribution function, and report quantiles.",
            f"parameters {{ {declaration(survey, label, 'lower=-pi() / 2, upper=pi() / 2', '_angle')}; }}\n"
            f"transformed parameters {{ {declaration(survey, label)} = location + scale * tan({name}_angle); }}",
        ),
    )
    scale = Scale.LOG if q(0)[row] > 0 else Scale.LINEAR
    ends = (q(0.975)[row], q(1)[row]) if farthest > middle else (q(0)[row], q(0.025)[row])
    focus = Focus(shown(survey, names[:2]), {label: scale}, brushed(between(label, *ends, scale)))
    cause = Cause(Kind.HEAVY_TAILS, f"Heavy tails in {brief(names)}", names, evidence, remedies, focus)
    follows = np.abs(survey.correlation(survey.scores[row])) > 0.7
    explains = marked(survey, rows) | follows
    return Sign(cause, explains, divergences=survey.divergent.mean() < 0.05 or survey.excess[row] > 3)
