"""The group, the time and the id of each row, from one or more columns."""

import numpy as np
import polars as pl

from farout.arrays import Array
from farout.errors import FaroutError
from farout.tables import meaning
from farout.tables.bounds import check_groups
from farout.tables.dates import DayOrder
from farout.tables.meaning import Evidence
from farout.tables.numbers import MISSING_WORDS, Form
from farout.tables.request import Selection
from farout.tables.source import Source, as_text
from farout.wording import count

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


def unread_times(stamps: pl.Series, times: Array) -> Evidence:
    rows, evidence = np.flatnonzero(np.isnan(times)), Evidence()
    words = as_text(stamps.gather(rows)).fill_null("")
    bad = ~words.str.strip_chars().str.to_lowercase().is_in(MISSING_WORDS).to_numpy()
    evidence.forms[Form.WORD], evidence.forms[Form.PLAIN] = int(bad.sum()), len(times) - len(rows)
    evidence.words = list(zip(rows[bad][: meaning.MOST_WORDS_KEPT].tolist(), words.filter(bad), strict=False))
    return evidence


def check_times(source: Source, selection: Selection, bad: Evidence, day_order: DayOrder, order: str | None) -> None:
    name = " ".join(selection.time)
    if order is None:
        raise FaroutError(
            f"{source.name}: dates such as {day_order.example!r} in column {name!r} can be read in several orders. "
            "Pass --date-order dmy, mdy or ymd."
        )
    if bad.numbers <= 4 * bad.forms[Form.WORD]:
        example = f", such as {bad.words[0][1]!r}" if bad.words else ""
        raise FaroutError(
            f"Column {name!r} cannot order the rows: it has {count(bad.numbers, 'date')} or numbers and "
            f"{count(bad.forms[Form.WORD], 'other cell')}{example}. Write its dates like 2024-12-31."
        )


def joined_ids(columns: pl.DataFrame) -> pl.Series:
    return pl.DataFrame(map(as_text, columns)).select(id=pl.concat_str(pl.all(), separator=" / ")).to_series()
