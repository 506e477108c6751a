"""Spotting rows of totals wherever they stand: by their labels, and by whether they add up."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
import polars as pl

from farout._arrays import Array, Block, Bools, Ints, block_rows, spans
from farout._io.loading.store import Store

_WORDS = ["total", "sum", "gesamt", "ergebnis", "totaal", "somme"]
_TOTAL = (
    r"(?:grand |sub-?|sous-|zwischen|ins)?(?:totals?|sum|summe|gesamt(?:summe|ergebnis)?|ergebnis|totaal|totale|somme)"
)
_SUMMARIES = ["average", "avg", "mean", "median", "count", "min", "max"]

_MOST_COLUMNS = 20
_SAMPLE_ROWS = 1_000
_FOOT_ROWS = 6
# Rows of one kind are totals when this share of them adds up, or is large, in one column.
_MOST = 0.6
# Past this share of the rows, "Total" is a category like any other.
_MOST_TOTALS = 0.45
# A labelled total may be rounded. Any other must be exact, and cover so many cells that chance is ruled out.
_LABELLED_TOLERANCE, _UNLABELLED_TOLERANCE = 1e-3, 1e-5
_LEAST_LABELLED_ROWS, _LEAST_UNLABELLED_CELLS = 3, 9


class Label(IntEnum):
    NONE = 0
    # An empty cell in a column of labels.
    EMPTY = 1
    # "Average" or "Max", which is a total only beside one.
    SUMMARY = 2
    # "North total", but also the firm "Total Energies".
    WITH_TOTAL = 3
    TOTAL = 4


class Candidates(NamedTuple):
    """Ascending rows whose label might be that of a total."""

    rows: Ints
    labels: Array


def find_candidates(columns: list[pl.Series], rows: int) -> Candidates:
    labels = np.zeros(rows, np.int8)
    for column in (own for own in columns if own.dtype == pl.String):
        if 0 < column.null_count() <= rows / 3:
            labels = np.maximum(labels, np.where(column.is_null().to_numpy(), Label.EMPTY, Label.NONE))
        hits = column.str.contains_any(_WORDS + _SUMMARIES, ascii_case_insensitive=True).arg_true().to_numpy()
        if len(hits):
            labels[hits] = np.maximum(labels[hits], _labels(column.gather(hits)))
    places = np.flatnonzero(labels)
    return Candidates(places, labels[places])


def _labels(text: pl.Series) -> Array:
    patterns = {
        Label.TOTAL: rf"(?i)^\W*{_TOTAL}\W*$",
        Label.WITH_TOTAL: rf"(?i)^\W*{_TOTAL}\b.{{1,40}}$|^.{{1,60}}\b{_TOTAL}\W*$",
        Label.SUMMARY: rf"(?i)^\W*(?:{'|'.join(_SUMMARIES)})\b.{{0,4}}$",
    }
    return np.select([text.str.contains(pattern).to_numpy() for pattern in patterns.values()], list(patterns))


def find_totals(store: Store, rows: int, names: list[str], candidates: Candidates) -> Ints:
    """Which of the first `rows` rows are totals, or averages and the like that stand beside them."""
    if not names or rows < 4:
        return np.empty(0, np.int64)
    search = _Search(store, rows, names[:_MOST_COLUMNS], candidates)
    search.labelled()
    search.unlabelled(candidates.rows[candidates.labels == Label.EMPTY])
    search.unlabelled(np.array([search.last]))
    search.unlabelled(np.array([0]))
    found = search.with_summaries(search.totals)
    return found if len(found) < rows else np.empty(0, np.int64)


class _Search:
    def __init__(self, store: Store, rows: int, names: list[str], candidates: Candidates) -> None:
        self.store, self.names, self.candidates, self.rows = store, names, candidates, rows
        self.totals: Ints = np.empty(0, np.int64)
        tail = np.arange(max(self.rows - _FOOT_ROWS, 0), self.rows)
        numberless = tail[np.isnan(store.take(names, tail)).all(axis=0)]
        self.summaries = np.union1d(candidates.rows[candidates.labels == Label.SUMMARY], numberless)
        self.last = int(np.setdiff1d(tail, self.summaries).max(initial=0))

    def with_summaries(self, rows: Ints) -> Ints:
        for _ in range(_FOOT_ROWS if len(rows) else 0):
            rows = np.union1d(rows, np.intersect1d(self.summaries, np.concatenate([rows - 1, rows + 1])))
        return rows

    def _usual(self, rows: Ints, share: float) -> Block:
        """For each column, the size that this share of the other rows stays under."""
        # A run of rows, because rows spread over a table on disk would cost a pass over it.
        start = max(min(int(rows[0]) - _SAMPLE_ROWS // 2, self.rows - _SAMPLE_ROWS), 0)
        others = np.setdiff1d(np.arange(start, min(start + _SAMPLE_ROWS, self.rows)), np.union1d(rows, self.totals))
        if not len(others):
            return np.full((len(self.names), 1), np.inf)
        sizes = np.sort(np.nan_to_num(np.abs(self.store.take(self.names, others))), axis=1)
        return sizes[:, [int(share * (len(others) - 1))]]

    def labelled(self) -> None:
        chosen = self.candidates.labels >= Label.WITH_TOTAL
        rows, labels = self.candidates.rows[chosen], self.candidates.labels[chosen]
        if not 0 < len(rows) <= _MOST_TOTALS * self.rows:
            return
        values = self.store.take(self.names, rows)
        covered = self._rows_added_up(rows, values, _LABELLED_TOLERANCE)
        # A total that is out of date no longer adds up, but is still far larger than a row.
        large = np.abs(values) > 2 * self._usual(rows, 0.95)
        bare, is_total = labels == Label.TOTAL, np.zeros(len(rows), bool)
        for kind in (own for own in (bare, ~bare) if own.any()):
            adding_up = _mostly(covered[:, kind] > 0) & (covered[:, kind].sum(axis=1) >= _LEAST_LABELLED_ROWS)
            # One large row called "Total" is more likely the oil firm.
            columns = adding_up | (_mostly(large[:, kind]) & (kind.sum() > 1))
            if columns.any():
                is_total |= kind & (bare | (covered[columns] > 0).any(axis=0) | large[columns].any(axis=0))
        if bare.sum() == 1:
            is_total |= bare & np.isin(rows, [0, self.last])
        self.totals = rows[is_total]

    def unlabelled(self, rows: Ints) -> None:
        rows = np.setdiff1d(rows, self.totals)
        if not len(rows):
            return
        # Only rows that stand above the others are worth a pass over the table.
        usual = self._usual(rows, 0.75 if len(rows) > 1 else 1.0)
        if not _mostly(np.abs(self.store.take(self.names, rows[:_SAMPLE_ROWS])) > usual).any():
            return
        values = self.store.take(self.names, rows)
        covered = self._rows_added_up(rows, values, _UNLABELLED_TOLERANCE)
        adds_up = 2 * (covered > 1).sum(axis=0) > (~np.isnan(values)).sum(axis=0)
        if _mostly(adds_up) and covered[:, adds_up].sum() >= _LEAST_UNLABELLED_CELLS:
            self.totals = np.union1d(self.totals, rows[adds_up])

    def _rows_added_up(self, rows: Ints, values: Block, tolerance: float) -> Array:
        """For each cell of these rows, how many ordinary rows just above or below it is the sum of, if any."""
        running = self._running_sums(rows)
        here, end = np.arange(1, len(rows) + 1), len(rows) + 1
        # From one of the last few such rows or from the top; to one of the next few or to the foot; or everything.
        stretches = [(np.maximum(here - step, 0), here) for step in (1, 2, 3, end)]
        stretches += [(here, np.minimum(here + step, end)) for step in (1, 2, 3, end)]
        stretches.append((np.zeros_like(here), np.full_like(here, end)))
        covered = np.zeros(values.shape)
        for start, stop in stretches:
            sums = running[:, stop] - running[:, start]
            matches = np.isclose(values, sums[:-1], rtol=tolerance, atol=0) & (values != 0)
            covered = np.maximum(covered, np.where(matches, sums[-1], 0))
        return covered

    def _running_sums(self, rows: Ints) -> Block:
        """Each column's sum over the ordinary rows, and last their count: at the top, at these rows and at the foot."""
        left_out = self.with_summaries(np.union1d(rows, self.totals))
        so_far = np.zeros((len(self.names) + 1, 1))
        found = [so_far]
        for start, stop in spans(0, self.rows, block_rows(len(self.names))):
            numbers = np.nan_to_num(self.store.read(self.names, start, stop), posinf=0, neginf=0)
            block = np.vstack([numbers, np.ones(stop - start)])
            block[:, _within(left_out, start, stop)] = 0
            running = so_far + block.cumsum(axis=1)
            found.append(running[:, _within(rows, start, stop)])
            so_far = running[:, -1:]
        return np.hstack([*found, so_far])


def _within(rows: Ints, start: int, stop: int) -> Ints:
    return rows[np.searchsorted(rows, start) : np.searchsorted(rows, stop)] - start


def _mostly(cells: Bools) -> Bools:
    return cells.mean(axis=-1) >= _MOST
