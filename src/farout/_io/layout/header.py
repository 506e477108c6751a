"""Finding the table among the rows of a text file or a sheet: titles, the header and its units."""

import re
from collections.abc import Sequence
from itertools import pairwise
from statistics import median_low
from typing import TypeAlias

from farout._errors import FaroutError
from farout._io.cells.numbers import looks_missing, looks_numeric
from farout._io.cells.units import CURRENCY_SIGN, FOOTNOTE_MARK, MEASURE

Record: TypeAlias = Sequence[str]

HEAD_RECORDS = 80
# Enough to tell a header from data in a table of any width.
_MOST_COLUMNS = 60
_SIMPLE_UNIT = rf"(?:{MEASURE}|[AKNht]|[dD]eg\.? ?\w?|%|pct|{CURRENCY_SIGN}|count|mn|dy)"
_UNIT = re.compile(
    rf"#?\s*(?:[\[(].{{1,12}}[\])]|\w{{1,4}}/\w{{1,4}}|{_SIMPLE_UNIT}(?:[ /*·]{_SIMPLE_UNIT})*"
    r"|(?i:[ymdhs]+(?:[-/.: ][ymdhs]+)+))"
)
# A line drawn under the header.
_RULE = re.compile(r"[-=+_:| ]*(?:---|===|___)[-=+_:| ]*")
# What stands in for a measurement: a bound such as <0.5, a spreadsheet's error, or a word for no result.
_NO_RESULT = re.compile(
    r"[<>≤≥~].*|#.*[!?]|n\.?d\.?|[bl][dl]l|[b<]?lo[dq]|tr(?:ace)?|err(?:or)?|pending|tb[acd]|unknown|fail(?:ed)?",
    re.IGNORECASE,
)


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
        if not counts[place] or _RULE.fullmatch("".join(record)):
            continue
        words, numbers = words_and_numbers(record)
        following = next((r for r, count in zip(records[place + 1 :], counts[place + 1 :], strict=True) if count), ())
        names_columns = len(words) > len(numbers) or (len(words) == len(numbers) > 0 and header is None)
        if header is None or counts[header] < counts[place]:
            names_columns |= _are_labels(numbers, words_and_numbers(following)[1], record)
        if names_columns and (counts[place] > 1 or full <= 1 or (words and len(record) > 1 and not record[0].strip())):
            if header is not None and counts[header] >= full and is_row(record, records[place + 1 :], numeric):
                break
            is_wider = header is not None and len(records[header]) > len(record) == len(following) == counts[place]
            if header is None or is_wider or _outranks(record, records[header], not counts[place - 1], len(words)):
                header, first_data = place, None
        elif not names_columns and (numbers or counts[place] >= max(full - len(numeric), 2)):
            first_data = place if first_data is None else first_data
            # A line such as "Year,2024" above the header is not yet the data.
            words_below, numbers_below = words_and_numbers(following)
            header_follows = len(words_below) > len(numbers_below) and not is_row(
                following, records[place + 1 :], numeric
            )
            if numbers and counts[place] >= 0.75 * full and not (header is None and header_follows):
                break
    if header is None:
        return None, first_data or 0
    first = header + 1
    while first < len(records) and (_are_units(records[first]) or _RULE.fullmatch("".join(records[first]))):
        first += 1
    return header, first


def _are_units(record: Record) -> bool:
    cells = [cell.strip() for cell in record if not looks_missing(cell)]
    units = [cell for cell in cells if _UNIT.fullmatch(cell)]
    return len(units) > 0.6 * len(cells) and not any(map(looks_numeric, cells))


def is_row(record: Record, below: Sequence[Record], numeric: list[int]) -> bool:
    """Whether a record with words where numbers belong is still a row, like those below it."""
    below = [row for row in below if row != record]
    for column, cell in enumerate(record[:_MOST_COLUMNS]):
        if looks_missing(cell):
            continue
        others = {row[column].strip() for row in below if column < len(row)}
        if column in numeric:
            if _NO_RESULT.fullmatch(cell.strip()) or (cell.strip() in others and not looks_numeric(cell)):
                return True
        elif _shape(cell) in map(_shape, others):
            return True
    return False


def _shape(cell: str) -> str:
    """S1 and S27 have one shape, as do all dates written alike."""
    return re.sub("[0-9]+", "0", cell.strip())


def are_names(cells: Record, below: Record = ()) -> bool:
    """Whether cells could name columns: distinct words, or years in a row above other numbers."""
    names = [cell.strip() for cell in cells if not looks_missing(cell)]
    if not names or len(set(names)) < len(names) or any(map(_NO_RESULT.fullmatch, names)):
        return False
    numbers = list(filter(looks_numeric, names))
    if not numbers:
        return True
    return numbers[0] != "0" and _are_labels(numbers, [cell.strip() for cell in below if looks_numeric(cell)], cells)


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
        cells = [re.sub(f"{FOOTNOTE_MARK}$", "", cell) for cell in cells]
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


def given_header(wanted: int | bool, places: list[int], lines: list[int], name: str) -> tuple[int | None, int]:
    """As `find_header`, for a header named by its line. `places` and `lines` are those of the filled records."""
    if not wanted:
        return None, 0
    if wanted is not True and wanted not in lines:
        raise FaroutError(f"{name} has nothing on line {wanted}. Check --header.")
    place = places[0 if wanted is True else lines.index(wanted)]
    return place, place + 1
