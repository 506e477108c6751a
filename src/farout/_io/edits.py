"""Applying changes to Polars frames."""

from collections.abc import Callable
from decimal import Decimal
from typing import TypeAlias

import numpy as np
import polars as pl

from farout._arrays import Floats, Ints
from farout._errors import CleanRefused
from farout._io.cells.style import Style
from farout._io.source import EditPlan, as_text

# Whole numbers past 2**53 come as integers, and must never pass through a float.
NewValues: TypeAlias = Floats | Ints


def edited_column(column: pl.Series, rows: Ints, values: NewValues, style: Callable[[str], Style]) -> pl.Series:
    """The same dtype. The values already fit it."""
    if column.dtype in (pl.Float64, pl.Float32) and not column.null_count() and not np.isnan(values).any():
        cells = column.to_numpy().copy()
        cells[rows] = values
        return pl.Series(column.name, cells)
    if column.dtype.is_decimal():
        new = pl.Series([None if v != v else Decimal(repr(v)) for v in values.tolist()]).cast(column.dtype)
    elif column.dtype.is_numeric():
        new = pl.Series(values, nan_to_null=True).cast(column.dtype)
    elif column.dtype.is_temporal():
        # A date can only be blanked.
        new = pl.repeat(None, len(rows), dtype=column.dtype, eager=True)
    else:
        old, write = as_text(column.gather(rows)), style(column.name).write
        new = pl.Series(
            [write(v, cell or "") or None for v, cell in zip(values.tolist(), old, strict=True)], dtype=pl.String
        )
        if isinstance(column.dtype, pl.Enum):
            _check_categories(column.name, column.dtype, new)
        elif column.dtype != pl.Categorical:
            column = as_text(column)
    # Gathering never writes into the caller's buffers, and works for every dtype.
    picks = np.arange(len(column))
    picks[rows] = len(column) + np.arange(len(rows))
    return pl.concat([column, new.cast(column.dtype).alias(column.name)], rechunk=True).gather(picks)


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
