"""The minimum covariance determinant subset (Rousseeuw and Van Driessen 1999), for many starts at once.

Inputs are complete and robustly scaled. A set of subsets is an index array of shape (subsets, size).
"""

from typing import NamedTuple

import numpy as np

from farout._arrays import BLOCK_CELLS, Array, Block, Floats, Ints, column_runs, spans

# Multiply-adds that the random starts may cost.
_START_WORK = 6e6
_MOST_STARTS, _QUICK_STARTS = 500, 40
_SWAPPED_ROWS = 150
# Of a temporary array.
_MOST_CELLS = 500_000
REWEIGHT_LEVEL = 0.975


def default_size(rows: int, width: int) -> int:
    return (rows + width + 1) // 2


def consistency(share: float, width: int) -> float:
    """What the covariance of the innermost `share` of a normal sample must be multiplied by."""
    from scipy.special import chdtr, chdtri

    return 1.0 if share >= 1 else float(share / chdtr(width + 2, chdtri(width, 1 - share)))


def scatter(values: Block, subsets: Ints) -> tuple[Floats, Floats]:
    """Means, shape (subsets, columns), and covariances, shape (subsets, columns, columns)."""
    if len(subsets) > 1 and subsets.size * len(values) > _MOST_CELLS:
        means, covariances = zip(*(scatter(values, subset[None]) for subset in subsets), strict=True)
        return np.concatenate(means), np.concatenate(covariances)
    chosen = np.take(values, subsets, axis=1).swapaxes(0, 1)
    means = chosen.mean(axis=2)
    chosen -= means[:, :, None]
    return means, chosen @ chosen.swapaxes(1, 2) / max(subsets.shape[1] - 1, 1)


def _factors(covariances: Floats) -> Floats:
    # The ridge lets singular subsets be factored; it is far too small to reorder the others.
    diagonal = np.einsum("sii->si", covariances)
    return np.linalg.cholesky(covariances + (1e-11 * diagonal + 1e-14)[:, :, None] * np.eye(diagonal.shape[1]))


def _log_determinants(covariances: Floats) -> Floats:
    return 2 * np.log(np.einsum("sii->si", _factors(covariances))).sum(axis=1)


def squared_distances(values: Block, means: Floats, covariances: Floats) -> Floats:
    """Mahalanobis, shape (subsets, rows)."""
    return whitened_squares(values, means, np.linalg.inv(_factors(covariances)))


