"""Finding the table among the rows of a text file or a sheet: titles, the header and its units."""

import re
from collections.abc import Sequence
from itertools import chain, pairwise
from statistics import median_low
from typing import TypeAlias

import numpy as np

from farout._arrays import Block, Bools
from farout._errors import FaroutError
from farout._io.cells.numbers import looks_missing, looks_numeric
from farout._io.cells.units import CURRENCY_SIGN, FOOTNOTE_MARK, MEASURE

Record: TypeAlias = Sequence[str]

HEAD_RECORDS = 80
# Enough to tell a header from data in a table of any width.
_MOST_COLUMNS = 60
_ROWS_COMPARED = 10
_SIMPLE_UNIT = rf"(?:{MEASURE}|[AKNht]|[dD]eg\.? ?\w?|%|pct|{CURRENCY_SIGN}|count|mn|dy)"
_UNIT = re.compile(
    rf"#?\s*(?:[\[(].{{1,12}}[\])]|\w{{1,4}}/\w{{1,4}}|{_SIMPLE_UNIT}(?:[ /*·]{_SIMPLE_UNIT})*"
    r"|(?i:[ymdhs]+(?:[-/.: ][ymdhs]+)+))"
)
_DIGITS = re.compile(r"-?[0-9]+(?:\.[0-9]+)?")
_YEAR = re.compile(r"(?:19|20)[0-9]{2}|2100")
_RULER = re.compile(r"[-=+_:| ]*(?:---|===|___)[-=+_:| ]*")
# What stands in for a measurement: a bound such as <0.5, a spreadsheet's error, or a word for no result.
_NO_RESULT = re.compile(
    r"[<>≤≥~].*|#.*[!?]|n\.?d\.?|[bl][dl]l|[b<]?lo[dq]|tr(?:ace)?|err(?:or)?|pending|tb[acd]|unknown|fail(?:ed)?",
    re.IGNORECASE,
)


def filled(record: Record) -> int:
    return sum(map(bool, map(str.strip, record)))


def is_ruler(record: Record) -> bool:
    """Whether it is a line drawn across the table."""
    return _RULER.fullmatch("".join(record)) is not None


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

    header: int | None = None
    first_data: int | None = None
    for place, record in enumerate(records):
        if not counts[place] or is_ruler(record):
            continue
        words, numbers = _words_and_numbers(record, numeric)
        below = records[place + 1 :]
        following = next(filter(filled, below), ())
        words_below, numbers_below = _words_and_numbers(following, numeric)
        names_columns = len(words) > len(numbers) or (len(words) == len(numbers) > 0 and header is None)
        if header is None or counts[header] < counts[place]:
            names_columns |= _are_labels(numbers, numbers_below, record)
        if names_columns and (counts[place] > 1 or full <= 1 or (words and len(record) > 1 and not record[0].strip())):
            if header is not None and counts[header] >= full and (_are_units(words) or is_row(record, below, numeric)):
                break
            is_wider = header is not None and len(records[header]) > len(record) == len(following) == counts[place]
            if header is None or is_wider or _outranks(record, records[header], not counts[place - 1], below, numeric):
                header, first_data = place, None
        elif not names_columns and (numbers or counts[place] >= max(full - len(numeric), 2)):
            first_data = place if first_data is None else first_data
            # A line such as "Year,2024" above the header is not yet the data.
            header_follows = len(words_below) > len(numbers_below) and not is_row(following, below, numeric)
            if numbers and counts[place] >= 0.75 * full and not (header is None and header_follows):
                break
    if header is None:
        header = first_data or 0
        if not _is_scale(records[header], records[header + 1 :], numeric):
            return None, header
    return header, _first_row(records, header, numeric)


def _words_and_numbers(record: Record, numeric: list[int]) -> tuple[list[str], list[str]]:
    """What a record has in the numeric columns."""
    cells = [record[c].strip() for c in numeric if c < len(record) and not looks_missing(record[c])]
    return [c for c in cells if not looks_numeric(c)], [c for c in cells if looks_numeric(c)]


def _first_row(records: Sequence[Record], header: int, numeric: list[int]) -> int:
    """The place past the rest of the header: rulers, units, and the years or names under names of groups."""
    # The name of a group is repeated over its columns, or stands over the first.
    has_groups = len(set(chain(*_words_and_numbers(records[header], numeric)))) < len(numeric)
    for place in range(header + 1, len(records)):
        record, below = records[place], records[place + 1 :]
        words, numbers = _words_and_numbers(record, numeric)
        if is_ruler(record):
            continue
        if numbers:
            is_header = has_groups and len(set(numbers)) > 1 and _are_years_over_values(numbers, below, numeric)
        elif words:
            names_columns = len(words) > 1 and not is_row(record, below, numeric)
            names_columns &= has_groups or not _has_free_label(record, below, numeric)
            is_header = names_columns or _are_units(words)
        else:
            # Under several rows of names, pandas gives the name of its index a row of its own.
            is_header = has_groups and place > header + 1 and filled(record) == 1 and not is_row(record, below, numeric)
        if not is_header:
            return place
    return len(records)


