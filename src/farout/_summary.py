"""All that the views know of a scan: its facts, and the details that they can ask for."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from farout._arrays import Floats, Ints
from farout._batch import Batch, Key, LabelColumn
from farout._checks.base import Check, ColumnRule, without_codes
from farout._cleaning.cleaning import STRUCTURE_SHARE, Cleaning
from farout._cleaning.effects import Statistics
from farout._cleaning.planning import NO_VERDICTS, Verdicts
from farout._findings.findings import Findings, Kind, Remark
from farout._findings.grouping import Alike
from farout._gate.problems import Problem
from farout._gate.watching import problems_of
from farout._io.cells.numbers import looks_numeric
from farout._io.output.staging import Target
from farout._io.source import TEXT
from farout._scanning.checklist import Checks, rules_of
from farout._scanning.options import column_names
from farout._scanning.scan import MOST_HELD, Scan
from farout._scanning.tracing import Trace, events, traces
from farout._schema import Code, Role
from farout._stats.data import Data
from farout._wording import listing, percent, spoken

_SHOWN_REMARKS = 3


class CodeCount(NamedTuple):
    column: str
    code: Code
    cells: int


class RowAccount(NamedTuple):
    """How one row was judged."""

    group: str | None
    score: float
    cut_off: float
    # False for a row before `since`.
    is_reported: bool
    findings: pl.DataFrame
    # By column: its rule in the row's group, its number, and what each check says in its favour.
    rules: dict[str, ColumnRule]
    values: dict[str, float]
    remarks: dict[str, list[str]]


@dataclass(frozen=True)
class Summary:
    name: str
    path: Target | None
    # How the file was read; empty for a frame.
    reading: str
    method: str
    options: dict[str, Any]
    rows: int
    # Where findings are reported only from some time on: that time. The rows that are reported on.
    since: str
    where: str
    reported_rows: int
    flagged_rows: int
    findings: int
    # Those that the user kept, which are not among them.
    kept: int
    # As in Scan.
    decided: tuple[tuple[str, int | None, str, str], ...]
    by: str
    groups: list[str]
    time: tuple[str, ...]
    # For each of the table's columns: how it was judged or why not, and how many of its cells are findings.
    rules: dict[str, ColumnRule]
    flagged_cells: dict[str, int]
    codes: list[CodeCount]
    notes: list[str]
    # What cells were judged against, such as "price within product".
    context: list[str]
    # The columns in which even ten times a typical value would pass.
    weak: list[str]
    details: "Details"

    @classmethod
    def of(cls, scan: Scan) -> "Summary":
        table, schema, counts = scan.table, scan.schema, scan.counts
        judged = rules_of(scan.checklist.checks)
        if scan.checklist.groups:
            judged = {name: ColumnRule(rule.expected, rule="set for each group") for name, rule in judged.items()}
        lacking = {str(key) for key in scan.checklist.absent} - set(schema.checked)
        judged = {name: rule for name, rule in judged.items() if name not in lacking}
        # An identifier can be blamed for a broken dependency, but is not checked as a number.
        judged = {
            name: rule
            for name, rule in judged.items()
            if schema.columns[name].role != Role.ID or name in schema.checked
        }
        if rule_check := scan.checklist.rule_check:
            adjusted = {name: rule_check.adjusted(name, judged.get(name)) for name in [*judged, *rule_check.judges]}
            judged = {name: rule for name, rule in adjusted.items() if rule}
        skipped = table.contents.skipped | {name: own.skipped for name, own in schema.columns.items() if own.skipped}
        skipped |= {str(key): why for key, why in table.contents.left_out.items() if scan.by_model}
        skipped |= scan.checklist.stated.unchecked
        used = {str(key) for check in scan.checklist.checks for key in check.given} - {str(schema.by), str(schema.time)}
        skipped |= {name: f"{why}, used only as context" for name, why in skipped.items() if name in used}
        rules = {
            name: judged.get(name) or ColumnRule(np.nan, skipped=spoken(skipped.get(name, "not in the model")))
            for name in table.source.names
        }
        codes = [
            CodeCount(name, Code(code.value + schema.columns[name].origin, code.certain, code.top), cells)
            for (name, code), cells in zip(schema.codes, counts.by_code.tolist(), strict=True)
            if cells
        ]
        groups = table.contents.label_names[schema.by] if schema.by else []
        return cls(
            name=table.source.name,
            path=table.path,
            reading=spoken(table.reading()),
            method=scan.method,
            options=scan.options,
            rows=table.rows,
            since=scan.checklist.since.text if scan.checklist.since else "",
            where=scan.checklist.where.sql if scan.checklist.where else "",
            reported_rows=counts.rows,
            flagged_rows=counts.flagged_rows,
            findings=counts.findings,
            kept=scan.kept,
            decided=scan.decided,
            by=str(schema.by or ""),
            groups=groups,
            time=scan.checklist.order.time.columns if scan.checklist.order else (),
            rules=rules,
            flagged_cells=dict.fromkeys(rules, 0) | dict(zip(schema.names, counts.by_column.tolist(), strict=True)),
            codes=codes,
            notes=list(map(spoken, _notes(scan, groups) + _read_as_labels(scan, judged))),
            context=_context(scan),
            weak=[name for check in scan.checklist.checks for name in check.weak_columns()],
            details=Details(scan),
        )

    @property
    def share(self) -> float:
        return self.flagged_rows / self.reported_rows

    @cached_property
    def time_is_a_number(self) -> bool:
        cells = self.details.texts(np.arange(min(self.rows, 20)), list(self.time)).to_series().drop_nulls()
        return len(self.time) == 1 and any(map(looks_numeric, cells))

    @property
    def scope(self) -> str:
        """Words to follow "rows", where not all are reported on."""
        return (f" where {self.where}" if self.where else "") + (f" since {self.since}" if self.since else "")

    @cached_property
    def problems(self) -> list[Problem]:
        return self.details.problems()

    @cached_property
    def checked(self) -> list[str]:
        return [name for name, rule in self.rules.items() if not rule.skipped]


def _notes(scan: Scan, groups: list[str]) -> list[str]:
    checklist, share = scan.checklist, scan.counts.flagged_rows / scan.table.rows
    # A letter in an invoice number is no misreading.
    identifiers = {name for name, column in scan.schema.columns.items() if column.role == Role.ID}
    notes = scan.table.notes(but_for=identifiers) + checklist.notes + _series_notes(scan.scanner.remarks)
    notes += scan.notes
    if scan.by_model and checklist.checks:
        known = {*checklist.groups, *checklist.small_groups}
        if known and (unseen := [group for group in groups if group not in known]):
            notes.append(f"Groups that the model never saw fell back to its whole table: {listing(unseen)}.")
    if scan.table.source.headerless and 0 in scan.held.row[:1]:
        notes.append(
            "The first row is flagged and no header was found. If that row names the columns, pass `--header 1`."
        )
    if share >= STRUCTURE_SHARE and scan.counts.flagged_rows > 1:
        notes.append(
            f"{percent(share)} of the rows are flagged: that is probably structure rather than noise. "
            "Try `--by` or another method."
        )
    return notes


def _series_notes(remarks: Sequence[Remark]) -> list[str]:
    changes, gaps = ([own.text for own in remarks if own.is_gap == is_gap] for is_gap in (False, True))
    notes = [f"The level changes: {listing(changes, _SHOWN_REMARKS)}. Left alone."] if changes else []
    return [*notes, f"There are no rows {listing(gaps, _SHOWN_REMARKS, 'or')}."] if gaps else notes


def _context(scan: Scan) -> list[str]:
    checklist = scan.checklist
    series_first = sorted(checklist.checks, key=lambda check: not check.neighbours)
    return list(dict.fromkeys(phrase for check in series_first for phrase in check.context(checklist.absent)))


def _read_as_labels(scan: Scan, judged: dict[str, ColumnRule]) -> list[str]:
    """A column that nearly passed for numbers must not seem to have had its numbers checked."""
    if scan.by_model:
        return []
    skipped = scan.table.contents.skipped
    labels = [str(key) for key in scan.schema.text if isinstance(key, LabelColumn) and str(key) in judged]
    return [f"{name} was checked only as labels. It holds {skipped[name]}." for name in labels if skipped[name] != TEXT]


class Details:
    """Each answer is bounded in size, or is `Data` to fold over. Blocks have their codes missing."""

    def __init__(self, scan: Scan) -> None:
        self._scan, self._schema, self._checklist = scan, scan.schema, scan.checklist
        # The numeric columns that were fitted.
        self.numeric = scan.schema.checked
        self.has_lines = bool(scan.table.contents.lines)
        self.places, self.texts, self.row_on = scan.table.places, scan.table.texts, scan.table.row_on

    def column(self, wanted: str) -> str:
        """The table's own spelling of a name."""
        return column_names([wanted], self._scan.table.source)[0]

    def problems(self) -> list[Problem]:
        return problems_of(self._scan)

    def worst(self, amount: int) -> pl.DataFrame:
        return pl.concat(self._scan.records(amount))

    def to_review(self, amount: int) -> pl.DataFrame:
        """The worst findings, though each flagged column has its own worst among them."""
        found = self._scan.held
        order = found.worst_first()
        firsts = np.sort(np.unique(found.column[order], return_index=True)[1])[: amount // 2]
        chosen = np.union1d(firsts, np.setdiff1d(np.arange(len(order)), firsts)[: amount - len(firsts)])
        return self._scan.keyed(found[order[chosen]])

    def alike(self, groups: int, name: str | None = None) -> Alike:
        """The worst findings by cause: of the table, or of one column."""
        scan = self._scan
        found = scan.held if len(scan.held) >= min(groups, scan.counts.findings) else scan.all_findings()
        if name is not None:
            # Which column a whole row is put down to shows only once it is explained.
            if scan.counts.whole_rows:
                found = found.worst(MOST_HELD)
                found = self._checklist.explain(scan.batch_at(found.row), found).findings
            found = found[found.column == self._schema.places[name]]
        return scan.alike(found, groups)

    def findings(self, names: Sequence[str] | None = None) -> Findings:
        """All that are held, or those on these columns and on whole rows."""
        found = self._scan.held
        if names is None:
            return found
        return found[np.isin(found.column, [self._schema.places[name] for name in names]) | (found.kind == Kind.ROW)]

    def names_of(self, findings: Findings, kind: Kind) -> list[str]:
        """The columns of the findings of one kind, those with most first."""
        columns, counts = np.unique(findings.column[findings.kind == kind], return_counts=True)
        return [self._schema.names[column] for column in columns[np.argsort(-counts, kind="stable")]]

    def cleaning(self, action: str | None, verdicts: Verdicts | None = None) -> Cleaning:
        return Cleaning.by(self._scan, action, verdicts or NO_VERDICTS)

    def data(self, action: str | None = None) -> Data:
        """The columns `numeric` as they are or as an action would leave them, codes included."""
        return self.cleaning(action).data() if action else self._scan.engine.data(self.numeric)

    def statistics(self, action: str | None = None) -> Statistics:
        if action:
            return self.cleaning(action).statistics()
        return Statistics.of(self.data(), self._schema, self.numeric, self._scan.table.rows)

    def values(self, names: Sequence[str]) -> Data:
        if (where := self._checklist.where) is None:
            return without_codes(self._scan.engine, self._schema, tuple(names))
        hidden, own = self._schema.without_codes, tuple(names)
        return self._scan.engine.derived(
            [*own, *where.keys],
            lambda batch: np.where(where.holds(batch), hidden(batch).numbers(own), np.nan),
            len(own),
        )

    def scores(self) -> Data:
        scanner = self._scan.scanner
        return self._scan.engine.derived(self._checklist.reads, lambda batch: scanner.scores(batch)[None], 1)

    def at(self, rows: Ints) -> Batch:
        return self._schema.without_codes(self._scan.batch_at(rows))

    def unflagged(self, size: int) -> Batch:
        """A sample of the rows that are no findings."""
        batch = self._sample(self._checklist.reads, size)
        kept = np.setdiff1d(np.flatnonzero(self._checklist.chooses(batch)), self._scan.scanner.find(batch).row)
        return self._schema.without_codes(batch[kept])

    def _sample(self, keys: list[Key], size: int) -> Batch:
        engine = self._scan.engine
        return engine.take(keys, engine.derived(keys, lambda batch: batch.block, len(keys) or 1).sample_positions(size))

    def traces(self, name: str, most: int) -> tuple[list[Trace], int]:
        return traces(self._scan, name, most)

    def events(self, cells: list[tuple[int, str]]) -> dict[tuple[int, str], Trace]:
        return events(self._scan, cells)

    def checks_on(self, name: str) -> list[tuple[Check, int]]:
        """The whole table's checks on a column, each with the column's place in it. Empty where groups have theirs."""
        return [] if self._checklist.groups else _on(self._checklist.checks, name)

    @property
    def cut_off(self) -> float | None:
        return None if self._checklist.groups else self._checklist.cut_off

    def group_rules(self, most: int | None = None) -> dict[str, dict[str, ColumnRule]]:
        return {group: rules_of(checks) for group, checks in list(self._checklist.groups.items())[:most]}

    def band(self, batch: Batch, name: str) -> Floats:
        """As `Check.band`, each row by its own group's check."""
        band = np.full((3, len(batch)), np.nan)
        for _, check, own, places in self._checklist.by_check(batch):
            if name in check.judges:
                band[:, places] = np.fmax(band[:, places], check.band(own, check.judges.index(name)))
        return band

    def row(self, row: int, names: Sequence[str]) -> RowAccount:
        scan, by, stated = self._scan, self._schema.by, self._checklist.rule_check
        batch = scan.batch_at(np.array([row]))
        checks, judged = self._checklist.checks_of(batch, 0), self._schema.without_codes(batch)
        return RowAccount(
            group=batch.labels[by].names[batch.labels[by].codes[0]] if by else None,
            score=float(scan.scanner.scores(batch)[0]),
            cut_off=checks[0].cut_off if checks else 1.0,
            is_reported=bool(self._checklist.reports(batch)[0]),
            findings=scan.described(scan.scanner.find(batch).in_table(batch.rows)),
            rules={
                name: (stated.adjusted(name, rule) if stated else rule) or ColumnRule(np.nan)
                for name, rule in rules_of(checks).items()
            },
            values=dict(zip(batch.names, batch.block[:, 0].tolist(), strict=True)),
            remarks={
                name: [check.remark_on_cell(judged, column) for check, column in _on(checks, name)] for name in names
            },
        )


def _on(checks: Checks, name: str) -> list[tuple[Check, int]]:
    return [(check, check.judges.index(name)) for check in checks if name in check.judges]
