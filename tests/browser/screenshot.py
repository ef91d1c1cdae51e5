"""Screenshot the outputs of some cells in real JupyterLab, in both themes.

python -m tests.browser.screenshot cells.py folder/ [--width 700]

The source is a notebook, or a script whose cells are parted by `# %%` lines.
"""

import argparse
import os
import re
import tempfile
from contextlib import contextmanager
from pathlib import Path

import nbformat

from tests.browser.lab import Lab
from tests.browser.pages import VIEWPORT, chromium
from tests.browser.server import serving
from tools import programs


@contextmanager
def jupyterlab(**page_options):
    """The tests' `lab`, for scripts."""
    os.environ.update(programs.cmdstan_variables() or {})
    with tempfile.TemporaryDirectory() as home, serving(Path(home)) as server, chromium() as browser:
        yield Lab(browser, server, **page_options)


def cells_of(source):
    if source.suffix == ".ipynb":
        return nbformat.read(source, as_version=4).cells
    return [cell.strip() for cell in re.split(r"(?m)^# %%.*$", source.read_text(encoding="utf-8")) if cell.strip()]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("source", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--width", type=int, default=VIEWPORT["width"], help="of the window, in pixels")
    parser.add_argument("--themes", nargs="+", choices=["light", "dark"], default=["light", "dark"])
    parser.add_argument("--wait", type=float, default=2, help="seconds for the last output to draw")
    options = parser.parse_args()
    with jupyterlab() as lab:
        lab.set_width(options.width)
        lab.open(cells_of(options.source))
        lab.page.wait_for_function("() => !document.querySelector('.jp-Notebook').innerText.includes('Loading widget')")
        for theme in options.themes:
            lab.set_theme(theme)
            lab.page.wait_for_timeout(options.wait * 1000)
            for index in range(lab.n_cells):
                if lab.output(index).locator(".jp-OutputArea-output").count():
                    print(lab.screenshot(lab.output(index), options.folder / f"{index}-{theme}.png"))
        print(*(line for line in lab.console if line.startswith("error")), sep="\n")
        lab.assert_no_errors()


if __name__ == "__main__":
    main()
