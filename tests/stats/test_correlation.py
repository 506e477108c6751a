import numpy as np
import pytest
from blocks import awkward
from datasets import correlated
from numpy.testing import assert_allclose

from farout._stats.correlation import correlation
from farout._stats.data import ArrayData
from farout._stats.moments import moments


def test_correlations_skip_infinite_cells_across_blocks(rng):
    block = awkward(rng, 100_000)
    found = moments(ArrayData(block))
    pair = correlation(ArrayData(block), found.mean, found.sd)[0, 1]
    assert pair == pytest.approx(np.corrcoef(np.delete(block[:2], [1, 2], axis=1))[0, 1], abs=1e-9)


def test_correlations_of_complete_columns_match_numpy(rng):
    block = correlated(rng, 200, 4).T
    assert_allclose(correlation(ArrayData(block), np.zeros(4), np.ones(4)), np.corrcoef(block))
