"""Where a column would end if it were clean, found by extrapolating each of its tails.

The spacings between the order statistics of one side, short of its last few values, are weighed against a grid of
shapes (Tukey's g-and-h, and Weibull), from normal through log-normal to Pareto-like. Each says how much farther the
largest clean value could lie, and the limit is their weighted answer.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from farout import _tuning as tuning
from farout._arrays import Block, Floats, Ints
from farout._stats.data import count_true, present
from farout._stats.levels import Levels
from farout._stats.normal import upper_score
from farout._stats.ordered import at_ranks

_G, _H = (grid.ravel() for grid in np.meshgrid(tuning.TAIL_G, tuning.TAIL_H))
_POWERS = np.array(tuning.WEIBULL_POWERS)
# The log prior of each shape. The first is the normal.
_PRIOR = np.concatenate([-tuning.G_PENALTY * _G - tuning.H_PENALTY * _H, -tuning.POWER_PENALTY * _POWERS])
_PRIOR[0] += tuning.NORMAL_BONUS
# Larger values are scaled down to this size for the fit, whose weighted sums would overflow.
_LARGEST_FITTED = 1e200


class Tails(NamedTuple):
    """One entry per column. A limit is infinite where there are too few values to set one."""

    lower: Floats
    upper: Floats
    # A value between two populations, or NaN.
    divide: Floats


@dataclass(frozen=True)
class _Sides:
    """Ends of sorted columns, each turned to be an upper one. Arrays other than `ordered` have an entry for each."""

    ordered: Block
    column: Ints
    # The place of the outermost value.
    end: Ints
    sign: Ints
    chance: Floats

    def at(self, ranks: Ints) -> Block:
        """Ranks count inwards from 1, and have a row for each side or one for all."""
        places = self.end[:, None] - self.sign[:, None] * (ranks - 1)
        places = np.minimum(np.maximum(places, 0), self.ordered.shape[1] - 1)
        return self.sign[:, None] * self.ordered[self.column[:, None], places]

    def some(self, sides: Ints, skipped: Ints | int = 0) -> "_Sides":
        """These sides, without as many of their outermost values."""
        sign = self.sign[sides]
        return _Sides(self.ordered, self.column[sides], self.end[sides] - sign * skipped, sign, self.chance[sides])


def tail_limits(ordered: Block, chance: Floats | float) -> Tails:
    """The limits that a clean column like each of these sorted ones crosses, anywhere, with this chance."""
    count = present(ordered)
    last = count - 1
    point_mass = np.full(len(ordered), np.nan)
    ignored_ties = np.where(count > tuning.MANY_VALUES, tuning.CHANCE_TIES * count, 0)
    tied = np.flatnonzero(count_true(ordered[:, 1:] == ordered[:, :-1]) > ignored_ties)
    smooth = ordered.copy() if tied.size else ordered
    for column in tied:
        values, point_mass[column] = _untied(Levels.of(ordered[column, : count[column]]))
        count[column] = len(values)
        smooth[column, : len(values)], smooth[column, len(values) :] = values, np.nan
    lowest, highest = _outer_populations(smooth, count)
    divide = np.where(lowest < count, at_ranks(smooth, np.minimum(lowest - 0.5, count - 1)[:, None])[:, 0], np.nan)
    # A population that is mostly one value has no spread to go by, so its side is judged on the whole column.
    ranks = np.column_stack([lowest // 4, 3 * lowest // 4, last - highest // 4, last - 3 * highest // 4])
    quartiles = at_ranks(ordered, ranks)
    lowest = np.where(quartiles[:, 0] == quartiles[:, 1], count, lowest)
    highest = np.where(quartiles[:, 2] == quartiles[:, 3], count, highest)
    sides = _Sides(
        smooth,
        column=np.tile(np.arange(len(count)), 2),
        end=np.concatenate([count - 1, np.zeros_like(count)]),
        sign=np.repeat([1, -1], len(count)),
        chance=np.tile(np.broadcast_to(chance / 2, len(count)), 2),
    )
    upper, lower = _outer_limits(sides, np.concatenate([highest, lowest])).reshape(2, -1)
    return Tails(np.fmin(-lower, point_mass), np.fmax(upper, point_mass), divide)


def most_outliers(count: Ints) -> Ints:
    """The largest far cluster that counts as outliers and not as a population of its own."""
    small = np.minimum(tuning.SMALL_CLUSTER_SHARE * count, tuning.SMALL_CLUSTER_SIZE)
    return np.maximum(tuning.CLUSTER_SHARE * count, small).astype(np.int64)


def _untied(levels: Levels) -> tuple[Floats, float]:
    """Spread ties over their rounding step. Thin a point mass, so that the rest are judged among themselves."""
    values, counts = levels.values, levels.counts.copy()
    if len(values) < 2:
        return values, values[0]
    point_mass = np.nan
    if (top := levels.point_mass()) is not None:
        counts[top], point_mass = tuning.POINT_MASS_RATIO * np.delete(counts, top).max(), values[top]
    gaps = np.concatenate([[np.inf], np.diff(values), [np.inf]])
    step = np.minimum(np.minimum(gaps[:-1], gaps[1:]), tuning.WIDEST_TIE_STEPS * levels.step())
    place = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts / 2 - 0.5, counts)
    return np.repeat(values, counts) + place * np.repeat(step / counts, counts), point_mass


def _outer_populations(ordered: Block, count: Ints) -> tuple[Ints, Ints]:
    """The sizes of each column's lowest and highest population; both are `count` where there is only one."""
    n, columns = count[:, None], np.arange(len(ordered))[:, None]
    least = np.maximum(most_outliers(n) + 1, tuning.LEAST_VALUES)
    edges = np.rint(least - 1 + (n - 2 * least + 1) * np.linspace(0, 1, tuning.POPULATION_EDGES)).astype(np.int64)
    starts, ends = edges[:, :-1], edges[:, 1:]

    def at(ranks: Ints) -> Floats:
        return ordered[columns, ranks.clip(0, np.maximum(n - 1, 0))]

    near = np.maximum(tuning.POPULATION_NEAR * np.minimum(starts, n - 1 - ends), 1).astype(np.int64)
    spreads = at(starts) - at(starts - near) + at(ends + near) - at(ends)
    wide = (at(ends) - at(starts) > tuning.POPULATION_GAP * spreads) & (n >= 2 * least + 2)
    lowest = np.where(wide, starts + 1, n).min(axis=1)
    return lowest, np.where(wide, n - ends, n).min(axis=1)


