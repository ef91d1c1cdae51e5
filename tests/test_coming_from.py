"""Every equivalent that the table for newcomers names really runs."""

import re
from pathlib import Path

import pytest
from ipywidgets import Widget

import bayestrouble as bt
from bayestrouble.views.base import View

PAGE = (Path(__file__).parents[1] / "docs/coming-from.md").read_text(encoding="utf-8")
SETUP = re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1]
OURS = [line.split("|")[-2] for line in PAGE.splitlines() if line.startswith("|")]
CALL = re.compile(r"`((?:bt|post|pd|marginals|convergence|efficiency|autocorrelation)[.\[][^`]*)`")


@pytest.mark.parametrize("code", dict.fromkeys(code for cell in OURS for code in CALL.findall(cell)))
def test_the_equivalent_runs_and_its_view_shows_no_error(code, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    errors = []
    monkeypatch.setattr(View, "show_error", lambda view, message: errors.append(message))
    names = {"bt": bt, "source": {"a": [[0.0, 1.0, 2.0]]}}
    exec(SETUP + f"result = {code}", names)
    if isinstance(names["result"], Widget):
        names["result"].close()
    assert not any(errors)
