"""A lower and an upper limit for each column: the fitted form of every per-column rule."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar, Self, TypeAlias

import numpy as np

from farout._arrays import Array, Block, Bools, Floats, Ints
from farout._checks.base import ColumnRule, Fit
from farout._findings.findings import NO_FINDINGS, Findings, Kind, Verdict
from farout._wording import beside

Places: TypeAlias = Ints | tuple[slice, None]

_IN_ORDER = np.s_[:, None]
_LARGEST = np.finfo(np.float64).max


@dataclass
class Limits(Fit):
    explains_from_rows: ClassVar[bool] = False
    columns: list[ColumnRule]
    # Scores are 0 here and `cut_off` on a limit.
    centre: Floats
    cut_off: float = 1.0
    notes: list[str] = field(default_factory=list)

    @classmethod
    def side_by_side(cls, groups: list["Limits"]) -> "Limits":
        """The columns of one group after another. Methods then take `places`: which of them each cell is judged by."""
        columns = [column for group in groups for column in group.columns]
        return cls(columns, np.concatenate([group.centre for group in groups]), groups[0].cut_off)

    def part(self, columns: slice) -> "Limits":
        return Limits(self.columns[columns], self.centre[columns], self.cut_off)

    def fall_back(self, whole: Self) -> None:
        """Before any use, since the arrays below are made once."""
        why = "too few values in this group, so the whole table's limits"
        for place, column in enumerate(self.columns):
            if column.too_few:
                self.columns[place], self.centre[place] = whole.columns[place]._replace(why=why), whole.centre[place]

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
    def _rates(self) -> tuple[Floats, Floats, Floats | None]:
        """The centre, and the score per unit above it and, where that differs, below it."""
        # Limits edited in a model file may no longer hold the centre.
        centre = np.clip(np.nan_to_num(self.centre), self.lower, self.upper)
        reach = np.array([self.upper - centre, centre - self.lower])
        # A rate of 0 or infinity would turn some scores into NaN.
        up, down = self.cut_off / np.where(np.isinf(reach), 1e300, np.maximum(reach, 1e-300))
        return centre, up, None if (np.abs(up - down) <= 1e-12 * up).all() else -down

    def distances(self, cells: Block, places: Places = _IN_ORDER) -> Block:
        """Each cell's score, without its sign."""
        centre, up, down = self._rates
        cells = cells - centre[places]
        if down is None:
            np.abs(cells, out=cells)
            return np.multiply(cells, up[places], out=cells)
        below = cells * down[places]
        cells *= up[places]
        return np.maximum(cells, below, out=cells)

    def cell_scores(self, block: Block, places: Places = _IN_ORDER) -> Block:
        return np.copysign(self.distances(block, places), block - self._rates[0][places])

    @cached_property
    def bounds(self) -> tuple[Floats, Floats]:
        """The limits, made finite so that an infinite value is always outside them."""
        return np.maximum(self.lower, -_LARGEST), np.minimum(self.upper, _LARGEST)

    def narrowed(self, share: float) -> list[tuple[float, float]]:
        """Each column's limits, at this share of their distance from its centre."""
        low, high = (share * bound + (1 - share) * self._rates[0] for bound in self.bounds)
        return list(zip(low.tolist(), high.tolist(), strict=True))

    def outside(self, block: Block, places: Places = _IN_ORDER) -> Bools:
        cells = block < self.bounds[0][places]
        cells |= block > self.bounds[1][places]
        return cells

    def scores(self, block: Block, places: Places = _IN_ORDER) -> Floats:
        return np.fmax.reduce(self.distances(block, places), axis=0, initial=0.0)

    def cells_outside(self, block: Block, places: Places = _IN_ORDER) -> tuple[Ints, Ints, Floats]:
        """Their rows, the columns that judge them, and their values."""
        column, row = np.divmod(np.flatnonzero(self.outside(block, places)), max(block.shape[1], 1))
        return row, places[column, row] if isinstance(places, np.ndarray) else column, block[column, row]

    def crossed(self, column: Ints, value: Floats) -> Floats:
        """The limit that each of these values is outside of."""
        return np.where(value < self.lower[column], self.lower[column], self.upper[column])

    def findings_at(self, row: Ints, column: Ints, value: Floats) -> Findings:
        """For cells outside their limits, given column by column."""
        if not len(row):
            return NO_FINDINGS
        order = np.argsort(row, kind="stable")
        row, column, value = row[order], column[order], value[order]
        limit, kind = self.crossed(column, value), np.full(len(row), Kind.COLUMN, np.int8)
        return Findings(row, column, kind, value, self.typical[column], limit, self.distances(value, column))

    def judge(self, block: Block, places: Places = _IN_ORDER) -> Verdict:
        return Verdict(self.scores(block, places), self.findings_at(*self.cells_outside(block, places)))

    def explain(self, rows: Block, findings: Findings, names: list[str]) -> tuple[Findings, Array]:
        cases = 3 * findings.column + np.where(np.isinf(findings.value), 2, findings.value > findings.limit)
        reasons = np.empty(3 * len(self.columns), object)
        for case in np.flatnonzero(np.bincount(cases)):
            column = self.columns[case // 3]
            side, limit = [("below the lower", column.lower), ("above the upper", column.upper), ("", 0)][case % 3]
            sentence = f"{side} limit of {beside(limit, column.expected)} ({column.rule})"
            reasons[case] = sentence if side else "an infinite value"
        return findings, reasons[cases]

    def rules(self) -> list[ColumnRule]:
        return self.columns

    def expected(self, rows: Block, columns: Ints) -> Floats:
        return self.typical[columns]

    def check(self, width: int) -> None:
        if len(self.columns) != width or self.centre.shape != (width,):
            raise ValueError("the limits do not match the columns")
        if not (self.lower <= self.upper).all():
            raise ValueError("a lower limit is above its upper limit")
