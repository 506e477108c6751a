"""The check of each series against its own pattern in time."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from farout import _tuning as tuning
from farout._arrays import Floats, Ints
from farout._auto.time.explaining import likely_cause, time_text
from farout._auto.time.pattern import Pattern
from farout._auto.time.reading import Reading, read_series
from farout._auto.time.remarks import level_changes, long_gaps
from farout._batch import Batch, DateColumn, Key, LabelColumn
from farout._checks.base import Check, Mismatch, Training
from farout._findings.findings import NO_FINDINGS, Explained, Findings, Judged, Kind, Remark
from farout._stats.running import runs_of
from farout._wording import beside, exact, listing


@dataclass(frozen=True, kw_only=True)
class Series(Check):
    """`given` holds the time column, and then any groups. `judge` is handed one group at a time."""

    neighbours: ClassVar[int] = tuning.LONGEST_RUN + 2 * tuning.RUN_HALVES[-1]
    # For each series: its group ("" in a table without groups), its column, and its pattern.
    groups: list[str]
    columns: Ints
    patterns: list[Pattern]
    # As in ColumnFits.
    usual: Floats

    @cached_property
    def _patterns_of(self) -> dict[str, dict[int, Pattern]]:
        found: dict[str, dict[int, Pattern]] = {}
        for group, column, pattern in zip(self.groups, self.columns.tolist(), self.patterns, strict=True):
            found.setdefault(group, {})[column] = pattern
        return found

    def _times(self, batch: Batch) -> Floats:
        return next(batch.dates[key] for key in self.given if isinstance(key, DateColumn))

    def _group(self, batch: Batch, row: int) -> str:
        by = self.given[-1]
        return batch.labels[by].names[batch.labels[by].codes[row]] if isinstance(by, LabelColumn) else ""

    def judge(self, batch: Batch) -> Judged:
        times, block, group = self._times(batch), batch.numbers(self.judges), self._group(batch, 0)
        band, parts, remarks = np.full((3, *block.shape), np.nan), [], []
        patterns, where = self._patterns_of.get(group, {}), f" ({group})" if group else ""
        for column, pattern in patterns.items():
            is_known = np.isfinite(block[column])
            if not len(rows := np.flatnonzero(is_known & np.isfinite(times))):
                continue
            reading = read_series(pattern, own_times := times[rows], values := block[column, rows])
            found = _findings(reading, column, own_times, values)
            parts.append(replace(found, row=rows[found.row]))
            for at, words in level_changes(pattern, own_times, reading):
                remarks.append(Remark(int(rows[at]), False, f"{self.judges[column]} {words}{where}"))
            if pattern.has_memory or pattern.meter:
                band[0, column, rows] = np.where(np.isfinite(reading.high - reading.low), reading.expected, np.nan)
                band[1:, column, rows] = np.where(reading.can_vouch, reading[1:3], np.nan)
                band[0, column, ~is_known] = _filled(pattern, reading, own_times, times[~is_known])
        remarks += [Remark(at, True, words + where) for at, words in (long_gaps(times) if patterns else ())]
        return Judged(Findings.join(parts), band=band, remarks=tuple(remarks))

    def explain(self, batch: Batch, findings: Findings) -> Explained:
        reasons, given, causes, repairs = np.full((4, len(findings)), None, object)
        for at, (column, rows) in enumerate(zip(findings.column.tolist(), findings.run.tolist(), strict=True)):
            value, expected, group = findings.value[at], findings.expected[at], self._group(batch, at)
            when, pattern = self._times(batch)[at : at + 1], self._patterns_of[group][column]
            seasons = [season.name for season in pattern.seasons if season(when)[0]]
            given[at] = listing(["the rows around it in time", *(f"the {name}" for name in seasons)])
            if np.isnan(expected):
                before = findings.limit[at]
                reasons[at] = f"a running total that {'jumps' if value > before else 'falls'} from {exact(before)}"
                continue
            # Of whole numbers, nobody expects 0.0107.
            shown = round(expected) if pattern.resolution >= 1 and value % 1 == 0 else expected
            far = f"far {'above' if value > expected else 'below'} the {beside(shown, value, 3)} expected"
            far += f" for its {listing(seasons)}" if seasons else " at that time"
            event = f"{rows:,} rows from {time_text(findings.run_start[at])}"
            if np.isnan(findings.limit[at]):
                reasons[at], causes[at] = (
                    f"stuck at {exact(value)} for {event}",
                    f"{group} from {findings.run_start[at]}",
                )
                continue
            reasons[at] = (
                f"{far}, in a run of {event}" if rows > 1 else f"a {'spike' if value > expected else 'dip'}, {far}"
            )
            if cause := likely_cause(batch, findings, at, self.judges, self.usual):
                reasons[at], repairs[at] = f"{reasons[at]}; {cause}", cause.repair
            causes[at] = f"{group} from {findings.run_start[at]}" if rows > 1 else cause and cause.kind
        return Explained(findings, reasons, given, causes=causes, suggested=repairs)

    def _seasons(self, column: int) -> list[str] | None:
        """Those that most of a column's series have. None if few of them follow time at all."""
        own = [self.patterns[at] for at in np.flatnonzero(self.columns == column)]
        if 2 * sum(pattern.has_memory for pattern in own) < max(len(own), 1):
            return None
        counts = Counter(season.name for pattern in own for season in pattern.seasons)
        return [name for name, amount in counts.items() if 2 * amount >= len(own)]

    def followed(self) -> frozenset[int]:
        """The columns in which most series have memory."""
        return frozenset(column for column in range(len(self.judges)) if self._seasons(column) is not None)

    def context(self, absent: frozenset[Key]) -> list[str]:
        if not absent.isdisjoint(self.given):
            return []
        alike: dict[tuple[str, ...], list[str]] = {}
        for column, name in enumerate(self.judges):
            if (seasons := self._seasons(column)) is not None:
                alike.setdefault(tuple(seasons), []).append(name)
        over = f"over {self.given[0]}" + "".join(f" in each {key}" for key in self.given[1:])
        return [f"{listing(names)} {over}" + (f", by {listing(own)}" if own else "") for own, names in alike.items()]

    def mismatches(self, table: Training, absent: frozenset[Key]) -> list[Mismatch]:
        time, by = self.given[0], self.given[-1]
        if by in absent:
            return [Mismatch(f"Without {by}, nothing was judged over {time}.")]
        if not isinstance(by, LabelColumn):
            return []
        groups, sizes = table.rows.label_counts([by])[by]
        left = [group for group, rows in zip(groups, sizes, strict=True) if rows and group not in self._patterns_of]
        return (
            [Mismatch(f"Nothing was judged over {time} for {listing(left)}, as the model has no such series.")]
            if left
            else []
        )

    @property
    def holds_labels(self) -> bool:
        return len(self.given) > 1

    def validate(self) -> None:
        if self.usual.shape != (2, len(self.judges)) or self.columns.max() >= len(self.judges):
            raise ValueError("the series do not match the columns")
        for patterns in self._patterns_of.values():
            for pattern in patterns.values():
                pattern.check()

    def remark_on_column(self, column: int) -> str:
        return "" if self._seasons(column) is None else "Also checked against its level and seasons in time."

    def remark_on_cell(self, row: Batch, column: int) -> str:
        return "no event in its series" if column in self._patterns_of.get(self._group(row, 0), {}) else ""


