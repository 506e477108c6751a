"""Whether a label tells several series apart: with it, each row has a time of its own."""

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
    """None unless the user named a time. Groups that they named are taken as they are."""
    schema, rows = training.schema, training.rows.rows
    if schema.time is None:
        return None
    labels = [key for key in schema.text if isinstance(key, LabelColumn)][: tuning.TRIED_SERIES_LABELS]
    if schema.by or not labels:
        return Order(schema.time, schema.by)
    batch = training.rows.take([schema.time, *labels], np.arange(min(rows, tuning.ORDER_SAMPLE_ROWS)))
    times = batch.dates[schema.time]
    if not _has_one_row_per_time(times, np.zeros(len(batch), np.int64)):
        # Fewer and longer series are the likelier reading.
        for by in sorted(labels, key=lambda key: len(batch.labels[key].names)):
            codes, names = batch.labels[by]
            if len(names) * tuning.LEAST_SERIES_ROWS <= rows and _has_one_row_per_time(times, codes):
                return Order(schema.time, by)
    return Order(schema.time, None)


def _has_one_row_per_time(times: Floats, groups: Ints) -> bool:
    order = np.lexsort([times, groups])
    repeats = (np.diff(times[order]) == 0) & (np.diff(groups[order]) == 0)
    return bool(np.count_nonzero(repeats) <= tuning.MOST_REPEATED_TIMES * len(times))
