"""The engine for Spark frames. Executors run the same functions on the same blocks; only summaries come back."""

import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
from pyspark.sql import DataFrame, types
from pyspark.sql import functions as sql

from farout._arrays import Block, Ints, block_rows, spans
from farout._engines.base import Engine, Out, alike_groups
from farout._engines.spark_columns import empty_source, readable
from farout._errors import FaroutError
from farout._io.bounds import check_groups
from farout._io.cells.dates import DayOrder, read_times
from farout._io.cells.keys import check_times, read_groups, time_column, unread_times
from farout._io.cells.meaning import Evidence
from farout._io.columnar.series import to_polars
from farout._io.loading.loader import Numbers, candidates
from farout._io.loading.store import GROUP, ROW, TIME, Store
from farout._io.request import ReadOptions, Selection
from farout._io.scratch import Scratch
from farout._io.source import NUMBER, Source, as_text
from farout._io.table import Table
from farout._stats.data import ArrayData, Data, Merge, Part, merged

# A larger group is fitted by all executors together instead of by one.
GROUP_CELLS_ON_ONE_EXECUTOR = 10_000_000
_CELLS_HELD = 4_000_000
# Inside, the user's columns are c0, c1... so that no name needs quoting.
POSITION = "position"
_OWN = {GROUP: "grp", TIME: "time", ROW: "row"}
_ID_BITS = 33

Batches = Iterable[pa.RecordBatch]


def numbered(frame: DataFrame) -> tuple[DataFrame, int]:
    """Pin a frame's rows and give each its position, once."""
    pinned = frame.withColumn(POSITION, sql.monotonically_increasing_id()).localCheckpoint()
    partition = sql.shiftright(POSITION, _ID_BITS).cast("int")
    sizes = {row[0]: row[1] for row in pinned.groupBy(partition).count().collect()}
    counts = np.array([sizes.get(number, 0) for number in range(max(sizes, default=0) + 1)])
    shifts = np.cumsum(counts) - counts - (np.arange(len(counts)) << _ID_BITS)
    shift = sql.expr(f"array({', '.join(f'{value}L' for value in shifts)})")[partition]
    return pinned.withColumn(POSITION, sql.col(POSITION) + shift), int(counts.sum())


def block_of(batch: pa.RecordBatch, fields: list[str]) -> Block:
    block = np.empty((len(fields), batch.num_rows))
    for place, name in enumerate(fields):
        block[place] = pl.Series(batch.column(name)).cast(pl.Float64).to_numpy()
    return block


def gather(frame: DataFrame, work: Callable[[Batches], Iterable[Any]]) -> list[Any]:
    """Run `work` on each partition's batches, and fetch what it yields, in partition order."""

    def run(batches: Batches) -> Iterator[pa.RecordBatch]:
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


def _in_batches(
    groups: dict[int, Block], function: Callable[[list[int], Data], Sequence[Out]]
) -> Iterator[tuple[int, Out]]:
    width = max(map(len, groups.values()), default=1)
    for batch in alike_groups({number: block.shape[1] for number, block in groups.items()}, width):
        yield from zip(batch, function(batch, ArrayData(np.vstack([groups[number] for number in batch]))), strict=True)


@dataclass
class SparkEngine(Engine):
    frame: DataFrame
    rows: int
    # Key to the frame's column.
    fields: dict[str, str]

    def _select(self, frame: DataFrame, keys: list[str], *more: str) -> tuple[DataFrame, list[str]]:
        fields = [self.fields[key] for key in keys]
        return readable(frame, [*fields, *more]), fields

    def fold(self, keys: list[str], summarise: Callable[[Block, int], Part], merge: Merge[Part]) -> Part:
        frame, fields = self._select(self.frame, keys, POSITION)

        def work(batches: Batches) -> Iterator[Part]:
            def parts() -> Iterator[Part]:
                for batch in batches:
                    for start, stop in spans(0, batch.num_rows, block_rows(len(fields))):
                        yield summarise(block_of(batch[start:stop], fields), batch.column(POSITION)[start].as_py())

            for _, found in groupby(parts(), lambda _: True):
                yield merged(found, merge)

        return merged(gather(frame, work), merge)

    def rows_at(self, keys: list[str], positions: Ints) -> tuple[pa.Table, list[str]]:
        wanted = self.frame.sparkSession.createDataFrame(pa.table({POSITION: np.unique(positions)}))
        frame, fields = self._select(self.frame.join(sql.broadcast(wanted), POSITION, "semi"), keys, POSITION)
        found = frame.toArrow().sort_by(POSITION)
        return found.take(np.searchsorted(found.column(POSITION).to_numpy(), positions)), fields

    def take(self, keys: list[str], positions: Ints) -> Block:
        return (
            block_of(*self.rows_at(keys, positions))
            if len(positions) and keys
            else np.empty((len(keys), len(positions)))
        )

    def _sorters(self) -> list[str]:
        return [name for name in (_OWN[GROUP], _OWN[TIME]) if name in self.frame.columns] + [_OWN[ROW]]

    def _sort(self, frame: DataFrame) -> "SparkEngine":
        return SparkEngine(*numbered(frame.orderBy(*self._sorters())), self.fields)

    @cached_property
    def _sorted(self) -> "SparkEngine":
        return self._sort(self.frame)

    def in_order(self) -> Engine:
        return self._sorted

    def each_group(self, keys: list[str], function: Callable[[list[int], Data], Sequence[Out]]) -> dict[int, Out]:
        group = _OWN[GROUP]
        sizes = self.frame.groupBy(group).count().where(sql.col("count") * len(keys) > GROUP_CELLS_ON_ONE_EXECUTOR)
        large = [row[0] for row in sizes.collect()]
        small = self.frame.where(~sql.col(group).isin(large)).repartition(group).sortWithinPartitions(*self._sorters())
        frame, fields = self._select(small, keys, group)

        def work(batches: Batches) -> Iterator[tuple[int, Out]]:
            def runs() -> Iterator[tuple[int, Block]]:
                for batch in batches:
                    numbers, starts = np.unique(batch.column(group).to_numpy(), return_index=True)
                    yield from zip(numbers.tolist(), np.split(block_of(batch, fields), starts[1:], axis=1), strict=True)

            held: dict[int, Block] = {}
            cells = 0
            for number, own in groupby(runs(), lambda run: run[0]):
                held[number] = np.hstack([run[1] for run in own])
                if (cells := cells + held[number].size) > _CELLS_HELD:
                    yield from _in_batches(held, function)
                    held, cells = {}, 0
            yield from _in_batches(held, function)

        found = dict(gather(frame, work))
        for number in large:
            (found[number],) = function([number], self._sort(self.frame.where(sql.col(group) == number)).data(keys))
        return dict(sorted(found.items()))


