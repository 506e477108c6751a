"""The fitted form of `auto`: judging rows by limits, relations and spikes, and saying why."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from farout._arrays import Array, Block, Bools, Floats, Ints
from farout._auto.blame import Implied, blame, implied
from farout._auto.causes import suggest
from farout._checks.base import ColumnRule, Fit
from farout._checks.limits import Limits
from farout._findings.findings import NO_FINDINGS, Findings, Kind, Verdict
from farout._stats.data import Data
from farout._stats.relations import Relations
from farout._stats.spikes import REACH, Spikes, inner_windows, windows_at
from farout._wording import beside, listing

# A row that scores this much is inspected cell by cell.
NEAR = 1 - 1e-9


@dataclass
class AutoFit(Fit):
    limits: Limits
    # As in ColumnFits.
    usual: Floats
    inert: Floats
    relations: Relations | None
    series: Spikes | None
    notes: list[str]
    cut_off: float = 1.0

    def fall_back(self, whole: Self) -> None:
        if places := [place for place, rule in enumerate(self.rules()) if rule.too_few]:
            self.usual[:, places], self.training_scores = whole.usual[:, places], None
            self.limits.fall_back(whole.limits)

    def active(self, block: Block) -> Block:
        """The block as the relations see it."""
        return block if np.isnan(self.inert).all() else np.where(block == self.inert[:, None], np.nan, block)

    def inspect(self, rows: Block) -> tuple[Bools, Bools, Implied]:
        """The cells that are out in their own column, those blamed for a broken relation, and what the rest imply."""
        outside, active = self.limits.outside(rows), self.active(rows)
        blamed = np.zeros_like(outside)
        if self.relations is not None:
            blamed = blame(self.relations, active, outside, self.limits.distances(rows))
        return outside, blamed, implied(self.relations, active, outside | blamed)

    def strains(self, block: Block) -> Block:
        """The higher of each cell's scores, in its own column and in its relation."""
        found = self.limits.distances(block)
        if (relations := self.relations) is not None:
            related = relations.scores(relations.predict(self.active(block)))
            found[relations.columns] = np.fmax(found[relations.columns], related, out=related)
        return found

    def judge(self, block: Block) -> Verdict:
        if self.relations is None:
            return self.limits.judge(block)
        scores = np.fmax.reduce(self.strains(block), axis=0, initial=0.0)
        near = np.flatnonzero(scores >= NEAR)
        if not near.size:
            return Verdict(scores, NO_FINDINGS)
        rows = block[:, near]
        outside, blamed, other = self.inspect(rows)
        place, column = np.nonzero((outside | blamed).T)
        at, alone = (column, place), outside[column, place]
        value = rows[at]
        own_limit = self.limits.crossed(column, value)
        expected = self._bounded(other.expected[at], column)
        # A cell blamed for its partners' relations may itself lie within its band.
        edge = np.where(other.score[at] > 1, other.limit[at], expected)
        score = np.fmax(np.fmax(self.limits.distances(value, column), other.score[at]), 1 + 1e-9)
        kind = np.where(alone, Kind.COLUMN, Kind.RELATION).astype(np.int8)
        scores[near] = 1.0
        np.maximum.at(scores, near[place], score)
        return Verdict(
            scores, Findings(near[place], column, kind, value, expected, np.where(alone, own_limit, edge), score)
        )

    def _bounded(self, implied_values: Floats, columns: Ints) -> Floats:
        """What other cells imply, kept to the column's limits and sign, or else its median."""
        lower, upper = self.limits.lower[columns], self.limits.upper[columns]
        low, high = self.usual[:, columns]
        wrong_sign = ((implied_values < 0) & (low >= 0)) | ((implied_values > 0) & (high <= 0))
        found = np.where(wrong_sign, np.where(low >= 0, low, high), np.clip(implied_values, lower, upper))
        return np.where(np.isnan(found), self.limits.typical[columns], found)

    def expected(self, rows: Block, columns: Ints) -> Floats:
        return self._bounded(self.inspect(rows)[2].expected[columns, np.arange(len(columns))], columns)

    def spikes(self, in_time_order: Data) -> Findings:
        if self.series is None:
            return NO_FINDINGS
        series, data = self.series, in_time_order.pick(self.series.columns)

        def find(windows: Array, centres: Ints) -> Findings:
            value, expected, allowed = series.measure(windows)
            at = np.nonzero(np.abs(value - expected) > allowed)
            jump, kind = (value - expected)[at], np.full(len(at[0]), Kind.SEQUENCE, np.int8)
            limit, score = expected[at] + np.copysign(allowed[at], jump), np.abs(jump) / allowed[at]
            return Findings(centres[at[1]], series.columns[at[0]], kind, value[at], expected[at], limit, score)

        def summarise(block: Block, start: int) -> tuple[Findings, Ints]:
            rows = np.arange(start, start + block.shape[1])
            if len(rows) <= 2 * REACH:
                return NO_FINDINGS, rows
            return find(inner_windows(block), rows[REACH:-REACH]), np.concatenate([rows[:REACH], rows[-REACH:]])

        def merge(parts: list[tuple[Findings, Ints]]) -> tuple[Findings, Ints]:
            return Findings.join([part[0] for part in parts]), np.concatenate([part[1] for part in parts])

        # Rows at the edge of a block have neighbours in the next one, and are fetched afterwards.
        inner, edges = data.fold(summarise, merge)
        return Findings.join([inner, find(windows_at(data, edges), edges)])

    def explain(self, rows: Block, findings: Findings, names: list[str]) -> tuple[Findings, Array]:
        outside, blamed, other = self.inspect(rows)
        distrusted, unknown = outside | blamed, np.isnan(self.active(rows))
        # With nothing else to go by, a repair should land in the column's usual range or just outside it.
        anywhere = self.usual + np.diff(self.usual, axis=0) * [[-0.15], [0.15]]
        anywhere = np.where(anywhere * self.usual > 0, anywhere, self.usual)[:, :, None]
        low, high = np.where(np.isnan(other.low), anywhere, [other.low, other.high])
        reasons = np.empty(len(findings), object)
        for i, (column, kind, value) in enumerate(zip(findings.column, findings.kind, findings.value, strict=True)):
            expected, limit = findings.expected[i], findings.limit[i]
            side = "above" if value > (limit if kind == Kind.COLUMN else expected) else "below"
            if np.isinf(value):
                reasons[i] = "an infinite value"
                continue
            if kind == Kind.COLUMN:
                ends = (beside(self.usual[end, column], self.usual[1 - end, column], 3) for end in (0, 1))
                reason = f"far {side} the rest (most are {' to '.join(dict.fromkeys(ends))})"
            elif kind == Kind.SEQUENCE:
                reason = f"a spike {side} the rows just before and after, which are near {beside(expected, value, 3)}"
                slack = abs(limit - expected) / 3
                low[column, i], high[column, i] = expected - slack, expected + slack
            else:
                partners = self.partners(column, unknown[:, i] | distrusted[:, i])
                verb = "implies" if len(partners) == 1 else "imply"
                reason = (
                    f"far {side} the {beside(expected, value, 3)} that {listing(names[p] for p in partners)} {verb}"
                )
            row, lows, highs, flagged = (part[:, i].tolist() for part in (rows, low, high, distrusted))
            reasons[i] = "; ".join(
                filter(None, [reason, suggest(int(column), row, lows, highs, flagged, self.usual, names)])
            )
        return findings, reasons

    def partners(self, column: int, unusable: Bools | None = None) -> list[int]:
        """The columns that predict one that has a relation."""
        assert self.relations is not None
        relation = int(np.flatnonzero(self.relations.columns == column)[0])
        return self.relations.partner_columns(
            relation, np.zeros(len(self.inert), bool) if unusable is None else unusable
        )

    def rules(self) -> list[ColumnRule]:
        return self.limits.columns

    def cell_scores(self, block: Block) -> Block:
        return self.limits.cell_scores(block)

    def check(self, width: int) -> None:
        for part in (self.limits, self.relations, self.series):
            if part is not None:
                part.check(width)
        if self.usual.shape != (2, width) or self.inert.shape != (width,):
            raise ValueError("the usual ranges do not match the columns")
