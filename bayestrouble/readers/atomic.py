"""Write a file so that it is either whole or as it was."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from bayestrouble.errors import InputError


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """A scratch path to write to, which takes the place of `path` if the block ends without an error."""
    target = Path(path).expanduser().resolve()
    try:
        with TemporaryDirectory(prefix=".writing-", dir=target.parent) as folder:
            scratch = Path(folder, "file")
            yield scratch
            with scratch.open("rb+") as written:
                os.fsync(written.fileno())
            if target.is_file():
                shutil.copymode(target, scratch)
            scratch.replace(target)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror or error}.") from error
