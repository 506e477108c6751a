"""Predicting columns from their context, with a band of acceptable residuals around each prediction.

A relation is linear in its partners. Those are features of other columns, or terms, which are numbered after the
features. It reads rows as `Surroundings` lays them out.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from farout import _tuning as tuning
from farout._arrays import Block, Bools, Floats, Ints
from farout._auto.features import Features
from farout._auto.terms import FittedTerm, GroupLevel


class Prediction(NamedTuple):
    """Shape (relations, rows), on each target's feature scale. NaN where a relation has nothing to go on."""

    actual: Block
    expected: Block
    spread: Block
    # The (relation, row) places predicted without some partner.
    partial: tuple[Ints, Ints]


@dataclass(frozen=True)
class Relations:
    """Arrays have one row per relation. Where a column has two, the last is its own and the other a second opinion."""

    features: Features
    terms: list[FittedTerm]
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
    # The spread that the rounding of the target's values alone gives, in their own units.
    rounding: Floats
    # The least and the most that is predicted, in the target's own units. Shape (relations, 2).
    bounds: Floats
    # As in Recipe.
    slack: Floats

    @property
    def columns(self) -> Ints:
        return self.target % self.features.width

    @cached_property
    def own(self) -> dict[int, int]:
        """By column, its own relation."""
        return {column: relation for relation, column in enumerate(self.columns.tolist())}

    @cached_property
    def _used(self) -> tuple[Ints, Ints]:
        wanted, where = np.unique(np.column_stack([self.target, self.partners]), return_inverse=True)
        return wanted, where.reshape(len(self.target), -1)

    @cached_property
    def owners(self) -> list[int]:
        """The relation that uses each term."""
        first = 2 * self.features.width
        return [int((self.partners == first + term).any(axis=1).argmax()) for term in range(len(self.terms))]

    def term(self, partner: int) -> FittedTerm | None:
        first = 2 * self.features.width
        return self.terms[partner - first] if partner >= first else None

    def grouped_columns(self) -> set[int]:
        """Those that are judged within groups."""
        owners = [owner for owner, term in zip(self.owners, self.terms, strict=True) if isinstance(term, GroupLevel)]
        return {int(self.columns[owner]) for owner in owners if np.isfinite(self.slack[owner])}

    def lines(self, partner: int) -> list[int]:
        """Those that a partner reads."""
        return term.lines.tolist() if (term := self.term(partner)) else [partner % self.features.width]

    @cached_property
    def members(self) -> list[list[int]]:
        """For each relation, the judged columns that take part in it."""
        own = np.column_stack([self.target, self.partners]).tolist()
        lines = ({line for partner in partners for line in self.lines(partner)} for partners in own)
        return [sorted(line for line in own if line < self.features.width) for own in lines]

    def check(self, width: int) -> None:
        amount, most, grid = len(self.target), tuning.MOST_PARTNERS, tuning.BAND_GRID
        shapes = [a.shape for a in (self.partners, self.widening, self.span, self.bias, self.spread, self.reach)]
        wanted = [(amount, n) for n in (most, 1 << most, 2, grid, grid, 2)]
        if shapes != wanted or self.features.width != width or self._used[0].max() >= 2 * width + len(self.terms):
            raise ValueError("the relations are inconsistent")

    def predict(self, block: Block) -> Prediction:
        wanted, where = self._used
        terms = [term(block, self.features) for term in self.terms]
        values = self.features(block, wanted[: len(wanted) - len(terms)])
        values = np.vstack([values, *(term.value for term in terms)]) if terms else values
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
        for owner, own in zip(self.owners, terms, strict=True):
            spread[owner] *= own.spread
        # A tight group is no surer of a step between its neighbours, so roughness comes after.
        for owner, own in zip(self.owners, terms, strict=True):
            if np.ndim(own.roughness):
                spread[owner] = np.fmax(np.hypot(spread[owner], tuning.ROUGHNESS * own.roughness), spread[owner])
        spread[partial] = np.sqrt(spread[partial] ** 2 + added)
        expected.clip(*self._possible, out=expected)
        if (rounded := np.flatnonzero(self.rounding)).size:
            per_unit = self.features.slopes(expected[rounded], self.target[rounded])
            spread[rounded] = np.maximum(spread[rounded], self.rounding[rounded, None] * per_unit)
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
        """The bounds as features. A column of one sign is never predicted to have the other."""
        side = np.where(np.isnan(self.features.shift), 0, self.features.sign)[self.columns, None]
        bounds = self.bounds.clip(np.where(side > 0, 0, -np.inf), np.where(side < 0, 0, np.inf))
        low, high = self.features.convert(bounds, self.target).T
        return low[:, None], high[:, None]

    def within(self, limits: Floats) -> "Relations":
        """Never predicting past these limits of each column, so that a value at its limit is not asked for more."""
        return replace(self, bounds=limits[self.columns])

    def allowance(self, found: Prediction) -> Block:
        """How far each value may lie from its prediction, on the side where it does."""
        reach = np.where(found.actual < found.expected, self.reach[:, :1], self.reach[:, 1:])
        reach[found.partial] = np.maximum(reach[found.partial], self.partial_reach[found.partial[0]])
        for second in np.flatnonzero(self.slack > 1):
            # Where the column's own relation has nothing to go on, even a witness judges.
            stands_in = np.isnan(found.expected[self.own[int(self.columns[second])]])
            reach[second] *= np.where(stands_in, tuning.SECOND_OPINION_SLACK, self.slack[second])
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

    def usual_band(self, typical: Floats) -> Block:
        """The edges of each band where it predicts its column's typical value. Shape (2, relations)."""
        expected = self.features.convert(typical[self.columns, None], self.target)
        reach = np.maximum(
            self.slack[:, None] * self.reach * self.spread.take(self._grid_cells(expected)), self.floor[:, None]
        )
        return self.restore(expected + reach * [-1, 1]).T

    def restore(self, values: Block) -> Block:
        return self.features.restore(values, self.target[:, None])

    def named_partners(self, relation: int, row: Floats | None = None) -> list[int]:
        """Those that matter, in general or for one row's known cells. The strongest are first."""
        partners = self.partners[relation].tolist()
        slopes = np.abs(self.coefficients[relation, 0, 1:])
        if row is not None:
            missing = [np.isnan(self._value(partner, row)) for partner in partners]
            slopes = np.abs(self.coefficients[relation, _pattern(np.array(missing)), 1:])
        return [partners[i] for i in np.argsort(-slopes) if slopes[i] > tuning.NAMED_SLOPE * slopes.max()]

    def _value(self, partner: int, row: Floats) -> float:
        term = self.term(partner)
        return float(term(row[:, None], self.features).value[0] if term else row[partner % self.features.width])


def _pattern(missing: Bools) -> Ints:
    """The number whose bit i is set if partner i, along the last axis, is missing."""
    return np.packbits(missing, axis=-1, bitorder="little")[..., 0].astype(np.int64)


def warped(values: Floats) -> Floats:
    """The scale on which the grid is even, so that a long tail does not crowd the bulk into one cell."""
    roots = np.abs(values)
    return np.copysign(np.sqrt(roots, out=roots), values, out=roots)
