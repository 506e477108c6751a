"""Choosing how to read a delimited file: each dialect is tried on the first lines, and the best reading wins."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from farout._arrays import Ints
from farout._errors import FaroutError
from farout._io.bounds import MOST_COLUMNS, check_columns
from farout._io.cells.numbers import looks_numeric
from farout._io.delimited.aligning import misplaces_names
from farout._io.delimited.records import Dialect, Records, find_cuts
from farout._io.layout import foot, header

ROW_NAMES = "row_names"
# Ties go to the earlier: commas also occur in numbers and in prose.
_DELIMITERS = "\t;|,"
# A few damaged lines must not hand the file to a wrong dialect, so readings that fit nearly as many stay in the race.
_NEARLY = 0.75
# A wrong dialect makes any line look like a note, so further ones count against a reading.
_FREE_NOTES = 4
_ROWS_COMPARED, _COLUMNS_COMPARED = 20, 60


@dataclass
class Reading:
    """The first lines of a file in one dialect. Places are those of its records."""

    records: Records
    # The header, if there is one, and the first row.
    title: int | None
    first: int

    @cached_property
    def _below(self) -> list[list[str]]:
        stop = min(len(self.records), self.first + header.HEAD_RECORDS)
        return [self.records.fields(place) for place in range(self.first, stop)]

    @cached_property
    def labels(self) -> list[str]:
        """A label for each column; all are empty without a header."""
        rows = [row for row in self._below if header.filled(row)]
        if self.title is None:
            widths = [len(row) for row in rows[:20]]
            return [""] * max(widths, key=widths.count, default=1)
        labels = [cell.strip() for cell in self.records.fields(self.title)]
        return [ROW_NAMES, *labels] if _has_row_names(rows[:10], len(labels)) else labels

    @property
    def least_width(self) -> int:
        """A row may stop short of the last columns if they have no name."""
        named = [place for place, label in enumerate(self.labels) if label]
        return named[-1] + 1 if named else len(self.labels)

    @cached_property
    def top(self) -> foot.Top:
        return foot.Top.of(self.labels, self._below)

    @cached_property
    def _rows(self) -> dict[int, list[str]]:
        """The table's rows by their place, without any notes or other table below."""
        end = foot.table_end(self._below, self.top)
        notes = min(foot.count_notes(self._below, len(self.labels)), _FREE_NOTES)
        stop = len(self._below) - notes if end is None else end.gap
        return {self.first + place: row for place, row in enumerate(self._below[:stop]) if header.filled(row)}

    @cached_property
    def _rival_marks(self) -> str:
        """Almost any line can be read as one cell or as words. One of these, left in a cell, tells against it."""
        if len(self.labels) == 1:
            return _DELIMITERS
        if not self.records.dialect.is_spaced:
            return ""
        marks = ""
        for mark in _DELIMITERS:
            counts = [_stray(row, mark) for row in self._rows.values()]
            if any(counts) and counts.count(max(set(counts) - {0}, key=counts.count)) > _NEARLY * len(counts):
                marks += mark
        return marks

    def _is_split(self, cells: list[str]) -> bool:
        return not any(_stray(cells, mark) for mark in self._rival_marks)

    @cached_property
    def fit(self) -> float:
        """The share of the rows that have the table's columns."""
        if self.title is not None and misplaces_names(self.records, self.title, list(self._rows)[:_ROWS_COMPARED]):
            return 0.0
        width, short = len(self.labels), self.records.are_short(self.least_width)
        whole = [
            not short[place] and not header.filled(row[width:]) and self._is_split(row)
            for place, row in self._rows.items()
        ]
        return sum(whole) / len(whole) if whole else 0.0

    @cached_property
    def numbers(self) -> dict[int, set[range]]:
        """For some lines, by where they start: which of the line's digits make up each number."""
        found: dict[int, set[range]] = {}
        for place, row in list(self._rows.items())[-_ROWS_COMPARED:]:
            own = found[int(self.records.starts[place])] = set()
            start = 0
            for cell in row[:_COLUMNS_COMPARED]:
                stop = start + sum(map(str.isdigit, cell[:100]))
                if stop > start and looks_numeric(cell):
                    own.add(range(start, stop))
                start = stop
        return found

    @cached_property
    def digits(self) -> float:
        """How many digits of a line it reads as numbers, on average."""
        return sum(len(number) for line in self.numbers.values() for number in line) / max(len(self.numbers), 1)

    @cached_property
    def merit(self) -> tuple[bool, float, float, int]:
        """First a header over numbers, then the most digits read as numbers, the most rows and the fewest titles."""
        is_named = self.title is not None and bool(self.top.numeric) and self._is_split(self.labels)
        if is_named and any(map(looks_numeric, self.labels)):
            is_named = header.are_names(self.labels, next(iter(self._rows.values()), ()))
        return is_named, self.digits, self.fit, -(self.first if self.title is None else self.title)

    def outdoes(self, other: "Reading") -> bool:
        """Whether it reads both more rows and far more digits, which no header makes up for."""
        return (self.fit > other.fit and self.digits > 2 * other.digits) or self._goes_further(other)

    def _goes_further(self, other: "Reading") -> bool:
        """Whether it reads the same numbers, and also those of last rows that fixed widths take for notes."""
        more = self._rows.keys() - other._rows.keys()
        if not other.records.dialect.cuts or not more or self.fit < 1:
            return False
        if (self.title, self.first, len(self.labels)) != (other.title, other.first, len(other.labels)):
            return False
        lines = self.numbers.keys() & other.numbers.keys()
        have_numbers = all(self.numbers.get(int(self.records.starts[place])) for place in more)
        return have_numbers and all(self.numbers[line] == other.numbers[line] for line in lines)

    def rivals(self, best: "Reading") -> bool:
        """Whether it gives other numbers than the best reading, and has as good a claim."""
        lines = self.numbers.keys() & best.numbers.keys()
        if all(self.numbers[line] == best.numbers[line] for line in lines):
            return False
        if self.merit == best.merit:
            return True
        # A title that happens to split like the rows passes for a header, and the numbers below are cut in two.
        is_cut = [
            any(part != whole and part[0] in whole and part[-1] in whole for whole in self.numbers[line])
            for line in lines
            for part in best.numbers[line]
        ]
        return self.fit >= best.fit and self.digits > best.digits and bool(is_cut) and all(is_cut)


