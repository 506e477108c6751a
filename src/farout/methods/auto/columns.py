"""Each column's own limits, from its role and its shape."""

from dataclasses import dataclass, replace

import numpy as np

from farout.arrays import Block, Bools, Floats
from farout.methods.auto import roles
from farout.methods.auto.codes import stands_apart
from farout.methods.base import ColumnRule
from farout.methods.limits import Limits
from farout.stats.data import count_true, present
from farout.stats.levels import Levels
from farout.stats.quantiles import at_ranks, sort_columns
from farout.stats.tails import LEAST_VALUES, Tails, most_outliers, tail_limits
from farout.wording import count as counted
from farout.wording import exact, listing, number, percent

_TAIL_RULE = "where its own tails should end"
# Zeros this rare stay in the relations, where an impossible one shows.
_RARE_ZEROS = 0.02
# With too few values to show a shape, only this many times their spread is far.
_BLATANT = 200
_FEW_VALUES = 25


@dataclass(frozen=True)
class ColumnFits:
    limits: Limits
    # The central 95% of the values inside each column's limits, shape (2, columns).
    usual: Floats
    # A value that says nothing about other columns (a spike, a cap, a doubtful zero), or NaN.
    inert: Floats


def fit_columns(ordered: Block, names: list[str], kinds: list[str], chance: float) -> ColumnFits:
    """`chance` is that of a false alarm anywhere in one of these sorted columns."""
    count = present(ordered)
    marks = at_ranks(ordered, (count - 1)[:, None] * np.array([0.025, 0.25, 0.5, 0.75, 0.975]))
    tied = (ordered[:, 1:] == ordered[:, :-1]).any(axis=1)
    levels = {i: Levels.of(ordered[i, : count[i]]) for i in range(len(names)) if tied[i] or kinds[i] == roles.YEAR}
    zeros = {i: own for i, own in levels.items() if kinds[i] != roles.CATEGORY and _has_doubtful_zeros(own)}
    every = ordered
    if zeros:
        ordered = ordered.copy()
        ordered[list(zeros)] = np.sort(np.where(ordered[list(zeros)] == 0, np.nan, ordered[list(zeros)]), axis=1)
    tails = tail_limits(ordered, chance)
    _consult_logs(tails, ordered, np.array(kinds) == roles.MEASUREMENT, chance)

    rules, notes, inert, caps = [], [], np.full(len(names), np.nan), []
    for i, name in enumerate(names):
        rule = ColumnRule(
            float(marks[i, 2]), float(tails.lower[i]), float(tails.upper[i]), _TAIL_RULE, _shape(marks[i])
        )
        if kinds[i] == roles.YEAR and count[i]:
            rule = _year_rule(rule, levels[i])
        elif count[i] < LEAST_VALUES:
            rule = _tiny_rule(ordered[i, : count[i]], rule.expected)
        elif i in levels:
            rule, inert[i] = _tied_rule(rule, levels[i], kinds[i])
            if kinds[i] != roles.CATEGORY and (cap := _cap(levels[i])) is not None:
                caps.append(f"{exact(levels[i].values[cap])} in {name} ({percent(levels[i].counts[cap] / count[i])})")
                inert[i] = levels[i].values[cap]
        if i in zeros:
            rule = replace(rule, lower=min(rule.lower, 0), upper=max(rule.upper, 0))
            inert[i] = 0 if zeros[i].counts[zeros[i].values == 0] > _RARE_ZEROS * count[i] else inert[i]
        if not np.isnan(tails.divide[i]) and rule.rule == _TAIL_RULE and np.isnan(inert[i]):
            rule = replace(rule, shape="two populations")
            notes.append(_populations_note(name, ordered[i], tails.divide[i]))
        if i in levels and not rule.skipped:
            rule = _within_reason(rule, levels[i], kinds[i])
        rules.append(replace(rule, why=kinds[i] * (kinds[i] != roles.YEAR)))
    if zeros:
        shares = (f"{names[i]} ({percent(own.counts[own.values == 0][0] / count[i])})" for i, own in zeros.items())
        notes.append(
            f'Zeros stand apart in {listing(shares, 10)}. Left alone; if they mean "missing", pass --missing COLUMN=0.'
        )
    if caps:
        notes.append(f"Values pile up at what may be a cap: {listing(caps, 10)}. Left alone.")
    limits = Limits(rules, marks[:, 2], notes=notes)
    below, above = count_true(every < limits.lower[:, None]), count_true(every > limits.upper[:, None])
    inside = (count - below - above - 1)[:, None]
    return ColumnFits(limits, at_ranks(every, below[:, None] + np.rint(inside * [0.025, 0.975])).T, inert)


def _consult_logs(tails: Tails, ordered: Block, measured: Bools, chance: float) -> None:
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
    sizes = ordered[some] * sign[some, None]
    if not ((sign[some] > 0) & (sizes[:, 0] > 0)).all():
        sizes = sort_columns(np.where(sizes > 0, sizes, np.nan))
    logs, steps = (
        tail_limits(np.log(sizes), chance / 10 if count.max() >= _FEW_VALUES else chance),
        np.diff(sizes, axis=1),
    )
    # Below the rounding step, a zero would only be a small value rounded down.
    telling = loose[some] & (np.exp(logs.lower) >= np.where(steps > 0, steps, np.inf).min(axis=1))
    inner = np.where(telling, np.maximum(inner[some], np.exp(logs.lower)), inner[some])
    outer = np.where(count[some] < _FEW_VALUES, np.maximum(outer[some], np.exp(logs.upper)), outer[some])
    tails.lower[some], tails.upper[some] = np.where(sign[some] > 0, [inner, outer], [-outer, -inner])


def _shape(marks: Floats) -> str:
    low, q1, median, q3, high = marks.tolist()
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
    return replace(rule, lower=lower, upper=upper, rule="the span of its other years", shape="years")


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
        return replace(rule, shape="zero-inflated" if mode == 0 else f"spiked at {exact(mode)}"), mode
    return rule, np.nan


def _within_reason(rule: ColumnRule, levels: Levels, kind: str) -> ColumnRule:
    """Values that pile up at zero do not cross it, and whole numbers get whole limits."""
    lower, upper, zeros = rule.lower, rule.upper, levels.counts[levels.values == 0].sum()
    negative, positive = (levels.counts[side * levels.values > 0].sum() for side in (-1, 1))
    if zeros >= max(10, 20 * min(negative, positive)) and max(negative, positive) > 20 * min(negative, positive):
        lower, upper = (max(lower, 0.0), upper) if positive > negative else (lower, min(upper, 0.0))
    if kind != roles.MEASUREMENT and levels.is_whole():
        lower, upper = float(np.ceil(lower)) + 0.0, float(np.floor(upper)) + 0.0
    return replace(rule, lower=lower, upper=upper)


def _populations_note(name: str, values: Floats, divide: float) -> str:
    low, high = values[values < divide], values[values > divide]
    share = len(low) / (len(low) + len(high))
    return (
        f"{name} holds two populations: {percent(share)} near {number(np.median(low), 3)} and {percent(1 - share)} "
        f"near {number(np.median(high), 3)}. If a column tells them apart, pass it as --by."
    )
