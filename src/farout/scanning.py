"""The pass that judges every row, and the bounded summary that it leaves."""

from dataclasses import dataclass

import numpy as np

from farout import progress
from farout.arrays import Block, Ints
from farout.engines.base import Engine
from farout.fitted import is_code
from farout.judge import Judge
from farout.methods.findings import Findings, Kind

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
    # In row order: all of them, or the worst.
    findings: Findings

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


def scan_rows(judge: Judge, engine: Engine) -> Tally:
    """Where the engine allows it, the judge is left knowing every score and finding."""
    width, codes = len(judge.fitted.names), judge.fitted.coding.by_column
    scores = np.empty(engine.rows) if engine.keeps_results else None

    def counted(findings: Findings) -> Ints:
        cells = findings.column[findings.kind != Kind.ROW]
        counts = (
            [len(findings.flagged_rows())],
            np.bincount(findings.kind, minlength=len(Kind)),
            np.bincount(cells, minlength=width),
        )
        return np.concatenate(counts)

    def summarise(block: Block, start: int) -> tuple[list[Findings], Ints, Ints | int]:
        verdict = judge(block, np.arange(start, start + block.shape[1]))
        findings = verdict.findings.shifted(start)
        seen = np.array([np.count_nonzero(is_code(block[place], code)) for place, code in codes], np.int64)
        if scores is None:
            return [worst(findings, MOST_HELD)], seen, counted(findings)
        scores[start : start + block.shape[1]] = verdict.scores
        return [findings], seen, 0

    def merge(parts: list[tuple[list[Findings], Ints, Ints | int]]) -> tuple[list[Findings], Ints, Ints | int]:
        held, seen, counts = zip(*parts, strict=True)
        flat = [findings for own in held for findings in own]
        return [worst(Findings.join(flat), MOST_HELD)] if scores is None else flat, sum(seen), sum(counts)

    progress.stage("checking the rows")
    held, seen, counts = engine.fold(judge.keys, summarise, merge)
    findings = Findings.join(held)
    if isinstance(counts, int):
        counts, judge.scores, judge.findings = counted(findings), scores, findings
    return Tally(int(counts[0]), counts[1 : 1 + len(Kind)], counts[1 + len(Kind) :], seen, findings)
