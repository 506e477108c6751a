"""The group and the time of each row, from one or more columns."""

import numpy as np
import polars as pl

from farout.arrays import Array
from farout.tables.bounds import check_groups
from farout.tables.source import as_text

NO_KEY = "(missing)"


def read_groups(columns: list[pl.Series]) -> tuple[Array, list[str]]:
    """Each row's number among the distinct keys, and those keys as text. Keys may repeat once spelled alike."""
    numbers, keys = _distinct(columns[0])
    for column in columns[1:]:
        more_numbers, more_keys = _distinct(column)
        pairs, numbers = np.unique(numbers.astype(np.int64) * len(more_keys) + more_numbers, return_inverse=True)
        check_groups(len(pairs))
        keys = [f"{keys[pair // len(more_keys)]} / {more_keys[pair % len(more_keys)]}" for pair in pairs.tolist()]
    return numbers, keys


def _distinct(column: pl.Series) -> tuple[Array, list[str]]:
    if not column.dtype.is_integer():
        column = as_text(column.fill_nan(None) if column.dtype.is_float() else column).fill_null("")
    distinct = column.unique(maintain_order=True)
    check_groups(len(distinct))
    numbers = column.replace_strict(distinct, pl.int_range(len(distinct), dtype=pl.Int32, eager=True)).to_numpy()
    # 7, "7" and "7.0" are one group, so that a model fitted on a file works on a frame.
    text = as_text(distinct).fill_null("").str.strip_chars(' \t\xa0"').str.replace(r"^(-?[0-9]+)\.0+$", "${1}")
    return numbers, [key or NO_KEY for key in text.to_list()]


def time_column(columns: list[pl.Series]) -> pl.Series:
    """Several columns, such as a date and a clock time, are read as if joined by spaces."""
    if len(columns) == 1:
        return columns[0]
    texts = [as_text(column).alias(str(place)) for place, column in enumerate(columns)]
    return pl.DataFrame(texts).select(pl.concat_str(pl.all(), separator=" ")).to_series()


def joined_ids(columns: pl.DataFrame) -> pl.Series:
    return pl.DataFrame(map(as_text, columns)).select(id=pl.concat_str(pl.all(), separator=" / ")).to_series()
