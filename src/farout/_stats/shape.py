"""Whether a column is about normal or skewed, judged so that its outliers have no say."""

import numpy as np

from farout._arrays import Block, Bools, Floats, column_runs
from farout._stats.data import count_true
from farout._stats.ordered import block_quantiles
from farout._threads import threaded

# The usual border between "about symmetric" and "moderately skewed" (Bulmer 1979).
_SKEWED = 0.5


def bulk_skewness(sample: Block) -> tuple[Floats, Bools]:
    """The skewness inside Tukey's fences (NaN where they meet), and whether it is material and beyond chance."""
    parts = threaded(lambda columns: _skewness(sample[columns]), column_runs(sample.shape))
    skewness, skewed = map(np.concatenate, zip(*parts, strict=True))
    return skewness, skewed


def _skewness(sample: Block) -> tuple[Floats, Bools]:
    q1, median, q3 = block_quantiles(sample, [0.25, 0.5, 0.75])[:, :, None]
    inside = (sample >= q1 - 1.5 * (q3 - q1)) & (sample <= q3 + 1.5 * (q3 - q1))
    count = count_true(inside)
    values = np.where(inside, (sample - median) / (q3 - q1), 0)
    centred = np.where(inside, values - (values.sum(axis=1) / count)[:, None], 0)
    squares = centred * centred
    skewness = (squares * centred).sum(axis=1) / count / (squares.sum(axis=1) / count) ** 1.5
    return skewness, np.abs(skewness) > np.maximum(_SKEWED, 1.5 * np.sqrt(6 / (count + 6)))


def shape_name(skewness: float, skewed: bool) -> str:
    return "about normal" if not skewed else "right-skewed" if skewness > 0 else "left-skewed"
