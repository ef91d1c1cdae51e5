import numpy as np
import pandas as pd
import pytest
from scipy import stats

import bayestrouble as bt
from bayestrouble.workflow.identity import digest

CELL = """
import numpy as np
class Settings:
    def __init__(self): self.draws = {draws}
    def scale(self): return {scale}
SETTINGS = Settings()
def inner(y): return np.{function}(y) if y in {{"a", "b", "c"}} else inner(y)
def fit(y, seed, chains={chains}):  # {comment}
    return [inner(y) * SETTINGS.scale() + VALUE for _ in range(SETTINGS.draws)]
"""


def defined(value=0, **changes):
    """The digest of `fit` as a notebook would define it."""
    namespace = {"__name__": "__main__", "VALUE": value}
    exec(CELL.format(**{"draws": 5, "scale": 1, "function": "exp", "chains": 4, "comment": "", **changes}), namespace)
    return digest(namespace["fit"])


def test_running_the_cell_again_or_changing_a_comment_keeps_the_digest():
    assert defined() == defined(comment="faster now\n")


@pytest.mark.parametrize("change", [{"draws": 6}, {"scale": 2}, {"function": "log"}, {"chains": 2}])
def test_any_change_to_what_a_function_uses_changes_the_digest(change):
    assert defined() != defined(**change)


@pytest.mark.parametrize(
    "make",
    [
        lambda x: np.array([1.0, x]),
        lambda x: {"iter": [x]},
        lambda x: pd.DataFrame({"a": ["one"], "b": [x]}),
        lambda x: stats.norm(0, x),
        lambda x: bt.Model(f"parameters {{ real a; }} model {{ a ~ normal(0, {x}); }}"),
    ],
)
def test_values_count_by_their_content(make):
    assert defined(make(1)) == defined(make(1)) != defined(make(2))


def test_a_stan_file_counts_by_its_content(tmp_path):
    (path := tmp_path / "model.stan").write_text("// one")
    before = defined(str(path))
    path.write_text("// two")
    assert defined(str(path)) != before
