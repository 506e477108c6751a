"""Parquet and Arrow files, and folders of Parquet files."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from farout.arrays import spans
from farout.errors import FaroutError
from farout.tables.bounds import check_columns
from farout.tables.formats import format_of
from farout.tables.precision import Precision
from farout.tables.source import Cells, Hints, Piece, Source, kind_of

PIECE_CELLS = 4_000_000
_INDEX = "__index_level_0__"
_FAULTS = (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError)


def _damaged(name: str, error: BaseException) -> FaroutError:
    cause = (str(error).splitlines() or ["no detail"])[0].split(", hint")[0][:150]
    return FaroutError(
        f"{name} cannot be read ({cause}). Check that it is whole, and that its files share their columns."
    )


@dataclass(frozen=True)
class Slice(Piece):
    name: str
    frame: pl.LazyFrame

    def cells(self, hints: Hints | None = None) -> Cells:
        try:
            frame = self.frame.collect()
        except _FAULTS as error:
            raise _damaged(self.name, error) from None
        return Cells(len(frame), frame.get_column)


class Columnar(Source):
    def __init__(self, path: Path, name: str, format: str) -> None:
        self.name, self.format, self.reading = name, format, [format.title()]
        self.metadata: dict[str, str] = {}
        try:
            self.frame = self._scan(path)
            schema = self.schema = self.frame.collect_schema()
            self.rows = self.frame.select(pl.len()).collect().item()
        except _FAULTS as error:
            raise _damaged(name, error) from None
        check_columns(len(schema))
        self.names, self.size = list(schema), 8 * self.rows * len(schema)
        self.kinds = {n: "a pandas index" if n.startswith("__index_level_") else kind_of(t) for n, t in schema.items()}

    def _scan(self, path: Path) -> pl.LazyFrame:
        if self.format == "arrow":
            with path.open("rb") as file:
                return pl.scan_ipc(path, glob=False) if file.read(6) == b"ARROW1" else pl.read_ipc_stream(path).lazy()
        if not path.is_dir():
            self.metadata = pl.read_parquet_metadata(path)
            return self._with_range_index(pl.scan_parquet(path, glob=False, hive_partitioning=False))
        files = [f for f in sorted(path.rglob("*")) if f.is_file() and format_of(f) == "parquet"]
        # Spark and others keep their own business under such names.
        files = [f for f in files if not any(part.startswith((".", "_")) for part in f.relative_to(path).parts)]
        if not files:
            raise FaroutError(f"{self.name} is a folder with no .parquet file in it. Name a file.")
        return pl.scan_parquet(files, glob=False, hive_partitioning="=" in str(files[0].parent.relative_to(path)))

    def _with_range_index(self, frame: pl.LazyFrame) -> pl.LazyFrame:
        """pandas stores an index such as 1990, 1991... as a range, which a dropped row voids. Make it a column."""
        notes = json.loads(self.metadata.get("pandas", "{}"))
        index = next(iter(notes.get("index_columns", ())), None)
        if not isinstance(index, dict) or (index["start"], index["step"], index["name"]) == (0, 1, None):
            return frame
        types = {"pandas_type": "int64", "numpy_type": "int64", "metadata": None}
        notes["index_columns"] = [_INDEX]
        notes["columns"].append({"name": index["name"], "field_name": _INDEX, **types})
        self.metadata["pandas"] = json.dumps(notes)
        return frame.with_row_index(_INDEX).with_columns(pl.col(_INDEX).cast(pl.Int64) * index["step"] + index["start"])

    def precision(self, name: str) -> Precision | None:
        return Precision.of(self.schema[name])

    def pieces(self) -> Iterable[Piece]:
        ranges = spans(0, self.rows, max(PIECE_CELLS // max(len(self.names), 1), 1_000)) or [(0, 0)]
        return [Slice(self.name, self.frame.slice(start, stop - start)) for start, stop in ranges]
