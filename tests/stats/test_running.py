"""Running statistics, beside SciPy's."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

from farout._stats.running import line_through_neighbours, running_median, runs_of


@given(st.lists(st.floats(-1e6, 1e6), min_size=12), st.integers(1, 5))
def test_the_running_median_away_from_the_ends(values, half):
    expected = ndimage.median_filter(values, 2 * half + 1)
    assert_array_equal(running_median(np.array(values), half)[half:-half], expected[half:-half])


def test_a_line_is_followed_to_its_ends_past_a_spike(rng):
    times = np.sort(rng.uniform(0, 100, 50))
    values = 3 * times
    values[[0, 20]] = 1e4
    assert_allclose(line_through_neighbours(times, values, 0)[0], 3 * times)


@given(st.lists(st.booleans()))
def test_runs(marks):
    expected = ndimage.find_objects(ndimage.label([*marks, False])[0])
    assert list(zip(*runs_of(np.array(marks, bool)), strict=True)) == [(own.start, own.stop) for (own,) in expected]
