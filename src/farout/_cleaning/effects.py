"""What a treatment would do to the table's summary numbers."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from farout._arrays import Floats
from farout._schema import Schema
from farout._stats.correlation import correlation
from farout._stats.data import Data
from farout._stats.moments import moments

# Correlations cost the square of this.
MOST_CORRELATED = 100


@dataclass(frozen=True)
class Statistics:
    """Of the finite values of each column."""

    names: tuple[str, ...]
    rows: int
    mean: Floats
    sd: Floats
    total: Floats
    data: Data
    # The means of `data`, where a column may count from an origin.
    centre: Floats

    @classmethod
    def of(cls, data: Data, schema: Schema, names: tuple[str, ...], rows: int) -> "Statistics":
        if not names:
            return cls(names, rows, np.empty(0), np.empty(0), np.empty(0), data, np.empty(0))
        found = moments(data)
        mean = found.mean + np.array([schema.columns[name].origin for name in names], np.float64)
        return cls(names, rows, np.where(found.count > 0, mean, np.nan), found.sd, mean * found.count, data, found.mean)

    def figures(self, column: int) -> tuple[float, float, float]:
        return self.mean[column], self.sd[column], self.total[column]

    def frame(self) -> pl.DataFrame:
        columns = {"column": pl.Series(self.names, dtype=pl.String), "rows": np.full(len(self.names), self.rows)}
        return pl.DataFrame(columns | {"mean": self.mean, "sd": self.sd, "total": self.total}).fill_nan(None)

    def correlations(self) -> Floats:
        """Among the first MOST_CORRELATED columns."""
        chosen = np.arange(min(len(self.names), MOST_CORRELATED))
        return (
            correlation(self.data.pick(chosen), self.centre[chosen], self.sd[chosen])
            if len(chosen)
            else np.empty((0, 0))
        )

    def shifts(self, after: "Statistics") -> Floats:
        """How far each column's mean and spread moved, in standard deviations."""
        return np.nan_to_num((np.abs(after.mean - self.mean) + np.abs(after.sd - self.sd)) / self.sd)


def moved_pairs(
    names: tuple[str, ...], before: Floats, after: Floats, most: int = 5
) -> list[tuple[str, str, float, float]]:
    """The pairs of columns whose correlation changed most, if by enough to show in two decimals."""
    change = np.triu(np.nan_to_num(np.abs(after - before)), 1)
    pairs = (divmod(int(place), len(change)) for place in np.argsort(-change, axis=None, kind="stable")[:most])
    return [(names[i], names[j], float(before[i, j]), float(after[i, j])) for i, j in pairs if change[i, j] >= 0.005]
