"""The result for a Spark frame: whatever has a row for each row or finding stays on the executors."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
from pyspark.sql import DataFrame, types
from pyspark.sql import functions as sql
from pyspark.sql.pandas.types import to_arrow_schema

from farout.arrays import Block, Ints
from farout.engines.spark import POSITION, Batches, SparkTable, block_of
from farout.errors import FaroutError
from farout.records import findings_frame
from farout.result import Result
from farout.tables.frames import ArrowFrame
from farout.tables.keys import joined_ids
from farout.tables.loading import OWN_COLUMNS
from farout.tables.output import Target
from farout.tables.style import Style

# Given the user's columns, the block that the judge reads, and its rows' positions.
Step = Callable[[pa.Table, Block, Ints], pa.Table | pl.DataFrame]

_FINDINGS = (
    "row long, line long, kind string, column string, value double, expected double, score double, reason string"
)
_CHANGES = "row long, column string, action string, old double, new double, reason string"
_FLAGS = dict(zip(OWN_COLUMNS, [types.BooleanType(), types.DoubleType(), types.StringType()], strict=True))


class SparkResult(Result):
    table: SparkTable

    def _mapped(self, step: Step, schema: types.StructType | str, carried: list[str]) -> DataFrame:
        engine, judge = self.table.engine, self.judge
        fields, originals = [engine.fields[key] for key in judge.keys], [engine.fields[name] for name in carried]
        struct = engine.frame.sparkSession.createDataFrame([], schema).schema
        wanted = to_arrow_schema(struct)

        def run(batches: Batches) -> Iterator[pa.RecordBatch]:
            for batch in filter(len, batches):
                rows, block = batch.column(POSITION).to_numpy(), block_of(batch, fields)
                table = pa.table([batch.column(own) for own in originals], carried)
                with np.errstate(all="ignore"):
                    out = step(table, block, rows)
                out = out.to_arrow() if isinstance(out, pl.DataFrame) else out
                yield from out.rename_columns(wanted.names).cast(wanted).to_batches()

        return engine.frame.select(*dict.fromkeys([*fields, *originals, POSITION])).mapInArrow(run, struct)

    @cached_property
    def findings(self) -> Any:
        judge, groups, ids = self.judge, self.table.numbers.groups, self.table.selection.id

        def step(table: pa.Table, block: Block, rows: Ints) -> pl.DataFrame:
            found = judge.find(block, rows)
            places = found.row
            frame = findings_frame(*judge.explain(block[:, places], found.shifted(int(rows[0]))), judge.fitted.names)
            if groups:
                frame = frame.with_columns(group=pl.Series(groups).gather(block[-1, places].astype(np.int64)))
            return frame.with_columns(joined_ids(pl.DataFrame(table)[places])) if ids else frame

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
        names = self.table.source.names
        self.check(action, force=force)
        if output is not None or log is not None:
            raise FaroutError("Spark writes its own frames: call .write on what clean() and changes() return.")
        treatment = self.treatment(action)
        # Inside, columns go by position, since a Spark frame may repeat a name.
        own = [(name, field.dataType) for name, field in zip(names, self.table.schema.fields, strict=True)]
        own += list(_FLAGS.items()) * (action == "flag")

        def step(table: pa.Table, block: Block, rows: Ints) -> pa.Table:
            return ArrowFrame(table).edited(treatment.changes(block, rows), lambda _: Style())

        cleaned = self._mapped(step, types.StructType([types.StructField(*field) for field in own]), names)
        return cleaned.toDF(*self.table.schema.names, *OWN_COLUMNS * (action == "flag"))
