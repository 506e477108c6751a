"""The time from which on findings are reported."""

import re
from dataclasses import replace
from datetime import date, timedelta
from itertools import compress

import numpy as np
import polars as pl

from farout._arrays import Ints
from farout._batch import Batch, DateColumn, LabelColumn, Since
from farout._engines.base import Engine
from farout._errors import FaroutError
from farout._io.cells.dates import read_times
from farout._io.table import Table
from farout._scanning.checklist import Checklist
from farout._stats.data import chained
from farout._wording import listing

_DAYS_AGO = {"today": 0, "yesterday": 1}
_ZONE = re.compile(r":\d\d(?:[.,]\d+)?\s*(z|utc|[+-]\d\d(?::?\d\d)?)\s*$", re.IGNORECASE)


def reporting_since(checklist: Checklist, given: object, table: Table, engine: Engine, order: str | None) -> Checklist:
    """`given` is a time as the user wrote it, or None for all rows. `order` is the date order that they named."""
    if given is None:
        return checklist
    text, time = str(given).strip(), _time_column(checklist)
    if text.lower() in _DAYS_AGO:
        text = str(date.today() - timedelta(_DAYS_AGO[text.lower()]))
    spelling = table.keys.date_spellings.get(time.columns[0])
    start = _seconds(text, order or (spelling.order if spelling else None))
    cell, seconds = _nearest_cell(table, engine, time, start)
    if np.isnan(seconds):
        raise FaroutError(f"`--since` needs each row's time, but {time} is empty.")
    if _is_number(text, start) != _is_number(cell, seconds):
        raise FaroutError(f"`--since {text}` is not written like the times in {time}, such as {cell}.")
    # A time without a zone is on the table's own clock, which may change between a first guess and the time itself.
    on_the_clock = start
    for _ in range(0 if _ZONE.search(text) else 2):
        if zone := _ZONE.search(cell):
            start = on_the_clock + _seconds(f"00:00{zone[1]}", None)
            cell = _nearest_cell(table, engine, time, start)[0]
    since = Since(time, start, text)
    by = checklist.order.by if checklist.order else None
    rows, recent = _rows_by_group(engine, replace(checklist, since=since), by)
    if not recent.any():
        raise FaroutError(f"No row has a time from {text} on. The latest in {time} is {cell}.")
    stopped = list(compress(table.contents.label_names[by], (recent == 0) & (rows > 0))) if by else []
    notes = [f"There are no rows since {text} for {listing(stopped)} in {by}."] if stopped else []
    return replace(checklist, since=since, notes=[*checklist.notes, *notes])


def _rows_by_group(engine: Engine, checklist: Checklist, by: LabelColumn | None) -> Ints:
    """Those that are judged, and those of them that are recent."""
    assert checklist.since is not None

    def count(batch: Batch, _: int) -> Ints:
        codes, names = batch.labels[by] if by else (np.zeros(len(batch), np.int64), [""])
        return np.array(
            [np.bincount(codes[own(batch)], minlength=len(names)) for own in (checklist.chooses, checklist.reports)]
        )

    keys = [checklist.since.time, *filter(None, [by]), *checklist.stated_keys]
    return engine.fold(keys, count, lambda parts: np.sum(parts, axis=0))


def _time_column(checklist: Checklist) -> DateColumn:
    if (order := checklist.order or checklist.schema.order) and order.time not in checklist.absent:
        return order.time
    dates = [
        key
        for key in (*checklist.schema.dates, *checklist.reads)
        if isinstance(key, DateColumn) and key not in checklist.absent
    ]
    if len(dates := list(dict.fromkeys(dates))) != 1:
        why = f"{listing(map(str, dates))} all hold dates" if dates else "no column of dates was read"
        raise FaroutError(f"`--since` needs each row's time, but {why}. Name it with `--time`, for a model in fitting.")
    return dates[0]


def _seconds(text: str, order: str | None) -> float:
    readings = {read_times(pl.Series([text]), own)[0][0] for own in ([order] if order else ["dmy", "mdy"])}
    if not (readings := {float(seconds) for seconds in readings if np.isfinite(seconds)}):
        raise FaroutError(f"`--since` takes a time such as 2024-03-01, '2024-03-01 14:00' or yesterday, not {text!r}.")
    if len(readings) > 1:
        raise FaroutError(f"`--since {text}` can be read in several orders. Write it as year-month-day.")
    return readings.pop()


def _is_number(text: str, seconds: float) -> bool:
    """Whether a time is a plain number, such as a year or an index, and no date."""
    return bool(pl.Series([text.replace(",", ".")]).cast(pl.Float64, strict=False)[0] == seconds)


def _nearest_cell(table: Table, engine: Engine, time: DateColumn, start: float) -> tuple[str, float]:
    """As text, and in seconds."""

    def nearest(batch: Batch) -> tuple[float, int, float]:
        distances = np.nan_to_num(np.abs(batch.dates[time] - start), nan=np.inf)
        at = int(distances.argmin())
        return float(distances[at]), int(batch.rows[at]), float(batch.dates[time][at])

    found: list[tuple[float, int, float]] = engine.fold([time], lambda batch, _: [nearest(batch)], chained)
    _, row, seconds = min(found)
    return " ".join(filter(None, table.texts(np.array([row]), list(time.columns)).row(0))), seconds
