"""The memory and stream engines. They are one: only where the store keeps its parts differs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from farout import _progress as progress
from farout._arrays import Block, Ints, block_rows
from farout._engines.base import Engine, Out, alike_groups
from farout._engines.sorting import sorted_store
from farout._io.loading.loader import Mapper
from farout._io.loading.store import GROUP, Store
from farout._stats.data import ArrayData, Data, Merge, Part, merged, tasks
from farout._stats.long_columns import LONG_ROWS, LongColumn
from farout._threads import threaded

# Judging by group costs a call for each group in a block, so those blocks are large.
_GROUPED_BLOCK_CELLS = 4_000_000
_GROUP_CELLS_IN_MEMORY = 4_000_000


@dataclass
class LocalEngine(Engine):
    store: Store
    rows: int
    # Every key that the store holds.
    keys: list[str]
    groups: int = 0
    spill: Path | None = None
    mapper: Mapper = threaded
    # Where this engine's rows start in the store.
    offset: int = 0
    _sorted: "LocalEngine | None" = field(default=None, init=False)
    _long: dict[str, LongColumn] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        self.keeps_results = self.spill is None

    def __getstate__(self) -> dict[str, object]:
        # On an executor, work is done in place.
        return self.__dict__ | {"mapper": threaded}

    def fold(self, keys: list[str], summarise: Callable[[Block, int], Part], merge: Merge[Part]) -> Part:
        store, offset, step = self.store, self.offset, block_rows(len(keys))
        if GROUP in keys:
            step = max(step, min(200 * self.groups, _GROUPED_BLOCK_CELLS // len(keys)))

        def run(task: list[tuple[int, int]]) -> Part:
            return merged((summarise(store.read(keys, offset + a, offset + b), a) for a, b in task), merge)

        if self.rows <= step:
            return run([(0, self.rows)])
        work = tasks(0, self.rows, step)
        return merged(progress.tracked(self.mapper(run, work), len(work)), merge)

    def take(self, keys: list[str], positions: Ints) -> Block:
        if len(positions) and positions[-1] - positions[0] == len(positions) - 1:
            return self.store.read(keys, self.offset + int(positions[0]), self.offset + int(positions[-1]) + 1)
        return self.store.take(keys, self.offset + positions)

    def long_columns(self, keys: list[str]) -> list[LongColumn]:
        if self.rows < LONG_ROWS or not (whole := self.store.whole_columns()).keys() >= set(keys):
            return []
        rows = slice(self.offset, self.offset + self.rows)
        return [self._long.setdefault(key, LongColumn(whole[key][rows])) for key in keys]

    def in_order(self) -> "LocalEngine":
        if self._sorted is None:
            progress.stage("sorting")
            self._sorted = replace(self, store=sorted_store(self.store, self.rows, self.keys, self.spill))
        return self._sorted

    def each_group(self, keys: list[str], function: Callable[[list[int], Data], Sequence[Out]]) -> dict[int, Out]:
        ordered, groups = self.in_order(), self.groups
        sizes = self.fold(
            [GROUP],
            lambda b, _: np.bincount(b[0].astype(np.intp), minlength=groups),
            lambda parts: sum(parts[1:], parts[0]),
        )
        starts, used = np.cumsum(sizes) - sizes, np.flatnonzero(sizes)

        def run(batch: list[int]) -> dict[int, Out]:
            size = int(sizes[batch[0]])
            if size * len(keys) > _GROUP_CELLS_IN_MEMORY:
                data = replace(ordered, rows=size, offset=int(starts[batch[0]])).data(keys)
            else:
                data = ArrayData(ordered.store.read_runs(keys, starts[batch], size))
            return dict(zip(batch, function(batch, data), strict=True))

        work = alike_groups(dict(zip(used.tolist(), sizes[used].tolist(), strict=True)), len(keys))
        progress.stage("working through the groups")
        parts = progress.tracked(self.mapper(run, work), len(work))
        found = {group: out for part in parts for group, out in part.items()}
        return {group: found[group] for group in used.tolist()}
