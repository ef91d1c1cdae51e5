"""Made-up fits, and ways to read what a plot drew."""

import time

import numpy as np

from bayestrouble.draws import Draws, Run
from bayestrouble.posterior import Posterior


def normal(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape or (4, 500))


def fit(columns, sampler=None, **run):
    return Posterior(Draws(tuple(columns), np.array(list(columns.values())), sampler or {}, run=Run(**run)))


def hmc(shape=(4, 500)):
    rng = np.random.default_rng(9)
    depth = rng.integers(1, 5, shape)
    return {
        "lp__": rng.normal(size=shape),
        "energy__": rng.normal(size=shape),
        "divergent__": rng.random(shape) < 0.05,
        "treedepth__": depth,
        "n_leapfrog__": 2**depth - 1,
        "stepsize__": np.full(shape, 0.1),
        "accept_stat__": rng.random(shape),
    }


def layers(view, kind, panel=0):
    return [layer for layer in view.chart.panels[panel].layers if isinstance(layer, kind)]


def labelled(view, label, panel=0):
    (layer,) = [layer for layer in view.chart.panels[panel].layers if layer.label == label]
    return layer


def titles(view):
    return [panel.title or panel.x.name for panel in view.chart.panels]


def settled(view):
    """Wait for work that went to a thread."""
    deadline = time.monotonic() + 60
    while view.caption.startswith("Computing") and time.monotonic() < deadline:
        time.sleep(0.005)
    return view
