"""A date that a wide gap parts from the rest of its column."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from farout import _tuning as tuning
from farout._arrays import Bools, Floats, Ints
from farout._batch import Batch, DateColumn
from farout._checks.base import Check, ColumnRule, Training
from farout._engines.base import Rows
from farout._findings.findings import Explained, Findings, Judged, Kind
from farout._io.cells.dates import date_text
from farout._wording import count, listing

DAY = 86_400
_YEAR_DAYS = 365.25


class Days(NamedTuple):
    """A column's distinct days since 1970, ascending, and how many rows have each."""

    days: Floats
    rows: Ints
    has_clock: bool


def seconds_in(batch: Batch, name: str) -> Floats:
    return batch.dates.get(DateColumn((name,)), np.broadcast_to(np.nan, len(batch)))


def count_days(rows: Rows, keys: list[DateColumn]) -> dict[DateColumn, Days]:
    def of_column(seconds: Floats) -> Days:
        days = seconds[np.isfinite(seconds)] / DAY
        return Days(*np.unique(whole := np.floor(days), return_counts=True), bool((whole != days).any()))

    def added(parts: tuple[Days, ...]) -> Days:
        days, places = np.unique(np.concatenate([part.days for part in parts]), return_inverse=True)
        counts = np.bincount(places, np.concatenate([part.rows for part in parts])).astype(np.int64)
        return Days(days, counts, any(part.has_clock for part in parts))

    found = rows.fold(
        keys,
        lambda batch, _: [of_column(batch.dates[key]) for key in keys],
        lambda parts: [added(own) for own in zip(*parts, strict=True)],
    )
    return dict(zip(keys, found, strict=True))


@dataclass(frozen=True, kw_only=True)
class FarDates(Check):
    """For one column. Its numbers are days since 1970."""

    # The first and last of the usual days, and the gap beyond which a day is far from them.
    first: float
    last: float
    gap: float
    # The last day that passes in the table of the fit. Another table may run on to `bounds`, as time moves on.
    latest: float
    # The first and last day of each placeholder, and of each period of its own. Shape (periods, 2), ascending.
    spared: Floats

    @property
    def bounds(self) -> tuple[float, float]:
        """The days outside these are far or spared."""
        return self.first - self.gap, self.last + max(self.gap, tuning.FUTURE_DAYS)

    def _is_spared(self, days: Floats) -> Bools:
        return np.searchsorted(self.spared[:, 0], days, side="right") > np.searchsorted(self.spared[:, 1], days)

    def judge(self, batch: Batch) -> Judged:
        seconds = seconds_in(batch, self.judges[0])
        rows = np.flatnonzero((seconds < self.first * DAY) | (seconds > self.last * DAY))
        days = np.floor(seconds[rows] / DAY)
        is_far = ((days < self.bounds[0]) | (days > self.latest)) & ~self._is_spared(days)
        rows, distance = rows[is_far], np.maximum(self.first - days, days - self.last)[is_far]
        # A century is no worse than a decade by enough to outrank every other finding.
        return Judged(Findings.of_texts(rows, np.zeros_like(rows), Kind.COLUMN, 1 + np.log1p(distance / self.gap)))

    @cached_property
    def _span(self) -> str:
        return " to ".join(dict.fromkeys(date_text(day * DAY) for day in (self.first, self.last)))

    def explain(self, batch: Batch, findings: Findings) -> Explained:
        reasons = []
        for day in np.floor(seconds_in(batch, self.judges[0]) / DAY).tolist():
            side, days = ("before", self.first - day) if day < self.first else ("after", day - self.last)
            distance = count(round(days / _YEAR_DAYS), "year") if days > 2 * _YEAR_DAYS else count(int(days), "day")
            reasons.append(f"{distance} {side} the other dates ({self._span})")
        return Explained(findings, np.array(reasons, object))

    def moved_on(self, table: Training) -> "FarDates":
        """The usual dates run on as far as the table's own do."""
        if not (counts := count_days(table.rows, [key := DateColumn(self.judges)])[key]).days.size:
            return self
        is_short = counts.rows.sum() < tuning.LEAST_DATES
        last = counts.days[-1 if is_short else _usual_days(counts.days, counts.rows)[1] - 1]
        return replace(self, latest=float(np.clip(last, self.last, self.bounds[1])))

    def rules(self) -> list[ColumnRule]:
        return [ColumnRule(np.nan, rule=f"not far from the usual dates ({self._span})", shape="dates")]

    def validate(self) -> None:
        if not (self.first <= self.last and self.gap > 0) or self.spared.shape[1:] != (2,):
            raise ValueError("its first and last dates are out of order")


def fit_far_dates(key: DateColumn, counts: Days) -> FarDates | None:
    days, rows, _ = counts
    if rows.sum() < tuning.LEAST_DATES:
        return None
    start, stop, gap = _usual_days(days, rows)
    outside = np.r_[:start, stop : len(days)]
    spared, placeholders, notes = [], [], []
    for run in np.split(outside, np.flatnonzero(np.diff(days[outside]) > gap) + 1) if len(outside) else ():
        repeated = run[rows[run] >= tuning.PLACEHOLDER_ROWS]
        others = rows[run].sum() - rows[run].max()
        if others >= max(tuning.PLACEHOLDER_ROWS, tuning.PERIOD_SHARE * rows.sum()):
            spared.append(days[run[[0, -1]]])
            first, last = (date_text(day * DAY) for day in spared[-1])
            notes.append(
                f"The {rows[run].sum():,} dates from {first} to {last} in {key} lie far from the rest. "
                "They were left alone, as a period of their own."
            )
        else:
            spared += [days[[place, place]] for place in repeated]
            placeholders += [f"{date_text(days[place] * DAY)} ({count(rows[place], 'row')})" for place in repeated]
    if placeholders:
        notes.append(f"Far from the other dates in {key}, and left alone as a placeholder: {listing(placeholders, 4)}.")
    return FarDates(
        judges=key.columns,
        given=(key,),
        first=float(days[start]),
        last=float(days[stop - 1]),
        gap=gap,
        latest=float(days[stop - 1]),
        spared=np.array(spared, np.float64).reshape(-1, 2),
        notes=notes,
    )


def _usual_days(days: Floats, rows: Ints) -> tuple[int, int, float]:
    """From the middle half outwards, until a gap is too wide for the span so far. Gives a slice, and that width."""
    weights = np.cumsum(np.minimum(rows, tuning.PLACEHOLDER_ROWS))
    start, last = np.searchsorted(weights, [weights[-1] / 4, 3 * weights[-1] / 4]).tolist()
    steps = np.diff(days)
    while True:
        span = days[last] - days[start] + 1
        least = np.clip(tuning.SHORT_SPANS * span, tuning.LEAST_SHORT_GAP_DAYS, tuning.LEAST_GAP_DAYS)
        early, late = np.maximum(span * (np.array([1, tuning.LATE_GAP_SPANS]) + tuning.GAP_DOUBT / weights[-1]), least)
        before, after = np.flatnonzero(steps[:start] > early), last + np.flatnonzero(steps[last:] > late)
        grown = int(before.max(initial=-1)) + 1, int(after.min(initial=len(steps)))
        if grown == (start, last):
            return start, last + 1, float(early)
        start, last = grown
