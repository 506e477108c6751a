"""What a table is like as a whole: how full its columns are, how large their values, and how often rows repeat."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from farout._arrays import Array, Bools, Floats, mixed_bits
from farout._batch import Batch, DateColumn, Key, LabelColumn
from farout._engines.base import Engine
from farout._io.cells.keys import code_of_missing
from farout._schema import Schema
from farout._stats.data import MOST_SAMPLE_CELLS

_SAMPLE_ROWS = 20_000
# Short of the ends, which are single cells of the data.
SIZE_SHARES = np.linspace(0.025, 0.975, 21)


class ColumnProfile(NamedTuple):
    """Shares are of the rows, but for the commonest value's, which is of the values."""

    empty: float
    coded: float
    commonest_share: float
    # Its numbers or its labels, if they are at most two, the commoner first.
    levels: list[float]
    labels: list[str]
    # The quantiles at SIZE_SHARES of its numbers' sizes, short of zeros. Empty for labels and dates.
    sizes: list[float]


@dataclass(frozen=True)
class Profile:
    # Those that it was measured on.
    rows: int
    columns: dict[str, ColumnProfile]
    # The share of the rows that repeat an earlier one, and the chance that two rows are alike.
    repeated: float
    alike: float
    groups: list[str]

    @property
    def holds_labels(self) -> bool:
        return bool(self.groups) or any(own.labels for own in self.columns.values())

    def renamed(self, names: Mapping[str, str]) -> "Profile":
        return replace(self, columns={names.get(name, name): own for name, own in self.columns.items()})


class Measured(NamedTuple):
    profile: Profile
    # These are data, so no model keeps them: each numeric column's values without its codes, and each row's group.
    values: dict[str, Floats]
    groups: Array
    batch: Batch


def measure(
    engine: Engine,
    schema: Schema,
    keys: Sequence[Key],
    by: LabelColumn | None,
    chosen: Callable[[Batch], Bools],
    rows: int,
) -> Measured:
    """Of the `chosen` rows, of which there are so many."""
    sample = max(min(_SAMPLE_ROWS, MOST_SAMPLE_CELLS // max(len(keys), 1)), 1_000) / max(rows, 1)

    def draw(batch: Batch, _: int) -> tuple[Array, Array]:
        """Rows by their positions. For repeats, rows by their values, so that those that are alike come together."""
        is_chosen, hashes = chosen(batch), _row_hashes(batch, keys)
        return batch.rows[is_chosen & (batch.rows * np.pi % 1 < sample)], hashes[
            is_chosen & (hashes / 2.0**64 < sample)
        ]

    positions, hashes = engine.fold(keys, draw, lambda parts: tuple(map(np.concatenate, zip(*parts, strict=True))))
    batch, columns, values = engine.take(keys, positions), dict[str, ColumnProfile](), {}
    for key in keys if len(batch) else ():
        cells = _cells(batch, key)
        known = schema.hide_codes(cells[None], (key,))[0] if isinstance(key, str) else cells
        known, empty = known[~np.isnan(known)], float(np.isnan(cells).mean())
        levels, counts = np.unique(known, return_counts=True)
        levels, labels = levels[np.argsort(-counts, kind="stable")], list[str]()
        if isinstance(key, LabelColumn) and len(levels) <= 2:
            labels = [batch.labels[key].names[int(code)] for code in levels]
        sizes = np.abs(known[np.isfinite(known) & (known != 0)])
        if isinstance(key, str):
            values[key] = known
        columns.setdefault(
            str(key),
            ColumnProfile(
                empty,
                1 - empty - len(known) / len(cells),
                float(counts.max(initial=0) / max(len(known), 1)),
                levels.tolist() if isinstance(key, str) and len(levels) <= 2 and np.isfinite(levels).all() else [],
                labels,
                np.quantile(sizes, SIZE_SHARES).tolist() if isinstance(key, str) and len(sizes) else [],
            ),
        )
    counts = np.unique(hashes, return_counts=True)[1].astype(np.float64)
    # The sample holds this share of the pairs that are alike.
    alike = (np.sum(counts * (counts - 1)) / min(sample, 1) + 1) / max(rows * (rows - 1), 1)
    codes, names = batch.labels[by] if by else (np.arange(0), [])
    profile = Profile(
        len(batch), columns, float(1 - len(counts) / len(hashes)) if len(hashes) else 1.0, float(alike), names
    )
    return Measured(profile, values, np.array(names, object)[codes], batch)


def _cells(batch: Batch, key: Key) -> Floats:
    if isinstance(key, LabelColumn):
        codes, names = batch.labels[key]
        return np.where(codes == code_of_missing(names), np.nan, codes)
    return batch.dates[key] if isinstance(key, DateColumn) else batch.numbers((str(key),))[0]


def _row_hashes(batch: Batch, keys: Sequence[Key]) -> Array:
    hashes = np.zeros(len(batch), np.uint64)
    for key in keys:
        hashes = mixed_bits(hashes + np.nan_to_num(_cells(batch, key) + 0.0, nan=np.pi).view(np.uint64) + np.uint64(1))
    return hashes
