"""The summary's headings and numbers, as a reader should see them."""

from collections.abc import Mapping

import numpy as np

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
    value, sd = float(columns[key][at]), float(columns["sd"][at])
    if np.isnan(value):
        return "n/a"
    if key == "rhat":
        return rhat_text(value)
    if key.startswith("ess"):
        return f"{np.floor(value):.0f}"
    digits = 3
    if key in ("mean", "median", "q5", "q95") and 0 < sd < abs(value) < np.inf:  # A location has to show its sd.
        digits = int(np.clip(2 + np.log10(abs(value)) - np.log10(sd), 3, 15))
    mantissa, _, power = f"{value:#.{digits}g}".partition("e")
    return (mantissa.rstrip(".") + (f"e{int(power)}" if power else "") if value else "0").replace("-", "−")
