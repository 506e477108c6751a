"""Writing frames as a new workbook of one sheet."""

from collections.abc import Iterable
from datetime import date, time
from functools import partial
from math import isfinite
from typing import IO, Any

import polars as pl

from farout._errors import FaroutError
from farout._io.scratch import Scratch
from farout._io.source import as_text

_SHEET_ROWS, _SHEET_COLUMNS, _SHEET_CELL = 1_048_576, 16_384, 32_767
_SHEET_DIGITS = 15


class _AllDigits(float):
    """The writer formats a number to 16 digits, and a float may need 17."""

    def __format__(self, _: str) -> str:
        return repr(float(self)).removesuffix(".0")


def _write_float(sheet: Any, row: int, column: int, value: float, *_: object) -> int:
    if isfinite(value):
        return sheet.write_number(row, column, _AllDigits(value))
    # A sheet has no infinity.
    return sheet.write_string(row, column, str(value))


def _write_time(style: Any, sheet: Any, row: int, column: int, value: date | time, *_: object) -> int:
    return sheet.write_datetime(row, column, value, style)


def write_sheet(frames: Iterable[pl.DataFrame], out: IO[bytes]) -> None:
    import xlsxwriter

    scratch = Scratch()
    options = {"constant_memory": True, "tmpdir": scratch.folder, "default_date_format": "yyyy-mm-dd hh:mm:ss"}
    book = xlsxwriter.Workbook(path := scratch.path(), options)
    sheet, line = book.add_worksheet(), 0
    # Left to itself, the writer makes formulas and links of some text.
    sheet.add_write_handler(str, lambda own, *arguments: own.write_string(*arguments))
    sheet.add_write_handler(float, _write_float)
    for kind, spelling in ((date, "yyyy-mm-dd"), (time, "hh:mm:ss")):
        sheet.add_write_handler(kind, partial(_write_time, book.add_format({"num_format": spelling})))
    for frame in frames:
        frame = frame.with_columns(pl.col(pl.Float32).cast(pl.String).cast(pl.Float64)).fill_nan(None)
        frame = frame.with_columns(as_text(column) for column in frame if _beyond_a_sheet(column))
        longest = frame.select(pl.selectors.string().str.len_chars().max().fill_null(0)).to_numpy().max(initial=0)
        if line + len(frame) >= _SHEET_ROWS or frame.width > _SHEET_COLUMNS or longest > _SHEET_CELL:
            raise FaroutError(
                "The table has more rows, columns or text in a cell than a sheet holds. Write CSV or Parquet."
            )
        for row in frame.rows() if line else [frame.columns, *frame.rows()]:
            sheet.write_row(line, 0, row)
            line += 1
    try:
        book.close()
    except xlsxwriter.exceptions.FileCreateError as error:
        raise error.args[0] from None
    out.write(path.read_bytes())


def _beyond_a_sheet(column: pl.Series) -> bool:
    """A sheet keeps 15 digits, milliseconds, no time zone, and the years 1901 to 9999."""
    if column.dtype.is_integer() or column.dtype.is_decimal():
        digits = column.cast(pl.String).str.replace(r"\.0*$|(\.[0-9]*[1-9])0+$", "${1}").str.strip_chars_start("-0.")
        return bool((digits.str.count_matches("[0-9]") > _SHEET_DIGITS).any())
    if column.dtype in (pl.Datetime, pl.Time) and (column.dt.nanosecond() % 1_000_000 != 0).any():
        return True
    if column.dtype not in (pl.Date, pl.Datetime):
        return False
    return bool(getattr(column.dtype, "time_zone", None)) or not column.dt.year().is_between(1901, 9999).all()
