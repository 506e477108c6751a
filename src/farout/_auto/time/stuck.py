"""A sensor that is stuck on one value."""

import numpy as np

from farout import _tuning as tuning
from farout._arrays import Bools, Floats
from farout._stats.running import runs_of


def stuck_rows(values: Floats) -> Bools:
    """The repeats of a value that stays far longer than chance, or the series' other repeats, would have it stay."""
    repeats, is_stuck = values[1:] == values[:-1], np.zeros(len(values), bool)
    if not tuning.LEAST_STUCK_ROWS <= np.count_nonzero(repeats) <= tuning.MOST_REPEATS * len(values):
        return is_stuck
    starts, stops = runs_of(repeats)
    lengths = stops - starts
    # A series may well start flat, before whatever it counts has begun.
    for place in np.flatnonzero((lengths >= tuning.LEAST_STUCK_ROWS) & (starts > 0)).tolist():
        # Values pile up at zero, and wherever the series comes to rest again and again.
        start, stop, length, value = starts[place], stops[place] + 1, lengths[place], values[starts[place]]
        if value == 0 or np.count_nonzero(values[starts] == value) > tuning.MOST_RESTS * len(starts) + 1:
            continue
        others = np.sort(np.delete(lengths, place))
        longest = others[-tuning.MOST_STUCK_RUNS] if len(others) >= tuning.MOST_STUCK_RUNS else 1
        chance = (others[others <= longest].sum() + 1) / (len(repeats) - lengths[lengths > longest].sum() + 2)
        # A value that is common in the rows around it repeats that much more easily.
        around = np.concatenate([values[max(start - 2 * length, 0) : start], values[stop : stop + 2 * length]])
        chance = max(chance, np.mean(around == value))
        is_rare = len(values) * chance**length < tuning.STUCK_CHANCE and length < tuning.MOST_STUCK_SHARE * len(values)
        if is_rare and length > tuning.STUCK_RATIO * longest:
            is_stuck[start + 1 : stop] = True
    return is_stuck
