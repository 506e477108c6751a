"""The rules as a check on one table. It also overrules what the other checks find."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from farout._arrays import Bools, Floats
from farout._batch import Batch, DateColumn, Key, LabelColumn
from farout._checks.base import Check, ColumnRule
from farout._findings.findings import Explained, Findings, Judged, Kind
from farout._io.cells.dates import date_text
from farout._io.cells.keys import NO_KEY
from farout._rules.sql import broken, truth
from farout._schema import Code
from farout._wording import exact, listing


class Cells(NamedTuple):
    """What is stated of one column. Dates are seconds, and numbers count from the column's origin."""

    key: Key
    low: float = -np.inf
    high: float = np.inf
    allowed: list[float] | list[str] | None = None
    valid: list[float] | list[str] | None = None
    origin: int = 0
    # No method may flag it.
    is_unchecked: bool = False
    # What the source's own type says.
    is_text: bool = False
    is_float32: bool = False
    # To impute, where no method expects anything.
    median: float = np.nan

    @property
    def is_bounded(self) -> bool:
        return (self.low, self.high) != (-np.inf, np.inf)

    def among(self, batch: Batch, values: list[float] | list[str] | None) -> Bools:
        if isinstance(self.key, LabelColumn):
            codes, names = batch.labels[self.key]
            return np.isin(np.array(names, object), np.array(values or [], object))[codes]
        cells = self.numbers(batch)
        return np.any([np.zeros(len(batch), bool), *(Code(float(own)).matches(cells) for own in values or ())], axis=0)

    def numbers(self, batch: Batch) -> Floats:
        """A label is 0, and NaN where it is missing."""
        if isinstance(self.key, LabelColumn):
            return np.where(self.among(batch, [NO_KEY]), np.nan, 0.0)
        return batch.dates[self.key] if isinstance(self.key, DateColumn) else batch.numbers((str(self.key),))[0]

    def spelled(self, value: float | str) -> str:
        if isinstance(value, str):
            return value
        return date_text(value) if isinstance(self.key, DateColumn) else exact(value + self.origin)

    def series(self, batch: Batch) -> pl.Series:
        """For SQL."""
        if isinstance(self.key, LabelColumn):
            codes, names = batch.labels[self.key]
            labels = pl.Series(names, dtype=pl.String).replace(NO_KEY, None)
            if self.is_text or labels.str.contains("^0[0-9]").any():
                return labels.gather(codes)
            if labels.drop_nulls().str.to_lowercase().is_in(["true", "false"]).all():
                return (labels.str.to_lowercase() == "true").gather(codes)
            numbers = labels.cast(pl.Float64, strict=False)
            return (numbers if numbers.count() == labels.count() else labels).gather(codes)
        values = pl.Series(self.numbers(batch), nan_to_null=True)
        if self.origin:
            return values.cast(pl.Int64, strict=False) + self.origin
        if self.is_float32:
            # So that its 0.1 equals the 0.1 in the expression.
            return values.cast(pl.Float32).cast(pl.String).cast(pl.Float64)
        return (
            (values * 1e3).round().cast(pl.Int64, strict=False).cast(pl.Datetime("ms"))
            if isinstance(self.key, DateColumn)
            else values
        )


class Where(NamedTuple):
    """Chooses the rows to fit and judge."""

    sql: str
    # By each name that it uses.
    cells: dict[str, Cells]

    @property
    def keys(self) -> list[Key]:
        return [own.key for own in self.cells.values()]

    def frame(self, batch: Batch) -> pl.DataFrame:
        return pl.DataFrame({name: own.series(batch) for name, own in self.cells.items()})

    def holds(self, batch: Batch) -> Bools:
        return truth(self.sql, self.frame(batch)).fill_null(False).to_numpy()


class RowCheck(NamedTuple):
    sql: str
    # By each name that it uses, the column's place in `judges`. The first is blamed.
    columns: dict[str, int]


