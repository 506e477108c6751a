"""CSV and its relatives: finding the table in the file, and cutting it into pieces."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import IO

import numpy as np

from farout._io.bounds import MOST_ROW_BYTES
from farout._io.delimited.dialect import Reading, choose_reading
from farout._io.delimited.editing import spliced, with_names
from farout._io.delimited.piece import TextPiece
from farout._io.delimited.records import QUOTE, Records
from farout._io.layout import foot, header
from farout._io.request import ReadOptions
from farout._io.source import UNTYPED, Cells, Piece, Rewrite, Source, unique_names
from farout._io.textfile import Run, TextFile, piece_bytes
from farout._threads import threaded
from farout._wording import count, listing

_HEAD_BYTES = 1 << 15
_SEPARATOR_LINE = re.compile(rb'"?sep=([ -~\t])"?[,;\t]*(?:\r\n?|\n)', re.IGNORECASE)


def _table_columns(reading: Reading, file_name: str) -> tuple[range, frozenset[int]]:
    """The table's columns, and those of anything past an empty column that does not follow its rows."""
    records, width = reading.records, len(reading.labels)
    unnamed = [column for column in range(1, width - 1) if not reading.labels[column]]
    if not any(all(not header.filled(row[column : column + 1]) for row in reading.top.rows) for column in unnamed):
        return range(width), frozenset()
    # Imported only now, because the libraries for workbooks are slow to load.
    from farout._io.workbook.beside import split_table
    from farout._io.workbook.grid import Grid

    places = range(reading.first if reading.title is None else reading.title, len(records))
    rows = [(records.fields(place) + [""] * width)[:width] for place in places]
    table, others = split_table(Grid(rows, places, range(width)), [], file_name)
    beside = frozenset(column for area in others for column in range(area.left, area.right + 1))
    return range(table.columns[0], table.columns[-1] + 1) if beside else range(width), beside


class Delimited(Source):
    def __init__(self, file: TextFile, options: ReadOptions, tabbed: bool) -> None:
        self.file, self.name, self.size = file, file.name, file.size
        self.format = "tsv" if tabbed else "csv"
        declared = _SEPARATOR_LINE.match(file.read(file.start, file.start + 1_000))
        start = file.start + (declared.end() if declared else 0)
        head = self._whole_lines(start, options.header or 0)
        delimiter = options.delimiter or (declared[1].decode() if declared else None)
        line = file.line_at(start)
        reading = choose_reading(head, file.newline[0], line, delimiter, options.header, self.name)
        records, title, first = reading.records, reading.title, reading.first
        self.dialect, self._fields = records.dialect, unique_names(reading.labels)
        own, beside = _table_columns(reading, self.name)
        self.names = [self._fields[column] for column in own]
        if beside:
            self.notes = [
                f"Columns {listing(self._fields[column] for column in sorted(beside))} stand apart from the table: "
                f"{foot.LEFT_ALONE}. To check another table, give it a file of its own."
            ]
        self.points_are_decimal = self.dialect.delimiter == ord(",")
        self.points_are_usual = self.dialect.delimiter != ord(";")
        self.kinds, self.headerless = dict.fromkeys(self.names, UNTYPED), title is None and options.header is None
        self.piece_bytes = piece_bytes(len(self._fields))
        self.header_run = None
        self.start = start + int(records.stops[first - 1] if first else 0)
        self.first_line = file.line_at(self.start)
        self.stop = self._before_notes()
        whole = records.stops[-1] if start + len(head) == file.size else records.starts[-1]
        head_run = Run(file.path, self.start, min(max(start + int(whole), self.start), self.stop))
        line_width = int((records.ends - records.starts)[title or first :].max(initial=0))
        self._head = TextPiece(
            file, head_run, self.dialect, self._fields, reading.top, reading.least_width, line_width, beside
        )

        self.reading = [str(self.dialect), file.encoding]
        if title is None:
            self.reading.append("no header")
        else:
            self.header_run = Run(file.path, start + records.starts[title], start + records.stops[title])
            self.reading.append(f"header on line {line + records.line_at(records.starts[title])}")
        if above := int((records.filled < (first if title is None else title)).sum()):
            self.reading.append(f"{count(above, 'title row')} skipped")
        under_header = range(first if title is None else title + 1, first)
        if more := sum(not header.is_ruler(records.fields(place)) for place in under_header):
            self.reading.append(f"{count(more, 'more header row')} skipped")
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
        lines = lines[-foot.MOST_NOTE_RECORDS :]
        # A line with an odd quote may be the end of a quoted cell.
        lines = lines[max((i + 1 for i, line in enumerate(lines) if line.count(b'"') % 2), default=0) :]
        tail = [Records(line.rstrip(b"\r\n") + b" ", self.dialect).fields(0) for line in lines]
        notes = foot.count_notes(tail, len(self._fields))
        # Without a line break or an empty row before it, a lone word is more likely the stump of a row.
        if notes and lines[-1][-1] not in b"\r\n" and all(map(header.filled, tail[-notes:])):
            return self.file.size
        return self.file.size - sum(map(len, lines[len(lines) - notes :]))

    def _piece_end(self, data: bytes) -> int:
        """Empty rows go with the next piece, which can then see that another table may start after them."""
        end = self._last_break(data)
        tail = data[max(end - _HEAD_BYTES, 0) : end]
        filled = len(tail.rstrip(b" \t\r\n" + bytes([self.dialect.delimiter])))
        return end - len(tail) + tail.index(self.file.newline, filled) + 1 if filled else end

    def _last_break(self, data: bytes) -> int:
        end = data.rfind(self.file.newline) + 1
        if b'"' not in data:
            return end
        # An even number of quotes before the break settles it, unless a stray quote upsets the count.
        last = data[data.rfind(self.file.newline, 0, max(end - 1, 0)) + 1 : end]
        plausible = not last.count(b'"') % 2 and last.count(self.dialect.delimiter) >= len(self._fields) - 1 > 0
        if plausible and not np.count_nonzero(np.frombuffer(data, np.uint8, end) == QUOTE) % 2:
            return end
        return int(Records(data, self.dialect).starts[-1])

    @cached_property
    def head(self) -> Cells:
        return self._head.cells()

    def pieces(self) -> Iterator[Piece]:
        runs = self.file.runs(self.start, self.stop, self._piece_end, self.piece_bytes)
        return (replace(self._head, run=run) for run in runs)

    def check_text(self) -> None:
        self.file.check_decoded()

    def rewrite(self, out: IO[bytes], plan: Rewrite) -> None:
        def body(item: tuple[Piece, int, int]) -> bytes:
            assert isinstance(item[0], TextPiece)
            return spliced(item[0], plan.changes(*item[1:]), plan)

        top, last = self.file.read(0, self.start), plan.pieces[-1][0]
        assert isinstance(last, TextPiece)
        if plan.added_names and (run := self.header_run):
            top = top[: run.start] + with_names(replace(self._head, run=run), plan.added_names) + top[run.stop :]
        self.file.write(out, chain([top], threaded(body, plan.pieces), self.file.blocks(last.run.stop, self.file.size)))
