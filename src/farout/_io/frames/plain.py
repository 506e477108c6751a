"""NumPy arrays, lists and dicts."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import compress
from typing import Any

import numpy as np
import polars as pl

from farout._arrays import Array
from farout._errors import FaroutError
from farout._io.edits import blanks, kept_rows
from farout._io.frames.base import Frame, Styles, edited_objects
from farout._io.source import (
    NUMBER,
    UNTYPED,
    Column,
    EditPlan,
    from_objects,
    kind_of,
    unique_names,
)


def _place(name: str) -> int:
    return int(name.removeprefix("column_")) - 1


class ArrayFrame(Frame):
    """A NumPy array of numbers, with one or two dimensions."""

    def __init__(self, array: Array) -> None:
        self.array = (
            np.ma.filled(array.astype(np.float64), np.nan)
            if isinstance(array, np.ma.MaskedArray)
            else np.asarray(array)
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
        return (self.array[:, None] if self.array.ndim == 1 else self.array)[:, _place(name)]

    def edited(self, changes: EditPlan, style: Styles) -> Any:
        if changes.added is not None:
            # An array cannot hold the reasons.
            return pl.DataFrame({name: self.column(name) for name in self.names}).hstack(changes.added)
        if not changes.edits:
            return self.array.compress(kept_rows(self.rows, changes), axis=0)
        has_blanks = any(blanks(values).any() for _, values in changes.edits.values())
        array = self.array.astype(np.float64 if has_blanks and self.array.dtype.kind != "f" else self.array.dtype)
        for name, (rows, values) in changes.edits.items():
            array[(rows, _place(name))[: array.ndim]] = values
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
        self.places = {name: place for place, name in enumerate(self.names)}
        # Copied, so that later changes to the caller's rows cannot move the findings.
        self.dicts: list[Mapping[Any, Any]] = [dict(row) for row in table] if _is_dicts(table) else []
        self._read = {name: from_objects(cells) for name, cells in zip(self.names, self.columns, strict=True)}
        self.kinds = {name: kind_of(c.dtype) if isinstance(c, pl.Series) else UNTYPED for name, c in self._read.items()}

    def column(self, name: str) -> Column:
        return self._read[name]

    def _edited_column(self, name: str, changes: EditPlan, style: Styles) -> Array:
        column = np.fromiter(self.columns[self.places[name]], object, self.rows)
        if name not in changes.edits:
            return column
        rows, values = changes.edits[name]
        column = edited_objects(column, rows, values, lambda: style(name))
        if isinstance(self.table, np.ndarray):
            dtype = self.table.dtype[self.places[name]] if self.table.dtype.names else self.table.dtype
            if dtype.kind in "SU":
                # NumPy would spell out None.
                column[rows[blanks(values)]] = ""
        return column

    def _edited_dicts(self, dicts: list[Mapping[Any, Any]], changes: EditPlan, style: Styles) -> list[dict[Any, Any]]:
        """Each row keeps its own keys, in its own order."""
        edited = [dict(row) for row in dicts]
        for name, (rows, _) in changes.edits.items():
            label, cells = self.labels[self.places[name]], self._edited_column(name, changes, style)
            for row in rows.tolist():
                edited[row][label] = cells[row]
        if changes.added is not None:
            for own, added in zip(edited, changes.added.iter_rows(named=True), strict=True):
                own.update(added)
        return list(compress(edited, kept_rows(self.rows, changes)))

    def edited(self, changes: EditPlan, style: Styles) -> Any:
        if self.dicts:
            return self._edited_dicts(self.dicts, changes, style)
        kept, labels = kept_rows(self.rows, changes), list(self.labels)
        columns = [self._edited_column(name, changes, style)[kept].tolist() for name in self.names]
        if changes.added is not None:
            labels = [label or name for label, name in zip(labels, self.names, strict=True)] + changes.added.columns
            columns += [column.to_list() for column in changes.added]
        first = None if isinstance(self.table, Mapping) else self.table[0]
        if isinstance(self.table, Mapping) or changes.added is not None:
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


def _is_dicts(table: Any) -> bool:
    return not isinstance(table, Mapping) and len(table) > 0 and all(isinstance(row, Mapping) for row in table)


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
    if _is_dicts(rows):
        labels = list(dict.fromkeys(key for row in rows for key in row))
        return labels, [[row.get(label) for row in rows] for label in labels]
    if not any(map(_is_row, rows)):
        return [""], [rows]
    if not all(map(_is_row, rows)) or len({len(row) for row in rows}) > 1:
        raise FaroutError("The rows differ in length. Pad the short ones with None.")
    return [""] * len(rows[0]), list(zip(*rows, strict=True))
