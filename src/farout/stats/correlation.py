"""Pearson correlations, each over the rows where both columns are known."""

import numpy as np

from farout.arrays import Block, Floats
from farout.stats.data import Data


def pair_sums(block: Block) -> Floats:
    """Shape (4, columns, columns): counts, sums, sums of squares and of products. Columns should be near 0."""
    known, width = np.isfinite(block), len(block)
    if known.all():
        products, sums = block @ block.T, np.empty((4, width, width))
        sums[0], sums[1], sums[2], sums[3] = (
            block.shape[1],
            block.sum(axis=1)[:, None],
            np.diag(products)[:, None],
            products,
        )
        return sums
    filled, weights = np.where(known, block, 0.0), known.astype(np.float64)
    return np.array([weights @ weights.T, filled @ weights.T, filled**2 @ weights.T, filled @ filled.T])


def from_sums(sums: Floats) -> Floats:
    """NaN where a column has no spread."""
    pairs, totals, squares, products = sums
    spread = squares - totals**2 / pairs
    scale = np.sqrt(spread * spread.T)
    return np.where(scale > 0, (products - totals * totals.T / pairs) / scale, np.nan).clip(-1, 1)


def correlation(data: Data, mean: Floats, sd: Floats) -> Floats:
    centre, scale = mean[:, None], sd[:, None]
    return from_sums(
        data.fold(lambda block, _: pair_sums((block - centre) / scale), lambda parts: np.sum(parts, axis=0))
    )
