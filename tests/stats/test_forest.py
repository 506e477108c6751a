import numpy as np
import pytest
from numpy.testing import assert_array_equal

from farout._stats.forest import Forest
from farout._stats.scaling import robust_scaling


@pytest.mark.parametrize("rows", [2, 256, 3_000])
def test_sweeping_and_walking_a_forest_agree(rng, rows):
    block = rng.standard_t(3, (4, 3_000))
    forest = Forest.grow(block, robust_scaling(np.sort(block)), 20, rows, 3, False, 0)
    forest.check(4)
    assert_array_equal(forest.score(block)[:10], forest.score(block[:, :10]))
