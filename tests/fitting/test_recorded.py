import gc
import json
import os
import shutil

import pytest
from cmdstanpy import CmdStanModel

import bayestrouble as bt
from tests.fitting.conjugate import DATA, QUIET, assert_matches_closed_form

OPTIONS = {"seed": 5, "chains": 2, "iter_warmup": 200, "iter_sampling": 400, "adapt_delta": 0.9, **QUIET}


@pytest.fixture
def data(tmp_path):
    gc.collect()
    (tmp_path / "data.json").write_text(json.dumps(DATA))
    return tmp_path / "data.json"


@pytest.mark.parametrize("sig_figs", [None, 6])
def test_a_cmdstanpy_fit_comes_with_sliders_and_refits_with_its_settings(users_own, data, sig_figs, tmp_path):
    model = CmdStanModel(stan_file=users_own)
    post = bt.load(model.sample(data, output_dir=tmp_path / "out", sig_figs=sig_figs, **OPTIONS))
    assert str(post.priors.statements[0]) == "mu ~ normal(0, 10);"
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    post.refit("mu ~ normal(1, 1);", **QUIET)
    assert_matches_closed_form(post, 1, 1)
    run = post.draws.run
    assert (post.n_chains, post.n_draws, run.n_warmup, run.settings["adapt_delta"]) == (2, 400, 200, "0.9")
    assert {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == before


def test_the_program_is_found_beside_the_data_when_the_model_was_not_kept(users_own, data):
    fit = CmdStanModel(stan_file=users_own).sample(data, **OPTIONS)
    gc.collect()
    assert bt.load(fit).fitter.model.program == users_own.read_text()


def test_stated_priors_win(users_own, data):
    fit = CmdStanModel(stan_file=users_own).sample(data, **OPTIONS)
    with pytest.warns(UserWarning, match="the program has"):
        post = bt.load(fit, priors="mu ~ normal(0, 7);")
    assert [str(prior) for prior in post.priors.statements] == ["mu ~ normal(0, 7);"] and post.fitter is not None


def backdated(path, text):
    was = path.stat()
    path.write_text(text)
    os.utime(path, ns=(was.st_atime_ns, was.st_mtime_ns))


@pytest.mark.parametrize(
    "change",
    [
        lambda program, data: program.write_text(program.read_text().replace("10)", "20)")),
        lambda program, data: data.write_text(json.dumps({**DATA, "work": 1})),
        lambda program, data: backdated(data, json.dumps({**DATA, "m0": 0.5})),
        lambda program, data: backdated(data, "{"),
        lambda program, data: data.unlink(),
        lambda program, data: program.unlink(),
        lambda program, data: program.with_suffix("").unlink(),
        lambda program, data: shutil.copy(shutil.which("false"), program.with_suffix("")),
    ],
)
def test_a_fit_whose_program_or_data_has_changed_loads_by_itself(users_own, data, change):
    model = CmdStanModel(stan_file=users_own)
    fit = model.sample(data, **OPTIONS)
    change(users_own, data)
    post = bt.load(fit)
    assert (post.fitter, post.priors, post.n_draws) == (None, None, 400)


def test_data_given_as_a_dict_is_not_recorded_so_it_is_attached_by_hand(users_own):
    model = CmdStanModel(stan_file=users_own)
    post = bt.load(model.sample(DATA, **OPTIONS))
    with pytest.raises(bt.InputError, match=r"attach\(post\)"):
        post.refit()
    assert bt.Model(model, DATA).attach(post) is post
    assert_matches_closed_form(post.refit("mu ~ normal(1, 1);", **QUIET), 1, 1)
