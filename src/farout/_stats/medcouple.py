"""The medcouple of Brys, Hubert and Struyf (2004), in O(n log n) time and O(n) memory.

For a value `a` above the median and one `b` below it, as distances, the kernel (a - b) / (a + b) rises with a / b.
So the medcouple is a selection among ratios, which binary search counts without forming them.
"""

import numpy as np

from farout._arrays import Floats
from farout._stats.ordered import midpoint

_LISTED_PAIRS = 8_000
_PIVOT_SAMPLE = 2_000


def medcouple(ordered: Floats) -> float:
    """Of finite values in ascending order."""
    if not len(ordered):
        return 0.0
    centred = ordered - midpoint(ordered[(len(ordered) - 1) // 2], ordered[len(ordered) // 2])
    above, below = centred[centred > 0], -centred[centred < 0][::-1]
    ties = len(ordered) - len(above) - len(below)
    # Pairs of values tied at the median count as -1, 0 and +1 by their order.
    lowest = ties * len(below) + ties * (ties - 1) // 2
    ratios = len(above) * len(below)
    pairs = (len(above) + ties) * (len(below) + ties)
    under_one = int(np.searchsorted(above, below).sum()) if ties else 0

    def kernel(rank: int) -> float:
        rank -= lowest
        if rank < 0 or rank >= ratios + ties:
            return -1.0 if rank < 0 else 1.0
        if under_one <= rank < under_one + ties:
            return 0.0
        ratio = _ratio_at(above, below, rank if rank < under_one else rank - ties)
        return 1 - 2 / (ratio + 1)

    return float(np.mean([kernel(rank) for rank in {(pairs - 1) // 2, pairs // 2}]))


def _ratio_at(above: Floats, below: Floats, rank: int) -> float:
    """The `rank`-th smallest of all above[i] / below[j]. Each j keeps a range of i that may still hold it."""
    rng = np.random.default_rng(0)
    first, last = np.zeros(len(below), np.int64), np.full(len(below), len(above))
    while True:
        ends = np.cumsum(last - first)
        left, place = int(ends[-1]), rank - int(first.sum())
        picks = np.arange(left) if left <= _LISTED_PAIRS else np.sort(rng.integers(left, size=_PIVOT_SAMPLE))
        j = np.searchsorted(ends, picks, side="right")
        ratios = above[last[j] - (ends[j] - picks)] / below[j]
        if left <= _LISTED_PAIRS:
            return float(np.partition(ratios, place)[place])
        ratios.sort()
        centre, margin = place / left * len(ratios), 1.5 * np.sqrt(len(ratios))
        for pivot in ratios[np.clip([centre - margin, centre + margin], 0, len(ratios) - 1).astype(int)]:
            # The slack keeps the pivot's own pair in the middle class despite rounding, so every round gains.
            under = np.clip(np.searchsorted(above, pivot * (1 - 1e-15) * below), first, last)
            if rank < under.sum():
                last = under
                break
            first = np.clip(np.searchsorted(above, pivot * (1 + 1e-15) * below, side="right"), first, last)
            if rank < first.sum():
                return float(pivot)
