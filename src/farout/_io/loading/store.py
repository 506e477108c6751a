"""The numbers, label codes and times of a table, in memory or spilled to disk, read as blocks."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path

import numpy as np

from farout._arrays import Array, Block, Ints
from farout._batch import Columns, Key


@dataclass
class MemoryPart:
    rows: int
    columns: dict[Key, Array]

    def read(self, keys: Sequence[Key], rows: slice | Ints, out: Block) -> None:
        for place, key in enumerate(keys):
            out[place] = self.columns[key][rows] if key in self.columns else np.nan


@dataclass
class MatrixPart:
    """A user's 2-D array, shape (rows, columns), which is transposed block by block and never copied whole."""

    rows: int
    matrix: Array
    places: dict[Key, int]

    def read(self, keys: Sequence[Key], rows: slice | Ints, out: Block) -> None:
        out[:] = self.view(keys, rows)

    def view(self, keys: Sequence[Key], rows: slice | Ints) -> Columns:
        chosen, places = self.matrix[rows].T, [self.places[key] for key in keys]
        return chosen if places == list(range(len(chosen))) else chosen[places]


@dataclass
class DiskPart:
    rows: int
    path: Path
    places: dict[Key, int]

    @classmethod
    def write(cls, path: Path, part: MemoryPart) -> "DiskPart":
        with path.open("wb") as file:
            for column in part.columns.values():
                file.write(np.ascontiguousarray(column, np.float64).data)
        return cls(part.rows, path, {key: place for place, key in enumerate(part.columns)})

    def read(self, keys: Sequence[Key], rows: slice | Ints, out: Block) -> None:
        first, last = (rows.start, rows.stop) if isinstance(rows, slice) else (int(rows[0]), int(rows[-1]) + 1)
        with self.path.open("rb") as file:
            for place, key in enumerate(keys):
                if key not in self.places:
                    out[place] = np.nan
                    continue
                file.seek(8 * (self.places[key] * self.rows + first))
                if isinstance(rows, slice):
                    file.readinto(out[place].data)
                else:
                    out[place] = np.frombuffer(file.read(8 * (last - first)))[rows - first]


Part = MemoryPart | MatrixPart | DiskPart


@dataclass
class Store:
    parts: list[Part]
    # For each column of labels and each part, the table's code for each of the part's own.
    codes: dict[Key, list[Ints]] = field(default_factory=dict)
    starts: list[int] = field(init=False)

    def __post_init__(self) -> None:
        self.starts = [0, *accumulate(part.rows for part in self.parts)]

    def _fill(self, index: int, keys: Sequence[Key], rows: slice | Ints, out: Block) -> None:
        self.parts[index].read(keys, rows, out)
        for key, own in zip(keys, out, strict=True) if self.codes else ():
            if key in self.codes:
                own[:] = self.codes[key][index][own.astype(np.intp)]

    def whole_columns(self) -> dict[Key, Array]:
        """The table's own columns, if each lies in memory in one piece."""
        only = self.parts[0]
        return only.columns if len(self.parts) == 1 and isinstance(only, MemoryPart) else {}

    def view(self, keys: Sequence[Key], start: int, stop: int) -> Columns:
        """As `read`, but without a copy where the table lies in memory in one piece."""
        if isinstance(only := self.parts[0], MatrixPart):
            return only.view(keys, slice(start, stop))
        whole = self.whole_columns()
        if keys and all(key in whole for key in keys):
            cells = ((self.codes.get(key), whole[key][start:stop]) for key in keys)
            return [own if codes is None else codes[0][own] for codes, own in cells]
        return self.read(keys, start, stop)

    def read(self, keys: Sequence[Key], start: int, stop: int) -> Block:
        block = np.empty((len(keys), stop - start))
        for index in range(bisect_right(self.starts, start) - 1, len(self.parts)):
            offset = self.starts[index]
            first, last = max(start, offset), min(stop, self.starts[index + 1])
            if offset >= stop:
                break
            if first < last:
                self._fill(index, keys, slice(first - offset, last - offset), block[:, first - start : last - start])
        return block

    def take(self, keys: Sequence[Key], positions: Ints) -> Block:
        """Rows at ascending positions, which may repeat."""
        block, edges = np.empty((len(keys), len(positions))), np.searchsorted(positions, self.starts)
        for index in np.flatnonzero(np.diff(edges)).tolist():
            first, last = edges[index : index + 2]
            self._fill(index, keys, positions[first:last] - self.starts[index], block[:, first:last])
        return block
