"""Compile each program once, into a cache that all of a user's processes share."""

from __future__ import annotations

import hashlib
import os
import re
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from bayestrouble.fitting.errors import StanError
from bayestrouble.fitting.job import Job, Progress
from bayestrouble.fitting.source import Source

KEPT_EXECUTABLES = 200  # About 3 MB each. Those used longest ago go first.
_SUFFIX = ".exe" if os.name == "nt" else ""
_HOW_TO_INSTALL = (
    "Fitting needs CmdStan, and none was found. Install it with `conda install -c conda-forge cmdstan`, or with "
    "`python -m cmdstanpy.install_cmdstan`, which needs make and a C++ compiler. If you already have it, set the "
    "CMDSTAN environment variable to its folder. Everything but sampling works without it."
)


class RejectedProgram(StanError):
    """Stan's compiler found a mistake in the program."""


def cmdstan_folder() -> Path:
    from cmdstanpy import cmdstan_path

    try:
        return Path(cmdstan_path())
    except ValueError as error:
        detail = f" ({error})" if os.environ.get("CMDSTAN") else ""
        raise StanError(_HOW_TO_INSTALL + detail) from None


def cache_folder() -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get("BAYESTROUBLE_CACHE") or user_cache_path("bayestrouble")).absolute() / "models"


def cached_path(text: str, source: Source) -> Path:
    """Where the executable of `text` is or will be. The name covers all that goes into it."""
    cmdstan = cmdstan_folder()
    content = hashlib.sha256(repr((text, source.name, source.make_arguments, str(cmdstan))).encode())
    for path in (cmdstan / "makefile", cmdstan / "make" / "local", source.user_header):
        if path is not None and path.is_file():
            content.update(path.read_bytes())
    return cache_folder() / content.hexdigest()[:32] / (source.name + _SUFFIX)


def compiled(text: str, source: Source, job: Job) -> Path:
    """The executable of `text`, with the name and compiler options of `source`."""
    target = cached_path(text, source)
    if not target.exists():
        from filelock import FileLock, Timeout

        job.report(Progress("Compiling"))
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise StanError(
                f"Cannot keep compiled programs in {cache_folder()}: {error.strerror}. "
                "Set BAYESTROUBLE_CACHE to a folder that you can write to."
            ) from None
        while not target.exists():
            job.check()
            with suppress(Timeout), FileLock(target.parent / ".lock", timeout=0.1):
                if not target.exists():
                    _build(text, source, target, job)
        _prune()
    with suppress(OSError):
        os.utime(target.parent)
    return target


def _build(text: str, source: Source, target: Path, job: Job) -> None:
    # Make cannot take a path with spaces, which a home folder may well have.
    with tempfile.TemporaryDirectory(prefix="bayestrouble-", ignore_cleanup_errors=True) as folder:
        program = Path(folder, f"{source.name}.stan")
        program.write_text(text, encoding="utf-8")
        built = program.with_name(target.name)
        make = os.environ.get("MAKE", "make")
        if not shutil.which(make):
            raise StanError(f"Compiling a Stan program needs {make} and a C++ compiler, and {make} was not found.")
        said: list[str] = []
        command = [make, "-s", f"STANCFLAGS+=--filename-in-msg={program.name}", *source.make_arguments]
        if job.run([*command, built.as_posix()], said.append, folder=cmdstan_folder()):
            message = "".join(line for line in said if not re.match(r"---\s.*\s---$|\S*make.*\*\*\*|rm ", line)).strip()
            if re.search(r"^(Syntax|Semantic) error", message, re.MULTILINE):
                raise RejectedProgram(f"Stan cannot compile the program.\n{message}")
            raise StanError(f"Building the program failed.\n{message[-4000:]}")
        # Another process must never find half an executable.
        Path(shutil.move(built, target.with_name(".partial"))).replace(target)


def _prune() -> None:
    with suppress(OSError):
        entries = [entry for entry in cache_folder().iterdir() if re.fullmatch(r"[0-9a-f]{32}", entry.name)]
        for entry in sorted(entries, key=lambda entry: -entry.stat().st_mtime)[KEPT_EXECUTABLES:]:
            shutil.rmtree(entry)
