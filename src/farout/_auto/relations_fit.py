"""Finding the relations among columns, and measuring the band around each."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from farout._arrays import Block, Floats, Ints
from farout._auto.bands import measure_bands
from farout._auto.partners import choose_partners
from farout._auto.regression import Regressions, regress
from farout._auto.relations import GRID, Features, Prediction, Relations
from farout._stats.data import ArrayData, chained, count_true, present
from farout._stats.ordered import at_ranks, sort_columns
from farout._stats.tails import tail_limits

LEAST_ROWS = 25
# The share of a column's variance that its partners must explain.
_LEAST_FIT = 0.45
# In the target's robust standard deviations: the least break that counts as a rule, where the tails were
# overruled, and where breaks are common.
_FLOOR, _CAPPED_FLOOR, _HABIT_FLOOR = 0.25, 0.5, 1.5
_HABIT_SHARE, _FEW_SHARE, _FEW_ROWS = 0.005, 0.0005, 6
_LEAST_REACH = 3
# Logs win a near tie: they show a value that is too small by a factor.
_LOG_PREFERENCE = 0.05
_FIT_ROWS, _FIT_CELLS, _LEAST_FIT_ROWS = 10_000, 200_000, 1_500


def fit_relations(bulk: Block, width: int, targets: Ints, chance: float) -> Relations | None:
    """`bulk` is a sample, without the cells that are out on their own, of tables of this width side by side.

    `chance` is shared by all the relations of a table.
    """
    if width < 2 or not len(targets) or bulk.shape[1] < LEAST_ROWS:
        return None
    wanted = min(max(_FIT_CELLS // width, _LEAST_FIT_ROWS), _FIT_ROWS)
    fitted_on = np.ascontiguousarray(bulk[:, :: -(-bulk.shape[1] // wanted)])
    features = Features.of(sort_columns(fitted_on))
    fits = _best_fits(features, fitted_on, width, targets)
    if not len(fits.target):
        return None
    relations = _unmeasured(features, fits)
    found = relations.predict(fitted_on)
    span, bias, spread = measure_bands(found.expected, _residuals(found))
    tables = relations.columns // width
    return _with_reach(
        replace(relations, span=span, bias=bias, spread=spread), bulk, chance / np.bincount(tables)[tables]
    )


def _with_reach(relations: Relations, bulk: Block, chance: Floats) -> Relations:
    """Settle how far from its prediction a value may lie."""
    whole, partial, wide = _standardised_residuals(relations, bulk)
    ordered = sort_columns(whole, in_place=True)
    tails, count = tail_limits(ordered, chance), present(ordered)
    # Errors of all sizes look like a heavy tail and would excuse each other, so the few that are plainly far count.
    plainly_far, reach = (
        3 + 0.75 * np.log(bulk.shape[1]),
        np.column_stack([-tails.lower, tails.upper]).clip(_LEAST_REACH),
    )
    cap = np.fmax(_short_of_a_few(ordered), plainly_far)
    # Rows that lack a partner may be a kind of their own.
    partial_cap = np.zeros(len(count))
    if len(partial.row):
        others = np.full(ordered.shape, np.nan)
        others[partial.relation, partial.row] = partial.residual
        partial_cap = _short_of_a_few(sort_columns(others, in_place=True)).max(axis=1)
        far = count_true(others > plainly_far) + count_true(others < -plainly_far)
        relations.widening[far > np.maximum(0.1 * present(others), _FEW_ROWS), 1:] = np.nan
    floor = np.where((cap < reach).any(axis=1), _CAPPED_FLOOR, _FLOOR)
    relations = replace(
        relations, reach=np.minimum(reach, cap), floor=floor, partial_reach=np.fmax(partial_cap, plainly_far)
    )
    # A relation that many rows break is a habit, not a law, and only a gross break of it counts.
    doubtful = wide.row[np.abs(wide.residual) > 0.999 * relations.reach.min(axis=1)[wide.relation]]
    breaks = count_true(relations.scores(relations.predict(bulk[:, np.flatnonzero(np.bincount(doubtful))])) > 1)
    habit = breaks > np.maximum(_HABIT_SHARE * count, 2 * _FEW_ROWS)
    return replace(relations, floor=np.where(habit, _HABIT_FLOOR, floor))


class _Cells(NamedTuple):
    relation: Ints
    row: Ints
    residual: Floats


def _standardised_residuals(relations: Relations, bulk: Block) -> tuple[Block, _Cells, _Cells]:
    """In spreads: the residuals with every partner known, those without, and those of both that may be breaks."""
    whole = np.empty((len(relations.target), bulk.shape[1]))

    def fill(block: Block, start: int) -> list[list[_Cells]]:
        found = relations.predict(block)
        own = np.subtract(found.actual, found.expected, out=whole[:, start : start + block.shape[1]])
        own /= found.spread
        wide = np.divmod(np.flatnonzero(np.abs(own) > 0.999 * _LEAST_REACH), block.shape[1])
        listed = [_Cells(relation, row + start, own[relation, row]) for relation, row in (found.partial, wide)]
        own[found.partial] = np.nan
        return [listed]

    kinds = zip(*ArrayData(bulk).fold(fill, chained), strict=True)
    partial, wide = (_Cells._make(map(np.concatenate, zip(*parts, strict=True))) for parts in kinds)
    return whole, partial, wide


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


def _best_fits(features: Features, bulk: Block, width: int, targets: Ints) -> Regressions:
    """For each predictable target, in order, the better of its fits on plain and on logged features."""
    total, tables = len(bulk), targets // width
    with_logs = np.bincount(tables, features.is_log(total + targets))[tables] > 0
    candidates = np.concatenate([targets, total + targets[with_logs]])
    # The logs are further tables of the same width.
    values = features(bulk, np.arange(total * (1 + with_logs.any())))
    fits = regress(values, choose_partners(values, width, candidates, 0.7 * _LEAST_FIT))
    fits = fits.where(1 - (fits.spread[:, 0] / fits.spread[:, -1]) ** 2 >= _LEAST_FIT)
    # The typical residual in the column's own units, which makes the two scales comparable.
    miss = np.log((fits.robust_spread + fits.spread[:, 0]) * features.scaling.scale[fits.target])
    columns, logged = fits.target % total, features.is_log(fits.target)
    logs = np.log(np.abs(bulk[columns[logged]]) + features.shift[columns[logged], None])
    miss[logged] += np.nansum(logs, axis=1) / present(logs)
    order = np.lexsort([miss - _LOG_PREFERENCE * (fits.target >= total), columns])
    return fits.where(order[(np.diff(columns[order], prepend=-1) > 0) & (miss[order] < np.inf)])


def _unmeasured(features: Features, fits: Regressions) -> Relations:
    """With a band of spread 1."""
    telling = fits.spread <= np.sqrt(1 - 0.7 * _LEAST_FIT) * fits.spread[:, -1:]
    ones = np.ones((len(fits.target), GRID))
    return Relations(
        features,
        fits.target,
        fits.partners,
        fits.coefficients,
        widening=np.where(telling, np.maximum(fits.spread**2 - fits.spread[:, :1] ** 2, 0), np.nan),
        span=ones[:, :2] * [-1e9, 1e9],
        bias=0 * ones,
        spread=ones,
        reach=ones[:, :2],
        floor=ones[:, 0],
        partial_reach=ones[:, 0],
    )
