"""A checklist bound to one table, which can judge any batch of it, on any executor."""

from dataclasses import dataclass

import numpy as np

from farout._arrays import Block, Floats
from farout._batch import Batch
from farout._engines.base import Engine
from farout._findings.findings import NO_FINDINGS, Findings, Judged, Remark
from farout._scanning.along import judge_along
from farout._scanning.checklist import Checklist


@dataclass(frozen=True)
class Scanner:
    checklist: Checklist
    # Every finding, once a scan has kept them all. With series they are known from the start.
    known: Findings | None = None
    # As in InSeries.
    coded: Findings = NO_FINDINGS
    remarks: tuple[Remark, ...] = ()

    @classmethod
    def of(cls, checklist: Checklist, engine: Engine) -> "Scanner":
        if not checklist.along_series:
            return cls(checklist)
        findings, coded, remarks = judge_along(checklist, engine)
        return cls(checklist, findings, coded, tuple(remarks))

    def judge(self, batch: Batch) -> Judged:
        return Judged(self.find(batch)) if self.checklist.is_reviewed else self.checklist.judge(batch)

    def find(self, batch: Batch) -> Findings:
        """Where the findings are known, only the batch's positions are looked at."""
        return self.checklist.judge(batch).findings if self.known is None else self.known.among(batch.rows)

    def scores(self, batch: Batch) -> Floats:
        scores = self.checklist.scores(batch)
        if self.checklist.is_reviewed:
            findings, scores = self.find(batch), np.minimum(scores, self.checklist.cut_off)
            np.maximum.at(scores, findings.row, findings.score)
            scores[~self.checklist.chooses(batch)] = 0
        return scores

    def cell_scores(self, batch: Batch) -> Block:
        """For `schema.checked`."""
        scores, schema = self.checklist.cell_scores(batch), self.checklist.schema
        if self.checklist.is_reviewed:
            findings, scores = self.find(batch), scores.clip(-self.checklist.cut_off, self.checklist.cut_off)
            for line, name in enumerate(schema.checked):
                own = findings[findings.column == schema.places[name]]
                scores[line, own.row] = np.where(own.value < own.expected, -own.score, own.score)
        return scores

    def expected(self, batch: Batch, name: str) -> Floats:
        """What to impute for the codes in one column of these rows."""
        expected, coded = self.checklist.expected(batch, name), self.coded.among(batch.rows)
        coded = coded[coded.column == self.checklist.schema.places[name]]
        expected[coded.row] = coded.expected
        return expected
