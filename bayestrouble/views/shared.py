"""The state that a posterior's canvas views share, as the browser's store reads it."""

import numpy as np

from bayestrouble.posterior import Posterior
from bayestrouble.scales import Scale
from bayestrouble.selection import ITERATION, Bounds
from bayestrouble.views import codec
from bayestrouble.views.codec import Json

Quantity = tuple[str, Scale]

_CAPTIONS = {
    "reliable": "",
    "biased preview": "Biased preview: this fit failed its checks, so its reweighted draws are biased too.",
    "refit needed": "Refit needed: these draws cannot stand for the sliders' priors, so they are shown as fitted.",
}


def window(post: Posterior) -> Json:
    return {"cut": int(post.window.cut), "off": sorted(map(int, post.window.off))}


def clauses(post: Posterior) -> Json:
    return {key: codec.clause_to_json(clause) for key, clause in post.clauses.clauses.items()}


def brushed(post: Posterior) -> list[Quantity]:
    """The quantities that the browser needs in order to work out the selection."""
    bounds = [clause for clause in post.clauses.clauses.values() if isinstance(clause, Bounds)]
    return [(it.label, Scale(it.scale)) for clause in bounds for it in clause.intervals if it.label != ITERATION]


def weights(post: Posterior) -> Json:
    with post.frozen():
        result, shown = post.reweighted, post.window.mask(post.draws)
    if result is None or not result.usable:
        return {"values": None, "caption": _CAPTIONS[result.verdict] if result else ""}
    values = np.zeros(shown.shape)
    values[shown] = result.weights.ravel() * result.weights.size
    return {"values": codec.floats(values), "caption": _CAPTIONS[result.verdict]}
