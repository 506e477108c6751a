"""What a method may ask of a table, however large: a pass over its blocks, or some of its rows."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import TypeVar

import numpy as np

from farout._arrays import Array, Block, Ints, batch_rows, block_rows, spans
from farout._threads import threaded

Part = TypeVar("Part")
Merge = Callable[[list[Part]], Part]

MOST_SAMPLE_CELLS = 4_000_000
_MERGE_EVERY = 32


def merged(parts: Iterable[Part], merge: Merge[Part]) -> Part:
    """Merge parts in order, holding only a few at a time."""
    held: list[Part] = []
    for part in parts:
        held.append(part)
        if len(held) == _MERGE_EVERY:
            held = [merge(held)]
    return held[0] if len(held) == 1 else merge(held)


def chained(parts: list[list[Part]]) -> list[Part]:
    return [item for part in parts for item in part]


def fold_blocks(
    blocks: Iterable[Block], start: int, summarise: Callable[[Block, int], Part], merge: Merge[Part]
) -> Part:
    """For consecutive blocks, the first of which starts at this row."""
    parts = []
    for block in blocks:
        parts.append(summarise(block, start))
        start += block.shape[1]
    return merged(parts, merge)


class Data(ABC):
    rows: int
    width: int

    @abstractmethod
    def fold(self, summarise: Callable[[Block, int], Part], merge: Merge[Part]) -> Part:
        """Summarise each block, given with the position of its first row, and merge the summaries in order."""

    @abstractmethod
    def take(self, positions: Ints) -> Block:
        """The rows at these ascending, distinct positions."""

    def long_columns(self) -> list[Array]:
        """Its columns, if they are long and can be swept where they lie; otherwise none."""
        return []

    def sample_positions(self, size: int, seed: int = 0, least: int = 1_000) -> Ints:
        """They depend only on the row count, so every engine draws the same rows."""
        size = max(min(size, MOST_SAMPLE_CELLS // self.width), min(size, least))
        if self.rows <= size:
            return np.arange(self.rows)
        # One row from each of `size` equal stretches: sorted for free, and steadier than a simple draw.
        edges = np.arange(size + 1) * self.rows // size
        return edges[:-1] + (np.random.default_rng(seed).random(size) * np.diff(edges)).astype(np.int64)

    def sample(self, size: int, seed: int = 0, least: int = 1_000) -> Block:
        """Up to `size` rows in table order, infinite cells made missing. A wide table gives as few as `least`."""
        return finite(self.take(self.sample_positions(size, seed, least)))

    def derive(self, function: Callable[[Block], Block], width: int) -> "Data":
        """The same rows seen through a function that treats each row on its own."""
        return _Derived(self, function, width)

    def pick(self, columns: Ints) -> "Data":
        if np.array_equal(columns, np.arange(self.width)):
            return self
        return self.derive(lambda block: block[columns], len(columns))


class _Derived(Data):
    def __init__(self, parent: Data, function: Callable[[Block], Block], width: int) -> None:
        self.parent, self.function = parent, function
        self.rows, self.width = parent.rows, width

    def fold(self, summarise: Callable[[Block, int], Part], merge: Merge[Part]) -> Part:
        function = self.function
        return self.parent.fold(lambda block, start: summarise(function(block), start), merge)

    def take(self, positions: Ints) -> Block:
        return self.function(self.parent.take(positions))


class ArrayData(Data):
    """A block that is already in memory."""

    def __init__(self, block: Block) -> None:
        self.block = block
        self.width, self.rows = block.shape

    def fold(self, summarise: Callable[[Block, int], Part], merge: Merge[Part]) -> Part:
        def run(span: tuple[int, int]) -> Part:
            parts = (self.block[:, start:stop] for start, stop in spans(*span, block_rows(self.width)))
            return fold_blocks((np.ascontiguousarray(part, np.float64) for part in parts), span[0], summarise, merge)

        return merged(threaded(run, spans(0, self.rows, batch_rows(self.rows, self.width))), merge)

    def take(self, positions: Ints) -> Block:
        return np.ascontiguousarray(self.block if len(positions) == self.rows else self.block[:, positions], np.float64)


def finite(block: Block) -> Block:
    infinite = np.isinf(block)
    return np.where(infinite, np.nan, block) if infinite.any() else block


def present(block: Block) -> Ints:
    """The number of cells in each column that are not missing."""
    return block.shape[1] - count_true(np.isnan(block))


def count_true(mask: np.ndarray) -> Ints:
    # Several times faster than summing booleans along an axis.
    return np.bitwise_count(np.packbits(mask, axis=-1)).sum(axis=-1, dtype=np.int64)
