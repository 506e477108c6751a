"""The classic per-column rules, exactly as published."""

import math
from abc import abstractmethod
from collections import defaultdict
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from farout._arrays import Bools, Floats
from farout._checks.base import ColumnRule, Method, Scope, require_between, require_whole
from farout._checks.limits import Limits
from farout._stats.data import ArrayData, Data, present
from farout._stats.esd import generalized_esd
from farout._stats.medcouple import medcouple
from farout._stats.moments import moments
from farout._stats.normal import MAD_TO_SD
from farout._stats.ordered import medians, midpoint, sort_columns
from farout._stats.quantiles import quantiles
from farout._stats.shape import bulk_skewness, shape_name
from farout._threads import threaded
from farout._wording import listing, number

# Where a rule does not need the median, a larger table takes its expected value from a sample.
EXACT_MEDIAN_ROWS = 100_000
_SAMPLE_ROWS = 2_000
# Limits from this many rows are seldom too wide by as much as this share leaves out.
_ROUGH_ROWS, _WATCHED_FROM = 1_000, 0.86
SHAPE_ROWS = 10_000
MEDCOUPLE_ROWS = 100_000
# Marks a column's `why` as something that deserves a note.
_CAVEAT = "caveat: "


def _typical(data: Data) -> Floats:
    if data.rows <= EXACT_MEDIAN_ROWS:
        return quantiles(data, [0.5])[0]
    found = medians(data.sample(_SAMPLE_ROWS))
    return quantiles(data, [0.5])[0] if np.isnan(found).any() else found


def _quartiles(data: Data) -> Floats:
    if data.rows <= EXACT_MEDIAN_ROWS:
        return quantiles(data, [0.25, 0.5, 0.75])
    q1, q3 = quantiles(data, [0.25, 0.75])
    return np.array([q1, np.clip(_typical(data), q1, q3), q3])


def _limits(lower: Floats, upper: Floats, median: Floats, rule: str, spread: str, usable: Bools) -> list[ColumnRule]:
    flat = f"its {spread} is 0, so this rule would flag every other value; the method auto can judge it"

    def column(low: float, high: float, middle: float, has_spread: bool) -> ColumnRule:
        if has_spread:
            return ColumnRule(middle, low, high, rule)
        return ColumnRule.too_few_values(middle) if math.isnan(middle) else ColumnRule(middle, skipped=flat)

    return list(map(column, lower.tolist(), upper.tolist(), median.tolist(), usable.tolist()))


def _caveats(columns: list[ColumnRule], names: list[str]) -> list[str]:
    remarks = defaultdict(list)
    for name, column in zip(names, columns, strict=True):
        if column.why.startswith(_CAVEAT):
            remarks[column.why.removeprefix(_CAVEAT)].append(name)
    return [f"{remark} ({listing(own)})." for remark, own in remarks.items()]


@dataclass(frozen=True)
class _PerColumn(Method):
    @abstractmethod
    def limits(self, data: Data) -> Limits: ...

    def fit(self, data: Data, scope: Scope) -> list[Limits]:
        if columns := data.long_columns():
            # A sample tells roughly where the limits will be, so the sweep that finds them can find the outliers too.
            rough = self.limits(ArrayData(data.sample(_ROUGH_ROWS))).narrowed(_WATCHED_FROM)
            for column, (low, high) in zip(columns, rough, strict=True):
                column.watch(low, high)
        found = self.limits(data)
        fits = list(map(found.part, scope.parts))
        for fit in fits:
            fit.notes = _caveats(fit.columns, scope.names)
        return fits


@dataclass(frozen=True)
class _WithK(_PerColumn):
    k: float = 3.0

    def __post_init__(self) -> None:
        require_between("k", self.k, 0)


@dataclass(frozen=True)
class Sigma(_WithK):
    name: ClassVar[str] = "sigma"
    wording: ClassVar[str] = "mean ± {k:g} sd"

    def limits(self, data: Data) -> Limits:
        found = moments(data)
        lower, upper = found.mean - self.k * found.sd, found.mean + self.k * found.sd
        # Summing equal values can leave a spread of a few units in the last place.
        usable = found.sd > 1e-15 * np.abs(found.mean)
        columns = _limits(lower, upper, _typical(data), self.wording.format(k=self.k), "standard deviation", usable)
        # Shiffler (1988): no z-score exceeds (n - 1) / sqrt(n).
        for i in np.flatnonzero(usable & (found.count - 1 <= self.k * np.sqrt(found.count))):
            caveat = (
                f"With {found.count[i]:.0f} values no z-score can reach {self.k:g}; auto, mad and iqr work on so few"
            )
            columns[i] = columns[i]._replace(why=_CAVEAT + caveat)
        return Limits(columns, found.mean, self.k)


