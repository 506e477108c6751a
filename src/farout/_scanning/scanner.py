"""A checklist bound to one table, which can judge any batch of it, on any executor."""

from dataclasses import dataclass

import numpy as np

from farout import _progress as progress
from farout._arrays import Floats, spans
from farout._batch import Batch, DateColumn, Key, LabelColumn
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
        return cls(checklist, _find_in_series(checklist, engine) if checklist.along_series else None)

    def judge(self, batch: Batch) -> Judged:
        return Judged(self.find(batch)) if self.checklist.along_series else self.checklist.judge(batch)

    def find(self, batch: Batch) -> Findings:
        """Where the findings are known, only the batch's positions are looked at."""
        return self.checklist.judge(batch).findings if self.known is None else self.known.among(batch.rows)

    def scores(self, batch: Batch) -> Floats:
        scores = self.checklist.scores(batch)
        if self.checklist.along_series:
            # A series may have vouched for a row that scores high on its own.
            findings, scores = self.find(batch), np.minimum(scores, self.checklist.cut_off)
            np.maximum.at(scores, findings.row, findings.score)
        return scores


def _find_in_series(checklist: Checklist, engine: Engine) -> Findings:
    """The other checks judge the rows first, and the series then add to their findings and review them."""
    check, schema = checklist.along_series, checklist.schema
    assert check is not None
    time = next(key for key in check.given if isinstance(key, DateColumn))
    by = next((key for key in check.given if isinstance(key, LabelColumn)), schema.by)
    reads: list[Key] = [*schema.checked, time, *([by] if by else [])]
    reach, length = check.neighbours, max(STRETCH_CELLS // len(reads), 4 * check.neighbours)
    progress.stage("checking the rows")
    others = engine.fold(
        checklist.reads, lambda batch, _: checklist.judge(batch).findings.in_table(batch.rows), Findings.join
    )

    def find(series: Rows) -> Findings:
        """A long series is cut by position, so that every engine judges the same stretches."""
        parts = []
        for start, stop in spans(0, series.rows, length):
            positions = np.arange(max(start - reach, 0), min(stop + reach, series.rows))
            batch = series.take(reads, positions)
            ascending = np.argsort(batch.rows)
            found = checklist.judge_series(batch, others.among(batch.rows[ascending]).in_table(ascending))
            parts.append(found[(positions[found.row] >= start) & (positions[found.row] < stop)].in_table(batch.rows))
        return Findings.join(parts)

    progress.stage("looking along the series")
    ordered = engine.along(time, by)
    if by is None:
        return find(ordered.in_order()).first_of_each_cell()
    found = ordered.each_group(reads, lambda groups: list(map(find, groups)))
    return Findings.join(list(found.values())).first_of_each_cell()
