"""One pass over a source's pieces: their numbers as a guess reads them, and the evidence for or against it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, TypeAlias

import numpy as np

from farout import _progress as progress
from farout._arrays import Array, Ints, places_by_key
from farout._batch import Key
from farout._io.cells.meaning import Evidence, read_columns
from farout._io.layout.labels import Candidates, find_candidates
from farout._io.layout.leaving_out import Thinned, find_headers
from farout._io.layout.totals import find_totals
from farout._io.loading.guessing import Guess, glimpse
from farout._io.loading.labels_and_dates import Seen, read_labels_and_dates
from farout._io.loading.store import DiskPart, MemoryPart, Part, Store
from farout._io.scratch import new_path
from farout._io.source import Piece, Source

Mapper: TypeAlias = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]


@dataclass(frozen=True)
class Lines:
    """The lines of a piece's rows, stored only where they are not one after another."""

    first: int
    offsets: Array | None

    def at(self, rows: Ints) -> Ints:
        return self.first + (rows if self.offsets is None else self.offsets[rows])


@dataclass
class LoadedPiece:
    piece: Piece
    part: Part
    evidence: dict[str, Evidence]
    offsets: Array | None
    line_count: int
    next_table: int | None
    seen: Seen
    candidates: Candidates


@dataclass
class Pass:
    pieces: list[LoadedPiece]
    first_line: int | None
    # The lines of what was left out.
    totals: list[int] = field(default_factory=list)
    repeated_headers: list[int] = field(default_factory=list)
    next_table: int | None = None

    @cached_property
    def store(self) -> Store:
        return Store([own.part for own in self.pieces])

    @cached_property
    def evidence(self) -> dict[str, Evidence]:
        evidence = {name: Evidence() for name in self.pieces[0].evidence}
        for piece, start in zip(self.pieces, self.store.starts, strict=False):
            for name, own in piece.evidence.items():
                evidence[name].add(own, start)
        return evidence

    @cached_property
    def seen(self) -> Seen:
        return Seen.merged(zip((piece.seen for piece in self.pieces), self.store.starts, strict=False))

    @cached_property
    def lines(self) -> list[Lines]:
        """For each piece; none where rows have no lines."""
        if self.first_line is None:
            return []
        found, line = [], self.first_line
        for piece in self.pieces:
            found.append(Lines(line, piece.offsets))
            line += piece.line_count
        return found


def by_piece(store: Store, rows: Ints) -> Iterator[tuple[int, Ints, Ints]]:
    """Each piece that holds some of these rows, which of them, and their positions in it."""
    for piece, which in places_by_key(np.searchsorted(store.starts, rows, side="right") - 1):
        yield piece, which, rows[which] - store.starts[piece]


def lines_of(store: Store, lines: list[Lines], rows: Ints) -> Ints:
    found = np.empty(len(rows), np.int64)
    for piece, which, inside in by_piece(store, rows):
        found[which] = lines[piece].at(inside)
    return found


def _load_piece(guess: Guess, piece: Piece) -> LoadedPiece:
    cells, chosen = piece.cells(guess.hints), guess.selection
    read = read_columns(
        {name: cells.column(name) for name in guess.spellings},
        chosen.missing_words,
        guess.trust_points,
        from_text=cells.lines is not None,
    )
    columns: dict[Key, Array] = {name: spelling.values(read[name]) for name, spelling in guess.spellings.items()}
    read |= read_columns({name: glimpse(cells, name) for name in guess.text}, chosen.missing_words, True)
    candidates, offsets = find_candidates([], 0), None
    if cells.lines is not None and cells.rows:
        labels = dict.fromkeys([*guess.label_columns, *guess.text[:3]])
        candidates = find_candidates([cells.series(name) for name in labels], cells.rows)
        offsets = None if cells.lines[-1] == cells.rows - 1 else cells.lines.astype(np.int32)
    others, seen = read_labels_and_dates(cells.series, chosen, guess.dates)
    part = MemoryPart(cells.rows, {**columns, **others})
    kept = DiskPart.write(new_path(guess.spill), part) if guess.spill else part
    evidence = {name: column.evidence for name, column in read.items()}
    return LoadedPiece(piece, kept, evidence, offsets, cells.line_count, cells.next_table, seen, candidates)


def read_pieces(source: Source, guess: Guess, mapper: Mapper) -> Pass:
    progress.stage("reading")
    load, pieces = partial(_load_piece, guess), []
    for piece in progress.tracked(mapper(load, source.pieces()), source.size // source.piece_bytes + 1):
        pieces.append(piece)
        if piece.next_table is not None:
            break
    whole = Pass(pieces, source.first_line)
    if not whole.lines:
        return whole
    if (next_table := pieces[-1].next_table) is not None:
        whole.next_table = whole.lines[-1].first + next_table
    return _only_rows(whole, list(guess.spellings), partial(mapper, load))


def _only_rows(whole: Pass, names: list[str], load: Callable[[list[Piece]], Iterator[LoadedPiece]]) -> Pass:
    """People write more than rows into a file. The pieces that hold anything else are read again without it."""
    store, evidence = whole.store, whole.evidence
    numeric = {name: evidence[name] for name in names if evidence[name].numbers > evidence[name].words.count}
    repeats, next_table = find_headers(store, numeric)
    stop = store.starts[-1] if next_table is None else next_table
    rows = np.concatenate([own.candidates.rows + start for own, start in zip(whole.pieces, store.starts, strict=False)])
    labels = np.concatenate([own.candidates.labels for own in whole.pieces])
    totals = find_totals(store, stop, list(numeric), Candidates(rows[rows < stop], labels[rows < stop]))
    left_out = np.union1d(np.concatenate([repeats, totals]), np.arange(stop, store.starts[-1]))
    if not len(left_out):
        return whole

    thinned: dict[int, Piece] = {}
    for place, _, inside in by_piece(store, left_out):
        records = np.arange(store.starts[place], min(store.starts[place + 1], stop)) - store.starts[place]
        thinned[place] = Thinned(whole.pieces[place].piece, np.setdiff1d(records, inside), len(records))
    again = dict(zip(thinned, load(list(thinned.values())), strict=True))

    def lines(rows: Ints) -> list[int]:
        return lines_of(store, whole.lines, rows).tolist()

    return Pass(
        [again.get(place, piece) for place, piece in enumerate(whole.pieces)],
        whole.first_line,
        lines(totals),
        lines(repeats),
        whole.next_table if next_table is None else lines(np.array([next_table]))[0],
    )
