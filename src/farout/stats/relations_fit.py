"""Finding the relations among columns, and measuring the band around each."""

from dataclasses import replace

import numpy as np

from farout.arrays import Block, Floats, Ints
from farout.stats.data import count_true, present
from farout.stats.normal import MAD_TO_SD
from farout.stats.partners import MOST_PARTNERS, Regression, choose_partners, regress
from farout.stats.quantiles import at_ranks, sort_columns
from farout.stats.relations import GRID, Features, Prediction, Relations, warped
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
_ROWS_PER_BIN = 50
_MOST_BINS = 12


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
    target, grid = np.array([fit[0] for fit in fits]), np.ones((amount, GRID))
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
    low, high = warped(expected[order[[0, -1]]])
    span = np.array([low, max(high, low + 1e-6)])
    grid, centres = np.linspace(span[0], span[1], GRID), expected[binned[:, binned.shape[1] // 2]]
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
