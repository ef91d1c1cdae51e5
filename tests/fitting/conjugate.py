"""The one program that the tests of fitting share, and its closed form."""

import time
from pathlib import Path

import numpy as np
import psutil

import bayestrouble as bt

PROGRAM = Path(__file__).parent / "cases" / "mean.stan"
DATA = {"N": 4, "y": [1.0, 3.0, 2.5, 5.5], "sigma": 2.0, "m0": 0.0, "work": 0, "lowest": -1e9}
SLOW = {**DATA, "work": 100_000}
ENDLESS = {"iter_warmup": 100, "iter_sampling": 10_000_000, "chains": 2}
QUIET = {"show_progress": False}


def sampled(data=DATA, **options):
    return bt.Model(PROGRAM, data).sample(**{"seed": 1, **QUIET, **options})


def assert_matches_closed_form(post, mean, sd, y=DATA["y"]):
    precision = 1 / sd**2 + len(y) / DATA["sigma"] ** 2
    found = post.summary("mu").loc["mu"]
    assert abs(found["mean"] - (mean / sd**2 + np.sum(y) / DATA["sigma"] ** 2) / precision) < 4 * found["mcse_mean"]
    assert abs(found["sd"] - precision**-0.5) < 4 * found["mcse_sd"]


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.02)
    return found


def samplers(parent=None):
    """The chains that a process has running."""
    found = []
    for child in psutil.Process(parent).children(recursive=True):
        try:
            found += [child] * (child.name() == "mean" and "method=sample" in child.cmdline())
        except psutil.Error:
            continue
    return found


def gone(processes):
    def ended(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return all(map(ended, processes))
