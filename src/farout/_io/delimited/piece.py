"""A run of delimited records: Polars parses its cells, and we keep lines true."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from farout._errors import FaroutError
from farout._io.bounds import MOST_CELL_BYTES, check_cell
from farout._io.cells.numbers import looks_numeric
from farout._io.delimited.records import Dialect, Records
from farout._io.layout import foot, header
from farout._io.source import Cells, Hints, Piece
from farout._io.textfile import Run, TextFile
from farout._wording import count

_FIELD_BREAK, _RECORD_BREAK = 0x1F, 0x1E
_MOST_GAPS = 1_000
_LOOK_AHEAD = 1 << 15


@dataclass(frozen=True)
class TextPiece(Piece):
    file: TextFile
    run: Run
    dialect: Dialect
    names: list[str]
    top: foot.Top
    # A record may stop short of the last columns if they have no name.
    least_width: int
    # The longest of the table's first lines.
    line_width: int
    # The columns that hold something else than the table.
    beside: frozenset[int]

    def cells(self, hints: Hints | None = None) -> Cells:
        data = self.run.read()
        line_count = int(np.count_nonzero(np.frombuffer(data, np.uint8) == self.dialect.newline))
        frame = None if self.dialect.aligned else self._regular(data, line_count, hints or {})
        lines, next_table = np.arange(0 if frame is None else len(frame)), None
        if frame is None:
            records, next_table = self.records(data)
            frame, lines = self._irregular(records, hints or {}), records.line_at(records.starts[records.filled])
        if len(data) > MOST_CELL_BYTES:
            check_cell(frame.select(pl.selectors.string().str.len_bytes().max().fill_null(0)).to_numpy().max(initial=0))
        return Cells(len(frame), frame.get_column, lines, line_count, next_table)

    def records(self, data: bytes) -> tuple[Records, int | None]:
        """Those of this table and, if another follows in this piece, the line of its header."""
        records = Records(data, self.dialect)
        steps = np.diff(records.filled, prepend=-1)
        # Empty rows all through a file are its layout, so then only a wider gap can end the table.
        usual = np.median(steps[steps > 1]) if np.count_nonzero(steps > 1) > _MOST_GAPS else 1
        for place in records.filled[steps > usual][:_MOST_GAPS].tolist():
            start = int(records.starts[place])
            below, first = records, place
            if place + foot.MOST_TITLE_RECORDS > len(records):
                ahead = self.file.read(self.run.start + start, self.run.start + len(data) + _LOOK_AHEAD)
                below, first = Records(ahead, self.dialect), 0
            fields = [below.fields(own) for own in range(first, min(first + foot.MOST_TITLE_RECORDS, len(below)))]
            if (found := foot.next_header(fields, self.top)) is not None:
                lines_down = below.line_at(below.starts[first + found]) - below.line_at(below.starts[first])
                return Records(data[:start], self.dialect), int(records.line_at(records.starts[place]) + lines_down)
        return records, None

    def _parse(self, data: bytes, hints: Hints, separator: int, newline: int, quote: str | None) -> pl.DataFrame:
        schema = {name: hints.get(name, pl.String) for name in self.names}
        return pl.read_csv(
            # Polars would take text that starts like a compressed stream, such as "x^2", for one.
            bytes([newline]) + data,
            skip_lines=1,
            encoding="utf8-lossy",
            has_header=False,
            schema=schema,
            separator=chr(separator),
            eol_char=chr(newline),
            quote_char=quote,
            truncate_ragged_lines=quote is None,
        )

    def _regular(self, data: bytes, line_count: int, hints: Hints) -> pl.DataFrame | None:
        """Polars' own reading, if it proves to have one full row on each line."""
        try:
            frame = self._parse(data, hints, self.dialect.delimiter, self.dialect.newline, '"')
        except pl.exceptions.PolarsError:
            return None
        if not len(frame) or len(frame) != line_count + (data[-1] != self.dialect.newline):
            return None
        # Polars pads a short row with nulls, so a null in the last column calls for a count.
        if frame[:, -1].null_count():
            delimiters = np.count_nonzero(np.frombuffer(data, np.uint8) == self.dialect.delimiter)
            if b'"' in data or delimiters != len(frame) * (len(self.names) - 1):
                return None
        if any(column.dtype != pl.String and not column.null_count() for column in frame):
            return frame
        blank = np.ones(len(frame), bool)
        for column in frame:
            empty = column.str.strip_chars(' \t"\r\x1a') == "" if column.dtype == pl.String else column.is_null()
            if not (blank := blank & empty.fill_null(True).to_numpy()).any():
                return frame
        return None

    def _irregular(self, records: Records, hints: Hints) -> pl.DataFrame:
        """Mark the true breaks with control characters, so that Polars need not understand the quoting."""
        self._check(records)
        marked = records.bytes.copy()
        marked[(marked == _FIELD_BREAK) | (marked == _RECORD_BREAK)] = ord(" ")
        marked[records.delimiters] = _FIELD_BREAK
        marked, rows = np.append(marked, np.uint8(0)), records.filled
        marked[records.ends[rows]] = _RECORD_BREAK
        edges = np.column_stack([records.starts[rows], records.ends[rows] + 1]).ravel()
        kept = np.repeat(np.arange(len(edges)) % 2 == 1, np.diff(edges, prepend=0))
        # A first row of the full width fixes the number of columns.
        data = bytes([_FIELD_BREAK] * (len(self.names) - 1)) + b"0\x1e" + marked[: len(kept)][kept].tobytes()
        try:
            frame = self._parse(data, hints, _FIELD_BREAK, _RECORD_BREAK, None)[1:]
        except pl.exceptions.PolarsError:
            frame = self._parse(data, {}, _FIELD_BREAK, _RECORD_BREAK, None)[1:]
        text = pl.selectors.string()
        if self.dialect.aligned:
            frame = frame.with_columns(text.str.strip_chars(" \t").replace("", None))
        if not len(records.marks):
            return frame
        bare = text.str.strip_chars(" ").str.strip_prefix('"').str.strip_suffix('"')
        inner = bare.str.replace_all('""', '"', literal=True)
        return frame.with_columns(pl.when(text.str.contains(r'(?s)^ *".*" *$')).then(inner).otherwise(text))

    def _check(self, records: Records) -> None:
        def fault(offset: int, problem: str) -> FaroutError:
            return FaroutError(f"{self.file.name}: line {self.file.line_at(self.run.start + offset):,} {problem}.")

        if len(records.marks) % 2:
            raise fault(records.marks[-1], "opens a quote that never closes. Close it, or check that the file is whole")
        width = len(self.names)
        for record in records.filled[(records.are_short(self.least_width) | (records.widths > width))[records.filled]]:
            fields, start = records.fields(record), records.starts[record]
            if len(fields) < width or header.filled(fields[width:]):
                way_out = "Fix that line, or name the right `--delimiter` or `--header`"
                if len(fields) < width and self.run.start + records.ends[record] == self.file.size:
                    way_out = "The file looks cut short"
                raise fault(start, f"has {count(len(fields), 'field')} where the table has {width}. {way_out}")
        spans_lines = records.line_at(records.ends) > records.line_at(records.starts)
        for start, end in np.column_stack([records.starts, records.ends])[spans_lines][:1_000]:
            if self._swallows_rows(records.data[start:end]):
                raise fault(start, "has a stray quote that swallows the rows below it. Remove or double it")
        if b"\0" in records.data:
            raise fault(records.data.index(b"\0"), "holds NUL bytes, so the file is damaged. Export it again")

    def _swallows_rows(self, record: bytes) -> bool:
        """Whether each line of a record would be a whole row, with a number in the same place, were quotes ignored."""
        text, delimiter = record.decode(errors="replace"), chr(self.dialect.delimiter)
        lines = [line.split(delimiter) for line in text.split(chr(self.dialect.newline))]
        are_whole = {len(line) for line in lines} == {len(self.names)}
        return are_whole and any(all(map(looks_numeric, cells)) for cells in zip(*lines, strict=True))
