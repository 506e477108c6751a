"""Tables that are already in memory. Each library's own types go in, and come out again."""

import sys
from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Any

import numpy as np
import polars as pl

from farout.arrays import Array, Floats, Ints
from farout.errors import FaroutError
from farout.tables.bounds import check_columns
from farout.tables.edits import edited_column, edited_frame, kept_rows
from farout.tables.precision import Precision
from farout.tables.source import (
    NUMBER,
    TEXT,
    UNTYPED,
    Cells,
    Changes,
    Column,
    Hints,
    Mixed,
    Piece,
    Source,
    from_objects,
    kind_of,
    unique_names,
)
from farout.tables.style import Style

Styles = Callable[[str], Style]


class Frame(Source, Piece):
    rows: int
    # All columns as one numeric array of shape (rows, columns), where that costs nothing.
    matrix: Array | None = None

    @abstractmethod
    def column(self, name: str) -> Column: ...

    @abstractmethod
    def edited(self, changes: Changes, style: Styles) -> Any:
        """A new table of the same kind."""

    def precision(self, name: str) -> Precision | None:
        column = self.column(name)
        return None if isinstance(column, Mixed) else Precision.of(column.dtype)

    def pieces(self) -> Iterable[Piece]:
        return [self]

    def cells(self, hints: Hints | None = None) -> Cells:
        return Cells(self.rows, self.column)


class PolarsFrame(Frame):
    def __init__(self, table: pl.DataFrame | pl.Series) -> None:
        check_columns(1 if isinstance(table, pl.Series) else table.width)
        self.is_series = isinstance(table, pl.Series)
        self.frame = table.to_frame(table.name or "column_1") if isinstance(table, pl.Series) else table.clone()
        self.names, self.rows = self.frame.columns, len(self.frame)
        self.kinds = dict(zip(self.names, map(kind_of, self.frame.dtypes), strict=True))

    def column(self, name: str) -> Column:
        return self.frame.get_column(name)

    def edited(self, changes: Changes, style: Styles) -> Any:
        frame = edited_frame(self.frame, changes, style)
        return frame.to_series() if self.is_series and frame.width == 1 else frame


class ArrowFrame(Frame):
    def __init__(self, table: Any) -> None:
        self.table, self.names, self.rows = table, unique_names(table.column_names), table.num_rows
        self.places = {name: place for place, name in enumerate(self.names)}
        self.kinds = {
            name: kind_of(pl.Series(self.table.column(place)[:0]).dtype) for name, place in self.places.items()
        }

    def column(self, name: str) -> pl.Series:
        return pl.Series(name, self.table.column(self.places[name]))

    def edited(self, changes: Changes, style: Styles) -> Any:
        import pyarrow as pa

        table = self.table
        for name, edit in changes.edits.items():
            field = table.field(self.places[name])
            column = edited_column(self.column(name), *edit, style).to_arrow().cast(field.type)
            table = table.set_column(
                self.places[name], field.with_nullable(field.nullable or column.null_count > 0), column
            )
        for column in changes.added if changes.added is not None else ():
            table = table.append_column(column.name, column.to_arrow())
        return table.filter(pa.array(kept_rows(self.rows, changes))) if len(changes.dropped) else table

    def native(self, frame: pl.DataFrame) -> Any:
        return frame.to_arrow()


