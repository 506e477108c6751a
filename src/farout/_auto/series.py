"""The check for values that jump away from their neighbours in time."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from farout import _tuning as tuning
from farout._arrays import Block, Floats, Ints, places_by_key
from farout._auto.causes import plausible_ranges, suggest
from farout._auto.spikes import Spikes, fit_spikes, inner_windows
from farout._batch import Batch
from farout._checks.base import Check, Training, without_codes
from farout._engines.base import Engine, Rows
from farout._findings.findings import Explained, Findings, Judged, Kind
from farout._schema import Role
from farout._wording import beside


@dataclass(frozen=True, kw_only=True)
class Series(Check):
    """Flags values that leap away from their neighbours in time. `given` holds the time column, and any groups."""

    neighbours: ClassVar[int] = tuning.SPIKE_NEIGHBOURS
    # The groups that are series, each with its own spikes. A table without groups has one, named "".
    groups: list[str]
    spikes: list[Spikes]
    # As in ColumnFits.
    usual: Floats

    @cached_property
    def _spikes_of(self) -> dict[str, Spikes]:
        return dict(zip(self.groups, self.spikes, strict=True))

    def _series(self, batch: Batch) -> Iterator[tuple[Spikes, Ints]]:
        """Each series that has rows in the batch, and their places."""
        codes, names = next(
            (own for key, own in batch.labels.items() if key in self.given), (np.zeros(len(batch), np.int64), [""])
        )
        for code, places in places_by_key(codes):
            if names[code] in self._spikes_of:
                yield self._spikes_of[names[code]], places

    def judge(self, batch: Batch) -> Judged:
        (times,) = (own for key, own in batch.dates.items() if key in self.given)
        block, parts = np.where(np.isnan(times), np.nan, batch.numbers(self.judges)), []
        for spikes, places in self._series(batch):
            found = _find(spikes, block[np.ix_(spikes.columns, places)])
            parts.append(replace(found, row=places[found.row]))
        return Judged(Findings.join(parts))

    def explain(self, batch: Batch, findings: Findings) -> Explained:
        reasons, causes = [], []
        cells = zip(findings.column.tolist(), findings.value, findings.expected, findings.limit, strict=True)
        for row, (column, value, expected, limit) in zip(batch.numbers(self.judges).T.tolist(), cells, strict=True):
            low, high = plausible_ranges(self.usual).tolist()
            slack = tuning.SPIKE_REPAIR_SHARE * abs(limit - expected)
            low[column], high[column] = expected - slack, expected + slack
            side = "above" if value > expected else "below"
            reason = f"a spike {side} the rows just before and after, which are near {beside(expected, value, 3)}"
            cause = suggest(column, row, low, high, [False] * len(row), self.usual, list(self.judges))
            reasons.append(f"{reason}; {cause}" if cause else reason)
            causes.append(cause and cause.kind)
        return Explained(findings, np.array(reasons, object), causes=np.array(causes, object))

    @property
    def holds_labels(self) -> bool:
        return len(self.given) > 1

    def validate(self) -> None:
        for spikes in self._spikes_of.values():
            spikes.check(len(self.judges))
        if self.usual.shape != (2, len(self.judges)) or not self.given:
            raise ValueError("the series do not match the columns")

    def remark_on_column(self, column: int) -> str:
        is_series = any(column in spikes.columns for spikes in self.spikes)
        return "Also checked against the rows just before and after." if is_series else ""

    def remark_on_cell(self, row: Batch, column: int) -> str:
        is_series = any(column in spikes.columns for spikes, _ in self._series(row))
        return "no spike among its neighbours in time" if is_series else ""


def _find(spikes: Spikes, block: Block) -> Findings:
    padded = np.pad(block, [(0, 0), (tuning.SPIKE_NEIGHBOURS, tuning.SPIKE_NEIGHBOURS)], constant_values=np.nan)
    value, expected, allowed = spikes.measure(inner_windows(padded))
    at = np.nonzero(np.abs(value - expected) > allowed)
    jump = (value - expected)[at]
    limit, score = expected[at] + np.copysign(allowed[at], jump), np.abs(jump) / allowed[at]
    column = spikes.columns[at[0]]
    return Findings.of_cells(at[1], column, Kind.SEQUENCE, value[at], expected[at], limit, score)


def fit_series(training: Training, usual: Floats, chance: float) -> Series | None:
    """Each group is a series of its own, and gets its share of `chance`."""
    schema, table = training.schema, training.rows
    assert schema.time is not None and isinstance(table, Engine)
    names, rows = schema.checked, table.rows
    measured = np.flatnonzero([schema.columns[name].role in (Role.MEASUREMENT, Role.COUNT) for name in names])

    def fit(groups: list[Rows]) -> list[Spikes | None]:
        return [fit_spikes(without_codes(own, schema, names), measured, chance * own.rows / rows) for own in groups]

    found = table.each_group(names, fit) if schema.by else {"": fit([table.in_order()])[0]}
    if not (series := {group: spikes for group, spikes in found.items() if spikes}):
        return None
    given = (schema.time, schema.by) if schema.by else (schema.time,)
    return Series(judges=names, given=given, groups=list(series), spikes=list(series.values()), usual=usual)
