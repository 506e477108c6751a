import numpy as np
import pytest
from blocks import awkward
from numpy.testing import assert_array_equal

from farout._stats import quantiles as selection
from farout._stats.data import ArrayData, finite


@pytest.mark.parametrize(("collected", "margin"), [(4e6, 3.9), (2_000, 3.9), (2_000, 0.1), (4e6, 0.1)])
@pytest.mark.parametrize("rows", [7, 9_000, 70_001])
def test_quantiles_equal_numpys_even_when_brackets_miss_or_overflow(monkeypatch, rng, rows, collected, margin):
    monkeypatch.setattr(selection, "MOST_COLLECTED", collected)
    monkeypatch.setattr(selection, "_BRACKET_SDS", margin)
    block, wanted = awkward(rng, rows), [0, 0.25, 0.5, 0.999, 1]
    for part in (block, block[2:3]):
        assert_array_equal(selection.quantiles(ArrayData(part), wanted), np.nanquantile(finite(part), wanted, axis=1))