def _stray(cells: list[str], mark: str) -> int:
    """How often a delimiter occurs in these cells, outside numbers."""
    return sum(cell.count(mark) for cell in cells if mark in cell and not looks_numeric(cell))


def _has_row_names(rows: list[list[str]], labels: int) -> bool:
    """R and pandas leave their row names out of the header."""
    if len(rows) < 3 or not all(len(row) == labels + 1 and row[-1].strip() for row in rows):
        return False
    names = [row[0].strip() for row in rows]
    counted = [[str(start + place) for place in range(len(rows))] for start in (0, 1)]
    return names in counted or not any(map(looks_numeric, names))


def _dialects(head: bytes, newline: int, delimiter: str | None) -> list[Dialect]:
    """Those worth trying. A single column is read with a comma or, if its numbers hold commas, with a semicolon."""
    if delimiter not in (None, " "):
        return [Dialect(ord(delimiter), newline)]
    present = [mark for mark in _DELIMITERS if mark.encode() in head]
    marks = [] if delimiter else dict.fromkeys([*present, ",", ";"])
    dialects = [Dialect(ord(mark), newline) for mark in marks]
    if delimiter or b" " in head or b"\t\t" in head:
        dialects += [Dialect(ord(" "), newline, aligned=True), Dialect(ord(" "), newline)]
        lines = head.split(bytes([newline]), header.HEAD_RECORDS)[: header.HEAD_RECORDS]
        # A gap of one blank may also lie between the words of a name.
        all_cuts = dict.fromkeys(find_cuts(lines, least_gap) for least_gap in (2, 1))
        dialects += [Dialect(ord(" "), newline, aligned=True, cuts=cuts) for cuts in all_cuts if cuts]
    return dialects


def _read(records: Records, lines: Ints, wanted: int | bool | None, name: str) -> Reading:
    if wanted is not None:
        return Reading(records, *header.given_header(wanted, records.filled.tolist(), lines.tolist(), name))
    stop = min(len(records), records.filled[0] + header.HEAD_RECORDS)
    return Reading(records, *foot.first_header([records.fields(place) for place in range(stop)]))


def choose_reading(
    head: bytes, newline: int, first_line: int, delimiter: str | None, header_line: int | bool | None, name: str
) -> Reading:
    """`head` holds the file's first lines. `delimiter` and `header_line` are what the user said, if anything."""
    readings, faults = [], []
    for dialect in _dialects(head, newline, delimiter):
        records = Records(head, dialect)
        if not len(records.filled):
            raise FaroutError(f"{name} is empty.")
        if not dialect.is_spaced:
            check_columns(int(np.median(records.widths[records.filled])))
        elif records.widths.max() > MOST_COLUMNS:
            continue
        try:
            lines = first_line + records.line_at(records.starts[records.filled])
            readings.append(_read(records, lines, header_line, name))
        except FaroutError as error:
            faults.append(error)
    if not readings:
        raise faults[0] if faults else FaroutError(f"{name} has over {MOST_COLUMNS:,} columns, which is the limit.")
    if delimiter is None:
        tabbed = any(map(_is_plainly_tabbed, readings))
        readings = [
            own for own in readings if not own.records.dialect.is_spaced or (len(own.labels) > 1 and not tabbed)
        ]
    most = max(reading.fit for reading in readings)
    readings = [reading for reading in readings if reading.fit >= _NEARLY * most]
    readings = [own for own in readings if not any(other.outdoes(own) for other in readings)]
    best = max(readings, key=lambda reading: reading.merit)
    for other in readings if delimiter is None else ():
        if other.rivals(best):
            raise _ambiguous(best, other, name)
    return best


def _is_plainly_tabbed(reading: Reading) -> bool:
    """A tab is also a blank, so a file with tabs in order would read as aligned columns too."""
    return reading.records.dialect.delimiter == ord("\t") and len(reading.labels) > 1 and reading.fit >= _NEARLY


def _ambiguous(best: Reading, other: Reading, name: str) -> FaroutError:
    start = next(line for line in best.numbers if other.numbers.get(line, best.numbers[line]) != best.numbers[line])

    def shown(reading: Reading) -> list[str]:
        cells = reading.records.fields(int(np.searchsorted(reading.records.starts, start)))
        return [cell.strip()[:20] for cell in cells[:4]]

    first, second = (repr(chr(own.records.dialect.delimiter).replace("\t", "tab")) for own in (best, other))
    # Blanks can part a line in several ways, and the option gives the best of them.
    way = "put tabs between the columns" if first == second else f"`--delimiter {second}`"
    return FaroutError(
        f"{name} can be split in two ways that give different numbers. "
        f"Pass `--delimiter {first}` for {shown(best)}, or {way} for {shown(other)}."
    )
