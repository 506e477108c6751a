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
from farout._keywords import ColumnNames, DateOrder, DecimalMark, EngineName, Missing, keywords_set
from farout._registry import methods_taking
from farout._saved.model_file import FORMAT, Fitted, dumps
from farout._scanning.checklist import Checklist, rules_of
from farout._scanning.options import COLUMN_OPTIONS, READING_OPTIONS, ColumnOptions, column_names, take_reading
from farout._scanning.scan import scan_table
from farout._wording import count, listing
from farout.result import Result, result_of

HOLDS_ROWS = "This model holds rows of the training data. Share it only where you would share the data."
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

        With `by`, these are the limits of the whole table.

        Examples
        --------
        >>> model = farout.fit({"km": [10, 12, 11, 13, 12, 11, 10, 95]}, "iqr")
        >>> [(column["name"], column["lower"], column["upper"]) for column in model.columns]
        [('km', 8.5, 14.5)]
        """
        return [column_record(name, rule) for name, rule in rules_of(self._checklist.checks).items()]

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
        id: ColumnNames = None,
        missing: Missing = None,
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
            Any table that `farout.scan` takes. It must have the fitted columns; others are ignored.
        id : str, int or list of them, optional
            Columns to show with each finding. By default, those named in fitting, where the table has them.
        missing : number, str, list or dict, optional
            Values that stand for "missing", beside those that the model knows. As in `farout.scan`.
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
        rest = {name: value for name, value in options.items() if name not in ("id", "missing")}
        reading, named, checklist = take_reading(rest), ColumnOptions(missing=missing), self._checklist
        if rest:
            raise _no_such_option(next(iter(rest)))

        def select(source: Source) -> Selection:
            nonlocal checklist
            checklist = _spelled_as(source, checklist)
            return _selection(source, checklist, id, named.words(source))

        opened, own_engine = open_table(table, select, reading)
        for name in opened.selection.columns or ():
            if (why := opened.contents.skipped.get(name, "no values")) != "no values":
                raise FaroutError(
                    f"Column {name!r} held numbers when the model was fitted, but here it holds {why}. Convert it."
                )
        if confirmed := named.codes(opened):
            checklist = replace(checklist, schema=checklist.schema.with_codes(confirmed))
        options = {"model": self._loaded_from or "MODEL.json", **options}
        return result_of(scan_table(opened, own_engine, checklist, self.method, options, self._loaded_from))

    @quiet
    def score(self, rows: Any) -> Floats:
        """Score one row or several, without the table handling of `scan`.

        This is the quick way to judge events as they come.

        Parameters
        ----------
        rows : array-like, dict or frame
            Bare numbers in the order of `columns`, of shape (columns,) or (rows, columns); or a record or a frame,
            whose columns are matched by name.

        Returns
        -------
        numpy.ndarray of shape (rows,)
            One score per row, also for a single row. A score above `cut_off` is one that `scan` would flag.

        Raises
        ------
        FaroutError
            If the rows do not match the fitted columns, or if the model needs groups or labels.

        Examples
        --------
        >>> model = farout.fit({"km": [10, 12, 11, 13, 12, 11, 10, 95]}, "iqr")
        >>> model.score({"km": 40})
        array([9.5])
        >>> (model.score([[12], [40]]) > model.cut_off).tolist()
        [False, True]
        """
        schema = self._checklist.schema
        if schema.by or self._fitted.method.reads_text:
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
            For "knn" and "ensemble", whose models hold rows of the training data.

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
        if self._fitted.method.keeps_rows:
            warnings.warn(HOLDS_ROWS, stacklevel=2)

    def __repr__(self) -> str:
        return f"<farout.Model {self.method}: {count(len(self.columns), 'column')}>"


def _no_such_option(name: str) -> FaroutError:
    if name not in (*COLUMN_OPTIONS, "method") and not methods_taking(name):
        return unknown("option", name, ["id", "missing", *READING_OPTIONS])
    return FaroutError(f"A fitted model takes no option {name!r}: its method and columns are set. Fit a new one.")


def _spelled_as(source: Source, checklist: Checklist) -> Checklist:
    """With the table's own letter case and spacing for each column that the checks need."""
    schema = checklist.schema
    # A column that fitting skipped is read only for its codes, so the table may lack it.
    absent = [name for name, _ in schema.codes if name not in schema.checked and not _has(source, name)]
    if absent:
        bare = {name: replace(schema.columns[name], codes=()) for name in absent}
        checklist = replace(checklist, schema=schema.updated(bare))
    time = schema.time
    keys = [*checklist.reads, time] if time else checklist.reads
    needed = [name for key in keys for name in ((key,) if isinstance(key, str) else key.columns)]
    if lacking := [name for name in needed if not _has(source, name)]:
        lack = unknown("column", lacking[0], source.names)
        raise FaroutError(f"The model needs a column that this table lacks. {lack}")
    spelling = {name: find_column(name, source.names) for name in needed if name not in source.kinds}
    return checklist.renamed(spelling) if spelling else checklist


def _has(source: Source, name: str) -> bool:
    try:
        return name in source.kinds or bool(find_column(name, source.names))
    except FaroutError:
        return False


def _selection(source: Source, checklist: Checklist, ids: ColumnNames, words: list[str]) -> Selection:
    schema = checklist.schema
    return Selection(
        columns=[key for key in checklist.reads if isinstance(key, str)],
        by=list(schema.by.columns if schema.by else ()),
        time=list(schema.time.columns if schema.time else ()),
        id=column_names([name for name in schema.id if _has(source, name)] if ids is None else ids, source),
        more=[key for key in checklist.reads if not isinstance(key, str)],
        missing_words=[*schema.missing_words, *words],
        origins=schema.origins,
        units=schema.units,
    )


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
