"""Splicing changes into delimited text, so that every other byte stays."""

import numpy as np
import polars as pl

from farout._arrays import Ints
from farout._errors import CleanRefused
from farout._io.delimited.dialect import ROW_NAMES
from farout._io.delimited.piece import TextPiece
from farout._io.delimited.records import QUOTE, Records, field_text
from farout._io.edits import blanks
from farout._io.output.defusing import defused
from farout._io.source import EditPlan, Rewrite

# Between blanks, an empty field would let the next one slip into its place.
_SPACED_GAP = "NA"
# The room for an added field in aligned columns.
_ADDED_WIDTH = 13


def spliced(piece: TextPiece, changes: EditPlan, plan: Rewrite) -> bytes:
    data = piece.run.read()
    if not len(changes.dropped) and not changes.edits and changes.added is None:
        return data
    records = piece.records(data)[0]
    dropped = records.filled[changes.dropped]
    if piece.beside:
        _check_nothing_beside(piece, records, dropped)
    starts, stops, texts = [records.starts[dropped]], [records.stops[dropped]], [b""] * len(dropped)
    columns = {name: place for place, name in enumerate(piece.names)}
    for name, (rows, values) in changes.edits.items():
        lacking = records.widths[records.filled[rows]] <= columns[name]
        if not blanks(values[lacking]).all():
            raise CleanRefused(f"A line ends before the column {name!r}. To fill that cell, write an .xlsx file.")
        rows, values = rows[~lacking], values[~lacking]
        first, last = records.field_edges(records.filled[rows], columns[name])
        style = plan.style(name)
        ends = records.bytes[[records.starts[records.filled[rows]], records.ends[records.filled[rows]] - 1]]
        all_quoted = (ends == QUOTE).all(axis=0)
        for start, stop, value, quoted in zip(first.tolist(), last.tolist(), values.tolist(), all_quoted, strict=True):
            old = data[start:stop]
            # Quotes that only shielded a delimiter go with it.
            keeps_quotes = QUOTE in old and (quoted or piece.dialect.delimiter not in old)
            text = (value or "") if values.dtype == object else style.write(value, field_text(old))
            texts.append(_field(piece, text, old, name, keeps_quotes, is_label=isinstance(value, str)))
        starts.append(first)
        stops.append(last)
    if changes.added is not None:
        places, added = _appended(piece, records, _as_fields(piece, changes.added, plan.style("").mark))
        kept = np.setdiff1d(np.arange(len(added)), changes.dropped)
        starts, stops = [*starts, places[kept]], [*stops, places[kept]]
        texts += [added[row] for row in kept.tolist()]
    return _splice(data, np.concatenate(starts), np.concatenate(stops), texts)


def _check_nothing_beside(piece: TextPiece, records: Records, dropped: Ints) -> None:
    for record in dropped.tolist():
        if any(cell.strip() for column, cell in enumerate(records.fields(record)) if column in piece.beside):
            raise CleanRefused(
                f"Dropping line {piece.file.line_at(piece.run.start + records.starts[record]):,} would also remove "
                "cells beside the table. Use `--action flag` or `--action blank`."
            )


def with_names(header: TextPiece, names: list[str]) -> bytes:
    """The header's line with more names."""
    records = Records(data := header.run.read(), header.dialect)
    fields = _as_fields(header, pl.DataFrame([names], orient="row"), ".")
    places, added = _appended(header, records, fields, unnamed=int(header.top.labels[0] == ROW_NAMES))
    return _splice(data, places, places, added)


def _field(piece: TextPiece, text: str, old: bytes, name: str, quoted: bool, *, is_label: bool) -> bytes:
    """New text as a field that takes the place of an old one."""
    dialect = piece.dialect
    if dialect.is_spaced:
        text = text.strip() or _SPACED_GAP
    breaks = '"\r\n' + ("" if dialect.cuts else " \t" if dialect.aligned else chr(dialect.delimiter))
    # A lone empty field would be an empty line, which readers skip.
    if quoted or any(mark in text for mark in breaks) or (not text and len(piece.names) == 1):
        text = '"' + text.replace('"', '""') + '"'
    room = old.decode(errors="replace")
    # A label starts where the old one did, such as after ", ". A number ends where the old one did.
    stop = len(room.rstrip())
    if is_label:
        stop = len(room) - len(room.lstrip(" ")) + len(text.lstrip(" "))
    if not dialect.aligned:
        return (text.rjust(stop) if is_label and room.strip() else text).encode()
    if dialect.cuts and len(text) > len(room) and name != piece.names[-1]:
        raise CleanRefused(
            f"The new value {text} is too wide for the aligned column {name!r}. Write a .tsv or .xlsx file."
        )
    return text.rjust(min(stop, len(room))).ljust(len(room)).encode()


def _appended(piece: TextPiece, records: Records, fields: list[bytes], unnamed: int = 0) -> tuple[Ints, list[bytes]]:
    """Where to put new fields after the last column of the first records, and their text with any padding."""
    rows, width = records.filled[: len(fields)], len(piece.names) - unnamed
    places, lack = records.ends[rows], width - records.widths[rows]
    if piece.dialect.aligned:
        lack = piece.line_width - np.array([len(records.text(row)) for row in rows], np.int64)
    else:
        places[lack < 0] = records.field_edges(rows[lack < 0], width - 1)[1]
    for row in np.flatnonzero(lack > 0):
        fields[row] = bytes([piece.dialect.delimiter]) * lack[row] + fields[row]
    return places, fields


def _as_fields(piece: TextPiece, frame: pl.DataFrame, mark: str) -> list[bytes]:
    """Each row as text, with a delimiter before every field."""
    delimiter = chr(piece.dialect.delimiter)
    frame = defused(frame).with_columns(pl.selectors.float().cast(pl.String).str.replace(".", mark, literal=True))
    text = pl.all().cast(pl.String).fill_null(_SPACED_GAP if piece.dialect.is_spaced else "")
    risky = text.str.contains_any([delimiter, '"', "\n", "\r"])
    fields = frame.select(pl.when(risky).then('"' + text.str.replace_all('"', '""') + '"').otherwise(text).name.keep())
    if piece.dialect.aligned:
        fields = fields.with_columns(pl.exclude(fields.columns[-1]).str.pad_end(_ADDED_WIDTH))
    return fields.select(pl.concat_str(pl.lit(""), pl.all(), separator=delimiter).cast(pl.Binary)).to_series().to_list()


def _splice(data: bytes, starts: Ints, stops: Ints, texts: list[bytes]) -> bytes:
    order = np.argsort(starts, kind="stable")
    parts = [b""] * (2 * len(order) + 1)
    parts[::2] = [
        data[a:b] for a, b in zip([0, *stops[order].tolist()], [*starts[order].tolist(), len(data)], strict=True)
    ]
    parts[1::2] = [texts[place] for place in order.tolist()]
    return b"".join(parts)
