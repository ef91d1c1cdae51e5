"""Tracked files say nothing of the machine that they were made on."""

import re
import subprocess
import zlib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
MACHINE_PATH = re.compile(
    rb"(?<![\w.~}/-])/(?:root|work|opt|tmp|var/folders|(?:home|Users)/(?!(?:me|you|user|someone)\b)\w+)/[\w.-]+"
)
REGISTRY_HOST = re.compile(
    rb"registry\.(?:npmjs|yarnpkg)\.\w+|pypi\.org|pythonhosted\.org|anaconda\.(?:org|com)|deb\.debian\.org"
    rb'|"resolved": *"https?:'
)


def contents(path):
    data = path.read_bytes()
    return zlib.decompressobj(wbits=31).decompress(data) if data.startswith(b"\x1f\x8b") else data


@pytest.fixture(scope="module")
def tracked():
    names = subprocess.check_output(["git", "ls-files", "-z"], cwd=ROOT, text=True).split("\0")
    assert "pyproject.toml" in names
    return {name: contents(ROOT / name) for name in names if (ROOT / name).is_file()}


@pytest.mark.parametrize("pattern", [MACHINE_PATH, REGISTRY_HOST], ids=["machine path", "registry host"])
def test_no_tracked_file_names_a(pattern, tracked):
    assert {name: found[0] for name, data in tracked.items() if (found := pattern.search(data))} == {}


def test_the_patterns_find_what_they_are_for():
    assert MACHINE_PATH.search(b"# file = " + b"/".join([b"", b"home", b"ada", b"fit.csv"]))
    assert not MACHINE_PATH.search(b"https://example.org/home/page/x and ~/work/fit.csv")
    assert REGISTRY_HOST.search(b".".join([b"files", b"pythonhosted", b"org"]))
