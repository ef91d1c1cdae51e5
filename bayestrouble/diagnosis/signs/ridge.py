"""Parameters that the data pin down only in combination."""

import numpy as np

from bayestrouble.arrays import Bools, Floats
from bayestrouble.diagnosis.findings import Cause, Kind, Remedy
from bayestrouble.diagnosis.signs.ridge_search import LONG_PATHS, VERY_THIN, Ridge, Search
from bayestrouble.diagnosis.signs.sign import (
    Sign,
    declaration,
    joined,
    marked,
    mixing,
    number,
    sampled,
    shown,
    stan_name,
)
from bayestrouble.diagnosis.survey import Survey, descending, variable_of
from bayestrouble.scales import Scale
from bayestrouble.selection import Focus, Selection
from bayestrouble.stats.ranks import normal_scores, pooled

EXAMINED = 3
VERY_LONG_PATHS = 60
MILD_INVERSION = 0.55  # The width at which a ridge still counts, if it has an inverted funnel's shape.


def sign(survey: Survey, open_rows: Bools) -> Sign | None:
    search = Search(survey)
    # Very long paths can keep the ESS up, and leave a few divergences as a ridge's main failure.
    strained = survey.n_divergent > 0 and survey.failing.sum() < 2 and (search.leapfrogs or 0) > VERY_LONG_PATHS
    slow = open_rows & (survey.failing | strained) & survey.continuous & (survey.mobility < 0.9)
    targets = descending(-survey.mobility, slow)[:EXAMINED]
    if not targets.size or len(survey) < 2:
        return None
    ridge = search.first(targets)
    scale = None if ridge is None else _inverted_scale(search, ridge.relation.members[0], mild=False)
    if scale is None and (search.leapfrogs or 0) > LONG_PATHS:
        scale = _inverted_scale(search, targets[0], mild=True)
        if ridge is None and scale is not None:
            ridge = search.first(np.array([scale]), MILD_INVERSION)
    if ridge is None:
        return None
    members = list(ridge.relation.members)
    correlation = ridge.space.correlation
    on_members = correlation[:, members] @ np.linalg.pinv(correlation[np.ix_(members, members)], rcond=1e-3)
    along = (on_members * correlation[:, members]).sum(axis=1) > 0.8
    cause = _nonidentified(survey, ridge, along) if scale is None else _inverted(survey, ridge, scale)
    tied = np.abs(search.ranked.correlation[members]).max(axis=0) > 0.5
    return Sign(cause, along | tied | marked(survey, members), divergences=True)


def note(survey: Survey) -> str | None:
    """For a fit that passed. The sampler coped, but only the priors tell the ridge's members apart."""
    search = Search(survey)
    if len(survey) < 2 or search.leapfrogs is None or search.leapfrogs < LONG_PATHS:
        return None
    efficiency = survey.columns["ess_bulk"] / (survey.n_chains * survey.n_draws)
    if not (efficiency < 0.8).any():
        return None
    ridge = search.first(descending(-efficiency, survey.continuous & (efficiency < 0.8))[:EXAMINED], VERY_THIN)
    if ridge is None:
        return None
    names = [survey.labels[row] for row in _in_order(survey, ridge)]
    return (
        f"{joined(names, 8)} lie on a thin ridge. {_pinned(survey, ridge)} The sampler coped, but their separate "
        "values may owe more to the priors than to the data."
    )


def _in_order(survey: Survey, ridge: Ridge) -> list[int]:
    return sorted(ridge.relation.members, key=lambda row: survey.places[row])


def _combination(survey: Survey, ridge: Ridge) -> tuple[str, Floats] | None:
    """The identified combination as Stan arithmetic, and its draws. `None` for a curve that has no simple formula."""
    space, rows = ridge.space, _in_order(survey, ridge)
    if space.scale is Scale.RANK:
        return None
    weights = ridge.weights(rows)
    text = ""
    for row, weight in zip(rows, weights, strict=True):
        size, label = number(abs(weight), ridge.relation.width * abs(weight)), survey.labels[row]
        if space.scale is Scale.LINEAR:
            text += f" {'+' if weight > 0 else '-'} {'' if size == '1' else size.replace(',', '') + ' * '}{label}"
        else:
            text += f" {'*' if weight > 0 else '/'} {label}{'' if size == '1' else '^' + size.replace(',', '')}"
    values = pooled(survey.values[rows])
    if space.scale is Scale.LINEAR:
        return text[3:], weights @ values
    return text[3:], np.exp(weights @ np.log(np.abs(values))) * np.sign(values[:, 0]).prod()


