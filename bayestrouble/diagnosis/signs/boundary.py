"""Mass pressed against a bound, or a cliff where a bound was not declared."""

import numpy as np

from bayestrouble.arrays import Bools, Floats
from bayestrouble.diagnosis.findings import Cause, Kind, Remedy
from bayestrouble.diagnosis.signs.sign import (
    Sign,
    brief,
    declaration,
    divergent_draws,
    joined,
    marked,
    number,
    sampled,
    shown,
    stan_name,
)
from bayestrouble.diagnosis.survey import Survey, descending
from bayestrouble.scales import Scale, scales_for
from bayestrouble.selection import Focus
from bayestrouble.stats.products import products

ABRUPT = 0.45  # The span of the outer 2% of draws over that of the next 23%. A normal gives about 1, a uniform 0.09.
FEWEST_DIVERGENT = 5
MANY_DIVERGENT = 0.05
# Towards a declared bound the sampler's log density falls with the Jacobian, by about 2.3 over the draws compared.
JACOBIAN_FALL = 1.3


def sign(survey: Survey, open_rows: Bools, divergences: bool) -> Sign | None:
    """`divergences` says whether there are any that no other cause accounts for."""
    piled = open_rows & (survey.piled != 0) & (divergences | (survey.failing & (survey.mobility < 0.6)))
    if piled.any():
        return _pile(survey, piled)
    return _cliff(survey, open_rows) if divergences and survey.n_divergent >= FEWEST_DIVERGENT else None


def _diverged(survey: Survey) -> str:
    if not survey.n_divergent:
        return ""
    agreeing = ", though the chains agree" if survey.rhat.max() < 1.05 else ""
    return f" {survey.n_divergent:,} draws ({survey.divergent.mean():.1%}) diverged{agreeing}."


def _pile(survey: Survey, piled: Bools) -> Sign:
    q = survey.quantile
    nearness = np.where(survey.piled < 0, q(0.25) - q(0), q(1) - q(0.75)) / (q(1) - q(0))
    rows = descending(-np.log(np.maximum(nearness, 1e-6)), piled)
    names, row = survey.named(rows), rows[0]
    label, values, lower = names[0], survey.values[row], survey.piled[row] < 0
    span = q(1)[row] - q(0)[row]
    bound = q(0 if lower else 1)[row]
    bound = 0.0 if abs(bound) < 1e-4 * span else bound
    share = np.mean(np.abs(values - bound) <= span / 1000)
    evidence = (
        f"{share:.0%} of the draws of {label} lie within {number(span / 1000)} of its {'lower' if lower else 'upper'} "
        f"bound, {number(bound, span)}, a thousandth of its range. The density rises without limit there, as under a "
        "Beta, Gamma or Dirichlet prior with a shape below 1, and the sampler must cover many orders of magnitude."
    )
    target, name = sampled(survey, label), stan_name(label)
    scales = scales_for(values)
    if Scale.LOGIT in scales:
        avoiding = (
            f"{target} ~ beta(2, 2);  // Or beta(1, b) if 0 is plausible; for a simplex, dirichlet with 1 or more."
        )
        shifted = f"{target} ~ beta(1 + {name}_a, 1 + {name}_b);  // With both declared <lower=0>."
    elif Scale.LOG in scales and lower:
        avoiding = f"{target} ~ gamma(2, 2 / {name}_mean);  // Or exponential(1 / {name}_mean) if 0 is plausible."
        shifted = f"{target} ~ gamma(1 + {name}_shape, (1 + {name}_shape) / {name}_mean);  // With the shape <lower=0>."
    else:
        avoiding = f"({name} - low) / (high - low) ~ beta(2, 2);  // A Beta scaled to fixed bounds."
        shifted = ""
    remedies = (
        Remedy(
            f"Give {label} a prior whose shapes are at least 1. Above 1 it avoids the bound, which is right if a value "
            "on the bound makes no sense; never do that to a standard deviation.",
            avoiding,
        ),
        Remedy("If the shapes are themselves parameters, shift them so that they cannot fall below 1.", shifted),
        Remedy(f"If {label} may really be on the bound, compare with a model that fixes it there."),
    )
    telling = {survey.labels[at]: scales_for(survey.values[at])[-1] for at in rows[:8]}
    labels = shown(survey, names[:2])
    focus = Focus(labels, {label: telling[label] for label in labels if label in telling}, divergent_draws(survey))
    title = f"Mass piled against a bound of {brief(names)}"
    cause = Cause(Kind.BOUNDARY, title, names, evidence + _diverged(survey), remedies, focus)
    return Sign(cause, marked(survey, rows), divergences=True)


