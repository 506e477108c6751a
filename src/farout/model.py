"""A fitted method, ready to judge other tables."""

import os
import re
import warnings
from dataclasses import replace
from typing import Any, Never

import numpy as np

from farout._arrays import Floats, quiet
from farout._batch import Batch
from farout._engines.opening import open_table
from farout._errors import FaroutError, unknown
from farout._findings.records import column_record
from farout._forks import uses_polars
from farout._io.output.staging import Target, is_replaceable, staged
from farout._io.request import Selection, find_column
from farout._io.source import Source
from farout._keywords import (
    ColumnNames,
    DateOrder,
    DecimalMark,
    EngineName,
    Missing,
    RulesGiven,
    Tail,
    Time,
    keywords_set,
)
from farout._registry import methods_taking
from farout._rules.stated import read_rules
from farout._saved.model_file import FORMAT, Fitted, dumps
from farout._scanning.checklist import rules_of
from farout._scanning.matching import as_borne_out, as_read, selection_for, spelled_as
from farout._scanning.options import COLUMN_OPTIONS, READING_OPTIONS, ColumnOptions, take_reading
from farout._scanning.scan import scan_table
from farout._scanning.since import reporting_since
from farout._scanning.with_rules import bound
from farout._wording import count, listing
from farout.result import Result, result_of

HOLDS_ROWS = "This model holds rows of the training data. Share it only where you would share the data."
HOLDS_LABELS = (
    "This model holds labels or group values from the training data. Share it only where you would share those."
)
_MADE_UP_NAME = re.compile(r"(column_)?[0-9]+")


