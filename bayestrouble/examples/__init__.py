"""Real fits that ship with the package, each with the program, data and priors that made it."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from bayestrouble.errors import unknown
from bayestrouble.loading import load
from bayestrouble.posterior import Posterior

FITS = Path(__file__).parent / "fits"

CATALOGUE = {
    "funnel": "Eight schools, centred. Fails: a funnel in tau.",
    "healthy": "Eight schools, non-centred. Passes.",
}


@dataclass(frozen=True)
class Source:
    """What made an example: `folder` holds the sampler's own output files beside these."""

    folder: Path

    @property
    def program(self) -> str:
        return next(self.folder.glob("model.*")).read_text(encoding="utf-8")

    @property
    def priors(self) -> str:
        return (self.folder / "priors.stan").read_text(encoding="utf-8")

    @property
    def data(self) -> dict[str, Any]:
        return _arrays(self.folder / "data.json")

    @property
    def output(self) -> list[Path]:
        return sorted(self.folder.glob("chain-*.csv.gz"))


def source(name: str) -> Source:
    """The program, data and priors of an example.

    >>> source("funnel").data["J"]
    8
    """
    if not isinstance(name, str) or name not in CATALOGUE:
        raise unknown("example", name, CATALOGUE)
    return Source(FITS / name)


def example(name: str) -> Posterior:
    """A shipped fit with its priors. "funnel" fails its checks, and "healthy" passes them.

    >>> bt.example("healthy").check().passed
    True
    """
    made = source(name)
    post = load(made.output, priors=made.priors)
    observed = {key: values for key, values in made.data.items() if f"{key}_rep" in post}
    run = replace(post.draws.run, program=made.program, observed=observed)
    return Posterior(replace(post.draws, run=run), post.priors)


def _arrays(path: Path) -> dict[str, Any]:
    stored = json.loads(path.read_text(encoding="utf-8"))
    return {name: np.array(value) if isinstance(value, list) else value for name, value in stored.items()}
