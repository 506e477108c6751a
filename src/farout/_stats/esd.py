"""Rosner's (1983) generalized extreme Studentized deviate test. Its first step is Grubbs' test."""

from typing import NamedTuple

import numpy as np

from farout._arrays import Block, Floats, Ints, column_runs
from farout._stats.data import Data, finite
from farout._stats.moments import extremes, moments


class Esd(NamedTuple):
    # Shape (steps, columns); NaN past a column's last step.
    statistics: Floats
    critical: Floats
    outliers: Ints
    # The outliers are exactly the values outside these.
    lower: Floats
    upper: Floats
    mean: Floats


def critical_values(n: Floats, alpha: float) -> Floats:
    from scipy.special import stdtrit

    sizes, where = np.unique(n, return_inverse=True)
    t = -stdtrit(sizes - 2, alpha / (2 * sizes))
    return ((sizes - 1) * t / np.sqrt((sizes - 2 + t**2) * sizes))[where].reshape(n.shape)


def generalized_esd(data: Data, count: Ints, most: Ints, alpha: float) -> Esd:
    """Test each column, of `count` finite values, for up to `most` outliers. `most` is under half of `count`."""
    steps, columns = int(most.max()), np.arange(data.width)
    # The test holds some twenty numbers for each column and step, so a wide table goes in parts.
    runs = column_runs((data.width, steps))
    parts = [_test(data.pick(columns[run]), count[run], most[run], steps, alpha) for run in runs]
    return Esd._make(np.concatenate(own, axis=-1) for own in zip(*parts, strict=True))


def _test(data: Data, count: Ints, most: Ints, steps: int, alpha: float) -> Esd:
    columns = np.arange(data.width)
    low, high = extremes(data, steps + 1)
    inner_low, inner_high = low[columns, most], high[columns, most]
    # Sums are built outwards from the clipped bulk. Subtracting a gross value from a total would lose the bulk.
    bulk = moments(data.derive(lambda b: np.clip(finite(b), inner_low[:, None], inner_high[:, None]), data.width))

    def beyond_clip(tail: Block, power: int) -> Block:
        added = np.where(np.arange(steps + 1) < most[:, None], tail**power - tail[columns, most, None] ** power, 0)
        return np.cumsum(added[:, ::-1], axis=1)[:, ::-1] - np.arange(steps + 1) * tail[columns, most, None] ** power

    unit = np.where(bulk.sd > 0, bulk.sd, np.where(bulk.mean == 0, 1.0, np.abs(bulk.mean)))
    tails = np.clip((np.array([low, high]) - bulk.mean[:, None]) / unit[:, None], -1e150, 1e150)
    sums, squares = (np.array([beyond_clip(tail, power) for tail in tails]) for power in (1, 2))
    kept = (count - np.arange(steps + 1)[:, None]).astype(np.float64)
    from_low = np.zeros((steps + 1, data.width), np.int64)
    for step in range(steps):
        i, j = from_low[step], step - from_low[step]
        middle = 2 * (sums[0, columns, i] + sums[1, columns, j]) / kept[step]
        from_low[step + 1] = i + (tails[0, columns, i] + tails[1, columns, j] < middle)

    i, j = from_low, np.arange(steps + 1)[:, None] - from_low
    mean = (sums[0, columns, i] + sums[1, columns, j]) / kept
    kept_squares = (bulk.norm / unit) ** 2 + squares[0, columns, i] + squares[1, columns, j]
    sd = np.sqrt(np.maximum(kept_squares - kept * mean**2, 0) / (kept - 1))
    tested = np.arange(steps + 1)[:, None] < most
    farthest = np.maximum(mean - tails[0, columns, i], tails[1, columns, j] - mean)
    statistics = np.where(tested & (low[columns, i] < high[columns, j]), farthest / sd, np.nan)
    critical = critical_values(np.maximum(kept, 3), alpha)
    outliers = np.where(statistics > critical, np.arange(1, steps + 2)[:, None], 0).max(axis=0)

    at = outliers, columns
    centre, reach = bulk.mean + unit * mean[at], unit * critical[at] * sd[at]
    lower = -_between_kept_and_removed(reach - centre, -low, i[at])
    upper = _between_kept_and_removed(centre + reach, high, j[at])
    return Esd(statistics[:-1], critical[:-1], outliers, lower, upper, centre)


def _between_kept_and_removed(limit: Floats, descending: Block, removed: Ints) -> Floats:
    columns = np.arange(len(limit))
    last_removed = np.where(removed > 0, descending[columns, removed - 1], np.inf)
    return np.maximum(np.minimum(limit, np.nextafter(last_removed, -np.inf)), descending[columns, removed])
