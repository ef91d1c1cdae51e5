"""Many parameters that slide together. No few of them make a thin ridge, but the direction that they share is long."""

import numpy as np

from bayestrouble.diagnosis.findings import Cause, Kind, Remedy
from bayestrouble.diagnosis.signs.sign import Sign, brief, joined, marked, mixing, shown, stan_name
from bayestrouble.diagnosis.survey import Survey, variable_of
from bayestrouble.selection import Focus, Selection
from bayestrouble.stats.products import correlation

FEWEST_MEMBERS = 6
TIED = 0.5
DEFINED = 0.03  # An eigenvalue below this means that some members are computed from others.
FEWEST_DRAWS = 250  # In a chain. A shorter run fails whatever the posterior's shape.


def sign(survey: Survey) -> Sign | None:
    """For a fit with no plainer fault: the members mix slowly, yet their differences mix well."""
    hits = survey.draws.treedepth_hit
    if not survey.failing[0] or survey.n_draws < FEWEST_DRAWS or (hits is not None and hits.mean() > 0.5):
        return None
    ties = survey.correlation(survey.scores[0])
    rows = np.flatnonzero(survey.continuous & (np.abs(ties) > TIED))
    if len(rows) < FEWEST_MEMBERS or np.linalg.eigvalsh(correlation(survey.stepped[0, rows]))[0] < DEFINED:
        return None
    aligned = survey.stepped[:, rows] * np.sign(ties[rows])[:, None]
    shared = aligned.mean(axis=1, keepdims=True)
    along, across = (
        float(np.mean((after - before) ** 2) / (2 * np.mean(before**2))) for before, after in (shared, aligned - shared)
    )
    if not (across > 0.7 and along < across / 3):
        return None

    names = survey.named(rows)
    evidence = (
        f"{joined([survey.labels[row] for row in rows])} move together. The shift that they share has a lag-1 "
        f"autocorrelation of {1 - along:.2f} and holds them all back ({names[0]}: {mixing(survey, rows[0])}), while "
        f"what is left of each has {1 - across:.2f}. The data say much more about their differences than their level."
    )
    variable = survey.variables.get(variable_of(names[0]))
    is_vector = variable is not None and variable.rows.ndim == 1
    sketch = f"sum_to_zero_vector[{variable.rows.size}] {stan_name(names[0])};" if variable and is_vector else ""
    remedies = (
        Remedy(f"Anchor {variable_of(names[0])}: make it sum to zero, or fix one level at 0.", sketch),
        Remedy("Or set the level with a tighter prior on one set of effects, such as a standard normal."),
        Remedy("If you need only the differences, compute and check those."),
    )
    focus = Focus(shown(survey, names[:3]), {}, Selection(), by_chain=True)
    cause = Cause(Kind.NONIDENTIFIED, f"A shift shared by {brief(names)}", names, evidence, remedies, focus)
    return Sign(cause, marked(survey, rows))
