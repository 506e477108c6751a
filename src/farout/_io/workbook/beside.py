"""Telling the table from what stands beside it.

Empty columns divide a sheet into blocks. A block next to the table is more of the same table, after a
spacer column, if its cells follow the table's rows. Otherwise it is something else.
"""

from dataclasses import dataclass
from itertools import groupby, takewhile

from farout._io.workbook.addresses import Area
from farout._io.workbook.grid import Grid, has_value
from farout._io.workbook.locating import TableRows, locate_rows, numeric_columns

_MOST_TITLE_ROWS = 10
# A block of numbers this much shorter than another is a legend or a list of settings, even if it comes first.
_LEAST_SHARE_OF_LONGEST = 0.2
# A block that fills this share of the table's rows follows them.
_NEARLY_ALL = 0.9


@dataclass(frozen=True)
class _Block:
    # Its columns in the sheet's grid.
    start: int
    stop: int
    grid: Grid
    filled: list[int]
    numeric: list[int]

    @property
    def area(self) -> Area:
        lines, columns = self.grid.lines, self.grid.columns
        return Area(lines[self.filled[0]], columns[0], lines[self.filled[-1]], columns[-1])

    @property
    def has_own_labels(self) -> bool:
        return bool(self.numeric) and 0 not in self.numeric


def split_table(grid: Grid, excel_tables: list[Area], file_name: str) -> tuple[Grid, list[Area]]:
    """The table's columns, and where the other things are."""
    spans = _column_spans(grid)
    if len(spans) == 1:
        return grid.cut(*spans[0]), []
    blocks = []
    for start, stop in spans:
        own = grid.cut(start, stop)
        blocks.append(_Block(start, stop, own, own.filled_rows(), numeric_columns(own)))
    place = _main_block(blocks)
    main = blocks[place]
    rows = locate_rows(main.grid, None, file_name)

    def belongs(block: _Block) -> bool:
        is_another_table = any(t.overlaps(block.area) and not t.overlaps(main.area) for t in excel_tables)
        return not is_another_table and _follows_rows(block, main, rows)

    first = place - len(list(takewhile(belongs, reversed(blocks[:place]))))
    last = place + len(list(takewhile(belongs, blocks[place + 1 :])))
    # What ends above the table is one of its titles.
    others = [block.area for block in blocks[:first] + blocks[last + 1 :] if block.filled[-1] >= rows.top]
    return grid.cut(blocks[first].start, blocks[last].stop), others


def _column_spans(grid: Grid) -> list[tuple[int, int]]:
    """The runs of columns that hold something. A lone title at the top does not join two runs."""
    top_rows = enumerate(grid.rows[:_MOST_TITLE_ROWS])
    under_titles = grid.rows[next((place for place, row in top_rows if sum(map(has_value, row)) > 1), 0) :]

    def is_used(column: int) -> bool:
        return any(has_value(row[column]) for row in under_titles)

    runs = [list(run) for used, run in groupby(range(len(grid.columns)), is_used) if used]
    return [(run[0], run[-1] + 1) for run in runs]


def _main_block(blocks: list[_Block]) -> int:
    """The position of the first sizeable block, with numbers if any has them."""
    candidates = [block for block in blocks if block.numeric] or blocks
    longest = max(len(block.filled) for block in candidates)
    return blocks.index(next(block for block in candidates if len(block.filled) >= _LEAST_SHARE_OF_LONGEST * longest))


def _follows_rows(block: _Block, main: _Block, rows: TableRows) -> bool:
    shared = sorted(set(block.filled).intersection(rows.data))
    if not shared:
        return False
    fills_the_rows = len(shared) >= _NEARLY_ALL * len(rows.data)
    if fills_the_rows and block.start < main.start and not block.numeric:
        # The rows' labels, which may go on after their numbers end.
        return True
    rows_past_the_end = sum(row > main.filled[-1] for row in block.filled)
    if block.has_own_labels:
        # It could stand alone, so it must end where the table does, give or take a row of totals.
        ends_alike = rows_past_the_end <= 1 and shared[-1] in rows.data[-2:]
        return fills_the_rows and ends_alike and not _repeats_labels_heading(block, main, rows)
    if rows_past_the_end > (1 - _NEARLY_ALL) * len(block.filled):
        return False
    # Columns that are often empty have holes, while a shorter table is solid and then stops.
    has_holes = shared != rows.data[: len(shared)]
    return fills_the_rows or (has_holes and rows.header in block.filled)


def _repeats_labels_heading(block: _Block, main: _Block, rows: TableRows) -> bool:
    if rows.header is None:
        return False
    heading = block.grid.rows[rows.header][0]
    return has_value(heading) and heading == main.grid.rows[rows.header][0]
