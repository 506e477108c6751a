"""Counts, means, spreads and extremes of the finite values, in one pass."""

from dataclasses import dataclass

import numpy as np

from farout._arrays import Array, Block, Floats
from farout._stats.data import Data, count_true
from farout._stats.long_columns import sweep
from farout._stats.ordered import medians

_DOT_SIZE = 8_192


@dataclass(frozen=True)
class Moments:
    count: Floats
    mean: Floats
    # The root of the summed squared deviations: unlike the sum, it survives a cell of 1e300.
    norm: Floats

    @property
    def sd(self) -> Floats:
        return np.where(self.count > 1, self.norm / np.sqrt(np.maximum(self.count - 1, 1)), np.nan)

    @classmethod
    def from_sums(cls, count: Floats, total: Floats, squares: Floats, centre: Floats | float = 0) -> "Moments | None":
        """None where the level dwarfs the spread, or a cell is missing or enormous: sums cannot be trusted then."""
        spread = squares - total * total / count
        sound = (spread > 1e-3 * squares) & (squares < 1e300) & (spread > 1e-300)
        return cls(count, centre + total / count, np.sqrt(spread)) if sound.all() else None

    @classmethod
    def of(cls, block: Block) -> "Moments":
        count = np.full(len(block), float(block.shape[1]))
        total = block.sum(axis=1)
        if found := cls.from_sums(count, total, _squares(block)):
            return found
        if np.isfinite(total).all():
            mean = total / np.maximum(count, 1)
            centred = block - mean[:, None]
        else:
            usable = np.isfinite(block)
            count = count_true(usable).astype(np.float64)
            filled = np.where(usable, block, 0.0)
            mean = (filled / np.maximum(count, 1)[:, None]).sum(axis=1)
            centred = np.where(usable, block - mean[:, None], 0.0)
        norm = np.sqrt(_squares(centred))
        for column in np.flatnonzero(~(norm < 1e150) | (norm < 1e-150)):
            norm[column] = np.hypot.reduce(centred[column], initial=0.0)
        return cls(count, mean, norm)

    @classmethod
    def merge(cls, parts: list["Moments"]) -> "Moments":
        """Chan, Golub and LeVeque's pairwise update."""
        counts, means = np.array([p.count for p in parts]), np.array([p.mean for p in parts])
        count = counts.sum(axis=0)
        mean = (counts / np.maximum(count, 1) * means).sum(axis=0)
        within = np.hypot.reduce([p.norm for p in parts], axis=0)
        return cls(count, mean, np.hypot(within, np.hypot.reduce(np.sqrt(counts) * (means - mean), axis=0)))


def _squares(block: Block) -> Floats:
    # In stretches too short for BLAS to start threads of its own, which would fight ours.
    whole = block.shape[1] // _DOT_SIZE * _DOT_SIZE
    stretches, rest = block[:, :whole].reshape(len(block), -1, _DOT_SIZE), block[:, whole:]
    return np.vecdot(stretches, stretches).sum(axis=1) + np.vecdot(rest, rest)


def _swept(columns: list[Array], centre: Floats) -> Moments | None:
    sums = [[(part.finite, part.total, part.squares) for part in own] for own in sweep(columns, centre=centre)]
    count, total, squares = np.sum(sums, axis=1).T
    return Moments.from_sums(count, total, squares, centre)


def moments(data: Data) -> Moments:
    if (columns := data.long_columns()) and (found := _swept(columns, np.nan_to_num(medians(data.sample(16))))):
        return found
    return data.fold(lambda block, _: Moments.of(block), Moments.merge)


def extremes(data: Data, amount: int = 1) -> tuple[Block, Block]:
    """The smallest and the largest finite values of each column, each from the outside in, padded with infinities."""

    def smallest(block: Block) -> Block:
        return np.partition(block, amount - 1, axis=1)[:, :amount].copy() if block.shape[1] > amount else block

    def summarise(block: Block, _: int) -> Block:
        both = np.vstack([block, -block])
        return smallest(np.where(np.isfinite(both), both, np.inf))

    found = data.fold(summarise, lambda parts: smallest(np.hstack(parts)))
    found = np.sort(np.pad(found, [(0, 0), (0, amount - found.shape[1])], constant_values=np.inf), axis=1)
    return found[: data.width], -found[data.width :]
