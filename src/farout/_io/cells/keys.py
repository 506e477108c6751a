"""The group, the time and the id of each row, from one or more columns."""

import re
from collections.abc import Sequence
from itertools import takewhile

import numpy as np
import polars as pl

from farout._arrays import Array
from farout._errors import FaroutError
from farout._io import bounds
from farout._io.cells.dates import DayOrder, with_century
from farout._io.cells.meaning import Evidence, OddCells
from farout._io.cells.numbers import MISSING_WORDS, Form
from farout._io.source import Source, as_text
from farout._wording import count, listing

NO_KEY = "(missing)"
# Among numbers these two stand for a gap, but among labels they are answers.
_NO_LABELS = [word for word in MISSING_WORDS if word not in ("none", "nil")]
_PART_NAMES = {
    "year": "year yyyy yy yr y jahr année año",
    "month": "month mm mo mon m monat mois mes",
    "day": "day dd dy d doy yday jday tag jour día",
    "hour": "hour hh hr h time stunde heure hora",
    "minute": "minute min mn mi mm m",
    "second": "second sec ss s",
    "quarter": "quarter qtr q",
    "week": "week wk",
    "date": "date datum fecha",
}


def read_groups(columns: list[pl.Series]) -> tuple[Array, list[str]]:
    """Each row's number among the distinct keys, and those keys as text. Keys may repeat once spelled alike."""
    numbers, keys = _distinct(columns[0])
    for column in columns[1:]:
        more_numbers, more_keys = _distinct(column)
        pairs, numbers = np.unique(numbers.astype(np.int64) * len(more_keys) + more_numbers, return_inverse=True)
        bounds.check_groups(len(pairs))
        keys = [f"{keys[pair // len(more_keys)]} / {more_keys[pair % len(more_keys)]}" for pair in pairs.tolist()]
    return numbers, keys


def read_labels(column: pl.Series, missing_words: Sequence[str]) -> tuple[Array, list[str]] | None:
    """As `read_groups`, for a column that nobody named. None if it has too many labels."""
    numbers, text = _numbered_text(column)
    if len(text) > bounds.MOST_GROUPS and text.n_unique() > bounds.MOST_GROUPS:
        return None
    # Undecodable bytes all look alike, so such labels cannot be told apart.
    unknown = is_missing_word(text, missing_words) | text.str.contains("\ufffd", literal=True)
    return numbers, text.set(unknown, NO_KEY).to_list()


def is_missing_word(text: pl.Series, more_words: Sequence[str]) -> pl.Series:
    return text.str.strip_chars().str.to_lowercase().is_in([*_NO_LABELS, *more_words])


def numbered(column: pl.Series) -> tuple[Array, pl.Series]:
    """Each cell's place among the distinct values, and those values."""
    distinct = column.unique(maintain_order=True)
    if column.dtype == pl.String:
        return column.cast(pl.Enum(distinct)).to_physical().to_numpy(), distinct
    return column.replace_strict(distinct, pl.int_range(len(distinct), dtype=pl.Int32, eager=True)).to_numpy(), distinct


def _distinct(column: pl.Series) -> tuple[Array, list[str]]:
    numbers, text = _numbered_text(column)
    bounds.check_groups(len(text))
    return numbers, [key or NO_KEY for key in text.to_list()]


def _numbered_text(column: pl.Series) -> tuple[Array, pl.Series]:
    if not column.dtype.is_integer():
        column = as_text(column.fill_nan(None) if column.dtype.is_float() else column).fill_null("")
    numbers, distinct = numbered(column)
    # 7, "7" and "7.0" are one group, so that a model fitted on a file works on a frame.
    text = as_text(distinct).fill_null("").str.strip_chars(' \t\xa0"').str.replace(r"^(-?[0-9]+)\.0+$", "${1}")
    return numbers, text


def check_labels(source: Source, keys: list[str]) -> None:
    """Every undecodable byte is read as U+FFFD, which would make one group of Müller and Möller."""
    if garbled := [key for key in keys if "\ufffd" in key]:
        try:
            source.check_text()
        except FaroutError:
            raise FaroutError(
                f"{source.name}: groups such as {garbled[0]!r} hold bytes that are not text, so they cannot be told "
                "apart. Name the file's encoding, such as `--encoding cp1252`."
            ) from None


