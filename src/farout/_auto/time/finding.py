"""Whether a table is made of series: a date column, alone or with what names a series, gives each row its own time."""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from farout import _tuning as tuning
from farout._arrays import Floats, Ints
from farout._batch import Batch, DateColumn, Key, LabelColumn, Order
from farout._engines.base import Rows
from farout._schema import Schema
from farout._stats.running import middle


class _Split(NamedTuple):
    """A way to tell series apart."""

    by: LabelColumn | None
    # Of each row's series, from 0, and how many numbers there may be.
    numbers: Ints
    amount: int


def find_order(schema: Schema, table: Rows) -> Order | None:
    """What the user named is taken as it is, and the rest is looked for. Its `by` may not be loaded as labels yet."""
    if schema.time and schema.by:
        return Order(schema.time, schema.by)
    dates = [schema.time] if schema.time else schema.dates
    if not dates or table.rows < tuning.LEAST_SERIES_ROWS:
        return Order(schema.time, None) if schema.time else None
    is_named = schema.by is not None
    names: list[Key] = [schema.by] if schema.by else _possible_names(schema, table)
    if schema.time and not names:
        return Order(schema.time, None)
    for time in dates[: tuning.TRIED_TIMES]:
        batch = table.take([time, *names], _rows_in_windows(table, time))
        grid, ticks = np.unique(batch.dates[time], return_inverse=True)
        fallbacks, rows_per_time = [], len(batch) / max(len(grid), 1)
        for split in _splits(batch, names, rows_per_time, is_named):
            # Series that share their times are plainly series. Others must show it over more rows.
            least = tuning.LEAST_SERIES_ROWS if rows_per_time >= 1.5 or not split.by else tuning.LEAST_UNALIGNED_ROWS
            if (waits := _waits(grid, ticks, split, table.rows // least)) is None:
                continue
            repeats, waits = np.mean(waits == 0) > tuning.MOST_REPEATED_TIMES, waits[waits > 0]
            is_regular = _is_regular(waits) and (is_named or not split.by or _has_few_extras(waits))
            if is_regular and not repeats:
                return Order(time, split.by)
            if is_regular or (schema.time and not repeats and (split.by is None or split.by in names)):
                fallbacks.append(split.by)
        if fallbacks or schema.time:
            return Order(time, fallbacks[0] if fallbacks else None)
    return None


def _possible_names(schema: Schema, table: Rows) -> list[Key]:
    """The labels, and the columns of whole numbers, such as a shop's."""
    labels = [key for key in (*schema.text, *schema.aside) if isinstance(key, LabelColumn)]
    block = table.data(schema.checked).sample(64) if schema.checked else np.empty((0, 0))
    whole = [name for name, own in zip(schema.checked, block, strict=True) if (own == np.rint(own)).all()]
    return [*labels[: tuning.TRIED_SERIES_NAMES], *whole[: tuning.TRIED_SERIES_NAMES]]


def _rows_in_windows(table: Rows, time: DateColumn) -> Ints:
    """Every row of a few stretches of time, however the table is sorted. Only together do they show a repeat."""
    low, high = np.array([[-np.inf], [np.inf]])
    if table.rows > tuning.ORDER_SAMPLE_ROWS:
        seen = np.sort(table.derived([time], lambda batch: batch.dates[time][None], 1).sample(10_000)[0])
        if not len(seen := seen[np.isfinite(seen)]):
            return np.arange(0)
        distinct, length = np.unique(seen), len(seen) * tuning.ORDER_SAMPLE_ROWS // (2 * table.rows)
        starts = (np.array([0.3, 0.9]) * (len(seen) - 1 - length)).astype(np.int64)
        # Very many series fill a stretch with one time, and it takes a few to see their intervals.
        low = np.minimum(seen[starts], distinct[np.maximum(np.searchsorted(distinct, seen[starts + length]) - 5, 0)])
        high = seen[starts + length]

    def inside(batch: Batch, _: int) -> Ints:
        times = batch.dates[time]
        return batch.rows[((low[:, None] <= times) & (times <= high[:, None])).any(axis=0)]

    return table.fold([time], inside, lambda parts: np.concatenate(parts)[: tuning.MOST_ORDER_ROWS])


def _splits(batch: Batch, names: list[Key], least: float, is_named: bool) -> Iterator[_Split]:
    """The simplest first, since fewer and longer series are the likelier reading. `least` rows share a time."""
    if not is_named:
        yield _Split(None, np.zeros(len(batch), np.int64), 1)
    singles = []
    for key in names:
        values = batch.labels[key].codes if isinstance(key, LabelColumn) else batch.numbers((str(key),))[0]
        amount = len(np.unique(values))
        if is_named or 1 < amount <= len(batch) / 2:
            by = key if isinstance(key, LabelColumn) else LabelColumn((str(key),))
            singles.append(_Split(by, np.unique(values, return_inverse=True)[1], amount))
    singles.sort(key=lambda split: split.amount)
    for size, tried in enumerate(tuning.COMBINED_SERIES_NAMES, 1):
        for parts in combinations(singles[:tried], size):
            amounts = [part.amount for part in parts]
            if np.prod(amounts, dtype=np.float64) >= (1 - tuning.MOST_UNEXPLAINED_REPEATS) * least:
                columns = tuple(name for part in parts if part.by for name in part.by.columns)
                numbers = np.ravel_multi_index([part.numbers for part in parts], amounts)
                yield _Split(LabelColumn(columns), numbers, int(np.prod(amounts)))


def _waits(grid: Floats, ticks: Ints, split: _Split, most_series: int) -> Floats | None:
    """From each row to the next of its series, given as places in a grid of times. None if these are no series."""
    if split.amount * len(grid) >= 2**62:
        return None
    ordered = np.sort(split.numbers * len(grid) + ticks)
    if np.count_nonzero(ordered[1:] == ordered[:-1]) > tuning.MOST_UNEXPLAINED_REPEATS * len(ordered):
        return None
    series, ticks = np.divmod(ordered, len(grid))
    waits: Floats = np.diff(grid[ticks])[series[1:] == series[:-1]]
    is_long = len(ordered) - len(waits) <= most_series and 2 * len(waits) > len(ordered)
    return waits if is_long and waits.any() else None


def _is_regular(waits: Floats) -> bool:
    """Readings come at intervals, and transactions at random."""
    short, long = np.quantile(waits, [0.25, 0.75])
    return bool(long <= tuning.REGULAR_WAITS * short)


def _has_few_extras(waits: Floats) -> bool:
    """A second row soon after the first shows that a label alone does not name the series."""
    return bool(np.mean(waits < middle(waits) / 2) <= tuning.MOST_EXTRA_ROWS)
