import numpy as np
import pytest
from blocks import classic, seeds
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.stats.stattools import medcouple as their_medcouple

from farout._stats.medcouple import medcouple


@pytest.mark.parametrize(
    ("values", "published"),
    [((1, 2, 7, 9, 10), -1 / 3), ((-1, 0, 0, 0, 1, 2), 1 / 6), ((1, 2, 3, 4, 5, 7, 10, 15, 25, 1e15), 7 / 12)],
)
def test_medcouple_of_robustbase_examples(values, published):
    assert medcouple(np.array(values, float)) == pytest.approx(published)


@pytest.mark.parametrize(("name", "published"), [("los", 1 / 3), ("condroz", 0.1631526)])
def test_medcouple_of_published_tables(data, name, published):
    assert medcouple(np.sort(classic(data, name)[0])) == pytest.approx(published, abs=1e-7)


@given(seeds, st.integers(4, 500), st.integers(0, 4))
def test_medcouple_matches_statsmodels(seed, size, decimals):
    values = np.sort(np.random.default_rng(seed).lognormal(size=size).round(decimals))
    assert medcouple(values) == pytest.approx(their_medcouple(values, use_fast=False), abs=1e-12)
