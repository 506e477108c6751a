"""Where a table ends, and what stands under it: notes, or another table."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from farout._io.cells.numbers import looks_missing, looks_numeric
from farout._io.layout.header import (
    Record,
    are_names,
    filled,
    find_header,
    is_row,
    lie_apart,
    numeric_columns,
    rough_values,
)

MOST_NOTE_RECORDS = 20
# How far below an empty row another table's header may stand.
MOST_TITLE_RECORDS = 12
# A shorter block above a table is taken for its description.
_LEAST_ROWS = 5
_MOST_DESCRIPTION_ROWS = 30
_TOP_ROWS = 10
_NOTE = re.compile(r"\s*(?:[#*©]|(?:source|note|quelle)s?\b).*", re.IGNORECASE)
_NOTE_WITH_COLON = re.compile(r"\s*(?:source|note|quelle)s?\s*:", re.IGNORECASE)

LEFT_ALONE = "not checked, not changed by cleaning, and left out of output in another format"


class End(NamedTuple):
    """The places of the empty row that ends a table, and of the next table's header."""

    gap: int
    next_header: int


class Top(NamedTuple):
    """A table's header and first rows, with the places of the columns that hold numbers in them."""

    labels: list[str]
    rows: list[Record]
    numeric: list[int]

    @classmethod
    def of(cls, labels: Record, records: Sequence[Record]) -> "Top":
        rows = list(filter(filled, records))[:_TOP_ROWS]
        return cls([label.strip() for label in labels], rows, numeric_columns(rows))

    def goes_on(self, record: Record, below: Sequence[Record]) -> bool:
        """Whether a record of words has a label of its own, and the rows below it are like this table's."""
        names = {cell.strip() for cell in record} - {""}
        if len(self.numeric) == len(record) or names & set(self.labels) or any(map(looks_numeric, record)):
            return False
        if not self.numeric or numeric_columns(below) != self.numeric:
            return False
        return not lie_apart(rough_values(below, self.numeric), rough_values(self.rows, self.numeric)).any()


def other_table_note(line: int) -> str:
    return f"Another table has its header on line {line:,}. It is {LEFT_ALONE}. `--header {line}` checks it instead."


def next_header(below: Sequence[Record], top: Top) -> int | None:
    """The place of another table's header among the records after an empty row, or None if this table goes on."""
    labels, numeric = top.labels, top.numeric
    used = [(place, record) for place, record in enumerate(below[:MOST_TITLE_RECORDS]) if filled(record)]
    for order, (place, record) in enumerate(used[:-1]):
        if order == 0 and [cell.strip() for cell in record] == labels:
            # The same header again, as at the top of a page.
            return None
        in_numeric = [record[column] for column in numeric if column < len(record)]
        rest = [own for _, own in used[order + 1 :]]
        if len(record) == len(labels) and (is_row(record, rest, numeric) or (order == 0 and top.goes_on(record, rest))):
            return None
        judged = in_numeric if len(record) == len(labels) and filled(in_numeric) else record
        if (filled(record) > 1 or len(labels) == 1) and are_names(judged, rest[0]):
            # A row with words only in the text columns is a row with gaps, unless those words stand over numbers.
            if judged is in_numeric or len(record) != len(labels) or _names_numbers(record, rest[0]):
                return place
        elif any(map(looks_numeric, in_numeric)) and filled(record) > 1:
            return None
    return None


def _names_numbers(record: Record, below: Record) -> bool:
    return any(name.strip() and looks_numeric(cell) for name, cell in zip(record, below, strict=False))


def table_end(rows: Sequence[Record], top: Top) -> End | None:
    """Where another table follows among these records, the first of which is a row of this one."""
    for gap in range(1, len(rows)):
        if not filled(rows[gap]) and filled(rows[gap - 1]):
            found = next_header(rows[gap : gap + MOST_TITLE_RECORDS], top)
            if found is not None:
                return End(gap, gap + found)
    return None


def first_header(records: Sequence[Record]) -> tuple[int | None, int]:
    """As `find_header`, of the first table, where empty rows part a description and several tables."""
    start = 0
    for gap in range(1, len(records)):
        if filled(records[gap]) or not filled(records[gap - 1]):
            continue
        block = records[start:gap]
        rows = sum(any(map(looks_numeric, record)) for record in block)
        if not rows:
            continue
        if rows < _LEAST_ROWS:
            start = gap if _starts_with_header(records[gap:]) else start
            continue
        title, first = find_header(block)
        top = Top.of(block[-1 if title is None else title], block[first:])
        if (found := next_header(records[gap:], top)) is None:
            break
        # Lines of a name and a value, above a wider table, describe that table.
        if rows > _MOST_DESCRIPTION_ROWS or filled(top.labels) >= min(filled(records[gap + found]), 3):
            records = records[:gap]
            break
        start = gap
    title, first = find_header(records[start:])
    return None if title is None else start + title, start + first


def _starts_with_header(records: Sequence[Record]) -> bool:
    if not numeric_columns(records):
        return False
    title, first = find_header(records)
    return title is not None and first < len(records) and are_names(records[title], records[first])


def count_notes(tail: Sequence[Record], width: int) -> int:
    """How many of the last records are notes under the table: short rows of words, set off or plainly notes."""
    notes = 0
    for taken, record in enumerate(reversed(tail[-MOST_NOTE_RECORDS:]), 1):
        cells = [cell for cell in record if cell.strip()]
        if cells and (
            looks_numeric(cells[0]) or looks_missing(cells[0]) or (width == 1 and " " not in cells[0].strip())
        ):
            break
        if len(cells) > 1 and len(record) >= width and not _NOTE_WITH_COLON.match(cells[0]):
            break
        plainly_a_note = bool(cells) and (len(cells) == 1 == len(record) < width or _NOTE.fullmatch(cells[0]))
        if not cells or (plainly_a_note and taken == notes + 1):
            notes = taken
    return notes
