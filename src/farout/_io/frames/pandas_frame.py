"""pandas frames and series. Only a caller who has one gets here, so pandas is already imported."""

import json
from contextlib import suppress
from typing import IO, Any

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa

from farout._arrays import Array, Ints
from farout._io.cells.precision import Precision
from farout._io.columnar import ArrowWritable
from farout._io.columnar.series import kind_of_field, to_polars
from farout._io.edits import NewValues, blanks, kept_rows, kept_runs
from farout._io.frames.base import Frame, Styles, edited_objects
from farout._io.source import (
    INDEX,
    NOT_NUMBERS,
    NUMBER,
    TEXT,
    TRUTH,
    UNTYPED,
    Column,
    EditPlan,
    Rewrite,
    as_series,
    from_objects,
    spell,
    unique_names,
)

_MAY_BE_NUMBERS = ("integer", "floating", "decimal", "mixed-integer", "mixed-integer-float", "mixed")
_KINDS = {"b": TRUTH, "M": "dates or times", "m": "dates or times", "c": NOT_NUMBERS}
_ARROW_FAULTS = (pa.ArrowException, TypeError, ValueError, OverflowError)


class PandasFrame(Frame, ArrowWritable):
    def __init__(self, table: Any) -> None:
        self.series = table if isinstance(table, pd.Series) else None
        is_frame = self.series is None
        self.frame = table.copy(deep=False) if is_frame else table.to_frame("" if table.name is None else table.name)
        self.names, self.rows = unique_names(self.frame.columns.tolist()), len(table)
        self.places = {name: place for place, name in enumerate(self.names)}
        dtypes = self.dtypes = self.frame.dtypes.tolist()
        self.kinds = {name: self._kind(dtype, name) for name, dtype in zip(self.names, dtypes, strict=True)}
        # An index of times is the time of a series, so it can be read, though not checked or changed.
        self.levels: dict[str, pl.Series] = {}
        index = self.frame.index
        if any(isinstance(own, pd.DatetimeIndex) for own in getattr(index, "levels", [index])):
            self.levels = {own.name: own for own in self.row_labels()}
            self.names, self.kinds = [*self.names, *self.levels], self.kinds | dict.fromkeys(self.levels, INDEX)
        self.all_floats = set(dtypes) == {np.dtype(np.float64)}
        # Fetching a pandas column is slow enough that, for a short table, a copy of them all is quicker.
        if self.rows < 30_000 and self.all_floats and not self.levels:
            self.matrix = self.frame.to_numpy()

    def _kind(self, dtype: Any, name: str) -> str:
        if isinstance(dtype, pd.ArrowDtype):
            return kind_of_field(pa.field(name, dtype.pyarrow_dtype))
        if dtype.kind in "iuf":
            return NUMBER
        if isinstance(dtype, pd.PeriodDtype | pd.IntervalDtype):
            return NOT_NUMBERS
        if dtype == np.dtype(object):
            held = pd.api.types.infer_dtype(self.frame.iloc[:10_000, self.places[name]])
            return UNTYPED if held in _MAY_BE_NUMBERS else TEXT
        return _KINDS.get(dtype.kind, TEXT)

    def column(self, name: str) -> Column:
        return self.levels[name] if name in self.levels else _read(self.frame.iloc[:, self.places[name]])

    @property
    def own_names(self) -> list[str]:
        return list(self.places)

    def row_labels(self) -> list[pl.Series]:
        index = self.frame.index
        if index.names == [None] and index.equals(pd.RangeIndex(self.rows)):
            return []
        wanted = ["index" if name is None else name for name in index.names]
        names = unique_names([*self.places, *wanted])[len(self.places) :]
        levels = (_read(index.get_level_values(level).to_series()) for level in range(index.nlevels))
        return [as_series(level).alias(name) for level, name in zip(levels, names, strict=True)]

    def precision(self, name: str) -> Precision | None:
        dtype = self.dtypes[self.places[name]]
        if isinstance(dtype, pd.ArrowDtype | pd.CategoricalDtype):
            return super().precision(name)
        return Precision.of(_numpy_type(dtype)) if dtype.kind in "iuf" else None

    def _edited_column(self, name: str, rows: Ints, values: NewValues, style: Styles) -> Any:
        column = self.frame.iloc[:, self.places[name]]
        dtype = column.dtype
        if isinstance(dtype, pd.ArrowDtype):
            from farout._io.columnar.editing import edited_array

            return pd.arrays.ArrowExtensionArray(edited_array(_chunks(column), name, rows, values, style))
        if dtype.kind in "iuf" and not isinstance(dtype, pd.SparseDtype):
            return _edited_numbers(column, rows, values)
        cells = edited_objects(column.astype(object).to_numpy(), rows, values, lambda: style(name))
        if isinstance(dtype, pd.CategoricalDtype):
            return _edited_categories(column.array, rows, cells[rows])
        if isinstance(dtype, pd.SparseDtype) and dtype.kind in "iu" and blanks(values).any():
            # An integer cannot be missing.
            dtype = pd.SparseDtype(float, dtype.fill_value)
        if dtype == np.dtype(bool) and blanks(values).any():
            dtype = pd.BooleanDtype()
        edited = pd.Series(cells, column.index, object)
        # Given bare objects, pandas would guess a new type for them.
        return edited if dtype == np.dtype(object) else edited.astype(dtype).array

    def _edited_cells(self, changes: EditPlan, style: Styles) -> Any:
        if changes.edits and self.all_floats:
            # Replacing a pandas column costs time in proportion to the frame's width.
            cells = self.frame.to_numpy(copy=True)
            for name, (rows, values) in changes.edits.items():
                cells[rows, self.places[name]] = values
            index, columns = (axis.copy() for axis in self.frame.axes)
            return self.frame._constructor(cells, index=index, columns=columns, copy=False).__finalize__(self.frame)
        # Before version 3, a shallow copy would let later edits of the result reach the input.
        frame = self.frame.copy(deep=int(pd.__version__.split(".")[0]) < 3)
        for name, edit in changes.edits.items():
            frame.isetitem(self.places[name], self._edited_column(name, *edit, style))
        return frame

    def _edited_frame(self, changes: EditPlan, style: Styles) -> Any:
        frame = self._edited_cells(changes, style)
        if changes.added is not None:
            lower_levels = [""] * (frame.columns.nlevels - 1)
            for column in changes.added:
                frame[(column.name, *lower_levels) if lower_levels else column.name] = column.to_numpy()
        return _without_rows(frame, changes) if len(changes.dropped) else frame

    def edited(self, changes: EditPlan, style: Styles) -> Any:
        frame = self._edited_frame(changes, style)
        if self.series is not None and frame.shape[1] == 1:
            return frame.iloc[:, 0].rename(self.series.name)
        return frame

    def write_arrow(self, out: IO[bytes], format: str, plan: Rewrite) -> None:
        from farout._io.columnar.writer import write_tables

        write_tables([_arrow_table(self._edited_frame(plan.changes(0, self.rows), plan.style))], out, format)

    def native(self, frame: pl.DataFrame) -> Any:
        return frame.to_pandas()

    def per_row(self, values: Array, name: str) -> Any:
        return pd.Series(values, self.frame.index, name=name, copy=False)

    def per_cell(self, block: Array, names: list[str]) -> Any:
        return pd.DataFrame(block.T, self.frame.index, self.frame.columns[[self.places[n] for n in names]])


