"""Opening a Spark frame as a table."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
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
from farout._io.loading.choosing import with_text_keys
from farout._io.loading.labels_and_dates import DateReading, Seen, read_labels_and_dates, without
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
    frame, rows = numbered(renamed)
    if not rows:
        raise FaroutError("The table has no rows.")
    frame = frame.withColumn(ROW, sql.col(POSITION))
    selection = with_text_keys(source, selection, partial(_first_rows, frame, fields), options.date_order)
    contents = Contents(Store([]), rows, {name: "." for name in names if name not in skipped}, skipped)
    if selection.keys:
        seen, dates = _survey(frame, selection, fields, options.date_order)
        contents.leave_out(seen.left_out(selection, options.date_order), selection)
        if selection.time:
            order = options.date_order or seen.day_order.settle()
            check_times(source, " ".join(selection.time), seen.bad_times, seen.day_order, order)
        selection = without(selection, contents.left_out)
        contents.label_names, contents.unreadable = seen.label_names, seen.unreadable(selection)
        fields |= {key: f"k{place}" for place, key in enumerate(selection.keys)}
        frame = _with_labels_and_dates(frame, selection, fields, seen, dates) if selection.keys else frame
    engine = SparkEngine(frame, rows, fields, contents.label_names, selection.by_key, selection.time_key)
    return SparkTable(source, contents, selection, Scratch(), engine=engine, spark_schema=given.schema), engine


def _first_rows(frame: DataFrame, fields: dict[Key, str], names: list[str], rows: int) -> dict[str, pl.Series]:
    first = readable(frame.where(sql.col(POSITION) < rows), [*(fields[name] for name in names), POSITION])
    table = first.toArrow().sort_by(POSITION)
    return {name: to_polars(table.column(fields[name])) for name in names}


def _key_cells(frame: DataFrame, selection: Selection, fields: dict[Key, str]) -> DataFrame:
    return readable(frame, [*(fields[name] for key in selection.keys for name in key.columns), POSITION])


def _read(
    selection: Selection, fields: dict[Key, str], dates: DateReading, table: pa.RecordBatch
) -> tuple[dict[Key, Array], Seen]:
    return read_labels_and_dates(lambda name: to_polars(table.column(fields[name])), selection, dates)


def _survey(
    frame: DataFrame, selection: Selection, fields: dict[Key, str], date_order: str | None
) -> tuple[Seen, DateReading]:
    """What the whole table shows of its labels and dates, and how to read those."""

    def seen_by(dates: DateReading) -> Seen:
        read = partial(_read, selection, fields, dates)

        def work(tables: ArrowBatches) -> list[Seen]:
            return [Seen.merged((read(table)[1], table.column(POSITION)[0].as_py()) for table in tables)]

        return Seen.merged((part, 0) for part in gather(_key_cells(frame, selection, fields), work))

    seen = seen_by(guess := DateReading(date_order, selection.date_spellings))
    dates = seen.date_reading(date_order)
    # Which cells are no dates depends on the reading.
    return seen_by(dates) if guess.misread(dates) else seen, dates


def _with_labels_and_dates(
    frame: DataFrame, selection: Selection, fields: dict[Key, str], seen: Seen, dates: DateReading
) -> DataFrame:
    """With a column of codes or seconds for each of the selection's keys."""

    def read_keys(tables: ArrowBatches) -> Iterator[pa.RecordBatch]:
        for table in filter(len, tables):
            columns, own = _read(selection, fields, dates, table)
            columns |= {key: seen.codes_of(key, own)[columns[key]] for key in own.names}
            yield pa.record_batch({POSITION: table.column(POSITION)} | {fields[key]: columns[key] for key in columns})

    schema = types.StructType().add(POSITION, "long")
    for key in selection.keys:
        schema.add(fields[key], "integer" if isinstance(key, LabelColumn) else "double")
    # Joined on, because passing the other columns through Python would fail for some types and change others.
    keys = _key_cells(frame, selection, fields).mapInArrow(read_keys, schema)
    return frame.join(keys, POSITION).orderBy(POSITION).localCheckpoint()
