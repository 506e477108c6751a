"""The classic per-column rules, exactly as published."""

import math
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from farout._arrays import Bools, Floats
from farout._checks.base import Check, ColumnRule, Method, Training
from farout._checks.limits import Limits
from farout._checks.options import ALPHA_HELP, option, require_between, require_whole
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
# No rule samples a group of up to this many rows, so padding one changes nothing.
_MOST_PADDED_ROWS = 1_000
SHAPE_ROWS = 10_000
MEDCOUPLE_ROWS = 100_000
_K_HELP = "how wide the limits are"


class Found(NamedTuple):
    """For each column: its rule, the value that scores 0, and any remark that deserves a note."""

    columns: list[ColumnRule]
    centre: Floats
    remarks: dict[int, str] | None = None
    # The score on a limit.
    cut_off: float = 1.0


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


@dataclass(frozen=True)
class PerColumn(Method):
    """A rule that gives each column its limits from its own values alone."""

    @abstractmethod
    def limits(self, data: Data) -> Found: ...

    def fit(self, training: Training) -> list[Limits]:
        return [self._check(self.limits(training.data), training.schema.checked, 0)]

    def fit_groups(self, groups: list[Training]) -> list[Sequence[Check]]:
        """Small groups of like size are padded with missing cells and taken as the columns of one table."""
        fitted: dict[int, Sequence[Check]] = {}
        alike = defaultdict(list)
        for place, group in enumerate(groups):
            if group.data.rows > _MOST_PADDED_ROWS:
                fitted[place] = self.fit(group)
            else:
                alike[group.data.rows.bit_length()].append(place)
        for places in alike.values():
            names, tables = groups[0].schema.checked, [groups[place].data for place in places]
            padded = np.full((len(tables), len(names), max(own.rows for own in tables)), np.nan)
            for block, own in zip(padded, tables, strict=True):
                block[:, : own.rows] = own.take(np.arange(own.rows))
            found = self.limits(ArrayData(np.concatenate(padded)))
            fitted |= {place: [self._check(found, names, at * len(names))] for at, place in enumerate(places)}
        return [fitted[place] for place in range(len(groups))]

    def _check(self, found: Found, names: tuple[str, ...], start: int) -> Limits:
        """For the columns of `found` from `start` on."""
        remarked = defaultdict(list)
        for place, name in enumerate(names, start):
            if found.remarks and place in found.remarks:
                remarked[found.remarks[place]].append(name)
        notes = [f"{remark} ({listing(own)})." for remark, own in remarked.items()]
        columns, centre = found.columns[start : start + len(names)], found.centre[start : start + len(names)]
        return Limits(judges=names, columns=columns, centre=centre, cut_off=found.cut_off, notes=notes)


@dataclass(frozen=True)
class _WithK(PerColumn):
    k: float = option(3.0, float, _K_HELP)

    def __post_init__(self) -> None:
        require_between("k", self.k, 0)


@dataclass(frozen=True)
class Sigma(_WithK):
    name: ClassVar[str] = "sigma"
    wording: ClassVar[str] = "mean ± {k:g} sd"

    def limits(self, data: Data) -> Found:
        found = moments(data)
        lower, upper = found.mean - self.k * found.sd, found.mean + self.k * found.sd
        # Summing equal values can leave a spread of a few units in the last place.
        usable = found.sd > 1e-15 * np.abs(found.mean)
        columns = _limits(lower, upper, _typical(data), self.wording.format(k=self.k), "standard deviation", usable)
        # Shiffler (1988): no z-score exceeds (n - 1) / sqrt(n).
        remarks = {
            column: f"With {found.count[column]:.0f} values no z-score can reach {self.k:g}; "
            "auto, mad and iqr work on so few"
            for column in np.flatnonzero(usable & (found.count - 1 <= self.k * np.sqrt(found.count))).tolist()
        }
        return Found(columns, found.mean, remarks, cut_off=self.k)


@dataclass(frozen=True)
class ZScore(Sigma):
    name: ClassVar[str] = "zscore"
    wording: ClassVar[str] = "|z| > {k:g}"


