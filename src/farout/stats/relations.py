"""Predicting columns from each other, with a band of acceptable residuals around each prediction.

A relation is linear either in the columns as they are or in their logs, whichever fits better. Both versions of every
column are stacked as "features": feature c is column c, and feature width + c is its log where it has one.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from farout.arrays import Block, Bools, Floats, Ints
from farout.stats.data import count_true, present
from farout.stats.normal import MAD_TO_SD
from farout.stats.partners import MOST_PARTNERS, Regression, choose_partners, regress
from farout.stats.quantiles import at_ranks, sort_columns
from farout.stats.scaling import Scaling, robust_scaling
from farout.stats.tails import tail_limits

LEAST_ROWS = 25
# The share of a column's variance that its partners must explain.
_LEAST_FIT = 0.45
# In the target's robust standard deviations: the least break that counts as a rule, where the tails were
# overruled, and where breaks are common.
_FLOOR, _CAPPED_FLOOR, _HABIT_FLOOR = 0.25, 0.5, 1.5
_HABIT_SHARE, _FEW_SHARE, _FEW_ROWS = 0.005, 0.0005, 6
# Logs win a near tie: they show a value that is too small by a factor.
_LOG_PREFERENCE = 0.05
_FIT_ROWS, _FIT_CELLS, _LEAST_FIT_ROWS = 10_000, 200_000, 1_500
_GRID = 128
_ROWS_PER_BIN = 50
_MOST_BINS = 12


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
        positive = np.where(ordered * sign[:, None] > 0, np.abs(ordered), np.inf).min(axis=1)
        shift = np.where(
            ((low >= 0) | (high <= 0)) & (positive < np.inf), positive * ((low == 0) | (high == 0)), np.nan
        )
        plain = cls(shift, sign, Scaling(np.zeros(2 * len(ordered)), np.ones(2 * len(ordered))))
        return replace(plain, scaling=robust_scaling(plain(ordered)))

    def __call__(self, block: Block, wanted: Ints | None = None) -> Block:
        wanted = np.arange(2 * len(block)) if wanted is None else wanted
        columns = wanted % len(block)
        values = block[columns]
        for row in np.flatnonzero(self.is_log(wanted)):
            sign, shift = self.sign[columns[row]], self.shift[columns[row]]
            # A value of the wrong sign is as far out as a log can say.
            values[row] = sign * np.log(np.maximum(sign * values[row] + shift, 1e-300))
        return Scaling(self.scaling.centre[wanted], self.scaling.scale[wanted])(values)

    def is_log(self, features: Ints) -> Bools:
        return (features >= len(self.shift)) & ~np.isnan(self.shift[features % len(self.shift)])

    def restore(self, values: Floats, features: Ints) -> Floats:
        """Back to the data's own units. `features` broadcasts against `values`."""
        plain, columns = (
            values * self.scaling.scale[features] + self.scaling.centre[features],
            features % len(self.shift),
        )
        sign = self.sign[columns]
        return np.where(self.is_log(features), sign * (np.exp(sign * plain) - self.shift[columns]), plain)


@dataclass(frozen=True)
class Relations:
    """Arrays have one row per relation."""

    features: Features
    target: Ints
    # Shape (relations, MOST_PARTNERS); unused places repeat the first partner, with a slope of 0.
    partners: Ints
    # By pattern of missing partners: as in Regression, and the variance added (NaN if too little is left).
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
        amount = len(self.target)
        shapes = [a.shape for a in (self.partners, self.widening, self.span, self.bias, self.spread, self.reach)]
        wanted = [(amount, n) for n in (MOST_PARTNERS, 1 << MOST_PARTNERS, 2, _GRID, _GRID, 2)]
        if shapes != wanted or len(self.features.shift) != width or self._used[0].max() >= 2 * width:
            raise ValueError("the relations are inconsistent")

    def predict(self, block: Block) -> Prediction:
        wanted, where = self._used
        values = self.features(block, wanted)
        expected = np.repeat(self.coefficients[:, 0, :1], block.shape[1], axis=1)
        for place in range(MOST_PARTNERS):
            if (slopes := self.coefficients[:, 0, 1 + place, None]).any():
                expected += slopes * values[where[:, 1 + place]]
        relation, row = np.divmod(np.flatnonzero(np.isnan(expected)), max(block.shape[1], 1))
        known = values[where[relation, 1:], row[:, None]]
        pattern = np.isnan(known) @ (1 << np.arange(MOST_PARTNERS))
        chosen = self.coefficients[relation, pattern]
        expected[relation, row] = chosen[:, 0] + np.nansum(chosen[:, 1:] * known, axis=1)

        place = (_warped(expected) - self.span[:, :1]) * ((_GRID - 1) / np.diff(self.span))
        cells = np.clip(place + 0.5, 0, _GRID - 1).astype(np.intp) + _GRID * np.arange(len(place))[:, None]
        spread = self.spread.take(cells)
        expected += self.bias.take(cells)
        added = self.widening[relation, pattern]
        spread[relation, row] = np.sqrt(spread[relation, row] ** 2 + added)
        np.clip(expected, *self._possible, out=expected)
        expected[relation, row] += 0 * added
        return Prediction(values[where[:, 0]], expected, spread, (relation, row))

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
        return np.maximum(reach * found.spread, self.floor[:, None])

    def scores(self, found: Prediction) -> Block:
        """1 on the edge of the band."""
        return np.abs(found.actual - found.expected) / self.allowance(found)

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
        slopes = np.abs(self.coefficients[relation, unusable[columns] @ (1 << np.arange(MOST_PARTNERS)), 1:])
        slopes = slopes if slopes.any() else np.abs(self.coefficients[relation, 0, 1:])
        return [int(columns[i]) for i in np.argsort(-slopes) if slopes[i] > 0.05 * slopes.max()]


