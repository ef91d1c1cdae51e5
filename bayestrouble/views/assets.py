"""The built scripts and the style sheets that ship in the package."""

from importlib.resources import files


def static(name: str) -> str:
    return files("bayestrouble").joinpath("static", name).read_text(encoding="utf-8")
