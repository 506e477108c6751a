"""Long columns that lie in memory. Reading them is the whole cost, so a compiled sweep reads each one once.

Only the table's shape decides whether its columns are swept, so results repeat and small jobs never wait for Numba.
"""

from typing import NamedTuple

import numpy as np

from farout._arrays import Array, Bools, Floats, Ints, spans
from farout._threads import threaded

LONG_ROWS = 500_000
_STRETCH_ROWS = 2_000_000
# The share of a stretch for which each bracket has room at first.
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


def _sweep_stretch(stretch: Array, centre: float, edges: Floats, tied: Bools, room: Floats) -> Swept:
    """`room` has a row for each bracket. If that proves too short, the sweep is repeated with enough."""
    from farout._stats.sweep_kernel import sweep_column

    # Always read-only, so that the kernel is compiled once.
    values = np.ascontiguousarray(stretch, np.float64)
    values.flags.writeable = False
    counts = np.zeros((len(edges), 4), np.int64)
    sums = sweep_column(values, centre, edges, tied, counts, room)
    sizes = counts[:, 2] - counts[:, 1]
    if (sizes > room.shape[1]).any():
        return _sweep_stretch(values, centre, edges, tied, np.empty((len(room), sizes.max())))
    return Swept(*sums, counts, [own[:size] for own, size in zip(room, sizes, strict=True)])


def sweep(
    columns: list[Array], *, centre: Floats | None = None, brackets: tuple[Floats, Floats, Bools] | None = None
) -> list[list[Swept]]:
    """For each column, what its stretches hold. Sums are taken only with a `centre`.

    `brackets` holds the low and high edges, shape (brackets, columns), and for each bracket whether to count the
    values equal to an edge apart.
    """
    rows, width = len(columns[0]), len(columns)
    # A few columns are halved, so that threads have work to share.
    pieces = max(rows // _STRETCH_ROWS, 2 if width < 4 else 1)
    stretches = spans(0, rows, -(-rows // pieces))
    low, high, tied = brackets or (np.empty((0, width)), np.empty((0, width)), np.empty(0, bool))
    edges = np.ascontiguousarray(np.array([low, high]).T)
    centres = [np.nan] * width if centre is None else centre.tolist()
    # One allocation gets large pages, which fault far less often.
    room = np.empty((width, len(stretches), len(tied), int(_ROOM * stretches[0][1])))

    def run(job: tuple[int, ...]) -> Swept:
        place, stretch = job
        return _sweep_stretch(columns[place][slice(*stretches[stretch])], centres[place], edges[place], tied, room[job])

    done = list(threaded(run, np.ndindex(room.shape[:2])))
    return [done[start:stop] for start, stop in spans(0, len(done), len(stretches))]
