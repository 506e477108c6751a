"""A new value that the user typed, as its column can hold it."""

import re

import numpy as np
import polars as pl

from farout._errors import FaroutError
from farout._io.cells.calendar import DateSpelling, read_dates
from farout._io.cells.dates import date_text
from farout._io.cells.numbers import Form, read_numbers, with_mark
from farout._io.source import DATES
from farout._io.table import Table

_ISO = re.compile(r"\s*\d{4}-\d\d-\d\d")


def new_value(table: Table, name: str, old: str, typed: str, mark: str | None) -> float | str:
    """A number counts from its column's origin. `mark` is the decimal mark where it was typed, if that is known."""
    if name in table.contents.marks:
        return _number(table, name, typed, mark)
    is_typed_date = table.source.kinds[name] == DATES
    if not is_typed_date and name not in table.date_columns:
        return typed
    readings = {read_dates(pl.Series([typed]), DateSpelling(order))[0][0] for order in ("dmy", "mdy")}
    if not (readings := {seconds for seconds in readings if np.isfinite(seconds)}):
        raise FaroutError(f"{name} holds dates, and {typed!r} is none.")
    if not is_typed_date and not _ISO.match(old):
        return typed
    if len(readings) > 1:
        raise FaroutError(f"{typed!r} can be read in several orders. Write it as year-month-day.")
    return typed if _ISO.match(typed) else date_text(readings.pop())


def _number(table: Table, name: str, typed: str, mark: str | None) -> float:
    values, forms, _ = read_numbers(pl.Series([typed]))
    if not np.isfinite(values[0]):
        raise FaroutError(f"{name} holds numbers, and {typed!r} is none. To empty the cell, decide blank.")
    if mark is None and forms[0] in (Form.DOUBTFUL_POINT, Form.DOUBTFUL_COMMA):
        raise FaroutError(
            f"{typed!r} could have decimals or thousands. Add a zero after decimals, or leave out the mark."
        )
    value = float(with_mark(values, forms, mark or ".")[0])
    if typed.endswith("%") and name in table.contents.fractions:
        value /= 100
    if origin := table.contents.origins.get(name, 0):
        value = float(int(typed) - origin) if typed.lstrip("-").isdecimal() else value - origin
    held = table.source.precision(name)
    if (
        held
        and not origin
        and not np.isclose(
            held.fit(np.array([value]), np.zeros(1))[0], value, rtol=1e-6 * (held.decimals is None), atol=0
        )
    ):
        raise FaroutError(f"The type of {name} cannot hold {typed}. Cast the column, or give a value that fits.")
    return value
