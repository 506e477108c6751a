"""Each column's own limits, from its role and its shape."""

import math
from dataclasses import dataclass

import numpy as np

from farout import _tuning as tuning
from farout._arrays import Block, Bools, Floats, Ints
from farout._auto import roles
from farout._auto.codes import stands_apart
from farout._auto.populations import thins_out
from farout._checks.base import ColumnRule
from farout._schema import Role
from farout._stats.data import count_true, present
from farout._stats.levels import Levels
from farout._stats.normal import MAD_TO_SD
from farout._stats.ordered import at_ranks, sort_columns
from farout._stats.tails import Tails, most_outliers, tail_limits
from farout._wording import count as counted
from farout._wording import exact, listing, number, percent

_TAIL_RULE = "where its own tails should end"
_TAKEN_FOR = {Role.YEAR: "", Role.LEVELS: "rating, category or small count"}


@dataclass(frozen=True)
class ColumnFits:
    rules: list[ColumnRule]
    # The medians.
    centre: Floats
    notes: list[str]
    # By column, a note on its two populations.
    mixtures: dict[int, str]
    # The usual range of the values inside each column's limits, shape (2, columns).
    usual: Floats
    # A value that says nothing about other columns (a point mass, a cap, a doubtful zero), or NaN.
    uninformative: Floats


def fit_columns(
    ordered: Block, names: list[str], kinds: list[Role], chance: float, quiet: frozenset[int]
) -> ColumnFits:
    """For sorted columns. `chance` is that of a false alarm in one, and piles get no note in a `quiet` one."""
    count, (low, high) = present(ordered), tuning.USUAL_RANGE
    marks = at_ranks(ordered, (count - 1)[:, None] * np.array([low, 0.25, 0.5, 0.75, high]))
    tied = (ordered[:, 1:] == ordered[:, :-1]).any(axis=1)
    levels = {i: Levels.of(ordered[i, : count[i]]) for i, kind in enumerate(kinds) if tied[i] or kind == Role.YEAR}
    doubtful = [i for i, own in levels.items() if kinds[i] != Role.LEVELS and _has_doubtful_zeros(own)]
    fitted_on = ordered.copy() if doubtful else ordered
    for i in doubtful:
        fitted_on[i] = np.sort(np.where(ordered[i] == 0, np.nan, ordered[i]))
    tails = tail_limits(fitted_on, chance)
    _consult_logs(tails, fitted_on, np.array(kinds) == Role.MEASUREMENT, chance)

    is_wide = marks[:, -1] - marks[:, 0] > tuning.SCATTER_SDS * (marks[:, 3] - marks[:, 1])
    _discount_scatter(tails, ordered, is_wide & (np.array(kinds) != Role.LEVELS), chance)

    rules, uninformative = [], np.full(len(ordered), np.nan)
    notes, mixtures, zeros, caps = [], {}, [], []
    figures = zip(names, kinds, count.tolist(), marks.tolist(), *(own.tolist() for own in tails), strict=True)
    for i, (name, kind, size, own_marks, lower, upper, divide) in enumerate(figures):
        rule, own = ColumnRule(own_marks[2], lower, upper, _TAIL_RULE, _shape(*own_marks)), levels.get(i)
        if own and kind == Role.YEAR and size:
            rule = _year_rule(rule, own)
        elif size < tuning.LEAST_VALUES:
            rule = _tiny_rule(fitted_on[i, :size], rule.expected)
        elif own:
            rule, uninformative[i] = _tied_rule(rule, own, kind)
            if kind != Role.LEVELS and (cap := _cap(own)) is not None and lower <= own.values[cap] <= upper:
                if i not in quiet:
                    caps.append(f"{exact(own.values[cap])} in {name} ({percent(own.counts[cap] / size)})")
                uninformative[i] = own.values[cap]
        if own and i in doubtful:
            amount = own.counts[own.values == 0][0]
            rule = rule._replace(lower=min(rule.lower, 0), upper=max(rule.upper, 0))
            uninformative[i] = 0 if amount > tuning.RARE_ZEROS * size else uninformative[i]
            if i not in quiet:
                zeros.append(f"{name} ({percent(amount / size)})")
        if not math.isnan(divide) and rule.rule == _TAIL_RULE and np.isnan(uninformative[i]):
            rule = rule._replace(shape="two populations")
            mixtures[i] = _populations_note(name, fitted_on[i], divide)
        if rule.rule == _TAIL_RULE and size < tuning.FEW_VALUES:
            rule = _short_of_gross(rule, ordered[i, :size])
        if not rule.skipped:
            rule = _with_floor(rule, ordered[i, :size])
        if own and not rule.skipped and kind != Role.MEASUREMENT and own.is_whole():
            rule = _in_whole_numbers(rule)
        rules.append(rule._replace(why=_TAKEN_FOR.get(kind, str(kind))))
    if zeros:
        advice = 'Left alone; if they mean "missing", pass `--missing COLUMN=0`.'
        notes.append(f"Zeros stand apart in {listing(zeros, 10)}. {advice}")
    if caps:
        notes.append(f"Values pile up at what may be a cap: {listing(caps, 10)}. Left alone.")
    return ColumnFits(rules, marks[:, 2], notes, mixtures, _usual_ranges(ordered, rules), uninformative)


