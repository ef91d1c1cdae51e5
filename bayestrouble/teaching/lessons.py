"""Copy the course's notebooks out of the package, for a student to work in."""

from dataclasses import dataclass
from pathlib import Path

from bayestrouble.errors import InputError

_PACKAGE = Path(__file__).resolve().parent.parent


@dataclass(frozen=True)
class Copied:
    folder: Path
    written: list[Path]
    kept: list[Path]  # Already there, and left as they were.

    @property
    def first(self) -> Path:
        return min(self.written + self.kept)


def notebooks() -> list[Path]:
    """The lessons in order. A wheel holds them inside the package, and a checkout beside it."""
    inside = _PACKAGE / "example_notebooks"
    return sorted((inside if inside.is_dir() else _PACKAGE.parent / inside.name).glob("*.ipynb"))


def copy_notebooks(folder: str | Path) -> Copied:
    """Put each lesson in `folder`, unless something of that name is already there."""
    copied = Copied(Path(folder).expanduser().absolute(), [], [])
    try:
        copied.folder.mkdir(parents=True, exist_ok=True)
        for notebook in notebooks():
            target = copied.folder / notebook.name
            (copied.written if _create(target, notebook.read_bytes()) else copied.kept).append(target)
    except OSError as error:
        raise InputError(f"Cannot copy the notebooks into {copied.folder}: {error.strerror}.") from error
    return copied


def _create(target: Path, content: bytes) -> bool:
    try:
        file = target.open("xb")
    except FileExistsError:
        return False
    try:
        with file:
            file.write(content)
    except OSError:
        target.unlink()  # The next copy would take half a notebook for the student's work.
        raise
    return True
