"""What the tables that are already in memory share."""

from abc import abstractmethod
from collections.abc import Callable, Iterable
from datetime import date, time
from numbers import Real
from typing import Any

import numpy as np
import polars as pl

from farout._arrays import Array, Ints
from farout._io.cells.precision import Precision
from farout._io.cells.style import Style
from farout._io.edits import NewValues, in_place_of
from farout._io.source import Cells, Column, EditPlan, Hints, Mixed, Piece, Source

Styles = Callable[[str], Style]


class Frame(Source, Piece):
    rows: int
    # All columns as one numeric array of shape (rows, columns), where that costs nothing.
    matrix: Array | None = None

    @abstractmethod
    def column(self, name: str) -> Column: ...

    @abstractmethod
    def edited(self, changes: EditPlan, style: Styles) -> Any:
        """A new table of the same kind."""

    def row_labels(self) -> list[pl.Series]:
        """Columns for what names the rows without being a column, to be written where a format has no index."""
        return []

    def precision(self, name: str) -> Precision | None:
        column = self.column(name)
        return None if isinstance(column, Mixed) else Precision.of(column.dtype)

    def pieces(self) -> Iterable[Piece]:
        return [self]

    def cells(self, hints: Hints | None = None) -> Cells:
        return Cells(self.rows, self.column)


def edited_objects(cells: Array, rows: Ints, values: NewValues, style: Callable[[], Style]) -> Array:
    """Each new value takes the type of the one that it replaces."""
    cells = cells.copy()
    # A missing cell has no type of its own.
    usual = next(filter(_is_typed, cells), None) if values.dtype == object else None
    for row, value in zip(rows.tolist(), values.tolist(), strict=True):
        old = cells[row]
        new = in_place_of(old if usual is None or _is_typed(old) else usual, value, style)
        cells[row] = np.nan if new is None and isinstance(old, float) else new
    return cells


def _is_typed(cell: Any) -> bool:
    return isinstance(cell, str | Real | date | time) and cell == cell
