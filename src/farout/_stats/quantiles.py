"""Exact linear quantiles (Hyndman and Fan type 7) in bounded memory.

A sample brackets each quantile. One pass counts the values below the bracket and collects those inside it, which
leaves a small selection. Where that would collect too much, the pass thins what it collects and the bracket narrows.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from farout._arrays import Block, Bools, Floats, Ints, block_rows, joined
from farout._stats.data import Data, count_true, present
from farout._stats.long_columns import sweep
from farout._stats.ordered import block_quantiles, interpolate, sort_columns
from farout._threads import threaded

SORTED_WHOLE_ROWS = 3_000
MOST_COLLECTED = 16_000_000
_BRACKET_SDS = 3.9


def quantiles(data: Data, probabilities: Sequence[float]) -> Floats:
    """Exact quantiles of each column's finite values, with shape (probabilities, columns)."""
    if data.rows <= SORTED_WHOLE_ROWS and data.rows == len(data.sample_positions(SORTED_WHOLE_ROWS)):
        return block_quantiles(data.sample(data.rows), probabilities)
    wanted = np.asarray(probabilities)
    sample = sort_columns(data.sample(int(np.clip(0.6 * data.rows ** (2 / 3), 500, 400_000))))
    filled = np.maximum(present(sample), 1)
    margin = _BRACKET_SDS * np.sqrt(filled * (wanted * (1 - wanted))[:, None]) + 2
    centre = wanted[:, None] * (filled - 1)
    low, low_tied = _edge(sample, filled, np.floor(centre - margin), -np.inf)
    high, high_tied = _edge(sample, filled, np.ceil(centre + margin), np.inf)
    expected = data.rows * np.minimum(2 * margin / sample.shape[1], 1).sum()
    counted = _count(data, low, high, low_tied | high_tied, _stride(expected))

    position = wanted[:, None] * np.maximum(counted.total - 1, 0)
    ranks = np.stack([np.floor(position), np.ceil(position)]).astype(np.int64)
    found = np.array(list(threaded(lambda q: counted.select(q, ranks[:, q]), range(len(wanted))))).swapaxes(0, 1)
    unsettled = np.isnan(found) & (counted.total > 0)
    if unsettled.any():
        _, q, column = np.nonzero(unsettled)
        found[unsettled] = _narrow(data.pick(column), ranks[unsettled], counted, q, column)
    return interpolate(found[0], found[1], position - ranks[0])


def _stride(expected: float) -> int:
    # An odd stride does not fall in step with alternating rows.
    return 1 if expected <= MOST_COLLECTED else int(4 * expected / MOST_COLLECTED) | 1


def _edge(sample: Block, filled: Ints, ranks: Floats, beyond: float) -> tuple[Floats, Bools]:
    """The sample's values at these ranks, and whether any column repeats its value there."""
    columns = np.arange(len(sample))
    before, at, after = (sample[columns, np.clip(ranks + d, 0, filled - 1).astype(np.int64)] for d in (-1, 0, 1))
    inside = (ranks >= 0) & (ranks < filled) & ~np.isnan(at)
    return np.where(inside, at, beyond), (inside & ((before == at) | (at == after))).any(axis=1)


@dataclass
class _Brackets:
    """One pass over brackets of shape (brackets, columns)."""

    low: Floats
    high: Floats
    stride: int
    total: Ints
    # Shape (4, brackets, columns): how many values are < low, <= low, < high and <= high.
    counts: Ints
    # For each bracket and column, every `stride`-th value strictly inside.
    inside: list[list[Floats]]
    ties_counted: Bools

    def select(self, bracket: int, ranks: Ints) -> Floats:
        """The values at ranks of shape (k, columns), or NaN where this pass did not settle them."""
        under_low, to_low, under_high, to_high = self.counts[:, bracket]
        found = np.where((under_low <= ranks) & (ranks < to_low), self.low[bracket], np.nan)
        found = np.where((under_high <= ranks) & (ranks < to_high), self.high[bracket], found)
        collected = (to_low <= ranks) & (ranks < under_high) & (self.stride == 1)
        for column in np.flatnonzero(collected.any(axis=0)):
            values, here = self.inside[bracket][column], collected[:, column]
            places = ranks[here, column] - to_low[column]
            # The ranks are equal or adjacent, and one partition is far quicker than two.
            values.partition(last := places[-1])
            found[here, column] = np.where(places == last, values[last], values[:last].max(initial=-np.inf))
        return found


