"""Finding the relations among columns, and measuring the band around each."""

from dataclasses import replace

import numpy as np

from farout import _tuning as tuning
from farout._arrays import Block, Bools, Floats, Ints
from farout._auto.bands import measure_bands
from farout._auto.partners import Partners, choose_partners
from farout._auto.regression import Regressions, regress
from farout._auto.relations import Features, Relations
from farout._stats.data import ArrayData, count_true, present
from farout._stats.ordered import at_ranks, sort_columns
from farout._stats.tails import tail_limits


def fit_relations(bulk: Block, targets: Ints, chance: float) -> Relations | None:
    """`bulk` is a sample without the cells that are out on their own. All the relations share `chance`."""
    width, rows = bulk.shape
    if width < 2 or not len(targets) or rows < tuning.LEAST_RELATION_ROWS:
        return None
    wanted = min(max(tuning.FIT_CELLS // width, tuning.LEAST_FIT_ROWS), tuning.MOST_FIT_ROWS)
    fitted_on = np.ascontiguousarray(bulk[:, :: -(-rows // wanted)])
    features = Features.of(sort_columns(fitted_on))
    fits = _best_fits(features, fitted_on, targets)
    if not len(fits.target):
        return None
    relations = _with_bands(_unmeasured(features, fits), fitted_on)
    return _with_reach(relations, bulk, chance / len(fits.target))


def _with_bands(relations: Relations, rows: Block) -> Relations:
    """Measure how the residuals' centre and spread change along the prediction."""
    found = relations.predict(rows)
    residuals = found.actual - found.expected
    residuals[found.partial] = np.nan
    span, bias, spread = measure_bands(found.expected, residuals)
    return replace(relations, span=span, bias=bias, spread=spread)


def _with_reach(relations: Relations, bulk: Block, chance: float) -> Relations:
    """Settle how far from its prediction a value may lie."""
    residuals, is_partial = _standardised_residuals(relations, bulk)
    far = tuning.FAR_SPREADS + tuning.FAR_SPREADS_PER_LOG * np.log(bulk.shape[1])

    # Rows that lack a partner get a reach of their own, and are not judged at all if many of them are far.
    partial = sort_columns(np.where(is_partial, residuals, np.nan), in_place=True)
    partial_reach = np.fmax(_short_of_a_few(partial).max(axis=1), far)
    most_far = np.maximum(tuning.PARTIAL_BREAKS_SHARE * present(partial), tuning.FEW_BREAKS)
    relations.widening[count_true(partial > far) + count_true(partial < -far) > most_far, 1:] = np.nan
    # It is as large as the sample.
    del partial

    residuals[is_partial] = np.nan
    ordered = sort_columns(residuals, in_place=True)
    tails = tail_limits(ordered, chance)
    reach = np.column_stack([-tails.lower, tails.upper]).clip(tuning.LEAST_REACH)
    # The few residuals that are plainly far count, whatever the tail rule says.
    cap = np.fmax(_short_of_a_few(ordered), far)
    floor = np.where((cap < reach).any(axis=1), tuning.LEAST_CAPPED_BREAK, tuning.LEAST_BREAK)
    relations = replace(relations, reach=np.minimum(reach, cap), floor=floor, partial_reach=partial_reach)

    breaks = ArrayData(bulk).fold(
        lambda block, _: count_true(relations.scores(relations.predict(block)) > 1), lambda parts: np.sum(parts, axis=0)
    )
    often_broken = breaks > np.maximum(tuning.COMMON_BREAKS_SHARE * present(ordered), tuning.COMMON_BREAKS)
    return replace(relations, floor=np.where(often_broken, tuning.LEAST_COMMON_BREAK, floor))


def _standardised_residuals(relations: Relations, bulk: Block) -> tuple[Block, Bools]:
    """The residuals in spreads, and which of them were predicted without some partner."""
    residuals = np.empty((len(relations.target), bulk.shape[1]))
    is_partial = np.zeros(residuals.shape, bool)

    def fill(block: Block, start: int) -> None:
        found, rows = relations.predict(block), slice(start, start + block.shape[1])
        residuals[:, rows] = (found.actual - found.expected) / found.spread
        is_partial[:, rows][found.partial] = True

    ArrayData(bulk).fold(fill, lambda _: None)
    return residuals, is_partial


def _short_of_a_few(ordered: Block) -> Floats:
    """The distances below and above 0 that only a few residuals exceed, shape (relations, 2)."""
    count = present(ordered)
    few = np.minimum(np.maximum(tuning.FEW_BREAKS_SHARE * count, tuning.FEW_BREAKS), count // 2).astype(np.int64)
    # Slightly wider, so that rounding cannot flag the residual that sets the distance.
    return at_ranks(ordered, np.column_stack([few, count - 1 - few])) * [-1.001, 1.001]


def _best_fits(features: Features, bulk: Block, targets: Ints) -> Regressions:
    """For each predictable target, in order, the better of its fits on plain and on logged features."""
    width = len(bulk)
    values = features(bulk, np.arange(width))
    chosen = choose_partners(values, targets)
    if features.is_log(width + targets).any():
        values = np.vstack([values, features(bulk, width + np.arange(width))])
        target, partners, amount = choose_partners(values[width:], targets)
        on_logs = Partners(width + target, width + partners, amount)
        chosen = Partners._make(map(np.concatenate, zip(chosen, on_logs, strict=True)))
    fits = regress(values, chosen)
    fits = fits.where(1 - (fits.spread[:, 0] / fits.spread[:, -1]) ** 2 >= tuning.LEAST_FIT)
    # The typical residual in the column's own units, which makes the two scales comparable.
    miss = np.log((fits.robust_spread + fits.spread[:, 0]) * features.scaling.scale[fits.target])
    columns, logged = fits.target % width, features.is_log(fits.target)
    logs = np.log(np.abs(bulk[columns[logged]]) + features.shift[columns[logged], None])
    miss[logged] += np.nansum(logs, axis=1) / present(logs)
    order = np.lexsort([np.where(fits.target >= width, miss - tuning.LOG_PREFERENCE, miss), columns])
    return fits.where(order[(np.diff(columns[order], prepend=-1) > 0) & (miss[order] < np.inf)])


def _unmeasured(features: Features, fits: Regressions) -> Relations:
    """With a band of spread 1."""
    predictive = fits.spread <= np.sqrt(1 - tuning.ROUGH_FIT) * fits.spread[:, -1:]
    ones = np.ones((len(fits.target), tuning.BAND_GRID))
    return Relations(
        features,
        fits.target,
        fits.partners,
        fits.coefficients,
        widening=np.where(predictive, np.maximum(fits.spread**2 - fits.spread[:, :1] ** 2, 0), np.nan),
        span=ones[:, :2] * [-1e9, 1e9],
        bias=np.zeros_like(ones),
        spread=ones,
        reach=ones[:, :2],
        floor=ones[:, 0],
        partial_reach=ones[:, 0],
    )
