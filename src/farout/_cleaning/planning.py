"""From a batch's findings, and an action for each, to an edit plan and its log."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import polars as pl

from farout._arrays import Array, Block, Bools, Floats, Ints, places_by_key
from farout._batch import Batch
from farout._errors import unknown
from farout._findings.findings import Explained, Findings, Kind
from farout._findings.records import cell_texts, from_zero, names_of_columns, text_series
from farout._io.cells.keys import code_of_missing
from farout._io.cells.precision import Precision
from farout._io.request import OWN_COLUMNS
from farout._io.source import EditPlan
from farout._scanning.scanner import Scanner
from farout._schema import Schema
from farout._wording import exact

_MOST_REASONS = 5


class Action(IntEnum):
    DROP = 0
    CAP = 1
    BLANK = 2
    IMPUTE = 3
    FLAG = 4
    # Only for single findings: the suggested repair, and a value that the user typed.
    REPAIR = 5
    SET = 6

    @classmethod
    def named(cls, name: str) -> "Action":
        if name not in ACTIONS:
            raise unknown("action", name, ACTIONS)
        return cls[name.upper()]


_WORDS = [action.name.lower() for action in Action]
ACTIONS = _WORDS[: Action.REPAIR]
CELL_ACTIONS = [Action.CAP, Action.BLANK, Action.IMPUTE, Action.REPAIR, Action.SET]
# Where a step has no finding of its batch behind it: for a code, and counting down from here for each verdict.
_CODE, _FIRST_VERDICT = -1, -2


class Verdicts(NamedTuple):
    """What the user decided on single cells, in row order. A label or a date has texts, and NaN for its numbers."""

    row: Ints
    column: Ints
    action: Array
    old: Floats
    new: Floats
    old_text: Array
    new_text: Array
    reason: Array

    @classmethod
    def of(cls, verdicts: Sequence[tuple[object, ...]]) -> "Verdicts":
        types = np.int64, np.int64, np.int8, np.float64, np.float64, object, object, object
        return cls._make(np.array([own[at] for own in verdicts], type) for at, type in enumerate(types))

    @property
    def dropped(self) -> Ints:
        return np.unique(self.row[self.action == Action.DROP])


NO_VERDICTS = Verdicts.of([])


@dataclass(frozen=True)
class Decisions:
    # For the certain codes, and for every finding without a verdict. None leaves them alone.
    default: Action | None
    own: Verdicts = NO_VERDICTS

    def include(self, *actions: Action) -> bool:
        return self.default in actions or bool(np.isin(self.own.action, actions).any())

    def undecided(self, findings: Findings, rows: Ints) -> Bools:
        """Which of a batch's findings have no verdict. `rows` are the positions of the batch's."""
        if not len(self.own.row):
            return np.ones(len(findings), bool)
        rows = rows[findings.row]
        has_verdict = np.isin(rows + 1j * findings.column, self.own.row + 1j * self.own.column)
        return ~has_verdict & ~np.isin(rows, self.own.dropped)

    def treated_codes(self, schema: Schema) -> list[int]:
        """Their places in `schema.codes`. A column that is not checked has no expected value to impute."""
        if self.default not in (Action.BLANK, Action.IMPUTE):
            return []
        return [
            place
            for place, (name, code) in enumerate(schema.codes)
            if code.certain and (self.default == Action.BLANK or not schema.columns[name].skipped)
        ]


class _Steps(NamedTuple):
    """What is done about each finding and each treated code of a batch, in row order."""

    row: Ints
    column: Ints
    action: Array
    old: Floats
    new: Floats
    # The position of the finding, or else as _CODE and _FIRST_VERDICT say.
    finding: Ints
    # What `impute` writes over a label or a date; otherwise None.
    new_text: Array

    def where(self, chosen: Array) -> "_Steps":
        return _Steps._make(own[chosen] for own in self)

    @property
    def dropped(self) -> Ints:
        return np.unique(self.row[self.action == Action.DROP])

    @property
    def edits(self) -> "_Steps":
        return self.where(np.isin(self.action, CELL_ACTIONS))


@dataclass(frozen=True)
class Planner:
    scanner: Scanner
    decisions: Decisions
    # For each column of numbers that may get a new value, by its place in the schema.
    precisions: dict[int, Precision]

    @property
    def schema(self) -> Schema:
        return self.scanner.checklist.schema

    @property
    def reads_cells(self) -> bool:
        """Whether `plan` looks at a batch's cells, and not only at its positions."""
        known, treats_codes = self.scanner.known, bool(self.decisions.treated_codes(self.schema))
        if known is None or treats_codes or self.decisions.include(Action.FLAG):
            return True
        return self.decisions.include(Action.IMPUTE) and bool(known.on_text.any())

    def _new_texts(self, batch: Batch, findings: Findings, actions: Array) -> Array:
        texts = np.full(len(findings), None, object)
        if len(imputed := np.flatnonzero(findings.on_text & (actions == Action.IMPUTE))):
            texts[imputed] = self._explained(batch, findings[imputed]).expected_text
        return texts

    def left_alone(self, batch: Batch) -> Ints:
        """The columns of the findings on labels and dates for which their action has nothing to write."""
        findings = self.scanner.find(batch)
        is_treated = np.isin(np.arange(len(findings)), self._steps(batch, findings).finding)
        return findings.column[findings.has_no_repair & ~is_treated & self.decisions.undecided(findings, batch.rows)]

    def _steps(self, batch: Batch, findings: Findings) -> _Steps:
        actions = np.full(len(findings), self.decisions.default or 0, np.int8)
        new = np.choose(actions, [np.nan, findings.capped, np.nan, findings.expected, findings.value])
        texts = self._new_texts(batch, findings, actions)
        own = _Steps(findings.row, findings.column, actions, findings.value, new, np.arange(len(findings)), texts)
        # A label has no limit, and a date that is left can still be mended by hand.
        is_left = findings.has_no_repair & np.isin(actions, [Action.CAP, Action.IMPUTE]) & ~texts.astype(bool)
        is_left |= ~self.decisions.undecided(findings, batch.rows) | (self.decisions.default is None)
        decided, codes = self._decided_steps(batch), self.decisions.treated_codes(self.schema)
        parts = [own.where(~is_left), decided, *(self._code_steps(batch, place, findings, decided) for place in codes)]
        steps = _Steps._make(map(np.concatenate, zip(*parts, strict=True)))
        written = np.flatnonzero(np.isin(steps.action, [Action.CAP, Action.IMPUTE]) & ~steps.new_text.astype(bool))
        # A capped value is rounded away from the old one, so that it ends up inside the limit.
        inwards = np.where(steps.action == Action.CAP, np.sign(steps.new - steps.old), 0)
        for column, places in places_by_key(steps.column[written]):
            cells = written[places]
            steps.new[cells] = self.precisions[column].fit(steps.new[cells], inwards[cells])
        steps = steps.where((steps.new != steps.old) | ~np.isin(steps.action, CELL_ACTIONS))
        # A row that is dropped gets no edits.
        steps = steps.where(~np.isin(steps.action, CELL_ACTIONS) | ~np.isin(steps.row, steps.dropped))
        return steps.where(np.argsort(steps.row, kind="stable"))

    def _decided_steps(self, batch: Batch) -> _Steps:
        own = self.decisions.own
        at = np.flatnonzero(np.isin(own.row, batch.rows)) if len(own.row) else own.row
        rows = np.searchsorted(batch.rows, own.row[at])
        return _Steps(
            rows, own.column[at], own.action[at], own.old[at], own.new[at], _FIRST_VERDICT - at, own.new_text[at]
        )

    def _code_steps(self, batch: Batch, place: int, findings: Findings, decided: _Steps) -> _Steps:
        (name, code), action = self.schema.codes[place], self.decisions.default
        (values,) = batch.numbers((name,))
        # In a consensus, one method's code may be another's finding, which then has its step already.
        found = findings.row[findings.column == self.schema.places[name]]
        found = np.union1d(found, decided.row[decided.column == self.schema.places[name]])
        rows = np.setdiff1d(
            np.flatnonzero(code.matches(values) & self.scanner.checklist.reports(batch)), found, assume_unique=True
        )
        new = np.full(len(rows), np.nan)
        if action == Action.IMPUTE and len(rows):
            new = self.scanner.expected(batch[rows], name)
        column, actions = np.full(len(rows), self.schema.places[name]), np.full(len(rows), action, np.int8)
        return _Steps(rows, column, actions, values[rows], new, np.full(len(rows), _CODE), np.full(len(rows), None))

    def plan(self, batch: Batch) -> EditPlan:
        findings = self.scanner.find(batch)
        steps, names = self._steps(batch, findings), self.schema.names
        edits, flagged = steps.edits, steps.where(steps.action == Action.FLAG)
        return EditPlan(
            dropped=steps.dropped,
            edits={
                names[column]: (edits.row[places], self._new_values(edits.where(places), names[column]))
                for column, places in places_by_key(edits.column)
            },
            added=self._flags(batch, findings[flagged.finding]) if self.decisions.include(Action.FLAG) else None,
            marked={names[column]: flagged.row[places] for column, places in places_by_key(flagged.column)},
        )

    def _new_values(self, edits: _Steps, name: str) -> Array:
        values, origin = edits.new, self.schema.columns[name].origin
        if self.schema.places[name] not in self.precisions:
            return edits.new_text
        # Counted from an origin, new values become integers, since floats would lose their last digits.
        return np.rint(values).astype(np.int64) + origin if origin and not np.isnan(values).any() else values

    def applied(self, batch: Batch) -> Block:
        """The checked columns as the plan leaves them. A dropped row stays, with every cell missing."""
        steps, block = self._steps(batch, self.scanner.find(batch)), batch.block.copy()
        edits = steps.edits
        for column, places in places_by_key(edits.column):
            if (name := self.schema.names[column]) in batch.names:
                block[batch.names.index(name), edits.row[places]] = edits.new[places]
        block[:, steps.dropped] = np.nan
        return block[: len(self.schema.checked)]

    def _explained(self, batch: Batch, findings: Findings) -> Explained:
        return self.scanner.checklist.explain(batch[findings.row], findings)

    def _flags(self, batch: Batch, findings: Findings) -> pl.DataFrame:
        findings, reasons = self._explained(batch, findings)[:2]
        texts = pl.Series(reasons.tolist(), dtype=pl.String)
        texts = texts.zip_with(
            pl.Series(findings.kind == Kind.ROW), names_of_columns(self.schema, findings.column) + ": " + texts
        )
        worst_first = pl.col("text").sort_by("score", descending=True, maintain_order=True)
        joined = pl.DataFrame({"row": findings.row, "score": findings.score, "text": texts}).group_by("row")
        by_row = joined.agg(worst_first.head(_MOST_REASONS).str.join(" | "))
        reason = pl.repeat(None, len(batch), dtype=pl.String, eager=True).scatter(by_row["row"], by_row["text"])
        # A score of 0 would vouch for a row in which there was nothing to check.
        scores = np.round(self.scanner.scores(batch), 4)
        is_judged = self._has_checked_cell(batch) & self.scanner.checklist.reports(batch)
        scores[~is_judged & reason.is_null().to_numpy()] = np.nan
        columns = [reason.is_not_null(), pl.Series(scores, nan_to_null=True), reason]
        return pl.DataFrame(dict(zip(OWN_COLUMNS, columns, strict=True)))

    def _has_checked_cell(self, batch: Batch) -> Bools:
        numbers = self.schema.without_codes(batch).numbers(self.schema.checked)
        found: Bools = np.count_nonzero(~np.isnan(numbers), axis=0) > 0
        judged = {name for check in self.scanner.checklist.checks for name in check.judges}
        for key, (codes, names) in batch.labels.items():
            if str(key) in judged and not found.all():
                found |= codes != code_of_missing(names)
        for date, seconds in batch.dates.items():
            if str(date) in judged:
                found |= ~np.isnan(seconds)
        return found

    def log(self, batch: Batch) -> pl.DataFrame:
        """A record for each changed cell or, for drop and flag, for each finding behind a changed row."""
        findings, reasons = self._explained(batch, self.scanner.find(batch))[:2]
        steps = self._steps(batch, findings)
        old = from_zero(self.schema, steps.column, steps.old)
        # Negative places count from the end, where the verdicts stand backwards before the None for a code.
        own, texts = self.decisions.own, cell_texts(self.schema, batch[findings.row], findings)
        old_text = np.concatenate([texts, own.old_text[::-1], [None]])[steps.finding]
        why = np.concatenate([reasons, own.reason[::-1], [None]])[steps.finding].tolist()
        why = [reason or f'{exact(value)} stands for "missing"' for reason, value in zip(why, old, strict=True)]
        return pl.DataFrame(
            {
                "row": batch.rows[steps.row],
                "column": names_of_columns(self.schema, steps.column),
                "action": pl.Series(_WORDS).gather(steps.action.astype(np.int64)),
                "old": old,
                "new": from_zero(self.schema, steps.column, steps.new),
                "reason": pl.Series(why, dtype=pl.String),
                "old_text": text_series(old_text, len(why)),
                "new_text": text_series(steps.new_text, len(why)),
            }
        )