def _numpy_type(dtype: Any) -> np.dtype[Any]:
    return np.dtype(getattr(dtype, "numpy_dtype", getattr(dtype, "subtype", dtype)))


def _chunks(column: Any) -> pa.ChunkedArray:
    array = pa.array(column)
    return array if isinstance(array, pa.ChunkedArray) else pa.chunked_array([array])


def _read(column: Any) -> Column:
    dtype = column.dtype
    if isinstance(dtype, pd.SparseDtype):
        return _read(column.sparse.to_dense())
    if isinstance(dtype, np.dtype) and dtype.kind in "iufb":
        # Polars has no floats longer than 64 bits.
        return column.to_numpy(np.float64 if dtype.itemsize > 8 else None)
    if isinstance(dtype, pd.CategoricalDtype):
        codes = pl.Series(column.cat.codes.to_numpy()).cast(pl.Int64).replace(-1, None)
        return as_series(_read(dtype.categories.to_series())).gather(codes)
    # Arrow would give an interval without saying which ends belong to it.
    if dtype != np.dtype(object) and not isinstance(dtype, pd.IntervalDtype):
        with suppress(*_ARROW_FAULTS):
            return to_polars(_chunks(column))
    return from_objects(_objects(column))


def _objects(column: Any) -> list[Any]:
    cells = zip(column.tolist(), column.isna().tolist(), strict=True)
    return [None if missing else cell for cell, missing in cells]


