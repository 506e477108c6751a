"""Writing Arrow tables as Parquet or Arrow."""

from collections.abc import Iterable
from pathlib import Path
from typing import IO

import pyarrow as pa

from farout._errors import FaroutError
from farout._io.columnar import first_line
from farout._io.columnar.ipc import write_ipc
from farout._io.columnar.parquet import ParquetFile
from farout._io.columnar.parquet_writer import write_parquet


def write_tables(
    tables: Iterable[pa.Table], out: IO[bytes], format: str, like: ParquetFile | Path | None = None
) -> None:
    """There is at least one table, and all have one schema. `like` is the Parquet or Arrow file that they came from."""
    rest = iter(tables)
    try:
        if format == "parquet":
            write_parquet(next(rest), rest, out, like if isinstance(like, ParquetFile) else None)
        else:
            write_ipc(next(rest), rest, out, like if isinstance(like, Path) else None)
    except pa.ArrowException as error:
        raise FaroutError(
            f"The table cannot be written as {format.title()} ({first_line(error)}). Choose another format."
        ) from None
