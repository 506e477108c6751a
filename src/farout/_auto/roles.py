"""What a column is, told from its values and never from its name."""

import numpy as np

from farout._arrays import Floats
from farout._stats.levels import Levels

MEASUREMENT = "measurement"
COUNT = "count"
CATEGORY = "rating, category or small count"
YEAR = "year"

_FEW_LEVELS = 20
_YEARS = 1700, 2100
_LONG_NUMBER = 1e7


def reason_to_skip(levels: Levels, in_row_order: Floats, rows: int) -> str | None:
    """`levels` come from a sample of a table with `rows` rows."""
    values, total = levels.values, levels.total
    if len(values) < 2:
        return "one value besides its codes" if len(values) else None
    if len(values) == 2 and (values.tolist() == [0, 1] or levels.counts.min() > max(2, 0.01 * total)):
        return "a flag with two values"
    if _are_dates(levels):
        return "dates written as numbers"
    if total < 10 or len(values) < total or not levels.is_whole():
        return None
    span, steps = values[-1] - values[0], np.diff(in_row_order[~np.isnan(in_row_order)])
    in_order = (steps > 0).all() or (steps < 0).all()
    if _is_year(levels):
        return None
    if span < rows * (1.5 if in_order else 1.01):
        return "an identifier (a running number)"
    # Spread evenly, so that no value could stand out anyway.
    if total >= 20 and values[0] >= _LONG_NUMBER and span < 3 * (values[3 * total // 4] - values[total // 4]):
        return "an identifier (long whole numbers, all different)"
    return None


def _are_dates(levels: Levels) -> bool:
    """Such as 20240131."""
    if not _YEARS[0] * 10_000 < levels.values[0] <= levels.values[-1] < _YEARS[1] * 10_000 or not levels.is_whole():
        return False
    month, day = np.divmod(levels.values % 10_000, 100)
    return bool(((month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)).all())


def _is_year(levels: Levels) -> bool:
    low, high = central(levels)
    return _YEARS[0] <= low and high <= _YEARS[1] and high >= 1900


def central(levels: Levels) -> tuple[float, float]:
    """The ends of the central 90% of the values, short of the outermost at least."""
    outer = max(levels.total // 20, levels.total > 2)
    low, high = levels.at(np.array([outer, levels.total - 1 - outer]))
    return float(low), float(high)


def role(levels: Levels) -> str:
    if not len(levels.values):
        return MEASUREMENT
    # One mistyped fraction does not turn a count into a measurement.
    if levels.counts[levels.values != np.rint(levels.values)].sum() > 0.002 * levels.total:
        return MEASUREMENT
    if _is_year(levels):
        return YEAR
    if len(levels.values) <= min(_FEW_LEVELS, levels.total / 3):
        return CATEGORY
    return COUNT if np.isin([1, 2], np.abs(levels.values[np.abs(levels.values) < 3])).all() else MEASUREMENT
