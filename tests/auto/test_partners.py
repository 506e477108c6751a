import numpy as np
import pytest
from datasets import correlated
from numpy.testing import assert_array_equal

from farout._arrays import quiet
from farout._auto.partners import choose_partners


@pytest.mark.parametrize("gaps", [0, 0.1])
@quiet
def test_a_wide_table_gets_the_same_partners_in_parts(monkeypatch, rng, gaps):
    block = correlated(rng, 100, 30).T / 2
    block[rng.random(block.shape) < gaps] = np.nan
    whole = choose_partners(block, np.arange(30))
    monkeypatch.setattr("farout._auto.partners._WIDEST_MATRIX", 20)
    monkeypatch.setattr("farout._auto.partners._TARGETS_AT_ONCE", 7)
    assert len(whole.target) > 15
    for ours, theirs in zip(choose_partners(block, np.arange(30)), whole, strict=True):
        assert_array_equal(ours, theirs)


@quiet
def test_a_sum_gets_its_terms_as_partners(rng):
    block = rng.normal(size=(6, 500))
    block[0] = block[2] + block[4] + 0.1 * block[0]
    chosen = choose_partners(block, np.array([0, 1]))
    assert chosen.target.tolist() == [0]
    assert set(chosen.columns[0]) == {2, 4}
