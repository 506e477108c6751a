"""Isolation Forest (Liu, Ting and Zhou 2008).

Trees compare 16-bit keys, four times as many per instruction as float64. A key keeps a cell's distance from the
median to one part in a thousand, whatever the column's level and unit.
"""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from farout._arrays import Array, Block, Floats
from farout._stats.scaling import Scaling, fill_gaps
from farout._stats.tiles import aligned, empty_tiles

_TILE_ROWS = 2_048
_MOST_SWEPT_SPLITS = 255
_LEAST_SWEPT_ROWS = 16


def average_path(size: Array) -> Floats:
    """The mean depth of a failed search in a binary tree of `size` rows."""
    n = np.maximum(size, 2).astype(np.float64)
    return np.where(size > 2, 2 * (np.log(n - 1) + np.euler_gamma - (n - 1) / n), size == 2)


@cache
def _levels() -> Array:
    """The scaled value of each key; negative keys index from the end."""
    from farout._stats.forest_kernels import KEY_OFFSET, KEY_SHIFT, KEY_ZERO, LARGEST_KEY

    positive = ((np.arange(LARGEST_KEY + 1, dtype=np.int32) << KEY_SHIFT) + KEY_ZERO).view(np.float32) - KEY_OFFSET
    return np.concatenate([positive, -positive[:0:-1]])


def _keys(block: Block, scaling: Scaling, tile_rows: int | None = None) -> Array:
    from farout._stats.forest_kernels import to_keys

    tiles = empty_tiles(block, tile_rows, np.int16) if tile_rows else np.empty((1, *block.shape), np.int16)
    to_keys(np.require(block, requirements=["C", "W"]), scaling.centre, scaling.scale, tiles)
    return tiles


def _draw(
    shape: tuple[int, ...], trees: int, rows: int, features: int, bootstrap: bool, seed: int
) -> tuple[Array, Array, Floats]:
    """Each tree's rows, columns and random numbers. Where trees share their rows or columns, those are given once."""
    (width, pool), rng = shape, np.random.default_rng(seed)
    own_rows, own_columns = bootstrap or rows < pool, features < width
    members = np.empty((trees, rows), np.int64) if own_rows else np.arange(rows)[None]
    columns = np.empty((trees, features), np.int64) if own_columns else np.arange(width)[None]
    numbers = np.empty((trees, rows, 2))
    for tree in range(trees):
        if own_rows:
            members[tree] = rng.choice(pool, rows, replace=bootstrap, shuffle=False)
        if own_columns:
            columns[tree] = rng.permutation(width)[:features]
        rng.random(out=numbers[tree])
    return members, columns, numbers


@dataclass(frozen=True)
class Forest:
    """Arrays have one row per tree; `forest_kernels.grow_tree` describes them."""

    scaling: Scaling
    tree_rows: int
    splits: Array
    feature: Array
    threshold: Array
    links: Array
    sizes: Array
    path: Array

    @classmethod
    def grow(
        cls, sample: Block, scaling: Scaling, trees: int, rows: int, features: int, bootstrap: bool, seed: int
    ) -> "Forest":
        from farout._stats.forest_kernels import grow_trees

        values = _keys(fill_gaps(sample, seed), scaling)[0]
        room = rows + 1
        splits, feature = np.zeros(trees, np.int32), np.zeros((trees, room), np.uint32)
        threshold, links = np.zeros((trees, room), np.int16), np.full((trees, room, 3), -1, np.int32)
        sizes, depths = np.ones((2, trees, room, 2), np.int32)
        draws, nodes = _draw(values.shape, trees, rows, features, bootstrap, seed), np.zeros((2 * room, 6), np.int64)
        grow_trees(values, _levels(), *draws, nodes, splits, feature, threshold, links, sizes, depths)
        used = int(splits.max()) + 1
        path = (depths[:, :used, 0] + average_path(depths[:, :used, 1])).astype(np.float32)
        trimmed: list[Array] = [a[:, :used].copy() for a in (feature, threshold, links, sizes)]
        return cls(scaling, rows, splits, trimmed[0], trimmed[1], trimmed[2], trimmed[3], path)

    def check(self, width: int) -> None:
        """The kernels do not check bounds, so arrays from a file are checked here."""
        trees, room = self.feature.shape
        later, source = self.links[:, :, :2], self.links[:, :, 2]
        if not (
            self.scaling.centre.shape == self.scaling.scale.shape == (width,)
            and self.threshold.shape == self.path.shape == (trees, room)
            and (self.links.shape, self.sizes.shape, self.splits.shape)
            == ((trees, room, 3), (trees, room, 2), (trees,))
            and self.feature.min() >= 0 <= self.splits.min()
            and self.feature.max() < width
            and self.splits.max() < room
            and ((later == -1) | ((later > np.arange(room)[:, None]) & (later < room - 1))).all()
            and -1 <= source.min() <= source.max() < room
        ):
            raise ValueError("the trees are inconsistent")

    @cached_property
    def _steps(self) -> tuple[Array, Array]:
        """The splits to sweep, and where each tree's begin."""
        from farout._stats.forest_kernels import list_steps

        steps, ends = np.empty((self.splits.sum(), 4), np.int16), np.zeros(len(self.splits) + 1, np.int64)
        list_steps(self.splits, self.feature, self.threshold, self.links, self.path, steps, ends)
        return steps, ends

    @cached_property
    def _surprise(self) -> Array:
        """How much rarer each side of a split is than an even one."""
        return np.log(self.sizes.sum(axis=2, keepdims=True) / (2 * self.sizes)).astype(np.float32)

    @cached_property
    def _rate(self) -> float:
        return float(-np.log(2) / (len(self.splits) * max(float(average_path(np.array(self.tree_rows))), 1)))

    def _walk(self, block: Block) -> tuple[Array, Array]:
        from farout._stats.forest_kernels import walk_trees

        keys = _keys(block, self.scaling)[0]
        blame, total = np.zeros(block.shape, np.float32), np.zeros(block.shape[1], np.float32)
        walk_trees(keys, self.splits, self.feature, self.threshold, self.links, self._surprise, self.path, blame, total)
        return total, blame

    def score(self, block: Block) -> Floats:
        """From 0 to 1; about 0.5 is ordinary."""
        from farout._stats.forest_kernels import sweep_trees

        if block.shape[1] < _LEAST_SWEPT_ROWS or self.splits.max() > _MOST_SWEPT_SPLITS:
            total = self._walk(block)[0]
        else:
            tiles = _keys(block, self.scaling, _TILE_ROWS)
            total, leaves = np.zeros((len(tiles), tiles.shape[2]), np.float32), aligned(tiles.shape[2:], np.uint8)
            sweep_trees(tiles, *self._steps, self.path, leaves, total)
        return np.exp(total.ravel()[: block.shape[1]].astype(np.float64) * self._rate)

    def blame(self, block: Block) -> Block:
        return self._walk(block)[1].astype(np.float64)
