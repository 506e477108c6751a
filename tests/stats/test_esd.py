import numpy as np
import pytest
from blocks import classic, seeds
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

from farout._stats.data import ArrayData
from farout._stats.esd import generalized_esd


def test_esd_matches_nist(data):
    test = generalized_esd(ArrayData(classic(data, "rosner")), np.array([54]), np.array([5]), 0.05)
    assert_allclose(test.statistics[:, 0], [3.118, 2.942, 3.179, 2.810, 2.815], atol=1e-3)
    assert_allclose(test.critical[:, 0], [3.158, 3.151, 3.143, 3.136, 3.128], atol=1e-3)
    grubbs = generalized_esd(ArrayData(classic(data, "nist_grubbs")), np.array([8]), np.array([1]), 0.05)
    assert grubbs.statistics[0, 0] == pytest.approx(2.4687, abs=1e-4)


@given(seeds, st.integers(12, 80))
def test_esd_matches_removing_one_value_at_a_time(seed, size):
    values = np.random.default_rng(seed).standard_t(2, size)
    values[0] = 1e12
    found = generalized_esd(ArrayData(values[None]), np.array([size]), np.array([5]), 0.05).statistics[:, 0]
    for step in range(5):
        scores = np.abs(stats.zscore(values, ddof=1))
        assert found[step] == pytest.approx(scores.max(), rel=1e-6)
        values = np.delete(values, scores.argmax())
