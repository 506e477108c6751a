"""A likely cause for a wrong cell, offered only where the repair lands in a range too narrow to hit by luck."""

import math
from collections.abc import Sequence

from farout._arrays import Floats
from farout._auto.codes import looks_like_code
from farout._stats.ordered import midpoint
from farout._wording import exact, number

_UNITS = {
    2.54: "inches and centimetres",
    25.4: "inches and millimetres",
    2.20462: "pounds and kilograms",
    60: "hours, minutes or seconds",
}
# The widest range, as high / low, that supports a power of ten and a change of unit.
_NARROW_FOR_TENS = 3.5
_NARROW_FOR_UNITS = 1.35


def suggest(
    column: int,
    row: Sequence[float],
    low: Sequence[float],
    high: Sequence[float],
    flagged: Sequence[bool],
    usual: Floats,
    names: list[str],
) -> str | None:
    """`low` and `high` bound the plausible values of each cell in the row, and `usual` those of each column."""
    value = row[column]

    def fits(candidate: float, place: int = column) -> bool:
        return low[place] <= candidate <= high[place]

    others = [place for place in range(len(row)) if place != column]
    for other in others:
        if flagged[other] and fits(row[other]) and fits(value, other):
            return f"swapped with {names[other]}?"
    if (
        looks_like_code(value)
        and f"{value:.12g}"[-1] != "7"
        and not usual[0, column] / 2 <= value <= 2 * usual[1, column]
    ):
        return 'a code for "missing"?'
    # Short numbers coincide too often to mean anything, above all in columns of like range.
    digits = len(f"{abs(value):.12g}".replace(".", "").strip("0"))
    for other in others:
        unlike = usual[1, other] < usual[0, column] or usual[1, column] < usual[0, other]
        if row[other] == value and not flagged[other] and digits >= (2 if unlike else 5):
            return f"same as {names[other]} in this row"
    if low[column] * high[column] <= 0 or value == 0:
        return None
    if fits(-value):
        return f"{exact(-value)} would fit: a flipped sign?"
    ratio = max(high[column] / low[column], low[column] / high[column])
    if ratio < _NARROW_FOR_TENS and value * low[column] > 0:
        power = round(math.log10(abs(value)) - math.log10(abs(midpoint(low[column], high[column]))))
        if 0 < abs(power) <= 9 and fits(value / 10.0**power):
            cause = "a slipped decimal point" if abs(power) < 3 else "another unit, or a slipped decimal point"
            return f"{exact(value / 10.0**power)} would fit: {cause}?"
    # A broken relation is common enough that some factor would often fit by luck.
    if ratio < _NARROW_FOR_UNITS and not usual[0, column] / 1.5 < value < 1.5 * usual[1, column]:
        for factor, units in _UNITS.items():
            for repaired in (value * factor, value / factor):
                if fits(repaired):
                    return f"{number(repaired)} would fit: a mix-up of {units}?"
    return None
