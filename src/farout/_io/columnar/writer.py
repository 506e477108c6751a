"""Writing Arrow tables as Parquet or Arrow."""

from collections.abc import Iterable
from itertools import chain
from typing import IO

import pyarrow as pa

from farout._errors import FaroutError
from farout._io.columnar import first_line
from farout._io.columnar.ipc import write_ipc
from farout._io.columnar.parquet import ParquetFile
from farout._io.columnar.parquet_writer import write_parquet


def write_tables(
    tables: Iterable[pa.Table],
    out: IO[bytes],
    format: str,
    *,
    like: ParquetFile | None = None,
    compression: str | None = None,
    stream: bool = False,
) -> None:
    """There is at least one table. `like` applies to Parquet, and `compression` and `stream` to Arrow."""
    rest = iter(tables)
    try:
        first = next(rest)
        if format == "parquet":
            write_parquet(chain([first], rest), out, like)
        else:
            write_ipc(chain([first], rest), first.schema, out, compression, stream)
    except pa.ArrowException as error:
        raise FaroutError(
            f"The table cannot be written as {format.title()} ({first_line(error)}). Choose another format."
        ) from None
