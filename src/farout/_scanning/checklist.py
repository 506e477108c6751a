"""A schema and its fitted checks: all that a model knows, and how it runs those checks on a batch."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from farout._arrays import Block, Bools, Floats, Ints, places_by_key
from farout._batch import Batch, DateColumn, Key, LabelColumn, Order, Since, numbers_first
from farout._checks.base import Check, ColumnRule
from farout._checks.limits import Limits, LimitsOfGroups
from farout._findings.findings import NO_FINDINGS, Explained, Findings, InSeries, Judged, Kind, Remark
from farout._rules.check import RuleCheck, Where
from farout._rules.stated import Rules
from farout._scanning.profile import Profile
from farout._scanning.settling import reviewed, without_echoes
from farout._schema import Schema

Checks = Sequence[Check]
# In place of a check's number in its list.
_RULES = -1


def rules_of(checks: Checks) -> dict[str, ColumnRule]:
    """For each column that they judge. The first check that states a rule describes the column."""
    stated = {name: rule for check in reversed(checks) for name, rule in zip(check.judges, check.rules(), strict=False)}
    return {name: stated.get(name) or ColumnRule(np.nan) for check in checks for name in check.judges}


@dataclass(frozen=True)
class Checklist:
    """Its batches hold `reads`, with their codes still in them. A finding's column is a place in the schema."""

    schema: Schema
    # For a table without groups, and for any group that has none of its own.
    checks: Checks
    groups: dict[str, Checks] = field(default_factory=dict)
    small_groups: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # What its checks would read, but the table at hand lacks. They take those cells for missing.
    absent: frozenset[Key] = frozenset()
    # Only these rows get findings, and have their codes counted and treated.
    since: Since | None = None
    # For a model: what the table that it was fitted on was like as a whole.
    profile: Profile | None = None
    # What the user stated, and that as a check once it is bound to a table.
    stated: Rules = field(default_factory=Rules)
    rule_check: RuleCheck | None = None
    # Other rows are left alone, as if they were not there.
    where: Where | None = None

    @cached_property
    def _every_check(self) -> list[Check]:
        return [check for checks in (self.checks, *self.groups.values()) for check in checks]

    @cached_property
    def reads(self) -> list[Key]:
        keys: list[Key] = [*self.schema.checked, *(name for name, _ in self.schema.codes)]
        keys += [key for given in dict.fromkeys(check.given for check in self._every_check) for key in given]
        keys = [key for key in keys if key not in self.absent] + self.stated_keys
        return list(dict.fromkeys([*keys, *filter(None, [self.schema.by, self.since and self.since.time])]))

    @cached_property
    def along_series(self) -> Check | None:
        """A check that reads neighbouring rows in time, if one can. All such checks are given the same time."""
        return next(
            (check for check in self._every_check if check.neighbours and self.absent.isdisjoint(check.given)), None
        )

    @cached_property
    def order(self) -> Order | None:
        """The time that the rows are judged along, or else the one that the user named, with the series' groups."""
        given = self.along_series.given if self.along_series else ()
        time = next((key for key in given if isinstance(key, DateColumn)), self.schema.time)
        by = next((key for key in given if isinstance(key, LabelColumn)), self.schema.by)
        return Order(time, by) if time else None

    @property
    def by(self) -> LabelColumn | None:
        """The column that tells in which group or series a finding lies."""
        return self.order.by if self.order else self.schema.by

    @property
    def time(self) -> DateColumn | None:
        """The column that tells when a finding happened."""
        return self.order.time if self.order else self.since.time if self.since else None

    def reports(self, batch: Batch) -> Bools:
        return self.since.holds(batch) & self.chooses(batch) if self.since else self.chooses(batch)

    def chooses(self, batch: Batch) -> Bools:
        return self.where.holds(batch) if self.where else np.ones(len(batch), bool)

    @property
    def stated_keys(self) -> list[Key]:
        return [*(self.rule_check.given if self.rule_check else ()), *(self.where.keys if self.where else ())]

    @property
    def unchecked_but_watched(self) -> list[str]:
        """The constants and flags of a model."""
        columns = self.profile.columns if self.profile else {}
        return [name for name, own in columns.items() if own.levels and name not in self.schema.checked]

    @property
    def is_reviewed(self) -> bool:
        """Whether a series or a rule may overrule a cell's own score."""
        return bool(self.along_series or self.rule_check or self.where)

    @property
    def holds_labels(self) -> bool:
        return bool(self.groups or self.small_groups or (self.profile and self.profile.holds_labels)) or any(
            check.holds_labels for check in self._every_check
        )

    @property
    def cut_off(self) -> float:
        return self.checks[0].cut_off if self.checks else 1.0

    def try_on_a_row(self) -> None:
        """Whatever does not hang together in checks that were read from a file shows here."""
        keys = numbers_first(self.reads)
        names = {key: [""] for key in keys if isinstance(key, LabelColumn)}
        row = Batch.of(np.arange(1), keys, np.zeros((len(keys), 1)), names)
        for check in self._every_check:
            check.judge(row)

    def renamed(self, names: Mapping[str, str]) -> "Checklist":
        checks = [check.renamed(names) for check in self.checks]
        groups: dict[str, Checks] = {key: [check.renamed(names) for check in own] for key, own in self.groups.items()}
        profile = self.profile and self.profile.renamed(names)
        return replace(self, schema=self.schema.renamed(names), checks=checks, groups=groups, profile=profile)

    @cached_property
    def _for_all_rows(self) -> Checks | None:
        """Checks that serve every group at once, if there are such."""
        if not self.groups or not self.schema.by:
            return self.checks
        limits = [own[0] for own in (self.checks, *self.groups.values()) if len(own) == 1 and type(own[0]) is Limits]
        if len(limits) <= len(self.groups):
            return None
        return [LimitsOfGroups.of(self.schema.by, limits[0], dict(zip(self.groups, limits[1:], strict=True)))]

    def checks_of(self, batch: Batch, row: int) -> Checks:
        if self.schema.by is None:
            return self.checks
        codes, names = batch.labels[self.schema.by]
        return self.groups.get(names[codes[row]], self.checks)

    def by_check(self, batch: Batch) -> Iterator[tuple[int, Check, Batch, Ints | slice]]:
        """Each check with its number in its list, the rows that it judges (codes hidden) and their places."""
        batch = self.schema.without_codes(batch)
        if self.rule_check:
            yield _RULES, self.rule_check, batch, slice(None)
        if self._for_all_rows is not None:
            yield from ((number, check, batch, slice(None)) for number, check in enumerate(self._for_all_rows))
            return
        assert self.schema.by is not None
        for _, places in places_by_key(batch.labels[self.schema.by].codes):
            own = batch[places]
            yield from ((number, check, own, places) for number, check in enumerate(self.checks_of(batch, places[0])))

    def _columns(self, check: Check) -> Ints:
        return np.array([self.schema.places[name] for name in check.judges], np.int64)

    def _placed(self, found: Findings, number: int, check: Check, places: Ints | slice) -> Findings:
        """From a check's own rows and columns to those of the batch and the schema."""
        row = found.row if isinstance(places, slice) else places[found.row]
        numbers = np.full(len(found), number, np.int16)
        return replace(found, row=row, column=self._columns(check)[found.column], check=numbers)

    def judge(self, batch: Batch) -> Judged:
        """By the checks that read no neighbouring rows. Findings are in row order."""
        parts, scored, given = [], [], []
        for number, check, own, places in self.by_check(batch):
            if check.neighbours:
                continue
            judged = check.judge(own)
            scored.append((places, judged.scores))
            if len(judged.findings):
                parts.append(self._placed(judged.findings, number, check, places))
                given.append([self.schema.places.get(str(key), -1) for key in check.given])
        known = [(places, scores) for places, scores in scored if scores is not None]
        findings = self._by_the_rules(batch, Findings.join(without_echoes(parts, given)).first_of_each_cell())
        findings = self._with_expected(batch, findings)
        if self.since or self.where:
            findings = findings[self.reports(batch)[findings.row]]
        return Judged(findings, _highest(known, len(batch)) if len(known) == len(scored) else None)

    def _by_the_rules(self, batch: Batch, findings: Findings) -> Findings:
        if not self.rule_check or not len(findings):
            return findings
        return findings[~self.rule_check.overruled(batch, findings, self._columns(self.rule_check).tolist())]

    def _with_expected(self, batch: Batch, findings: Findings) -> Findings:
        """A number out of its stated bounds is expected to be what the other checks imply, or else on the bound."""
        if not self.rule_check:
            return findings
        expected = findings.expected.copy()
        for place, name in enumerate(self.rule_check.judges):
            is_own = (findings.column == self.schema.places[name]) & (findings.kind == Kind.RULE)
            if len(at := np.flatnonzero(is_own & ~np.isnan(findings.limit))):
                implied = self.expected(batch[findings.row[at]], name)
                expected[at] = self.rule_check.within(place, np.where(np.isnan(implied), findings.limit[at], implied))
        return replace(findings, expected=expected)

    def judge_series(self, batch: Batch, findings: Findings) -> InSeries:
        """For rows of one group in time order, given what the other checks found in them."""
        coded, remarks, stated = [], list[Remark](), findings[findings.kind == Kind.RULE]
        for number, check, own, places in self.by_check(batch):
            if check.neighbours:
                judged = check.judge(own)
                found = self._placed(judged.findings, number, check, places)
                if judged.band is None:
                    findings = Findings.join([findings, found])
                    continue
                findings = Findings.join([found, reviewed(findings, judged.band, self._columns(check))])
                coded += [self._coded(batch, name, judged.band[0, line]) for line, name in enumerate(check.judges)]
                remarks += judged.remarks
        findings = Findings.join([stated, self._by_the_rules(batch, findings)])
        return InSeries(findings.first_of_each_cell(), Findings.join(coded), remarks)

    def _coded(self, batch: Batch, name: str, expected: Floats) -> Findings:
        if not (codes := self.schema.columns[name].codes):
            return NO_FINDINGS
        (values,) = batch.numbers((name,))
        rows = np.flatnonzero(np.any([code.matches(values) for code in codes], axis=0) & np.isfinite(expected))
        column, unknown = np.full(len(rows), self.schema.places[name]), np.full(len(rows), np.nan)
        return Findings.of_cells(rows, column, Kind.SEQUENCE, values[rows], expected[rows], unknown, unknown)

    def scores(self, batch: Batch) -> Floats:
        """By the checks that read no neighbouring rows."""
        checks = self.by_check(batch)
        return _highest(
            [(places, check.scores(own)) for _, check, own, places in checks if not check.neighbours], len(batch)
        )

    def explain(self, batch: Batch, findings: Findings) -> Explained:
        """The batch holds one row for each finding. Every array of the answer is there."""
        words, parts, order = [np.full(len(findings), None, object) for _ in Explained._fields[1:]], [], []
        for number, check, own, places in self.by_check(batch):
            mine = np.flatnonzero(findings.check[places] == number)
            if len(mine):
                chosen, columns = np.arange(len(batch))[places][mine], self._columns(check)
                in_check = np.zeros(len(self.schema.columns), np.int64)
                in_check[columns] = np.arange(len(columns))
                found = replace(findings[chosen], column=in_check[findings.column[chosen]])
                explained = Explained(*check.explain(own[mine], found))
                for whole, part in zip(words, explained[1:], strict=True):
                    whole[chosen] = part
                found = explained.findings
                parts.append(replace(found, column=columns[found.column]))
                order.append(chosen)
        return Explained(Findings.join(parts)[np.argsort(np.concatenate(order))] if parts else findings, *words)

    def expected(self, batch: Batch, name: str) -> Floats:
        """What to impute in one column of each row."""
        found = np.full(len(batch), np.nan)
        for _, check, own, places in self.by_check(batch):
            if name in check.judges and np.isnan(found[places]).any():
                found[places] = check.expected(own, check.judges.index(name))
        return found

    def cell_scores(self, batch: Batch) -> Block:
        """For `schema.checked`, each column by the first check that judges it."""
        found = np.full((len(self.schema.checked), len(batch)), np.nan)
        lines = {name: line for line, name in enumerate(self.schema.checked)}
        for _, check, own, places in reversed(list(self.by_check(batch))):
            if not check.neighbours and check is not self.rule_check and not lines.keys().isdisjoint(check.judges):
                for name, scores in zip(check.judges, check.cell_scores(own), strict=True):
                    found[lines[name], places] = scores
        return found


def _highest(parts: list[tuple[Ints | slice, Floats]], rows: int) -> Floats:
    """Each row's highest score, given scores for some places."""
    if len(parts) == 1 and len(parts[0][1]) == rows:
        return parts[0][1]
    # Some scores are negative.
    scores = np.full(rows, -np.inf)
    for places, own in parts:
        scores[places] = np.maximum(scores[places], own)
    # No check judged these rows.
    scores[np.isneginf(scores)] = 0.0
    return scores
