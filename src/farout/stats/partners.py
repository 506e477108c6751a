"""Choosing the few columns that predict each other column, and fitting that prediction robustly."""

from dataclasses import dataclass

import numpy as np

from farout.arrays import Block, Bools, Floats, Ints
from farout.stats.correlation import from_sums, pair_sums
from farout.stats.normal import MAD_TO_SD

MOST_PARTNERS = 4
_CANDIDATES = 10
_ROWS_PER_PARTNER = 20
# A partner must cut the residual variance by this share, and by more than chance would.
_LEAST_GAIN = 0.04
_CHANCE_GAIN = 12
_CLOSE = 0.65
_REJECT_SDS = 4.0
_RIDGE = 1e-10


def _correlations(block: Block) -> tuple[Floats, Floats]:
    """Pairwise-complete correlations of roughly standardised columns, and the rows behind each."""
    sums = pair_sums(block)
    found = np.where(sums[0] >= _ROWS_PER_PARTNER, np.nan_to_num(from_sums(sums)), 0)
    np.fill_diagonal(found, 1)
    return found, sums[0]


def choose_partners(block: Block, targets: Ints, least_fit: float) -> dict[int, Ints]:
    """For each target that its partners explain to `least_fit` (as R squared), those partners."""
    matrix, pairs = _correlations(block)
    width, own = len(block), np.diag(pairs)[targets]
    # Partial correlations find partners that matter only together, such as the two sides of a ratio.
    strength = np.abs(matrix)
    if block.shape[1] > 5 * width and width > _CANDIDATES + 1:
        variances, axes = np.linalg.eigh(matrix)
        precision = axes / (variances.clip(0) + 0.01) @ axes.T
        strength = np.maximum(strength, 1.5 * np.abs(precision) / np.sqrt(np.outer(*[np.diag(precision)] * 2)))
    strength = np.where(pairs[targets] >= 0.5 * own[:, None], strength[targets], -1)
    strength[np.arange(len(targets)), targets] = np.inf
    size = min(_CANDIDATES + 1, width)
    members = np.argpartition(-strength, size - 1, axis=1)[:, :size]
    members = np.take_along_axis(members, np.argsort(-np.take_along_axis(strength, members, 1), 1, kind="stable"), 1)
    active = np.take_along_axis(strength, members, axis=1) >= 0

    local = matrix[members[:, :, None], members[:, None, :]]
    local = np.where(active[:, :, None] & active[:, None, :], local, np.eye(size))
    # Pairwise estimates need not be positive definite.
    local += np.eye(size) * (1e-8 + 2 * np.maximum(-np.linalg.eigvalsh(local)[:, :1, None], 0))
    precision, each = np.linalg.inv(local), np.arange(len(targets))
    most = np.minimum(own // _ROWS_PER_PARTNER, MOST_PARTNERS)
    # The two closest partners stay even if redundant: they stand in where another is missing, and settle blame.
    alone = np.abs(local[:, 0]) * (np.arange(size) > 0) * (pairs[targets[:, None], members] >= 0.9 * own[:, None])
    place = np.argsort(np.argsort(-alone, axis=1), axis=1)
    kept = (alone > _CLOSE) & (place < np.minimum(most, 2)[:, None])
    for _ in range(size - 1):
        # Backward elimination: drop the partner whose loss raises the residual variance least.
        gain = precision[:, 0] ** 2 / (precision[:, :1, 0] * np.einsum("tii->ti", precision))
        gain[~active | kept], gain[:, 0] = np.inf, np.inf
        weakest = gain.argmin(axis=1)
        weak = gain[each, weakest] < np.maximum(_LEAST_GAIN, _CHANCE_GAIN / own)
        drop = np.flatnonzero(weak | (active.sum(axis=1) - 1 > most))
        column = precision[drop, :, weakest[drop]]
        precision[drop] -= (
            column[:, :, None] * column[:, None, :] / precision[drop, weakest[drop], weakest[drop], None, None]
        )
        active[drop, weakest[drop]] = False
    explained = 1 - 1 / precision[:, 0, 0]
    return {
        int(targets[t]): members[t, active[t]][1:]
        for t in np.flatnonzero((explained >= least_fit) & active[:, 1:].any(axis=1))
    }


@dataclass(frozen=True)
class Regression:
    """One fit for every pattern of missing partners. Bit i of a pattern is set when partner i is missing."""

    # Shape (patterns, 1 + partners): the intercept, then a slope for each partner.
    coefficients: Floats
    # The residual standard deviation of each pattern.
    spread: Floats
    # The residuals' robust standard deviation, with all partners known.
    robust_spread: float


def regress(target: Floats, partners: Block) -> Regression | None:
    """Least squares on the complete rows that the fit itself does not reject. None if too few are complete."""
    values = np.vstack([target, partners])
    values = values.compress(~np.isnan(values).any(axis=0), axis=1)
    if values.shape[1] < _ROWS_PER_PARTNER * len(partners):
        return None
    values = np.vstack([values, np.ones(values.shape[1])])
    weights, ridge = np.ones(values.shape[1]), _RIDGE * values.shape[1] * np.eye(len(partners) + 1)
    # Two soft rounds pull the fit towards the bulk; the hard ones leave clean normal data with plain least squares.
    for hard in (False, False, True, True):
        moments = (values * weights) @ values.T
        residuals = np.abs(values[0] - np.linalg.solve(moments[1:, 1:] + ridge, moments[1:, 0]) @ values[1:])
        some = residuals[:: len(residuals) // 500 or 1]
        spread = MAD_TO_SD * float(np.partition(some, len(some) // 2)[len(some) // 2]) + 1e-9
        slack = _REJECT_SDS * (1 + 10 / len(residuals))
        weights = (residuals <= slack * spread) * 1.0 if hard else 1 / (1 + (residuals / (2.4 * spread)) ** 2)
    moments = (values * weights) @ values.T / weights.sum()
    mean = moments[-1, :-1]
    covariance = moments[:-1, :-1] - np.outer(mean, mean)
    known = _known_partners(len(partners))
    among = np.where(known[:, :, None] & known[:, None, :], covariance[1:, 1:], np.eye(len(partners)))
    slopes = np.linalg.solve(among + _RIDGE * np.eye(len(partners)), (covariance[0, 1:] * known)[:, :, None])[:, :, 0]
    variances = np.maximum(covariance[0, 0] - slopes @ covariance[0, 1:], 1e-12)
    return Regression(np.column_stack([mean[0] - slopes @ mean[1:], slopes]), np.sqrt(variances), spread)


def _known_partners(amount: int) -> Bools:
    return (np.arange(1 << amount)[:, None] >> np.arange(amount)) & 1 == 0
