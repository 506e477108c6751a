"""What the label of a row says about whether it sums up other rows."""

import re
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import polars as pl

from farout._arrays import Array, Ints

# Totals and statistics under a table take up at most this many rows.
FOOT_ROWS = 12

# One of these is in every label that can matter above the foot. They are far quicker to search for than the patterns.
_STEMS = ["total", "sum", "gesamt", "ergebnis", "totaal", "somme", "null"]
_STEMS += ["average", "avg", "mean", "median", "count", "min", "max"]
_TOTAL = (
    r"(?:grand |sub-?|sous-|zwischen|ins)?(?:totals?|sum|summe|gesamt(?:summe|ergebnis)?|ergebnis|totaal|totale|somme)"
)
_STATISTIC = (
    r"average|avg|mean|median|count|minimum|maximum|variance|std?\.? ?(?:dev|err)|std|standard (?:deviation|error)"
)
_MAYBE_STATISTIC = r"min|max|n|s\.?d|rsd|sem?|cv|var|range|mode|iqr|q[13]|[0-9]+%"
_ANY_STATISTIC = re.compile(rf"\W*(?:{_STATISTIC}|{_MAYBE_STATISTIC})(?!\w)", re.IGNORECASE)


class Label(IntEnum):
    NONE = 0
    # An empty cell, or SQL's NULL, in a column of labels.
    EMPTY = 1
    # "Max" or "SD", which may also be a person or a state.
    MAYBE_STATISTIC = 2
    STATISTIC = 3
    # "North total", but also the firm "Total Energies".
    WITH_TOTAL = 4
    TOTAL = 5


_PATTERNS = {
    Label.TOTAL: rf"(?i)^\W*{_TOTAL}\W*$",
    Label.WITH_TOTAL: rf"(?i)^\W*{_TOTAL}\b.{{1,40}}$|^.{{1,60}}\b{_TOTAL}\W*$",
    Label.STATISTIC: rf"(?i)^\W*(?:{_STATISTIC})\b.{{0,4}}$",
    Label.MAYBE_STATISTIC: rf"(?i)^\W*(?:{_MAYBE_STATISTIC})\W*$",
    Label.EMPTY: r"^NULL$",
}


class Candidates(NamedTuple):
    """Ascending rows whose label might be that of a total or a statistic."""

    rows: Ints
    labels: Array

    def called(self, *labels: Label) -> Ints:
        return self.rows[np.isin(self.labels, labels)]


def find_candidates(columns: list[pl.Series], rows: int) -> Candidates:
    labels = np.zeros(rows, np.int8)
    for column in (own for own in columns if own.dtype == pl.String):
        if 0 < column.null_count() <= rows / 3:
            labels = np.maximum(labels, np.where(column.is_null().to_numpy(), Label.EMPTY, Label.NONE))
        hits = column.str.contains_any(_STEMS, ascii_case_insensitive=True).arg_true().to_numpy()
        foot = enumerate(column.tail(FOOT_ROWS).to_list(), max(rows - FOOT_ROWS, 0))
        if in_foot := [row for row, cell in foot if cell and _ANY_STATISTIC.match(cell)]:
            hits = np.union1d(hits, in_foot)
        if len(hits):
            text = column.gather(hits)
            matches = [text.str.contains(pattern).to_numpy() for pattern in _PATTERNS.values()]
            labels[hits] = np.maximum(labels[hits], np.select(matches, list(_PATTERNS)))
    places = np.flatnonzero(labels)
    return Candidates(places, labels[places])
