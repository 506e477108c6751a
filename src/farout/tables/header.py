"""Finding the table among the rows of a text file or a sheet: titles above, the header, notes below."""

import re
from collections.abc import Sequence
from itertools import pairwise
from statistics import median_low
from typing import TypeAlias

from farout.errors import FaroutError
from farout.tables.numbers import looks_missing, looks_numeric

Record: TypeAlias = Sequence[str]

HEAD_RECORDS = 80
MOST_NOTE_RECORDS = 20
# Enough to tell a header from data in a table of any width.
_MOST_COLUMNS = 60
_UNIT = re.compile(
    r"[\[(].{1,12}[\])]|[%$€£]|°.?|\w{1,3}/\w{1,4}|k?g|[kcm]m|mg|ml|ms|sec|min|k?Pa|k?Wh?|USD|EUR|GBP|lbs?|pcs|years|days|units?"
)
_NOTE = re.compile(r"\s*(?:[#*©]|(?:source|note|quelle)s?\b).*", re.IGNORECASE)


def filled(record: Record) -> int:
    return sum(map(bool, map(str.strip, record)))


def numeric_columns(records: Sequence[Record]) -> list[int]:
    body = [record for record in records if filled(record)]
    body = body[len(body) // 2 :][-20:]
    found = []
    for column in range(min(max(map(len, body), default=0), _MOST_COLUMNS)):
        cells = [record[column] for record in body if column < len(record) and not looks_missing(record[column])]
        if cells and 2 * sum(map(looks_numeric, cells)) >= len(cells):
            found.append(column)
    return found


def find_header(records: Sequence[Record]) -> tuple[int | None, int]:
    """The positions of the header, if there is one, and of the first row of data."""
    counts = [filled(record) for record in records]
    used = [count for count in counts if count]
    full, numeric = median_low(used[len(used) // 2 :]), numeric_columns(records)
    if not numeric:
        first_full = next(place for place, count in enumerate(counts) if count >= full)
        return first_full, first_full + 1

    def words_and_numbers(record: Record) -> tuple[list[str], list[str]]:
        cells = [record[c].strip() for c in numeric if c < len(record) and not looks_missing(record[c])]
        return [c for c in cells if not looks_numeric(c)], [c for c in cells if looks_numeric(c)]

    header: int | None = None
    first_data: int | None = None
    for place, record in enumerate(records):
        if not counts[place]:
            continue
        words, numbers = words_and_numbers(record)
        following = next((r for r, count in zip(records[place + 1 :], counts[place + 1 :], strict=True) if count), ())
        names_columns = len(words) > len(numbers) or (len(words) == len(numbers) > 0 and header is None)
        if header is None or counts[header] < counts[place]:
            names_columns |= _are_labels(numbers, words_and_numbers(following)[1], record)
        if names_columns and (counts[place] > 1 or full <= 1 or (words and len(record) > 1 and not record[0].strip())):
            if header is None or _outranks(record, records[header], not counts[place - 1], len(words)):
                header, first_data = place, None
        elif not names_columns and (numbers or counts[place] >= max(full - len(numeric), 2)):
            first_data = place if first_data is None else first_data
            # A line such as "Year,2024" above the header is not yet the data.
            words_below, numbers_below = words_and_numbers(following)
            header_follows = len(words_below) > len(numbers_below) and (len(words_below) > 1 or not counts[place + 1])
            if numbers and counts[place] >= 0.75 * full and not (header is None and header_follows):
                break
    if header is None:
        return None, first_data or 0
    return header, header + 1 + any(map(_are_units, records[header + 1 : header + 2]))


def _are_units(record: Record) -> bool:
    cells = [cell.strip() for cell in record if not looks_missing(cell)]
    return (
        bool(cells)
        and sum(map(bool, map(_UNIT.fullmatch, cells))) > 0.6 * len(cells)
        and not any(map(looks_numeric, cells))
    )


def _outranks(later: Record, earlier: Record, set_off: bool, words: int) -> bool:
    """Of two rows of words, whether the later is the header and the earlier a title."""
    # The corner above row labels is often left empty.
    own, other = (filled(record) + (not record[0].strip()) for record in (later, earlier))
    if own != other or set_off:
        return own >= other
    if own == 1:
        return " " in earlier[0].strip()
    return words > 1 and len({cell for cell in later if cell.strip()}) == filled(later) and not _are_units(later)


def _are_labels(numbers: list[str], below: list[str], record: Record) -> bool:
    """Whether numbers name columns: years in a row, or 0, 1, 2..., above cells that are nothing like that."""

    def run(cells: list[str]) -> bool:
        if not cells or not all(cell.isdecimal() for cell in cells):
            return False
        values = [int(cell) for cell in cells]
        steps = {after - before for before, after in pairwise(values)}
        if all(1900 <= value <= 2100 for value in values):
            return bool(steps) and (min(steps) > 0 or max(steps) < 0)
        return values[0] == 0 and steps <= {1}

    if not run(numbers) or run(below):
        return False
    fractions = any(not cell.lstrip("-").isdecimal() for cell in below)
    return len(numbers) > 2 or int(numbers[0]) > 0 or (fractions and (len(numbers) > 1 or not record[0].strip()))


def count_notes(tail: Sequence[Record], width: int) -> int:
    """How many of the last records are notes under the table: short rows of words, set off or plainly notes."""
    notes = 0
    for taken, record in enumerate(reversed(tail[-MOST_NOTE_RECORDS:]), 1):
        cells = [cell for cell in record if cell.strip()]
        if cells and (
            looks_numeric(cells[0]) or looks_missing(cells[0]) or (width == 1 and " " not in cells[0].strip())
        ):
            break
        if len(cells) > 1 and len(record) >= width:
            break
        plainly_a_note = bool(cells) and (len(cells) == 1 == len(record) < width or _NOTE.fullmatch(cells[0]))
        if not cells or (plainly_a_note and taken == notes + 1):
            notes = taken
    return notes


def given_header(wanted: int | bool, places: list[int], lines: list[int], name: str) -> tuple[int | None, int]:
    """As `find_header`, for a header named by its line. `places` and `lines` are those of the filled records."""
    if not wanted:
        return None, 0
    if wanted is not True and wanted not in lines:
        raise FaroutError(f"{name} has nothing on line {wanted}. Check --header.")
    place = places[0 if wanted is True else lines.index(wanted)]
    return place, place + 1
