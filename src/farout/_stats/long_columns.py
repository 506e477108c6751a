"""Long columns that lie in memory. Reading them is the whole cost, so one sweep gathers all that a scan will need.

Only the table's shape decides whether its columns are swept, so results repeat and small jobs never wait for Numba.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from farout._arrays import Array, Bools, Floats, Ints, joined, spans
from farout._threads import threaded

LONG_ROWS = 500_000
_STRETCH_ROWS = 2_000_000
# The share of a stretch for which there is room at first, in each bracket and beyond the watched limits.
_ROOM = 0.05


class Swept(NamedTuple):
    """Of one stretch of a column. Counts and sums are of the finite values."""

    finite: int
    # Of the distances from the centre, and of their squares.
    total: float
    squares: float
    # Shape (brackets, 4): how many values are < low, <= low, < high and <= high.
    counts: Ints
    # For each bracket, the values strictly inside it.
    inside: list[Floats]
    # The cells beyond the watched limits.
    rows: Ints
    values: Floats


@dataclass
class LongColumn:
    values: Array
    # The next sweep notes the cells beyond these in passing. Wider limits then need to look only at those.
    watched: tuple[float, float] | None = None
    noted: list[Swept] | None = None

    def watch(self, low: float, high: float) -> None:
        self.watched, self.noted = (low, high), None

    @property
    def noting(self) -> bool:
        return self.watched is not None and self.noted is None

    def has_noted(self, low: float, high: float) -> bool:
        return self.noted is not None and self.watched is not None and low <= self.watched[0] <= self.watched[1] <= high

    def sweep(self, span: tuple[int, int], centre: float, edges: Floats, tied: Bools, room: Floats) -> Swept:
        """`room` has a row for each bracket and two more."""
        from farout._stats.sweep_kernel import sweep_column

        # Always read-only, so that the kernel is compiled once.
        values = np.ascontiguousarray(self.values[slice(*span)], np.float64)
        values.flags.writeable = False
        watched = np.array(self.watched if self.noting else (), np.float64)
        while True:
            counts, rows = np.zeros((len(edges), 4), np.int64), room[-1].view(np.int64)
            *sums, noted = sweep_column(values, span[0], centre, edges, tied, watched, counts, room[:-1], rows)
            sizes = [*(counts[:, 2] - counts[:, 1]).tolist(), noted]
            if max(sizes) <= room.shape[1]:
                *inside, beyond = (own[:size] for own, size in zip(room, sizes, strict=False))
                return Swept._make([*sums, counts, inside, rows[:noted], beyond])
            room = np.empty((len(room), max(sizes)))


def sweep(
    columns: list[LongColumn], *, centre: Floats | None = None, brackets: tuple[Floats, Floats, Bools] | None = None
) -> list[list[Swept]]:
    """For each column, what its stretches hold. Sums are taken only with a `centre`.

    `brackets` holds the low and high edges, shape (brackets, columns), and for each bracket whether to count the
    values equal to an edge apart.
    """
    rows, width = len(columns[0].values), len(columns)
    stretches = spans(0, rows, -(-rows // max(rows // _STRETCH_ROWS, 1 + (width < 4))))
    low, high, tied = brackets or (np.empty((0, width)), np.empty((0, width)), np.empty(0, bool))
    edges = np.ascontiguousarray(np.array([low, high]).T)
    centres = [np.nan] * width if centre is None else centre.tolist()
    # One allocation gets large pages, which fault far less often.
    room = np.empty((width, len(stretches), len(tied) + 2, int(_ROOM * stretches[0][1])))

    def run(job: tuple[int, ...]) -> Swept:
        place, stretch = job
        return columns[place].sweep(stretches[stretch], centres[place], edges[place], tied, room[job])

    done = list(threaded(run, np.ndindex(room.shape[:2])))
    found = [done[start:stop] for start, stop in spans(0, len(done), len(stretches))]
    for column, swept in zip(columns, found, strict=True):
        if column.noting:
            column.noted = swept
    return found


def cells_beyond(columns: list[LongColumn], low: Floats, high: Floats) -> list[tuple[Ints, Floats]]:
    """For each column, the rows and values below `low` or above `high`."""
    limits = list(zip(columns, low.tolist(), high.tolist(), strict=True))
    for column, bottom, top in limits:
        if not column.has_noted(bottom, top):
            column.watch(bottom, top)
    if unswept := [column for column in columns if column.noting]:
        sweep(unswept)
    found = []
    for column, bottom, top in limits:
        noted, column.watched, column.noted = column.noted or [], None, None
        rows, values = joined([part.rows for part in noted]), joined([part.values for part in noted])
        outside = np.flatnonzero((values < bottom) | (values > top))
        found.append((rows[outside], values[outside]))
    return found
