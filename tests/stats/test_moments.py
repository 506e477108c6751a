import numpy as np
from blocks import awkward
from numpy.testing import assert_allclose

from farout._stats.data import ArrayData, finite
from farout._stats.moments import moments


def test_moments_match_numpy_across_blocks(rng):
    block = awkward(rng, 100_000)
    found = moments(ArrayData(block))
    assert_allclose(found.mean, np.nanmean(finite(block), axis=1), rtol=1e-12)
    assert_allclose(found.sd, np.nanstd(finite(block), axis=1, ddof=1), rtol=1e-7)
