"""A column as its distinct values and their counts."""

from typing import NamedTuple

import numpy as np

from farout import _tuning as tuning
from farout._arrays import Array, Floats, Ints


class Levels(NamedTuple):
    values: Floats
    counts: Ints

    @classmethod
    def of(cls, ordered: Floats) -> "Levels":
        """Of values in ascending order, none missing."""
        edges = np.ones(len(ordered) + 1, bool)
        np.not_equal(ordered[1:], ordered[:-1], out=edges[1:-1])
        starts = np.flatnonzero(edges)
        return cls(ordered[starts[:-1]], starts[1:] - starts[:-1])

    @property
    def total(self) -> int:
        return int(self.counts.sum())

    def where(self, kept: Array | slice) -> "Levels":
        return Levels(self.values[kept], self.counts[kept])

    def negated(self) -> "Levels":
        return Levels(-self.values[::-1], self.counts[::-1])

    def at(self, ranks: Array | float) -> Floats:
        """The values at these 0-based ranks."""
        return self.values[np.searchsorted(np.cumsum(self.counts), ranks, side="right").clip(0, len(self.values) - 1)]

    def point_mass(self) -> int | None:
        """The place of a value that holds much of the column and is far commoner than any other."""
        top = int(self.counts.argmax())
        runner_up = np.delete(self.counts, top).max(initial=0)
        enough = max(tuning.POINT_MASS_SHARE * self.total, tuning.POINT_MASS_RATIO * runner_up)
        return top if self.counts[top] > enough else None

    def is_whole(self) -> bool:
        return bool((self.values == np.rint(self.values)).all())

    def step(self) -> float:
        """The usual distance between neighbouring values: the rounding step, where there is one."""
        gaps = np.diff(self.values)[:: len(self.values) // 1_000 or 1]
        return float(np.partition(gaps, (len(gaps) - 1) // 2)[(len(gaps) - 1) // 2]) if len(gaps) else 0.0
