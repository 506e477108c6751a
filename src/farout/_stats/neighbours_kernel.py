"""The inner loop of the neighbour search."""

import numpy as np

from farout._arrays import Array
from farout._stats.jit import kernel


@kernel
def nearest_distances(tiles: Array, reference: Array, apart: Array, best: Array, out: Array) -> None:
    """Sum each row's city-block distances to its nearest reference rows, but for the first, which may be itself."""
    for t in range(len(tiles)):
        for k in range(len(best)):
            for i in range(len(apart)):
                best[k, i] = np.inf
        for r in range(len(reference)):
            for i in range(len(apart)):
                apart[i] = 0
            for column in range(reference.shape[1]):
                values, other = tiles[t, column], reference[r, column]
                for i in range(len(apart)):
                    gap = values[i] - other
                    apart[i] += abs(gap) if gap == gap else np.float32(0)
            # Branch-free insertion into each row's sorted list.
            for k in range(r + 1 if r < len(best) else len(best)):
                held = best[k]
                for i in range(len(apart)):
                    a, b = held[i], apart[i]
                    held[i] = a if a < b else b
                    apart[i] = b if a < b else a
        for k in range(1, len(best)):
            for i in range(len(apart)):
                out[t, i] += best[k, i]
