"""The local level of a sequence, right up to its ends."""

import numpy as np
import polars as pl

from farout._arrays import Bools, Floats, Ints


def middle(values: Floats) -> float:
    """The median of known values, or the upper of the middle two."""
    return float(np.partition(values, len(values) // 2)[len(values) // 2])


def drawn_in(sizes: Floats, quantile: float) -> Floats:
    """Known values, with none above the one at this quantile."""
    kept = int(quantile * (len(sizes) - 1))
    return np.minimum(sizes, np.partition(sizes, kept)[kept])


def running_median(values: Floats, half: int) -> Floats:
    """Over `half` values on either side. Past each end, the values go on along a robust line."""
    half = min(half, (len(values) - 1) // 2)
    if not half:
        return values.copy()
    window = 2 * half + 1

    def before(first: Floats) -> Floats:
        slope = middle(first[half:] - first[:-half]) / half
        return middle(first - slope * np.arange(window)) + slope * np.arange(-half, 0)

    padded = np.concatenate([before(values[:window]), values, before(values[::-1][:window])[::-1]])
    return pl.Series(padded).rolling_median(window).to_numpy()[2 * half :]


def line_through_neighbours(times: Floats, values: Floats, least_step: float) -> tuple[Floats, Floats]:
    """What the six nearest other values imply for each, after their trend, and the range of the middle four of them."""
    own = np.arange(len(values))
    others = (own - 3).clip(0, len(values) - 7)[:, None] + np.arange(6)
    others += others >= own[:, None]
    near, lags = values[others], times[others] - times[:, None]
    # A median of slopes ignores a step.
    slopes = np.sort(np.diff(near) / np.maximum(np.diff(lags), least_step))[:, 2:3]
    ordered = np.sort(near - slopes * lags)
    return (ordered[:, 2] + ordered[:, 3]) / 2, ordered[:, 4] - ordered[:, 1]


def runs_of(marked: Bools, most_between: int = 0) -> tuple[Ints, Ints]:
    """Where each run of marked places starts and stops. Runs with so few places between them are one."""
    places = np.flatnonzero(marked)
    if not len(places):
        return places, places
    breaks = np.flatnonzero(np.diff(places) > most_between + 1)
    return places[np.append(0, breaks + 1)], places[np.append(breaks, -1)] + 1
