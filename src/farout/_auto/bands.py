"""How the residuals of a relation change in level and spread along its prediction."""

import numpy as np

from farout import _tuning as tuning
from farout._arrays import Block, Floats
from farout._auto.relations import warped
from farout._stats.data import count_true
from farout._stats.normal import MAD_TO_SD


def measure_bands(expected: Block, residuals: Block) -> tuple[Floats, Floats, Floats]:
    """The span, bias and spread of `Relations`, from arrays of shape (relations, rows). NaN residuals are left out."""
    known = ~np.isnan(residuals)
    count = count_true(known)
    span, (bias, spread) = np.empty((len(count), 2)), np.empty((2, len(count), tuning.BAND_GRID))
    for size in set(count.tolist()):
        alike = np.flatnonzero(count == size)
        cells = alike[:, None] * known.shape[1] + np.nonzero(known[alike])[1].reshape(-1, size)
        cells = np.take_along_axis(cells, np.argsort(expected.take(cells)), axis=1)
        span[alike], bias[alike], spread[alike] = _bands(expected.take(cells), residuals.take(cells))
    return span, bias, spread


def _bands(expected: Block, residuals: Block) -> tuple[Floats, Floats, Floats]:
    """For rows in the order of their predictions, which are cut into bins of equal size."""
    rows = expected.shape[1]
    bins = min(max(rows // tuning.ROWS_PER_BIN, 1), tuning.MOST_BINS)
    binned = np.linspace(0, rows - 1, rows // bins * bins).astype(np.int64).reshape(bins, -1)
    bias, spread = _level_and_spread(residuals.take(binned, axis=1))
    some = binned.reshape(1, -1)[:, :: binned.size // tuning.OVERALL_ROWS or 1]
    overall_bias, overall_spread = _level_and_spread(residuals.take(some, axis=1))
    # The bins' own figures are noisy, so they count only where they differ by more than chance.
    root = np.sqrt(binned.shape[1])
    varies = np.abs(np.log(spread / overall_spread)).max(axis=1, keepdims=True) * root > tuning.SPREAD_CHANGE
    spread = np.where(varies, spread, overall_spread)
    drifts = (np.abs(bias - overall_bias) / spread).max(axis=1, keepdims=True) * root > tuning.BIAS_CHANGE
    bias = np.where(drifts, bias, overall_bias)
    if bins >= tuning.SMOOTHED_BINS:
        variance, side = spread**2, tuning.BIN_SMOOTHING
        spread[:, 1:-1] = np.sqrt(side * variance[:, :-2] + (1 - 2 * side) * variance[:, 1:-1] + side * variance[:, 2:])
    spread = np.maximum(spread, np.maximum(tuning.LEAST_SPREAD_SHARE * np.median(spread, axis=1, keepdims=True), 1e-6))

    span = warped(expected[:, [0, -1]])
    span[:, 1] = np.maximum(span[:, 1], span[:, 0] + 1e-6)
    if bins == 1:
        return span, bias, spread
    centres = expected[:, binned[:, binned.shape[1] // 2]]
    grid = np.linspace(span[:, 0], span[:, 1], tuning.BAND_GRID, axis=1)
    grid *= np.abs(grid)  # Undoes `warped`.
    for end in (0, -1):
        # Bins that share the outermost prediction share their figures, or rounding would pick one of them.
        tied = centres == expected[:, [end]]
        means = np.sum([bias, spread], axis=2, where=tied) / count_true(tied)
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
    inner, outer = np.moveaxis(np.sort(apart)[..., [int(share * size) for share in tuning.CLIP_QUANTILES]], -1, 0)
    clip = np.maximum(tuning.CLIP_SDS * MAD_TO_SD * inner, outer)
    return level, tuning.CLIPPED_MEAN_TO_SD * np.minimum(apart, clip[..., None]).mean(axis=-1)
