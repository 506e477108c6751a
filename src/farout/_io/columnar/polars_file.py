"""Files that are Polars' own: a lazy frame's result, and files with 128-bit integers, which PyArrow cannot open."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from farout._arrays import spans
from farout._io.bounds import check_columns
from farout._io.cells.precision import Precision
from farout._io.columnar import piece_rows, reading
from farout._io.source import Cells, Hints, Piece, Source, kind_of


@dataclass(frozen=True)
class _Slice(Piece):
    name: str
    frame: pl.LazyFrame

    def cells(self, hints: Hints | None = None) -> Cells:
        with reading(self.name):
            frame = self.frame.collect()
        return Cells(len(frame), frame.get_column)


class PolarsFile(Source):
    def __init__(self, path: Path, name: str, format: str) -> None:
        self.name, self.format, self.reading = name, format, [format.title()]
        self.metadata: dict[str, str] = {}
        with reading(name):
            if format == "parquet":
                self.frame = pl.scan_parquet(path, glob=False, hive_partitioning=False)
                self.metadata = pl.read_parquet_metadata(path)
                # Polars writes this key itself.
                self.metadata.pop("ARROW:schema", None)
            else:
                self.frame = pl.scan_ipc(path, glob=False, hive_partitioning=False)
            self.schema = self.frame.collect_schema()
            self.rows = self.frame.select(pl.len()).collect().item()
        check_columns(len(self.schema))
        self.names = list(self.schema)
        self.kinds = {name: kind_of(dtype) for name, dtype in self.schema.items()}
        self.size = 8 * self.rows * len(self.names)

    def precision(self, name: str) -> Precision | None:
        return Precision.of(self.schema[name])

    def pieces(self) -> Iterable[Piece]:
        ranges = spans(0, self.rows, piece_rows(len(self.names))) or [(0, 0)]
        return [_Slice(self.name, self.frame.slice(start, stop - start)) for start, stop in ranges]
