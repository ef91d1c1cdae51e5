import contextlib
import gzip
import io
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bayestrouble as bt
from bayestrouble import cli
from bayestrouble.examples import source

FUNNEL, HEALTHY = ([str(path) for path in source(name).output] for name in ("funnel", "healthy"))
COMMAND = [sys.executable, "-m", "bayestrouble"]


@pytest.fixture(scope="module")
def funnel_rows():
    """The draws as pandas reads them, apart from our own reader."""
    return pd.concat(pd.read_csv(path, comment="#").tail(1000) for path in FUNNEL)


@pytest.fixture
def run(capsys):
    def main(*arguments):
        return cli.main([str(argument) for argument in arguments]), *capsys.readouterr()

    return main


def test_a_healthy_fit_exits_with_0(run):
    code, out, err = run("check", *HEALTHY)
    assert (code, err) == (0, "")
    assert "Passed" in out


def test_a_failed_fit_exits_with_1_after_its_table_checks_and_causes(run, funnel_rows):
    code, out, _ = run("check", *FUNNEL)
    assert code == 1
    parts = ["theta[8]", f"Divergences, failed: {funnel_rows['divergent__'].sum():.0f}", "funnel"]
    assert [out.index(part) for part in parts] == sorted(out.index(part) for part in parts)


def test_json_is_strict_and_holds_everything(run, funnel_rows):
    code, out, _ = run("check", "--json", *FUNNEL)
    record = json.loads(out, parse_constant=pytest.fail)
    assert (code, record["passed"], record["n_chains"], record["n_draws"]) == (1, False, 4, 1000)
    assert record["check"]["divergences"] == funnel_rows["divergent__"].sum()
    assert record["summary"]["tau"]["mean"] == pytest.approx(funnel_rows["tau"].mean())
    assert record["diagnosis"]["causes"][0]["kind"] == "funnel"


def test_json_has_null_for_what_is_undefined(run, tmp_path):
    np.savez(tmp_path / "fit.npz", fixed=np.ones((2, 50)), broken=np.full((2, 50), np.nan))
    code, out, _ = run("check", "--json", tmp_path / "fit.npz")
    assert code == 1
    assert json.loads(out, parse_constant=pytest.fail)["summary"]["fixed"]["rhat"] is None


def test_csv_is_alone_on_standard_output(run, funnel_rows):
    code, out, err = run("check", "--csv", "--exclude", "theta", *FUNNEL)
    table = pd.read_csv(io.StringIO(out), index_col=0)
    assert (code, list(table.index)) == (1, ["mu", "tau"])
    assert table.loc["mu", "sd"] == pytest.approx(funnel_rows["mu"].std())
    assert "Failed" in err


def test_worst_shortens_the_table_but_not_the_verdict(run):
    whole, short = (json.loads(run("check", "--json", *options, *FUNNEL)[1]) for options in ([], ["--worst", "1"]))
    assert list(short["summary"]) == ["tau"]
    assert short["check"] == whole["check"]


@pytest.mark.parametrize("command", [["check"], ["check", "--json"], ["report", "-o", "out.html"]])
@pytest.mark.parametrize("content", [None, b"", b"\x00\x01\x02 not draws"])
def test_bad_input_exits_with_2_and_names_the_file(run, command, content, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if content is not None:
        Path("fit.csv").write_bytes(content)
    code, out, err = run(*command, "fit.csv")
    assert (code, out) == (2, "")
    assert "fit.csv" in err
    assert "Traceback" not in err
    assert not Path("out.html").exists()


@pytest.mark.parametrize("arguments", [[], ["check"], ["check", "--json", "--csv", "x"], ["check", "--worst=0", "x"]])
def test_bad_usage_exits_with_2(arguments):
    with pytest.raises(SystemExit) as stopped:
        cli.main(arguments)
    assert stopped.value.code == 2


def test_a_crash_is_not_taken_for_a_verdict(run, monkeypatch):
    monkeypatch.setattr(bt.Posterior, "check", lambda _: 1 / 0)
    code, _, err = run("check", *HEALTHY)
    assert code == 3
    assert "ZeroDivisionError" in err


def test_a_label_cannot_steer_the_terminal(run, tmp_path):
    np.savez(tmp_path / "fit.npz", **{"a\x1b[2Jb": np.arange(200.0).reshape(2, 100)})
    _, out, _ = run("check", tmp_path / "fit.npz")
    assert "\x1b" not in out
    assert r"a\x1b[2Jb" in out


def test_check_imports_neither_widgets_nor_pandas():
    code = "import sys; from bayestrouble.cli import main; main(sys.argv[1:]); print(*sys.modules, file=sys.stderr)"
    done = subprocess.run([sys.executable, "-c", code, "check", *FUNNEL], capture_output=True, text=True)
    assert "Failed" in done.stdout
    assert {"anywidget", "bqplot", "ipywidgets", "IPython", "bayestrouble.views", "pandas"} & {
        *done.stderr.split()
    } == set()


def test_a_terminal_shows_progress():
    ours, theirs = os.openpty()
    environment = {**os.environ, "TQDM_NCOLS": "80", "TQDM_NROWS": "24"}
    done = subprocess.run(
        [*COMMAND, "check", "--json", *HEALTHY], stdout=subprocess.PIPE, stderr=theirs, env=environment
    )
    os.close(theirs)
    shown = b""
    with contextlib.suppress(OSError), os.fdopen(ours, "rb", buffering=0) as terminal:
        while chunk := terminal.read(4096):
            shown += chunk
    assert b"Reading" in shown
    assert b"Checking" in shown
    assert json.loads(done.stdout)["passed"]


def test_a_closed_pipe_and_an_ascii_locale_leave_the_verdict():
    environment = {**os.environ, "PYTHONIOENCODING": "ascii"}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "check", *HEALTHY], env=environment, **pipes) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_report_writes_the_page_even_for_a_failed_fit(run, tmp_path):
    code, out, _ = run("report", *FUNNEL, "-o", tmp_path / "funnel.html")
    assert code == 0
    assert "Failed" in out
    assert "theta[1]" in (tmp_path / "funnel.html").read_text(encoding="utf-8")


def test_report_never_writes_over_a_chain(run, tmp_path):
    chain, draws = tmp_path / "chain-1.csv", gzip.decompress(Path(FUNNEL[0]).read_bytes())
    chain.write_bytes(draws)
    code, _, err = run("report", "-o", chain, *FUNNEL[1:])
    assert (code, chain.read_bytes()) == (2, draws)
    assert "not an HTML file" in err


def test_notebooks_copies_the_lessons_and_keeps_a_students_work(run, tmp_path):
    assert run("notebooks", tmp_path, "--no-open")[0] == 0
    first = min(tmp_path.glob("*.ipynb"))
    first.write_text("my answers")
    code, out, _ = run("notebooks", tmp_path, "--no-open")
    assert (code, first.read_text()) == (0, "my answers")
    assert "Copied 0" in out
