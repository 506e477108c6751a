"""The time from which on findings are reported."""

import re
from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import polars as pl

from farout._batch import Batch, DateColumn, Since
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
    start = _seconds(text, order)
    nearest, seconds = _nearest_row(engine, time, start)
    cell = " ".join(filter(None, table.texts(np.array([nearest]), list(time.columns)).row(0)))
    if _is_number(text, start) != _is_number(cell, seconds):
        raise FaroutError(f"`--since {text}` is not written like the times in {time}, such as {cell}.")
    # A time without a zone is on the table's own clock.
    if not _ZONE.search(text) and (zone := _ZONE.search(cell)):
        start += _seconds(f"00:00{zone[1]}", None)
    since = Since(time, start, text)
    if not engine.fold([time], lambda batch, _: bool(since.holds(batch).any()), any):
        raise FaroutError(f"No row has a time from {text} on. The latest in {time} is {cell}.")
    return replace(checklist, since=since)


def _time_column(checklist: Checklist) -> DateColumn:
    if checklist.order:
        return checklist.order.time
    dates = [key for key in (*checklist.schema.text, *checklist.reads) if isinstance(key, DateColumn)]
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


def _nearest_row(engine: Engine, time: DateColumn, start: float) -> tuple[int, float]:
    """And its time."""

    def nearest(batch: Batch) -> tuple[float, int, float]:
        distances = np.nan_to_num(np.abs(batch.dates[time] - start), nan=np.inf)
        at = int(distances.argmin())
        return float(distances[at]), int(batch.rows[at]), float(batch.dates[time][at])

    found: list[tuple[float, int, float]] = engine.fold([time], lambda batch, _: [nearest(batch)], chained)
    return min(found)[1:]
