"""Reading a series against its pattern: its spikes, its runs, and where it is stuck."""

from typing import NamedTuple

import numpy as np

from farout import _tuning as tuning
from farout._arrays import Bools, Floats
from farout._auto.time.pattern import Pattern, jump_sizes, near_spread, run_residuals
from farout._stats.running import line_through_neighbours, running_median, runs_of

LEAST_ROWS = 7


class Reading(NamedTuple):
    """For each row, in the column's own units."""

    expected: Floats
    # The edges of the band.
    low: Floats
    high: Floats
    # Above 1 for the rows of an event.
    score: Floats
    is_stuck: Bools
    # Whether the band may overrule the other checks.
    can_vouch: Bools


def read_series(pattern: Pattern, times: Floats, values: Floats) -> Reading:
    """For at least LEAST_ROWS finite values in time order."""
    (left, season, spreads), scale = pattern.apart(times, values), pattern.scale
    # A value that is a few rounding steps off is never an event.
    least = tuning.LEAST_STEPS * np.abs(scale(np.abs(values) + pattern.resolution) - scale(np.abs(values)))
    implied, roughness = line_through_neighbours(times, left, pattern.step / 2)
    spread = near_spread(times, pattern.step, spreads[0], roughness)
    below, above = np.maximum(pattern.reach[0][:, None] * spread, least)
    # Without memory a lone value is only a matter for its column's limits.
    is_odd = ((left < implied - below) | (left > implied + above)) & pattern.has_memory
    noise, mended = np.maximum(pattern.reach[0].min() * spreads[0], least), np.where(is_odd, implied, left)

    for line, half in enumerate(pattern.halves.tolist(), 1):
        if 2 * half < len(values):
            residuals = run_residuals(mended, half)
            allowed = np.maximum(pattern.allowed(line, residuals, spreads[line]), noise)
            in_run = _runs(pattern, times, np.where(is_odd, left - mended, 0) + residuals, left, allowed)
            below[in_run] = above[in_run] = allowed[in_run]
            is_odd |= in_run
            mended = _bridged(times, mended, in_run)

    is_odd &= ~_in_usual_state(left, is_odd, noise)
    is_stuck = _stuck(values)
    if (left_out := is_odd | is_stuck).any():
        level = _level_of_others(times, left, left_out, implied)
        beside_events, _ = line_through_neighbours(times, np.where(left_out, level, left), pattern.step / 2)
        implied = np.where(left_out, level, beside_events)
    score = np.where(left < implied, (implied - left) / below, (left - implied) / above)
    # A sound row beside an event was only carried along by it, and is ordinary once the event is left out.
    is_odd = (is_odd & (score > tuning.CARRIED_SCORE)) | is_stuck
    score = np.where(is_odd, np.maximum(score, 1.001), np.minimum(score, 1))
    expected, low, high = (scale.restore(implied + season + side) for side in (0, -below, above))
    # A block of wrong values has a level too, so a level counts only if the series could have got there, and moves.
    is_flat = np.pad((values[1:-1] == values[:-2]) & (values[1:-1] == values[2:]), 1, "edge")
    can_vouch = np.isfinite(high - low) & pattern.could_reach(times, implied) & (is_odd | ~is_flat)
    return Reading(expected, low, high, score, is_stuck, can_vouch)


def _runs(pattern: Pattern, times: Floats, residuals: Floats, left: Floats, allowed: Floats) -> Bools:
    """The rows of each stretch that goes past its band, if it leaves and rejoins the rest abruptly, as no hump does."""
    scores, in_run = np.abs(residuals) / allowed, np.zeros(len(left), bool)
    if not (scores > 1).any():
        return in_run
    # At either end of the series, a stretch needs no edge.
    jumps = np.concatenate([[np.inf], jump_sizes(times, left, pattern.step), [np.inf]])
    # Across a gap in time, any jump may have been gradual.
    jumps[1:-1][np.diff(times) > tuning.GAP_STEPS * pattern.step] = 0
    least_rows = 1 if pattern.has_memory else tuning.LEAST_RUN_ROWS
    starts, stops = runs_of(scores > tuning.RUN_EDGE_SCORE)
    reaching = np.maximum.reduceat(scores, starts) > 1
    for start, stop in zip(starts[reaching].tolist(), stops[reaching].tolist(), strict=True):
        # Beside a deep run, ordinary noise must not pass for its edge.
        sizes = np.abs(residuals[start:stop])
        inside = np.flatnonzero(sizes >= tuning.RUN_EDGE_SHARE * np.median(sizes))
        start, stop = start + inside[0], start + inside[-1] + 1
        edges = jumps[[start, stop]] / np.abs(residuals[[start, stop - 1]])
        is_lasting = np.isinf(edges).any() and stop - start > tuning.MOST_END_ROWS
        # A stretch that is a fair part of the series must be shaped like a box, or it is just what happened then.
        is_large = stop - start > tuning.LARGE_RUN_SHARE * len(left)
        is_box = jumps[[start, stop]].min() > max(tuning.BOX_SHARE * np.median(sizes), pattern.least_jump)
        is_abrupt = is_box if is_large else edges.min() > tuning.ABRUPT_SHARE
        if stop - start >= least_rows and is_abrupt and not is_lasting:
            in_run[start:stop] = True
    return in_run


