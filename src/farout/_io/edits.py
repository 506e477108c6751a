"""Applying changes to Python values and to Polars frames."""

import json
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime, time
from decimal import Decimal
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from farout._arrays import Array, Bools, Ints
from farout._errors import CleanRefused
from farout._io.cells.style import Style
from farout._io.source import EditPlan, as_text, spell

# Floats, text as objects, or integers: whole numbers past 2**53 must never pass through a float.
NewValues: TypeAlias = Array


def blanks(values: NewValues) -> Bools:
    """Which of the new values empty their cell."""
    return np.array([value is None for value in values], bool) if values.dtype == object else np.isnan(values)


def in_place_of(old: Any, value: float | str | None, style: Callable[[], Style]) -> Any:
    """A new value in the type of the one that it replaces; None for a blank."""
    if value is None or value != value:
        return None
    if isinstance(value, str):
        return _label_like(old, value)
    if isinstance(old, str):
        return style().write(value, old)
    if isinstance(old, Decimal):
        return Decimal(repr(value))
    return int(value) if isinstance(old, Integral) and value % 1 == 0 else value


def _label_like(old: Any, label: str) -> Any:
    """It stays text unless it replaces a date or a number, and spells one too."""
    with suppress(ValueError):
        if isinstance(old, time):
            return time.fromisoformat(label)
        if isinstance(old, date):
            new = datetime.fromisoformat(label)
            if not isinstance(old, datetime):
                return new.date() if new.time() == time() else new
            return new.astimezone(old.tzinfo) if new.tzinfo and old.tzinfo else new.replace(tzinfo=old.tzinfo)
        if isinstance(old, Real) and isinstance(number := json.loads(label), Real) and spell(number) == label:
            return number
    return label


def edited_column(column: pl.Series, rows: Ints, values: NewValues, style: Callable[[str], Style]) -> pl.Series:
    """The same dtype. The values already fit it."""
    if column.dtype in (pl.Float64, pl.Float32) and not column.null_count() and not blanks(values).any():
        cells = column.to_numpy().copy()
        cells[rows] = values
        return pl.Series(column.name, cells)
    if column.dtype.is_temporal() or (values.dtype == object and column.dtype == pl.Boolean):
        new = _parsed(column, values)
    elif column.dtype.is_decimal():
        new = pl.Series([None if v is None or v != v else Decimal(str(v)) for v in values.tolist()])
    elif column.dtype.is_numeric():
        new = _parsed(column, values) if values.dtype == object else pl.Series(values, nan_to_null=True)
    else:
        pairs = zip(as_text(column.gather(rows)).fill_null(""), values.tolist(), strict=True)
        new = pl.Series([in_place_of(old, value, lambda: style(column.name)) for old, value in pairs], dtype=pl.String)
        if isinstance(column.dtype, pl.Enum):
            _check_categories(column.name, column.dtype, new)
        elif column.dtype != pl.Categorical:
            column = as_text(column)
    # Gathering never writes into the caller's buffers, and works for every dtype.
    picks = np.arange(len(column))
    picks[rows] = len(column) + np.arange(len(rows))
    return pl.concat([column, new.cast(column.dtype).alias(column.name)], rechunk=True).gather(picks)


def _parsed(column: pl.Series, values: NewValues) -> pl.Series:
    """Text in the type of a column of dates, numbers or truth values. A time without a zone is in the column's."""
    dtype = column.dtype
    text = pl.Series([value if isinstance(value, str) else None for value in values], dtype=pl.String)
    if not text.count():
        return pl.repeat(None, len(text), dtype=dtype, eager=True)
    try:
        if isinstance(dtype, pl.Datetime | pl.Date):
            stamp = dtype if isinstance(dtype, pl.Datetime) else pl.Datetime()
            # One at a time, as Polars would expect them all to be spelled like the first.
            return pl.concat(text[row : row + 1].str.strptime(stamp).cast(dtype) for row in range(len(text)))
        if dtype == pl.Time:
            return text.str.to_time()
        return text.str.json_decode(dtype) if dtype == pl.Boolean else text.cast(dtype)
    except pl.exceptions.PolarsError:
        raise CleanRefused(
            f"Column {column.name!r} cannot hold its new values as {dtype}. Use blank, drop or flag."
        ) from None


def _check_categories(name: str, dtype: pl.Enum, new: pl.Series) -> None:
    if unknown := set(new.drop_nulls()) - set(dtype.categories):
        raise CleanRefused(
            f"Column {name!r} is an Enum without the category {min(unknown)!r}. Cast it, or use blank, drop or flag."
        )


def kept_runs(rows: int, dropped: Ints) -> list[tuple[int, int]]:
    """The start and stop of each run of rows between the dropped ones."""
    return list(zip([0, *(dropped + 1).tolist()], [*dropped.tolist(), rows], strict=True))


def kept_rows(rows: int, changes: EditPlan) -> np.ndarray:
    kept = np.ones(rows, bool)
    kept[changes.dropped] = False
    return kept


def edited_frame(frame: pl.DataFrame, changes: EditPlan, style: Callable[[str], Style]) -> pl.DataFrame:
    frame = frame.with_columns(
        edited_column(frame.get_column(name), *edit, style) for name, edit in changes.edits.items()
    )
    if changes.added is not None:
        frame = frame.hstack(changes.added)
    return frame.filter(kept_rows(len(frame), changes)) if len(changes.dropped) else frame
