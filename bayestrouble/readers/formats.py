"""Tell a file's format from its first bytes."""

import re
from enum import Enum
from pathlib import Path


class Format(Enum):
    STAN = "Stan CSV"
    NETCDF = "netCDF"
    NPZ = "npz"
    CODA_INDEX = "CODA index"
    CODA_CHAIN = "CODA chain"
    WEBPPL = "WebPPL samples"
    TABLE = "a table with a chain column"
    # Read when named, but in a folder these are as likely to be data.
    PLAIN_TABLE = "a table"
    OTHER_JSON = "JSON"


_STAN = re.compile(rb'"?#\s*(stan_version_major|(Samples?|Point Estimate) [Gg]enerated by Stan|model ?=)')
_STAN_COLUMNS = re.compile(rb'(?:#[^\n]*\n)*+"?(lp__"?,"?(accept_stat|log_p|lp_approx)__|lp_approx__|log_p__)')


def format_of(path: Path, opening: bytes) -> Format | None:
    text = opening.removeprefix(b"\xef\xbb\xbf").lstrip()
    if _STAN.match(text) or _STAN_COLUMNS.match(text):
        return Format.STAN
    return None
