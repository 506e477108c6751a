"""A checklist bound to one table, which can judge any batch of it, on any executor."""

from dataclasses import dataclass

import numpy as np

from farout import _progress as progress
from farout._arrays import Floats, Ints
from farout._batch import Batch
from farout._engines.base import Engine
from farout._findings.findings import NO_FINDINGS, Findings, Judged
from farout._scanning.checklist import Checklist


@dataclass(frozen=True)
class Scanner:
    checklist: Checklist
    # Those of the checks that read neighbouring rows, which a batch in the table's order lacks.
    in_series: Findings
    # Every finding, once a scan has kept them all.
    known: Findings | None = None

    @classmethod
    def of(cls, checklist: Checklist, engine: Engine) -> "Scanner":
        return cls(checklist, _find_in_series(checklist, engine.in_order()) if checklist.neighbours else NO_FINDINGS)

    def judge(self, batch: Batch) -> Judged:
        findings, scores = self.checklist.judge(batch)
        if len(more := self.in_series.among(batch.rows)):
            return Judged(Findings.join([findings, more]).first_of_each_cell())
        return Judged(findings, scores)

    def find(self, batch: Batch) -> Findings:
        """Where the findings are known, only the batch's positions are looked at."""
        return self.judge(batch).findings if self.known is None else self.known.among(batch.rows)

    def scores(self, batch: Batch) -> Floats:
        scores = self.checklist.scores(batch)
        if len(self.in_series.among(batch.rows)):
            findings = self.find(batch)
            np.maximum.at(scores, findings.row, findings.score)
        return scores


def _find_in_series(checklist: Checklist, ordered: Engine) -> Findings:
    reach = checklist.neighbours

    def find(batch: Batch, places: Ints) -> Findings:
        found = checklist.judge(batch, with_neighbours=True).findings
        return found[np.isin(found.row, places)].in_table(batch.rows)

    def summarise(batch: Batch, start: int) -> tuple[Findings, Ints]:
        places = np.arange(len(batch))
        is_inner = (places >= reach) & (places < len(batch) - reach)
        return find(batch, places[is_inner]), start + places[~is_inner]

    def merge(parts: list[tuple[Findings, Ints]]) -> tuple[Findings, Ints]:
        return Findings.join([part[0] for part in parts]), np.concatenate([part[1] for part in parts])

    progress.stage("looking along the series")
    inner, edges = ordered.fold(checklist.reads, summarise, merge)
    # Rows at the edge of a batch have neighbours in the next one, so they are fetched again with those.
    around = np.unique((edges[:, None] + np.arange(-reach, reach + 1)).clip(0, ordered.rows - 1))
    at_edges = find(ordered.take(checklist.reads, around), np.searchsorted(around, edges))
    return Findings.join([inner, at_edges]).first_of_each_cell()
