import subprocess

import pytest

from bayestrouble import InputError
from bayestrouble.readers import read

MODEL = "model { for (i in 1:3) { y[i] ~ dnorm(mu.x[i], 1); mu.x[i] ~ dnorm(100 * i, 100) } }"
SCRIPT = """load dic
model in model.bug
data in data.R
compile, nchains(10)
initialize
update 100
monitor mu.x[2:3], thin(2)
monitor pD, thin(2)
monitor mu.x[1], type(mean)
update 60
coda *, stem(my_index_)
"""


def test_a_folder_as_jags_leaves_it_opens_by_any_of_its_names(jags, tmp_path, assert_same):
    for name, text in {"model.bug": MODEL, "data.R": '"y" <- c(100, 200, 300)', "run.cmd": SCRIPT}.items():
        (tmp_path / name).write_text(text)
    subprocess.run([jags, "run.cmd"], cwd=tmp_path, check=True, capture_output=True, stdin=subprocess.DEVNULL)
    draws = read(tmp_path)
    assert (draws.labels, draws.shape) == (("mu.x[2]", "mu.x[3]"), (10, 30))
    assert draws["mu.x"].mean(axis=(0, 1)) == pytest.approx([200, 300], abs=0.1)
    assert (draws.run.sampler, draws.run.n_warmup, draws.run.thin, draws.divergent) == ("JAGS", 100, 2, None)
    assert draws["mu.x[2]"][9, 0] == float((tmp_path / "my_index_chain10.txt").read_text().split()[1])
    assert_same(read(tmp_path / "my_index_index.txt"), draws)
    assert_same(read(tmp_path / "*chain*"), draws)


def test_monitors_with_different_thinning_keep_their_shared_iterations(tmp_path):
    (tmp_path / "jags.ind").write_text("a\t1\t4\r\nb\t5\t6")
    (tmp_path / "jags.out").write_text("1\t10\n2\t20\n3\t30\n4\t40\n1\tNA\n3\t-3\n")
    draws = read(tmp_path)
    assert (draws["a"].tolist(), draws["b"][0, 1]) == ([[10, 30]], -3)
    assert "Only the 2 that all share" in draws.run.notes[0]


@pytest.mark.parametrize(
    ("name", "damage", "cause"),
    [
        ("CODAchain2.txt", lambda text: text[: text.index("\n", 9000) + 1], r"CODAchain2\.txt has .* cut short"),
        ("CODAchain2.txt", lambda text: "", r"CODAchain2\.txt is empty"),
        ("CODAchain2.txt", lambda text: text.replace("\n503  ", "\n503  x", 1), r"CODAchain2\.txt, line 3"),
        ("CODAindex.txt", lambda text: text.replace("1600", "999999999999"), "describes 999,999,999,999"),
        ("CODAindex.txt", lambda text: text.replace("401", "400"), "line 2 gives lines that belong to another"),
        ("CODAindex.txt", lambda text: text.replace("400", "390").replace("401", "391"), "out of order"),
    ],
)
def test_damage_is_named(copied, name, damage, cause):
    path = copied("jags_coda") / name
    path.write_text(damage(path.read_text()))
    with pytest.raises(InputError, match=cause):
        read(path.parent)


def test_two_runs_in_a_folder_are_told_apart_by_their_index(copied):
    folder = copied("jags_coda")
    for name in ("index", "chain1"):
        (folder / f"old{name}.txt").write_bytes((folder / f"CODA{name}.txt").read_bytes())
    with pytest.raises(InputError, match="different runs"):
        read(folder)
    assert (read(folder / "CODAindex.txt").n_chains, read(folder / "oldindex.txt").n_chains) == (3, 1)


def test_chains_without_an_index_are_refused(copied):
    folder = copied("jags_coda")
    (folder / "CODAindex.txt").unlink()
    with pytest.raises(InputError, match="no index file"):
        read(folder)
