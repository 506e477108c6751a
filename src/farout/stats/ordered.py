"""Sorting the columns of a block, and reading quantiles off them."""

from collections.abc import Sequence

import numpy as np

from farout.arrays import Block, Floats, spans
from farout.stats.data import present
from farout.threads import threaded


def sort_columns(block: Block) -> Block:
    """Each column in ascending order, missing values last."""
    ordered = np.empty(block.shape)

    def sort(chunk: tuple[int, int]) -> None:
        own = ordered[slice(*chunk)]
        own[:] = block[slice(*chunk)]
        own.sort(axis=1)

    for _ in threaded(sort, spans(0, len(block), max(1, 40_000 // max(block.shape[1], 1)))):
        pass
    return ordered


def at_ranks(ordered: Block, ranks: Floats) -> Floats:
    """Interpolate sorted columns at fractional ranks of shape (columns, k)."""
    ranks = np.maximum(ranks, 0)
    below = ranks.astype(np.int64)
    columns = np.arange(len(ordered))[:, None]
    return interpolate(ordered[columns, below], ordered[columns, np.ceil(ranks).astype(np.int64)], ranks - below)


def interpolate(low: Floats, high: Floats, share: Floats) -> Floats:
    # NumPy's arithmetic, so that limits agree with it to the last bit.
    return np.where(share < 0.5, low + (high - low) * share, high - (high - low) * (1 - share))


def block_quantiles(block: Block, probabilities: Sequence[float]) -> Floats:
    """Shape (probabilities, columns); NaN for an empty column. The block holds no infinite value."""
    if not block.shape[1]:
        return np.full((len(probabilities), len(block)), np.nan)
    return at_ranks(sort_columns(block), (present(block) - 1)[:, None] * np.asarray(probabilities)).T


def medians(block: Block) -> Floats:
    return block_quantiles(block, [0.5])[0]
