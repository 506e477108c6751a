"""Where a column would end if it were clean, found by extrapolating each of its tails.

The spacings between the order statistics of one side, short of its last few values, are weighed against a grid of
shapes (Tukey's g-and-h, and Weibull), from normal through log-normal to Pareto-like. Each says how much farther the
largest clean value could lie, and the limit is their weighted answer.
"""

from dataclasses import dataclass

import numpy as np

from farout.arrays import Block, Floats, Ints
from farout.stats.data import count_true, present
from farout.stats.levels import Levels
from farout.stats.normal import upper_score
from farout.stats.quantiles import at_ranks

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


@dataclass(frozen=True)
class Tails:
    """One entry per column. A limit is infinite where there are too few values to set one."""

    lower: Floats
    upper: Floats
    # A value between two populations, or NaN.
    divide: Floats


def tail_limits(ordered: Block, chance: float) -> Tails:
    """The limits that a clean column like each of these sorted ones crosses, anywhere, with this chance."""
    count, smooth = present(ordered), ordered.copy()
    spike = np.full(len(ordered), np.nan)
    # A few chance ties among many values change nothing.
    for column in np.flatnonzero(
        count_true(ordered[:, 1:] == ordered[:, :-1]) > np.where(count > 1_000, count // 10, 0)
    ):
        values, spike[column] = _untied(Levels.of(ordered[column, : count[column]]))
        count[column] = len(values)
        smooth[column, : len(values)], smooth[column, len(values) :] = values, np.nan
    lowest, highest = _outer_populations(smooth, count)
    divide = np.where(lowest < count, at_ranks(smooth, np.minimum(lowest - 0.5, count - 1)[:, None])[:, 0], np.nan)
    # A population that is mostly one value has no spread to go by, so its side is judged on the whole column.
    last = present(ordered) - 1
    middles = at_ranks(
        ordered, np.column_stack([lowest // 4, 3 * lowest // 4, last - highest // 4, last - 3 * highest // 4])
    )
    lowest, highest = np.where(
        middles[:, ::2] == middles[:, 1::2], count[:, None], np.column_stack([lowest, highest])
    ).T
    both, length = np.vstack([smooth, -smooth[:, ::-1]]), ordered.shape[1]
    stop = np.concatenate([count, np.full_like(count, length)])
    upper, lower = _upper_limits(both, stop, np.concatenate([highest, lowest]), chance / 2).reshape(2, -1)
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


def _upper_limits(ordered: Block, stop: Ints, count: Ints, chance: float) -> Floats:
    """For the `count` values that end at `stop` in each column."""
    limits = _extrapolate(ordered, stop, count, left_out := _left_out(count), chance)

    # The values that this first limit accepts know most about the tail, so most of them join a second fit.
    ranks = np.arange(1, max(most_outliers(count).max(), left_out.max()) + 2)
    top = ordered[np.arange(len(ordered))[:, None], (stop[:, None] - ranks).clip(0)]
    margin = np.maximum(left_out // 3, 2)
    if ((fewer := np.minimum(left_out, count_true(top > limits[:, None]) + margin)) < left_out).any():
        limits = _extrapolate(ordered, stop, count, fewer, chance)

    # A far cluster must not set its own limit.
    cluster = _far_cluster(top, ordered[np.arange(len(ordered)), (stop - 1 - count // 2).clip(0)], count)
    if (some := np.flatnonzero(cluster)).size:
        cluster, rest = cluster[some], (count - cluster)[some]
        without = _extrapolate(ordered[some], stop[some] - cluster, rest, _left_out(rest), chance)
        limits[some] = np.where(
            without < top[some, (cluster - 1) // 2], np.minimum(without, limits[some]), limits[some]
        )
    return np.where(count >= LEAST_VALUES, limits, np.inf)


def _left_out(count: Ints) -> Ints:
    return np.maximum(np.minimum(0.1 * count, 0.5 * np.sqrt(count)), np.where(count < 12, 1, 2)).astype(np.int64)


def _far_cluster(top: Block, middle: Floats, count: Ints) -> Ints:
    """How many of the largest values, given from the top down, lie behind the innermost wide gap."""
    gaps, ranks = -np.diff(np.log(top - middle[:, None]), axis=1), np.arange(1, top.shape[1])
    # In a smooth tail, each gap in log distance times its rank is about exponential, with a mean under 1.
    spacings = gaps * ranks
    size = spacings * np.minimum(np.log(count[:, None] / (2 * ranks)), 1)
    # A tight cluster also shows by how this gap dwarfs those inside it.
    contrast = (ranks - 1) * np.log1p(spacings / (np.cumsum(spacings, axis=1) - spacings + 0.02))
    evidence = (size > _GAP_EVIDENCE) | ((contrast > 1.5 * _GAP_EVIDENCE) & (size > 1))
    return (((gaps > _WIDE_GAP) & evidence & (ranks > 1) & (ranks <= most_outliers(count)[:, None])) * ranks).max(
        axis=1
    )


def _extrapolate(ordered: Block, stop: Ints, count: Ints, left_out: Ints, chance: float) -> Floats:
    n = np.maximum(count, LEAST_VALUES)[:, None]
    # Ranks count down from the largest value. A tiny column lends the fit some of its other side.
    outer = left_out[:, None] + 1
    inner = np.maximum((n + 1) / 2, np.minimum(outer + 6, n - 1))
    ranks = np.rint(inner * (outer / inner) ** np.linspace(0, 1, _KNOTS)).astype(np.int64)
    values = ordered[np.arange(len(ordered))[:, None], (stop[:, None] - ranks).clip(0)]

    # Columns of one length share their normal scores, and so their shapes.
    _, first, alike = np.unique(n * (n.max() + 1) + outer, return_index=True, return_inverse=True)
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
    caution = (6 / np.sqrt(total[:, 0]) + 2 * max(np.log10(0.025 / chance), 0)) / total[:, 0]
    ahead = np.exp(mean + 0.15 * doubt + caution)
    return values[:, -1] + np.where(np.isnan(ahead), 0, ahead)
