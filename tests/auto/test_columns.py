"""What auto finds in single columns."""

import json

import numpy as np
import pytest
import quality
from datasets import SHAPES
from tables import flagged

import farout


def test_real_tables(data):
    missed, rows, flags = [], 0, 0
    for name, truth in json.loads((data / "truth.json").read_text()).items():
        result, own, faults = quality.check_real_table(data, name, truth)
        assert not faults, name
        missed, rows, flags = missed + own, rows + result.rows, flags + result.flagged_rows
    assert not missed
    assert flags <= 0.003 * rows


def test_classic_outliers(data):
    assert flagged(farout.scan(data / "classic/hbk.csv")) == list(range(14))
    assert flagged(farout.scan(data / "classic/newcomb.csv")) == [1, 53]
    # Star 7 lies between the giants and the main sequence.
    assert set(flagged(farout.scan(data / "classic/starsCYG.csv"))) - {6} == {10, 19, 29, 33}


def test_clean_columns_stay_quiet():
    runs = np.array([quality.false_cells(shape, rows, 25) for shape in SHAPES for rows in (30, 300, 3_000)])
    assert (runs > 0).mean() <= 0.08
    assert runs.mean(axis=1).max() <= 1
    assert quality.false_tables(300, 20, 60) <= 0.1


def test_planted_values_are_found_on_either_side():
    one, many = np.mean([quality.found_planted(shape, rows, 6) for shape in SHAPES for rows in (300, 3_000)], axis=0)
    assert one >= 0.95 and many >= 0.97


def test_rainfall_is_judged_among_its_wet_days(rng):
    rain = rng.gamma(2, 4, 2_000).round(1) * (rng.random(2_000) > 0.85)
    assert not farout.scan(rain).flagged_rows
    rain[5] = 400
    result = farout.scan(rain)
    assert (flagged(result), result.codes, result.columns[0]["shape"]) == ([5], [], "zero-inflated")


def test_a_long_tail_is_left_alone_but_not_what_lies_beyond(rng):
    values = rng.lognormal(size=1_000)
    assert not farout.scan(values).flagged_rows
    assert flagged(farout.scan(np.append(values, 50 * values.max()))) == [1_000]
    assert flagged(farout.scan(np.append(100 * values**0.5, 0.05))) == [1_000]


@pytest.mark.parametrize("side", [-6, 6])
def test_six_sigma(rng, side):
    assert flagged(farout.scan(np.append(rng.normal(size=1_000), side))) == [1_000]


def test_two_populations_get_a_note(rng):
    result = farout.scan(np.concatenate([rng.normal(10, 1, 650), rng.normal(1_000, 50, 350)]))
    assert not result.flagged_rows
    assert "two populations" in result.notes[0]


@pytest.mark.parametrize(
    "values", [[0, 1] * 50 + [np.inf], [5] * 50 + [np.inf], [0] * 500 + [1, 2, 1e9], [10, 11, 12, 1e9]]
)
def test_a_dull_column_hides_nothing_blatant(values):
    assert flagged(farout.scan(values)) == [len(values) - 1]
