"""Values that jump away from their neighbours in time and come straight back."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from farout import _tuning as tuning
from farout._arrays import Array, Block, Floats, Ints
from farout._stats.data import Data, finite, present
from farout._stats.ordered import block_quantiles, medians, sort_columns
from farout._stats.tails import tail_limits

_OFFSETS = np.arange(-tuning.SPIKE_NEIGHBOURS, tuning.SPIKE_NEIGHBOURS + 1)
# The distance between the 10th and the 90th percentile of a normal column.
_DECILE_RANGE_SDS = 2.56


def _context(windows: Array) -> tuple[Floats, Floats, Floats]:
    """For windows along the last axis: the middle value, its neighbours' median and their roughness."""
    middle, shape = tuning.SPIKE_NEIGHBOURS, windows.shape[:-1]
    others, places = np.delete(windows, middle, axis=-1).reshape(-1, 2 * middle), np.delete(_OFFSETS, middle)
    # Take out the local trend, or it would pass for roughness. A median of slopes ignores a step.
    trend = np.nan_to_num(medians(np.diff(others) / np.diff(places)))
    ordered = np.sort(others - trend[:, None] * places)
    each, count = np.arange(len(ordered)), present(ordered)
    median = (ordered[each, (count - 1) // 2] + ordered[each, count // 2]) / 2
    # Short of the highest and lowest neighbour, so that two spikes close together do not excuse each other.
    trimmed = np.where(count > tuning.LEAST_NEIGHBOURS, 1, 0)
    roughness = ordered[each, count - 1 - trimmed] - ordered[each, trimmed]
    # Without a neighbour on each side, a spike cannot be told from a step.
    one_sided = np.isnan(others[:, :middle]).all(axis=1) | np.isnan(others[:, middle:]).all(axis=1)
    median[one_sided | (count < tuning.LEAST_NEIGHBOURS)] = np.nan
    return windows[..., middle], median.reshape(shape), roughness.reshape(shape)


def windows_at(data: Data, centres: Ints) -> Array:
    """Shape (columns, centres, window), missing past the ends."""
    wanted = centres[:, None] + _OFFSETS
    positions, where = np.unique(wanted.clip(0, data.rows - 1), return_inverse=True)
    windows = finite(data.take(positions))[:, where.reshape(wanted.shape)]
    return np.where((wanted >= 0) & (wanted < data.rows), windows, np.nan)


def inner_windows(block: Block) -> Array:
    """The windows of every row that has all its neighbours inside the block."""
    return sliding_window_view(finite(block), len(_OFFSETS), axis=1)


@dataclass(frozen=True)
class Spikes:
    """Arrays have one entry per column that is a series."""

    columns: Ints
    noise: Floats
    # How many times (noise + roughness) a value may lie below and above its neighbours, and the least jump that counts.
    reach: Floats
    floor: Floats

    def check(self, width: int) -> None:
        if self.columns.max() >= width or self.reach.shape != (len(self.columns), 2):
            raise ValueError("the series are inconsistent")

    def measure(self, windows: Array) -> tuple[Floats, Floats, Floats]:
        """Each middle value, what its neighbours imply, and how far from that it may lie."""
        value, expected, roughness = _context(windows)
        reach = np.where(value < expected, self.reach[:, :1], self.reach[:, 1:])
        return value, expected, np.maximum(reach * (self.noise[:, None] + roughness), self.floor[:, None])


def fit_spikes(data: Data, candidates: Ints, chance: float) -> Spikes | None:
    """`data` is in time order; `chance` is that of a false alarm anywhere in it."""
    if data.rows < tuning.LEAST_SERIES_ROWS or not len(candidates):
        return None
    centres = data.sample_positions(min(tuning.SERIES_WINDOWS, tuning.SERIES_CELLS // data.width + 1))
    value, expected, roughness = _context(windows_at(data.pick(candidates), centres))
    low, middle, high = block_quantiles(value, [0.1, 0.5, 0.9])
    noise = block_quantiles(np.abs(value - expected), [tuning.NOISE_QUANTILE])[0]
    spread = block_quantiles(np.abs(value - middle[:, None]), [tuning.NOISE_QUANTILE])[0]
    series = np.flatnonzero((noise < tuning.SMOOTH_RATIO * spread) & (present(expected) >= tuning.LEAST_SERIES_WINDOWS))
    if not series.size:
        return None
    noise = np.maximum(noise, tuning.LEAST_NOISE * spread)[series]
    jumps = (value - expected)[series] / (noise[:, None] + roughness[series])
    tails = tail_limits(sort_columns(jumps), chance * len(centres) / data.rows / len(series))
    floor = np.minimum(
        tuning.LEAST_JUMP_SDS * (high - low)[series] / _DECILE_RANGE_SDS, tuning.LEAST_JUMP_NOISES * noise
    )
    reach = np.column_stack([-tails.lower, tails.upper]).clip(tuning.LEAST_SPIKE_REACH)
    return Spikes(candidates[series], noise, reach, floor)
