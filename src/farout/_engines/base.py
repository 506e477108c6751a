"""What the rest of farout needs from whatever holds a table's rows."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from operator import attrgetter
from typing import TypeAlias, TypeVar

import numpy as np

from farout._arrays import Array, Block, Ints
from farout._batch import Batch, DateColumn, Key, LabelColumn
from farout._stats.data import ArrayData, Data, Merge, Part, fold_blocks

Out = TypeVar("Out")
# Given a batch, and the place of its first row in the order of the pass.
Summarise: TypeAlias = Callable[[Batch, int], Part]
OnGroups: TypeAlias = Callable[[list["Rows"]], Sequence[Out]]

# Small groups are handed over together, about this many cells at a time.
GROUPED_CELLS = 60_000


class Rows(ABC):
    """A table, or one of its groups."""

    rows: int

    @abstractmethod
    def fold(self, keys: Sequence[Key], summarise: Summarise[Part], merge: Merge[Part]) -> Part:
        """Summarise each batch, and merge the summaries in order."""

    @abstractmethod
    def take(self, keys: Sequence[Key], positions: Ints) -> Batch:
        """The rows at these ascending, distinct positions."""

    def label_counts(self, keys: Sequence[LabelColumn]) -> dict[LabelColumn, tuple[list[str], Ints]]:
        """Each column's labels, and how many rows have each."""

        def count(batch: Batch, _: int) -> list[Ints]:
            return [np.bincount(batch.labels[key].codes, minlength=len(batch.labels[key].names)) for key in keys]

        counts = self.fold(keys, count, lambda parts: [np.sum(own, axis=0) for own in zip(*parts, strict=True)])
        labels = self.take(keys, np.arange(1)).labels
        return {key: (labels[key].names, own) for key, own in zip(keys, counts, strict=True)}

    def data(self, names: Sequence[str]) -> Data:
        """Some numeric columns, for the functions of `_stats`."""
        return _Columns(self, list(names))

    def derived(self, keys: Sequence[Key], function: Callable[[Batch], Block], width: int) -> Data:
        """The numbers that a function makes of each batch."""
        return _Derived(self, keys, function, width)

    def long_columns(self, names: list[str]) -> list[Array]:
        """As `Data.long_columns`."""
        return []


class Engine(Rows):
    """A whole table, and who works through it."""

    # Whether a score for every row and every finding may be kept in memory.
    keeps_results = False
    is_spark_frame = False

    by: LabelColumn | None
    time: DateColumn | None

    @cached_property
    def _orders(self) -> dict[tuple[LabelColumn | None, DateColumn], "Engine"]:
        return {}

    def along(self, time: DateColumn, by: LabelColumn | None) -> "Engine":
        """With this time and these groups for `in_order` and `each_group`. It is kept, so that it is sorted once."""
        if (by, time) == (self.by, self.time):
            return self
        if (by, time) not in self._orders:
            self._orders[by, time] = replace(self, by=by, time=time)  # type: ignore[type-var]
        return self._orders[by, time]

    @abstractmethod
    def only(self, positions: Ints) -> "Engine":
        """A table of the rows at these ascending positions, numbered anew."""

    @abstractmethod
    def in_order(self) -> "Engine":
        """The same rows, sorted by group, then time, then position."""

    @abstractmethod
    def each_group(self, keys: Sequence[Key], function: OnGroups[Out], *, singly: bool = False) -> dict[str, Out]:
        """Apply a function to the rows of a few groups at a time, each in time order. It gives a result for each.

        `singly` says that it works through them one by one.
        """


class RowsInMemory(Rows):
    def __init__(self, batch: Batch) -> None:
        self.batch, self.rows = batch, len(batch)

    def fold(self, keys: Sequence[Key], summarise: Summarise[Part], merge: Merge[Part]) -> Part:
        return summarise(self.batch, 0)

    def take(self, keys: Sequence[Key], positions: Ints) -> Batch:
        return self.batch[positions]

    def data(self, names: Sequence[str]) -> Data:
        return ArrayData(self.batch.numbers(tuple(names)))


class _Derived(Data):
    def __init__(self, source: Rows, keys: Sequence[Key], function: Callable[[Batch], Block], width: int) -> None:
        self.source, self.keys, self.function = source, keys, function
        self.rows, self.width = source.rows, width

    def fold(self, summarise: Callable[[Block, int], Part], merge: Merge[Part]) -> Part:
        function = self.function
        return self.source.fold(self.keys, lambda batch, start: summarise(function(batch), start), merge)

    def take(self, positions: Ints) -> Block:
        return self.function(self.source.take(self.keys, positions))


class _Columns(_Derived):
    def __init__(self, source: Rows, names: list[str]) -> None:
        super().__init__(source, names, attrgetter("block"), len(names))
        self.names = names

    def fold(self, summarise: Callable[[Block, int], Part], merge: Merge[Part]) -> Part:
        names = tuple(self.names)
        return self.source.fold(names, lambda batch, at: fold_blocks(batch.blocks(names), at, summarise, merge), merge)

    def pick(self, columns: Ints) -> Data:
        return _Columns(self.source, [self.names[column] for column in columns])

    def long_columns(self) -> list[Array]:
        return self.source.long_columns(self.names)
