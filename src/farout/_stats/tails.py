"""Where a column would end if it were clean, found by extrapolating each of its tails.

The spacings between the order statistics of one side, short of its last few values, are weighed against a grid of
shapes (Tukey's g-and-h, and Weibull), from normal through log-normal to Pareto-like. Each says how much farther the
largest clean value could lie, and the limit is their weighted answer.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from farout._arrays import Block, Floats, Ints
from farout._stats.data import count_true, present
from farout._stats.levels import Levels
from farout._stats.normal import upper_score
from farout._stats.ordered import at_ranks

LEAST_VALUES = 5
_KNOTS = 10
_SKEWS, _WEIGHTS = [1e-6, 0.1, 0.2, 0.35, 0.5, 0.7, 0.9, 1.15, 1.5, 2], [0, 0.05, 0.12, 0.2, 0.3, 0.45]
_G, _H = (grid.ravel() for grid in np.meshgrid(_SKEWS, _WEIGHTS))
# Weibull tails, which fall between the normal and the log-normal; 1 is the exponential.
_POWERS = np.array([0.75, 1, 1.25, 1.5, 2, 2.7])
# Log weights that favour the simple shapes, the normal above all. They decide only where there are few values.
_PRIOR = np.concatenate([-2 * _G - 10 * _H + 2.7 * (np.arange(len(_G)) == 0), -1.0 * _POWERS])
# However many values agree, a shape is never trusted to better than a tenth.
_MISFIT = 0.1
# A gap is wide when the distance from the median jumps by half, with more values behind it than chance would leave.
_WIDE_GAP = np.log(1.5)
_GAP_EVIDENCE = 6.0
# Two populations are apart by this many times the sum of their spreads near the gap.
_POPULATION_GAP = 2.0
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
    spike = np.full(len(ordered), np.nan)
    # A few chance ties among many values change nothing.
    tied = np.flatnonzero(count_true(ordered[:, 1:] == ordered[:, :-1]) > np.where(count > 1_000, count // 10, 0))
    smooth = ordered.copy() if tied.size else ordered
    for column in tied:
        values, spike[column] = _untied(Levels.of(ordered[column, : count[column]]))
        count[column] = len(values)
        smooth[column, : len(values)], smooth[column, len(values) :] = values, np.nan
    lowest, highest = _outer_populations(smooth, count)
    divide = np.where(lowest < count, at_ranks(smooth, np.minimum(lowest - 0.5, count - 1)[:, None])[:, 0], np.nan)
    # A population that is mostly one value has no spread to go by, so its side is judged on the whole column.
    middles = at_ranks(
        ordered, np.column_stack([lowest // 4, 3 * lowest // 4, last - highest // 4, last - 3 * highest // 4])
    )
    lowest, highest = np.where(
        middles[:, ::2] == middles[:, 1::2], count[:, None], np.column_stack([lowest, highest])
    ).T
    sides = _Sides(
        smooth,
        column=np.tile(np.arange(len(count)), 2),
        end=np.concatenate([count - 1, 0 * count]),
        sign=np.repeat([1, -1], len(count)),
        chance=np.tile(np.broadcast_to(chance / 2, len(count)), 2),
    )
    upper, lower = _outer_limits(sides, np.concatenate([highest, lowest])).reshape(2, -1)
    return Tails(np.fmin(-lower, spike), np.fmax(upper, spike), divide)


def most_outliers(count: Ints) -> Ints:
    """The largest far cluster that counts as outliers and not as a population of its own."""
    return np.maximum(0.07 * count, np.minimum(0.25 * count, 20)).astype(np.int64)


def _untied(levels: Levels) -> tuple[Floats, float]:
    """Spread equal values over their rounding step. Thin a spike, so that the others are judged among themselves."""
    values, counts = levels.values, levels.counts.copy()
    if len(values) < 2:
        return values, values[0]
    spike = np.nan
    if (top := levels.spike()) is not None:
        counts[top], spike = 3 * np.delete(counts, top).max(), values[top]
    gaps = np.concatenate([[np.inf], np.diff(values), [np.inf]])
    step = np.minimum(np.minimum(gaps[:-1], gaps[1:]), 2 * levels.step())
    place = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts / 2 - 0.5, counts)
    return np.repeat(values, counts) + place * np.repeat(step / counts, counts), spike


def _outer_populations(ordered: Block, count: Ints) -> tuple[Ints, Ints]:
    """The sizes of each column's lowest and highest population; both are `count` where there is only one."""
    n, columns = count[:, None], np.arange(len(ordered))[:, None]
    least = np.maximum(most_outliers(n) + 1, LEAST_VALUES)
    # Stretches of 1% of the values, so that a few strays in the gap do not hide it.
    edges = np.rint(least - 1 + (n - 2 * least + 1) * np.linspace(0, 1, 87)).astype(np.int64)
    starts, ends = edges[:, :-1], edges[:, 1:]

    def at(ranks: Ints) -> Floats:
        return ordered[columns, ranks.clip(0, np.maximum(n - 1, 0))]

    near = np.maximum(0.75 * np.minimum(starts, n - 1 - ends), 1).astype(np.int64)
    spreads = at(starts) - at(starts - near) + at(ends + near) - at(ends)
    wide = (at(ends) - at(starts) > _POPULATION_GAP * spreads) & (n >= 2 * least + 2)
    lowest = np.where(wide, starts + 1, n).min(axis=1)
    return lowest, np.where(wide, n - ends, n).min(axis=1)


