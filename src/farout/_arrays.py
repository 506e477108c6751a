"""Array types, named once."""

from collections.abc import Callable, Iterator
from typing import Any, ParamSpec, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

Parameters = ParamSpec("Parameters")
Out = TypeVar("Out")

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Bools: TypeAlias = NDArray[np.bool_]
Array: TypeAlias = NDArray[Any]
# Shape (columns, rows), so that each column is contiguous. NaN is a missing cell. Never written to.
Block: TypeAlias = NDArray[np.float64]

# A block and its temporaries should fit a core's cache, yet keep columns long enough to vectorise.
BLOCK_CELLS = 1 << 17
LEAST_BLOCK_ROWS = 512
_BLOCKS_PER_BATCH = 16


def block_rows(width: int) -> int:
    return max(BLOCK_CELLS // max(width, 1), LEAST_BLOCK_ROWS)


def batch_rows(rows: int, width: int) -> int:
    """Whole blocks: enough to be worth handing to a thread, and few enough to keep several threads busy."""
    step = block_rows(width)
    return step * min(_BLOCKS_PER_BATCH, -(-rows // (4 * step)))


def spans(start: int, stop: int, step: int) -> list[tuple[int, int]]:
    return [(first, min(first + step, stop)) for first in range(start, stop, step)]


def column_runs(shape: tuple[int, ...], cells: int = BLOCK_CELLS) -> list[slice]:
    """Whole columns, about this many cells at a time."""
    return [slice(*span) for span in spans(0, shape[0], max(cells // max(shape[1], 1), 1))]


def joined(parts: list[Array]) -> Array:
    """`np.concatenate`, without a copy of a lone part."""
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def mixed_bits(bits: Array) -> Array:
    """A hash of unsigned 64-bit integers (SplitMix64's finaliser). The keys of findings rest on it."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


def stable_order(keys: Array) -> Ints:
    """For small whole numbers."""
    # NumPy sorts 16-bit integers in linear time.
    return np.argsort(keys.astype(np.uint16 if keys.max(initial=0) < 2**16 else np.int32), kind="stable")


def places_by_key(keys: Array) -> Iterator[tuple[int, Ints]]:
    """Each distinct key, a small whole number, with its ascending places."""
    order, sizes = stable_order(keys), np.bincount(keys)
    edges = [0, *np.cumsum(sizes).tolist()]
    return ((key, order[edges[key] : edges[key + 1]]) for key in np.flatnonzero(sizes).tolist())


# Missing and infinite cells make 0/0 and inf - inf routine. Every public entry point wears this.
def quiet(function: Callable[Parameters, Out]) -> Callable[Parameters, Out]:
    return np.errstate(all="ignore")(function)


# glibc hands freed memory back to the system until it has seen one large block freed. Until then every temporary array
# is paged in anew, which is a third of the time of a scan of a long series. This block is never touched.
np.empty(16 << 20, np.uint8)