def _in_usual_state(left: Floats, is_odd: Bools, noise: Floats) -> Bools:
    """In a series that keeps switching between states, as a machine does, a short spell in one of them is no event."""
    usual = np.zeros(len(left), bool)
    if is_odd.any():
        level, ordered = running_median(left, tuning.RUN_HALVES[0]), np.sort(left[~is_odd])
        switches = len(runs_of(np.abs(np.diff(level)) > noise[1:], tuning.ROWS_BETWEEN)[0])
        near = np.diff(np.searchsorted(ordered, left[is_odd] + np.outer([-0.5, 0.5], noise[is_odd])), axis=0)[0]
        # Every event that was found switches twice as well.
        if switches >= tuning.LEAST_SWITCHES + len(runs_of(is_odd)[0]):
            usual[is_odd] = near > tuning.STATE_SHARE * len(left)
    return usual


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


def _stuck(values: Floats) -> Bools:
    """The repeats of a value that stays far longer than chance, or the series' other repeats, would have it stay."""
    repeats, is_stuck = values[1:] == values[:-1], np.zeros(len(values), bool)
    changes = np.diff(values)
    # A meter rests when nothing is used.
    if repeats.mean() > tuning.MOST_REPEATS or np.mean(changes < 0) < tuning.METER_FALLS:
        return is_stuck
    starts, stops = runs_of(repeats)
    lengths = stops - starts
    # A series may well start flat, before whatever it counts has begun.
    for place in np.flatnonzero((lengths >= tuning.LEAST_STUCK_ROWS) & (starts > 0)).tolist():
        # Values pile up at zero, and wherever the series comes to rest again and again.
        value = values[starts[place]]
        if value == 0 or np.count_nonzero(values[starts] == value) > tuning.MOST_RESTS * len(starts) + 1:
            continue
        length, others = lengths[place], np.sort(np.delete(lengths, place))
        longest = others[-tuning.MOST_STUCK_RUNS] if len(others) >= tuning.MOST_STUCK_RUNS else 1
        usual = others[others <= longest]
        chance = (usual.sum() + 1) / (len(repeats) - lengths[lengths > longest].sum() + 2)
        is_rare = len(values) * chance**length < tuning.STUCK_CHANCE and length < tuning.MOST_STUCK_SHARE * len(values)
        if is_rare and length > tuning.STUCK_RATIO * longest:
            is_stuck[starts[place] + 1 : stops[place] + 1] = True
    return is_stuck


def level_changes(pattern: Pattern, times: Floats, left: Floats) -> list[tuple[float, float, float]]:
    """The time of each abrupt change that lasts, with the levels before and after it, in what the seasons leave."""
    if not len(pattern.halves):
        return []
    lag = tuning.CHANGE_ROWS
    # The widest window follows only what outlasts every run.
    level = running_median(left, int(pattern.halves[-1]))
    jumps = np.abs(level[lag:] - level[:-lag])
    least = max(pattern.reach[0].min() * pattern.spread[0].mean(), tuning.CHANGE_RATIO * np.quantile(jumps, 0.8))
    changes = []
    for start, stop in zip(*runs_of(jumps > least, lag), strict=True):
        first = start + 1 + np.abs(np.diff(level[start : stop + lag])).argmax()
        if times[first] - times[first - 1] <= tuning.GAP_STEPS * pattern.step:
            before, after = pattern.scale.restore(level[[start, stop + lag - 1]])
            changes.append((float(times[first]), float(before), float(after)))
    return changes
