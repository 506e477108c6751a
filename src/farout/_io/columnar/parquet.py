"""Reading one Parquet file."""

import base64
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from farout._io.columnar.stored import Reader, StoredFile

ARROW_SCHEMA = b"ARROW:schema"
# Without a buffer, a column's whole group is fetched at once.
_BUFFER_BYTES = 1 << 20
_OVERFLOW_MICROS = 2**64 // 1_000


class ParquetFile(StoredFile):
    def __init__(self, path: Path, int96_unit: str = "us") -> None:
        self.path, self.int96_unit = path, int96_unit
        with self._open(int96_unit) as file:
            footer = file.metadata
            notes = dict(footer.metadata or {})
            declared = notes.pop(ARROW_SCHEMA, None)
            self.schema = file.schema_arrow.with_metadata(notes)
        # What its writer meant, which can be more than PyArrow restores: categories that are numbers, for one.
        self.declared = pa.ipc.read_schema(pa.py_buffer(base64.b64decode(declared))) if declared else None
        groups = [footer.row_group(group) for group in range(footer.num_row_groups)]
        self.group_rows = [group.num_rows for group in groups]
        stored_cells = sum(group.total_byte_size for group in groups) // 8
        self.cells_in_row = max(len(self.schema), stored_cells // max(footer.num_rows, 1))

        leaves = [footer.schema.column(place) for place in range(footer.num_columns)]
        self.int96_paths = [leaf.path for leaf in leaves if leaf.physical_type == "INT96"]
        self.has_int64_timestamps = any(leaf.logical_type.type == "TIMESTAMP" for leaf in leaves)
        self.has_integer_decimals = any(
            leaf.logical_type.type == "DECIMAL" and leaf.physical_type in ("INT32", "INT64") for leaf in leaves
        )

    def _open(self, int96_unit: str) -> pq.ParquetFile:
        return pq.ParquetFile(
            str(self.path), pre_buffer=False, buffer_size=_BUFFER_BYTES, coerce_int96_timestamp_unit=int96_unit
        )

    def reader(self, groups: range) -> Reader:
        file = self._open(self.int96_unit)

        def read(name: str | None) -> pa.Table:
            names = None if name is None else [name]
            # One at a time: PyArrow cannot join nested categories from several groups.
            return pa.concat_tables([file.read_row_group(group, names, use_threads=name is None) for group in groups])

        return read

    def batches(self, group: int, rows: int) -> Iterator[pa.RecordBatch]:
        with self._open(self.int96_unit) as file:
            yield from file.iter_batches(rows, [group])

    def compression(self) -> str | None:
        """The codec of most columns; None if there are no rows to tell by."""
        if not self.group_rows:
            return None
        group = pq.read_metadata(str(self.path)).row_group(0)
        return Counter(group.column(place).compression for place in range(group.num_columns)).most_common(1)[0][0]

    def exact_int96_units(self) -> set[str]:
        """INT96 holds both nanoseconds and the year 9999, and an Arrow timestamp only one of the two."""
        units = {"us", "ns"}
        for path in self.int96_paths:
            for micros, nanos in zip(self._ticks(path, "us"), self._ticks(path, "ns"), strict=True):
                # Where nanoseconds overflowed, this product overflows in the same way.
                inexact_micros = micros * 1_000 != nanos
                surplus = micros - nanos // 1_000
                # Older PyArrow wrote a negative time of day before 1970, which only nanoseconds read rightly.
                misread_micros = inexact_micros & (nanos < 0) & (np.abs(surplus - _OVERFLOW_MICROS) <= 1)
                if inexact_micros.any():
                    units.discard("us")
                if ((surplus != 0) & ~misread_micros).any():
                    units.discard("ns")
        return units

    def _ticks(self, path: str, unit: str) -> Iterator[np.ndarray]:
        with self._open(unit) as file:
            for batch in file.iter_batches(columns=[path]):
                for ticks in _timestamps_in(batch.column(0)):
                    yield pl.Series(ticks.view(pa.int64())).drop_nulls().to_numpy()


def _timestamps_in(array: pa.Array) -> Iterator[pa.Array]:
    if pa.types.is_timestamp(array.type):
        yield array
    elif pa.types.is_struct(array.type):
        for child in array.flatten():
            yield from _timestamps_in(child)
    elif pa.types.is_nested(array.type):
        yield from _timestamps_in(array.values)


def open_parquet(paths: list[Path]) -> tuple[list[ParquetFile], bool]:
    """The files, with their INT96 timestamps in one unit, and whether that unit holds them all exactly."""
    files = [ParquetFile(path) for path in paths]
    units = {"us", "ns"}.intersection(*(file.exact_int96_units() for file in files))
    if units == {"ns"}:
        files = [ParquetFile(path, "ns") for path in paths]
    return files, bool(units)
