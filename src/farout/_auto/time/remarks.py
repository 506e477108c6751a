"""What happens to a series without being an error: a lasting change of level, or a long gap."""

import numpy as np

from farout import _tuning as tuning
from farout._arrays import Floats
from farout._auto.time.explaining import time_text
from farout._auto.time.pattern import Pattern
from farout._auto.time.reading import Reading
from farout._stats.running import middle, runs_of
from farout._wording import beside


def level_changes(pattern: Pattern, times: Floats, reading: Reading) -> list[tuple[int, str]]:
    """A row of each abrupt change that lasts, with words. A series that is still off has it in its last row."""
    changes = []
    for row, *levels in reading.steps:
        before, after = pattern.scale.restore(np.array(levels)).tolist()
        words = f"from about {beside(before, after, 3)} to {beside(after, before, 3)} at {time_text(times[row])}"
        changes.append((row, words))
    for start, stop in zip(*runs_of(reading.is_off), strict=True):
        until = "on" if stop == len(times) else f"to {time_text(times[stop - 1])}"
        changes.append((int(stop) - 1, f"is 0 from {time_text(times[start])} {until}"))
    return changes


def long_gaps(times: Floats) -> list[tuple[int, str]]:
    """The first row after each wait that is far longer than the series' nights and weekends, with words."""
    waits = np.diff(times)
    if len(known := waits[waits > 0]) < tuning.LEAST_SERIES_ROWS:
        return []
    fourth_longest = np.partition(known, -4)[-4]
    long = np.flatnonzero(waits > max(tuning.LONG_GAP_STEPS * middle(known), tuning.LONG_GAP_RATIO * fourth_longest))
    return [(at + 1, f"between {time_text(times[at])} and {time_text(times[at + 1])}") for at in long.tolist()]
