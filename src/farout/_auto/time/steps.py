"""Abrupt changes of level that outlast every window. One that is soon undone is a long run."""

from typing import NamedTuple

import numpy as np

from farout import _tuning as tuning
from farout._arrays import Bools, Floats
from farout._auto.time.pattern import Pattern
from farout._stats.running import middle, quantile, running_median, runs_of


class Step(NamedTuple):
    # The first at the new level.
    row: int
    before: float
    after: float


def find_steps(pattern: Pattern, times: Floats, left: Floats) -> list[Step]:
    """In what the seasons leave."""
    lag = tuning.CHANGE_ROWS
    if not len(pattern.halves) or len(left) <= 2 * lag:
        return []
    level = running_median(left, half := int(pattern.halves[-1]))
    jumps = np.abs(level[lag:] - level[:-lag])
    least = max(pattern.reach[0].min() * pattern.spread[0].mean(), tuning.CHANGE_RATIO * quantile(jumps, 0.8))
    steps = []
    for start, stop in zip(*runs_of(jumps > least, lag), strict=True):
        before, after = level[max(start - lag, 0)], level[min(stop + 2 * lag, len(level)) - 1]
        # The level is blurred, so the step lies where the rows themselves change sides.
        first = max(start - half // 4, 0)
        sides = np.sign(left[first : stop + lag + half // 4] - (before + after) / 2) * np.sign(after - before)
        row = int(first + np.cumsum(sides[:-1]).argmin() + 1)
        # A random walk moves as far, but not at once.
        sudden = abs(middle(left[row : row + 3]) - middle(left[max(row - 3, 0) : row]))
        is_abrupt = sudden > max(tuning.BOX_SHARE * abs(after - before), pattern.least_jump)
        if is_abrupt and abs(after - before) > least and times[row] - times[row - 1] <= tuning.GAP_STEPS * pattern.step:
            steps.append(Step(row, float(before), float(after)))
    return steps


def long_runs(steps: list[Step], left: Floats, most_at_the_end: float) -> Bools:
    """The rows from a step to the one that brings the level back, or to the end if that is too near to tell."""
    rows, in_run = len(left), np.zeros(len(left), bool)
    longest, free = min(tuning.LONGEST_RUN_SHARE * rows, tuning.LONGEST_RUN), 0
    for place, (start, before, after) in enumerate(steps):
        if start < free:
            continue
        near = tuning.BOX_SHARE * abs(after - before)
        stop = next((own.row for own in steps[place + 1 :] if abs(own.after - before) < near), rows)
        is_short = stop - start <= (longest if stop < rows else min(most_at_the_end, longest))
        if (
            is_short
            and stop > start
            and quantile((left[start:stop] - before) * np.sign(after - before), 0.1) > near / 2
        ):
            in_run[start:stop], free = True, stop + 1
    # Otherwise the series has several usual levels.
    return in_run if in_run.sum() <= tuning.LONGEST_RUN_SHARE * rows else np.zeros(rows, bool)
