"""Turning a source into a table of numbers.

The first rows suggest what each column means. One pass then reads every piece on that guess while gathering evidence,
and only a file whose later rows prove the guess wrong is read again.
"""

from dataclasses import dataclass, field, replace
from pathlib import Path

from farout._arrays import Ints
from farout._batch import Key, LabelColumn
from farout._errors import FaroutError
from farout._io.cells.keys import check_labels, check_times
from farout._io.cells.meaning import OddCells
from farout._io.cells.numbers import Form
from farout._io.cells.origins import find_origin
from farout._io.cells.spelling import Spelling, ambiguous, file_mark, settle_spellings
from farout._io.frames import Frame
from farout._io.layout.foot import LEFT_ALONE, other_table_note
from farout._io.loading.guessing import first_guess
from farout._io.loading.labels_and_dates import without
from farout._io.loading.pieces import Lines, Mapper, Pass, read_pieces
from farout._io.loading.store import MatrixPart, Store
from farout._io.request import OWN_COLUMNS, ReadOptions, Selection, TextKey
from farout._io.source import NUMBER, TEXT, UNTYPED, Piece, Source
from farout._wording import listing


@dataclass
class Contents:
    """A source once read."""

    store: Store
    rows: int
    # The numeric columns, with their decimal marks.
    marks: dict[str, str]
    skipped: dict[str, str]
    pieces: list[Piece] = field(default_factory=list)
    lines: list[Lines] = field(default_factory=list)
    label_names: dict[LabelColumn, list[str]] = field(default_factory=dict)
    # By column: the cells that are neither numbers nor missing, and those in another unit.
    unreadable: dict[str, OddCells] = field(default_factory=dict)
    foreign: dict[str, OddCells] = field(default_factory=dict)
    # The columns in which 45% was read as 0.45.
    fractions: set[str] = field(default_factory=set)
    # For the columns that a float cannot hold, what the store's numbers count from.
    origins: dict[str, int] = field(default_factory=dict)
    # For the columns that have one.
    units: dict[str, str] = field(default_factory=dict)
    # The decimal mark, if the table shows one.
    file_mark: str | None = None
    notes: list[str] = field(default_factory=list)
    # The labels and dates that were asked for but are of no use, and what each holds.
    left_out: dict[TextKey, str] = field(default_factory=dict)

    def leave_out(self, reasons: dict[TextKey, str], selection: Selection) -> None:
        self.left_out |= reasons
        reasons = {key: why for key, why in reasons.items() if key not in selection.aside}
        self.skipped |= {str(key): why for key, why in reasons.items() if str(key) not in self.marks}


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


def load(source: Source, selection: Selection, options: ReadOptions, mapper: Mapper, spill: Path | None) -> Contents:
    names, skipped = candidates(source, selection)
    if part := _as_matrix(source, selection):
        return Contents(Store([part]), part.rows, dict.fromkeys(names, "."), skipped, list(source.pieces()))
    guess, head = first_guess(source, names, selection, options, spill)
    while True:
        read = read_pieces(source, guess, mapper)
        for name, own in head.items() if guess.trust_points else ():
            # Columns that Polars typed for us showed their marks only in the first rows.
            read.evidence[name].forms[Form.POINT] += own.forms[Form.POINT]
        evidence = {name: read.evidence[name] for name in names}
        spellings = settle_spellings(evidence, source, selection, options)
        dates = read.seen.date_reading(options.date_order)
        misread = any(guess.misread(name, spelling, evidence[name]) for name, spelling in spellings.items())
        if not misread and not guess.dates.misread(dates):
            break
        settled = guess.spellings | spellings
        text = [name for name in names if name not in settled]
        guess = replace(guess, spellings=settled, text=text, dates=dates, hints={}, trust_points=False)

    if not read.store.starts[-1]:
        raise FaroutError(f"{source.name} has {'no' if source.first_line is None else 'a header but no'} rows.")
    for name, spelling in spellings.items():
        if spelling.mark is None:
            raise ambiguous(source, name, evidence[name])
    left_out = read.seen.left_out(selection, options.date_order)
    if selection.time:
        order = options.date_order or read.seen.day_order.settle()
        check_times(source, " ".join(selection.time), read.seen.bad_times, read.seen.day_order, order)
    for name, own in evidence.items():
        if name not in spellings or not own.numbers:
            skipped[name] = "no values" if name in spellings else own.why_text
    contents = _assemble(read, {name: own for name, own in spellings.items() if name not in skipped}, skipped)
    if selection.by_key:
        check_labels(source, contents.label_names[selection.by_key])
    contents.leave_out(left_out, selection)
    if selection.finds_text:
        # The first rows took these for text.
        contents.left_out |= {
            key: NUMBER for key in selection.more if str(key) in contents.marks and key not in selection.aside
        }
    contents.unreadable |= read.seen.unreadable(without(selection, contents.left_out))
    contents.file_mark = options.decimal or file_mark(evidence)
    if read.seen.bad_times.words.count:
        contents.unreadable[" ".join(selection.time)] = read.seen.bad_times.words
    return contents


