"""A Parquet file, a folder of them, or an Arrow file or stream, read and written again by PyArrow."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO

import polars as pl
import pyarrow as pa

from farout._errors import CleanRefused
from farout._io.cells.precision import Precision
from farout._io.columnar import ArrowWritable, folder, ipc
from farout._io.columnar.columns import Columns
from farout._io.columnar.metadata import with_added_columns_noted
from farout._io.columnar.parquet import ParquetFile, open_parquet
from farout._io.columnar.pieces import Groups, bounded_runs
from farout._io.columnar.polars_file import PolarsFile
from farout._io.columnar.stored import StoredFile, reading
from farout._io.edits import blanks
from farout._io.scratch import Scratch
from farout._io.source import NUMBER, TEXT, Piece, Rewrite, Source

_INEXACT_TIMES = "has INT96 timestamps that no one Arrow unit can hold, such as nanoseconds beside the year 9999"


def open_columnar(path: Path, name: str, format: str, scratch: Scratch) -> Source:
    with reading(name):
        try:
            return Columnar(path, name, format, scratch)
        except (pa.ArrowNotImplementedError, TypeError):
            # A type that PyArrow lacks, or that the library which extends it fails to rebuild.
            if path.is_dir():
                raise
            return PolarsFile(path, name, format)


class Columnar(Source, ArrowWritable):
    def __init__(self, path: Path, name: str, format: str, scratch: Scratch) -> None:
        self.path, self.name, self.format, self.reading = path, name, format, [format.title()]
        self.first_parquet: ParquetFile | None = None
        self.exact_times = True
        files: Sequence[StoredFile]
        if format == "parquet":
            paths = folder.parquet_paths(path, name) if path.is_dir() else [path]
            files, self.exact_times = open_parquet(paths)
            self.first_parquet = files[0]
            schema = folder.common_schema(path, name, files)
            keys = folder.partition_keys(path, name, paths, schema.names) if path.is_dir() else []
        else:
            files = ipc.stream_as_files(path, scratch) if ipc.is_stream(path) else [ipc.IpcFile(path)]
            schema, keys = files[0].schema, []
        for key in keys:
            schema = schema.append(pa.field(key.name, pa.int64() if key.dtype == pl.Int64 else pa.string()))
        if not self.exact_times:
            self.notes = [f"{name} {_INEXACT_TIMES}, so some are not shown or converted exactly."]
        self.key_names = [key.name for key in keys]

        rows = sum(sum(file.group_rows) for file in files)
        self.columns = Columns(schema, rows)
        self.kinds = self.columns.kinds | self._label_kinds()
        self.names = list(self.kinds)
        self.size = 8 * rows * len(self.names)
        self._pieces: list[Groups] = []
        first_row = 0
        for place, file in enumerate(files):
            own_keys = {key.name: key.slice(place, 1) for key in keys}
            for holder, groups in bounded_runs(file, scratch):
                self._pieces.append(Groups(name, self.columns, holder, groups, first_row, own_keys))
                first_row += self._pieces[-1].rows

    def _label_kinds(self) -> dict[str, str]:
        """The columns that are read as numbers, but only label the rows."""
        kinds = dict.fromkeys(self.key_names, "a partition key")
        if self.first_parquet and self.first_parquet.declared:
            for field in self.first_parquet.declared:
                if pa.types.is_dictionary(field.type) and self.columns.kinds.get(field.name) == NUMBER:
                    kinds[field.name] = TEXT
        return kinds

    def precision(self, name: str) -> Precision | None:
        return self.columns.precision(name)

    def pieces(self) -> Iterable[Piece]:
        return self._pieces

    def write_arrow(self, out: IO[bytes], format: str, plan: Rewrite) -> None:
        from farout._io.columnar.writer import write_tables

        if not self.exact_times:
            raise CleanRefused(f"{self.name} {_INEXACT_TIMES}. Export it with another type of timestamp.")
        tables = self._edited_tables(plan)
        if self.format == "arrow":
            write_tables(
                tables, out, format, compression=ipc.compression_of(self.path), stream=ipc.is_stream(self.path)
            )
        else:
            write_tables(tables, out, format, like=self.first_parquet)

    def _edited_tables(self, plan: Rewrite) -> Iterator[pa.Table]:
        from farout._io.columnar.editing import edited_table

        blanked, drops_rows = self._effects_on_schema(plan)
        for piece, (_, start, stop) in zip(self._pieces, plan.pieces, strict=True):
            table = piece.table()
            if drops_rows and self.columns.range_index:
                table = self.columns.range_index.stored_in(table, start)
            table = edited_table(table, self.columns.places, plan.changes(start, stop), plan.style)
            schema = with_added_columns_noted(table.schema, self.key_names + plan.added_names)
            for place in blanked:
                schema = schema.set(place, schema.field(place).with_nullable(True))
            yield pa.Table.from_arrays(table.columns, schema=schema)

    def _effects_on_schema(self, plan: Rewrite) -> tuple[set[int], bool]:
        """The places of columns that get a blank, and whether a row goes. The schema is written before any row."""
        blanked, drops_rows = set[int](), False
        matters = self.columns.range_index or not all(field.nullable for field in self.columns.schema)
        if matters and not plan.added_names:
            for _, start, stop in plan.pieces:
                changes = plan.changes(start, stop)
                blanked |= {self.columns.places[name] for name, edit in changes.edits.items() if blanks(edit[1]).any()}
                drops_rows = drops_rows or len(changes.dropped) > 0
        return blanked, drops_rows
