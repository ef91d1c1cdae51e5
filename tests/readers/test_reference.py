"""Files that real samplers wrote, against what R's posterior package reads in them."""

import json
from pathlib import Path

import numpy as np
import pytest

from bayestrouble import InputError
from bayestrouble.readers import read

EXPECTED = {path.parent: json.loads(path.read_text()) for path in Path(__file__).parent.glob("cases/*/expected.json")}


def cases_that(refuse):
    found = [case for case in sorted(EXPECTED) if bool(EXPECTED[case]["refuse"]) == refuse]
    return pytest.mark.parametrize("case", found, ids=lambda case: case.name)


@cases_that(refuse=False)
def test_the_draws_are_those_that_r_reads(case):
    want = EXPECTED[case]
    draws = read(case / want["load"])
    assert draws.shape == (want["chains"], want["draws"])
    assert (None if draws.divergent is None else draws.divergent.sum()) == want["divergences"]
    assert (None if draws.treedepth_hit is None else draws.treedepth_hit.sum()) == want["treedepth_hits"]
    for label, row in want["parameters"].items():
        if row["sd"] is not None:
            assert draws[label].mean() == pytest.approx(row["mean"], rel=1e-9, abs=1e-12)
            assert draws[label].std(ddof=1) == pytest.approx(row["sd"], rel=1e-9, abs=1e-12)
    if want["bfmi"]:  # This one depends on the order of the draws and of the chains.
        energy = draws["energy__"]
        bfmi = (np.diff(energy) ** 2).sum(axis=1) / (energy.var(axis=1) * draws.n_draws)
        assert bfmi == pytest.approx(want["bfmi"], rel=1e-6)


@cases_that(refuse=True)
@pytest.mark.parametrize("comments", [True, False])
def test_output_that_is_not_mcmc_is_refused_by_name(case, comments, tmp_path):
    lines = (case / "output.csv").read_text().splitlines(keepends=True)
    (tmp_path / "output.csv").write_text("".join(line for line in lines if comments or not line.startswith("#")))
    with pytest.raises(InputError, match=r"output\.csv is .*not MCMC"):
        read(tmp_path / "output.csv")
