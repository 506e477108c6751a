"""A checklist bound to one table, which can judge any batch of it, on any executor."""

from dataclasses import dataclass

import numpy as np

from farout import _progress as progress
from farout._arrays import Floats, spans
from farout._batch import Batch
from farout._engines.base import Engine, Rows
from farout._findings.findings import Findings, Judged
from farout._scanning.checklist import Checklist

STRETCH_CELLS = 600_000


@dataclass(frozen=True)
class Scanner:
    checklist: Checklist
    # Every finding, once a scan has kept them all. With series they are known from the start, since a batch in the
    # table's order lacks a row's neighbours in time.
    known: Findings | None = None

    @classmethod
    def of(cls, checklist: Checklist, engine: Engine) -> "Scanner":
        return cls(checklist, _find_in_series(checklist, engine) if checklist.neighbours else None)

    def judge(self, batch: Batch) -> Judged:
        return Judged(self.find(batch)) if self.checklist.neighbours else self.checklist.judge(batch)

    def find(self, batch: Batch) -> Findings:
        """Where the findings are known, only the batch's positions are looked at."""
        return self.checklist.judge(batch).findings if self.known is None else self.known.among(batch.rows)

    def scores(self, batch: Batch) -> Floats:
        scores = self.checklist.scores(batch)
        if self.checklist.neighbours:
            # A series may have vouched for a row that scores high on its own.
            findings, scores = self.find(batch), np.minimum(scores, self.checklist.cut_off)
            np.maximum.at(scores, findings.row, findings.score)
        return scores


def _find_in_series(checklist: Checklist, engine: Engine) -> Findings:
    reach, reads = checklist.neighbours, checklist.reads
    length = max(STRETCH_CELLS // len(reads), 4 * reach)

    def find(series: Rows) -> Findings:
        """A long series is cut by position, so that every engine judges the same stretches."""
        parts = []
        for start, stop in spans(0, series.rows, length):
            positions = np.arange(max(start - reach, 0), min(stop + reach, series.rows))
            found = checklist.judge_series(batch := series.take(reads, positions))
            parts.append(found[(positions[found.row] >= start) & (positions[found.row] < stop)].in_table(batch.rows))
        return Findings.join(parts)

    progress.stage("looking along the series")
    if checklist.schema.by is None:
        return find(engine.in_order()).first_of_each_cell()
    found = engine.each_group(reads, lambda groups: list(map(find, groups)))
    return Findings.join(list(found.values())).first_of_each_cell()
