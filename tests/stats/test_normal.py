import numpy as np
from numpy.testing import assert_allclose
from scipy import stats

from farout._stats.normal import upper_score


def test_normal_scores_match_scipy():
    chances = np.geomspace(1e-30, 0.5, 200)
    assert_allclose(upper_score(chances), stats.norm.isf(chances), atol=2e-4)