class Model:
    """A fitted method, which judges other tables by the one that it was fitted on.

    Made by `farout.fit` and `farout.load`, not directly. Its limits stay fixed, whatever table a row comes in.

    Attributes
    ----------
    method : str
        The method's name.
    columns : list of dict
        The fitted columns, with their limits.
    cut_off : float
        The score above which a row is flagged.

    Examples
    --------
    >>> model = farout.fit({"km": [10, 12, 11, 13, 12, 11, 10, 95]}, "iqr")
    >>> model.scan({"km": [12, 40]}).mask.tolist()
    [False, True]
    """

    def __init__(self, fitted: Fitted, *, fitted_on: Target | None = None, loaded_from: Target | None = None) -> None:
        self._fitted, self._checklist = fitted, fitted.checklist
        self._fitted_on, self._loaded_from = fitted_on, loaded_from

    @property
    def method(self) -> str:
        """The name of the method that was fitted.

        Examples
        --------
        >>> farout.fit({"km": [10, 12, 11, 13, 12, 11, 10, 95]}).method
        'auto'
        """
        return self._fitted.method.name

    @property
    def columns(self) -> list[dict[str, Any]]:
        """One dict per fitted column, with the keys of `Result.columns`, in the order that `score` expects.

        These are the columns of numbers. With `by`, the limits are those of the whole table.

        Examples
        --------
        >>> model = farout.fit({"km": [10, 12, 11, 13, 12, 11, 10, 95]}, "iqr")
        >>> [(column["name"], column["lower"], column["upper"]) for column in model.columns]
        [('km', 8.5, 14.5)]
        """
        rules, numeric = rules_of(self._checklist.checks), set(self._checklist.schema.checked)
        return [column_record(name, rule) for name, rule in rules.items() if name in numeric]

    @property
    def cut_off(self) -> float:
        """The score above which a row is flagged.

        It is `k` for "sigma", "zscore" and "mad", 1 for the other methods that judge cells, and learned from the
        table for the row methods. With `by`, groups may have cut-offs of their own.

        Examples
        --------
        >>> table = {"km": [10, 12, 11, 13, 12, 11, 10, 95]}
        >>> farout.fit(table, "iqr").cut_off, farout.fit(table, "mad").cut_off
        (1.0, 3.5)
        """
        return self._checklist.cut_off

    @uses_polars
    def scan(
        self,
        table: Any,
        *,
        since: Time = None,
        id: ColumnNames = None,
        decisions: Any = None,
        missing: Missing = None,
        rules: RulesGiven = None,
        tail: Tail = None,
        where: str | None = None,
        sheet: str | int | None = None,
        header: int | bool | None = None,
        delimiter: str | None = None,
        decimal: DecimalMark = None,
        date_order: DateOrder = None,
        encoding: str | None = None,
        engine: EngineName = None,
        master: str | None = None,
        **other: Never,
    ) -> Result:
        """Judge a table by what was fitted.

        Parameters
        ----------
        table : path, frame, array, list or dict of lists
            Any table that `farout.scan` takes. It must have the fitted columns of numbers, and those named in `by`
            and `time`. If it lacks another column that the model reads, such as one of labels, a note says so.
        since : str, date, datetime or number, optional
            Report and treat only the rows from this time on. The earlier ones still show each series' level.
        id : str, int or list of them, optional
            Columns to show with each finding. By default, those named in fitting, where the table has them.
        decisions : path or frame, optional
            Reviewed findings, as in `farout.scan`.
        missing : number, str, list or dict, optional
            Values that stand for "missing", beside those that the model knows. As in `farout.scan`.
        rules, tail, where : optional
            As in `farout.scan`, and added to those that the model was fitted with.
        sheet, header, delimiter, decimal, date_order, encoding, engine, master : optional
            How to read the table, as in `farout.scan`.
        **other
            Takes nothing. It is there so that an unknown keyword gets a helpful error.

        Returns
        -------
        Result
            The findings on this table.

        Raises
        ------
        FaroutError
            If the table cannot be read, lacks a fitted column or holds text in one, or if an option belongs to
            fitting.

        Examples
        --------
        >>> model = farout.fit({"km": [10, 12, 11, 13, 12, 11, 10, 95]}, "iqr")
        >>> model.scan({"km": [12, 40]}).findings.select("row", "reason").rows()
        [(1, 'above the upper limit of 14.5 (quartiles ± 1.5 IQR)')]
        """
        options = keywords_set(locals(), "self", "table")
        rest = {
            name: value
            for name, value in options.items()
            if name not in ("since", "id", "decisions", "missing", "rules", "tail", "where")
        }
        added = read_rules(rules, tail, where)
        reading, named, checklist = take_reading(rest), ColumnOptions(missing=missing, rules=added), self._checklist
        if added.methods or (tail and self._fitted.method.judges_rows):
            raise FaroutError("A loaded model takes no other method for a column, nor a tail if it judges whole rows.")
        if rest:
            raise _no_such_option(next(iter(rest)))

        def select(source: Source) -> Selection:
            nonlocal checklist
            checklist = spelled_as(source, checklist)
            stated = checklist.stated.spelled_as(source.names) + added.spelled_as(source.names)
            checklist = replace(checklist, stated=stated)
            return replace(
                selection_for(source, checklist, id, named.words(source)),
                stated=stated.loads(source.names),
                ignore=[name for name in stated.as_text if name not in checklist.reads],
            )

        opened, own_engine, _ = open_table(table, select, reading)
        checklist = bound(as_borne_out(own_engine, as_read(opened, checklist)), opened, own_engine)
        if confirmed := named.codes(opened):
            known = {name: own for name, own in confirmed.items() if name in checklist.schema.columns}
            checklist = replace(checklist, schema=checklist.schema.with_codes(known))
        checklist = reporting_since(checklist, since, opened, own_engine, date_order)
        options = {"model": self._loaded_from or "MODEL.json", **options}
        return result_of(scan_table(opened, own_engine, checklist, self.method, options, self._loaded_from), decisions)

    @quiet
    def score(self, rows: Any) -> Floats:
        """Score one row or several, without the table handling of `scan`.

        This is the quick way to judge events as they come.

        Parameters
        ----------
        rows : array-like, dict or frame
            Bare numbers in the order of `columns`, of shape (columns,) or (rows, columns); or a record or a frame,
            whose columns are matched by name. Only numbers are judged, without the labels, neighbours and times that
            `scan` would read.

        Returns
        -------
        numpy.ndarray of shape (rows,)
            One score per row, also for a single row. A score above `cut_off` stands out.

        Raises
        ------
        FaroutError
            If the rows do not match the fitted columns, or if the model needs groups.

        Examples
        --------
        >>> model = farout.fit({"km": [10, 12, 11, 13, 12, 11, 10, 95]}, "iqr")
        >>> model.score({"km": 40})
        array([9.5])
        >>> (model.score([[12], [40]]) > model.cut_off).tolist()
        [False, True]
        """
        schema = self._checklist.schema
        if self._checklist.stated:
            raise FaroutError("This model has rules, a tail or a where, which only scan applies.")
        if schema.by or not schema.checked:
            raise FaroutError("This model reads groups or labels, so it needs a table with their columns. Use scan.")
        columns = _named_columns(rows, schema.checked)
        try:
            block = np.array(rows if columns is None else np.transpose(columns), np.float64, ndmin=2).T
        except (TypeError, ValueError):
            block = np.empty(0)
        if block.ndim != 2 or len(block) != len(schema.checked):
            raise FaroutError(f"Each row must be the numbers {listing(schema.checked)}. For a table, use scan.")
        if schema.origins:
            block = block - np.array([[schema.columns[name].origin] for name in schema.checked], np.float64)
        return self._checklist.scores(Batch(np.arange(block.shape[1]), schema.checked, np.ascontiguousarray(block)))

    def save(self, path: Target, *, overwrite: bool = False) -> None:
        """Write the model as JSON, for `farout.load`.

        Parameters
        ----------
        path : str or path-like
            The file. An older model there is replaced.
        overwrite : bool, default False
            Also replace a file that is not a model. The training file is never replaced.

        Raises
        ------
        FaroutError
            If another kind of file is at `path`, or if it cannot be written.

        Warns
        -----
        UserWarning
            For "knn" and "ensemble", whose models hold rows of the training data, and for any model that holds
            labels or group values from it.

        Examples
        --------
        >>> farout.fit({"km": [10, 12, 11, 13, 12, 11, 10, 95]}, "iqr").save("model.json")
        >>> farout.load("model.json").columns[0]["upper"]
        14.5
        """
        inputs = [self._fitted_on]
        # A loaded model may be saved over its own file, and a copy of it must be as private.
        if self._loaded_from is not None and os.path.realpath(self._loaded_from) != os.path.realpath(path):
            inputs.append(self._loaded_from)
        with staged([path], inputs, overwrite or is_replaceable(path, FORMAT)) as (draft,):
            draft.write_text(dumps(self._fitted), encoding="utf-8")
        if self._privacy_warning:
            warnings.warn(self._privacy_warning, stacklevel=2)

    @property
    def _privacy_warning(self) -> str | None:
        return HOLDS_ROWS if self._fitted.method.keeps_rows else HOLDS_LABELS if self._checklist.holds_labels else None

    def __repr__(self) -> str:
        return f"<farout.Model {self.method}: {count(len(rules_of(self._checklist.checks)), 'column')}>"


def _no_such_option(name: str) -> FaroutError:
    if name not in (*COLUMN_OPTIONS, "method") and not methods_taking(name):
        return unknown("option", name, ["id", "missing", *READING_OPTIONS])
    return FaroutError(f"A fitted model takes no option {name!r}: its method and columns are set. Fit a new one.")


def _named_columns(rows: Any, names: tuple[str, ...]) -> list[Any] | None:
    """The columns of a frame, or the cells of a record, that have these names. None for bare numbers."""
    labels = rows.keys() if hasattr(rows, "keys") else getattr(rows, "column_names", getattr(rows, "columns", None))
    if labels is None:
        return None
    own = {str(label): label for label in labels}
    # Positions are no names, whether in the rows given or in the table that was fitted.
    positions = [str(place) for place in range(len(own))]
    if not own.keys() >= set(names) and (list(own) == positions or all(map(_MADE_UP_NAME.fullmatch, names))):
        return None
    return [rows[own[find_column(name, list(own))]] for name in names]
