"""The main check of `auto`: each number against its column's limits, and against what related columns imply."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from farout import _tuning as tuning
from farout._arrays import Block, Bools, Floats, Ints
from farout._auto.blame import Implied, blame, implied
from farout._auto.causes import plausible_ranges, suggest
from farout._auto.relations import Relations
from farout._batch import Batch
from farout._checks.base import ColumnRule, Outline
from farout._checks.limits import Limits
from farout._findings.findings import NO_FINDINGS, Findings, Judged, Kind, Reasons
from farout._wording import beside, listing

# Rounding must not hide a row that scores just 1, nor leave a finding with a score of 1.
_ROUNDING = 1e-9
_OUTLINE_POINTS = 120


@dataclass(frozen=True, kw_only=True)
class Context(Limits):
    """Limits and relations are one check, because a cell that is out on its own must not count against its partners."""

    # As in ColumnFits.
    usual: Floats
    uninformative: Floats
    relations: Relations | None

    @cached_property
    def _relation_of(self) -> dict[int, int]:
        return (
            {} if self.relations is None else {column: at for at, column in enumerate(self.relations.columns.tolist())}
        )

    def informative(self, block: Block) -> Block:
        """The block as the relations see it."""
        if np.isnan(self.uninformative).all():
            return block
        return np.where(block == self.uninformative[:, None], np.nan, block)

    def _inspect(self, rows: Block) -> tuple[Bools, Bools, Implied]:
        """The cells that are out in their own column, those blamed for a broken relation, and what the rest imply."""
        outside, informative = self.outside(rows), self.informative(rows)
        blamed = np.zeros_like(outside)
        if self.relations is not None:
            blamed = blame(self.relations, informative, outside, self.distances(rows))
        return outside, blamed, implied(self.relations, informative, outside | blamed)

    def judge(self, batch: Batch) -> Judged:
        if (relations := self.relations) is None:
            return super().judge(batch)

        def highest(block: Block) -> Floats:
            in_relations = relations.scores(relations.predict(self.informative(block)))
            return np.fmax(np.fmax.reduce(self.distances(block), initial=0.0), np.fmax.reduce(in_relations))

        scores = np.concatenate([highest(block) for block in batch.blocks(self.judges)])
        if not (suspect := np.flatnonzero(scores >= 1 - _ROUNDING)).size:
            return Judged(NO_FINDINGS, scores)
        rows = batch[suspect].numbers(self.judges)
        outside, blamed, other = self._inspect(rows)
        at = column, place = np.nonzero(outside | blamed)
        value, alone, expected = rows[at], outside[at], self._bounded(other.expected[at], column)
        # A cell blamed for its partners' relations may itself lie within its band.
        edge = np.where(other.score[at] > 1, other.limit[at], expected)
        limit, kind = np.where(alone, self.crossed(value, column), edge), np.where(alone, Kind.COLUMN, Kind.RELATION)
        score = np.fmax(np.fmax(self.distances(value, column), other.score[at]), 1 + _ROUNDING)
        scores[suspect] = 1.0
        np.maximum.at(scores, suspect[place], score)
        return Judged(Findings.of_cells(suspect[place], column, kind, value, expected, limit, score), scores)

    def scores(self, batch: Batch) -> Floats:
        scores = None if self.relations is None else self.judge(batch).scores
        return super().scores(batch) if scores is None else scores

    def _bounded(self, implied_values: Floats, columns: Ints) -> Floats:
        """What other cells imply, kept to the column's limits and sign, or else its median."""
        low, high = self.usual[:, columns]
        wrong_sign = ((implied_values < 0) & (low >= 0)) | ((implied_values > 0) & (high <= 0))
        clipped = np.clip(implied_values, self.lower[columns], self.upper[columns])
        found = np.where(wrong_sign, np.where(low >= 0, low, high), clipped)
        return np.where(np.isnan(found), self.typical[columns], found)

    def expected(self, batch: Batch, column: int) -> Floats:
        implied_values = self._inspect(batch.numbers(self.judges))[2].expected[column]
        return self._bounded(implied_values, np.full(len(batch), column))

    def explain(self, batch: Batch, findings: Findings) -> tuple[Findings, Reasons]:
        rows = batch.numbers(self.judges)
        outside, blamed, other = self._inspect(rows)
        flagged = outside | blamed
        unusable = flagged | np.isnan(self.informative(rows))
        low, high = np.where(np.isnan(other.low), plausible_ranges(self.usual)[:, :, None], [other.low, other.high])
        reasons = []
        for at, (column, value) in enumerate(zip(findings.column.tolist(), findings.value, strict=True)):
            if np.isinf(value):
                reasons.append("an infinite value")
                continue
            if findings.kind[at] == Kind.COLUMN:
                ends = (beside(self.usual[end, column], self.usual[1 - end, column], 3) for end in (0, 1))
                side = "above" if value > findings.limit[at] else "below"
                reason = f"far {side} the rest (most are {' to '.join(dict.fromkeys(ends))})"
            else:
                partners, expected = self.partners(column, unusable[:, at]), findings.expected[at]
                side, verb = "above" if value > expected else "below", "implies" if len(partners) == 1 else "imply"
                reason = f"far {side} the {beside(expected, value, 3)} that {listing(partners)} {verb}"
            row, lows, highs, flags = (part[:, at].tolist() for part in (rows, low, high, flagged))
            cause = suggest(column, row, lows, highs, flags, self.usual, list(self.judges))
            reasons.append(f"{reason}; {cause}" if cause else reason)
        return findings, np.array(reasons, object)

    def completed_by(self, whole: Self) -> Self:
        return replace(super().completed_by(whole), usual=np.where(self.too_few, whole.usual, self.usual))

    def widened(self, rows: Block) -> "Context":
        """With limits that take in the far values which a tight relation with ordinary cells vouches for."""
        outside = self.outside(rows)
        other = implied(self.relations, self.informative(rows), outside)
        tight = other.high - other.low < tuning.VOUCHING_WIDTH * np.abs(rows - self.typical[:, None])
        vouched = np.where(outside & tight & (other.low <= rows) & (rows <= other.high), rows, np.nan)
        lows, highs = np.fmin.reduce(vouched, axis=1, initial=np.inf), np.fmax.reduce(vouched, axis=1, initial=-np.inf)
        ends = zip(self.columns, lows.tolist(), highs.tolist(), strict=True)
        rules: list[ColumnRule] = [
            rule._replace(lower=min(rule.lower, low), upper=max(rule.upper, high)) for rule, low, high in ends
        ]
        return replace(self, columns=rules)

    def validate(self) -> None:
        super().validate()
        if self.relations is not None:
            self.relations.check(len(self.judges))
        if self.usual.shape != (2, len(self.judges)) or self.uninformative.shape != (len(self.judges),):
            raise ValueError("the usual ranges do not match the columns")

    def partners(self, column: int, unusable: Bools | None = None) -> list[str]:
        if self.relations is None or column not in self._relation_of:
            return []
        unusable = np.zeros(len(self.judges), bool) if unusable is None else unusable
        return [self.judges[place] for place in self.relations.partner_columns(self._relation_of[column], unusable)]

    def remark_on_column(self, column: int) -> str:
        if partners := self.partners(column):
            return f"Also checked against {listing(partners)}, which predict it."
        return "Not checked against other columns: none predicts it well enough."

    def remark_on_cell(self, row: Batch, column: int) -> str:
        cells = row.numbers(self.judges)
        if np.isnan(expected := self._inspect(cells)[2].expected[column, 0]):
            return ""
        return f"near enough to the {beside(expected, cells[column, 0], 3)} that other columns imply"

    def band(self, batch: Batch, column: int) -> Floats:
        if self.relations is None or column not in self._relation_of:
            return super().band(batch, column)
        block = self.informative(batch.numbers(self.judges))
        band = self.relations.band(block, partial=False)[:, self._relation_of[column]]
        return np.where(np.isnan(block[column]), np.nan, band)

    def outlines(self, columns: tuple[int, int], ranges: Floats) -> list[Outline]:
        """The band that one of the two columns alone sets for the other."""
        for axis, (partner, target) in enumerate([columns, columns[::-1]]):
            if self.relations is None or target not in self._relation_of:
                continue
            block = np.full((len(self.judges), _OUTLINE_POINTS), np.nan)
            first, last = ranges[axis].clip(self.lower[partner], self.upper[partner])
            block[partner] = np.linspace(first, last, _OUTLINE_POINTS)
            _, low, high = self.relations.band(block)[:, self._relation_of[target]]
            if not np.isnan(low).all():
                along, across = np.hstack([block[partner], block[partner, ::-1]]), np.hstack([low, high[::-1]])
                x, y = (across, along) if axis else (along, across)
                return [Outline("area", x, y, "the relation's band")]
        return []
