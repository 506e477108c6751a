"""Which rows of a grid are the table: under its titles and header, and above its notes."""

from dataclasses import dataclass
from itertools import pairwise

from farout._io.layout import foot, header
from farout._io.workbook.grid import Grid


@dataclass(frozen=True)
class TableRows:
    """Positions in the grid, counted from 0."""

    header: int | None
    # The header's position, or else where the data start.
    top: int
    data: list[int]
    first_note: int | None
    # The header of a table below.
    next_table: int | None


def locate_rows(grid: Grid, wanted_header: int | bool | None, file_name: str) -> TableRows:
    """The grid must not be empty."""
    filled = grid.filled_rows()
    start, end = filled[0], filled[-1] + 1
    if wanted_header is None:
        names, first = foot.first_header(grid.texts(start, start + header.HEAD_RECORDS))
        names, first = None if names is None else start + names, start + first
    else:
        names, first = header.given_header(wanted_header, filled, [grid.lines[row] for row in filled], file_name)
    if below := _table_below(grid, [row for row in filled if row >= first], names):
        stop, first_note = below.gap, None
    else:
        tail = grid.texts(max(first, end - foot.MOST_NOTE_RECORDS), end)
        stop = end - foot.count_notes(tail, len(grid.columns))
        first_note = next((row for row in filled if row >= stop), None)
    return TableRows(
        header=names,
        top=first if names is None else names,
        data=[row for row in filled if first <= row < stop],
        first_note=first_note,
        next_table=below.next_header if below else None,
    )


def _table_below(grid: Grid, rows: list[int], names: int | None) -> foot.End | None:
    gaps = [row + 1 for row, following in pairwise(rows) if following > row + 1]
    if not gaps:
        return None
    first_rows = [grid.texts(row, row + 1)[0] for row in rows[:10]]
    top = foot.Top.of(first_rows[0] if names is None else grid.texts(names, names + 1)[0], first_rows)
    for gap in gaps:
        if (found := foot.next_header(grid.texts(gap, gap + foot.MOST_TITLE_RECORDS), top)) is not None:
            return foot.End(gap, gap + found)
    return None


def numeric_columns(grid: Grid) -> list[int]:
    """Those of the grid's first rows; none if there are too few rows to make a table."""
    start = next((place for place, row in enumerate(grid.rows) if any(cell != "" for cell in row)), 0)
    rows = [row for row in grid.texts(start, start + header.HEAD_RECORDS) if header.filled(row)]
    return header.numeric_columns(rows) if len(rows) > 3 else []
