"""Cutting Parquet and Arrow files into pieces of a bounded size, which can be read in any order."""

from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl
import pyarrow as pa

from farout._io.columnar import piece_rows, reading
from farout._io.columnar.columns import Columns
from farout._io.columnar.ipc import temporary_file
from farout._io.columnar.stored import StoredFile
from farout._io.scratch import Scratch
from farout._io.source import Cells, Hints, Piece

# A group of up to this many pieces' worth is read whole. The usual million rows of a narrow table are within it.
_MOST_PIECES_IN_GROUP = 4


@dataclass(frozen=True)
class Groups(Piece):
    """Neighbouring groups of one file."""

    name: str
    columns: Columns
    file: StoredFile
    groups: range
    first_row: int
    # One cell for each partition key of the file.
    keys: dict[str, pl.Series]

    @property
    def rows(self) -> int:
        return sum(self.file.group_rows[group] for group in self.groups)

    def cells(self, hints: Hints | None = None) -> Cells:
        with reading(self.name):
            reader = self.file.reader(self.groups)

        # Column by column, so that one which nobody asks for can stop nothing.
        def read(place: int) -> pa.ChunkedArray:
            with reading(self.name):
                return self._column(reader(self.columns.schema.field(place).name), place)

        return self.columns.cells(read, self.first_row, self.rows)

    def table(self) -> pa.Table:
        schema = self.columns.schema
        with reading(self.name):
            stored = self.file.reader(self.groups)(None)
            return pa.Table.from_arrays([self._column(stored, place) for place in range(len(schema))], schema=schema)

    def _column(self, stored: pa.Table, place: int) -> pa.ChunkedArray:
        schema = self.columns.schema
        field = schema.field(place)
        if field.name in self.keys:
            column = pa.chunked_array([self.keys[field.name].new_from_index(0, self.rows).to_arrow()])
        else:
            repeat = schema.get_all_field_indices(field.name).index(place)
            column = stored.column(stored.schema.get_all_field_indices(field.name)[repeat])
        if len(column) != self.rows:
            raise ValueError(f"column {field.name!r} does not have the rows that the file states")
        return column if column.type == field.type else column.cast(field.type)


def bounded_runs(file: StoredFile, scratch: Scratch) -> Iterator[tuple[StoredFile, range]]:
    """Small groups are joined. A huge one can be read only from its start, so it is copied to small files."""
    most = piece_rows(file.cells_in_row)
    start, held = 0, 0
    for group, rows in enumerate(file.group_rows):
        if held and held + rows > most:
            yield file, range(start, group)
            start, held = group, 0
        if rows > _MOST_PIECES_IN_GROUP * most:
            for batch in file.batches(group, most):
                yield temporary_file(pa.Table.from_batches([batch]), scratch), range(1)
            start = group + 1
        else:
            held += rows
    if held:
        yield file, range(start, len(file.group_rows))
