"""Keeping text in a CSV file from being run as a formula by a spreadsheet."""

import polars as pl

# A phone number, a dash or "@bob thanks!" does no harm.
_FORMULA = "=."
_SIGNED_CELL = r"[+-]\$?[A-Za-z]{1,3}\$?[0-9]+\b"
_SIGNED_CALL_OR_LINK = r"[+\-@].*(?:[A-Za-z][0-9]*\(|\||![\w$'])"
_RUNNABLE = rf"(?s)^\s*(?:{_FORMULA}|{_SIGNED_CELL}|{_SIGNED_CALL_OR_LINK})"


def defused(frame: pl.DataFrame) -> pl.DataFrame:
    """With an apostrophe before each such cell and column name."""
    texts = (column.cast(pl.String) for column in frame if column.dtype in (pl.String, pl.Categorical, pl.Enum))
    frame = frame.with_columns(map(_marked, texts))
    frame.columns = _marked(pl.Series(frame.columns, dtype=pl.String)).to_list()
    return frame


def _marked(text: pl.Series) -> pl.Series:
    return ("'" + text).zip_with(text.str.contains(_RUNNABLE).fill_null(False), text).alias(text.name)
