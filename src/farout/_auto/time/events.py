"""Reading a series against its pattern: its spikes, its runs and its other events."""

from functools import cache
from typing import NamedTuple

import numpy as np

from farout import _tuning as tuning
from farout._arrays import Bools, Floats
from farout._auto.time.meters import between_sound_readings
from farout._auto.time.pattern import Pattern, jump_sizes, near_spread, run_residuals
from farout._auto.time.seasons import DAY, are_dates
from farout._auto.time.steps import find_steps, long_runs
from farout._auto.time.stuck import stuck_rows
from farout._stats.running import line_through_neighbours, running_median, runs_of

# With fewer rows, a series is judged by its forecast alone.
_LEAST_NEIGHBOURS = 7


class Reading(NamedTuple):
    """For each row, in the column's own units."""

    expected: Floats
    # The edges of the band.
    low: Floats
    high: Floats
    # Above 1 for the rows of an event.
    score: Floats
    is_stuck: Bools
    # For a meter's first reading after a jump or a fall that lasts, by how much it moved. Otherwise 0.
    leap: Floats
    # Whether the band may overrule the other checks.
    can_vouch: Bools
    # On the pattern's scale: what seasons and events leave, and the times that the seasons go by.
    level: Floats
    clock: Floats


def read_series(pattern: Pattern, times: Floats, values: Floats) -> Reading:
    """For finite values in time order."""
    (left, season, spreads, clock), scale, meter = pattern.apart(times, values), pattern.scale, pattern.meter
    # A value that is a few rounding steps off is never an event.
    least = tuning.LEAST_STEPS * np.abs(scale(np.abs(values) + pattern.resolution) - scale(np.abs(values)))
    noise = np.maximum(pattern.reach[0].min() * spreads[0], least)
    if len(values) < _LEAST_NEIGHBOURS:
        implied, low, high = pattern.forecast(times)
        below, above = np.array([implied - low, high - implied]) + tuning.END_SPREAD * noise
        is_odd = ((left < implied - below) | (left > implied + above)) & pattern.has_memory
        is_stuck = np.zeros(len(values), bool)
    else:
        implied, below, above, is_odd = _spikes_and_runs(pattern, times, left, spreads, least, noise)
        is_odd &= ~_in_usual_state(left, is_odd, noise) & ~_awake(pattern, values, is_odd)
        # A meter rests when nothing is used.
        is_stuck = np.zeros(len(values), bool) if meter else stuck_rows(values)
        if (left_out := is_odd | is_stuck).any():
            level = _level_of_others(times, left, left_out, implied)
            beside = _from_neighbours(pattern, times, np.where(left_out, level, left), spreads[0], least)
            implied, below, above = (
                np.where(left_out, *pair) for pair in zip((level, below, above), beside, strict=True)
            )

    score = np.where(left < implied, (implied - left) / below, (left - implied) / above)
    # A sound row beside an event was only carried along by it, and is ordinary once the event is left out.
    is_odd = (is_odd & (score > tuning.CARRIED_SCORE)) | is_stuck
    expected, low, high = (scale.restore(implied + season + side) for side in (0, -below, above))
    leap = np.zeros(len(values))
    if meter:
        is_odd &= ~meter.in_step(values, is_odd)
        is_odd |= meter.backward(values, expected, is_odd)
        leap, expected = (
            meter.leaps(times, values, pattern.step, is_odd),
            between_sound_readings(expected, values, is_odd),
        )
        score = np.maximum(score, np.abs(leap) / meter.most)
        is_odd |= leap != 0
    # Nothing below zero is expected of a series that never goes there.
    expected = np.maximum(expected, 0) if len(values) >= _LEAST_NEIGHBOURS and _is_positive(values) else expected
    score = np.where(is_odd, np.maximum(score, 1.001), np.minimum(score, 1))
    # A block of wrong values has a level too, so a level counts only if the series could have got there, and moves.
    is_flat, (lowest, highest) = np.zeros(len(values), bool), pattern.reachable(times)
    if len(values) > 2:
        is_flat = np.pad((values[1:-1] == values[:-2]) & (values[1:-1] == values[2:]), 1, "edge")
    can_vouch = np.isfinite(high - low) & (lowest <= implied) & (implied <= highest) & (is_odd | ~is_flat)
    return Reading(expected, low, high, score, is_stuck, leap, can_vouch, np.where(is_odd, implied, left), clock)


