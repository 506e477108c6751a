"""pandas frames and series. pandas itself is never imported here: a caller who has a frame has it."""

import sys
from typing import Any

import numpy as np
import polars as pl

from farout.arrays import Array, Floats, Ints
from farout.tables.edits import kept_rows
from farout.tables.frames.base import Frame, Styles, edited_objects
from farout.tables.precision import Precision
from farout.tables.source import (
    NUMBER,
    TEXT,
    UNTYPED,
    Changes,
    Column,
    from_objects,
    unique_names,
)


def _numpy_type(dtype: Any) -> np.dtype[Any]:
    return np.dtype(getattr(dtype, "numpy_dtype", getattr(dtype, "subtype", dtype)))


class PandasFrame(Frame):
    def __init__(self, table: Any) -> None:
        self.pandas = sys.modules["pandas"]
        self.series = table if isinstance(table, self.pandas.Series) else None
        self.frame = (
            table.copy(deep=False) if self.series is None else table.to_frame("" if table.name is None else table.name)
        )
        self.names, self.rows = unique_names(self.frame.columns.tolist()), len(table)
        self.places = {name: place for place, name in enumerate(self.names)}
        dtypes = self.dtypes = self.frame.dtypes.tolist()
        self.kinds = {name: self._kind(dtype, name) for name, dtype in zip(self.names, dtypes, strict=True)}
        self.all_floats = set(dtypes) == {np.dtype(np.float64)}
        # Fetching a pandas column is slow enough that, for a short table, a copy of them all is quicker.
        if self.rows < 30_000 and self.all_floats:
            self.matrix = self.frame.to_numpy()

    def _kind(self, dtype: Any, name: str) -> str:
        if dtype.kind in "iuf" or "decimal" in str(dtype):
            return NUMBER
        if dtype == np.dtype(object):
            held = self.pandas.api.types.infer_dtype(self.frame.iloc[:10_000, self.places[name]])
            return (
                UNTYPED
                if held in ("integer", "floating", "decimal", "mixed-integer", "mixed-integer-float", "mixed")
                else TEXT
            )
        return {"b": "true or false", "M": "dates or times", "m": "dates or times", "c": "not numbers"}.get(
            dtype.kind, TEXT
        )

    def column(self, name: str) -> Column:
        column = self.frame.iloc[:, self.places[name]]
        if column.dtype.kind in "iufb" and isinstance(column.dtype, np.dtype):
            return column.to_numpy()
        if column.dtype.kind in "mM" and not hasattr(column.dtype, "pyarrow_dtype"):
            zone = getattr(column.dtype, "tz", None)
            stamps = pl.Series((column.dt.tz_convert(None) if zone else column).dt.as_unit("us").to_numpy())
            return stamps.dt.replace_time_zone("UTC") if zone else stamps
        if hasattr(column.array, "__arrow_array__") and "pyarrow" in sys.modules and not hasattr(column.dtype, "freq"):
            return pl.Series(column.array.__arrow_array__())
        if isinstance(column.dtype, self.pandas.CategoricalDtype):
            labels = pl.Series([*map(str, column.cat.categories), None], dtype=pl.String)
            return labels.gather(column.cat.codes.to_numpy().astype(np.int64) % len(labels))
        return from_objects(column.astype(object).where(column.notna(), None).tolist())

    def precision(self, name: str) -> Precision | None:
        dtype = self.dtypes[self.places[name]]
        return Precision.of(_numpy_type(dtype)) if dtype.kind in "iuf" else None

    def _edited_column(self, name: str, rows: Ints, values: Floats, style: Styles) -> Any:
        column = self.frame.iloc[:, self.places[name]]
        if column.dtype.kind not in "iuf" or isinstance(column.dtype, self.pandas.SparseDtype):
            cells = self.pandas.Series(
                edited_objects(column.to_numpy(object), rows, values, lambda: style(name)), column.index, object
            )
            if isinstance(column.dtype, self.pandas.SparseDtype) and np.isnan(values).any():
                return cells.astype(float).astype(self.pandas.SparseDtype(float, column.dtype.fill_value))
            return cells.astype("category" if isinstance(column.dtype, self.pandas.CategoricalDtype) else column.dtype)
        blank, array = np.isnan(values), column.array.copy()
        if isinstance(column.dtype, np.dtype):
            # A NumPy integer cannot be missing, so blanking makes the column the nullable integer of its size.
            array = (
                self.pandas.array(array.to_numpy()) if column.dtype.kind != "f" and blank.any() else array.to_numpy()
            )
        array[rows[~blank]] = values[~blank].astype(_numpy_type(column.dtype))
        if blank.any():
            array[rows[blank]] = np.nan if isinstance(array, np.ndarray) else None
        return array

    def _edited_cells(self, changes: Changes, style: Styles) -> Any:
        if changes.edits and self.all_floats:
            # Replacing a pandas column costs time in proportion to the frame's width.
            cells = self.frame.to_numpy(copy=True)
            for name, (rows, values) in changes.edits.items():
                cells[rows, self.places[name]] = values
            index, columns = (axis.copy() for axis in self.frame.axes)
            return self.frame._constructor(cells, index=index, columns=columns, copy=False).__finalize__(self.frame)
        # Before version 3, a shallow copy would let later edits of the result reach the input.
        frame = self.frame.copy(deep=int(self.pandas.__version__.split(".")[0]) < 3)
        for name, edit in changes.edits.items():
            column = self._edited_column(name, *edit, style)
            frame.isetitem(
                self.places[name], column.array if hasattr(column, "index") and column.dtype != object else column
            )
        return frame

    def edited(self, changes: Changes, style: Styles) -> Any:
        frame = self._edited_cells(changes, style)
        for column in changes.added if changes.added is not None else ():
            depth = frame.columns.nlevels
            frame[column.name if depth == 1 else (column.name, *[""] * (depth - 1))] = column.to_numpy()
        frame = frame.iloc[kept_rows(self.rows, changes)] if len(changes.dropped) else frame
        return frame.iloc[:, 0].rename(self.series.name) if self.series is not None and frame.shape[1] == 1 else frame

    def native(self, frame: pl.DataFrame) -> Any:
        if "pyarrow" in sys.modules:
            return frame.to_pandas()
        return self.pandas.DataFrame({column.name: column.to_numpy() for column in frame})

    def per_row(self, values: Array, name: str) -> Any:
        return self.pandas.Series(values, self.frame.index, name=name, copy=False)

    def per_cell(self, block: Array, names: list[str]) -> Any:
        return self.pandas.DataFrame(block.T, self.frame.index, self.frame.columns[[self.places[n] for n in names]])
