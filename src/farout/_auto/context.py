"""The main check of `auto`: each number against its column's limits, and against what its context implies."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from farout._arrays import Block, Bools, Floats, Ints, block_rows, spans
from farout._auto.blame import Implied, blame, implied
from farout._auto.causes import plausible_ranges, suggest
from farout._auto.phrasing import compared_with, context_phrases
from farout._auto.relations import Relations
from farout._auto.sampling import out_of_order
from farout._auto.surroundings import Surroundings
from farout._auto.terms import GroupLevel
from farout._batch import NEIGHBOURS, Batch, Key, LabelColumn, Nearby
from farout._checks.base import Mismatch, Outline, Training
from farout._checks.limits import Limits
from farout._findings.findings import NO_FINDINGS, Explained, Findings, Judged, Kind
from farout._io.cells.keys import NO_KEY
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
    # The lowest and highest value of a population that only the limits judge, or NaN. Shape (2, columns).
    population: Floats
    # As in Surroundings.
    labels: list[list[str]]
    origins: list[int]
    # Whether its notes may quote groups.
    names_groups: bool
    relations: Relations | None

    @cached_property
    def surroundings(self) -> Surroundings:
        return Surroundings(self.judges, self.given, self.labels, self.origins)

    @property
    def _relation_of(self) -> dict[int, int]:
        return {} if self.relations is None else self.relations.own

    def informative(self, rows: Block) -> Block:
        """The rows as the relations see them."""
        nearby = [(line, key) for line, key in enumerate(self.surroundings.keys) if isinstance(key, Nearby)]
        if np.isnan(self.uninformative).all() and np.isnan(self.population).all() and not nearby:
            return rows
        values, (low, high) = rows[: len(self.judges)], self.population[:, :, None]
        rows = rows.copy()
        rows[: len(values)][(values == self.uninformative[:, None]) | ((values >= low) & (values <= high))] = np.nan
        # A neighbour that is itself far out says nothing.
        for line, key in nearby:
            column = self.judges.index(key.columns[0])
            rows[line, (rows[line] < self.lower[column]) | (rows[line] > self.upper[column])] = np.nan
        return rows

    def far_cells(self, rows: Block) -> Bools:
        """Those outside their column's limits. What is only given has none."""
        return np.pad(self.outside(rows[: len(self.judges)]), [(0, len(self.given)), (0, 0)])

    def _inspect(self, rows: Block) -> tuple[Bools, Bools, Implied]:
        """The cells that are out in their own column, those blamed for a broken relation, and what the rest imply."""
        outside, informative = self.far_cells(rows), self.informative(rows)
        blamed = np.zeros_like(outside)
        if self.relations is not None:
            blamed = blame(self.relations, informative, outside, self.distances)
        return outside, blamed, implied(self.relations, informative, outside | blamed)

    def judge(self, batch: Batch) -> Judged:
        if (relations := self.relations) is None:
            return super().judge(batch)

        def highest(block: Block) -> Floats:
            in_relations = relations.scores(relations.predict(self.informative(block)))
            return np.fmax(
                np.fmax.reduce(self.distances(block[: len(self.judges)]), initial=0.0), np.fmax.reduce(in_relations)
            )

        every = self.surroundings(batch)
        runs = spans(0, len(batch), block_rows(len(every))) or [(0, 0)]
        scores = np.concatenate([highest(every[:, start:stop]) for start, stop in runs])
        if not (suspect := np.flatnonzero(scores >= 1 - _ROUNDING)).size:
            return Judged(NO_FINDINGS, scores)
        rows = every[:, suspect]
        outside, blamed, other = self._inspect(rows)
        at = column, place = np.nonzero(outside | blamed)
        value, alone, expected = rows[at], outside[at], self._bounded(other.expected[at], column)
        # A cell blamed for its partners' relations may itself lie within its band.
        edge = np.where(other.score[at] > 1, other.limit[at], expected)
        crossed, kind = self.crossed(value, column), np.where(alone, Kind.COLUMN, Kind.RELATION)
        # A value that is capped to its column's limit could still be far outside its group's band.
        is_tighter = (other.score[at] > 1) & ((edge - expected) * (crossed - edge) > 0)
        limit = np.where(alone & ~is_tighter, crossed, edge)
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
        implied_values = self._inspect(self.surroundings(batch))[2].expected[column]
        return self._bounded(implied_values, np.full(len(batch), column))

    def explain(self, batch: Batch, findings: Findings) -> Explained:
        rows, width = self.surroundings(batch), len(self.judges)
        outside, blamed, other = self._inspect(rows)
        flagged = outside | blamed
        trusted = np.where(flagged, np.nan, self.informative(rows))
        implied_range = np.array([other.low, other.high])[:, :width]
        low, high = np.where(np.isnan(implied_range), plausible_ranges(self.usual)[:, :, None], implied_range)
        reasons, given, causes, repairs = np.full((4, len(findings)), None, object)
        for at, (column, value) in enumerate(zip(findings.column.tolist(), findings.value, strict=True)):
            if np.isinf(value):
                reasons[at] = "an infinite value"
                continue
            names = self._compared_with(other.relation[column, at], trusted[:, at])
            if findings.kind[at] == Kind.COLUMN:
                ends = (beside(self.usual[end, column], self.usual[1 - end, column], 3) for end in (0, 1))
                side = "above" if value > findings.limit[at] else "below"
                reason = f"far {side} the rest (most are {' to '.join(dict.fromkeys(ends))})"
            else:
                expected = findings.expected[at]
                side = "above" if value > expected else "below"
                verb = "implies" if len(names) == 1 and names != [NEIGHBOURS] else "imply"
                reason = f"far {side} the {beside(expected, value, 3)} that {listing(names) or 'other columns'} {verb}"
            row, lows, highs, flags = (part[:width, at].tolist() for part in (rows, low, high, flagged))
            cause = suggest(column, row, lows, highs, flags, self.usual, list(self.judges))
            reasons[at], given[at] = f"{reason}; {cause}" if cause else reason, ", ".join(names) or None
            causes[at], repairs[at] = cause or (None, None)
        return Explained(findings, reasons, given, causes=causes, suggested=repairs)

    def context(self, absent: frozenset[Key]) -> list[str]:
        return context_phrases(self.relations, self.surroundings, absent) if self.relations else []

    def weak_columns(self) -> list[str]:
        low, high = self.usual
        slipped = 10 * self.typical
        # Ten times the middle of a column that spans zero says nothing of its reach.
        weak = ((low >= 0) | (high <= 0)) & (slipped != 0) & (self.lower <= slipped) & (slipped <= self.upper)
        if self.relations is not None:
            lowest, highest = self.relations.usual_band(self.typical)
            own = slipped[self.relations.columns]
            weak[self.relations.columns[(own < lowest) | (own > highest)]] = False
        return [
            name for name, rule, own in zip(self.judges, self.columns, weak, strict=True) if own and not rule.skipped
        ]

    def mismatches(self, table: Training, absent: frozenset[Key]) -> list[Mismatch]:
        found = []
        if keys := out_of_order(table, [key for key in self.given if isinstance(key, Nearby)]):
            names = listing(dict.fromkeys(key.columns[0] for key in keys))
            note = f"The rows are too few or in another order, so {names} went without {NEIGHBOURS}."
            found.append(Mismatch(note, tuple(keys)))
        for key, known in zip(self.given, self.labels, strict=True):
            if isinstance(key, LabelColumn) and key not in absent:
                labels = table.rows.take([key], np.arange(1)).labels[key].names
                if unseen := sorted(set(labels) - set(known) - {NO_KEY}):
                    note = (
                        f"Groups of {key} that the model does not know fell back to its whole table: {listing(unseen)}."
                    )
                    found.append(Mismatch(note))
        return found

    def groupings(self) -> set[tuple[Key, ...]]:
        """The columns of each grouping that a relation uses."""
        terms = [term for term in self.relations.terms if isinstance(term, GroupLevel)] if self.relations else []
        return {tuple(self.surroundings.keys[line] for line in term.lines) for term in terms}

    @property
    def holds_labels(self) -> bool:
        return self.names_groups or bool(self.groupings())

    def _compared_with(self, relation: float, row: Floats | None = None) -> list[str]:
        if self.relations is None or np.isnan(relation):
            return []
        return compared_with(self.relations, int(relation), self.surroundings, row)

    def validate(self) -> None:
        super().validate()
        if self.relations is not None:
            self.relations.check(len(self.judges))
        if {self.usual.shape, self.population.shape} != {(2, len(self.judges))} or self.uninformative.shape != (
            len(self.judges),
        ):
            raise ValueError("the usual ranges do not match the columns")

    def partners(self, column: int) -> list[str]:
        return self._compared_with(self._relation_of.get(column, np.nan))

    def remark_on_column(self, column: int) -> str:
        if partners := self.partners(column):
            return f"Also checked against {listing(partners)}, which predict it."
        return "Not checked against other columns: none predicts it well enough."

    def remark_on_cell(self, row: Batch, column: int) -> str:
        cells = self.surroundings(row)
        if np.isnan(expected := self._inspect(cells)[2].expected[column, 0]):
            return ""
        if np.isclose(expected, cells[column, 0], rtol=1e-6, atol=0):
            return "just what its context implies"
        return f"within the band around the {beside(expected, cells[column, 0], 3)} that its context implies"

    def band(self, batch: Batch, column: int) -> Floats:
        if self.relations is None or column not in self._relation_of:
            return super().band(batch, column)
        block = self.informative(self.surroundings(batch))
        band = self.relations.band(block, partial=False)[:, self._relation_of[column]]
        return np.where(np.isnan(block[column]), np.nan, band)

    def outlines(self, columns: tuple[int, int], ranges: Floats) -> list[Outline]:
        """The band that one of the two columns alone sets for the other."""
        for axis, (partner, target) in enumerate([columns, columns[::-1]]):
            if self.relations is None or target not in self._relation_of:
                continue
            block = np.full((len(self.surroundings.keys), _OUTLINE_POINTS), np.nan)
            first, last = ranges[axis].clip(self.lower[partner], self.upper[partner])
            block[partner] = np.linspace(first, last, _OUTLINE_POINTS)
            _, low, high = self.relations.band(block)[:, self._relation_of[target]]
            if not np.isnan(low).all():
                along, across = np.hstack([block[partner], block[partner, ::-1]]), np.hstack([low, high[::-1]])
                x, y = (across, along) if axis else (along, across)
                return [Outline("area", x, y, "the relation's band")]
        return []
