"""What is written reads back exactly, and damage gives draws or an `InputError`, never a crash."""

import contextlib
import csv
import json
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from bayestrouble import InputError
from bayestrouble.draws import Draws
from bayestrouble.readers import read
from bayestrouble.readers.saving import to_netcdf

QUICK = settings(max_examples=30)
VALUES = arrays(np.float64, array_shapes(min_dims=2, max_dims=2, min_side=2, max_side=6))
WORDS = st.sampled_from(["a", "chain", "draw", "a_dim_0", "log_lik", "y_rep", "007", "1", "."]) | st.text(
    "a1/,. é<[]", min_size=1, max_size=4
)
LABELS = WORDS | st.builds(
    lambda name, index: f"{name}[{','.join(index)}]", WORDS | st.just("a__"), st.lists(WORDS, max_size=2)
)
FILES = [
    "stan_thin3_save_warmup/output_1.csv",
    "jags_coda/CODAchain1.txt",
    "jags_coda/CODAindex.txt",
    "ggmcmc_long/ggs.csv",
    "r_brms_csv2/draws.csv",
    "webppl_samples/samples.json",
    "npz_arrays/draws.npz",
]


@QUICK
@given(values=VALUES)
def test_every_float_survives_every_text_format(values, stan_text, tmp_path_factory):
    folder, rows = tmp_path_factory.mktemp("floats"), values.tolist()
    labels = [f"x[{at}]" for at in range(values.shape[1])]
    (folder / "stan.csv").write_text(stan_text(values))
    with (folder / "table.csv").open("w", newline="") as file:
        csv.writer(file).writerows([[*labels, ".chain"], *([*row, 1] for row in rows)])
    (folder / "samples.json").write_text(json.dumps([{"value": {"x": row}, "score": 0} for row in rows]))
    spans = [f"{label} {at * len(rows) + 1} {(at + 1) * len(rows)}\n" for at, label in enumerate(labels)]
    (folder / "CODAindex.txt").write_text("".join(spans))
    lines = [f"{draw}  {value!r}\n" for column in values.T.tolist() for draw, value in enumerate(column, 1)]
    (folder / "CODAchain1.txt").write_text("".join(lines))
    for name in ("stan.csv", "table.csv", "samples.json", "CODAindex.txt"):
        np.testing.assert_array_equal(read(folder / name)["x"][0], values)


@QUICK
@given(labels=st.lists(LABELS, min_size=1, max_size=6, unique=True))
def test_any_labels_survive_netcdf(labels, assert_same, tmp_path_factory):
    draws = Draws(labels, np.random.default_rng(1).normal(size=(len(labels), 2, 3)))
    assert_same(read(to_netcdf(draws, None, tmp_path_factory.mktemp("labels") / "fit.nc")), draws)


def test_a_stan_file_cut_anywhere_gives_only_true_rows(cases, tmp_path):
    data, whole = (cases / FILES[0]).read_bytes(), read(cases / FILES[0])
    warmup_rows = 1 + whole.warmup.n_draws  # With the header.
    for size in range(0, len(data), 101):
        (tmp_path / "cut.csv").write_bytes(data[:size])
        complete = sum(not line.startswith(b"#") for line in data[:size].split(b"\n")[:-1]) - warmup_rows
        if complete > 0:
            np.testing.assert_array_equal(read(tmp_path / "cut.csv").values, whole.values[:, :, :complete])
        else:
            with pytest.raises(InputError):
                read(tmp_path / "cut.csv")


@pytest.mark.parametrize("name", [*FILES, "pymc_arviz1/farms.nc"])
def test_a_cut_or_damaged_file_loads_or_is_refused(copied, name):
    folder, file = name.split("/")
    path, rng, refused = copied(folder) / file, random.Random(1), 0
    data = path.read_bytes()
    for _ in range(25):
        at = rng.randrange(len(data))
        changed = data[:at] + rng.choice([b"\n", b",", b'"', b"#", b"\xff", b"\0", b"9" * 30]) + data[at + 1 :]
        for damaged in (data[:at], changed) if name in FILES else (data[:at],):
            path.write_bytes(damaged)
            refused += 1
            with contextlib.suppress(InputError):
                assert read(path).values.size
                refused -= 1
    assert refused
