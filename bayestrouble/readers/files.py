"""Find the files that a path stands for, and read them in blocks of whole lines."""

import glob
import gzip
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bayestrouble.errors import InputError
from bayestrouble.readers.limits import MAX_LINE_BYTES, check_expansion

BLOCK_BYTES = 2**20
_GZIP = b"\x1f\x8b"

PathLike = str | os.PathLike[str]


def in_natural_order(paths: list[Path]) -> list[Path]:
    """chain10 after chain9."""

    def key(path: Path) -> list[str | int]:
        return [int(part) if at % 2 else part for at, part in enumerate(re.split(r"([0-9]+)", str(path)))]

    return sorted(paths, key=key)


def found_by(source: PathLike) -> list[Path]:
    """The visible files of a folder, or those that fit a glob, in natural order."""
    path = Path(os.path.expanduser(source))  # noqa: PTH111 (Path.expanduser raises on an unknown user)
    with reported(path):
        if path.is_dir():
            paths = [file for file in path.iterdir() if not file.name.startswith(".")]
        elif path.exists():
            paths = [path]
        else:
            paths = [Path(match) for match in glob.glob(str(path), recursive=True)]  # noqa: PTH207 (may be absolute)
        return in_natural_order([file for file in paths if file.is_file()])


@contextmanager
def reported(path: Path) -> Iterator[None]:
    """Turn the system's and gzip's complaints about a file into an `InputError`."""
    try:
        yield
    except (gzip.BadGzipFile, zlib.error) as error:
        raise InputError(f"{path} is a damaged gzip file ({error}).") from error
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror or error}.") from error


def chunks(path: Path, size: int = BLOCK_BYTES) -> Iterator[bytes]:
    """A file's bytes, decompressed if it is gzip. A gzip file that was cut short gives what it has."""
    with reported(path), path.open("rb") as file:
        if not file.peek(2).startswith(_GZIP):
            yield from iter(lambda: file.read(size), b"")
            return
        stored, expanded, pending = path.stat().st_size, 0, bytearray()
        with gzip.open(file) as unpacked:
            try:
                while piece := unpacked.read1(size):  # read() would lose what it had gathered before the cut.
                    expanded += len(piece)
                    check_expansion(str(path), stored, expanded)
                    pending += piece
                    if len(pending) >= size:
                        yield bytes(pending)
                        pending.clear()
            except EOFError as error:
                yield bytes(pending)
                raise CutShort(f"{path} is a gzip file that was cut short. Copy or compress it again.") from error
            yield bytes(pending)


class CutShort(InputError):
    """The file ends early. A reader that can tell complete rows may go on with what came before."""


def opening(path: Path, size: int = 2**16) -> bytes:
    """The first bytes of a file, from which its format is told."""
    return next(chunks(path, size), b"")


class Lines:
    """Takes bytes as they come, and gives back only whole lines."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.unfinished = bytearray()

    def completed_by(self, chunk: bytes) -> bytes:
        end = chunk.rfind(b"\n") + 1
        if not end:
            self.unfinished += chunk
            if len(self.unfinished) > MAX_LINE_BYTES:
                raise InputError(f"{self.path} has a line longer than the limit of {MAX_LINE_BYTES // 2**20} MiB.")
            return b""
        whole = b"".join([self.unfinished, memoryview(chunk)[:end]])
        self.unfinished = bytearray(chunk[end:])
        return whole


def text_of(data: bytes, path: Path) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
