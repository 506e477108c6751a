"""Statistics of all groups at once equal pandas'."""

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from farout._stats.groups import Grouped, group_means

NUMBERS = st.floats(-1e6, 1e6)


@given(st.lists(st.tuples(st.integers(0, 5), NUMBERS | st.just(np.nan)), min_size=1))
def test_medians(rows):
    groups, values = map(np.array, zip(*rows, strict=True))
    expected = pd.Series(values).groupby(groups).median().reindex(range(6))
    assert_allclose(Grouped.of(values, groups, 6).medians(), expected, atol=1e-9)


@given(st.lists(st.tuples(st.integers(0, 5), NUMBERS), min_size=1))
def test_means(rows):
    groups, values = map(np.array, zip(*rows, strict=True))
    expected = pd.Series(values).groupby(groups).mean().reindex(range(6), fill_value=0)
    assert_allclose(group_means(values, groups, 6), expected, atol=1e-6)
