"""Writing frames as a new workbook of one sheet."""

from collections.abc import Iterable
from typing import IO

import polars as pl

from farout.errors import FaroutError
from farout.tables.scratch import Scratch
from farout.tables.source import as_text

_SHEET_ROWS, _SHEET_COLUMNS, _SHEET_CELL = 1_048_576, 16_384, 32_767


def write_sheet(frames: Iterable[pl.DataFrame], out: IO[bytes]) -> None:
    import xlsxwriter

    scratch = Scratch()
    options = {
        "strings_to_formulas": False,
        "strings_to_urls": False,
        "constant_memory": True,
        "tmpdir": scratch.folder,
    }
    book = xlsxwriter.Workbook(path := scratch.path(), options | {"default_date_format": "yyyy-mm-dd hh:mm:ss"})
    sheet, line = book.add_worksheet(), 0
    # Left to itself, the writer takes "{=...}" for a formula whatever the options say.
    sheet.add_write_handler(str, lambda own, *arguments: own.write_string(*arguments))
    sheet.add_write_handler(
        float, lambda own, row, column, v, *_: None if v - v == 0 else own.write_string(row, column, str(v))
    )
    for frame in frames:
        frame = frame.with_columns(pl.col(pl.Float32).cast(pl.String).cast(pl.Float64)).fill_nan(None)
        frame = frame.with_columns(as_text(column) for column in frame if _beyond_a_sheet(column))
        longest = frame.select(pl.selectors.string().str.len_chars().max().fill_null(0)).to_numpy().max(initial=0)
        if line + len(frame) >= _SHEET_ROWS or frame.width > _SHEET_COLUMNS or longest > _SHEET_CELL:
            raise FaroutError(
                "The table has more rows, columns or text in a cell than a sheet holds. Write CSV or Parquet."
            )
        for row in [frame.columns] * (not line) + frame.rows():
            sheet.write_row(line, 0, row)
            line += 1
    try:
        book.close()
    except xlsxwriter.exceptions.FileCreateError as error:
        raise error.args[0] from None
    out.write(path.read_bytes())


def _beyond_a_sheet(column: pl.Series) -> bool:
    """A sheet keeps 15 digits, no time zone and no date before 1901."""
    if column.dtype.is_integer() or column.dtype.is_decimal():
        return bool((column.cast(pl.Float64).abs() >= 1e15).any())
    dated = column.dtype in (pl.Date, pl.Datetime)
    return dated and bool(getattr(column.dtype, "time_zone", None) or (column.dt.year() <= 1900).any())
