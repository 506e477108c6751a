"""The spikes and the runs of a series, in what its seasons leave."""

from functools import cache
from typing import NamedTuple

import numpy as np

from farout import _tuning as tuning
from farout._arrays import Bools, Floats
from farout._auto.time.pattern import Parts, Pattern, jump_sizes, near_spread, run_residuals
from farout._auto.time.steps import Step, find_steps, long_runs
from farout._stats.running import line_through_neighbours, running_median, runs_of


class Band(NamedTuple):
    """What is implied for each row, and how far below and above that it may lie."""

    middle: Floats
    below: Floats
    above: Floats

    def excludes(self, values: Floats) -> Bools:
        return (values < self.middle - self.below) | (values > self.middle + self.above)

    def where(self, chosen: Bools, other: "Band") -> "Band":
        """With the other's in the chosen rows."""
        return Band._make(np.where(chosen, *pair) for pair in zip(other, self, strict=True)) if chosen.any() else self


def from_neighbours(pattern: Pattern, times: Floats, left: Floats, spread: Floats, least: Floats) -> Band:
    implied, roughness = line_through_neighbours(times, left, pattern.step / 2)
    spread = near_spread(times, pattern.step, spread, roughness)
    return Band(implied, *np.maximum(pattern.reach[0][:, None] * spread, least))


def spikes_and_runs(
    pattern: Pattern, times: Floats, values: Floats, parts: Parts, least: Floats, noise: Floats
) -> tuple[Band, Bools, list[Step]]:
    """The band, the odd rows, and the changes of level that last."""
    left = parts.left
    band = from_neighbours(pattern, times, left, parts.spreads[0], least)
    # Without memory a lone value is only a matter for its column's limits.
    is_odd = band.excludes(left) & pattern.has_memory
    mended, jumps = np.where(is_odd, band.middle, left), cache(lambda: _edge_jumps(pattern, times, left))
    for line, half in enumerate(pattern.halves.tolist(), 1):
        if 2 * half >= len(left):
            break
        residuals = run_residuals(mended, half)
        allowed = np.maximum(pattern.allowed(line, residuals, parts.spreads[line]), noise)
        residuals += np.where(is_odd, left - mended, 0)
        if (np.abs(residuals) > allowed).any():
            in_run = _runs(pattern, residuals, allowed, jumps(), is_odd)
            band, mended = band.where(in_run, Band(band.middle, allowed, allowed)), _bridged(times, mended, in_run)
            is_odd |= in_run
    steps = find_steps(pattern, times, np.where(is_odd, mended, left))
    in_run = long_runs(steps, mended, pattern.longest_at_an_end(len(left)))
    steps = [step for step in steps if not in_run[step.row - 1 : step.row + 1].any()]
    for row, before, after in steps:
        # The rows at a step lie off every line, but at one of its two levels.
        near = slice(max(row - tuning.RUN_HALVES[0], 0), row + tuning.RUN_HALVES[0])
        is_odd[near] &= np.abs(left[near] - (before + after) / 2) > abs(after - before) / 2 + noise[near]
    is_odd |= in_run
    is_odd &= ~_in_usual_state(left, is_odd, noise) & ~_awake(pattern, values, is_odd)
    return band.where(in_run, Band(band.middle, noise, noise)), is_odd, steps


def without_events(
    pattern: Pattern, times: Floats, left: Floats, left_out: Bools, band: Band, spread: Floats, least: Floats
) -> Band:
    """The band that the sound rows alone imply."""
    if not left_out.any():
        return band
    level = _level_of_others(times, left, left_out, band.middle)
    beside = from_neighbours(pattern, times, np.where(left_out, level, left), spread, least)
    return beside.where(left_out, band._replace(middle=level))


def _edge_jumps(pattern: Pattern, times: Floats, left: Floats) -> Floats:
    """Before each row, and after the last. At either end of the series, a stretch needs no edge."""
    jumps = np.concatenate([[np.inf], jump_sizes(times, left, pattern.step), [np.inf]])
    # Across a gap in time, any jump may have been gradual.
    jumps[1:-1][np.diff(times) > tuning.GAP_STEPS * pattern.step] = 0
    return jumps


