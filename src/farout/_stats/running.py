"""The local level of a sequence, right up to its ends."""

import numpy as np

from farout._arrays import Bools, Floats, Ints
from farout._stats.network import ranked

# A wide window has at least this many blocks on either side.
_HALF_BLOCKS = 5
# A column for each of seven places, with the six others.
_OTHERS = np.array([np.delete(np.arange(7), place) for place in range(7)]).T


def middle(values: Floats) -> float:
    """The median of known values, or the upper of the middle two."""
    return float(np.partition(values, len(values) // 2)[len(values) // 2])


def quantile(values: Floats, share: float) -> float:
    """Of known values: the highest with at most this share of the others below it."""
    place = int(share * (len(values) - 1))
    return float(np.partition(values, place)[place])


def drawn_in(sizes: Floats, share: float) -> Floats:
    """Known values, with none above the one at this quantile."""
    return np.minimum(sizes, quantile(sizes, share))


def running_median(values: Floats, half: int) -> Floats:
    """Over `half` values on either side. Past each end, the values go on along a robust line.

    A wide window takes the median of a few blocks' medians. Between two blocks the level is the value itself, kept
    between theirs, so that a step stays where it is and a line stays straight.
    """
    half = min(half, (len(values) - 1) // 2)
    if (block := (half // _HALF_BLOCKS - 1) | 1) <= 1:
        return _running_median(values, half)
    count = len(values) // block
    medians = np.sort(values[: count * block].reshape(count, block))[:, block // 2]
    levels = _running_median(medians, min(round(half / block), (count - 1) // 2))
    first, last = levels[0] - levels[1], levels[-1] - levels[-2]
    levels = np.concatenate([[levels[0] + first], levels, levels[-1] + last * np.arange(1, 3)])
    own = slice(block // 2 + 1, block // 2 + 1 + len(values))
    low, high = (np.repeat(side(levels[:-1], levels[1:]), block)[own] for side in (np.minimum, np.maximum))
    return np.minimum(np.maximum(values, low), high)


def _running_median(values: Floats, half: int) -> Floats:
    if not half:
        return values.copy()
    window = 2 * half + 1

    def before(first: Floats) -> Floats:
        slope = middle(first[half:] - first[:-half]) / half
        return middle(first - slope * np.arange(window)) + slope * np.arange(-half, 0)

    padded = np.concatenate([before(values[:window]), values, before(values[::-1][:window])[::-1]])
    return ranked([padded[start : start + len(values)] for start in range(window)], (half,))[0]


def line_through_neighbours(times: Floats, values: Floats, least_step: float) -> tuple[Floats, Floats]:
    """What the six nearest other values imply for each, after their trend, and the range of the middle four of them."""
    near, lags = _six_nearest(values), [own - times for own in _six_nearest(times)]
    # A median of slopes ignores a step.
    slopes = [(near[at + 1] - near[at]) / np.maximum(lags[at + 1] - lags[at], least_step) for at in range(5)]
    (slope,) = ranked(slopes, (2,))
    low, *middles, high = ranked([own - slope * lag for own, lag in zip(near, lags, strict=True)], (1, 2, 3, 4))
    return (middles[0] + middles[1]) / 2, high - low


def _six_nearest(values: Floats) -> list[Floats]:
    """In their order. Near an end, more of them lie on the other side."""
    first, last, inner = values[_OTHERS[:, :3]], values[_OTHERS[:, 4:] - 7], len(values) - 6
    return [
        np.concatenate([first[at], values[start : start + inner], last[at]]) for at, start in enumerate(_OTHERS[:, 3])
    ]


def runs_of(marked: Bools, most_between: int = 0) -> tuple[Ints, Ints]:
    """Where each run of marked places starts and stops. Runs with so few places between them are one."""
    places = np.flatnonzero(marked)
    if not len(places):
        return places, places
    breaks = np.flatnonzero(np.diff(places) > most_between + 1)
    return places[np.append(0, breaks + 1)], places[np.append(breaks, -1)] + 1
