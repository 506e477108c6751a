"""Choosing the few columns that predict each other column."""

from typing import NamedTuple

import numpy as np

from farout.arrays import Block, Floats, Ints
from farout.stats.correlation import from_sums, pair_sums

MOST_PARTNERS = 4
_CANDIDATES = 10
ROWS_PER_PARTNER = 20
# A partner must cut the residual variance by this share, and by more than chance would.
_LEAST_GAIN = 0.04
_CHANCE_GAIN = 12
_CLOSE = 0.65


class Partners(NamedTuple):
    target: Ints
    # Shape (targets, MOST_PARTNERS); places past `amount` repeat the first partner.
    columns: Ints
    amount: Ints


def _correlations(block: Block, width: int) -> tuple[Floats, Floats, Floats]:
    """Between each column and those of its table: the correlation, the rows behind it, and its promise as a partner."""
    sums = pair_sums(block.reshape(-1, width, block.shape[1]))
    matrix, each = np.where(sums[0] >= ROWS_PER_PARTNER, np.nan_to_num(from_sums(sums)), 0), np.arange(width)
    matrix[:, each, each] = 1
    strength = np.abs(matrix)
    if block.shape[1] > 5 * width and width > _CANDIDATES + 1:
        # Partial correlations find partners that matter only together, such as the two sides of a ratio.
        variances, axes = np.linalg.eigh(matrix)
        precision = axes / (variances.clip(0) + 0.01)[:, None] @ axes.mT
        own = precision[:, each, each]
        strength = np.maximum(strength, 1.5 * np.abs(precision) / np.sqrt(own[:, :, None] * own[:, None]))
    return matrix.reshape(-1, width), sums[0].reshape(-1, width), strength.reshape(-1, width)


def choose_partners(block: Block, width: int, targets: Ints, least_fit: float) -> Partners:
    """For the targets that their partners explain to `least_fit` (as R squared).

    The block holds tables of this width side by side, roughly standardised. Partners come from a target's own table.
    """
    matrix, pairs, strength = _correlations(block, width)
    first, own = (targets - targets % width)[:, None], pairs[targets, targets % width]
    strength = np.where(pairs[targets] >= 0.5 * own[:, None], strength[targets], -1)
    strength[np.arange(len(targets)), targets % width] = np.inf
    size = min(_CANDIDATES + 1, width)
    members = np.argpartition(-strength, size - 1, axis=1)[:, :size]
    members = np.take_along_axis(members, np.argsort(-np.take_along_axis(strength, members, 1), 1, kind="stable"), 1)
    active = np.take_along_axis(strength, members, axis=1) >= 0

    local = matrix[(first + members)[:, :, None], members[:, None, :]]
    local = np.where(active[:, :, None] & active[:, None, :], local, np.eye(size))
    # Pairwise estimates need not be positive definite.
    local += np.eye(size) * (1e-8 + 2 * np.maximum(-np.linalg.eigvalsh(local)[:, :1, None], 0))
    precision, each = np.linalg.inv(local), np.arange(len(targets))
    most = np.minimum(own // ROWS_PER_PARTNER, MOST_PARTNERS)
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
        if not (drop := np.flatnonzero(weak | (active.sum(axis=1) - 1 > most))).size:
            break
        column = precision[drop, :, weakest[drop]]
        precision[drop] -= (
            column[:, :, None] * column[:, None, :] / precision[drop, weakest[drop], weakest[drop], None, None]
        )
        active[drop, weakest[drop]] = False
    amount = active[:, 1:].sum(axis=1)
    found = np.flatnonzero((1 - 1 / precision[:, 0, 0] >= least_fit) & (amount > 0))
    ranked = np.take_along_axis((first + members)[:, 1:], np.argsort(~active[:, 1:], axis=1, kind="stable"), axis=1)
    places = np.arange(MOST_PARTNERS) * (np.arange(MOST_PARTNERS) < amount[found, None])
    return Partners(targets[found], ranked[found[:, None], places], amount[found])
