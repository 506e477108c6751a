"""A run of delimited records: Polars parses its cells, and we keep lines true and splice in changes."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from farout.arrays import Ints
from farout.errors import FaroutError
from farout.tables import header
from farout.tables.bounds import MOST_CELL_BYTES, check_cell
from farout.tables.numbers import looks_numeric
from farout.tables.output import defused
from farout.tables.records import QUOTE, Dialect, Records, field_text
from farout.tables.source import Cells, Changes, Hints, Piece, Rewrite
from farout.tables.textfile import Run, TextFile, undecodable
from farout.wording import count

_FIELD_BREAK, _RECORD_BREAK = 0x1F, 0x1E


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
        if len(data) > MOST_CELL_BYTES:
            check_cell(frame.select(pl.selectors.string().str.len_bytes().max().fill_null(0)).to_numpy().max(initial=0))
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
        columns = {name: place for place, name in enumerate(self.names)}
        for name, (rows, values) in changes.edits.items():
            first, last = records.field_edges(records.filled[rows], columns[name])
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