@dataclass(kw_only=True)
class SparkTable(Table):
    engine: SparkEngine
    schema: types.StructType

    def texts(self, rows: Ints, names: list[str]) -> pl.DataFrame:
        if not len(rows):
            return pl.DataFrame(schema=dict.fromkeys(names, pl.String))
        found, fields = self.engine.rows_at(names, rows)
        return pl.DataFrame(
            [as_text(to_polars(found.column(own))).alias(name) for name, own in zip(names, fields, strict=True)]
        )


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
    fields = dict(zip(source.names, renamed.columns, strict=True))
    frame, rows = numbered(renamed)
    if not rows:
        raise FaroutError("The table has no rows.")
    frame, groups = frame.withColumn(_OWN[ROW], sql.col(POSITION)), list[str]()
    if selection.by or selection.time:
        frame, groups = _with_keys(frame, source, selection, fields, options)
    engine = SparkEngine(frame, rows, fields | _OWN)
    numbers = Numbers(Store([]), rows, {name: "." for name in names if name not in skipped}, skipped, groups=groups)
    return SparkTable(source, numbers, selection, Scratch(), engine=engine, schema=given.schema), engine


def _with_keys(
    frame: DataFrame, source: Source, selection: Selection, fields: dict[str, str], options: ReadOptions
) -> tuple[DataFrame, list[str]]:
    """Add each row's group number and time, read as they are on every other engine."""
    by, time = [fields[name] for name in selection.by], [fields[name] for name in selection.time]
    time_names = selection.time

    def columns(batch: pa.RecordBatch, names: list[str]) -> list[pl.Series]:
        return [to_polars(batch.column(name)) for name in names]

    def survey(batches: Batches) -> Iterator[tuple[set[str], DayOrder, Evidence]]:
        keys, day_order, bad = set[str](), DayOrder(), Evidence()
        for batch in batches:
            keys.update(read_groups(columns(batch, by))[1] if by else ())
            check_groups(len(keys))
            if time:
                times, seen = read_times(stamps := time_column(columns(batch, time), time_names), options.date_order)
                day_order += seen
                bad.add(unread_times(stamps, times))
        yield keys, day_order, bad

    parts = gather(readable(frame, by + time), survey)
    groups, day_order, bad = sorted(set().union(*(part[0] for part in parts))), DayOrder(), Evidence()
    check_groups(len(groups))
    for part in parts:
        day_order += part[1]
        bad.add(part[2])
    order, place = options.date_order or day_order.settle(), {key: number for number, key in enumerate(groups)}
    if time:
        check_times(source, selection, bad, day_order, order)

    # Numbers such as 240131 are dates only if the user names an order.
    reading_order = options.date_order if order == "dmy" else order

    def read_keys(batches: Batches) -> Iterator[pa.RecordBatch]:
        for batch in filter(len, batches):
            read = {POSITION: batch.column(POSITION)}
            if by:
                numbers, keys = read_groups(columns(batch, by))
                read[_OWN[GROUP]] = np.array([place[key] for key in keys], np.int64)[numbers]
            if time:
                read[_OWN[TIME]] = read_times(time_column(columns(batch, time), time_names), reading_order)[0]
            yield pa.record_batch(read)

    schema = types.StructType().add(POSITION, "long")
    if by:
        schema.add(_OWN[GROUP], "long")
    if time:
        schema.add(_OWN[TIME], "double")
    # Joined on, because passing the other columns through Python would fail for some types and change others.
    keyed = frame.join(readable(frame, [*by, *time, POSITION]).mapInArrow(read_keys, schema), POSITION)
    return keyed.orderBy(POSITION).localCheckpoint(), groups
