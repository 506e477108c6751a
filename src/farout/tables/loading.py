"""Turning a source into a table of numbers.

The first rows suggest what each column means. One pass then reads every piece on that guess while gathering evidence,
and only a file whose later rows prove the guess wrong is read again.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from farout import progress
from farout.arrays import Array, Ints
from farout.errors import FaroutError
from farout.tables import meaning
from farout.tables.bounds import check_groups
from farout.tables.dates import DayOrder, read_times
from farout.tables.frames import Frame
from farout.tables.guessing import Guess, first_guess, glimpse, numeric_marks
from farout.tables.keys import check_times, read_groups, time_column, unread_times
from farout.tables.meaning import Evidence, read_columns
from farout.tables.numbers import Form, with_mark
from farout.tables.request import ReadOptions, Selection
from farout.tables.scratch import new_path
from farout.tables.source import NUMBER, TEXT, UNTYPED, Piece, Source
from farout.tables.store import GROUP, TIME, DiskPart, MatrixPart, MemoryPart, Part, Store
from farout.tables.totals import Ending, footer_rows

Mapper: TypeAlias = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]

OWN_COLUMNS = ["farout_flag", "farout_score", "farout_reason"]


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


def _load_piece(guess: Guess, piece: Piece) -> _Loaded:
    cells, chosen = piece.cells(guess.hints), guess.selection
    read = read_columns({name: cells.column(name) for name in guess.marks}, chosen.missing_words, guess.trust_points)
    columns: dict[str, Array] = {
        name: values if forms is None else with_mark(values, forms, guess.marks[name])
        for name, (values, forms, _) in read.items()
    }
    read |= read_columns({name: glimpse(cells, name) for name in guess.text}, chosen.missing_words, True)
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


def load(source: Source, selection: Selection, options: ReadOptions, mapper: Mapper, spill: Path | None) -> Numbers:
    names, skipped = candidates(source, selection)
    if isinstance(source, Frame) and source.matrix is not None and source.rows and not (selection.by or selection.time):
        part = MatrixPart(source.rows, source.matrix, {name: place for place, name in enumerate(source.names)})
        return Numbers(Store([part]), source.rows, dict.fromkeys(names, "."), skipped, [source])
    guess = Guess(dict.fromkeys(names, "."), [], selection, source.names[:3], options.date_order or "dmy", spill=spill)
    guess, head = first_guess(guess, source, options)
    while True:
        progress.stage("reading")
        loaded: list[_Loaded] = list(
            progress.tracked(
                mapper(partial(_load_piece, guess), source.pieces()), source.size // source.piece_bytes + 1
            )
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
        marks = numeric_marks(guess, evidence, source, options)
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
        guess = Guess(settled, text, selection, guess.label_columns, date_order or "dmy", spill=spill)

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
    kept = {name: mark or "." for name, mark in marks.items() if name not in skipped}
    numbers = _assemble(source, loaded, kept, skipped)
    numbers.file_mark = options.decimal or meaning.file_mark(evidence) or "."
    for name, own in ({name: evidence[name] for name in kept} | {" ".join(selection.time): bad_times}).items():
        # The label of a totals row is no stray word.
        while own.words and own.words[-1][0] >= numbers.rows:
            own.words.pop()
            own.forms[Form.WORD] -= 1
        if own.words:
            numbers.unreadable[name] = own
    return numbers


def _assemble(source: Source, loaded: list[_Loaded], marks: dict[str, str], skipped: dict[str, str]) -> Numbers:
    groups = sorted({key for piece in loaded for key in piece.keys})
    check_groups(len(groups))
    place = {key: number for number, key in enumerate(groups)}
    renumbering = [np.array([place[key] for key in piece.keys], np.int64) for piece in loaded] if groups else None
    store, pieces = Store([piece.part for piece in loaded], renumbering), [piece.piece for piece in loaded]
    lines, footer = [], 0
    if (line := source.first_line) is not None:
        for piece in loaded:
            lines.append(Lines(line, piece.offsets))
            line += piece.line_count
        footer = footer_rows(store, list(marks), [piece.ending for piece in loaded if piece.ending])
    return Numbers(store, store.starts[-1] - footer, marks, skipped, pieces, lines, groups, footer_rows=footer)
