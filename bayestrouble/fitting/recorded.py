"""Join a cmdstanpy fit to the program and data that made it, where that is certain.

A fit records the path of its data, but only the name of its program. So each candidate has to prove itself: on that
data, its executable must give the `lp__` that the fit recorded for its draws.
"""

from __future__ import annotations

import gc
import json
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from bayestrouble.draws import LP, Draws
from bayestrouble.fitting.data import Data
from bayestrouble.fitting.job import Job
from bayestrouble.fitting.model import Model
from bayestrouble.fitting.recipe import Recipe
from bayestrouble.fitting.source import source_of
from bayestrouble.posterior import Posterior

MAX_DATA_BYTES = 20 * 2**20  # Past this, joining would slow loading noticeably, and `Model.attach` is the way.
MAX_CANDIDATES = 4
SECONDS_ALLOWED = 3.0  # For one evaluation of the density.
_ROUNDING = 2e-5  # Relative, for the six significant digits that CmdStan may have been asked for.


def attach_recorded(post: Posterior, fit: Any) -> None:
    """Attach `post` to its program and data if they can be found unchanged. Otherwise leave it as it is."""
    # Joining is an extra, so nothing that goes wrong in it may cost the user a fit that has been read.
    with suppress(Exception):
        outputs = [Path(file) for file in fit.csv_files]
        settings = _settings(outputs[0])
        written = max(output.stat().st_mtime_ns for output in outputs)
        data = Path(settings["data"]).absolute() if settings.get("data") else None
        if data is not None and (data.stat().st_size > MAX_DATA_BYTES or data.stat().st_mtime_ns > written):
            return
        for candidate in islice(_candidates(outputs[0], settings["model"], data), MAX_CANDIDATES):
            with suppress(Exception):
                recipe = Recipe(source_of(candidate), Data(data))
                if _made(post.draws, recipe, data, written):
                    Model.of(recipe).attach(post)
                    return


def _settings(output: Path) -> dict[str, str]:
    found, section = {}, ""
    with output.open(encoding="utf-8") as file:
        for line in file:
            if not line.startswith("#"):
                break
            name, _, value = (part.strip() for part in line[1:].partition("="))
            section = section if line.startswith("#  ") else name
            if name == "model" or (section, name) == ("data", "file"):
                found[section] = value.removesuffix("(Default)").strip()
    return found


def _candidates(output: Path, name: str, data: Path | None) -> Iterator[Any]:
    """Models of that name. Only executables that this process has been given, or has itself just used, are run."""
    cmdstanpy = sys.modules["cmdstanpy"]
    stem = name.removesuffix("_model")
    seen = set()
    for model in reversed(gc.get_referrers(cmdstanpy.CmdStanModel)):
        if isinstance(model, cmdstanpy.CmdStanModel) and _spelt(model.name) == stem and model.exe_file not in seen:
            seen.add(model.exe_file)
            yield model
    # `CmdStanModel(...).sample(...)` leaves no model behind, but its output in this process's own folder.
    if output.is_relative_to(cmdstanpy._TMPDIR):
        for folder in dict.fromkeys([Path.cwd(), *([data.parent] if data else [])]):
            for program in (path for path in folder.glob("*.stan") if _spelt(path.stem) == stem):
                executable = program.resolve().with_suffix(".exe" if os.name == "nt" else "")
                if executable.is_file() and str(executable) not in seen:
                    yield _Compiled(program, executable, cmdstanpy.CmdStanModel(exe_file=executable))


def _spelt(name: str) -> str:
    """A file's name as stanc spells it in a model's."""
    return "_" * name[:1].isdigit() + name.replace("-", "_")


class _Compiled:
    """Stands for a `CmdStanModel` of both files, since making one would recompile a program that has been edited."""

    def __init__(self, program: Path, executable: Path, model: Any) -> None:
        self.stan_file, self.exe_file, self.exe_info = program, executable, model.exe_info


def _made(draws: Draws, recipe: Recipe, data: Path | None, written: int) -> bool:
    executable = recipe.source.executable
    if recipe.source.text is None or executable is None or executable.modified > written:
        return False
    variables = recipe.reading.program.outline.variables
    names = [name for name, variable in variables.items() if variable.block == "parameters"]
    lp = draws[LP]
    # Two programs could hardly agree on two draws by chance. Extreme ones may have been rounded onto a bound.
    order = np.argsort(lp, axis=None)
    for chain, draw in (np.unravel_index(at, lp.shape) for at in order[[lp.size // 2, lp.size * 9 // 10]]):
        point: dict[str, Any] = {
            name: draws.values[draws.variables[name].rows, chain, draw].tolist() if name in draws.variables else []
            for name in names
        }
        density, *gradient = _log_density(executable.path, data, point)
        # Rounding a draw moves the density by its gradient. On the unconstrained scale, a bounded value moves about
        # as far as its relative error, and any other as far as its absolute one.
        sizes = np.concatenate([np.ravel(value) for value in point.values()])
        reach = np.maximum(np.abs(sizes), 1) if len(sizes) == len(gradient) else max(np.abs(sizes).max(), 1)
        rounding = _ROUNDING if _digits(lp) <= 6 else _ROUNDING / 50
        if not abs(density - lp[chain, draw]) <= rounding * (abs(density) + np.sum(np.abs(gradient) * reach) + 1):
            return False
    return True


def _digits(values: np.ndarray) -> int:
    """The most significant digits that any of the first few values was written with."""
    return max(
        len(np.format_float_scientific(value).partition("e")[0].strip("-").replace(".", ""))
        for value in values.flat[:20]
    )


def _log_density(executable: Path, data: Path | None, point: dict[str, Any]) -> list[float]:
    """CmdStan's log density at a point, and then its gradient."""
    with tempfile.TemporaryDirectory(prefix="bayestrouble-") as folder:
        given, output = Path(folder, "point.json"), Path(folder, "output.csv")
        given.write_text(json.dumps(point), encoding="utf-8")
        command = [
            str(executable),
            "log_prob",
            f"constrained_params={given}",
            "output",
            f"file={output}",
            "sig_figs=17",
        ]
        Job().run([*command, *(["data", f"file={data}"] if data else [])], lambda line: None, timeout=SECONDS_ALLOWED)
        return [float(value) for value in output.read_text(encoding="utf-8").splitlines()[-1].split(",")]
