"""Applying changes to Polars frames, and giving a text file's columns their natural types."""

from collections.abc import Callable
from decimal import Decimal

import numpy as np
import polars as pl

from farout.arrays import Floats, Ints
from farout.tables.meaning import read_columns
from farout.tables.numbers import Form, with_mark
from farout.tables.source import Cells, Changes, as_text
from farout.tables.style import Style


def edited_column(column: pl.Series, rows: Ints, values: Floats, style: Callable[[str], Style]) -> pl.Series:
    """The same dtype. The values already fit it."""
    if column.dtype in (pl.Float64, pl.Float32) and not column.null_count() and not np.isnan(values).any():
        cells = column.to_numpy().copy()
        cells[rows] = values
        return pl.Series(column.name, cells)
    if column.dtype.is_decimal():
        new = pl.Series([None if v != v else Decimal(repr(v)) for v in values.tolist()]).cast(column.dtype)
    elif column.dtype.is_numeric():
        new = pl.Series(values, nan_to_null=True).cast(column.dtype)
    else:
        old, write = as_text(column.gather(rows)), style(column.name).write
        new = pl.Series(
            [write(v, cell or "") or None for v, cell in zip(values.tolist(), old, strict=True)], dtype=pl.String
        )
        column = column if column.dtype == pl.Categorical else as_text(column)
    # Gathering never writes into the caller's buffers, and works for every dtype.
    picks = np.arange(len(column))
    picks[rows] = len(column) + np.arange(len(rows))
    return pl.concat([column, new.cast(column.dtype).alias(column.name)], rechunk=True).gather(picks)


def kept_rows(rows: int, changes: Changes) -> np.ndarray:
    kept = np.ones(rows, bool)
    kept[changes.dropped] = False
    return kept


def edited_frame(frame: pl.DataFrame, changes: Changes, style: Callable[[str], Style]) -> pl.DataFrame:
    frame = frame.with_columns(
        edited_column(frame.get_column(name), *edit, style) for name, edit in changes.edits.items()
    )
    if changes.added is not None:
        frame = frame.hstack(changes.added)
    return frame.filter(kept_rows(len(frame), changes)) if len(changes.dropped) else frame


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
