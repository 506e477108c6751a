"""Some of a table's rows, as checks see them: numbers, labels as integer codes, and dates as seconds."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self, TypeAlias

import numpy as np

from farout._arrays import Array, Block, Bools, Floats, Ints, block_rows, spans

NEIGHBOURS = "the neighbouring rows"


@dataclass(frozen=True)
class _Read:
    # Several columns are read as one: a shop within a town, or a date and a clock time.
    columns: tuple[str, ...]

    def __str__(self) -> str:
        return " ".join(self.columns)

    def renamed(self, names: Mapping[str, str]) -> Self:
        return replace(self, columns=tuple(names.get(name, name) for name in self.columns))


class LabelColumn(_Read):
    """Asks for a column as labels."""


class DateColumn(_Read):
    """Asks for a column as times."""


@dataclass(frozen=True)
class Nearby(_Read):
    """Asks for the number that one column has so many rows farther down the table. It is missing past the ends."""

    offset: int

    def __str__(self) -> str:
        return NEIGHBOURS


# What to read. A bare name asks for a column as numbers.
Key: TypeAlias = str | LabelColumn | DateColumn | Nearby
Columns: TypeAlias = Array | list[Array]


class Order(NamedTuple):
    """How a table's rows form series."""

    time: DateColumn
    # What tells the series apart, if there are several.
    by: LabelColumn | None


class Since(NamedTuple):
    """The rows from some time on."""

    time: DateColumn
    start: float
    # The start, for people.
    text: str

    def holds(self, batch: "Batch") -> Bools:
        return batch.dates[self.time] >= self.start


class Labels(NamedTuple):
    # For each row, a position in `names`, which is the same list in every batch of a table.
    codes: Ints
    names: list[str]


@dataclass(frozen=True)
class Batch:
    # The rows' positions in their table.
    rows: Ints
    names: tuple[str, ...]
    # A column for each name. They may be views of the user's own memory, of any numeric type.
    columns: Columns
    labels: dict[LabelColumn, Labels] = field(default_factory=dict)
    dates: dict[DateColumn, Floats] = field(default_factory=dict)
    nearby: dict[Nearby, Floats] = field(default_factory=dict)

    @classmethod
    def of(
        cls, rows: Ints, keys: Sequence[Key], block: Columns, label_names: Mapping[LabelColumn, list[str]]
    ) -> "Batch":
        """From a column for each key, in the order of `numbers_first`."""
        names = tuple(key for key in keys if isinstance(key, str))
        others = list(zip(keys[len(names) :], block[len(names) :], strict=True))
        labels = {
            key: Labels(own.astype(np.int64), label_names[key]) for key, own in others if isinstance(key, LabelColumn)
        }
        dates = {key: own for key, own in others if isinstance(key, DateColumn)}
        nearby = {key: own for key, own in others if isinstance(key, Nearby)}
        return cls(rows, names, block[: len(names)], labels, dates, nearby)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, places: Ints | slice) -> "Batch":
        columns = self.columns
        columns = [own[places] for own in columns] if isinstance(columns, list) else columns[:, places]
        labels = {key: Labels(own.codes[places], own.names) for key, own in self.labels.items()}
        dates = {key: own[places] for key, own in self.dates.items()}
        nearby = {key: own[places] for key, own in self.nearby.items()}
        return Batch(self.rows[places], self.names, columns, labels, dates, nearby)

    @property
    def block(self) -> Block:
        return self.numbers(self.names)

    def numbers(self, names: tuple[str, ...]) -> Block:
        """Shape (names, rows). Never write to it: it may be the user's own memory."""
        if names == self.names[: len(names)]:
            chosen = self.columns[: len(names)]
        else:
            chosen = [self.columns[self._places[name]] for name in names]
        return np.ascontiguousarray(chosen[0] if len(names) == 1 else chosen, np.float64).reshape(len(names), len(self))

    @cached_property
    def _places(self) -> dict[str, int]:
        return {name: place for place, name in enumerate(self.names)}

    def blocks(self, names: tuple[str, ...]) -> Iterator[Block]:
        """As `numbers`, a few rows at a time, so that arithmetic on them stays in a core's cache."""
        if len(self) <= (step := block_rows(len(names))):
            return iter([self.numbers(names)])
        return (self[start:stop].numbers(names) for start, stop in spans(0, len(self), step))


def numbers_first(keys: Sequence[Key]) -> list[Key]:
    return sorted(dict.fromkeys(keys), key=lambda key: not isinstance(key, str))
