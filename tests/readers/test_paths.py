import gzip
import io
import pickle
import zipfile

import h5py
import numpy as np
import pytest

from bayestrouble import InputError
from bayestrouble.readers import files, limits, read
from bayestrouble.readers.saving import to_netcdf


def test_a_samplers_own_output_goes_before_other_files_in_its_folder(copied, assert_same):
    folder = copied("stan_arrays")
    draws = read(folder)
    to_netcdf(draws.window([0], 5), None, folder / "part.nc")
    (folder / "shops.csv").write_text("chain,sales\n1,5\n1,6\n")
    (folder / "._output_1.csv").write_bytes(b"\0\5\x16\7")
    assert_same(read(folder), draws)


def test_a_damaged_chain_in_a_folder_is_not_passed_over(copied):
    folder = copied("stan_arrays")
    (folder / "output_3.csv").write_bytes(b"\0" * 4096)
    with pytest.raises(InputError, match=r"output_3\.csv is not in a format"):
        read(folder)


def test_files_of_one_chain_each_are_joined_but_whole_fits_are_not(normal, tmp_path):
    values = normal(2, 30)
    for number in (0, 1):
        np.savez(tmp_path / f"chain{number}.npz", a=values[number], seed=number)
        np.savez(tmp_path / f"fit{number}.npz", a=normal(2, 30))
    np.testing.assert_array_equal(read(tmp_path / "chain*")["a"], values)
    with pytest.raises(InputError, match="different runs"):
        read(tmp_path / "fit*")


def test_a_folder_with_brackets_in_its_name_is_not_a_pattern(copied, tmp_path):
    assert read(copied("stan_arrays").rename(tmp_path / "run [2]")).n_chains == 2


@pytest.mark.parametrize(
    ("name", "cause"),
    [("stan_killed/output1.csv", r"Did you mean .*output_1\.csv"), ("*.xyz", "No file fits"), (".", "only folders")],
)
def test_a_path_to_nothing_says_so(cases, name, cause):
    with pytest.raises(InputError, match=cause):
        read(cases / name)


def test_formats_are_not_mixed(cases):
    with pytest.raises(InputError, match=r"is Stan CSV and .* is npz"):
        read([cases / "stan_killed/output_1.csv", cases / "npz_arrays/draws.npz"])


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "is empty"),
        (pickle.dumps({"a": 1}), "is a pickle"),
        (gzip.compress(b"X\n\0\0\0\3"), "R data file"),
        (".chain,a\n1,2\n".encode("utf-16"), "UTF-16"),
        (b"\x1f\x8b\x08" + b"\xff" * 50, "gzip"),
    ],
)
def test_other_files_get_advice(tmp_path, data, cause):
    (tmp_path / "fit").write_bytes(data)
    with pytest.raises(InputError, match=cause):
        read(tmp_path / "fit")


def test_objects_in_an_npz_are_never_unpickled(tmp_path, normal):
    class Marks:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    np.savez(tmp_path / "a.npz", a=normal(2, 9), b=np.array([[Marks()]]))
    assert read(tmp_path / "a.npz").labels == ("a",)
    assert not (tmp_path / "ran").exists()


def test_an_npz_that_claims_a_giant_shape_is_refused(tmp_path):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f8", "fortran_order": False, "shape": (4, 10**8)})
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as archive:
        archive.writestr("a.npy", header.getvalue())
    with pytest.raises(InputError, match="claims the shape"):
        read(tmp_path / "a.npz")


def test_netcdf_that_claims_a_giant_array_or_points_elsewhere_is_refused(tmp_path):
    with h5py.File(tmp_path / "giant.nc", "w") as file:
        file.create_dataset("posterior/draw", (10**12,), "i8", chunks=(1000,))
    with h5py.File(tmp_path / "linked.nc", "w") as file:
        file["posterior"] = h5py.ExternalLink("giant.nc", "posterior")
    with pytest.raises(InputError, match="expands to over 200 times"):
        read(tmp_path / "giant.nc")
    with pytest.raises(InputError, match="points to data elsewhere"):
        read(tmp_path / "linked.nc")


@pytest.mark.parametrize("start", [b"lp__,accept_stat__\n", b".chain,a\n1,2\n", b'[{"value": '])
def test_a_file_that_expands_without_end_is_refused(tmp_path, start, monkeypatch):
    monkeypatch.setattr(limits, "FREE_EXPANSION_BYTES", 2**22)
    (tmp_path / "a.gz").write_bytes(gzip.compress(start) + gzip.compress(b"1,2\n" * 2**18) * 2000)
    with pytest.raises(InputError, match="expands to over"):
        read(tmp_path / "a.gz")


def test_a_line_without_end_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_LINE_BYTES", 2**20)
    (tmp_path / "a.csv").write_bytes(b"x" * 2**21)
    with pytest.raises(InputError, match="line longer than the limit"):
        read(tmp_path / "a.csv")
