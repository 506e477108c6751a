import numpy as np
import pytest
from scipy import stats

from farout._stats.ellipsoid import Ellipsoid
from farout._stats.scaling import Scaling


def test_a_missing_cell_leaves_the_distance_of_the_others():
    covariance = np.array([[1, 0.8, 0.3], [0.8, 1, 0.5], [0.3, 0.5, 1]])
    shape, row = Ellipsoid(Scaling(np.zeros(3), np.ones(3)), np.zeros(3), covariance), np.array([2.0, -1.0])
    found = shape.squared_distances(np.array([[2.0], [-1.0], [np.nan]]))[0]
    marginal = row @ np.linalg.inv(covariance[:2, :2]) @ row
    assert stats.norm.isf(stats.chi2.sf(found, 3)) == pytest.approx(stats.norm.isf(stats.chi2.sf(marginal, 2)), abs=0.1)
