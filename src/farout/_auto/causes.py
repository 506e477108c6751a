"""A likely cause for a wrong cell, offered only where the repair lands in a range too narrow to hit by luck."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from farout import _tuning as tuning
from farout._arrays import Floats
from farout._auto.codes import looks_like_code
from farout._auto.names import words_of
from farout._stats.ordered import midpoint
from farout._wording import exact, number

# A factor, its units, and the words in a column's name that make them plausible.
_LENGTHS = {"height", "length", "width", "depth", "diameter", "stature", "waist", "cm", "mm", "inch", "inches"}
_UNITS = [
    (2.54, "inches and centimetres", _LENGTHS),
    (25.4, "inches and millimetres", _LENGTHS | {"rain", "rainfall", "precipitation"}),
    (2.20462, "pounds and kilograms", {"weight", "wt", "mass", "kg", "lb", "lbs", "pounds"}),
    (60, "hours, minutes or seconds", {"time", "duration", "hours", "minutes", "mins", "seconds", "secs"}),
]


class Cause(NamedTuple):
    kind: str
    # The value that it would have been, if the cause tells.
    repair: str = ""

    def __str__(self) -> str:
        return f"{self.repair} would fit: {self.kind}" if self.repair else self.kind


def plausible_ranges(usual: Floats) -> Floats:
    """With nothing else to go by, a repair should land in its column's usual range or just outside it."""
    wider = usual + tuning.REPAIR_MARGIN * np.diff(usual, axis=0) * [[-1], [1]]
    return np.where(wider * usual > 0, wider, usual)


def with_digits_swapped(values: Floats) -> Floats:
    """Along a new first axis: each value with its first two digits swapped, and with its second and third."""
    units = 10.0 ** (np.floor(np.log10(np.abs(values))) - np.arange(1, 3).reshape(2, *[1] * values.ndim))
    # The nudge keeps 0.29 from being read as 0.28999.
    pairs = np.floor(np.abs(values) / units + 1e-9) % 100
    return values + np.sign(values) * 9 * (pairs % 10 - pairs // 10) * units


def suggest(
    column: int,
    row: Sequence[float],
    low: Sequence[float],
    high: Sequence[float],
    flagged: Sequence[bool],
    usual: Floats,
    names: list[str],
) -> Cause | None:
    """`low` and `high` bound the plausible values of each cell in the row, and `usual` those of each column."""
    value, (usual_low, usual_high) = row[column], usual[:, column]

    def fits(candidate: float, place: int = column) -> bool:
        return low[place] <= candidate <= high[place]

    others = [place for place in range(len(row)) if place != column]
    for other in others:
        if flagged[other] and fits(row[other]) and fits(value, other):
            return Cause(f"swapped with {names[other]}?")
    near_usual = usual_low / tuning.UNUSUAL_FOR_CODES <= value <= tuning.UNUSUAL_FOR_CODES * usual_high
    if looks_like_code(value) and f"{value:.12g}"[-1] != "7" and not near_usual:
        return Cause('a code for "missing"?')
    digits = len(f"{abs(value):.12g}".replace(".", "").strip("0"))
    for other in others:
        unlike = usual[1, other] < usual_low or usual_high < usual[0, other]
        least_digits = tuning.UNLIKE_COPY_DIGITS if unlike else tuning.COPY_DIGITS
        if row[other] == value and not flagged[other] and digits >= least_digits:
            return Cause(f"same as {names[other]} in this row")
    if low[column] * high[column] <= 0 or value == 0:
        return None
    ratio = max(high[column] / low[column], low[column] / high[column])
    if ratio < tuning.NARROW_FOR_SIGNS and fits(-value):
        return Cause("a flipped sign?", exact(-value))
    if ratio < tuning.NARROW_FOR_TENS and value * low[column] > 0:
        power = round(math.log10(abs(value)) - math.log10(abs(midpoint(low[column], high[column]))))
        if 0 < abs(power) <= tuning.UNIT_POWERS and fits(value / 10.0**power):
            unit = "another unit, or " if abs(power) > tuning.SLIP_POWERS else ""
            return Cause(f"{unit}a slipped decimal point?", exact(value / 10.0**power))
    if ratio < tuning.NARROW_FOR_DIGITS:
        for repaired in filter(fits, with_digits_swapped(np.array(value)).tolist()):
            if abs(repaired - value) > tuning.SWAP_WIDTHS * (high[column] - low[column]):
                return Cause("two digits swapped?", exact(repaired))
    near_usual = usual_low / tuning.UNUSUAL_FOR_UNITS < value < tuning.UNUSUAL_FOR_UNITS * usual_high
    if ratio < tuning.NARROW_FOR_UNITS and not near_usual:
        for factor, units, words in _UNITS:
            for repaired in (value * factor, value / factor):
                if fits(repaired) and words.intersection(words_of(names[column])):
                    return Cause(f"a mix-up of {units}?", number(repaired))
    return None