@dataclass(frozen=True, kw_only=True)
class RuleCheck(Check):
    """Its `cut_off` is that of the method beside it."""

    # One for each of `judges`.
    cells: list[Cells]
    row_checks: list[RowCheck]
    tail: str | None

    def _breaks(self, batch: Batch, column: int) -> tuple[Bools, Bools, Bools]:
        """Below its minimum, above its maximum, and not allowed."""
        own = self.cells[column]
        values, is_open = own.numbers(batch), ~own.among(batch, own.valid)
        is_other = ~np.isnan(values) & ~own.among(batch, own.allowed) & (own.allowed is not None)
        # A float32 column holds a bound as a slightly different number.
        is_open &= ~own.among(batch, [bound for bound in (own.low, own.high) if np.isfinite(bound)])
        return (values < own.low) & is_open, (values > own.high) & is_open, is_other & ~own.among(batch, own.valid)

    def frame(self, batch: Batch, check: RowCheck) -> pl.DataFrame:
        return pl.DataFrame({name: self.cells[column].series(batch) for name, column in check.columns.items()})

    def judge(self, batch: Batch) -> Judged:
        parts = []
        blamed = [
            (next(iter(check.columns.values())), broken(check.sql, self.frame(batch, check)))
            for check in self.row_checks
        ]
        for column, own in enumerate(self.cells):
            in_checks = [rows for place, rows in blamed if place == column]
            if not in_checks and own.allowed is None and not own.is_bounded:
                continue
            below, above, is_other = self._breaks(batch, column)
            rows = np.flatnonzero(np.any([below, above, is_other, *in_checks], axis=0))
            values, unknown = own.numbers(batch)[rows], np.full(len(rows), np.nan)
            limit = np.select([below[rows], above[rows]], [own.low, own.high], np.nan)
            excess = np.nan_to_num(np.abs(values - limit) / np.maximum(np.abs(values), np.abs(limit)))
            score = self.cut_off + max(abs(self.cut_off), 1) * (1 + excess)
            values, limit = (values, limit) if isinstance(own.key, str) else (unknown, unknown)
            parts.append(Findings.of_cells(rows, np.full(len(rows), column), Kind.RULE, values, unknown, limit, score))
        return Judged(Findings.join(parts).first_of_each_cell())

    def overruled(self, batch: Batch, findings: Findings, columns: list[int]) -> Bools:
        """Which of the other checks' findings must go. `columns` has the place in the schema of each of `judges`."""
        is_above, on_a_cell = findings.value > findings.expected, ~np.isin(findings.kind, [Kind.RULE, Kind.ROW])
        gone = np.zeros(len(findings), bool)
        if self.tail:
            gone |= ~findings.on_no_amount & (is_above != (self.tail == "upper"))
        for own, column in zip(self.cells, columns, strict=True):
            if not len(at := np.flatnonzero(findings.column == column)):
                continue
            found, rows = findings[at], batch[findings.row[at]]
            gone[at] |= own.is_unchecked
            if str(own.key) in map(str, self.given):
                is_bounded = np.where(is_above[at], own.high < np.inf, own.low > -np.inf)
                is_bounded = np.where(found.on_text, own.high < np.inf and own.low > -np.inf, is_bounded)
                # What is stated of a value alone says nothing on whether it fits its row.
                by_itself = np.isin(found.kind, [Kind.COLUMN, Kind.LABEL])
                gone[at] |= own.among(rows, own.valid) | (by_itself & own.among(rows, own.allowed))
                gone[at] |= (found.kind == Kind.COLUMN) & is_bounded
        return gone & on_a_cell

    def within(self, column: int, expected: Floats) -> Floats:
        """What may be imputed for a cell that is out of its bounds, given what the other checks expect."""
        own = self.cells[column]
        expected = expected.clip(own.low, own.high)
        return expected if own.allowed is None else np.where(np.isin(expected, own.allowed), expected, np.nan)

    def explain(self, batch: Batch, findings: Findings) -> Explained:
        reasons = np.full(len(findings), None, object)
        for check in reversed(self.row_checks):
            is_blamed = findings.column == next(iter(check.columns.values()))
            reasons[is_blamed & broken(check.sql, self.frame(batch, check))] = f"its row breaks your rule {check.sql}"
        for column in np.unique(findings.column).tolist():
            own = self.cells[column]
            allowed = listing(map(own.spelled, own.allowed or ()), 8, "or")
            words = (
                f"below your minimum of {own.spelled(own.low)}",
                f"above your maximum of {own.spelled(own.high)}",
                f"not allowed: your rules say {allowed}",
            )
            for is_broken, reason in zip(self._breaks(batch, column), words, strict=True):
                reasons[is_broken & (findings.column == column)] = reason
        return Explained(findings, reasons, causes=reasons)

    def expected(self, batch: Batch, column: int) -> Floats:
        return np.full(len(batch), self.cells[column].median)

    def adjusted(self, name: str, rule: ColumnRule | None) -> ColumnRule | None:
        """How a column is judged with the rules, given how it is without. None if it is not judged."""
        if rule and self.tail:
            rule = rule._replace(lower=-np.inf) if self.tail == "upper" else rule._replace(upper=np.inf)
        if name not in self.judges:
            return rule
        own = self.cells[self.judges.index(name)]
        if own.is_unchecked or rule is None or rule.skipped:
            rule = ColumnRule(np.nan, rule="your rules") if name in map(str, self.given) else None
        if rule is None or not isinstance(own.key, str) or not own.is_bounded:
            return rule
        lower, upper = (
            stated if np.isfinite(stated) else learned
            for stated, learned in ((own.low, rule.lower), (own.high, rule.upper))
        )
        return rule._replace(
            lower=lower,
            upper=upper,
            rule=rule.rule if rule.rule == "your rules" else f"your rules, or else {rule.rule}",
        )
