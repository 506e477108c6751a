"""A lower and an upper limit for each column: the fitted form of every per-column rule."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar

import numpy as np

from farout.arrays import Array, Block, Floats, Ints
from farout.methods.base import ColumnRule, Fit
from farout.methods.findings import NO_FINDINGS, Findings, Kind, Verdict
from farout.stats.sweeps import beyond
from farout.wording import beside

_LARGEST = np.finfo(np.float64).max


@dataclass
class Limits(Fit):
    explains_from_rows: ClassVar[bool] = False
    columns: list[ColumnRule]
    # Scores are 0 here and `cut_off` on a limit.
    centre: Floats
    cut_off: float = 1.0
    notes: list[str] = field(default_factory=list)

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
        up, down = self.cut_off / np.clip([self.upper - centre, centre - self.lower], 1e-300, 1e300)[:, :, None]
        return centre[:, None], up, None if (np.abs(up - down) <= 1e-12 * up).all() else -down

    def distances(self, block: Block) -> Block:
        """Each cell's score, without its sign."""
        centre, up, down = self._rates
        cells = block - centre
        if down is None:
            np.abs(cells, out=cells)
            return np.multiply(cells, up, out=cells)
        below = cells * down
        cells *= up
        return np.maximum(cells, below, out=cells)

    def cell_scores(self, block: Block) -> Block:
        return np.copysign(self.distances(block), block - self._rates[0])

    @cached_property
    def bounds(self) -> tuple[Floats, Floats]:
        """The limits, made finite so that an infinite value is always outside them."""
        return np.maximum(self.lower, -_LARGEST), np.minimum(self.upper, _LARGEST)

    def outside(self, block: Block) -> Array:
        cells = np.zeros(block.shape, bool)
        cells.ravel()[beyond(block, *self.bounds)] = True
        return cells

    def scores(self, block: Block) -> Floats:
        return np.fmax.reduce(self.distances(block), axis=0, initial=0.0)

    def findings_at(self, row: Ints, column: Ints, value: Floats) -> Findings:
        """For cells outside their limits, given column by column."""
        order = np.argsort(row, kind="stable")
        row, column = row[order], column[order]
        value, (centre, up, down) = value[order], self._rates
        below, kind = value < self.lower[column], np.full(len(row), Kind.COLUMN, np.int8)
        score = np.abs(value - centre[column, 0]) * (
            up[column, 0] if down is None else np.where(value < centre[column, 0], -down[column, 0], up[column, 0])
        )
        return Findings(
            row,
            column,
            kind,
            value,
            self.typical[column],
            np.where(below, self.lower[column], self.upper[column]),
            score,
        )

    def judge(self, block: Block) -> Verdict:
        cells = beyond(block, *self.bounds)
        column, row = np.divmod(cells, max(block.shape[1], 1))
        return Verdict(
            self.scores(block), self.findings_at(row, column, block[column, row]) if cells.size else NO_FINDINGS
        )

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
