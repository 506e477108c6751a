"""A chart as plain data. Each chart is described once, then drawn by matplotlib or as SVG."""

import math
import sys
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from farout._arrays import Array, Floats
from farout._wording import beside, number

# Bars take edges for x. A line breaks at NaN. An area is a closed outline. Ghosts are rows flagged elsewhere.
Shape = Literal["bars", "line", "area", "dots"]
Role = Literal["bulk", "curve", "guide", "limit", "flag", "ghost"]

# For a time axis of more than so many days, NumPy's unit for the ticks.
_TIME_UNITS = [(2_000, "Y"), (150, "M"), (4, "D")]
_TIME_STEPS = 6
# With less around its values, the step between the ticks of an axis could round to 0.
_LEAST_ROOM = 1e-307


@dataclass(frozen=True)
class Axis:
    label: str
    low: float
    high: float
    ticks: list[tuple[float, str]]

    @classmethod
    def over(cls, label: str, low: float, high: float, pad: float = 0.04, most: int = 5) -> "Axis":
        if not (math.isfinite(low) and math.isfinite(high)):
            low, high = -1.0, 1.0
        room = (high - low) * pad if high - low > 1e-13 * abs(high) else abs(high) * 0.05 or 1.0
        room = max(room, _LEAST_ROOM)
        low, high = max(low - room, -sys.float_info.max), min(high + room, sys.float_info.max)
        if not math.isfinite(high - low):
            # No float is as large as this span, so the axis shows its middle.
            low, high = -sys.float_info.max / 4, sys.float_info.max / 4
        return cls(label, low, high, _ticks(low, high, most))

    def holds(self, values: Array) -> Array:
        return (values >= self.low) & (values <= self.high)

    def pinned(self, values: Floats) -> Floats:
        """Values past either end come to rest just inside it."""
        inset = 0.015 * (self.high - self.low)
        return np.clip(values, self.low + inset, self.high - inset)


def _ticks(low: float, high: float, most: int) -> list[tuple[float, str]]:
    unit = 10.0 ** math.floor(math.log10((high - low) / most))
    step = next(unit * factor for factor in (1, 2, 2.5, 5, 10) if (high - low) / (unit * factor) <= most)
    values = [step * place for place in range(math.ceil(low / step), math.floor(high / step) + 1)]
    for size, suffix in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if 1e4 <= max(-low, high) < 1e12 and step >= size / (1 if suffix == "k" else 10):
            return [(value, number(value / size, 6) + suffix if value else "0") for value in values]
    labels = [beside(value, value + step) for value in values]
    thin = 2 if max(map(len, labels)) > 8 and len(values) > 3 else 1
    return list(zip(values, labels, strict=True))[::thin]


def time_ticks(low: float, high: float) -> list[tuple[float, str]]:
    """Ticks between two times, in seconds from 1970. NumPy's dates, unlike Python's, reach any year on any system."""
    days = (high - low) / 86_400
    unit = next((unit for least, unit in _TIME_UNITS if days > least), "m")
    first, last = (np.datetime64(int(end), "s").astype(f"datetime64[{unit}]") for end in (low, high))
    moments = np.arange(first + 1, last + 1, max((last - first).astype(int) // _TIME_STEPS, 1))
    labels = np.datetime_as_string(moments).tolist()
    if unit == "m":
        labels = [label[-len("MM-DDThh:mm") :].replace("T", " ") for label in labels]
    seconds = moments.astype("datetime64[s]").astype(np.int64).tolist()
    return list(zip(seconds, labels, strict=True))


@dataclass(frozen=True)
class Mark:
    shape: Shape
    role: Role
    x: Floats
    y: Floats
    label: str = ""


@dataclass(frozen=True)
class Far:
    """Points past the axes, drawn as arrowheads on the edge. `heading` is one of < > ^ v."""

    role: Role
    heading: str
    x: Floats
    y: Floats


@dataclass
class Chart:
    title: str
    x: Axis
    y: Axis
    marks: list[Mark] = field(default_factory=list)
    far: list[Far] = field(default_factory=list)
    # Short texts for the top left and top right corners.
    corners: tuple[str, str] = ("", "")

    def add(self, shape: Shape, role: Role, x: Array | list[float], y: Array | list[float], label: str = "") -> None:
        self.marks.append(Mark(shape, role, np.asarray(x, np.float64), np.asarray(y, np.float64), label))

    def rule(self, axis: str, *values: float, label: str = "limit") -> None:
        """Lines across the chart, at those values on this axis that are in view."""
        along, across = (self.x, self.y) if axis == "x" else (self.y, self.x)
        for value in (value for value in values if along.low <= value <= along.high):
            ends = [float(value)] * 2, [across.low, across.high]
            self.add("line", "limit", *(ends if axis == "x" else ends[::-1]), label)

    def points(self, role: Role, x: Floats, y: Floats, label: str = "") -> None:
        known = ~(np.isnan(x) | np.isnan(y))
        x, y = x[known], y[known]
        if (inside := self.x.holds(x) & self.y.holds(y)).any():
            self.add("dots", role, x[inside], y[inside], label)
        sides = {">": x > self.x.high, "<": x < self.x.low}
        sides |= {"^": (y > self.y.high) & self.x.holds(x), "v": (y < self.y.low) & self.x.holds(x)}
        self.far += [
            Far(role, heading, self.x.pinned(x[past]), self.y.pinned(y[past]))
            for heading, past in sides.items()
            if past.any()
        ]
