"""The memory and stream engines. They are one: only where the store keeps its parts differs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path

import numpy as np

from farout import _progress as progress
from farout._arrays import Array, Ints, batch_rows, spans
from farout._batch import Batch, DateColumn, Key, LabelColumn, Nearby, numbers_first
from farout._engines.base import GROUPED_CELLS, Engine, OnGroups, Out, RowsInMemory, Summarise
from farout._engines.sorting import ROW, sorted_store
from farout._io.loading.pieces import Mapper
from farout._io.loading.store import DiskPart, MemoryPart, Store
from farout._io.loading.store import Part as StorePart
from farout._io.scratch import new_path
from farout._stats.data import Merge, Part, merged
from farout._stats.long_columns import LONG_ROWS
from farout._threads import threaded

# Judging by group costs a call for each group in a batch, so a batch holds this many rows of each, up to a bound.
_ROWS_PER_GROUP = 200
_CELLS_IN_MEMORY = 4_000_000
_ROWS_FOR_THREADS = 10_000


@dataclass
class LocalEngine(Engine):
    store: Store
    rows: int
    # Every key that the store holds.
    keys: list[Key]
    label_names: dict[LabelColumn, list[str]]
    by: LabelColumn | None
    time: DateColumn | None
    spill: Path | None
    mapper: Mapper
    # Where this engine's rows start in the store.
    offset: int = 0

    def __post_init__(self) -> None:
        self.keeps_results = self.spill is None

    def __getstate__(self) -> dict[str, object]:
        # On an executor, work is done in place.
        return self.__dict__ | {"mapper": threaded}

    def _read(self, keys: list[Key], start: int, stop: int) -> Batch:
        start, stop = self.offset + start, self.offset + stop
        rows = self.store.read([ROW], start, stop)[0].astype(np.int64) if ROW in self.keys else np.arange(start, stop)
        stored = [key for key in keys if not isinstance(key, Nearby)]
        return self._with_nearby(Batch.of(rows, stored, self.store.view(stored, start, stop), self.label_names), keys)

    def _with_nearby(self, batch: Batch, keys: list[Key]) -> Batch:
        nearby = {}
        for key in (key for key in keys if isinstance(key, Nearby)):
            assert ROW not in self.keys, "Only an engine in the table's own order knows a row's neighbours."
            positions = batch.rows + key.offset
            (values,) = self.store.take(key.columns, positions.clip(0, self.rows - 1))
            nearby[key] = np.where((positions >= 0) & (positions < self.rows), values, np.nan)
        return replace(batch, nearby=nearby) if nearby else batch

    def fold(self, keys: Sequence[Key], summarise: Summarise[Part], merge: Merge[Part]) -> Part:
        ordered, step = numbers_first(keys), batch_rows(self.rows, len(keys))
        if self.by in ordered:
            step = max(step, min(_ROWS_PER_GROUP * len(self.label_names[self.by]), _CELLS_IN_MEMORY // len(keys)))

        def run(span: tuple[int, int]) -> Part:
            return summarise(self._read(ordered, *span), span[0])

        work = spans(0, self.rows, step)
        return run(work[0]) if len(work) == 1 else merged(progress.tracked(self.mapper(run, work), len(work)), merge)

    def take(self, keys: Sequence[Key], positions: Ints) -> Batch:
        ordered = numbers_first(keys)
        if len(positions) and positions[-1] - positions[0] == len(positions) - 1:
            return self._read(ordered, int(positions[0]), int(positions[-1]) + 1)
        positions = self.offset + positions
        rows = self.store.take([ROW], positions)[0].astype(np.int64) if ROW in self.keys else positions
        stored = [key for key in ordered if not isinstance(key, Nearby)]
        return self._with_nearby(Batch.of(rows, stored, self.store.take(stored, positions), self.label_names), ordered)

    def long_columns(self, names: list[str]) -> list[Array]:
        if self.rows < LONG_ROWS or not (whole := self.store.whole_columns()).keys() >= set(names):
            return []
        return [whole[name][self.offset : self.offset + self.rows] for name in names]

    @cached_property
    def _sorted(self) -> "LocalEngine":
        progress.stage("sorting")
        store = sorted_store(self.store, self.rows, self.keys, self.by, self.time, self.spill)
        return replace(self, store=store, keys=[*self.keys, ROW])

    def only(self, positions: Ints) -> "LocalEngine":
        def part(span: tuple[int, int]) -> StorePart:
            block = self.store.take(self.keys, positions[slice(*span)])
            held = MemoryPart(span[1] - span[0], dict(zip(self.keys, block, strict=True)))
            return held if self.spill is None else DiskPart.write(new_path(self.spill), held)

        work = spans(0, len(positions), max(_CELLS_IN_MEMORY // len(self.keys), 1))
        return replace(self, store=Store(list(map(part, work))), rows=len(positions))

    def in_order(self) -> "LocalEngine":
        return self._sorted

    def each_group(self, keys: Sequence[Key], function: OnGroups[Out], *, singly: bool = False) -> dict[str, Out]:
        assert self.by is not None
        ordered, (names, sizes) = self.in_order(), self.label_counts([self.by])[self.by]
        edges = np.append(0, np.cumsum(sizes[sizes > 0]))

        def run(groups: tuple[int, int]) -> Sequence[Out]:
            own = edges[groups[0] : groups[1] + 1].tolist()
            if (own[-1] - own[0]) * len(keys) > _CELLS_IN_MEMORY:
                return function([replace(ordered, rows=stop - start, offset=start) for start, stop in pairwise(own)])
            batch = ordered._read(numbers_first(keys), own[0], own[-1])
            return function([RowsInMemory(batch[start - own[0] : stop - own[0]]) for start, stop in pairwise(own)])

        firsts = np.unique(edges[:-1] * len(keys) // GROUPED_CELLS, return_index=True)[1]
        work = list(pairwise([*firsts.tolist(), len(edges) - 1]))
        progress.stage("working through the groups")
        # Threads that make many small calls only wait for each other.
        is_light = singly and self.mapper is threaded and self.rows < _ROWS_FOR_THREADS * (len(edges) - 1)
        found = (
            out for part in progress.tracked((map if is_light else self.mapper)(run, work), len(work)) for out in part
        )
        return dict(zip((names[code] for code in np.flatnonzero(sizes)), found, strict=True))