def _count(data: Data, low: Floats, high: Floats, tied: Bools, stride: int) -> _Brackets:
    if stride == 1 and (columns := data.long_columns()):
        swept = sweep(columns, brackets=(low, high, tied))
        total = np.array([sum(part.finite for part in own) for own in swept])
        counts = np.sum([[part.counts for part in own] for own in swept], axis=1).T
        collected = [[joined([part.inside[k] for part in own]) for own in swept] for k in range(len(low))]
        return _Brackets(low, high, stride, total, counts, collected, tied)

    Found = list[tuple[Floats, Ints]]

    def summarise(block: Block, start: int) -> tuple[Ints, Ints, list[Found]]:
        counts, inside = np.empty((4, *low.shape), np.int64), []
        total, starts = count_true(np.isfinite(block)), np.arange(len(block) + 1) * block.shape[1]
        for bracket, (bottom, top) in enumerate(zip(low, high, strict=True)):
            at_most, below = block <= bottom[:, None], block < top[:, None]
            cells = np.flatnonzero(below & ~at_most)
            values, edges, to_low = block.ravel()[cells], np.searchsorted(cells, starts), count_true(at_most)
            counts[:2, bracket], counts[2:, bracket] = to_low, to_low + np.diff(edges)
            if tied[bracket]:
                counts[0, bracket] = count_true(block < bottom[:, None])
                counts[3, bracket] = count_true(block <= np.minimum(top, np.finfo(np.float64).max)[:, None])
            if stride > 1:
                kept = np.arange(start // block_rows(len(block)) % stride, len(values), stride)
                values, edges = values[kept], np.searchsorted(kept, edges)
            inside.append([(values, edges)])
        if (total < block.shape[1]).any():
            # Only finite values have ranks.
            counts = np.maximum(counts - count_true(block == -np.inf), 0)
        return total, counts, inside

    def merge(parts: list[tuple[Ints, Ints, list[Found]]]) -> tuple[Ints, Ints, list[Found]]:
        totals, counts, inside = zip(*parts, strict=True)
        pieces = [[piece for part in bracket for piece in part] for bracket in zip(*inside, strict=True)]
        return np.sum(totals, axis=0), np.sum(counts, axis=0), pieces

    total, counts, inside = data.fold(summarise, merge)
    return _Brackets(low, high, stride, total, counts, [_by_column(found) for found in inside], tied)


def _by_column(found: list[tuple[Floats, Ints]]) -> list[Floats]:
    """Regroup what each block collected, which is in column order, into one array per column."""
    sizes = np.diff([edges for _, edges in found], axis=1)
    targets = (np.cumsum(sizes.T) - sizes.T.ravel()).reshape(sizes.T.shape).T
    regrouped = np.empty(sizes.sum())
    for (values, edges), size, target in zip(found, sizes, targets, strict=True):
        regrouped[np.repeat(target - edges[:-1], size) + np.arange(len(values))] = values
    return np.split(regrouped, targets[0, 1:].tolist())


def _narrow(data: Data, ranks: Ints, counted: _Brackets, brackets: Ints, columns: Ints) -> Floats:
    """Find one rank in each column of `data`, starting from passes that missed it or collected too thinly."""
    # Open intervals known to hold each rank, and how many values lie below and in them.
    floor, ceiling = np.full(len(ranks), -np.inf), np.full(len(ranks), np.inf)
    below, upto = np.zeros(len(ranks), np.int64), counted.total[columns]
    found = np.full(len(ranks), np.nan)
    while True:
        low, high = np.full(len(ranks), np.inf), np.full(len(ranks), np.inf)
        expected = 0.0
        for i in np.flatnonzero(np.isnan(found)):
            at = brackets[i], columns[i]
            under_low, to_low, under_high, to_high = counted.counts[:, *at]
            # Without counted ties, the edge itself may be the answer, so it stays inside the interval.
            has_ties = counted.ties_counted[brackets[i]]
            seen = np.empty(0)
            if ranks[i] < under_low:
                ceiling[i], upto[i] = counted.low[at] if has_ties else np.nextafter(counted.low[at], np.inf), under_low
            elif ranks[i] >= to_high:
                floor[i], below[i] = counted.high[at] if has_ties else np.nextafter(counted.high[at], -np.inf), to_high
            else:
                floor[i], ceiling[i], below[i], upto[i] = counted.low[at], counted.high[at], to_low, under_high
                seen = np.sort(counted.inside[brackets[i]][columns[i]])
            centre, margin = (ranks[i] - below[i]) / (upto[i] - below[i]) * len(seen), 2 * np.sqrt(len(seen)) + 1
            low[i] = seen[int(centre - margin)] if centre >= margin else floor[i]
            high[i] = seen[int(centre + margin)] if centre + margin < len(seen) else ceiling[i]
            expected += (upto[i] - below[i]) * min(1, 2 * margin / max(len(seen), 1))
        counted = _count(data, low[None], high[None], np.ones(1, bool), _stride(expected))
        found = np.where(np.isnan(found), counted.select(0, ranks[None])[0], found)
        if not np.isnan(found).any():
            return found
        brackets, columns = np.zeros(len(ranks), np.int64), np.arange(len(ranks))
