"""A column over time, boiled down to what a chart can show: its highs and lows in each of many short intervals."""

from typing import NamedTuple

import numpy as np

from farout._arrays import Floats, Ints
from farout._batch import Batch, Order
from farout._findings.findings import Kind
from farout._scanning.along import series_reads, stretches
from farout._scanning.scan import Scan
from farout._stats.running import running_median

# About one for each pixel across a chart. A series with fewer rows is drawn row by row.
INTERVALS = 1_200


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
    check, found = checklist.along_series, scan.all_findings()
    flagged = found[(found.column == scan.schema.places[name]) | (found.kind == Kind.ROW)].flagged_rows()
    groups, sizes, findings = _groups(scan, order, flagged)
    table, edges = scan.engine.along(*order).in_order(), np.append(0, np.cumsum(sizes))
    reads, chosen = (
        series_reads(checklist, order),
        np.lexsort([-sizes, -findings])[: min(most, np.count_nonzero(sizes))],
    )

    def band_of(batch: Batch) -> Floats:
        band = check.judge(batch).band if check and name in check.judges else None
        return np.full((2, len(batch)), np.nan) if check is None or band is None else band[1:, check.judges.index(name)]

    def trace(group: int) -> Trace:
        parts = []
        for batch, is_own in stretches(table, reads, check.neighbours if check else 0, *edges[group : group + 2]):
            batch = scan.schema.without_codes(batch)
            times, (values,) = np.where(is_own, batch.dates[order.time], np.nan), batch.numbers((name,))
            odd = np.where(np.isin(batch.rows, flagged), values, np.nan)
            band = band_of(batch)
            # Where an interval holds many rows, its one widest place would hide how narrow the band is.
            if (known := np.isfinite(band).all(axis=0)).any():
                band[:, known] = [
                    running_median(own[known], min(int(sizes[group]) // (8 * INTERVALS), 7)) for own in band
                ]
            lines = [values, values], [odd, odd], band
            parts.append([_boiled_down(np.vstack([times, *own])) for own in lines])
        return Trace(
            f"{order.by}: {groups[group]}" if order.by else "",
            *(_boiled_down(np.hstack(own)) for own in zip(*parts, strict=True)),
        )

    return [trace(group) for group in np.sort(chosen).tolist()], int(np.count_nonzero(sizes))


def _groups(scan: Scan, order: Order, flagged: Ints) -> tuple[list[str], Ints, Ints]:
    """Their names, their rows, and their flagged rows."""
    if order.by is None:
        return [""], np.array([scan.table.rows]), np.array([len(flagged)])
    names, sizes = scan.engine.label_counts([order.by])[order.by]
    codes = scan.engine.take([order.by], flagged).labels[order.by].codes
    return names, sizes, np.bincount(codes, minlength=len(names))


def _boiled_down(points: Floats) -> Floats:
    """For lines of times in order, lows and highs. What is missing is left out."""
    times, lows, highs = points = points[:, np.isfinite(points[0]) & ~np.isnan(points[1])]
    if len(times) <= INTERVALS:
        return points
    intervals = np.floor((times - times[0]) / (times[-1] - times[0] or 1) * INTERVALS)
    starts = np.flatnonzero(np.diff(intervals, prepend=-1))
    return np.array([times[starts], np.minimum.reduceat(lows, starts), np.maximum.reduceat(highs, starts)])
