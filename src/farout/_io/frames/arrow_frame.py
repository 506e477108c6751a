"""PyArrow tables and record batches."""

from typing import IO, Any

import polars as pl
import pyarrow as pa

from farout._io.cells.precision import Precision
from farout._io.columnar import ArrowWritable
from farout._io.columnar.columns import Columns
from farout._io.columnar.editing import edited_table
from farout._io.columnar.writer import write_tables
from farout._io.frames.base import Frame, Styles
from farout._io.source import Column, EditPlan, Rewrite


class ArrowFrame(Frame, ArrowWritable):
    def __init__(self, table: pa.Table | pa.RecordBatch) -> None:
        self.is_batch = isinstance(table, pa.RecordBatch)
        self.table = pa.Table.from_batches([table]) if self.is_batch else table
        self.rows = table.num_rows
        self.columns = Columns(table.schema, self.rows)
        self.kinds = self.columns.kinds
        self.names = list(self.kinds)

    def column(self, name: str) -> Column:
        return self.columns.cells(self.table.column, 0, self.rows).column(name)

    def precision(self, name: str) -> Precision | None:
        return self.columns.precision(name)

    def _edited_table(self, changes: EditPlan, style: Styles) -> pa.Table:
        table = self.table
        if len(changes.dropped) and self.columns.range_index:
            table = self.columns.range_index.stored_in(table, 0)
        return edited_table(table, self.columns.places, changes, style)

    def edited(self, changes: EditPlan, style: Styles) -> Any:
        table = self._edited_table(changes, style)
        if self.is_batch:
            return pa.RecordBatch.from_arrays([column.combine_chunks() for column in table], schema=table.schema)
        return table

    def write_arrow(self, out: IO[bytes], format: str, plan: Rewrite) -> None:
        write_tables([self._edited_table(plan.changes(0, self.rows), plan.style)], out, format)

    def native(self, frame: pl.DataFrame) -> Any:
        return frame.to_arrow()