def _is_positive(values: Floats) -> bool:
    return bool(np.count_nonzero(values < 0) <= tuning.SIGN_TRIM * len(values))


def _from_neighbours(
    pattern: Pattern, times: Floats, left: Floats, spread: Floats, least: Floats
) -> tuple[Floats, Floats, Floats]:
    """What its neighbours imply for each row, and how far below and above that it may lie."""
    implied, roughness = line_through_neighbours(times, left, pattern.step / 2)
    below, above = np.maximum(pattern.reach[0][:, None] * near_spread(times, pattern.step, spread, roughness), least)
    return implied, below, above


def _spikes_and_runs(
    pattern: Pattern, times: Floats, left: Floats, spreads: Floats, least: Floats, noise: Floats
) -> tuple[Floats, Floats, Floats, Bools]:
    """As `_from_neighbours`, and whether each row is odd."""
    implied, below, above = _from_neighbours(pattern, times, left, spreads[0], least)
    # Without memory a lone value is only a matter for its column's limits.
    is_odd = ((left < implied - below) | (left > implied + above)) & pattern.has_memory
    mended, jumps = np.where(is_odd, implied, left), cache(lambda: _edge_jumps(pattern, times, left))
    for line, half in enumerate(pattern.halves.tolist(), 1):
        if 2 * half >= len(left):
            break
        residuals = run_residuals(mended, half)
        allowed = np.maximum(pattern.allowed(line, residuals, spreads[line]), noise)
        residuals += np.where(is_odd, left - mended, 0)
        if (np.abs(residuals) > allowed).any():
            in_run = _runs(pattern, residuals, allowed, jumps(), is_odd)
            below[in_run] = above[in_run] = allowed[in_run]
            is_odd |= in_run
            mended = _bridged(times, mended, in_run)
    in_run = long_runs(find_steps(pattern, times, mended), mended, _most_at_an_end(pattern, len(left)))
    below[in_run] = above[in_run] = noise[in_run]
    return implied, below, above, is_odd | in_run


def _most_at_an_end(pattern: Pattern, rows: int) -> float:
    """The longest run. Nobody can tell yet whether what began yesterday will last."""
    days = tuning.END_DAYS * DAY / pattern.step if are_dates(pattern.span) else 0
    return max(tuning.MOST_END_ROWS, min(days, tuning.MOST_END_SHARE * rows))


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
        is_lasting = (is_odd[:start].all() or is_odd[stop:].all()) and stop - start > _most_at_an_end(pattern, rows)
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
        usual[is_odd] = np.diff(np.searchsorted(np.sort(left[~is_odd]), ends), axis=0)[0] > tuning.STATE_SHARE * len(
            left
        )
    if not usual.any():
        return usual
    moves = np.abs(np.diff(running_median(left, tuning.RUN_HALVES[0]))) > noise[1:]
    # Every event that was found switches twice as well.
    return usual & (len(runs_of(moves, tuning.ROWS_BETWEEN)[0]) >= tuning.LEAST_SWITCHES + len(runs_of(is_odd)[0]))


def _awake(pattern: Pattern, values: Floats, is_odd: Bools) -> Bools:
    """In a busy series that often rests at zero, at no set times, a value beside a rest is its column's matter."""
    awake = np.zeros(len(values), bool)
    at_rest = values == 0
    if (
        is_odd.any()
        and 0 < at_rest.mean() < tuning.MOST_ASLEEP
        and not any(np.all(own.profile) for own in pattern.seasons)
    ):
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
