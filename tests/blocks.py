"""Inputs for the tests of the statistics, with shape (columns, rows)."""

import numpy as np
from hypothesis import strategies as st

seeds = st.integers(0, 2**32)


def awkward(rng, rows):
    sparse = np.where(rng.random(rows) < 0.99, np.nan, rng.random(rows))
    sparse[0] = 1
    block = np.array(
        [rng.normal(1e9, 1, rows), rng.poisson(2, rows), np.sort(rng.lognormal(size=rows)).round(2), sparse]
    )
    block[0, 1:3] = np.inf, -np.inf
    return block


def classic(data, name):
    return np.loadtxt(data / "classic" / f"{name}.csv", skiprows=1, delimiter=",", ndmin=2).T.copy()
