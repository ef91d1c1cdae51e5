"""netCDF-4 files with ArviZ's groups."""

from contextlib import ExitStack
from pathlib import Path

import h5py
import xarray as xr

from bayestrouble.draws import Draws
from bayestrouble.errors import InputError
from bayestrouble.readers.choice import Choice
from bayestrouble.readers.limits import check_expansion
from bayestrouble.readers.trees import from_groups

_GROUPS = ("posterior", "sample_stats", "posterior_predictive", "log_likelihood", "observed_data")
# What HDF5 and xarray raise on damaged bytes.
_DAMAGE = (OSError, ValueError, LookupError, RuntimeError, TypeError, AttributeError, OverflowError, SystemError)


def read_netcdf(path: Path, choice: Choice) -> Draws:
    with path.open("rb") as file:
        if file.read(4) != b"\x89HDF":
            raise InputError(f"{path} is a gzipped netCDF file. Unpack it first.")
    try:
        names = _checked_groups(path)
        with ExitStack() as stack:
            groups = {name: stack.enter_context(_opened(path, name)) for name in ("", *names) if _is_read(name)}
            unread = {name: xr.Dataset() for name in names}
            return from_groups(str(path), unread | groups, choice)
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"{path} is damaged, cut short or not netCDF ({error}).") from error


def _is_read(group: str) -> bool:
    return not group or group.removeprefix("warmup_") in _GROUPS


def _opened(path: Path, group: str) -> xr.Dataset:
    return xr.open_dataset(path, engine="h5netcdf", group=group or None, cache=False, phony_dims="sort")


def _checked_groups(path: Path) -> list[str]:
    """The groups' names. xarray reads coordinates as it opens a group, so sizes are checked here first."""
    with h5py.File(path, "r") as file:
        links: list[tuple[str, object]] = []
        file.visititems_links(lambda name, link: links.append((name, link)))
        claimed = 0
        for name, link in links:
            item = file[name] if isinstance(link, h5py.HardLink) else None
            if item is None or (isinstance(item, h5py.Dataset) and (item.external or item.is_virtual)):
                raise InputError(f"In {path}, {name} points to data elsewhere, which is never followed.")
            claimed += item.nbytes if isinstance(item, h5py.Dataset) else 0
        check_expansion(str(path), path.stat().st_size, claimed)
        return [name for name, item in file.items() if isinstance(item, h5py.Group)]
