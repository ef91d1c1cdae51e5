"""The package installs with pip outside the checkout, on a machine without Node."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tools.programs import python_of

ROOT = Path(__file__).parents[1]
USE = """
import sys
import bayestrouble as bt

assert bt.__file__.startswith(sys.prefix), bt.__file__
post = bt.example("funnel")
assert not post.check().passed
for name in bt.__all__:
    getattr(bt, name)
bt.explore(post)
post.to_html("report.html")
"""


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """An sdist, and the wheel built from that sdist."""
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, ROOT)
    return {"wheel": next(folder.glob("*.whl")), "sdist": next(folder.glob("*.tar.gz"))}


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    """A new, empty environment."""
    venv = tmp_path_factory.mktemp("venv")
    run(sys.executable, "-m", "venv", "--without-pip", venv)
    return python_of(venv)


@pytest.fixture(scope="module")
def without_node(tmp_path_factory):
    """Environment variables under which the only programs are those that pip needs."""
    folder = tmp_path_factory.mktemp("bin")
    for name in ("git", "git-upload-pack", "uname"):
        (folder / name).symlink_to(shutil.which(name))
    kept = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "CMDSTAN")}
    return {**kept, "PATH": str(folder)}


def test_the_wheel_is_small_and_pure_and_holds_every_tracked_file(built):
    assert built["wheel"].stat().st_size < 10e6
    assert built["wheel"].name.endswith("-py3-none-any.whl")
    tracked = run("git", "ls-files", "bayestrouble", "example_notebooks", cwd=ROOT).splitlines()
    expected = {name if name.startswith("bayestrouble/") else f"bayestrouble/{name}" for name in tracked}
    assert any(name.endswith(".ipynb") for name in expected)
    assert expected - set(zipfile.ZipFile(built["wheel"]).namelist()) == set()


@pytest.mark.parametrize("source", ["wheel", "sdist", "git"])
def test_it_installs_and_works_from(source, built, python, without_node, tmp_path):
    outside = {"cwd": tmp_path, "env": without_node}
    pip = (sys.executable, "-m", "pip", "--python", python)
    run(*pip, "uninstall", "--yes", "bayestrouble", **outside)
    run(*pip, "install", "--no-compile", built.get(source, f"git+{ROOT.as_uri()}"), **outside)

    run(python, "-c", USE, **outside)
    run(python.with_name("bayestrouble"), "notebooks", "copied", "--no-open", **outside)
    assert "theta[1]" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert len(list(tmp_path.glob("copied/*.ipynb"))) == len(list(ROOT.glob("example_notebooks/*.ipynb")))
