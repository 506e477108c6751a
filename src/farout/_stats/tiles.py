"""The layout that the kernels read: tiles of rows, small enough to stay in the first-level cache."""

import math

import numpy as np

from farout._arrays import Array, Block

# The compiled loops take this many rows at a time, and are slow on a remainder.
_STRIDE = 128


def empty_tiles(block: Block, most_rows: int, dtype: type) -> Array:
    """Room for a block, shape (tiles, columns, rows), with zeros past its last row."""
    width, rows = block.shape
    amount = -(-rows // most_rows) or 1
    tiles = aligned((amount, width, -(-rows // (_STRIDE * amount)) * _STRIDE or _STRIDE), dtype)
    tiles[rows // tiles.shape[2] :] = 0
    return tiles


def tiled(scaled: Block, most_rows: int) -> Array:
    """Scaled values as float32, which centring has made safe."""
    tiles = empty_tiles(scaled, most_rows, np.float32)
    size = tiles.shape[2]
    whole, rest = divmod(scaled.shape[1], size)
    tiles[:whole] = scaled[:, : whole * size].reshape(len(scaled), whole, size).swapaxes(0, 1)
    tiles[whole : whole + 1, :, :rest] = scaled[:, whole * size :]
    return tiles


def aligned(shape: tuple[int, ...], dtype: type) -> Array:
    """An empty array that starts on a cache line, so that no vector load straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.empty(size + 64, np.uint8)
    start = -raw.__array_interface__["data"][0] % 64
    return raw[start : start + size].view(dtype).reshape(shape)
