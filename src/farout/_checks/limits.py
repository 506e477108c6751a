"""A lower and an upper limit for each column: the check that every per-column rule fits."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from farout._arrays import Block, Bools, Floats, Ints, column_runs
from farout._batch import Batch, LabelColumn
from farout._checks.base import TOO_FEW_VALUES, Check, ColumnRule
from farout._findings.findings import Explained, Findings, Judged, Kind
from farout._wording import beside

_LARGEST = np.finfo(np.float64).max


@dataclass(frozen=True, kw_only=True)
class Limits(Check):
    """Flags cells outside their column's limits. `which` holds, for each cell, its rule's place in `columns`."""

    columns: list[ColumnRule]
    # Scores are 0 here, and `cut_off` on a limit.
    centre: Floats

    @cached_property
    def lower(self) -> Floats:
        return np.array([column.lower for column in self.columns], np.float64)

    @cached_property
    def upper(self) -> Floats:
        return np.array([column.upper for column in self.columns], np.float64)

    @cached_property
    def typical(self) -> Floats:
        return np.array([column.expected for column in self.columns], np.float64)

    @cached_property
    def _rates(self) -> tuple[Floats, Floats, Floats]:
        """The centre, and the score per unit above it and below it."""
        # Limits edited in a model file may no longer hold the centre.
        centre = np.clip(np.nan_to_num(self.centre), self.lower, self.upper)
        reach = np.array([self.upper - centre, centre - self.lower])
        # A rate of 0 or infinity would turn some scores into NaN.
        up, down = self.cut_off / np.where(np.isinf(reach), 1e300, np.maximum(reach, 1e-300))
        return centre, up, np.where(np.abs(up - down) <= 1e-12 * up, up, down)

    @cached_property
    def _each_column(self) -> Ints:
        return np.arange(len(self.judges))[:, None]

    def which_rules(self, batch: Batch) -> Ints:
        return self._each_column

    def distances(self, cells: Block, which: Ints | None = None) -> Block:
        """Each cell's score, without its sign."""
        centre, up, down = (rate[self._each_column if which is None else which] for rate in self._rates)
        cells = cells - centre
        below = cells * -down
        cells *= up
        return np.maximum(cells, below, out=cells)

    @cached_property
    def _bounds(self) -> tuple[Floats, Floats]:
        """The limits, made finite so that an infinite value is always outside them."""
        return np.maximum(self.lower, -_LARGEST), np.minimum(self.upper, _LARGEST)

    def outside(self, block: Block, which: Ints | None = None) -> Bools:
        which = self._each_column if which is None else which
        cells = block < self._bounds[0][which]
        cells |= block > self._bounds[1][which]
        return cells

    def crossed(self, values: Floats, which: Ints) -> Floats:
        """The limit that each of these values is outside of."""
        return np.where(values < self.lower[which], self.lower[which], self.upper[which])

    def judge(self, batch: Batch) -> Judged:
        which, found = self.which_rules(batch), []
        # Whole columns at a time, which a long batch gives without a copy.
        for run in column_runs((len(self.judges), len(batch))):
            block = batch.numbers(self.judges[run])
            cells = np.flatnonzero(self.outside(block, which[run]))
            found.append((cells + run.start * len(batch), block.ravel()[cells]))
        cells, value = map(np.concatenate, zip(*found, strict=True))
        column = cells // max(len(batch), 1)
        row = cells - column * len(batch)
        order = np.argsort(row, kind="stable")
        row, column, value = row[order], column[order], value[order]
        own = which[column, row] if which.shape[1] > 1 else which[column, 0]
        limit, score = self.crossed(value, own), self.distances(value, own)
        return Judged(Findings.of_cells(row, column, Kind.COLUMN, value, self.typical[own], limit, score))

    def scores(self, batch: Batch) -> Floats:
        which, scores = self.which_rules(batch), np.zeros(len(batch))
        for run in column_runs((len(self.judges), len(batch))):
            np.fmax(scores, np.fmax.reduce(self.distances(batch.numbers(self.judges[run]), which[run])), out=scores)
        return scores

    def cell_scores(self, batch: Batch) -> Block:
        block, which = batch.numbers(self.judges), self.which_rules(batch)
        return np.copysign(self.distances(block, which), block - self._rates[0][which])

    def explain(self, batch: Batch, findings: Findings) -> Explained:
        which = np.broadcast_to(self.which_rules(batch), (len(self.judges), len(batch)))
        own = which[findings.column, np.arange(len(batch))]
        # Many findings share each sentence.
        cases, case_of = np.unique(2 * own + (findings.value > findings.limit), return_inverse=True)
        sentences = []
        for column, is_above in ((self.columns[case // 2], case % 2) for case in cases.tolist()):
            side, limit = ("above the upper", column.upper) if is_above else ("below the lower", column.lower)
            sentences.append(f"{side} limit of {beside(limit, column.expected)} ({column.rule})")
        reasons = np.array(sentences, object)[case_of]
        return Explained(findings, np.where(np.isinf(findings.value), "an infinite value", reasons))

    def rules(self) -> list[ColumnRule]:
        return self.columns

    def expected(self, batch: Batch, column: int) -> Floats:
        return np.broadcast_to(self.typical[self.which_rules(batch)[column]], len(batch))

    @property
    def too_few(self) -> list[bool]:
        return [column.skipped == TOO_FEW_VALUES for column in self.columns]

    def completed_by(self, whole: Self) -> Self:
        if not any(self.too_few):
            return self
        why = "too few values in this group, so the whole table's limits"
        pairs = zip(self.columns, whole.columns, self.too_few, strict=True)
        columns = [other._replace(why=why) if too_few else own for own, other, too_few in pairs]
        return replace(self, columns=columns, centre=np.where(self.too_few, whole.centre, self.centre))

    def validate(self) -> None:
        if not len(self.columns) == len(self.centre) == len(self.judges):
            raise ValueError("the limits do not match the columns")
        if not (self.lower <= self.upper).all():
            raise ValueError("a lower limit is above its upper limit")


@dataclass(frozen=True, kw_only=True)
class LimitsOfGroups(Limits):
    """The limits of the whole table and then of each group, as one check, which needs no loop over the groups."""

    by: LabelColumn
    # The place of each group's limits; the whole table's are first.
    numbers: dict[str, int]

    @classmethod
    def of(cls, by: LabelColumn, whole: Limits, groups: dict[str, Limits]) -> "LimitsOfGroups":
        every = [whole, *groups.values()]
        return cls(
            judges=whole.judges,
            by=by,
            cut_off=whole.cut_off,
            columns=[column for own in every for column in own.columns],
            centre=np.concatenate([own.centre for own in every]),
            numbers={name: number for number, name in enumerate(groups, 1)},
        )

    def which_rules(self, batch: Batch) -> Ints:
        codes, names = batch.labels[self.by]
        numbers = np.array([self.numbers.get(name, 0) for name in names], np.int64)
        return numbers[codes] * len(self.judges) + self._each_column