def _as_matrix(source: Source, selection: Selection) -> MatrixPart | None:
    """A table that is one array of numbers needs no reading."""
    if not isinstance(source, Frame) or source.matrix is None or not source.rows:
        return None
    if selection.keys or selection.origins:
        return None
    if source.matrix.dtype.kind != "f" and any(find_origin(column, column) for column in source.matrix.T):
        return None
    return MatrixPart(source.rows, source.matrix, {name: place for place, name in enumerate(source.names)})


def _assemble(read: Pass, spellings: dict[str, Spelling], skipped: dict[str, str]) -> Contents:
    codes: dict[Key, list[Ints]] = {
        key: [read.seen.codes_of(key, piece.seen) for piece in read.pieces] for key in read.seen.names
    }
    evidence = {name: read.evidence[name] for name in spellings}
    origins = {name: own.origin for name, own in spellings.items() if own.origin}
    return Contents(
        Store(read.store.parts, codes),
        read.store.starts[-1],
        {name: own.mark or "." for name, own in spellings.items()},
        skipped,
        [piece.piece for piece in read.pieces],
        read.lines,
        read.seen.label_names,
        unreadable={name: own.words for name, own in evidence.items() if own.words.count},
        foreign={name: own.foreign for name, own in evidence.items() if own.foreign.count},
        fractions={name for name, own in spellings.items() if own.units.percent_as_fraction},
        origins=origins,
        units={name: own.unit for name, own in spellings.items() if own.unit},
        notes=_notes_on_lines(read) + _notes_on_columns(spellings),
    )


def _notes_on_lines(read: Pass) -> list[str]:
    notes = []
    for lines, what in ((read.totals, "totals row"), (read.repeated_headers, "repeated header")):
        places = listing((f"{line:,}" for line in lines), 10)
        if len(lines) == 1:
            notes.append(f"Line {places} is a {what}: {LEFT_ALONE}.")
        elif lines:
            notes.append(f"Lines {places} are {what}s: {LEFT_ALONE}.")
    if read.next_table is not None:
        notes.append(other_table_note(read.next_table))
    return notes


def _notes_on_columns(spellings: dict[str, Spelling]) -> list[str]:
    notes = []
    if footnoted := [name for name, own in spellings.items() if own.units.has_footnotes]:
        notes.append(f"Letters and marks after numbers were read as footnotes in {listing(footnoted)}.")
    for name, spelling in spellings.items():
        if spelling.units.percent_as_fraction:
            notes.append(f"{name} mixes fractions and percentages, so 45% was read as 0.45.")
        if spelling.origin:
            notes.append(
                f"{name} has more digits than a float holds, so its limits, reasons and plots count from "
                f"{spelling.origin:,}."
            )
    return notes
