"""Neighbours, an ellipsoid and a forest, combined without labels.

Outliers that come in groups hide each other from a neighbour search. So a first search picks the calmest rows, and
the neighbours and the ellipsoid are fitted to those alone. Each detector's log score is standardised on the training
rows, and a row takes the highest of the three: averaging would let two detectors outvote the one that sees the fault.
"""

from dataclasses import dataclass

import numpy as np

from farout._arrays import Block, Floats
from farout._stats.ellipsoid import Ellipsoid, fitted_to
from farout._stats.forest import Forest
from farout._stats.neighbours import Neighbours, deviation_scaling
from farout._stats.scaling import Scaling, fill_gaps

_FIRST_ROWS, _REFERENCE_ROWS = 256, 512
_CALM_SHARE = 2 / 3
_GROSS = 30
_SHRINKAGE = 0.02
# In standard deviations. The neighbours are right most often, so the other two must be clearly surer.
_HANDICAPS = np.array([0, 0.5, 1.5])[:, None]


@dataclass(frozen=True)
class Ensemble:
    neighbours: Neighbours
    ellipsoid: Ellipsoid
    forest: Forest
    # For each detector: what is added before the log, and the standardisation after it.
    offsets: Floats
    standard: Scaling

    @classmethod
    def fit(cls, sample: Block, robust: Scaling, seed: int) -> "Ensemble":
        complete, scaling = fill_gaps(sample, seed), deviation_scaling(sample, robust)
        width, rows = complete.shape
        size = min(rows, _FIRST_ROWS)
        first = Neighbours.among(complete, scaling, size, max(size // 10, 2), seed).score(complete)
        calm = first <= np.quantile(first, _CALM_SHARE)
        nearest = max(min(calm.sum(), _REFERENCE_ROWS) // 25, min(rows // 8, 10), 2)
        neighbours = Neighbours.among(complete[:, calm], scaling, _REFERENCE_ROWS, int(nearest), seed)
        plain = fitted_to(scaling(complete), calm, scaling)
        ridge = _SHRINKAGE * np.trace(plain.covariance) / width * np.eye(width)
        ellipsoid = Ellipsoid(scaling, plain.mean, plain.covariance + ridge)
        forest = Forest.grow(complete, robust, 100, size, width, False, seed)
        scores = np.array([member.score(sample) for member in (neighbours, ellipsoid, forest)])
        offsets = 0.1 * scores.mean(axis=1).clip(0, 10 * np.median(scores, axis=1) + 1e-3) + 1e-9
        logs = np.log(scores + offsets[:, None])
        # One gross row must not flatten the scale for the others.
        logs = np.minimum(logs, np.quantile(logs, 0.9, axis=1, keepdims=True) + np.log(_GROSS))
        return cls(neighbours, ellipsoid, forest, offsets, Scaling(logs.mean(axis=1), logs.std(axis=1) + 1e-9))

    @property
    def _members(self) -> tuple[Neighbours, Ellipsoid, Forest]:
        return self.neighbours, self.ellipsoid, self.forest

    def check(self, width: int) -> None:
        for member in self._members:
            member.check(width)

    def as_distances(self, scores: Floats) -> Floats:
        """Scores on the scale of the neighbours' distances, where gaps between them are not compressed."""
        return np.exp(scores * self.standard.scale[0] + self.standard.centre[0])

    def from_distance(self, distance: float) -> float:
        return float((np.log(distance) - self.standard.centre[0]) / self.standard.scale[0])

    def _member_scores(self, block: Block) -> Block:
        scores = np.array([member.score(block) for member in self._members])
        return self.standard(np.log(scores + self.offsets[:, None])) - _HANDICAPS

    def score(self, block: Block) -> Floats:
        return self._member_scores(block).max(axis=0)

    def blame(self, block: Block) -> Block:
        highest, blame = self._member_scores(block).argmax(axis=0), np.zeros(block.shape)
        for index in np.unique(highest):
            blame[:, highest == index] = self._members[index].blame(block[:, highest == index])
        return blame
