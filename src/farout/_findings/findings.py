"""What judging a batch gives: findings as parallel arrays, and perhaps a score for every row."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from enum import IntEnum
from typing import NamedTuple, TypeAlias

import numpy as np

from farout._arrays import Array, Bools, Floats, Ints


class Kind(IntEnum):
    COLUMN = 0
    RELATION = 1
    SEQUENCE = 2
    ROW = 3
    LABEL = 4
    RULE = 5


KIND_NAMES = [kind.name.lower() for kind in Kind]
# An array of sentences, one for each finding.
Reasons: TypeAlias = Array


@dataclass(frozen=True)
class Findings:
    # A place in the batch, until `in_table` makes it one in the table.
    row: Ints
    # For a whole row, the column that contributes most, once explained.
    column: Ints
    kind: Array
    value: Floats
    expected: Floats
    # The nearest value that would not be flagged.
    limit: Floats
    score: Floats
    # The place in its list of the check that raised it, which the checklist fills in.
    check: Array
    # In a series: the rows of the event that it is part of, and the time of the first. Otherwise 1 and NaN.
    run: Array
    run_start: Floats

    def __len__(self) -> int:
        return len(self.row)

    def __getitem__(self, index: Array | slice) -> "Findings":
        return Findings(*(getattr(self, name)[index] for name in _FIELDS))

    @classmethod
    def of_cells(
        cls, row: Ints, column: Ints, kind: Kind | Array, value: Floats, expected: Floats, limit: Floats, score: Floats
    ) -> "Findings":
        kinds, check = np.full(len(row), kind, np.int8), np.zeros(len(row), np.int16)
        alone = np.ones(len(row), np.int32), np.full(len(row), np.nan)
        return cls(row, column, kinds, value, expected, limit, score, check, *alone)

    @classmethod
    def of_texts(cls, row: Ints, column: Ints, kind: Kind, score: Floats) -> "Findings":
        """On labels or dates, which have no numbers."""
        unknown = np.full(len(row), np.nan)
        return cls.of_cells(row, column, kind, unknown, unknown, unknown, score)

    @classmethod
    def of_rows(cls, rows: Ints, scores: Floats) -> "Findings":
        unknown = np.full(len(rows), np.nan)
        return cls.of_cells(rows, np.zeros_like(rows), Kind.ROW, unknown, unknown, unknown, scores)

    @classmethod
    def join(cls, parts: Sequence["Findings"]) -> "Findings":
        parts = [part for part in parts if len(part)] or [NO_FINDINGS]
        if len(parts) == 1:
            return parts[0]
        return cls(*(np.concatenate([getattr(part, name) for part in parts]) for name in _FIELDS))

    @property
    def on_text(self) -> Bools:
        """Which are on a label or a date."""
        return np.isnan(self.value) & (self.kind != Kind.ROW)

    @property
    def on_no_amount(self) -> Bools:
        """Which are on a label, a date or an identifier, and so have no limit and no expected number."""
        return self.on_text | (self.kind == Kind.LABEL)

    @property
    def has_no_repair(self) -> Bools:
        """Which have no number to put in their place. Nor has the reading of a meter that jumped for good."""
        return self.on_no_amount | (np.isin(self.kind, [Kind.SEQUENCE, Kind.RULE]) & np.isnan(self.expected))

    @property
    def capped(self) -> Floats:
        return np.where(np.isfinite(self.limit), self.limit, self.expected)

    def in_table(self, rows: Ints) -> "Findings":
        """Given the positions of the batch's rows."""
        return replace(self, row=rows[self.row])

    def among(self, rows: Ints) -> "Findings":
        """Of findings in row order, those in these ascending rows, numbered by their place among them."""
        if not len(self) or not len(rows):
            return NO_FINDINGS
        near = self[slice(*np.searchsorted(self.row, [rows[0], rows[-1] + 1]))]
        places = np.searchsorted(rows, near.row)
        return replace(near, row=places)[rows[places] == near.row]

    def first_of_each_cell(self) -> "Findings":
        """In row order. Of several findings on one cell, the earliest stays."""
        cells = self.row * (1 + self.column.max(initial=0)) + self.column
        return self if (cells[1:] > cells[:-1]).all() else self[np.unique(cells, return_index=True)[1]]

    def flagged_rows(self) -> Ints:
        """Of findings in row order."""
        return self.row[np.diff(self.row, prepend=-1) > 0]

    def worst_first(self) -> Ints:
        """Ties keep their order."""
        return np.argsort(-self.score, kind="stable")

    def worst(self, amount: int) -> "Findings":
        """The worst few, in the order that they had."""
        return self if len(self) <= amount else self[np.sort(self.worst_first()[:amount])]


_FIELDS = [field.name for field in fields(Findings)]
NO_FINDINGS = Findings.of_rows(np.empty(0, np.int64), np.empty(0))


class Remark(NamedTuple):
    """Something that happens to a series and flags no row."""

    row: int
    is_gap: bool
    text: str


class InSeries(NamedTuple):
    """What judging along time gives."""

    findings: Findings
    # The cells that hold a code, each with what its series implies there as `expected`.
    coded: Findings
    remarks: list[Remark]

    @classmethod
    def join(cls, parts: Sequence["InSeries"]) -> "InSeries":
        findings, coded = Findings.join([own.findings for own in parts]), Findings.join([own.coded for own in parts])
        return cls(findings, coded, [remark for own in parts for remark in own.remarks])

    def of_rows(self, kept: Bools, rows: Ints) -> "InSeries":
        """In some rows of a batch, whose rows have these positions in the table."""
        findings, coded = (own[kept[own.row]].in_table(rows) if len(own) else own for own in self[:2])
        return InSeries(
            findings, coded, [own._replace(row=int(rows[own.row])) for own in self.remarks if kept[own.row]]
        )

    def in_row_order(self) -> "InSeries":
        return InSeries(self.findings.first_of_each_cell(), self.coded.first_of_each_cell(), self.remarks)


class Judged(NamedTuple):
    findings: Findings
    # One for each row, where judging makes them anyway.
    scores: Floats | None = None
    # From a check on series: each cell's expected value, and the lowest and highest that pass, or NaN.
    band: Floats | None = None
    remarks: tuple[Remark, ...] = ()


class Explained(NamedTuple):
    """Findings with their words. Each array holds a text for each finding, or None where there is none."""

    findings: Findings
    reasons: Reasons
    # What it was judged against, such as "depot = west".
    given: Array | None = None
    # For a label or a date. `impute` writes it.
    expected_text: Array | None = None
    # A short phrase that findings with one cause share, such as "misspelling of Germany".
    causes: Array | None = None
    # The number that the reason suggests in its place, as text.
    suggested: Array | None = None
