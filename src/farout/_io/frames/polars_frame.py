"""Polars frames and series."""

from typing import Any

import polars as pl

from farout._io.bounds import check_columns
from farout._io.edits import edited_frame
from farout._io.frames.base import Frame, Styles
from farout._io.source import Column, EditPlan, kind_of


class PolarsFrame(Frame):
    def __init__(self, table: pl.DataFrame | pl.Series) -> None:
        check_columns(1 if isinstance(table, pl.Series) else table.width)
        self.is_series = isinstance(table, pl.Series)
        self.frame = table.to_frame(table.name or "column_1") if isinstance(table, pl.Series) else table.clone()
        self.names, self.rows = self.frame.columns, len(self.frame)
        self.kinds = dict(zip(self.names, map(kind_of, self.frame.dtypes), strict=True))

    def column(self, name: str) -> Column:
        return self.frame.get_column(name)

    def edited(self, changes: EditPlan, style: Styles) -> Any:
        frame = edited_frame(self.frame, changes, style)
        return frame.to_series() if self.is_series and frame.width == 1 else frame
