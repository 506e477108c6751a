"""What happens to a series without being an error: a lasting change of level, or a long gap."""

import numpy as np

from farout import _tuning as tuning
from farout._arrays import Floats
from farout._auto.time.explaining import time_text
from farout._auto.time.pattern import Pattern
from farout._stats.running import middle, quantile, running_median, runs_of
from farout._wording import beside


def level_changes(pattern: Pattern, times: Floats, level: Floats) -> list[tuple[int, str]]:
    """The first row after each abrupt change that lasts, with words. `level` is what seasons and events leave."""
    lag = tuning.CHANGE_ROWS
    if not len(pattern.halves) or pattern.meter or len(level) <= 2 * lag:
        return []
    # The widest window follows only what outlasts every run.
    level = running_median(level, int(pattern.halves[-1]))
    jumps = np.abs(level[lag:] - level[:-lag])
    least = max(pattern.reach[0].min() * pattern.spread[0].mean(), tuning.CHANGE_RATIO * quantile(jumps, 0.8))
    changes = []
    for start, stop in zip(*runs_of(jumps > least, lag), strict=True):
        first = int(start + 1 + np.abs(np.diff(level[start : stop + lag])).argmax())
        if times[first] - times[first - 1] <= tuning.GAP_STEPS * pattern.step:
            before, after = pattern.scale.restore(level[[start, stop + lag - 1]]).tolist()
            levels = f"from about {beside(before, after, 3)} to {beside(after, before, 3)}"
            changes.append((first, f"{levels} at {time_text(times[first])}"))
    return changes


def long_gaps(times: Floats) -> list[tuple[int, str]]:
    """The first row after each wait that is far longer than the series' nights and weekends, with words."""
    waits = np.diff(times)
    if len(known := waits[waits > 0]) < tuning.LEAST_SERIES_ROWS:
        return []
    fourth_longest = np.partition(known, -4)[-4]
    long = np.flatnonzero(waits > max(tuning.LONG_GAP_STEPS * middle(known), tuning.LONG_GAP_RATIO * fourth_longest))
    return [(at + 1, f"between {time_text(times[at])} and {time_text(times[at + 1])}") for at in long.tolist()]
