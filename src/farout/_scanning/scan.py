"""The pass that judges every row of a table, and what it leaves: counts, and the findings or the worst of them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from farout import _progress as progress
from farout._arrays import Bools, Floats, Ints, spans
from farout._batch import Batch
from farout._engines.base import Engine, Out
from farout._findings.findings import Findings, Kind
from farout._findings.grouping import Alike, by_cause
from farout._findings.records import findings_frame, with_times
from farout._io.finding_keys import keyed_columns
from farout._io.output.staging import Target
from farout._io.table import Table
from farout._scanning.checklist import Checklist
from farout._scanning.scanner import Scanner
from farout._schema import Schema
from farout._stats.data import chained

# Outside memory only the worst findings are held; the others are found again when asked for.
MOST_HELD = 5_000
_EXPLAINED_CELLS = 2_000_000
_MOST_GROUPED = 2_000


class Counts(NamedTuple):
    # The rows that are reported on.
    rows: int
    flagged_rows: int
    # Findings on whole rows; findings on cells, for each column of the schema; and cells, for each of its codes.
    whole_rows: int
    by_column: Ints
    by_code: Ints

    @classmethod
    def of(cls, checklist: Checklist, batch: Batch, findings: Findings) -> "Counts":
        schema, batch = (
            checklist.schema,
            batch[np.flatnonzero(checklist.reports(batch))] if checklist.since or checklist.where else batch,
        )
        coded = [np.count_nonzero(code.matches(batch.numbers((name,))[0])) for name, code in schema.codes]
        return cls.of_findings(schema, findings, len(batch), np.array(coded, np.int64))

    @classmethod
    def of_findings(cls, schema: Schema, findings: Findings, rows: int, by_code: Ints) -> "Counts":
        cells = findings.column[findings.kind != Kind.ROW]
        by_column = np.bincount(cells, minlength=len(schema.columns))
        return cls(rows, len(findings.flagged_rows()), len(findings) - len(cells), by_column, by_code)

    @property
    def share(self) -> float:
        return self.flagged_rows / self.rows

    @property
    def findings(self) -> int:
        return self.whole_rows + int(self.by_column.sum())


@dataclass(frozen=True)
class Scan:
    table: Table
    engine: Engine
    scanner: Scanner
    counts: Counts
    # In row order: all the findings, or the worst.
    held: Findings
    # Of each batch, where judging made them anyway, and they fit in memory.
    known_scores: list[Floats] | None
    method: str
    # As the caller gave them, for the command that repeats this scan.
    options: dict[str, Any]
    # The files that it comes from, which no output may replace or be more readable than.
    inputs: list[Target | None]
    # How many findings the user kept, which are left out.
    kept: int = 0
    # Each decision's key, row, word and new value.
    decided: tuple[tuple[str, int | None, str, str], ...] = ()
    # On what became of the decisions.
    notes: tuple[str, ...] = ()

    @property
    def by_model(self) -> bool:
        """Whether the checks were fitted on another table."""
        return "model" in self.options

    @property
    def checklist(self) -> Checklist:
        return self.scanner.checklist

    @property
    def schema(self) -> Schema:
        return self.checklist.schema

    def each_batch(self, function: Callable[[Batch], Out]) -> list[Out]:
        self.table.source.check_unchanged()
        return self.engine.fold(self.checklist.reads, lambda batch, _: [function(batch)], chained)

    def all_findings(self) -> Findings:
        scanner = self.scanner
        if scanner.known is not None:
            return scanner.known
        return Findings.join(self.each_batch(lambda batch: scanner.find(batch).in_table(batch.rows)))

    def with_findings(self, findings: Findings, notes: list[str]) -> "Scan":
        """With only these of its findings, in row order."""
        counts = Counts.of_findings(self.schema, findings, self.counts.rows, self.counts.by_code)
        held, scanner = (
            findings if self.engine.keeps_results else findings.worst(MOST_HELD),
            replace(self.scanner, known=findings),
        )
        return replace(self, scanner=scanner, counts=counts, held=held, notes=(*self.notes, *notes))

    def mask(self) -> Bools:
        mask = np.zeros(self.table.rows, bool)
        mask[self.all_findings().row] = True
        return mask

    def scores(self) -> Floats:
        return np.concatenate(self.known_scores or self.each_batch(self.scanner.scores))

    def batch_at(self, rows: Ints) -> Batch:
        """Rows in any order, and with repeats."""
        distinct, places = np.unique(rows, return_inverse=True)
        return self.engine.take(self.checklist.reads, distinct)[places]

    def records(self, amount: int | None = None) -> Iterator[pl.DataFrame]:
        """The worst findings or all of them, worst first, in at least one frame."""
        findings = self.all_findings() if amount is None or amount > MOST_HELD else self.held
        findings = findings if amount is None else findings.worst(amount)
        order, step = findings.worst_first(), _EXPLAINED_CELLS // max(len(self.checklist.reads), 4)
        for start, stop in spans(0, len(order), step) or [(0, 0)]:
            yield self.keyed(findings[order[start:stop]])

    def keyed(self, findings: Findings) -> pl.DataFrame:
        records = self.described(findings)
        return records.with_columns(self.table.keys_of(records["row"].to_numpy(), keyed_columns(records)))

    def described(self, findings: Findings) -> pl.DataFrame:
        """Findings in any order, with their lines, reasons, groups and ids."""
        batch = self.batch_at(findings.row)
        return self._located(
            findings_frame(self.schema, self.checklist.by, batch, self.checklist.explain(batch, findings))
        )

    def _located(self, records: pl.DataFrame) -> pl.DataFrame:
        records, time = self.table.located(records, "text"), self.checklist.time
        return with_times(records, self.table.texts(records["row"].to_numpy(), list(time.columns))) if time else records

    def alike(self, findings: Findings, groups: int) -> Alike:
        """The worst few groups among these findings. Only so many are looked at as can be explained quickly."""
        among, most = len(findings), min(_MOST_GROUPED, _EXPLAINED_CELLS // max(len(self.checklist.reads), 4))
        # Whole rows are slow to explain, and are never grouped.
        findings = findings.worst(groups if self.counts.whole_rows == self.counts.findings else max(most, groups))
        findings = findings[findings.worst_first()]
        batch = self.batch_at(findings.row)
        explained = self.checklist.explain(batch, findings)
        records = findings_frame(self.schema, self.checklist.by, batch, explained)
        members = by_cause(records, explained.causes)[:groups]
        places = self.table.lines(findings.row).fill_null(pl.Series(findings.row)).to_numpy()
        worst = self._located(records[[int(own[0]) for own in members]])
        return Alike(worst, [np.sort(places[own]) for own in members], len(findings), among)


class _Seen(NamedTuple):
    """What judging one or more batches gave."""

    counts: Counts
    findings: list[Findings]
    scores: list[Floats | None]


def scan_table(
    table: Table,
    engine: Engine,
    checklist: Checklist,
    method: str,
    options: dict[str, Any],
    model: Target | None = None,
) -> Scan:
    scanner, keeps_all = Scanner.of(checklist, engine), engine.keeps_results

    def summarise(batch: Batch, _: int) -> _Seen:
        findings, scores = scanner.judge(batch)[:2]
        counts, findings = Counts.of(checklist, batch, findings), findings.in_table(batch.rows)
        return _Seen(counts, [findings], [scores]) if keeps_all else _Seen(counts, [findings.worst(MOST_HELD)], [None])

    def merge(parts: list[_Seen]) -> _Seen:
        counts = Counts._make(map(sum, zip(*(part.counts for part in parts), strict=True)))
        findings = chained([part.findings for part in parts])
        if keeps_all:
            return _Seen(counts, findings, chained([part.scores for part in parts]))
        return _Seen(counts, [Findings.join(findings).worst(MOST_HELD)], [None])

    progress.stage("checking the rows")
    seen = engine.fold(checklist.reads, summarise, merge)
    held, scores = Findings.join(seen.findings), [own for own in seen.scores if own is not None]
    if len(held) == seen.counts.findings:
        scanner = replace(scanner, known=held)
    known_scores = scores if len(scores) == len(seen.scores) else None
    return Scan(table, engine, scanner, seen.counts, held, known_scores, method, options, [table.path, model])
