"""A scale that squeezes other parameters at one of its ends."""

import re
from dataclasses import dataclass

import numpy as np

from bayestrouble.arrays import Floats, Ints
from bayestrouble.diagnosis.findings import Cause, Kind, Remedy
from bayestrouble.diagnosis.signs.sign import (
    Sign,
    between,
    brushed,
    declaration,
    divergent_draws,
    joined,
    marked,
    mixing,
    number,
    sampled,
    shown,
    stan_name,
)
from bayestrouble.diagnosis.survey import Survey, descending, variable_of
from bayestrouble.draws import ENERGY
from bayestrouble.scales import Scale
from bayestrouble.selection import Focus
from bayestrouble.stats.products import correlation, covariance, products

END = 0.15  # The share of draws that counts as a scale's neck, or its mouth.
END_SCORE = 1.036
SQUEEZED = 1.8  # How many times narrower a parameter is in the neck than in the mouth.
FEWEST_AT_END = 10
MANY_NECKS = 4
QUICK_SCALE = 0.4  # With this mobility and no divergences, the sampler copes with the neck: the run is just short.


@dataclass(frozen=True, eq=False)
class Funnel:
    scale: int
    neck: int  # -1 if the squeeze is at low values, as for an sd, and 1 if at high ones, as for a precision.
    members: Ints  # Most squeezed first.
    squeeze: float
    strength: float
    tied: float  # The rank correlation of nearness to the neck with low energy.

    @property
    def sure(self) -> bool:
        """The end of a ridge squeezes a parameter or two as well."""
        return self.tied > (0.5 if len(self.members) > 1 else 0.65) or len(self.members) > 3

    @property
    def unmistakable(self) -> bool:
        return self.tied > 0.75 and len(self.members) > 4


def search(survey: Survey) -> list[Funnel]:
    """Strongest first."""
    squeezes = _squeezes(survey)
    squeezed = np.abs(squeezes) > np.log(SQUEEZED)
    rows = np.flatnonzero(squeezed.any(axis=1))
    found = [funnel for row in rows if (funnel := _funnel(survey, int(row), squeezes[row]))]
    if not found and survey.divergent.mean() > 0.05:
        # Where each effect has a scale of its own, as in a horseshoe, no one neck holds many of the divergences.
        found = [funnel for row in rows if (funnel := _funnel(survey, int(row), squeezes[row], one_of_many=True))]
        found *= len({funnel.members[0] for funnel in found}) >= MANY_NECKS
    return sorted(found, key=lambda funnel: -np.float32(funnel.strength))


def sign(survey: Survey, funnels: list[Funnel], text: str) -> Sign:
    """`text` is the program or priors, where known."""
    best = funnels[0]
    scales = [funnel.scale for funnel in funnels if funnel.scale not in best.members or funnel is best]
    row, label = best.scale, survey.labels[best.scale]
    effects = _effects(survey, best)
    members = [survey.labels[member] for member in dict.fromkeys([*effects, *best.members])]

    edge = float(survey.quantile(END if best.neck < 0 else 1 - END)[row])
    evidence = (
        f"{joined(members)} {'have' if len(members) > 1 else 'has'} {number(round(best.squeeze, 1))} times less room "
        f"to move where {label} is {'below' if best.neck < 0 else 'above'} {number(edge, survey.columns['sd'][row])} "
        "than at its other end, and no one step size suits both."
    )
    if (in_neck := survey.share_divergent(best.neck * survey.scores[row] > END_SCORE)) > 1.5 * END:
        evidence += (
            f" That neck holds {END:.0%} of the draws but {in_neck:.0%} of the {survey.n_divergent:,} divergent."
        )
    if survey.with_energy is not None and abs(survey.with_energy[row]) > 0.5:
        energy = "energy" if ENERGY in survey.draws.sampler else "negative log density"
        evidence += f" The rank correlation of {label} with the {energy} is {survey.with_energy[row]:.2f}."
    if survey.failing[row]:
        evidence += f" {label} mixes slowly ({mixing(survey, row)})."

    positive = survey.ordered[row, 0] > 0
    end = survey.ordered[row, 0 if best.neck < 0 else -1]
    neck = between(label, min(end, edge), max(end, edge), Scale.LOG if positive else Scale.LINEAR)
    selection = divergent_draws(survey) or brushed(neck)
    labels = shown(survey, [label, *(survey.labels[effect] for effect in effects[:2])])
    focus = Focus(labels, {label: Scale.LOG} if positive else {}, selection)
    names = tuple(dict.fromkeys([*survey.named(scales)[:4], *(survey.labels[effect] for effect in effects[:4])]))
    cause = Cause(Kind.FUNNEL, f"A funnel in {label}", names, evidence, _remedies(survey, best, effects, text), focus)
    located = np.abs(survey.correlation(survey.scores[effects[0]])) > 0.7
    return Sign(cause, marked(survey, [*scales, *best.members]) | located, divergences=True)


