"""Where values fall along an axis, and which round values are marked on it.

Values are placed here, in float64, on a side of fixed length. So the browser's scales never change, and it never
sees a number such as 1e9 + 0.001 or 1e-300.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from decimal import Context, Decimal, localcontext
from itertools import count

import numpy as np

from bayestrouble.arrays import Floats
from bayestrouble.scales import Scale

SIDE = 10_000
PADDING = 0.04
LARGEST = float(np.finfo(np.float64).max)
MOST_DIGITS = 7  # Ticks that need more than this are written as differences from a round number.
LONGEST_CATEGORY = 28
POWERS = (1, 2, 3, 5)  # Round steps between exponents.


@dataclass(frozen=True)
class Axis:
    """An axis's name and limits. Limits left out fit the data. `ticks` names positions; `{}` marks none."""

    name: str = ""
    low: float | None = None
    high: float | None = None
    scale: Scale = Scale.LINEAR
    ticks: Mapping[float, str] | None = None
    integer: bool = False
    reverse: bool = False


class Ruler:
    """An axis fitted to data. `room` is about how many characters of tick labels fit along it."""

    def __init__(self, axis: Axis, data: Iterable[Floats], room: int, upright: bool = False) -> None:
        self.axis = axis
        self.low, self.high = _limits(axis, data)
        self.name, marked = axis.name, {}
        if axis.ticks is not None:
            marked = {at: shortened(text, LONGEST_CATEGORY) for at, text in axis.ticks.items()}
        else:
            for most in range(8, 1, -1):
                name, fewer = self._round_ticks(most)
                if marked and len(fewer) < 2:
                    break  # One tick gives no scale, so crowding is better.
                self.name, marked = name, fewer
                if sum(4 if upright else len(text) + 2 for text in marked.values()) <= room:
                    break
        places = np.rint(self.place(np.array(list(marked), float)))
        self.ticks = {int(at): text for at, text in zip(places, marked.values(), strict=True) if 0 <= at <= SIDE}

    def place(self, values: Floats) -> Floats:
        """Positions from 0 to SIDE. What lies outside stays outside, but near enough for a browser to draw."""
        with np.errstate(all="ignore"):
            share = (self.axis.scale.apply(values) / 2 - self.low / 2) / (self.high / 2 - self.low / 2)
        return SIDE * np.clip(1 - share if self.axis.reverse else share, -100, 100)

    def _round_ticks(self, most: int) -> tuple[str, dict[float, str]]:
        name, scale = self.axis.name, self.axis.scale
        with localcontext(Context(prec=40)):
            if scale is Scale.LINEAR:
                low, high = Decimal(repr(self.low)), Decimal(repr(self.high))
            else:
                low, high = (Decimal(min(max(end, -744.0), 709.7)).exp() for end in (self.low, self.high))
            if scale is Scale.LOGIT:
                low, high = low / (1 + low), high / (1 + high)
            if scale is not Scale.LINEAR and self.high - self.low > 2:
                marked = _decades(low, high, most) if scale is Scale.LOG else _odds(self.low, self.high, most)
                return name, {float(at): text for at, text in marked.items()}
            ticks = _multiples(low, high, most, self.axis.integer)
            origin = Decimal(0)
            if any(len(tick.normalize().as_tuple().digits) > MOST_DIGITS for tick in ticks):
                origin = min(ticks, key=lambda tick: len(tick.normalize().as_tuple().digits))
                name = f"{name} {'−' if origin > 0 else '+'} {_written(abs(origin))}".strip()
            plain = _is_plain(max((abs(tick - origin) for tick in ticks), default=origin))
            return name, {float(tick): _written(tick - origin, plain) for tick in ticks}


def round_ticks(low: float, high: float, most: int) -> dict[float, str]:
    """Ticks for a part of an axis."""
    ticks = _multiples(Decimal(low), Decimal(high), most, integer=False)
    return {float(tick): _written(tick, _is_plain(max(map(abs, ticks)))) for tick in ticks}


def shortened(text: str, most: int) -> str:
    """One line, cut in the middle: a label's end holds its index."""
    text = " ".join(text.split())
    return text if len(text) <= most else f"{text[: most // 2]}…{text[-((most - 1) // 2) :]}"


def _limits(axis: Axis, data: Iterable[Floats]) -> tuple[float, float]:
    given = axis.scale.apply(np.array([axis.low, axis.high], float))
    fixed = np.isfinite(given)
    values = np.concatenate([given, *(axis.scale.apply(part).ravel() for part in data)])
    values = values[np.isfinite(values)]
    if not values.size:
        return 0.0, 1.0
    low, high = map(float, np.where(fixed, given, [values.min(), values.max()]))
    if high / 2 - low / 2 <= math.ulp(low):
        reach = max(abs(low) / 10 if abs(low) > 1e-307 else 1.0, axis.integer)
        return max(low - reach * bool(not fixed[0] or fixed[1]), -LARGEST), min(low + reach, LARGEST)
    pad = (high / 2 - low / 2) * 2 * PADDING if high / 2 - low / 2 < LARGEST / 2 else 0.0
    return low if fixed[0] else max(low - pad, -LARGEST), high if fixed[1] else min(high + pad, LARGEST)


def _multiples(
    low: Decimal, high: Decimal, most: int, integer: bool, leads: Iterable[int] = (1, 2, 5)
) -> list[Decimal]:
    """The multiples of the least 1, 2 or 5 × 10ⁿ that gives at most `most` of them."""
    power = ((high - low) / most).adjusted()
    steps = (Decimal(lead).scaleb(n) for n in count(max(power, 0) if integer else power) for lead in leads)
    step = next(step for step in steps if math.floor(high / step) - math.ceil(low / step) < most)
    return [step * n for n in range(math.ceil(low / step), math.floor(high / step) + 1)]


def _decades(low: Decimal, high: Decimal, most: int) -> dict[Decimal, str]:
    powers = range(low.adjusted(), high.adjusted() + 1)
    for leads in ((1, 2, 5), (1, 3), (1,)):
        ticks = [tick for n in powers for lead in leads if low <= (tick := Decimal(lead).scaleb(n)) <= high]
        if len(ticks) <= most:
            break
    else:
        ticks = [Decimal(1).scaleb(int(n)) for n in _multiples(low.log10(), high.log10(), most, True, POWERS)]
    plain = all(map(_is_plain, ticks))
    return {tick: _written(tick, plain or tick == 1) for tick in ticks}


def _odds(low: float, high: float, most: int) -> dict[Decimal, str]:
    """Probabilities such as 0.01, 0.1, 0.5, 0.9, which lie about evenly on a logit axis."""
    bottom, top = (Decimal(end / math.log(10)) for end in (low, high))
    marked = {}
    for n in map(int, _multiples(bottom, top, most, True, POWERS)):
        tail = Decimal(1).scaleb(-abs(n)) if n else Decimal("0.5")
        marked[tail if n <= 0 else 1 - tail] = (
            _written(tail) if n <= 0 else _written(1 - tail) if n <= 4 else f"1−{_written(tail)}"
        )
    return marked


def _is_plain(size: Decimal) -> bool:
    return not size or -4 <= size.adjusted() < 6


def _written(value: Decimal, plain: bool | None = None) -> str:
    value = value.normalize()
    if not value:
        return "0"
    if plain is None:
        plain = _is_plain(value) or len(f"{value:f}") <= len(f"{value:e}")
    return (f"{value:,f}" if plain else f"{value:e}".replace("e+", "e")).replace("-", "−")
