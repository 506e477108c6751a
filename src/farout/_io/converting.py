"""A table as typed Polars frames, for writing it in another format without changing what any cell means."""

from collections.abc import Iterator
from functools import reduce

import polars as pl

from farout._io.cells.numbers import DOUBTFUL
from farout._io.cells.retyping import TEXT_ONLY, Retyping, as_numbers
from farout._io.edits import edited_frame
from farout._io.source import UNTYPED, Cells, Mixed, Piece, Plan, as_text
from farout._io.table import Table
from farout._threads import threaded

_DELIMITED = ("csv", "tsv")
# What a spreadsheet would run: a formula, or a call after a sign. A phone number or a dash does no harm.
_RUNNABLE = r"^\s*(?:=.|[+\-@].*(?:[A-Za-z]\(|[|!]))"


def converted(table: Table, plan: Plan, format: str) -> Iterator[pl.DataFrame]:
    """The edited table, a piece at a time, for writing as `format`. All the frames have one schema."""
    source, ranges = table.source, table.ranges()
    source.check_text()
    from_text, to_text = source.format in _DELIMITED, format in _DELIMITED
    untyped = [] if from_text and to_text else [name for name, kind in source.kinds.items() if kind == UNTYPED]

    def survey(item: tuple[Piece, int, int]) -> list[Retyping]:
        cells = item[0].cells()
        return [_retyping(table, cells, name) for name in untyped]

    types: dict[str, pl.DataType] = {}
    if untyped:
        by_column = zip(*threaded(survey, ranges), strict=True)
        types = {name: reduce(Retyping.merged, own).dtype for name, own in zip(untyped, by_column, strict=True)}

    def read(item: tuple[Piece, int, int]) -> pl.DataFrame:
        cells = item[0].cells()
        columns = [_retyped(table, cells, name, types.get(name)) for name in source.names]
        frame = edited_frame(pl.DataFrame(columns), plan(*item[1:]), table.style)
        # Other formats know text from a formula. In CSV, only an apostrophe says so.
        return _kept_as_text(frame) if to_text and not from_text else frame

    return threaded(read, ranges)


def _mark(table: Table, cells: Cells, name: str) -> str:
    # The real numbers among a sheet's text are spelled with a point.
    if isinstance(cells.column(name), Mixed):
        return "."
    return table.contents.marks.get(name) or table.contents.file_mark or "."


def _retyping(table: Table, cells: Cells, name: str) -> Retyping:
    column, words = cells.column(name), table.selection.missing_words
    if isinstance(column, Mixed):
        return Retyping.of_mixed(column, words)
    series = cells.series(name)
    if table.source.format not in _DELIMITED:
        return Retyping.of_typed(series, words)
    if name not in table.contents.marks and not table.contents.file_mark:
        # Nothing has settled whether 1,234 is a thousand.
        doubtful = series.filter(series.str.strip_chars().str.contains(DOUBTFUL))
        if doubtful.str.contains("," if table.source.points_are_decimal else "[.,]").any():
            return TEXT_ONLY
    return Retyping.of_text(series, _mark(table, cells, name), words)


def _retyped(table: Table, cells: Cells, name: str, dtype: pl.DataType | None) -> pl.Series:
    column = cells.series(name)
    if dtype is None or column.dtype == dtype:
        return column
    if dtype == pl.String:
        return as_text(column)
    if column.dtype == pl.String and dtype.is_numeric():
        return as_numbers(column, _mark(table, cells, name), dtype)
    return column.cast(dtype, strict=False)


def _kept_as_text(frame: pl.DataFrame) -> pl.DataFrame:
    def marked(text: pl.Series) -> pl.Series:
        return ("'" + text).zip_with(text.str.contains(_RUNNABLE).fill_null(False), text).alias(text.name)

    texts = (column.cast(pl.String) for column in frame if column.dtype in (pl.String, pl.Categorical, pl.Enum))
    frame = frame.with_columns(map(marked, texts))
    frame.columns = marked(pl.Series(frame.columns)).to_list()
    return frame