def _are_units(words: list[str]) -> bool:
    return len(list(filter(_UNIT.fullmatch, words))) > 0.6 * len(words)


def _are_years_over_values(numbers: list[str], below: Sequence[Record], numeric: list[int]) -> bool:
    values = [cell for row in below[:_ROWS_COMPARED] for cell in _words_and_numbers(row, numeric)[1]]
    return all(map(_YEAR.fullmatch, numbers)) and 2 * len(list(filter(_YEAR.fullmatch, values))) < len(values)


def _is_scale(record: Record, below: Sequence[Record], numeric: list[int]) -> bool:
    """Whether it is a header such as `sample,400,450,500`: a word, then ordered numbers unlike any below."""
    columns = [column for column in numeric if column < len(record) and looks_numeric(record[column])]
    if len(columns) < 2 or len(below) < _ROWS_COMPARED // 2 or looks_numeric(record[0]):
        return False
    own = rough_values([record], columns)
    steps = np.diff(own[:, 0])
    is_ordered = (steps > 0).all() or (steps < 0).all()
    stands_apart = is_ordered and lie_apart(own, rough_values(below, columns)).all()
    return bool(stands_apart) and not is_row(record, below, numeric)


def rough_values(records: Sequence[Record], columns: list[int]) -> Block:
    """The numbers in these columns, well enough to compare their sizes before their spelling is settled."""

    def value(record: Record, column: int) -> float:
        cell = record[column] if column < len(record) else ""
        digits = _DIGITS.search(cell.replace(",", "" if "." in cell else ".")) if looks_numeric(cell) else None
        return float(digits[0]) if digits else np.nan

    return np.array([[value(row, column) for row in records] for column in columns]).reshape(len(columns), len(records))


def lie_apart(block: Block, others: Block) -> Bools:
    """For each column, whether all its numbers lie well outside the range of the others."""
    low, high = (extreme.reduce(others, axis=1, initial=np.nan)[:, None] for extreme in (np.fmin, np.fmax))
    # With a margin, since a rising column is always a little above its past.
    return ~((block >= low - (high - low)) & (block <= high + (high - low))).any(axis=1)


def _has_free_label(record: Record, below: Sequence[Record], numeric: list[int]) -> bool:
    """Whether it fills a text column that could hold any word, unlike a column of dates or of keys such as S1."""
    return any(
        len({_shape(row[column]) for row in below[1:_ROWS_COMPARED] if column < len(row) and row[column].strip()}) > 1
        for column, cell in enumerate(record[:_MOST_COLUMNS])
        if column not in numeric and cell.strip()
    )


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


def _outranks(later: Record, earlier: Record, set_off: bool, below: Sequence[Record], numeric: list[int]) -> bool:
    """Of two rows of words, whether the later is the header and the earlier a title."""
    # The corner above row labels is often left empty.
    own, other = (filled(record) + (not record[0].strip()) for record in (later, earlier))
    if own != other or set_off:
        return own >= other
    if own == 1:
        return " " in earlier[0].strip()
    words = _words_and_numbers(later, numeric)[0]
    if len(words) < 2 or not are_names(later, below[0] if below else ()) or any(map(_UNIT.fullmatch, words)):
        return False
    # Both are as wide as the table. The earlier is the header unless it holds a number or the later cannot be a row.
    return any(map(looks_numeric, earlier)) or not _has_free_label(later, below, numeric)


def _are_labels(numbers: list[str], below: list[str], record: Record) -> bool:
    """Whether numbers name columns: years in a row, or 0, 1, 2..., above cells that are nothing like that."""

    def run(cells: list[str]) -> bool:
        cells = [re.sub(f"{FOOTNOTE_MARK}$", "", cell) for cell in cells]
        if not cells or not all(cell.isdecimal() for cell in cells):
            return False
        values = [int(cell) for cell in cells]
        steps = {after - before for before, after in pairwise(values)}
        if all(map(_YEAR.fullmatch, cells)):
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
        raise FaroutError(f"{name} has nothing on line {wanted}. Check `--header`.")
    place = places[0 if wanted is True else lines.index(wanted)]
    return place, place + 1
