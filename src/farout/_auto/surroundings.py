"""A batch as the relations see it: one block, with a line for each judged column and then for each thing given."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from farout._arrays import Block, Floats
from farout._batch import Batch, DateColumn, Key, LabelColumn, Nearby
from farout._io.cells.dates import date_text
from farout._wording import exact


@dataclass(frozen=True)
class Surroundings:
    """A label is its place in a list of known labels. What a batch lacks, or no list holds, is missing."""

    judges: tuple[str, ...]
    given: tuple[Key, ...]
    # For each key in `given`; empty unless it is a column of labels.
    labels: list[list[str]]

    @classmethod
    def of(cls, judges: tuple[str, ...], given: Sequence[Key], batch: Batch) -> "Surroundings":
        labels = [batch.labels[key].names if isinstance(key, LabelColumn) else [] for key in given]
        return cls(judges, tuple(given), labels)

    @cached_property
    def keys(self) -> tuple[Key, ...]:
        return (*self.judges, *self.given)

    @cached_property
    def _places(self) -> list[dict[str, int]]:
        return [{label: place for place, label in enumerate(own)} for own in self.labels]

    def __call__(self, batch: Batch) -> Block:
        numbers = batch.numbers(self.judges)
        if not self.given:
            return numbers
        rows = np.vstack([numbers, np.empty((len(self.given), len(batch)))])
        for line, key, places in zip(rows[len(numbers) :], self.given, self._places, strict=True):
            line[:] = _line(batch, key, places)
        return rows

    def name(self, line: int) -> str:
        return str(self.keys[line])

    def cell(self, line: int, value: float) -> str:
        """Such as "depot = west"."""
        key = self.keys[line]
        if isinstance(key, LabelColumn):
            return f"{key} = {self.labels[line - len(self.judges)][int(value)]}"
        return f"{key} = {date_text(value) if isinstance(key, DateColumn) else exact(value).replace(',', '')}"


def _line(batch: Batch, key: Key, places: dict[str, int]) -> Floats | float:
    if isinstance(key, str):
        return batch.numbers((key,))[0] if key in batch.names else np.nan
    if isinstance(key, Nearby):
        return batch.nearby.get(key, np.nan)
    if isinstance(key, DateColumn):
        return batch.dates.get(key, np.nan)
    if key not in batch.labels:
        return np.nan
    codes, names = batch.labels[key]
    return np.array([places.get(name, np.nan) for name in names], np.float64)[codes]
