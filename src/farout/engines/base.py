"""What the rest of farout needs from whatever holds a table's numbers."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TypeVar

import numpy as np

from farout.arrays import Block, Ints
from farout.stats.data import Data, Merge, Part

Out = TypeVar("Out")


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
    def each_group(self, keys: list[str], function: Callable[[int, Data], Out]) -> dict[int, Out]:
        """Apply a function to each group's number and its rows, in the order of `in_order`."""

    def reads_in_place(self) -> bool:
        """Whether a long column on its own is read without copying."""
        return False

    def data(self, keys: list[str]) -> Data:
        return _Columns(self, keys)


class _Columns(Data):
    def __init__(self, engine: Engine, keys: list[str], split_from: int = 0) -> None:
        self.engine, self.keys, self.split_from = engine, keys, split_from
        self.rows, self.width = engine.rows, len(keys)

    def fold(self, summarise: Callable[[Block, int], Part], merge: Merge[Part]) -> Part:
        return self.engine.fold(self.keys, summarise, merge)

    def take(self, positions: Ints) -> Block:
        return self.engine.take(self.keys, positions)

    def pick(self, columns: Ints) -> Data:
        return _Columns(self.engine, [self.keys[column] for column in columns], self.table_width)

    def split(self) -> list[Data]:
        return [self.pick(np.array([c])) for c in range(self.width)] if self.engine.reads_in_place() else [self]

    @property
    def table_width(self) -> int:
        return self.split_from or self.width
