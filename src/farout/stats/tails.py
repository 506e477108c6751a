"""Where a column would end if it were clean, found by extrapolating each of its tails.

The spacings between the order statistics of one side, short of its last few values, are weighed against a grid of
Tukey's g-and-h shapes, from normal through log-normal to Pareto-like. Each shape says how much farther the largest
clean value could lie, and the limit is their weighted answer.
"""

from dataclasses import dataclass

import numpy as np

from farout.arrays import Block, Floats, Ints
from farout.stats.data import count_true, present
from farout.stats.levels import Levels
from farout.stats.normal import upper_score

LEAST_VALUES = 5
SPIKE_SHARE = 0.25
P = dict(c=0.25, tau=0.1, out=0.5, norm=2.0, refit=0.3)
_KNOTS = 10
_SKEWS, _WEIGHTS = [1e-6, 0.1, 0.2, 0.35, 0.5, 0.7, 0.9, 1.15, 1.5, 2], [0, 0.05, 0.12, 0.2, 0.3, 0.45]
_G, _H = (grid.ravel() for grid in np.meshgrid(_SKEWS, _WEIGHTS))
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
    for column in np.flatnonzero((ordered[:, 1:] == ordered[:, :-1]).any(axis=1)):
        values, spike[column] = _untied(Levels.of(ordered[column, : count[column]]))
        count[column] = len(values)
        smooth[column, : len(values)], smooth[column, len(values) :] = values, np.nan
    lowest, highest = _outer_populations(smooth, count)
    both, length = np.vstack([smooth, -smooth[:, ::-1]]), ordered.shape[1]
    stop = np.concatenate([count, np.full_like(count, length)])
    upper, lower = _upper_limits(both, stop, np.concatenate([highest, lowest]), chance / 2).reshape(2, -1)
    columns = np.arange(len(ordered))
    divide = (smooth[columns, lowest - 1] + smooth[columns, np.minimum(lowest, length - 1)]) / 2
    return Tails(np.fmin(-lower, spike), np.fmax(upper, spike), np.where(lowest < count, divide, np.nan))


def most_outliers(count: Ints) -> Ints:
    """The largest far cluster that counts as outliers and not as a population of its own."""
    return np.maximum(0.07 * count, np.minimum(0.25 * count, 20)).astype(np.int64)


def _untied(levels: Levels) -> tuple[Floats, float]:
    """Spread equal values over their rounding step. Thin a spike, so that the others are judged among themselves."""
    values, counts = levels.values, levels.counts.copy()
    if len(values) < 2:
        return values, values[0]
    top, spike = counts.argmax(), np.nan
    if counts[top] > SPIKE_SHARE * counts.sum() and counts[top] > 3 * (next_most := np.partition(counts, -2)[-2]):
        counts[top], spike = 3 * next_most, values[top]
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
    least = np.where(count < 12, 1, 2)
    left_out = np.maximum(np.minimum(0.1 * count, P["out"] * np.sqrt(count)), least).astype(np.int64)
    limits = _extrapolate(ordered, stop, count, left_out, chance)

    # The values that this first limit accepts know most about the tail, so most of them join a second fit.
    ranks = np.arange(1, max(most_outliers(count).max(), left_out.max()) + 2)
    top = ordered[np.arange(len(ordered))[:, None], (stop[:, None] - ranks).clip(0)]
    margin = np.maximum(least, P["refit"] * left_out).astype(np.int64)
    left_out = np.minimum(left_out, count_true(top > limits[:, None]) + margin)
    limits = _extrapolate(ordered, stop, count, left_out, chance)

    # A far cluster must not set its own limit.
    middle = ordered[np.arange(len(ordered)), (stop - 1 - count // 2).clip(0)]
    gaps, ranks = -np.diff(np.log(top - middle[:, None]), axis=1), ranks[:-1]
    wide = (gaps > _WIDE_GAP) & (gaps * ranks > _GAP_EVIDENCE) & (ranks > 1) & (ranks <= most_outliers(count)[:, None])
    cluster = (wide * ranks).max(axis=1)
    if (some := np.flatnonzero(cluster)).size:
        rest = _extrapolate(ordered[some], (stop - cluster)[some], (count - cluster)[some], least[some], chance)
        limits[some] = np.minimum(rest, limits[some])
    return np.where(count >= LEAST_VALUES, limits, np.inf)


def _extrapolate(ordered: Block, stop: Ints, count: Ints, left_out: Ints, chance: float) -> Floats:
    n = np.maximum(count, LEAST_VALUES)[:, None]
    # Ranks count down from the largest value. A tiny column lends the fit some of its other side.
    outer = left_out[:, None] + 1
    inner = np.maximum((n + 1) / 2, np.minimum(outer + 6, n - 1))
    ranks = np.rint(inner * (outer / inner) ** np.linspace(0, 1, _KNOTS)).astype(np.int64)
    values = ordered[np.arange(len(ordered))[:, None], (stop[:, None] - ranks).clip(0)]

    # Columns of one length share their normal scores, and so their shapes.
    _, first, alike = np.unique(n * (n.max() + 1) + outer, return_index=True, return_inverse=True)
    z = upper_score(np.hstack([(ranks - 0.5) / n, chance / n])[first])[:, None, :]
    steps = np.diff(np.expm1(_G[:, None] * z) / _G[:, None] * np.exp(_H[:, None] / 2 * z * np.abs(z)), axis=2)
    steps, alike = np.maximum(steps, 1e-12), alike.ravel()
    # A spacing over m ranks is gamma distributed with shape m. No real column fits a shape exactly, so m is capped.
    sizes = -np.diff(ranks, axis=1)
    weights = sizes / (1 + sizes * P["tau"] ** 2)
    total = weights.sum(axis=1, keepdims=True)
    scale = np.einsum("csk,ck->cs", (1 / steps[:, :, :-1])[alike], weights * np.diff(values, axis=1)) / total
    prior = -2 * _G - 10 * _H + P["norm"] * (np.arange(len(_G)) == 0)
    evidence = (prior - np.einsum("csk,ck->cs", np.log(steps[:, :, :-1]), weights[first]))[alike] - total * np.log(
        scale
    )
    belief = np.exp(evidence - evidence.max(axis=1, keepdims=True))
    belief /= belief.sum(axis=1, keepdims=True)

    reach = np.log(scale * steps[alike, :, -1])
    mean = (belief * reach).sum(axis=1)
    doubt = np.sqrt((belief * (reach - mean[:, None]) ** 2).sum(axis=1) + 1 / total[:, 0])
    ahead = np.exp(mean + P["c"] * doubt + 1.5 / total[:, 0] ** 1.5 * 4)
    return values[:, -1] + np.where(np.isnan(ahead), 0, ahead)
