"""The pass that judges every row, and the bounded summary that it leaves."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from farout import _progress as progress
from farout._arrays import Block, Bools, Floats, Ints, quiet
from farout._checks.limits import Limits
from farout._engines.base import Engine
from farout._findings.findings import Findings, Kind
from farout._scanning.checklist import Judge
from farout._scanning.fitting import is_code
from farout._stats.data import Data, chained
from farout._stats.long_columns import cells_beyond

# Outside memory only the worst findings are held; the others are found again when asked for.
MOST_HELD = 5_000


@dataclass(frozen=True)
class Tally:
    flagged_rows: int
    by_kind: Ints
    # Findings on cells, for each column.
    by_column: Ints
    # In the order of Codes.by_column.
    code_counts: Ints
    get_findings: Callable[[], Findings]
    # Where the scan made one anyway.
    mask: Bools | None = None

    @property
    def findings(self) -> Findings:
        """In row order: all of them, or the worst."""
        return self.get_findings()

    @property
    def complete(self) -> bool:
        return len(self.findings) == self.by_kind.sum()


def worst(findings: Findings, amount: int) -> Findings:
    """Of findings in row order, the worst few, still in row order."""
    if len(findings) <= amount:
        return findings
    border = np.partition(findings.score, -amount)[-amount]
    chosen = findings.score > border
    chosen[np.flatnonzero(findings.score == border)[: amount - chosen.sum()]] = True
    return findings[chosen]


def _counted(findings: Findings, width: int) -> Ints:
    """The flagged rows, then the findings of each kind, then those on cells of each column."""
    kinds = np.bincount(findings.kind, minlength=len(Kind))
    cells = findings.column[findings.kind != Kind.ROW] if kinds[Kind.ROW] else findings.column
    return np.concatenate([[len(findings.flagged_rows())], kinds, np.bincount(cells, minlength=width)])


def _tally(counts: Ints, codes_seen: Ints, findings: Findings) -> Tally:
    return Tally(int(counts[0]), counts[1 : 1 + len(Kind)], counts[1 + len(Kind) :], codes_seen, lambda: findings)


def _cells_outside(limits: Limits, data: Data) -> list[tuple[Ints, Ints, Floats]]:
    """Rows, columns and values, in parts."""
    if columns := data.long_columns():
        found = enumerate(cells_beyond(columns, *limits.bounds))
        return [(rows, np.full(len(rows), column), values) for column, (rows, values) in found]

    def summarise(block: Block, start: int) -> list[tuple[Ints, Ints, Floats]]:
        rows, columns, values = limits.cells_outside(block)
        return [(rows + start, columns, values)]

    return data.fold(summarise, chained)


def _scan_limits(limits: Limits, data: Data) -> Tally:
    """Plain limits need no scores to flag a row, so only the mask is made at once."""
    found, mask = _cells_outside(limits, data), np.zeros(data.rows, bool)
    by_column, by_kind = np.zeros(data.width, np.int64), np.zeros(len(Kind), np.int64)
    for rows, columns, _ in found:
        mask[rows] = True
        by_column += np.bincount(columns, minlength=data.width)
    by_kind[Kind.COLUMN] = by_column.sum()
    findings = cache(quiet(lambda: limits.findings_at(*map(np.concatenate, zip(*found, strict=True)))))
    return Tally(int(np.count_nonzero(mask)), by_kind, by_column, np.empty(0, np.int64), findings, mask)


def scan_rows(judge: Judge, engine: Engine) -> Tally:
    """Where the engine allows it, the judge is left knowing every finding, and the scores if it needed them."""
    width, codes = len(judge.fitted.names), judge.fitted.coding.by_column
    progress.stage("checking the rows")
    if engine.keeps_results and width and not (codes or judge.fits) and judge.limits:
        tally = _scan_limits(judge.limits, engine.data(judge.keys))
        judge.findings = tally.get_findings
        return tally
    scores = np.empty(engine.rows) if engine.keeps_results else None

    def summarise(block: Block, start: int) -> tuple[list[Findings], Ints, Ints | int]:
        verdict = judge(block, np.arange(start, start + block.shape[1]))
        findings = verdict.findings.shifted(start)
        seen = np.array([np.count_nonzero(is_code(block[place], code)) for place, code in codes], np.int64)
        if scores is None:
            return [worst(findings, MOST_HELD)], seen, _counted(findings, width)
        scores[start : start + block.shape[1]] = verdict.scores
        return [findings], seen, 0

    def merge(parts: list[tuple[list[Findings], Ints, Ints | int]]) -> tuple[list[Findings], Ints, Ints | int]:
        held, seen, counts = zip(*parts, strict=True)
        flat = [findings for own in held for findings in own]
        return [worst(Findings.join(flat), MOST_HELD)] if scores is None else flat, np.sum(seen, axis=0), sum(counts)

    held, seen, counts = engine.fold(judge.keys, summarise, merge)
    findings = Findings.join(held)
    if isinstance(counts, int):
        counts, judge.scores, judge.findings = _counted(findings, width), scores, lambda: findings
    return _tally(counts, seen, findings)
