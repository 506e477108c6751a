"""Robust linear fits of many columns at once, each on its own few partners."""

from typing import NamedTuple

import numpy as np

from farout import _tuning as tuning
from farout._arrays import Array, Block, Bools, Floats, Ints, column_runs
from farout._auto.partners import Partners
from farout._stats.data import count_true
from farout._stats.normal import MAD_TO_SD

# What is added to a diagonal so that partners which repeat each other still give a solvable system: a fixed amount, or
# a share of the entry where that is so large that the fixed amount would be lost in rounding.
_RIDGE, _RIDGE_SHARE = 1e-10, 1e-14


class Regressions(NamedTuple):
    """A row for each target, with a fit for each pattern of missing partners: bit i is set if partner i is missing."""

    target: Ints
    partners: Ints
    # Shape (targets, patterns, 1 + MOST_PARTNERS): the intercept, then a slope for each partner.
    coefficients: Floats
    # The residual standard deviation of each pattern.
    spread: Floats


def regress(block: Block, chosen: Partners) -> tuple[Regressions, Ints]:
    """Least squares on the complete rows that the fit itself does not reject. Also, the targets that had enough."""
    most = int(chosen.amount.max(initial=1))
    members, used = np.column_stack([chosen.target, chosen.columns[:, :most]]), np.arange(most) < chosen.amount[:, None]
    complete = ~np.isnan(block)[members].any(axis=1)
    enough = np.flatnonzero(count_true(complete) >= tuning.ROWS_PER_PARTNER * chosen.amount)
    moments = np.empty((len(enough), most + 2, most + 2))
    for run in column_runs((len(enough), (most + 2) * block.shape[1])):
        some = enough[run]
        values = np.ones((len(some), most + 2, block.shape[1]))
        values[:, :-1] = block[members[some]]
        values[:, 1:-1][~used[some]] = 0
        values.swapaxes(1, 2)[~complete[some]] = 0
        moments[run] = _robust_moments(values, complete[some])
    return Regressions(chosen.target[enough], chosen.columns[enough], *_by_pattern(moments)), enough


def _robust_moments(values: Floats, complete: Bools) -> Floats:
    """`values` holds the target, its partners and ones, shape (targets, columns, rows), with 0 in incomplete rows."""
    count = count_true(complete)
    cells, padding = _evenly_spread(complete, count)
    ridge = _RIDGE * count[:, None, None]
    slack, middle = tuning.REJECT_SDS * (1 + tuning.REJECT_ROWS / count[:, None]), cells.shape[1] // 2
    weights: Array = np.ones(complete.shape)
    for round_ in range(tuning.SOFT_ROUNDS + tuning.HARD_ROUNDS):
        moments = (values * weights[:, None]) @ values.swapaxes(1, 2)
        slopes = _solve(moments[:, 1:, 1:], moments[:, 1:, :1], ridge)
        residuals = np.abs(values[:, 0] - (slopes.swapaxes(1, 2) @ values[:, 1:])[:, 0])
        spread = MAD_TO_SD * np.partition(residuals.take(cells) + padding, middle)[:, middle, None] + 1e-9
        if round_ < tuning.SOFT_ROUNDS:
            weights = 1 / (1 + (residuals / (tuning.CAUCHY_SDS * spread)) ** 2)
        else:
            weights = np.where(residuals <= slack * spread, 1.0, 0.0)
    moments = (values * weights[:, None]) @ values.swapaxes(1, 2)
    return moments / moments[:, -1:, -1:]


def _solve(matrices: Floats, right_sides: Floats, least_ridge: Array | float) -> Array:
    ridge = np.maximum(least_ridge, _RIDGE_SHARE * np.abs(matrices)) * np.eye(matrices.shape[-1])
    return np.linalg.solve(matrices + ridge, right_sides)


def _evenly_spread(complete: Bools, count: Ints) -> tuple[Ints, Floats]:
    """The flat positions of some complete rows of each target, and infinities that pad them without moving a median."""
    step = np.maximum(count // tuning.SPREAD_ROWS, 1)[:, None]
    size = -(-count[:, None] // step)
    places = np.arange(size.max())
    cells = np.flatnonzero(complete)[(np.cumsum(count) - count)[:, None] + np.minimum(places, size - 1) * step]
    return cells, np.where(places < size, 0, np.where(places - size < len(places) // 2 - size // 2, -np.inf, np.inf))


def _by_pattern(moments: Floats) -> tuple[Floats, Floats]:
    """The coefficients and the spreads of `Regressions`."""
    mean, most = moments[:, -1, :-1], moments.shape[1] - 2
    covariance = moments[:, :-1, :-1] - mean[:, :, None] * mean[:, None, :]
    known = (np.arange(1 << most)[:, None] >> np.arange(most)) & 1 == 0
    among = np.where(known[:, :, None] & known[:, None, :], covariance[:, None, 1:, 1:], np.eye(most))
    shared = covariance[:, None, 0, 1:]
    slopes = _solve(among, np.where(known, shared, 0)[..., None], _RIDGE)[..., 0]
    variances = np.maximum(covariance[:, :1, 0] - np.vecdot(slopes, shared), 1e-12)
    coefficients = np.zeros((*variances.shape, 1 + tuning.MOST_PARTNERS))
    coefficients[..., 0], coefficients[..., 1 : 1 + most] = mean[:, :1] - np.vecdot(slopes, mean[:, None, 1:]), slopes
    patterns = np.arange(1 << tuning.MOST_PARTNERS) % len(known)
    return coefficients[:, patterns], np.sqrt(variances[:, patterns])
