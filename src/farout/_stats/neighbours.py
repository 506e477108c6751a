"""The mean city-block distance from a row to its nearest rows in a reference sample."""

from dataclasses import dataclass

import numpy as np

from farout._arrays import Array, Block, Floats, spans
from farout._stats.scaling import Scaling, known_means, mean_deviation
from farout._stats.tiles import aligned, tiled

_TILE_ROWS = 256
# In robust standard deviations. Clipping keeps one gross cell from flattening the rest of its column.
_SCALE_CLIP = 100


def deviation_scaling(sample: Block, robust: Scaling) -> Scaling:
    """Each column over its mean absolute deviation, which, unlike the IQR, also suits counts and flags."""
    reach = _SCALE_CLIP * robust.scale[:, None]
    clipped = np.clip(sample, robust.centre[:, None] - reach, robust.centre[:, None] + reach)
    return Scaling(robust.centre, mean_deviation(clipped, known_means(clipped)))


@dataclass(frozen=True)
class Neighbours:
    scaling: Scaling
    # Scaled rows of the training data, shape (rows, columns).
    reference: Array
    nearest: int

    @classmethod
    def among(cls, complete: Block, scaling: Scaling, size: int, nearest: int, seed: int) -> "Neighbours":
        chosen = np.random.default_rng(seed).permutation(complete.shape[1])[:size]
        reference = np.ascontiguousarray(scaling(complete[:, chosen]).T, np.float32)
        return cls(scaling, reference, min(nearest, len(reference) - 1))

    def check(self, width: int) -> None:
        if self.reference.shape[1:] != (width,) or not 0 < self.nearest < len(self.reference):
            raise ValueError("the reference rows are inconsistent")

    def score(self, block: Block) -> Floats:
        from farout._stats.neighbours_kernel import nearest_distances

        tiles = tiled(self.scaling(block), _TILE_ROWS)
        size = tiles.shape[2]
        apart, best = aligned((size,), np.float32), aligned((self.nearest + 1, size), np.float32)
        total = np.zeros((len(tiles), size), np.float32)
        nearest_distances(tiles, self.reference, apart, best, total)
        # Per known cell, so that a row with gaps compares with the others.
        known = np.maximum(len(block) - np.isnan(block).sum(axis=0, dtype=np.int32), 1)
        return total.ravel()[: block.shape[1]].astype(np.float64) / (known * self.nearest)

    def blame(self, block: Block) -> Block:
        """Each cell's squared distance from the mean of the row's neighbours."""
        scaled, reference = self.scaling(block).T, self.reference.astype(np.float64)
        blame = np.empty_like(scaled)
        for start, stop in spans(0, len(scaled), 512):
            rows = scaled[start:stop]
            # Euclidean neighbours serve as well here, and come from one matrix product.
            known = np.where(np.isnan(rows), 0.0, 1.0)
            squares = known @ (reference**2).T - 2 * np.nan_to_num(rows) @ reference.T
            weights = np.where(squares <= np.partition(squares, self.nearest)[:, self.nearest, None], 1.0, 0.0)
            blame[start:stop] = (rows - weights @ reference / weights.sum(axis=1, keepdims=True)) ** 2
        return np.nan_to_num(blame).T
