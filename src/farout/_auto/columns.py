"""Each column's own limits, from its role and its shape."""

import math
from dataclasses import dataclass, field

import numpy as np

from farout._arrays import Block, Bools, Floats, Ints
from farout._auto import roles
from farout._auto.codes import stands_apart
from farout._checks.base import ColumnRule
from farout._checks.limits import Limits
from farout._stats.data import count_true, present
from farout._stats.levels import Levels
from farout._stats.ordered import at_ranks
from farout._stats.tails import LEAST_VALUES, Tails, most_outliers, tail_limits
from farout._wording import count as counted
from farout._wording import exact, listing, number, percent

_TAIL_RULE = "where its own tails should end"
# Zeros this rare stay in the relations, where an impossible one shows.
_RARE_ZEROS = 0.02
# With too few values to show a shape, only this many times their spread is far.
_BLATANT = 200
_FEW_VALUES = 25


@dataclass(frozen=True)
class ColumnFits:
    limits: Limits
    # For each table.
    notes: list[list[str]]
    # The central 95% of the values inside each column's limits, shape (2, columns).
    usual: Floats
    # A value that says nothing about other columns (a spike, a cap, a doubtful zero), or NaN.
    inert: Floats


@dataclass
class _Remarks:
    populations: list[str] = field(default_factory=list)
    zeros: list[str] = field(default_factory=list)
    caps: list[str] = field(default_factory=list)

    def notes(self) -> list[str]:
        notes = list(self.populations)
        if self.zeros:
            advice = 'Left alone; if they mean "missing", pass --missing COLUMN=0.'
            notes.append(f"Zeros stand apart in {listing(self.zeros, 10)}. {advice}")
        if self.caps:
            notes.append(f"Values pile up at what may be a cap: {listing(self.caps, 10)}. Left alone.")
        return notes