def whitened_squares(values: Block, means: Floats, whiteners: Array) -> Floats:
    squares, shifts = np.empty((len(means), values.shape[1])), whiteners @ means[:, :, None]
    for start, stop in spans(0, values.shape[1], max(BLOCK_CELLS // means.size, 1)):
        white = (whiteners.reshape(-1, len(values)) @ values[:, start:stop]).reshape(*means.shape, -1)
        white -= shifts
        squares[:, start:stop] = np.einsum("sji,sji->si", white, white)
    return squares


def _closest(distances: Floats, size: int) -> Ints:
    return np.argpartition(distances, size - 1, axis=1)[:, :size]


class _Candidates(NamedTuple):
    subsets: Ints
    means: Floats
    covariances: Floats
    log_determinants: Floats

    def best(self, amount: int) -> "_Candidates":
        distinct = np.unique(self.log_determinants.round(9), return_index=True)[1][:amount]
        return _Candidates._make(field[distinct] for field in self)


def _concentrate(values: Block, means: Floats, covariances: Floats, size: int, steps: int) -> _Candidates:
    """C-steps: refit on the closest rows until no determinant falls."""
    scores = np.full(len(means), np.inf)
    for _ in range(steps):
        subsets = _closest(squared_distances(values, means, covariances), size)
        means, covariances = scatter(values, subsets)
        before, scores = scores, _log_determinants(covariances)
        if (before - scores).max() < (1e-9 if values.shape[1] <= 1_000 else 1e-3):
            break
    return _Candidates(subsets, means, covariances, scores)


def _swap(values: Block, subset: Ints) -> Ints:
    """Exchange single rows while that lowers the determinant (Hawkins 1994). It escapes optima that C-steps cannot."""
    design = np.vstack([np.ones(values.shape[1]), values])
    inside, outside = subset.copy(), np.setdiff1d(np.arange(values.shape[1]), subset)
    for _ in range(len(outside)):
        hat = design.T @ np.linalg.pinv(design[:, inside] @ design[:, inside].T, hermitian=True) @ design
        ratios = np.outer(1 - hat[inside, inside], 1 + hat[outside, outside]) + hat[np.ix_(inside, outside)] ** 2
        i, j = np.unravel_index(ratios.argmin(), ratios.shape)
        if not 0 < ratios[i, j] < 1 - 1e-9:
            break
        inside[i], outside[j] = outside[j], inside[i]
    return inside


def _deterministic_starts(values: Block, size: int) -> tuple[Floats, Floats]:
    """The rows nearest the median, plain and decorrelated, and the classical estimate of all rows."""
    classical = squared_distances(values, *scatter(values, np.arange(values.shape[1])[None]))[0]
    distances = [np.einsum("ji,ji->i", values, values), _decorrelated_squares(values), classical]
    return scatter(values, _closest(np.array(distances), size))


def _decorrelated_squares(values: Block) -> Floats:
    """Squared distances from the median along the axes of a robust correlation matrix, each over its MAD."""
    squashed, squares = np.tanh(values), np.zeros(values.shape[1])
    axes = np.linalg.eigh(squashed @ squashed.T)[1].T
    for run in column_runs(values.shape, _MOST_CELLS):
        turned = axes[run] @ values
        turned -= np.median(turned, axis=1, keepdims=True)
        turned /= np.median(np.abs(turned), axis=1, keepdims=True) + 1e-12
        squares += (turned**2).sum(axis=0)
    return squares


def _escape_cluster(values: Block, best: _Candidates, steps: int) -> _Candidates:
    """Guard against a tight cluster, which lowers the determinant of any subset that holds it, even from far away.

    A search that starts from the rows left out ends on the bulk. It wins if it accepts more rows than the best subset
    does, while rejecting a good part of that subset.
    """
    from scipy.special import chdtri

    size, width = best.subsets.shape[1], len(values)
    left_out = np.setdiff1d(np.arange(values.shape[1]), best.subsets[0])
    if len(left_out) <= 2 * width:
        return best
    rival = _concentrate(values, *scatter(values, left_out[None]), size, steps)
    squares = np.vstack([squared_distances(values, c.means, c.covariances) for c in (best, rival)])
    accepted = squares < consistency(size / values.shape[1], width) * chdtri(width, 1 - REWEIGHT_LEVEL)
    captured = accepted[1, best.subsets[0]].mean() < 0.75 and accepted[1].sum() > accepted[0].sum()
    return rival if captured else best


def mcd_subset(values: Block, size: int, seed: int, thorough: bool) -> Ints:
    """The positions of `size` rows whose covariance has the lowest determinant found."""
    width, rows = values.shape
    if size >= rows:
        return np.arange(rows)
    rng = np.random.default_rng(seed)
    swapping = thorough and rows <= _SWAPPED_ROWS
    shuffled = rng.permutation(rows)

    def some(amount: int) -> Block:
        return values if amount >= rows else values[:, np.sort(shuffled[:amount])]

    medium, few = some(max(1_500, 20 * width)), min(max(200, 10 * width), rows)

    def size_in(part: Block) -> int:
        return max(size * part.shape[1] // rows, width + 1)

    means, covariances = _deterministic_starts(medium, size_in(medium))
    if starts := int(min(_START_WORK / (few * width * (width + 10)), _MOST_STARTS if thorough else _QUICK_STARTS)):
        small, elemental = some(few), _closest(rng.random((starts, few)), width + 1)
        found = _concentrate(small, *scatter(small, elemental), size_in(small), 2)
        found = found.best(40 if swapping else 4)
        means, covariances = np.vstack([means, found.means]), np.vstack([covariances, found.covariances])
    steps = 30 if width <= 50 else 3
    found = _concentrate(medium, means, covariances, size_in(medium), steps)
    if swapping:
        swapped = np.array([_swap(values, subset) for subset in found.best(12).subsets])
        return _concentrate(values, *scatter(values, swapped), size, 1).best(1).subsets[0]
    found = found.best(1) if rows <= _SWAPPED_ROWS else _escape_cluster(medium, found.best(1), steps)
    if rows > medium.shape[1]:
        found = _concentrate(values, found.means, found.covariances, size, steps)
    return found.subsets[0]
