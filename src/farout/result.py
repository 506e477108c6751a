"""What a scan found, and everything that can be done with it."""

from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np
import polars as pl

from farout._cleaning.cleaning import Cleaning
from farout._cleaning.planning import ACTIONS
from farout._findings.records import column_record, strict, strict_records
from farout._forks import uses_polars
from farout._io.formats import write_records
from farout._io.output.staging import Target, is_replaceable, staged
from farout._scanning.scan import Scan
from farout._summary import Summary

if TYPE_CHECKING:
    from matplotlib.figure import Figure

ActionName: TypeAlias = Literal["drop", "cap", "blank", "impute", "flag"]
PlotKind: TypeAlias = Literal["column", "scatter", "series", "scores", "map", "correlations"]


class Result:
    """The findings on one table. Made by `farout.scan` and `Model.scan`."""

    def __init__(self, scan: Scan) -> None:
        self._scan, self._source = scan, scan.table.source

    @cached_property
    @uses_polars
    def _summary(self) -> Summary:
        return Summary.of(self._scan)

    @property
    def method(self) -> str:
        return self._scan.method

    @property
    def rows(self) -> int:
        return self._scan.table.rows

    @property
    def flagged_rows(self) -> int:
        return self._scan.counts.flagged_rows

    @property
    def share(self) -> float:
        """The fraction of the rows that is flagged."""
        return self.flagged_rows / self.rows

    @cached_property
    @uses_polars
    def findings(self) -> Any:
        """One record per finding, worst first, as a frame of the input's library."""
        return self._source.native(pl.concat(self._scan.records()))

    @cached_property
    @uses_polars
    def mask(self) -> Any:
        """True for each flagged row."""
        return self._source.per_row(self._scan.mask(), "farout_flag")

    @cached_property
    @uses_polars
    def scores(self) -> Any:
        """One float per row; higher is stranger."""
        return self._source.per_row(self._scan.scores(), "farout_score")

    @cached_property
    @uses_polars
    def cell_scores(self) -> Any:
        """Rows by checked columns, signed. For `zscore` and `sigma` these are the z-scores."""
        checklist, checked = self._scan.checklist, set(self.checked)
        shown = {name: place for place, name in enumerate(checklist.schema.checked) if name in checked}
        places = list(shown.values())
        parts = self._scan.each_batch(lambda batch: checklist.cell_scores(batch)[places])
        return self._source.per_cell(np.hstack(parts), list(shown))

    @property
    def checked(self) -> list[str]:
        """The names of the columns that were checked."""
        return self._summary.checked

    @property
    def columns(self) -> list[dict[str, Any]]:
        return [column_record(name, rule) for name, rule in self._summary.rules.items()]

    @property
    def codes(self) -> list[dict[str, Any]]:
        """Values that stand for "missing", once per column. Treatments change only those that are `certain`."""
        return [
            {"column": name, "value": strict(code.value), "count": cells, "certain": code.certain, "top_code": code.top}
            for name, code, cells in self._summary.codes
        ]

    @property
    def notes(self) -> list[str]:
        return self._summary.notes

    @uses_polars
    def to_dict(self) -> dict[str, Any]:
        """What `farout scan --json` prints."""
        report = {
            "method": self.method,
            "rows": self.rows,
            "flagged_rows": self.flagged_rows,
            "findings": strict_records(pl.concat(self._scan.records())),
            "codes": self.codes,
            "columns": self.columns,
            "notes": self.notes,
            "read_as": self._summary.reading or None,
            "unreadable": self._scan.table.unreadable(),
        }
        if groups := self._summary.details.group_rules():
            report["groups"] = [
                {"group": group, "columns": [column_record(*own) for own in rules.items()]}
                for group, rules in groups.items()
            ]
        return report

    @uses_polars
    def save_findings(self, path: Target, *, overwrite: bool = False) -> None:
        """Write all findings, worst first, in the format that the name asks for."""
        with staged([path], self._scan.inputs, overwrite) as (draft,):
            write_records(self._scan.records(), draft, path)

    @uses_polars
    def preview(self) -> Any:
        """Each column's row count, mean, spread and total: as it is, and after each action that applies."""
        details = self._summary.details
        actions = [None, *(action for action in ACTIONS if not details.cleaning(action).refusal)]
        frames = [
            details.statistics(action).frame().select(pl.lit(action or "none").alias("action"), pl.all())
            for action in actions
        ]
        return self._source.native(pl.concat(frames))

    @uses_polars
    def clean(
        self,
        action: ActionName,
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
        cleaning = Cleaning.by(self._scan, action)
        cleaning.check_allowed(force)
        return cleaning.run(output, log, overwrite)

    @uses_polars
    def changes(self, action: ActionName) -> Any:
        """What `clean` would log: every change with its old value, new value and reason."""
        return self._source.native(pl.concat(Cleaning.by(self._scan, action).log()))

    # The views load matplotlib and Jinja, so they are imported only when called.

    @uses_polars
    def plot(
        self,
        column: str | None = None,
        against: str | None = None,
        *,
        kind: PlotKind | None = None,
        action: ActionName | None = None,
    ) -> "Figure":
        """A matplotlib figure: one column, one against another, or the `kind` series, scores, map or correlations.

        With `action`, a column or the correlations are shown before and after that treatment.
        """
        from farout._views.plots import plot

        return plot(self._summary, column, against, kind, action)

    @uses_polars
    def report(self, path: Target | None = None, *, action: ActionName | None = None, overwrite: bool = False) -> str:
        """One self-contained HTML page, returned as text and written to `path` if given.

        It replaces an older report, and any other file only with `overwrite`.
        """
        from farout._views.report import render

        overwrite = overwrite or is_replaceable(path, 'name="generator" content="farout')
        with staged([] if path is None else [path], self._scan.inputs, overwrite) as drafts:
            page = render(self._summary, action)
            for draft in drafts:
                draft.write_text(page, encoding="utf-8")
        return page

    @uses_polars
    def explain(self, *, line: int | None = None, row: int | None = None, column: str | None = None) -> str:
        """Why a row or a column was flagged, or why not."""
        from farout._views.explain import explain

        return explain(self._summary, line, row, column)

    @uses_polars
    def __repr__(self) -> str:
        from farout._views.terminal import scan_text

        return scan_text(self._summary)

    @uses_polars
    def _repr_html_(self) -> str:
        from farout._views.notebook import notebook_html

        return notebook_html(self._summary)


def result_of(scan: Scan) -> Result:
    if not scan.engine.is_spark_frame:
        return Result(scan)
    from farout._spark_result import SparkResult

    return SparkResult(scan)