def fit_columns(ordered: Block, names: list[str], kinds: list[str], chance: float) -> ColumnFits:
    """For tables with these columns, side by side. `chance` is that of a false alarm in one sorted column."""
    width, count = len(names), present(ordered)
    kinds = kinds * (len(ordered) // width)
    marks = at_ranks(ordered, (count - 1)[:, None] * np.array([0.025, 0.25, 0.5, 0.75, 0.975]))
    tied = (ordered[:, 1:] == ordered[:, :-1]).any(axis=1).tolist()
    levels = {i: Levels.of(ordered[i, : count[i]]) for i, kind in enumerate(kinds) if tied[i] or kind == roles.YEAR}
    zeros = {i: own for i, own in levels.items() if kinds[i] != roles.CATEGORY and _has_doubtful_zeros(own)}
    every = ordered
    if zeros:
        ordered = ordered.copy()
        ordered[list(zeros)] = np.sort(np.where(ordered[list(zeros)] == 0, np.nan, ordered[list(zeros)]), axis=1)
    tails = tail_limits(ordered, chance)
    _consult_logs(tails, ordered, width, np.array(kinds) == roles.MEASUREMENT, chance)

    rules, inert = [], np.full(len(ordered), np.nan)
    remarks = [_Remarks() for _ in range(len(ordered) // width)]
    figures = zip(kinds, count.tolist(), marks.tolist(), *(own.tolist() for own in tails), strict=True)
    for i, (kind, size, own_marks, lower, upper, divide) in enumerate(figures):
        name, said, own = names[i % width], remarks[i // width], levels.get(i)
        rule = ColumnRule(own_marks[2], lower, upper, _TAIL_RULE, _shape(*own_marks))
        if own and kind == roles.YEAR and size:
            rule = _year_rule(rule, own)
        elif size < LEAST_VALUES:
            rule = _tiny_rule(ordered[i, :size], rule.expected)
        elif own:
            rule, inert[i] = _tied_rule(rule, own, kind)
            if kind != roles.CATEGORY and (cap := _cap(own)) is not None:
                said.caps.append(f"{exact(own.values[cap])} in {name} ({percent(own.counts[cap] / size)})")
                inert[i] = own.values[cap]
        if own and i in zeros:
            amount = own.counts[own.values == 0][0]
            rule = rule._replace(lower=min(rule.lower, 0), upper=max(rule.upper, 0))
            inert[i] = 0 if amount > _RARE_ZEROS * size else inert[i]
            said.zeros.append(f"{name} ({percent(amount / size)})")
        if not math.isnan(divide) and rule.rule == _TAIL_RULE and np.isnan(inert[i]):
            rule = rule._replace(shape="two populations")
            said.populations.append(_populations_note(name, ordered[i], divide))
        if own and not rule.skipped:
            rule = _within_reason(rule, own, kind)
        rules.append(rule._replace(why="" if kind == roles.YEAR else kind))
    limits = Limits(rules, marks[:, 2])
    below, above = count_true(every < limits.lower[:, None]), count_true(every > limits.upper[:, None])
    usual = at_ranks(every, below[:, None] + np.rint((count - below - above - 1)[:, None] * [0.025, 0.975])).T
    return ColumnFits(limits, [said.notes() for said in remarks], usual, inert)


def _consult_logs(tails: Tails, ordered: Block, width: int, measured: Bools, chance: float) -> None:
    """Correct the limits of columns of one sign by those of their logs.

    Towards zero, a price of 0.01 among hundreds is far only on that scale. Away from zero, a few values cannot show
    whether their tail is long, so they get the benefit of the doubt.
    """
    count = present(ordered)
    edge = np.where(count < _FEW_VALUES, count // 20, np.maximum(count // 100, 2))
    low, high = at_ranks(ordered, np.column_stack([edge, count - 1 - edge])).T
    sign = (low > 0) * 1 - (high < 0)
    inner, outer = np.where(sign > 0, [tails.lower, tails.upper], [-tails.upper, -tails.lower])
    loose = measured & (count >= 20) & (inner < np.minimum(np.abs(low), np.abs(high)) / 4)
    if not (some := np.flatnonzero(sign * (loose | (count < _FEW_VALUES)))).size:
        return
    sizes = _positive(ordered[some], sign[some], count[some])
    tiny = count.reshape(-1, width).max(axis=1)[some // width] < _FEW_VALUES
    logs, steps = tail_limits(np.log(sizes), np.where(tiny, chance, chance / 10)), np.diff(sizes, axis=1)
    # Below the rounding step, a zero would only be a small value rounded down.
    telling = loose[some] & (np.exp(logs.lower) >= np.where(steps > 0, steps, np.inf).min(axis=1))
    inner = np.where(telling, np.maximum(inner[some], np.exp(logs.lower)), inner[some])
    outer = np.where(count[some] < _FEW_VALUES, np.maximum(outer[some], np.exp(logs.upper)), outer[some])
    tails.lower[some], tails.upper[some] = np.where(sign[some] > 0, [inner, outer], [-outer, -inner])


def _positive(ordered: Block, sign: Ints, count: Ints) -> Block:
    """The sizes of the values that have each sorted column's sign, still sorted. Works in place."""
    for column in np.flatnonzero((sign < 0) | ~(ordered[:, 0] > 0)):
        sizes = ordered[column, : count[column]][:: sign[column]] * sign[column]
        sizes = sizes[np.searchsorted(sizes, 0, side="right") :]
        ordered[column, : len(sizes)], ordered[column, len(sizes) :] = sizes, np.nan
    return ordered


def _shape(low: float, q1: float, median: float, q3: float, high: float) -> str:
    if abs(high + low - 2 * median) > 0.2 * (high - low):
        return "right-skewed" if high - median > median - low else "left-skewed"
    # A normal column's central 95% is 2.9 times its IQR.
    if high - low > 3.8 * (q3 - q1):
        return "heavy-tailed"
    return "flat or bounded" if high - low < 2.2 * (q3 - q1) else "about normal"


def _has_doubtful_zeros(levels: Levels) -> bool:
    """Zeros that neither belong to the rest nor are far enough from it to be a code."""
    outward = levels if levels.values[0] >= 0 else levels.negated()
    return bool(
        len(levels.values) > LEAST_VALUES
        and outward.values[0] == 0
        and 4 < outward.counts[0] <= levels.total / 2
        and (
            stands_apart(outward) or (outward.counts[0] > 0.02 * levels.total and outward.values[1] > 4 * levels.step())
        )
    )


def _cap(levels: Levels) -> int | None:
    """The end, 0 or -1, at which values pile up. A pile at zero is a floor that needs no remark."""
    for end, inward in ((-1, levels.counts[-6:-1]), (0, levels.counts[1:6])):
        piled = len(inward) == 5 and levels.counts[end] >= max(5, 0.01 * levels.total, 5 * inward.max())
        if piled and levels.values[end] != 0:
            return end
    return None


def _tiny_rule(values: Floats, median: float) -> ColumnRule:
    if len(values) < 3 or not (reach := _BLATANT * float(np.median(np.abs(values - median)))):
        return ColumnRule.too_few_values(median)
    return ColumnRule(median, median - reach, median + reach, f"median ± {_BLATANT} MAD", "tiny")


def _year_rule(rule: ColumnRule, levels: Levels) -> ColumnRule:
    low, high = roles.central(levels)
    # Records thin out towards the past and stop at the present.
    lower, upper = low - max(3 * (high - low), 100), high + max(0.75 * (high - low), 30)
    return rule._replace(lower=lower, upper=upper, rule="the span of its other years", shape="years")


def _tied_rule(rule: ColumnRule, levels: Levels, kind: str) -> tuple[ColumnRule, float]:
    """The rule for a column with repeated values, and its spike if it has one."""
    top = levels.counts.argmax()
    mode, others = float(levels.values[top]), levels.total - levels.counts[top]
    if others < LEAST_VALUES and levels.counts[top] > 3 * others:
        if mode == 0 and others < 3:
            return ColumnRule(0.0, skipped=f"all zero but for {counted(others, 'value')}, too few to judge"), mode
        if mode == 0:
            reach = _BLATANT * float(np.median(np.abs(np.delete(levels.values, top))))
            return ColumnRule(0.0, -reach, reach, f"{_BLATANT} times its few other values", "nearly all zero"), mode
        reach = 4 * abs(mode)
        return ColumnRule(mode, mode - reach, mode + reach, "nearly every value is the same", "nearly constant"), mode
    if kind == roles.CATEGORY:
        inside = (levels.values >= rule.lower) & (levels.values <= rule.upper)
        inside |= levels.counts > most_outliers(np.array(levels.total))
        inside[top] = True
        # A level in regular use counts too, unless it lies farther from the others than they span.
        low, high = levels.values[inside][[0, -1]]
        near = (levels.values >= 2 * low - high) & (levels.values <= 2 * high - low)
        used = levels.where(inside | (near & (levels.counts >= max(5, 0.01 * levels.total))))
        reach = max(0.6 * float(np.ptp(used.values)), 3 * used.step())
        lower, upper = used.values[0] - reach, used.values[-1] + reach
        return ColumnRule(
            rule.expected, float(lower), float(upper), "well past the levels in use", "few levels"
        ), np.nan
    if levels.spike() is not None:
        return rule._replace(shape="zero-inflated" if mode == 0 else f"spiked at {exact(mode)}"), mode
    return rule, np.nan


def _within_reason(rule: ColumnRule, levels: Levels, kind: str) -> ColumnRule:
    """Values that pile up at zero do not cross it, and whole numbers get whole limits."""
    lower, upper, zeros = rule.lower, rule.upper, levels.counts[levels.values == 0].sum()
    negative, positive = (levels.counts[side * levels.values > 0].sum() for side in (-1, 1))
    if zeros >= max(10, 20 * min(negative, positive)) and max(negative, positive) > 20 * min(negative, positive):
        lower, upper = (max(lower, 0.0), upper) if positive > negative else (lower, min(upper, 0.0))
    if kind != roles.MEASUREMENT and levels.is_whole():
        lower, upper = float(np.ceil(lower)) + 0.0, float(np.floor(upper)) + 0.0
    return rule._replace(lower=lower, upper=upper)


def _populations_note(name: str, values: Floats, divide: float) -> str:
    low, high = values[values < divide], values[values > divide]
    share = len(low) / (len(low) + len(high))
    return (
        f"{name} holds two populations: {percent(share)} near {number(np.median(low), 3)} and {percent(1 - share)} "
        f"near {number(np.median(high), 3)}. If a column tells them apart, pass it as --by."
    )
