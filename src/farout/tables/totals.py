"""Spotting rows of totals at the foot of a table."""

import re
from dataclasses import dataclass

import numpy as np

from farout.arrays import Array
from farout.tables.source import Cells
from farout.tables.store import Store

_MOST_ROWS = 6
_TOTAL = re.compile(r"(grand )?(totals?|sum|summe|gesamt|totaal|totale|somme)\b:?(?P<more>.{0,20})", re.IGNORECASE)
_SUMMARY = re.compile(r"(average|avg|mean|median|count|min|max|sub-?total)\b.{0,4}", re.IGNORECASE)


@dataclass(frozen=True)
class Ending:
    """What a piece knows about the table's foot: each column's sum, and the labels of its last rows."""

    sums: dict[str, float]
    labels: list[str]

    @classmethod
    def of(cls, cells: Cells, columns: dict[str, Array], label_columns: list[str]) -> "Ending":
        sums = {name: float(values.sum(dtype=np.float64)) for name, values in columns.items()}
        sums |= {name: float(np.nansum(columns[name])) for name, total in sums.items() if total != total}
        last = zip(*(cells.series(name).tail(_MOST_ROWS).to_list() for name in label_columns), strict=True)
        return cls(sums, [next((c.strip() for c in row if isinstance(c, str) and c.strip()), "") for row in last])


def footer_rows(store: Store, names: list[str], endings: list[Ending]) -> int:
    """How many of the last rows are a totals row and the summary rows around it."""
    rows = store.starts[-1]
    labels = [label for ending in endings for label in ending.labels][-_MOST_ROWS:][2 * (rows <= _MOST_ROWS) :]
    if not labels or not names:
        return 0
    tail = store.read(names, rows - len(labels), rows)
    sums = np.array([[ending.sums[name] for name in names] for ending in endings]).sum(axis=0)
    for place in reversed(range(len(labels))):
        if _SUMMARY.fullmatch(labels[place]) or np.isnan(tail[:, place]).all():
            continue
        start = place
        while start and _SUMMARY.fullmatch(labels[start - 1]):
            start -= 1
        rest = sums - np.nansum(tail[:, start:], axis=1)
        return (
            len(labels) - start
            if _is_total(store, names, tail[:, place], rest, labels[place], rows - len(labels) + start)
            else 0
        )
    return 0


def _is_total(store: Store, names: list[str], row: Array, rest: Array, label: str, above: int) -> bool:
    named = _TOTAL.fullmatch(label)
    adds_up = np.isclose(row, rest, rtol=1e-3 if named else 1e-5, atol=0) & (row != 0) & np.isfinite(row)
    if not named and not (2 * adds_up.sum() > (~np.isnan(row)).sum() and adds_up.sum() * above >= 9):
        return False
    sample = store.take(names, np.unique(np.linspace(0, above - 1, 1_000).astype(np.int64)))
    largest = row > np.fmax.reduce(sample, axis=1, initial=0)
    # A bare "Total" may be out of date, but a firm whose name starts with the word must add up.
    return bool((adds_up | (largest & (not named["more"]))).any() if named else (adds_up & largest).any())
