"""Putting columns on one scale, and filling gaps for the estimators that need whole rows."""

from dataclasses import dataclass

import numpy as np

from farout._arrays import Block, Floats, Ints
from farout._stats.data import present
from farout._stats.normal import IQR_TO_SD, MEAN_DEVIATION_TO_SD
from farout._stats.ordered import at_ranks

# Squares of scaled values, summed over thousands of columns, stay finite even in float32.
LARGEST_SCALED = 1e15


@dataclass(frozen=True)
class Scaling:
    centre: Floats
    scale: Floats

    def __getitem__(self, columns: Ints | slice | int) -> "Scaling":
        return Scaling(self.centre[columns], self.scale[columns])

    def __call__(self, block: Block, out: Block | None = None) -> Block:
        scaled = np.subtract(block, self.centre[:, None], out=out)
        scaled /= self.scale[:, None]
        return scaled.clip(-LARGEST_SCALED, LARGEST_SCALED, out=scaled)


def robust_scaling(ordered: Block) -> Scaling:
    """Median and IQR of sorted columns. Where the IQR is 0, the mean deviation stands in."""
    ranks = (present(ordered) - 1)[:, None] * np.array([0.25, 0.5, 0.75])
    q1, median, q3 = np.nan_to_num(at_ranks(ordered, ranks)).T
    scale = (q3 - q1) * IQR_TO_SD
    if (tied := scale == 0).any():
        scale[tied] = mean_deviation(ordered[tied], median[tied]) * MEAN_DEVIATION_TO_SD
    return Scaling(median, scale)


def known_means(block: Block) -> Floats:
    """The mean of each column's known cells, or 0 where it has none."""
    count = np.maximum(present(block), 1)
    means = np.nansum(block, axis=1) / count
    overflowed = ~np.isfinite(means)
    means[overflowed] = np.nansum(block[overflowed] / count[overflowed, None], axis=1)
    return means


def mean_deviation(block: Block, centre: Floats) -> Floats:
    """Never 0: a column with no spread gets a sliver of its level, so that any other value is far."""
    deviation = known_means(np.abs(block - centre[:, None]))
    return np.where(deviation > 0, deviation, np.where(centre == 0, 1.0, 1e-3 * np.abs(centre)))


def fill_gaps(block: Block, seed: int) -> Block:
    """Fill each missing cell with a draw from its column, which keeps the column's shape."""
    missing = np.isnan(block)
    if not missing.any():
        return block
    rng, filled = np.random.default_rng(seed), block.copy()
    for column in np.flatnonzero(missing.any(axis=1)):
        known = block[column, ~missing[column]]
        filled[column, missing[column]] = rng.choice(known, block.shape[1] - len(known)) if len(known) else 0.0
    return filled
