"""Summer time. People keep to their local clock, so in UTC a daily season moves by an hour twice a year."""

import numpy as np

from farout import _tuning as tuning
from farout._arrays import Floats, Ints
from farout._auto.time.seasons import DAY, HOUR, TIME_OF_DAY, Season

_SHIFTS = np.array([0, HOUR, -HOUR])


def on_local_clock(times: Floats, values: Floats, seasons: list[Season]) -> Floats:
    """The times, moved by an hour over each stretch of days that the seasons then fit much better."""
    if len(times) < 2 or not seasons or seasons[0].name != TIME_OF_DAY:
        return times
    days = np.cumsum(np.diff(np.floor(times / DAY)) > 0)
    # Steps from row to row show the seasons whatever the level is.
    steps = [np.abs(np.diff(values - sum(season(times + shift) for season in seasons))) for shift in _SHIFTS]
    misfits = np.array([np.bincount(days, own) for own in steps], np.float64).T
    chosen = _steadiest(misfits, tuning.CLOCK_CHANGE_COST * float(np.median(misfits.min(axis=1))))
    return times + _SHIFTS[chosen][np.append(0, days)] if chosen.any() else times


def _steadiest(misfits: Floats, cost: float) -> Ints:
    """A shift for each day, with the least total misfit where each change has a cost (Viterbi's algorithm)."""
    totals = misfits.copy()
    totals[0, 1:] += cost
    for day in range(1, len(totals)):
        totals[day] += np.minimum(totals[day - 1], totals[day - 1].min() + cost)
    chosen = totals.argmin(axis=1)
    for day in range(len(totals) - 2, -1, -1):
        if totals[day, chosen[day + 1]] <= totals[day].min() + cost:
            chosen[day] = chosen[day + 1]
    return chosen
