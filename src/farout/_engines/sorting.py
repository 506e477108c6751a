"""Sorting a store by group, then time, then position: in memory, or through buckets on disk."""

from pathlib import Path

import numpy as np

from farout._arrays import Array, Block, Ints, spans
from farout._io.loading.store import GROUP, ROW, TIME, DiskPart, MemoryPart, Part, Store
from farout._io.scratch import new_path
from farout._threads import threaded

BUCKET_CELLS = 4_000_000


def _order(keys: list[str], block: Block) -> Ints:
    """Stable, with missing times last."""
    order = np.argsort(block[keys.index(TIME)], kind="stable") if TIME in keys else np.arange(block.shape[1])
    if GROUP in keys:
        groups = block[keys.index(GROUP)][order]
        # NumPy sorts 16-bit integers in linear time.
        order = order[np.argsort(groups.astype(np.uint16 if groups.max() < 2**16 else np.int32), kind="stable")]
    return order


def _sort_keys(keys: list[str], block: Block, positions: Ints) -> Array:
    """Complex numbers compare by their real part first, which makes them pairs."""
    pairs = np.zeros(block.shape[1], np.complex128)
    pairs.real = block[keys.index(GROUP)] if GROUP in keys else 0
    pairs.imag = np.nan_to_num(block[keys.index(TIME)], nan=np.inf, posinf=np.inf) if TIME in keys else positions
    return pairs


def sorted_store(store: Store, rows: int, keys: list[str], spill: Path | None) -> Store:
    sorters = [key for key in (GROUP, TIME) if key in keys]
    if spill is None:
        order = _order(sorters, store.read(sorters, 0, rows))
        columns = threaded(lambda key: store.read([key], 0, rows)[0][order], keys)
        return Store([MemoryPart(rows, dict(zip(keys, columns, strict=True)) | {ROW: order})])

    step = max(BUCKET_CELLS // (len(keys) + 1), 1)
    sample = np.unique(np.random.default_rng(0).integers(rows, size=64 * (rows // step + 1)))
    splitters = np.sort(_sort_keys(sorters, store.take(sorters, sample), sample))[64::64]
    buckets = [new_path(spill) for _ in range(len(splitters) + 1)]
    for start, stop in spans(0, rows, step):
        block, positions = store.read(keys, start, stop), np.arange(start, stop)
        targets = np.searchsorted(splitters, _sort_keys(keys, block, positions))
        order = np.argsort(targets, kind="stable")
        records = np.vstack([block, positions]).T[order]
        for bucket, chunk in zip(buckets, np.split(records, np.cumsum(np.bincount(targets))), strict=False):
            if len(chunk):
                with bucket.open("ab") as file:
                    file.write(np.ascontiguousarray(chunk).data)

    def finish(bucket: Path) -> Part:
        block = np.fromfile(bucket).reshape(-1, len(keys) + 1).T
        block = block[:, _order(keys, block)]
        return DiskPart.write(bucket, MemoryPart(block.shape[1], dict(zip([*keys, ROW], block, strict=True))))

    return Store(list(threaded(finish, [bucket for bucket in buckets if bucket.exists()])))
