"""Sorting a store by group, then time, then position: in memory, or through buckets on disk."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from farout._arrays import Array, Ints, spans, stable_order
from farout._batch import DateColumn, Key, LabelColumn
from farout._io.loading.store import DiskPart, MemoryPart, Part, Store
from farout._io.scratch import new_path
from farout._threads import threaded

BUCKET_CELLS = 4_000_000
# In a sorted store, each row's position in the table. No column has such a name.
ROW = "\0row"

Columns = Mapping[Key, Array]


def sorted_store(
    store: Store, rows: int, keys: list[Key], by: LabelColumn | None, time: DateColumn | None, spill: Path | None
) -> Store:
    sorters: list[Key] = [key for key in (by, time) if key]

    def order_of(columns: Columns) -> Ints:
        """Stable, with missing times last."""
        order = np.argsort(columns[time], kind="stable") if time else np.arange(len(columns[sorters[0]]))
        return order[stable_order(columns[by][order])] if by else order

    def pairs(columns: Columns) -> Array:
        """Complex numbers compare by their real part first, which makes them pairs."""
        found = np.zeros(len(columns[ROW]), np.complex128)
        found.real = columns[by] if by else 0
        found.imag = np.nan_to_num(columns[time], nan=np.inf, posinf=np.inf) if time else columns[ROW]
        return found

    if spill is None:
        order = order_of(dict(zip(sorters, store.read(sorters, 0, rows), strict=True)))
        columns = threaded(lambda key: store.read([key], 0, rows)[0][order], keys)
        return Store([MemoryPart(rows, dict(zip([*keys, ROW], [*columns, order], strict=True)))])

    step, numbered = max(BUCKET_CELLS // (len(keys) + 1), 1), [*keys, ROW]
    sample = np.unique(np.random.default_rng(0).integers(rows, size=64 * (rows // step + 1)))
    splitters = np.sort(pairs(dict(zip([*sorters, ROW], [*store.take(sorters, sample), sample], strict=True))))[64::64]
    buckets = [new_path(spill) for _ in range(len(splitters) + 1)]
    for start, stop in spans(0, rows, step):
        block = np.vstack([store.read(keys, start, stop), np.arange(start, stop)])
        targets = np.searchsorted(splitters, pairs(dict(zip(numbered, block, strict=True))))
        chunks = np.split(block.T[stable_order(targets)], np.cumsum(np.bincount(targets)))
        for bucket, chunk in zip(buckets, chunks, strict=False):
            if len(chunk):
                with bucket.open("ab") as file:
                    file.write(np.ascontiguousarray(chunk).data)

    def finish(bucket: Path) -> Part:
        block = np.fromfile(bucket).reshape(-1, len(numbered)).T
        block = block[:, order_of(dict(zip(numbered, block, strict=True)))]
        return DiskPart.write(bucket, MemoryPart(block.shape[1], dict(zip(numbered, block, strict=True))))

    return Store(list(threaded(finish, [bucket for bucket in buckets if bucket.exists()])))
