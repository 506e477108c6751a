"""A new value that the user typed, as its column can hold it."""

import re

import numpy as np
import polars as pl

from farout._batch import LabelColumn
from farout._deciding.entries import Entries
from farout._errors import FaroutError
from farout._io.cells.calendar import DateSpelling, read_dates
from farout._io.cells.dates import date_text
from farout._io.cells.numbers import Form, looks_numeric, read_numbers, with_mark
from farout._io.source import DATES, DELIMITED_FORMATS, NUMBER, UNTYPED
from farout._io.table import Table

_ISO = re.compile(r"\s*\d{4}-\d\d-\d\d")
_DAY_AND_MONTH = re.compile(r"\s*(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)\b")


def new_value(table: Table, name: str, old: str, typed: str, file: Entries | None) -> float | str:
    """A number counts from its column's origin. `file` is where it was typed, and None for a repair of our own."""
    if name in table.contents.marks:
        return _number(table, name, typed, file)
    kind = table.source.kinds[name]
    if kind == DATES or name in table.date_columns:
        return _date(table, name, old, typed)
    if kind in (NUMBER, UNTYPED) and looks_numeric(old) and LabelColumn((name,)) not in table.selection.more:
        raise FaroutError(f"This scan leaves {name} out, so it cannot tell whether {typed!r} fits. Have it checked.")
    return typed


def _date(table: Table, name: str, old: str, typed: str) -> str:
    """Spelled like the cell that it replaces, where that is all digits."""
    like, given = _DAY_AND_MONTH.match(old), _DAY_AND_MONTH.match(typed)
    order = table.keys.date_spellings.get(name, DateSpelling()).order
    # Only those who put the day first write dates with points.
    orders = ["dmy"] if given and given[2] == "." else ["dmy", "mdy"]
    readings = {own: read_dates(pl.Series([typed]), DateSpelling(own))[0][0] for own in orders}
    if not (readings := {own: seconds for own, seconds in readings.items() if np.isfinite(seconds)}):
        raise FaroutError(f"{name} holds dates, and {typed!r} is none.")
    if len(set(readings.values())) > 1 and not (like and given and like[2] == given[2] and order in readings):
        raise FaroutError(f"{typed!r} can be read in several orders. Write it as year-month-day.")
    day, _, clock = (iso := date_text(readings.get(order, min(readings.values())))).partition(" ")
    if like and order != "ymd":
        year, month, day = day.split("-")
        parts = [day, month] if order == "dmy" else [month, day]
        return f"{like[2].join([*parts, year[-len(like[4]) :]])} {clock}".strip()
    return iso if not _ISO.match(typed) and (_ISO.match(old) or table.source.kinds[name] == DATES) else typed


def _number(table: Table, name: str, typed: str, file: Entries | None) -> float:
    values, forms, _ = read_numbers(pl.Series([typed]))
    if not np.isfinite(values[0]):
        raise FaroutError(f"{name} holds numbers, and {typed!r} is none. To empty the cell, decide blank.")
    mark = "."
    # In 5,123 the comma may mark decimals or thousands. A typed cell's point always marks decimals.
    is_text = file is not None and file.format in DELIMITED_FORMATS
    is_doubtful = forms[0] == Form.DOUBTFUL_COMMA or (forms[0] == Form.DOUBTFUL_POINT and is_text)
    if file and is_doubtful and (mark := table.contents.marks[name]) != file.mark:
        raise FaroutError(
            f"{typed!r} could have decimals or thousands. Add a zero after decimals, or leave out the mark."
        )
    value = float(with_mark(values, forms, mark)[0])
    is_in_percent = "%" in table.contents.units.get(name, "") and name not in table.contents.fractions
    if file and file.format == "xlsx" and is_in_percent and "%" not in typed and 0 < abs(value) <= 1:
        raise FaroutError(
            f"{name} is in percent, and a spreadsheet stores 5% as 0.05. Type the value as text, as in '5%."
        )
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
