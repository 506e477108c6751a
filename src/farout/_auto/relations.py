"""Predicting columns from each other, with a band of acceptable residuals around each prediction.

A relation is linear either in the columns as they are or in their logs, whichever fits better. Both versions of every
column are stacked as "features": feature c is column c, and feature width + c is its log where it has one.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from farout import _tuning as tuning
from farout._arrays import Block, Bools, Floats, Ints
from farout._stats.data import present
from farout._stats.ordered import at_ranks
from farout._stats.scaling import Scaling, robust_scaling


class Prediction(NamedTuple):
    """Shape (relations, rows), on each target's feature scale. NaN where a relation has nothing to go on."""

    actual: Block
    expected: Block
    spread: Block
    # The (relation, row) places predicted without some partner.
    partial: tuple[Ints, Ints]


@dataclass(frozen=True)
class Features:
    # What is added before taking each column's log; NaN for a column that has none.
    shift: Floats
    # -1 for a column of negative values.
    sign: Floats
    scaling: Scaling

    @classmethod
    def of(cls, ordered: Block) -> "Features":
        count = present(ordered)
        low, high = at_ranks(ordered, (count - 1)[:, None] * np.array([0.0, 1.0])).T
        sign = np.where(high <= 0, -1.0, 1.0)
        smallest = np.where(ordered * sign[:, None] > 0, np.abs(ordered), np.inf).min(axis=1)
        one_sign = ((low >= 0) | (high <= 0)) & (smallest < np.inf)
        shift = np.where(one_sign, np.where((low == 0) | (high == 0), smallest, 0), np.nan)
        unscaled = cls(shift, sign, Scaling(np.empty(0), np.empty(0)))
        return replace(unscaled, scaling=robust_scaling(unscaled._unscaled(ordered, np.arange(2 * len(ordered)))))

    def __call__(self, block: Block, wanted: Ints) -> Block:
        values = self._unscaled(block, wanted)
        return self.scaling[wanted](values, out=values)

    def _unscaled(self, block: Block, wanted: Ints) -> Block:
        columns = wanted % len(block)
        values = block[columns]
        logged = self.is_log(wanted)
        sign, shift = self.sign[columns[logged], None], self.shift[columns[logged], None]
        # A value of the wrong sign gets the lowest log there is.
        values[logged] = sign * np.log(np.maximum(sign * values[logged] + shift, 1e-300))
        return values

    def is_log(self, features: Ints) -> Bools:
        return (features >= len(self.shift)) & ~np.isnan(self.shift[features % len(self.shift)])

    def restore(self, values: Floats, features: Ints) -> Floats:
        """Back to the data's own units. `features` broadcasts against `values`."""
        plain = values * self.scaling.scale[features] + self.scaling.centre[features]
        columns = features % len(self.shift)
        sign = self.sign[columns]
        return np.where(self.is_log(features), sign * (np.exp(sign * plain) - self.shift[columns]), plain)


