"""A rare label that is one slip from a common one."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from farout import _tuning as tuning
from farout._arrays import Ints
from farout._auto.label_tables import LabelTables
from farout._auto.spelling import Lexicon, Slip, folded, slip_between
from farout._batch import Batch, LabelColumn
from farout._checks.base import Check, ColumnRule
from farout._findings.findings import Explained, Findings, Judged, Kind
from farout._io.cells.keys import NO_KEY


@dataclass(frozen=True, kw_only=True)
class Misspellings(Check):
    """`given` holds the key of each column that it judges, and each list below has an entry for each column."""

    # The labels that another can be a slip for, most frequent first, and how many rows have each.
    common: list[list[str]]
    rows: list[list[int]]
    # The labels that are near one of those, but too frequent for a slip.
    accepted: list[list[str]]
    # The loosest kind of `Slip` that counts.
    loosest: list[int]

    @cached_property
    def _tables(self) -> LabelTables:
        return LabelTables()

    def _look_up(self, column: int, names: list[str]) -> Ints:
        fine = {*self.common[column], *self.accepted[column], NO_KEY}
        meant = np.full(len(names), -1)
        if others := [place for place, name in enumerate(names) if name not in fine]:
            lexicon, loosest = Lexicon(self.common[column]), Slip(self.loosest[column])
            for place in others:
                if near := lexicon.nearest(names[place], loosest):
                    meant[place] = near[0]
        return meant

    def _meant(self, batch: Batch, column: int) -> Ints:
        """For each row, the place of the common label that it misspells, or -1."""
        if (labels := batch.labels.get(LabelColumn((self.judges[column],)))) is None:
            return np.full(len(batch), -1)
        return self._tables.of_rows(column, labels, partial(self._look_up, column))

    def judge(self, batch: Batch) -> Judged:
        parts = []
        for column in range(len(self.judges)):
            meant = self._meant(batch, column)
            if len(rows := np.flatnonzero(meant >= 0)):
                scores = 1 + np.log10(np.array(self.rows[column])[meant[rows]])
                parts.append(Findings.of_texts(rows, np.full(len(rows), column), Kind.LABEL, scores))
        return Judged(Findings.join(parts))

    def explain(self, batch: Batch, findings: Findings) -> Explained:
        reasons, expected, causes = np.empty((3, len(findings)), object)
        for column in np.unique(findings.column).tolist():
            meant, labels = self._meant(batch, column), batch.labels[LabelColumn((self.judges[column],))]
            for row in np.flatnonzero(findings.column == column).tolist():
                common, rows = self.common[column][meant[row]], self.rows[column][meant[row]]
                reasons[row] = f"{_difference(labels.names[labels.codes[row]], common)} a label that {rows:,} rows have"
                expected[row], causes[row] = common, f"misspelling of {common}"
        return Explained(findings, reasons, expected_text=expected, causes=causes)

    def rules(self) -> list[ColumnRule]:
        return [ColumnRule(np.nan, rule="no rare misspelling of a common label", shape="labels")] * len(self.judges)

    @property
    def holds_labels(self) -> bool:
        return True

    def validate(self) -> None:
        lists = (self.common, self.rows, self.accepted, self.loosest, self.given)
        if any(len(own) != len(self.judges) for own in lists) or list(map(len, self.common)) != list(
            map(len, self.rows)
        ):
            raise ValueError("its lists of labels differ in length")
        if not all(isinstance(label, str) for own in (*self.common, *self.accepted) for label in own):
            raise ValueError("a label is not text")
        if not all(type(rows) is int and rows > 0 for own in self.rows for rows in own):
            raise ValueError("a label has no count")


def _difference(label: str, common: str) -> str:
    if label.casefold() == common.casefold():
        return "differs only in case from"
    if slip_between(label, common) == Slip.FORM:
        return "differs only in spacing or accents from"
    is_swap = sorted(label.lower()) == sorted(common.lower())
    return "two swapped letters from" if is_swap else "one letter from"


class _Vocabulary(NamedTuple):
    common: list[str]
    rows: list[int]
    accepted: list[str]
    loosest: int


def fit_misspellings(counts: Mapping[LabelColumn, tuple[list[str], Ints]]) -> Misspellings | None:
    """Given each column's labels, and how many rows have each."""
    found = {key: own for key, (names, rows) in counts.items() if (own := _vocabulary(names, rows))}
    if not found:
        return None
    common, rows, accepted, loosest = map(list, zip(*found.values(), strict=True))
    judges, given = tuple(map(str, found)), tuple(found)
    return Misspellings(judges=judges, given=given, common=common, rows=rows, accepted=accepted, loosest=loosest)


def _vocabulary(names: list[str], counts: Ints) -> _Vocabulary | None:
    order = np.argsort(-counts, kind="stable").tolist()
    rows = {names[place]: int(counts[place]) for place in order if counts[place] and names[place] != NO_KEY}
    frequent = [name for name, own in rows.items() if own >= tuning.RARE_RATIO and sum(map(str.isalpha, name)) > 1]
    if not (frequent := frequent[: tuning.MOST_COMMON_LABELS]):
        return None
    lexicon = Lexicon(frequent)
    near = {name: found for name in rows if (found := lexicon.nearest(name, Slip.LETTER))}

    def is_rare(name: str, beside: int) -> bool:
        return tuning.RARE_RATIO * rows[name] ** 2 <= rows[frequent[beside]]

    is_slip = {name for name, (place, _) in near.items() if is_rare(name, place)}
    common = [name for name in frequent if name not in is_slip]
    crowded = sum(name in near and near[name][1] != Slip.FORM for name in common)
    others = sum(own < tuning.RARE_RATIO and name not in is_slip for name, own in rows.items())
    loosest = Slip.LETTER
    if crowded >= max(tuning.CROWDED_LABELS, tuning.CROWDED_SHARE * len(common)):
        loosest = Slip.FORM
    elif others >= max(tuning.OPEN_LIST_LABELS, tuning.OPEN_LIST_SHARE * len(rows)):
        loosest = Slip.FINGERS
    if len({folded(name) for name in common}) < len(common):
        # Case has a meaning here, as in the genotypes AA and Aa, so a short label may well have one more form.
        common = [name for name in common if len(name) > tuning.CODE_LETTERS]
    accepted = sorted(near.keys() - is_slip - set(common))
    return _Vocabulary(common, [rows[name] for name in common], accepted, int(loosest)) if common else None
