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
from farout._keywords import Columns, DateOrder, DecimalMark, EngineName, Missing, given
from farout._saved.model_file import FORMAT, Saved, dumps
from farout._scanning.checklist import Checklist, rules_of
from farout._scanning.options import ColumnOptions, column_names, take_reading
from farout._scanning.scan import scan_table
from farout._wording import count, listing
from farout.result import Result, result_of

HOLDS_ROWS = "This model holds rows of the training data. Share it only where you would share the data."
_MADE_UP_NAME = re.compile(r"(column_)?[0-9]+")


class Model:
    """Made by `farout.fit` and `farout.load`. It judges each row the same way, whatever table the row comes in."""

    def __init__(self, saved: Saved, *, fitted_on: Target | None = None, loaded_from: Target | None = None) -> None:
        self._saved, self._checklist = saved, saved.checklist
        self._fitted_on, self._loaded_from = fitted_on, loaded_from

    @property
    def method(self) -> str:
        return self._saved.method.name

    @property
    def columns(self) -> list[dict[str, Any]]:
        """The checked columns with their limits; with groups, the limits of the whole table."""
        return [column_record(name, rule) for name, rule in rules_of(self._checklist.checks).items()]

    @property
    def cut_off(self) -> float:
        return self._checklist.cut_off

    @uses_polars
    def scan(
        self,
        table: Any,
        *,
        id: Columns = None,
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
        """Judge a table that has the fitted columns. Takes `id`, `missing` and the options for reading files."""
        options = given(locals(), "self", "table")
        rest = {name: value for name, value in options.items() if name not in ("id", "missing")}
        reading, named, checklist = take_reading(rest), ColumnOptions(missing=missing), self._checklist
        for name in rest:
            raise FaroutError(
                f"A fitted model takes no option {name!r}: its method and columns are set. Fit a new one."
            )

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
        """The scores of one row or several, as bare numbers in the order of `columns`, or under their names.

        The quick way to score events as they come: a score above `cut_off` is one that `scan` would flag.
        """
        schema = self._checklist.schema
        if schema.by or self._saved.method.reads_text:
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
        """Write the model as JSON. It replaces an older model, and any other file only with `overwrite`."""
        inputs = [self._fitted_on]
        # A loaded model may be saved over its own file, and a copy of it must be as private.
        if self._loaded_from is not None and os.path.realpath(self._loaded_from) != os.path.realpath(path):
            inputs.append(self._loaded_from)
        with staged([path], inputs, overwrite or is_replaceable(path, FORMAT)) as (draft,):
            draft.write_text(dumps(self._saved), encoding="utf-8")
        if self._saved.method.keeps_rows:
            warnings.warn(HOLDS_ROWS, stacklevel=2)

    def __repr__(self) -> str:
        return f"<farout.Model {self.method}: {count(len(self.columns), 'column')}>"


def _spelled_as(source: Source, checklist: Checklist) -> Checklist:
    """With the table's own letter case and spacing for each column that the checks need."""
    time = checklist.schema.time
    keys = [*checklist.reads, time] if time else checklist.reads
    needed = [name for key in keys for name in ((key,) if isinstance(key, str) else key.columns)]
    spelling = {}
    for name in (name for name in needed if name not in source.kinds):
        try:
            spelling[name] = find_column(name, source.names)
        except FaroutError:
            lack = unknown("column", name, source.names)
            raise FaroutError(f"The model needs a column that this table lacks. {lack}") from None
    return checklist.renamed(spelling) if spelling else checklist


def _selection(source: Source, checklist: Checklist, ids: Columns, words: list[str]) -> Selection:
    schema = checklist.schema
    return Selection(
        columns=[key for key in checklist.reads if isinstance(key, str)],
        by=list(schema.by.columns if schema.by else ()),
        time=list(schema.time.columns if schema.time else ()),
        id=[name for name in schema.id if name in source.kinds] if ids is None else column_names(ids, source),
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