@dataclass(frozen=True)
class ZScore(Sigma):
    name: ClassVar[str] = "zscore"
    wording: ClassVar[str] = "|z| > {k:g}"


@dataclass(frozen=True)
class Iqr(_WithK):
    name: ClassVar[str] = "iqr"
    k: float = 1.5

    def limits(self, data: Data) -> Limits:
        q1, median, q3 = _quartiles(data)
        lower, upper = q1 - self.k * (q3 - q1), q3 + self.k * (q3 - q1)
        return Limits(_limits(lower, upper, median, f"quartiles ± {self.k:g} IQR", "IQR", q3 > q1), midpoint(q1, q3))


@dataclass(frozen=True)
class Mad(_WithK):
    name: ClassVar[str] = "mad"
    k: float = 3.5

    def limits(self, data: Data) -> Limits:
        median = quantiles(data, [0.5])[0]
        deviations = data.derive(lambda block: np.abs(block - median[:, None]), data.width)
        reach = self.k * MAD_TO_SD * quantiles(deviations, [0.5])[0]
        rule = f"median ± {self.k:g} scaled MAD"
        return Limits(_limits(median - reach, median + reach, median, rule, "MAD", reach > 0), median, self.k)


@dataclass(frozen=True)
class AdjustedBox(_WithK):
    """Hubert and Vandervieren (2008)."""

    name: ClassVar[str] = "adjbox"
    k: float = 1.5

    def limits(self, data: Data) -> Limits:
        q1, median, q3 = _quartiles(data)
        sample = sort_columns(data.sample(MEDCOUPLE_ROWS))
        known = (column[:size] for column, size in zip(sample, present(sample), strict=True))
        skew = np.fromiter((threaded if data.rows > 5_000 else map)(medcouple, known), np.float64)
        lower = q1 - self.k * np.exp(np.where(skew >= 0, -4, -3) * skew) * (q3 - q1)
        upper = q3 + self.k * np.exp(np.where(skew >= 0, 3, 4) * skew) * (q3 - q1)
        columns = _limits(lower, upper, median, "adjusted box plot", "IQR", q3 > q1)
        return Limits([c._replace(why=f"medcouple {number(mc)}") for c, mc in zip(columns, skew, strict=True)], median)


@dataclass(frozen=True)
class Esd(_PerColumn):
    name: ClassVar[str] = "esd"
    alpha: float = 0.05
    max_outliers: int | None = None

    def __post_init__(self) -> None:
        require_between("alpha", self.alpha, 0, 1)
        if self.max_outliers is not None:
            require_whole("max_outliers", self.max_outliers, 1, 100_000)

    def limits(self, data: Data) -> Limits:
        count = data.fold(lambda block, _: np.isfinite(block).sum(axis=1), lambda parts: np.sum(parts, axis=0))
        most = np.minimum(self.max_outliers or np.minimum(-(-count // 10), 1_000), np.maximum(count - 1, 0) // 2)
        test = generalized_esd(data, count, most, self.alpha)
        rule = f"generalized ESD at {self.alpha:g}"
        columns = _limits(test.lower, test.upper, _typical(data), rule, "spread", count > 2)
        columns = [ColumnRule.too_few_values(c.expected) if n < 3 else c for c, n in zip(columns, count, strict=True)]
        for i in np.flatnonzero((test.outliers == most) & (most > 1)):
            columns[i] = columns[i]._replace(why=_CAVEAT + "The test stopped at max_outliers, so there may be more")
        return Limits(columns, test.mean)


@dataclass(frozen=True)
class ByShape(_PerColumn):
    name: ClassVar[str] = "by-shape"

    def limits(self, data: Data) -> Limits:
        sample = data.sample(SHAPE_ROWS)
        skewness, skewed = bulk_skewness(sample)
        # Where 3 sigma cannot flag anything, or half of the values are equal, normality is no safe guess.
        few, tied = present(sample) <= 10, np.isnan(skewness)
        normal = ~(skewed | few | tied)
        columns, centre = [ColumnRule(np.nan)] * data.width, np.zeros(data.width)
        for method, chosen in ((Sigma(), np.flatnonzero(normal)), (Iqr(), np.flatnonzero(~normal))):
            if not chosen.size:
                continue
            part = method.limits(data.pick(chosen))
            centre[chosen] = part.centre
            for i, column in zip(chosen, part.columns, strict=True):
                shape, why = shape_name(skewness[i], skewed[i]), f"the bulk's skewness is {skewness[i]:.2f}"
                if few[i] or tied[i]:
                    shape, why = (
                        ("mostly one value", "its quartiles are equal") if tied[i] else ("tiny", "10 values or fewer")
                    )
                columns[i] = column._replace(shape=shape, why=f"{why}, so {method.name}")
        return Limits(columns, centre)
