"""Remake the shipped example fits: `python scripts/remake_examples.py [NAME ...]`.

Each folder in bayestrouble/examples/fits/ holds a program. This script writes its data and draws beside it.
"""

import argparse
import gzip
import hashlib
import json
import shutil
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from bayestrouble.teaching import bandit

FITS = Path(__file__).resolve().parent.parent / "bayestrouble" / "examples" / "fits"
BUILD = Path(tempfile.gettempdir()) / "bayestrouble-examples"
CHAINS = (1, 2, 3, 4)
Data = dict[str, Any]


@dataclass(frozen=True)
class Recipe:
    data: Data
    settings: str = ""  # CmdStan's arguments after `sample`.
    seed: int = 1
    inits: list[Data] = field(default_factory=list)
    truth: Data = field(default_factory=dict)


def recipes() -> dict[str, Recipe]:
    schools = {"J": 8, "y": [28, 8, -3, 7, -1, 1, 18, 12], "se": [15, 10, 16, 11, 9, 11, 10, 18]}
    return {
        "funnel": Recipe(schools),
        "healthy": Recipe(schools, "adapt delta=0.95"),
        "toy_funnel": Recipe({"N": 8}),
        "toy_fixed": Recipe({"N": 8}),
    }


def write_json(path: Path, data: Data) -> None:
    path.write_text(json.dumps(data, separators=(",", ":"), default=lambda array: array.tolist()) + "\n")


def compiled(program: Path) -> Path:
    from cmdstanpy import compile_stan_file

    home = BUILD / hashlib.sha256(program.read_bytes()).hexdigest()[:16]
    if not (home / program.name).exists():
        home.mkdir(parents=True, exist_ok=True)
        shutil.copy(program, home)
    return Path(compile_stan_file(home / program.name))


def run_stan(folder: Path, recipe: Recipe, scratch: Path) -> None:
    # CmdStan copies its arguments into the output, so it runs on relative paths.
    executable = compiled(folder / "model.stan")
    shutil.copy(folder / "data.json", scratch)
    for chain in CHAINS:
        command = [str(executable), f"id={chain}", "random", f"seed={recipe.seed}", "data", "file=data.json"]
        if recipe.inits:
            write_json(scratch / "init.json", recipe.inits[chain - 1])
            command.append("init=init.json")
        output = f"chain-{chain}.csv"
        command += ["output", f"file={output}", "refresh=0", "sig_figs=6", "method=sample", *recipe.settings.split()]
        subprocess.run(command, cwd=scratch, check=True, capture_output=True)
        (folder / f"{output}.gz").write_bytes(gzip.compress((scratch / output).read_bytes(), mtime=0))


def main() -> None:
    known = recipes()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="examples to remake (default: all)")
    for name in parser.parse_args().names or known:
        if name not in known:
            parser.error(f"there is no example {name!r}; choose from {', '.join(known)}")
        folder, recipe = FITS / name, known[name]
        write_json(folder / "data.json", recipe.data)
        if recipe.truth:
            write_json(folder / "truth.json", recipe.truth)
        with tempfile.TemporaryDirectory() as scratch:
            run_stan(folder, recipe, Path(scratch))
        print(f"remade {name}", flush=True)


if __name__ == "__main__":
    main()