@dataclass(frozen=True)
class Relations:
    """Arrays have one row per relation."""

    features: Features
    target: Ints
    # Shape (relations, MOST_PARTNERS); unused places repeat the first partner, with a slope of 0.
    partners: Ints
    # By pattern of missing partners: as in Regressions, and the variance added (NaN if too little is left).
    coefficients: Floats
    widening: Floats
    # The warped range of predictions, and on a grid over it the residuals' median and spread.
    span: Floats
    bias: Floats
    spread: Floats
    # How many spreads below and above the prediction a value may lie, and the least distance that counts.
    reach: Floats
    floor: Floats
    # The reach on either side for rows that lack a partner.
    partial_reach: Floats

    @property
    def columns(self) -> Ints:
        return self.target % len(self.features.shift)

    @cached_property
    def _used(self) -> tuple[Ints, Ints]:
        wanted, where = np.unique(np.column_stack([self.target, self.partners]), return_inverse=True)
        return wanted, where.reshape(len(self.target), -1)

    def check(self, width: int) -> None:
        amount, most, grid = len(self.target), tuning.MOST_PARTNERS, tuning.BAND_GRID
        shapes = [a.shape for a in (self.partners, self.widening, self.span, self.bias, self.spread, self.reach)]
        wanted = [(amount, n) for n in (most, 1 << most, 2, grid, grid, 2)]
        if shapes != wanted or len(self.features.shift) != width or self._used[0].max() >= 2 * width:
            raise ValueError("the relations are inconsistent")

    def predict(self, block: Block) -> Prediction:
        wanted, where = self._used
        values = self.features(block, wanted)
        expected, term = np.repeat(self.coefficients[:, 0, :1], block.shape[1], axis=1), None
        for place in np.flatnonzero(self.coefficients[:, 0, 1:].any(axis=0)):
            term = values.take(where[:, 1 + place], axis=0, out=term, mode="clip")
            term *= self.coefficients[:, 0, 1 + place, None]
            expected += term
        partial = relation, row = np.divmod(np.flatnonzero(np.isnan(expected)), max(block.shape[1], 1))
        known = values[where[relation, 1:], row[:, None]]
        pattern = _pattern(np.isnan(known))
        chosen, added = self.coefficients[relation, pattern], self.widening[relation, pattern]
        from_known = chosen[:, 0] + np.nansum(chosen[:, 1:] * known, axis=1)
        expected[partial] = np.where(np.isnan(added), np.nan, from_known)
        cells = self._grid_cells(expected)
        spread = self.spread.take(cells)
        expected += self.bias.take(cells, out=term, mode="clip")
        spread[partial] = np.sqrt(spread[partial] ** 2 + added)
        expected.clip(*self._possible, out=expected)
        return Prediction(values[where[:, 0]], expected, spread, partial)

    def _grid_cells(self, expected: Block) -> Ints:
        """Flat positions in `bias` and `spread`."""
        spot = warped(expected)
        spot -= self.span[:, :1]
        spot *= (tuning.BAND_GRID - 1) / (self.span[:, 1:] - self.span[:, :1])
        spot += 0.5
        cells = np.fmin(np.fmax(spot, 0, out=spot), tuning.BAND_GRID - 1, out=spot).astype(np.int64)
        cells += tuning.BAND_GRID * np.arange(len(spot))[:, None]
        return cells

    @cached_property
    def _possible(self) -> tuple[Floats, Floats]:
        """A column of one sign is never predicted to have the other."""
        zero = self.features(np.zeros((len(self.features.shift), 1)), self.target)
        side = np.where(np.isnan(self.features.shift), 0, self.features.sign)[self.columns, None]
        return np.where(side > 0, zero, -np.inf), np.where(side < 0, zero, np.inf)

    def allowance(self, found: Prediction) -> Block:
        """How far each value may lie from its prediction, on the side where it does."""
        reach = np.where(found.actual < found.expected, self.reach[:, :1], self.reach[:, 1:])
        reach[found.partial] = np.maximum(reach[found.partial], self.partial_reach[found.partial[0]])
        reach *= found.spread
        return np.maximum(reach, self.floor[:, None], out=reach)

    def scores(self, found: Prediction) -> Block:
        """1 on the edge of the band."""
        scores = found.actual - found.expected
        scores /= self.allowance(found)
        return np.abs(scores, out=scores)

    def band(self, block: Block, *, partial: bool = True) -> Floats:
        """The prediction and the band's edges in the data's own units, shape (3, relations, rows)."""
        found = self.predict(block)
        if not partial:
            found.expected[found.partial] = np.nan
        below, above = (self.allowance(found._replace(actual=found.expected + side)) for side in (-1, 1))
        return np.array([self.restore(found.expected + shift) for shift in (0, -below, above)])

    def restore(self, values: Block) -> Block:
        return self.features.restore(values, self.target[:, None])

    def partner_columns(self, relation: int, unusable: Bools) -> list[int]:
        """Those that matter when these columns are left out, the strongest first."""
        columns = self.partners[relation] % len(unusable)
        slopes = np.abs(self.coefficients[relation, _pattern(unusable[columns]), 1:])
        slopes = slopes if slopes.any() else np.abs(self.coefficients[relation, 0, 1:])
        return [int(columns[i]) for i in np.argsort(-slopes) if slopes[i] > tuning.NAMED_SLOPE * slopes.max()]


def _pattern(missing: Bools) -> Ints:
    """The number whose bit i is set if partner i, along the last axis, is missing."""
    return np.packbits(missing, axis=-1, bitorder="little")[..., 0].astype(np.int64)


def warped(values: Floats) -> Floats:
    """The scale on which the grid is even, so that a long tail does not crowd the bulk into one cell."""
    roots = np.abs(values)
    return np.copysign(np.sqrt(roots, out=roots), values, out=roots)