def _edited_objects(cells: Array, rows: Ints, values: Floats, style: Callable[[], Style]) -> Array:
    """Each new value takes the type of the one that it replaces."""
    cells = cells.copy()
    for row, value in zip(rows.tolist(), values.tolist(), strict=True):
        old = cells[row]
        if value != value:
            cells[row] = np.nan if isinstance(old, float) else None
        elif isinstance(old, str):
            cells[row] = style().write(value, old)
        else:
            cells[row] = (
                Decimal(repr(value))
                if isinstance(old, Decimal)
                else int(value)
                if isinstance(old, int) and value.is_integer()
                else value
            )
    return cells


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
        dtypes = self.frame.dtypes.tolist()
        self.kinds = {name: self._kind(dtype, name) for name, dtype in zip(self.names, dtypes, strict=True)}
        # Fetching a pandas column is slow enough that, for a short table, a copy of them all is quicker.
        if self.rows < 30_000 and set(dtypes) == {np.dtype(np.float64)}:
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
        dtype = self.frame.dtypes.iloc[self.places[name]]
        return Precision.of(_numpy_type(dtype)) if dtype.kind in "iuf" else None

    def _edited_column(self, name: str, rows: Ints, values: Floats, style: Styles) -> Any:
        column = self.frame.iloc[:, self.places[name]]
        if column.dtype.kind not in "iuf" or isinstance(column.dtype, self.pandas.SparseDtype):
            cells = self.pandas.Series(
                _edited_objects(column.to_numpy(object), rows, values, lambda: style(name)), column.index, object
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

    def edited(self, changes: Changes, style: Styles) -> Any:
        # Before version 3, a shallow copy would let later edits of the result reach the input.
        frame = self.frame.copy(deep=int(self.pandas.__version__.split(".")[0]) < 3)
        for name, edit in changes.edits.items():
            column = self._edited_column(name, *edit, style)
            frame.isetitem(
                self.places[name], column.array if hasattr(column, "index") and column.dtype != object else column
            )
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


class ArrayFrame(Frame):
    """A NumPy array of numbers, with one or two dimensions."""

    def __init__(self, array: Array) -> None:
        self.array = (
            array.astype(np.float64).filled(np.nan) if isinstance(array, np.ma.MaskedArray) else np.asarray(array)
        )
        self.matrix = self.array[:, None] if array.ndim == 1 else self.array
        self.names, self.rows = unique_names([""] * self.matrix.shape[1]), len(array)
        self.kinds = dict.fromkeys(self.names, NUMBER)
        self._fingerprint = self._some_rows()

    def _some_rows(self) -> bytes:
        return self.array[:: self.rows // 64 + 1].tobytes()

    def check_unchanged(self) -> None:
        # An array is not copied, so sorting it in place would leave the findings pointing at other rows.
        if self._some_rows() != self._fingerprint:
            raise FaroutError("The array has changed since it was scanned. Scan it again.")

    def column(self, name: str) -> Column:
        return (self.array[:, None] if self.array.ndim == 1 else self.array)[:, int(name.removeprefix("column_")) - 1]

    def edited(self, changes: Changes, style: Styles) -> Any:
        if changes.added is not None:
            # An array cannot hold the reasons.
            return pl.DataFrame({name: self.column(name) for name in self.names}).hstack(changes.added)
        if not changes.edits:
            return self.array.compress(kept_rows(self.rows, changes), axis=0)
        blanks = any(np.isnan(values).any() for _, values in changes.edits.values())
        array = self.array.astype(np.float64 if blanks and self.array.dtype.kind != "f" else self.array.dtype)
        for name, (rows, values) in changes.edits.items():
            array[(rows, self.names.index(name))[: array.ndim]] = values
        return array

    def per_cell(self, block: Array, names: list[str]) -> Any:
        return block.T


class PlainFrame(Frame):
    """Lists of values, of rows or of dicts; dicts of columns; and arrays of objects or records."""

    def __init__(self, table: Any) -> None:
        self.table = table
        self.labels, self.columns = _plain_columns(table)
        if len({len(column) for column in self.columns}) > 1:
            raise FaroutError("The columns differ in length. Pad the short ones with None.")
        self.names, self.rows = unique_names(self.labels), len(self.columns[0]) if self.columns else 0
        self._read = {name: from_objects(cells) for name, cells in zip(self.names, self.columns, strict=True)}
        self.kinds = {name: kind_of(c.dtype) if isinstance(c, pl.Series) else UNTYPED for name, c in self._read.items()}

    def column(self, name: str) -> Column:
        return self._read[name]

    def edited(self, changes: Changes, style: Styles) -> Any:
        kept, labels, columns = kept_rows(self.rows, changes), list(self.labels), []
        for name, cells in zip(self.names, self.columns, strict=True):
            column = np.fromiter(cells, object, len(cells))
            if name in changes.edits:
                column = _edited_objects(column, *changes.edits[name], lambda name=name: style(name))  # type: ignore[misc]
            columns.append(column[kept].tolist())
        if changes.added is not None:
            labels = [label or name for label, name in zip(labels, self.names, strict=True)] + changes.added.columns
            columns += [column.to_list() for column in changes.added]
        first = None if isinstance(self.table, Mapping) else self.table[0]
        if isinstance(first, Mapping):
            return [dict(zip(labels, row, strict=True)) for row in zip(*columns, strict=True)]
        if first is None and isinstance(self.table, Mapping) or changes.added is not None:
            return dict(zip(labels, columns, strict=True))
        rows = (
            [(tuple if isinstance(first, tuple | np.void) else list)(row) for row in zip(*columns, strict=True)]
            if _is_row(first)
            else columns[0]
        )
        if not isinstance(self.table, np.ndarray):
            return rows
        dtype = self.table.dtype
        if dtype.names:
            # A field of integers cannot hold a blank.
            dtype = [
                (n, float if dtype[n].kind in "iu" and None in own else dtype[n])
                for n, own in zip(dtype.names, columns, strict=True)
            ]
        return np.array(rows, dtype)

    def per_cell(self, block: Array, names: list[str]) -> Any:
        return super().per_cell(block, names) if any(self.labels) else block.T


def _is_row(item: object) -> bool:
    return isinstance(item, list | tuple | np.ndarray | np.void)


def _plain_columns(table: Any) -> tuple[list[Any], list[Sequence[Any]]]:
    def listed(cells: Any) -> list[Any]:
        if isinstance(cells, str | Mapping) or not isinstance(cells, Iterable):
            raise FaroutError(f"Each column of a dict must be a list of values, not {type(cells).__name__}.")
        return cells.tolist() if hasattr(cells, "tolist") else list(cells)

    if isinstance(table, Mapping):
        return list(table), [listed(cells) for cells in table.values()]
    if isinstance(table, np.ndarray) and table.dtype.names:
        return list(table.dtype.names), [table[name].tolist() for name in table.dtype.names]
    rows = listed(table)
    if rows and all(isinstance(row, Mapping) for row in rows):
        labels = list(dict.fromkeys(key for row in rows for key in row))
        return labels, [[row.get(label) for row in rows] for label in labels]
    if not any(map(_is_row, rows)):
        return [""], [rows]
    if not all(map(_is_row, rows)) or len({len(row) for row in rows}) > 1:
        raise FaroutError("The rows differ in length. Pad the short ones with None.")
    return [""] * len(rows[0]), list(zip(*rows, strict=True))


def open_frame(table: Any) -> Frame:
    library = next(
        (kind.__module__.split(".")[0] for kind in type(table).__mro__ if kind.__name__ in ("NDFrame", "_Tabular")), ""
    )
    if isinstance(table, pl.DataFrame | pl.Series):
        return PolarsFrame(table)
    if library == "pandas":
        return PandasFrame(table)
    if library == "pyarrow":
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