def most_strays(count: Ints | int) -> Floats:
    """More values than this with one thing in common are a trait of their column."""
    return np.maximum(tuning.FEW_STRAYS, tuning.POPULATION_SHARE * count)


def _usual_ranges(ordered: Block, rules: list[ColumnRule]) -> Floats:
    below = count_true(ordered < np.array([[rule.lower] for rule in rules]))
    inside = count_true(ordered <= np.array([[rule.upper] for rule in rules])) - below
    return at_ranks(ordered, below[:, None] + np.rint((inside - 1)[:, None] * np.array(tuning.USUAL_RANGE))).T


def _consult_logs(tails: Tails, ordered: Block, measured: Bools, chance: float) -> None:
    """Correct the limits of columns of one sign by those of their logs.

    Towards zero, a price of 0.01 among hundreds is far only on that scale. Away from zero, a few values cannot show
    whether their tail is long, so they get the wider limit.
    """
    count = present(ordered)
    beyond = count_true(ordered > tails.upper[:, None]) + count_true(ordered < tails.lower[:, None])
    few = (count < tuning.FEW_VALUES) | (beyond > tuning.CLUSTER_SHARE * count)
    trim = np.where(few, tuning.FEW_SIGN_TRIM * count, np.maximum(tuning.SIGN_TRIM * count, tuning.LEAST_SIGN_TRIM))
    low, high = at_ranks(ordered, np.column_stack([np.floor(trim), count - 1 - np.floor(trim)])).T
    sign = np.select([low > 0, high < 0], [1, -1])
    inner, outer = np.where(sign > 0, [tails.lower, tails.upper], [-tails.upper, -tails.lower])
    smallest = np.minimum(np.abs(low), np.abs(high))
    loose = measured & (count >= tuning.LOG_VALUES) & (inner < smallest / tuning.LOOSE_RATIO)
    if not (some := np.flatnonzero((sign != 0) & (loose | few))).size:
        return
    sizes = ordered[some] * sign[some, None]
    sizes = sort_columns(np.where(sizes > 0, sizes, np.nan), in_place=True)
    logs = tail_limits(np.log(sizes), chance if few.all() else chance / tuning.LOG_CHANCE_DIVISOR)
    # Below the rounding step, a zero would only be a small value rounded down.
    steps = np.diff(sizes, axis=1)
    tighten = loose[some] & (np.exp(logs.lower) >= np.where(steps > 0, steps, np.inf).min(axis=1))
    # Many small values are the column's own.
    tighten &= count_true(sizes < np.exp(logs.lower)[:, None]) <= most_strays(count[some])
    inner = np.where(tighten, np.maximum(inner[some], np.exp(logs.lower)), inner[some])
    outer = np.where(few[some], np.maximum(outer[some], np.exp(logs.upper)), outer[some])
    tails.lower[some], tails.upper[some] = np.where(sign[some] > 0, [inner, outer], [-outer, -inner])


def _shape(low: float, q1: float, median: float, q3: float, high: float) -> str:
    if abs(high + low - 2 * median) > tuning.SKEWED_ASYMMETRY * (high - low):
        return "right-skewed" if high - median > median - low else "left-skewed"
    if high - low > tuning.HEAVY_IQRS * (q3 - q1):
        return "heavy-tailed"
    return "flat or bounded" if high - low < tuning.FLAT_IQRS * (q3 - q1) else "about normal"


