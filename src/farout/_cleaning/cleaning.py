"""Carrying decisions out on a whole table: the new table or file, and the log of its changes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from farout._arrays import block_rows, spans
from farout._cleaning.effects import Statistics
from farout._cleaning.planning import CELL_ACTIONS, NO_VERDICTS, Action, Decisions, Planner, Verdicts
from farout._errors import CleanRefused
from farout._findings.findings import Findings
from farout._io import writing
from farout._io.formats import write_records
from farout._io.output.staging import Target, staged
from farout._io.request import OWN_COLUMNS
from farout._io.source import NUMBER, EditPlan
from farout._scanning.scan import Counts, Scan
from farout._stats.data import Data
from farout._wording import percent

# From this share of flagged rows on, they are probably structure and not noise.
STRUCTURE_SHARE = 0.3


@dataclass(frozen=True)
class Cleaning:
    scan: Scan
    decisions: Decisions

    @classmethod
    def by(cls, scan: Scan, action: str | None, verdicts: Verdicts = NO_VERDICTS) -> "Cleaning":
        """The action is for every finding without a verdict."""
        return cls(scan, Decisions(None if action is None else Action.named(action), verdicts))

    @cached_property
    def undecided(self) -> Counts:
        """The findings that get the default action."""
        scan = self.scan
        if not len(self.decisions.own.row):
            return scan.counts
        return Counts.of_findings(scan.schema, self._undecided_findings, scan.counts.rows, scan.counts.by_code)

    @cached_property
    def overtaken(self) -> int:
        """How many verdicts on cells lie in rows that are dropped for another finding."""
        own = self.decisions.own
        dropped = own.dropped
        if self.decisions.default == Action.DROP and len(own.row):
            dropped = np.append(dropped, self._undecided_findings.row)
        return int(np.count_nonzero(np.isin(own.row, dropped) & (own.action != Action.DROP)))

    @cached_property
    def _undecided_findings(self) -> Findings:
        found = self.scan.all_findings()
        rows, places = np.unique(found.row, return_inverse=True)
        return found[self.decisions.undecided(replace(found, row=places), rows)]

    @property
    def refusal(self) -> str | None:
        """Why it cannot apply to these findings at all."""
        action = self.decisions.default
        if action is None or action not in CELL_ACTIONS or not self.undecided.whole_rows:
            return None
        return (
            "These findings are whole rows, so no single cell is known to be wrong and there is none to "
            f"{action.name.lower()}. Use drop or flag, or a method that judges cells, such as auto."
        )

    @cached_property
    def left_alone(self) -> dict[str, int]:
        """By column, how many findings it leaves as they are, having nothing to write there."""
        schema = self.scan.schema
        found = dict(zip(schema.names, self.scan.counts.by_column.tolist(), strict=True))
        may_be_left = any(cells and name not in schema.checked for name, cells in found.items())
        if not (may_be_left or self.scan.checklist.is_reviewed) or self.decisions.default not in (
            Action.CAP,
            Action.IMPUTE,
        ):
            return {}
        columns, cells = np.unique(np.concatenate(self.scan.each_batch(self.planner.left_alone)), return_counts=True)
        return {schema.names[column]: own for column, own in zip(columns.tolist(), cells.tolist(), strict=True)}

    @property
    def treated_findings(self) -> int:
        """How many findings the default action treats."""
        return self.undecided.findings - sum(self.left_alone.values())

    def check_allowed(self, force: bool) -> None:
        table = self.scan.table
        share = self.undecided.flagged_rows / table.rows
        if self.refusal:
            raise CleanRefused(self.refusal)
        if self.decisions.include(Action.FLAG) and (taken := [n for n in OWN_COLUMNS if n in table.source.names]):
            raise CleanRefused(f"The table already has a column {taken[0]!r}. Remove it, or flag the original table.")
        if self.decisions.default not in (None, Action.FLAG) and not force and share >= STRUCTURE_SHARE:
            raise CleanRefused(
                f"{percent(share)} of the rows are flagged, which is probably structure rather than noise. "
                "Try `--by` or another method, use `--action flag`, or pass `--force`."
            )

    @property
    def coded_cells(self) -> int:
        """How many cells it changes for holding a code."""
        return int(self.scan.counts.by_code[self.decisions.treated_codes(self.scan.schema)].sum())

    @property
    def changeable(self) -> list[str]:
        """The columns with a finding, a verdict or a treated code."""
        schema = self.scan.schema
        coded = {schema.codes[place][0] for place in self.decisions.treated_codes(schema)}
        coded |= {schema.names[column] for column in self.decisions.own.column.tolist()}
        return [
            name for name, found in zip(schema.names, self.scan.counts.by_column, strict=True) if found or name in coded
        ]

    @cached_property
    def planner(self) -> Planner:
        if self.refusal:
            raise CleanRefused(self.refusal)
        names = self.changeable if self.decisions.include(*CELL_ACTIONS) else []
        precisions = {
            self.scan.schema.places[name]: self.scan.table.precision(name)
            for name in names
            if name in self.scan.table.contents.marks or self.scan.table.source.kinds[name] == NUMBER
        }
        return Planner(self.scan.scanner, self.decisions, precisions)

    def data(self) -> Data:
        """The checked columns as it would leave them. A code that stays counts as its number."""
        return self.scan.engine.derived(self.scan.checklist.reads, self.planner.applied, len(self.scan.schema.checked))

    def statistics(self) -> Statistics:
        scan = self.scan
        dropped = scan.counts.flagged_rows if self.decisions.default == Action.DROP else 0
        return Statistics.of(self.data(), scan.schema, scan.schema.checked, scan.table.rows - dropped)

    def _plan(self, start: int, stop: int) -> EditPlan:
        keys = self.scan.checklist.reads if self.planner.reads_cells else []
        return self.planner.plan(self.scan.engine.take(keys, np.arange(start, stop)))

    def log(self) -> Iterator[pl.DataFrame]:
        table, reads = self.scan.table, self.scan.checklist.reads
        for start, stop in spans(0, table.rows, 16 * block_rows(len(reads))):
            yield table.located(self.planner.log(self.scan.engine.take(reads, np.arange(start, stop))), "old_text")

    def run(self, output: Target | None, log: Target | None, overwrite: bool) -> Any:
        """The new table, or None after writing it to `output`."""
        targets, cleaned = [target for target in (output, log) if target is not None], None
        added = OWN_COLUMNS if self.decisions.include(Action.FLAG) else []
        changes_anything = added or self.scan.counts.flagged_rows or self.coded_cells or len(self.decisions.own.row)
        with staged(targets, self.scan.inputs, overwrite) as drafts:
            if output is None:
                cleaned = writing.edited(self.scan.table, self._plan)
            else:
                writing.write(self.scan.table, drafts[0], output, self._plan if changes_anything else None, added)
            if log is not None:
                write_records(self.log(), drafts[-1], log)
        return cleaned
