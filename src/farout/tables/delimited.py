"""CSV and its relatives. Polars parses the cells; we find the table, keep line numbers true and splice in changes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import IO

import numpy as np
import polars as pl

from farout.arrays import Ints
from farout.errors import FaroutError
from farout.tables import header
from farout.tables.bounds import MOST_ROW_BYTES, check_cell, check_columns
from farout.tables.dialect import DELIMITERS, find_delimiter, usual_width
from farout.tables.numbers import looks_numeric
from farout.tables.output import defused
from farout.tables.records import QUOTE, Dialect, Records, field_text
from farout.tables.request import ReadOptions
from farout.tables.source import UNTYPED, Cells, Changes, Hints, Piece, Rewrite, Source, unique_names
from farout.tables.textfile import Run, TextFile, undecodable
from farout.threads import threaded
from farout.wording import count

_HEAD_BYTES = 1 << 15
_ROW_NAMES = "row_names"
_FIELD_BREAK, _RECORD_BREAK = 0x1F, 0x1E
_SEPARATOR_LINE = re.compile(rb'"?sep=([ -~\t])"?[,;\t]*(?:\r\n?|\n)', re.IGNORECASE)


@dataclass(frozen=True)
class TextPiece(Piece):
    file: TextFile
    run: Run
    dialect: Dialect
    names: list[str]
    # A record may stop short of the last columns if they have no name.
    least_width: int

    def cells(self, hints: Hints | None = None) -> Cells:
        data = self.run.read()
        line_count = int(np.count_nonzero(np.frombuffer(data, np.uint8) == self.dialect.newline))
        frame, lines = self._regular(data, line_count, hints or {}), None
        if frame is None:
            records = Records(data, self.dialect)
            frame, lines = self._irregular(records, hints or {}), records.line_at(records.starts[records.filled])
        for column in frame:
            if column.dtype == pl.String and len(data) > 1 << 20:
                check_cell(column.str.len_bytes().fill_null(0).to_numpy().max(initial=0))
        return Cells(len(frame), frame.get_column, np.arange(len(frame)) if lines is None else lines, line_count)

    def _parse(self, data: bytes, hints: Hints, separator: int, newline: int, quote: str | None) -> pl.DataFrame:
        schema = {name: hints.get(name, pl.String) for name in self.names}
        return pl.read_csv(
            data,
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
        for attempt in (hints, {}) if hints else ({},):
            try:
                frame = self._parse(data, attempt, _FIELD_BREAK, _RECORD_BREAK, None)[1:]
                break
            except pl.exceptions.PolarsError:
                continue
        else:
            raise undecodable(self.file.name, "utf-8")
        if not len(records.marks):
            return frame
        text = pl.selectors.string()
        inner = (
            text.str.strip_chars(" ")
            .str.strip_prefix('"')
            .str.strip_suffix('"')
            .str.replace_all('""', '"', literal=True)
        )
        return frame.with_columns(pl.when(text.str.contains(r'(?s)^ *".*" *$')).then(inner).otherwise(text))

    def _check(self, records: Records) -> None:
        def fault(offset: int, problem: str) -> FaroutError:
            return FaroutError(f"{self.file.name}: line {self.file.line_at(self.run.start + offset):,} {problem}.")

        if len(records.marks) % 2:
            raise fault(records.marks[-1], "opens a quote that never closes. Close it, or check that the file is whole")
        width, widths = len(self.names), records.widths[records.filled]
        for record in records.filled[(widths < self.least_width) | (widths > width)]:
            fields = records.fields(record)
            if len(fields) < width or header.filled(fields[width:]):
                cut = len(fields) < width and self.run.start + records.ends[record] == self.file.size
                way_out = (
                    "The file looks cut short" if cut else "Fix that line, or name the right --delimiter or --header"
                )
                raise fault(
                    records.starts[record], f"has {count(len(fields), 'field')} where the table has {width}. {way_out}"
                )
        spans_lines = records.line_at(records.ends) > records.line_at(records.starts)
        for record in np.flatnonzero(spans_lines)[:1_000]:
            if self._swallows_rows(records.data[records.starts[record] : records.ends[record]]):
                raise fault(
                    records.starts[record], "has a stray quote that swallows the rows below it. Remove or double it"
                )
        if b"\0" in records.data:
            raise fault(records.data.index(b"\0"), "holds NUL bytes, so the file is damaged. Export it again")

    def _swallows_rows(self, record: bytes) -> bool:
        """Whether each line of a record would be a whole row, with a number in the same place, were quotes ignored."""
        lines = [line.split(bytes([self.dialect.delimiter])) for line in record.split(bytes([self.dialect.newline]))]
        if {len(line) for line in lines} != {len(self.names)}:
            return False
        return any(
            all(looks_numeric(cell.decode(errors="replace")) for cell in cells) for cells in zip(*lines, strict=True)
        )

    def spliced(self, changes: Changes, plan: Rewrite) -> bytes:
        data = self.run.read()
        if not len(changes.dropped) and not changes.edits and changes.added is None:
            return data
        records = Records(data, self.dialect)
        dropped = records.filled[changes.dropped]
        starts, stops, texts = [records.starts[dropped]], [records.stops[dropped]], [b""] * len(dropped)
        for name, (rows, values) in changes.edits.items():
            first, last = records.field_edges(records.filled[rows], self.names.index(name))
            style = plan.style(name)
            for start, stop, value in zip(first.tolist(), last.tolist(), values.tolist(), strict=True):
                old = data[start:stop]
                new = style.write(value, field_text(old)).encode()
                # A lone empty field would be an empty line, which readers skip.
                quoted = QUOTE in old or self.dialect.delimiter in new or (not new and len(self.names) == 1)
                texts.append(b'"%b"' % new if quoted else new)
            starts.append(first)
            stops.append(last)
        if changes.added is not None:
            added = _as_fields(changes.added, chr(self.dialect.delimiter), plan.style("").mark)
            added += [bytes([self.dialect.delimiter]) * changes.added.width] * (len(records.filled) - len(added))
            places, texts_added = self.appended(records, records.filled, added)
            starts, stops, texts = [*starts, places], [*stops, places], texts + texts_added
        return _splice(data, np.concatenate(starts), np.concatenate(stops), texts)

    def appended(self, records: Records, rows: Ints, fields: list[bytes]) -> tuple[Ints, list[bytes]]:
        """Where to put new fields after the last column of each row, and their text with any padding."""
        places, lack = records.ends[rows], len(self.names) - records.widths[rows]
        places[lack < 0] = records.field_edges(rows[lack < 0], len(self.names) - 1)[1]
        for row in np.flatnonzero(lack > 0):
            fields[row] = bytes([self.dialect.delimiter]) * lack[row] + fields[row]
        return places, fields


def _as_fields(frame: pl.DataFrame, delimiter: str, mark: str) -> list[bytes]:
    """Each row as text, with a delimiter before every field."""
    frame = defused(frame).with_columns(pl.selectors.float().cast(pl.String).str.replace(".", mark, literal=True))
    text = pl.all().cast(pl.String).fill_null("")
    risky = text.str.contains_any([delimiter, '"', "\n", "\r"])
    fields = frame.select(pl.when(risky).then('"' + text.str.replace_all('"', '""') + '"').otherwise(text).name.keep())
    return fields.select(pl.concat_str(pl.lit(""), pl.all(), separator=delimiter).cast(pl.Binary)).to_series().to_list()


def _splice(data: bytes, starts: Ints, stops: Ints, texts: list[bytes]) -> bytes:
    order = np.argsort(starts, kind="stable")
    parts = [b""] * (2 * len(order) + 1)
    parts[::2] = [
        data[a:b] for a, b in zip([0, *stops[order].tolist()], [*starts[order].tolist(), len(data)], strict=True)
    ]
    parts[1::2] = [texts[place] for place in order.tolist()]
    return b"".join(parts)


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

    def head(self) -> Cells:
        return self._head.cells()

    def pieces(self) -> Iterator[Piece]:
        return (replace(self._head, run=run) for run in self.file.runs(self.start, self.stop, self._last_break))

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
