"""What the tables that are already in memory share."""

from abc import abstractmethod
from collections.abc import Callable, Iterable
from decimal import Decimal
from numbers import Integral
from typing import Any

import numpy as np
import polars as pl

from farout._arrays import Array, Ints
from farout._io.cells.precision import Precision
from farout._io.cells.style import Style
from farout._io.edits import NewValues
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
    for row, value in zip(rows.tolist(), values.tolist(), strict=True):
        old = cells[row]
        if value != value:
            cells[row] = np.nan if isinstance(old, float) else None
        elif isinstance(old, str):
            cells[row] = style().write(value, old)
        elif isinstance(old, Decimal):
            cells[row] = Decimal(repr(value))
        elif isinstance(old, Integral) and value % 1 == 0:
            cells[row] = int(value)
        else:
            cells[row] = value
    return cells
