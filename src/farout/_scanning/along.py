"""The pass along a table's series, a stretch at a time. Other batches lack a row's neighbours in time."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from farout import _progress as progress
from farout._arrays import Bools, spans
from farout._batch import Batch, Key, Order
from farout._engines.base import Engine, Rows
from farout._findings.findings import Findings, InSeries
from farout._scanning.checklist import Checklist

STRETCH_CELLS = 600_000


class Stretch(NamedTuple):
    batch: Batch
    # The other rows are there only as neighbours.
    is_own: Bools


def stretches(series: Rows, checklist: Checklist, start: int = 0, stop: int | None = None) -> Iterator[Stretch]:
    """Of the rows from `start` to `stop`. They are cut by position, so that every engine judges the same stretches."""
    assert checklist.order is not None
    reads, reach = (
        series_reads(checklist, checklist.order),
        checklist.along_series.neighbours if checklist.along_series else 0,
    )
    stop = series.rows if stop is None else stop
    for first, last in spans(start, stop, max(STRETCH_CELLS // len(reads), 4 * reach)):
        positions = np.arange(max(first - reach, start), min(last + reach, stop))
        batch, is_own = series.take(reads, positions), (first <= positions) & (positions < last)
        chosen = np.flatnonzero(checklist.chooses(batch)) if checklist.where else slice(None)
        if is_own[chosen].any():
            yield Stretch(batch[chosen], is_own[chosen])


def series_reads(checklist: Checklist, order: Order) -> list[Key]:
    return list(
        dict.fromkeys([*checklist.schema.checked, order.time, *filter(None, [order.by]), *checklist.stated_keys])
    )


def judge_along(checklist: Checklist, engine: Engine) -> InSeries:
    """The other checks judge the rows first, and the series then add to their findings and review them."""
    order = checklist.order
    assert order is not None
    reads = series_reads(checklist, order)
    progress.stage("checking the rows")
    others = engine.fold(
        checklist.reads, lambda batch, _: checklist.judge(batch).findings.in_table(batch.rows), Findings.join
    )

    def judge(series: Rows) -> InSeries:
        parts = []
        for batch, is_own in stretches(series, checklist):
            ascending = np.argsort(batch.rows, kind="stable")
            found = checklist.judge_series(batch, others.among(batch.rows[ascending]).in_table(ascending))
            parts.append(found.of_rows(is_own & checklist.reports(batch), batch.rows))
        return InSeries.join(parts)

    progress.stage("looking along the series")
    ordered = engine.along(*order)
    if order.by is None:
        return judge(ordered.in_order()).in_row_order()
    found = ordered.each_group(reads, lambda groups: list(map(judge, groups)), singly=True)
    return InSeries.join(list(found.values())).in_row_order()
