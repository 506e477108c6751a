"""The check for values that jump away from their neighbours in time."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from farout import _tuning as tuning
from farout._arrays import Floats
from farout._auto.causes import plausible_ranges, suggest
from farout._auto.spikes import Spikes, inner_windows
from farout._batch import Batch
from farout._checks.base import Check
from farout._findings.findings import Findings, Judged, Kind, Reasons
from farout._wording import beside


@dataclass(frozen=True, kw_only=True)
class Series(Check):
    """Flags values that leap away from their neighbours in time. `given` holds the time column."""

    neighbours: ClassVar[int] = tuning.SPIKE_NEIGHBOURS
    spikes: Spikes
    # As in ColumnFits.
    usual: Floats

    def judge(self, batch: Batch) -> Judged:
        (times,) = (own for key, own in batch.dates.items() if key in self.given)
        block = np.where(np.isnan(times), np.nan, batch.numbers(self.judges)[self.spikes.columns])
        padded = np.pad(block, [(0, 0), (tuning.SPIKE_NEIGHBOURS, tuning.SPIKE_NEIGHBOURS)], constant_values=np.nan)
        value, expected, allowed = self.spikes.measure(inner_windows(padded))
        at = np.nonzero(np.abs(value - expected) > allowed)
        jump = (value - expected)[at]
        limit, score = expected[at] + np.copysign(allowed[at], jump), np.abs(jump) / allowed[at]
        column = self.spikes.columns[at[0]]
        return Judged(Findings.of_cells(at[1], column, Kind.SEQUENCE, value[at], expected[at], limit, score))

    def explain(self, batch: Batch, findings: Findings) -> tuple[Findings, Reasons]:
        reasons = []
        cells = zip(findings.column.tolist(), findings.value, findings.expected, findings.limit, strict=True)
        for row, (column, value, expected, limit) in zip(batch.numbers(self.judges).T.tolist(), cells, strict=True):
            low, high = plausible_ranges(self.usual).tolist()
            slack = tuning.SPIKE_REPAIR_SHARE * abs(limit - expected)
            low[column], high[column] = expected - slack, expected + slack
            side = "above" if value > expected else "below"
            reason = f"a spike {side} the rows just before and after, which are near {beside(expected, value, 3)}"
            cause = suggest(column, row, low, high, [False] * len(row), self.usual, list(self.judges))
            reasons.append(f"{reason}; {cause}" if cause else reason)
        return findings, np.array(reasons, object)

    def validate(self) -> None:
        self.spikes.check(len(self.judges))
        if self.usual.shape != (2, len(self.judges)) or len(self.given) != 1:
            raise ValueError("the series do not match the columns")

    def remark_on_column(self, column: int) -> str:
        return "Also checked against the rows just before and after." if column in self.spikes.columns else ""

    def remark_on_cell(self, row: Batch, column: int) -> str:
        return "no spike among its neighbours in time" if column in self.spikes.columns else ""
