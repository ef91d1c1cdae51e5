"""NumPy's npz archives of `(chain, draw, ...)` arrays."""

import math
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path
from tokenize import TokenError

import numpy as np
from numpy.lib import format as npy

from bayestrouble.draws import Draws, role_of
from bayestrouble.errors import InputError
from bayestrouble.readers.chains import listed
from bayestrouble.readers.choice import Choice
from bayestrouble.readers.dicts import from_unlabelled
from bayestrouble.readers.labelled import Named
from bayestrouble.readers.limits import check_expansion

_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, RuntimeError, SyntaxError, TokenError)


def read_npz(path: Path, choice: Choice) -> Draws:
    try:
        with zipfile.ZipFile(path) as archive:
            members = [member for member in archive.infolist() if member.filename.endswith(".npy")]
            check_expansion(str(path), path.stat().st_size, sum(member.file_size for member in members))
            arrays = [_named(path, archive, member) for member in members]
            # Objects would have to be unpickled. Text and single values are notes about the run.
            others = [array.name for array in arrays if array.dtype.kind not in "biufc" or not array.shape]
            if others and len(others) == len(arrays):
                raise InputError(f"{path} has no arrays of numbers, only text, single values or pickled objects.")
            draws = from_unlabelled(str(path), [array for array in arrays if array.name not in others], choice)
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"{path} is a damaged npz file ({error}).") from error
    notes = [f"Left out, not being arrays of numbers: {listed(others)}."] if others else []
    return replace(draws, run=replace(draws.run, notes=(*draws.run.notes, *notes)))


def _named(path: Path, archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Named:
    name = member.filename.removesuffix(".npy")
    with archive.open(member) as file:
        read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
        shape, _, dtype = read_header(file)
    if min(shape, default=0) < 0 or (not dtype.hasobject and math.prod(shape) * dtype.itemsize > member.file_size):
        raise InputError(f"{path} is damaged: {name!r} claims the shape {shape}, but has {member.file_size:,} bytes.")

    def fetch() -> np.ndarray:
        with archive.open(member) as file:
            return npy.read_array(file, allow_pickle=False)

    return Named(name, shape, dtype, fetch, role_of(name))
