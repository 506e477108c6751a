"""A batch as the relations see it: one block, with a line for each judged column and then for each thing given."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from farout._arrays import Block, Floats
from farout._auto.label_tables import LabelTables, places_among
from farout._batch import Batch, DateColumn, Key, LabelColumn, Nearby
from farout._io.cells.keys import NO_KEY
from farout._schema import Schema
from farout._wording import exact


@dataclass(frozen=True)
class Surroundings:
    """A label is its place in a list of known labels. What a batch lacks, or no list holds, is missing."""

    judges: tuple[str, ...]
    given: tuple[Key, ...]
    # For each key in `given`; empty unless it is a column of labels.
    labels: list[list[str]]
    # For each line, what its numbers count from.
    origins: list[int]

    @classmethod
    def of(cls, schema: Schema, given: Sequence[Key], batch: Batch) -> "Surroundings":
        def known_labels(key: Key) -> list[str]:
            names = batch.labels[key].names if isinstance(key, LabelColumn) else []
            # Rows without a label have nothing in common, unless the user groups by it.
            return ["" if name == NO_KEY and key != schema.by else name for name in names]

        origins = [schema.origins.get(key, 0) if isinstance(key, str) else 0 for key in (*schema.checked, *given)]
        return cls(schema.checked, tuple(given), list(map(known_labels, given)), origins)

    @cached_property
    def keys(self) -> tuple[Key, ...]:
        return (*self.judges, *self.given)

    @cached_property
    def _tables(self) -> LabelTables:
        return LabelTables()

    def __call__(self, batch: Batch) -> Block:
        numbers = batch.numbers(self.judges)
        if not self.given:
            return numbers
        rows = np.vstack([numbers, np.empty((len(self.given), len(batch)))])
        for place, line in enumerate(rows[len(numbers) :]):
            line[:] = self._given_line(batch, place)
        return rows

    def _given_line(self, batch: Batch, place: int) -> Floats | float:
        key = self.given[place]
        if isinstance(key, str):
            return batch.numbers((key,))[0] if key in batch.names else np.nan
        if isinstance(key, Nearby):
            return batch.nearby.get(key, np.nan)
        if isinstance(key, DateColumn):
            return batch.dates.get(key, np.nan)
        if key not in batch.labels:
            return np.nan
        return self._tables.of_rows(place, batch.labels[key], partial(places_among, self.labels[place]))

    def name(self, line: int) -> str:
        key = self.keys[line]
        return " / ".join(key.columns) if isinstance(key, LabelColumn) else str(key)

    def cell(self, line: int, value: float) -> str:
        """Such as "depot = west". A time is only named, since it may have been written as a date or as a number."""
        key, name = self.keys[line], self.name(line)
        if isinstance(key, LabelColumn):
            return f"{name} = {self.labels[line - len(self.judges)][int(value)]}"
        if isinstance(key, DateColumn):
            return f"its {name}"
        return f"{name} = {int(value) + self.origins[line] if value % 1 == 0 else exact(value)}"
