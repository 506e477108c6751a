"""The result for a Spark frame: whatever has a row for each row or finding stays on the executors."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from pyspark.sql import Column, DataFrame, types
from pyspark.sql import functions as sql

from farout._arrays import Array
from farout._batch import Batch
from farout._cleaning.planning import CELL_ACTIONS, Action, Planner, Verdicts
from farout._engines.spark import ArrowBatches, block_of
from farout._engines.spark_columns import readable
from farout._engines.spark_opening import SparkTable
from farout._errors import FaroutError
from farout._findings.records import findings_frame, with_times
from farout._io.cells.keys import joined_ids
from farout._io.columnar.series import to_polars
from farout._io.edits import kept_rows
from farout._io.finding_keys import WHOLE_ROW, keyed_columns
from farout._io.output.staging import Target
from farout._io.request import OWN_COLUMNS
from farout._io.source import TEXT, EditPlan, as_text
from farout._io.table import with_own_dates
from farout._scanning.scan import Scan
from farout.result import ActionName, Result

# Given a batch, and the cells of its id columns, its time and its dates that are text.
Step = Callable[[Batch, pl.DataFrame], pl.DataFrame]

_FINDINGS = (
    "row long, line long, kind string, column string, value double, expected double, score double, reason string, "
    "text string, expected_text string, given string, suggested string"
)
_CHANGES = (
    "row long, column string, action string, old double, new double, reason string, old_text string, new_text string"
)
_FLAGS = dict(zip(OWN_COLUMNS, [types.BooleanType(), types.DoubleType(), types.StringType()], strict=True))
# Inside, the struct that tells what becomes of a row, and its field for whether the row stays.
_CHANGE, _KEPT = "change", "kept"


class SparkResult(Result):
    def __init__(self, scan: Scan, verdicts: Verdicts | None = None) -> None:
        super().__init__(scan, verdicts)
        assert isinstance(scan.table, SparkTable)
        self._table, self._engine = scan.table, scan.table.engine
        self._text_dates = [name for name in scan.table.date_columns if self._source.kinds[name] == TEXT]
        self._times = list(scan.checklist.time.columns) if scan.checklist.time else []

    def _mapped(self, step: Step, schema: types.StructType | str, more: Sequence[str] = ()) -> DataFrame:
        fields, batch_of = self._engine.reader(self._scan.checklist.reads)
        spelled = {name: self._engine.fields[name] for name in [*self._table.selection.id, *self._text_dates, *more]}
        empty = self._engine.frame.sparkSession.createDataFrame([], schema)
        wanted = empty.limit(0).toArrow().schema

        def run(tables: ArrowBatches) -> Iterator[pa.RecordBatch]:
            for table in filter(len, tables):
                cells = pl.DataFrame({name: to_polars(table.column(own)) for name, own in spelled.items()})
                with np.errstate(all="ignore"):
                    out = step(batch_of(block_of(table, fields)), cells).to_arrow()
                yield from out.rename_columns(wanted.names).cast(wanted).to_batches()

        return readable(self._engine.frame, [*fields, *spelled.values()]).mapInArrow(run, empty.schema)

    @cached_property
    def findings(self) -> Any:
        scanner, schema, ids, dates = self._scan.scanner, self._scan.schema, self._table.selection.id, self._text_dates
        times, keys = self._times, self._table.keys

        def step(batch: Batch, cells: pl.DataFrame) -> pl.DataFrame:
            found = scanner.find(batch)
            rows = batch[found.row]
            frame = findings_frame(schema, scanner.checklist.by, rows, scanner.checklist.explain(rows, found))
            frame = frame.insert_column(1, pl.repeat(None, len(frame), dtype=pl.Int64, eager=True).alias("line"))
            frame = with_own_dates(frame, "text", dates, lambda at, names: cells[found.row[at], names])
            frame = frame.with_columns(joined_ids(cells[found.row, ids])) if ids else frame
            texts = pl.DataFrame(map(as_text, cells[found.row]))
            frame = with_times(frame, texts[times]) if times else frame
            return frame.with_columns(keys.of(keyed_columns(frame), texts))

        more = [
            f"{name} string" for name, used in (("group", scanner.checklist.by), ("id", ids), ("time", times)) if used
        ]
        counts = self._scan.counts
        flagged = [*compress(schema.names, counts.by_column), *[WHOLE_ROW] * bool(counts.whole_rows)]
        return self._mapped(step, ", ".join([_FINDINGS, *more, "key string"]), [*times, *keys.reads(flagged)]).orderBy(
            sql.desc("score"), "row"
        )

    @cached_property
    def mask(self) -> Any:
        find = self._scan.scanner.find

        def step(batch: Batch, _: pl.DataFrame) -> pl.DataFrame:
            return pl.DataFrame([batch.rows, np.isin(batch.rows, batch.rows[find(batch).row])])

        return self._mapped(step, "row long, farout_flag boolean")

    @cached_property
    def scores(self) -> Any:
        scores = self._scan.scanner.scores
        return self._mapped(lambda batch, _: pl.DataFrame([batch.rows, scores(batch)]), "row long, farout_score double")

    @cached_property
    def cell_scores(self) -> Any:
        scanner, checklist = self._scan.scanner, self._scan.checklist
        # Raises here, not on an executor, for a method that has none.
        checklist.cell_scores(self._scan.batch_at(np.arange(1)))
        schema = types.StructType([types.StructField(name, types.DoubleType()) for name in checklist.schema.checked])
        return self._mapped(lambda batch, _: pl.DataFrame(list(scanner.cell_scores(batch))), schema)

    def changes(self, action: ActionName | None = None, *, decisions: Any = None) -> Any:
        planner, dates = self._cleaning(action, decisions).planner, self._text_dates

        def step(batch: Batch, cells: pl.DataFrame) -> pl.DataFrame:
            log = planner.log(batch)
            rows = np.searchsorted(batch.rows, log["row"].to_numpy())
            return with_own_dates(log, "old_text", dates, lambda at, names: cells[rows[at], names])

        return self._mapped(step, _CHANGES)

    def clean(
        self,
        action: ActionName | None = None,
        output: Target | None = None,
        *,
        decisions: Any = None,
        log: Target | None = None,
        force: bool = False,
        overwrite: bool = False,
    ) -> Any:
        cleaning = self._cleaning(action, decisions)
        cleaning.check_allowed(force)
        if output is not None or log is not None:
            raise FaroutError("Spark writes its own frames: call .write on what clean() and changes() return.")
        chosen = cleaning.decisions
        treated = cleaning.changeable if chosen.include(*CELL_ACTIONS) else []
        frame = self._engine.frame.withColumn(_CHANGE, self._change(cleaning.planner, treated))
        if chosen.include(Action.DROP):
            frame = frame.where(sql.col(_CHANGE)[_KEPT])

        columns = []
        for name, field in zip(self._table.source.names, self._table.spark_schema.fields, strict=True):
            own = self._engine.fields[name]
            column = _treated(own, field, chosen.include(Action.BLANK)) if name in treated else sql.col(own)
            columns.append(column.alias(field.name, metadata=field.metadata))
        if chosen.include(Action.FLAG):
            columns += [sql.col(_CHANGE)[name].alias(name) for name in OWN_COLUMNS]
        return frame.select(columns)

    def _change(self, planner: Planner, treated: list[str]) -> Column:
        """What becomes of each row. Only what the checks read goes to Python: the rest stays in Spark, untouched."""
        fields, batch_of = self._engine.reader(self._scan.checklist.reads)
        names = {name: self._engine.fields[name] for name in treated}
        schema = types.StructType().add(_KEPT, "boolean")
        for own in names.values():
            schema.add(own, "string")
        for name, type in _FLAGS.items() if planner.decisions.include(Action.FLAG) else ():
            schema.add(name, type)

        def change(numbers: pd.DataFrame) -> pd.DataFrame:
            with np.errstate(all="ignore"):
                changes = planner.plan(batch_of(np.ascontiguousarray(numbers.to_numpy(np.float64).T)))
            found = {own: _new_texts(changes, name, len(numbers)) for name, own in names.items()}
            if changes.added is not None:
                found |= {column.name: column.to_numpy() for column in changes.added}
            return pd.DataFrame({_KEPT: kept_rows(len(numbers), changes), **found})

        numbers = sql.struct([sql.col(field).cast("double").alias(field) for field in fields])
        # Spark would otherwise run it again for each field that is used.
        return sql.pandas_udf(change, schema).asNondeterministic()(numbers)  # type: ignore[attr-defined]


def _new_texts(changes: EditPlan, name: str, rows: int) -> Array:
    """None where a cell stays, and empty where it is blanked. Text is what every numeric type takes exactly."""
    texts = np.full(rows, None, object)
    if name in changes.edits:
        places, values = changes.edits[name]
        texts[places] = [_exact_text(value) for value in values.tolist()]
    return texts


def _exact_text(value: float | str | None) -> str:
    if value is None or value != value:
        return ""
    if isinstance(value, str):
        return value
    # An integer type does not take 1e+16 or 5.0.
    return str(int(value)) if value % 1 == 0 else repr(value)


def _treated(own: str, field: types.StructField, blanks: bool) -> Column:
    old, text = sql.col(own), sql.col(_CHANGE)[own]
    new = sql.when(text != "", text).cast(field.dataType)
    if field.nullable or blanks:
        return sql.when(text.isNull(), old).otherwise(new)
    # In this form Spark can tell that the column still has no nulls.
    return sql.coalesce(new, old)