def _outer_limits(sides: _Sides, count: Ints) -> Floats:
    """For the outermost `count` values of each side."""
    limits = _extrapolate(sides, count, left_out := _left_out(count))
    # The values that this first limit accepts know most about the tail, so most of them join a second fit.
    top = sides.at(np.arange(1, max(most_outliers(count).max(), left_out.max()) + 2))
    fewer = count_true(top > limits[:, None]) + np.maximum(left_out // 3, 2)
    if (some := np.flatnonzero(fewer < left_out)).size:
        limits[some] = _extrapolate(sides.some(some), count[some], fewer[some])
    # A far cluster must not set its own limit.
    cluster = _far_cluster(top, sides.at(count[:, None] // 2 + 1)[:, 0], count)
    if (some := np.flatnonzero(cluster)).size:
        cluster, rest = cluster[some], (count - cluster)[some]
        without = _extrapolate(sides.some(some, cluster), rest, _left_out(rest))
        limits[some] = np.where(
            without < top[some, (cluster - 1) // 2], np.minimum(without, limits[some]), limits[some]
        )
    return np.where(count >= LEAST_VALUES, limits, np.inf)


def _left_out(count: Ints) -> Ints:
    return np.maximum(np.minimum(0.1 * count, 0.5 * np.sqrt(count)), np.where(count < 12, 1, 2)).astype(np.int64)


def _far_cluster(top: Block, middle: Floats, count: Ints) -> Ints:
    """How many of the largest values, given from the top down, lie behind the innermost wide gap."""
    logs = np.log(top - middle[:, None])
    gaps = logs[:, :-1] - logs[:, 1:]
    wide = np.flatnonzero((gaps[:, 1:] > _WIDE_GAP).any(axis=0)) + 1
    if not wide.size:
        return np.zeros_like(count)
    gaps, ranks = gaps[:, : wide[-1] + 1], np.arange(1, wide[-1] + 2)
    # In a smooth tail, each gap in log distance times its rank is about exponential, with a mean under 1.
    spacings = gaps * ranks
    size = spacings * np.minimum(np.log(count[:, None] / (2 * ranks)), 1)
    # A tight cluster also shows by how this gap dwarfs those inside it.
    contrast = (ranks - 1) * np.log1p(spacings / (np.cumsum(spacings, axis=1) - spacings + 0.02))
    evidence = (size > _GAP_EVIDENCE) | ((contrast > 1.5 * _GAP_EVIDENCE) & (size > 1))
    return ((gaps > _WIDE_GAP) * evidence * (ranks > 1) * (ranks <= most_outliers(count)[:, None]) * ranks).max(axis=1)


def _extrapolate(sides: _Sides, count: Ints, left_out: Ints) -> Floats:
    n, chance = np.maximum(count, LEAST_VALUES)[:, None], sides.chance[:, None]
    # Ranks count down from the largest value. A tiny column lends the fit some of its other side.
    outer = left_out[:, None] + 1
    inner = np.maximum((n + 1) / 2, np.minimum(outer + 6, n - 1))
    ranks = np.rint(inner * (outer / inner) ** np.linspace(0, 1, _KNOTS)).astype(np.int64)
    values = sides.at(ranks)
    unit = np.maximum(np.abs(values).max(axis=1) / _LARGEST_FITTED, 1)
    values = values / unit[:, None]

    # Columns of one length and chance share their normal scores, and so their shapes.
    _, first, alike = np.unique(n * (n.max() + 1) + outer + 1j * chance, return_index=True, return_inverse=True)
    above = np.hstack([(ranks - 0.5) / n, chance / n])[first, None, :]
    z = upper_score(above)
    g_and_h = np.expm1(_G[:, None] * z) / _G[:, None] * np.exp(_H[:, None] / 2 * z * np.abs(z))
    steps = np.diff(np.hstack([g_and_h, (-np.log(above)) ** _POWERS[:, None]]), axis=2)
    steps, alike = np.maximum(steps, 1e-12), alike.ravel()
    # A spacing over m ranks is gamma distributed with shape m. No real column fits a shape exactly, so m is capped.
    sizes = -np.diff(ranks, axis=1)
    weights = sizes / (1 + sizes * _MISFIT**2)
    total = weights.sum(axis=1, keepdims=True)
    scale = np.einsum("csk,ck->cs", (1 / steps[:, :, :-1])[alike], weights * np.diff(values, axis=1)) / total
    evidence = (_PRIOR - np.einsum("csk,ck->cs", np.log(steps[:, :, :-1]), weights[first]))[alike] - total * np.log(
        scale
    )
    belief = np.exp(evidence - evidence.max(axis=1, keepdims=True))
    belief /= belief.sum(axis=1, keepdims=True)

    reach = np.log(scale * steps[alike, :, -1])
    mean = (belief * reach).sum(axis=1)
    doubt = np.sqrt((belief * (reach - mean[:, None]) ** 2).sum(axis=1) + 1 / total[:, 0])
    # A few values cannot vouch for their shape, the less so the farther it is carried.
    caution = (6 / np.sqrt(total[:, 0]) + 2 * np.maximum(np.log10(0.025 / sides.chance), 0)) / total[:, 0]
    ahead = np.exp(mean + 0.15 * doubt + caution)
    return unit * (values[:, -1] + np.where(np.isnan(ahead), 0, ahead))
