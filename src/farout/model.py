"""A fitted method, ready to judge other tables."""

import os
import re
import warnings
from dataclasses import replace
from typing import Any

import numpy as np

from farout._arrays import Floats, quiet
from farout._engines.base import Engine
from farout._engines.opening import open_table
from farout._errors import FaroutError, unknown
from farout._findings.records import column_record
from farout._forks import uses_polars
from farout._io.output.staging import Target, is_replaceable, staged
from farout._io.request import Selection, find_column
from farout._io.source import Source
from farout._io.table import Table
from farout._saved.model_file import FORMAT, dumps
from farout._scanning.checklist import Judge
from farout._scanning.fitting import Fitted
from farout._scanning.options import ColumnOptions, column_names, take_reading
from farout._wording import count, listing
from farout.result import Result

HOLDS_ROWS = "This model holds rows of the training data. Share it only where you would share the data."
_MADE_UP_NAME = re.compile(r"(column_)?[0-9]+")


def make_result(table: Table, engine: Engine, judge: Judge, options: dict[str, Any]) -> Result:
    if type(table) is Table:
        return Result(table, engine, judge, options)
    from farout._spark_result import SparkResult

    return SparkResult(table, engine, judge, options)


def _named_columns(rows: Any, names: list[str]) -> list[Any] | None:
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


class Model:
    """Made by `farout.fit` and `farout.load`. It judges each row the same way, whatever table the row comes in."""

    def __init__(self, fitted: Fitted, origin: Target | None = None, path: Target | None = None) -> None:
        self.fitted = fitted
        # The file that it was fitted on, and the one that it was loaded from.
        self._origin, self._path = origin, path

    @property
    def method(self) -> str:
        return self.fitted.method.name

    @property
    def columns(self) -> list[dict[str, Any]]:
        """The checked columns with their limits; with groups, the limits of the whole table."""
        return list(map(column_record, self.fitted.checked, self.fitted.whole.rules()))

    @uses_polars
    def scan(self, table: Any, **options: Any) -> Result:
        """Judge a table that has the fitted columns. Takes `id`, `missing` and the options for reading files."""
        given = {"model": self._path or "MODEL.json", **options}
        reading, ids = take_reading(options), options.pop("id", None)
        named = ColumnOptions(missing=options.pop("missing", None))
        if fixed := [name for name, value in options.items() if value is not None]:
            raise FaroutError(
                f"A fitted model takes no option {fixed[0]!r}: its method and columns are set. Fit a new one."
            )
        opened, engine = open_table(table, lambda source: self._selection(source, ids, named.words(source)), reading)
        fitted, names = self.fitted, opened.selection.columns or []
        for name in names:
            if (why := opened.numbers.skipped.get(name, "no values")) != "no values":
                raise FaroutError(
                    f"Column {name!r} held numbers when the model was fitted, but here it holds {why}. Convert it."
                )
        if names != fitted.names:
            spelling = dict(zip(fitted.names, names, strict=True))
            fitted = replace(
                fitted, checked=names[: len(fitted.checked)], codes={spelling[n]: c for n, c in fitted.codes.items()}
            )
        if confirmed := named.codes(opened.source, opened.numbers):
            fitted = fitted.with_codes(confirmed)
        result = make_result(opened, engine, Judge.bind(fitted, engine, opened.numbers.groups), given)
        result.inputs.append(self._path)
        return result

    def _selection(self, source: Source, ids: Any, words: list[str]) -> Selection:
        own, present = self.fitted.selection, set(source.names)

        def located(name: str) -> str:
            try:
                return name if name in present else find_column(name, source.names)
            except FaroutError:
                raise FaroutError(
                    f"The model needs a column that this table lacks. {unknown('column', name, source.names)}"
                ) from None

        columns, by, time = (list(map(located, names)) for names in (self.fitted.names, own.by, own.time))
        ids = [name for name in own.id if name in present] if ids is None else column_names(ids, source)
        origins = {located(name): origin for name, origin in (own.origins or {}).items() if name in self.fitted.names}
        return Selection(columns, [], by, time, ids, own.missing_words + words, origins)

    @quiet
    def score(self, rows: Any) -> Floats:
        """The scores of one row or several, as bare numbers in the order of `columns`, or under their names.

        The quick way to score events as they come: a score above `cut_off` is one that `scan` would flag.
        """
        fitted = self.fitted
        if fitted.selection.by:
            raise FaroutError("This model has groups, so it needs a table with their column. Use scan.")
        columns = _named_columns(rows, fitted.checked)
        try:
            block = np.array(rows if columns is None else np.transpose(columns), np.float64, ndmin=2).T
        except (TypeError, ValueError):
            block = np.empty(0)
        if block.ndim != 2 or len(block) != len(fitted.checked):
            raise FaroutError(f"Each row must be the numbers {listing(fitted.checked)}. For a table, use scan.")
        if origins := fitted.selection.origins:
            block = block - np.array([[origins.get(name, 0)] for name in fitted.checked], np.float64)
        return fitted.whole.scores(fitted.checked_coding.hide(np.ascontiguousarray(block)))

    @property
    def cut_off(self) -> float:
        return self.fitted.whole.cut_off

    def save(self, path: Target, *, overwrite: bool = False) -> None:
        """Write the model as JSON. It replaces an older model, and any other file only with `overwrite`."""
        inputs = [self._origin]
        if self._path is not None and os.path.realpath(self._path) != os.path.realpath(path):
            inputs.append(self._path)
        with staged([path], inputs, overwrite or is_replaceable(path, FORMAT)) as (draft,):
            draft.write_text(dumps(self.fitted), encoding="utf-8")
        if self.fitted.method.keeps_rows:
            warnings.warn(HOLDS_ROWS, stacklevel=2)

    def __repr__(self) -> str:
        return f"<farout.Model {self.method}: {count(len(self.fitted.checked), 'column')}>"
