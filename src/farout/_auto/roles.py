"""What a column is, told from its values and its name."""

import numpy as np

from farout import _tuning as tuning
from farout._arrays import Floats
from farout._auto.names import names_a_measure, names_an_identifier
from farout._schema import Role
from farout._stats.levels import Levels


def role(name: str, levels: Levels, in_row_order: Floats, rows: int, is_chosen: bool) -> tuple[Role, str]:
    """And why it is not checked, if so. `levels` come from a sample of a table with `rows` rows."""
    values, total = levels.values, levels.total
    if len(values) < 2:
        return Role.MEASUREMENT, "one value besides its codes" if len(values) else ""
    all_common = levels.counts.min() > max(tuning.FLAG_ROWS, tuning.FLAG_SHARE * total)
    if len(values) == 2 and (values.tolist() == [0, 1] or all_common):
        return Role.LEVELS, "a flag with two values"
    if levels.counts[values != np.rint(values)].sum() > tuning.STRAY_FRACTIONS * total:
        return Role.MEASUREMENT, ""
    # A user who asks for a column knows better than its name.
    if not is_chosen and names_an_identifier(name, float(levels.at(total / 2))):
        return Role.ID, "an identifier (by its name)"
    if not names_a_measure(name):
        if _are_dates(levels):
            return Role.DATE, "dates written as numbers"
        if _is_year(levels):
            return Role.YEAR, ""
        if kind := _kind_of_identifier(levels, in_row_order, rows):
            return Role.ID, f"an identifier ({kind})"
    if len(values) <= min(tuning.CATEGORY_LEVELS, total / tuning.ROWS_PER_LEVEL):
        return Role.LEVELS, ""
    return Role.COUNT if np.isin([1, 2], np.abs(values)).all() else Role.MEASUREMENT, ""


def _kind_of_identifier(levels: Levels, in_row_order: Floats, rows: int) -> str | None:
    values, total = levels.values, levels.total
    if total < tuning.LEAST_ID_ROWS or not levels.is_whole():
        return None
    low, high = levels.at(np.array([0.25, 0.75]) * total)
    least = tuning.PREFIXED_ID if high - low < tuning.PREFIX_SHARE * low else tuning.WIDE_ID
    if values[0] >= least and len(f"{values[0]:.0f}") == len(f"{values[-1]:.0f}"):
        return "long whole numbers of one length"
    if len(values) < total:
        return None
    span, steps = values[-1] - values[0], np.diff(in_row_order[~np.isnan(in_row_order)])
    in_order = (steps > 0).all() or (steps < 0).all()
    if span < rows * (tuning.ORDERED_ID_SPAN if in_order else tuning.SHUFFLED_ID_SPAN):
        return "a running number"
    iqr = values[3 * total // 4] - values[total // 4]
    if total >= tuning.LONG_ID_ROWS and values[0] >= tuning.LONG_ID and span < tuning.LONG_ID_IQRS * iqr:
        return "long whole numbers, all different"
    return None


def _are_dates(levels: Levels) -> bool:
    """Such as 20240131."""
    first, last = levels.values[[0, -1]] / 10_000
    if not tuning.FIRST_YEAR < first <= last < tuning.LAST_YEAR or not levels.is_whole():
        return False
    month, day = np.divmod(levels.values % 10_000, 100)
    return bool(((month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)).all())


def _is_year(levels: Levels) -> bool:
    low, high = central(levels)
    return low >= tuning.FIRST_YEAR and tuning.RECENT_YEAR <= high <= tuning.LAST_YEAR


def central(levels: Levels) -> tuple[float, float]:
    """The lowest and highest value once each end is trimmed, by at least one value if there are three."""
    outer = max(int(tuning.YEAR_TRIM * levels.total), 1) if levels.total > 2 else 0
    low, high = levels.at(np.array([outer, levels.total - 1 - outer]))
    return float(low), float(high)
