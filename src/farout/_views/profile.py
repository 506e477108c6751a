"""The bounded summaries that pictures are drawn from, so that a billion rows cost no more to draw than a thousand."""

from dataclasses import dataclass

import numpy as np

from farout._arrays import Block, Floats, Ints
from farout._stats.data import Data, present
from farout._stats.levels import Levels
from farout._stats.moments import extremes
from farout._stats.ordered import sort_columns
from farout._views.chart import Axis

SAMPLE_ROWS = 20_000
_EXTREMES = 60
_MOST_BINS = 50
# In interquartile ranges beyond the quartiles. Anything farther is marked at the edge.
_VIEW = 8


@dataclass(frozen=True)
class Profile:
    """One column's finite values."""

    axis: Axis
    count: int
    # A sorted sample, and the exact lowest and highest values, each from the outside in.
    sample: Floats
    lowest: Floats
    highest: Floats
    edges: Floats
    # Exact. The first and last count the values outside the edges.
    counts: Ints


def view(label: str, ordered: Floats, landmarks: Floats) -> Axis:
    """An axis on which the bulk is readable, stretched to those landmarks that are not too far."""
    if not len(ordered):
        return Axis.over(label, 0, 1)
    varied = ordered
    if (
        ordered[len(ordered) // 4]
        == ordered[-1 - len(ordered) // 4]
        != ordered[0] + ordered[-1] - ordered[len(ordered) // 2]
    ):
        # One value fills the middle half, so the scale comes from the others.
        varied = ordered[ordered != ordered[len(ordered) // 2]]
    quarter = (len(varied) + 1) // 4
    q1, q3 = np.sort([varied[quarter], varied[-1 - quarter], ordered[len(ordered) // 2]])[[0, -1]]
    values = np.concatenate([ordered, landmarks])
    values = values[(values >= q1 - _VIEW * (q3 - q1)) & (values <= q3 + _VIEW * (q3 - q1))]
    return Axis.over(label, float(values.min()), float(values.max()))


def _edges(axis: Axis, ordered: Floats) -> Floats:
    bins = int(np.clip(2.5 * len(ordered) ** 0.4, 8, _MOST_BINS))
    levels, width = Levels.of(ordered), (axis.high - axis.low) / bins
    step = levels.step()
    if len(levels.values) > 0.7 * len(ordered) or step < width / 20:
        return np.linspace(axis.low, axis.high, bins + 1)
    # Rounded values need bins of a whole number of steps, or the bars would beat.
    width, anchor = step * np.ceil(width / step), ordered[len(ordered) // 2] - step / 2
    return anchor + width * np.arange(np.floor((axis.low - anchor) / width), np.ceil((axis.high - anchor) / width) + 1)


def profiles(
    data: Data, labels: list[str], landmarks: list[list[float]], like: list[Profile] | None = None
) -> list[Profile]:
    """With `like`, on the same axes and bins as those."""
    ordered = sort_columns(data.sample(SAMPLE_ROWS))
    samples = [column[:size] for column, size in zip(ordered, present(ordered), strict=True)]
    lows, highs = ([own[np.isfinite(own)] for own in side] for side in extremes(data, _EXTREMES))
    if like:
        axes, edges = [own.axis for own in like], [own.edges for own in like]
    else:
        axes = [
            view(label, own, np.concatenate(far))
            for label, own, *far in zip(labels, samples, lows, highs, landmarks, strict=True)
        ]
        edges = list(map(_edges, axes, samples))

    def histogram(block: Block, _: int) -> list[Ints]:
        places = (
            (column[np.isfinite(column)] - own[0]) / (own[1] - own[0]) + 1
            for column, own in zip(block, edges, strict=True)
        )
        return [
            np.bincount(at.clip(0, len(own)).astype(np.intp), minlength=len(own) + 1)
            for at, own in zip(places, edges, strict=True)
        ]

    counts = data.fold(histogram, lambda parts: [np.sum(own, axis=0) for own in zip(*parts, strict=True)])
    return [
        Profile(axis, int(own[-1].sum()), *own)
        for axis, *own in zip(axes, samples, lows, highs, edges, counts, strict=True)
    ]
