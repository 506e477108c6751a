"""Where the records and fields of delimited text begin and end. Works on bytes, with NumPy."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from farout._arrays import Array, Bools, Ints

QUOTE = ord('"')
CR, LF, SPACE, TAB = b"\r\n \t"
_WIDEST_LINE = 2_000


@dataclass(frozen=True)
class Dialect:
    delimiter: int
    newline: int
    # Blanks pad the fields. Any run of them parts two fields, unless `cuts` has the columns of text that do.
    aligned: bool = False
    cuts: tuple[int, ...] = ()

    @property
    def is_spaced(self) -> bool:
        return self.delimiter == SPACE

    def __str__(self) -> str:
        names = {"\t": "tab", ";": "semicolon", "|": "pipe", ",": "comma", " ": "space"}
        mark = chr(self.delimiter)
        return "aligned columns" if self.aligned else f"{names.get(mark, repr(mark))}-separated"


def find_cuts(lines: list[bytes], least_gap: int) -> tuple[int, ...]:
    """The columns of text, counted in characters, that are blank all the way down between two fields."""
    texts = [
        re.sub('"[^"]*"', lambda quoted: "x" * len(quoted[0]), line.decode(errors="replace").rstrip()) for line in lines
    ]
    texts = [text[:_WIDEST_LINE] for text in texts if text]
    if len(texts) < 4:
        return ()
    inked = np.array(texts)[:, None].view(np.uint32) > SPACE
    # Titles and notes run across the columns, so the gaps are taken from the middle lines.
    first, last = len(texts) // 4, len(texts) - len(texts) // 8
    used = np.flatnonzero(inked[first:last].any(axis=0)).tolist()
    # Within a gap, a line outweighs all those farther out, so that a cut spares the header before titles and notes.
    distance = np.abs(np.arange(len(texts)) - len(texts) // 2)
    distance[last:] += len(texts)
    crossings, cuts = 0.4**distance @ inked, []
    for left, right in pairwise(used):
        if right - left > least_gap:
            gap = crossings[left + 1 : right]
            clearest = np.flatnonzero(gap == gap.min())
            # The widest opening, as a narrower one may lie between the words of a name.
            widest = max(np.split(clearest, np.flatnonzero(np.diff(clearest) > 1) + 1), key=len)
            cuts.append(left + 1 + int(widest[len(widest) // 2]))
    return tuple(cuts)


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
        """The byte that parts each field from the next."""
        if self.dialect.cuts:
            places = self._cut_places[self._cut_places < self.ends[:, None]]
            places = places[self.bytes[places] == SPACE]
        elif self.dialect.aligned:
            places = self._inner_blanks()
        else:
            places = np.flatnonzero(self.bytes == self.dialect.delimiter)
        return unquoted(places, self.marks)

    @cached_property
    def _cut_places(self) -> Ints:
        """For each record, the byte at each cut."""
        # In UTF-8, a byte that starts with the bits 10 continues a character.
        characters = np.append(np.flatnonzero(self.bytes >> 6 != 0b10), len(self.data))
        places = np.searchsorted(characters, self.starts)[:, None] + np.array(self.dialect.cuts)
        return characters[np.minimum(places, len(characters) - 1)]

    def _inner_blanks(self) -> Ints:
        """The first of each run of blanks that has text on both sides."""
        padded = np.frombuffer(b"\n" + self.data + b"\n", np.uint8)
        edges = np.flatnonzero(np.diff((padded == SPACE) | (padded == TAB)))
        before, last = edges[::2], edges[1::2]
        return before[~np.isin(padded[before], [CR, LF]) & ~np.isin(padded[last + 1], [CR, LF])]

    def are_short(self, least_width: int) -> Bools:
        """Which records lack fields. Between cuts, a line may end early, but no text may run across one."""
        if self.dialect.cuts:
            return self.widths <= (self._cut_places < self.ends[:, None]).sum(axis=1)
        return self.widths < least_width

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

    def text(self, record: int) -> str:
        return self.data[self.starts[record] : self.ends[record]].decode(errors="replace")

    def fields(self, record: int) -> list[str]:
        whole = self.data[self.starts[record] : self.ends[record]]
        if QUOTE not in whole and not self.dialect.aligned:
            return whole.decode(errors="replace").split(chr(self.dialect.delimiter))
        cuts = self.delimiters[self.first_delimiters[record] : self.first_delimiters[record + 1]].tolist()
        edges = zip([self.starts[record], *(cut + 1 for cut in cuts)], [*cuts, self.ends[record]], strict=True)
        raw = (self.data[start:end] for start, end in edges)
        return [field_text(field.strip() if self.dialect.aligned else field) for field in raw]
