"""Reading a series against its pattern: what each row should be, and which rows are events."""

from typing import NamedTuple

import numpy as np

from farout import _tuning as tuning
from farout._arrays import Bools, Floats
from farout._auto.time.events import Band, from_neighbours, spikes_and_runs, without_events
from farout._auto.time.meters import Meter
from farout._auto.time.outages import find_outages
from farout._auto.time.pattern import Parts, Pattern
from farout._auto.time.steps import Step
from farout._auto.time.stuck import stuck_rows
from farout._stats.running import middle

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
    # Whether the band may overrule the other checks.
    can_vouch: Bools
    is_stuck: Bools
    # As in Outages.
    is_off: Bools
    # For a meter's first reading after a jump or a fall that lasts, by how much it moved. Otherwise 0.
    leap: Floats
    # On the pattern's scale: what seasons and events leave, the times that the seasons go by, and the lasting changes.
    level: Floats
    clock: Floats
    steps: list[Step]


def read_series(pattern: Pattern, times: Floats, values: Floats) -> Reading:
    """For finite values in time order."""
    parts, scale = pattern.apart(times, values), pattern.scale
    # A value that is a few rounding steps off is never an event.
    least = tuning.LEAST_STEPS * np.abs(scale(np.abs(values) + pattern.resolution) - scale(np.abs(values)))
    if meter := pattern.meter:
        return _read_meter(pattern, meter, times, values, parts, least)
    left, noise = parts.left, np.maximum(pattern.reach[0].min() * parts.spreads[0], least)
    bridged, is_outage, is_off = find_outages(pattern, times, values, left, noise)
    departed, forecast, first_step = _departure(pattern, times, bridged, noise)
    if len(values) < _LEAST_NEIGHBOURS:
        band, is_odd, is_stuck, steps = forecast, forecast.excludes(left) & pattern.has_memory, is_off, list[Step]()
    else:
        bridged = np.where(departed, forecast.middle, bridged)
        band, is_odd, steps = spikes_and_runs(pattern, times, values, parts._replace(left=bridged), least, noise)
        is_stuck = stuck_rows(values)
        band = without_events(pattern, times, bridged, is_odd | is_stuck, band, parts.spreads[0], least)
        band = _beside_steps(band, steps, bridged, is_odd, noise)
        band = band.where(is_outage | departed, Band(bridged, noise, noise))

    score = np.where(left < band.middle, (band.middle - left) / band.below, (left - band.middle) / band.above)
    expected, low, high = (scale.restore(band.middle + parts.seasonal + side) for side in (0, -band.below, band.above))
    # Nothing below zero is expected of a series that never goes there.
    if scale.power < 1 or (len(values) >= _LEAST_NEIGHBOURS and np.mean(values < 0) <= tuning.SIGN_TRIM):
        expected = np.maximum(expected, 0)
    # A sound row beside an event was only carried along by it, and is ordinary once the event is left out.
    is_odd = (is_odd & (score > tuning.CARRIED_SCORE) & ~is_off) | is_outage | departed
    is_odd = (is_odd & (np.abs(values - expected) > pattern.resolution / 2)) | is_stuck
    expected[is_off] = low[is_off] = high[is_off] = 0
    # A block of wrong values has a level too, so a level counts only if the series could have got there, and moves.
    lowest, highest = pattern.reachable(times)
    is_reachable = (lowest <= band.middle) & (band.middle <= highest)
    can_vouch = (np.isfinite(high - low) & is_reachable & (is_odd | ~_is_flat(values))) | is_off
    if (is_astray := ~is_reachable & ~is_odd & ~is_off).any():
        expected[is_astray] = scale.restore(forecast.middle + parts.seasonal)[is_astray]
    level, score = np.where(is_odd | is_off, band.middle, left), _settled(score, is_odd)
    return Reading(
        expected,
        low,
        high,
        score,
        can_vouch,
        is_stuck,
        is_off,
        np.zeros(len(values)),
        level,
        parts.clock,
        first_step + steps,
    )


def _beside_steps(band: Band, steps: list[Step], left: Floats, is_odd: Bools, noise: Floats) -> Band:
    """No line fits the rows at a step. Each is held to the level on its own side."""
    for row, before, after in steps:
        offsets = np.arange(len(left)) - row
        level = np.where(offsets < 0, before, after)
        room = np.maximum(noise, 1.01 * np.abs(left - level))
        band = band.where((np.abs(offsets + 0.5) < _LEAST_NEIGHBOURS / 2) & ~is_odd, Band(level, room, room))
    return band


def _settled(score: Floats, is_odd: Bools) -> Floats:
    return np.where(is_odd, np.fmax(score, 1.001), np.minimum(score, 1))


def _is_flat(values: Floats) -> Bools:
    if len(values) < 3:
        return np.zeros(len(values), bool)
    return np.pad((values[1:-1] == values[:-2]) & (values[1:-1] == values[2:]), 1, "edge")


def _departure(pattern: Pattern, times: Floats, left: Floats, noise: Floats) -> tuple[Bools, Band, list[Step]]:
    """For a model: the first rows of a later table, if they leave its forecast. If they are many, a step instead."""
    level, low, high = pattern.forecast(times)
    forecast = Band(level, level - low + tuning.END_SPREAD * noise, high - level + tuning.END_SPREAD * noise)
    departed, first = np.zeros(len(times), bool), slice(tuning.RUN_HALVES[0])
    offset = middle((left - level)[first])
    if times[0] <= pattern.span[1] or not pattern.has_memory or not forecast.excludes(level + offset)[first].all():
        return departed, forecast, []
    length = int(np.append((left - level) / offset < tuning.BOX_SHARE, True).argmax())
    if length > pattern.longest_at_an_end(round(np.ptp(pattern.span) / pattern.step)):
        return departed, forecast, [Step(0, float(level[0]), float(level[0] + offset))]
    departed[:length] = True
    return departed, forecast, []


def _read_meter(pattern: Pattern, meter: Meter, times: Floats, values: Floats, parts: Parts, least: Floats) -> Reading:
    is_odd, leap = meter.read(times, values, pattern.step)
    if meter.is_steady and len(values) >= _LEAST_NEIGHBOURS:
        left = pattern.scale(meter.mended(times, values, pattern.step, is_odd)[0]) - parts.seasonal
        beside_events = np.convolve(is_odd | (leap != 0), np.ones(_LEAST_NEIGHBOURS), "same") > 0
        is_odd |= from_neighbours(pattern, times, left, parts.spreads[0], least).excludes(left) & ~beside_events
    expected, low, high = meter.mended(times, values, pattern.step, is_odd)
    score = _settled(np.maximum(np.abs(values - expected), np.abs(leap)) / meter.most, is_odd | (leap != 0))
    level, never = pattern.scale(expected) - parts.seasonal, np.zeros(len(values), bool)
    return Reading(expected, low, high, score, ~never, never, never, leap, level, parts.clock, [])
