"""Polars and PyArrow tables."""

from typing import Any

import polars as pl

from farout.tables.bounds import check_columns
from farout.tables.edits import edited_column, edited_frame, kept_rows
from farout.tables.frames.base import Frame, Styles
from farout.tables.source import (
    Changes,
    Column,
    kind_of,
    unique_names,
)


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
