"""Values that jump away from their neighbours in time and come straight back."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from farout._arrays import Array, Block, Floats, Ints
from farout._stats.data import Data, finite, present
from farout._stats.ordered import block_quantiles, medians, sort_columns
from farout._stats.tails import tail_limits

REACH = 3
LEAST_ROWS = 10
# In the column's standard deviations: a smaller jump is no finding, unless it dwarfs the noise.
_FLOOR = 0.3
_WINDOWS = 20_000
# A column is a series when neighbours miss it by less than this share of what its median does.
_SMOOTH = 0.75


def _context(windows: Array) -> tuple[Floats, Floats, Floats]:
    """For windows of shape (..., 2 REACH + 1): the middle value, its neighbours' median and their roughness."""
    others, places = np.delete(windows, REACH, axis=-1), np.delete(np.arange(-REACH, REACH + 1), REACH)
    # Take out the local trend, or it would pass for roughness. A median of slopes ignores a step.
    slopes = np.diff(others, axis=-1) / np.diff(places)
    trend = np.nan_to_num(medians(slopes.reshape(-1, 2 * REACH - 1))).reshape(*windows.shape[:-1], 1)
    ordered = np.sort(others - trend * places, axis=-1)
    flat = ordered.reshape(-1, 2 * REACH)
    each, count = np.arange(len(flat)), present(flat)
    median = (flat[each, (count - 1) // 2] + flat[each, count // 2 % (2 * REACH)]) / 2
    # Short of the highest and lowest neighbour, so that two spikes close together do not excuse each other.
    roughness = np.where(count > 3, flat[each, count - 2] - flat[:, 1], flat[each, count - 1] - flat[:, 0])
    # Without a neighbour on each side, a spike cannot be told from a step.
    sides = ~(np.isnan(windows[..., :REACH]).all(axis=-1) | np.isnan(windows[..., REACH + 1 :]).all(axis=-1))
    shape = windows.shape[:-1]
    return (
        windows[..., REACH],
        np.where(sides & (count > 2).reshape(shape), median.reshape(shape), np.nan),
        roughness.reshape(shape),
    )


def windows_at(data: Data, centres: Ints) -> Array:
    """Shape (columns, centres, 2 REACH + 1), missing past the ends."""
    wanted = centres[:, None] + np.arange(-REACH, REACH + 1)
    positions, where = np.unique(wanted.clip(0, data.rows - 1), return_inverse=True)
    return np.where(
        (wanted >= 0) & (wanted < data.rows), finite(data.take(positions))[:, where.reshape(wanted.shape)], np.nan
    )


def inner_windows(block: Block) -> Array:
    """The windows of every row that has all its neighbours inside the block."""
    return sliding_window_view(finite(block), 2 * REACH + 1, axis=1)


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
    if data.rows < LEAST_ROWS or not len(candidates):
        return None
    centres = data.sample_positions(min(_WINDOWS, 500_000 // data.width + 1))
    value, expected, roughness = _context(windows_at(data.pick(candidates), centres))
    low, middle, high = block_quantiles(value, [0.1, 0.5, 0.9])
    noise, spread = (block_quantiles(np.abs(value - level), [0.75])[0] for level in (expected, middle[:, None]))
    series = np.flatnonzero((noise < _SMOOTH * spread) & (present(expected) >= LEAST_ROWS - 3))
    if not series.size:
        return None
    noise = np.maximum(noise, 0.01 * spread)[series]
    jumps = (value - expected)[series] / (noise[:, None] + roughness[series])
    tails = tail_limits(sort_columns(jumps), chance * len(centres) / data.rows / len(series))
    floor = np.minimum(_FLOOR * (high - low)[series] / 2.56, 20 * noise)
    return Spikes(candidates[series], noise, np.column_stack([-tails.lower, tails.upper]).clip(2), floor)
