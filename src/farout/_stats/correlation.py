"""Pearson correlations, each over the rows where both columns are known."""

import numpy as np

from farout._arrays import Block, Floats
from farout._stats.data import Data


def pair_sums(block: Floats, other: Floats) -> list[Floats]:
    """For each column of one block and each of the other: the count, two sums, two sums of squares, and the products'.

    Columns should be near 0. Stacks of blocks give stacks of sums.
    """
    known, other_known = np.isfinite(block), np.isfinite(other)
    if known.all() and other_known.all():
        own = _column_sums(block)
        others = own if other is block else _column_sums(other)
        count = np.array(float(block.shape[-1]))
        return list(np.broadcast_arrays(count, own[0], others[0].mT, own[1], others[1].mT, block @ other.mT))
    a, b = np.where(known, block, 0.0), np.where(other_known, other, 0.0).mT
    in_a, in_b = known.astype(np.float64), other_known.astype(np.float64).mT
    sums, squares = a @ in_b, a**2 @ in_b
    other_sums, other_squares = (sums.mT, squares.mT) if other is block else (in_a @ b, in_a @ b**2)
    return [in_a @ in_b, sums, other_sums, squares, other_squares, a @ b]


def _column_sums(block: Floats) -> Floats:
    return np.array([block.sum(axis=-1), np.einsum("...i,...i", block, block)])[..., None]


def from_sums(sums: list[Floats]) -> Floats:
    """NaN where a column has no spread."""
    pairs, a, b, a_squares, b_squares, products = sums
    scale = np.sqrt((a_squares - a * a / pairs) * (b_squares - b * b / pairs))
    return np.where(scale > 0, (products - a * b / pairs) / scale, np.nan).clip(-1, 1)


def correlation(data: Data, mean: Floats, sd: Floats) -> Floats:
    def summarise(block: Block, _: int) -> list[Floats]:
        return pair_sums(scaled := (block - mean[:, None]) / sd[:, None], scaled)

    return from_sums(data.fold(summarise, lambda parts: list(np.sum(parts, axis=0))))
