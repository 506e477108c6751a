"""Tables that are already in memory. Each library's own types go in, and come out again."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from farout._errors import FaroutError
from farout._io.frames.base import Frame
from farout._io.frames.plain import ArrayFrame, PlainFrame
from farout._io.frames.polars_frame import PolarsFrame

__all__ = ["Frame", "open_frame"]


def open_frame(table: Any) -> Frame:
    bases = (kind for kind in type(table).__mro__ if kind.__name__ in ("NDFrame", "_Tabular"))
    library = next((kind.__module__.split(".")[0] for kind in bases), "")
    if isinstance(table, pl.DataFrame | pl.Series):
        return PolarsFrame(table)
    if library == "pandas":
        from farout._io.frames.pandas_frame import PandasFrame

        return PandasFrame(table)
    if library == "pyarrow":
        from farout._io.frames.arrow_frame import ArrowFrame

        return ArrowFrame(table)
    if isinstance(table, np.ndarray):
        if table.ndim not in (1, 2):
            raise FaroutError(
                f"An array must have one or two dimensions, not {table.ndim}. Reshape it to rows by columns."
            )
        return ArrayFrame(table) if table.dtype.kind in "iuf" else PlainFrame(table)
    if hasattr(table, "__array__"):
        return open_frame(np.asarray(table))
    if isinstance(table, Mapping | list | tuple | range):
        return PlainFrame(table)
    raise FaroutError(
        f"farout cannot read a {type(table).__name__}. Pass a path, a pandas, Polars, PyArrow or Spark table, "
        "a NumPy array, a list or a dict of lists."
    )
