"""Turning a source into a table of numbers.

The first rows suggest what each column means. One pass then reads every piece on that guess while gathering evidence,
and only a file whose later rows prove the guess wrong is read again.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from farout import progress
from farout.arrays import Array, Ints
from farout.errors import FaroutError
from farout.tables import meaning
from farout.tables.bounds import check_groups
from farout.tables.dates import DayOrder, read_times
from farout.tables.frames import Frame
from farout.tables.keys import read_groups, time_column
from farout.tables.meaning import Evidence, read_columns
from farout.tables.numbers import MISSING_WORDS, Form, with_mark
from farout.tables.request import ReadOptions, Selection
from farout.tables.scratch import new_path
from farout.tables.source import NUMBER, TEXT, UNTYPED, Cells, Hints, Piece, Source, as_text
from farout.tables.store import GROUP, TIME, DiskPart, MatrixPart, MemoryPart, Part, Store
from farout.tables.textfile import PIECE_BYTES
from farout.tables.totals import Ending, footer_rows
from farout.wording import count

Mapper: TypeAlias = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]

OWN_COLUMNS = ["farout_flag", "farout_score", "farout_reason"]
_GLIMPSE = 100


@dataclass(frozen=True)
class _Guess:
    # The columns to read as numbers, with their decimal marks, and those taken for text.
    marks: dict[str, str]
    text: list[str]
    selection: Selection
    # Where the label of a totals row may be.
    label_columns: list[str]
    date_order: str = "dmy"
    hints: Hints = field(default_factory=dict)
    trust_points: bool = False
    spill: Path | None = None


@dataclass(frozen=True)
class Lines:
    """The lines of a piece's rows, stored only where they are not one after another."""

    first: int
    offsets: Ints | None

    def at(self, rows: Ints) -> Ints:
        return self.first + (rows if self.offsets is None else self.offsets[rows])


@dataclass
class _Loaded:
    piece: Piece
    part: Part
    evidence: dict[str, Evidence]
    offsets: Array | None
    line_count: int
    keys: list[str]
    day_order: DayOrder
    bad_times: Evidence
    ending: Ending | None


@dataclass
class Numbers:
    """A source once read."""

    store: Store
    rows: int
    marks: dict[str, str]
    skipped: dict[str, str]
    pieces: list[Piece] = field(default_factory=list)
    lines: list[Lines] = field(default_factory=list)
    # GROUP holds positions in this list.
    groups: list[str] = field(default_factory=list)
    # Columns with cells that are neither numbers nor missing.
    unreadable: dict[str, Evidence] = field(default_factory=dict)
    # Rows of totals at the foot, which the store holds past `rows`.
    footer_rows: int = 0
    file_mark: str = "."


def candidates(source: Source, selection: Selection) -> tuple[list[str], dict[str, str]]:
    """The columns that may be checked, and why each other is not."""
    for name in source.names:
        if name.startswith("^") and name.endswith("$"):
            raise FaroutError(f"Polars takes the column name {name!r} for a pattern. Rename that column.")
    roles = {"ignored": selection.ignore, "the id": selection.id, "the time": selection.time, "the group": selection.by}
    skipped = {name: role for role, names in roles.items() for name in names}
    chosen = None if selection.columns is None else set(selection.columns)
    for name, kind in source.kinds.items():
        if chosen is None:
            if name in OWN_COLUMNS or kind not in (NUMBER, UNTYPED):
                skipped.setdefault(name, "added by farout" if name in OWN_COLUMNS else kind)
        elif name not in chosen:
            skipped.setdefault(name, "not chosen")
        elif kind not in (NUMBER, UNTYPED, TEXT):
            skipped.setdefault(name, kind)
    return [name for name in source.names if name not in skipped], skipped


