"""Running statistics, beside SciPy's."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

from farout._stats.network import ranked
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


@given(st.integers(1, 31), st.integers(0, 2**32 - 1))
def test_the_sorting_network(amount, seed):
    rng = np.random.default_rng(seed)
    arrays, ranks = rng.integers(0, 20, (amount, 50)), tuple(rng.permutation(amount)[:3].tolist())
    assert_array_equal(ranked(arrays, ranks), np.sort(arrays, axis=0)[list(ranks)])


@given(st.integers(15, 200), st.integers(450, 550))
def test_a_wide_window_keeps_a_line_and_a_step(half, edge):
    for values in (np.arange(1_000.0), (np.arange(1_000) >= edge) * 1.0):
        assert_allclose(running_median(values, half), values, atol=1e-9)


def test_a_wide_window_stays_near_the_exact_median(rng):
    values = np.sin(np.arange(5_000) / 400) + rng.normal(size=5_000)
    assert np.std(running_median(values, 60) - ndimage.median_filter(values, 121)) < 0.15
