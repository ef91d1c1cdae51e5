"""Axis scales, and the float32 form of a quantity that Python and the browser both select on."""

from dataclasses import dataclass
from enum import StrEnum
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from bayestrouble.arrays import Floats

Scaled = TypeVar("Scaled", float, Floats)


class Scale(StrEnum):
    LINEAR = "linear"
    LOG = "log"
    LOGIT = "logit"
    RANK = "rank"

    def apply(self, values: Floats) -> Floats:
        """The values on this scale. Those outside its domain become infinite or NaN."""
        with np.errstate(all="ignore"):
            if self is Scale.LOG:
                return np.log(values)
            if self is Scale.LOGIT:
                return np.log(values) - np.log1p(-values)
        if self is Scale.RANK:
            ordered = np.sort(values[~np.isnan(values)])
            twice_rank = np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right")
            return np.where(np.isnan(values), np.nan, twice_rank / (2 * max(len(ordered), 1)))
        return values


def scales_for(values: Floats) -> list[Scale]:
    """The scales that can show these values. A value right on a bound is drawn at the axis's end."""
    finite = values[np.isfinite(values)]
    scales = [Scale.LINEAR]
    if finite.size and finite.min() >= 0:
        scales += [Scale.LOG] if finite.max() > 0 else []
        scales += [Scale.LOGIT] if finite.max() <= 1 and ((finite > 0) & (finite < 1)).any() else []
    return scales


@dataclass(frozen=True, eq=False)
class Projection:
    """A quantity on a scale, as `(value - centre) / unit` in float32, which keeps 1e9 ± 0.001 and 1e-300 apart."""

    points: NDArray[np.float32]
    centre: float
    unit: float

    def place(self, value: Scaled) -> Scaled:
        return (value - self.centre) / self.unit


def project(values: Floats, scale: Scale) -> Projection:
    scaled = scale.apply(values)
    finite = scaled[np.isfinite(scaled)]
    if not finite.size:
        return Projection(scaled.astype(np.float32), 0.0, 1.0)
    centre = float(np.partition(finite, finite.size // 2)[finite.size // 2])
    reach = max(finite.max() / 2 - centre / 2, centre / 2 - finite.min() / 2)
    unit = float(np.ldexp(0.5, np.frexp(reach)[1])) if reach else 1.0
    with np.errstate(all="ignore"):
        return Projection(((scaled - centre) / unit).astype(np.float32), centre, unit)
