"""Opening whatever the caller gave, on the engine that suits it."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from farout._batch import Key
from farout._engines.base import Engine
from farout._engines.local import LocalEngine
from farout._errors import FaroutError
from farout._io.columnar.polars_file import PolarsFile
from farout._io.files import Origin, open_file
from farout._io.frames import Frame, open_frame
from farout._io.loading.choosing import first_rows, with_text_keys
from farout._io.loading.labels_and_dates import without
from farout._io.loading.loader import load
from farout._io.loading.pieces import Mapper
from farout._io.request import ReadOptions, Selection
from farout._io.scratch import Scratch
from farout._io.source import Source
from farout._io.table import Table
from farout._threads import threaded

# A file, or the numbers of a Parquet file, of more bytes than this is streamed.
STREAM_BYTES = 512 << 20


class Opened(NamedTuple):
    table: Table
    engine: Engine
    # Reads the same table again, for other columns.
    again: Callable[[Selection], "Opened"]


def open_table(given: Any, select: Callable[[Source], Selection], options: ReadOptions) -> Opened:
    if type(given).__module__.startswith("pyspark.sql"):
        from farout._engines.spark_opening import open_spark

        return Opened(*open_spark(given, select, options), lambda other: open_table(given, lambda _: other, options))
    try:
        return _open_local(given, select, options)
    except OSError as error:
        where = f" ({error.filename})" if error.filename else ""
        raise FaroutError(f"Could not read the table: {error.strerror or error}{where}.") from None


def _open_lazy(query: pl.LazyFrame, scratch: Scratch) -> Source:
    """Run the query once: a second run need not give its rows in the same order."""
    try:
        if pl.Object in query.collect_schema().dtypes():
            # Python objects cannot be put in a file.
            return open_frame(query.collect())
        query.sink_ipc(path := scratch.path())
    except pl.exceptions.PolarsError as error:
        raise FaroutError(f"The lazy frame's query failed: {str(error).splitlines()[0]}") from None
    return PolarsFile(path, "table", "arrow")


def _open_local(given: Any, select: Callable[[Source], Selection], options: ReadOptions) -> Opened:
    scratch, origin, lazy = Scratch(), None, isinstance(given, pl.LazyFrame)
    source: Source
    if isinstance(given, str | os.PathLike):
        origin = Origin(given, scratch)
        source = open_file(origin, options, scratch)
    elif lazy:
        source = _open_lazy(given, scratch)
    else:
        source = open_frame(given)

    mapper: Mapper = threaded
    if options.engine == "spark":
        from farout._engines.cluster import spark_mapper

        mapper = spark_mapper(options.master)
    streams = options.engine in ("stream", "spark") or (options.engine == "auto" and source.size > STREAM_BYTES)
    spill = scratch.folder if streams else None
    selection = with_text_keys(source, select(source), partial(first_rows, source), options.date_order)
    return _Opener(source, options, mapper, spill, scratch, origin, lazy).read(selection)


class _Opener(NamedTuple):
    source: Source
    options: ReadOptions
    mapper: Mapper
    spill: Path | None
    scratch: Scratch
    origin: Origin | None
    lazy: bool

    def read(self, selection: Selection) -> Opened:
        # What is already in this process's memory is not worth sending away to be read.
        in_process = isinstance(self.source, Frame) or self.source.format == "xlsx"
        contents = load(self.source, selection, self.options, threaded if in_process else self.mapper, self.spill)
        selection = without(selection, contents.left_out)
        keys: list[Key] = [*contents.marks, *selection.keys]
        names, by, time = contents.label_names, selection.by_key, selection.time_key
        engine = LocalEngine(contents.store, contents.rows, keys, names, by, time, self.spill, self.mapper)
        return Opened(Table(self.source, contents, selection, self.scratch, self.origin, self.lazy), engine, self.read)
