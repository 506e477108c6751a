"""A fit bound to one table: it knows that table's group numbers and spikes, and judges any of its rows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from farout import _progress as progress
from farout._arrays import Array, Block, Floats, Ints, places_by_key
from farout._checks.base import Fit
from farout._checks.limits import Limits
from farout._engines.base import Engine
from farout._findings.findings import NO_FINDINGS, Findings, Verdict
from farout._io.loading.store import GROUP, ROW, TIME
from farout._scanning.fitting import Fitted
from farout._stats.data import Data


@dataclass
class Judge:
    """Blocks hold the columns `keys`, with their codes still in them. Rows are ascending positions in the table."""

    fitted: Fitted
    # For each of the table's groups; empty without groups.
    fits: list[Fit]
    spikes: Findings = NO_FINDINGS
    # What is already known about the whole table: its rows' scores, and perhaps its findings too.
    scores: Floats | None = None
    findings: Callable[[], Findings] | None = None

    @classmethod
    def bind(cls, fitted: Fitted, engine: Engine, groups: list[str]) -> "Judge":
        judge = cls(fitted, [fitted.groups.get(key, fitted.whole) for key in groups])
        if fitted.method.uses_time and fitted.selection.time and fitted.checked:
            judge.spikes = _find_spikes(judge, engine)
        return judge

    @property
    def keys(self) -> list[str]:
        return [*self.fitted.names, GROUP] if self.fits else self.fitted.names

    @property
    def explains_from_rows(self) -> bool:
        return self.fitted.whole.explains_from_rows

    @cached_property
    def limits(self) -> Limits | None:
        """Where every fit is plain limits, all of them as one, which needs no loop over the groups."""
        if not isinstance(whole := self.fitted.whole, Limits):
            return None
        plain = [fit for fit in self.fits if isinstance(fit, Limits)]
        if len(plain) < len(self.fits):
            return None
        return Limits.side_by_side(plain) if plain else whole

    def _places(self, block: Block, columns: Ints | None = None) -> Ints:
        """The column of `limits` for each checked cell, or for one in each row."""
        width = len(self.fitted.checked)
        return block[-1].astype(np.int64) * width + (np.arange(width)[:, None] if columns is None else columns)

    def checked(self, block: Block) -> Block:
        """The checked columns, with their codes made missing."""
        return self.fitted.coding.hide(block)[: len(self.fitted.checked)]

    def by_fit(self, block: Block) -> Iterator[tuple[Fit, Ints | slice]]:
        """Each fit that judges some of the block's rows, with those rows."""
        if not self.fits:
            return iter([(self.fitted.whole, slice(None))])
        return ((self.fits[group], places) for group, places in places_by_key(block[-1]))

    def __call__(self, block: Block, rows: Ints) -> Verdict:
        if self.scores is not None and self.findings is not None:
            return Verdict(self.scores[rows], self.findings().among(rows))
        if self.scores is not None:
            return self.fitted.whole.verdict(self.scores[rows])
        verdict = self.judge(block, rows)
        if not len(spikes := self.spikes.among(rows)):
            return verdict
        findings = Findings.join([verdict.findings, spikes]).first_of_each_cell()
        np.maximum.at(verdict.scores, findings.row, findings.score)
        return Verdict(verdict.scores, findings)

    def find(self, block: Block, rows: Ints) -> Findings:
        """Where the findings are known, the block is not looked at."""
        return self(block, rows).findings if self.findings is None else self.findings().among(rows)

    def judge(self, block: Block, rows: Ints) -> Verdict:
        values = self.checked(block)
        if not self.fits:
            return self.fitted.whole.judge(values)
        if self.limits:
            verdict = self.limits.judge(values, self._places(block))
            return Verdict(verdict.scores, replace(verdict.findings, column=verdict.findings.column % len(values)))
        scores, parts = np.empty(block.shape[1]), []
        for group, places in places_by_key(block[-1]):
            fit = self.fits[group]
            known = None if self.fitted.selection.time else fit.training_scores
            # All the rows of a group, in the order in which it was fitted.
            if known is not None and len(known) == len(places) and fit is not self.fitted.whole:
                verdict = fit.verdict(known)
            else:
                verdict = fit.judge(np.take(values, places, axis=1))
            scores[places] = verdict.scores
            if len(verdict.findings):
                parts.append(replace(verdict.findings, row=places[verdict.findings.row]))
        return Verdict(scores, Findings.join(parts).in_row_order())

    def explain(self, rows: Block, findings: Findings) -> tuple[Findings, Array]:
        """`rows` holds a row for each finding; only its last column, the group, unless `explains_from_rows`."""
        reasons, parts, order = np.empty(len(findings), object), [], []
        if not len(findings):
            return findings, reasons
        if self.limits and self.fits:
            placed = replace(findings, column=self._places(rows, findings.column))
            return findings, self.limits.explain(rows, placed, self.fitted.checked)[1]
        values = self.checked(rows) if self.explains_from_rows else rows
        for fit, places in self.by_fit(rows):
            part, reasons[places] = fit.explain(
                np.ascontiguousarray(values[:, places]), findings[places], self.fitted.checked
            )
            parts.append(part)
            order.append(np.arange(len(findings))[places] if isinstance(places, slice) else places)
        return (Findings.join(parts)[np.argsort(np.concatenate(order))] if self.fits else parts[0]), reasons

    def expected(self, rows: Block, columns: Ints) -> Floats:
        """What to impute in one checked column of each row."""
        found, values = np.empty(len(columns)), self.checked(rows)
        for fit, places in self.by_fit(rows):
            found[places] = fit.expected(values[:, places], columns[places])
        return found

    def cell_scores(self, block: Block) -> Block:
        values = self.checked(block)
        if self.limits and self.fits:
            return self.limits.cell_scores(values, self._places(block))
        found = np.empty_like(values)
        for fit, places in self.by_fit(block):
            found[:, places] = fit.cell_scores(values[:, places])
        return found


def _find_spikes(judge: Judge, engine: Engine) -> Findings:
    width, keys = len(judge.fitted.checked), [*judge.fitted.names, TIME, ROW]

    def timed(block: Block) -> Block:
        return np.where(np.isnan(block[-2]), np.nan, judge.checked(block))

    def find(fit: Fit, data: Data) -> Findings:
        found = fit.spikes(data.derive(timed, width))
        if not len(found):
            return found
        places, where = np.unique(found.row, return_inverse=True)
        return replace(found, row=data.take(places)[-1].astype(np.int64)[where])

    progress.stage("looking for spikes")
    if not judge.fits:
        return find(judge.fitted.whole, engine.in_order().data(keys)).in_row_order()

    def find_each(groups: list[int], data: Data) -> list[Findings]:
        return [find(judge.fits[group], own) for group, own in zip(groups, data.apart(len(groups)), strict=True)]

    found = engine.each_group(keys, find_each)
    return Findings.join(list(found.values())).in_row_order()
