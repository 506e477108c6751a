"""What is learned about one series: its scale, its seasons, and how far it strays from its local level.

The level itself is never kept. It is measured on whatever rows are judged, over windows of several widths: the
nearest rows show a spike, and wider windows show a run.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from farout import _tuning as tuning
from farout._arrays import Floats, Ints
from farout._auto.time.clocks import on_local_clock
from farout._auto.time.meters import Meter
from farout._auto.time.scale import Scale
from farout._auto.time.seasons import DAY, Season, are_dates, find_seasons, rows_a_period_earlier, typical_size
from farout._stats.running import drawn_in, line_through_neighbours, middle, quantile, running_median


class Parts(NamedTuple):
    """Some rows of a series, on its scale."""

    # What the seasons leave of each value.
    left: Floats
    seasonal: Floats
    spreads: Floats
    # The times that the seasons go by.
    clock: Floats


@dataclass(frozen=True)
class Pattern:
    """Its arrays have a line for the nearest rows, and then one for each window."""

    scale: Scale
    seasons: list[Season]
    # The usual time between rows, and the usual step between the column's values.
    step: float
    resolution: float
    # The rows on either side in each window.
    halves: Ints
    # The residuals' typical size, in equal parts of the first season's period.
    spread: Floats
    # How many spreads below and above the level a value may lie.
    reach: Floats
    # Whether its neighbours or its seasons say more about a value than the series' median does.
    has_memory: bool
    # A step from one row to the next that the series does not make by itself.
    least_jump: float
    # Its first and last time, its lowest and highest level, and how far it rose between its start and its end.
    span: Floats
    levels: Floats
    rise: float
    # Its level at the end, and the range of its level around its trend.
    last_level: float
    wander: float
    # For a running total, the figures of its Meter. Otherwise empty.
    rises: Floats

    @property
    def meter(self) -> Meter | None:
        return Meter(*self.rises.tolist()) if len(self.rises) else None

    def check(self) -> None:
        lines = 1 + len(self.halves)
        if (
            self.reach.shape != (lines, 2)
            or len(self.spread) != lines
            or not self.step > 0
            or len(self.rises) not in (0, len(Meter._fields))
        ):
            raise ValueError("a series' pattern is inconsistent")

    def apart(self, times: Floats, values: Floats) -> Parts:
        clock = on_local_clock(times, scaled := self.scale(values), self.seasons)
        seasonal, spreads = self.seasonal(clock), self.spread[:, _parts(self.seasons, clock, self.spread.shape[1])]
        return Parts(scaled - seasonal, seasonal, spreads, clock)

    def seasonal(self, clock: Floats) -> Floats:
        return sum((season(clock) for season in self.seasons), np.zeros(len(clock)))

    def reachable(self, times: Floats) -> tuple[Floats, Floats]:
        """The lowest and highest level that its trend, or its wandering, could have taken it to by these times."""
        low, high = self.levels
        spans = self._spans(times)
        room, trend = (high - low) * (tuning.LEVEL_ROOM + np.sqrt(np.abs(spans))), tuning.TREND_ROOM * self.rise * spans
        return low - room + np.minimum(trend, 0), high + room + np.maximum(trend, 0)

    def forecast(self, times: Floats) -> tuple[Floats, Floats, Floats]:
        """For rows without neighbours: the likeliest level, and the lowest and highest that pass."""
        (low, high), spans = self.reachable(times), self._spans(times)
        is_later = times > self.span[1]
        level = np.where(is_later, self.last_level + self.rise * spans, np.mean(self.levels))
        room = np.where(is_later, tuning.WANDER_ROOM * self.wander * np.sqrt(np.abs(spans * (1 + spans))), np.inf)
        return level, np.minimum(np.fmax(low, level - room), level), np.maximum(np.fmin(high, level + room), level)

    def longest_at_an_end(self, rows: int) -> float:
        """The longest run at an end of so many rows. Nobody can tell yet whether what began yesterday will last."""
        days = tuning.END_DAYS * DAY / self.step if are_dates(self.span) else 0
        return max(tuning.MOST_END_ROWS, min(days, tuning.MOST_END_SHARE * rows))

    def _spans(self, times: Floats) -> Floats:
        """How far after the fitted rows, or before them if negative, in lengths of those."""
        first, last = self.span
        return (times - times.clip(first, last)) / (last - first)

    def allowed(self, line: int, residuals: Floats, spread: Floats) -> Floats:
        """How far each residual may go on its side."""
        return np.where(residuals < 0, *self.reach[line]) * spread


def _parts(seasons: list[Season], times: Floats, amount: int) -> Ints:
    if amount == 1:
        return np.zeros(len(times), np.int64)
    return seasons[0].bins(times) * amount // len(seasons[0].profile)


def near_spread(times: Floats, step: float, spread: Floats, roughness: Floats) -> Floats:
    """Wider where the neighbours disagree, are far off in time, or all lie on one side."""
    waits = np.diff(times)
    nearest = np.minimum(np.append(np.inf, waits), np.append(waits, np.inf))
    widened = (spread + tuning.ROUGHNESS * roughness) * np.sqrt(np.maximum(nearest / step, 1))
    widened[nearest > tuning.GAP_STEPS * step] = np.inf
    widened[[0, -1]] *= tuning.END_SPREAD
    return widened


def jump_sizes(times: Floats, values: Floats, step: float) -> Floats:
    """From each row to the next, beyond the local trend."""
    waits, changes = np.maximum(np.diff(times), step / 2), np.diff(values)
    return np.abs(changes - waits * running_median(changes / waits, tuning.RUN_HALVES[0]))


def run_residuals(values: Floats, half: int) -> Floats:
    """From the level over a window. A wide one is for long runs, which show better once the noise is smoothed."""
    return running_median(values, min(half // tuning.SMOOTHING_DIVISOR, tuning.MOST_SMOOTHING)) - running_median(
        values, half
    )


def fit_pattern(times: Floats, values: Floats, rivals: float = 1) -> Pattern | None:
    """For finite values in time order, as one of `rivals` series. None if they are too few, or never change."""
    waits, steps = np.diff(times), np.diff(np.unique(values))
    if len(values) < tuning.LEAST_SERIES_ROWS or not len(steps) or 2 * np.count_nonzero(waits) < len(waits):
        return None
    resolution = quantile(steps, 0.1)
    step, rows = middle(waits[waits > 0]), len(values)
    scale = _best_scale(times, values, step, resolution)
    seasons = find_seasons(times, scaled := scale(values), step)
    if ((clock := on_local_clock(times, scaled, seasons)) != times).any():
        seasons = find_seasons(clock, scaled, step)
    left = scaled - sum(season(clock) for season in seasons)
    halves = [half for half in tuning.RUN_HALVES if 4 * half < rows]

    implied, roughness = line_through_neighbours(times, left, step / 2)
    residuals = [left - implied, *(run_residuals(left, half) for half in halves)]
    amount = min(len(seasons[0].profile), tuning.SPREAD_PARTS) if seasons else 1
    parts = _parts(seasons, clock, amount)
    spread = np.array([_spread_in_parts(own, parts, amount) for own in residuals])
    # A steep trend is its own running median, which leaves no residual at all.
    spread = np.maximum(spread, np.maximum(spread[0], 1e-9 * np.ptp(scaled)))
    scores = residuals / spread[:, parts]
    scores[0] = residuals[0] / near_spread(times, step, spread[0, parts], roughness)
    reach = [
        _reach(own, 2 * half + 1, rivals) for own, half in zip(scores, [tuning.RUN_HALVES[0], *halves], strict=True)
    ]
    jumps, tenth = jump_sizes(times, left, step), max(rows // 10, 3)
    usual_jump = max(typical_size(jumps), float(spread.min()))
    level, span = running_median(left, tuning.RUN_HALVES[0]), times[-1] - times[0]
    rise = (middle(left[-tenth:]) - middle(left[:tenth])) / (1 - tenth / rows)
    around_trend = level - rise * (times - times[0]) / span
    return Pattern(
        scale,
        seasons,
        step,
        resolution,
        np.array(halves, np.int64),
        spread,
        np.array(reach),
        has_memory=_has_memory(scaled, residuals[0], bool(seasons)),
        least_jump=float(
            tuning.JUMP_SHARE * usual_jump * _reach(jumps / usual_jump, 2 * tuning.RUN_HALVES[0], rivals)[1]
        ),
        span=times[[0, -1]],
        levels=np.array([quantile(left, share) for share in tuning.USUAL_RANGE]),
        rise=rise,
        last_level=float(level[-1]),
        wander=float(np.diff([quantile(around_trend, share) for share in tuning.USUAL_RANGE])[0]),
        rises=np.array(Meter.of(times, values, step) or (), np.float64),
    )


def _best_scale(times: Floats, values: Floats, step: float, resolution: float) -> Scale:
    """The one on which a step from row to row is most like the step one period earlier, or most like no step."""
    scales = Scale.candidates(values, resolution)
    if len(scales) == 1:
        return scales[0]
    earlier = rows_a_period_earlier(times, values, step)

    def loss(scale: Scale) -> float:
        scaled = scale(values)
        # A difference between two periods holds the noise of both.
        sizes = [typical_size(np.diff(scaled[-len(own) :] - scaled[own])) / np.sqrt(2) for own in earlier]
        size = min([typical_size(np.diff(scaled)), *sizes])
        return float(np.log(size) - scale.log_stretch(values) - tuning.PLAIN_PREFERENCE * scale.power)

    return min(scales, key=loss)


def _has_memory(values: Floats, residuals: Floats, has_seasons: bool) -> bool:
    distances = np.abs(values - middle(values))
    # Where the usual thing is that nothing happens, as with rain, it takes many moves to know how far they go.
    if np.count_nonzero(distances) < min((1 - tuning.MOST_AT_REST) * len(values), tuning.MANY_MOVES):
        return bool(quantile(np.abs(residuals), 0.75) < tuning.REST_RATIO * quantile(distances, 0.75))
    return has_seasons or typical_size(residuals) < tuning.MEMORY_RATIO * typical_size(distances)


def _spread_in_parts(residuals: Floats, parts: Ints, amount: int) -> Floats:
    sizes, borrowed = drawn_in(np.abs(residuals), tuning.SERIES_LOSS_QUANTILE), tuning.PART_BORROWED_ROWS
    return (np.bincount(parts, sizes, amount) + borrowed * sizes.mean()) / (np.bincount(parts, None, amount) + borrowed)


def _reach(scores: Floats, window: int, rivals: float) -> Floats:
    """Some times the largest score that most stretches of a window's length have. An event spoils only its own."""
    rows = len(scores)
    length = min(window, max(rows // tuning.LEAST_STRETCHES, 2))
    stretches = scores[rows % length :].reshape(-1, length)
    spoiled = min(max(int(tuning.EVENT_SHARE * rows), tuning.FEW_EVENTS), int(tuning.MOST_SPOILED * len(stretches)))
    rank = len(stretches) - 1 - max(spoiled, 2)
    usual = np.array([np.sort(-stretches.min(axis=1))[rank], np.sort(stretches.max(axis=1))[rank]])
    usual = np.maximum(usual, max(tuning.SIDE_SHARE * usual.max(), tuning.LEAST_USUAL))
    # Stretches shorter than the window see less of what it can do.
    usual *= 1 + tuning.SHORT_STRETCH * np.log(window / length)
    # More rows have more chances to go far, and among many short series some have a spread that is small by luck.
    doubt = tuning.SERIES_DOUBT / rows * (1 + tuning.RIVAL_DOUBT * max(np.log(rivals), 0))
    return usual * (tuning.SERIES_REACH + tuning.SERIES_REACH_PER_LOG * np.log(max(rows * rivals, 1)) + doubt)
