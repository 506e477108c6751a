"""Which rows of a grid are the table: under its titles and header, and above its notes."""

from dataclasses import dataclass

from farout.tables import header
from farout.tables.workbook.grid import Grid


@dataclass(frozen=True)
class TableRows:
    """Positions in the grid, counted from 0."""

    header: int | None
    # The header's position, or else where the data start.
    top: int
    data: list[int]
    first_note: int | None


def locate_rows(grid: Grid, wanted_header: int | bool | None, file_name: str) -> TableRows:
    """The grid must not be empty."""
    filled = grid.filled_rows()
    start, end = filled[0], filled[-1] + 1
    if wanted_header is None:
        names, first = header.find_header(grid.texts(start, start + header.HEAD_RECORDS))
        names, first = None if names is None else start + names, start + first
    else:
        names, first = header.given_header(wanted_header, filled, [grid.lines[row] for row in filled], file_name)
    tail = grid.texts(max(first, end - header.MOST_NOTE_RECORDS), end)
    stop = end - header.count_notes(tail, len(grid.columns))
    return TableRows(
        header=names,
        top=first if names is None else names,
        data=[row for row in filled if first <= row < stop],
        first_note=next((row for row in filled if row >= stop), None),
    )


def numeric_columns(grid: Grid) -> list[int]:
    """Those of the grid's first rows; none if there are too few rows to make a table."""
    start = next((place for place, row in enumerate(grid.rows) if any(cell != "" for cell in row)), 0)
    rows = [row for row in grid.texts(start, start + header.HEAD_RECORDS) if header.filled(row)]
    return header.numeric_columns(rows) if len(rows) > 3 else []