def _pinned(survey: Survey, ridge: Ridge) -> str:
    first = _in_order(survey, ridge)[0]
    low, high = (survey.quantile(prob)[first] for prob in (0.05, 0.95))
    ranges = f"{survey.labels[first]} ranges from {number(low, high - low)} to {number(high, high - low)}"
    if (combination := _combination(survey, ridge)) is None:
        others = joined([survey.labels[row] for row in _in_order(survey, ridge)[1:]], 5)
        return f"While {ranges}, it follows {others} along a curve, to within {ridge.relation.width:.0%} of its spread."
    low, high = np.quantile(combination[1], [0.05, 0.95])
    return (
        f"The fit pins down {combination[0]}, between {number(low, high - low)} and {number(high, high - low)}, "
        f"while {ranges} (90% intervals)."
    )


def _cost(survey: Survey, ridge: Ridge) -> str:
    hits = survey.draws.treedepth_hit
    text = f"The ridge is {number(round(1 / ridge.relation.width))} times as long as it is wide, and chains creep "
    text += f"along it ({mixing(survey, ridge.relation.members[0])})"
    return text + (
        f"; {hits.mean():.0%} of paths hit the tree depth limit." if hits is not None and hits.mean() > 0.01 else "."
    )


def _nonidentified(survey: Survey, ridge: Ridge, along: Bools) -> Cause:
    members = _in_order(survey, ridge)
    labels = [survey.labels[row] for row in members]
    names = survey.named([*ridge.relation.members, *np.flatnonzero(along)])
    evidence = f"{_pinned(survey, ridge)} {_cost(survey, ridge)}"
    if others := [survey.labels[row] for row in np.flatnonzero(along) if row not in members]:
        evidence += f" {joined(others)} move{'s' * (len(others) == 1)} along it too."
    combination, product = _combination(survey, ridge), ridge.space.scale is Scale.LOG
    last, draws = labels[-1], survey.draws
    if combination is None:
        remedies = [Remedy(f"Sample only what the likelihood uses: one function of {joined(labels, 6)}.")]
    else:
        remedies = [
            Remedy(
                f"Sample the combination itself, with a prior of its own; that is, fix {last} at {int(product)}.",
                f"real{'<lower=0>' * bool(product and combination[1][0] > 0)} combined;  // For {combination[0]}.",
            )
        ]
    moving = [variable_of(label) for label in [*labels, *others]]
    vectors = [name for name in moving if moving.count(name) > 1 and name in survey.variables]
    vectors = [name for name in vectors if survey.variables[name].rows.ndim == 1]
    if vectors and ridge.space.scale is Scale.LINEAR:
        advice = (
            f"Anchor {vectors[0]}: if it holds an effect for every level, make it sum to zero or fix one level "
            "at 0; if it holds slopes, remove the predictor that the others determine."
        )
        on_panel = sum(variable_of(label) == vectors[0] for label in survey.labels)
        sketch = f"sum_to_zero_vector[{survey.variables[vectors[0]].rows.size}] {stan_name(vectors[0])};"
        sketch *= moving.count(vectors[0]) == on_panel  # Not if only some of its elements are on the ridge.
        remedies.insert(0, Remedy(advice, sketch))
    remedies.append(
        Remedy(
            f"If you need each of them, give {last} an informative prior from outside knowledge, or collect data that "
            "tell them apart." + " If a predictor is far from 0, centre it." * (ridge.space.scale is Scale.LINEAR),
            f"{last} ~ {'lognormal(0, 0.5)' if product else 'normal(0, 1)'};  // In your own units.",
        )
    )
    scales = dict.fromkeys([label for label in labels if draws[label].min() > 0] if product else [], Scale.LOG)
    focus = Focus(shown(survey, labels), scales, Selection(), by_chain=True)
    title = (
        f"Only {combination[0]} is identified" if combination and len(labels) < 4 else f"A ridge in {joined(labels)}"
    )
    return Cause(Kind.NONIDENTIFIED, title, names, evidence, tuple(remedies), focus)


