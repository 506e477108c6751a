"""The treatments: what each does to a block of judged rows."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from farout._arrays import Array, Block, Floats, Ints, places_by_key
from farout._engines.base import Engine
from farout._errors import CleanRefused, unknown
from farout._findings.findings import Findings, Kind, Verdict
from farout._io.cells.precision import Precision
from farout._io.loading.loader import OWN_COLUMNS
from farout._io.source import Changes
from farout._scanning.checklist import Judge
from farout._scanning.fitting import is_code
from farout._scanning.scan import Tally
from farout._stats.data import Data
from farout._wording import exact, percent

ACTIONS = ("drop", "cap", "blank", "impute", "flag")
CELL_ACTIONS = ("cap", "blank", "impute")
# From this share of flagged rows on, they are probably structure and not noise.
STRUCTURE_SHARE = 0.3
_MOST_REASONS = 5


def refusal(action: str, tally: Tally) -> str | None:
    """Why an action cannot apply to these findings at all."""
    if action not in ACTIONS:
        raise unknown("action", action, ACTIONS)
    if action in CELL_ACTIONS and tally.by_kind[Kind.ROW]:
        return (
            f"These findings are whole rows, so no single cell is known to be wrong and there is none to {action}. "
            "Use drop or flag, or a method that judges cells, such as auto."
        )
    return None


def check_allowed(action: str, tally: Tally, rows: int, names: list[str], force: bool) -> None:
    if reason := refusal(action, tally):
        raise CleanRefused(reason)
    if action == "flag" and (taken := [name for name in OWN_COLUMNS if name in names]):
        raise CleanRefused(f"The table already has a column {taken[0]!r}. Remove it, or flag the original table.")
    if action != "flag" and not force and tally.flagged_rows / rows >= STRUCTURE_SHARE:
        raise CleanRefused(
            f"{percent(tally.flagged_rows / rows)} of the rows are flagged, which is probably structure rather than "
            "noise. Try --by or another method, use --action flag, or pass --force (force=True)."
        )


class Edits(NamedTuple):
    """Changed cells in row order. `finding` is the position of the finding behind each, or -1 for a code."""

    row: Ints
    column: Ints
    old: Floats
    new: Floats
    finding: Ints


@dataclass(frozen=True)
class Treatment:
    action: str
    judge: Judge
    # For each column that may change.
    precisions: dict[int, Precision]

    @property
    def reads_cells(self) -> bool:
        """Whether it needs blocks even when the judge already knows its findings."""
        return self.action == "flag" or (self.action in ("blank", "impute") and bool(self.judge.fitted.codes))

    def edits(self, block: Block, findings: Findings) -> Edits:
        new = {
            "cap": np.where(np.isfinite(findings.limit), findings.limit, findings.expected),
            "impute": findings.expected,
        }
        row, column, old = findings.row, findings.column, findings.value
        values, source = new.get(self.action, np.full(len(row), np.nan)), np.arange(len(row))
        for place, code in self.judge.fitted.coding.by_column if self.action != "cap" else ():
            coded = np.flatnonzero(is_code(block[place], code))
            # A column that is not checked has no expected value.
            if (
                not code.certain
                or not coded.size
                or (self.action == "impute" and place >= len(self.judge.fitted.checked))
            ):
                continue
            places, fill = np.full(len(coded), place), np.full(len(coded), np.nan)
            fill = self.judge.expected(block[:, coded], places) if self.action == "impute" else fill
            more = coded, places, block[place, coded], fill, np.full(len(coded), -1)
            joined: list[Array] = [
                np.concatenate(pair) for pair in zip((row, column, old, values, source), more, strict=True)
            ]
            row, column, old, values, source = joined
        # A capped value is rounded away from the old one, so that it ends up inside the limit.
        inwards, values = np.sign(values - old) * (self.action == "cap"), values.copy()
        for place, here in places_by_key(column) if self.action != "blank" else ():
            values[here] = self.precisions[place].fit(values[here], inwards[here])
        order = np.argsort(row, kind="stable")
        order = order[(values != old)[order]]
        return Edits(row[order], column[order], old[order], values[order], source[order])

    def changes(self, block: Block, rows: Ints) -> Changes:
        if self.action == "flag":
            verdict = self.judge(block, rows)
            found, names = verdict.findings, self.judge.fitted.names
            marked = {names[column]: found.row[here] for column, here in places_by_key(found.column)}
            return Changes(added=self._flags(block, verdict), marked=marked)
        findings = self.judge.find(block, rows)
        if self.action == "drop":
            return Changes(dropped=findings.flagged_rows())
        edits, names = self.edits(block, findings), self.judge.fitted.names
        return Changes(edits={names[c]: (edits.row[here], edits.new[here]) for c, here in places_by_key(edits.column)})

    def applied(self, block: Block, findings: Findings) -> Block:
        """The numbers after treatment. A dropped row stays, with every cell missing."""
        treated = block.copy()
        if self.action == "drop":
            treated[:, findings.row] = np.nan
        elif self.action != "flag":
            edits = self.edits(block, findings)
            treated[edits.column, edits.row] = edits.new
        return treated

    def _explained(self, block: Block, findings: Findings) -> tuple[Findings, Array]:
        return self.judge.explain((block if self.judge.explains_from_rows else block[-1:])[:, findings.row], findings)

    def _flags(self, block: Block, verdict: Verdict) -> pl.DataFrame:
        findings, reasons = self._explained(block, verdict.findings)
        names = pl.Series(self.judge.fitted.names, dtype=pl.String).gather(findings.column)
        cells = pl.DataFrame(
            {"row": findings.row, "score": findings.score, "name": names, "whole": findings.kind == Kind.ROW}
        )
        text = pl.when("whole").then("reason").otherwise(pl.col("name") + ": " + pl.col("reason"))
        joined = (
            cells.with_columns(reason=pl.Series(reasons.tolist(), dtype=pl.String))
            .group_by("row")
            .agg(
                text.sort_by("score", descending=True, maintain_order=True)
                .head(_MOST_REASONS)
                .str.join(" | ")
                .alias("text")
            )
        )
        flagged = np.zeros(len(verdict.scores), bool)
        flagged[findings.row] = True
        reason = pl.repeat(None, len(flagged), dtype=pl.String, eager=True).scatter(joined["row"], joined["text"])
        # A score of 0 would vouch for a row in which there was nothing to check.
        unjudged = np.isnan(self.judge.checked(block)).all(axis=0)
        scores = pl.Series(np.where(unjudged, np.nan, np.round(verdict.scores, 4)), nan_to_null=True)
        return pl.DataFrame(dict(zip(OWN_COLUMNS, [flagged, scores, reason], strict=True)))

    def log(self, block: Block, findings: Findings, start: int) -> pl.DataFrame:
        """A record for each changed cell or, for drop and flag, for each finding behind a changed row."""
        findings, reasons = self._explained(block, findings)
        unchanged = findings.value if self.action == "flag" else np.full(len(findings), np.nan)
        edits = Edits(findings.row, findings.column, findings.value, unchanged, np.arange(len(findings)))
        edits = self.edits(block, findings) if self.action in CELL_ACTIONS else edits
        why = [
            reasons[i] if i >= 0 else f'{exact(old)} stands for "missing"'
            for i, old in zip(edits.finding, edits.old, strict=True)
        ]
        return pl.DataFrame(
            {
                "row": edits.row + start,
                "column": pl.Series(self.judge.fitted.names, dtype=pl.String).gather(edits.column),
                "action": pl.repeat(self.action, len(why), eager=True),
                "old": edits.old,
                "new": pl.Series(edits.new, nan_to_null=True),
                "reason": pl.Series(why, dtype=pl.String),
            }
        )


def treated(engine: Engine, judge: Judge, treatment: Treatment | None) -> Data:
    """The checked columns as a treatment would leave them, or as they are. A code that stays counts as its number."""
    width = len(judge.fitted.checked)

    def view(block: Block, rows: Ints) -> Block:
        return (treatment.applied(block, judge.find(block, rows)) if treatment else block)[:width]

    return engine.data(judge.keys).derive_by_row(view, width)
