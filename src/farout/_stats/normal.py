"""Normal scores without SciPy, whose import would double the time of a small scan."""

from functools import cache
from statistics import NormalDist

import numpy as np

from farout._arrays import Floats

MAD_TO_SD = 1.4826
IQR_TO_SD = 1 / (2 * NormalDist().inv_cdf(0.75))
MEAN_DEVIATION_TO_SD = float(np.sqrt(np.pi / 2))


@cache
def _table() -> tuple[Floats, Floats]:
    roots = np.linspace(0.05, 12, 600)
    return roots, -np.array([NormalDist().inv_cdf(p) for p in np.exp(-(roots**2))])


def upper_score(chance: Floats | float) -> Floats:
    """The z that a normal value exceeds with this chance. Within 1e-4 for chances under a half."""
    return np.interp(np.sqrt(-np.log(chance)), *_table())