def _warped(values: Floats) -> Floats:
    """The scale on which the grid is even, so that a long tail does not crowd the bulk into one cell."""
    return np.copysign(np.sqrt(np.abs(values)), values)


def fit_relations(bulk: Block, targets: Ints, chance: float) -> Relations | None:
    """`bulk` is a sample without the cells that are out on their own; `chance` is shared by all relations."""
    width = len(bulk)
    if width < 2 or not len(targets) or bulk.shape[1] < LEAST_ROWS:
        return None
    fitted_on = np.ascontiguousarray(
        bulk[:, :: -(-bulk.shape[1] // int(np.clip(_FIT_CELLS // width, _LEAST_FIT_ROWS, _FIT_ROWS)))]
    )
    features = Features.of(sort_columns(fitted_on))
    fits = _best_fits(features, fitted_on, targets)
    if not fits:
        return None
    relations = _assembled(features, fits)
    found = relations.predict(fitted_on)
    span, bias, spread = map(np.array, zip(*map(_band, found.expected, _residuals(found)), strict=True))
    relations = replace(relations, span=span, bias=bias, spread=spread)

    found = relations.predict(bulk)
    ordered = sort_columns(_residuals(found) / found.spread)
    tails, count = tail_limits(ordered, chance / len(fits)), present(ordered)
    # Errors of all sizes look like a heavy tail and would excuse each other, so the few that are plainly far count.
    plainly_far, reach = 3 + 0.75 * np.log(bulk.shape[1]), np.column_stack([-tails.lower, tails.upper]).clip(3)
    cap = np.fmax(_short_of_a_few(ordered), plainly_far)
    # Rows that lack a partner may be a kind of their own.
    partial = np.full(ordered.shape, np.nan)
    partial[found.partial] = (found.actual - found.expected)[found.partial] / found.spread[found.partial]
    partial_cap = np.zeros(len(fits))
    if len(found.partial[0]):
        partial_cap = _short_of_a_few(sort_columns(partial)).max(axis=1)
        astray = count_true(np.abs(partial) > plainly_far) > np.maximum(0.1 * present(partial), _FEW_ROWS)
        relations.widening[astray, 1:] = np.nan
    floor = np.where((cap < reach).any(axis=1), _CAPPED_FLOOR, _FLOOR)
    relations = replace(
        relations, reach=np.minimum(reach, cap), floor=floor, partial_reach=np.fmax(partial_cap, plainly_far)
    )
    # A relation that many rows break is a habit, not a law, and only a gross break of it counts.
    habit = count_true(relations.scores(found) > 1) > np.maximum(_HABIT_SHARE * count, 2 * _FEW_ROWS)
    return replace(relations, floor=np.where(habit, _HABIT_FLOOR, floor))


def _short_of_a_few(ordered: Block) -> Floats:
    """The distances below and above 0 that only a few residuals exceed, shape (relations, 2)."""
    count = present(ordered)
    few = np.minimum(np.maximum(_FEW_SHARE * count, _FEW_ROWS), count // 2).astype(np.int64)
    return at_ranks(ordered, np.column_stack([few, count - 1 - few])) * [-1.001, 1.001]


def _residuals(found: Prediction) -> Block:
    """Only of the rows with all partners known."""
    residuals = found.actual - found.expected
    residuals[found.partial] = np.nan
    return residuals


def _best_fits(features: Features, bulk: Block, targets: Ints) -> list[tuple[int, Ints, Regression]]:
    """For each predictable target: its feature, its partners' features and the fit, plain or on logs."""
    width, values = len(bulk), features(bulk)
    best: dict[int, tuple[float, tuple[int, Ints, Regression]]] = {}
    for offset in (0, width) if features.is_log(width + targets).any() else (0,):
        space = values[offset : offset + width]
        for column, partners in choose_partners(space, targets, 0.7 * _LEAST_FIT).items():
            fit = regress(space[column], space[partners])
            if fit is None or 1 - (fit.spread[0] / fit.spread[-1]) ** 2 < _LEAST_FIT:
                continue
            # The typical residual in the column's own units, which makes the two scales comparable.
            miss = np.log((fit.robust_spread + fit.spread[0]) * features.scaling.scale[offset + column])
            if features.is_log(np.array(offset + column)):
                miss += np.nanmean(np.log(np.abs(bulk[column]) + features.shift[column]))
            if miss < best.get(column, (np.inf,))[0] + _LOG_PREFERENCE:
                best[column] = float(miss), (offset + column, offset + partners, fit)
    return [best[column][1] for column in sorted(best)]


def _assembled(features: Features, fits: list[tuple[int, Ints, Regression]]) -> Relations:
    """Stack the fits, with a band of spread 1 that is yet to be measured."""
    amount, patterns = len(fits), np.arange(1 << MOST_PARTNERS)
    partners = np.empty((amount, MOST_PARTNERS), np.int64)
    coefficients, widening = np.zeros((amount, len(patterns), 1 + MOST_PARTNERS)), np.empty((amount, len(patterns)))
    for i, (_, own, fit) in enumerate(fits):
        partners[i], partners[i, : len(own)] = own[0], own
        coefficients[i, :, : 1 + len(own)] = fit.coefficients[patterns % len(fit.spread)]
        telling = fit.spread <= np.sqrt(1 - 0.7 * _LEAST_FIT) * fit.spread[-1]
        widening[i] = np.where(telling, np.maximum(fit.spread**2 - fit.spread[0] ** 2, 0), np.nan)[
            patterns % len(fit.spread)
        ]
    target, grid = np.array([fit[0] for fit in fits]), np.ones((amount, _GRID))
    span = np.tile([-1e9, 1e9], (amount, 1))
    return Relations(
        features,
        target,
        partners,
        coefficients,
        widening,
        span,
        0 * grid,
        grid,
        grid[:, :2],
        grid[:, 0],
        grid[:, 0],
    )


def _band(expected: Floats, residuals: Floats) -> tuple[Floats, Floats, Floats]:
    """Follow the residuals' level and spread along the prediction, in bins of equal size."""
    whole = np.flatnonzero(~np.isnan(residuals))
    order = whole[np.argsort(expected[whole])]
    bins = int(np.clip(len(order) // _ROWS_PER_BIN, 1, _MOST_BINS))
    binned = order[np.linspace(0, len(order) - 1, len(order) // bins * bins).astype(np.int64)].reshape(bins, -1)
    bias, spread = _level_and_spread(residuals[binned])
    overall_bias, overall_spread = _level_and_spread(residuals[binned].reshape(1, -1)[:, :: binned.size // 1_000 or 1])
    # The bins' own figures are noisy, so they count only where they differ by more than chance.
    if not (np.abs(np.log(spread / overall_spread)) * np.sqrt(binned.shape[1])).max() > 2.5:
        spread[:] = overall_spread
    if not (np.abs(bias - overall_bias) / spread * np.sqrt(binned.shape[1])).max() > 4:
        bias[:] = overall_bias
    if bins > 3:
        spread[1:-1] = np.sqrt(np.convolve(spread**2, [0.25, 0.5, 0.25], "valid"))
    spread = np.maximum(spread, max(0.3 * float(np.median(spread)), 1e-6))
    low, high = _warped(expected[order[[0, -1]]])
    span = np.array([low, max(high, low + 1e-6)])
    grid, centres = np.linspace(*span, _GRID), expected[binned[:, binned.shape[1] // 2]]
    grid *= np.abs(grid)
    band = np.interp(grid, centres, spread)
    # A spread that grows towards an end keeps growing past the last bin.
    for end in (0, -1) if bins > 1 else ():
        inner = bins // 2 - (end == -1 and bins % 2 == 0)
        rate = (spread[end] - spread[inner]) / (centres[end] - centres[inner])
        if spread[end] > spread[inner] and np.isfinite(rate):
            band += np.maximum(rate * (grid - centres[end]), 0)
    return span, np.interp(grid, centres, bias), band


def _level_and_spread(bins: Block) -> tuple[Floats, Floats]:
    level = np.partition(bins, bins.shape[1] // 2, axis=1)[:, bins.shape[1] // 2]
    apart = np.abs(bins - level[:, None])
    # A clipped mean is steadier than the median, and does not vanish where most residuals do.
    middle, outer = np.sort(apart, axis=1)[:, [6 * bins.shape[1] // 10, 9 * bins.shape[1] // 10], None].swapaxes(0, 1)
    return level, 1.25 * np.minimum(apart, np.maximum(3 * MAD_TO_SD * middle, outer)).mean(axis=1)
