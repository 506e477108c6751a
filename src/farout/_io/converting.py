"""A table as typed Polars frames, for writing it in another format without changing what any cell means."""

from collections.abc import Iterator
from functools import reduce

import polars as pl

from farout._io.cells.retyping import Retyping, as_numbers
from farout._io.edits import edited_frame
from farout._io.output.defusing import defused
from farout._io.source import DELIMITED_FORMATS, UNTYPED, Cells, Mixed, Piece, PlanFor, as_text
from farout._io.table import Table
from farout._threads import threaded


def converted(table: Table, plan: PlanFor, format: str) -> Iterator[pl.DataFrame]:
    """The edited table, a piece at a time, for writing as `format`. All the frames have one schema."""
    source, ranges = table.source, table.ranges()
    source.check_convertible()
    from_text, to_text = source.format in DELIMITED_FORMATS, format in DELIMITED_FORMATS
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
        columns = [_retyped(table, cells, name, types.get(name)) for name in source.own_names]
        frame = edited_frame(pl.DataFrame(columns), plan(*item[1:]), table.style)
        # Other formats know text from a formula. In CSV, only an apostrophe says so.
        return defused(frame) if to_text and not from_text else frame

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
    if table.source.format not in DELIMITED_FORMATS:
        return Retyping.of_typed(series, words)
    return Retyping.of_text(series, _mark(table, cells, name), words, _unsettled_separators(table, name))


def _unsettled_separators(table: Table, name: str) -> str:
    """Those that could be either kind before three digits. Other columns cannot show that this one has grouping."""
    if name in table.contents.marks:
        return ""
    if table.source.points_are_decimal:
        return ".," if table.contents.file_mark == "," else ","
    return ".,".replace(table.contents.file_mark or "", "")


def _retyped(table: Table, cells: Cells, name: str, dtype: pl.DataType | None) -> pl.Series:
    column = cells.series(name)
    if dtype is None or column.dtype == dtype:
        return column
    if dtype == pl.String:
        return as_text(column)
    if column.dtype == pl.String and dtype.is_numeric():
        return as_numbers(column, _mark(table, cells, name), dtype)
    return column.cast(dtype, strict=False)
