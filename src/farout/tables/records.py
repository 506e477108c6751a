"""Where the records and fields of delimited text begin and end. Works on bytes, with NumPy."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from farout.arrays import Array, Ints

QUOTE = ord('"')
CR, LF = ord("\r"), ord("\n")


@dataclass(frozen=True)
class Dialect:
    delimiter: int
    newline: int


def quote_marks(data: bytes, dialect: Dialect) -> Ints:
    """The quotes that open and close fields, in turn. A quote inside an unquoted field, as in 5'10", is text."""
    if b'"' not in data:
        return np.empty(0, np.int64)
    padded = np.frombuffer(b'"' + data + b'"', np.uint8)
    marks = np.flatnonzero(padded[1:-1] == QUOTE)
    beside = np.zeros(256, bool)
    beside[[dialect.delimiter, QUOTE, CR, LF]] = True
    if beside[padded[marks[::2]]].all() and beside[padded[marks[1::2] + 2]].all():
        return marks
    start = b"(?<![^" + re.escape(bytes([dialect.delimiter, dialect.newline])) + b"])"
    found = re.finditer(start + rb' *("(?:[^"]++|"")*+)("?)', data)
    return np.array([at for field in found for at in (field.start(1), field.start(2))[: 1 + len(field[2])]], np.int64)


def unquoted(positions: Ints, marks: Ints) -> Ints:
    return positions[np.searchsorted(marks, positions) % 2 == 0] if len(marks) else positions


def field_text(raw: bytes) -> str:
    text = raw.decode(errors="replace")
    bare = text.strip(" ")
    return bare[1:-1].replace('""', '"') if len(bare) > 1 and bare[0] == bare[-1] == '"' else text


class Records:
    """Every record of a run of text, the empty ones too."""

    def __init__(self, data: bytes, dialect: Dialect) -> None:
        self.data, self.dialect = data, dialect
        self.bytes: Array = np.frombuffer(data, np.uint8)
        self.marks = quote_marks(data, dialect)
        self.newlines = np.flatnonzero(self.bytes == dialect.newline)
        breaks = unquoted(self.newlines, self.marks)
        if data and (not len(breaks) or breaks[-1] != len(data) - 1):
            breaks = np.append(breaks, len(data))
        # `stops` are past the line break and `ends` before it.
        self.stops = np.minimum(breaks + 1, len(data))
        self.starts = np.concatenate([[0], self.stops])[:-1]
        self.ends = breaks
        for _ in range(2):
            self.ends = self.ends - ((self.ends > self.starts) & (self.bytes[self.ends - 1] == CR))

    def __len__(self) -> int:
        return len(self.starts)

    def line_at(self, offsets: Ints) -> Ints:
        return np.searchsorted(self.newlines, offsets)

    @cached_property
    def delimiters(self) -> Ints:
        return unquoted(np.flatnonzero(self.bytes == self.dialect.delimiter), self.marks)

    @cached_property
    def first_delimiters(self) -> Ints:
        return np.searchsorted(self.delimiters, np.append(self.starts, len(self.data)))

    @cached_property
    def widths(self) -> Ints:
        return np.diff(self.first_delimiters) + 1

    @cached_property
    def filled(self) -> Ints:
        """The records that hold anything but delimiters, spaces and quotes."""
        nothing = bytes([self.dialect.delimiter]) + b' \t"\r\n\x1a'
        blank = np.isin(self.bytes[self.starts], list(nothing)) & np.isin(self.bytes[self.ends - 1], list(nothing))
        doubtful = np.flatnonzero(blank)
        edges = zip(self.starts[doubtful].tolist(), self.ends[doubtful].tolist(), strict=True)
        blank[doubtful] = [not self.data[start:end].strip(nothing) for start, end in edges]
        return np.flatnonzero(~blank & (self.ends > self.starts))

    def field_edges(self, records: Ints, column: int) -> tuple[Ints, Ints]:
        """Of a field that each of these records has."""
        after, inner = self.first_delimiters[records] + column, self.widths[records] > column + 1
        stops = self.ends[records]
        stops[inner] = self.delimiters[after[inner]]
        return self.delimiters[after - 1] + 1 if column else self.starts[records], stops

    def fields(self, record: int) -> list[str]:
        if QUOTE not in (whole := self.data[self.starts[record] : self.ends[record]]):
            return whole.decode(errors="replace").split(chr(self.dialect.delimiter))
        cuts = self.delimiters[self.first_delimiters[record] : self.first_delimiters[record + 1]].tolist()
        edges = zip([self.starts[record], *(cut + 1 for cut in cuts)], [*cuts, self.ends[record]], strict=True)
        return [field_text(self.data[start:end]) for start, end in edges]