def time_column(columns: list[pl.Series], names: list[str]) -> pl.Series:
    """Several columns are joined: a date and a clock time, or a year, a month, a day, an hour and so on."""
    if len(columns) == 1:
        return columns[0]
    texts = [as_text(column).str.strip_chars() for column in columns]
    parts = dict(zip(_time_parts(names), texts, strict=False))
    if len(parts) < len(texts):
        # Unnamed whole numbers are read in the order given.
        parts = dict(zip(_PART_NAMES, texts, strict=False)) if _are_whole(texts) else {}
    if "date" in parts or "year" in parts:
        texts = _take_stamp(parts)
        if parts:
            raise FaroutError(
                f"`--time` cannot join the {listing(parts)} to the rest of {listing(names)}. Name a date, a year and "
                "its quarter or week, or a year, month and day. A minute needs an hour, and an hour needs a day."
            )
    return pl.select(pl.concat_str(texts, separator=" ")).to_series()


def _take_stamp(parts: dict[str, pl.Series]) -> list[pl.Series]:
    """The words of a time as `read_times` knows it. The parts that have no place in it stay in `parts`."""
    if "date" in parts:
        return [parts.pop("date"), *_take_clock(parts)]
    year = pl.select(with_century(pl.lit(parts.pop("year")))).to_series()
    if "day" in parts and "month" in parts:
        return [year, parts.pop("month"), parts.pop("day"), *_take_clock(parts)]
    if "month" in parts:
        return [year, parts.pop("month")]
    for part, letter in (("quarter", "q"), ("week", "w")):
        if part in parts:
            return [year + letter + parts.pop(part).str.strip_chars_start("QqWw")]
    # Without a month, it is the day of the year.
    return [year, parts.pop("day").str.zfill(3), *_take_clock(parts)] if "day" in parts else [year]


def _time_parts(names: list[str]) -> list[str]:
    """The part of a time that each name stands for, as far as they are known."""
    parts: list[str] = []
    for name in names:
        words = set(re.findall(r"[^\W\d_]+", name.lower()))
        # "mm" is the month, or else the minute.
        fitting = [part for part, own in _PART_NAMES.items() if words & set(own.split()) and part not in parts]
        parts += fitting[:1]
    return parts


def _are_whole(texts: list[pl.Series]) -> bool:
    """Whether they are short whole numbers, with a year first, apart from a few stray cells."""
    patterns = ["^[0-9]{4}$", *["^[0-9]{1,2}$"] * (len(texts) - 1)]
    matches = [text.str.contains(pattern) for text, pattern in zip(texts, patterns, strict=True)]
    return all(2 * match.sum() >= match.count() for match in matches)


def _take_clock(parts: dict[str, pl.Series]) -> list[pl.Series]:
    """The hour, minute and second as one time, if there is an hour."""
    if "hour" not in parts:
        return []
    later = [parts.pop(part).str.zfill(2) for part in takewhile(parts.__contains__, ("minute", "second"))]
    # An hour such as 930 stands for 09:30.
    hour = parts.pop("hour").str.replace("^([0-9]{3})$", "0${1}")
    return [pl.select(pl.concat_str([hour, *later], separator=":")).to_series()]


def unread_times(stamps: pl.Series, times: Array, more_words: Sequence[str] = ()) -> Evidence:
    rows, evidence = np.flatnonzero(np.isnan(times)), Evidence()
    evidence.forms[Form.PLAIN] = len(times) - len(rows)
    if len(rows):
        text = as_text(stamps).fill_null("")
        missing = text.gather(rows).str.strip_chars().str.to_lowercase().is_in([*MISSING_WORDS, *more_words]).to_numpy()
        evidence.words = OddCells.at(rows[~missing], text)
    return evidence


def check_times(source: Source, name: str, bad: Evidence, day_order: DayOrder, order: str | None) -> None:
    if order is None:
        raise FaroutError(
            f"{source.name}: dates such as {day_order.example!r} in column {name!r} can be read in several orders. "
            "Name the order (dmy, mdy or ymd), as in `--date-order dmy`."
        )
    if bad.numbers <= 4 * bad.words.count:
        example = f", such as {bad.words.first[0][1]!r}" if bad.words.count else ""
        raise FaroutError(
            f"Column {name!r} cannot order the rows: it has {count(bad.numbers, 'date')} or numbers and "
            f"{count(bad.words.count, 'other cell')}{example}. Write its dates like 2024-12-31."
        )


def joined_ids(columns: pl.DataFrame) -> pl.Series:
    return pl.DataFrame(map(as_text, columns)).select(id=pl.concat_str(pl.all(), separator=" / ")).to_series()


def code_of_missing(names: list[str]) -> int:
    """The code of the missing label, or one that no row has."""
    return names.index(NO_KEY) if NO_KEY in names else -1