def _edited_numbers(column: Any, rows: Ints, values: NewValues) -> Any:
    blank, array = blanks(values), column.array.copy()
    if isinstance(column.dtype, np.dtype):
        # A NumPy integer cannot be missing, so blanking makes the column the nullable integer of its size.
        array = pd.array(array.to_numpy()) if column.dtype.kind != "f" and blank.any() else array.to_numpy()
    array[rows[~blank]] = values[~blank].astype(_numpy_type(column.dtype))
    if blank.any():
        array[rows[blank]] = np.nan if isinstance(array, np.ndarray) else None
    return array


def _edited_categories(column: Any, rows: Ints, cells: Array) -> Any:
    """The categories keep their order, and new ones follow them."""
    new = [cell for cell in dict.fromkeys(cells) if not pd.isna(cell) and cell not in column.categories]
    column = column.add_categories(new) if new else column.copy()
    column[rows] = cells
    return column


def _without_rows(frame: Any, changes: EditPlan) -> Any:
    kept = kept_rows(len(frame), changes)
    try:
        return frame.iloc[kept]
    except pa.ArrowNotImplementedError:
        # Some Arrow types can be sliced but not filtered.
        return pd.concat([frame.iloc[start:stop] for start, stop in kept_runs(len(frame), changes.dropped)])


def _storable(column: Any) -> Any:
    """The column itself if Arrow has a type for it, and otherwise its text."""
    if isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "iubmM":
        return column
    if isinstance(getattr(column.dtype, "categories", None), pd.IntervalIndex | pd.PeriodIndex):
        # PyArrow writes such categories, but cannot read them back.
        return column.cat.rename_categories(str)
    try:
        pa.array(column)
    except _ARROW_FAULTS:
        return pd.Series([spell(cell) for cell in _objects(column)], column.index, object, column.name)
    return column


def _arrow_table(frame: Any) -> pa.Table:
    frame = frame.copy(deep=False)
    if not frame.columns.is_unique or "" in frame.columns.tolist():
        frame.columns = unique_names(frame.columns.tolist())
    for place in range(frame.shape[1]):
        column = frame.iloc[:, place]
        if (storable := _storable(column)) is not column:
            frame.isetitem(place, storable)
    if not isinstance(frame.index, pd.RangeIndex):
        levels = [_storable(frame.index.get_level_values(level).to_series()) for level in range(frame.index.nlevels)]
        frame.index = pd.MultiIndex.from_arrays(levels) if len(levels) > 1 else pd.Index(levels[0])
    table = pa.Table.from_pandas(frame)
    if frame.attrs:
        # Where pandas itself keeps them.
        attrs = {b"PANDAS_ATTRS": json.dumps(frame.attrs, default=str, skipkeys=True).encode()}
        table = table.replace_schema_metadata(table.schema.metadata | attrs)
    return table
