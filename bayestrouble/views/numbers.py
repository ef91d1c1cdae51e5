"""The summary's headings and numbers, as a reader should see them."""

import math
from collections.abc import Mapping
from functools import lru_cache

from bayestrouble.arrays import Floats
from bayestrouble.diagnosis.checks import rhat_text

TITLES = {
    "rhat": "R-hat",
    "ess_bulk": "Bulk ESS",
    "ess_tail": "Tail ESS",
    "mcse_mean": "MCSE mean",
    "mcse_sd": "MCSE sd",
    "mean": "Mean",
    "sd": "SD",
    "median": "Median",
    "mad": "MAD",
    "q5": "5%",
    "q95": "95%",
}


def number(key: str, columns: Mapping[str, Floats], at: int) -> str:
    return _worded(key, float(columns[key][at]), float(columns["sd"][at]))


@lru_cache(maxsize=2048)  # A slider redraws the same fitted numbers at every move.
def _worded(key: str, value: float, sd: float) -> str:
    if math.isnan(value):
        return "n/a"
    if key == "rhat":
        return rhat_text(value)
    if key.startswith("ess"):
        return str(math.floor(value))
    digits = 3
    if key in ("mean", "median", "q5", "q95") and 0 < sd < abs(value) < math.inf:  # A location has to show its sd.
        digits = min(max(int(2 + math.log10(abs(value)) - math.log10(sd)), 3), 15)
    mantissa, _, power = f"{value:#.{digits}g}".partition("e")
    return (mantissa.rstrip(".") + (f"e{int(power)}" if power else "") if value else "0").replace("-", "−")
