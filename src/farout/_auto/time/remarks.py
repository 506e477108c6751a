"""What happens to a series without being an error: a lasting change of level, or a long gap."""

import numpy as np

from farout import _tuning as tuning
from farout._arrays import Floats
from farout._auto.time.explaining import time_text
from farout._auto.time.pattern import Pattern
from farout._auto.time.steps import find_steps
from farout._stats.running import middle
from farout._wording import beside


def level_changes(pattern: Pattern, times: Floats, values: Floats, level: Floats) -> list[tuple[int, str]]:
    """The first row after each abrupt change that lasts, with words. `level` is what seasons and events leave."""
    changes, near = [], tuning.RUN_HALVES[0]
    for row, *levels in find_steps(pattern, times, level):
        # A series that stands still has no seasons to take off.
        sides = zip(
            (values[max(row - near, 0) : row], values[row : row + near]),
            pattern.scale.restore(np.array(levels)),
            strict=True,
        )
        before, after = (float(own if np.ptp(side) else side[0]) for side, own in sides)
        if before != after:
            words = f"from about {beside(before, after, 3)} to {beside(after, before, 3)} at {time_text(times[row])}"
            changes.append((row, words))
    return changes


def long_gaps(times: Floats) -> list[tuple[int, str]]:
    """The first row after each wait that is far longer than the series' nights and weekends, with words."""
    waits = np.diff(times)
    if len(known := waits[waits > 0]) < tuning.LEAST_SERIES_ROWS:
        return []
    fourth_longest = np.partition(known, -4)[-4]
    long = np.flatnonzero(waits > max(tuning.LONG_GAP_STEPS * middle(known), tuning.LONG_GAP_RATIO * fourth_longest))
    return [(at + 1, f"between {time_text(times[at])} and {time_text(times[at + 1])}") for at in long.tolist()]
