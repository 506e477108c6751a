"""CSV and its relatives: finding the table in the file, and cutting it into pieces."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import IO

import numpy as np

from farout.arrays import Ints
from farout.errors import FaroutError
from farout.tables import header
from farout.tables.bounds import MOST_ROW_BYTES, check_columns
from farout.tables.delimited_piece import TextPiece
from farout.tables.dialect import DELIMITERS, find_delimiter, usual_width
from farout.tables.numbers import looks_numeric
from farout.tables.records import QUOTE, Dialect, Records
from farout.tables.request import ReadOptions
from farout.tables.source import UNTYPED, Cells, Piece, Rewrite, Source, unique_names
from farout.tables.textfile import Run, TextFile, piece_bytes
from farout.threads import threaded
from farout.wording import count

_HEAD_BYTES = 1 << 15
_ROW_NAMES = "row_names"
_SEPARATOR_LINE = re.compile(rb'"?sep=([ -~\t])"?[,;\t]*(?:\r\n?|\n)', re.IGNORECASE)


class Delimited(Source):
    def __init__(self, file: TextFile, options: ReadOptions, tabbed: bool) -> None:
        self.file, self.name, self.size = file, file.name, file.size
        self.format = "tsv" if tabbed else "csv"
        declared = _SEPARATOR_LINE.match(file.read(file.start, file.start + 1_000))
        start = file.start + (declared.end() if declared else 0)
        head = self._whole_lines(start, options.header or 0)
        delimiter = options.delimiter or (declared[1].decode() if declared else find_delimiter(head, file.newline[0]))
        self.dialect = Dialect(ord(delimiter), file.newline[0])
        self.points_are_decimal, self.points_are_usual = delimiter == ",", delimiter != ";"
        records = Records(head, self.dialect)
        if not len(records.filled):
            raise FaroutError(f"{self.name} is empty.")
        check_columns(int(records.widths.max()))
        lines = file.line_at(start) + records.line_at(records.starts)
        title, first = _locate(records, lines, options.header, self.name)
        labels, least_width = _labels(records, title, first)
        self.names = unique_names(labels)
        self.kinds, self.headerless = dict.fromkeys(self.names, UNTYPED), title is None and options.header is None
        self.piece_bytes = piece_bytes(len(self.names))
        self.header_run = (
            None if title is None else Run(file.path, start + records.starts[title], start + records.stops[title])
        )
        self.start = start + int(records.stops[first - 1] if first else 0)
        self.first_line = file.line_at(self.start)
        self.stop = self._before_notes()
        whole = records.stops[-1] if start + len(head) == file.size else records.starts[-1]
        head_stop = min(max(start + int(whole), self.start), self.stop)
        self._head = TextPiece(file, Run(file.path, self.start, head_stop), self.dialect, self.names, least_width)

        above = int((records.filled < (first if title is None else title)).sum())
        self.reading = [f"{(DELIMITERS | {' ': 'space'}).get(delimiter, repr(delimiter))}-separated", file.encoding]
        self.reading.append("no header" if title is None else f"header on line {lines[title]}")
        self.reading += [f"{count(above, 'title row')} skipped"] * bool(above)
        self.reading += ["a row of units skipped"] * (title is not None and first > title + 1)
        if file.read(self.stop, file.size).strip(b'\r\n\t ,;|"\x1a'):
            self.reading.append(f"notes from line {file.line_at(self.stop):,} on skipped")

    def _whole_lines(self, start: int, least_lines: int) -> bytes:
        size = _HEAD_BYTES
        while start + size < self.file.size:
            head = self.file.read(start, start + size)
            lines = head.strip().count(self.file.newline)
            if lines >= least_lines + (header.HEAD_RECORDS if size < 1 << 20 else 3):
                return head[: head.rfind(self.file.newline) + 1]
            if (size := 4 * size) > MOST_ROW_BYTES:
                raise self.file.row_too_long(start)
        return self.file.read(start, self.file.size)

    def _before_notes(self) -> int:
        begin = max(self.start, self.file.size - _HEAD_BYTES)
        lines = self.file.read(begin, self.file.size).splitlines(keepends=True)[begin > self.start :]
        lines = lines[-header.MOST_NOTE_RECORDS :]
        # A line with an odd quote may be the end of a quoted cell.
        lines = lines[max((i + 1 for i, line in enumerate(lines) if line.count(b'"') % 2), default=0) :]
        tail = [Records(line.rstrip(b"\r\n") + b" ", self.dialect).fields(0) for line in lines]
        notes = header.count_notes(tail, len(self.names))
        # Without a line break or an empty row before it, a lone word is more likely the stump of a row.
        if notes and lines[-1][-1] not in b"\r\n" and all(map(header.filled, tail[-notes:])):
            return self.file.size
        return self.file.size - sum(map(len, lines[len(lines) - notes :]))

    def _last_break(self, data: bytes) -> int:
        end = data.rfind(self.file.newline) + 1
        if b'"' not in data:
            return end
        # An even number of quotes before the break settles it, unless a stray quote upsets the count.
        last = data[data.rfind(self.file.newline, 0, max(end - 1, 0)) + 1 : end]
        plausible = not last.count(b'"') % 2 and last.count(self.dialect.delimiter) >= len(self.names) - 1 > 0
        if plausible and not np.count_nonzero(np.frombuffer(data, np.uint8, end) == QUOTE) % 2:
            return end
        return int(Records(data, self.dialect).starts[-1])

    @cached_property
    def head(self) -> Cells:
        return self._head.cells()

    def pieces(self) -> Iterator[Piece]:
        runs = self.file.runs(self.start, self.stop, self._last_break, self.piece_bytes)
        return (replace(self._head, run=run) for run in runs)

    def rewrite(self, out: IO[bytes], plan: Rewrite) -> None:
        def body(item: tuple[Piece, int, int]) -> bytes:
            assert isinstance(item[0], TextPiece)
            return item[0].spliced(plan.changes(*item[1:]), plan)

        top = self.file.read(0, self.start)
        if plan.added_names and self.header_run:
            names = "".join(chr(self.dialect.delimiter) + name for name in plan.added_names).encode()
            records = Records(self.header_run.read(), self.dialect)
            place = int(self._head.appended(records, records.filled, [names])[0][0]) + self.header_run.start
            lack = len(self.names) - records.widths[0] - (self.names[0] == _ROW_NAMES)
            top = top[:place] + bytes([self.dialect.delimiter]) * max(lack, 0) + names + top[place:]
        self.file.write(out, chain([top], threaded(body, plan.pieces), [self.file.read(self.stop, self.file.size)]))


def _locate(records: Records, lines: Ints, wanted: int | bool | None, name: str) -> tuple[int | None, int]:
    if wanted is None:
        return header.find_header(
            [records.fields(i) for i in range(min(len(records), records.filled[0] + header.HEAD_RECORDS))]
        )
    return header.given_header(wanted, records.filled.tolist(), lines[records.filled].tolist(), name)


def _labels(records: Records, title: int | None, first: int) -> tuple[list[str], int]:
    """A label for each column, and the fewest fields that a row may have."""
    width = usual_width(records)[0]
    if title is None:
        return [""] * width, width
    labels = [cell.strip() for cell in records.fields(title)]
    rows = [records.fields(record) for record in records.filled[records.filled >= first][:10]]
    if len(rows) > 2 and all(len(row) == len(labels) + 1 and row[-1].strip() for row in rows):
        # R leaves its row names out of the header.
        firsts = [row[0] for row in rows]
        if firsts == [str(n + 1) for n in range(len(rows))] or not any(map(looks_numeric, firsts)):
            labels.insert(0, _ROW_NAMES)
    return labels, max(place + 1 for place, label in enumerate(labels) if label or not place)
