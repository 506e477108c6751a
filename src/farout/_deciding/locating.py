"""Finding the cells that decisions mean. A key is looked for among the findings, and then in the whole table."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
import polars as pl

from farout._arrays import Ints, spans
from farout._deciding.entries import Entries, Entry
from farout._findings.findings import Findings, Kind
from farout._io.finding_keys import WHOLE_ROW, column_part
from farout._io.table import Table

_ROWS_AT_ONCE = 500_000
# A row and a column.
Cell = tuple[int, str]


class Located(NamedTuple):
    entry: Entry
    row: int
    column: str
    # Its place among the findings, or -1 for a cell that this scan does not flag.
    finding: int


class Matches(NamedTuple):
    located: list[Located]
    # Those that name no cell of this table for sure. A `keep` for a row that is simply not here is absent instead.
    stale: list[Entry]
    absent: list[Entry]


def locate(decisions: Entries, table: Table, findings: Findings, names: list[str]) -> Matches:
    """`names` are the columns by their places in the findings."""
    columns = np.array([*names, WHOLE_ROW], object)[np.where(findings.kind == Kind.ROW, -1, findings.column)]
    cells = _cells_by_key(table, findings.row, columns.tolist())
    numbers = {cell: place for place, cell in enumerate(zip(findings.row.tolist(), columns.tolist(), strict=True))}
    flagged_places = {key.rpartition("-")[0] for key in cells}
    # The scan behind the decisions may have had other options, or fewer rows.
    if lost := {entry.key for entry in decisions.entries} - cells.keys():
        wanted = {entry.key for entry in decisions.entries if entry.key in lost and entry.word != "keep"}
        # Ids may repeat, so with those a cell that is not flagged could be a sound twin of the one that was meant.
        rows, own = _holding(table, set() if table.selection.id else wanted)
        rows, own = np.append(rows, findings.row), own + columns.tolist()
        # It may also have named an id that this scan does not.
        for row_columns in [
            table.keys.row_columns,
            table.keys.all_columns,
            *([name] for name in table.keys.all_columns),
        ]:
            endings = {key[-11:] for key in lost - cells.keys()}
            rows, own = _ending_in(table, rows, own, endings)
            cells = {
                key: found for key, found in _cells_by_key(table, rows, own, row_columns).items() if key in lost
            } | cells

    by_key, matches = defaultdict(list), Matches([], [], [])
    for entry in decisions.entries:
        by_key[entry.key].append(entry)
    for key, entries in by_key.items():
        shared = _shared_out(decisions, entries, sorted(cells[key])) if key in cells else []
        matches.located.extend(Located(entry, *cell, numbers.get(cell, -1)) for entry, cell in shared)
        for entry in () if shared else entries:
            is_absent = entry.word == "keep" and key.rpartition("-")[0] not in flagged_places
            (matches.absent if is_absent else matches.stale).append(entry)
    return matches


def _cells_by_key(
    table: Table, rows: Ints, columns: list[str], row_columns: list[str] | None = None
) -> dict[str, set[Cell]]:
    found = defaultdict(set)
    keys = table.keys_of(rows, pl.Series(columns, dtype=pl.String), row_columns)
    for key, row, column in zip(keys, rows.tolist(), columns, strict=True):
        found[key].add((row, column))
    return dict(found)


def _ending_in(table: Table, rows: Ints, columns: list[str], endings: set[str]) -> tuple[Ints, list[str]]:
    """The cells whose column and value are those of some key."""
    if not endings:
        return rows[:0], []
    keys = table.keys_of(rows, pl.Series(columns, dtype=pl.String))
    kept = np.flatnonzero(keys.str.tail(11).is_in(list(endings)).to_numpy())
    return rows[kept], [columns[at] for at in kept.tolist()]


def _holding(table: Table, keys: set[str]) -> tuple[Ints, list[str]]:
    """The row and column of each cell, flagged or not, that has the column and the value of one of these keys."""
    values = defaultdict(list)
    for key in keys:
        _, column, value = key.split("-")
        values[column].append(int(value, 16))
    rows, columns = [np.empty(0, np.int64)], []
    for name in (name for name in [*table.source.names, WHOLE_ROW] if column_part(name) in values):
        for start, stop in spans(0, table.rows, _ROWS_AT_ONCE):
            cells = table.texts(np.arange(start, stop), table.keys.all_columns if name == WHOLE_ROW else [name])
            rows.append(start + np.flatnonzero(np.isin(table.keys.cell_parts(name, cells), values[column_part(name)])))
            columns += [name] * len(rows[-1])
    return np.concatenate(rows), columns


def _shared_out(decisions: Entries, entries: list[Entry], cells: list[Cell]) -> list[tuple[Entry, Cell]]:
    """Rows that are alike share a key. A decision must never reach one of them that it did not mean."""
    listed, rows = decisions.listed[entries[0].key], {row for row, _ in cells}
    if all(row in rows for row in listed) or len(cells) == len(listed) == 1:
        own = [[entry for entry in entries if entry.row == row or len(cells) == 1] for row, _ in cells]
    elif len(entries) == len(listed) and len({entry[1:3] for entry in entries}) == 1:
        own = [entries] * len(cells) if len(cells) <= len(entries) or entries[0].word == "keep" else []
    else:
        own = []
    for first, *others in filter(None, own):
        for other in (other for other in others if other[1:3] != first[1:3]):
            raise decisions.error(other, f"It decides otherwise than {first.place} on the same finding.")
    return [(chosen[0], cell) for chosen, cell in zip(own, cells, strict=False) if chosen]
