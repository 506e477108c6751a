"""Spikes in time as a model of format version 1 finds them. Nothing fits this check any more."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from farout._arrays import Array, Floats, Ints
from farout._auto.time.explaining import likely_cause
from farout._batch import Batch
from farout._checks.base import Check
from farout._findings.findings import Explained, Findings, Judged, Kind
from farout._stats.data import finite, present
from farout._stats.ordered import medians
from farout._wording import beside

_NEIGHBOURS = 3
_OFFSETS = np.arange(-_NEIGHBOURS, _NEIGHBOURS + 1)


def _context(windows: Array) -> tuple[Floats, Floats, Floats]:
    """For windows along the last axis: the middle value, its neighbours' median and their roughness."""
    middle, shape = _NEIGHBOURS, windows.shape[:-1]
    others, places = np.delete(windows, middle, axis=-1).reshape(-1, 2 * middle), np.delete(_OFFSETS, middle)
    # Take out the local trend, or it would pass for roughness. A median of slopes ignores a step.
    trend = np.nan_to_num(medians(np.diff(others) / np.diff(places)))
    ordered = np.sort(others - trend[:, None] * places)
    each, count = np.arange(len(ordered)), present(ordered)
    median = (ordered[each, (count - 1) // 2] + ordered[each, count // 2]) / 2
    # Short of the highest and lowest neighbour, so that two spikes close together do not excuse each other.
    trimmed = np.where(count > _NEIGHBOURS, 1, 0)
    roughness = ordered[each, count - 1 - trimmed] - ordered[each, trimmed]
    # Without a neighbour on each side, a spike cannot be told from a step.
    one_sided = np.isnan(others[:, :middle]).all(axis=1) | np.isnan(others[:, middle:]).all(axis=1)
    median[one_sided | (count < _NEIGHBOURS)] = np.nan
    return windows[..., middle], median.reshape(shape), roughness.reshape(shape)


@dataclass(frozen=True)
class Spikes:
    """Arrays have one entry per column that is a series."""

    columns: Ints
    noise: Floats
    # How many times (noise + roughness) a value may lie below and above its neighbours, and the least jump that counts.
    reach: Floats
    floor: Floats

    def check(self, width: int) -> None:
        if self.columns.max() >= width or self.reach.shape != (len(self.columns), 2):
            raise ValueError("the series are inconsistent")

    def measure(self, windows: Array) -> tuple[Floats, Floats, Floats]:
        """Each middle value, what its neighbours imply, and how far from that it may lie."""
        value, expected, roughness = _context(windows)
        reach = np.where(value < expected, self.reach[:, :1], self.reach[:, 1:])
        return value, expected, np.maximum(reach * (self.noise[:, None] + roughness), self.floor[:, None])


@dataclass(frozen=True, kw_only=True)
class SpikeCheck(Check):
    """`given` holds the time column."""

    neighbours: ClassVar[int] = _NEIGHBOURS
    spikes: Spikes
    # As in ColumnFits.
    usual: Floats

    def judge(self, batch: Batch) -> Judged:
        (times,) = (own for key, own in batch.dates.items() if key in self.given)
        block = np.where(np.isnan(times), np.nan, batch.numbers(self.judges)[self.spikes.columns])
        padded = np.pad(finite(block), [(0, 0), (_NEIGHBOURS, _NEIGHBOURS)], constant_values=np.nan)
        value, expected, allowed = self.spikes.measure(sliding_window_view(padded, len(_OFFSETS), axis=1))
        at = np.nonzero(np.abs(value - expected) > allowed)
        jump = (value - expected)[at]
        limit, score = expected[at] + np.copysign(allowed[at], jump), np.abs(jump) / allowed[at]
        column = self.spikes.columns[at[0]]
        return Judged(Findings.of_cells(at[1], column, Kind.SEQUENCE, value[at], expected[at], limit, score))

    def explain(self, batch: Batch, findings: Findings) -> Explained:
        reasons = []
        for at, (value, expected) in enumerate(zip(findings.value, findings.expected, strict=True)):
            side = "above" if value > expected else "below"
            reason = f"a spike {side} the rows just before and after, which are near {beside(expected, value, 3)}"
            cause = likely_cause(batch, findings, at, self.judges, self.usual)
            reasons.append(f"{reason}; {cause}" if cause else reason)
        return Explained(findings, np.array(reasons, object))

    def validate(self) -> None:
        self.spikes.check(len(self.judges))
        if self.usual.shape != (2, len(self.judges)) or not self.given:
            raise ValueError("the series do not match the columns")

    def remark_on_column(self, column: int) -> str:
        return "Also checked against the rows just before and after." if column in self.spikes.columns else ""

    def remark_on_cell(self, row: Batch, column: int) -> str:
        return "no spike among its neighbours in time" if column in self.spikes.columns else ""
