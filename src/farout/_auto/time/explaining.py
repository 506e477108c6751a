"""Words for what is found in a series."""

from farout import _tuning as tuning
from farout._arrays import Floats
from farout._auto.causes import Cause, plausible_ranges, suggest
from farout._auto.time.seasons import are_dates
from farout._batch import Batch
from farout._findings.findings import Findings
from farout._io.cells.dates import date_text
from farout._wording import exact


def time_text(time: float) -> str:
    return date_text(time) if are_dates(time) else exact(time).replace(",", "")


def likely_cause(batch: Batch, findings: Findings, at: int, names: tuple[str, ...], usual: Floats) -> Cause | None:
    """For the finding at one place, whose row has the same place in the batch."""
    row, column, expected = batch.numbers(names)[:, at].tolist(), int(findings.column[at]), findings.expected[at]
    low, high = plausible_ranges(usual).tolist()
    slack = tuning.SPIKE_REPAIR_SHARE * abs(findings.limit[at] - expected)
    low[column], high[column] = expected - slack, expected + slack
    return suggest(column, row, low, high, [False] * len(row), usual, list(names))
