import numpy as np
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

from farout._stats.neighbours import Neighbours
from farout._stats.scaling import Scaling


def test_neighbour_distances_match_scipy(rng):
    block = rng.normal(size=(5, 700))
    search = Neighbours.among(block, Scaling(np.zeros(5), np.ones(5)), 100, 7, 0)
    nearest = np.sort(cdist(block.T, search.reference, "cityblock"), axis=1)[:, 1:8]
    assert_allclose(search.score(block), nearest.mean(axis=1) / 5, rtol=1e-5)
