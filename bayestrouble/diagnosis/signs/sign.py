"""What the search for one kind of cause returns, and the words that all kinds share."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from bayestrouble.arrays import Bools
from bayestrouble.diagnosis.findings import Cause
from bayestrouble.diagnosis.survey import Survey, variable_of
from bayestrouble.diagnosis.verdict import listed
from bayestrouble.draws import LP
from bayestrouble.scales import Scale
from bayestrouble.selection import Bounds, Divergent, Interval, Selection


@dataclass(frozen=True, eq=False)
class Sign:
    """A cause, with the rows of the panel whose trouble it accounts for, and whether it accounts for divergences."""

    cause: Cause
    explains: Bools
    divergences: bool = False

    def adding(self, sentence: str) -> "Sign":
        """With one more sentence of evidence."""
        return replace(self, cause=replace(self.cause, evidence=f"{self.cause.evidence} {sentence}"))


def marked(survey: Survey, rows: Iterable[int]) -> Bools:
    mask = np.zeros(len(survey), bool)
    mask[list(rows)] = True
    return mask


def shown(survey: Survey, labels: Sequence[str], fewest: int = 2) -> tuple[str, ...]:
    """At most four labels to plot, made up to `fewest` with the log density or the worst mixed."""
    chosen = list(dict.fromkeys(labels))[:4]
    spare = [label for label in [LP] * (survey.lp is not None) + survey.labels[:4] if label not in chosen]
    return (*chosen, *spare[: max(fewest - len(chosen), 0)])


def divergent_draws(survey: Survey) -> Selection:
    return Selection({"divergent": Divergent()} if survey.n_divergent else {})


def between(label: str, low: float, high: float, scale: Scale = Scale.LINEAR) -> Interval:
    """An interval given in the label's own units."""
    ends = scale.apply(np.array([low, high]))
    return Interval(label, float(ends[0]), float(ends[1]), scale)


def brushed(*intervals: Interval) -> Selection:
    """Bounds, unlike a mask, mean the same in the whole fit as in the part of it that was examined."""
    return Selection({"cause": Bounds(intervals)})


def chains_named(survey: Survey, chains: Iterable[int]) -> str:
    ids = [str(survey.draws.chain_ids[chain]) for chain in chains]
    return f"chain{'s' * (len(ids) > 1)} {joined(ids, 6)}"


def joined(names: Sequence[str], most: int = 3) -> str:
    """As a list in prose: "a", "a and b", "a, b and c", or "a, b, c and 4 more"."""
    return f"{', '.join(names[:-1])} and {names[-1]}" if 1 < len(names) <= most + 1 else listed(names, most)


def brief(names: Sequence[str]) -> str:
    """For a title."""
    return joined(names) if len(names) <= 3 else f"{names[0]}, {names[1]} and others"


def number(value: float, spread: float = 0.0) -> str:
    """Three digits, or as many as it takes to tell apart values that differ by `spread`."""
    digits = 3
    if value and spread > 0 and np.isfinite(value / spread):
        digits = int(np.clip(np.log10(abs(value) / spread) + 2, 3, 12))
    return (
        f"{value:,.0f}" if 999.5 <= abs(value) < 1e6 and digits <= np.log10(abs(value)) + 1 else f"{value:.{digits}g}"
    )


def mixing(survey: Survey, row: int) -> str:
    rhat = f"{survey.rhat[row]:.2f}" if np.isfinite(survey.rhat[row]) else "undefined"
    return f"R-hat {rhat}, ESS {int(survey.ess[row]):,}"


def stan_name(label: str) -> str:
    """The label's variable, spelt as a Stan identifier."""
    name = re.sub(r"\W+", "_", variable_of(label), flags=re.ASCII).strip("_")
    return name if name[:1].isalpha() else f"x_{name}".rstrip("_")


def declaration(survey: Survey, label: str, constraint: str = "", suffix: str = "") -> str:
    """A Stan declaration for the label's variable, without its semicolon."""
    variable = survey.variables.get(variable_of(label))
    shape = () if variable is None else variable.rows.shape
    inner = f"<{constraint}>" if constraint else ""
    sizes = ", ".join(map(str, shape))
    kind = [f"real{inner}", f"vector{inner}[{sizes}]", f"matrix{inner}[{sizes}]", f"array[{sizes}] real{inner}"]
    return f"{kind[min(len(shape), 3)]} {stan_name(label)}{suffix}"


def sampled(survey: Survey, label: str, suffix: str = "") -> str:
    """The left side of a `~` statement for the label's variable. Stan's densities do not take a matrix."""
    variable = survey.variables.get(variable_of(label))
    name, axes = stan_name(label) + suffix, 0 if variable is None else variable.rows.ndim
    return name if axes < 2 else f"to_vector({name})" if axes == 2 else f"to_array_1d({name})"
