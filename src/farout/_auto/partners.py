"""Choosing the few columns that predict each other column."""

from typing import NamedTuple

import numpy as np

from farout._arrays import Block, Bools, Floats, Ints, places_by_key, spans
from farout._stats.correlation import from_sums, pair_sums

MOST_PARTNERS = 4
_CANDIDATES = 10
ROWS_PER_PARTNER = 20
# A partner must cut the residual variance by this share, and by more than chance would.
_LEAST_GAIN = 0.04
_CHANCE_GAIN = 12
_CLOSE = 0.65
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
    return np.where((sums[0] >= ROWS_PER_PARTNER) & ~np.isnan(found), found, 0), sums[0]


def _shortlist(strength: Floats, pairs: Floats, own: Ints) -> tuple[Ints, Bools]:
    """For each target, its `own` place and then its strongest candidates, and whether each shares enough rows."""
    each, size = np.arange(len(own)), min(_CANDIDATES + 1, strength.shape[1])
    strength = np.where(pairs >= 0.5 * pairs[each, own, None], strength, -1)
    strength[each, own] = np.inf
    members = np.argpartition(-strength, size - 1, axis=1)[:, :size]
    members = members[each[:, None], np.argsort(-strength[each[:, None], members], axis=1, kind="stable")]
    return members, strength[each[:, None], members] >= 0


def choose_partners(block: Block, width: int, targets: Ints, least_fit: float) -> Partners:
    """For the targets that their partners explain to `least_fit` (as R squared).

    The block holds tables of this width side by side, roughly standardised. Partners come from a target's own table.
    """
    if width > _WIDEST_MATRIX:
        return _choose_in_parts(block, width, targets, least_fit)
    tables, each = block.reshape(-1, width, block.shape[1]), np.arange(width)
    matrix, pairs = _correlations(tables, tables)
    matrix[:, each, each] = 1
    strength = np.abs(matrix)
    if block.shape[1] > 5 * width and width > _CANDIDATES + 1:
        # Partial correlations find partners that matter only together, such as the two sides of a ratio.
        variances, axes = np.linalg.eigh(matrix)
        precision = axes / (variances.clip(0) + 0.01)[:, None] @ axes.mT
        diagonal = precision[:, each, each]
        strength = np.maximum(strength, 1.5 * np.abs(precision) / np.sqrt(diagonal[:, :, None] * diagonal[:, None]))
    table, own = np.divmod(targets, width)
    members, active = _shortlist(strength[table, own], pairs[table, own], own)
    table = table[:, None]
    local = matrix[table[:, :, None], members[:, :, None], members[:, None, :]]
    return _eliminate(table * width + members, active, local, pairs[table, own[:, None], members], least_fit)


def _choose_in_parts(block: Block, width: int, targets: Ints, least_fit: float) -> Partners:
    """A few targets at a time, since the whole matrix would take memory in the square of the width."""
    parts = []
    for table, places in places_by_key(targets // width):
        columns = block[table * width : (table + 1) * width]
        for start, stop in spans(0, len(places), _TARGETS_AT_ONCE):
            own = targets[places[start:stop]] % width
            matrix, pairs = _correlations(columns[own], columns)
            members, active = _shortlist(np.abs(matrix), pairs, own)
            local, pairs = _correlations(chosen := columns[members], chosen)
            np.einsum("tii->ti", local)[:] = 1
            parts.append(_eliminate(table * width + members, active, local, pairs[:, 0], least_fit))
    return Partners._make(map(np.concatenate, zip(*parts, strict=True)))


def _eliminate(members: Ints, active: Bools, local: Floats, pairs: Floats, least_fit: float) -> Partners:
    """Cut each shortlist down. `local` holds its correlations, and `pairs` the rows shared with its target."""
    size, own = members.shape[1], pairs[:, 0]
    local = np.where(active[:, :, None] & active[:, None, :], local, np.eye(size))
    # Pairwise estimates need not be positive definite.
    local += np.eye(size) * (1e-8 + 2 * np.maximum(-np.linalg.eigvalsh(local)[:, :1, None], 0))
    precision, each = np.linalg.inv(local), np.arange(len(members))
    most = np.minimum(own // ROWS_PER_PARTNER, MOST_PARTNERS)
    # The two closest partners stay even if redundant: they stand in where another is missing, and settle blame.
    alone = np.abs(local[:, 0]) * (np.arange(size) > 0) * (pairs >= 0.9 * own[:, None])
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
    ranked = np.take_along_axis(members[:, 1:], np.argsort(~active[:, 1:], axis=1, kind="stable"), axis=1)
    places = np.arange(MOST_PARTNERS) * (np.arange(MOST_PARTNERS) < amount[found, None])
    return Partners(members[found, 0], ranked[found[:, None], places], amount[found])
