"""Robust Mahalanobis distances: the reweighted MCD, its cut-off, and rows with missing cells."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from farout._arrays import Block, Bools, Floats, spans
from farout._stats import mcd
from farout._stats.scaling import Scaling, fill_gaps

MOST_SEARCHED_ROWS = 20_000
# Cells beyond this many robust standard deviations are outliers whatever their size, and would only cost precision.
_FIT_CLIP = 1e5
# Set by simulation on clean normal tables from 15 x 2 to 100 x 25.
_SELECTION_SLACK = 5.0
# The least variance in any direction, on the robust scale: rounding across an exact relation is not a finding.
_LEAST_VARIANCE = 1e-8


@dataclass(frozen=True)
class Ellipsoid:
    scaling: Scaling
    # Of the scaled columns.
    mean: Floats
    covariance: Floats

    def check(self, width: int) -> None:
        if self.mean.shape != (width,) or self.covariance.shape != (width, width):
            raise ValueError("the covariance is inconsistent")

    def in_units(self) -> tuple[Floats, Floats]:
        """The mean and the covariance of the columns as they are."""
        scale = self.scaling.scale
        return self.scaling.centre + self.mean * scale, self.covariance * np.outer(scale, scale)

    @cached_property
    def whitener(self) -> Floats:
        variances, axes = np.linalg.eigh(self.covariance)
        return axes.T / np.sqrt(np.maximum(variances, _LEAST_VARIANCE))[:, None]

    @cached_property
    def precision(self) -> Floats:
        return self.whitener.T @ self.whitener

    def _completed(self, block: Block) -> tuple[Block, Bools]:
        """Centred rows, each missing cell set to its conditional mean, which adds nothing to the distance."""
        centred = self.scaling(block)
        centred -= self.mean[:, None]
        missing = np.isnan(centred)
        if missing.any():
            centred[missing] = 0
            gaps = missing.sum(axis=0)
            for amount in np.unique(gaps[gaps > 0]):
                alike = np.flatnonzero(gaps == amount)
                for start, stop in spans(0, len(alike), max(1, 1_000_000 // amount**2)):
                    rows = alike[start:stop]
                    columns = np.nonzero(missing[:, rows].T)[1].reshape(-1, amount)
                    pull = np.take_along_axis(centred[:, rows].T @ self.precision, columns, axis=1)
                    among = self.precision[columns[:, :, None], columns[:, None, :]]
                    centred[columns, rows[:, None]] = -np.linalg.solve(among, pull[:, :, None])[:, :, 0]
        return centred, missing

    def squared_distances(self, block: Block) -> Floats:
        centred, missing = self._completed(block)
        white = self.whitener @ centred
        squares = np.einsum("ji,ji->i", white, white)
        if missing.any():
            rows = np.flatnonzero(missing.any(axis=0))
            squares[rows] = _as_rare_in_full(squares[rows], len(block) - missing[:, rows].sum(axis=0), len(block))
        # BLAS rounds differently by batch size. Dropping those last digits makes a row's score its own.
        return (squares.view(np.int64) & -(1 << 20)).view(np.float64)

    def score(self, block: Block) -> Floats:
        return np.sqrt(self.squared_distances(block))

    def blame(self, block: Block) -> Block:
        """How much of the squared distance goes when each cell is replaced by what the others imply."""
        return (self.precision @ self._completed(block)[0]) ** 2 / np.diag(self.precision)[:, None]


def _as_rare_in_full(squares: Floats, known: Floats, width: int) -> Floats:
    """The chi-square value with `width` degrees of freedom and the same tail (Wilson and Hilferty 1931)."""
    spread, full = 2 / (9 * np.maximum(known, 1)), 2 / (9 * width)
    z = (np.cbrt(squares / np.maximum(known, 1)) - 1 + spread) / np.sqrt(spread)
    return np.where(known > 0, width * np.maximum(1 - full + z * np.sqrt(full), 0) ** 3, 0)


def fitted_to(scaled: Block, kept: Bools, scaling: Scaling, factor: float = 1.0) -> Ellipsoid:
    means, covariances = mcd.scatter(scaled, np.flatnonzero(kept)[None])
    return Ellipsoid(scaling, means[0], covariances[0] * factor)


def _squares(scaled: Block, shape: Ellipsoid) -> Floats:
    return mcd.whitened_squares(scaled, shape.mean[None], shape.whitener[None])[0]


@dataclass(frozen=True)
class RobustFit:
    scaled: Block
    raw: Ellipsoid
    raw_rows: Bools
    reweighted: Ellipsoid
    # The rows within this squared distance of the raw estimate are kept for the reweighted one.
    kept: Bools
    kept_within: float
    # The MCD subset was flat in a direction in which the table is not, so clipped moments stand in for it.
    degenerate: bool
    rank: int


def robust_fit(
    sample: Block, scaling: Scaling, seed: int, share: float | None = None, thorough: bool = True
) -> RobustFit:
    """The reweighted MCD, of the complete rows if there are enough. `share` is that of the rows in the raw subset."""
    from scipy.special import chdtri

    complete = ~np.isnan(sample).any(axis=0)
    if not complete.all():
        enough = complete.sum() >= max(5 * len(sample), min(sample.shape[1] // 2, 1_000))
        sample = sample.compress(complete, axis=1) if enough else fill_gaps(sample, seed)
    scaled = scaling(sample)
    scaled.clip(-_FIT_CLIP, _FIT_CLIP, out=scaled)
    width, rows = scaled.shape
    searched = np.linspace(0, rows - 1, min(rows, MOST_SEARCHED_ROWS)).astype(np.int64)
    size = mcd.default_size(len(searched), width) if share is None else max(int(share * len(searched)), width + 1)
    raw_rows = np.zeros(rows, bool)
    subset = mcd.mcd_subset(scaled if len(searched) == rows else scaled.take(searched, axis=1), size, seed, thorough)
    raw_rows[searched[subset]] = True
    raw = fitted_to(scaled, raw_rows, scaling)
    rank, degenerate = _rank(raw), False
    if rank < width:
        clipped = clipped_fit(scaled, scaling)
        rank, degenerate = _rank(clipped), _rank(clipped) > rank
        if degenerate:
            return RobustFit(scaled, raw, raw_rows, clipped, np.ones(rows, bool), np.inf, True, max(rank, 1))
    rank = max(rank, 1)
    within = mcd.consistency(size / len(searched), rank) * chdtri(rank, 1 - mcd.REWEIGHT_LEVEL)
    kept = (_squares(scaled, raw) < within) | raw_rows
    # Maximum likelihood, as in scikit-learn, whose numbers users compare with.
    reweighted = fitted_to(scaled, kept, scaling, mcd.consistency(mcd.REWEIGHT_LEVEL, rank) * (1 - 1 / kept.sum()))
    return RobustFit(scaled, raw, raw_rows, reweighted, kept, within, degenerate, rank)


def _rank(shape: Ellipsoid) -> int:
    return int((np.linalg.eigvalsh(shape.covariance) > _LEAST_VARIANCE / 100).sum())


def clipped_fit(scaled: Block, scaling: Scaling, shrinkage: float = 0.0) -> Ellipsoid:
    """Moments of all rows after pulling in each column's far cells, shrunk towards no correlation."""
    low, high = np.quantile(scaled[:, :: max(1, scaled.shape[1] // 5_000)], [0.05, 0.95], axis=1, keepdims=True)
    clipped = np.clip(scaled, np.minimum(low, -5), np.maximum(high, 5))
    plain = fitted_to(clipped, np.ones(scaled.shape[1], bool), scaling)
    covariance = (1 - shrinkage) * plain.covariance + shrinkage * np.diag(np.diag(plain.covariance))
    return Ellipsoid(scaling, plain.mean, covariance)


def calibrated(fit: RobustFit, chance: float) -> tuple[Ellipsoid, float]:
    """An ellipsoid, and the distance that each clean normal row passes with this chance.

    The MCD picks the tightest half, so in a small table the other half looks far. Rows are therefore let back in
    while any passes the exact test for a new row, whose F distribution allows for the numbers of rows and columns.
    """
    from scipy.special import betaincinv

    def cut_off(rows: int, chance: float) -> float:
        inner = betaincinv(max(rows - fit.rank, 1) / 2, fit.rank / 2, chance)
        return float((rows * rows - 1) / rows * (1 - inner) / inner)

    kept, total = fit.kept, len(fit.kept)
    if fit.degenerate:
        return fit.reweighted, np.sqrt(cut_off(total, chance))
    while True:
        shape, rows = fitted_to(fit.scaled, kept, fit.raw.scaling), int(kept.sum())
        # Picking the tightest rows shrinks the covariance most where they are few for the number of columns.
        slack = 1 + _SELECTION_SLACK * max(total - rows - 1, 0) / total * np.sqrt((fit.rank + 1) / rows)
        limit = cut_off(rows, chance) * slack
        kept = kept | (_squares(fit.scaled, shape) <= limit)
        if kept.sum() - rows <= total // 2_000:
            return shape, np.sqrt(limit)