def _inverted_scale(search: Search, slow_row: int, mild: bool) -> int | None:
    """The scale of an inverted funnel: some effects rise with it and others fall.

    Data that fix every location + scale * effect leave the effects on a plane with one another, and on a curve with
    the scale. With many groups the scale varies little, so that is `mild`: the plane is blurred and the curve nearly
    straight, but the energy still follows the scale, as it does not follow a shift.
    """
    survey, linear, ranked = search.survey, search.linear, search.ranked
    q = survey.quantile
    slow = survey.continuous & (survey.mobility < max(3 * survey.mobility[slow_row], 0.6))
    skew = (q(0.98) - q(0.5)) / (q(0.5) - q(0.02))
    # The scale is tied to more of the others than any effect is, since effects also follow the location.
    reach = (ranked.correlation[:, slow] ** 2).sum(axis=1)
    energy = np.zeros(len(survey)) if survey.with_energy is None else np.abs(survey.with_energy)
    likeliest = descending(energy, slow & (energy > 0.25))[:1]
    skewed = descending(skew, slow & (skew > 1.15))[:EXAMINED]
    for scale in dict.fromkeys([*likeliest, *skewed, *descending(reach, slow)[:1]]):
        tied = np.abs(ranked.correlation[scale])
        effects = np.flatnonzero(slow & (tied > 0.3) & (tied < 0.9999))
        signs = np.sign(ranked.correlation[scale, effects])
        if len(effects) < 3 - (scale in likeliest) or min((signs > 0).sum(), (signs < 0).sum()) < (3 if mild else 1):
            continue
        if (np.abs(linear.correlation[scale, effects]) > 0.995).any():
            continue  # A shift or factor that many parameters share, not a scale that stands alone.
        if linear.offsets([scale, *effects]).std() < VERY_THIN:
            continue  # It lies on the plane, so it is one of the effects.
        variances = np.linalg.eigvalsh(linear.correlation[np.ix_(effects, effects)])
        common = signs @ linear.before[effects]
        straight, curved = np.corrcoef([common, linear.before[scale], normal_scores(linear.before[None, scale])[0]])[
            0, 1:
        ]
        planar = variances[:-3].sum() < (0.4 if mild else 0.02) * len(effects)
        if planar and straight > 0.6 and (energy[scale] > 0.25 if mild else curved > straight):
            return int(scale)
    return None


def _inverted(survey: Survey, ridge: Ridge, scale: int) -> Cause:
    label = survey.labels[scale]
    tied = np.abs(survey.correlation(survey.scores[scale]))
    effects = [survey.labels[row] for row in descending(tied, tied > 0.3) if row != scale]
    name = stan_name(effects[0])
    sd = stan_name(label) if survey.ordered[scale, 0] > 0 else f"exp({stan_name(label)})"
    evidence = (
        f"As {label} grows, {joined(effects)} shrink in step (rank correlation up to "
        f"{tied[survey.labels.index(effects[0])]:.2f} in size): the data fix their products with it. That is a "
        f"non-centred hierarchy with strong data. {_cost(survey, ridge)}"
    )
    remedies = (
        Remedy(
            f"Centre the hierarchy: sample the effects themselves in place of {name}. They were a location plus "
            f"{name} times {sd}.",
            f"parameters {{ {declaration(survey, effects[0], suffix='_centred')}; }}\n"
            f"model {{ {sampled(survey, effects[0], '_centred')} ~ normal(location, {sd}); }}",
        ),
        Remedy("If only some groups have much data, centre those and leave the others non-centred."),
    )
    scales = {label: Scale.LOG} if survey.ordered[scale, 0] > 0 else {}
    focus = Focus(shown(survey, [label, *effects[:2]]), scales, Selection())
    return Cause(Kind.FUNNEL, f"An inverted funnel in {label}", (label, *effects[:5]), evidence, remedies, focus)
