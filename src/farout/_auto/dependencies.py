"""A label that breaks a dependency which the other rows keep, as a city fixes its state."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from farout._arrays import Array, Ints, places_by_key
from farout._auto.broken_pairs import most_involved
from farout._auto.label_tables import LabelTables, places_among
from farout._batch import Batch, Key, LabelColumn
from farout._checks.base import Check, ColumnRule
from farout._findings.findings import Explained, Findings, Judged, Kind
from farout._io.cells.keys import NO_KEY
from farout._wording import exact, listing


class _Break(NamedTuple):
    """One row's break of one dependency."""

    # Places in `given`.
    source: int
    target: int
    # The row's entry in the arrays of the check.
    entry: int
    # In a panel, the entry of the key that lacks this very row; otherwise None.
    short: int | None


@dataclass(frozen=True, kw_only=True)
class Dependencies(Check):
    """`given` holds the columns in its dependencies: labels, and whole numbers that fix a label.

    A column's value is its number, or its label's place in `labels`.
    """

    # For each of `given`: the labels that it had in fitting, or else what its numbers count from.
    labels: list[list[str]]
    origins: list[int]
    # For each dependency: the places in `given` of its source and its target, and where its entries start.
    pairs: Array
    starts: Array
    # For each dependency: the number of rows that nearly every key has, as in a panel, or else 0.
    full: Array
    # For each entry: a value of the source (ascending), the target's usual value there, and how many rows have that.
    keys: Array
    usual: Array
    rows: Array
    # Ascending, the exceptions that are too frequent to be slips, each as `exception_number` gives it.
    exceptions: Array

    @cached_property
    def _tables(self) -> LabelTables:
        return LabelTables()

    @cached_property
    def _short_keys(self) -> dict[tuple[int, int], int]:
        """By dependency and usual label, the entry of the only key that is one row short."""
        numbers = np.repeat(np.arange(len(self.pairs)), np.diff(self.starts))
        entries = defaultdict(list)
        for entry in np.flatnonzero(self.rows == self.full[numbers] - 1).tolist():
            entries[int(numbers[entry]), int(self.usual[entry])].append(entry)
        return {key: own[0] for key, own in entries.items() if len(own) == 1}

    def _name(self, column: int) -> str:
        return str(self.given[column])

    def _look_up(self, column: int, names: list[str]) -> Array:
        known = self.labels[column]
        return np.where(
            np.array(names, object) == NO_KEY, np.nan, np.nan_to_num(places_among(known, names), nan=len(known))
        )

    def _values(self, batch: Batch, column: int) -> Array:
        """NaN where a cell is missing. A label that fitting never saw is one past those that it did."""
        key = self.given[column]
        if isinstance(key, LabelColumn) and key in batch.labels:
            return self._tables.of_rows(column, batch.labels[key], partial(self._look_up, column))
        return batch.numbers((key,))[0] if isinstance(key, str) and key in batch.names else np.full(len(batch), np.nan)

    def _breaks(self, batch: Batch) -> dict[int, list[_Break]]:
        values = [self._values(batch, column) for column in range(len(self.given))]
        broken = defaultdict(list)
        for number, (source, target) in enumerate(self.pairs.tolist()):
            start, stop = self.starts[number : number + 2]
            entry = start + np.searchsorted(self.keys[start : stop - 1], values[source])
            differs = (self.keys[entry] == values[source]) & (np.abs(values[target] - self.usual[entry]) > 0)
            rows = np.flatnonzero(differs)
            rows = rows[~np.isin(exception_number(entry[rows], values[target][rows]), self.exceptions)]
            for row, own in zip(rows.tolist(), entry[rows].tolist(), strict=True):
                is_extra = self.rows[own] == self.full[number]
                short = self._short_keys.get((number, int(values[target][row]))) if is_extra else None
                broken[row].append(_Break(source, target, own, short))
        return broken

    def _verdicts(self, batch: Batch) -> Iterator[tuple[int, int, list[_Break]]]:
        """Each row that breaks a dependency, the column to blame, and its breaks with the best attested first."""
        for row, breaks in self._breaks(batch).items():
            breaks.sort(key=lambda own: -self.rows[own.entry])
            # Of a source and its target, doubt the target: it has an expected value.
            suspicion = {own.target: float(self.rows[own.entry]) for own in reversed(breaks)}
            # But where this key has a row too many, and one that would fit has a row too few, the key is wrong.
            suspicion |= {own.source: np.inf for own in breaks if own.short is not None}
            blamed = most_involved([own[:2] for own in breaks], suspicion)
            yield row, blamed, [own for own in breaks if blamed in own[:2]]

    def _shown_in(self, blamed: int, breaks: list[_Break]) -> int:
        """A column that it does not judge, such as the group, has its finding on a label that it should fix."""
        name = self._name(blamed)
        return self.judges.index(name if name in self.judges else self._name(breaks[0].target))

    def judge(self, batch: Batch) -> Judged:
        found = [
            (row, self._shown_in(blamed, own), self.rows[own[0].entry]) for row, blamed, own in self._verdicts(batch)
        ]
        rows, columns, agreeing = np.array(found, np.int64).reshape(-1, 3).T
        findings = Findings.of_texts(rows, columns, Kind.LABEL, 1 + np.log10(agreeing) / 2)
        values = findings.value.copy()
        for column, places in places_by_key(columns):
            if (name := self.judges[column]) in batch.names:
                values[places] = batch.numbers((name,))[0, rows[places]]
        return Judged(replace(findings, value=values))

    def _text(self, column: int, value: float) -> str:
        if isinstance(self.given[column], LabelColumn):
            return self.labels[column][int(value)]
        return str(int(value) + self.origins[column]) if value % 1 == 0 else exact(value)

    def _key(self, source: int, entry: int) -> str:
        return f"{self._name(source)} = {self._text(source, self.keys[entry])}"

    def _words(self, blamed: int, breaks: list[_Break]) -> tuple[str, str, str | None]:
        """The reason, what the cell was judged against, and the expected label if there is one."""
        for source, target, entry, _ in breaks:
            if target == blamed:
                given, usual = self._key(source, entry), self._text(target, self.usual[entry])
                return f"{self.rows[entry]:,} rows with {given} have {usual}", given, usual
        key, name = self._key(blamed, breaks[0].entry), self._name(blamed)
        others = [self._name(own.target) for own in breaks]
        reason = f"the other rows with {key} have another {listing(others, 4)}"
        short = next((own.short for own in breaks if own.short is not None), None)
        if short is not None:
            reason += f", and {self._key(blamed, short)} is one row short"
        if name not in self.judges:
            return f"{reason}: a wrong {name}?", key, None
        if short is None or not isinstance(self.given[blamed], LabelColumn):
            return reason, ", ".join(others), None
        return reason, ", ".join(others), self._text(blamed, self.keys[short])

    def explain(self, batch: Batch, findings: Findings) -> Explained:
        reasons, given, expected, causes = np.full((4, len(findings)), None, object)
        for row, blamed, breaks in self._verdicts(batch):
            reasons[row], given[row], expected[row] = self._words(blamed, breaks)
            causes[row] = expected[row] and f"{expected[row]} is usual for {given[row]}"
        return Explained(findings, reasons, given, expected, causes)

    def _sources(self, name: str) -> list[str]:
        return [self._name(source) for source, target in self.pairs.tolist() if self._name(target) == name]

    def rules(self) -> list[ColumnRule]:
        return [ColumnRule(np.nan, rule="in keeping with the row's other labels", shape="labels")] * len(self.judges)

    def remark_on_column(self, column: int) -> str:
        sources = self._sources(self.judges[column])
        return f"It follows from {listing(sources, 4)}, and a row that breaks this is flagged." if sources else ""

    def context(self, absent: frozenset[Key]) -> list[str]:
        best: dict[Key, Key] = {}
        for source, target in self.pairs.tolist():
            if absent.isdisjoint([self.given[source], self.given[target]]):
                best.setdefault(self.given[target], self.given[source])
        return [f"{target} given {source}" for target, source in best.items()]

    @property
    def holds_labels(self) -> bool:
        return True

    def validate(self) -> None:
        if not len(self.labels) == len(self.origins) == len(self.given) or not len(self.starts) - 1 == len(
            self.pairs
        ) == len(self.full):
            raise ValueError("its dependencies do not match its columns")
        if not len(self.keys) == len(self.usual) == len(self.rows) == self.starts[-1]:
            raise ValueError("its dependencies differ in length")
        if not all(isinstance(label, str) for own in self.labels for label in own):
            raise ValueError("a label is not text")
        for (_, target), start, stop in zip(self.pairs.tolist(), self.starts, self.starts[1:], strict=False):
            if self._name(target) not in self.judges or self.usual[start:stop].max() >= len(self.labels[target]):
                raise ValueError("a dependency expects a label that it does not have")


def exception_number(entries: Ints, labels: Array) -> Ints:
    """One number for an entry and a label of the target."""
    return (entries.astype(np.int64) << 32) + labels.astype(np.int64)