def _glimpse(cells: Cells, name: str) -> pl.Series:
    return as_text(cells.series(name).gather_every(cells.rows // _GLIMPSE + 1))


def _load_piece(guess: _Guess, piece: Piece) -> _Loaded:
    cells, chosen = piece.cells(guess.hints), guess.selection
    read = read_columns({name: cells.column(name) for name in guess.marks}, chosen.missing_words, guess.trust_points)
    columns: dict[str, Array] = {
        name: values if forms is None else with_mark(values, forms, guess.marks[name])
        for name, (values, forms, _) in read.items()
    }
    read |= read_columns({name: _glimpse(cells, name) for name in guess.text}, chosen.missing_words, True)
    ending, offsets = None, None
    if cells.lines is not None and cells.rows:
        ending = Ending.of(cells, columns, guess.label_columns)
        offsets = None if cells.lines[-1] == cells.rows - 1 else cells.lines.astype(np.int32)
    keys, day_order, bad_times = list[str](), DayOrder(), Evidence()
    if chosen.by:
        columns[GROUP], keys = read_groups([cells.series(name) for name in chosen.by])
    if chosen.time:
        stamps = time_column([cells.series(name) for name in chosen.time])
        columns[TIME], day_order = read_times(stamps, guess.date_order)
        bad_times = unread_times(stamps, columns[TIME])
    part = MemoryPart(cells.rows, columns)
    kept = DiskPart.write(new_path(guess.spill), part) if guess.spill else part
    evidence = {name: found[2] for name, found in read.items()}
    return _Loaded(piece, kept, evidence, offsets, cells.line_count, keys, day_order, bad_times, ending)


def unread_times(stamps: pl.Series, times: Array) -> Evidence:
    rows, evidence = np.flatnonzero(np.isnan(times)), Evidence()
    words = as_text(stamps.gather(rows)).fill_null("")
    bad = ~words.str.strip_chars().str.to_lowercase().is_in(MISSING_WORDS).to_numpy()
    evidence.forms[[Form.WORD, Form.PLAIN]] = bad.sum(), len(times) - len(rows)
    evidence.words = list(zip(rows[bad][: meaning.MOST_WORDS_KEPT].tolist(), words.filter(bad), strict=False))
    return evidence


def _judge_columns(
    guess: _Guess, evidence: dict[str, Evidence], source: Source, options: ReadOptions
) -> dict[str, str | None]:
    """The numeric columns and their marks. A column chosen by name needs only one number."""
    of_file, named = meaning.file_mark(evidence), guess.selection.columns is not None
    numeric = {name: own for name, own in evidence.items() if own.is_numeric or (named and own.numbers)}
    return {name: options.decimal or meaning.column_mark(own, of_file, source) for name, own in numeric.items()}


def _first_guess(guess: _Guess, source: Source, options: ReadOptions) -> tuple[_Guess, dict[str, Evidence]]:
    untyped = [name for name in guess.marks if source.kinds[name] != NUMBER]
    if source.format not in ("csv", "tsv"):
        return replace(guess, marks=dict.fromkeys(guess.marks, options.decimal or ".")), {}
    head = source.head()
    read = read_columns({name: _glimpse(head, name) for name in untyped}, guess.selection.missing_words, False)
    evidence = {name: found[2] for name, found in read.items()}
    marks = _judge_columns(guess, evidence, source, options)
    trusted = options.decimal == "." or (
        not options.decimal and (source.points_are_decimal or meaning.file_mark(evidence) == ".")
    )
    trusted &= "," not in marks.values()
    dtype = pl.Float64 if trusted else pl.Int64
    hints: Hints = dict.fromkeys(_castable(head, [n for n in marks if evidence[n].numbers], dtype), dtype)
    text = [name for name in untyped if name not in marks]
    return replace(
        guess, marks={name: mark or "." for name, mark in marks.items()}, text=text, hints=hints, trust_points=trusted
    ), evidence


def _castable(head: Cells, names: list[str], dtype: type[pl.DataType]) -> list[str]:
    if not names:
        return []
    text = pl.concat([head.series(name).alias("") for name in names]).str.strip_chars_start(" ")
    failed = (text.cast(dtype, strict=False).is_null() & (text.fill_null("") != "")).to_numpy().reshape(len(names), -1)
    return [name for name, fails in zip(names, np.count_nonzero(failed, axis=1).tolist(), strict=True) if not fails]


def load(source: Source, selection: Selection, options: ReadOptions, mapper: Mapper, spill: Path | None) -> Numbers:
    names, skipped = candidates(source, selection)
    if isinstance(source, Frame) and source.matrix is not None and source.rows and not (selection.by or selection.time):
        part = MatrixPart(source.rows, source.matrix, {name: place for place, name in enumerate(source.names)})
        return Numbers(Store([part]), source.rows, dict.fromkeys(names, "."), skipped, [source])
    guess = _Guess(dict.fromkeys(names, "."), [], selection, source.names[:3], options.date_order or "dmy", spill=spill)
    guess, head = _first_guess(guess, source, options)
    while True:
        progress.stage("reading")
        loaded: list[_Loaded] = list(
            progress.tracked(mapper(partial(_load_piece, guess), source.pieces()), source.size // PIECE_BYTES + 1)
        )
        evidence, first_row = {name: Evidence() for name in names}, 0
        day_order, bad_times = DayOrder(), Evidence()
        for piece in loaded:
            for name, own in piece.evidence.items():
                evidence[name].add(own, first_row)
            bad_times.add(piece.bad_times, first_row)
            first_row, day_order = first_row + piece.part.rows, day_order + piece.day_order
        for name, own in head.items():
            # Columns that Polars typed for us showed their marks only in the first rows.
            evidence[name].forms[Form.POINT] += own.forms[Form.POINT] * guess.trust_points
        marks = _judge_columns(guess, evidence, source, options)
        date_order = options.date_order or day_order.settle()
        wrong = [
            n
            for n, mark in marks.items()
            if n not in guess.marks
            or (mark not in (None, guess.marks[n]) and (evidence[n].doubtful or guess.trust_points))
        ]
        if not wrong and date_order in (None, guess.date_order):
            break
        settled = guess.marks | {name: mark or "." for name, mark in marks.items()}
        text = [name for name in names if name not in settled]
        guess = _Guess(settled, text, selection, guess.label_columns, date_order or "dmy", spill=spill)

    if not first_row:
        raise FaroutError(f"{source.name} has {'a header but ' * (source.first_line is not None)}no rows.")
    for name, mark in marks.items():
        if mark is None:
            raise meaning.ambiguous(source, name, evidence[name])
    if selection.time:
        check_times(source, selection, bad_times, day_order, date_order)
    skipped |= {
        name: evidence[name].why_text if name not in marks else "no values"
        for name in names
        if name not in marks or not evidence[name].numbers
    }
    numbers = _assemble(
        source, loaded, {name: mark or "." for name, mark in marks.items() if name not in skipped}, skipped
    )
    numbers.file_mark = options.decimal or meaning.file_mark(evidence) or "."
    if source.first_line is not None:
        numbers.footer_rows = footer_rows(
            numbers.store, list(numbers.marks), [piece.ending for piece in loaded if piece.ending]
        )
        numbers.rows -= numbers.footer_rows
    for name, own in {**{name: evidence[name] for name in numbers.marks}, " ".join(selection.time): bad_times}.items():
        while own.words and own.words[-1][0] >= numbers.rows:
            own.words.pop()
            own.forms[Form.WORD] -= 1
        if own.words:
            numbers.unreadable[name] = own
    return numbers


def check_times(source: Source, selection: Selection, bad: Evidence, day_order: DayOrder, order: str | None) -> None:
    name = " ".join(selection.time)
    if order is None:
        raise FaroutError(
            f"{source.name}: dates such as {day_order.example!r} in column {name!r} can be read in several orders. "
            "Pass --date-order dmy, mdy or ymd."
        )
    if bad.numbers <= 4 * bad.forms[Form.WORD]:
        example = f", such as {bad.words[0][1]!r}" if bad.words else ""
        raise FaroutError(
            f"Column {name!r} cannot order the rows: it has {count(bad.numbers, 'date')} or numbers and "
            f"{count(bad.forms[Form.WORD], 'other cell')}{example}. Write its dates like 2024-12-31."
        )


def _assemble(source: Source, loaded: list[_Loaded], marks: dict[str, str], skipped: dict[str, str]) -> Numbers:
    groups = sorted({key for piece in loaded for key in piece.keys})
    check_groups(len(groups))
    place = {key: number for number, key in enumerate(groups)}
    renumbering = [np.array([place[key] for key in piece.keys], np.int64) for piece in loaded] if groups else None
    store, lines, line = Store([piece.part for piece in loaded], renumbering), [], source.first_line
    if line is not None:
        for piece in loaded:
            lines.append(Lines(line, piece.offsets))
            line += piece.line_count
    return Numbers(store, store.starts[-1], marks, skipped, [piece.piece for piece in loaded], lines, groups)
