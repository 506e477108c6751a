"""Making a new value one that its column can hold."""

from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context
from functools import cache
from typing import Any

import numpy as np
import polars as pl

from farout._arrays import Floats

# A float holds every whole number up to this one.
FLOAT_WHOLE = 2**53
_MOST_DECIMALS = 12
_FLOAT = np.dtype(np.float64)


def decimals_in(values: Floats) -> int | None:
    """The decimals that a column is rounded to; None if it is not rounded."""
    values = values[np.isfinite(values)]
    return next((d for d in range(_MOST_DECIMALS + 1) if (np.round(values, d) == values).all()), None)


def _rounded(value: float, significant: int, direction: float) -> float:
    rounding = ROUND_CEILING if direction > 0 else ROUND_FLOOR if direction < 0 else ROUND_HALF_EVEN
    return float(Context(significant, rounding).create_decimal(repr(value)))


@cache
def _numpy_type(dtype: pl.DataType) -> np.dtype[Any]:
    return pl.Series(dtype=dtype).to_numpy().dtype


@dataclass(frozen=True)
class Precision:
    decimals: int | None = None
    dtype: np.dtype[Any] = _FLOAT
    # For a column in scientific notation, the significant digits that it shows.
    significant: int | None = None

    @classmethod
    def of(cls, dtype: np.dtype[Any] | pl.DataType) -> "Precision | None":
        if isinstance(dtype, np.dtype):
            return cls(None if dtype.kind == "f" else 0, dtype)
        if dtype.is_decimal() or dtype in (pl.Int128, pl.UInt128):
            return cls(getattr(dtype, "scale", 0))
        return cls.of(_numpy_type(dtype)) if dtype.is_numeric() else None

    def fit(self, values: Floats, direction: Floats) -> Floats:
        """The nearest values that fit, but never below them where `direction` is positive, nor above where negative."""
        if self.significant:
            cells = zip(values.tolist(), np.broadcast_to(direction, values.shape).tolist(), strict=True)
            return np.array([_rounded(value, self.significant, way) for value, way in cells], np.float64)
        if self.decimals is None:
            held = values.astype(self.dtype)
            wrong_side = (held - values) * direction < 0
            stepped = np.nextafter(held, np.copysign(np.inf, direction).astype(self.dtype))
            return np.where(wrong_side, stepped, held).astype(np.float64)
        held = np.round(values, self.decimals)
        stepped = np.round(held + np.sign(direction) * 10.0**-self.decimals, self.decimals)
        held = np.where((held - values) * direction < 0, stepped, held) + 0.0
        if self.dtype.kind in "iu":
            return np.clip(held, np.iinfo(self.dtype).min, np.floor(np.nextafter(np.iinfo(self.dtype).max + 1.0, 0)))
        return held
