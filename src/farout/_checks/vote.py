"""The agreement of several methods on one table, as a check."""

from dataclasses import dataclass, replace

import numpy as np

from farout._arrays import Array, Floats
from farout._batch import Batch
from farout._checks.base import Check, ColumnRule
from farout._findings.findings import Explained, Findings, Judged
from farout._wording import listing


def voters(methods: list[str], ballot: int) -> list[str]:
    return [name for place, name in enumerate(methods) if ballot >> place & 1]


@dataclass(frozen=True, kw_only=True)
class Vote(Check):
    """Flags the rows that enough methods flag. A row's score is its votes."""

    methods: list[str]
    # For each of the table's rows, a bit for each method that flags it.
    ballots: Array
    # In row order, the methods' findings on cells. Of several on one cell, the first method's.
    cells: Findings
    median: Floats
    # By row and column, for the findings on labels and dates.
    expected_labels: dict[tuple[int, str], str | None]

    def judge(self, batch: Batch) -> Judged:
        votes = np.bitwise_count(self.ballots[batch.rows]).astype(np.float64)
        cells = self.cells.among(batch.rows)
        cells = cells[votes[cells.row] > self.cut_off]
        whole = np.setdiff1d(np.flatnonzero(votes > self.cut_off), cells.row)
        findings = Findings.join([cells, Findings.of_rows(whole, votes[whole])])
        return Judged(replace(findings, score=votes[findings.row]), votes)

    def explain(self, batch: Batch, findings: Findings) -> Explained:
        ballots, which = np.unique(self.ballots[batch.rows], return_inverse=True)
        sentences = [f"its row is flagged by {listing(voters(self.methods, ballot), 12)}" for ballot in ballots]
        cells = zip(batch.rows.tolist(), findings.column.tolist(), strict=True)
        expected = [self.expected_labels.get((row, self.judges[column])) for row, column in cells]
        return Explained(findings, np.array(sentences, object)[which], expected_text=np.array(expected, object))

    def rules(self) -> list[ColumnRule]:
        return [ColumnRule(median, rule="judged by vote") for median in self.median.tolist()]