def _squeezes(survey: Survey) -> Floats:
    """`[scale, other]`: the log of how much more room `other` has at the high end of `scale` than at its low end.

    Room is the size of the moves made, which a wandering location does not blur. Where the scale mixes too quickly
    for that to show, it is the spread. Both are in normal scores, so that a mere transform of the scale shows nothing.
    """
    before, moves = survey.stepped[0], survey.moves
    moved = (moves != 0).mean(axis=0) > 0.25
    before, moves = (part.astype(np.float32).compress(moved, axis=1) for part in (before, np.abs(moves)))
    sizes, spreads = [], []
    for end in (before < -END_SCORE, before > END_SCORE):
        count = end.sum(axis=1, keepdims=True)
        weights = end / np.where(count >= FEWEST_AT_END, count, np.nan).astype(np.float32)
        sizes.append(products(weights, moves))
        spreads.append(np.sqrt(products(weights, before**2) - products(weights, before) ** 2))
    by_moves, by_spread = np.log(sizes[1] / sizes[0]), np.log(spreads[1] / spreads[0])
    quick = (survey.mobility > 0.15)[:, None]
    squeezes = np.where(quick & (np.abs(by_spread) > np.abs(by_moves)), by_spread, by_moves)
    alike = np.abs(products(before, before)) > 0.9 * np.outer(*[np.sqrt((before**2).sum(axis=1))] * 2)
    usable = np.outer(survey.continuous, survey.continuous) & ~alike & np.isfinite(squeezes)
    return np.where(usable, squeezes, 0).astype(float)


def _funnel(survey: Survey, row: int, squeezes: Floats, one_of_many: bool = False) -> Funnel | None:
    """The funnel with this scale, if the sampler's trouble points to its neck. A healthy fit has squeezes too."""
    large = np.abs(squeezes) > np.log(SQUEEZED)
    neck = -1 if squeezes[large].sum() > 0 else 1
    members = descending(-neck * squeezes, large & (neck * squeezes < 0))
    shift = neck * survey.divergent_shift[row]
    episodes = np.count_nonzero(survey.divergent[:, 1:] & ~survey.divergent[:, :-1])
    diverges = shift > 0.15 and shift * np.sqrt(max(int(episodes), 1)) > (1.5 if shift > 0.3 else 2)
    if survey.with_energy is None:
        tied = 0.0
        pointed = diverges or (
            survey.failing[row] and len(members) > 1 and survey.mobility[row] < np.median(survey.mobility[members]) / 2
        )
    else:
        tied = -neck * survey.with_energy[row]  # Squeezed parameters have a high density, so a neck has low energy.
        hampered = survey.n_divergent > 0 or (len(members) > 1 and survey.mobility[row] < QUICK_SCALE)
        pointed = (diverges and tied > -0.1) or (tied > 0.5 and hampered)
    # A non-centred scale squeezes its derived effect too, but also widens the raw one.
    if not (pointed or (one_of_many and len(members) == large.sum())):
        return None
    members = members[_narrowing(survey, row, neck, members) > SQUEEZED]
    if (total := float(np.abs(squeezes[members]).sum())) < np.log(1.9 if diverges else 2.5):
        return None
    if len(members) < 3 and survey.divergent.mean() > 0.4:
        return None  # A corner between two cliffs narrows too, and there most paths diverge.
    squeeze = float(np.exp(np.median(np.abs(squeezes[members]))))
    return Funnel(
        row,
        neck,
        members,
        squeeze,
        np.sqrt(total) * (0.2 + max(tied, 0) + max(shift, 0) / 2),
        float(tied),
    )


def _narrowing(survey: Survey, row: int, neck: int, members: Ints) -> Floats:
    """How many times narrower each member is in the neck, alone or about its closest partner there.

    Moves also shrink beside a cliff, where paths end early. Only in a funnel does the posterior itself narrow.
    """
    scores = survey.stepped[0]
    inner, outer = (covariance(scores.compress(side * scores[row] > END_SCORE, axis=1)) for side in (neck, -neck))
    left_inner, left_outer = (np.diag(c)[members, None] - c[members] ** 2 / np.diag(c) for c in (inner, outer))
    partners = left_outer > 0.01 * np.diag(outer)[members, None]  # Not the member itself, or a transform of it.
    about_partner = np.nan_to_num(np.where(partners, left_outer / left_inner, 0)).max(axis=1)
    return np.sqrt(np.maximum(np.diag(outer)[members] / np.diag(inner)[members], about_partner))


