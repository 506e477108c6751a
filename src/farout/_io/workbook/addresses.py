"""Cells and rectangles of a sheet, and how they are spelled. Rows and columns count from 1."""

import re
from dataclasses import dataclass
from functools import cache

LAST_ROW = 1_048_576
LAST_COLUMN = 16_384

_CORNER = re.compile(r"(?:(\$?)([A-Za-z]{1,3}))?(?:(\$?)([0-9]+))?")


@cache
def column_number(letters: str) -> int:
    number = 0
    for letter in letters.upper():
        number = 26 * number + ord(letter) - ord("A") + 1
    return number


@cache
def column_letters(number: int) -> str:
    letters = ""
    while number > 0:
        number, place = divmod(number - 1, 26)
        letters = chr(ord("A") + place) + letters
    return letters


def address(row: int, column: int) -> str:
    return f"{column_letters(column)}{row}"


@dataclass(frozen=True)
class Corner:
    """One end of a reference. `B:B` has no rows, and `2:2` no columns. A `$` makes either fixed."""

    row: int | None
    column: int | None
    fixed_row: bool = False
    fixed_column: bool = False

    @classmethod
    def parse(cls, text: str) -> "Corner":
        found = _CORNER.fullmatch(text)
        if not text or not found:
            raise ValueError(f"{text!r} is not an address")
        column_mark, letters, row_mark, digits = found.groups()
        row = int(digits) if digits else None
        column = column_number(letters) if letters else None
        return cls(row, column, bool(row_mark), bool(column_mark))

    @property
    def has_relative_row(self) -> bool:
        return self.row is not None and not self.fixed_row

    def on_row(self, row: int) -> "Corner":
        return Corner(None if self.row is None else row, self.column, self.fixed_row, self.fixed_column)

    def copied(self, down: int, right: int) -> "Corner":
        """What it becomes when its formula is copied that far. It wraps around at the sheet's edge."""
        row, column = self.row, self.column
        if row is not None and not self.fixed_row:
            row = (row + down - 1) % LAST_ROW + 1
        if column is not None and not self.fixed_column:
            column = (column + right - 1) % LAST_COLUMN + 1
        return Corner(row, column, self.fixed_row, self.fixed_column)

    def __str__(self) -> str:
        column = "" if self.column is None else ("$" if self.fixed_column else "") + column_letters(self.column)
        row = "" if self.row is None else ("$" if self.fixed_row else "") + str(self.row)
        return column + row


def parse_corners(text: str) -> list[Corner]:
    return [Corner.parse(end) for end in text.split(":")]


@dataclass(frozen=True)
class Area:
    top: int
    left: int
    bottom: int
    right: int

    @classmethod
    def between(cls, corners: list[Corner]) -> "Area":
        rows = [corner.row for corner in corners if corner.row is not None] or [1, LAST_ROW]
        columns = [corner.column for corner in corners if corner.column is not None] or [1, LAST_COLUMN]
        return cls(min(rows), min(columns), max(rows), max(columns))

    @classmethod
    def parse(cls, text: str) -> "Area":
        return cls.between(parse_corners(text))

    @classmethod
    def of_cell(cls, row: int, column: int) -> "Area":
        return cls(row, column, row, column)

    @property
    def height(self) -> int:
        return self.bottom - self.top + 1

    def shares_rows(self, other: "Area") -> bool:
        return self.top <= other.bottom and other.top <= self.bottom

    def overlaps(self, other: "Area") -> bool:
        return self.shares_rows(other) and self.left <= other.right and other.left <= self.right

    def __str__(self) -> str:
        first, last = address(self.top, self.left), address(self.bottom, self.right)
        return first if first == last else f"{first}:{last}"
