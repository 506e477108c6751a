"""Sorting the columns of a block, and reading quantiles off them."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from farout._arrays import Block, Floats, column_runs
from farout._stats.data import present
from farout._threads import threaded

Value = TypeVar("Value", float, Floats)


def sort_columns(block: Block, *, in_place: bool = False) -> Block:
    """Each column in ascending order, missing values last."""
    ordered = block if in_place else np.empty(block.shape)

    def sort(columns: slice) -> None:
        ordered[columns] = block[columns]
        ordered[columns].sort(axis=1)

    for _ in threaded(sort, column_runs(block.shape, 40_000)):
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


def midpoint(low: Value, high: Value) -> Value:
    # Halving first keeps two values near the largest float from adding up to infinity.
    return low / 2 + high / 2


def block_quantiles(block: Block, probabilities: Sequence[float]) -> Floats:
    """Shape (probabilities, columns); NaN for an empty column. The block holds no infinite value."""
    if not block.shape[1]:
        return np.full((len(probabilities), len(block)), np.nan)
    return at_ranks(sort_columns(block), (present(block) - 1)[:, None] * np.asarray(probabilities)).T


def medians(block: Block) -> Floats:
    return block_quantiles(block, [0.5])[0]
