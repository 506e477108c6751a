"""The result for a Spark frame: whatever has a row for each row or finding stays on the executors."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from pyspark.sql import Column, DataFrame, types
from pyspark.sql import functions as sql

from farout._arrays import Array, Block, Ints
from farout._cleaning.planning import CELL_ACTIONS, Treatment
from farout._engines.spark import POSITION, Batches, SparkTable, block_of
from farout._engines.spark_columns import readable
from farout._errors import FaroutError
from farout._findings.records import findings_frame
from farout._io.cells.keys import joined_ids
from farout._io.columnar.series import to_polars
from farout._io.edits import kept_rows
from farout._io.loading.loader import OWN_COLUMNS
from farout._io.output.staging import Target
from farout._io.source import Changes
from farout.result import Result

# Given the user's columns, the block that the judge reads, and its rows' positions.
Step = Callable[[pa.Table, Block, Ints], pa.Table | pl.DataFrame]

_FINDINGS = (
    "row long, line long, kind string, column string, value double, expected double, score double, reason string"
)
_CHANGES = "row long, column string, action string, old double, new double, reason string"
_FLAGS = dict(zip(OWN_COLUMNS, [types.BooleanType(), types.DoubleType(), types.StringType()], strict=True))
# Inside, the struct that tells what becomes of a row, and its field for whether the row stays.
_CHANGE, _KEPT = "change", "kept"


class SparkResult(Result):
    table: SparkTable

    def _mapped(self, step: Step, schema: types.StructType | str, carried: list[str]) -> DataFrame:
        engine, judge = self.table.engine, self.judge
        fields, originals = [engine.fields[key] for key in judge.keys], [engine.fields[name] for name in carried]
        empty = engine.frame.sparkSession.createDataFrame([], schema)
        wanted = empty.limit(0).toArrow().schema

        def run(batches: Batches) -> Iterator[pa.RecordBatch]:
            for batch in filter(len, batches):
                rows, block = batch.column(POSITION).to_numpy(), block_of(batch, fields)
                table = pa.table([batch.column(own) for own in originals], carried)
                with np.errstate(all="ignore"):
                    out = step(table, block, rows)
                out = out.to_arrow() if isinstance(out, pl.DataFrame) else out
                yield from out.rename_columns(wanted.names).cast(wanted).to_batches()

        return readable(engine.frame, [*fields, *originals, POSITION]).mapInArrow(run, empty.schema)

    @cached_property
    def findings(self) -> Any:
        judge, groups, ids = self.judge, self.table.numbers.groups, self.table.selection.id

        def step(table: pa.Table, block: Block, rows: Ints) -> pl.DataFrame:
            found = judge.find(block, rows)
            places = found.row
            frame = findings_frame(*judge.explain(block[:, places], found.shifted(int(rows[0]))), judge.fitted.names)
            if groups:
                frame = frame.with_columns(group=pl.Series(groups).gather(block[-1, places].astype(np.int64)))
            if not ids:
                return frame
            cells = pl.DataFrame({name: to_polars(table.column(name)) for name in ids})
            return frame.with_columns(joined_ids(cells[places]))

        schema = _FINDINGS + ", group string" * bool(groups) + ", id string" * bool(ids)
        return self._mapped(step, schema, ids).orderBy(sql.desc("score"), "row")

    @cached_property
    def _verdicts(self) -> DataFrame:
        judge = self.judge

        def step(_: pa.Table, block: Block, rows: Ints) -> pa.Table:
            verdict = judge(block, rows)
            return pa.table([rows, np.isin(rows, rows[verdict.findings.row]), verdict.scores], ["row", "flag", "score"])

        return self._mapped(step, "row long, farout_flag boolean, farout_score double", [])

    @cached_property
    def mask(self) -> Any:
        return self._verdicts.drop("farout_score")

    @cached_property
    def scores(self) -> Any:
        return self._verdicts.drop("farout_flag")

    @cached_property
    def cell_scores(self) -> Any:
        judge, names = self.judge, self.fitted.checked
        # Raises here, not on an executor, for a method that has none.
        self.fitted.whole.cell_scores(np.empty((len(names), 0)))
        schema = types.StructType([types.StructField(name, types.DoubleType()) for name in names])
        return self._mapped(lambda _, block, *__: pa.table(list(judge.cell_scores(block)), names), schema, [])

    def changes(self, action: str) -> Any:
        treatment = self.treatment(action)
        return self._mapped(
            lambda _, block, rows: treatment.log(block, treatment.judge.find(block, rows), int(rows[0])), _CHANGES, []
        )

    def clean(
        self,
        action: str,
        output: Target | None = None,
        *,
        log: Target | None = None,
        force: bool = False,
        overwrite: bool = False,
    ) -> Any:
        self.check(action, force=force)
        if output is not None or log is not None:
            raise FaroutError("Spark writes its own frames: call .write on what clean() and changes() return.")
        treatment = self.treatment(action)
        engine = self.table.engine
        treated = [self.fitted.names[place] for place in self._changeable()] if action in CELL_ACTIONS else []
        frame = engine.frame.withColumn(_CHANGE, self._change(treatment, treated))
        if action == "drop":
            frame = frame.where(sql.col(_CHANGE)[_KEPT])

        columns = []
        for name, field in zip(self.table.source.names, self.table.schema.fields, strict=True):
            own = engine.fields[name]
            column = _treated(own, field, action) if name in treated else sql.col(own)
            columns.append(column.alias(field.name, metadata=field.metadata))
        if action == "flag":
            columns += [sql.col(_CHANGE)[name].alias(name) for name in OWN_COLUMNS]
        return frame.select(columns)

    def _change(self, treatment: Treatment, treated: list[str]) -> Column:
        """What becomes of each row. Only its numbers go to Python: the other columns stay in Spark, untouched."""
        fields = self.table.engine.fields
        names = {name: fields[name] for name in treated}
        schema = types.StructType().add(_KEPT, "boolean")
        for own in names.values():
            schema.add(own, "string")
        if treatment.action == "flag":
            for name, type in _FLAGS.items():
                schema.add(name, type)

        def change(rows: pd.Series, numbers: pd.DataFrame) -> pd.DataFrame:
            block = np.ascontiguousarray(numbers.to_numpy(np.float64).T)
            with np.errstate(all="ignore"):
                changes = treatment.changes(block, rows.to_numpy())
            found = {own: _new_texts(changes, name, len(rows)) for name, own in names.items()}
            if changes.added is not None:
                found |= {column.name: column.to_numpy() for column in changes.added}
            return pd.DataFrame({_KEPT: kept_rows(len(rows), changes), **found})

        keys = treatment.judge.keys
        numbers = sql.struct([sql.col(fields[key]).cast("double").alias(fields[key]) for key in keys])
        # The judge needs unbroken runs of rows, and this keeps Spark from moving a later filter ahead of it.
        return sql.pandas_udf(change, schema).asNondeterministic()(POSITION, numbers)  # type: ignore[attr-defined]


def _new_texts(changes: Changes, name: str, rows: int) -> Array:
    """None where a cell stays, and empty where it is blanked. Text is what every numeric type takes exactly."""
    texts = np.full(rows, None, object)
    if name in changes.edits:
        places, values = changes.edits[name]
        texts[places] = [_exact_text(value) for value in values.tolist()]
    return texts


def _exact_text(value: float) -> str:
    if value != value:
        return ""
    # An integer type does not take 1e+16 or 5.0.
    return str(int(value)) if value % 1 == 0 else repr(value)


def _treated(own: str, field: types.StructField, action: str) -> Column:
    old, text = sql.col(own), sql.col(_CHANGE)[own]
    new = sql.when(text != "", text).cast(field.dataType)
    if field.nullable or action == "blank":
        return sql.when(text.isNull(), old).otherwise(new)
    # In this form Spark can tell that the column still has no nulls.
    return sql.coalesce(new, old)
