"""Whole numbers with more digits than a float holds, which are measured from a round number just below them."""

import numpy as np
import polars as pl

from farout._arrays import Array, Floats
from farout._io.cells.precision import FLOAT_WHOLE

# With a wider spread than this, the digits that a float loses do not matter.
_NARROW = 10**7
_GLANCE = 200


def _whole_numbers(cells: Array | pl.Series) -> pl.Series:
    """Null where a cell is no exact whole number."""
    column = pl.Series(cells)
    if column.dtype.is_float():
        return pl.repeat(None, len(column), dtype=pl.Int64, eager=True)
    return (column.str.strip_chars() if column.dtype == pl.String else column).cast(pl.Int64, strict=False)


def find_origin(cells: Array | pl.Series, values: Array) -> int:
    """0 for all but such a column."""
    if not (np.abs(values[:_GLANCE].astype(np.float64)) > FLOAT_WHOLE).any():
        return 0
    ordered = _whole_numbers(cells[:_GLANCE]).drop_nulls().sort().to_list()
    if len(set(ordered)) < 2:
        return 0
    low, high = ordered[len(ordered) // 4], ordered[-1 - len(ordered) // 4]
    if abs(low) <= FLOAT_WHOLE or high - low > _NARROW:
        return 0
    step = 10 ** (len(str(high - low)) + 3)
    return low // step * step


def counted_from(origin: int, cells: Array | pl.Series, values: Array) -> Floats:
    exact = (_whole_numbers(cells).cast(pl.Int128) - pl.Series([origin], dtype=pl.Int128)).cast(pl.Float64).to_numpy()
    return np.where(np.isnan(exact), values - float(origin), exact)
