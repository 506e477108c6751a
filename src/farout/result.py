"""What a scan found, and everything that can be done with it."""

import warnings
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np
import polars as pl

from farout._cleaning.cleaning import Cleaning
from farout._cleaning.planning import ACTIONS, NO_VERDICTS, Verdicts
from farout._deciding.verdicts import decide, is_warning
from farout._errors import FaroutError
from farout._findings.records import column_record, for_review, strict, strict_records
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
    """The findings on one table.

    Made by `farout.scan`, `Model.scan` and `Comparison.consensus`, not directly. Printing it gives a summary.

    Its frames are of the input's library: pandas, Polars, PyArrow or Spark, and Polars for a path, an array, a list
    or a dict. For a Spark frame, `mask` and `scores` are Spark frames too.

    Attributes
    ----------
    findings : frame
        One record per finding, worst first.
    mask, scores : array or Series
        For each row, whether it is flagged and how strange it is.
    cell_scores : frame or array
        How strange each checked cell is.
    method : str
        The method's name.
    rows, flagged_rows : int
        The number of rows, and of those with a finding.
    share : float
        The fraction of the rows that is flagged.
    checked : list of str
        The columns that were checked.
    columns, codes : list of dict
        Each column's limits, and the values that stand for "missing".
    problems : list of dict
        What is wrong with the table as a whole.
    notes : list of str
        Remarks on the table and the fit.

    Examples
    --------
    >>> result = farout.scan({"km": [10, 12, 11, 13, 12, 11, 10, 95]}, "iqr")
    >>> result.rows, result.flagged_rows
    (8, 1)
    >>> result.clean("cap")
    {'km': [10, 12, 11, 13, 12, 11, 10, 14]}
    """

    def __init__(self, scan: Scan, verdicts: Verdicts | None = None) -> None:
        self._scan, self._source, self._verdicts = scan, scan.table.source, verdicts

    def _cleaning(self, action: ActionName | None, decisions: Any) -> Cleaning:
        scan, verdicts = self._scan, self._verdicts
        if decisions is not None:
            scan, verdicts = decide(scan, decisions)
            for note in scan.notes[len(self._scan.notes) :]:
                if is_warning(note, action is not None):
                    warnings.warn(note, stacklevel=5)
        if action is None and verdicts is None:
            raise FaroutError("Say what to do: give an action, `--decisions`, or both.")
        return Cleaning.by(scan, action, NO_VERDICTS if verdicts is None else verdicts)

    @cached_property
    @uses_polars
    def _summary(self) -> Summary:
        return Summary.of(self._scan)

    @property
    def method(self) -> str:
        """The name of the method, or "consensus" for the result of `Comparison.consensus`.

        Examples
        --------
        >>> farout.scan({"km": [10, 12, 11, 13, 12, 11, 10, 95]}).method
        'auto'
        """
        return self._scan.method

    @property
    def rows(self) -> int:
        """The number of rows in the table, without a file's header, titles and totals.

        Examples
        --------
        >>> farout.scan({"km": [10, 12, 11, 13, 12, 11, 10, 95]}).rows
        8
        """
        return self._scan.table.rows

    @property
    def flagged_rows(self) -> int:
        """The number of rows with at least one finding.

        Examples
        --------
        >>> farout.scan({"km": [10, 12, 11, 13, 12, 11, 10, 95]}).flagged_rows
        1
        """
        return self._scan.counts.flagged_rows

    @property
    def share(self) -> float:
        """The fraction of the rows that is flagged, from 0 to 1. With `since` or `where`, of the rows that they choose.

        Examples
        --------
        >>> farout.scan({"km": [10, 12, 11, 13, 12, 11, 10, 95]}).share
        0.125
        """
        return self._scan.counts.share

    @cached_property
    @uses_polars
    def findings(self) -> Any:
        """One record per finding, worst first, as a frame of the input's library.

        The fields are `row` (from 0), `line` (in the file), `kind` ("column", "relation", "sequence", "row", "label"
        or "rule"), `column`, `value`, `expected`, `score`, `reason`, `text`, `expected_text`, `given`, `suggested` (a
        repair, as text) and `key` (which names the finding in any order of the rows), with `group` and `id` if the
        scan had groups or series, and `id`. A label or a date is in `text` and `expected_text`, and has no `value`.
        `given` says what the cell was judged against. Where the rows have a time, `time` has it as text.

        Examples
        --------
        >>> result = farout.scan({"km": [10, 12, 11, 13, 12, 11, 10, 95]}, "iqr")
        >>> result.findings.select("row", "column", "value", "expected").rows()
        [(7, 'km', 95.0, 11.5)]
        """
        return self._source.native(pl.concat(self._scan.records()))

    @cached_property
    @uses_polars
    def mask(self) -> Any:
        """True for each flagged row: a NumPy array, or a Series on a pandas input's index.

        Examples
        --------
        >>> farout.scan({"km": [10, 12, 11, 13, 12, 11, 10, 95]}).mask.tolist()
        [False, False, False, False, False, False, False, True]
        """
        return self._source.per_row(self._scan.mask(), "farout_flag")

    @cached_property
    @uses_polars
    def scores(self) -> Any:
        """One float per row, higher for stranger: a NumPy array, or a Series on a pandas input's index.

        The scale depends on the method; see `Model.cut_off`. A row with nothing to check scores 0.

        Examples
        --------
        >>> result = farout.scan({"km": [10, 12, 11, 13, 12, 11, 10, 95]}, "iqr")
        >>> result.scores.round(1).tolist()
        [0.5, 0.2, 0.2, 0.5, 0.2, 0.2, 0.5, 27.8]
        """
        return self._source.per_row(self._scan.scores(), "farout_score")

    @cached_property
    @uses_polars
    def cell_scores(self) -> Any:
        """A signed score for each cell of the checked columns. For "zscore" and "sigma" these are the z-scores.

        An array for an array or a list, and otherwise a frame of the input's library.

        Raises
        ------
        FaroutError
            For a row method or a consensus, which score only whole rows.

        Examples
        --------
        >>> result = farout.scan({"km": [10, 12, 11, 13, 12, 11, 10, 95]}, "zscore")
        >>> result.cell_scores["km"].round(1).to_list()
        [-0.4, -0.3, -0.4, -0.3, -0.3, -0.4, -0.4, 2.5]
        """
        scanner, checked = self._scan.scanner, set(self.checked)
        shown = {name: place for place, name in enumerate(self._scan.schema.checked) if name in checked}
        places = list(shown.values())
        parts = self._scan.each_batch(lambda batch: scanner.cell_scores(batch)[places])
        return self._source.per_cell(np.hstack(parts), list(shown))

    @property
    def checked(self) -> list[str]:
        """The names of the columns that were checked. `columns` says why others were skipped.

        Examples
        --------
        >>> farout.scan({"km": [10, 12, 11, 13, 12, 11, 10, 95], "floor": [1] * 8}).checked
        ['km']
        """
        return self._summary.checked

    @property
    def columns(self) -> list[dict[str, Any]]:
        """One dict per column, with its limits or the reason that it was skipped.

        The keys are `name`, `lower`, `upper` and `expected`, and the texts `role`, `shape`, `rule`, `why` and
        `skipped`. What does not apply is None. With `by`, these are the whole table's limits. Where each group has
        its own, as with every method but `auto`, `to_dict` has those.

        Examples
        --------
        >>> result = farout.scan({"km": [10, 12, 11, 13, 12, 11, 10, 95], "floor": [1] * 8}, "iqr")
        >>> [(column["name"], column["lower"], column["upper"], column["skipped"]) for column in result.columns]
        [('km', 8.5, 14.5, None), ('floor', None, None, 'constant (1)')]
        """
        columns = self._scan.schema.columns
        return [
            column_record(name, rule) | {"role": str(columns[name].role) if name in columns else None}
            for name, rule in self._summary.rules.items()
        ]

    @property
    def codes(self) -> list[dict[str, Any]]:
        """The values that stand for "missing", as one dict per column and value. They are not findings.

        The keys are `column`, `value`, `count`, `certain` and `top_code` (it may mean "this much or more").
        Treatments change only codes that are `certain`, which includes those named in `missing`.

        Examples
        --------
        >>> farout.scan({"km": [10, 12, 11, 13, 12, 11, -999, -999]}, missing=-999).codes
        [{'column': 'km', 'value': -999.0, 'count': 2, 'certain': True, 'top_code': False}]
        """
        return [
            {"column": name, "value": strict(code.value), "count": cells, "certain": code.certain, "top_code": code.top}
            for name, code, cells in self._summary.codes
        ]

    @property
    @uses_polars
    def problems(self) -> list[dict[str, Any]]:
        """What is wrong with the table as a whole, beside a model's own table or the rows before `since`.

        Each has `kind`, `column` and `message`. The kinds are "empty", "unreadable", "coded", "constant",
        "new_values", "scale", "unseen_groups" and "repeated_rows". Any of them fails `--fail-over`.

        Examples
        --------
        >>> model = farout.fit({"km": [10, 12, 11, 13, 12, 11, 10, 14]})
        >>> model.scan({"km": [None, None]}).problems
        [{'kind': 'empty', 'column': 'km', 'message': '100% of the cells in km are empty.'}]
        """
        return [problem._asdict() for problem in self._summary.problems]

    @property
    def notes(self) -> list[str]:
        """Remarks on the table and the fit, as a list of sentences.

        Examples
        --------
        >>> table = {"km": [10, 12, 11, 13, 12, 11, 10, 95], "van": list("aaaaaabb")}
        >>> farout.scan(table, "iqr", by="van").notes
        ['1 group with under 5 rows fell back to the whole table: b.']
        """
        return self._summary.notes

    @uses_polars
    def to_dict(self) -> dict[str, Any]:
        """The result as plain data, which is what ``farout scan --json`` prints.

        Returns
        -------
        dict
            With `method`, `rows`, `flagged_rows`, `findings`, `codes`, `columns`, `context`, `problems`, `notes`,
            `read_as`, `unreadable`, with `by` also `groups`, and with `since` or `where` also `since` and
            `reported_rows`. It is strict JSON: infinities are "inf" and "-inf", and NaN is None.

        Examples
        --------
        >>> data = farout.scan({"km": [10, 12, 11, 13, 12, 11, 10, 95]}).to_dict()
        >>> data["flagged_rows"], data["findings"][0]["value"]
        (1, 95.0)
        """
        report = {
            "method": self.method,
            "rows": self.rows,
            "flagged_rows": self.flagged_rows,
            "findings": strict_records(pl.concat(self._scan.records())),
            "codes": self.codes,
            "columns": self.columns,
            "context": self._summary.context,
            "problems": self.problems,
            "notes": self.notes,
            "read_as": self._summary.reading or None,
            "unreadable": self._scan.table.unreadable(),
        }
        if self._summary.scope:
            report |= {"since": self._summary.since or None, "reported_rows": self._summary.reported_rows}
        if groups := self._summary.details.group_rules():
            report["groups"] = [
                {"group": group, "columns": [column_record(*own) for own in rules.items()]}
                for group, rules in groups.items()
            ]
        return report

    @uses_polars
    def save_findings(self, path: Target, *, overwrite: bool = False) -> None:
        """Write all findings to a file, worst first, with the empty columns `decision` and `new_value` to fill in.

        Parameters
        ----------
        path : str or path-like
            The file. Its ending picks the format: .csv, .tsv, .xlsx, .parquet, .arrow or .jsonl.
        overwrite : bool, default False
            Replace an existing file. The input is never replaced.

        Raises
        ------
        FaroutError
            If the file exists or cannot be written.

        Examples
        --------
        >>> from pathlib import Path
        >>> farout.scan({"km": [10, 12, 11, 13, 12, 11, 10, 95]}).save_findings("findings.csv")
        >>> Path("findings.csv").read_text(encoding="utf-8").splitlines()[0]
        'row,line,kind,column,value,expected,score,reason,text,expected_text,given,suggested,key,decision,new_value'
        """
        with staged([path], self._scan.inputs, overwrite) as (draft,):
            write_records(map(for_review, self._scan.records()), draft, path)

    @uses_polars
    def preview(self) -> Any:
        """Show what each action would do to each column, without applying any.

        Returns
        -------
        frame
            With `action`, `column`, `rows`, `mean`, `sd` and `total`. The action "none" is the table as it is.
            Actions that do not apply to these findings are left out.

        Examples
        --------
        >>> result = farout.scan({"km": [10, 12, 11, 13, 12, 11, 10, 95]}, "iqr")
        >>> dict(result.preview().select("action", "total").rows())
        {'none': 174.0, 'drop': 79.0, 'cap': 93.0, 'blank': 79.0, 'impute': 91.0, 'flag': 174.0}
        """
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
        action: ActionName | None = None,
        output: Target | None = None,
        *,
        decisions: Any = None,
        log: Target | None = None,
        force: bool = False,
        overwrite: bool = False,
    ) -> Any:
        """Treat the findings in a copy of the table.

        Parameters
        ----------
        action : {"drop", "cap", "blank", "impute", "flag"}, optional
            For each finding without a decision; by default those are left alone.
            "drop" removes each flagged row. "cap" moves each flagged cell to its limit, "blank" empties it, and
            "impute" writes its expected value; the last two also treat certain `codes`. "flag" adds the columns
            `farout_flag`, `farout_score` and `farout_reason`. "cap" leaves labels and dates as they are, and "impute"
            leaves those without an `expected_text`.
        output : str or path-like, optional
            A file to write instead of returning the table. Its ending picks the format.
        decisions : path or frame, optional
            Findings whose `decision` ("keep", "drop", "cap", "blank", "impute" or "repair") or `new_value` is filled
            in. Only these two columns and `key` are needed. One whose cell has changed is not applied, with a
            warning. By default, those that the scan was given.
        log : str or path-like, optional
            A file for the list of `changes`.
        force : bool, default False
            Go ahead even if 30% or more of the rows are flagged.
        overwrite : bool, default False
            Replace an existing `output` or `log`. The input is never replaced.

        Returns
        -------
        table or None
            A new table of the input's kind (a Polars frame for a file), or None with `output`. An array or a list
            cannot hold reasons, so "flag" gives a Polars frame or a dict for them.

        Raises
        ------
        CleanRefused
            If 30% or more of the rows are flagged (except for "flag"), if "cap", "blank" or "impute" meets findings
            of whole rows, if "flag" finds its columns there already, or if a change would damage a workbook or
            not fit its column.
        FaroutError
            If the action or a decision is unknown, if a new value does not fit, or if a file exists or cannot be
            written.

        Examples
        --------
        >>> result = farout.scan({"km": [10, 12, 11, 13, 12, 11, 10, 95]}, "iqr")
        >>> result.clean("drop")
        {'km': [10, 12, 11, 13, 12, 11, 10]}
        >>> result.clean("blank")
        {'km': [10, 12, 11, 13, 12, 11, 10, None]}
        >>> result.clean(decisions={"key": result.findings["key"], "new_value": [9]})
        {'km': [10, 12, 11, 13, 12, 11, 10, 9]}
        >>> result.clean("cap", "clean.csv", log="changes.csv")
        """
        cleaning = self._cleaning(action, decisions)
        cleaning.check_allowed(force)
        return cleaning.run(output, log, overwrite)

    @uses_polars
    def changes(self, action: ActionName | None = None, *, decisions: Any = None) -> Any:
        """List the changes that `clean` would make, without making them.

        Parameters
        ----------
        action : {"drop", "cap", "blank", "impute", "flag"}, optional
            As in `clean`.
        decisions : path or frame, optional
            As in `clean`.

        Returns
        -------
        frame
            One record per change, with `row`, `line`, `column`, `action`, `old`, `new` and `reason`. A label or a
            date is in `old_text` and `new_text`.

        Raises
        ------
        FaroutError
            If the action is unknown or does not apply to these findings.

        Examples
        --------
        >>> result = farout.scan({"km": [10, 12, 11, 13, 12, 11, 10, 95]}, "iqr")
        >>> result.changes("cap").select("row", "column", "old", "new").rows()
        [(7, 'km', 95.0, 14.0)]
        """
        return self._source.native(pl.concat(self._cleaning(action, decisions).log()))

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
        """Draw a column, a pair of columns or the whole table, with the findings marked.

        Parameters
        ----------
        column : str, optional
            The column to draw: as a histogram, box plot and Q-Q plot, or as a series if the scan had `time`.
            By default, an overview of the table, or its only checked column.
        against : str, optional
            A second column, for the horizontal axis.
        kind : {"column", "scatter", "series", "scores", "map", "correlations"}, optional
            By default it follows from the other arguments. "scatter" without `against` draws `column` against what
            other columns imply, "scores" the rows' scores with the cut-off, and "map" the worst rows by columns.
        action : {"drop", "cap", "blank", "impute", "flag"}, optional
            Draw the column, or else the correlations, before and after this treatment.

        Returns
        -------
        matplotlib.figure.Figure
            It is neither shown nor known to pyplot. Keep it with its `savefig`.

        Raises
        ------
        FaroutError
            If a name is unknown or the plot does not apply, such as a series without `time`.

        Examples
        --------
        >>> result = farout.scan({"km": [10, 12, 11, 13, 12, 11, 10, 95]}, "iqr")
        >>> figure = result.plot("km")
        >>> len(figure.axes)
        3
        >>> figure.savefig("km.png")
        """
        from farout._views.plots import plot

        return plot(self._summary, column, against, kind, action)

    @uses_polars
    def report(self, path: Target | None = None, *, action: ActionName | None = None, overwrite: bool = False) -> str:
        """Make one self-contained HTML page about the findings.

        You can decide on each finding there, and save the `decisions` for `clean`. It holds up to 500 findings with
        their whole rows, so share it as you would the data.

        Parameters
        ----------
        path : str or path-like, optional
            A file to write the page to. An older report there is replaced.
        action : {"drop", "cap", "blank", "impute", "flag"}, optional
            The treatment whose effect the page shows. By default "drop".
        overwrite : bool, default False
            Also replace a file that is not a report. The input is never replaced.

        Returns
        -------
        str
            The page, with or without `path`.

        Raises
        ------
        FaroutError
            If `action` does not apply, if another kind of file is at `path`, or if it cannot be written.

        Examples
        --------
        >>> result = farout.scan({"km": [10, 12, 11, 13, 12, 11, 10, 95]}, "iqr")
        >>> page = result.report("report.html")
        >>> "above the upper limit of 14.5" in page
        True
        """
        from farout._views.report import render

        overwrite = overwrite or is_replaceable(path, 'name="generator" content="farout')
        with staged([] if path is None else [path], self._scan.inputs, overwrite) as drafts:
            page = render(self._summary, action, self._verdicts)
            for draft in drafts:
                draft.write_text(page, encoding="utf-8")
        return page

    @uses_polars
    def explain(self, *, line: int | None = None, row: int | None = None, column: str | None = None) -> str:
        """Say why a row or a column was flagged, or why not.

        Parameters
        ----------
        line : int, optional
            A row by its line in the file or its row in the sheet, from 1. It takes precedence over `row`.
        row : int, optional
            A row by its position, from 0.
        column : str, optional
            Alone, explains that column's limits. With `line` or `row`, narrows the answer to that cell.

        Returns
        -------
        str
            Text to print.

        Raises
        ------
        FaroutError
            If none of the three is given, or if the table has no such line, row or column.

        Examples
        --------
        >>> result = farout.scan({"km": [10, 12, 11, 13, 12, 11, 10, 95]}, "iqr")
        >>> print(result.explain(row=1))
        Row 1 is not flagged by iqr: its score is 0.167 and the cut-off is 1.
        <BLANKLINE>
          column  value  limits       verdict
          km      12     8.5 to 14.5  inside its limits
        """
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


def result_of(scan: Scan, decisions: Any = None) -> Result:
    scan, verdicts = (scan, None) if decisions is None else decide(scan, decisions)
    if not scan.engine.is_spark_frame:
        return Result(scan, verdicts)
    from farout._spark_result import SparkResult

    return SparkResult(scan, verdicts)
