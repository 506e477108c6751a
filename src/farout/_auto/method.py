"""Surveying and fitting a table for `auto`."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from farout._arrays import Block
from farout._auto import roles
from farout._auto.blame import implied
from farout._auto.codes import column_levels, confirm_shared, find_codes
from farout._auto.columns import fit_columns
from farout._auto.context import NEAR, AutoFit
from farout._checks.base import Method, Scope, Survey, require_between
from farout._checks.limits import Limits
from farout._stats.data import Data
from farout._stats.ordered import sort_columns
from farout._stats.relations_fit import fit_relations
from farout._stats.spikes import Spikes, fit_spikes

SAMPLE_ROWS = 60_000
_TIME_SHARE = 0.25


def _widened(fit: AutoFit, rows: Block) -> Limits:
    """Limits that take in the far values which a tight relation with ordinary cells vouches for."""
    outside, limits = fit.limits.outside(rows), fit.limits
    other = implied(fit.relations, fit.active(rows), outside)
    tight = other.high - other.low < np.abs(rows - limits.typical[:, None]) / 2
    vouched = np.where(outside & tight & (other.low <= rows) & (rows <= other.high), rows, np.nan)
    lows, highs = np.fmin.reduce(vouched, axis=1, initial=np.inf), np.fmax.reduce(vouched, axis=1, initial=-np.inf)
    ends = zip(limits.columns, lows.tolist(), highs.tolist(), strict=True)
    rules = [rule._replace(lower=min(rule.lower, low), upper=max(rule.upper, high)) for rule, low, high in ends]
    return replace(limits, columns=rules)


def _score_together(together: AutoFit, fits: list[AutoFit], data: Data) -> None:
    """Score all the groups at once, which spares a second look at those in which nothing stands out."""
    strains = together.strains(data.take(np.arange(data.rows))).reshape(len(fits), -1, data.rows)
    scores = np.fmax.reduce(strains, axis=1, initial=0.0)
    for group in np.flatnonzero(scores.max(axis=1) < NEAR):
        fits[group].training_scores = scores[group]


@dataclass(frozen=True)
class Auto(Method):
    name: ClassVar[str] = "auto"
    uses_time: ClassVar[bool] = True
    alpha: float = 0.05

    def __post_init__(self) -> None:
        require_between("alpha", self.alpha, 0, 1)

    def least_rows(self, width: int) -> int:
        return 8

    def survey(self, data: Data, names: list[str]) -> Survey:
        survey, sample = super().survey(data, names), data.sample(SAMPLE_ROWS)
        ordered = sort_columns(sample)
        for name, cells, levels in zip(names, sample, column_levels(data, ordered), strict=True):
            if codes := find_codes(levels, cells):
                survey.codes[name] = codes
                levels = levels.where(~np.isin(levels.values, [code.value for code in codes]))
            if name not in survey.skipped and (reason := roles.reason_to_skip(levels, cells, data.rows)):
                survey.skipped[name] = reason
            survey.roles[name] = roles.role(levels)
        survey.codes, survey.ordered = confirm_shared(survey.codes), ordered
        return survey

    def fit(self, data: Data, scope: Scope) -> list[AutoFit]:
        sample, width, chance = data.sample(SAMPLE_ROWS), len(scope.names), self.alpha * scope.share
        kinds = [scope.survey.roles[name] for name in scope.names]
        measured = [kind in (roles.MEASUREMENT, roles.COUNT) for kind in kinds]
        series: list[Spikes | None] = [None] * scope.groups
        if scope.in_time_order:
            series = [
                fit_spikes(own, np.flatnonzero(measured), chance * _TIME_SHARE) for own in data.apart(scope.groups)
            ]
            chance *= 1 - _TIME_SHARE
        # A sample holds only its share of the rows that could raise a false alarm. Relations get half of it.
        chance *= sample.shape[1] / data.rows / min(width, 2)
        columns = fit_columns(scope.survey.take_ordered(sample), scope.names, kinds, chance / width)
        outside = columns.limits.outside(sample)
        bulk = np.where(outside | (sample == columns.inert[:, None]), np.nan, sample)
        # Only the far rows are needed again, and a wide sample is large.
        far_rows = [sample[part][:, outside[part].any(axis=0)] for part in scope.parts]
        del sample
        relations = fit_relations(bulk, width, np.flatnonzero(measured * scope.groups), chance)
        related = relations.apart(width) if relations else [None] * scope.groups
        fits = []
        for part, far, own, spikes, notes in zip(scope.parts, far_rows, related, series, columns.notes, strict=True):
            fit = AutoFit(columns.limits.part(part), columns.usual[:, part], columns.inert[part], own, spikes, notes)
            if own is not None and far.size:
                fit.limits = _widened(fit, far)
            fits.append(fit)
        if scope.groups > 1:
            _score_together(AutoFit(columns.limits, columns.usual, columns.inert, relations, None, []), fits, data)
        return fits
