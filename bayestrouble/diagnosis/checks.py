"""The rules that decide whether a fit passed."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from bayestrouble.arrays import Bools, Floats, Ints
from bayestrouble.diagnosis import thresholds
from bayestrouble.diagnosis.verdict import Check, Item, Status, listed
from bayestrouble.draws import ENERGY, LP, Draws, Role
from bayestrouble.stats import convergence

__all__ = ["Check", "Item", "Status", "check", "past_limit", "rhat_text"]

TITLES = {
    "rhat": "R-hat",
    "ess_bulk": "Bulk ESS",
    "ess_tail": "Tail ESS",
    "divergences": "Divergences",
    "bfmi": "E-BFMI",
    "treedepth": "Tree depth",
    "values": "Values",
}
ABOUT = {
    "rhat": "R-hat compares the chains, and the two halves of each chain, with one another. It is near 1 when they all "
    f"describe the same distribution. Above {thresholds.RHAT} they disagree, so no estimate can be trusted yet.",
    "ess_bulk": "Neighbouring draws are alike, so they are worth fewer independent draws: the effective sample size. "
    f"Below {thresholds.ESS_PER_CHAIN} a chain, means and medians are noisy, and R-hat itself is unreliable.",
    "ess_tail": "This is the effective sample size for the 5% and 95% quantiles. Below "
    f"{thresholds.ESS_PER_CHAIN} a chain, the tails were seldom reached, so the ends of intervals are unreliable.",
    "divergences": "A divergence is a simulated path that flew off where the posterior curves too sharply for the step "
    "size. The sampler cannot enter that region, so even one means that estimates may be biased.",
    "bfmi": "E-BFMI measures how far the energy moves in one iteration, against how far it has to range. Below "
    f"{thresholds.BFMI_WARNS} the sampler crawls between the posterior's centre and its tails, and may miss them.",
    "treedepth": "NUTS stops a path at its tree depth limit even if the path has not yet turned back. That wastes time "
    "but biases nothing. It often points to a long thin ridge, or to a short warm-up.",
    "values": "Diagnostics need draws that are numbers and that move. NaN usually comes from an undefined operation or "
    "an element that was never set, and infinity from an overflow.",
}
CHANCE_LEVEL = 0.01  # A count of high R-hats is put down to chance unless it is rarer than this.


def past_limit(column: str, values: Floats, n_chains: int) -> Bools:
    """Which values of a summary column fail their check."""
    if column == "rhat":
        return values > thresholds.RHAT
    if column in ("ess_bulk", "ess_tail"):
        return values < thresholds.ESS_PER_CHAIN * n_chains
    return np.zeros(np.shape(values), bool)


@dataclass(frozen=True)
class _Rows:
    """The rows of a fit, by how the checks treat them."""

    draws: Draws
    columns: Mapping[str, Floats]
    judged: Ints  # Parameters that vary and hold no NaN.
    apart: Ints  # The same among replicated data and log-likelihood terms.

    def names(self, rows: Ints) -> tuple[str, ...]:
        return tuple(self.draws.labels[row] for row in rows)


def check(draws: Draws, columns: Mapping[str, Floats]) -> Check:
    varies = columns["min"] < columns["max"]
    own = np.zeros(len(varies), bool)
    own[draws.rows_with(Role.PARAMETER, Role.DERIVED)] = True
    own |= not own.any()  # A pure simulation has nothing else to judge.
    rows = _Rows(draws, columns, np.flatnonzero(varies & own), np.flatnonzero(varies & ~own))

    divergent, hit = draws.divergent, draws.treedepth_hit
    episodes = None if divergent is None else int((np.diff(divergent.astype(int), prepend=0) > 0).sum())
    bfmi = tuple(map(float, convergence.bfmi(draws.sampler[ENERGY]))) if ENERGY in draws.sampler else None
    items = [_rhat(rows), _ess(rows, "ess_bulk"), _ess(rows, "ess_tail")]
    items += [_divergences(draws, episodes), _bfmi(draws, bfmi), _treedepth(draws), _values(rows, own)]
    if not draws.n_draws:
        items[:-1] = [_item(item.key, Status.UNAVAILABLE, "n/a", "There are no draws yet.") for item in items[:-1]]
    return Check(
        items=tuple(items),
        divergences=None if divergent is None else int(divergent.sum()),
        episodes=episodes,
        treedepth_hits=None if hit is None else int(hit.sum()),
        bfmi=bfmi,
        constants=rows.names(np.flatnonzero(columns["min"] == columns["max"])) if rows.judged.size else (),
        notes=draws.run.notes,
        provisional=draws.run.running,
    )


def _item(key: str, status: Status, figure: str, detail: str, parameters: tuple[str, ...] = ()) -> Item:
    return Item(key, TITLES[key], status, figure, detail, ABOUT[key], parameters)


def _not_recorded(key: str, what: str) -> Item:
    return _item(key, Status.UNAVAILABLE, "n/a", f"This fit does not record {what}.")


def _limited(rows: _Rows, key: str, sign: int, limit: str, shown: Callable[[float], str], fewest_draws: int) -> Item:
    """The check of one summary column, in which `sign` times a value is larger when worse."""
    values, n_chains = rows.columns[key], rows.draws.n_chains
    if rows.draws.n_draws < fewest_draws:
        detail = f"It cannot be computed from {rows.draws.n_draws} draws a chain; it needs at least {fewest_draws}."
        return _item(key, Status.FAILED, "too few draws", detail)
    if not rows.judged.size:
        return _item(key, Status.FAILED, "undefined", "It cannot be computed, as no parameter has numbers that vary.")
    ordered = rows.judged[np.argsort(-np.nan_to_num(sign * values[rows.judged], nan=np.inf), kind="stable")]
    failed = ordered[past_limit(key, values[ordered], n_chains) | np.isnan(values[ordered])]
    others = rows.apart[past_limit(key, values[rows.apart], n_chains)]
    figure = "undefined" if np.isnan(values[ordered[0]]) else shown(values[ordered[0]])
    if failed.size:
        worst = [f"{rows.draws.labels[row]} ({shown(values[row])})" for row in failed]
        undefined = " or undefined" if np.isnan(values[failed]).any() else ""
        detail = f"{failed.size:,} of {ordered.size:,} parameters {'is' if failed.size == 1 else 'are'} "
        detail += f"{limit}{undefined}: {listed(worst)}."
    else:
        detail = f"No parameter is {limit}; the worst is {rows.draws.labels[ordered[0]]} ({figure})."
    if others.size:
        detail += f" Apart from the parameters, {others.size:,} of {rows.apart.size:,} replicated data and "
        detail += f"log-likelihood terms are {limit}: {listed(rows.names(others), 3)}."
    status = Status.FAILED if failed.size else Status.WARNED if others.size else Status.PASSED
    return _item(key, status, figure, detail, rows.names(failed))


def rhat_text(value: float) -> str:
    """Enough digits that a value past the limit never reads as the limit."""
    return f"{max(value, thresholds.RHAT + 1e-4):.4f}" if 0 < value - thresholds.RHAT < 1e-3 else f"{value:.3f}"


def _rhat(rows: _Rows) -> Item:
    item = _limited(rows, "rhat", 1, f"above {thresholds.RHAT}", rhat_text, convergence.FEWEST_FOR_RHAT)
    status, detail = item.status, item.detail
    if item.parameters and (expected := _by_chance(rows, len(item.parameters))) is not None:
        detail += f" That matches chance: about {expected:.1f} would cross the limit in a sound fit of this length, "
        detail += "so more draws should do."
    if LP in rows.draws.sampler and (of_lp := convergence.rhat(rows.draws.sampler[LP])) > thresholds.RHAT:
        detail += f" The log density, lp__, is at {rhat_text(float(of_lp))}, which alone is only a warning."
        status = Status.WARNED if status is Status.PASSED else status
    if rows.draws.n_chains == 1:
        detail += " With one chain it can only compare that chain's halves."
    return _item("rhat", status, item.figure, detail, item.parameters)


def _by_chance(rows: _Rows, count: int) -> float | None:
    """How many R-hats would be high in a sound fit, if that explains those that are.

    Over m half-chains, (R-hat² − 1 + 1/n) × ESS/m is about chi-squared with m − 1 degrees of freedom, over m − 1.
    """
    from scipy.special import chdtrc, pdtrc

    ess, rhat = rows.columns["ess_bulk"][rows.judged], rows.columns["rhat"][rows.judged]
    if past_limit("ess_bulk", ess, rows.draws.n_chains).any() or not np.isfinite(ess + rhat).all():
        return None
    halves, length = 2 * rows.draws.n_chains, rows.draws.n_draws // 2

    def expected_above(limit: float) -> float:
        bulk, folded = (
            chdtrc(halves - 1, (limit**2 - 1 + 1 / length) * size * (halves - 1) / halves)
            for size in (ess, np.minimum(ess, rows.columns["ess_tail"][rows.judged]))
        )
        return float(np.minimum(bulk + folded, 1).sum())

    expected = expected_above(thresholds.RHAT)
    likely = pdtrc(count - 1, expected) > CHANCE_LEVEL and expected_above(rhat.max()) > CHANCE_LEVEL
    return expected if likely and expected >= 0.05 else None


def _ess(rows: _Rows, key: str) -> Item:
    limit = f"below {thresholds.ESS_PER_CHAIN * rows.draws.n_chains:,}"
    return _limited(rows, key, -1, limit, lambda value: f"{np.floor(value):,.0f}", convergence.FEWEST_FOR_ESS)


def _share(flags: Bools, draws: Draws, did: str) -> str:
    chains = [str(chain) for chain, own in zip(draws.chain_ids, flags, strict=True) if own.any()]
    where = "every chain" if len(chains) == draws.n_chains else f"chain{'s' * (len(chains) > 1)} {listed(chains, 8)}"
    return f"{flags.sum():,} of {flags.size:,} draws ({100 * flags.mean():.3g}%) {did}, in {where}"


def _divergences(draws: Draws, episodes: int | None) -> Item:
    if draws.divergent is None:
        return _not_recorded("divergences", "divergences")
    if not episodes:
        return _item("divergences", Status.PASSED, "0", "No draw is divergent.")
    detail = f"{_share(draws.divergent, draws, 'diverged')}, over {episodes:,} episode{'s' * (episodes > 1)}."
    return _item("divergences", Status.FAILED, f"{draws.divergent.sum():,}", detail)


def _bfmi(draws: Draws, bfmi: tuple[float, ...] | None) -> Item:
    if bfmi is None:
        return _not_recorded("bfmi", "the energy")
    lowest = float(np.min(bfmi))
    figure = f"{math.floor(100 * lowest) / 100:.2f}" if math.isfinite(lowest) else "undefined"
    if lowest >= thresholds.BFMI_WARNS:
        return _item("bfmi", Status.PASSED, figure, f"The lowest in any chain is {figure}.")
    warned = lowest >= thresholds.BFMI_FAILS
    limit = thresholds.BFMI_WARNS if warned else thresholds.BFMI_FAILS
    low = [f"{chain} ({value:.3f})" for chain, value in zip(draws.chain_ids, bfmi, strict=True) if not value >= limit]
    detail = f"It is below {limit}{'' if math.isfinite(lowest) else ' or undefined'} in chain {listed(low)}."
    return _item("bfmi", Status.WARNED if warned else Status.FAILED, figure, detail)


def _treedepth(draws: Draws) -> Item:
    hit = draws.treedepth_hit
    if hit is None:
        return _not_recorded("treedepth", "tree depths with their limit")
    limit = "the limit" if draws.run.max_treedepth is None else f"the limit of {draws.run.max_treedepth}"
    if not hit.any():
        return _item("treedepth", Status.PASSED, "0 hits", f"No draw reached {limit}.")
    figure = f"{hit.sum():,} hit{'s' * int(hit.sum() > 1)}"
    return _item("treedepth", Status.WARNED, figure, _share(hit, draws, f"reached {limit}") + ".")


def _values(rows: _Rows, own: Bools) -> Item:
    low, high = rows.columns["min"], rows.columns["max"]
    if not rows.draws.n_draws:
        return _item("values", Status.FAILED, "no draws", "There are no draws after warm-up.")
    if (undefined := np.flatnonzero(np.isnan(low) & own)).size:
        detail = f"Some draws are NaN, so nothing can be computed for {listed(rows.names(undefined))}."
        return _item("values", Status.FAILED, f"NaN in {undefined.size:,}", detail, rows.names(undefined))
    if not rows.judged.size:
        return _item("values", Status.FAILED, "never moved", "The sampler never moved: every parameter is constant.")
    if (odd := np.flatnonzero(np.isnan(low) | ((np.isinf(low) | np.isinf(high)) & (low < high)))).size:
        detail = f"Some draws are infinite or NaN, so there is no mean or sd for {listed(rows.names(odd))}."
        return _item("values", Status.WARNED, f"not finite in {odd.size:,}", detail, rows.names(odd))
    return _item("values", Status.PASSED, "finite", "Every parameter that varies is finite.")
