import numpy as np
from blocks import seeds
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from farout._stats.long_columns import sweep

LOW, HIGH = np.array([[-0.5], [0.9]]), np.array([[0.5], [1.1]])
sizes = st.integers(4, 3_000)


def column_and_its_finite_values(seed, rows):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=rows).round(1)
    values[rng.integers(rows, size=3)] = np.nan, -np.inf, np.inf
    return values, values[np.isfinite(values)]


@given(seeds, sizes)
def test_a_sweep_sums_the_finite_values(seed, rows):
    values, known = column_and_its_finite_values(seed, rows)
    (parts,) = sweep([values], centre=np.array([0.3]))
    sums = [len(known), (known - 0.3).sum(), ((known - 0.3) ** 2).sum()]
    assert_allclose(np.sum([part[:3] for part in parts], axis=0), sums, atol=1e-9)


@given(seeds, sizes, st.booleans())
def test_a_sweep_counts_the_values_below_each_edge(seed, rows, tied):
    values, known = column_and_its_finite_values(seed, rows)
    (parts,) = sweep([values], brackets=(LOW, HIGH, np.full(2, tied)))
    counts = np.array([known < LOW, known <= LOW, known < HIGH, known <= HIGH]).sum(axis=2).T
    assert_array_equal(sum(part.counts for part in parts), counts if tied else counts[:, [1, 1, 2, 2]])


@given(seeds, sizes)
def test_a_sweep_collects_a_bracket_that_outgrows_its_room(seed, rows):
    values, known = column_and_its_finite_values(seed, rows)
    (parts,) = sweep([values], brackets=(LOW, HIGH, np.zeros(2, bool)))
    for k in range(2):
        assert_array_equal(np.hstack([part.inside[k] for part in parts]), known[(known > LOW[k]) & (known < HIGH[k])])
