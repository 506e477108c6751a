"""The three primitive sweeps over a block. One long column goes through a fused kernel; the rest through NumPy.

The choice rests on the block's shape alone, so results repeat, and small jobs never wait for Numba to load.
"""

import numpy as np

from farout.arrays import Block, Floats, Ints
from farout.stats.data import count_true

LONG_COLUMN = 500_000
_DOT_SIZE = 8_192


def _is_long(block: Block) -> bool:
    return len(block) == 1 and block.shape[1] >= LONG_COLUMN


def _frozen(block: Block) -> Floats:
    """Always read-only, so that each kernel is compiled once."""
    column = np.ascontiguousarray(block)[0]
    column.flags.writeable = False
    return column


def sums(block: Block) -> tuple[Floats, Floats]:
    """Each column's sum and sum of squares."""
    if _is_long(block):
        from farout.stats.kernels import sum_and_squares

        total, squares = sum_and_squares(_frozen(block))
        return np.array([total]), np.array([squares])
    # In stretches too short for BLAS to start threads of its own, which would fight ours.
    whole = block.shape[1] // _DOT_SIZE * _DOT_SIZE
    stretches, rest = block[:, :whole].reshape(len(block), -1, _DOT_SIZE), block[:, whole:]
    return block.sum(axis=1), np.vecdot(stretches, stretches).sum(axis=1) + np.vecdot(rest, rest)


def _sieve(block: Block, low: Floats, high: Floats, inside: bool) -> tuple[Floats, list[int]]:
    from farout.stats.kernels import sieve

    room, words = block.shape[1] // 16, np.empty(256, np.uint64)
    while True:
        out = np.empty(room)
        found, *counts = sieve(_frozen(block), float(low[0]), float(high[0]), inside, words.view(np.uint8), words, out)
        if found <= room:
            return out[:found], counts
        room = found


def beyond(block: Block, low: Floats, high: Floats) -> Ints:
    """The flat positions of the cells below `low` or above `high`."""
    if _is_long(block):
        return _sieve(block, low, high, False)[0].astype(np.int64)
    cells = block < low[:, None]
    cells |= block > high[:, None]
    return np.flatnonzero(cells)


def between(block: Block, low: Floats, high: Floats) -> tuple[Floats, Ints, Ints, Ints]:
    """The values strictly between the two, column by column, and for each column the counts of those, of the cells
    up to `low` and of the finite cells."""
    if _is_long(block):
        values, (to_low, finite) = _sieve(block, low, high, True)
        return values, np.array([len(values)]), np.array([to_low]), np.array([finite])
    at_most, inside = block <= low[:, None], block < high[:, None]
    cells = np.flatnonzero(np.greater(inside, at_most, out=inside))
    sizes = np.diff(np.searchsorted(cells, np.arange(len(block) + 1) * block.shape[1]))
    return block.ravel()[cells], sizes, count_true(at_most), count_true(np.isfinite(block))
