"""How the residuals of a relation change in level and spread along its prediction."""

import numpy as np

from farout._arrays import Block, Floats
from farout._auto.relations import GRID, warped
from farout._stats.data import count_true
from farout._stats.normal import MAD_TO_SD

_ROWS_PER_BIN = 50
_MOST_BINS = 12


def measure_bands(expected: Block, residuals: Block) -> tuple[Floats, Floats, Floats]:
    """The span, bias and spread of `Relations`, from arrays of shape (relations, rows). NaN residuals are left out."""
    known = ~np.isnan(residuals)
    count = count_true(known)
    span, (bias, spread) = np.empty((len(count), 2)), np.empty((2, len(count), GRID))
    for size in set(count.tolist()):
        alike = count == size
        cells = np.flatnonzero(known & alike[:, None]).reshape(-1, size)
        cells = np.take_along_axis(cells, np.argsort(expected.take(cells)), axis=1)
        span[alike], bias[alike], spread[alike] = _bands(expected.take(cells), residuals.take(cells))
    return span, bias, spread


def _bands(expected: Block, residuals: Block) -> tuple[Floats, Floats, Floats]:
    """For rows in the order of their predictions, which are cut into bins of equal size."""
    rows = expected.shape[1]
    bins = min(max(rows // _ROWS_PER_BIN, 1), _MOST_BINS)
    binned = np.linspace(0, rows - 1, rows // bins * bins).astype(np.int64).reshape(bins, -1)
    bias, spread = _level_and_spread(residuals.take(binned, axis=1))
    some = binned.reshape(1, -1)[:, :: binned.size // 1_000 or 1]
    overall_bias, overall_spread = _level_and_spread(residuals.take(some, axis=1))
    # The bins' own figures are noisy, so they count only where they differ by more than chance.
    root = np.sqrt(binned.shape[1])
    varies = np.abs(np.log(spread / overall_spread)).max(axis=1, keepdims=True) * root > 2.5
    spread = np.where(varies, spread, overall_spread)
    drifts = (np.abs(bias - overall_bias) / spread).max(axis=1, keepdims=True) * root > 4
    bias = np.where(drifts, bias, overall_bias)
    if bins > 3:
        spread[:, 1:-1] = np.sqrt(0.25 * spread[:, :-2] ** 2 + 0.5 * spread[:, 1:-1] ** 2 + 0.25 * spread[:, 2:] ** 2)
    typical = np.sort(spread)[:, [(bins - 1) // 2, bins // 2]].mean(axis=1, keepdims=True)
    spread = np.maximum(spread, np.maximum(0.3 * typical, 1e-6))

    span = warped(expected[:, [0, -1]])
    span[:, 1] = np.maximum(span[:, 1], span[:, 0] + 1e-6)
    if bins == 1:
        return span, bias, spread
    grid, centres = np.linspace(span[:, 0], span[:, 1], GRID, axis=1), expected[:, binned[:, binned.shape[1] // 2]]
    grid *= np.abs(grid)
    for end in (0, -1):
        # Bins that share the outermost prediction share their figures, or rounding would pick one of them.
        tied = centres == expected[:, [end]]
        means = np.vecdot([bias, spread], tied) / count_true(tied)
        bias, spread = np.where(tied, means[:, :, None], [bias, spread])
    bias_on_grid, spread_on_grid = (np.array(list(map(np.interp, grid, centres, own))) for own in (bias, spread))
    # A spread that grows towards an end keeps growing past the last bin.
    for end, inner in ((0, bins // 2), (-1, (bins - 1) // 2)):
        growth = spread[:, end] - spread[:, inner]
        rate = growth / (centres[:, end] - centres[:, inner])
        rate[~((growth > 0) & np.isfinite(rate))] = 0
        spread_on_grid += np.maximum(rate[:, None] * (grid - centres[:, [end]]), 0)
    return span, bias_on_grid, spread_on_grid


def _level_and_spread(bins: Floats) -> tuple[Floats, Floats]:
    """Along the last axis."""
    size = bins.shape[-1]
    level = np.partition(bins, size // 2)[..., size // 2]
    apart = np.abs(bins - level[..., None])
    # A clipped mean is steadier than the median, and does not vanish where most residuals do.
    ordered = np.sort(apart)
    clip = np.maximum(3 * MAD_TO_SD * ordered[..., 6 * size // 10], ordered[..., 9 * size // 10])
    return level, 1.25 * np.minimum(apart, clip[..., None]).mean(axis=-1)
