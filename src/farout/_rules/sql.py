"""The user's SQL: one expression on the cells of a row, which can reach nothing else."""

import re

import polars as pl

from farout._arrays import Bools
from farout._errors import FaroutError

_QUOTED = re.compile(r"""'[^']*'|"[^"]*"|`[^`]*`""")
# Only a query can name a file. Comments and other ways of quoting could hide one.
_QUERY = re.compile(r"\b(?:select|table|with|read_\w+\s*\()|\(\s*from\b|--|/\*|[;$\\\[]", re.IGNORECASE)
_WORD_GOES_ON = re.compile(r"\b(?:select|table|with)\w+", re.IGNORECASE)


def columns_in(sql: str) -> list[str]:
    """In the order in which it names them."""
    if "\\" in sql or _QUERY.search(_WORD_GOES_ON.sub("name", _QUOTED.sub(" name ", sql))):
        raise FaroutError(
            f"{sql!r} must be one expression on a row, without a query or a comment. "
            'Put a column such as "table" in double quotes.'
        )
    try:
        names = pl.sql_expr(sql).meta.root_names()
    except pl.exceptions.PolarsError as error:
        raise FaroutError(f"{sql!r} is not valid SQL: {str(error).splitlines()[0]}") from None
    return sorted(set(names), key=sql.find)


def truth(sql: str, cells: pl.DataFrame) -> pl.Series:
    """For each row. It is null where a missing cell leaves it open."""
    try:
        met = cells.sql(f"SELECT ({sql}) AS met FROM self").to_series()
    except pl.exceptions.PolarsError as error:
        raise FaroutError(f"{sql!r} failed: {str(error).splitlines()[0]}") from None
    if met.dtype != pl.Boolean:
        raise FaroutError(f"{sql!r} must be true or false for each row.")
    return met


def broken(sql: str, cells: pl.DataFrame) -> Bools:
    return (~truth(sql, cells).fill_null(True)).to_numpy()


def require_row_by_row(sql: str, cells: pl.DataFrame) -> None:
    """A mean or a rank would differ from batch to batch."""
    if re.search(
        r"\b(?:over|avg|sum|count|min|max|median|std\w*|var\w*|quantile\w*|first|last)\s*\(",
        _QUOTED.sub("", sql),
        re.IGNORECASE,
    ):
        raise FaroutError(f"{sql!r} looks at several rows. It can only use the cells of one.")
    broken(sql, cells)
