"""What judging a block gives: a score for every row, and findings as parallel arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from enum import IntEnum

import numpy as np

from farout._arrays import Array, Floats, Ints


class Kind(IntEnum):
    COLUMN = 0
    RELATION = 1
    SEQUENCE = 2
    ROW = 3


KIND_NAMES = [kind.name.lower() for kind in Kind]


@dataclass(frozen=True)
class Findings:
    row: Ints
    # A position among the checked columns. For a whole row, the column that contributes most, once explained.
    column: Ints
    kind: Array
    value: Floats
    expected: Floats
    # The nearest value that would not be flagged.
    limit: Floats
    score: Floats

    def __len__(self) -> int:
        return len(self.row)

    def __getitem__(self, index: Array | slice) -> "Findings":
        return Findings(*(getattr(self, name)[index] for name in _FIELDS))

    @classmethod
    def of_rows(cls, rows: Ints, scores: Floats) -> "Findings":
        unknown = np.full(len(rows), np.nan)
        return cls(rows, np.zeros_like(rows), np.full(len(rows), Kind.ROW, np.int8), unknown, unknown, unknown, scores)

    @classmethod
    def join(cls, parts: Sequence["Findings"]) -> "Findings":
        parts = [part for part in parts if len(part)] or [NO_FINDINGS]
        if len(parts) == 1:
            return parts[0]
        return cls(*(np.concatenate([getattr(part, name) for part in parts]) for name in _FIELDS))

    def shifted(self, rows: int) -> "Findings":
        return replace(self, row=self.row + rows) if rows and len(self) else self

    def among(self, rows: Ints) -> "Findings":
        """Of findings in row order, those in these ascending rows, numbered by their place among them."""
        if not len(self) or not len(rows):
            return NO_FINDINGS
        near = self[slice(*np.searchsorted(self.row, [rows[0], rows[-1] + 1]))]
        if rows[-1] - rows[0] == len(rows) - 1:
            return near.shifted(-int(rows[0]))
        places = np.searchsorted(rows, near.row)
        return replace(near, row=places)[rows[places] == near.row]

    def first_of_each_cell(self) -> "Findings":
        """In row order. Of several findings on one cell, the earliest stays."""
        return self[np.unique(self._cells(), return_index=True)[1]]

    def flagged_rows(self) -> Ints:
        """Of findings in row order."""
        return self.row[np.flatnonzero(np.diff(self.row, prepend=-1))] if len(self) > 1 else self.row

    def _cells(self) -> Ints:
        return self.row * (1 + self.column.max(initial=0)) + self.column

    def in_row_order(self) -> "Findings":
        return self[np.argsort(self._cells(), kind="stable")]

    def worst_first(self) -> Ints:
        """Of findings in row order. Ties keep that order."""
        order = np.argsort(-self.score)
        ranked = self.score[order]
        return np.argsort(-self.score, kind="stable") if (ranked[1:] == ranked[:-1]).any() else order


_FIELDS = [field.name for field in fields(Findings)]
NO_FINDINGS = Findings.of_rows(np.empty(0, np.int64), np.empty(0))


@dataclass(frozen=True)
class Verdict:
    scores: Floats
    # In row order.
    findings: Findings
