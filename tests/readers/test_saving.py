import dataclasses
import json

import numpy as np
import pytest
import xarray as xr

import bayestrouble as bt
from bayestrouble.draws import Draws, Run
from bayestrouble.readers import read
from bayestrouble.readers.saving import to_datatree, to_netcdf


@pytest.mark.parametrize(
    "case", ["stan_arrays", "stan_tuple_complex", "stan_thin3_save_warmup", "stan_killed", "r_brms_csv2", "pymc_arviz1"]
)
def test_a_saved_fit_loads_back_the_same(cases, tmp_path, case, assert_same):
    draws = read(cases / case)
    back = read(to_netcdf(draws, None, tmp_path / "fit.nc"))
    assert_same(back, draws)
    np.testing.assert_equal(dataclasses.asdict(back.run), dataclasses.asdict(draws.run))
    assert list(back.variables) == list(draws.variables)
    for name, variable in draws.variables.items():
        np.testing.assert_array_equal(back.variables[name].rows, variable.rows)
        assert back.variables[name].role == variable.role


def test_priors_program_and_derived_roles_are_kept(normal, tmp_path):
    draws = read({"mu": normal(2, 50)}).adding("mu²", normal(2, 50))
    draws = dataclasses.replace(draws, run=Run(program="parameters { real mu; } // µ")).window([1], 10)
    post = bt.load(draws, priors="mu ~ normal(0, 5);")
    back = bt.load(post.to_netcdf(tmp_path / "fit.nc"))
    assert str(back.priors) == str(post.priors)
    assert (back.draws.run.program, back.draws.run.notes) == (draws.run.program, draws.run.notes)
    assert (back.draws.chain_ids, back.draws.first_draw, back.draws.variables["mu²"].role) == ((2,), 10, "derived")


def test_the_tree_follows_arvizs_conventions(stan_files, normal):
    values = normal(2, 20, 5)
    draws = read(stan_files(values, columns=["mu", "y_rep.1", "y_rep.2", "log_lik.1", "log_lik.2"]))
    tree = to_datatree(dataclasses.replace(draws, run=dataclasses.replace(draws.run, observed={"y": [3, 4]})), None)
    assert tree["posterior"]["mu"].dims == ("chain", "draw")
    np.testing.assert_array_equal(tree["posterior_predictive"]["y"], values[:, :, 1:3])
    assert (tree["log_likelihood"]["y"] - tree["observed_data"]["y"]).shape == (2, 20, 2)
    assert tree["sample_stats"]["diverging"].dtype == bool
    assert {"lp", "energy", "tree_depth", "n_steps", "reached_max_treedepth"} <= set(tree["sample_stats"])
    tree["posterior"]["mu"].values[:] = 0
    np.testing.assert_array_equal(draws["mu"], values[:, :, 0])


def test_a_tree_that_was_cut_with_xarray_still_loads(cases):
    draws = read(cases / "stan_arrays")
    part = read(to_datatree(draws, None).sel(chain=[1], draw=slice(30, None)))
    assert (part.labels, part.chain_ids) == (draws.labels, (2,))
    np.testing.assert_array_equal(part.values, draws.values[:, 1:, 30:])


def test_a_failed_save_leaves_the_old_file_and_nothing_else(normal, tmp_path, monkeypatch):
    def fill_the_disk(tree, path, engine):
        path.write_bytes(b"half")
        raise OSError(28, "No space left on device")

    (tmp_path / "fit.nc").write_bytes(b"old")
    monkeypatch.setattr(xr.DataTree, "to_netcdf", fill_the_disk)
    with pytest.raises(bt.InputError, match="No space left"):
        to_netcdf(Draws(("a",), normal(1, 2, 9)), None, tmp_path / "fit.nc")
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("fit.nc", b"old")]


def test_a_later_format_is_refused(normal):
    tree = to_datatree(Draws(("a",), normal(1, 2, 9)), None)
    tree.attrs["bayestrouble"] = json.dumps({"format": 2})
    with pytest.raises(bt.InputError, match="saved in format 2"):
        read(tree)
