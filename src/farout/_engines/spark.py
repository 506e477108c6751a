"""The engine for Spark frames. Executors run the same functions on the same batches; only summaries come back."""

import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import groupby
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as sql

from farout._arrays import Block, Ints, block_rows, spans
from farout._batch import Batch, DateColumn, Key, LabelColumn, Nearby, numbers_first
from farout._engines.base import GROUPED_CELLS, Engine, OnGroups, Out, Rows, RowsInMemory, Summarise
from farout._engines.spark_columns import readable
from farout._errors import FaroutError
from farout._io.columnar.series import to_polars
from farout._stats.data import Merge, Part, merged

# A larger group is fitted by all executors together instead of by one.
GROUP_CELLS_ON_ONE_EXECUTOR = 10_000_000
# A row's place in its frame's present order, and in the user's frame.
POSITION, ROW = "position", "row"
_ID_BITS = 33

ArrowBatches = Iterable[pa.RecordBatch]


def numbered(frame: DataFrame) -> tuple[DataFrame, int]:
    """Pin a frame's rows and give each its position, once."""
    pinned = frame.withColumn(POSITION, sql.monotonically_increasing_id()).localCheckpoint()
    partition = sql.shiftright(POSITION, _ID_BITS).cast("int")
    sizes = {row[0]: row[1] for row in pinned.groupBy(partition).count().collect()}
    counts = np.array([sizes.get(number, 0) for number in range(max(sizes, default=0) + 1)])
    shifts = np.cumsum(counts) - counts - (np.arange(len(counts)) << _ID_BITS)
    shift = sql.expr(f"array({', '.join(f'{value}L' for value in shifts)})")[partition]
    return pinned.withColumn(POSITION, sql.col(POSITION) + shift), int(counts.sum())


def block_of(table: pa.RecordBatch | pa.Table, fields: list[str]) -> Block:
    block = np.empty((len(fields), table.num_rows))
    for place, name in enumerate(fields):
        block[place] = to_polars(table.column(name)).cast(float).to_numpy()
    return block


def _batch(keys: list[Key], names: dict[LabelColumn, list[str]], block: Block) -> Batch:
    return Batch.of(block[-1].astype(np.int64), keys, block[:-1], names)


def gather(frame: DataFrame, work: Callable[[ArrowBatches], Iterable[Any]]) -> list[Any]:
    """Run `work` on each partition's batches, and fetch what it yields, in partition order."""

    def run(batches: ArrowBatches) -> Iterator[pa.RecordBatch]:
        with np.errstate(all="ignore"):
            try:
                found: object = list(work(batch for batch in batches if batch.num_rows))
            except FaroutError as error:
                found = error
        yield pa.record_batch([pa.array([pickle.dumps(found)], pa.binary())], ["part"])

    parts = [pickle.loads(row.part) for row in frame.mapInArrow(run, "part binary").collect()]
    if errors := [part for part in parts if isinstance(part, FaroutError)]:
        raise errors[0]
    return [item for part in parts for item in part]


