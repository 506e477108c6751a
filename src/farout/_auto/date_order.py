"""A date that is out of order with another column, as when a parcel is shipped before it is ordered."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from farout import _tuning as tuning
from farout._arrays import Array, Block, Floats
from farout._auto.broken_pairs import most_involved
from farout._auto.far_dates import DAY, Days, FarDates, seconds_in
from farout._batch import Batch, DateColumn, Key
from farout._checks.base import Check
from farout._engines.base import Rows
from farout._findings.findings import Explained, Findings, Judged, Kind
from farout._io.cells.dates import date_text
from farout._wording import count, listing


@dataclass(frozen=True, kw_only=True)
class DateOrder(Check):
    # For each column, in days: outside `bounds` a date is far or a placeholder, and nearly all lie within `usual`.
    bounds: Floats
    usual: Floats
    # For each order: its earlier and its later column, the seconds in their common unit, and the rows that keep it.
    orders: Array

    def _verdicts(self, batch: Batch) -> Iterator[tuple[int, int, int, int]]:
        """Each row that breaks an order, the column to blame, the other one, and the rows that keep that order."""
        seconds, broken = _usual_seconds(batch, self.judges, self.bounds), defaultdict(list)
        for earlier, later, unit, rows in self.orders.tolist():
            for row in np.flatnonzero(_lags(seconds[earlier], seconds[later], unit) < 0).tolist():
                broken[row].append((earlier, later, rows))
        for row, breaks in broken.items():
            days = np.floor(seconds[:, row] / DAY)
            outside = np.maximum(self.usual[:, 0] - days, days - self.usual[:, 1]).clip(0)
            # Where neither date is odd in its own column, doubt the later event.
            suspicion = dict(enumerate(outside.tolist())) | {later: outside[later] + 0.5 for _, later, _ in breaks}
            blamed = most_involved([own[:2] for own in breaks], suspicion)
            earlier, later, rows = next(own for own in breaks if blamed in own[:2])
            yield row, blamed, earlier if blamed == later else later, rows

    def judge(self, batch: Batch) -> Judged:
        rows, columns, _, keeping = np.array(list(self._verdicts(batch)), np.int64).reshape(-1, 4).T
        return Judged(Findings.of_texts(rows, columns, Kind.RELATION, 1 + np.log10(keeping) / 2))

    def explain(self, batch: Batch, findings: Findings) -> Explained:
        reasons, given, causes = np.full((3, len(findings)), None, object)
        for row, blamed, other, rows in self._verdicts(batch):
            own, theirs = (seconds_in(batch, self.judges[column])[row] for column in (blamed, other))
            side, name = "before" if own < theirs else "after", self.judges[other]
            reasons[row] = (
                f"{_duration(abs(own - theirs))} {side} {name} ({date_text(theirs)}), unlike {rows:,} other rows"
            )
            given[row], causes[row] = name, f"{side} {name}"
        return Explained(findings, reasons, given, causes=causes)

    def remark_on_column(self, column: int) -> str:
        earlier = [self.judges[first] for first, second, *_ in self.orders.tolist() if second == column]
        later = [self.judges[second] for first, second, *_ in self.orders.tolist() if first == column]
        sides = [f"{side} {listing(names, 4)}" for side, names in (("before", earlier), ("after", later)) if names]
        return f"A date {' or '.join(sides)} is flagged."

    def context(self, absent: frozenset[Key]) -> list[str]:
        orders = [(self.given[earlier], self.given[later]) for earlier, later, *_ in self.orders.tolist()]
        return [f"{later} after {earlier}" for earlier, later in orders if absent.isdisjoint([earlier, later])]

    def validate(self) -> None:
        if not self.bounds.shape == self.usual.shape == (len(self.judges), 2) or (self.orders[:, 2:] < 1).any():
            raise ValueError("its orders of dates do not match its columns")


def _duration(seconds: float) -> str:
    size, unit = next(
        own for own in ((DAY, "day"), (3_600, "hour"), (60, "minute"), (1, "second")) if own[0] <= max(seconds, 1)
    )
    return count(max(round(seconds / size), 1), unit)


def _usual_seconds(batch: Batch, names: tuple[str, ...], bounds: Floats) -> Block:
    """With the far dates and placeholders missing."""
    seconds = np.array([seconds_in(batch, name) for name in names])
    return np.where((seconds >= bounds[:, :1] * DAY) & (seconds < (bounds[:, 1:] + 1) * DAY), seconds, np.nan)


def _lags(earlier: Floats, later: Floats, unit: int) -> Floats:
    return np.floor(later / unit) - np.floor(earlier / unit)


def fit_date_order(rows: Rows, ranges: list[FarDates], days: dict[DateColumn, Days]) -> DateOrder | None:
    if len(ranges := ranges[: tuning.MOST_ORDERED_COLUMNS]) < 2:
        return None
    keys = [DateColumn(own.judges) for own in ranges]
    names, bounds = tuple(map(str, keys)), np.array([own.bounds for own in ranges])
    # A day without a clock time is not before that day's noon.
    pairs = [
        (first, second, 1 if days[keys[first]].has_clock and days[keys[second]].has_clock else DAY)
        for first, second in combinations(range(len(keys)), 2)
    ]

    def count_signs(batch: Batch, _: int) -> Array:
        seconds = _usual_seconds(batch, names, bounds)
        lags = (_lags(seconds[first], seconds[second], unit) for first, second, unit in pairs)
        return np.array([[np.count_nonzero(side) for side in (own < 0, own == 0, own > 0)] for own in lags])

    orders, signs = [], rows.fold(keys, count_signs, lambda parts: np.sum(parts, axis=0))
    for (earlier, later, unit), (against, same, along) in zip(pairs, signs.tolist(), strict=True):
        if against > along:
            earlier, later, against, along = later, earlier, along, against
        if along < tuning.LEAST_DIFFERING_DATES or against > max(1, tuning.MOST_REVERSED_SHARE * along):
            continue
        by_chance = _share_reversed(days[keys[earlier]], days[keys[later]], bounds[[earlier, later]], unit)
        if against == 0 or by_chance * (against + same + along) >= tuning.LEAST_ORDER_LIFT * against:
            orders.append((earlier, later, unit, same + along))
    if not orders:
        return None
    table = np.array(orders, np.int64)
    used, table[:, :2] = np.unique(table[:, :2], return_inverse=True)
    return DateOrder(
        judges=tuple(names[column] for column in used),
        given=tuple(keys[column] for column in used),
        bounds=bounds[used],
        usual=np.array([_central(days[keys[column]]) for column in used]),
        orders=table,
    )


def _central(counts: Days) -> Floats:
    """The days between which nearly all rows lie."""
    below = np.cumsum(counts.rows) / counts.rows.sum()
    return counts.days[np.searchsorted(below, [tuning.MOST_REVERSED_SHARE, 1 - tuning.MOST_REVERSED_SHARE])]


def _share_reversed(earlier: Days, later: Days, bounds: Floats, unit: int) -> float:
    """Were the two columns paired at random."""
    first, second = (
        own.rows * ((own.days >= low) & (own.days <= high))
        for own, (low, high) in zip((earlier, later), bounds, strict=True)
    )
    below = np.append(0, np.cumsum(second)) / second.sum()
    before, by_then = (
        below[np.searchsorted(later.days, earlier.days)],
        below[np.searchsorted(later.days, earlier.days, "right")],
    )
    # Within one day, clock times fall either way.
    return float(np.average(before if unit == DAY else (before + by_then) / 2, weights=first))
