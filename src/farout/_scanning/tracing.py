"""A column over time, boiled down to what a chart can show: its highs and lows in each of many short intervals."""

from typing import NamedTuple

import numpy as np

from farout._arrays import Floats, Ints
from farout._batch import Batch, Order
from farout._findings.findings import Kind
from farout._scanning.along import stretches
from farout._scanning.scan import Scan
from farout._stats.running import running_median

# About one for each pixel across a chart. A series with fewer rows is drawn row by row.
INTERVALS = 1_200
_ROWS_AROUND, _EVENT_INTERVALS = 30, 200


class Trace(NamedTuple):
    """Each array has a line of times, a line of lows and a line of highs."""

    group: str
    values: Floats
    flagged: Floats
    # Empty unless the column was judged along time.
    band: Floats


def traces(scan: Scan, name: str, most: int) -> tuple[list[Trace], int]:
    """Of the series with most findings in a column, and how many series there are."""
    checklist, order = scan.checklist, scan.checklist.order
    assert order is not None
    flagged = _flagged_rows(scan, name)
    groups, sizes, findings = _groups(scan, order, flagged)
    table, edges = scan.engine.along(*order).in_order(), np.append(0, np.cumsum(sizes))
    chosen = np.lexsort([-sizes, -findings])[: min(most, np.count_nonzero(sizes))]

    def trace(group: int) -> Trace:
        parts = [[np.empty((3, 0))] * 3]
        for batch, is_own in stretches(table, checklist, *edges[group : group + 2]):
            batch = scan.schema.without_codes(batch)
            times, (values,) = np.where(is_own, batch.dates[order.time], np.nan), batch.numbers((name,))
            odd = np.where(np.isin(batch.rows, flagged), values, np.nan)
            band = _band(scan, batch, name)
            # Where an interval holds many rows, its one widest place would hide how narrow the band is.
            if (known := np.isfinite(band).all(axis=0)).any():
                band[:, known] = [
                    running_median(own[known], min(int(sizes[group]) // (8 * INTERVALS), 7)) for own in band
                ]
            lines = [values, values], [odd, odd], band
            parts.append([_boiled_down(np.vstack([times, *own])) for own in lines])
        return Trace(
            _title(order, groups[group]),
            *(_boiled_down(np.hstack(own)) for own in zip(*parts, strict=True)),
        )

    found = [trace(group) for group in np.sort(chosen).tolist()]
    return [own for own in found if own.values.size] or found[:1], int(np.count_nonzero(sizes))


def events(scan: Scan, cells: list[tuple[int, str]]) -> dict[tuple[int, str], Trace]:
    """The rows around each of these findings in its series."""
    checklist, order, check, found = scan.checklist, scan.checklist.order, scan.checklist.along_series, {}
    if not cells or order is None or check is None:
        return {}
    groups, sizes, wanted = _groups(scan, order, np.unique([row for row, _ in cells]))
    table, edges = scan.engine.along(*order).in_order(), np.append(0, np.cumsum(sizes))
    flagged = {name: _flagged_rows(scan, name) for name in {name for _, name in cells}}
    for group in np.flatnonzero(wanted).tolist():
        for batch, is_own in stretches(table, checklist, *edges[group : group + 2]):
            batch = scan.schema.without_codes(batch)
            here = [(at, cell) for cell in cells for at in np.flatnonzero(is_own & (batch.rows == cell[0])).tolist()]
            band = check.judge(batch).band if here else None
            for at, (row, name) in here:
                (values,), is_flagged = batch.numbers((name,)), np.isin(batch.rows, flagged[name])
                # A long run is shown whole.
                sound = np.flatnonzero(~is_flagged)
                before, after = sound[sound < at].max(initial=0), sound[sound > at].min(initial=len(batch))
                room = max(_ROWS_AROUND, after - before)
                near, odd = slice(max(before - room, 0), after + room), np.where(is_flagged, values, np.nan)
                edges_of_band = np.full((2, len(batch)), np.nan) if band is None else band[1:, check.judges.index(name)]
                lines = (
                    np.vstack([batch.dates[order.time], *own])[:, near]
                    for own in ([values] * 2, [odd] * 2, edges_of_band)
                )
                found[row, name] = Trace(
                    _title(order, groups[group]),
                    *(_boiled_down(own, _EVENT_INTERVALS) for own in lines),
                )
    return found


def _title(order: Order, group: str) -> str:
    return f"{order.by}: {group}" if order.by else ""


def _flagged_rows(scan: Scan, name: str) -> Ints:
    found = scan.all_findings()
    return found[(found.column == scan.schema.places[name]) | (found.kind == Kind.ROW)].flagged_rows()


def _band(scan: Scan, batch: Batch, name: str) -> Floats:
    check = scan.checklist.along_series
    band = check.judge(batch).band if check and name in check.judges else None
    return np.full((2, len(batch)), np.nan) if check is None or band is None else band[1:, check.judges.index(name)]


def _groups(scan: Scan, order: Order, flagged: Ints) -> tuple[list[str], Ints, Ints]:
    """Their names, their rows, and their flagged rows."""
    if order.by is None:
        return [""], np.array([scan.table.rows]), np.array([len(flagged)])
    names, sizes = scan.engine.label_counts([order.by])[order.by]
    codes = scan.engine.take([order.by], flagged).labels[order.by].codes
    return names, sizes, np.bincount(codes, minlength=len(names))


def _boiled_down(points: Floats, amount: int = INTERVALS) -> Floats:
    """For lines of times in order, lows and highs. What is missing is left out."""
    times, lows, highs = points = points[:, np.isfinite(points[0]) & ~np.isnan(points[1])]
    if len(times) <= amount:
        return points
    intervals = np.floor((times - times[0]) / (times[-1] - times[0] or 1) * amount)
    starts = np.flatnonzero(np.diff(intervals, prepend=-1))
    return np.array([times[starts], np.minimum.reduceat(lows, starts), np.maximum.reduceat(highs, starts)])
