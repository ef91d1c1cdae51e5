import shutil
from pathlib import Path

import numpy as np
import pytest

CASES = Path(__file__).parent / "cases"
STATISTICS = "lp__,accept_stat__,stepsize__,treedepth__,n_leapfrog__,divergent__,energy__"


@pytest.fixture
def cases():
    return CASES


@pytest.fixture
def copied(tmp_path):
    """A case's files, in a folder that a test may change."""
    return lambda name: Path(shutil.copytree(CASES / name, tmp_path / name))


@pytest.fixture(scope="session")
def stan_text():
    """A Stan CSV file with these `(draw, column)` values, under a header that CmdStan wrote."""
    real = (CASES / "stan_killed" / "output_1.csv").read_text()
    header, footer = real[: real.index("lp__")], real[real.index("# \n#  Elapsed") :]

    def text(values, columns=None, *, warmup=(), finished=True, **settings):
        columns = columns or [f"x.{at + 1}" for at in range(np.shape(values)[1])]
        settings = {"num_samples": len(values), "num_warmup": len(warmup) or 100} | settings
        settings.setdefault("save_warmup", "true" if len(warmup) else "false")
        top = []
        for line in header.splitlines():
            key = line.strip("# ").partition(" =")[0]
            top.append(f"{line.partition('=')[0]}= {settings.pop(key)}" if key in settings else line)
        assert not settings

        def rows(part):
            return ["-1,0.9,0.5,3,7,0,2," + ",".join(repr(float(value)) for value in row) for row in part]

        lines = [*top, ",".join([STATISTICS, *columns]), *rows(warmup), "# Adaptation terminated", *rows(values)]
        return "\n".join(lines) + "\n" + footer * finished

    return text


@pytest.fixture
def stan_files(tmp_path, stan_text):
    """Write one file for each `(draw, column)` array, and give their paths."""

    def write(chains, stem="output", **options):
        paths = [tmp_path / f"{stem}_{number}.csv" for number in range(1, len(chains) + 1)]
        for number, (path, values) in enumerate(zip(paths, chains, strict=True), 1):
            path.write_text(stan_text(values, **({"id": number} | options)))
        return paths

    return write


@pytest.fixture
def normal():
    rng = np.random.default_rng(1)
    return lambda *shape: rng.normal(size=shape)


@pytest.fixture(scope="session")
def assert_same():
    def check(got, want):
        assert got.labels == want.labels
        np.testing.assert_array_equal(got.values, want.values)
        assert list(got.sampler) == list(want.sampler)
        for name in want.sampler:
            np.testing.assert_array_equal(got.sampler[name], want.sampler[name])
        assert (got.warmup is None) == (want.warmup is None)
        if want.warmup is not None:
            check(got.warmup, want.warmup)

    return check
