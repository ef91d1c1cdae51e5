"""Parameters that the data pin down only in combination."""

from dataclasses import dataclass

import numpy as np

from bayestrouble.arrays import Bools, Floats
from bayestrouble.diagnosis.findings import Cause, Kind, Remedy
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
from bayestrouble.draws import LEAPFROGS
from bayestrouble.scales import Scale
from bayestrouble.selection import Focus, Selection
from bayestrouble.stats.ranks import pooled
from bayestrouble.stats.ridges import Relation, relations, resolution
from bayestrouble.stats.traces import standardised

EXAMINED = 3
THIN = 0.12  # A ridge's width over its length. Two parameters then correlate at 0.993.
THIN_IF_COSTLY = 0.3  # The same, where paths are long and yet the parameters mix badly.
THIN_FOR_NOTE = 0.06
SAME_RANKS = 1e-3


@dataclass(frozen=True, eq=False)
class Space:
    """The panel on one scale at the survey's steps, each row with mean 0 and sd 1."""

    scale: Scale
    before: Floats
    moves: Floats
    sd: Floats  # In the scale's own units.
    rounding: Floats
    correlation: Floats

    def mobility(self, members: tuple[int, ...], weights: Floats) -> float:
        rows = list(members)
        return float(np.mean((weights @ self.moves[rows]) ** 2) / (2 * np.var(weights @ self.before[rows])))


@dataclass(frozen=True, eq=False)
class Ridge:
    space: Space
    relation: Relation


def sign(survey: Survey, open_rows: Bools) -> Sign | None:
    targets = np.flatnonzero(open_rows & survey.failing & survey.continuous)[:EXAMINED]
    if not targets.size:
        return None
    spaces = _spaces(survey)
    ridge = next(filter(None, (_ridge(survey, spaces, int(target), failed=True) for target in targets)), None)
    if ridge is None:
        return None
    members = list(ridge.relation.members)
    correlation = ridge.space.correlation
    on_members = correlation[:, members] @ np.linalg.pinv(correlation[np.ix_(members, members)], rcond=1e-3)
    along = (on_members * correlation[:, members]).sum(axis=1) > 0.8
    explains = along | marked(survey, members) | (survey.excess <= survey.excess[members].max())
    scale = _inverted_scale(survey, spaces, along)
    cause = _nonidentified(survey, ridge, along) if scale is None else _inverted(survey, ridge, scale, along)
    return Sign(cause, explains, divergences=survey.divergent.mean() < 0.1)


def note(survey: Survey) -> str | None:
    """For a fit that passed. The sampler coped, but only the priors tell the ridge's members apart."""
    if len(survey) < 2 or (_leapfrogs(survey) or np.inf) < 10:
        return None
    spaces = _spaces(survey)
    slowest = descending(-survey.mobility, survey.continuous)[:EXAMINED]
    ridge = next(filter(None, (_ridge(survey, spaces, int(target), failed=False) for target in slowest)), None)
    if ridge is None:
        return None
    names = [survey.labels[row] for row in _in_order(survey, ridge)]
    return (
        f"{joined(names, 6)} lie on a thin ridge. {_pinned(survey, ridge)} The sampler coped, but their separate values "
        "may owe more to the priors than to the data."
    )


def _leapfrogs(survey: Survey) -> float | None:
    counts = survey.draws.sampler.get(LEAPFROGS)
    return None if counts is None else float(counts.mean())


