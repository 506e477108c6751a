"""A table as typed Polars frames, for writing it in another format."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from farout.tables.edits import edited_frame
from farout.tables.meaning import read_columns
from farout.tables.numbers import Form, with_mark
from farout.tables.source import UNTYPED, Cells, Piece, Plan, as_text
from farout.tables.table import Table
from farout.threads import threaded


def converted(table: Table, plan: Plan, format: str) -> Iterator[pl.DataFrame]:
    """The edited table in Polars. Untyped columns become numbers only where all their pieces allow it."""
    typed = not {table.source.format, format} <= {"csv", "tsv"}
    untyped = [name for name, kind in table.source.kinds.items() if kind == UNTYPED] if typed else []

    def read(item: tuple[Piece, int, int], schema: dict[str, pl.DataType]) -> pl.DataFrame:
        cells, rows = item[0].cells(), item[2] - item[1]
        columns = {name: cells.series(name)[:rows] for name in table.source.names}
        for name in untyped:
            if schema.get(name) == pl.String:
                columns[name] = as_text(columns[name])
            else:
                found = natural(cells, name, rows, table.numbers.marks.get(name), table.selection.missing_words)
                columns[name] = found.cast(schema.get(name, found.dtype))
        return pl.DataFrame(columns)

    ranges, schema = table.ranges(), {}
    if untyped and len(ranges) > 1:
        schemas = list(threaded(lambda item: read(item, {}).schema, ranges))
        schema = {name: common_type({own[name] for own in schemas}) for name in untyped}
    return threaded(lambda item: edited_frame(read(item, schema), plan(*item[1:]), table.style), ranges)


def natural(cells: Cells, name: str, rows: int, mark: str | None, missing_words: list[str]) -> pl.Series:
    """The first `rows` cells as numbers if that loses nothing: no word, leading zero, dialling code or 17th digit."""
    column = cells.series(name)[:rows]
    if column.null_count() == len(column):
        return column.cast(pl.Null) if column.dtype == pl.String else column
    if column.dtype != pl.String:
        return column
    if column.str.contains(r"^\s*(?:-?0[0-9]|\+[0-9]{7})").any():
        return column
    if (whole := column.str.strip_chars().cast(pl.Int64, strict=False)).null_count() == column.null_count():
        return whole
    if mark is None and column[:20].str.contains(r"[A-Za-z]{4}").any():
        return column
    values, forms, _ = read_columns({name: cells.column(name)}, missing_words, False)[name]
    assert forms is not None
    values, forms = with_mark(values, forms, mark or ".")[:rows], forms[:rows]
    doubtful = mark is None and (forms == Form.DOUBTFUL_COMMA).any()
    if doubtful or (forms == Form.WORD).any() or column.str.contains(r"^\s*[+-]?[0-9]{16,}\s*$").any():
        return column
    numbers = pl.Series(name, values, nan_to_null=True)
    return (
        numbers.cast(pl.Int64)
        if (forms <= Form.PLAIN).all() and (np.nan_to_num(values) % 1 == 0).all() and not (np.abs(values) > 2**53).any()
        else numbers
    )


def common_type(dtypes: set[pl.DataType]) -> pl.DataType:
    known = dtypes - {pl.Null()}
    if len(known) == 1:
        return known.pop()
    return pl.Float64() if known == {pl.Int64(), pl.Float64()} else pl.String()
