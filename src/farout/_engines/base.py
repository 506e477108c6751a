"""What the rest of farout needs from whatever holds a table's numbers."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import TypeVar

from farout._arrays import Block, Ints
from farout._stats.data import Data, Merge, Part
from farout._stats.long_columns import LongColumn

Out = TypeVar("Out")

# No method fits on a sample of so few rows, so it makes no difference which groups share a batch.
_MOST_BATCHED_ROWS = 1_000
_BATCH_CELLS = 60_000


class Engine(ABC):
    """Keys are column names, or GROUP, TIME and ROW."""

    rows: int
    # Whether a score for every row and every finding may be kept in memory.
    keeps_results = False

    @abstractmethod
    def fold(self, keys: list[str], summarise: Callable[[Block, int], Part], merge: Merge[Part]) -> Part: ...

    @abstractmethod
    def take(self, keys: list[str], positions: Ints) -> Block: ...

    @abstractmethod
    def in_order(self) -> "Engine":
        """The same rows sorted by group, then time, then position, which ROW still gives."""

    @abstractmethod
    def each_group(self, keys: list[str], function: Callable[[list[int], Data], Sequence[Out]]) -> dict[int, Out]:
        """Apply a function to each group's rows, in the order of `in_order`, and return its result by group number.

        It is given the numbers of one or several small groups of one size, and their columns side by side.
        """

    def long_columns(self, keys: list[str]) -> list[LongColumn]:
        """As `Data.long_columns`."""
        return []

    def data(self, keys: list[str]) -> Data:
        return _Columns(self, keys)


def alike_groups(sizes: dict[int, int], width: int) -> list[list[int]]:
    """Which groups to take side by side, given their numbers of rows."""
    alike = defaultdict(list)
    for group, size in sizes.items():
        alike[size].append(group)
    found = []
    for size, groups in alike.items():
        step = max(_BATCH_CELLS // (size * width), 1) if size <= _MOST_BATCHED_ROWS else 1
        found += [groups[start : start + step] for start in range(0, len(groups), step)]
    return found


class _Columns(Data):
    def __init__(self, engine: Engine, keys: list[str]) -> None:
        self.engine, self.keys = engine, keys
        self.rows, self.width = engine.rows, len(keys)

    def fold(self, summarise: Callable[[Block, int], Part], merge: Merge[Part]) -> Part:
        return self.engine.fold(self.keys, summarise, merge)

    def take(self, positions: Ints) -> Block:
        return self.engine.take(self.keys, positions)

    def pick(self, columns: Ints) -> Data:
        return _Columns(self.engine, [self.keys[column] for column in columns])

    def long_columns(self) -> list[LongColumn]:
        return self.engine.long_columns(self.keys)
