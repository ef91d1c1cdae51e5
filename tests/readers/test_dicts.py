import numpy as np
import pandas as pd
import pytest
import xarray as xr

from bayestrouble import InputError
from bayestrouble.readers import read


def test_labels_count_from_zero_and_a_key_with_an_index_stands(normal):
    w, b = normal(2, 30, 2, 3), normal(2, 30, 2)
    draws = read({"W": w, "b[2]": b[..., 1], "b[1]": b[..., 0], "z": b[..., 0] + 1j * b[..., 1]})
    assert draws.labels[:2] + draws.labels[-4:] == ("W[0,0]", "W[0,1]", "b[2]", "b[1]", "z[real]", "z[imag]")
    np.testing.assert_array_equal(draws["W[1,2]"], w[:, :, 1, 2])
    for name, want in {"W": w, "b": b, "z": b}.items():
        np.testing.assert_array_equal(draws[name], want)


@pytest.mark.parametrize(
    "wrap", [lambda x: {"a": x, "lp__": x}, pd.DataFrame, xr.Dataset], ids=["dict", "frame", "xarray"]
)
def test_the_users_arrays_are_neither_shared_nor_frozen(normal, wrap):
    x = normal(1, 30)
    if wrap is pd.DataFrame:
        source = pd.DataFrame({"a": x[0], "lp__": x[0]}, copy=False)
    elif wrap is xr.Dataset:
        group = xr.Dataset({"lp": (("chain", "draw"), x)})
        source = xr.DataTree.from_dict({"posterior": group, "sample_stats": group, "observed_data": group})
    else:
        source = wrap(x)
    draws = read(source)
    assert x.flags.writeable
    assert not any(np.shares_memory(x, kept) for kept in (draws.values, draws["lp__"], *draws.run.observed.values()))


def test_statistics_are_kept_apart_and_survive_include(normal):
    flags = normal(2, 30) > 1
    draws = read({"a": normal(2, 30), "b": normal(2, 30), "diverging": flags, "energy__": normal(2, 30)}, include="a")
    assert draws.labels == ("a",)
    assert list(draws.sampler) == ["divergent__", "energy__"]
    np.testing.assert_array_equal(draws.divergent, flags)


def test_flat_arrays_are_one_chain(normal):
    assert read({"mu": normal(500), "theta": normal(500, 8)})["theta"].shape == (1, 500, 8)


def test_masked_values_are_missing():
    assert np.isnan(read({"a": np.ma.masked_equal([[1, 2, 3]], 2)})["a"]).tolist() == [[False, True, False]]


def test_identical_chains_are_noted(normal):
    assert "Chains 1 and 2 are identical" in read({"a": np.tile(normal(50), (2, 1))}).run.notes[0]
    assert read({"a": np.ones((2, 50))}).run.notes == ()


@pytest.mark.parametrize("shape", [(100, 4), (100, 1000), (512, 128), (1, 1)])
def test_many_or_short_chains_are_not_taken_for_transposed(normal, shape):
    assert read({"a": normal(*shape)}).shape == shape


def test_a_list_holds_one_dict_per_chain(normal):
    values = normal(3, 40)
    np.testing.assert_array_equal(read([{"a": chain} for chain in values])["a"], values)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ({"a": np.zeros((1000, 4))}, "1,000 chains of 4 draws, and looks transposed"),
        ({}, "no variables"),
        ({"a": 1.0}, "single value"),
        ({1: [[1.0]]}, "keys must be"),
        ({"a": [[1, 2], [3]]}, "chains of one length"),
        ({"a": [["x", "y"]]}, "does not hold numbers"),
        ({"a": np.zeros((2, 0))}, "no draws"),
        ({"a": np.zeros((2, 9)), "b": np.zeros((2, 8))}, r"'a' has \(chain, draw\) = \(2, 9\), but 'b' has \(2, 8\)"),
        ({"a": np.zeros((4, 90)), "step": np.zeros(4)}, "same .chain, draw. axes"),
        ({"a": np.zeros((2, 9, 1)), "a[0]": np.zeros((2, 9))}, "both called"),
        ({"lp__": np.zeros((2, 9))}, "no variables"),
        ({"a": np.broadcast_to(0.0, (4, 10**9, 10**4))}, "more than this machine's memory"),
        ({"a": np.broadcast_to(0.0, (1, 9, 10**9))}, "the limit is 5,000,000"),
        ({"probs": [0.5, 0.5], "support": [0, 1]}, "histogram"),
        (np.zeros((4, 100)), "Give it a name"),
        (None, "NoneType cannot be loaded"),
        ([], "empty"),
    ],
)
def test_bad_input_gets_its_cause(source, cause):
    with pytest.raises(InputError, match=cause):
        read(source)
