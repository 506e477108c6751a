"""Whether a table is made of series: a date column, alone or with a label, gives each row a time of its own."""

from typing import NamedTuple

import numpy as np

from farout import _tuning as tuning
from farout._arrays import Floats, Ints
from farout._batch import DateColumn, LabelColumn
from farout._checks.base import Training


class Order(NamedTuple):
    time: DateColumn
    # What tells the series apart, if there are several.
    by: LabelColumn | None


def find_order(training: Training) -> Order | None:
    """What the user named is taken as it is, and the rest is looked for."""
    schema, rows = training.schema, training.rows.rows
    if schema.time and schema.by:
        return Order(schema.time, schema.by)
    dates = [schema.time] if schema.time else [key for key in schema.text if isinstance(key, DateColumn)]
    if not dates or not schema.finds_time or rows < tuning.LEAST_SERIES_ROWS:
        return None
    dates = dates[: tuning.TRIED_TIMES]
    labels = [key for key in schema.text if isinstance(key, LabelColumn)][: tuning.TRIED_SERIES_LABELS]
    labels = [schema.by] if schema.by else labels
    batch = training.rows.take([*dates, *labels], np.arange(min(rows, tuning.ORDER_SAMPLE_ROWS)))
    # Fewer and longer series are the likelier reading.
    labels.sort(key=lambda key: len(batch.labels[key].names))
    for by in labels if schema.by else [None, *labels]:
        groups, amount = (batch.labels[by].codes, len(batch.labels[by].names)) if by else (np.zeros(len(batch), int), 1)
        for time in dates if amount * tuning.LEAST_SERIES_ROWS <= rows else ():
            if _is_series(batch.dates[time], groups, must_be_regular=not schema.time):
                return Order(time, by)
    return Order(schema.time, None) if schema.time else None


def _is_series(times: Floats, groups: Ints, must_be_regular: bool) -> bool:
    known = np.isfinite(times)
    times, groups = times[known], groups[known]
    order = np.lexsort([times, groups])
    waits = np.diff(times[order])[np.diff(groups[order]) == 0]
    if 2 * len(waits) <= len(known) or np.mean(waits == 0) > tuning.MOST_REPEATED_TIMES:
        return False
    # The first rows of a shuffled table have gaps in every series, but between them fill one grid of times.
    grid = np.unique(times)
    is_shared_grid = len(times) > 2 * len(grid) and _is_regular(np.diff(grid))
    is_shared_grid = is_shared_grid and len(known) == tuning.ORDER_SAMPLE_ROWS
    return not must_be_regular or is_shared_grid or _is_regular(waits)


def _is_regular(waits: Floats) -> bool:
    """Readings come at intervals, and transactions at random."""
    short, long = np.quantile(waits, [0.25, 0.75])
    return bool(long <= tuning.REGULAR_WAITS * short)
