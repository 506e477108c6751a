"""Pearson correlations, each over the rows where both columns are known."""

import numpy as np

from farout.arrays import Floats
from farout.stats.data import Data


def pair_sums(block: Floats) -> Floats:
    """Counts, sums, sums of squares and of products, each by pair of columns. Columns should be near 0.

    For a stack of blocks, each of the four is a stack too.
    """
    known = np.isfinite(block)
    sums = np.empty((4, *block.shape[:-1], block.shape[-2]))
    if known.all():
        sums[3] = block @ block.mT
        sums[0], sums[1] = block.shape[-1], block.sum(axis=-1, keepdims=True)
        sums[2] = np.linalg.diagonal(sums[3])[..., None]
    else:
        filled, weights = np.where(known, block, 0.0), known.astype(np.float64)
        sums[0], sums[1] = weights @ weights.mT, filled @ weights.mT
        sums[2], sums[3] = filled**2 @ weights.mT, filled @ filled.mT
    return sums


def from_sums(sums: Floats) -> Floats:
    """NaN where a column has no spread."""
    pairs, totals, squares, products = sums
    spread = squares - totals**2 / pairs
    scale = np.sqrt(spread * spread.mT)
    return np.where(scale > 0, (products - totals * totals.mT / pairs) / scale, np.nan).clip(-1, 1)


def correlation(data: Data, mean: Floats, sd: Floats) -> Floats:
    centre, scale = mean[:, None], sd[:, None]
    return from_sums(
        data.fold(lambda block, _: pair_sums((block - centre) / scale), lambda parts: np.sum(parts, axis=0))
    )
