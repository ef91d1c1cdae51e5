import subprocess
import sys
from dataclasses import replace

import pytest

import bayestrouble as bt
from bayestrouble.examples import source

SUITE = """
import bayestrouble as bt

def test_healthy():
    bt.assert_passes(bt.example("healthy"))

def test_funnel():
    bt.assert_passes(bt.example("funnel"))
"""


def test_a_users_suite_fails_on_the_bad_fit_alone_and_says_why(tmp_path):
    (tmp_path / "test_fits.py").write_text(SUITE)
    done = subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd=tmp_path, capture_output=True, text=True)
    assert "1 failed, 1 passed" in done.stdout
    assert f"Divergences, failed: {int(bt.example('funnel')['divergent__'].sum())}" in done.stdout
    assert "tau" in done.stdout
    assert "assertion.py" not in done.stdout


def test_it_takes_files_and_the_options_of_load():
    with pytest.raises(AssertionError, match="Divergences"):
        bt.assert_passes(source("funnel").output, include=["mu"])


def test_a_run_that_is_still_going_has_not_passed():
    draws = bt.example("healthy").draws
    with pytest.raises(AssertionError, match="Provisional"):
        bt.assert_passes(bt.Posterior(replace(draws, run=replace(draws.run, running=True))))
