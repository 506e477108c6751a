"""What a scan found, and everything that can be done with it."""

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import compress
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from farout._arrays import Array, Block, Floats, Ints, spans
from farout._checks.base import ColumnRule
from farout._cleaning.effects import Summary
from farout._cleaning.planning import ACTIONS, STRUCTURE_SHARE, Treatment, check_allowed, refusal, treated
from farout._cleaning.writing import Cleaning
from farout._engines.base import Engine
from farout._errors import FaroutError
from farout._findings.findings import Findings, Verdict
from farout._findings.records import column_record, findings_frame, strict, strict_records
from farout._forks import uses_polars
from farout._io.formats import write_records
from farout._io.loading.store import GROUP
from farout._io.output.staging import Target, is_replaceable, staged
from farout._io.table import Table
from farout._scanning.checklist import Judge
from farout._scanning.scan import scan_rows, worst
from farout._stats.data import Data, chained
from farout._wording import listing, percent

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_EXPLAINED_CELLS = 2_000_000


class Result:
    """The findings on one table. Made by `farout.scan` and `Model.scan`."""

    def __init__(self, table: Table, engine: Engine, judge: Judge, options: dict[str, Any] | None = None) -> None:
        self.table, self.engine, self.judge, self.fitted = table, engine, judge, judge.fitted
        # As given, for the command that reproduces this result.
        self.options = options or {}
        # The files that outputs come from. No output replaces one, or is more readable than one.
        self.inputs = [table.path]
        self.tally = scan_rows(judge, engine)

    @property
    def method(self) -> str:
        return self.fitted.method.name

    @property
    def rows(self) -> int:
        return self.table.rows

    @property
    def flagged_rows(self) -> int:
        return self.tally.flagged_rows

    @property
    def share(self) -> float:
        """The fraction of the rows that is flagged."""
        return self.flagged_rows / self.rows

    @cached_property
    def findings(self) -> Any:
        """One record per finding, worst first, as a frame of the input's library."""
        return self.table.source.native(self.worst())

    @cached_property
    def mask(self) -> Any:
        """True for each flagged row."""
        return self.table.source.per_row(self.flags() if self.tally.mask is None else self.tally.mask, "farout_flag")

    @cached_property
    @uses_polars
    def scores(self) -> Any:
        """One float per row; higher is stranger."""
        return self.table.source.per_row(self._scores(), "farout_score")

    @cached_property
    @uses_polars
    def cell_scores(self) -> Any:
        """Rows by checked columns, signed. For `zscore` and `sigma` these are the z-scores."""
        judge, used = self.judge, [self.fitted.checked.index(name) for name in self.checked]
        parts = self.engine.fold(judge.keys, lambda block, _: [judge.cell_scores(block)[used]], chained)
        return self.table.source.per_cell(np.hstack(parts), self.checked)

    @cached_property
    def rules(self) -> dict[str, ColumnRule]:
        """How each of the table's columns was judged, or why it was not. With groups, the fallback rule."""
        skipped = self.table.numbers.skipped | self.fitted.skipped
        rules = dict(zip(self.fitted.checked, self.fitted.whole.rules(), strict=True))
        if self.fitted.groups:
            rules = {name: ColumnRule(rule.expected, rule="set for each group") for name, rule in rules.items()}
        return {
            name: rules.get(name) or ColumnRule(np.nan, skipped=skipped.get(name, "not in the model"))
            for name in self.table.source.names
        }

    @property
    def checked(self) -> list[str]:
        return [name for name in self.fitted.checked if name in self.rules and not self.rules[name].skipped]

    @property
    def columns(self) -> list[dict[str, Any]]:
        return [column_record(name, rule) for name, rule in self.rules.items()]

    @property
    def codes(self) -> list[dict[str, Any]]:
        """Values that stand for "missing", once per column. Treatments change only those that are `certain`."""
        records = []
        for (place, code), cells in zip(self.fitted.coding.by_column, self.tally.code_counts.tolist(), strict=True):
            name = self.fitted.names[place]
            value = strict(code.value + self.table.numbers.origins.get(name, 0))
            if cells:
                records.append(
                    {"column": name, "value": value, "count": cells, "certain": code.certain, "top_code": code.top}
                )
        return records

    @cached_property
    def notes(self) -> list[str]:
        notes = self.table.notes() + self.fitted.notes
        known = {*self.fitted.groups, *self.fitted.small_groups}
        if "model" in self.options and self.fitted.checked:
            if unseen := [key for key in self.table.numbers.groups if key not in known]:
                notes.append(f"Groups that the model never saw fell back to its whole table: {listing(unseen)}.")
            if empty := list(compress(self.fitted.checked, np.isnan(self.summary().mean))):
                notes.append(f"The model expects numbers in {listing(empty)}, but this table has none there.")
        if self.table.source.headerless and len(self.tally.findings) and self.tally.findings.row[0] == 0:
            notes.append(
                "The first row is flagged and no header was found. If that row names the columns, pass --header 1."
            )
        if self.share >= STRUCTURE_SHARE:
            notes.append(
                f"{percent(self.share)} of the rows are flagged: that is probably structure rather than noise. "
                "Try --by or another method."
            )
        return notes

    @uses_polars
    def flags(self) -> Array:
        """The mask as a NumPy array, whatever the input."""
        mask = np.zeros(self.rows, bool)
        if self.tally.complete:
            mask[self.tally.findings.row] = True
        else:
            mask[np.concatenate(self._per_block(lambda verdict, start: verdict.findings.flagged_rows() + start))] = True
        return mask

    def _scores(self) -> Floats:
        known = self.judge.scores
        return np.concatenate(self._per_block(lambda verdict, _: verdict.scores)) if known is None else known.copy()

    def _per_block(self, extract: Callable[[Verdict, int], Any]) -> list[Any]:
        self.table.source.check_unchanged()
        judge = self.judge
        return self.engine.fold(
            judge.keys, lambda b, at: [extract(judge(b, np.arange(at, at + b.shape[1])), at)], chained
        )

    @uses_polars
    def worst(self, amount: int | None = None) -> pl.DataFrame:
        """The worst findings, or all of them, as a Polars frame whatever the input."""
        return pl.concat(self._finding_frames(amount))

    def _finding_frames(self, amount: int | None = None) -> Iterator[pl.DataFrame]:
        findings = self.tally.findings
        if not self.tally.complete and (amount is None or amount > len(findings)):
            findings = Findings.join(self._per_block(lambda verdict, start: verdict.findings.shifted(start)))
        findings = findings if amount is None else worst(findings, amount)
        order = findings.worst_first()
        step = _EXPLAINED_CELLS // max(len(self.judge.keys) * self.judge.explains_from_rows, 4)
        for start, stop in spans(0, len(order), step) or [(0, 0)]:
            yield self.described(findings[order[start:stop]])

    def described(self, findings: Findings) -> pl.DataFrame:
        """Findings in any order, with their lines, reasons, ids and groups."""
        keys = self.judge.keys if self.judge.explains_from_rows else [GROUP] * bool(self.judge.fits)
        rows = self.rows_at(keys, findings.row)
        frame = findings_frame(*self.judge.explain(rows, findings), self.fitted.names, self.table.lines(findings.row))
        if self.judge.fits:
            frame = frame.with_columns(group=pl.Series(self.table.numbers.groups).gather(rows[-1].astype(np.int64)))
        return self.table.with_ids(self.table.from_zero(frame, "value", "expected"))

    def rows_at(self, keys: list[str], rows: Ints) -> Block:
        """As `Engine.take`, for rows in any order and with repeats."""
        if not keys:
            return np.empty((0, len(rows)))
        distinct, where = np.unique(rows, return_inverse=True)
        return self.engine.take(keys, distinct)[:, where]

    def to_dict(self) -> dict[str, Any]:
        """What `farout scan --json` prints."""
        report = {"method": self.method, "rows": self.rows, "flagged_rows": self.flagged_rows}
        report |= {
            "findings": strict_records(self.worst()),
            "codes": self.codes,
            "columns": self.columns,
            "notes": self.notes,
        }
        report["read_as"], report["unreadable"] = self.table.reading() or None, self.table.unreadable()
        if self.fitted.groups:
            names, groups = self.fitted.checked, self.fitted.groups.items()
            report["groups"] = [
                {"group": key, "columns": list(map(column_record, names, fit.rules()))} for key, fit in groups
            ]
        return report

    @uses_polars
    def save_findings(self, path: Target, *, overwrite: bool = False) -> None:
        """Write all findings, worst first, in the format that the name asks for."""
        with staged([path], self.inputs, overwrite) as (draft,):
            write_records(self._finding_frames(), draft, path)

    def check(self, action: str, *, force: bool = False) -> None:
        """Raise CleanRefused if `clean` would."""
        check_allowed(action, self.tally, self.rows, self.table.source.names, force)

    def _changeable(self) -> list[int]:
        """The columns with a finding or a code."""
        return sorted({*np.flatnonzero(self.tally.by_column).tolist(), *dict(self.fitted.coding.by_column)})

    def treatment(self, action: str) -> Treatment:
        if reason := refusal(action, self.tally):
            raise FaroutError(reason)
        places = self._changeable() if action in ("cap", "impute") else []
        precisions = {place: self.table.precision(self.fitted.names[place]) for place in places}
        return Treatment(action, self.judge, precisions)

    def data(self, action: str | None = None) -> Data:
        """The numbers of the fitted columns, before or after a treatment."""
        return treated(self.engine, self.judge, self.treatment(action) if action else None)

    @uses_polars
    def summary(self, action: str | None = None) -> Summary:
        rows = self.rows - self.flagged_rows if action == "drop" else self.rows
        return Summary.of(self.data(action), self.fitted.checked, rows, self.table.numbers.origins)

    def preview(self) -> Any:
        """Each column's row count, mean, spread and total: as it is, and after each action that applies."""
        actions = [None, *(action for action in ACTIONS if not refusal(action, self.tally))]
        frames = [
            self.summary(action).frame().select(pl.lit(action or "none").alias("action"), pl.all())
            for action in actions
        ]
        return self.table.source.native(pl.concat(frames))

    @uses_polars
    def clean(
        self,
        action: str,
        output: Target | None = None,
        *,
        log: Target | None = None,
        force: bool = False,
        overwrite: bool = False,
    ) -> Any:
        """Apply `drop`, `cap`, `blank`, `impute` or `flag`, leaving the input as it is.

        Returns a new table of the input's kind (a Polars frame for a file), or None after writing it to `output`.
        `log` names a file for the list of changes. `force` goes ahead even with 30% or more of the rows flagged.
        """
        self.check(action, force=force)
        idle = action != "flag" and not self.flagged_rows and not self.treats_codes(action)
        return self._cleaning(action).run(output, log, self.inputs, overwrite=overwrite, idle=idle)

    def _cleaning(self, action: str) -> Cleaning:
        return Cleaning(self.table, self.engine, self.treatment(action))

    def treats_codes(self, action: str) -> int:
        """How many coded cells the action changes."""
        codes = [code for code in self.codes if code["certain"] and action in ("blank", "impute")]
        return sum(code["count"] for code in codes if action == "blank" or code["column"] in self.fitted.checked)

    @uses_polars
    def changes(self, action: str) -> Any:
        """What `clean` would log: every change with its old value, new value and reason."""
        return self.table.source.native(pl.concat(self._cleaning(action).log()))

    # Views draw from a Result, so they are imported only when called.

    @uses_polars
    def plot(
        self,
        column: str | None = None,
        against: str | None = None,
        *,
        kind: str | None = None,
        action: str | None = None,
    ) -> "Figure":
        """A matplotlib figure: one column, one against another, or the `kind` series, scores, map or correlations.

        With `action`, a column or the correlations are shown before and after that treatment.
        """
        from farout._views.plots import plot

        return plot(self, column, against, kind, action)

    @uses_polars
    def report(self, path: Target | None = None, *, action: str | None = None, overwrite: bool = False) -> str:
        """One self-contained HTML page, returned as text and written to `path` if given.

        It replaces an older report, and any other file only with `overwrite`.
        """
        from farout._views.report import render

        overwrite = overwrite or is_replaceable(path, 'name="generator" content="farout')
        with staged([] if path is None else [path], self.inputs, overwrite) as drafts:
            page = render(self, action)
            for draft in drafts:
                draft.write_text(page, encoding="utf-8")
        return page

    @uses_polars
    def explain(self, *, line: int | None = None, row: int | None = None, column: str | None = None) -> str:
        """Why a row or a column was flagged, or why not."""
        from farout._views.explain import explain

        return explain(self, line, row, column)

    def __repr__(self) -> str:
        from farout._views.terminal import scan_text

        return scan_text(self)

    def _repr_html_(self) -> str:
        from farout._views.notebook import notebook_html

        return notebook_html(self)