def _has_doubtful_zeros(levels: Levels) -> bool:
    """Zeros that neither belong to the rest nor are far enough from it to be a code."""
    if len(levels.values) <= tuning.LEAST_VALUES:
        return False
    outward = levels if levels.values[0] >= 0 else levels.negated()
    if outward.values[0] != 0 or not tuning.COMMON_ROWS <= outward.counts[0] <= levels.total / 2:
        return False
    common = outward.counts[0] > tuning.RARE_ZEROS * levels.total
    return stands_apart(outward) or bool(common and outward.values[1] > tuning.ZERO_GAP_STEPS * levels.step())


def _is_common(levels: Levels) -> Bools:
    return levels.counts >= max(tuning.COMMON_ROWS, tuning.COMMON_SHARE * levels.total)


def _cap(levels: Levels) -> int | None:
    """The end, 0 or -1, at which values pile up. A pile at zero is a floor that needs no remark."""
    for end, counts in ((-1, levels.counts[::-1]), (0, levels.counts)):
        inward = counts[1 : 1 + tuning.CAP_LEVELS]
        piled = len(inward) == tuning.CAP_LEVELS and counts[0] >= tuning.CAP_RATIO * inward.max()
        if piled and levels.values[end] != 0 and _is_common(levels)[end]:
            return end
    return None


def _tiny_rule(values: Floats, median: float) -> ColumnRule:
    if len(values) < tuning.TINY_VALUES or not (reach := tuning.TINY_REACH * float(np.median(np.abs(values - median)))):
        return ColumnRule.too_few_values(median)
    return ColumnRule(median, median - reach, median + reach, f"median ± {tuning.TINY_REACH} MAD", "tiny")


def _year_rule(rule: ColumnRule, levels: Levels) -> ColumnRule:
    low, high = roles.central(levels)
    lower = low - max(tuning.SPANS_BEFORE * (high - low), tuning.YEARS_BEFORE)
    upper = high + max(tuning.SPANS_AFTER * (high - low), tuning.YEARS_AFTER)
    return rule._replace(lower=lower, upper=upper, rule="the span of its other years", shape="years")


def _tied_rule(rule: ColumnRule, levels: Levels, kind: Role) -> tuple[ColumnRule, float]:
    """The rule for a column with repeated values, and its point mass if it has one."""
    top = levels.counts.argmax()
    mode, others = float(levels.values[top]), levels.total - levels.counts[top]
    if others < tuning.LEAST_VALUES and levels.counts[top] > tuning.POINT_MASS_RATIO * others:
        if mode == 0 and others < tuning.TINY_VALUES:
            return ColumnRule(0.0, skipped=f"all zero but for {counted(others, 'value')}, too few to judge"), mode
        if mode == 0:
            reach = tuning.TINY_REACH * float(np.median(np.abs(np.delete(levels.values, top))))
            wording = f"{tuning.TINY_REACH} times its few other values"
            return ColumnRule(0.0, -reach, reach, wording, "nearly all zero"), mode
        reach = tuning.CONSTANT_REACH * abs(mode)
        return ColumnRule(mode, mode - reach, mode + reach, "nearly every value is the same", "nearly constant"), mode
    if kind == Role.LEVELS:
        inside = (levels.values >= rule.lower) & (levels.values <= rule.upper)
        inside |= levels.counts > most_outliers(np.array(levels.total))
        inside[top] = True
        # A level in regular use counts too, unless it lies farther from the others than they span.
        low, high = levels.values[inside][[0, -1]]
        near = (levels.values >= 2 * low - high) & (levels.values <= 2 * high - low)
        used = levels.where(inside | (near & _is_common(levels)))
        reach = max(tuning.CATEGORY_SPANS * float(np.ptp(used.values)), tuning.CATEGORY_STEPS * used.step())
        lower, upper = float(used.values[0] - reach), float(used.values[-1] + reach)
        return ColumnRule(rule.expected, lower, upper, "well past the levels in use", "few levels"), np.nan
    if levels.point_mass() is not None:
        return rule._replace(shape="zero-inflated" if mode == 0 else f"spiked at {exact(mode)}"), mode
    return rule, np.nan