def _effects(survey: Survey, funnel: Funnel) -> list[int]:
    """The members that the scale governs: those of the array that is most squeezed, if there is an array."""
    arrays = [int(row) for row in funnel.members if variable_of(survey.labels[row]) != survey.labels[row]]
    if not arrays:
        return list(funnel.members)
    return [row for row in arrays if variable_of(survey.labels[row]) == variable_of(survey.labels[arrays[0]])]


def _location(survey: Survey, funnel: Funnel, effects: list[int]) -> str:
    """The scalar that the effects collapse onto in the neck, or "" if there is none."""
    scores = survey.stepped[0]
    scores = scores.compress(funnel.neck * scores[funnel.scale] > END_SCORE, axis=1)
    closeness = np.nan_to_num(correlation(scores)[effects[:4]].mean(axis=0))
    scalars = np.array([label == variable_of(label) for label in survey.labels])
    rows = descending(closeness, scalars & (closeness > 0.4) & ~marked(survey, [funnel.scale, *effects]))
    return stan_name(survey.labels[rows[0]]) if rows.size else ""


def _remedies(survey: Survey, funnel: Funnel, effects: list[int], text: str) -> tuple[Remedy, ...]:
    label, effect = survey.labels[funnel.scale], survey.labels[effects[0]]
    scale, name = stan_name(label), stan_name(effect)
    positive = survey.ordered[funnel.scale, 0] > 0
    if positive:
        sd, guess = (scale, "") if funnel.neck < 0 else (f"inv_sqrt({scale})", "a precision")
    else:
        sd, guess = (f"exp({scale})", "a log sd") if funnel.neck < 0 else (f"exp(-{scale} / 2)", "a log precision")
    location = _location(survey, funnel, effects)
    stated = re.search(rf"\b{name}\s*~\s*normal\s*\(([^,;]+),([^,;]*\b{scale}\b[^,;]*)\)\s*(T\s*\[[^;]*)?;", text)
    if stated:
        location, sd, guess = stated[1].strip(), stated[2].strip(), ""
        sd = f"({sd})" if re.search(r"[-+]", sd) else sd
    times = ".*" if variable_of(label) != label and variable_of(effect) != effect else "*"
    formula = f"{location + ' + ' if location not in ('', '0') else ''}{sd} {times} {name}_raw"
    comment = f"  // If {scale} is {guess}." if guess else "" if location else "  // Add its mean, if it has one."

    low, high = survey.ordered[effects, 0].min(), survey.ordered[effects, -1].max()
    crowded = (survey.quantile(0.05) < survey.quantile(0.5) / 4)[effects].any() or high <= 1
    bounded = low > 0 and crowded and not (stated and not stated[3])
    advice = f"Non-centre {name}: sample standardised effects, and scale them afterwards."
    if bounded:
        link, inverse = ("logit", "inv_logit") if high <= 1 else ("log", "exp")
        formula = f"{inverse}({location or name + '_mean'} + {scale} {times} {name}_raw)"
        comment = ""
        advice += f" As {name} is bounded, do so on the {link} scale, and restate the hyperpriors for it."
    sketch = (
        f"parameters {{ {declaration(survey, effect, suffix='_raw')}; }}\n"
        f"transformed parameters {{\n  {declaration(survey, effect)} = {formula};{comment}\n}}\n"
        f"model {{ {sampled(survey, effect, '_raw')} ~ std_normal(); }}"
    )
    remedies = [Remedy(advice, sketch)]
    if bounded:
        mean = f"{name}_mean"
        natural = (
            f"{name} ~ beta({mean} * {name}_count, (1 - {mean}) * {name}_count);"
            if high <= 1
            else f"{name} ~ gamma({name}_shape, {name}_shape / {mean});"
        )
        advice = "Or use a distribution on its natural domain in place of a truncated one, written by its mean."
        remedies.append(Remedy(advice, natural))
    remedies.append(
        Remedy(
            f"If the prior on {label} is vague, give it a weakly informative one, best stated on the standard "
            "deviation. Do not push that away from 0: it hides the neck by ruling out that the groups are alike."
        )
    )
    return tuple(remedies)