@dataclass
class SparkEngine(Engine):
    frame: DataFrame
    rows: int
    # The frame's column for each key. The user's columns are c0, c1... so that no name needs quoting.
    fields: dict[Key, str]
    label_names: dict[LabelColumn, list[str]]
    by: LabelColumn | None
    time: DateColumn | None
    is_spark_frame = True

    def reader(self, keys: Sequence[Key]) -> tuple[list[str], Callable[[Block], Batch]]:
        """The frame's columns for these keys, and how an executor makes a batch of their block."""
        ordered = numbers_first(keys)
        self._add_nearby([key for key in ordered if isinstance(key, Nearby) and key not in self.fields])
        return [*(self.fields[key] for key in ordered), ROW], partial(_batch, ordered, self.label_names)

    def _add_nearby(self, keys: list[Nearby]) -> None:
        """Give the frame a column for each, by a join. A window over the whole table would run on one executor."""
        if not keys:
            return
        frame = self.frame
        self.fields |= {key: f"n{len(self.fields) + place}" for place, key in enumerate(keys)}
        for offset in {key.offset for key in keys}:
            own = [sql.col(self.fields[key.columns[0]]).alias(self.fields[key]) for key in keys if key.offset == offset]
            frame = frame.join(self.frame.select((sql.col(POSITION) - offset).alias(POSITION), *own), POSITION, "left")
        self.frame = frame.orderBy(POSITION).localCheckpoint()

    def fold(self, keys: Sequence[Key], summarise: Summarise[Part], merge: Merge[Part]) -> Part:
        fields, batch_of = self.reader(keys)

        def work(tables: ArrowBatches) -> list[Part]:
            parts = (
                summarise(batch_of(block_of(table[start:stop], fields)), table.column(POSITION)[start].as_py())
                for table in tables
                for start, stop in spans(0, table.num_rows, block_rows(len(fields)))
            )
            # None for an empty partition.
            return [merged(own, merge) for _, own in groupby(parts, lambda _: True)]

        return merged(gather(readable(self.frame, [*fields, POSITION]), work), merge)

    def rows_at(self, fields: list[str], positions: Ints) -> pa.Table:
        wanted = self.frame.sparkSession.createDataFrame(pa.table({POSITION: np.unique(positions)}))
        chosen = self.frame.join(sql.broadcast(wanted), POSITION, "semi")
        found = readable(chosen, [*fields, POSITION]).toArrow().sort_by(POSITION)
        return found.take(np.searchsorted(found.column(POSITION).to_numpy(), positions))

    def take(self, keys: Sequence[Key], positions: Ints) -> Batch:
        fields, batch_of = self.reader(keys)
        return batch_of(
            block_of(self.rows_at(fields, positions), fields) if len(positions) else np.empty((len(fields), 0))
        )

    @property
    def _sorters(self) -> list[str]:
        return [*(self.fields[key] for key in (self.by, self.time) if key), ROW]

    def _sort(self, frame: DataFrame) -> "SparkEngine":
        frame, rows = numbered(frame.orderBy(*self._sorters))
        return replace(self, frame=frame, rows=rows)

    @cached_property
    def _sorted(self) -> "SparkEngine":
        return self._sort(self.frame)

    def only(self, positions: Ints) -> Engine:
        wanted = self.frame.sparkSession.createDataFrame(pa.table({POSITION: positions}))
        frame, rows = numbered(self.frame.join(wanted, POSITION, "semi").orderBy(POSITION))
        return replace(self, frame=frame.withColumn(ROW, sql.col(POSITION)), rows=rows, fields=dict(self.fields))

    def in_order(self) -> Engine:
        return self._sorted

    def each_group(self, keys: Sequence[Key], function: OnGroups[Out], *, singly: bool = False) -> dict[str, Out]:
        assert self.by is not None
        group, (fields, batch_of) = self.fields[self.by], self.reader(keys)
        sizes = self.frame.groupBy(group).count().where(sql.col("count") * len(keys) > GROUP_CELLS_ON_ONE_EXECUTOR)
        large = [row[0] for row in sizes.collect()]
        small = self.frame.where(~sql.col(group).isin(large)).repartition(group).sortWithinPartitions(*self._sorters)

        def runs(tables: ArrowBatches) -> Iterator[tuple[int, Block]]:
            for table in tables:
                codes, starts = np.unique(table.column(group).to_numpy(), return_index=True)
                yield from zip(codes.tolist(), np.split(block_of(table, fields), starts[1:], axis=1), strict=True)

        def work(tables: ArrowBatches) -> Iterator[tuple[int, Out]]:
            held: dict[int, Rows] = {}
            cells = 0
            for code, own in groupby(runs(tables), lambda run: run[0]):
                held[code] = RowsInMemory(batch_of(block := np.hstack([run[1] for run in own])))
                if (cells := cells + block.size) > GROUPED_CELLS:
                    yield from zip(held, function(list(held.values())), strict=True)
                    held, cells = {}, 0
            yield from zip(held, function(list(held.values())), strict=True)

        found = dict(gather(readable(small, [*fields, group]), work))
        for code in large:
            (found[code],) = function([self._sort(self.frame.where(sql.col(group) == code))])
        return {self.label_names[self.by][code]: found[code] for code in sorted(found)}
