"""Fitting and judging for `auto`."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from farout.arrays import Array, Block, Bools, Floats, Ints
from farout.methods.auto import roles
from farout.methods.auto.blame import Implied, blame, implied
from farout.methods.auto.causes import suggest
from farout.methods.auto.codes import column_levels, find_codes
from farout.methods.auto.columns import fit_columns
from farout.methods.base import ColumnRule, Fit, Method, Scope, Survey, require_between
from farout.methods.findings import NO_FINDINGS, Findings, Kind, Verdict
from farout.methods.limits import Limits
from farout.stats.data import Data
from farout.stats.quantiles import sort_columns
from farout.stats.relations import Relations
from farout.stats.relations_fit import fit_relations
from farout.stats.spikes import REACH, Spikes, fit_spikes, inner_windows, windows_at
from farout.wording import beside, listing

SAMPLE_ROWS = 60_000
_TIME_SHARE = 0.25
# A row that scores this much is inspected cell by cell.
_NEAR = 1 - 1e-9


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
        near = np.flatnonzero(scores >= _NEAR)
        if not near.size:
            return Verdict(scores, NO_FINDINGS)
        rows = block[:, near]
        outside, blamed, other = self.inspect(rows)
        place, column = np.nonzero((outside | blamed).T)
        at, alone = (column, place), outside[column, place]
        value = rows[at]
        own_limit = np.where(value < self.limits.lower[column], self.limits.lower[column], self.limits.upper[column])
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


def _widened(fit: AutoFit, rows: Block) -> Limits:
    """Limits that take in the far values which a tight relation with ordinary cells vouches for."""
    outside, limits = fit.limits.outside(rows), fit.limits
    other = implied(fit.relations, fit.active(rows), outside)
    tight = other.high - other.low < np.abs(rows - limits.typical[:, None]) / 2
    vouched = np.where(outside & tight & (other.low <= rows) & (rows <= other.high), rows, np.nan)
    lows, highs = np.fmin.reduce(vouched, axis=1, initial=np.inf), np.fmax.reduce(vouched, axis=1, initial=-np.inf)
    ends = zip(limits.columns, lows.tolist(), highs.tolist(), strict=True)
    rules = [rule._replace(lower=min(rule.lower, low), upper=max(rule.upper, high)) for rule, low, high in ends]
    return replace(limits, columns=rules)


def _score_together(together: AutoFit, fits: list[AutoFit], data: Data) -> None:
    """Score all the groups at once, which spares a second look at those in which nothing stands out."""
    strains = together.strains(data.take(np.arange(data.rows))).reshape(len(fits), -1, data.rows)
    scores = np.fmax.reduce(strains, axis=1, initial=0.0)
    for group in np.flatnonzero(scores.max(axis=1) < _NEAR):
        fits[group].training_scores = scores[group]


@dataclass(frozen=True)
class Auto(Method):
    name: ClassVar[str] = "auto"
    uses_time: ClassVar[bool] = True
    alpha: float = 0.05

    def __post_init__(self) -> None:
        require_between("alpha", self.alpha, 0, 1)

    def least_rows(self, width: int) -> int:
        return 8

    def survey(self, data: Data, names: list[str]) -> Survey:
        survey, sample = super().survey(data, names), data.sample(SAMPLE_ROWS)
        ordered = sort_columns(sample)
        for name, cells, levels in zip(names, sample, column_levels(data, ordered), strict=True):
            if codes := find_codes(levels, cells):
                survey.codes[name] = codes
                levels = levels.where(~np.isin(levels.values, [code.value for code in codes]))
            if name not in survey.skipped and (reason := roles.reason_to_skip(levels, cells, data.rows)):
                survey.skipped[name] = reason
            survey.roles[name] = roles.role(levels)
        survey.ordered = None if survey.codes else ordered
        return survey

    def fit(self, data: Data, scope: Scope) -> list[AutoFit]:
        sample, width, chance = data.sample(SAMPLE_ROWS), len(scope.names), self.alpha * scope.share
        kinds = [scope.survey.roles[name] for name in scope.names]
        measured = [kind in (roles.MEASUREMENT, roles.COUNT) for kind in kinds]
        series: list[Spikes | None] = [None] * scope.groups
        if scope.in_time_order:
            series = [
                fit_spikes(own, np.flatnonzero(measured), chance * _TIME_SHARE) for own in data.apart(scope.groups)
            ]
            chance *= 1 - _TIME_SHARE
        # A sample holds only its share of the rows that could raise a false alarm. Relations get half of it.
        chance *= sample.shape[1] / data.rows / min(width, 2)
        ordered = scope.survey.ordered
        if ordered is None or ordered.shape != sample.shape or scope.in_time_order:
            ordered = sort_columns(sample)
        columns = fit_columns(ordered, scope.names, kinds, chance / width)
        outside = columns.limits.outside(sample)
        bulk = np.where(outside | (sample == columns.inert[:, None]), np.nan, sample)
        relations = fit_relations(bulk, width, np.flatnonzero(measured * scope.groups), chance)
        related = relations.apart(width) if relations else [None] * scope.groups
        fits = []
        for part, own, spikes, notes in zip(scope.parts, related, series, columns.notes, strict=True):
            fit = AutoFit(columns.limits.part(part), columns.usual[:, part], columns.inert[part], own, spikes, notes)
            if own is not None and (far := outside[part].any(axis=0)).any():
                fit.limits = _widened(fit, sample[part][:, far])
            fits.append(fit)
        if scope.groups > 1:
            _score_together(AutoFit(columns.limits, columns.usual, columns.inert, relations, None, []), fits, data)
        return fits
