"""Stretches at zero. They have no seasons, so they are taken out before a series is read against those."""

from typing import NamedTuple

import numpy as np

from farout import _tuning as tuning
from farout._arrays import Bools, Floats
from farout._auto.time.pattern import Pattern
from farout._stats.running import middle, runs_of


class Outages(NamedTuple):
    # What the seasons leave, with the level of the rows around each stretch in its place.
    left: Floats
    is_outage: Bools
    # Before a series has begun, after it has ended, or for so long that being off is what it does.
    is_off: Bools


def find_outages(pattern: Pattern, times: Floats, values: Floats, left: Floats, noise: Floats) -> Outages:
    rows, near = len(values), tuning.RUN_HALVES[0]
    none = Outages(left, np.zeros(rows, bool), np.zeros(rows, bool))
    if not pattern.has_memory or np.count_nonzero(values == 0) < 2:
        return none
    # The zeros that are not due, as those of a night or a Sunday are.
    usual = pattern.scale.restore(np.mean(pattern.levels) + pattern.scale(values) - left)
    is_undue = (values == 0) & (np.abs(usual) > tuning.DUE_SHARE * np.abs(usual).mean())
    is_later, stretches = times[0] > pattern.span[1], []
    for start, stop in zip(*(own.tolist() for own in runs_of(values == 0)), strict=True):
        own, sides = slice(start, stop), (left[max(start - near, 0) : start], left[stop : stop + near])
        levels = [middle(side) for side in sides if len(side)]
        if not levels and not is_later:
            return none
        level = np.linspace(levels[0], levels[-1], stop - start) if levels else pattern.forecast(times)[0]
        # A series that sinks to zero by itself has no outage.
        far = np.count_nonzero(is_undue[own] & (min(levels, default=level.min()) - left[own] > noise[own]))
        if far >= tuning.OUTAGE_SHARE * (stop - start):
            stretches.append((start, stop, level))
            # Nor has one that drops to zero all the time.
            if len(stretches) >= tuning.LEAST_SWITCHES + tuning.EVENT_SHARE * rows:
                return none

    if is_undue.sum() - sum(is_undue[start:stop].sum() for start, stop, _ in stretches) > tuning.STATE_SHARE * rows:
        return none
    found = Outages(left.copy(), none.is_outage.copy(), none.is_off.copy())
    # A single zero is a dip like any other.
    for start, stop, level in (own for own in stretches if own[1] - own[0] > 1):
        at_an_end, longest = (
            stop == rows or (start == 0 and not is_later),
            min(tuning.MOST_STUCK_SHARE * rows, tuning.LONGEST_RUN),
        )
        is_lasting = rows > stop - start > (pattern.longest_at_an_end(rows) if at_an_end else longest)
        found.left[start:stop] = level
        (found.is_off if is_lasting else found.is_outage)[start:stop] = True
    return found