@dataclass(frozen=True)
class Iqr(_WithK):
    name: ClassVar[str] = "iqr"
    k: float = option(1.5, float, _K_HELP)

    def limits(self, data: Data) -> Found:
        q1, median, q3 = _quartiles(data)
        lower, upper = q1 - self.k * (q3 - q1), q3 + self.k * (q3 - q1)
        return Found(_limits(lower, upper, median, f"quartiles ± {self.k:g} IQR", "IQR", q3 > q1), midpoint(q1, q3))


@dataclass(frozen=True)
class Mad(_WithK):
    name: ClassVar[str] = "mad"
    k: float = option(3.5, float, _K_HELP)

    def limits(self, data: Data) -> Found:
        median = quantiles(data, [0.5])[0]
        deviations = data.derive(lambda block: np.abs(block - median[:, None]), data.width)
        reach = self.k * MAD_TO_SD * quantiles(deviations, [0.5])[0]
        rule = f"median ± {self.k:g} scaled MAD"
        return Found(_limits(median - reach, median + reach, median, rule, "MAD", reach > 0), median, cut_off=self.k)


@dataclass(frozen=True)
class AdjustedBox(_WithK):
    """Hubert and Vandervieren (2008)."""

    name: ClassVar[str] = "adjbox"
    k: float = option(1.5, float, _K_HELP)

    def limits(self, data: Data) -> Found:
        q1, median, q3 = _quartiles(data)
        sample = sort_columns(data.sample(MEDCOUPLE_ROWS))
        known = (column[:size] for column, size in zip(sample, present(sample), strict=True))
        skew = np.fromiter((threaded if data.rows > 5_000 else map)(medcouple, known), np.float64)
        lower = q1 - self.k * np.exp(np.where(skew >= 0, -4, -3) * skew) * (q3 - q1)
        upper = q3 + self.k * np.exp(np.where(skew >= 0, 3, 4) * skew) * (q3 - q1)
        columns = _limits(lower, upper, median, "adjusted box plot", "IQR", q3 > q1)
        return Found([c._replace(why=f"medcouple {number(mc)}") for c, mc in zip(columns, skew, strict=True)], median)


@dataclass(frozen=True)
class Esd(PerColumn):
    name: ClassVar[str] = "esd"
    alpha: float = option(0.05, float, ALPHA_HELP)
    max_outliers: int | None = option(None, int, "the most to test for; by default a tenth of the rows, up to 1,000")

    def __post_init__(self) -> None:
        require_between("alpha", self.alpha, 0, 1)
        if self.max_outliers is not None:
            require_whole("max_outliers", self.max_outliers, 1, 100_000)

    def limits(self, data: Data) -> Found:
        count = data.fold(lambda block, _: np.isfinite(block).sum(axis=1), lambda parts: np.sum(parts, axis=0))
        most = np.minimum(self.max_outliers or np.minimum(-(-count // 10), 1_000), np.maximum(count - 1, 0) // 2)
        test = generalized_esd(data, count, most, self.alpha)
        rule = f"generalized ESD at {self.alpha:g}"
        columns = _limits(test.lower, test.upper, _typical(data), rule, "spread", count > 2)
        columns = [ColumnRule.too_few_values(c.expected) if n < 3 else c for c, n in zip(columns, count, strict=True)]
        stopped = np.flatnonzero((test.outliers == most) & (most > 1)).tolist()
        remarks = dict.fromkeys(stopped, "The test stopped at max_outliers, so there may be more")
        return Found(columns, test.mean, remarks)


@dataclass(frozen=True)
class ByShape(PerColumn):
    name: ClassVar[str] = "by-shape"

    def limits(self, data: Data) -> Found:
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
                if tied[i]:
                    shape, why = "mostly one value", "its quartiles are equal"
                elif few[i]:
                    shape, why = "tiny", "10 values or fewer"
                columns[i] = column._replace(shape=shape, why=f"{why}, so {method.name}")
        return Found(columns, centre)
