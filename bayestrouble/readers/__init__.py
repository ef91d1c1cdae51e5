"""Open a sampler's output, whatever its format. One module reads each format."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from bayestrouble.draws import Draws
from bayestrouble.errors import InputError
from bayestrouble.readers.choice import Choice, Names
from bayestrouble.readers.dicts import read_dict
from bayestrouble.readers.files import found_by, opening
from bayestrouble.readers.formats import Format, format_of
from bayestrouble.readers.stan.output import read_stan


def read(source: Any, *, include: Names = None, exclude: Names = None) -> Draws:
    choice = Choice.of(include, exclude)
    if isinstance(source, Draws):
        return source
    if isinstance(source, Mapping):
        return read_dict(source, choice)
    if hasattr(source, "stan_variables"):
        source = getattr(source, "runset", source).csv_files
    if isinstance(source, str | os.PathLike):
        source = [source]
    paths: list[Path] = [
        path for each in source for path in found_by(each) if format_of(path, opening(path)) is Format.STAN
    ]
    if not paths:
        raise InputError(f"There are no draws in {source}.")
    return read_stan(paths, choice)