def _filled(pattern: Pattern, reading: Reading, times: Floats, missing: Floats) -> Floats:
    """What the series implies at the times of its missing values. NaN beside a row that it cannot vouch for."""
    if not len(missing):
        return missing
    level = np.interp(missing, times, np.where(reading.can_vouch, reading.level, np.nan))
    clock = np.nan_to_num(missing + np.interp(missing, times, reading.clock - times))
    return pattern.scale.restore(level + pattern.seasonal(clock)).clip(min(reading.expected.min(), 0))


def _findings(reading: Reading, column: int, times: Floats, values: Floats) -> Findings:
    """A stuck value has crossed no limit. A meter's leap has no expected value, and the reading before as its limit."""
    if not len(rows := np.flatnonzero(reading.score > 1)):
        return NO_FINDINGS
    value, expected = values[rows], reading.expected[rows]
    limit = np.where(value < expected, reading.low[rows], reading.high[rows])
    # The edge rows of a run may lie inside their band, and capping must not push them out.
    limit = limit.clip(np.minimum(value, expected), np.maximum(value, expected))
    limit[reading.is_stuck[rows]] = np.nan
    leaps = reading.leap[rows] != 0
    expected[leaps], limit[leaps] = np.nan, (value - reading.leap[rows])[leaps]
    found = Findings.of_cells(
        rows, np.full(len(rows), column), Kind.SEQUENCE, value, expected, limit, reading.score[rows]
    )
    starts, stops = runs_of(reading.score > 1, tuning.ROWS_BETWEEN)
    event = np.searchsorted(starts, rows, side="right") - 1
    return replace(found, run=(stops - starts)[event].astype(np.int32), run_start=times[starts[event]])
