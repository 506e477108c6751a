"""Far values that are too many and too alike to be errors. The limits make room for them, and a note names them."""

import math
from typing import NamedTuple

import numpy as np

from farout import _tuning as tuning
from farout._arrays import Block, Floats
from farout._auto.recipes import Bins
from farout._auto.surroundings import Surroundings
from farout._checks.base import ColumnRule
from farout._stats.groups import Grouped
from farout._stats.levels import Levels
from farout._stats.tails import tail_limits
from farout._wording import beside, listing, percent


class Population(NamedTuple):
    rule: ColumnRule
    note: str
    # The grouping that tells it from the rest, if one does.
    lines: tuple[int, ...] = ()
    # The range of its values, where nothing is known to explain them, so that no relation should judge them.
    span: tuple[float, float] | None = None


def _taking_in(rule: ColumnRule, values: Floats) -> ColumnRule:
    return rule._replace(lower=min(rule.lower, float(values.min())), upper=max(rule.upper, float(values.max())))


def far_groups(
    rows: Block, column: int, rule: ColumnRule, groupings: dict[int, Bins], around: Surroundings, is_forced: bool
) -> Population | None:
    """Groups that hold far values as a matter of course, by the grouping that accounts for most of them."""
    values = rows[column]
    below, above, known = values < rule.lower, values > rule.upper, ~np.isnan(values)
    far = below | above
    best, most = None, 0
    for line, bins in groupings.items():
        sizes, *sides = (np.bincount(bins.numbers[own], minlength=bins.amount)[:-1] for own in (known, below, above))
        hits = np.maximum(*sides)
        groups = np.flatnonzero(
            hits >= np.maximum(tuning.FAR_GROUP_SHARE * sizes, 2 if is_forced else tuning.LEAST_FAR_GROUP)
        )
        if not is_forced:
            chances = [_log_chance(hits[group], sizes[group], far.sum(), known.sum()) for group in groups]
            groups = groups[np.exp(chances) * len(sizes) * len(groupings) < tuning.FAR_GROUP_CHANCE]
        if hits[groups].sum() > most:
            best, most = (line, bins, groups[np.argsort(-hits[groups], kind="stable")]), hits[groups].sum()
    if best is None:
        return None
    line, bins, groups = best
    levels = Grouped.of(np.where(far, values, np.nan), bins.numbers, bins.amount)
    # The nearer of two middle values, since the other may be an error.
    middle = np.array([levels.at((levels.sizes - 1) // 2), levels.at(levels.sizes // 2)])[:, groups] - rule.expected
    distances = np.where(np.abs(middle[0]) < np.abs(middle[1]), middle[0], middle[1])
    names = listing([around.cell(line, key) for key in bins.keys[groups]], 3, "or")
    note = f"{around.name(column)} is far from the rest wherever {names}. Left alone."
    return Population(_taking_in(rule, rule.expected + tuning.POPULATION_ROOM * distances), note, (line,))


def _log_chance(hits: int, size: int, far: int, rows: int) -> float:
    """At most the log chance that a group of this size holds so many of the far values."""

    def log_choose(n: int, k: int) -> float:
        return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)

    return log_choose(size, hits) + log_choose(far, hits) - log_choose(rows, hits)


def many_alike(values: Floats, name: str, rule: ColumnRule, side: int, chance: float) -> Population | None:
    """On one side of a column: far values that repeat, lie close together, or are the end of a long tail."""
    distances = np.sort(side * (values[~np.isnan(values)] - rule.expected))
    limit = side * ((rule.upper if side > 0 else rule.lower) - rule.expected)
    far, inside = distances[distances > limit], distances[(distances <= limit) & (distances > 0)]
    if len(far) < tuning.POPULATION_ROWS:
        return None
    low, middle, high, outer = np.quantile(far, [0.25, 0.5, 0.75, 0.9])
    levels, share = Levels.of(far), len(far) / len(distances)
    repeated = levels.counts[levels.counts >= tuning.ALIKE_ROWS].sum()
    repeats = repeated >= max(tuning.REPEATING_ROWS, tuning.REPEATING_SHARE * len(distances), len(far) / 2)
    is_tight = len(far) >= tuning.TIGHT_ROWS and high - low < tuning.TIGHT_SPREAD * middle
    is_tight = is_tight and not _is_another_unit(rule.expected + side * middle, rule)
    adjoins = len(inside) and far[0] < tuning.TAIL_STEP * inside[-1]
    goes_on = thins_out(far) and (adjoins or share > tuning.CLUSTER_SHARE)
    if not (repeats or (share >= tuning.POPULATION_SHARE and (is_tight or goes_on))):
        return None
    reach = max(np.exp(tail_limits(np.log(far)[None], chance).upper[0]), tuning.POPULATION_ROOM * outer)
    members = values[(side * (values - rule.expected) > limit) & (side * (values - rule.expected) <= reach)]
    ends = " to ".join(dict.fromkeys(beside(end, rule.expected, 3) for end in (members.min(), members.max())))
    note = f"{name} has a population of its own at {ends} ({percent(len(members) / len(values))} of the rows)."
    # A tail is only more of the same, so the relations still hold in it.
    # Beyond zero, as with returns, it would rule out the logs that the rest may need.
    crosses_zero = (members * rule.expected < 0).all()
    span = None if goes_on and not (repeats or crosses_zero) else (float(members.min()), float(members.max()))
    return Population(_taking_in(rule, np.array([rule.expected + side * reach])), f"{note} Left alone.", span=span)


def thins_out(far: Floats) -> bool:
    """Whether ascending distances grow ever sparser, as a tail does and scattered errors do not."""
    middle, outer = np.quantile(far, [0.5, 0.9])
    return bool(middle - far[0] < tuning.THINNING * (outer - far[0]))


def _is_another_unit(value: float, rule: ColumnRule) -> bool:
    """Whether it is the column's usual value but for a power of ten."""
    if value * rule.expected <= 0:
        return False
    power = math.log10(value / rule.expected)
    return round(power) != 0 and abs(power - round(power)) < tuning.UNIT_SLACK
