import gzip

import numpy as np
import pytest

from bayestrouble import InputError
from bayestrouble.readers import read
from bayestrouble.readers.growing import GrowingRun
from bayestrouble.readers.stan.chain import Chain


def test_a_run_fed_in_odd_pieces_only_ever_shows_true_rows(cases, tmp_path, assert_same, monkeypatch):
    final = read(cases / "stan_thin3_save_warmup")
    files = {tmp_path / path.name: path.read_bytes() for path in sorted(cases.glob("stan_thin3_save_warmup/*.csv"))}
    fed, feed = [], Chain.feed
    monkeypatch.setattr(Chain, "feed", lambda chain, chunk: fed.append(len(chunk)) or feed(chain, chunk))
    run, seen = GrowingRun(list(files)), []
    assert (run.poll(), run.finished) == (None, False)
    for start in range(0, max(map(len, files.values())), 397):
        for path, data in files.items():
            with path.open("ab") as file:
                file.write(data[start : start + 397])
        seen += filter(None, [run.poll()])
    for draws in seen:  # Checked last, since later polls must not change earlier results.
        chains = [number - 1 for number in draws.chain_ids]
        np.testing.assert_array_equal(draws.values, final.values[:, chains, : draws.n_draws])
        if draws.warmup:
            np.testing.assert_array_equal(draws.warmup.values, final.warmup.values[:, chains, : draws.warmup.n_draws])
    assert seen[0].n_draws == 0 < seen[0].warmup.n_draws
    assert [draws.run.running for draws in seen] == [True] * (len(seen) - 1) + [False]
    assert_same(seen[-1], final)
    assert (run.poll(), run.finished, run.progress) == (None, True, [(234, 234)] * 3)
    assert sum(fed) == sum(map(len, files.values()))


def test_labels_are_known_before_the_first_row(stan_files):
    draws = GrowingRun(stan_files([[]], columns=["mu"], finished=False)).poll()
    assert (draws.labels, draws.shape, draws.warmup, draws.run.running) == (("mu",), (1, 0), None, True)


def test_a_folders_side_files_are_passed_over(cases, assert_same):
    run = GrowingRun(cases / "cmdstanpy_folder")
    assert_same(run.poll(), read(cases / "cmdstanpy_folder"))
    assert len(run.paths) == 2


def test_a_queued_chain_does_not_blank_the_finished_ones(stan_files, normal):
    paths = stan_files(normal(3, 100, 1))
    whole = paths[2].read_text()
    paths[2].write_text(whole[: whole.index("# Adaptation") + 150])
    run = GrowingRun(paths)
    early = run.poll()
    assert (early.shape, early.run.running) == ((2, 100), True)
    assert "chain 3" in early.run.notes[0]
    paths[2].write_text(whole)
    assert run.poll().shape == (3, 100)


def test_a_run_with_chains_yet_to_start_is_not_finished(stan_files, normal, tmp_path):
    paths = stan_files(normal(2, 20, 1), num_chains=3)
    assert GrowingRun(tmp_path).poll().run.running
    assert GrowingRun([*paths, tmp_path / "output_3.csv"]).poll().run.running


def test_a_file_that_is_written_anew_is_read_anew(stan_files, normal, tmp_path):
    stan_files(normal(1, 20, 1))
    run = GrowingRun(tmp_path)
    run.poll()
    stan_files(values := normal(1, 30, 1), seed=5)
    np.testing.assert_array_equal(run.poll()["x"], values)


def test_gzipped_chains_are_read_to_their_end(stan_files, normal, tmp_path):
    (path,) = stan_files(values := normal(1, 30, 1))
    path.write_bytes(gzip.compress(path.read_bytes()))
    run = GrowingRun(tmp_path)
    np.testing.assert_array_equal(run.poll()["x"], values)
    assert (run.poll(), run.finished) == (None, True)


def test_another_method_is_refused(cases):
    with pytest.raises(InputError, match="not MCMC"):
        GrowingRun(cases / "stan_pathfinder").poll()