def _runs(pattern: Pattern, residuals: Floats, allowed: Floats, jumps: Floats, is_odd: Bools) -> Bools:
    """The rows of each stretch that goes past its band, if it leaves and rejoins the rest abruptly, as no hump does."""
    rows, scores, in_run = len(residuals), np.abs(residuals) / allowed, np.zeros(len(residuals), bool)
    least_rows = 1 if pattern.has_memory else tuning.LEAST_RUN_ROWS
    starts, stops = runs_of(scores > tuning.RUN_EDGE_SCORE)
    reaching = np.maximum.reduceat(scores, starts) > 1
    for start, stop in zip(starts[reaching].tolist(), stops[reaching].tolist(), strict=True):
        # Beside a deep run, ordinary noise must not pass for its edge.
        sizes = np.abs(residuals[start:stop])
        inside = np.flatnonzero(sizes >= tuning.RUN_EDGE_SHARE * np.median(sizes))
        start, stop = start + inside[0], start + inside[-1] + 1
        edges = jumps[[start, stop]] / np.abs(residuals[[start, stop - 1]])
        # A spike in the last row does not make a run end before it.
        is_lasting = (is_odd[:start].all() or is_odd[stop:].all()) and stop - start > pattern.longest_at_an_end(rows)
        # A stretch that is a fair part of the series must be shaped like a box, or it is just what happened then.
        is_large = stop - start > tuning.LARGE_RUN_SHARE * rows
        is_box = jumps[[start, stop]].min() > max(tuning.BOX_SHARE * np.median(sizes), pattern.least_jump)
        is_abrupt = is_box if is_large else edges.min() > tuning.ABRUPT_SHARE
        if stop - start >= least_rows and is_abrupt and not is_lasting:
            in_run[start:stop] = True
    return in_run


def _in_usual_state(left: Floats, is_odd: Bools, noise: Floats) -> Bools:
    """In a series that keeps switching between states, as a machine does, a short spell in one of them is no event."""
    usual = np.zeros(len(left), bool)
    if is_odd.any():
        ends = left[is_odd] + np.outer([-0.5, 0.5], noise[is_odd])
        first, last = np.searchsorted(np.sort(left[~is_odd]), ends)
        usual[is_odd] = last - first > tuning.STATE_SHARE * len(left)
    if not usual.any():
        return usual
    moves = np.abs(np.diff(running_median(left, tuning.RUN_HALVES[0]))) > noise[1:]
    # Every event that was found switches twice as well.
    return usual & (len(runs_of(moves, tuning.ROWS_BETWEEN)[0]) >= tuning.LEAST_SWITCHES + len(runs_of(is_odd)[0]))


def _awake(pattern: Pattern, values: Floats, is_odd: Bools) -> Bools:
    """In a busy series that often rests at zero, at no set times, a value beside a rest is its column's matter."""
    awake = np.zeros(len(values), bool)
    at_rest = values == 0
    if is_odd.any() and 0 < at_rest.mean() < tuning.MOST_ASLEEP and not any(own.is_cycle for own in pattern.seasons):
        starts, stops = runs_of(at_rest)
        if np.count_nonzero(stops - starts >= tuning.LEAST_RUN_ROWS) >= tuning.LEAST_SWITCHES:
            for start, stop in zip(*runs_of(is_odd, tuning.ROWS_BETWEEN), strict=True):
                awake[start:stop] = at_rest[max(start - 1, 0) : stop + 1].any() and values[start:stop].min() >= 0
    return awake & (values > 0)


def _bridged(times: Floats, values: Floats, left_out: Bools) -> Floats:
    return np.interp(times, times[~left_out], values[~left_out]) if 0 < left_out.sum() < len(values) else values


def _level_of_others(times: Floats, values: Floats, is_odd: Bools, implied: Floats) -> Floats:
    """Straight from the level before an event to that after it. At the very ends, the neighbours' trend goes on."""
    if is_odd.all():
        return implied
    level = np.interp(times, times[~is_odd], running_median(values[~is_odd], 3))
    for end, inner in ((0, 1), (-1, -2)):
        level[end] = level[end] if is_odd[inner] else implied[end]
    return level