def _cliff(survey: Survey, open_rows: Bools) -> Sign | None:
    q, many = survey.quantile, survey.divergent.mean() > MANY_DIVERGENT
    ends = np.array([(q(0.02) - q(0)) / (q(0.25) - q(0.02)), (q(1) - q(0.98)) / (q(0.98) - q(0.75))])
    toward = np.array([-survey.divergent_shift, survey.divergent_shift])
    drawn = (toward > 0.5) & (toward * np.sqrt(survey.n_divergent) > 3)
    undeclared = _falls(survey) < JACOBIAN_FALL
    tails = np.array([q(0.5) - q(0.02), q(0.98) - q(0.5)])
    outer = survey.ordered.shape[1] // 50 + 1
    # A few draws that a sticky chain repeated make an abrupt end too.
    varied = np.array(
        [np.count_nonzero(np.diff(part), axis=1) for part in (survey.ordered[:, :outer], survey.ordered[:, -outer:])]
    )
    hard = (
        (ends < ABRUPT)
        & (varied >= 3)
        & undeclared
        & (many | drawn | (survey.lp is not None and survey.n_divergent >= 10))
    )
    soft = drawn & (tails < 0.9 * tails[::-1])  # A wall that is steep but not sheer still shortens its tail.
    likely = np.where(hard, 2 - ends, 0) + np.where(soft, 0.3, 0) + np.where(hard | soft, np.maximum(toward, 0) / 3, 0)
    likely = np.nan_to_num(likely) * (open_rows & survey.continuous)
    rows = list(descending(likely.max(axis=0), likely.max(axis=0) > 0))
    if not rows:
        return _joint_cliff(survey) if many and survey.rhat.max() < 1.2 else None

    names, row = survey.named(rows), rows[0]
    label, end = names[0], int(likely[:, row].argmax())
    edge, side = number(q(end)[row], survey.columns["sd"][row] / 10), ("lower", "upper")[end]
    evidence = f"The draws of {label} stop {'dead' if hard[end, row] else 'short'} at {edge}, their {side} end"
    if hard[end, row]:
        evidence += ", where the density is still high. Paths that cross that edge find no density, and diverge."
    else:
        near = survey.share_divergent((2 * end - 1) * survey.scores[row] > 0.84)
        evidence += f", and the fifth of the draws nearest to it holds {near:.0%} of the divergent ones."
    name = stan_name(label)
    remedies = (
        Remedy(
            f"Declare the {side} bound of {label}, so that the sampler never steps past it. Take it from the model: "
            "the end of a uniform prior, a value that must stay positive, or the most extreme observation.",
            f"{declaration(survey, label, f'{side}=bound')};  // The bound is near {edge}. Keep any other one.",
        ),
        Remedy(
            "If a uniform prior makes the edge and the data press on it, widen it, or use a prior on the natural "
            "domain that fades out, such as a scaled Beta.",
            f"({name} - low) / (high - low) ~ beta(2, 2);  // With <lower=low, upper=high>.",
        ),
    )
    focus = Focus(shown(survey, names[:2]), {}, divergent_draws(survey))
    cause = Cause(
        Kind.BOUNDARY, f"A cliff at the {side} end of {label}", names, evidence + _diverged(survey), remedies, focus
    )
    return Sign(cause, marked(survey, rows), divergences=True)


def _falls(survey: Survey) -> Floats:
    """`[end, row]`: how much lower the log density is in the outer 2% of draws than in the next 18%."""
    if survey.lp is None:
        return np.zeros((2, len(survey)))
    scores, lp = survey.stepped[0], survey.lp.ravel()[survey.steps] - survey.lp.mean()
    falls = []
    for outward in (-scores, scores):
        outer, inner = outward > 2.05, (outward > 0.84) & (outward <= 2.05)
        falls.append((inner * lp).sum(axis=1) / inner.sum(axis=1) - (outer * lp).sum(axis=1) / outer.sum(axis=1))
    return np.nan_to_num(falls)


def _joint_cliff(survey: Survey) -> Sign:
    """Many divergences among chains that agree, with no edge in any one parameter: the edge is in a combination."""
    scores = survey.stepped[0] * survey.continuous[:, None]
    lopsided = np.abs(products(scores**2, scores)) / scores.shape[1]
    both_ways = np.minimum(lopsided, lopsided.T)  # A scale makes a pair lopsided one way only.
    np.fill_diagonal(both_ways, 0)
    blame = both_ways.max(axis=1) + np.abs(survey.divergent_shift) / 4
    rows = list(descending(blame, blame >= blame.max() / 2)[:4])
    names = survey.named(rows)
    evidence = (
        f"{_diverged(survey).strip()} So many, with no funnel, point to an edge where the density drops to zero. No "
        f"one parameter stops dead, so it is likely in a combination; the draws are most lopsided in {joined(names)}."
    )
    remedies = (
        Remedy(
            "Read the sampler's messages for the statement that rejects, and look for a reject(), a uniform prior, a "
            "step in the density, or a rate or scale that can turn negative."
        ),
        Remedy(
            "Build the constraint into the declarations, where one bound may depend on another parameter, or use a "
            "link such as exp or inv_logit that keeps the combination valid.",
            f"{declaration(survey, names[0], f'upper=limit - {stan_name(names[-1])}')};  // For a limit on a sum."
            if stan_name(names[0]) != stan_name(names[-1])
            else "",
        ),
    )
    focus = Focus(shown(survey, names[:3]), {}, divergent_draws(survey))
    cause = Cause(Kind.BOUNDARY, f"A cliff, most likely in {brief(names)}", names, evidence, remedies, focus)
    return Sign(cause, marked(survey, rows), divergences=True)