def _outer_limits(sides: _Sides, count: Ints) -> Floats:
    """For the outermost `count` values of each side."""
    limits = _extrapolate(sides, count, left_out := _left_out(count))
    # The outermost values say most about the tail, so a second fit takes in most of those that the first accepts.
    top = sides.at(np.arange(1, max(most_outliers(count).max(), left_out.max()) + 2))
    fewer = count_true(top > limits[:, None]) + np.maximum(left_out // tuning.REFIT_DIVISOR, tuning.LEAST_LEFT_OUT)
    if (some := np.flatnonzero(fewer < left_out)).size:
        limits[some] = _extrapolate(sides.some(some), count[some], fewer[some])
    # A far cluster must not set its own limit.
    cluster = _far_cluster(top, sides.at(count[:, None] // 2 + 1)[:, 0], count)
    if (some := np.flatnonzero(cluster)).size:
        cluster, rest = cluster[some], (count - cluster)[some]
        without = _extrapolate(sides.some(some, cluster), rest, _left_out(rest))
        mostly_beyond = without < top[some, (cluster - 1) // 2]
        limits[some] = np.where(mostly_beyond, np.minimum(without, limits[some]), limits[some])
    return np.where(count >= tuning.LEAST_VALUES, limits, np.inf)


def _left_out(count: Ints) -> Ints:
    """How many of the outermost values a first fit ignores, since they may be outliers."""
    amount = np.minimum(tuning.LEFT_OUT_SHARE * count, tuning.LEFT_OUT_ROOTS * np.sqrt(count))
    return np.maximum(amount, np.where(count < tuning.LEFT_OUT_FROM, 1, tuning.LEAST_LEFT_OUT)).astype(np.int64)


def _far_cluster(top: Block, middle: Floats, count: Ints) -> Ints:
    """How many of the largest values, given from the top down, lie behind the innermost wide gap."""
    logs = np.log(top - middle[:, None])
    gaps = logs[:, :-1] - logs[:, 1:]
    ranks = np.arange(1, top.shape[1])
    least = np.where(
        ranks > np.maximum(tuning.CLUSTER_SHARE * count[:, None], tuning.HANDFUL), tuning.WIDER_GAP, tuning.WIDE_GAP
    )
    wide = (gaps > np.log(least)) & (ranks > 1) & (ranks <= most_outliers(count)[:, None])
    # In a smooth tail, each gap in log distance times its rank is about exponential, with a mean under 1.
    spacings = gaps * ranks
    size = spacings * np.minimum(np.log(count[:, None] / (2 * ranks)), 1)
    # A tight cluster also shows by how this gap dwarfs those inside it.
    contrast = (ranks - 1) * np.log1p(spacings / (np.cumsum(spacings, axis=1) - spacings + tuning.CONTRAST_SLACK))
    evident = (size > tuning.GAP_EVIDENCE) | ((contrast > tuning.GAP_CONTRAST) & (size > tuning.CONTRAST_GAP_SIZE))
    return np.where(wide & evident, ranks, 0).max(axis=1)


def _extrapolate(sides: _Sides, count: Ints, left_out: Ints) -> Floats:
    n, chance = np.maximum(count, tuning.LEAST_VALUES)[:, None], sides.chance[:, None]
    # Ranks count down from the largest value. In a tiny column, the fit reaches past the median.
    outer = left_out[:, None] + 1
    inner = np.maximum((n + 1) / 2, np.minimum(outer + tuning.LEAST_TAIL_RANKS, n - 1))
    ranks = np.rint(inner * (outer / inner) ** np.linspace(0, 1, tuning.TAIL_KNOTS)).astype(np.int64)
    values = sides.at(ranks)
    unit = np.maximum(np.abs(values).max(axis=1) / _LARGEST_FITTED, 1)
    values = values / unit[:, None]

    # Columns of one length and chance share their normal scores, and so their shapes. One complex key holds both.
    _, first, alike = np.unique(n * (n.max() + 1) + outer + 1j * chance, return_index=True, return_inverse=True)
    above = np.hstack([(ranks - 0.5) / n, chance / n])[first, None, :]
    z = upper_score(above)
    g_and_h = np.expm1(_G[:, None] * z) / _G[:, None] * np.exp(_H[:, None] / 2 * z * np.abs(z))
    steps = np.diff(np.hstack([g_and_h, (-np.log(above)) ** _POWERS[:, None]]), axis=2)
    steps, alike = np.maximum(steps, 1e-12), alike.ravel()
    # A spacing over m ranks is gamma distributed with shape m, which is capped to allow for misfit.
    sizes = -np.diff(ranks, axis=1)
    weights = sizes / (1 + sizes * tuning.SHAPE_MISFIT**2)
    total = weights.sum(axis=1, keepdims=True)
    scale = np.einsum("csk,ck->cs", (1 / steps[:, :, :-1])[alike], weights * np.diff(values, axis=1)) / total
    log_steps = np.einsum("csk,ck->cs", np.log(steps[:, :, :-1]), weights[first])
    log_posterior = (_PRIOR - log_steps)[alike] - total * np.log(scale)
    posterior = np.exp(log_posterior - log_posterior.max(axis=1, keepdims=True))
    posterior /= posterior.sum(axis=1, keepdims=True)

    # The log distance from the outermost fitted value to the limit: by each shape, then their mean and its error.
    reach, total = np.log(scale * steps[alike, :, -1]), total[:, 0]
    mean = (posterior * reach).sum(axis=1)
    error = np.sqrt((posterior * (reach - mean[:, None]) ** 2).sum(axis=1) + 1 / total)
    decades = np.maximum(np.log10(tuning.MARGIN_FROM_CHANCE / sides.chance), 0)
    margin = (tuning.SMALL_SAMPLE_MARGIN / np.sqrt(total) + tuning.DECADE_MARGIN * decades) / total
    ahead = np.exp(mean + tuning.UNCERTAINTY_MARGIN * error + margin)
    return unit * (values[:, -1] + np.where(np.isnan(ahead), 0, ahead))
