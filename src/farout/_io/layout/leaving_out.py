"""Records among a table's rows that are not rows of it: totals, repeated headers and a table that follows directly."""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from farout._arrays import Ints
from farout._io.cells.meaning import Evidence
from farout._io.layout.header import are_names, lie_apart
from farout._io.loading.store import Store
from farout._io.source import Cells, Column, EditPlan, Hints, Mixed, Piece

_ROWS_COMPARED = 10


def find_headers(store: Store, evidence: dict[str, Evidence]) -> tuple[Ints, int | None]:
    """The records that repeat the header, and one that heads another table. `evidence` is of the numeric columns."""
    words = defaultdict(list)
    for own in evidence.values():
        for row, word in own.words.first:
            words[row].append(word.strip())
    repeats = []
    for row in sorted(row for row, own in words.items() if len(own) == len(evidence)):
        if words[row] == list(evidence):
            repeats.append(row)
        elif len(evidence) > 1 and are_names(words[row]) and _breaks_off(store, list(evidence), row):
            return np.array(repeats, np.int64), row
    return np.array(repeats, np.int64), None


def _breaks_off(store: Store, names: list[str], row: int) -> bool:
    """Whether the next rows lie wholly outside the range of the earlier ones, in most columns."""
    above = store.read(names, max(row - 20 * _ROWS_COMPARED, 0), row)
    below = store.read(names, row + 1, min(row + 1 + _ROWS_COMPARED, store.starts[-1]))
    if min(above.shape[1], below.shape[1]) < 2:
        return False
    return bool(lie_apart(below, above).mean() >= 0.5)


@dataclass(frozen=True)
class Thinned(Piece):
    """A piece with only those of its records that are rows."""

    whole: Piece
    kept: Ints
    # How many records come before any table that follows.
    records: int

    def cells(self, hints: Hints | None = None) -> Cells:
        cells = self.whole.cells(hints)

        def column(name: str) -> Column:
            own = cells.column(name)
            return Mixed(own.text[self.kept], own.numbers[self.kept]) if isinstance(own, Mixed) else own[self.kept]

        lines = None if cells.lines is None else cells.lines[self.kept]
        return replace(cells, rows=len(self.kept), column=column, lines=lines)

    def spread(self, changes: EditPlan) -> EditPlan:
        """Changes to the rows, as changes to the whole piece."""
        added = changes.added
        if added is not None:
            # Totals get empty fields, so that every line of the table has as many.
            picks = pl.repeat(None, self.records, dtype=pl.Int64, eager=True)
            added = added.select(pl.all().gather(picks.scatter(self.kept, np.arange(len(self.kept)))))
        return EditPlan(
            self.kept[changes.dropped],
            {name: (self.kept[rows], values) for name, (rows, values) in changes.edits.items()},
            added,
            {name: self.kept[rows] for name, rows in changes.marked.items()},
        )