def _spaces(survey: Survey) -> list[Space]:
    """Sums are straight as they stand, products on the log scale, and any curve in two parameters in ranks."""
    flat, steps = pooled(survey.values), survey.steps
    pairs = np.stack([flat.take(steps, axis=1), flat.take(steps + 1, axis=1)], axis=1)
    sample = survey.ordered[:, :: 1 + survey.ordered.shape[1] // 8000]
    span, grain = sample[:, -1] / 2 - sample[:, 0] / 2, resolution(survey.ordered)
    spaces = [_space(survey, Scale.LINEAR, standardised(pairs), np.ptp(pairs / 2, axis=(1, 2)), grain)]
    one_signed = (survey.ordered[:, 0] > 0) | (survey.ordered[:, -1] < 0)
    if one_signed.sum() > 1:
        logs = np.log(np.abs(np.where(one_signed[:, None, None], pairs, 1)))
        relative = np.minimum(grain / np.abs(survey.quantile(0.5)), 1e-5 + 0 * span)
        spaces.append(_space(survey, Scale.LOG, logs, np.ones(len(survey)), relative))
    before, moves = survey.stepped
    ones = np.ones(len(survey))
    return [*spaces, _space(survey, Scale.RANK, np.stack([before, before + moves], axis=1), ones, SAME_RANKS * ones)]


def _space(survey: Survey, scale: Scale, pairs: Floats, unit: Floats, rounding: Floats) -> Space:
    before = pairs[:, 0] - pairs[:, 0].mean(axis=1, keepdims=True)
    sd = np.sqrt(np.einsum("ij,ij->i", before, before) / before.shape[1])
    inverse = np.where((sd > 0) & survey.continuous, 1 / sd, 0)[:, None]
    before *= inverse
    rounding = np.maximum(rounding * inverse[:, 0] / unit, 1e-7)
    return Space(
        scale, before, (pairs[:, 1] - pairs[:, 0]) * inverse, sd * unit, rounding, before @ before.T / before.shape[1]
    )


def _ridge(survey: Survey, spaces: list[Space], target: int, failed: bool) -> Ridge | None:
    """The simplest relation that is thin and that the sampler felt, on the scale where it is thinnest."""
    found = []
    for space in spaces:
        best = None
        for relation in relations(space.correlation, target, space.rounding):
            if best is not None and (best.width < THIN / 4 or relation.width > best.width / 3):
                break
            if relation.width < THIN_IF_COSTLY and _felt(survey, spaces, space, relation, failed):
                best = relation
        if best is not None:
            found.append(Ridge(space, best))
    # Ranks give no formula, so they have to be much thinner to be chosen.
    cost = {Scale.LINEAR: 1, Scale.LOG: 1.2, Scale.RANK: 3}
    return min(found, key=lambda r: r.relation.width * cost[r.space.scale] * len(r.relation.members), default=None)


def _felt(survey: Survey, spaces: list[Space], space: Space, relation: Relation, failed: bool) -> bool:
    """Whether the sampler met this as a ridge. A quantity computed from others is tied to them too, but at no cost.

    A sampler crosses a real ridge at every step and creeps along it, by about its width for each leapfrog.
    """
    width, members, leapfrogs = relation.width, list(relation.members), _leapfrogs(survey)
    across = space.mobility(relation.members, relation.weights)
    along = space.mobility(relation.members[:1], np.ones(1))
    costly = leapfrogs is not None and leapfrogs > 12 and across > 0.5
    if width > (THIN_FOR_NOTE if not failed else THIN_IF_COSTLY if costly else THIN):
        return False
    if leapfrogs is not None and along > (2 * leapfrogs * width) ** 2:
        return False
    if not (across > 0.1 and across > (1.2 if costly else 4) * along) and (failed or not costly):
        return False
    offsets = relation.weights @ space.before[members]
    if np.median(np.abs(offsets - np.median(offsets))) < 0.05 * offsets.std():
        return False  # Exact but for a few draws: a sum with a term that is almost always nothing.
    if survey.lp is not None:
        # The log density falls by half the squared offset from a ridge's crest. Over a plateau it does not.
        lp = survey.lp.ravel()
        rise = lp[survey.steps + 1] - lp[survey.steps]
        farther = ((offsets + relation.weights @ space.moves[members]) ** 2 - offsets**2) / offsets.var()
        if (rise @ farther - 3 * np.sqrt(rise**2 @ farther**2)) / (farther @ farther) > -0.03:
            return False
    for other in spaces:  # A definition on one scale is merely close on the others.
        block = other.correlation[np.ix_(members, members)]
        if other is not space and block.diagonal().all() and (other.scale is not Scale.RANK or along > 0.01):
            values, vectors = np.linalg.eigh(block)
            if np.sqrt(max(values[0], 0)) < 2 * np.abs(vectors[:, 0]) @ other.rounding[members]:
                return False
    return True


def _in_order(survey: Survey, ridge: Ridge) -> list[int]:
    return sorted(ridge.relation.members, key=lambda row: survey.rows[row])


def _combination(survey: Survey, ridge: Ridge) -> tuple[str, Floats] | None:
    """The identified combination as Stan arithmetic, and its draws. `None` for a curve that has no simple formula."""
    space, rows = ridge.space, _in_order(survey, ridge)
    if space.scale is Scale.RANK:
        return None
    weights = (ridge.relation.weights / space.sd[list(ridge.relation.members)])[
        [ridge.relation.members.index(row) for row in rows]
    ]
    weights /= weights[0]
    whole = np.round(weights)
    weights = np.where(
        (np.abs(weights - whole) < max(2 * ridge.relation.width, 0.02) / 2) & (whole != 0), whole, weights
    )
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
        remedies = [
            Remedy(f"Find the function of {joined(labels, 6)} that the likelihood uses, and sample that alone.")
        ]
    else:
        remedies = [
            Remedy(
                f"Sample the combination itself, with a prior of its own; that is, fix {last} at {int(product)}.",
                f"real{'<lower=0>' * bool(product and combination[1][0] > 0)} combined;  // In place of {combination[0]}.",
            )
        ]
    vectors = [
        label for label in names if variable_of(label) in draws.variables and draws[variable_of(label)].ndim == 3
    ]
    together = [
        label for label in vectors if sum(variable_of(other) == variable_of(label) for other in [*labels, *others]) > 1
    ]
    if together and ridge.space.scale is Scale.LINEAR:
        size = draws.variables[variable_of(together[-1])].rows.size
        advice = f"If {variable_of(together[-1])} holds an effect for every level, make it sum to zero or fix one level at 0. "
        advice += "If it holds slopes, remove the predictor that the others determine."
        remedies.insert(0, Remedy(advice, f"sum_to_zero_vector[{size}] {stan_name(together[-1])};"))
    remedies.append(
        Remedy(
            f"If you need each of them, give {last} an informative prior from outside knowledge, or collect data that "
            "tell them apart. If a predictor is far from 0, centre it.",
            f"{sampled(draws, last)} ~ {'lognormal(0, 0.5)' if product else 'normal(0, 1)'};  // In your own units.",
        )
    )
    scales = dict.fromkeys([label for label in labels if draws[label].min() > 0] if product else [], Scale.LOG)
    focus = Focus(shown(survey, labels), scales, Selection(), by_chain=True)
    title = (
        f"Only {combination[0]} is identified" if combination and len(labels) < 4 else f"A ridge in {joined(labels)}"
    )
    return Cause(Kind.NONIDENTIFIED, title, names, evidence, tuple(remedies), focus)


def _inverted_scale(survey: Survey, spaces: list[Space], along: Bools) -> int | None:
    """The scale of an inverted funnel: one parameter on a curve with many that lie on a plane with one another.

    Data that fix every location + scale * effect leave the effects linear in each other, and in 1 / scale.
    """
    linear, ranked = spaces[0].correlation, spaces[-1].correlation
    q = survey.quantile
    skew = (q(0.98) - q(0.5)) / (q(0.5) - q(0.02))
    slow = survey.continuous & (along | (survey.mobility < 3 * survey.mobility[along].max()))
    for scale in descending(skew, slow & (skew > 1.15))[:EXAMINED]:
        tied = np.abs(ranked[scale])
        effects = descending(tied, slow & (tied > 0.3) & (tied < 0.9999) & (np.arange(len(survey)) != scale))
        if (np.abs(linear[scale, effects]) > 0.995).any():
            continue  # A factor shared by many parameters, not a scale that stands alone.
        if len(effects) < 3 or len(set(np.sign(ranked[scale, effects]))) < 2:
            continue
        # The effects' common direction bends against the scale, and its inverse does not.
        common = np.sign(ranked[scale, effects]) @ spaces[0].before[effects]
        bend = np.corrcoef([common, spaces[0].before[scale], spaces[-1].before[scale]])[0]
        planar = np.sort(np.linalg.eigvalsh(linear[np.ix_(effects, effects)]))[:-3].sum() < 0.02 * len(effects)
        if planar and bend[1] > 0.6 and bend[2] > bend[1]:
            return int(scale)
    return None


def _inverted(survey: Survey, ridge: Ridge, scale: int, along: Bools) -> Cause:
    label = survey.labels[scale]
    tied = np.abs(survey.correlation(survey.scores[scale]))
    effects = [survey.labels[row] for row in descending(tied, tied > 0.3) if row != scale]
    draws, name = survey.draws, stan_name(effects[0])
    evidence = (
        f"As {label} grows, {joined(effects)} shrink in step (rank correlation up to "
        f"{tied[survey.labels.index(effects[0])]:.2f} in size): the data fix their products with it. That is a "
        f"non-centred hierarchy with strong data. {_cost(survey, ridge)}"
    )
    remedies = (
        Remedy(
            f"Centre the hierarchy: sample the effects themselves in place of {name}.",
            f"parameters {{ {declaration(draws, effects[0], suffix='_centred')}; }}  // Was location + {stan_name(label)} * {name}.\n"
            f"model {{ {sampled(draws, effects[0], '_centred')} ~ normal(location, {stan_name(label)}); }}",
        ),
        Remedy("If only some groups have much data, centre those and leave the others non-centred."),
    )
    scales = {label: Scale.LOG} if survey.ordered[scale, 0] > 0 else {}
    focus = Focus(shown(survey, [label, *effects[:2]]), scales, Selection())
    return Cause(Kind.FUNNEL, f"An inverted funnel in {label}", (label, *effects[:5]), evidence, remedies, focus)
