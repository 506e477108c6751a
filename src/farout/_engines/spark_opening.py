"""Opening a Spark frame as a table."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import polars as pl
import pyarrow as pa
from pyspark.sql import DataFrame, types
from pyspark.sql import functions as sql

from farout._arrays import Array, Ints
from farout._batch import Key, LabelColumn
from farout._engines.base import Engine
from farout._engines.spark import POSITION, ROW, ArrowBatches, SparkEngine, gather, numbered
from farout._engines.spark_columns import empty_source, readable
from farout._errors import FaroutError
from farout._io.cells.keys import check_times
from farout._io.columnar.series import to_polars
from farout._io.loading.labels_and_dates import Seen, read_labels_and_dates
from farout._io.loading.loader import Contents, candidates
from farout._io.loading.store import Store
from farout._io.request import ReadOptions, Selection
from farout._io.scratch import Scratch
from farout._io.source import NUMBER, Source, as_text
from farout._io.table import Table


@dataclass(kw_only=True)
class SparkTable(Table):
    engine: SparkEngine
    spark_schema: types.StructType

    def texts(self, rows: Ints, names: list[str]) -> pl.DataFrame:
        if not len(rows):
            return pl.DataFrame(schema=dict.fromkeys(names, pl.String))
        found = self.engine.rows_at([self.engine.fields[name] for name in names], rows)
        return pl.DataFrame([as_text(to_polars(found.column(self.engine.fields[name]))).alias(name) for name in names])


def open_spark(given: Any, select: Callable[[Source], Selection], options: ReadOptions) -> tuple[Table, Engine]:
    if not isinstance(given, DataFrame):
        raise FaroutError(f"farout cannot read a Spark {type(given).__name__}. Pass a DataFrame.")
    if options.engine not in ("auto", "spark"):
        raise FaroutError(f"A Spark frame runs on Spark, not on the {options.engine} engine. Leave engine unset.")
    renamed = given.toDF(*(f"c{place}" for place in range(len(given.columns))))
    source = empty_source(renamed, given.columns)
    selection = select(source)
    if selection.origins:
        raise FaroutError(
            f"The model's column {next(iter(selection.origins))!r} has more digits than a float holds, which Spark "
            "frames do not support. Subtract a round number from it, and fit again."
        )
    names, skipped = candidates(source, selection)
    skipped |= {name: "text (cast it to a number to check it)" for name in names if source.kinds[name] != NUMBER}
    fields: dict[Key, str] = dict(zip(source.names, renamed.columns, strict=True))
    fields |= {key: f"k{place}" for place, key in enumerate(selection.keys)}
    frame, rows = numbered(renamed)
    if not rows:
        raise FaroutError("The table has no rows.")
    frame, label_names = frame.withColumn(ROW, sql.col(POSITION)), dict[LabelColumn, list[str]]()
    if selection.keys:
        frame, label_names = _with_labels_and_dates(frame, source, selection, fields, options.date_order)
    engine = SparkEngine(frame, rows, fields, label_names, selection.by_key, selection.time_key)
    marks = {name: "." for name in names if name not in skipped}
    contents = Contents(Store([]), rows, marks, skipped, label_names=label_names)
    return SparkTable(source, contents, selection, Scratch(), engine=engine, spark_schema=given.schema), engine


def _with_labels_and_dates(
    frame: DataFrame, source: Source, selection: Selection, fields: dict[Key, str], date_order: str | None
) -> tuple[DataFrame, dict[LabelColumn, list[str]]]:
    """With a column of codes or seconds for each of the selection's keys. Also gives the labels behind the codes."""
    needed = readable(frame, [*(fields[name] for key in selection.keys for name in key.columns), POSITION])

    def read(table: pa.RecordBatch, order: str | None) -> tuple[dict[Key, Array], Seen]:
        return read_labels_and_dates(lambda name: to_polars(table.column(fields[name])), selection, order)

    parts = gather(needed, lambda tables: [Seen.merged((read(table, date_order)[1], 0) for table in tables)])
    seen = Seen.merged((part, 0) for part in parts)
    order = date_order or seen.day_order.settle()
    if selection.time:
        check_times(source, selection, seen.bad_times, seen.day_order, order)

    def read_keys(tables: ArrowBatches) -> Iterator[pa.RecordBatch]:
        for table in filter(len, tables):
            # Numbers such as 240131 are dates only if the user names an order.
            columns, own = read(table, date_order if order == "dmy" else order)
            columns |= {key: seen.codes_of(key, own)[columns[key]] for key in seen.names}
            yield pa.record_batch({POSITION: table.column(POSITION)} | {fields[key]: columns[key] for key in columns})

    schema = types.StructType().add(POSITION, "long")
    for key in selection.keys:
        schema.add(fields[key], "long" if isinstance(key, LabelColumn) else "double")
    # Joined on, because passing the other columns through Python would fail for some types and change others.
    return frame.join(needed.mapInArrow(read_keys, schema), POSITION).orderBy(POSITION).localCheckpoint(), seen.names
