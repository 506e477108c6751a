"""Choosing the few columns that predict each other column."""

from typing import NamedTuple

import numpy as np

from farout import _tuning as tuning
from farout._arrays import Block, Bools, Floats, Ints, spans
from farout._stats.correlation import from_sums, pair_sums

_WIDEST_MATRIX, _TARGETS_AT_ONCE = 600, 128


class Partners(NamedTuple):
    target: Ints
    # Shape (targets, MOST_PARTNERS); places past `amount` repeat the first partner.
    columns: Ints
    amount: Ints


def _correlations(block: Floats, other: Floats) -> tuple[Floats, Floats]:
    """And the rows behind each. They are 0 where those are too few."""
    sums = pair_sums(block, other)
    found = from_sums(sums)
    return np.where((sums[0] >= tuning.ROWS_PER_PARTNER) & ~np.isnan(found), found, 0), sums[0]


def _shortlist(strength: Floats, pairs: Floats, own: Ints) -> tuple[Ints, Bools]:
    """For each target, its `own` place and then its strongest candidates, and whether each shares enough rows."""
    each, size = np.arange(len(own)), min(tuning.CANDIDATES + 1, strength.shape[1])
    strength = np.where(pairs >= tuning.CANDIDATE_OVERLAP * pairs[each, own, None], strength, -1)
    strength[each, own] = np.inf
    members = np.argpartition(-strength, size - 1, axis=1)[:, :size]
    members = members[each[:, None], np.argsort(-strength[each[:, None], members], axis=1, kind="stable")]
    return members, strength[each[:, None], members] >= 0


def choose_partners(block: Block, targets: Ints) -> Partners:
    """For the targets that other columns of a roughly standardised block predict."""
    width, rows = block.shape
    if width > _WIDEST_MATRIX:
        # The whole matrix would take memory in the square of the width.
        parts = [_choose_for_few(block, targets[a:b]) for a, b in spans(0, len(targets), _TARGETS_AT_ONCE)]
        return Partners._make(map(np.concatenate, zip(*parts, strict=True)))
    matrix, pairs = _correlations(block, block)
    np.fill_diagonal(matrix, 1)
    strength = np.abs(matrix)
    if rows > tuning.PARTIAL_ROWS_PER_COLUMN * width and width > tuning.CANDIDATES + 1:
        # Partial correlations find partners that matter only together, such as the two sides of a ratio.
        variances, axes = np.linalg.eigh(matrix)
        precision = axes / (variances.clip(0) + tuning.PARTIAL_RIDGE) @ axes.T
        scale = np.sqrt(np.outer(precision.diagonal(), precision.diagonal()))
        strength = np.maximum(strength, tuning.PARTIAL_WEIGHT * np.abs(precision) / scale)
    members, active = _shortlist(strength[targets], pairs[targets], targets)
    local = matrix[members[:, :, None], members[:, None, :]]
    return _eliminate(members, active, local, pairs[targets[:, None], members])


def _choose_for_few(block: Block, targets: Ints) -> Partners:
    matrix, pairs = _correlations(block[targets], block)
    members, active = _shortlist(np.abs(matrix), pairs, targets)
    local, pairs = _correlations(chosen := block[members], chosen)
    np.einsum("tii->ti", local)[:] = 1
    return _eliminate(members, active, local, pairs[:, 0])


def _eliminate(members: Ints, active: Bools, local: Floats, pairs: Floats) -> Partners:
    """Cut each shortlist down. `local` holds its correlations, and `pairs` the rows shared with its target."""
    size, own = members.shape[1], pairs[:, 0]
    local = np.where(active[:, :, None] & active[:, None, :], local, np.eye(size))
    # Pairwise estimates need not be positive definite.
    local += np.eye(size) * (1e-8 + 2 * np.maximum(-np.linalg.eigvalsh(local)[:, :1, None], 0))
    precision, each = np.linalg.inv(local), np.arange(len(members))
    most = np.minimum(own // tuning.ROWS_PER_PARTNER, tuning.MOST_PARTNERS)
    alone = np.where(pairs >= tuning.CLOSE_OVERLAP * own[:, None], np.abs(local[:, 0]), 0)
    alone[:, 0] = 0
    place = np.argsort(np.argsort(-alone, axis=1), axis=1)
    kept = (alone > tuning.CLOSE_CORRELATION) & (place < np.minimum(most, tuning.CLOSE_PARTNERS)[:, None])
    for _ in range(size - 1):
        # Backward elimination: drop the partner whose loss raises the residual variance least.
        gain = precision[:, 0] ** 2 / (precision[:, :1, 0] * np.einsum("tii->ti", precision))
        gain[~active | kept], gain[:, 0] = np.inf, np.inf
        weakest = gain.argmin(axis=1)
        weak = gain[each, weakest] < np.maximum(tuning.LEAST_GAIN, tuning.CHANCE_GAIN / own)
        if not (drop := np.flatnonzero(weak | (active.sum(axis=1) - 1 > most))).size:
            break
        column, pivot = precision[drop, :, weakest[drop]], precision[drop, weakest[drop], weakest[drop]]
        precision[drop] -= column[:, :, None] * column[:, None, :] / pivot[:, None, None]
        active[drop, weakest[drop]] = False
    amount = active[:, 1:].sum(axis=1)
    found = np.flatnonzero((1 - 1 / precision[:, 0, 0] >= tuning.ROUGH_FIT) & (amount > 0))
    ranked = np.take_along_axis(members[:, 1:], np.argsort(~active[:, 1:], axis=1, kind="stable"), axis=1)
    places = np.arange(tuning.MOST_PARTNERS)
    places = np.where(places < amount[found, None], places, 0)
    return Partners(members[found, 0], ranked[found[:, None], places], amount[found])