def _discount_scatter(tails: Tails, ordered: Block, candidates: Bools, chance: float) -> None:
    """Give the columns that have errors strewn all over them the limits of their cores."""
    for column in np.flatnonzero(candidates):
        if (core := _without_scatter(ordered[column][~np.isnan(ordered[column])])) is not None:
            tails.lower[column], tails.upper[column], tails.divide[column] = np.ravel(tail_limits(core[None], chance))


def _without_scatter(ordered: Floats) -> Floats | None:
    """The core of a column in which many far values are strewn evenly, and are neither a tail nor a cluster."""
    distances = np.abs(ordered - np.median(ordered))
    sd = MAD_TO_SD * np.median(distances)
    far = np.sort(distances[distances > tuning.SCATTER_SDS * sd])
    if not sd or not max(tuning.POPULATION_ROWS, tuning.CLUSTER_SHARE * len(ordered)) <= len(far):
        return None
    low, middle, high = np.quantile(far, [0.25, 0.5, 0.75])
    is_strewn = high - low > tuning.SCATTER_SPREAD * middle and not thins_out(far)
    # A skewed column fades into its far values. A core with errors around it ends sharply.
    shoulder = np.count_nonzero((distances > tuning.SCATTER_SDS / 2 * sd) & (distances <= 2 * tuning.SCATTER_SDS * sd))
    is_strewn = is_strewn and shoulder <= tuning.SCATTER_SHOULDER * len(far)
    if len(far) > tuning.MOST_SCATTERED * len(ordered) or middle < tuning.SCATTER_DISTANCE * sd or not is_strewn:
        return None
    return ordered[distances <= tuning.SCATTER_SDS * sd]


def _short_of_gross(rule: ColumnRule, ordered: Floats) -> ColumnRule:
    """A few values could come from almost any tail, but none goes many times their whole span beyond them."""
    below, above = tuning.GROSS_SPANS * (ordered[-1] - ordered[1]), tuning.GROSS_SPANS * (ordered[-2] - ordered[0])
    lower = max(rule.lower, float(ordered[1] - below)) if below else rule.lower
    return rule._replace(lower=lower, upper=min(rule.upper, float(ordered[-2] + above)) if above else rule.upper)


def _with_floor(rule: ColumnRule, ordered: Floats) -> ColumnRule:
    """Values of one sign that stay dense right down to zero do not cross it, as a tail that thins out would."""
    side = 1 if rule.expected > 0 or (rule.expected == 0 and ordered[-1] > -ordered[0]) else -1
    sizes = side * ordered[::side]
    strays = int(np.searchsorted(sizes, 0))
    if len(sizes) < tuning.FLOOR_VALUES or strays > tuning.CLUSTER_SHARE * len(sizes):
        return rule
    lowest = sizes[strays:][: max(tuning.FLOOR_RANKS, int(tuning.TAIL_SHARE * len(sizes)))]
    # In an exponential tail, this is the mean distance to the next value out.
    spacing = (lowest[-1] - lowest[0]) / np.log(len(lowest))
    floor = min(float(lowest[0] - tuning.FLOOR_SPACINGS * spacing), 0.0)
    if strays > most_strays(len(sizes)) and (sizes[strays - 1] >= floor or lowest[0] == 0):
        # They carry on from the rest.
        return rule
    floor = side * floor + 0.0
    return rule._replace(lower=max(rule.lower, floor)) if side > 0 else rule._replace(upper=min(rule.upper, floor))


def _in_whole_numbers(rule: ColumnRule) -> ColumnRule:
    return rule._replace(lower=float(np.ceil(rule.lower)) + 0.0, upper=float(np.floor(rule.upper)) + 0.0)


def _populations_note(name: str, values: Floats, divide: float) -> str:
    low, high = values[values < divide], values[values > divide]
    share = len(low) / (len(low) + len(high))
    return (
        f"{name} holds two populations: {percent(share)} near {number(np.median(low), 3)} and {percent(1 - share)} "
        f"near {number(np.median(high), 3)}. If a column tells them apart, pass it as `--by`."
    )
