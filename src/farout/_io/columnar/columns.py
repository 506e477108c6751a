"""The columns of an Arrow schema as a source names and reads them, in a file or in memory."""

from collections.abc import Callable

import polars as pl
import pyarrow as pa

from farout._io.cells.precision import Precision
from farout._io.columnar.metadata import RangeIndex, index_columns
from farout._io.columnar.series import kind_of_field, polars_type, to_polars
from farout._io.source import INDEX, Cells, unique_names


class Columns:
    def __init__(self, schema: pa.Schema, rows: int) -> None:
        self.schema = schema
        self.range_index = RangeIndex.of(schema, rows)
        # The stored columns. A range index is a further column, which has no place in the schema.
        self.places = {name: place for place, name in enumerate(unique_names(schema.names))}
        index = index_columns(schema)
        self.kinds = {
            name: INDEX if field.name in index else kind_of_field(field)
            for name, field in zip(self.places, schema, strict=True)
        }
        if self.range_index:
            self.kinds.setdefault(self.range_index.column, INDEX)

    def precision(self, name: str) -> Precision | None:
        return Precision.of(polars_type(self.schema.field(self.places[name])))

    def cells(self, read: Callable[[int], pa.ChunkedArray], first_row: int, rows: int) -> Cells:
        """`read` gives these rows of the column at a place."""

        def column(name: str) -> pl.Series:
            if self.range_index and name not in self.places:
                return self.range_index.series(first_row, rows).alias(name)
            place = self.places[name]
            return to_polars(read(place), self.schema.field(place)).alias(name)

        return Cells(rows, column)
