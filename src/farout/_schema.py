"""What each column of a table is, and which of its values stand for "missing"."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property

import numpy as np

from farout._arrays import Array, Block, Bools
from farout._batch import Batch, DateColumn, LabelColumn, Order


class Role(StrEnum):
    MEASUREMENT = "measurement"
    COUNT = "count"
    # A few whole numbers: a rating, a category's number or a small count.
    LEVELS = "levels"
    YEAR = "year"
    LABEL = "label"
    DATE = "date"
    ID = "id"
    # Lists, images and anything else that no check reads.
    OTHER = "other"


AMOUNTS = (Role.MEASUREMENT, Role.COUNT)


@dataclass(frozen=True)
class Code:
    """A value that stands for "missing" in one column."""

    value: float
    # The user named it, or no true value could look like it. No treatment changes any other code.
    certain: bool = True
    # It may mean "this much or more", so it is never certain.
    top: bool = False

    def matches(self, values: Array) -> Bools:
        # A float32 column holds -99.9 as a slightly different number.
        narrow = float(np.float32(self.value))
        if narrow == self.value or self.value.is_integer():
            return values == self.value
        return (values == self.value) | (values == narrow)


@dataclass(frozen=True)
class Column:
    role: Role = Role.MEASUREMENT
    # Why its numbers are not checked; empty if they are.
    skipped: str = ""
    codes: tuple[Code, ...] = ()
    # What its numbers count from, if a float cannot hold them.
    origin: int = 0
    # What its cells were written in, such as "$".
    unit: str = ""
    # It holds numbers that name things, and is read as context.
    groups_rows: bool = False
    # The user stated its role.
    is_stated: bool = False


@dataclass(frozen=True)
class Schema:
    columns: dict[str, Column]
    by: LabelColumn | None = None
    time: DateColumn | None = None
    id: tuple[str, ...] = ()
    # Besides the usual ones, in lower case.
    missing_words: tuple[str, ...] = ()
    # The other labels and dates that were loaded for a method that reads text.
    text: tuple[LabelColumn | DateColumn, ...] = ()
    # Those that are neither checked nor context, and were loaded only since they may hold the time or name series.
    aside: tuple[LabelColumn | DateColumn, ...] = ()
    # False for a model of format version 1, which did not save them.
    knows_units: bool = True
    # Whether the user named the columns to check.
    is_chosen: bool = False
    # While fitting: the series that the rows seem to form.
    order: Order | None = None
    # While fitting: whether rows were left out, so that a row's neighbours are not those in its table.
    is_thinned: bool = False

    @cached_property
    def names(self) -> list[str]:
        return list(self.columns)

    @cached_property
    def places(self) -> dict[str, int]:
        return {name: place for place, name in enumerate(self.columns)}

    @cached_property
    def checked(self) -> tuple[str, ...]:
        """The numeric columns that are checked."""
        return tuple(name for name, column in self.columns.items() if not column.skipped)

    @cached_property
    def grouping_numbers(self) -> list[str]:
        """The numeric columns that are not checked but may tell groups apart, such as a shop's number."""
        return [name for name, column in self.columns.items() if column.groups_rows]

    @property
    def dates(self) -> list[DateColumn]:
        return [key for key in (*self.text, *self.aside) if isinstance(key, DateColumn)]

    @cached_property
    def codes(self) -> list[tuple[str, Code]]:
        return [(name, code) for name, column in self.columns.items() for code in column.codes]

    @cached_property
    def origins(self) -> dict[str, int]:
        return {name: column.origin for name, column in self.columns.items() if column.origin}

    @property
    def units(self) -> dict[str, str] | None:
        return {name: column.unit for name, column in self.columns.items() if column.unit} if self.knows_units else None

    def updated(self, columns: Mapping[str, Column]) -> "Schema":
        return replace(self, columns=self.columns | dict(columns))

    def with_unchecked(self, names: Iterable[str], as_read: "Schema") -> "Schema":
        """With those of these columns that a model lacks, so that findings and decisions can name them."""
        lacking = [name for name in names if name not in self.columns]
        return self.updated({name: replace(as_read.columns[name], skipped="not in the model") for name in lacking})

    def with_codes(self, codes: Mapping[str, Iterable[Code]]) -> "Schema":
        """With more codes, which replace any of the same value."""
        columns = {}
        for name, more in codes.items():
            by_value = {code.value: code for code in (*self.columns[name].codes, *more)}
            columns[name] = replace(self.columns[name], codes=tuple(by_value.values()))
        return self.updated(columns)

    def renamed(self, names: Mapping[str, str]) -> "Schema":
        columns: dict[str, Column] = {}
        for name, column in self.columns.items():
            first = columns.get(new := names.get(name, name))
            columns[new] = replace(first, codes=first.codes + column.codes) if first else column
        by, time = self.by and self.by.renamed(names), self.time and self.time.renamed(names)
        return replace(self, columns=columns, by=by, time=time)

    def hide_codes(self, block: Block, names: tuple[str, ...]) -> Block:
        """The numbers of these columns, with their codes missing."""
        if not self.codes:
            return block
        block = block.copy()
        for values, name in zip(block, names, strict=True):
            for code in self.columns[name].codes:
                values[code.matches(values)] = np.nan
        return block

    def without_codes(self, batch: Batch) -> Batch:
        if not self.codes:
            return batch
        nearby = {key: self.hide_codes(own[None], key.columns)[0] for key, own in batch.nearby.items()}
        return replace(batch, columns=self.hide_codes(batch.block, batch.names), nearby=nearby)
