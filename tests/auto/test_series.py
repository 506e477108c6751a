"""What auto finds among neighbours in time."""

import numpy as np
import pytest
from tables import flagged, sensors

import farout


def test_a_spike_needs_time_and_groups():
    table = sensors()
    (spike,) = farout.scan(table, by="site", time="hour").findings.filter(kind="sequence").to_dicts()
    assert spike["value"] - spike["expected"] == pytest.approx(6, abs=0.6)
    assert not farout.scan(table, by="site").mask[spike["row"]]


def test_a_step_is_not_a_spike(rng):
    level = np.repeat([10.0, 30.0, 20.0], 300) + rng.normal(0, 0.3, 900)
    assert not farout.scan({"t": range(900), "level": level}, time="t").flagged_rows


def test_a_trend_neither_raises_nor_hides_a_spike(rng):
    sales = (rng.lognormal(5, 1, (30, 1)) * 1.03 ** np.arange(20) * rng.normal(1, 0.01, (30, 20))).ravel()
    sales[10] *= 1.5
    table = {"firm": np.arange(600) // 20, "year": np.arange(600) % 20, "sales": sales}
    assert flagged(farout.scan(table, by="firm", time="year")) == [10]
